//! All that is kept of one replication. It holds no money.

use serde::{Deserialize, Serialize};

use super::Packed;
use super::luck::WindowLuck;
use crate::engine::scheduler::WaitCause;
use crate::scenario::serving::Prompt;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ledger {
    /// What forecast error and drift multiplied all demand by, on average over the window.
    pub(crate) demand_factor: f64,
    /// All zero in a later window, and in the stress run.
    pub(crate) luck: WindowLuck,
    pub(crate) pools: Vec<PoolUse>,
    pub(crate) accounts: Packed<AccountUse>,
    pub(crate) tenants: Packed<TenantUse>,
    /// The last may be partial.
    pub(crate) months: Vec<MonthUse>,
    pub(crate) customers: Packed<CustomerUse>,
    /// By pool: (nodes down at once, hours), by rising count.
    pub(crate) nodes_down: Vec<Vec<(u32, f64)>>,
    /// Counted from 0. It names the paths of the market and of drift, past the window too.
    pub(crate) replication: u32,
    /// One for each later window.
    pub(crate) later: Vec<Ledger>,
    /// Only one replication of a run has it. See [`super::stress`].
    pub(crate) stress_run: Option<Box<Ledger>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct CustomerUse {
    /// The customer's part of the months' lines.
    pub(crate) lines: Vec<BillLine>,
    pub(crate) uptime: Uptime,
    /// As the window closes.
    pub(crate) seat: Seat,
}

/// The place of one customer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Seat {
    pub(crate) is_taken: bool,
    /// Whether any reservation of its customer is paid for. One who has left pays until its term ends.
    pub(crate) is_committed: bool,
}

/// The months in which one customer of a service was due any requests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Uptime {
    /// The requests that a faultless operator would have served, and those of them that were not served.
    pub(crate) due: f64,
    pub(crate) denied: f64,
    pub(crate) months: u32,
    /// The months that fell below a level of the SLA.
    pub(crate) breached_months: u32,
    /// The largest share of a month's due requests that was denied.
    pub(crate) worst_denied_share: f64,
}

/// One billing month.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct MonthUse {
    pub(crate) hours: f64,
    /// The time that customers were there, added up.
    pub(crate) customer_hours: f64,
    /// By tenant, if any has churn: the share of its demand whose customers were there, on average.
    pub(crate) present_shares: Vec<f64>,
    /// By pool, with all that was free counted as idle.
    pub(crate) pools: Vec<PoolUse>,
    pub(crate) lines: Packed<BillLine>,
}

/// One line of a bill, before any price is put on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct BillLine {
    pub(crate) item: BillItem,
    /// How many levels of its SLA the customer's month fell below.
    pub(crate) breaches: usize,
    pub(crate) hours: BilledHours,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum BillItem {
    /// Slices at the account's tariff.
    Metered { account: usize, band: usize, tier: usize },
    /// Slices that a reservation paid for.
    Covered { account: usize },
    /// Cards under contract, used or not.
    Reserved { tenant: usize, pool: usize, is_existing: bool },
    /// Millions of tokens, in place of hours, of one of the kinds that have a price.
    Tokens { account: usize, band: usize, caller: usize, kind: usize },
}

