//! The figures of one tenant.

use super::metric::figures;
use indexmap::IndexMap;

use super::{Delivery, TenantFinancials, TokenFigures};

figures! {
    /// What one tenant got.
    pub struct TenantFigures<T> {
        /// The table that it is in: `training`, `agents` or `inference`.
        pub kind: &'static str = NotAFigure,
        /// Whether all its targets hold in the mean, if it has any.
        pub targets_met: Option<bool> = Figure(Flag, "Targets met"),
        /// By the name of the figure that each limits.
        pub targets: IndexMap<&'static str, Target> = ByName(Target::FIELDS),
        /// For a tenant that submits jobs. In JSON its keys stand with the tenant's.
        #[serde(flatten)]
        pub jobs: Option<JobFigures<T>> = Flattened(JobFigures::FIELDS),
        /// For a service. In JSON its keys stand with the tenant's.
        #[serde(flatten)]
        pub service: Option<ServiceFigures<T>> = Flattened(ServiceFigures::FIELDS),
        /// For a service that counts tokens.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub tokens: Option<TokenFigures<T>> = Group(TokenFigures::FIELDS),
        /// The card-hours that it held.
        pub allocated: T = Figure(Number, "Card-hours allocated"),
        /// The part of those not spent on start-up, checkpoints or lost work.
        pub useful: T = Figure(Number, "Useful card-hours"),
        /// Useful over allocated.
        pub goodput: T = Figure(Share, "Goodput"),
        /// The tenant's bill.
        pub revenue: T = Figure(Money, "Revenue"),
        /// In JSON its keys stand with the tenant's.
        #[serde(flatten)]
        pub deal: TenantFinancials<T> = Flattened(TenantFinancials::FIELDS),
        /// In JSON its keys stand with the tenant's.
        #[serde(flatten)]
        pub delivery: Delivery<T> = Flattened(Delivery::FIELDS),
        /// How often a failure or an eviction stopped one of its jobs or replicas.
        pub interruptions: T = Figure(Number, "Interruptions"),
        /// The hours that its jobs or replicas spent in the queue, added up.
        pub waiting_hours: Causes<T> = ByCause(Number, "Hours waiting"),
    }

    /// One limit on one figure.
    #[derive(Copy)]
    pub struct Target {
        /// In the figure's unit.
        pub limit: f64 = Figure(Number, "Target"),
        /// Whether it holds in the mean. No limit on waits or refusals holds while the tenant's queue keeps growing.
        pub met: bool = Figure(Flag, "Target met"),
        /// Whether the mean's whole interval lies on one side of the limit.
        pub is_clear: bool = Figure(Flag, "Verdict is beyond noise"),
        /// Whether its figure holds, and it is missed only because the tenant's queue keeps growing.
        #[serde(skip)]
        pub(crate) is_missed_by_growth: bool = NotAFigure,
    }

    /// The jobs that arrived in the window. `completed`, `gave_up` and `unfinished` add up to `arrived`.
    pub struct JobFigures<T> {
        /// Every job that arrived.
        pub arrived: T = Figure(Number, "Jobs arrived"),
        /// Jobs that ran to their end or their time limit.
        pub completed: T = Figure(Number, "Jobs completed"),
        /// Jobs whose last attempt ran out of patience, in the window or after it.
        pub gave_up: T = Figure(Number, "Jobs that gave up"),
        /// Jobs that had not ended when the window closed, and did not give up later.
        pub unfinished: T = Figure(Number, "Jobs unfinished"),
        /// Completed jobs that their time limit stopped.
        pub timed_out: T = Figure(Number, "Jobs timed out"),
        /// First attempts and retries.
        pub attempts: T = Figure(Number, "Attempts"),
        /// Gave up over arrived.
        pub refused_share: T = Figure(Share, "Jobs refused"),
        /// `refused_share`, by what held up the last attempt.
        pub refused_share_by_cause: Causes<T> = ByCause(Share, "Jobs refused"),
        /// From arrival to the first start, over the jobs that did not give up.
        pub mean_wait_s: T = Figure(Seconds, "Mean wait"),
        /// The 99th percentile of those waits within a replication.
        pub p99_wait_s: T = Figure(Seconds, "99th-percentile wait"),
        /// Each of `run.wait_percentiles`, by a name such as `p50` or `p99.9`.
        #[serde(skip_serializing_if = "IndexMap::is_empty")]
        pub wait_percentiles: IndexMap<String, WaitPercentile<T>> = ByName(WaitPercentile::FIELDS),
        /// Jobs in the queue when the window closed, less those when it opened.
        pub queue_growth: T = Figure(Number, "Growth of the queue"),
        /// The share that were put off for a lower bill.
        pub deferred_share: T = Figure(Share, "Jobs put off"),
        /// The mean time by which jobs were put off, over all jobs. It is no part of their wait.
        pub mean_delay_s: T = Figure(Seconds, "Mean time put off"),
    }

    /// One percentile of a tenant's waits.
    pub struct WaitPercentile<T> {
        /// The wait at that percentile within a replication.
        pub wait_s: T = Figure(Seconds, "Wait"),
    }

    /// A service's requests in the window.
    pub struct ServiceFigures<T> {
        /// Every request that was offered.
        pub requests: T = Figure(Number, "Requests"),
        /// The share that it had ready capacity for.
        pub served_share: T = Figure(Share, "Requests served"),
        /// What was served, over what a faultless operator would have served.
        pub availability: T = Figure(Share, "Availability"),
        /// The lowest availability that any of its customers had in any billing month.
        pub worst_month_availability: T = Figure(Share, "Availability in the worst month"),
        /// The share of its customers' months that fell below a level of their SLA.
        pub breach_share: T = Figure(Share, "Months in breach"),
        /// The share of replications in which any customer's month fell below its SLA.
        pub breach_probability: T = Figure(Share, "Chance of a breach"),
    }

    /// A figure split by why work could not start: the first of these that applied.
    pub struct Causes<T> {
        /// The work would have taken its tenant over quota.
        pub quota: T = Figure(Number, "quota"),
        /// Too little was free.
        pub capacity: T = Figure(Number, "capacity"),
        /// Enough was free, in the wrong shape.
        pub fragmentation: T = Figure(Number, "fragmentation"),
        /// The work would have fitted, but was behind another job.
        pub behind: T = Figure(Number, "other jobs"),
    }
}
