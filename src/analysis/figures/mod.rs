//! The figures of a run. Their field names are the keys of its JSON.
//!
//! Each `T` is an `Option<Estimate>`, which is `None` where the figure is undefined.

mod deal;
mod measure;
mod promises;
mod rows;
mod service_levels;
mod tenants;
mod tokens;

use indexmap::IndexMap;
use serde::Serialize;

pub use deal::{
    CustomerFigures, DiscountEffect, Lifetime, MonthFigures, PricePoint, PriceResponse, TariffFigures, TenantFinancials,
};
pub(crate) use measure::{customers, measure, months};
pub use promises::{Delivery, OutageFigures, SliceFit, SupportCost};
pub(crate) use promises::{fits, nodes_down_p99, pooled_nodes_down};
pub(crate) use service_levels::runs_per_percentile;
pub use tenants::{Causes, JobFigures, ServiceFigures, Target, TenantFigures};
pub use tokens::{CallerFigures, ReplicaFit, TokenBreakEven, TokenFigures, TokenParts, TokenPrices};

use super::Estimate;

/// All that a run measured.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Figures<T = Option<Estimate>> {
    /// The whole fleet. In JSON its keys stand at the top level.
    #[serde(flatten)]
    pub fleet: Totals<T>,
    /// By name.
    pub pools: IndexMap<String, PoolFigures<T>>,
    /// By name.
    pub tenants: IndexMap<String, TenantFigures<T>>,
    /// By name. Work that has no tariff is under `list`.
    pub tariffs: IndexMap<String, TariffFigures<T>>,
    /// The profit in a replication's worst billing month. A partial one counts only if there is no other.
    pub worst_month_profit: T,
    /// The share of those months with a loss.
    pub losing_month_share: T,
    /// If any hardware is bought.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lifetime: Option<Lifetime<T>>,
    /// What forecast error multiplied all demand by.
    pub demand_factor: T,
}

/// The capacity and money of a pool or of the fleet, in the window.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Totals<T = Option<Estimate>> {
    /// What a card-hour must cost.
    pub break_even: BreakEven<T>,
    /// Where the card-hours went, counted by compute.
    pub capacity: Capacity<T>,
    /// Where those in service went, counted by memory.
    pub memory: Memory<T>,
    /// Allocated over owned.
    pub utilization: T,
    /// The same, counted by memory.
    pub memory_utilization: T,
    /// Stranded over stranded and idle.
    pub fragmentation: T,
    /// What it all cost.
    pub cost: Cost<T>,
    /// Net of discounts.
    pub revenue: T,
    /// What the same use would have paid on demand at list, less the revenue.
    pub discounts: T,
    /// The share of that use which the discounts must have won or kept, if they are to pay.
    pub pays_if_retains_share: T,
    /// Revenue less cost, before any subsidy.
    pub profit: T,
    /// The share of replications with a loss.
    pub loss_probability: T,
    /// It lowers the price asked, and is not revenue.
    pub subsidy: T,
    /// The nodes owned, spares included.
    pub nodes: T,
    /// How many times a node failed.
    pub node_failures: T,
    /// What failures and maintenance did.
    pub outages: OutageFigures<T>,
    /// What `cost.support` is made of.
    pub support: SupportCost<T>,
    /// The tickets that customers opened.
    pub tickets: T,
    /// What SLAs gave back. The revenue is net of it.
    pub credits: T,
}

/// Prices at which revenue would meet cost, if demand stayed as it is.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BreakEven<T = Option<Estimate>> {
    /// Cost over allocated card-hours.
    pub per_card_hour: T,
    /// Cost over useful card-hours.
    pub per_useful_card_hour: T,
    /// Cost over the card-hours of paying tenants, with each slice counted at the larger of its compute and memory.
    pub per_billed_card_hour: T,
    /// `per_card_hour`, with the subsidy taken off the cost.
    pub after_subsidy_per_card_hour: T,
    /// That, raised to earn the target margin.
    pub asking_per_card_hour: T,
    /// The factor on every list price at which revenue meets cost.
    pub list_scale: T,
    /// The list price of a whole card, as the window opens, at which revenue after discounts meets cost.
    /// Its `p95` covers cost in 95% of runs. For several pools it is a mean, by what each sells.
    pub list_per_card_hour: T,
    /// The lowest factor on list prices, from 0.1 to 20, that covers cost after demand has answered it.
    /// It is there only for the fleet, and only where [`PriceResponse`] is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub equilibrium_scale: Option<T>,
    /// They add up to `per_card_hour`.
    pub parts: Parts<T>,
}

