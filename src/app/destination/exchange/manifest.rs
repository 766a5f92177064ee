//! The list of what an exchange knew of, which tells a spare link from a file that the user added meanwhile.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::files::disk::create;

const MANIFEST_FILE: &str = ".manifest";

#[derive(Default)]
pub(super) struct Manifest {
    lines: HashSet<String>,
}

impl Manifest {
    /// Nothing, if the exchange ended before it had a stand-in.
    pub(super) fn read(staging: &Path) -> io::Result<Option<Self>> {
        match fs::read_to_string(staging.join(MANIFEST_FILE)) {
            Ok(text) => Ok(Some(Self { lines: text.lines().map(str::to_owned).collect() })),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(cause),
        }
    }

    pub(super) fn write(&self, staging: &Path) -> io::Result<()> {
        create(&staging.join(MANIFEST_FILE), |out| self.lines.iter().try_for_each(|line| writeln!(out, "{line}")))
    }

    pub(super) fn add(&mut self, relative: &Path, found: &Metadata) {
        self.lines.insert(line_for(relative, found));
    }

    pub(super) fn has(&self, relative: &Path, found: &Metadata) -> bool {
        self.lines.contains(&line_for(relative, found))
    }
}

/// A directory is known by its path, since its mirror is another directory. A file is known by its time as well as its
/// inode, since the numbers of inodes are used again.
fn line_for(relative: &Path, found: &Metadata) -> String {
    let path = relative.as_os_str().as_encoded_bytes().escape_ascii();
    match found.is_dir() {
        true => format!("directory {path}"),
        false => format!("{} {} {}.{} {path}", found.ino(), found.len(), found.mtime(), found.mtime_nsec()),
    }
}
