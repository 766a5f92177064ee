//! Finished points on disk, so that a study can resume.
//!
//! A file's name is a hash of all that made it: the program's source, the `SimInput` with its traces, and the
//! number of replications. A stale point therefore has a name that nobody asks for.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::engine::sim::Ledger;
use crate::error::Result;
use crate::files::Files;

/// A hash of the source. A version number would not tell two builds of one version apart.
pub(in crate::analysis) const SOURCE: &str = env!("CARDHOUR_SOURCE");

#[derive(Clone)]
pub(in crate::analysis) struct SavedPoints {
    directory: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Saved<T> {
    /// Of the file's name and its ledgers, which shows a file that was edited or renamed.
    sha256: String,
    ledgers: T,
}

fn seal(path: &Path, ledgers: &[Ledger]) -> String {
    let mut bytes = path.file_name().unwrap_or_default().as_encoded_bytes().to_vec();
    serde_json::to_writer(&mut bytes as &mut dyn std::io::Write, ledgers)
        .expect("memory takes all that is written to it");
    hex::encode(Sha256::digest(bytes))
}

impl SavedPoints {
    pub(in crate::analysis) fn new(directory: PathBuf) -> Self {
        Self { directory }
    }

    pub(in crate::analysis) fn path(&self, fingerprint: &[u8; 32], replications: u32) -> PathBuf {
        let key = Sha256::new_with_prefix(SOURCE).chain_update(fingerprint).chain_update(replications.to_le_bytes());
        self.directory.join(format!("{}.json", hex::encode(&key.finalize()[..16])))
    }

    /// Nothing, if the point is missing or damaged: it is then run again.
    pub(in crate::analysis) fn read(path: &Path) -> Option<Vec<Ledger>> {
        let saved: Saved<Vec<Ledger>> =
            serde_json::from_slice(&Files::of_host().read(path, u64::MAX - 1).ok()?.bytes).ok()?;
        (saved.sha256 == seal(path, &saved.ledgers)).then_some(saved.ledgers)
    }

    pub(in crate::analysis) fn write(path: &Path, ledgers: &[Ledger]) -> Result<()> {
        Files::write_cache_entry(path, &|out| {
            Ok(serde_json::to_writer(out, &Saved { sha256: seal(path, ledgers), ledgers })?)
        })
    }
}
