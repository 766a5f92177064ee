//! From a scenario's text and the controls' settings to the scenario that they make.

use std::path::Path;
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::controls::Control;
use super::settings::Settings;
use super::shelf::Shelf;
use super::{MAX_OPENED, Page, Refusal, Reply, buyer_controls, fleet_controls, lent, locked};
use crate::analysis::Runner;
use crate::analysis::buy::Purchase;
use crate::error::Result;
use crate::files::Files;
use crate::report::{Report, RunReport, TypicalRun};
use crate::scenario::{Override, Scenario, TomlDocument, starter};

/// A scenario's file, with the files that it may name.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Source {
    pub(super) name: String,
    text: String,
    /// The id of each on the shelf, by its path or its name.
    files: IndexMap<String, String>,
}

/// All that decides an answer.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Setup {
    pub(super) source: Source,
    pub(super) settings: Settings,
}

/// What a file describes.
#[derive(Clone)]
pub(super) enum Subject {
    Fleet(Box<Scenario>),
    Buyer(Box<Purchase>),
}

/// A source that was read and found sound.
pub(super) struct Opened {
    source: Source,
    pub(super) subject: Subject,
    pub(super) controls: Vec<Control>,
}

impl Source {
    pub(super) fn of_starter(name: &str) -> Self {
        let text = starter(name).map_or("", |(_, text)| text);
        Self { name: format!("{name}.toml"), text: text.to_owned(), files: IndexMap::new() }
    }

    /// Puts on the shelf each file that `document` names, and refuses a document that could not be run.
    pub(super) fn read(mut document: TomlDocument, shelf: &mut Shelf) -> Result<Self> {
        let read: Arc<Mutex<IndexMap<String, Arc<[u8]>>>> = Arc::default();
        let host = document.files;
        let kept = Arc::clone(&read);
        document.files = Files::found_by(move |path, max_bytes| {
            let bytes: Arc<[u8]> = host.read(path, max_bytes)?.bytes.into();
            locked(&kept).insert(path.to_string_lossy().into_owned(), Arc::clone(&bytes));
            Ok(bytes)
        });
        let name = document.path.to_string_lossy().into_owned();
        let text = document.rewritten();
        Subject::of(document)?.check(&Runner::new())?;
        let files = locked(&read).drain(..).map(|(path, bytes)| (path, shelf.add_read(bytes))).collect();
        Ok(Self { name, text, files })
    }

    /// The name of the file that "Download the scenario" gives, without `.toml`.
    pub(super) fn changed_stem(&self) -> String {
        let stem = Path::new(&self.name).file_stem().unwrap_or_default().to_string_lossy();
        format!("{}-changed", stem.trim_end_matches("-changed"))
    }
}

impl Subject {
    fn of(document: TomlDocument) -> Result<Self> {
        if document.is_a_buyers() {
            return Ok(Self::Buyer(Purchase::resolve(document)?.into()));
        }
        Ok(Self::Fleet(Scenario::resolve(document, None)?.into()))
    }

    /// Refuses at once what is past the limits on work.
    fn check(&self, runner: &Runner) -> Result<()> {
        match self {
            Self::Fleet(scenario) => runner.sim_input(scenario).map(drop),
            Self::Buyer(_) => Ok(()),
        }
    }

    fn with(&self, overrides: &[Override]) -> Result<Self> {
        Ok(match self {
            Self::Fleet(scenario) => Self::Fleet(scenario.with(overrides)?.into()),
            Self::Buyer(purchase) => Self::Buyer(purchase.with(overrides)?.into()),
        })
    }

    pub(super) fn document(&self) -> &TomlDocument {
        match self {
            Self::Fleet(scenario) => &scenario.document,
            Self::Buyer(purchase) => &purchase.document,
        }
    }

    /// The page that `--out` writes.
    pub(super) fn report(&self, runner: &Runner) -> Result<String> {
        let scenario = match self {
            Self::Fleet(scenario) => scenario,
            Self::Buyer(purchase) => return Ok(Report::from(&purchase.compare()).html()),
        };
        let (run, result) = runner.run_with(scenario, None)?;
        let replication = run.typical_replication();
        let detail = run.can_keep_hours().then(|| runner.detail(&run, replication, &mut |_| ())).transpose()?;
        let typical = detail.as_ref().map(|detail| TypicalRun { run: &run, number: replication + 1, detail });
        Ok(Report::of(RunReport { run: Some(&run), typical, ..RunReport::of(&result) }).html())
    }
}

impl Opened {
    /// The subject as `settings` change it, once it is known to be within the limits.
    fn changed(&self, runner: &Runner, settings: &Settings) -> Result<Subject> {
        let (mut overrides, lent) = settings.read(&self.controls)?;
        overrides.extend(lent::overrides(&self.subject, &lent));
        let subject = self.subject.with(&overrides)?;
        subject.check(runner).map(|()| subject)
    }

    /// The control that made sound text unsound. One such as "All demand" sets many keys, so an error's key may not say.
    fn control_at_fault(&self, runner: &Runner, settings: &Settings, key: Option<String>) -> Option<String> {
        let is_sound = |settings: Settings| self.changed(runner, &settings).is_ok();
        let named = settings.ids().find(|id| Some(*id) == key.as_ref());
        let found = named
            .or_else(|| settings.ids().find(|id| is_sound(settings.keeping(|other| other != *id))))
            .or_else(|| settings.ids().find(|id| !is_sound(settings.keeping(|other| other == *id))));
        found.cloned()
    }
}

impl Page {
    pub(super) fn open(&self, runner: &Runner, source: &Source) -> Reply<Arc<Opened>> {
        let known = locked(&self.opened).iter().find(|opened| opened.source == *source).cloned();
        let opened = known.map_or_else(|| self.read(runner, source), Ok)?;
        let mut all = locked(&self.opened);
        all.retain(|other| other.source != *source);
        if all.len() == MAX_OPENED {
            all.remove(0);
        }
        all.push(Arc::clone(&opened));
        Ok(opened)
    }

    fn read(&self, runner: &Runner, source: &Source) -> Reply<Arc<Opened>> {
        let path = Path::new(&source.name);
        let mut document =
            TomlDocument::parse(path, &source.text).map_err(|error| Refusal::of_text(&error, path, None))?;
        document.files = locked(&self.shelf).files(&source.files);
        let subject = Subject::of(document.clone()).and_then(|subject| subject.check(runner).map(|()| subject));
        let subject = subject.map_err(|error| Refusal::of_text(&error, path, Some(&document)))?;
        let controls = match &subject {
            Subject::Fleet(scenario) => fleet_controls::of(scenario),
            Subject::Buyer(purchase) => buyer_controls::of(purchase),
        };
        Ok(Arc::new(Opened { source: source.clone(), subject, controls }))
    }

    pub(super) fn subject(&self, runner: &Runner, setup: &Setup) -> Reply<Subject> {
        let opened = self.open(runner, &setup.source)?;
        opened
            .changed(runner, &setup.settings)
            .map_err(|error| Refusal::of_control(&error, opened.control_at_fault(runner, &setup.settings, error.key())))
    }
}
