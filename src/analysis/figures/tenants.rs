//! The figures of one tenant.

use indexmap::IndexMap;
use serde::Serialize;

use super::{Delivery, TenantFinancials, TokenFigures};
use crate::analysis::Estimate;

/// What one tenant got.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TenantFigures<T = Option<Estimate>> {
    /// The table that it is in: `training`, `agents` or `inference`.
    pub kind: &'static str,
    /// Whether all its targets hold in the mean, if it has any.
    pub targets_met: Option<bool>,
    /// By the name of the figure that each limits.
    pub targets: IndexMap<&'static str, Target>,
    /// For a tenant that submits jobs. In JSON its keys stand with the tenant's.
    #[serde(flatten)]
    pub jobs: Option<JobFigures<T>>,
    /// For a service, likewise.
    #[serde(flatten)]
    pub service: Option<ServiceFigures<T>>,
    /// For a service that counts tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<TokenFigures<T>>,
    /// The card-hours that it held.
    pub allocated: T,
    /// The part of those not spent on start-up, checkpoints or lost work.
    pub useful: T,
    /// Useful over allocated.
    pub goodput: T,
    /// Its bill.
    pub revenue: T,
    /// In JSON its keys stand with the tenant's.
    #[serde(flatten)]
    pub deal: TenantFinancials<T>,
    /// Likewise.
    #[serde(flatten)]
    pub delivery: Delivery<T>,
    /// How often a failure or an eviction stopped one of its jobs or replicas.
    pub interruptions: T,
    /// The hours that its jobs or replicas spent in the queue, added up.
    pub waiting_hours: Causes<T>,
}

/// One limit on one figure.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Target {
    /// In the figure's unit.
    pub limit: f64,
    /// Whether it holds in the mean. No limit on waits or refusals holds while the tenant's queue keeps growing.
    pub met: bool,
    /// Whether the mean's whole interval lies on one side of the limit.
    pub is_clear: bool,
    /// Whether its figure holds, and it is missed only because the tenant's queue keeps growing.
    #[serde(skip)]
    pub(crate) is_missed_by_growth: bool,
}

/// The jobs that arrived in the window. `completed`, `gave_up` and `unfinished` add up to `arrived`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct JobFigures<T = Option<Estimate>> {
    /// All of them.
    pub arrived: T,
    /// Those that ran to their end or their time limit.
    pub completed: T,
    /// Those whose last attempt ran out of patience, in the window or after it.
    pub gave_up: T,
    /// Those that had not ended when the window closed, and did not give up later.
    pub unfinished: T,
    /// Those of the completed that their time limit stopped.
    pub timed_out: T,
    /// First attempts and retries.
    pub attempts: T,
    /// Gave up over arrived.
    pub refused_share: T,
    /// That share, by what held up the last attempt.
    pub refused_share_by_cause: Causes<T>,
    /// From arrival to the first start, over the jobs that did not give up.
    pub mean_wait_s: T,
    /// The 99th percentile of those waits within a replication.
    pub p99_wait_s: T,
    /// Jobs in the queue when the window closed, less those when it opened.
    pub queue_growth: T,
    /// The share that were put off for a lower bill.
    pub deferred_share: T,
    /// By how long, over all jobs. It is no part of their wait.
    pub mean_delay_s: T,
}

/// A service's requests in the window.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ServiceFigures<T = Option<Estimate>> {
    /// All of them.
    pub requests: T,
    /// The share that it had ready capacity for.
    pub served_share: T,
    /// What was served, over what a faultless operator would have served.
    pub availability: T,
    /// The lowest availability that any of its customers had in any billing month.
    pub worst_month_availability: T,
    /// The share of its customers' months that fell below a level of their SLA.
    pub breach_share: T,
    /// The share of replications in which any did.
    pub breach_probability: T,
}

/// A figure split by why work could not start: the first of these that applied.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Causes<T = Option<Estimate>> {
    /// It would have taken its tenant over quota.
    pub quota: T,
    /// Too little was free.
    pub capacity: T,
    /// Enough was free, in the wrong shape.
    pub fragmentation: T,
    /// It would have fitted, but was behind another job.
    pub behind: T,
}
