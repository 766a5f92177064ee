//! Outages, checkpoints, sharing and support, as a file spells them. These comments are the schema's descriptions.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::origins::Origin;
use crate::import::Reading;
use crate::units::{Amount, Duration, Interval, Rate, Share, Varying};

/// How a pool's hardware fails, spares too.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Failures {
    /// The mean up time of one node, over calm, storms and relapses together.
    pub(crate) mtbf: Option<Duration>,
    /// How long a failed node stays down. Default: no time.
    pub(crate) repair: Option<Varying<Duration>>,
    /// A table of real outages of nodes, in place of `mtbf` and `repair`.
    pub(crate) trace: Option<String>,
    /// The trace's SHA-256. A file with another is refused.
    pub(crate) trace_sha256: Option<String>,
    pub(crate) read: Option<Reading>,
    /// Faults of one card, which leave the rest of its node in service.
    pub(crate) card: Option<CardFailures>,
    /// Faults that take down several nodes at once.
    pub(crate) rack: Option<RackFailures>,
    pub(crate) storms: Option<Storms>,
    pub(crate) relapse: Option<Relapse>,
    /// The time until a spare takes a failed node's place. Default: none.
    pub(crate) failover: Option<Duration>,
    /// Where these rates came from, for reports. Default: "measured" with a trace, and else "assumed".
    pub(crate) origin: Option<Origin>,
}

/// Faults of one card.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct CardFailures {
    /// The mean up time of one card.
    pub(crate) mtbf: Duration,
    pub(crate) repair: Varying<Duration>,
}

/// Faults of a rack.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct RackFailures {
    /// The nodes in one rack.
    pub(crate) nodes: u32,
    /// The mean up time of one rack.
    pub(crate) mtbf: Duration,
    pub(crate) repair: Varying<Duration>,
}

/// Spells in which all of a pool fails more often. They bunch the faults, and add none.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Storms {
    /// The rate of faults in a storm, over that in calm.
    pub(crate) factor: Amount,
    /// The share of all time that is stormy.
    pub(crate) share: Share,
    /// The mean length of one.
    pub(crate) duration: Duration,
}

/// A node that fails again soon after its repair.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Relapse {
    /// The share of repairs that do not hold.
    pub(crate) share: Share,
    /// How long such a repair lasts.
    pub(crate) after: Varying<Duration>,
}

/// Each owned node is down for `takes` once in each `every`, `at_once` at a time, back to back.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Maintenance {
    pub(crate) every: Duration,
    pub(crate) takes: Duration,
    /// Default: 1.
    pub(crate) at_once: Option<u32>,
    /// When a round begins, from the window's opening. Default: at random in each replication.
    pub(crate) first: Option<Duration>,
    /// A node takes no new work for this long before its turn. Default: no time.
    pub(crate) drain: Option<Duration>,
    /// Whether vGPU guests are moved to other room, if there is any, in place of being interrupted.
    #[serde(default)]
    pub(crate) live_migration: bool,
    /// How long a guest stands still while it is moved, for each GB of its profile. Default: "1.2s".
    pub(crate) pause_per_gb: Option<Duration>,
}

/// How the tenants of a vGPU or fraction card share its time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Sharing {
    /// Each takes what it needs, and all slow down alike if that is too much.
    #[default]
    BestEffort,
    /// Each gets an equal part, and what one leaves goes to the others.
    Equal,
    /// None gets more than it bought.
    Fixed,
}

/// What one slice of a tenant's work really uses. Shares are of a whole card.
#[skip_serializing_none]
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Need {
    /// The compute with which it runs at full speed.
    pub(crate) compute: Share,
    pub(crate) memory_gb: Amount,
    /// The memory bandwidth that it then draws. Default: too little to matter.
    pub(crate) bandwidth: Option<Share>,
    /// The tenant buys a smaller profile if it still runs at least this fast there. Default: "100%".
    pub(crate) least_speed: Option<Share>,
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} and {} GB", self.compute, self.memory_gb.0)
    }
}

/// How a job saves its progress.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Checkpoint {
    /// The work between two checkpoints, or "best" for the interval that loses least to failures.
    pub(crate) every: Interval,
    /// How long one takes to write.
    #[serde(default)]
    pub(crate) write: Duration,
    /// How long a job takes to resume after an interruption.
    #[serde(default)]
    pub(crate) restart: Duration,
}

/// A credit on the month's bill of a customer whose availability was below a level.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Credit {
    pub(crate) below: Share,
    pub(crate) credit: Share,
}

/// What it costs to keep the promises, beside each pool's `support_per_node_month`.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Support {
    pub(crate) on_call_per_month: Amount,
    pub(crate) monitoring_per_node_month: Amount,
    /// For each failure of a card, a node or a rack.
    pub(crate) per_incident: Amount,
    /// For each profile on each pool's price list.
    pub(crate) per_profile_month: Amount,
    pub(crate) per_ticket: Amount,
    /// The rate at which a customer opens tickets when all is well.
    pub(crate) tickets_per_customer: Option<Rate>,
    /// For each job or replica that a failure or maintenance interrupts.
    pub(crate) tickets_per_interruption: Amount,
    /// For each card-hour that was promised and not delivered.
    pub(crate) tickets_per_shortfall_hour: Amount,
}
