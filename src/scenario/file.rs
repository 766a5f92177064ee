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
    /// The version of the file format. Write 1.
    pub(crate) format: u32,
    /// A title for reports. Default: the file's name.
    pub(crate) name: Option<String>,
    #[serde(default)]
    pub(crate) run: Run,
    #[serde(default)]
    pub(crate) scheduler: Scheduler,
    #[serde(default)]
    pub(crate) business: Business,
    /// The fleet, as groups of identical nodes. Work tries the pools in the order of the file.
    pub(crate) pools: IndexMap<String, Pool>,
    /// Named terms of sale, which tenants refer to.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) tariffs: IndexMap<String, Tariff>,
    pub(crate) market: Option<Market>,
    pub(crate) support: Option<Support>,
    pub(crate) financing: Option<Financing>,
    /// Tenants that submit jobs.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) training: IndexMap<String, JobTenant>,
    /// Tenants that submit jobs, with the same keys and rules as `training`. By custom, their jobs are short and
    /// impatient.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) agents: IndexMap<String, JobTenant>,
    /// Tenants that keep replicas running to answer requests.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) inference: IndexMap<String, ServiceTenant>,
    /// Whole cards sold for a fixed term at their own price. Each contract counts as a tenant.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) contracts: IndexMap<String, Block>,
    /// Your own types of card. One with the name of a built-in card replaces it entirely.
    #[serde(default)]
    pub(crate) cards: IndexMap<String, Card>,
    /// Your own language models. One with the name of a built-in model replaces it entirely.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) models: IndexMap<String, Model>,
}

impl ScenarioFile {
    /// The scenario's keys, with every default filled in.
    pub(crate) fn to_table(&self) -> toml::Table {
        toml::Table::try_from(serde_json::json!(self)).expect("a scenario is a table of a file")
    }
}

/// What stretch of time is simulated, and how many times.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Run {
    /// The date on which the window opens, at midnight, such as "2027-01-04". Default: "2027-01-04", a Monday; with a
    /// dated trace, its first day, or the day after its end if it is resampled.
    pub(crate) start: Option<String>,
    /// The time simulated before the window and not measured. "0s" opens the window on an empty fleet. Default: chosen
    /// from the jobs' durations.
    pub(crate) warmup: Option<Duration>,
    /// Whether each run lengthens the warm-up until its queues have settled. Default: true, unless you set `warmup`.
    pub(crate) extend_warmup: Option<bool>,
    /// The length of the window, the time that is measured. Default: "28d", or the length of the traces if all demand
    /// is replayed.
    pub(crate) horizon: Duration,
    /// The number of independent runs, at least 2. More runs reduce simulation noise.
    pub(crate) replications: u32,
    /// The seed of the random numbers. The same scenario and seed give the same result.
    pub(crate) seed: u64,
    /// How far your forecast of demand may be wrong, as one standard deviation. Each run multiplies all demand by one
    /// lognormal factor with a mean of 1.
    pub(crate) forecast_error: Share,
    /// Multiplies every tenant's demand, and any fixed number of `replicas`. Default: 1.
    pub(crate) demand_scale: Option<Amount>,
    /// The share of runs in which every target must hold, such as "90%". Without it, targets need hold only on average.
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

/// Which waiting work starts next, and on which cards.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Scheduler {
    /// How cards are chosen for work.
    pub(crate) placement: Policy,
    /// Whether later work may start while earlier work waits.
    pub(crate) queue: Discipline,
    /// How waiting work is ranked.
    pub(crate) order: Order,
    /// How many jobs at the head of the queue backfill must not delay, like Slurm's `bf_max_job_test`. Default: 1.
    #[serde(skip_serializing_if = "is_one")]
    pub(crate) backfill_depth: u32,
    /// How long evicted work keeps its cards after it is told to leave.
    pub(crate) preemption_notice: Duration,
    /// How long work must have run before it can be evicted.
    pub(crate) min_run_time: Duration,
    /// The time after which fair share counts past use at half its weight.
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
    /// The first node, card and slot with room.
    FirstFit,
    /// The fullest card with room.
    BestFit,
    /// The emptiest card with room.
    Spread,
    /// Any node with room, and then any card on it.
    Random,
    /// Fragmentation gradient descent (Weng et al., USENIX ATC 2023).
    Fgd,
    /// The place least likely to leave a gap that the usual mix of work cannot fill.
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
    /// A waiting job holds back later jobs in the pools that it could use.
    Fifo,
    /// Any job that fits starts.
    Skip,
    /// A later job starts early only if it cannot delay the first in the queue.
    Backfill,
}

/// Which waiting work is earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Order {
    /// By arrival alone.
    Arrival,
    /// By priority, and then by arrival.
    Priority,
    /// By priority, then the tenant and the customer that have used least lately, and then by arrival.
    FairShare,
    /// By priority, then the true run time that a job has left, then arrival. Running jobs are not evicted for it.
    ShortestFirst,
}

/// Money and limits that belong to the whole business.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Business {
    /// The symbol shown before sums of money. Nothing is converted.
    pub(crate) currency: String,
    /// Multiplies every list price, of cards, slices and tokens. Prices in existing contracts stay as they are.
    /// Default: 1.
    pub(crate) price_scale: Option<Amount>,
    /// Monthly costs that belong to no node, such as staff. The pools share them in proportion to their other costs.
    pub(crate) overhead_per_month: Amount,
    /// Monthly money from outside. It lowers the price to ask, and does not count as revenue.
    pub(crate) subsidy_per_month: Amount,
    /// The surplus carried from earlier years, or a deficit as a negative number. A surplus lowers the price to ask,
    /// and a deficit raises it.
    pub(crate) carried_balance: Option<Balance>,
    /// The time over which the price to ask gives back or recovers `carried_balance`. Default: "1y".
    pub(crate) balance_spread_over: Option<Duration>,
    /// Who pays for tenants with `billed = false`. Default: "other-funds" in `cardhour bill`, or with a subsidy, a
    /// carried balance or a grant; otherwise "paying-customers".
    pub(crate) free_use_paid_by: Option<FreeUsePayer>,
    /// The profit that you want, as a share of revenue. It raises the price to ask.
    pub(crate) target_margin: Share,
    /// The time that the NPV and the yearly statements cover. Default: until the life of the last listed hardware ends.
    pub(crate) planning_period: Option<Duration>,
    /// The most that all nodes together may draw at their peak, before PUE. A fleet that draws more is an error, and
    /// `plan` and `quote` stay within it. Default: no limit.
    pub(crate) power_limit_kw: Option<Amount>,
    /// Where these sums came from. Reports repeat it, and it changes no figure. Default: "assumed".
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
