//! A tenant's `drift`.

use super::{MAX_CARDS, Rules};
use crate::error::Result;
use crate::scenario::{Drift, TenantEntry, TenantKind};
use crate::units::Quantity;

const MAX_WEEKLY_SD: f64 = 2.0;
const MAX_LEVEL: f64 = 1e6;
const MAX_RUNNING_JOBS: u64 = 1_000_000;

pub(super) fn check_drift(rules: &Rules, tenant: TenantEntry<'_>) -> Result<()> {
    let Some(drift) = tenant.shared().drift else { return Ok(()) };
    if let Drift::KnownLevels(levels) = drift {
        rules.require(
            tenant.trace().is_none(),
            "drift",
            "a list of daily factors cannot be used with a trace, which has its own levels",
            "write \"none\" to keep them",
        )?;
        return levels.iter().try_for_each(|&level| rules.between("drift", level, 0.0, MAX_LEVEL));
    }
    let Some(sd) = drift.sd() else { return Ok(()) };
    rules.require(
        tenant.trace().is_none() || tenant.is_resampled(),
        "drift",
        "`drift` has no effect on a trace that is replayed once",
        "remove `drift`, and add resample = \"weeks\" for the drift that the trace shows",
    )?;
    let is_in_range = sd.sd_in_hours(168.0) <= MAX_WEEKLY_SD;
    rules.require(is_in_range, "drift", &format!("{sd} is out of range"), "use at most \"200%/w\"")?;
    let Some(table) = drift.table() else { return Ok(()) };
    let rules = rules.under("drift");
    rules.share("sd_error", table.sd_error, 100.0)?;
    rules.share("level_error", table.level_error, 100.0)?;
    rules.share("correlation", table.correlation, 1.0)?;
    rules.optional("level", table.level, 0.0, MAX_LEVEL)?;
    let is_in_range = table.trend_error.is_none_or(|error| error.value() * 168.0 <= MAX_WEEKLY_SD);
    rules.require(is_in_range, "trend_error", "this is out of range", "use at most \"200%/w\"")?;
    rules.exclude(&[("correlation", table.correlation.is_some() && table.group.is_none())], "without a `group`")?;
    rules.exclude(&[("group", table.group.is_some() && tenant.trace().is_some())], "beside a `trace`")?;
    let Some(running) = &table.running else { return Ok(()) };
    rules.exclude(&[("running", matches!(tenant.kind, TenantKind::Service(_)))], "on a service")?;
    let jobs: u64 = running.iter().map(|kind| u64::from(kind.jobs)).sum();
    rules.require(jobs <= MAX_RUNNING_JOBS, "running", "this is past the limit of a million jobs", "list fewer")?;
    running.iter().enumerate().try_for_each(|(index, kind)| {
        rules.under("running").under(&index.to_string()).between("count", kind.count, 1.0, MAX_CARDS as f64)
    })
}
