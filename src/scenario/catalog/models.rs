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
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Model {
    /// Where its size and shape come from.
    pub(crate) source: Option<String>,
    pub(crate) billion_parameters: Amount,
    /// What the KV cache holds for one token: 2 x layers x KV heads x head size.
    pub(crate) kv_values_per_token: Amount,
    /// The longest request, input and output together. Default: no limit.
    pub(crate) context_tokens: Option<Amount>,
    /// The model's speed on some hardware. The first timing gives the default quantization.
    pub(crate) timings: Vec<Timing>,
}

/// How fast one replica runs. With B requests in the batch, a step takes `step_ms` + `per_request_ms` x B +
/// `per_root_request_ms` x sqrt(B) + `per_thousand_tokens_ms` for each thousand tokens in their contexts.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Timing {
    /// A name from `cardhour cards`, or from this file's `cards`.
    pub(crate) card: String,
    /// Whole cards in the replica.
    pub(crate) cards: u32,
    pub(crate) quantization: Quantization,
    /// The precision of the KV cache. Default: "fp16" beside fp16 weights, and else "fp8".
    pub(crate) kv_cache: Option<Quantization>,
    /// Default: "estimated".
    #[serde(default)]
    pub(crate) status: Status,
    /// When it was measured, or the measurements were taken from their source.
    pub(crate) date: Option<String>,
    pub(crate) source: Option<String>,
    /// Room in the KV cache. Default: worked out from the memory that the weights leave.
    pub(crate) kv_tokens: Option<Amount>,
    pub(crate) step_ms: Amount,
    #[serde(default)]
    pub(crate) per_request_ms: Amount,
    #[serde(default)]
    pub(crate) per_root_request_ms: Amount,
    #[serde(default)]
    pub(crate) per_thousand_tokens_ms: Amount,
    /// For each input token that is not cached.
    pub(crate) prefill_ms: Amount,
    /// The largest batch that was measured. Replicas run none larger, unless they are told to.
    pub(crate) largest_batch: Option<u32>,
    /// The shortest and the longest input that was measured, in tokens.
    pub(crate) input_range: Option<[u32; 2]>,
}

/// The precision in which weights, or the KV cache, are held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Quantization {
    /// Two bytes a value.
    #[serde(alias = "bf16")]
    Fp16,
    /// One byte.
    #[serde(alias = "int8")]
    Fp8,
    /// Half a byte, and a little more for scales.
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
    /// Carried over from something else.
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

    /// The KV cache's precision beside these weights, unless another is named.
    pub(crate) fn usual_kv_cache(self) -> Self {
        if self == Self::Fp16 { self } else { Self::Fp8 }
    }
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

impl Model {
    pub(crate) fn check(&self, key: &Key) -> Result<()> {
        let require = |holds: bool, key: &Key, name: &str, cause: &str, remedy: &str| {
            if holds { Ok(()) } else { Err(key.fault(name, cause).help(remedy)) }
        };
        let is_sized = (1e-3..=1e5).contains(&self.billion_parameters.0);
        require(is_sized, key, "billion_parameters", "this is out of range", "give billions, such as 70.6")?;
        let holds = self.kv_values_per_token.0 >= 1.0;
        let remedy = "give 2 x layers x KV heads x head size";
        require(holds, key, "kv_values_per_token", "a token takes some room", remedy)?;
        let remedy = "add one; `cardhour fit serving` makes it from a benchmark";
        require(!self.timings.is_empty(), key, "timings", "the model has no timing", remedy)?;
        for (index, timing) in self.timings.iter().enumerate() {
            let key = key.and("timings").and(&index.to_string());
            require(timing.cards > 0, &key, "cards", "a replica needs a card", "use 1 or more")?;
            let holds = timing.step_ms.0 + timing.per_root_request_ms.0 >= 1e-3;
            let remedy = "give milliseconds";
            require(holds, &key, "step_ms", "a step takes some time", remedy)?;
            require(
                timing.largest_batch != Some(0),
                &key,
                "largest_batch",
                "a batch holds a request",
                "use 1 or more",
            )?;
        }
        Ok(())
    }
}
