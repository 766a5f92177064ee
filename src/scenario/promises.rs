//! Outages, checkpoints, sharing and support, as a file spells them. These comments are the schema's descriptions.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::origins::Origin;
use crate::import::Reading;
use crate::units::{Amount, Duration, Interval, Rate, Share, Varying};

/// How the pool's hardware fails. Spares fail too.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Failures {
    /// The mean time for which a node stays up between failures. Failure storms and relapses are included in it.
    pub(crate) mtbf: Option<Duration>,
    /// How long a failed node stays down. Default: "0s".
    pub(crate) repair: Option<Varying<Duration>>,
    /// The path of a trace of real outages, to replay instead of `mtbf` and `repair`.
    pub(crate) trace: Option<String>,
    /// The SHA-256 hash that the trace must have. A file with another hash is an error.
    pub(crate) trace_sha256: Option<String>,
    pub(crate) read: Option<Reading>,
    /// Failures of one card, which leave the rest of its node working.
    pub(crate) card: Option<CardFailures>,
    /// Failures that take down several neighbouring nodes at once. Spares stand in the last racks.
    pub(crate) rack: Option<RackFailures>,
    pub(crate) storms: Option<Storms>,
    pub(crate) relapse: Option<Relapse>,
    /// The time that a spare takes to replace a failed node. Default: "0s".
    pub(crate) failover: Option<Duration>,
    /// Where these rates came from. Reports repeat it, and it changes no figure. Default: "measured" with a trace, and
    /// otherwise "assumed".
    pub(crate) origin: Option<Origin>,
}

/// Faults of one card.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct CardFailures {
    /// The mean time for which a card stays up between failures.
    pub(crate) mtbf: Duration,
    /// How long a failed card stays down.
    pub(crate) repair: Varying<Duration>,
}

/// Faults of a rack.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct RackFailures {
    /// The nodes in one rack.
    pub(crate) nodes: u32,
    /// The mean time for which a rack stays up between failures.
    pub(crate) mtbf: Duration,
    /// How long a failed rack stays down.
    pub(crate) repair: Varying<Duration>,
}

/// Failure storms: spells in which the whole pool fails more often. They bunch the failures, and do not add any.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Storms {
    /// How many times as often failures come in a storm as outside one.
    pub(crate) factor: Amount,
    /// The share of all time that lies in a storm.
    pub(crate) share: Share,
    /// The mean length of a storm.
    pub(crate) duration: Duration,
}

/// Repairs that do not hold, so that the node soon fails again.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Relapse {
    /// The share of repairs that do not hold.
    pub(crate) share: Share,
    /// The time from such a repair to the next failure.
    pub(crate) after: Varying<Duration>,
}

/// Planned downtime. Nodes go down in turn, one group straight after another.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Maintenance {
    /// How often each node is maintained.
    pub(crate) every: Duration,
    /// How long each node is down.
    pub(crate) takes: Duration,
    /// How many nodes are down together. Default: 1.
    pub(crate) at_once: Option<u32>,
    /// The time from the window's opening to the start of a round. Default: random in each run.
    pub(crate) first: Option<Duration>,
    /// How long before its turn a node stops taking new work. Default: "0s".
    pub(crate) drain: Option<Duration>,
    /// Whether vGPU guests move to other cards, where there is room, instead of being interrupted.
    #[serde(default)]
    pub(crate) live_migration: bool,
    /// How long a guest is paused while it moves, for each GB of its profile. Default: "1.2s".
    pub(crate) pause_per_gb: Option<Duration>,
}

/// How the tenants of a vGPU or fraction card share its time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Sharing {
    /// Each takes what it needs, and all slow down alike if the card is overloaded.
    #[default]
    BestEffort,
    /// Each gets an equal part, and what one leaves unused goes to the others.
    Equal,
    /// None gets more than it bought.
    Fixed,
}

/// What one slice of the work really uses, which may differ from the profile that it buys.
#[skip_serializing_none]
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Need {
    /// The share of a card's compute that the work needs to run at full speed.
    pub(crate) compute: Share,
    /// The card's memory that the work needs.
    pub(crate) memory_gb: Amount,
    /// The share of a card's memory bandwidth that it draws at full speed. Default: too little to matter.
    pub(crate) bandwidth: Option<Share>,
    /// The slowest speed that the tenant accepts in return for a smaller profile. Default: "100%".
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
    /// The running time between checkpoints, or "best" for the interval that loses least to failures.
    pub(crate) every: Interval,
    /// How long a checkpoint takes to write.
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
    /// The availability below which the credit is due.
    pub(crate) below: Share,
    /// The share of the customer's monthly bill that is given back.
    pub(crate) credit: Share,
}

/// The cost of supporting customers, on top of each pool's `support_per_node_month`.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Support {
    /// The monthly cost of staff on call.
    pub(crate) on_call_per_month: Amount,
    /// The monthly cost of monitoring a node.
    pub(crate) monitoring_per_node_month: Amount,
    /// The cost of each failure of a card, a node or a rack.
    pub(crate) per_incident: Amount,
    /// The monthly cost of each profile on each pool's price list.
    pub(crate) per_profile_month: Amount,
    /// The cost of answering a ticket.
    pub(crate) per_ticket: Amount,
    /// How often a customer opens a ticket when all is well, such as "0.5/mo".
    pub(crate) tickets_per_customer: Option<Rate>,
    /// The tickets opened for each job or replica that a failure or maintenance interrupts.
    pub(crate) tickets_per_interruption: Amount,
    /// The tickets opened for each card-hour that was promised and not delivered.
    pub(crate) tickets_per_shortfall_hour: Amount,
}