impl Default for BillItem {
    fn default() -> Self {
        Self::Metered { account: 0, band: 0, tier: 0 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct BilledHours {
    pub(crate) held: f64,
    /// With what minimums and increments add.
    pub(crate) billed: f64,
    /// The billed hours, each times the level of the list price that applied to it.
    pub(crate) indexed: f64,
}

impl BilledHours {
    pub(crate) fn add(&mut self, other: Self, times: f64) {
        self.held += other.held * times;
        self.billed += other.billed * times;
        self.indexed += other.indexed * times;
    }
}

/// In card-hours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct PoolUse {
    pub(crate) owned: f64,
    pub(crate) down: f64,
    pub(crate) spare: f64,
    pub(crate) compute: Buckets,
    pub(crate) memory: Buckets,
    /// The billed card-hours that were promised and not delivered.
    pub(crate) shortfall: f64,
    pub(crate) outage_stats: OutageStats,
}

/// Counts of what outages did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct OutageStats {
    /// Failures of a card, a node or a rack, and the nodes that they took down.
    pub(crate) incidents: u64,
    pub(crate) node_failures: u64,
    /// The jobs and replicas that they interrupted, and the customers, counted once an incident.
    pub(crate) work_hit: u64,
    pub(crate) customers_hit: u64,
    pub(crate) most_customers_hit: u64,
    /// By failures and by maintenance.
    pub(crate) interruptions: u64,
    pub(crate) migrations: u64,
}

impl PoolUse {
    /// This, with `other` added so many times.
    pub(crate) fn plus(self, other: Self, times: i64) -> Self {
        let sum = |a: f64, b: f64| a + b * times as f64;
        let count = |of: fn(&OutageStats) -> u64| {
            of(&self.outage_stats).saturating_add_signed(of(&other.outage_stats) as i64 * times)
        };
        let both = |a: Buckets, b: Buckets| Buckets {
            allocated: sum(a.allocated, b.allocated),
            stranded: sum(a.stranded, b.stranded),
            idle: sum(a.idle, b.idle),
        };
        Self {
            owned: sum(self.owned, other.owned),
            down: sum(self.down, other.down),
            spare: sum(self.spare, other.spare),
            compute: both(self.compute, other.compute),
            memory: both(self.memory, other.memory),
            shortfall: sum(self.shortfall, other.shortfall),
            outage_stats: OutageStats {
                incidents: count(|stats| stats.incidents),
                node_failures: count(|stats| stats.node_failures),
                work_hit: count(|stats| stats.work_hit),
                customers_hit: count(|stats| stats.customers_hit),
                most_customers_hit: self.outage_stats.most_customers_hit.max(other.outage_stats.most_customers_hit),
                interruptions: count(|stats| stats.interruptions),
                migrations: count(|stats| stats.migrations),
            },
        }
    }
}

/// The card-hours in service, by one resource.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Buckets {
    pub(crate) allocated: f64,
    pub(crate) stranded: f64,
    pub(crate) idle: f64,
}

/// In slice-hours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct AccountUse {
    pub(crate) held_h: f64,
    pub(crate) useful_h: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct TenantUse {
    pub(crate) jobs: JobCounts,
    pub(crate) total_wait_s: f64,
    pub(crate) p99_wait_s: f64,
    /// At each of the `SimInput`'s `wait_percentiles`.
    #[serde(default)]
    pub(crate) percentile_waits_s: Vec<f64>,
    /// By cause: job-hours or replica-hours spent in the queue.
    pub(crate) waiting_h: [f64; WaitCause::COUNT],
    pub(crate) interruptions: u64,
    /// Jobs in the queue at the window's close, less those at its opening.
    pub(crate) queue_growth: i64,
    /// Whether its queue outlasted every busy spell, or was still building up after the longest warm-up allowed.
    pub(crate) has_growing_queue: bool,
    pub(crate) requests: RequestCounts,
    /// For a service that counts tokens. The box keeps the rows of all other tenants small.
    pub(crate) traffic: Option<Box<TrafficUse>>,
    /// The billed card-hours that were promised and not delivered, and those that idle time made up.
    pub(crate) shortfall: f64,
    pub(crate) windfall: f64,
    /// Customers that left in the window, and those there at its close.
    pub(crate) customers_lost: u64,
    pub(crate) customers_at_close: u64,
    /// What refusals, waits and slowdowns added to each customer's rate of leaving, an hour.
    pub(crate) churn_from_service: f64,
    pub(crate) volume: VolumeUse,
}

/// A tenant's work as it is written and as it was bought, in any one unit. Both are zero where it has no choice to make.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct VolumeUse {
    pub(crate) written: f64,
    pub(crate) bought: f64,
}

impl VolumeUse {
    pub(super) fn add(&mut self, written: f64, volume: f64) {
        self.written += written;
        self.bought += written * volume;
    }
}

