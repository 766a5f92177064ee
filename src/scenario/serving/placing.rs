//! Puts a model on hardware: whether it fits, and how fast it runs where nobody measured it.

use serde::Serialize;

use super::{Coefficients, Replica};
use crate::error::{Error, Result};
use crate::scenario::catalog::{Card, Model, Quantization, Status, Timing};

/// Engines leave the rest of a card's memory to activations and buffers.
const USABLE_MEMORY: f64 = 0.9;
/// The plain formula for room in the KV cache runs 9 to 14% above what engines report.
const KV_OVERESTIMATE: f64 = 1.12;
/// Cards count their memory in binary units, and weights are counted in decimal ones.
const GB_IN_GIB: f64 = 1.073_741_824;
/// Twice the hardware is not twice as fast, since much of a step is overhead. Times go as these powers of it,
/// which suit the measurements in `docs/validation.md`.
const STEP_POWER: f64 = 0.4;
const PREFILL_POWER: f64 = 0.7;
/// Past this much slower a card, or wider a precision, overhead hides nothing more and times go in proportion.
const MAX_HIDDEN: f64 = 1.5;
/// An assumption, for a timing that does not say how far it was measured.
const USUAL_MAX_BATCH: u32 = 256;

/// What a replica runs on: so many slices, each with these shares of a card.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Host<'a> {
    pub(crate) name: &'a str,
    pub(crate) card: &'a Card,
    pub(crate) count: u32,
    pub(crate) compute_share: f64,
    pub(crate) memory_share: f64,
    /// A MIG slice has that of its memory, and a time-shared one that of its compute.
    pub(crate) bandwidth_share: f64,
}

/// The precisions asked for. Default: those of the model's first timing.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Build {
    pub(crate) quantization: Option<Quantization>,
    pub(crate) kv_cache: Option<Quantization>,
}

impl<'a> Host<'a> {
    pub(crate) fn whole(name: &'a str, card: &'a Card, count: u32) -> Self {
        Self { name, card, count, compute_share: 1.0, memory_share: 1.0, bandwidth_share: 1.0 }
    }

    fn usable_gb(&self) -> f64 {
        USABLE_MEMORY * GB_IN_GIB * self.card.memory_gb.0 * self.memory_share * f64::from(self.count)
    }

    /// Room in the KV cache beside these weights. It is negative where they do not fit.
    pub(crate) fn kv_tokens(&self, weights_gb: f64, bytes_per_token: f64) -> f64 {
        ((self.usable_gb() - weights_gb) * 1e9 / bytes_per_token / KV_OVERESTIMATE).floor()
    }
}

/// The factor on a time, where the work for each unit of hardware is `ratio` times as much.
fn damped(ratio: f64, power: f64) -> f64 {
    libm::pow(ratio.min(MAX_HIDDEN), power) * (ratio / MAX_HIDDEN).max(1.0)
}

fn kv_cache_of(timing: &Timing) -> Quantization {
    timing.kv_cache.unwrap_or(timing.quantization.usual_kv_cache())
}

impl Replica {
    /// Fails where the weights do not fit, or no timing can be carried over. `cards` finds a timing's card.
    pub(crate) fn place<'a>(
        model: &Model,
        host: Host<'_>,
        build: Build,
        cards: impl Fn(&str) -> Option<&'a Card>,
    ) -> Result<Self> {
        let quantization = build.quantization.unwrap_or(model.timings[0].quantization);
        let weights_gb = model.billion_parameters.0 * quantization.bytes();
        if weights_gb >= host.usable_gb() {
            let cause = format!(
                "its weights take {weights_gb:.1} GB at {quantization}, and a replica can use {:.1} GB of its memory",
                host.usable_gb()
            );
            return Err(
                Error::new(cause).help("give a replica more cards or a larger profile, or lower the `quantization`")
            );
        }
        let is_same_card = |timing: &Timing| timing.card.eq_ignore_ascii_case(host.name);
        let distance = |timing: &Timing| {
            let apart = (f64::from(timing.cards) / f64::from(host.count)).log2().abs();
            apart + f64::from(!is_same_card(timing)) * 1.5 + f64::from(timing.quantization != quantization) * 1.25
        };
        let nearest = model.timings.iter().enumerate().min_by(|a, b| distance(a.1).total_cmp(&distance(b.1)));
        let (index, timing) = nearest.expect("a model has a timing");
        let usual =
            if timing.quantization == quantization { kv_cache_of(timing) } else { quantization.usual_kv_cache() };
        let kv_cache = build.kv_cache.unwrap_or(usual);
        let is_whole = host.compute_share.min(host.memory_share) == 1.0;
        let is_exact = distance(timing) == 0.0 && is_whole && kv_cache == kv_cache_of(timing);
        // How many times the timing's card has of what this one has.
        let against = |of: fn(&Card) -> Option<f64>| {
            let ratio = if is_same_card(timing) { 1.0 } else { of(cards(&timing.card)?)? / of(host.card)? };
            Some(ratio).filter(|ratio| ratio.is_normal())
        };
        let bandwidth = against(|card| Some(card.bandwidth_gb_per_s?.0));
        let compute = against(|card| Some(card.fp16_tflops?.0));
        let Some((bandwidth, compute)) = bandwidth.zip(compute) else {
            let cause = format!(
                "its timing on `{}` cannot be carried over to `{}` without both cards' bandwidth and TFLOPS",
                timing.card, host.name
            );
            return Err(Error::new(cause).help(
                "give both cards `bandwidth_gb_per_s` and `fp16_tflops`, or give the model a timing on this one",
            ));
        };
        // Steps wait on memory and prefill on arithmetic, which four-bit weights do not speed on most cards.
        let fewer = f64::from(timing.cards) / f64::from(host.count);
        let factor = |each: f64, power: f64| damped(each, power) * libm::pow(fewer, power);
        let weights = factor(bandwidth * quantization.bytes() / timing.quantization.bytes(), STEP_POWER);
        let arithmetic = compute * quantization.bytes().max(1.0) / timing.quantization.bytes().max(1.0);
        let context = bandwidth * fewer * kv_cache.bytes() / kv_cache_of(timing).bytes();
        // No slice was measured, so each is taken to be as slow as its share.
        let coefficients = Coefficients {
            step_ms: timing.step_ms.0 * weights / host.bandwidth_share,
            per_request_ms: timing.per_request_ms.0 * factor(arithmetic, STEP_POWER) / host.compute_share,
            per_root_request_ms: timing.per_root_request_ms.0 * weights / host.bandwidth_share,
            per_thousand_tokens_ms: timing.per_thousand_tokens_ms.0 * context / host.bandwidth_share,
            prefill_ms: timing.prefill_ms.0 * factor(arithmetic, PREFILL_POWER) / host.compute_share,
        };
        let room = host.kv_tokens(weights_gb, model.kv_values_per_token.0 * kv_cache.bytes());
        Ok(Self {
            coefficients,
            kv_tokens: timing.kv_tokens.filter(|_| is_exact).map_or(room, |tokens| tokens.0),
            weights_gb,
            quantization,
            status: if is_exact { timing.status } else { Status::Estimated },
            timing: index,
            max_batch: timing.largest_batch.unwrap_or(USUAL_MAX_BATCH).into(),
        })
    }
}
