//! The figures of a run. Their field names are the keys of its JSON.
//!
//! Each `T` is an `Option<Estimate>`, which is `None` where the figure is undefined.

mod cost;
mod lifetime;
mod measure;
pub(crate) mod metric;
mod promises;
mod rows;
mod service_levels;
mod statements;
mod tariffs;
mod tenants;
mod tokens;

use indexmap::IndexMap;
use metric::figures;

pub use cost::Cost;
pub use lifetime::Lifetime;
pub(crate) use measure::{customers, measure, months};
pub(crate) use metric::{Metric, Unit, without_statistic};
pub use promises::{Delivery, OutageFigures, SliceFit, SupportCost};
pub(crate) use promises::{fits, nodes_down_p99, pooled_nodes_down};
pub(crate) use service_levels::{P50_FIRST_TOKEN, P99_FIRST_TOKEN, TARGET_KEYS, runs_per_percentile, service_samples};
pub use statements::PeriodStatement;
pub(crate) use statements::{CashFlowRow, Statements};
pub use tariffs::{
    CustomerFigures, DiscountEffect, MonthFigures, PricePoint, PriceResponse, TariffFigures, TenantFinancials,
};
pub use tenants::{Causes, JobFigures, ServiceFigures, Target, TenantFigures, WaitPercentile};
pub use tokens::{CallerFigures, ReplicaFit, TokenBreakEven, TokenFigures, TokenParts, TokenPrices};

use super::Estimate;

