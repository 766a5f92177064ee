//! Where input files come from: bytes that a program hands over, or the disk.

#[cfg(all(feature = "web", not(feature = "disk")))]
mod browser;
#[cfg(feature = "disk")]
pub(crate) mod disk;
#[cfg(feature = "python")]
pub(crate) mod in_memory;
mod inputs;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
#[cfg(feature = "disk")]
use std::sync::{Mutex, PoisonError};

pub(crate) use inputs::FilesRead;
#[cfg(feature = "disk")]
pub(crate) use inputs::TraceFile;

use crate::error::{Error, ErrorKind, Result};

/// The limit on a table, and on what a packed one unpacks to.
pub(crate) const MAX_TABLE_BYTES: u64 = 4_000_000_000;

/// The path that stands for standard input.
pub(crate) const STDIN: &str = "-";

/// The files that a scenario may name, such as its traces.
///
/// ```
/// use cardhour::{Files, Scenario};
///
/// let files = Files::new().with("jobs.csv", "submit,duration,gpus\n0,3600,8\n");
/// let text = r#"
///     format = 1
///     pools.main = { card = "h100-80gb", nodes = 1, cards_per_node = 8 }
///     training.jobs.trace = "jobs.csv"
/// "#;
/// assert!(Scenario::from_toml_with(text, files).is_ok());
/// assert!(Scenario::from_toml_with(text, Files::new()).is_err());
/// ```
#[derive(Clone, Default)]
pub struct Files {
    in_memory: BTreeMap<PathBuf, Arc<[u8]>>,
    finder: Option<Arc<Finder>>,
    #[cfg(feature = "disk")]
    reads_disk: bool,
    /// What pipes gave, since a pipe gives it only once and two tenants may read one.
    #[cfg(feature = "disk")]
    piped: Arc<Mutex<BTreeMap<PathBuf, FileBytes>>>,
}

/// Gives the content of a path, which may not be longer than a number of bytes.
type Finder = dyn Fn(&Path, u64) -> Result<Arc<[u8]>> + Send + Sync;

/// The whole content of one file.
#[derive(Clone)]
pub(crate) struct FileBytes {
    /// As the user wrote it, for messages.
    pub(crate) path: PathBuf,
    pub(crate) bytes: Vec<u8>,
    /// Whether `path` will give the same bytes later. A pipe will not.
    pub(crate) can_reopen: bool,
}

impl Files {
    /// No files at all. A scenario that is given these never reads the disk.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file, under the path that the scenario has for it.
    pub fn with(mut self, path: impl Into<PathBuf>, bytes: impl AsRef<[u8]>) -> Self {
        self.in_memory.insert(path.into(), bytes.as_ref().into());
        self
    }

    /// Only the files that `finder` gives.
    pub(crate) fn found_by(finder: impl Fn(&Path, u64) -> Result<Arc<[u8]>> + Send + Sync + 'static) -> Self {
        Self { finder: Some(Arc::new(finder)), ..Self::default() }
    }

    /// The disk, or no files in a build without the feature `disk`.
    pub(crate) fn of_host() -> Self {
        Self {
            in_memory: BTreeMap::new(),
            finder: None,
            #[cfg(feature = "disk")]
            reads_disk: true,
            #[cfg(feature = "disk")]
            piped: Arc::default(),
        }
    }

    /// Saves what can be made again. A build without the feature `disk` saves nothing.
    #[cfg_attr(not(feature = "disk"), expect(unused_variables))]
    pub(crate) fn write_cache_entry(
        path: &Path,
        fill: &dyn Fn(&mut dyn std::io::Write) -> std::io::Result<()>,
    ) -> Result<()> {
        #[cfg(feature = "disk")]
        disk::write_cache_entry(path, fill)?;
        Ok(())
    }

    /// Reads a table of jobs, requests, outages or the like.
    pub(crate) fn read_table(&self, path: &Path) -> Result<FileBytes> {
        self.read(path, MAX_TABLE_BYTES)
    }

    pub(crate) fn read(&self, path: &Path, max_bytes: u64) -> Result<FileBytes> {
        let found = self.finder.as_ref().map(|finder| finder(path, max_bytes)).transpose()?;
        match found.as_ref().or(self.in_memory.get(path)) {
            Some(bytes) if bytes.len() as u64 > max_bytes => Err(too_large(path, max_bytes)),
            Some(bytes) => Ok(FileBytes { path: path.to_owned(), bytes: bytes.to_vec(), can_reopen: false }),
            #[cfg(feature = "disk")]
            None if self.reads_disk => {
                let mut piped = self.piped.lock().unwrap_or_else(PoisonError::into_inner);
                let file = piped.get(path).cloned().map_or_else(|| disk::read(path, max_bytes), Ok)?;
                if !file.can_reopen {
                    piped.entry(path.to_owned()).or_insert_with(|| file.clone());
                }
                Ok(file)
            }
            None => Err(Error::new(format!("{} is not among the files that were given", path.display()))
                .of_kind(ErrorKind::Io)
                .help("add it with `Files::with`, under that same path")),
        }
    }
}

/// Lists the paths, since the bytes may run to gigabytes.
impl std::fmt::Debug for Files {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_set().entries(self.in_memory.keys()).finish()
    }
}

/// Nothing in a build with neither `disk` nor `web`, which has no clock.
pub(crate) fn today() -> Option<jiff::civil::Date> {
    #[cfg(feature = "disk")]
    return Some(disk::today());
    #[cfg(all(feature = "web", not(feature = "disk")))]
    return browser::today();
    #[cfg(not(any(feature = "disk", feature = "web")))]
    None
}

/// The path that still names the same file after the process has changed its directory.
pub(crate) fn absolute(path: &Path) -> PathBuf {
    let absolute = (cfg!(feature = "disk") && path != Path::new(STDIN)).then(|| std::path::absolute(path).ok());
    absolute.flatten().unwrap_or_else(|| path.to_owned())
}

fn too_large(path: &Path, max_bytes: u64) -> Error {
    Error::new(format!("{} is larger than the limit of {} MB", path.display(), max_bytes / 1_000_000))
        .over_limit("check that this is the file you meant, or cut it down")
}
