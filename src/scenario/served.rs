//! A service's tokens, callers and prices, as a file spells them. These comments are the schema's descriptions.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Scenario, ServiceTenant, Shape};
use crate::error::{Key, Result};
use crate::scenario::catalog::{CARDS, adopt_model};

use crate::units::{Amount, DAY, Duration, Patience, Rate, SECOND, Share, Varying};

/// An assumption, for a service with a target on its first token. Full replicas would miss it on a fleet of any size.
const UTILIZATION_UNDER_A_PROMISE: Share = Share(0.8);

/// The tokens in a mean request.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Tokens {
    /// The tokens in the prompt, cached ones included.
    pub(crate) input: Amount,
    /// The input tokens that repeat an earlier prompt.
    #[serde(default)]
    pub(crate) cached: Amount,
    /// The tokens in the answer.
    pub(crate) output: Amount,
}

/// One kind of traffic to an inference service.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Caller {
    /// The mean rate of independent requests.
    pub(crate) load: Option<Rate>,
    /// For agents, instead of `load`: the mean rate at which tasks begin.
    pub(crate) arrivals: Option<Rate>,
    /// For agents: the conversations that each task starts. Default: 1.
    pub(crate) fan_out: Option<Varying<Amount>>,
    /// For agents: the mean number of requests in a conversation. A request that fails after all its retries ends it.
    pub(crate) steps: Option<Amount>,
    /// For agents: the time from one answer to the next request.
    pub(crate) tool_time: Option<Varying<Duration>>,
    /// The mean request size. Default: the service's.
    pub(crate) tokens: Option<Tokens>,
    /// How this traffic rises and falls through the week. Default: the service's.
    pub(crate) shape: Option<Shape>,
    /// The queue that these requests join. Each tier gets the capacity that higher ones leave.
    #[serde(default)]
    pub(crate) tier: Tier,
    /// How long the caller waits for its answer to begin. If it gives up, the service still does the work.
    pub(crate) timeout: Option<Duration>,
    /// How many more times a request is tried after it times out or is dropped.
    #[serde(default)]
    pub(crate) retries: u32,
    /// The pause before the first retry. It doubles with each retry, and is shortened at random by up to a quarter.
    #[serde(default)]
    pub(crate) backoff: Duration,
    /// A cap on retries, as a share of first attempts.
    pub(crate) retry_budget: Option<Share>,
}

/// Replicas serve each tier only with what those above it leave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Tier {
    /// Served first.
    Priority,
    /// Served next, at the list price.
    #[default]
    Standard,
    /// Served last, within `batch_timeout`.
    Batch,
}

/// Prices for a million tokens.
#[skip_serializing_none]
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct TokenPrice {
    /// The price of a million input tokens that are not cached.
    pub(crate) input_per_million: Amount,
    /// The price of a million cached input tokens. Default: `input_per_million`.
    pub(crate) cached_per_million: Option<Amount>,
    /// The price of a million output tokens.
    pub(crate) output_per_million: Amount,
    /// What these prices are multiplied by in the priority tier. Default: 1.
    pub(crate) priority_factor: Option<Amount>,
    /// What these prices are multiplied by in the batch tier. Default: 1.
    pub(crate) batch_factor: Option<Amount>,
}

/// How requests bunch together within a minute or so. Without it, they arrive independently.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Bursts {
    /// The variance of the number of requests in a minute, divided by its mean. Independent arrivals give 1.
    pub(crate) variance_ratio: Amount,
    /// Roughly how long a burst lasts: the time in which the rate's correlation falls to 1/e.
    pub(crate) memory: Duration,
}

impl ServiceTenant {
    /// Whether its requests flow through a queue and are counted in tokens, or are simply served or not.
    pub(crate) fn has_queue(&self) -> bool {
        let of_tokens = self.model.is_some() || self.tokens.is_some() || self.price.is_some();
        of_tokens || !self.callers.is_empty() || self.bursts.is_some() || self.queue_timeout.is_some()
    }

    /// How long a request of `tier` may wait.
    pub(crate) fn timeout_of(&self, tier: Tier) -> Duration {
        match tier {
            Tier::Batch => self.batch_timeout.unwrap_or(Duration(DAY)),
            _ => Duration(self.queue_timeout.map_or(10 * SECOND, |patience| patience.0)),
        }
    }
}

impl TokenPrice {
    /// For a million input, cached and output tokens.
    pub(crate) fn per_million(&self, tier: Tier) -> [f64; 3] {
        let factor = match tier {
            Tier::Priority => self.priority_factor,
            Tier::Standard => None,
            Tier::Batch => self.batch_factor,
        };
        [self.input_per_million, self.cached_per_million.unwrap_or(self.input_per_million), self.output_per_million]
            .map(|price| price.0 * factor.map_or(1.0, |factor| factor.0))
    }

    pub(crate) fn times(self, scale: f64) -> Self {
        let scaled = |price: Amount| Amount(price.0 * scale);
        Self {
            input_per_million: scaled(self.input_per_million),
            cached_per_million: self.cached_per_million.map(scaled),
            output_per_million: scaled(self.output_per_million),
            ..self
        }
    }

    /// With the factors of `other` for the tiers that this states none for.
    pub(crate) fn with_tiers_of(self, other: Self) -> Self {
        Self {
            priority_factor: self.priority_factor.or(other.priority_factor),
            batch_factor: self.batch_factor.or(other.batch_factor),
            ..self
        }
    }
}

impl Scenario {
    /// Copies the models in use from the catalog, with their timings' cards, so that a saved result does not depend on it.
    pub(super) fn resolve_models(&mut self) -> Result<()> {
        let file = &mut self.file;
        for (name, service) in &mut file.inference {
            service.queue_timeout = service.has_queue().then(|| Patience(service.timeout_of(Tier::Standard).0));
            let target = service.target.as_ref();
            let promises_first_token = target
                .is_some_and(|target| target.p50_time_to_first_token.or(target.p99_time_to_first_token).is_some());
            let keys = self.document.table().get("inference").and_then(|services| services.get(name));
            if promises_first_token && keys.is_some_and(|keys| keys.get("target_utilization").is_none()) {
                service.target_utilization = UTILIZATION_UNDER_A_PROMISE;
            }
            let Some(written) = &mut service.model else { continue };
            *written = adopt_model(&Key::of(&["inference", name]), written, &mut file.models, &self.document)?;
        }
        for (name, model) in &file.models {
            model.check(&Key::of(&["models", name]))?;
            for (name, card) in model.timings.iter().filter_map(|timing| CARDS.get_key_value(&timing.card)) {
                file.cards.entry(name.clone()).or_insert_with(|| card.clone());
            }
        }
        Ok(())
    }
}
