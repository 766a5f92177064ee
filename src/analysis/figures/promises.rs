//! The figures of outages, support, and the performance that tenants get.

use super::metric::figures;
use std::collections::BTreeMap;

use serde::Serialize;

use crate::analysis::{Estimate, Sample};
use crate::engine::sim::Ledger;
use crate::scenario::compiled::{JobClass, PoolOption, SimInput};
use crate::units::{Duration, FOREVER, Quantity, cards};

figures! {
    /// What failures and maintenance did in the window.
    pub struct OutageFigures<T> {
        /// The failures of a card, a node or a rack.
        pub incidents: T = Figure(Number, "Incidents"),
        /// The mean number of customers whose work an incident interrupts. It is zero if there was no incident.
        pub customers_per_incident: T = Figure(Number, "Customers hit by an incident"),
        /// The mean number of jobs and replicas that an incident interrupts.
        pub work_per_incident: T = Figure(Number, "Jobs and replicas hit by an incident"),
        /// The customers hit by a run's worst incident.
        pub most_customers_hit: T = Figure(Number, "Customers hit by the worst incident"),
        /// The jobs and replicas that failures or maintenance interrupted.
        pub interruptions: T = Figure(Number, "Interruptions by outages"),
        /// The jobs and replicas that live migration moved.
        pub migrations: T = Figure(Number, "Live migrations"),
    }

    /// Money in the window.
    pub struct SupportCost<T> {
        /// The cost set by `support_per_node_month`.
        pub upkeep: T = Figure(Money, "Cost of upkeep"),
        /// The cost of staff on call.
        pub on_call: T = Figure(Money, "Cost of on-call"),
        /// The cost of monitoring nodes.
        pub monitoring: T = Figure(Money, "Cost of monitoring"),
        /// The cost of handling failures.
        pub incidents: T = Figure(Money, "Cost of incidents"),
        /// The cost of answering tickets.
        pub tickets: T = Figure(Money, "Cost of tickets"),
        /// The cost of keeping each profile on sale.
        pub catalog: T = Figure(Money, "Cost of the catalog"),
    }

    /// How well a tenant was served by its slices. Each is a share of its billed card-hours.
    pub struct Delivery<T> {
        /// The performance that the tenant got, as a share of what its profiles promised.
        pub delivered_share: T = Figure(Share, "Performance delivered"),
        /// The share of its billed card-hours that it paid for beyond its need.
        pub oversized_share: T = Figure(Share, "Paid for beyond need"),
        /// The share of its billed card-hours that it lost by buying less than its need.
        pub undersized_share: T = Figure(Share, "Time lost to a small profile"),
    }
}

/// One size of a tenant's work in one pool, if it states a need or writes checkpoints.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SliceFit {
    /// The tenant's name.
    pub tenant: String,
    /// The pool's name.
    pub pool: String,
    /// The profile that the work gets.
    pub profile: String,
    /// The number of slices that it holds.
    pub count: u32,
    /// The share of a card that one slice needs: the larger of compute and memory.
    pub needed_share: f64,
    /// The share of a card that one slice is billed for.
    pub billed_share: f64,
    /// How fast the work runs on that profile, where 1 is full speed.
    pub speed: f64,
    /// The running time between its checkpoints, if it writes any.
    pub checkpoint_every_s: Option<f64>,
}

pub(crate) fn fits(sim_input: &SimInput) -> Vec<SliceFit> {
    let fit = |job_class: &JobClass, option: &PoolOption| {
        let account = &sim_input.accounts[option.account];
        SliceFit {
            tenant: sim_input.tenants[job_class.tenant].name.clone(),
            pool: sim_input.pools[option.pool].name.clone(),
            profile: sim_input.slice_profile(account).name.clone(),
            count: job_class.count,
            needed_share: cards(account.fit.needed()),
            billed_share: cards(sim_input.slice_profile(account).billed()),
            speed: cards(account.fit.speed),
            checkpoint_every_s: option
                .checkpoints
                .filter(|checkpoints| checkpoints.every < FOREVER)
                .map(|checkpoints| Duration(checkpoints.every).value()),
        }
    };
    let requests = (0..sim_input.tenants.len()).flat_map(|tenant| sim_input.originals_of(tenant));
    let pool_options =
        requests.flat_map(|job_class| job_class.regular_pool_options().map(move |option| (job_class, option)));
    pool_options
        .filter(|(job_class, option)| job_class.need.is_some() || option.checkpoints.is_some())
        .map(|(job_class, option)| fit(job_class, option))
        .collect()
}

/// (nodes down at once, hours) over all the replications, by rising count.
pub(crate) fn pooled_nodes_down(ledgers: &[Ledger], pool: usize) -> Vec<(u32, f64)> {
    let mut pooled = BTreeMap::new();
    for &(count, hours) in ledgers.iter().flat_map(|ledger| &ledger.nodes_down[pool]) {
        *pooled.entry(count).or_insert(0.0) += hours;
    }
    pooled.into_iter().collect()
}

/// Pooled, since a storm outlasts a window and a mean of each window's percentile would hide it. Its interval is
/// Woodruff's: that of the share of time above it, turned back into nodes.
pub(crate) fn nodes_down_p99(sim_input: &SimInput, ledgers: &[Ledger], pool: usize) -> Option<Estimate> {
    let nodes_down_within = |levels: &[(u32, f64)], p: f64| {
        let all = levels.iter().map(|&(_, hours)| hours).sum::<f64>();
        let mut below = 0.0;
        let reached = levels.iter().find(|&&(_, hours)| {
            below += hours;
            below >= all * p * (1.0 - 1e-12)
        });
        reached.or(levels.last()).map_or(0.0, |&(nodes, _)| f64::from(nodes))
    };
    let each = || ledgers.iter().map(|ledger| &ledger.nodes_down[pool]);
    let pooled = pooled_nodes_down(ledgers, pool);
    let owned = f64::from(sim_input.pools[pool].most_owned(sim_input.horizon).max(1));
    let mean = nodes_down_within(&pooled, 0.99);
    let above = each().map(|levels| {
        Sample::ratio(
            levels.iter().filter(|&&(nodes, _)| f64::from(nodes) > mean).map(|&(_, hours)| hours).sum(),
            levels.iter().map(|&(_, hours)| hours).sum(),
        )
    });
    let noise = Estimate::of(&above.collect::<Vec<_>>())?.half_width();
    let runs =
        Estimate::of(&each().map(|levels| Sample::plain(nodes_down_within(levels, 0.99) / owned)).collect::<Vec<_>>())?;
    let [low, high] = [-noise, noise].map(|step| nodes_down_within(&pooled, 0.99 + step) / owned);
    Some(Estimate { mean: mean / owned, low, high, ..runs })
}
