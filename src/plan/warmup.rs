//! How long a replication runs before its window opens, and how long it may go on after the window closes.

use std::collections::BTreeSet;

use super::{Jobs, Plan, Request, Source, Tenant, Work};
use crate::trace::JobRow;
use crate::units::{DAY, FOREVER, HOUR, Micros, SECOND, Units, YEAR, cards, hours, micros};

/// A warm-up that waits for a queue with limited patience may take the longer of these: so many plain runs, or so
/// many events. Such a queue always settles in the end.
const BOUNDED_QUEUE_BUDGET: Budget = Budget { runs: 20.0, events: 2e6 };
/// A queue with unlimited patience may never settle, so less is spent on waiting for it.
const UNBOUNDED_QUEUE_BUDGET: Budget = Budget { runs: 2.0, events: 3e5 };
/// A queue of impatient jobs forgets its start after about this many times their patience.
pub(crate) const PATIENCES_TO_SETTLE: i64 = 4;

struct Budget {
    runs: f64,
    events: f64,
}

/// The limits within which each replication finds its own warm-up and follow-up.
#[derive(Debug, Default)]
pub(crate) struct Settling {
    /// Whether a replication lengthens the plan's warm-up until its queues have settled.
    pub(crate) extends_warmup: bool,
    /// The warm-up that the demand calls for where nothing queues.
    pub(crate) base_warmup: Micros,
    max_bounded_warmup: Micros,
    max_unbounded_warmup: Micros,
    /// By tenant: the longest that its jobs which still wait are followed past the window's close.
    pub(crate) max_follow_ups: Vec<Micros>,
    bottlenecks: Vec<Bottleneck>,
}

