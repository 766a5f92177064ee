//! How the figures of the service that a tenant got are read off the replications.

use std::ops::Range;

use super::rows::{Bounds, Replications};
use super::{Causes, JobFigures, ServiceFigures, WaitPercentile};
use crate::analysis::estimate::Sample;
use crate::engine::scheduler::WaitCause;
use crate::engine::sim::{Ledger, TenantUse, Uptime};
use crate::scenario::compiled::SimInput;
use crate::units::{Percentile, cards};

pub(super) fn jobs<T>(rows: &Replications<'_, &TenantUse, T>, percentiles: &[Percentile]) -> JobFigures<T> {
    let arrived = |used: &TenantUse| used.jobs.arrived as f64;
    let gave_up = |used: &TenantUse| used.jobs.gave_up.iter().sum::<u64>() as f64;
    let at_percentile = |(index, &percentile): (usize, &Percentile)| {
        let wait_s = wait_at(rows, percentile, &|used| used.percentile_waits_s[index]);
        (percentile.to_string(), WaitPercentile { wait_s })
    };
    JobFigures {
        arrived: rows.amount(arrived),
        completed: rows.count(|used| used.jobs.completed),
        gave_up: rows.amount(gave_up),
        unfinished: rows.count(|used| used.jobs.unfinished),
        timed_out: rows.count(|used| used.jobs.timed_out),
        attempts: rows.count(|used| used.jobs.attempts),
        refused_share: rows.service_level(gave_up, arrived),
        refused_share_by_cause: causes(|cause| rows.share(|used| used.jobs.gave_up[cause] as f64, arrived)),
        mean_wait_s: rows.ratio(|used| used.total_wait_s, |used| used.jobs.with_a_wait() as f64),
        p99_wait_s: wait_at(rows, Percentile::P99, &|used| used.p99_wait_s),
        wait_percentiles: percentiles.iter().enumerate().map(at_percentile).collect(),
        queue_growth: rows.figure(Bounds::Any, |used| Sample::plain(used.queue_growth as f64)),
        deferred_share: rows.share(|used| used.jobs.deferred as f64, arrived),
        mean_delay_s: rows.ratio(|used| used.jobs.deferred_s, arrived),
    }
}

/// How many replications are taken together so that a percentile has enough waits to go by: a hundred for the 99th.
/// At least five such groups are kept, for the interval.
pub(crate) fn runs_per_percentile(percentile: Percentile, waits_per_run: f64, replications: usize) -> usize {
    ((percentile.one_in() / waits_per_run).round() as usize).min(replications / 5).max(1)
}

/// The longest of a few waits is a lower percentile than is asked for. So where a replication has few, only the longest
/// wait of each group of replications weighs in the mean. The others keep their values, for the spread.
fn wait_at<T>(rows: &Replications<'_, &TenantUse, T>, percentile: Percentile, wait_s: &dyn Fn(&TenantUse) -> f64) -> T {
    const NO_WEIGHT: f64 = 1.0 / (1_u64 << 60) as f64;
    let sample = |used: &TenantUse, weight: f64| match used.jobs.with_a_wait() {
        0 => Sample::NONE,
        _ => Sample::ratio(wait_s(used) * weight, weight),
    };
    let waits: u64 = rows.rows.iter().map(|used| used.jobs.with_a_wait()).sum();
    let group_size = runs_per_percentile(percentile, waits as f64 / rows.rows.len() as f64, rows.rows.len());
    let runs = rows.rows.chunks(group_size).flat_map(|group| {
        let with_waits = (0..group.len()).filter(|&run| group[run].jobs.with_a_wait() > 0);
        let longest = with_waits.max_by(|&a, &b| wait_s(group[a]).total_cmp(&wait_s(group[b])));
        let weight = move |run| if Some(run) == longest { group.len() as f64 / group_size as f64 } else { NO_WEIGHT };
        (0..group.len()).map(move |run| sample(group[run], weight(run)))
    });
    rows.of_samples(Bounds::Amount, runs.collect(), |used| sample(used, 1.0))
}

