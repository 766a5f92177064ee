//! The stand-in for a directory: the new result, and hard links to everything that stays.

use std::collections::HashSet;
use std::fs::{self, DirBuilder, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, chown};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Change;
use super::manifest::Manifest;

/// Linking a larger tree, such as a home directory, would take too long for what it gains.
const MAX_ENTRIES: usize = 50_000;

#[derive(Default)]
pub(super) struct Mirror {
    pub(super) manifest: Manifest,
    /// By relative path, with parents first. The first is the directory itself.
    directories: Vec<(PathBuf, Metadata)>,
    /// Each file's relative path, and where it is now.
    links: Vec<(PathBuf, PathBuf)>,
}

impl Mirror {
    pub(super) fn plan(directory: &Path, staging: &Path, change: &Change<'_>) -> io::Result<Self> {
        let outgoing: HashSet<&Path> = change.outgoing_names().map(Path::new).collect();
        let device = directory.metadata()?.dev();
        let mut mirror = Self::default();
        for (count, entry) in WalkDir::new(directory).into_iter().enumerate() {
            let path = entry?.into_path();
            let found = match path.symlink_metadata() {
                Err(cause) if cause.kind() == ErrorKind::NotFound => continue,
                found => found?,
            };
            if count > MAX_ENTRIES || found.is_dir() && found.dev() != device {
                return Err(ErrorKind::Unsupported.into());
            }
            let relative = path.strip_prefix(directory).map_err(io::Error::other)?.to_owned();
            mirror.manifest.add(&relative, &found);
            if found.is_dir() {
                mirror.directories.push((relative, found));
            } else if !outgoing.contains(relative.as_path()) {
                mirror.links.push((relative, path));
            }
        }
        for name in change.incoming_names() {
            mirror.links.push((name.into(), staging.join(name)));
            mirror.manifest.add(name.as_ref(), &staging.join(name).metadata()?);
        }
        Ok(mirror)
    }

    pub(super) fn build(&self, stand_in: &Path, after_step: &dyn Fn()) -> io::Result<()> {
        for (relative, original) in &self.directories {
            // The mirror is private until it has the original's permissions, which may not allow it to be filled.
            DirBuilder::new().mode(0o700).create(stand_in.join(relative))?;
            copy_owner(original, &stand_in.join(relative))?;
            after_step();
        }
        for (relative, source) in &self.links {
            match fs::hard_link(source, stand_in.join(relative)) {
                Err(cause) if cause.kind() == ErrorKind::NotFound && source.symlink_metadata().is_err() => {}
                linked => linked?,
            }
            after_step();
        }
        let mut children_first = self.directories.iter().rev();
        children_first.try_for_each(|(relative, original)| copy_access(original, &stand_in.join(relative)))
    }
}

/// Gives the directory at `path` the owner, group and permissions of `original`.
pub(super) fn copy_access(original: &Metadata, path: &Path) -> io::Result<()> {
    copy_owner(original, path)?;
    fs::set_permissions(path, original.permissions())
}

fn copy_owner(original: &Metadata, path: &Path) -> io::Result<()> {
    let found = path.metadata()?;
    if found.uid() == original.uid() && found.gid() == original.gid() {
        return Ok(());
    }
    chown(path, Some(original.uid()), Some(original.gid()))
}