figures! {
    /// All that a run measured.
    pub struct Figures<T> {
        /// The whole fleet. In JSON its keys stand at the top level.
        #[serde(flatten)]
        pub fleet: Totals<T> = Flattened(Totals::FIELDS),
        /// By name.
        pub pools: IndexMap<String, PoolFigures<T>> = ByName(PoolFigures::FIELDS),
        /// By name.
        pub tenants: IndexMap<String, TenantFigures<T>> = ByName(TenantFigures::FIELDS),
        /// By name. Work that has no tariff is under `list`.
        pub tariffs: IndexMap<String, TariffFigures<T>> = ByName(TariffFigures::FIELDS),
        /// The profit in a replication's worst billing month. A partial one counts only if there is no other.
        pub worst_month_profit: T = Figure(Money, "Profit in the worst month"),
        /// The share of those months with a loss.
        pub losing_month_share: T = Figure(Share, "Months with a loss"),
        /// If there is a planning period, as there is wherever hardware has life left.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub lifetime: Option<Lifetime<T>> = Group(Lifetime::FIELDS),
        /// What forecast error and drift multiplied all demand by, on average over the window.
        pub demand_factor: T = Figure(Factor, "Demand over its forecast"),
        /// The share of replications in which every target holds. It is there with `run.futures`, and for a sized fleet.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub futures_met: Option<T> = Figure(Share, "Futures that meet every target"),
    }

    /// The capacity and money of a pool or of the fleet, in the window.
    pub struct Totals<T> {
        /// What a card-hour must cost.
        pub break_even: BreakEven<T> = Group(BreakEven::FIELDS),
        /// Where the card-hours went, counted by compute.
        pub capacity: Capacity<T> = Group(Capacity::FIELDS),
        /// Where the card-hours in service went, counted by memory.
        pub memory: Memory<T> = Group(Memory::FIELDS),
        /// Allocated over owned.
        pub utilization: T = Figure(Share, "Utilization"),
        /// Allocated over owned, counted by memory.
        pub memory_utilization: T = Figure(Share, "Memory utilization"),
        /// Stranded over stranded and idle.
        pub fragmentation: T = Figure(Share, "Fragmentation"),
        /// What it all cost.
        pub cost: Cost<T> = Group(Cost::FIELDS),
        /// Net of discounts.
        pub revenue: T = Figure(Money, "Revenue"),
        /// What the same use would have paid on demand at list, less the revenue.
        pub discounts: T = Figure(Money, "Discounts"),
        /// The share of that use which the discounts must have won or kept, if they are to pay.
        pub pays_if_retains_share: T = Figure(Share, "Volume that discounts must retain"),
        /// Revenue less cost, before any subsidy.
        pub profit: T = Figure(Money, "Profit"),
        /// The share of replications with a loss.
        pub loss_probability: T = Figure(Share, "Chance of a loss"),
        /// Money from outside, which lowers the price asked and is not revenue.
        pub subsidy: T = Figure(Money, "Subsidy"),
        /// What free use comes to at the list price, where other funds pay for it. It is not revenue.
        pub other_funds: T = Figure(Money, "Free use, from other funds"),
        /// The most nodes owned at once, spares included.
        pub nodes: T = Figure(Number, "Nodes owned"),
        /// How many times a node failed.
        pub node_failures: T = Figure(Number, "Node failures"),
        /// What failures and maintenance did.
        pub outages: OutageFigures<T> = Group(OutageFigures::FIELDS),
        /// What `cost.support` is made of.
        pub support: SupportCost<T> = Group(SupportCost::FIELDS),
        /// The tickets that customers opened.
        pub tickets: T = Figure(Number, "Tickets"),
        /// What SLAs gave back. The revenue is net of it.
        pub credits: T = Figure(Money, "SLA credits"),
    }

    /// Prices at which revenue would meet cost. Demand stays as it is, unless a figure says otherwise.
    pub struct BreakEven<T> {
        /// Cost over allocated card-hours.
        pub per_card_hour: T = Figure(Money, "Break-even per card-hour"),
        /// Cost over useful card-hours.
        pub per_useful_card_hour: T = Figure(Money, "Break-even per useful card-hour"),
        /// Cost over the card-hours of paying tenants, with each slice counted at the larger of its compute and memory.
        pub per_billed_card_hour: T = Figure(Money, "Break-even per billed card-hour"),
        /// `per_card_hour`, with the subsidy taken off the cost.
        pub after_subsidy_per_card_hour: T = Figure(Money, "Break-even after subsidy"),
        /// `after_subsidy_per_card_hour`, raised to earn the target margin.
        pub asking_per_card_hour: T = Figure(Money, "Asking price per card-hour"),
        /// The factor on every list price at which revenue meets cost.
        pub list_scale: T = Figure(Factor, "Factor on list prices that covers cost"),
        /// The list price of a whole card, as the window opens, at which revenue after discounts meets cost.
        /// Its `p95` covers cost in 95% of runs. For several pools it is a mean, by what each sells.
        pub list_per_card_hour: T = Figure(Money, "List price that covers cost"),
        /// The lowest factor on list prices, from 0.1 to 20, that covers cost after demand has answered it.
        /// It is there only for the fleet, and only where [`PriceResponse`] is.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub equilibrium_scale: Option<T> = Figure(Factor, "Factor on list prices that covers cost once demand answers"),
        /// The lowest factor on list prices at which the business earns its cost of capital, after discounts and customers'
        /// answers, with every target met at that price. It is there only for the fleet, where the price to publish is.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub sustainable_scale: Option<T> = Figure(Factor, "Price to publish, over today's"),
        /// The parts that add up to `per_card_hour`.
        pub parts: Parts<T> = Group(Parts::FIELDS),
    }

    /// The break-even, split by what its cost paid for. The parts allocate cost; they are not savings.
    pub struct Parts<T> {
        /// Cost over owned card-hours.
        pub base: T = Figure(Money, "Cost per card-hour if fully used"),
        /// For spare nodes.
        pub spare: T = Figure(Money, "Break-even's part for spares"),
        /// For failed nodes.
        pub down: T = Figure(Money, "Break-even's part for downtime"),
        /// For capacity that was free in the wrong shape.
        pub stranded: T = Figure(Money, "Break-even's part for stranded cards"),
        /// For the rest of what was free.
        pub idle: T = Figure(Money, "Break-even's part for idle cards"),
    }

    /// Card-hours. `allocated`, `stranded`, `idle`, `spare` and `down` add up to `owned`.
    pub struct Capacity<T> {
        /// Every card-hour of the fleet, spares included.
        pub owned: T = Figure(Number, "Card-hours owned"),
        /// Held by a tenant.
        pub allocated: T = Figure(Number, "Card-hours allocated"),
        /// The part of that not spent on start-up, checkpoints or lost work.
        pub useful: T = Figure(Number, "Useful card-hours"),
        /// Free, but unusable by the demand that the pool meets.
        pub stranded: T = Figure(Number, "Card-hours stranded"),
        /// The rest of what is free.
        pub idle: T = Figure(Number, "Card-hours idle"),
        /// Healthy, held back and empty.
        pub spare: T = Figure(Number, "Card-hours spare"),
        /// Failed, or in maintenance.
        pub down: T = Figure(Number, "Card-hours down"),
        /// Reserved, and not used by their holder. They are free, or lent to preemptible work.
        pub reserved_unused: T = Figure(Number, "Card-hours reserved and unused"),
    }

    /// Card-hours of memory. With spare and down cards they add up to those owned.
    pub struct Memory<T> {
        /// Held by a tenant.
        pub allocated: T = Figure(Number, "Card-hours of memory allocated"),
        /// Free, but unusable by the demand that the pool meets.
        pub stranded: T = Figure(Number, "Card-hours of memory stranded"),
        /// The rest of what is free.
        pub idle: T = Figure(Number, "Card-hours of memory idle"),
    }

    /// One pool.
    pub struct PoolFigures<T> {
        /// In JSON its keys stand beside `price_list`.
        #[serde(flatten)]
        pub totals: Totals<T> = Flattened(Totals::FIELDS),
        /// By profile: the prices that together cover the pool's cost.
        pub price_list: IndexMap<String, Price<T>> = ByName(Price::FIELDS),
        /// The share of its owned nodes that are down at once, at the 99th percentile of all the replications' time.
        /// It is there only for a pool with failures or maintenance.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub p99_down_share: Option<T> = Figure(Share, "99th percentile of nodes down"),
    }

    /// One slice of a profile, for an hour.
    pub struct Price<T> {
        /// The slice's share of a card's compute.
        pub compute_share: f64 = Figure(Share, "Share of a card's compute"),
        /// The slice's share of a card's memory.
        pub memory_share: f64 = Figure(Share, "Share of a card's memory"),
        /// As the scenario sets it.
        pub list_price_per_hour: Option<f64> = Figure(Money, "List price per hour"),
        /// The slice's price on the list that covers cost.
        pub break_even_per_hour: T = Figure(Money, "Break-even per hour"),
        /// `break_even_per_hour`, after the subsidy and with the target margin.
        pub asking_per_hour: T = Figure(Money, "Asking price per hour"),
        /// How much of it was sold.
        pub slice_hours: T = Figure(Number, "Slice-hours sold"),
    }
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
