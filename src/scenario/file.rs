//! A scenario as its file spells it. These comments are the schema's descriptions.

use std::fmt;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::funding::Balance;
use super::origins::Origin;
use super::profile::Profile;
use super::promises::{Failures, Maintenance, Sharing, Support};
use super::tenant::{JobTenant, ServiceTenant};
use super::terms::{Market, Tariff};
use crate::catalog::{Card, Model};
use crate::units::{Amount, DAY, Duration, Share, WEEK};

/// A GPU fleet, its costs and the demand that it meets.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "cardhour scenario")]
pub(crate) struct ScenarioFile {
    /// The version of the file format: 1.
    pub(crate) format: u32,
    /// A title for reports. Default: the file's name.
    pub(crate) name: Option<String>,
    #[serde(default)]
    pub(crate) run: Run,
    #[serde(default)]
    pub(crate) scheduler: Scheduler,
    #[serde(default)]
    pub(crate) business: Business,
    /// Groups of like nodes. Work tries them in this order.
    pub(crate) pools: IndexMap<String, Pool>,
    /// Terms of sale that tenants can name.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) tariffs: IndexMap<String, Tariff>,
    pub(crate) market: Option<Market>,
    pub(crate) support: Option<Support>,
    /// Tenants that submit jobs.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) training: IndexMap<String, JobTenant>,
    /// Tenants that submit bursts of short, impatient jobs.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) agents: IndexMap<String, JobTenant>,
    /// Tenants that keep replicas running.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) inference: IndexMap<String, ServiceTenant>,
    /// Cards that add to, or replace, those of the built-in catalog.
    #[serde(default)]
    pub(crate) cards: IndexMap<String, Card>,
    /// Served models that add to, or replace, those of the built-in catalog.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) models: IndexMap<String, Model>,
}

/// What is simulated, and how often.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Run {
    /// The measured window opens at this midnight, written 2027-01-04. Default: a Monday, or a dated trace's first day.
    pub(crate) start: Option<String>,
    /// Simulated before the window and discarded. Default: chosen from the job lengths.
    pub(crate) warmup: Option<Duration>,
    /// The length of the measured window.
    pub(crate) horizon: Duration,
    /// Independent runs of the window, at least 2.
    pub(crate) replications: u32,
    pub(crate) seed: u64,
    /// Each replication scales all demand by one lognormal factor with mean 1 and this standard deviation.
    pub(crate) forecast_error: Share,
}

impl Default for Run {
    fn default() -> Self {
        let horizon = Duration(28 * DAY);
        Self { start: None, warmup: None, horizon, replications: 100, seed: 1, forecast_error: Share(0.0) }
    }
}

/// Where work goes, and in what order.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Scheduler {
    pub(crate) placement: Policy,
    pub(crate) queue: Discipline,
    pub(crate) order: Order,
    /// How long evicted work keeps its cards after it is told to go.
    pub(crate) preemption_notice: Duration,
    /// How long work runs before it can be told to go.
    pub(crate) min_run_time: Duration,
    /// How quickly fair share forgets past use.
    pub(crate) fair_share_half_life: Duration,
}

impl Default for Scheduler {
    fn default() -> Self {
        Self {
            placement: Policy::default(),
            queue: Discipline::Fifo,
            order: Order::Priority,
            preemption_notice: Duration(0),
            min_run_time: Duration(0),
            fair_share_half_life: Duration(WEEK),
        }
    }
}

/// A built-in placement policy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Policy {
    /// The lowest node, card and start slot.
    FirstFit,
    /// The place that is left with least free.
    BestFit,
    /// The place that is left with most free.
    Spread,
    /// Any node that fits, then any card.
    Random,
    /// Fragmentation gradient descent (Weng et al., USENIX ATC 2023).
    Fgd,
    /// The place that adds least to the waste expected from the mix of requests.
    #[default]
    LeastWaste,
}

/// The name that files and flags use.
impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What later work may do while earlier work waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Discipline {
    /// A waiting job holds back later ones, in the pools that it could use.
    Fifo,
    /// Anything that fits starts.
    Skip,
    /// A later job starts early only if it cannot delay the head of the queue.
    Backfill,
}

/// Which waiting work is earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Order {
    /// By arrival alone.
    Arrival,
    /// By priority, then arrival.
    Priority,
    /// By priority, then least recent use for the tenant's weight, then arrival.
    FairShare,
}

/// Money that belongs to no one pool.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Business {
    /// The symbol shown before money. It converts nothing.
    pub(crate) currency: String,
    /// Shared among the pools in proportion to their other costs.
    pub(crate) overhead_per_month: Amount,
    /// Lowers the price asked. It is not revenue.
    pub(crate) subsidy_per_month: Amount,
    /// Carried from earlier years. A surplus lowers the price asked, and a deficit, written negative, raises it.
    pub(crate) carried_balance: Option<Balance>,
    /// The time in which the price gives that balance back, or recovers it. Default: "1y".
    pub(crate) balance_spread_over: Option<Duration>,
    /// Profit as a share of revenue, which raises the price asked.
    pub(crate) target_margin: Share,
    /// Where these sums came from, for reports. Default: "assumed".
    pub(crate) origin: Option<Origin>,
}