/// Cards that some work cannot do without: a set of pools, or a tenant's quota. Loads are at the forecast.
#[derive(Debug, Default)]
struct Bottleneck {
    cards: f64,
    load_cards: f64,
    /// The variance of the card-hours that arrive in an hour, from single jobs and from swings.
    job_variance: f64,
    swing_variance: f64,
    /// The longest mean patience among its jobs, with their retries.
    patience: Micros,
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

impl Tenant {
    /// Whether its demand is a record that is played once, as it is. Such demand has no long run.
    pub(crate) fn is_played_once(&self) -> bool {
        match &self.work {
            Work::Jobs(Jobs { source: Source::Trace(replay), .. }) => replay.blocks.is_none(),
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
            Work::Jobs(Jobs { source: Source::Poisson { sizes, .. }, time_limit, .. }) => {
                let mean_length = micros(sizes.iter().map(|size| size.probability * size.duration_s.mean()).sum());
                (10 * mean_length.min(*time_limit)).min(YEAR)
            }
            Work::Jobs(Jobs { source: Source::Trace(replay), .. }) if replay.blocks.is_some() => {
                (10 * replay.mean_length()).min(YEAR)
            }
            Work::Jobs(Jobs { source: Source::Trace(replay), .. }) => {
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

impl Settling {
    /// The longest warm-up that is spent on waiting for a queue of jobs with this patience.
    pub(crate) fn max_warmup(&self, patience: Micros) -> Micros {
        if self.is_unlimited(patience) { self.max_unbounded_warmup } else { self.max_bounded_warmup }
    }

    /// Whether jobs with this patience wait so long that no run could tell it from forever.
    pub(crate) fn is_unlimited(&self, patience: Micros) -> bool {
        patience > self.max_bounded_warmup / PATIENCES_TO_SETTLE
    }
}

impl Bottleneck {
    /// The hours in which its backlog of work forgets an empty start, taken as a random walk between no backlog and
    /// the backlog at which jobs give up. Zero if the backlog grows without end, since no warm-up would then help.
    fn settling_h(&self, demand_factor: f64, is_patience_unlimited: bool) -> f64 {
        let spare_cards = self.cards - demand_factor * self.load_cards;
        let variance = demand_factor * (self.job_variance + demand_factor * self.swing_variance);
        // Each of the three is about three relaxation times of the walk, in the regime where it is the least.
        let drain_h = 3.0 * variance / (spare_cards * spare_cards);
        let full_backlog = hours(self.patience) * self.cards;
        let wander_h = 0.6 * full_backlog * full_backlog / variance;
        let fill_h = 2.0 * full_backlog / -spare_cards;
        match (spare_cards > 0.0, is_patience_unlimited) {
            (true, true) => drain_h,
            (true, false) => drain_h.min(wander_h),
            (false, true) => 0.0,
            (false, false) => fill_h.abs().min(wander_h).max(hours(PATIENCES_TO_SETTLE * self.patience)),
        }
    }
}

impl Plan {
    /// The automatic warm-up before any queue lengthens it, in whole hours or days.
    pub(super) fn base_warmup(&self) -> Micros {
        let delays = self.tenants.iter().filter_map(|tenant| Some(tenant.custom.delay.as_ref()?.most.min(7 * DAY)));
        whole_hours_or_days(self.tenants.iter().map(Tenant::base_warmup).max().unwrap_or(0) + delays.max().unwrap_or(0))
    }

    /// For a plan whose warm-up is set, and one run of which is expected to take so many `events`.
    pub(super) fn settling(&self, extends_warmup: bool, events: f64) -> Settling {
        let max_warmup = |budget: Budget| {
            let runs = budget.runs.max(budget.events / events);
            (((self.warmup + self.horizon) as f64 * runs) as Micros).min(100 * YEAR) / HOUR * HOUR
        };
        let mut settling = Settling {
            extends_warmup,
            base_warmup: self.base_warmup(),
            max_bounded_warmup: max_warmup(BOUNDED_QUEUE_BUDGET),
            max_unbounded_warmup: max_warmup(UNBOUNDED_QUEUE_BUDGET),
            max_follow_ups: Vec::new(),
            bottlenecks: self.bottlenecks(),
        };
        let follow_up = |jobs: &Jobs| match settling.is_unlimited(jobs.mean_time_to_give_up()) {
            true => self.horizon.max(self.warmup),
            false => jobs.time_to_give_up(jobs.patience_s.quantile(1.0 - 1e-9)).min(settling.max_bounded_warmup),
        };
        settling.max_follow_ups = self.tenants.iter().map(|tenant| tenant.jobs().map_or(0, follow_up)).collect();
        settling
    }

    /// The warm-up that a replication with this factor on its demand tries first.
    pub(crate) fn first_warmup(&self, demand_factor: f64) -> Micros {
        self.warmup.max(if self.settling.extends_warmup { self.queue_warmup(demand_factor) } else { 0 })
    }

    /// The warm-up that queues are expected to need, going by load and capacity alone.
    pub(crate) fn queue_warmup(&self, demand_factor: f64) -> Micros {
        let needed = self.settling.bottlenecks.iter().map(|bottleneck| {
            let settling_h = bottleneck.settling_h(demand_factor, self.settling.is_unlimited(bottleneck.patience));
            whole_hours_or_days(micros(settling_h * 3600.0)).min(self.settling.max_warmup(bottleneck.patience))
        });
        needed.max().unwrap_or(0)
    }

    /// Each set of pools that some work is confined to, the whole fleet, and each quota.
    fn bottlenecks(&self) -> Vec<Bottleneck> {
        let pools_of = |request: &Request| request.regular_routes().fold(0_u64, |set, route| set | 1 << route.pool);
        let pools_by_request: Vec<u64> = self.requests.iter().map(pools_of).collect();
        let all_pools = pools_by_request.iter().fold(0, |all, pools| all | pools);
        let pool_sets: BTreeSet<u64> = pools_by_request.iter().copied().chain([all_pools]).collect();
        let of_pools = pool_sets.into_iter().map(|set| {
            let members = self.pools.iter().enumerate().filter(|(index, _)| set >> index & 1 == 1);
            let cards = members.map(|(_, pool)| pool.mean_cards_in_service(self.horizon)).sum();
            self.bottleneck(cards, |request| pools_by_request[request] & !set == 0)
        });
        let quotas = self.tenants.iter().enumerate().filter(|(_, tenant)| tenant.quota < Units::MAX);
        let of_quotas = quotas.map(|(index, tenant)| {
            self.bottleneck(cards(tenant.quota), |request| self.requests[request].tenant == index)
        });
        of_pools.chain(of_quotas).filter(|bottleneck| bottleneck.patience > 0).collect()
    }

    fn bottleneck(&self, cards: f64, is_confined: impl Fn(usize) -> bool) -> Bottleneck {
        let mut bottleneck = Bottleneck { cards, ..Bottleneck::default() };
        let mut compute_by_tenant = vec![0.0; self.tenants.len()];
        let mut memory_cards = 0.0;
        for (index, request) in self.requests.iter().enumerate().filter(|(index, _)| is_confined(*index)) {
            let (tenant, load_cards) = (&self.tenants[request.tenant], self.offered_cards(index));
            if load_cards == 0.0 || tenant.is_played_once() {
                continue;
            }
            compute_by_tenant[request.tenant] += load_cards;
            memory_cards += self.offered_memory_cards(index);
            if let Some(jobs) = tenant.jobs() {
                // This is the variance of Poisson arrivals whose work is exponential.
                bottleneck.job_variance += 2.0 * load_cards * load_cards / request.starts_per_hour;
                bottleneck.patience = bottleneck.patience.max(jobs.mean_time_to_give_up().min(FOREVER / 8));
            }
        }
        let swings = self.tenants.iter().zip(&compute_by_tenant);
        bottleneck.swing_variance = swings.map(|(tenant, load)| load * load * tenant.pattern.swing_variance_h()).sum();
        bottleneck.load_cards = compute_by_tenant.iter().sum::<f64>().max(memory_cards);
        bottleneck
    }
}

/// Rounds up to whole hours below a day, and to whole days from there.
fn whole_hours_or_days(length: Micros) -> Micros {
    let unit = if length < DAY { HOUR } else { DAY };
    (length + unit - 1) / unit * unit
}
