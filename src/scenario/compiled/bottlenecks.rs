//! Load against capacity wherever a queue could form, as far as arithmetic can tell.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{JobClass, JobSource, Jobs, PATIENCES_TO_SETTLE, SimInput, TenantInput, Work};
use crate::units::{FOREVER, Micros, SECOND, Units, YEAR, cards, hours};

/// Cards that some work cannot do without: a set of pools, or a tenant's quota. Loads are at the forecast.
#[derive(Default, Serialize)]
pub(super) struct Bottleneck {
    cards: f64,
    /// The long-run load, at the level that growth has reached as the window opens, and as it closes.
    load_cards: f64,
    closing_load_cards: f64,
    /// The variance of the card-hours that arrive in an hour, from single jobs and from swings.
    job_variance: f64,
    swing_variance: f64,
    /// The longest mean patience among its jobs, with their retries.
    pub(super) patience: Micros,
    /// The tenants with jobs in these pools.
    tenants: BTreeSet<usize>,
}

/// What turns a tenant's mean load in the window into the loads of a [`Bottleneck`].
struct LoadShape {
    to_opening_level: f64,
    to_closing_level: f64,
    /// The mean square of a job's length, over the square of its mean. It is 2 for exponential lengths. Gaps that
    /// vary more than Poisson arrivals' add to it.
    length_spread: f64,
}

impl Bottleneck {
    /// The hours in which its backlog of work forgets an empty start, taken as a random walk between no backlog and
    /// the backlog at which jobs give up. Zero if the backlog grows without end, since no warm-up would then help.
    pub(super) fn settling_h(&self, demand_factor: f64, is_patience_unlimited: bool) -> f64 {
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

    /// Whether `tenant` has jobs here, and more is asked of it than it holds by the time that the window closes.
    pub(super) fn is_overloaded_for(&self, tenant: usize, demand_factor: f64) -> bool {
        self.tenants.contains(&tenant) && demand_factor * self.closing_load_cards >= self.cards
    }
}

impl LoadShape {
    fn of(tenant: &TenantInput, horizon: Micros) -> Self {
        let follows_pattern = match &tenant.work {
            Work::Jobs(jobs) => matches!(jobs.source, JobSource::Drawn { .. }),
            Work::Service(service) => service.min_replicas < service.max_replicas,
        };
        let window_mean = tenant.pattern.mean_between(0, horizon).max(f64::MIN_POSITIVE);
        let to_level = |time| if follows_pattern { tenant.pattern.long_run_mean(time) / window_mean } else { 1.0 };
        let length_spread = match &tenant.work {
            Work::Jobs(jobs @ Jobs { source: JobSource::Drawn { sizes, mean_fan_out, .. }, time_limit, .. }) => {
                let limit_s = ((*time_limit).min(100 * YEAR) / SECOND) as f64;
                let lengths = sizes.chunk_by(|a, b| a.duration_s == b.duration_s).map(|alike| &alike[0].duration_s);
                let of_bursts = (jobs.burstiness() - 1.0) * mean_fan_out;
                lengths.map(|length| length.relative_mean_square(limit_s)).fold(2.0, f64::max) + of_bursts
            }
            _ => 2.0,
        };
        Self { to_opening_level: to_level(0), to_closing_level: to_level(horizon), length_spread }
    }
}

impl SimInput {
    /// Each set of pools that some work is confined to, the whole fleet, and each quota, if jobs can wait there.
    pub(super) fn bottlenecks(&self) -> Vec<Bottleneck> {
        let shapes: Vec<LoadShape> = self.tenants.iter().map(|tenant| LoadShape::of(tenant, self.horizon)).collect();
        let pools_of =
            |job_class: &JobClass| job_class.regular_pool_options().fold(0_u64, |set, option| set | 1 << option.pool);
        let pools_by_request: Vec<u64> = self.job_classes.iter().map(pools_of).collect();
        let all_pools = pools_by_request.iter().fold(0, |all, pools| all | pools);
        let pool_sets: BTreeSet<u64> = pools_by_request.iter().copied().chain([all_pools]).collect();
        let of_pools = pool_sets.into_iter().map(|set| {
            let members = self.pools.iter().enumerate().filter(|(index, _)| set >> index & 1 == 1);
            let cards = members.map(|(_, pool)| pool.mean_cards_in_service(self.horizon)).sum();
            self.bottleneck(cards, &shapes, &|job_class| pools_by_request[job_class] & !set == 0)
        });
        let quotas = self.tenants.iter().enumerate().filter(|(_, tenant)| tenant.quota < Units::MAX);
        let of_quotas = quotas.map(|(index, tenant)| {
            self.bottleneck(cards(tenant.quota), &shapes, &|job_class| self.job_classes[job_class].tenant == index)
        });
        of_pools.chain(of_quotas).filter(|bottleneck| bottleneck.patience > 0).collect()
    }

    fn bottleneck(&self, cards: f64, shapes: &[LoadShape], is_confined: &dyn Fn(usize) -> bool) -> Bottleneck {
        let mut bottleneck = Bottleneck { cards, ..Bottleneck::default() };
        let mut compute_by_tenant = vec![0.0; self.tenants.len()];
        let mut memory_cards = 0.0;
        for (index, job_class) in self.job_classes.iter().enumerate().filter(|(index, _)| is_confined(*index)) {
            let tenant = &self.tenants[job_class.tenant];
            let shape = &shapes[job_class.tenant];
            let window_cards = self.offered_cards(index);
            if window_cards == 0.0 || tenant.is_played_once() {
                continue;
            }
            compute_by_tenant[job_class.tenant] += window_cards * shape.to_opening_level;
            memory_cards += self.offered_memory_cards(index) * shape.to_opening_level;
            bottleneck.closing_load_cards += window_cards * shape.to_closing_level;
            if let Some(jobs) = tenant.jobs() {
                let card_hours_each = window_cards / job_class.starts_per_hour;
                bottleneck.job_variance +=
                    window_cards * shape.to_opening_level * card_hours_each * shape.length_spread;
                bottleneck.patience = bottleneck.patience.max(jobs.mean_time_to_give_up().min(FOREVER / 8));
                bottleneck.tenants.insert(job_class.tenant);
            }
        }
        let swings = self.tenants.iter().zip(&compute_by_tenant);
        bottleneck.swing_variance = swings.map(|(tenant, load)| load * load * tenant.pattern.swing_variance_h()).sum();
        bottleneck.load_cards = compute_by_tenant.iter().sum::<f64>().max(memory_cards);
        bottleneck
    }
}
