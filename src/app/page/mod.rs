//! What answers the page with sliders. `serve` puts it behind a server, and `web` in a browser's workers.
//!
//! It keeps no visitor's state: each request holds the scenario's text and the controls' settings. That text can name
//! only files that the page was given, so a request never reaches the disk.

mod answer;
mod buyer_controls;
mod controls;
mod fleet_controls;
mod form;
mod lent;
mod refusal;
mod settings;
mod setup;
#[cfg(feature = "web")]
pub(super) mod sharing;
mod shelf;
mod timeline;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::analysis::Runner;
use crate::error::{Error, Result};
use crate::scenario::{Override, STARTERS, TomlDocument, starter_path};
pub(super) use refusal::{Refusal, Reply};
use setup::{Opened, Source};
pub(super) use shelf::MAX_DROPPED_BYTES;
use shelf::Shelf;
use timeline::SnapshotCache;

/// The scenario on show, its baseline, and the one before an edit.
const MAX_OPENED: usize = 3;

pub(super) struct Page {
    /// It remembers replications, so that each draft goes on from the one before.
    pub(super) runner: Runner,
    launch: Launch,
    shelf: Mutex<Shelf>,
    /// The most recently used last.
    opened: Mutex<Vec<Arc<Opened>>>,
    snapshots: Mutex<Option<Arc<SnapshotCache>>>,
}

/// The scenario that the page opens with, and the words that name it on a command line.
struct Launch {
    source: Source,
    path: String,
    overrides: Vec<Override>,
}

/// Nothing that holds one of the page's locks can leave its data half changed.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

fn parsed<T: DeserializeOwned>(request: &str) -> Result<T> {
    serde_json::from_str(request).map_err(|cause| {
        Error::new(format!("the link or the request is damaged: {cause}"))
            .help("choose a starter, or ask for the link again")
    })
}

impl Page {
    /// A page that opens with the file or the starter at `path`. It reads that file and its traces now, and never again.
    pub(super) fn launch(path: &Path, overrides: &[Override]) -> Result<Self> {
        let runner = Runner::new().remembering();
        let mut shelf = Shelf::default();
        let source = Source::read(TomlDocument::read(path)?.with(overrides)?, &mut shelf)?;
        let launch = Launch { source, path: path.to_string_lossy().into_owned(), overrides: overrides.to_vec() };
        Ok(Self { runner, launch, shelf: shelf.into(), opened: Mutex::default(), snapshots: Mutex::default() })
    }

    /// Answers a request of the script, in JSON. `runner` is this page's, or one made from it.
    pub(super) fn ask(&self, runner: &Runner, kind: &str, request: &str) -> Reply<Value> {
        Ok(match kind {
            "start" => {
                let starters: Vec<Value> = STARTERS
                    .iter()
                    .map(|&(name, _)| json!({ "name": name, "source": Source::of_starter(name) }))
                    .collect();
                json!({ "source": self.launch.source, "starters": starters, "max_dropped_bytes": MAX_DROPPED_BYTES })
            }
            "open" => form::of(&*self.open(runner, &parsed(request)?)?),
            "answer" => self.answer(runner, &parsed(request)?)?,
            "moment" => self.moment(runner, &parsed(request)?)?,
            "scenario" => json!(self.subject(runner, &parsed(request)?)?.document().rewritten()),
            "report" => json!(self.subject(runner, &parsed(request)?)?.report(runner)?),
            _ => return Err(Error::new(format!("there is no request `{kind}`")).help("load the page again").into()),
        })
    }

    /// Takes a file that the user dropped. It gives the text of a scenario, and the id of any other file.
    pub(super) fn take_file(&self, name: &str, bytes: &[u8]) -> Reply<Value> {
        let path = Path::new(name);
        let has_extension =
            |wanted: &str| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted));
        if has_extension("toml") {
            // Text that is not valid TOML still goes to the editor, which shows the fault at its line.
            let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
            let text =
                if is_malformed { TomlDocument::from_bytes(path, bytes)?.rewritten() } else { text.into_owned() };
            return Ok(json!({ "text": text }));
        }
        // JSON may be a saved result, or a trace.
        if let Some(Ok(saved)) = has_extension("json").then(|| TomlDocument::from_bytes(path, bytes)) {
            return Ok(json!({ "text": saved.rewritten() }));
        }
        Ok(json!({ "id": locked(&self.shelf).add_dropped(bytes) }))
    }

    /// What names `source` on a command line, with the changes that it has already. Nothing, if it has no file yet.
    fn origin(&self, source: &Source) -> Option<(String, &[Override])> {
        if *source == self.launch.source {
            return Some((self.launch.path.clone(), &self.launch.overrides));
        }
        STARTERS
            .iter()
            .find(|(name, _)| *source == Source::of_starter(name))
            .map(|(name, _)| (starter_path(name), &[][..]))
    }
}
