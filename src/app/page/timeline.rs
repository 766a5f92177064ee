//! One run, hour by hour.

use std::ops::Range;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::setup::{Setup, Subject};
use super::{Page, Reply, locked};
use crate::analysis::{Run, Runner};
use crate::engine::sim::ReplicationDetail;
use crate::error::{Error, Result};
use crate::report::Layout;
use crate::report::live::Moment;

/// The hours whose cards are kept at a time. Most windows fit in one.
const CACHED_HOURS: i64 = 5 * 168;

/// Hours are counted from 0, and the moment shown is the end of one.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct MomentQuestion {
    now: Setup,
    /// Default: the busiest.
    hour: Option<u32>,
    /// The hour that chose the week on show. The last week overlaps the one before, so `hour` alone may not say.
    week_of: Option<u32>,
    #[serde(default)]
    layout: Layout,
}

/// Some hours of a `SimInput`'s first replication.
pub(super) struct SnapshotCache {
    fingerprint: [u8; 32],
    hours: Range<i64>,
    detail: ReplicationDetail,
}

impl Page {
    pub(super) fn moment(&self, runner: &Runner, question: &MomentQuestion) -> Reply<Value> {
        let Subject::Fleet(scenario) = self.subject(runner, &question.now)? else {
            return Err(Error::new("a buyer's file has no hours to show").into());
        };
        let run = runner.unstarted(&scenario)?;
        if !run.can_keep_hours() {
            let error = Error::new("there are too many hours, pools and tenants to show hour by hour");
            return Err(error.help("shorten `run.horizon`").into());
        }
        let hours = run.sim_input.window_hours();
        let [hour, week_of] =
            [question.hour, question.week_of].map(|hour| hour.map(|hour| i64::from(hour).min(hours - 1)));
        let snapshots = self.snapshots(runner, &run, hour.unwrap_or(0))?;
        let detail = &snapshots.detail;
        let snapshot = hour.map_or(&detail.snapshot, |hour| &detail.frames[(hour - snapshots.hours.start) as usize]);
        let week_at_h = week_of.map_or(snapshot.at_h, |hour| hour as f64 + 1.0);
        Ok(json!(Moment::of(&run, detail, snapshot, week_at_h, question.layout)))
    }

    fn snapshots(&self, runner: &Runner, run: &Run, hour: i64) -> Result<Arc<SnapshotCache>> {
        let fingerprint = run.sim_input.fingerprint();
        let first = hour / CACHED_HOURS * CACHED_HOURS;
        let cached = locked(&self.snapshots).clone();
        if let Some(cached) = cached.filter(|cached| (cached.fingerprint, cached.hours.start) == (fingerprint, first)) {
            return Ok(cached);
        }
        let hours = first..first + CACHED_HOURS;
        let detail = runner.detail_with_snapshots(&run.sim_input, hours.clone())?;
        let snapshots = Arc::new(SnapshotCache { fingerprint, hours, detail });
        *locked(&self.snapshots) = Some(Arc::clone(&snapshots));
        Ok(snapshots)
    }
}
