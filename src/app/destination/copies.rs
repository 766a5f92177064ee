//! Copies of the traces that a result needs in order to run again.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;

use indexmap::IndexMap;
use serde_json::Value;

use super::spool::{Spool, SpooledFile};
use crate::error::{Error, Result};
use crate::files::disk::unwritable;
use crate::files::{FilesRead, TraceFile};

const PREFIX: &str = "trace_";
const HASH_DIGITS: usize = 16;
/// A copy keeps one of these endings for the sake of other programs. No other part of a user's path reaches its name.
const ENDINGS: [&str; 11] =
    [".csv.gz", ".tsv.gz", ".txt.gz", ".json.gz", ".jsonl.gz", ".gz", ".csv", ".tsv", ".txt", ".json", ".jsonl"];

/// The name and the bytes of each copy, by its SHA-256.
pub(super) struct Copies(BTreeMap<String, (String, SpooledFile)>);

impl Copies {
    /// Reads each trace into `spool`, which is in `directory`, and holds it to the hash that the command found.
    pub(super) fn make(inputs: &FilesRead, spool: &mut Spool, directory: &Path) -> Result<Self> {
        let mut copies = BTreeMap::new();
        for (sha256, trace) in inputs.traces() {
            let name = name_for(&trace.path, sha256);
            let draft = match &trace.piped_bytes {
                Some(bytes) => spool.add(|out| out.write_all(bytes)),
                None => {
                    let mut file = File::open(&trace.path).map_err(|cause| lost(trace, &cause.to_string()))?;
                    spool.add(|out| io::copy(&mut file, out).map(drop))
                }
            };
            let draft = draft.map_err(|cause| unwritable(&directory.join(&name), &cause))?;
            if draft.sha256 != *sha256 {
                return Err(lost(trace, "it has changed since it was read"));
            }
            copies.insert(sha256.clone(), (name, draft));
        }
        Ok(Self(copies))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each copy, by its name.
    pub(super) fn files(&self) -> IndexMap<String, SpooledFile> {
        self.0.values().cloned().collect()
    }

    /// Points each `trace` within `json` at its copy, and adds that copy to `files`. Scenarios lie at many depths in
    /// results, so a trace is known by the `trace_sha256` beside it.
    pub(super) fn redirect(&self, json: &mut Value, files: &mut IndexMap<String, SpooledFile>) {
        match json {
            Value::Array(items) => items.iter_mut().for_each(|item| self.redirect(item, files)),
            Value::Object(table) => {
                let sha256 = table.get("trace_sha256").and_then(Value::as_str).map(str::to_ascii_lowercase);
                if let Some((name, draft)) = sha256.and_then(|sha256| self.0.get(&sha256))
                    && let Some(path) = table.get_mut("trace")
                {
                    *path = name.as_str().into();
                    files.insert(name.clone(), draft.clone());
                }
                table.values_mut().for_each(|value| self.redirect(value, files));
            }
            _ => {}
        }
    }
}

/// Whether a file that cardhour wrote is the copy of a trace.
pub(super) fn is_copy(name: &str) -> bool {
    name.starts_with(PREFIX)
}

fn name_for(original: &Path, sha256: &str) -> String {
    let original = original.to_string_lossy().to_lowercase();
    let ending = ENDINGS.into_iter().find(|ending| original.ends_with(ending)).unwrap_or_default();
    format!("{PREFIX}{}{ending}", &sha256[..HASH_DIGITS])
}

fn lost(trace: &TraceFile, cause: &str) -> Error {
    Error::new(format!("cannot copy the trace {} beside the result: {cause}", trace.path.display()))
        .help("restore that file, or run again on the trace as it is now")
}