/// The break-even, split by what its cost paid for. The parts allocate cost; they are not savings.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Parts<T = Option<Estimate>> {
    /// Cost over owned card-hours.
    pub base: T,
    /// For spare nodes.
    pub spare: T,
    /// For failed nodes.
    pub down: T,
    /// For capacity that was free in the wrong shape.
    pub stranded: T,
    /// For the rest of what was free.
    pub idle: T,
}

/// Card-hours. `allocated`, `stranded`, `idle`, `spare` and `down` add up to `owned`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Capacity<T = Option<Estimate>> {
    /// All of them.
    pub owned: T,
    /// Held by a tenant.
    pub allocated: T,
    /// The part of that not spent on start-up, checkpoints or lost work.
    pub useful: T,
    /// Free, but unusable by the demand that the pool meets.
    pub stranded: T,
    /// The rest of what is free.
    pub idle: T,
    /// Healthy, held back and empty.
    pub spare: T,
    /// Failed, or in maintenance.
    pub down: T,
    /// Reserved, and not used by their holder. They are free, or lent to preemptible work.
    pub reserved_unused: T,
}

/// Card-hours of memory. With spare and down cards they add up to those owned.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Memory<T = Option<Estimate>> {
    /// Held by a tenant.
    pub allocated: T,
    /// Free, but unusable by the demand that the pool meets.
    pub stranded: T,
    /// The rest of what is free.
    pub idle: T,
}

/// Money in the window.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Cost<T = Option<Estimate>> {
    /// The sum of the others.
    pub total: T,
    /// The annuity on capex.
    pub capital: T,
    /// Power, with the building's share.
    pub energy: T,
    /// Room for the nodes.
    pub space: T,
    /// Their upkeep, and all of `[support]`.
    pub support: T,
    /// For rented cards.
    pub rent: T,
    /// What belongs to no one pool.
    pub overhead: T,
}

/// One pool.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PoolFigures<T = Option<Estimate>> {
    /// In JSON its keys stand beside `price_list`.
    #[serde(flatten)]
    pub totals: Totals<T>,
    /// By profile: the prices that together cover the pool's cost.
    pub price_list: IndexMap<String, Price<T>>,
    /// The share of its owned nodes that are down at once, at the 99th percentile of all the replications' time.
    /// It is there only for a pool with failures or maintenance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p99_down_share: Option<T>,
}

/// One slice of a profile, for an hour.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Price<T = Option<Estimate>> {
    /// Its share of a card's compute.
    pub compute_share: f64,
    /// Its share of a card's memory.
    pub memory_share: f64,
    /// As the scenario sets it.
    pub list_price_per_hour: Option<f64>,
    /// Its price on the list that covers cost.
    pub break_even_per_hour: T,
    /// That, after the subsidy and with the target margin.
    pub asking_per_hour: T,
    /// How much of it was sold.
    pub slice_hours: T,
}

impl BreakEven {
    /// The price to lead with, and its key: under tariffs the list price, and otherwise cost over allocated.
    pub(crate) fn leading(&self, scenario: &crate::scenario::ScenarioFile) -> (&'static str, Option<Estimate>) {
        (Self::leading_path(scenario), if scenario.has_terms() { self.list_per_card_hour } else { self.per_card_hour })
    }

    pub(crate) fn leading_path(scenario: &crate::scenario::ScenarioFile) -> &'static str {
        if scenario.has_terms() { "break_even.list_per_card_hour" } else { "break_even.per_card_hour" }
    }
}
