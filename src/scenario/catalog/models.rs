//! Served models: their size, and how fast they were measured to run.

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::error::{Key, Result};
use crate::units::Amount;

/// The built-in models, by name.
pub(crate) static MODELS: LazyLock<IndexMap<String, Model>> =
    LazyLock::new(|| crate::scenario::deserialize_built_in(include_str!("models.toml")));

/// A language model that replicas can serve.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Model {
    /// Where these figures come from.
    pub(crate) source: Option<String>,
    /// The model's parameters, in billions.
    pub(crate) billion_parameters: Amount,
    /// For a mixture of experts: the parameters that one token uses, in billions. Default: all of them.
    pub(crate) billion_active_parameters: Option<Amount>,
    /// For a mixture of experts: the routed experts in one layer.
    pub(crate) experts: Option<Experts>,
    /// The number of layers. A model with no timing needs it. Default: that of a Llama of this size.
    pub(crate) layers: Option<u32>,
    /// The width of a layer. Default: that of a Llama of this size.
    pub(crate) hidden_size: Option<u32>,
    /// Query heads x head size, added over the layers that attend to every token. Default: `layers` x `hidden_size`.
    pub(crate) attention_width: Option<Amount>,
    /// The most cards over which the KV cache can be split. Further cards hold copies. Write 1 for a latent cache.
    pub(crate) kv_heads: Option<u32>,
    /// The values that the KV cache holds for one token: 2 x layers x KV heads x head size.
    pub(crate) kv_values_per_token: Amount,
    /// The layers that keep only the latest tokens.
    pub(crate) sliding_window: Option<SlidingWindow>,
    /// The values that layers of linear attention hold for a request of any length.
    pub(crate) state_values_per_request: Option<Amount>,
    /// The longest request, input and output together. Default: no limit.
    pub(crate) context_tokens: Option<Amount>,
    /// The usual precision of its weights. Default: that of its first timing, or else "fp16".
    pub(crate) quantization: Option<Quantization>,
    /// The usual precision of its KV cache. Default: that of its first timing, or else "fp16".
    pub(crate) kv_cache: Option<Quantization>,
    /// The model's measured speed on given hardware. `cardhour fit serving` writes these. On other hardware, speed is
    /// estimated.
    #[serde(default)]
    pub(crate) timings: Vec<Timing>,
}

/// The routed experts of one layer.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Experts {
    /// The number of experts.
    pub(crate) count: u32,
    /// How many of them one token uses.
    pub(crate) per_token: u32,
}

/// The part of the KV cache that forgets old tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct SlidingWindow {
    /// How many tokens those layers keep.
    pub(crate) tokens: u32,
    /// Those layers' part of the model's `kv_values_per_token`.
    pub(crate) kv_values_per_token: Amount,
}

/// How fast one replica runs. With B requests in the batch, a step takes `step_ms` + `per_request_ms` x B +
/// `per_root_request_ms` x sqrt(B) + `per_thousand_tokens_ms` for each thousand tokens in their contexts.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Timing {
    /// The card that was measured: a name from `cardhour cards`, or from this file's `cards`.
    pub(crate) card: String,
    /// The number of whole cards in the replica.
    pub(crate) cards: u32,
    /// The precision of the weights.
    pub(crate) quantization: Quantization,
    /// The precision of the KV cache. Default: "fp16".
    pub(crate) kv_cache: Option<Quantization>,
    /// What the timing rests on. Default: "estimated".
    #[serde(default)]
    pub(crate) status: Status,
    /// When it was measured, or taken from its source.
    pub(crate) date: Option<String>,
    /// Where the measurements come from.
    pub(crate) source: Option<String>,
    /// The tokens that the KV cache has room for. Default: worked out from the memory that the weights leave.
    pub(crate) kv_tokens: Option<Amount>,
    /// The fixed time of each step.
    pub(crate) step_ms: Amount,
    /// The time added to a step for each request in the batch.
    #[serde(default)]
    pub(crate) per_request_ms: Amount,
    /// The time added to a step, times the square root of the batch.
    #[serde(default)]
    pub(crate) per_root_request_ms: Amount,
    /// The time added to a step for each thousand tokens that the batch holds in the KV cache.
    #[serde(default)]
    pub(crate) per_thousand_tokens_ms: Amount,
    /// The time to prefill each input token that is not cached.
    pub(crate) prefill_ms: Amount,
    /// The largest batch that was measured. A replica that runs a larger one gets a warning.
    pub(crate) largest_batch: Option<u32>,
    /// The shortest and the longest input that was measured, in tokens.
    pub(crate) input_range: Option<[u32; 2]>,
}

/// The precision in which weights, or the KV cache, are held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Quantization {
    /// Two bytes a value.
    #[serde(alias = "bf16")]
    Fp16,
    /// One byte a value.
    #[serde(alias = "int8")]
    Fp8,
    /// Half a byte a value, and a little more for scaling factors.
    #[serde(alias = "int4", alias = "mxfp4")]
    Fp4,
}

