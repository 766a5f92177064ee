//! How long a replication runs before its window opens, and how long it may go on after the window closes.

use serde::Serialize;

use super::bottlenecks::Bottleneck;
use super::{JobSize, JobSource, Jobs, SimInput, TenantInput, Work};
use crate::import::JobRow;
use crate::units::{DAY, HOUR, Micros, SECOND, YEAR, micros};

/// A warm-up that waits for a queue with limited patience may take the longer of these: so many plain runs, or so
/// many events. Such a queue always settles in the end.
const BOUNDED_QUEUE_BUDGET: Budget = Budget { runs: 20.0, events: 2e6 };
/// A queue with unlimited patience may never settle, so less is spent on waiting for it.
const UNBOUNDED_QUEUE_BUDGET: Budget = Budget { runs: 2.0, events: 3e5 };
/// A queue of impatient jobs forgets its start after about this many times their patience.
pub(crate) const PATIENCES_TO_SETTLE: i64 = 4;
/// A backlog that follows the week has cleared within this time.
pub(crate) const WEEKLY_BUSY_SPELL: Micros = 8 * DAY;

struct Budget {
    runs: f64,
    events: f64,
}

/// The limits within which each replication finds its own warm-up and follow-up.
#[derive(Default, Serialize)]
pub(crate) struct WarmupLimits {
    /// Whether a replication lengthens the `SimInput`'s warm-up until its queues have settled.
    pub(crate) extends_warmup: bool,
    /// The warm-up that the demand calls for where nothing queues.
    pub(crate) base_warmup: Micros,
    /// The warm-up after which the jobs that a replication starts with hold only a twentieth of its load.
    pub(crate) tail_warmup: Micros,
    /// How long the calendar, swings and outages can keep up a backlog that then clears.
    pub(crate) longest_busy_spell: Micros,
    max_bounded_warmup: Micros,
    max_unbounded_warmup: Micros,
    /// By tenant: the longest that its jobs which still wait are followed past the window's close.
    pub(crate) max_follow_ups: Vec<Micros>,
    bottlenecks: Vec<Bottleneck>,
}

impl Jobs {
    /// How long a job goes on trying in all, if each attempt waits for `patience_s`.
    fn time_to_give_up(&self, patience_s: f64) -> Micros {
        let backoffs_s = self.backoff as f64 / SECOND as f64 * (libm::exp2(self.retries.into()) - 1.0);
        micros(patience_s * f64::from(self.retries + 1) + backoffs_s)
    }

    pub(crate) fn mean_time_to_give_up(&self) -> Micros {
        self.time_to_give_up(self.patience_s.mean())
    }
}

impl TenantInput {
    /// Whether its demand is a record that is played once, as it is. Such demand has no long run.
    pub(crate) fn is_played_once(&self) -> bool {
        match &self.work {
            Work::Jobs(Jobs { source: JobSource::Trace(replay), .. }) => replay.blocks.is_none(),
            Work::Jobs(_) => false,
            Work::Service(service) => service.record.as_ref().is_some_and(|record| record.blocks.is_none()),
        }
    }

    pub(crate) fn jobs(&self) -> Option<&Jobs> {
        match &self.work {
            Work::Jobs(jobs) => Some(jobs),
            Work::Service(_) => None,
        }
    }

    /// The time after which an empty queue and the jobs that a run starts with no longer show, where little waits.
    fn base_warmup(&self) -> Micros {
        match &self.work {
            Work::Jobs(Jobs { source: JobSource::Drawn { sizes, .. }, time_limit, .. }) => {
                let mean_length = micros(sizes.iter().map(|size| size.probability * size.duration_s.mean()).sum());
                (10 * mean_length.min(*time_limit)).min(YEAR)
            }
            Work::Jobs(Jobs { source: JobSource::Trace(replay), .. }) if replay.blocks.is_some() => {
                (10 * replay.mean_length()).min(YEAR)
            }
            Work::Jobs(Jobs { source: JobSource::Trace(replay), .. }) => {
                // A row from over a year ago is needed only if it still runs as the window opens.
                let submitted = |row: &JobRow| row.submit + replay.offset;
                let earlier = replay.rows(-100 * YEAR..0).iter();
                let mut needed = earlier.filter(|row| submitted(row) >= -YEAR || submitted(row) + row.duration > 0);
                needed.next().map_or(0, |row| -submitted(row))
            }
            Work::Service(service) => service.settling_time().min(YEAR),
        }
    }
}

impl WarmupLimits {
    /// The longest warm-up that is spent on waiting for a queue of jobs with this patience.
    pub(crate) fn max_warmup(&self, patience: Micros) -> Micros {
        if self.is_unlimited(patience) { self.max_unbounded_warmup } else { self.max_bounded_warmup }
    }

    /// The warm-up that queues are expected to need, going by load and capacity alone.
    pub(crate) fn queue_warmup(&self, demand_factor: f64) -> Micros {
        let needed = self.bottlenecks.iter().map(|bottleneck| {
            let settling_h = bottleneck.settling_h(demand_factor, self.is_unlimited(bottleneck.patience));
            whole_hours_or_days(micros(settling_h * 3600.0)).min(self.max_warmup(bottleneck.patience))
        });
        needed.max().unwrap_or(0)
    }

