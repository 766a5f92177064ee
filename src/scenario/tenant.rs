//! Tenants as a file spells them. These comments are the schema's descriptions.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::drift::Drift;
use super::gaps::Gaps;
use super::origins::Origin;
use super::profile::Profile;
use super::promises::{Checkpoint, Need};
use super::served::{Bursts, Caller, TokenPrice, Tokens};
use super::shape::Shape;
use super::terms::{Churn, Reserve, Response};
use crate::import::Reading;
use crate::scenario::catalog::Quantization;
use crate::units::{Amount, Duration, FOREVER, Growth, Patience, Rate, Share, Varying};

/// Declares the kinds of tenant with the keys that they share. serde's `flatten` would do this,
/// but it loses the place of an error and cannot refuse unknown keys.
macro_rules! tenants {
    (shared $shared:tt $($(#[$doc:meta])* $name:ident $own:tt)+) => {
        tenants!(@view $shared);
        $(tenants!(@kind $(#[$doc])* $name $own $shared);)+
    };
    (@view { $($(#[$attr:meta])* $field:ident: $type:ty,)+ }) => {
        /// The keys that every kind of tenant has.
        #[derive(Clone, Copy)]
        pub(crate) struct Shared<'a> { $(pub(crate) $field: &'a $type,)+ }
    };
    (@kind $(#[$doc:meta])* $name:ident { $($own:tt)+ } { $($(#[$attr:meta])* $field:ident: $type:ty,)+ }) => {
        $(#[$doc])*
        #[skip_serializing_none]
        #[derive(Clone, Debug, Serialize, Deserialize)]
        #[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
        #[serde(deny_unknown_fields)]
        pub(crate) struct $name { $($own)+ $($(#[$attr])* pub(crate) $field: $type,)+ }

        impl $name {
            pub(crate) fn shared(&self) -> Shared<'_> {
                Shared { $($field: &self.$field,)+ }
            }
        }
    };
}

tenants! {
    shared {
        /// What one slice is: "whole", a MIG or vGPU profile, a fraction, or the "smallest" that covers its `need`.
        /// Default: the smallest if it has a need, and else whole.
        #[serde(skip_serializing_if = "Option::is_none")]
        profile: Option<Profile>,
        #[serde(skip_serializing_if = "Option::is_none")]
        need: Option<Need>,
        /// How demand moves through the week: a name, or 24 or 168 hourly steps from Monday 00:00.
        #[serde(default)]
        shape: Shape,
        /// Busy and quiet spells.
        #[serde(skip_serializing_if = "Option::is_none")]
        swings: Option<Swings>,
        /// A rush before the end of March, June, September and December.
        #[serde(skip_serializing_if = "Option::is_none")]
        quarter_end: Option<QuarterEnd>,
        /// Compound growth of demand from the window's opening.
        #[serde(skip_serializing_if = "Option::is_none")]
        growth: Option<Growth>,
        /// How far the level of demand wanders, as in "10%/mo". Default: what a resampled trace shows, and else "none".
        #[serde(skip_serializing_if = "Option::is_none")]
        drift: Option<Drift>,
        /// The pools that it may use. Default: every pool that offers the profile.
        #[serde(skip_serializing_if = "Option::is_none")]
        pools: Option<Vec<String>>,
        /// How fast its work runs in each pool. Default: 1.
        #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
        speed: IndexMap<String, Amount>,
        /// Host CPUs for each slice.
        #[serde(skip_serializing_if = "Option::is_none")]
        cpus_per_slice: Option<Amount>,
        /// Host memory for each slice.
        #[serde(skip_serializing_if = "Option::is_none")]
        host_memory_gb_per_slice: Option<Amount>,
        /// Higher goes first, and evicts lower preemptible work.
        #[serde(default)]
        priority: i32,
        /// Whether work of a higher priority may evict it.
        #[serde(default)]
        preemptible: bool,
        /// The most that it may hold at once.
        #[serde(skip_serializing_if = "Option::is_none")]
        quota_cards: Option<Amount>,
        /// Cards that others may borrow, and that it takes back by evicting them.
        #[serde(skip_serializing_if = "Option::is_none")]
        guaranteed_cards: Option<Amount>,
        /// The tenant's claim beside other tenants under fair share. Default: 1.
        #[serde(skip_serializing_if = "Option::is_none")]
        fair_share_weight: Option<Amount>,
        /// The tenant is a segment of this many customers, each reserving, billed and leaving on its own.
        #[serde(default = "one")]
        customers: u32,
        /// How their shares of its demand compare. Default: all alike.
        #[serde(skip_serializing_if = "Option::is_none")]
        customer_sizes: Option<Varying<Amount>>,
        /// False for one that uses the fleet and pays nothing.
        #[serde(default = "yes")]
        billed: bool,
        /// The tariff that it pays. Default: the list price.
        #[serde(skip_serializing_if = "Option::is_none")]
        tariff: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        reserve: Option<Reserve>,
        #[serde(skip_serializing_if = "Option::is_none")]
        response: Option<Response>,
        #[serde(skip_serializing_if = "Option::is_none")]
        churn: Option<Churn>,
        /// Where its demand came from, for reports. Default: "measured" with a trace, and else "assumed".
        #[serde(skip_serializing_if = "Option::is_none")]
        origin: Option<Origin>,
    }

    /// A tenant that submits jobs.
    JobTenant {
        /// The mean rate of arrivals.
        pub(crate) arrivals: Option<Rate>,
        /// How evenly they come, as in { dist = "gamma", cv = 2 }. Default: at random, as Poisson arrivals. A tenant
        /// whose demand answers prices cannot have it.
        pub(crate) gaps: Option<Gaps>,
        /// Independent jobs per arrival, such as a sweep. Default: 1.
        pub(crate) fan_out: Option<Varying<Amount>>,
        /// Slices that start together or not at all. Default: 1.
        pub(crate) count: Option<Varying<Amount>>,
        /// How long a job runs, at speed 1.
        pub(crate) duration: Option<Varying<Duration>>,
        /// Kinds of job, in place of `count` and `duration`, for where large jobs run longer.
        pub(crate) sizes: Option<Vec<Size>>,
        /// A table of real jobs, in place of `arrivals`, `count` and `duration`.
        pub(crate) trace: Option<String>,
        /// The trace's SHA-256. A file with another is refused.
        pub(crate) trace_sha256: Option<String>,
        pub(crate) read: Option<Reading>,
        /// How many times the trace's jobs to offer. Default: 1.
        pub(crate) scale: Option<Amount>,
        /// Each replication draws whole days or weeks of the trace at random. Default: it is played once, as it is.
        pub(crate) resample: Option<Resample>,
        /// How long an attempt waits to start.
        #[serde(default = "forever")]
        pub(crate) patience: Varying<Patience>,
        /// Further attempts after patience runs out.
        #[serde(default)]
        pub(crate) retries: u32,
        /// The pause before a retry. It doubles each time, times uniform(0.75, 1).
        #[serde(default)]
        pub(crate) backoff: Duration,
        /// A job is stopped after running this long. Backfill plans by it.
        pub(crate) time_limit: Option<Duration>,
        /// Default: none, so that an interrupted job starts afresh.
        pub(crate) checkpoint: Option<Checkpoint>,
        /// The service that the price is meant to buy.
        pub(crate) target: Option<JobTarget>,
    }

    /// A service that keeps replicas running.
    ServiceTenant {
        /// The mean rate of requests.
        pub(crate) load: Option<Rate>,
        /// A table of real requests, or of the load at each time, in place of `load`.
        pub(crate) trace: Option<String>,
        /// The trace's SHA-256. A file with another is refused.
        pub(crate) trace_sha256: Option<String>,
        pub(crate) read: Option<Reading>,
        /// How many times the trace's load to offer. Default: 1.
        pub(crate) scale: Option<Amount>,
        /// How many times as fast to play the trace. Default: 1.
        pub(crate) pace: Option<Amount>,
        /// Each replication draws whole days or weeks of the trace at random. Default: it is played once, as it is.
        pub(crate) resample: Option<Resample>,
        /// What it serves: a name from `cardhour models`, or from this file's `models`.
        pub(crate) model: Option<String>,
        /// The precision of the weights. Default: the model's usual one.
        pub(crate) quantization: Option<Quantization>,
        /// The precision of the KV cache. Default: the model's usual one, which for a built-in model is "fp16".
        pub(crate) kv_cache: Option<Quantization>,
        /// The most requests that a replica runs at once. Default: as many as its KV cache holds.
        pub(crate) max_batch: Option<u32>,
        /// The longest time from one output token to the next. It caps the batch.
        pub(crate) max_time_per_token: Option<Duration>,
        /// The mean request of `load`. With this or `callers`, its traffic is counted in tokens and can queue.
        pub(crate) tokens: Option<Tokens>,
        /// Further traffic, each with its own requests, tier and patience.
        #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
        pub(crate) callers: IndexMap<String, Caller>,
        /// With a price, the service is billed by the token, and not for its cards.
        pub(crate) price: Option<TokenPrice>,
        /// What competitors charge for the same tokens, as the window opens.
        pub(crate) market_price: Option<TokenPrice>,
        pub(crate) bursts: Option<Bursts>,
        /// A request that would wait longer is turned away, and costs no work. Default: "10s".
        pub(crate) queue_timeout: Option<Patience>,
        /// As `queue_timeout`, for the batch tier. Default: "24h".
        pub(crate) batch_timeout: Option<Duration>,
        /// A prefix that is not used again within this long must be prefilled again. Default: it is kept.
        pub(crate) cache_lifetime: Option<Duration>,
        /// Sudden surges of load.
        pub(crate) spikes: Option<Spikes>,
        /// The requests that one replica serves, at speed 1, in place of a `model`.
        pub(crate) replica_capacity: Option<Rate>,
        /// Slices in one replica.
        #[serde(default = "one")]
        pub(crate) count: u32,
        /// A fixed number of replicas, in place of autoscaling.
        pub(crate) replicas: Option<u32>,
        /// The service wants ceil(load / (replica_capacity x this)) replicas.
        #[serde(default = "all")]
        pub(crate) target_utilization: Share,
        pub(crate) min_replicas: Option<u32>,
        pub(crate) max_replicas: Option<u32>,
        /// A new replica is held and billed this long before it serves.
        #[serde(default)]
        pub(crate) cold_start: Duration,
        /// The service keeps the most replicas that it wanted in this long.
        #[serde(default)]
        pub(crate) scale_down_after: Duration,
        /// The service that the price is meant to buy.
        pub(crate) target: Option<ServiceTarget>,
    }
}

fn forever() -> Varying<Patience> {
    Varying::fixed(Patience(FOREVER))
}

pub(super) fn one() -> u32 {
    1
}

fn yes() -> bool {
    true
}

fn all() -> Share {
    Share(1.0)
}

/// The pieces of a trace that are drawn at random.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Resample {
    /// Whole days.
    Days,
    /// Whole weeks.
    Weeks,
}

/// One kind of job among a tenant's.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Size {
    /// This size's share of the jobs, relative to the other weights.
    pub(crate) weight: Amount,
    #[serde(default = "one")]
    pub(crate) count: u32,
    /// How many jobs of this size come together, as in a sweep. Each draws its own duration. Default: 1.
    pub(crate) copies: Option<Varying<Amount>>,
    /// Default: the tenant's.
    pub(crate) duration: Option<Varying<Duration>>,
    /// Default: the tenant's.
    pub(crate) profile: Option<Profile>,
    /// Default: the tenant's.
    pub(crate) need: Option<Need>,
}

/// A lognormal factor on demand, with mean 1, that moves hour by hour.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Swings {
    /// The factor's standard deviation.
    pub(crate) sd: Share,
    /// The time in which the correlation of its logarithm falls to 1/e.
    pub(crate) memory: Duration,
}

/// A factor on demand in the last days of each calendar quarter.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct QuarterEnd {
    pub(crate) factor: Amount,
    pub(crate) duration: Duration,
}

/// Surges at Poisson times. Where they overlap, the largest factor applies.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Spikes {
    pub(crate) arrivals: Rate,
    pub(crate) factor: Varying<Amount>,
    pub(crate) duration: Varying<Duration>,
}

/// The most that a job tenant accepts.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct JobTarget {
    pub(crate) refused_share: Option<Share>,
    pub(crate) mean_wait: Option<Duration>,
    pub(crate) p99_wait: Option<Duration>,
    /// A least value, unlike the others.
    pub(crate) delivered_share: Option<Share>,
}

/// The least shares and the longest times that a service accepts.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct ServiceTarget {
    pub(crate) availability: Option<Share>,
    pub(crate) served_share: Option<Share>,
    pub(crate) delivered_share: Option<Share>,
    /// For a service with a `model`: the longest median time from a served request's arrival to its first token.
    pub(crate) p50_time_to_first_token: Option<Duration>,
    /// As `p50_time_to_first_token`, for the 99th percentile.
    pub(crate) p99_time_to_first_token: Option<Duration>,
}

impl Size {
    /// With what it takes from its tenant.
    pub(crate) fn slice(&self, tenant: Shared<'_>) -> (Profile, Option<Need>) {
        let written = self.profile.as_ref().or(tenant.profile.as_ref());
        let need = self.need.or(*tenant.need);
        (Profile::or_default(written, need), need)
    }
}
