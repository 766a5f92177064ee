//! All that is kept of one replication. It holds no money.

use serde::{Deserialize, Serialize};

use crate::scheduler::Cause;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ledger {
    /// What forecast error multiplied all demand by.
    pub(crate) demand_factor: f64,
    pub(crate) pools: Vec<PoolUse>,
    pub(crate) accounts: Vec<AccountUse>,
    pub(crate) tenants: Vec<TenantUse>,
}

/// In card-hours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct PoolUse {
    pub(crate) owned: f64,
    pub(crate) down: f64,
    pub(crate) spare: f64,
    pub(crate) compute: Buckets,
    pub(crate) memory: Buckets,
    /// A count, of nodes.
    pub(crate) failures: u64,
}

/// The card-hours in service, by one resource.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Buckets {
    pub(crate) allocated: f64,
    pub(crate) stranded: f64,
    pub(crate) idle: f64,
}

/// In slice-hours.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct AccountUse {
    pub(crate) held_h: f64,
    pub(crate) useful_h: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct TenantUse {
    pub(crate) jobs: JobCounts,
    pub(crate) total_wait_s: f64,
    pub(crate) p99_wait_s: f64,
    /// By cause: job-hours or replica-hours spent in the queue.
    pub(crate) waiting_h: [f64; Cause::COUNT],
    pub(crate) interruptions: u64,
    /// Jobs in the queue at the window's close, less those at its opening.
    pub(crate) queue_growth: i64,
    pub(crate) requests: RequestCounts,
}

/// Of the jobs that arrived in the window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct JobCounts {
    pub(crate) arrived: u64,
    pub(crate) attempts: u64,
    pub(crate) started: u64,
    pub(crate) completed: u64,
    /// Those of the completed that their time limit stopped.
    pub(crate) timed_out: u64,
    /// By what held up the last attempt.
    pub(crate) gave_up: [u64; Cause::COUNT],
    pub(crate) unfinished: u64,
    /// Those that gave up because no pool could ever hold them.
    pub(crate) too_large: u64,
}

/// A service's requests in the window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct RequestCounts {
    pub(crate) offered: f64,
    pub(crate) unserved: f64,
    /// Those of the unserved that a faultless operator would have served.
    pub(crate) denied: f64,
}
