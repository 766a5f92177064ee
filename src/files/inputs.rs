//! The files that a command read, which its output must not replace.

use super::absolute;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Paths are absolute, since Python may change directory before it saves a result.
#[derive(Clone, Debug, Default)]
pub(crate) struct FilesRead {
    pub(super) paths: BTreeSet<PathBuf>,
    /// The traces that the result needs in order to run again, by their SHA-256.
    traces: BTreeMap<String, TraceFile>,
}

/// Where the bytes of a trace can be had again.
#[derive(Clone, Debug)]
pub(crate) struct TraceFile {
    pub(crate) path: PathBuf,
    /// The bytes themselves, if `path` is a pipe.
    pub(crate) piped_bytes: Option<Arc<[u8]>>,
}

impl FilesRead {
    pub(crate) fn with_files(mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        self.paths.extend(paths.into_iter().map(|path| absolute(path.as_ref())));
        self
    }

    pub(crate) fn with_trace(mut self, path: &Path, sha256: &str, piped_bytes: Option<Arc<[u8]>>) -> Self {
        self.traces.entry(sha256.to_owned()).or_insert_with(|| TraceFile { path: absolute(path), piped_bytes });
        self.with_files([path])
    }

    pub(crate) fn merged(mut self, other: Self) -> Self {
        self.paths.extend(other.paths);
        for (sha256, trace) in other.traces {
            self.traces.entry(sha256).or_insert(trace);
        }
        self
    }

    /// For output that is never run again. The traces are still protected, but are not copied.
    pub(crate) fn without_copies(self) -> Self {
        Self { traces: BTreeMap::new(), ..self }
    }

    pub(crate) fn traces(&self) -> &BTreeMap<String, TraceFile> {
        &self.traces
    }
}
