//! The files that come and go when one result replaces another, and the run of renames that moves them.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use indexmap::IndexMap;

use super::RESULT_FILE;
use super::record::{RECORD_FILE, WrittenFiles};
use super::spool::{Spool, SpooledFile};
use super::survey::{OldFile, Survey};
use crate::files::disk::create_as_in;
use crate::sorting::Sorting;

/// Where new files wait inside a directory that cannot be exchanged.
const INNER_STAGING: &str = ".cardhour-new";
/// The record of both results, so that whatever a kill leaves of either can be removed later.
const INTERIM_RECORD_FILE: &str = ".cardhour-files-interim";

pub(super) struct Change<'a> {
    spool: &'a Spool,
    /// `result.json` is last.
    incoming: IndexMap<String, SpooledFile>,
    /// `result.json` is first.
    outgoing: Vec<OldFile>,
    record: WrittenFiles,
    /// Called after each step that alters the disk, which is where a test stands in for a kill.
    pub(super) after_step: &'a dyn Fn(),
}

impl<'a> Change<'a> {
    pub(super) fn new(
        spool: &'a Spool,
        mut incoming: IndexMap<String, SpooledFile>,
        survey: Survey,
        after_step: &'a dyn Fn(),
    ) -> Self {
        let Survey { mut outgoing, staying, mut record } = survey;
        incoming.retain(|name, _| !staying.contains(name));
        incoming.sort_by_key(|name, _| name == RESULT_FILE);
        outgoing.sort_on(|old| old.name != RESULT_FILE);
        incoming.iter().for_each(|(name, draft)| record.add(name, &draft.sha256));
        Self { spool, incoming, outgoing, record, after_step }
    }

    /// The new result's files, with their record.
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    pub(super) fn incoming_names(&self) -> impl Iterator<Item = &str> {
        self.incoming.keys().map(String::as_str).chain([RECORD_FILE])
    }

    /// The earlier result's files, with their record.
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    pub(super) fn outgoing_names(&self) -> impl Iterator<Item = &str> {
        self.outgoing.iter().map(|old| old.name.as_str()).chain([RECORD_FILE])
    }

    /// Makes the change where no exchange is possible. A kill can leave part of one result, but never parts of two.
    pub(super) fn commit_by_renames(&self, directory: &Path) -> io::Result<()> {
        let staging = directory.join(INNER_STAGING);
        fs::create_dir(&staging)?;
        let outcome = self
            .stage(directory, &staging)
            .and_then(|()| self.check_undisturbed(directory))
            .and_then(|()| self.move_in(directory, &staging));
        clear_leftovers(directory);
        outcome
    }

    /// Writes the new files to `staging`.
    pub(super) fn stage(&self, directory: &Path, staging: &Path) -> io::Result<()> {
        for (name, draft) in &self.incoming {
            create_as_in(directory, &staging.join(name), |out| self.spool.copy(draft, out))?;
            (self.after_step)();
        }
        let mut interim_record = self.record.clone();
        self.outgoing.iter().for_each(|old| interim_record.add(&old.name, &old.sha256));
        create_as_in(directory, &staging.join(INTERIM_RECORD_FILE), |out| write!(out, "{interim_record}"))?;
        create_as_in(directory, &staging.join(RECORD_FILE), |out| write!(out, "{}", self.record))
    }

    /// Other programs do not heed the lock, so a file may have been edited or added while the new ones were staged.
    pub(super) fn check_undisturbed(&self, directory: &Path) -> io::Result<()> {
        let old_names = self.outgoing.iter().map(|old| &old.name);
        for name in self.incoming.keys().chain(old_names) {
            let Ok(found) = directory.join(name).symlink_metadata() else { continue };
            let modified = found.modified()?;
            if !self.outgoing.iter().any(|old| old.name == *name && old.modified == modified) {
                return Err(io::Error::other(format!("another program has written {name} there")));
            }
        }
        Ok(())
    }

    /// Every old file goes before any new one comes, and `result.json` is there only while its result is whole.
    pub(super) fn move_in(&self, directory: &Path, staging: &Path) -> io::Result<()> {
        let rename =
            |from: &str, to: &str| fs::rename(staging.join(from), directory.join(to)).inspect(|()| (self.after_step)());
        rename(INTERIM_RECORD_FILE, RECORD_FILE)?;
        for old in &self.outgoing {
            match fs::remove_file(directory.join(&old.name)) {
                Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(cause),
                _ => (self.after_step)(),
            }
        }
        self.incoming.keys().try_for_each(|name| rename(name, name))?;
        rename(RECORD_FILE, RECORD_FILE)
    }
}

/// Removes the files that were waiting inside `directory`. Call it only under the lock.
pub(super) fn clear_leftovers(directory: &Path) {
    _ = fs::remove_dir_all(directory.join(INNER_STAGING));
}
