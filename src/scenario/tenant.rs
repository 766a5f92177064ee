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
        /// The size of one slice: "whole", a MIG or vGPU profile such as "3g.40gb" or "8C", a fraction, or "smallest"
        /// for the smallest that covers `need`. Default: "smallest" with a `need`, and otherwise "whole".
        #[serde(skip_serializing_if = "Option::is_none")]
        profile: Option<Profile>,
        #[serde(skip_serializing_if = "Option::is_none")]
        need: Option<Need>,
        /// How demand rises and falls through the week: a name, or a list of 24 or 168 hourly weights from Monday
        /// 00:00. It does not change the mean.
        #[serde(default)]
        shape: Shape,
        /// Random busy and quiet spells.
        #[serde(skip_serializing_if = "Option::is_none")]
        swings: Option<Swings>,
        /// A rush of demand before the end of March, June, September and December.
        #[serde(skip_serializing_if = "Option::is_none")]
        quarter_end: Option<QuarterEnd>,
        /// Compound growth of demand from the window's opening, such as "5%/mo" or "-20%/y".
        #[serde(skip_serializing_if = "Option::is_none")]
        growth: Option<Growth>,
        /// How far the level of demand may wander, such as "10%/mo", or "none". It may also be a table, or a list with
        /// a factor for each day, whose last factor holds from then on. Default: what a resampled trace shows, and
        /// otherwise "none".
        #[serde(skip_serializing_if = "Option::is_none")]
        drift: Option<Drift>,
        /// The pools that the tenant may use. Default: every pool that sells its profile.
        #[serde(skip_serializing_if = "Option::is_none")]
        pools: Option<Vec<String>>,
        /// How fast its work runs in each pool, such as `{ b200 = 2.2 }`. Speed divides durations and multiplies
        /// `replica_capacity`. Default: 1.
        #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
        speed: IndexMap<String, Amount>,
        /// The host CPUs that each slice needs.
        #[serde(skip_serializing_if = "Option::is_none")]
        cpus_per_slice: Option<Amount>,
        /// The host memory that each slice needs.
        #[serde(skip_serializing_if = "Option::is_none")]
        host_memory_gb_per_slice: Option<Amount>,
        /// Work of a higher priority starts first, and may evict preemptible work of a lower one.
        #[serde(default)]
        priority: i32,
        /// Whether work of a higher priority may evict this tenant's work.
        #[serde(default)]
        preemptible: bool,
        /// The most cards that the tenant may hold at once, over all pools. Default: no limit.
        #[serde(skip_serializing_if = "Option::is_none")]
        quota_cards: Option<Amount>,
        /// The cards that the tenant can always get, by evicting others who borrowed them. It may not exceed
        /// `quota_cards`.
        #[serde(skip_serializing_if = "Option::is_none")]
        guaranteed_cards: Option<Amount>,
        /// The tenant's entitlement under `order = "fair-share"`, relative to other tenants. Default: 1.
        #[serde(skip_serializing_if = "Option::is_none")]
        fair_share_weight: Option<Amount>,
        /// The number of customers in the tenant. Each reserves, is billed and may leave on its own.
        #[serde(default = "one")]
        customers: u32,
        /// The distribution of the customers' relative sizes. They take evenly spaced quantiles of it. Default: equal
        /// sizes.
        #[serde(skip_serializing_if = "Option::is_none")]
        customer_sizes: Option<Varying<Amount>>,
        /// Whether the tenant pays for what it uses.
        #[serde(default = "yes")]
        billed: bool,
        /// The name of the tariff on which it pays for use that no reservation covers. Default: the list price.
        #[serde(skip_serializing_if = "Option::is_none")]
        tariff: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        reserve: Option<Reserve>,
        #[serde(skip_serializing_if = "Option::is_none")]
        response: Option<Response>,
        #[serde(skip_serializing_if = "Option::is_none")]
        churn: Option<Churn>,
        /// Where this demand came from. Reports repeat it, and it changes no figure. Default: "measured" with a trace,
        /// and otherwise "assumed".
        #[serde(skip_serializing_if = "Option::is_none")]
        origin: Option<Origin>,
    }

    /// A tenant that submits jobs.
    JobTenant {
        /// The mean rate of arrivals. Give this or `trace`.
        pub(crate) arrivals: Option<Rate>,
        /// How evenly they come, as in { dist = "gamma", cv = 2 }. It cannot go with an elasticity or competitors.
        /// Default: independently and at random, as Poisson arrivals.
        pub(crate) gaps: Option<Gaps>,
        /// The number of jobs that each arrival brings. Default: 1.
        pub(crate) fan_out: Option<Varying<Amount>>,
        /// The number of slices, or whole cards, that a job needs at once. Default: 1.
        pub(crate) count: Option<Varying<Amount>>,
        /// How long a job runs at speed 1. Give this, `sizes` or `trace`.
        pub(crate) duration: Option<Varying<Duration>>,
        /// A mix of kinds of job, each with its own count and duration. Use it where large jobs run longer.
        pub(crate) sizes: Option<Vec<Size>>,
        /// The path of a trace of real jobs. It replaces `arrivals`, `fan_out`, `duration`, `sizes`, `shape`, `swings`,
        /// `quarter_end` and `growth`, and also `count` if it has counts.
        pub(crate) trace: Option<String>,
        /// The SHA-256 hash that the trace must have. A file with another hash is an error.
        pub(crate) trace_sha256: Option<String>,
        pub(crate) read: Option<Reading>,
        /// Multiplies the number of jobs in the trace. Default: 1.
        pub(crate) scale: Option<Amount>,
        /// Makes each run draw its own days or weeks from the trace, as a forecast. Default: the trace is replayed
        /// once.
        pub(crate) resample: Option<Resample>,
        /// How long a job waits to start before it retries or gives up.
        #[serde(default = "forever")]
        pub(crate) patience: Varying<Patience>,
        /// How many more times a job tries after its patience runs out.
        #[serde(default)]
        pub(crate) retries: u32,
        /// The pause before the first retry. It doubles with each retry, and is shortened at random by up to a quarter.
        #[serde(default)]
        pub(crate) backoff: Duration,
        /// The running time after which a job is stopped. Backfill plans by it.
        pub(crate) time_limit: Option<Duration>,
        /// How jobs save their progress. Without it, an interrupted job starts again from the beginning.
        pub(crate) checkpoint: Option<Checkpoint>,
        /// The service level that the tenant must get.
        pub(crate) target: Option<JobTarget>,
    }

    /// A service that keeps replicas running.
    ServiceTenant {
        /// The mean rate of requests. Give this, `trace` or `callers`.
        pub(crate) load: Option<Rate>,
        /// The path of a trace of real requests, or of their rate over time, instead of `load`.
        pub(crate) trace: Option<String>,
        /// The SHA-256 hash that the trace must have. A file with another hash is an error.
        pub(crate) trace_sha256: Option<String>,
        pub(crate) read: Option<Reading>,
        /// Multiplies the load in the trace. Default: 1.
        pub(crate) scale: Option<Amount>,
        /// Plays the trace this many times as fast. Default: 1.
        pub(crate) pace: Option<Amount>,
        /// Makes each run draw its own days or weeks from the trace, as a forecast. Default: the trace is replayed
        /// once.
        pub(crate) resample: Option<Resample>,
        /// The language model: a name from `cardhour models` or from this file's `models`, or the path of a Hugging
        /// Face `config.json`. A replica takes whole cards, or one slice.
        pub(crate) model: Option<String>,
        /// The precision of the weights. Default: the model's usual one.
        pub(crate) quantization: Option<Quantization>,
        /// The precision of the KV cache. Default: the model's usual one, which for a built-in model is "fp16".
        pub(crate) kv_cache: Option<Quantization>,
        /// The most requests that a replica works on at once. Default: as many as its KV cache holds.
        pub(crate) max_batch: Option<u32>,
        /// The longest time allowed from one output token to the next. It limits the batch.
        pub(crate) max_time_per_token: Option<Duration>,
        /// The mean request size.
        pub(crate) tokens: Option<Tokens>,
        /// Further kinds of traffic, each with its own request size, tier and timeout. The service's `swings`,
        /// `spikes`, `drift` and `growth` move them all together.
        #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
        pub(crate) callers: IndexMap<String, Caller>,
        /// List prices for tokens. With them, the service is billed for tokens instead of cards, and its tariff's
        /// `discount`, `windows` and `sla` apply.
        pub(crate) price: Option<TokenPrice>,
        /// What competitors charge for the same tokens when the window opens.
        pub(crate) market_price: Option<TokenPrice>,
        pub(crate) bursts: Option<Bursts>,
        /// How long a request may wait before the service drops it. The default is an assumption. Default: "10s".
        pub(crate) queue_timeout: Option<Patience>,
        /// How long a request in the batch tier may wait. The default is an assumption. Default: "24h".
        pub(crate) batch_timeout: Option<Duration>,
        /// How long an agent's prompt stays cached. After a longer `tool_time`, it is prefilled again and billed as
        /// fresh input. Default: for ever.
        pub(crate) cache_lifetime: Option<Duration>,
        /// Sudden surges of load, at random times. Where two overlap, the larger applies.
        pub(crate) spikes: Option<Spikes>,
        /// The rate of requests that one replica serves at speed 1. Give this or `model`.
        pub(crate) replica_capacity: Option<Rate>,
        /// The number of slices, or whole cards, in one replica.
        #[serde(default = "one")]
        pub(crate) count: u32,
        /// A fixed number of replicas, instead of autoscaling. There must be one for each customer at least.
        pub(crate) replicas: Option<u32>,
        /// How busy the autoscaler aims to keep each replica. Default: "100%", or "80%" with a target for the time to
        /// first token.
        #[serde(default = "all")]
        pub(crate) target_utilization: Share,
        /// The fewest replicas that the autoscaler keeps.
        pub(crate) min_replicas: Option<u32>,
        /// The most replicas that the autoscaler asks for. It must allow one for each customer. Default: no limit.
        pub(crate) max_replicas: Option<u32>,
        /// The time that a new replica takes to start serving. It is held and billed meanwhile.
        #[serde(default)]
        pub(crate) cold_start: Duration,
        /// How long the autoscaler keeps a replica that it no longer needs.
        #[serde(default)]
        pub(crate) scale_down_after: Duration,
        /// The service level that the tenant must get.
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
    /// The share of jobs that are of this kind, relative to the other weights.
    pub(crate) weight: Amount,
    /// The number of slices that each such job needs at once.
    #[serde(default = "one")]
    pub(crate) count: u32,
    /// How many such jobs are submitted together, as in a parameter sweep. Each draws its own duration. Default: 1.
    pub(crate) copies: Option<Varying<Amount>>,
    /// How long such a job runs at speed 1. Default: the tenant's.
    pub(crate) duration: Option<Varying<Duration>>,
    /// The size of each slice. Default: the tenant's.
    pub(crate) profile: Option<Profile>,
    /// What each slice really uses. Default: the tenant's.
    pub(crate) need: Option<Need>,
}