    /// Whether some of a tenant's jobs depend on cards of which more is asked than they can do.
    pub(crate) fn is_overloaded(&self, tenant: usize, demand_factor: f64) -> bool {
        self.bottlenecks.iter().any(|bottleneck| bottleneck.is_overloaded_for(tenant, demand_factor))
    }

    /// Whether jobs with this patience wait so long that no run could tell it from forever.
    pub(crate) fn is_unlimited(&self, patience: Micros) -> bool {
        patience > self.max_bounded_warmup / PATIENCES_TO_SETTLE
    }
}

impl SimInput {
    /// The automatic warm-up before any queue lengthens it, in whole hours or days.
    pub(super) fn base_warmup(&self) -> Micros {
        let delays = self.tenants.iter().filter_map(|tenant| Some(tenant.terms.delay.as_ref()?.most.min(7 * DAY)));
        whole_hours_or_days(
            self.tenants.iter().map(TenantInput::base_warmup).max().unwrap_or(0) + delays.max().unwrap_or(0),
        )
    }

    /// For a `SimInput` whose warm-up is set, and one run of which is expected to take so many `events`.
    pub(super) fn settling(&self, extends_warmup: bool, events: f64) -> WarmupLimits {
        let max_warmup = |budget: Budget| {
            let runs = budget.runs.max(budget.events / events);
            (((self.warmup + self.horizon) as f64 * runs) as Micros).min(100 * YEAR) / HOUR * HOUR
        };
        let mut settling = WarmupLimits {
            extends_warmup,
            base_warmup: self.base_warmup(),
            tail_warmup: whole_hours_or_days(self.tail_warmup()).min(max_warmup(UNBOUNDED_QUEUE_BUDGET)),
            longest_busy_spell: self.longest_busy_spell(),
            max_bounded_warmup: max_warmup(BOUNDED_QUEUE_BUDGET),
            max_unbounded_warmup: max_warmup(UNBOUNDED_QUEUE_BUDGET),
            max_follow_ups: Vec::new(),
            bottlenecks: self.bottlenecks(),
        };
        let time_to_clear =
            settling.longest_busy_spell.max(settling.queue_warmup(1.0)).min(settling.max_unbounded_warmup);
        let follow_up = |jobs: &Jobs| match settling.is_unlimited(jobs.mean_time_to_give_up()) {
            true => self.horizon.max(self.warmup).max(time_to_clear),
            false => jobs.time_to_give_up(jobs.patience_s.quantile(1.0 - 1e-9)).min(settling.max_bounded_warmup),
        };
        settling.max_follow_ups = self.tenants.iter().map(|tenant| tenant.jobs().map_or(0, follow_up)).collect();
        settling
    }

    /// The warm-up that a replication with this factor on its demand tries first.
    pub(crate) fn first_warmup(&self, demand_factor: f64) -> Micros {
        self.warmup.max(if self.settling.extends_warmup { self.settling.queue_warmup(demand_factor) } else { 0 })
    }

    fn tail_warmup(&self) -> Micros {
        let of_jobs = |jobs: &Jobs| match &jobs.source {
            JobSource::Trace(replay) => replay.max_length(),
            JobSource::Drawn { sizes, .. } => {
                let time_left = |alike: &[JobSize]| {
                    let speed =
                        self.job_classes[alike[0].job_class].pool_options.first().map_or(1.0, |option| option.speed);
                    micros(alike[0].duration_s.remainder(0.95) / speed).min(jobs.time_limit)
                };
                sizes.chunk_by(|a, b| a.duration_s == b.duration_s).map(time_left).max().unwrap_or(0)
            }
        };
        self.tenants.iter().filter_map(TenantInput::jobs).map(of_jobs).max().unwrap_or(0)
    }

    fn longest_busy_spell(&self) -> Micros {
        let of_tenants = self.tenants.iter().map(|tenant| {
            let is_recorded = match &tenant.work {
                Work::Jobs(jobs) => matches!(jobs.source, JobSource::Trace(_)),
                Work::Service(service) => service.record.is_some(),
            };
            let follows_the_week = is_recorded || tenant.terms.delay.is_some() || !tenant.pattern.is_flat_week();
            tenant.pattern.longest_surge().max(if follows_the_week { WEEKLY_BUSY_SPELL } else { 0 })
        });
        let of_outages = self.pools.iter().filter_map(|pool| pool.outages.as_ref()).map(|outages| {
            let repairs = outages.faults.iter().map(|fault| micros(3.0 * fault.repair_s.mean()));
            repairs.fold(WEEKLY_BUSY_SPELL, Micros::max)
        });
        of_tenants.chain(of_outages).max().unwrap_or(0)
    }
}

/// Rounds up to whole hours below a day, and to whole days from there.
fn whole_hours_or_days(length: Micros) -> Micros {
    let unit = if length < DAY { HOUR } else { DAY };
    (length + unit - 1) / unit * unit
}
