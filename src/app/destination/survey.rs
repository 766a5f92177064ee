//! Sorts a directory's files into those that make way for a new result, those that stay, and those that stop it.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use indexmap::IndexMap;

use super::record::WrittenFiles;
use super::spool::SpooledFile;
use super::{copies, hash};
use crate::error::{Error, Result};
use crate::files::FilesRead;
use crate::files::disk::unwritable;

/// A file of the earlier result, as it was found.
pub(super) struct OldFile {
    pub(super) name: String,
    pub(super) sha256: String,
    pub(super) modified: SystemTime,
}

#[derive(Default)]
pub(super) struct Survey {
    /// The earlier result's files, which are replaced or removed.
    pub(super) outgoing: Vec<OldFile>,
    /// The names of the traces' copies that stay as they are.
    pub(super) staying: Vec<String>,
    /// The copies among `staying` that cardhour wrote.
    pub(super) record: WrittenFiles,
}

impl Survey {
    /// The new result has `files`, and may also write any name for which `may_write` holds.
    pub(super) fn of(
        directory: &Path,
        inputs: &FilesRead,
        files: &IndexMap<String, SpooledFile>,
        may_write: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let record = WrittenFiles::read(directory);
        let is_wanted = |name: &str| files.contains_key(name) || may_write(name);
        // Names come from the directory and never from the record, so that no line of the record can act as a path.
        let entries = fs::read_dir(directory).map_err(|cause| unwritable(directory, &cause))?;
        let mut names: Vec<String> =
            entries.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.retain(|name| is_wanted(name) || record.has_name(name));
        names.sort();

        let mut survey = Self::default();
        for name in names {
            let path = directory.join(&name);
            let modified = path.symlink_metadata().and_then(|found| found.modified()).ok();
            let sha256 = hash::of_file(&path);
            let is_as_wanted = files.get(&name).is_some_and(|draft| sha256.as_ref() == Some(&draft.sha256));
            let recorded_sha256 = sha256.filter(|sha256| record.has(&name, sha256));
            let is_input = inputs.contains(&path);
            if copies::is_copy(&name) && (is_as_wanted || is_input && recorded_sha256.is_some()) {
                recorded_sha256.inspect(|sha256| survey.record.add(&name, sha256));
                survey.staying.push(name);
            } else if is_input && (is_wanted(&name) || recorded_sha256.is_some()) {
                return Err(input_in_the_way(&path, is_wanted(&name)));
            } else if let Some((sha256, modified)) = recorded_sha256.zip(modified) {
                survey.outgoing.push(OldFile { name, sha256, modified });
            } else if is_wanted(&name) {
                return Err(users_file_in_the_way(&path, record.has_name(&name)));
            }
        }
        Ok(survey)
    }
}

fn input_in_the_way(path: &Path, is_replaced: bool) -> Error {
    let harm = match is_replaced {
        true => format!("replace {}", path.display()),
        false => format!("remove the earlier result, and with it {}", path.display()),
    };
    Error::new(format!("--out would {harm}, which this command reads"))
        .help("give --out another directory, or read a copy of that file")
}

fn users_file_in_the_way(path: &Path, was_ours: bool) -> Error {
    let why = if was_ours { "has changed since cardhour wrote it" } else { "is not a file that cardhour wrote there" };
    Error::new(format!("--out would replace {}, which {why}", path.display()))
        .help("give --out another directory, or move that file")
}
