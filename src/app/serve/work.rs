//! The simulation behind each request.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde_json::json;

use super::controls::{Control, controls};
use super::settings::Settings;
use crate::analysis::{Run, Runner, on_threads};
use crate::engine::sim::{Cancellation, ReplicationDetail};
use crate::error::{Error, Result};
use crate::report::out::live::{MomentPanels, Panels};
use crate::report::out::run_page;
use crate::scenario::Scenario;
use crate::text::printable;

/// The hours whose cards are kept at a time. Most windows fit in one.
const REEL_H: i64 = 5 * 168;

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
    reel: Mutex<Option<Arc<SnapshotCache>>>,
}

/// Some hours of a plan's first replication.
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
        let (controls, threads) = (controls(&scenario), rayon::current_num_threads());
        Ok(Self { scenario, controls, is_starter, runner, threads, reel: Mutex::default() })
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
        let baseline = question.baseline.as_ref().map(|it| self.with(it)?.named("Baseline")).transpose()?;
        let command = format!("{}{}", if self.is_starter { "cardhour init && " } else { "" }, command(&scenario));
        runner.sharpen(&scenario, baseline.as_ref(), |draft| {
            let answer = json!({
                "panels": Panels::of(&draft),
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
        let reel = self.reel(runner, &run, hour.unwrap_or(0))?;
        let snapshot =
            hour.map_or(&reel.detail.snapshot, |hour| &reel.detail.frames[(hour - reel.hours.start) as usize]);
        let moment = json!({
            "panels": MomentPanels::of(&run, &reel.detail, snapshot),
            "hour": snapshot.at_h.ceil() - 1.0,
            "hours": hours,
            "outage_hours": reel.detail.outage_hours(),
        });
        Ok(moment.to_string())
    }

    pub(super) fn file(&self, _: &Runner, question: &Question) -> Result<String> {
        Ok(self.with(&question.settings)?.document.rewritten())
    }

    pub(super) fn report(&self, runner: &Runner, question: &Question) -> Result<String> {
        let (run, result) = runner.run_with(&self.with(&question.settings)?, None)?;
        run_page(runner, &run, &result)
    }

    fn with(&self, settings: &Settings) -> Result<Scenario> {
        self.scenario.with(&settings.overrides(&self.scenario, &self.controls)?)
    }

    fn reel(&self, runner: &Runner, run: &Run, hour: i64) -> Result<Arc<SnapshotCache>> {
        let kept = || self.reel.lock().expect("nothing panics under this lock");
        let (fingerprint, first) = (run.sim_input.fingerprint(), hour / REEL_H * REEL_H);
        if let Some(reel) = kept().clone().filter(|it| (it.fingerprint, it.hours.start) == (fingerprint, first)) {
            return Ok(reel);
        }
        let hours = first..first + REEL_H;
        let reel = Arc::new(SnapshotCache { fingerprint, detail: runner.film(&run.sim_input, hours.clone())?, hours });
        *kept() = Some(Arc::clone(&reel));
        Ok(reel)
    }
}

/// What gives the same answer in a POSIX shell.
fn command(scenario: &Scenario) -> String {
    let word = |text: &str| shlex::try_quote(&printable(text)).unwrap_or_default().into_owned();
    let changes = scenario.document.overrides.iter().map(|change| format!(" --set {}", word(&change.to_string())));
    format!("cardhour run {}{}", word(&scenario.document.path.to_string_lossy()), changes.collect::<String>())
}
