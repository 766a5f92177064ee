//! The figures of one tenant.

use super::metric::figures;
use indexmap::IndexMap;

use super::{Delivery, TenantFinancials, TokenFigures};

figures! {
    /// What one tenant got.
    pub struct TenantFigures<T> {
        /// The tenant's table in the scenario: `training`, `agents` or `inference`.
        pub kind: &'static str = NotAFigure,
        /// Whether all its targets hold on average, if it has any.
        pub targets_met: Option<bool> = Figure(Flag, "Targets met"),
        /// Each target, by the path of the figure that it limits, such as `p99_wait_s`.
        pub targets: IndexMap<&'static str, Target> = ByName(Target::FIELDS),
        /// Only a tenant with jobs has these. In JSON its keys stand with the tenant's.
        #[serde(flatten)]
        pub jobs: Option<JobFigures<T>> = Flattened(JobFigures::FIELDS),
        /// Only an inference service has these. In JSON its keys stand with the tenant's.
        #[serde(flatten)]
        pub service: Option<ServiceFigures<T>> = Flattened(ServiceFigures::FIELDS),
        /// Only an inference service that counts tokens has these.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub tokens: Option<TokenFigures<T>> = Group(TokenFigures::FIELDS),
        /// The card-hours that the tenant held.
        pub allocated: T = Figure(Number, "Card-hours allocated"),
        /// The card-hours that were not spent on starting, checkpoints or lost work.
        pub useful: T = Figure(Number, "Useful card-hours"),
        /// Useful card-hours, as a share of those allocated.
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
        /// The total hours that its jobs or replicas waited, by cause.
        pub waiting_hours: Causes<T> = ByCause(Number, "Hours waiting"),
    }

    /// One limit on one figure.
    #[derive(Copy)]
    pub struct Target {
        /// The target, in the figure's unit.
        pub limit: f64 = Figure(Number, "Target"),
        /// Whether it holds on average. A growing queue misses every target on waits and refusals.
        pub met: bool = Figure(Flag, "Target met"),
        /// Whether the verdict is beyond simulation noise.
        pub is_clear: bool = Figure(Flag, "Verdict is beyond noise"),
        /// Whether its figure holds, and it is missed only because the tenant's queue keeps growing.
        #[serde(skip)]
        pub(crate) is_missed_by_growth: bool = NotAFigure,
    }

    /// The jobs that arrived in the window. `completed`, `gave_up` and `unfinished` add up to `arrived`.
    pub struct JobFigures<T> {
        /// The jobs that arrived in the window: the sum of `completed`, `gave_up` and `unfinished`.
        pub arrived: T = Figure(Number, "Jobs arrived"),
        /// Jobs that ran to their end or their time limit.
        pub completed: T = Figure(Number, "Jobs completed"),
        /// Jobs that were refused, in the window or after it: their last attempt ran out of patience.
        pub gave_up: T = Figure(Number, "Jobs that gave up"),
        /// Jobs that had not ended when the window closed, and did not give up later.
        pub unfinished: T = Figure(Number, "Jobs unfinished"),
        /// Completed jobs that their time limit stopped.
        pub timed_out: T = Figure(Number, "Jobs timed out"),
        /// First attempts and retries.
        pub attempts: T = Figure(Number, "Attempts"),
        /// The share of arriving jobs that were refused.
        pub refused_share: T = Figure(Share, "Jobs refused"),
        /// `refused_share`, split by what held up the last attempt.
        pub refused_share_by_cause: Causes<T> = ByCause(Share, "Jobs refused"),
        /// The mean time from arrival to first start. Refused jobs do not count.
        pub mean_wait_s: T = Figure(Seconds, "Mean wait"),
        /// The 99th percentile of that wait within a run.
        pub p99_wait_s: T = Figure(Seconds, "99th-percentile wait"),
        /// Each of `run.wait_percentiles`, by a name such as `p50` or `p99.9`.
        #[serde(skip_serializing_if = "IndexMap::is_empty")]
        pub wait_percentiles: IndexMap<String, WaitPercentile<T>> = ByName(WaitPercentile::FIELDS),
        /// Jobs in the queue when the window closed, less those when it opened.
        pub queue_growth: T = Figure(Number, "Growth of the queue"),
        /// The share of jobs that were put off for a lower bill.
        pub deferred_share: T = Figure(Share, "Jobs put off"),
        /// The mean time by which jobs were put off, over all jobs. It does not count as waiting.
        pub mean_delay_s: T = Figure(Seconds, "Mean time put off"),
    }

    /// One percentile of a tenant's waits.
    pub struct WaitPercentile<T> {
        /// The wait at that percentile within a replication.
        pub wait_s: T = Figure(Seconds, "Wait"),
    }

    /// A service's requests in the window.
    pub struct ServiceFigures<T> {
        /// The requests that arrived.
        pub requests: T = Figure(Number, "Requests"),
        /// The share of requests that were served.
        pub served_share: T = Figure(Share, "Requests served"),
        /// The requests served, as a share of those that would have been served with no failures and no wait for cards.
        pub availability: T = Figure(Share, "Availability"),
        /// The lowest availability that any of its customers had in any billing month.
        pub worst_month_availability: T = Figure(Share, "Availability in the worst month"),
        /// The share of its customers' months that earned an SLA credit.
        pub breach_share: T = Figure(Share, "Months in breach"),
        /// The share of runs in which any customer earned an SLA credit.
        pub breach_probability: T = Figure(Share, "Chance of a breach"),
    }

    /// A figure split by why work could not start: the first of these that applied.
    pub struct Causes<T> {
        /// Starting would have taken the tenant over its quota.
        pub quota: T = Figure(Number, "quota"),
        /// Too little capacity was free.
        pub capacity: T = Figure(Number, "capacity"),
        /// Enough was free, but in pieces that the work could not use.
        pub fragmentation: T = Figure(Number, "fragmentation"),
        /// The work would have fitted, but another job was ahead of it.
        pub behind: T = Figure(Number, "other jobs"),
    }
}
