//! The record of what `--out` wrote to a directory, which is all that it may replace or remove there.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

/// Each line has a file's SHA-256 and its name, so a file that was edited since counts as the user's.
pub(super) const RECORD_FILE: &str = ".cardhour-files";

#[derive(Clone, Default)]
pub(super) struct WrittenFiles {
    /// By name. While one result gives way to another, a name has the hashes of both.
    hashes: BTreeMap<String, BTreeSet<String>>,
}

impl WrittenFiles {
    /// A record that is missing or unreadable claims no file.
    pub(super) fn read(directory: &Path) -> Self {
        let bytes = std::fs::read(directory.join(RECORD_FILE)).unwrap_or_default();
        let mut record = Self::default();
        for (sha256, name) in String::from_utf8_lossy(&bytes).lines().filter_map(|line| line.split_once("  ")) {
            record.add(name, sha256);
        }
        record
    }

    pub(super) fn add(&mut self, name: &str, sha256: &str) {
        self.hashes.entry(name.to_owned()).or_default().insert(sha256.to_owned());
    }

    pub(super) fn has_name(&self, name: &str) -> bool {
        self.hashes.contains_key(name)
    }

    pub(super) fn has(&self, name: &str, sha256: &str) -> bool {
        self.hashes.get(name).is_some_and(|hashes| hashes.contains(sha256))
    }
}

impl fmt::Display for WrittenFiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, hashes) in &self.hashes {
            hashes.iter().try_for_each(|sha256| writeln!(f, "{sha256}  {name}"))?;
        }
        Ok(())
    }
}