/// A lognormal factor on demand, with mean 1, that moves hour by hour.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Swings {
    /// The size of the swings: the standard deviation of a lognormal factor on demand.
    pub(crate) sd: Share,
    /// Roughly how long a spell lasts: the time in which the factor's correlation falls to 1/e.
    pub(crate) memory: Duration,
}

/// A factor on demand in the last days of each calendar quarter.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct QuarterEnd {
    /// What demand is multiplied by in the rush.
    pub(crate) factor: Amount,
    /// How long the rush lasts.
    pub(crate) duration: Duration,
}

/// Surges at Poisson times. Where they overlap, the largest factor applies.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Spikes {
    /// How often a spike begins, such as "2/d".
    pub(crate) arrivals: Rate,
    /// What the load is multiplied by in a spike.
    pub(crate) factor: Varying<Amount>,
    /// How long a spike lasts.
    pub(crate) duration: Varying<Duration>,
}

/// The service level that a tenant with jobs must get.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct JobTarget {
    /// The largest share of jobs that may be refused.
    pub(crate) refused_share: Option<Share>,
    /// The longest mean wait allowed.
    pub(crate) mean_wait: Option<Duration>,
    /// The time within which 99% of jobs must start.
    pub(crate) p99_wait: Option<Duration>,
    /// The least share of its profile's promised performance that the tenant must get.
    pub(crate) delivered_share: Option<Share>,
}

/// The service level that an inference service or a contract must get.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct ServiceTarget {
    /// The lowest availability allowed.
    pub(crate) availability: Option<Share>,
    /// The least share of requests that must be served.
    pub(crate) served_share: Option<Share>,
    /// The least share of its profile's promised performance that the tenant must get.
    pub(crate) delivered_share: Option<Share>,
    /// With a `model`: the time within which half of the served requests must get their first token.
    pub(crate) p50_time_to_first_token: Option<Duration>,
    /// With a `model`: the time within which 99% of the served requests must get their first token.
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