pub(super) fn service<T>(
    rows: &Replications<'_, &TenantUse, T>,
    ledgers: &Replications<'_, &Ledger, T>,
    customers: &Range<usize>,
) -> ServiceFigures<T> {
    let months = ledgers.map(|ledger| {
        ledger.customers.range(customers.clone()).map(|customer| customer.uptime).fold(
            Uptime::default(),
            |sum, uptime| Uptime {
                months: sum.months + uptime.months,
                breached_months: sum.breached_months + uptime.breached_months,
                worst_denied_share: sum.worst_denied_share.max(uptime.worst_denied_share),
                ..sum
            },
        )
    });
    let offered = |used: &TenantUse| used.requests.offered;
    ServiceFigures {
        requests: rows.amount(offered),
        served_share: rows.service_level(|used| used.requests.served(), offered),
        availability: rows.service_level(|used| used.requests.served(), |used| used.requests.due()),
        worst_month_availability: months
            .if_known(Bounds::Share, |uptime| (uptime.months > 0).then_some(1.0 - uptime.worst_denied_share)),
        breach_share: months.share(|uptime| uptime.breached_months.into(), |uptime| uptime.months.into()),
        breach_probability: months.if_known(Bounds::Probability, |uptime| Some(f64::from(uptime.breached_months > 0))),
    }
}

/// The median and the 99th percentile of the time to first token.
pub(super) fn first_token<T>(rows: &Replications<'_, &TenantUse, T>) -> [T; 2] {
    [0, 1].map(|index| rows.if_known(Bounds::Amount, |used| Some(used.traffic.as_ref()?.first_token_s?[index])))
}

/// Their paths among a tenant's figures.
pub(crate) const P50_FIRST_TOKEN: &str = "tokens.p50_time_to_first_token_s";
pub(crate) const P99_FIRST_TOKEN: &str = "tokens.p99_time_to_first_token_s";

/// The figures that a target can be set on.
pub(crate) const TARGET_KEYS: [&str; 8] = [
    "refused_share",
    "mean_wait_s",
    "p99_wait_s",
    "availability",
    "served_share",
    "delivered_share",
    P50_FIRST_TOKEN,
    P99_FIRST_TOKEN,
];

/// For each of [`TARGET_KEYS`], one tenant's sample in each of `ledgers`.
pub(crate) fn service_samples(
    input: &SimInput,
    ledgers: &[&Ledger],
    tenant: usize,
) -> [Vec<Sample>; TARGET_KEYS.len()] {
    let all = Replications::of_each(ledgers.iter().copied(), &|_, samples| samples.runs);
    let rows = all.map(|ledger| (ledger, ledger.tenants.at(tenant)));
    let used = rows.borrow(|(_, used)| used);
    let of_jobs = jobs(&used, &[]);
    let of_service = service(&used, &all, &input.tenants[tenant].terms.customers);
    let held = |ledger: &Ledger| -> f64 {
        let accounts = input.tenants[tenant].terms.accounts.clone();
        accounts
            .map(|index| ledger.accounts.at(index).held_h * cards(input.slice_profile(&input.accounts[index]).billed()))
            .sum()
    };
    let delivered = rows
        .borrow(|(ledger, used)| (held(ledger), used.shortfall))
        .service_level(|(held, shortfall)| held - shortfall, |(held, _)| held);
    let [p50_first_token, p99_first_token] = first_token(&used);
    [
        of_jobs.refused_share,
        of_jobs.mean_wait_s,
        of_jobs.p99_wait_s,
        of_service.availability,
        of_service.served_share,
        delivered,
        p50_first_token,
        p99_first_token,
    ]
}

pub(super) fn causes<T>(figure: impl Fn(usize) -> T) -> Causes<T> {
    Causes {
        quota: figure(WaitCause::Quota as usize),
        capacity: figure(WaitCause::Capacity as usize),
        fragmentation: figure(WaitCause::Fragmentation as usize),
        behind: figure(WaitCause::Behind as usize),
    }
}
