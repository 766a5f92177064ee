//! The simulation behind each request.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde_json::json;

use super::controls::{Control, controls};
use super::settings::Settings;
use crate::analysis::{Run, Runner};
use crate::app::{Command, on_threads};
use crate::engine::sim::{Cancellation, ReplicationDetail};
use crate::error::{Error, Result};
use crate::report::live::{MomentPanels, Panels};
use crate::scenario::Scenario;
use crate::text::printable;

/// The hours whose cards are kept at a time. Most windows fit in one.
const CACHED_HOURS: i64 = 5 * 168;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Question {
    settings: Settings,
    baseline: Option<Settings>,
    /// Of the window, from 0, whose end is to be shown. Default: the busiest.
    hour: Option<u32>,
}

pub(super) struct AppState {
    pub(super) scenario: Scenario,
    pub(super) controls: Vec<Control>,
    /// Whether it is built in, and has no file yet.
    is_starter: bool,
    runner: Runner,
    threads: usize,
    snapshots: Mutex<Option<Arc<SnapshotCache>>>,
}

/// Some hours of a `SimInput`'s first replication.
struct SnapshotCache {
    fingerprint: [u8; 32],
    hours: Range<i64>,
    detail: ReplicationDetail,
}

impl AppState {
    /// Refuses a scenario that could not be run.
    pub(super) fn of(scenario: Scenario, is_starter: bool) -> Result<Self> {
        let runner = Runner::new().remembering();
        runner.sim_input(&scenario)?;
        let controls = controls(&scenario);
        let threads = rayon::current_num_threads();
        Ok(Self { scenario, controls, is_starter, runner, threads, snapshots: Mutex::default() })
    }

    /// Each request has threads of its own, so that a short one does not queue behind a long one.
    pub(super) fn until<T: Send>(
        &self,
        stop: &Cancellation,
        work: impl FnOnce(&Self, &Runner) -> Result<T> + Send,
    ) -> Result<T> {
        stop.check()?;
        on_threads(Some(self.threads), || work(self, &self.runner.clone().until(stop)))
    }

    pub(super) fn answer(&self, runner: &Runner, question: &Question, send: impl Fn(String)) -> Result<()> {
        let scenario = self.with(&question.settings)?;
        let baseline = question.baseline.as_ref().map(|settings| self.with(settings)?.named("Baseline")).transpose()?;
        let command = format!("{}{}", if self.is_starter { "cardhour init && " } else { "" }, command(&scenario));
        runner.sharpen(&scenario, baseline.as_ref(), |draft| {
            let answer = json!({
                "panels": Panels::of(draft.result, draft.comparison),
                "runs": draft.run.ledgers.len(),
                "all_runs": scenario.file.run.replications,
                "is_final": draft.is_final,
                "command": command,
            });
            send(answer.to_string());
        })
    }

    pub(super) fn moment(&self, runner: &Runner, question: &Question) -> Result<String> {
        let run = runner.unstarted(&self.with(&question.settings)?)?;
        if !run.can_keep_hours() {
            return Err(Error::new("there are too many hours, pools and tenants to show hour by hour")
                .help("shorten `run.horizon`"));
        }
        let hours = run.sim_input.window_hours();
        let hour = question.hour.map(|hour| i64::from(hour).min(hours - 1));
        let snapshots = self.snapshots(runner, &run, hour.unwrap_or(0))?;
        let snapshot = hour.map_or(&snapshots.detail.snapshot, |hour| {
            &snapshots.detail.frames[(hour - snapshots.hours.start) as usize]
        });
        let moment = json!({
            "panels": MomentPanels::of(&run, &snapshots.detail, snapshot),
            "hour": snapshot.at_h.ceil() - 1.0,
            "hours": hours,
            "outage_hours": snapshots.detail.outage_hours(),
        });
        Ok(moment.to_string())
    }

    pub(super) fn file(&self, _: &Runner, question: &Question) -> Result<String> {
        Ok(self.with(&question.settings)?.document.rewritten())
    }

    pub(super) fn report(&self, runner: &Runner, question: &Question) -> Result<String> {
        Command::run(self.with(&question.settings)?).execute(runner)?.html(runner)
    }

    fn with(&self, settings: &Settings) -> Result<Scenario> {
        self.scenario.with(&settings.overrides(&self.scenario, &self.controls)?)
    }

    fn snapshots(&self, runner: &Runner, run: &Run, hour: i64) -> Result<Arc<SnapshotCache>> {
        let kept = || self.snapshots.lock().expect("nothing panics under this lock");
        let fingerprint = run.sim_input.fingerprint();
        let first = hour / CACHED_HOURS * CACHED_HOURS;
        if let Some(snapshots) =
            kept().clone().filter(|cached| (cached.fingerprint, cached.hours.start) == (fingerprint, first))
        {
            return Ok(snapshots);
        }
        let hours = first..first + CACHED_HOURS;
        let snapshots = Arc::new(SnapshotCache {
            fingerprint,
            detail: runner.detail_with_snapshots(&run.sim_input, hours.clone())?,
            hours,
        });
        *kept() = Some(Arc::clone(&snapshots));
        Ok(snapshots)
    }
}

/// What gives the same answer in a POSIX shell.
fn command(scenario: &Scenario) -> String {
    let word = |text: &str| shlex::try_quote(&printable(text)).unwrap_or_default().into_owned();
    let changes = scenario.document.overrides.iter().map(|change| format!(" --set {}", word(&change.to_string())));
    format!("cardhour run {}{}", word(&scenario.document.path.to_string_lossy()), changes.collect::<String>())
}
