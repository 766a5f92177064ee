//! The figures of outages, support, and the performance that tenants get.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::analysis::{Estimate, Sample};
use crate::engine::sim::Ledger;
use crate::scenario::compiled::{JobClass, PoolOption, SimInput};
use crate::units::{Duration, FOREVER, Quantity, cards};

/// What failures and maintenance did in the window.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct OutageFigures<T = Option<Estimate>> {
    /// Failures of a card, a node or a rack.
    pub incidents: T,
    /// The customers whose work one interrupts, on average. It is zero if there were none.
    pub customers_per_incident: T,
    /// The jobs and replicas, likewise.
    pub work_per_incident: T,
    /// The most customers that any one of a replication's hit.
    pub most_customers_hit: T,
    /// Jobs and replicas that failures or maintenance interrupted.
    pub interruptions: T,
    /// Those that live migration moved.
    pub migrations: T,
}

/// Money in the window.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SupportCost<T = Option<Estimate>> {
    /// From `support_per_node_month`.
    pub upkeep: T,
    /// For staff who stand by.
    pub on_call: T,
    /// For watching the nodes.
    pub monitoring: T,
    /// For dealing with failures.
    pub incidents: T,
    /// For answering customers.
    pub tickets: T,
    /// For keeping each profile on sale.
    pub catalog: T,
}

/// How well a tenant was served by its slices. Each is a share of its billed card-hours.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Delivery<T = Option<Estimate>> {
    /// The performance that it got, over what its profiles promised. Running faster makes up for nothing.
    pub delivered_share: T,
    /// What it paid for beyond its need.
    pub oversized_share: T,
    /// The time that it lost by buying less than its need.
    pub undersized_share: T,
}

/// One size of a tenant's work in one pool, if it states a need or writes checkpoints.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SliceFit {
    /// Its name.
    pub tenant: String,
    /// Likewise.
    pub pool: String,
    /// The profile that it gets.
    pub profile: String,
    /// How many of that.
    pub count: u32,
    /// The larger of the shares of a card's compute and memory that one slice needs.
    pub needed_share: f64,
    /// The share of a card that it is billed for.
    pub billed_share: f64,
    /// How fast it runs on that profile, where 1 is as fast as it can.
    pub speed: f64,
    /// The work between its checkpoints, if it writes any.
    pub checkpoint_every_s: Option<f64>,
}

pub(crate) fn fits(sim_input: &SimInput) -> Vec<SliceFit> {
    let fit = |request: &JobClass, option: &PoolOption| {
        let account = &sim_input.accounts[option.account];
        SliceFit {
            tenant: sim_input.tenants[request.tenant].name.clone(),
            pool: sim_input.pools[option.pool].name.clone(),
            profile: sim_input.slice_profile(account).name.clone(),
            count: request.count,
            needed_share: cards(account.fit.needed()),
            billed_share: cards(sim_input.slice_profile(account).billed()),
            speed: cards(account.fit.speed),
            checkpoint_every_s: option.checkpoints.filter(|it| it.every < FOREVER).map(|it| Duration(it.every).value()),
        }
    };
    let requests = (0..sim_input.tenants.len()).flat_map(|tenant| sim_input.originals_of(tenant));
    let pool_options = requests.flat_map(|request| request.regular_routes().map(move |option| (request, option)));
    pool_options
        .filter(|(request, option)| request.need.is_some() || option.checkpoints.is_some())
        .map(|(it, option)| fit(it, option))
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
    let quantile = |levels: &[(u32, f64)], p: f64| {
        let (all, mut below) = (levels.iter().map(|it| it.1).sum::<f64>(), 0.0);
        let reached = levels.iter().find(|it| {
            below += it.1;
            below >= all * p * (1.0 - 1e-12)
        });
        reached.or(levels.last()).map_or(0.0, |it| f64::from(it.0))
    };
    let each = || ledgers.iter().map(|ledger| &ledger.nodes_down[pool]);
    let (pooled, owned) = (pooled_nodes_down(ledgers, pool), f64::from(sim_input.pools[pool].owned_nodes()));
    let mean = quantile(&pooled, 0.99);
    let above = each().map(|levels| {
        Sample::ratio(
            levels.iter().filter(|it| f64::from(it.0) > mean).map(|it| it.1).sum(),
            levels.iter().map(|it| it.1).sum(),
        )
    });
    let noise = Estimate::of(&above.collect::<Vec<_>>())?.half_width();
    let runs = Estimate::of(&each().map(|levels| Sample::plain(quantile(levels, 0.99) / owned)).collect::<Vec<_>>())?;
    let [low, high] = [-noise, noise].map(|step| quantile(&pooled, 0.99 + step) / owned);
    Some(Estimate { mean: mean / owned, low, high, ..runs })
}