/// What a timing rests on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    /// Fitted to measurements of this model on this hardware.
    Measured,
    /// Worked out from the model's size and the card's, or carried over from something else.
    #[default]
    Estimated,
}

impl Quantization {
    /// Reads a name as a scenario would.
    pub(crate) fn named(name: &str) -> crate::Result<Self> {
        crate::scenario::deserialize_keys(&name.into())
    }
    pub(crate) fn bytes(self) -> f64 {
        match self {
            Self::Fp16 => 2.0,
            Self::Fp8 => 1.0,
            // With a scale for each block, and some layers left wider.
            Self::Fp4 => 0.56,
        }
    }

    /// vLLM and SGLang keep the KV cache at 16 bits unless told otherwise, even beside narrower weights.
    pub(crate) const USUAL_KV_CACHE: Self = Self::Fp16;
}

impl std::fmt::Display for Quantization {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

impl std::fmt::Display for Status {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

impl Timing {
    pub(crate) fn kv_cache(&self) -> Quantization {
        self.kv_cache.unwrap_or(Quantization::USUAL_KV_CACHE)
    }

    /// Whether its measurements reach this batch, and come within a factor of two of this input.
    pub(crate) fn covers(&self, batch: f64, input: f64) -> bool {
        self.largest_batch.is_none_or(|largest| batch <= largest.into())
            && self
                .input_range
                .is_none_or(|[least, most]| (f64::from(least) / 2.0..=f64::from(most) * 2.0).contains(&input))
    }
}

impl Model {
    /// Whether the two have as many parameters, and as large a cache for a token.
    pub(crate) fn has_size_of(&self, other: &Self) -> bool {
        self.billion_parameters.0 == other.billion_parameters.0
            && self.kv_values_per_token.0 == other.kv_values_per_token.0
    }

    pub(crate) fn usual_quantization(&self) -> Quantization {
        self.quantization.or(self.timings.first().map(|timing| timing.quantization)).unwrap_or(Quantization::Fp16)
    }

    pub(crate) fn usual_kv_cache(&self) -> Quantization {
        self.kv_cache.or(self.timings.first().map(Timing::kv_cache)).unwrap_or(Quantization::USUAL_KV_CACHE)
    }

    pub(crate) fn check(&self, key: &Key) -> Result<()> {
        let require = |holds: bool, key: &Key, name: &str, cause: &str, remedy: &str| {
            if holds { Ok(()) } else { Err(key.fault(name, cause).help(remedy)) }
        };
        let is_sized = (1e-3..=1e5).contains(&self.billion_parameters.0);
        require(is_sized, key, "billion_parameters", "this is out of range", "give billions, such as 70.6")?;
        let holds = self.kv_values_per_token.0 >= 1.0;
        let remedy = "give 2 x layers x KV heads x head size";
        require(holds, key, "kv_values_per_token", "the room for a token must be above zero", remedy)?;
        let remedy =
            "add a timing from `cardhour fit serving`, or add `layers`, or give its config.json as the `model`";
        let cause = "the model has no timing, and too little is known of it for an estimate";
        require(!self.timings.is_empty() || self.layers.is_some(), key, "timings", cause, remedy)?;
        let holds =
            self.billion_active_parameters.is_none_or(|active| (1e-3..=self.billion_parameters.0).contains(&active.0));
        require(holds, key, "billion_active_parameters", "this is out of range", "give `billion_parameters` at most")?;
        for (name, count) in [("layers", self.layers), ("hidden_size", self.hidden_size), ("kv_heads", self.kv_heads)] {
            require(count != Some(0), key, name, "this cannot be zero", "use 1 or more")?;
        }
        let holds = self.experts.is_none_or(|experts| (1..=experts.count).contains(&experts.per_token));
        require(
            holds,
            key,
            "experts",
            "a token must use between one and all of the experts",
            "give a `per_token` from 1 to `count`",
        )?;
        let holds = self.experts.is_none() || self.billion_active_parameters.is_some();
        require(holds, key, "experts", "the size of the experts is not known", "add `billion_active_parameters`")?;
        let holds = self
            .sliding_window
            .is_none_or(|window| window.tokens > 0 && window.kv_values_per_token.0 <= self.kv_values_per_token.0);
        let remedy = "give it some `tokens`, and no more than the model's `kv_values_per_token`";
        require(holds, key, "sliding_window", "this is out of range", remedy)?;
        for (index, timing) in self.timings.iter().enumerate() {
            let key = key.and("timings").and(&index.to_string());
            require(timing.cards > 0, &key, "cards", "a replica needs a card", "use 1 or more")?;
            let holds = timing.step_ms.0 + timing.per_root_request_ms.0 >= 1e-3;
            let remedy = "give milliseconds";
            require(holds, &key, "step_ms", "the time of a step must be above zero", remedy)?;
            require(
                timing.largest_batch != Some(0),
                &key,
                "largest_batch",
                "a batch must hold one request at least",
                "use 1 or more",
            )?;
        }
        Ok(())
    }
}
