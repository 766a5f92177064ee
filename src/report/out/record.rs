//! The record of what `--out` wrote to a directory, which is all that it may replace there.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::error::{Error, Result};
use crate::files::{unwritable, write_atomically};

/// It has a line for each file written: its hash and its name. So a file that was edited since is the user's.
const RECORD: &str = ".cardhour-files";
/// Any command may write these.
const COMMON_FILES: [&str; 3] = ["result.json", "report.html", "assumed_behaviour.csv"];

pub(super) struct Record<'a> {
    directory: &'a Path,
    lines: HashSet<String>,
}

/// Finds out before a long run, and not after it, that `files` cannot be written. A `*` in one stands for a number
/// and what follows it.
pub(crate) fn prepare(directory: &Path, files: &[impl AsRef<str>]) -> Result<()> {
    let entries = fs::create_dir_all(directory)
        .and_then(|()| tempfile::tempfile_in(directory))
        .and_then(|_| fs::read_dir(directory))
        .map_err(|cause| unwritable(directory, &cause))?;
    let mut names: Vec<String> = entries.flatten().filter_map(|it| it.file_name().into_string().ok()).collect();
    names.retain(|name| {
        COMMON_FILES.into_iter().chain(files.iter().map(AsRef::as_ref)).any(|pattern| matches(pattern, name))
    });
    names.sort();
    let record = Record::of(directory);
    names.iter().try_for_each(|name| record.check(name))
}

fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, end)) = pattern.split_once('*') else { return pattern == name };
    name.strip_prefix(start).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()) && rest.ends_with(end))
}

impl<'a> Record<'a> {
    pub(super) fn of(directory: &'a Path) -> Self {
        let bytes = fs::read(directory.join(RECORD)).unwrap_or_default();
        Self { directory, lines: String::from_utf8_lossy(&bytes).lines().map(str::to_owned).collect() }
    }

    /// Makes the file, or replaces one that is on record.
    pub(super) fn write(&self, name: &str, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        self.check(name)?;
        write_atomically(&self.directory.join(name), |out| {
            let line = line_for(name, out, fill)?;
            if self.lines.contains(&line) {
                return Ok(());
            }
            // It goes on record before it takes its place, so that a kill leaves no file unrecorded.
            let mut record = File::options().create(true).append(true).open(self.directory.join(RECORD))?;
            record.write_all((line + "\n").as_bytes())
        })
    }

    fn check(&self, name: &str) -> Result<()> {
        let path = self.directory.join(name);
        let Ok(found) = path.symlink_metadata() else { return Ok(()) };
        let line = || line_for(name, &mut io::sink(), |out| io::copy(&mut File::open(&path)?, out).map(drop));
        if found.is_file() && line().is_ok_and(|line| self.lines.contains(&line)) {
            return Ok(());
        }
        let why = match self.lines.iter().any(|line| line.split_once("  ").is_some_and(|it| it.1 == name)) {
            true => "has changed since cardhour wrote it",
            false => "is not a file that cardhour wrote there",
        };
        Err(Error::new(format!("--out would replace {}, which {why}", path.display()))
            .help("give --out another directory, or move that file"))
    }
}

/// The record's line for what `fill` writes to `out`.
fn line_for(
    name: &str,
    out: &mut dyn Write,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<String> {
    let mut hashed = Hashed { out, hash: Sha256::new() };
    fill(&mut hashed)?;
    Ok(format!("{}  {name}", hex::encode(hashed.hash.finalize())))
}

struct Hashed<'a> {
    out: &'a mut dyn Write,
    hash: Sha256,
}

impl Write for Hashed<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes).inspect(|&count| self.hash.update(&bytes[..count]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