impl Default for Business {
    fn default() -> Self {
        let zero = Amount(0.0);
        Self {
            currency: "$".to_owned(),
            overhead_per_month: zero,
            subsidy_per_month: zero,
            carried_balance: None,
            balance_spread_over: None,
            target_margin: Share(0.0),
            origin: None,
        }
    }
}

/// Nodes with one kind of card, cut in one way.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pool {
    /// A name from `cardhour cards`, or from this file's `cards`.
    pub(crate) card: String,
    /// Nodes in service.
    pub(crate) nodes: u32,
    /// Nodes owned on top of those, which take the place of failed ones.
    #[serde(default)]
    pub(crate) spare_nodes: u32,
    pub(crate) cards_per_node: u32,
    #[serde(default)]
    pub(crate) slicing: Slicing,
    /// The profiles that it sells. Default: all that its slicing has, and "whole".
    pub(crate) profiles: Option<Vec<Profile>>,
    /// For vGPU and fractions. Default: "best-effort".
    pub(crate) sharing: Option<Sharing>,
    /// For fractions: the cards of compute that are sold on each card. Default: 1.
    pub(crate) oversubscription: Option<Amount>,
    /// The MIG profiles that every card is cut into, in place of cutting on demand.
    pub(crate) layout: Option<Vec<String>>,
    /// Which part of a MIG card can be cut again.
    pub(crate) recut: Option<Recut>,
    /// How long a newly cut MIG slice is held before work can start on it.
    pub(crate) recut_time: Option<Duration>,
    /// Host CPUs on a node. Default: no limit.
    pub(crate) cpus_per_node: Option<Amount>,
    /// Host memory on a node. Default: no limit.
    pub(crate) host_memory_gb_per_node: Option<Amount>,
    /// Nodes are grouped in islands of this many, which a gang cannot span.
    pub(crate) nodes_per_island: Option<u32>,
    /// The list price of a whole card. The break-even needs none.
    pub(crate) price_per_card_hour: Option<Amount>,
    /// The list price of one slice of a profile, in place of its share of the card's.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) price_per_slice_hour: IndexMap<String, Amount>,
    /// What competitors charge for a whole card of this kind, as the window opens.
    pub(crate) market_price_per_card_hour: Option<Amount>,
    #[serde(default)]
    pub(crate) cost: Cost,
    pub(crate) failures: Option<Failures>,
    pub(crate) maintenance: Option<Maintenance>,
}

impl Pool {
    /// The list price of one slice of a profile that is billed as this share of a card.
    pub(crate) fn list_price(&self, profile: &str, billed_share: f64) -> Option<f64> {
        let own = self.price_per_slice_hour.iter().find(|(name, _)| name.eq_ignore_ascii_case(profile));
        own.map(|(_, price)| price.0).or(self.price_per_card_hour.map(|price| price.0 * billed_share))
    }
}

/// How a pool's cards are shared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Slicing {
    /// Not at all.
    #[default]
    Whole,
    /// In slices that occupy slots at their legal starts.
    #[serde(alias = "MIG")]
    Mig,
    /// In equal instances, one size on a card at a time.
    #[serde(alias = "vGPU")]
    Vgpu,
    /// In any amounts of compute and of memory.
    Fraction,
}

/// Which part of a MIG card can be cut again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Recut {
    /// Any free slots, while their neighbours run.
    FreeSlots,
    /// Only an empty card, which is cut wholly into the profile asked for.
    EmptyCards,
}

/// What a pool costs. All but energy runs for every owned node, spare or down.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Cost {
    pub(crate) capex_per_node: Amount,
    /// What a node sells for at the end of its life.
    pub(crate) residual_per_node: Amount,
    /// The time over which capex is paid back.
    pub(crate) life: Option<Duration>,
    /// A yearly rate, compounded monthly. At 0%, straight-line depreciation.
    pub(crate) cost_of_capital: Share,
    /// How many of the owned nodes a grant paid for. Their capital is left out, and their other costs count.
    pub(crate) grant_funded_nodes: Option<u32>,
    /// What a healthy, empty node draws.
    pub(crate) power_idle_kw: Amount,
    /// What a fully allocated node draws. Default: its idle power.
    pub(crate) power_peak_kw: Option<Amount>,
    /// The building's power divided by the nodes'.
    pub(crate) pue: Amount,
    pub(crate) energy_per_kwh: Amount,
    pub(crate) space_per_node_month: Amount,
    pub(crate) support_per_node_month: Amount,
    /// For rented hardware, in place of capex.
    pub(crate) rent_per_card_hour: Amount,
    /// Where these costs came from, for reports. Default: "assumed".
    pub(crate) origin: Option<Origin>,
}

impl Default for Cost {
    fn default() -> Self {
        let zero = Amount(0.0);
        Self {
            capex_per_node: zero,
            residual_per_node: zero,
            life: None,
            cost_of_capital: Share(0.0),
            grant_funded_nodes: None,
            power_idle_kw: zero,
            power_peak_kw: None,
            pue: Amount(1.0),
            energy_per_kwh: zero,
            space_per_node_month: zero,
            support_per_node_month: zero,
            rent_per_card_hour: zero,
            origin: None,
        }
    }
}
