//! A scenario as its file spells it. These comments are the schema's descriptions.

use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::blocks::Block;
use super::funding::{Balance, FreeUsePayer};
use super::origins::Origin;
use super::pool::Pool;
use super::promises::Support;
use super::tenant::{JobTenant, ServiceTenant};
use super::terms::{Market, Tariff};
use super::years::Financing;
use crate::scenario::catalog::{Card, Model};
use crate::units::{Amount, DAY, Duration, MONTH, Micros, Share, WEEK};

/// A GPU fleet, its costs and the demand that it meets.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "schemas", schemars(title = "cardhour scenario"))]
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
    pub(crate) financing: Option<Financing>,
    /// Tenants that submit jobs.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) training: IndexMap<String, JobTenant>,
    /// Tenants that submit bursts of short, impatient jobs.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) agents: IndexMap<String, JobTenant>,
    /// Tenants that keep replicas running.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) inference: IndexMap<String, ServiceTenant>,
    /// Blocks of cards that are sold for a term.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) contracts: IndexMap<String, Block>,
    /// Cards that add to, or replace, those of the built-in catalog.
    #[serde(default)]
    pub(crate) cards: IndexMap<String, Card>,
    /// Served models that add to, or replace, those of the built-in catalog.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) models: IndexMap<String, Model>,
}

impl ScenarioFile {
    /// The scenario's keys, with every default filled in.
    pub(crate) fn to_table(&self) -> toml::Table {
        toml::Table::try_from(serde_json::json!(self)).expect("a scenario is a table of a file")
    }
}

/// What is simulated, and how often.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Run {
    /// The measured window opens at this midnight, written 2027-01-04. Default: a Monday, the first day of a dated
    /// trace, or the day after a record that is forecast.
    pub(crate) start: Option<String>,
    /// Simulated before the window and discarded. "0s" opens the window on an empty fleet. Default: chosen from the job lengths.
    pub(crate) warmup: Option<Duration>,
    /// Whether each replication lengthens the warm-up until its queues have settled. Default: true, unless `warmup` is set.
    pub(crate) extend_warmup: Option<bool>,
    /// The length of the measured window. Default: 28 days or, where all demand is traces that are played once, their length.
    pub(crate) horizon: Duration,
    /// Independent runs of the window, at least 2.
    pub(crate) replications: u32,
    pub(crate) seed: u64,
    /// Each replication scales all demand by one lognormal factor with mean 1 and this standard deviation.
    pub(crate) forecast_error: Share,
    /// Multiplies every tenant's demand. Default: 1.
    pub(crate) demand_scale: Option<Amount>,
    /// The share of replications in which every target must hold, as well as in the mean.
    pub(crate) futures: Option<Share>,
    /// Percentiles of wait to report for each tenant of jobs, as in ["50%", "95%"]. The 99th is always reported.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) wait_percentiles: Vec<Share>,
}

impl Default for Run {
    fn default() -> Self {
        let horizon = Duration(28 * DAY);
        Self {
            start: None,
            warmup: None,
            extend_warmup: None,
            horizon,
            replications: 100,
            seed: 1,
            forecast_error: Share(0.0),
            demand_scale: None,
            futures: None,
            wait_percentiles: Vec::new(),
        }
    }
}

impl Run {
    pub(crate) fn extends_warmup(&self) -> bool {
        self.extend_warmup.unwrap_or(self.warmup.is_none())
    }

    /// Writes down the warm-up, and keeps whether replications may lengthen it.
    pub(crate) fn fix_warmup(&mut self, warmup: Micros) {
        self.extend_warmup = Some(self.extends_warmup());
        self.warmup = Some(Duration(warmup));
    }

    /// A window that is no longer than a calendar month is billed as one month. In a longer one, months last 730 hours.
    pub(crate) fn billing_month(&self) -> Micros {
        if self.horizon.0 <= 31 * DAY { self.horizon.0.max(MONTH) } else { MONTH }
    }
}

/// Where work goes, and in what order.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Scheduler {
    pub(crate) placement: Policy,
    pub(crate) queue: Discipline,
    pub(crate) order: Order,
    /// How many waiting jobs backfill may not delay, as Slurm's `bf_max_job_test`.
    #[serde(skip_serializing_if = "is_one")]
    pub(crate) backfill_depth: u32,
    /// How long evicted work keeps its cards after it is told to go.
    pub(crate) preemption_notice: Duration,
    /// How long work runs before it can be told to go.
    pub(crate) min_run_time: Duration,
    /// How quickly fair share forgets past use.
    pub(crate) fair_share_half_life: Duration,
}

fn is_one(count: &u32) -> bool {
    *count == 1
}

impl Default for Scheduler {
    fn default() -> Self {
        Self {
            placement: Policy::default(),
            queue: Discipline::Fifo,
            order: Order::Priority,
            backfill_depth: 1,
            preemption_notice: Duration(0),
            min_run_time: Duration(0),
            fair_share_half_life: Duration(WEEK),
        }
    }
}

/// A built-in placement policy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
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

impl Policy {
    pub(crate) const ALL: [Self; 6] =
        [Self::FirstFit, Self::BestFit, Self::Spread, Self::Random, Self::Fgd, Self::LeastWaste];
}

/// The name that files and flags use.
impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What later work may do while earlier work waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Order {
    /// By arrival alone.
    Arrival,
    /// By priority, then arrival.
    Priority,
    /// By priority, then the tenant's recent use for its weight, then the customer's recent use, then arrival.
    FairShare,
    /// By priority, then the true run time that a job has left, then arrival. Running jobs are not evicted for it.
    ShortestFirst,
}

/// Money that belongs to no one pool.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Business {
    /// The symbol shown before money. It converts nothing.
    pub(crate) currency: String,
    /// Multiplies every list price, of cards, slices and tokens. Default: 1.
    pub(crate) price_scale: Option<Amount>,
    /// Shared among the pools in proportion to their other costs.
    pub(crate) overhead_per_month: Amount,
    /// Lowers the price asked. It is not revenue.
    pub(crate) subsidy_per_month: Amount,
    /// Carried from earlier years. A surplus lowers the price asked, and a deficit, written negative, raises it.
    pub(crate) carried_balance: Option<Balance>,
    /// The time in which the price gives that balance back, or recovers it. Default: "1y".
    pub(crate) balance_spread_over: Option<Duration>,
    /// Who pays for the work of tenants with `billed = false`. Default: "other-funds" in a bill, or where there is a
    /// subsidy, a carried balance or a grant; and otherwise "paying-customers".
    pub(crate) free_use_paid_by: Option<FreeUsePayer>,
    /// Profit as a share of revenue, which raises the price asked.
    pub(crate) target_margin: Share,
    /// The time that the NPV and the statements cover. Default: until the life of the last listed hardware ends.
    pub(crate) planning_period: Option<Duration>,
    /// The most that all nodes together may draw at their peak, before PUE. Default: no limit.
    pub(crate) power_limit_kw: Option<Amount>,
    /// Where these sums came from, for reports. Default: "assumed".
    pub(crate) origin: Option<Origin>,
}

impl Default for Business {
    fn default() -> Self {
        let zero = Amount(0.0);
        Self {
            currency: "$".to_owned(),
            price_scale: None,
            overhead_per_month: zero,
            subsidy_per_month: zero,
            carried_balance: None,
            balance_spread_over: None,
            free_use_paid_by: None,
            target_margin: Share(0.0),
            planning_period: None,
            power_limit_kw: None,
            origin: None,
        }
    }
}