/// Of the jobs that arrived in the window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct JobCounts {
    pub(crate) arrived: u64,
    pub(crate) attempts: u64,
    pub(crate) started: u64,
    pub(crate) completed: u64,
    /// Completed jobs that their time limit stopped.
    pub(crate) timed_out: u64,
    /// By what held up the last attempt.
    pub(crate) gave_up: [u64; WaitCause::COUNT],
    pub(crate) unfinished: u64,
    /// Unfinished jobs that were still waiting when the follow-up ended.
    pub(crate) never_started: u64,
    /// Jobs that gave up because no pool could ever hold them.
    pub(crate) too_large: u64,
    /// Jobs that were put off for a lower bill, and by how long in all.
    pub(crate) deferred: u64,
    pub(crate) deferred_s: f64,
}

impl JobCounts {
    /// The jobs that the figures of waiting cover: all but those that gave up.
    pub(crate) fn with_a_wait(&self) -> u64 {
        self.started + self.never_started
    }
}

/// A service's requests in the window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct RequestCounts {
    pub(crate) offered: f64,
    pub(crate) unserved: f64,
    /// Unserved requests that a faultless operator would have served.
    pub(crate) denied: f64,
}

impl RequestCounts {
    pub(crate) fn served(self) -> f64 {
        (self.offered - self.unserved).max(0.0)
    }

    /// What a faultless operator would have served. Availability is what was served, over this.
    pub(crate) fn due(self) -> f64 {
        self.served() + self.denied
    }

    /// This, with `other` added so many times.
    pub(super) fn plus(self, other: Self, times: f64) -> Self {
        Self {
            offered: self.offered + other.offered * times,
            unserved: self.unserved + other.unserved * times,
            denied: self.denied + other.denied * times,
        }
    }
}

/// Times are those of a replica at speed 1.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct TrafficUse {
    pub(crate) callers: Vec<CallerUse>,
    pub(crate) ready_s: f64,
    /// The part of that spent on requests whose caller had given up.
    pub(crate) wasted_s: f64,
    /// For a model that served any request: the median and the 99th percentile of the time to first token.
    pub(crate) first_token_s: Option<[f64; 2]>,
}

/// The requests of one caller that ended in the window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct CallerUse {
    pub(crate) served: f64,
    /// After all their retries.
    pub(crate) failed: f64,
    pub(crate) retries: f64,
    /// Requests that began in the window.
    pub(crate) arrived: f64,
    /// Added up over attempts.
    pub(crate) queued_s: f64,
    /// The tokens of served requests, with the replica time that they took and the time that their output took to come.
    pub(crate) tokens: Prompt,
    pub(crate) work_s: f64,
    pub(crate) generating_s: f64,
    /// Conversations that began.
    pub(crate) conversations: f64,
}

impl TrafficUse {
    pub(crate) fn all(&self) -> CallerUse {
        self.callers.iter().fold(CallerUse::default(), |all, used| all.plus(*used, 1.0))
    }

    /// All the requests, and those that failed.
    pub(super) fn ended(&self) -> (f64, f64) {
        self.callers.iter().fold((0.0, 0.0), |all, used| (all.0 + used.requests(), all.1 + used.failed))
    }
}

impl CallerUse {
    pub(crate) fn requests(self) -> f64 {
        self.served + self.failed
    }

    pub(crate) fn attempts(self) -> f64 {
        self.requests() + self.retries
    }

    /// This, with `other` added so many times.
    pub(crate) fn plus(self, other: Self, times: f64) -> Self {
        let sum = |of: fn(&Self) -> f64| of(&self) + of(&other) * times;
        Self {
            served: sum(|used| used.served),
            failed: sum(|used| used.failed),
            retries: sum(|used| used.retries),
            arrived: sum(|used| used.arrived),
            queued_s: sum(|used| used.queued_s),
            tokens: self.tokens.plus(other.tokens, times),
            work_s: sum(|used| used.work_s),
            generating_s: sum(|used| used.generating_s),
            conversations: sum(|used| used.conversations),
        }
    }
}
