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
        /// The figures of the whole fleet. In JSON its keys stand at the top level.
        #[serde(flatten)]
        pub fleet: Totals<T> = Flattened(Totals::FIELDS),
        /// Each pool's figures, by name.
        pub pools: IndexMap<String, PoolFigures<T>> = ByName(PoolFigures::FIELDS),
        /// Each tenant's figures, by name.
        pub tenants: IndexMap<String, TenantFigures<T>> = ByName(TenantFigures::FIELDS),
        /// What was sold on each tariff, by name. Work that has no tariff is under `list`.
        pub tariffs: IndexMap<String, TariffFigures<T>> = ByName(TariffFigures::FIELDS),
        /// The profit in a run's worst billing month. A partial month counts only if there is no full one.
        pub worst_month_profit: T = Figure(Money, "Profit in the worst month"),
        /// The share of those billing months that made a loss.
        pub losing_month_share: T = Figure(Share, "Months with a loss"),
        /// The money of the whole planning period, if there is one.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub lifetime: Option<Lifetime<T>> = Group(Lifetime::FIELDS),
        /// What forecast error and drift multiplied all demand by, on average over the window.
        pub demand_factor: T = Figure(Factor, "Demand over its forecast"),
        /// The share of runs in which every target holds. It is given with `run.futures`, and for the fleet that `size`
        /// finds.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub futures_met: Option<T> = Figure(Share, "Runs that meet every target"),
    }

    /// The capacity and money of a pool or of the fleet, in the window.
    pub struct Totals<T> {
        /// Prices at which revenue would equal cost.
        pub break_even: BreakEven<T> = Group(BreakEven::FIELDS),
        /// Where the card-hours went. A slice counts by its share of compute.
        pub capacity: Capacity<T> = Group(Capacity::FIELDS),
        /// Where the card-hours in service went, with each slice counted by its share of memory.
        pub memory: Memory<T> = Group(Memory::FIELDS),
        /// Allocated card-hours, as a share of those owned.
        pub utilization: T = Figure(Share, "Utilization"),
        /// Utilization, with each slice counted by its share of memory.
        pub memory_utilization: T = Figure(Share, "Memory utilization"),
        /// Stranded card-hours, as a share of all that were free.
        pub fragmentation: T = Figure(Share, "Fragmentation"),
        /// The cost of the window, line by line.
        pub cost: Cost<T> = Group(Cost::FIELDS),
        /// What customers paid, after discounts and SLA credits.
        pub revenue: T = Figure(Money, "Revenue"),
        /// What discounts took off the bills, against paying the list price on demand for the same use.
        pub discounts: T = Figure(Money, "Discounts"),
        /// The share of use that the discounts must win or keep in order to pay for themselves.
        pub pays_if_retains_share: T = Figure(Share, "Volume that discounts must retain"),
        /// Revenue less cost, before any subsidy and any other funds.
        pub profit: T = Figure(Money, "Profit"),
        /// The share of runs that made a loss.
        pub loss_probability: T = Figure(Share, "Chance of a loss"),
        /// Money from outside. It lowers the price to ask, and is not revenue.
        pub subsidy: T = Figure(Money, "Subsidy"),
        /// The value of free use at the list price, where other funds pay for it. It is not revenue.
        pub other_funds: T = Figure(Money, "Free use, from other funds"),
        /// The most nodes owned at once, spares included.
        pub nodes: T = Figure(Number, "Nodes owned"),
        /// The number of node failures.
        pub node_failures: T = Figure(Number, "Node failures"),
        /// What failures and maintenance did.
        pub outages: OutageFigures<T> = Group(OutageFigures::FIELDS),
        /// The parts of `cost.support`.
        pub support: SupportCost<T> = Group(SupportCost::FIELDS),
        /// The support tickets that customers opened.
        pub tickets: T = Figure(Number, "Tickets"),
        /// The SLA credits given back to customers.
        pub credits: T = Figure(Money, "SLA credits"),
    }

    /// Prices at which revenue would meet cost. Demand stays as it is, unless a figure says otherwise.
    pub struct BreakEven<T> {
        /// The break-even: cost divided by allocated card-hours.
        pub per_card_hour: T = Figure(Money, "Break-even per card-hour"),
        /// Cost divided by useful card-hours.
        pub per_useful_card_hour: T = Figure(Money, "Break-even per useful card-hour"),
        /// Cost divided by the card-hours of paying tenants. A slice counts by the larger of its compute and memory.
        pub per_billed_card_hour: T = Figure(Money, "Break-even per billed card-hour"),
        /// The break-even, with the subsidy and the carried balance taken off the cost.
        pub after_subsidy_per_card_hour: T = Figure(Money, "Break-even after subsidy"),
        /// The price to ask: `after_subsidy_per_card_hour`, raised to earn the target margin.
        pub asking_per_card_hour: T = Figure(Money, "Price to ask per card-hour"),
        /// What every list price must be multiplied by for the window's revenue to equal its cost, if demand stays as
        /// it is.
        pub list_scale: T = Figure(Factor, "Factor on list prices that covers cost"),
        /// The opening list price of a whole card at `list_scale`. Its `p95` covers cost in 95% of runs. For several
        /// pools it is a mean, weighted by sales.
        pub list_per_card_hour: T = Figure(Money, "List price that covers cost"),
        /// The lowest multiple of today's list prices that covers the window's cost after demand has responded. Only
        /// the fleet has it, and only beside `price_response`.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub equilibrium_scale: Option<T> = Figure(Factor, "Factor on list prices that covers cost once demand responds"),
        /// The price to publish, as a multiple of today's list prices. Only the fleet has it.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub sustainable_scale: Option<T> = Figure(Factor, "Price to publish, over today's"),
        /// The parts that add up to `per_card_hour`. They are shares of cost, and not possible savings.
        pub parts: Parts<T> = Group(Parts::FIELDS),
    }

    /// The break-even, split by what its cost paid for. The parts allocate cost; they are not savings.
    pub struct Parts<T> {
        /// Cost divided by owned card-hours: the break-even of a fleet that is always full.
        pub base: T = Figure(Money, "Cost per card-hour if fully used"),
        /// The part that pays for spare nodes.
        pub spare: T = Figure(Money, "Break-even's part for spares"),
        /// The part that pays for nodes that are down.
        pub down: T = Figure(Money, "Break-even's part for downtime"),
        /// The part that pays for stranded capacity.
        pub stranded: T = Figure(Money, "Break-even's part for stranded cards"),
        /// The part that pays for idle capacity.
        pub idle: T = Figure(Money, "Break-even's part for idle cards"),
    }

    /// Card-hours. `allocated`, `stranded`, `idle`, `spare` and `down` add up to `owned`.
    pub struct Capacity<T> {
        /// All card-hours, spares included. It is the sum of `allocated`, `stranded`, `idle`, `spare` and `down`.
        pub owned: T = Figure(Number, "Card-hours owned"),
        /// Card-hours held by tenants.
        pub allocated: T = Figure(Number, "Card-hours allocated"),
        /// Allocated card-hours that were not spent on starting, checkpoints or lost work.
        pub useful: T = Figure(Number, "Useful card-hours"),
        /// Card-hours that were free, but in pieces that demand could not use.
        pub stranded: T = Figure(Number, "Card-hours stranded"),
        /// Card-hours that were free and usable.
        pub idle: T = Figure(Number, "Card-hours idle"),
        /// Card-hours of healthy nodes that were held back.
        pub spare: T = Figure(Number, "Card-hours spare"),
        /// Card-hours lost to failures and maintenance.
        pub down: T = Figure(Number, "Card-hours down"),
        /// Card-hours that were reserved and not used by their holder. They were free, or lent to preemptible work.
        pub reserved_unused: T = Figure(Number, "Card-hours reserved and unused"),
    }

    /// Card-hours of memory. With spare and down cards they add up to those owned.
    pub struct Memory<T> {
        /// Card-hours of memory held by tenants.
        pub allocated: T = Figure(Number, "Card-hours of memory allocated"),
        /// Card-hours of memory that were free, but in pieces that demand could not use.
        pub stranded: T = Figure(Number, "Card-hours of memory stranded"),
        /// Card-hours of memory that were free and usable.
        pub idle: T = Figure(Number, "Card-hours of memory idle"),
    }

    /// One pool.
    pub struct PoolFigures<T> {
        /// The pool's own capacity and money. In JSON its keys stand beside `price_list`.
        #[serde(flatten)]
        pub totals: Totals<T> = Flattened(Totals::FIELDS),
        /// Each profile's price for an hour, by name.
        pub price_list: IndexMap<String, Price<T>> = ByName(Price::FIELDS),
        /// The share of nodes down that is exceeded 1% of the time, over all runs together. Only a pool with failures
        /// or maintenance has it.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub p99_down_share: Option<T> = Figure(Share, "99th percentile of nodes down"),
    }

    /// One slice of a profile, for an hour.
    pub struct Price<T> {
        /// The slice's share of a card's compute.
        pub compute_share: f64 = Figure(Share, "Share of a card's compute"),
        /// The slice's share of a card's memory.
        pub memory_share: f64 = Figure(Share, "Share of a card's memory"),
        /// The slice's list price in the scenario.
        pub list_price_per_hour: Option<f64> = Figure(Money, "List price per hour"),
        /// The slice's price on the list that just covers the pool's cost.
        pub break_even_per_hour: T = Figure(Money, "Break-even per hour"),
        /// `break_even_per_hour`, after the subsidy and with the target margin.
        pub asking_per_hour: T = Figure(Money, "Price to ask per hour"),
        /// The hours sold of this profile.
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
