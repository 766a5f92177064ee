//! The directory that `--out` names. It holds one whole result at a time, beside the user's own files.
//!
//! A result is drafted in a `spool`. Under the `lock`, a `survey` of the directory against its `record` gives the
//! `change`, which is made by an `exchange` of directories, or else by renames.

mod change;
mod copies;
#[cfg(any(target_os = "linux", target_os = "macos"))]
mod exchange;
mod hash;
mod lock;
mod record;
mod spool;
mod survey;
#[cfg(all(test, target_os = "linux"))]
mod tests;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use crate::error::{Error, Result};
use crate::files::FilesRead;
use crate::files::disk::unwritable;
use change::Change;
use copies::Copies;
use lock::Lock;
use spool::{Spool, SpooledFile};
use survey::Survey;

const RESULT_FILE: &str = "result.json";
/// Any command may write these.
const COMMON_FILES: [&str; 3] = [RESULT_FILE, crate::report::PAGE_FILE, "assumed_behaviour.csv"];

/// A directory, and the result that is being drafted for it. Nothing shows there before [`Self::commit`].
pub(crate) struct Destination {
    /// As the user gave it.
    directory: PathBuf,
    inputs: FilesRead,
    spool: Spool,
    copies: Copies,
    files: IndexMap<String, SpooledFile>,
}

impl Destination {
    /// Finds out before a long run, and not after it, that the files of `patterns` cannot be written. A `*` in a
    /// pattern stands for a number and what follows it. The traces are copied now, in case they change during the run.
    pub(crate) fn prepare(directory: &Path, patterns: &[impl AsRef<str>], inputs: FilesRead) -> Result<Self> {
        let _lock = lock_and_tidy(directory)?;
        let mut spool = Spool::new(directory).map_err(|cause| unwritable(directory, &cause))?;
        let copies = Copies::make(&inputs, &mut spool, directory)?;
        let patterns: Vec<&str> = patterns.iter().map(AsRef::as_ref).chain(COMMON_FILES).collect();
        Survey::of(directory, &inputs, &copies.files(), |name| patterns.iter().any(|pattern| matches(pattern, name)))?;
        Ok(Self { directory: directory.to_owned(), inputs, spool, copies, files: IndexMap::new() })
    }

    pub(crate) fn directory(&self) -> &Path {
        &self.directory
    }

    /// The files that were added so far.
    pub(crate) fn names(&self) -> Vec<String> {
        self.files.keys().cloned().collect()
    }

    /// Adds `result.json`, and a copy of each trace that it names.
    pub(crate) fn add_result(&mut self, write: &dyn Fn(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        if self.copies.is_empty() {
            return self.add(RESULT_FILE, write);
        }
        let mut bytes = Vec::new();
        write(&mut bytes).expect("memory takes all that is written to it");
        let mut json = serde_json::from_slice(&bytes).expect("a result is JSON");
        self.copies.redirect(&mut json, &mut self.files);
        self.add(RESULT_FILE, |out| super::output::write_json(out, &json))
    }

    pub(crate) fn add(&mut self, name: &str, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let draft = self.spool.add(fill).map_err(|cause| unwritable(&self.directory.join(name), &cause))?;
        self.files.insert(name.to_owned(), draft);
        Ok(())
    }

    /// Puts the files that were added in the place of the earlier result.
    pub(crate) fn commit(&self) -> Result<()> {
        self.commit_in_steps(&|| ())
    }

    fn commit_in_steps(&self, after_step: &dyn Fn()) -> Result<()> {
        let lock = lock_and_tidy(&self.directory)?;
        let survey = Survey::of(&self.directory, &self.inputs, &self.files, |_| false)?;
        let change = Change::new(&self.spool, self.files.clone(), survey, after_step);
        let outcome = match exchange::commit(&lock.directory, &change) {
            Ok(false) => change.commit_by_renames(&lock.directory),
            exchanged => exchanged.map(drop),
        };
        outcome.map_err(|cause| unwritable(&self.directory, &cause))
    }
}

/// Waits for other commands, and clears what a killed one left.
fn lock_and_tidy(directory: &Path) -> Result<Lock> {
    let lock = Lock::acquire(directory).map_err(|cause| unwritable(directory, &cause))?;
    if let Some(home) = lock.directory.ancestors().find_map(exchange::displaced_from) {
        return Err(Error::new(format!(
            "a command was killed as it wrote to {}, and left you in a spare copy",
            home.display()
        ))
        .within(lock.directory.to_string_lossy())
        .help(format!("run `cd {}`, and try again", home.display())));
    }
    exchange::clear_leftovers(&lock.directory);
    change::clear_leftovers(&lock.directory);
    Ok(lock)
}

fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, end)) = pattern.split_once('*') else { return pattern == name };
    name.strip_prefix(start).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()) && rest.ends_with(end))
}

/// Other systems cannot exchange directories.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
mod exchange {
    use super::{Change, Path, PathBuf, io};

    pub(crate) fn commit(_directory: &Path, _change: &Change<'_>) -> io::Result<bool> {
        Ok(false)
    }

    pub(super) fn clear_leftovers(_directory: &Path) {}

    pub(super) fn is_under_way(_directory: &Path) -> bool {
        false
    }

    pub(super) fn displaced_from(_directory: &Path) -> Option<PathBuf> {
        None
    }
}
