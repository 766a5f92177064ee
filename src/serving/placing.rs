//! Puts a model on hardware: whether it fits, and how fast it runs where nobody measured it.

use super::{Coefficients, Replica};
use crate::catalog::{Card, Model, Quantization, Status, Timing};
use crate::error::{Error, Result};

/// Engines leave the rest of a card's memory to activations and buffers.
const USABLE_MEMORY: f64 = 0.9;
/// The plain formula for room in the KV cache runs 9 to 14% above what engines report.
const KV_OVERESTIMATE: f64 = 1.12;
/// An assumption, for a timing that does not say how far it was measured.
const USUAL_MAX_BATCH: u32 = 256;

/// What a replica runs on: so many slices, each with these shares of a card.
#[derive(Clone, Copy, Debug)]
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
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Build {
    pub(crate) quantization: Option<Quantization>,
    pub(crate) kv_cache: Option<Quantization>,
}

impl<'a> Host<'a> {
    pub(crate) fn whole(name: &'a str, card: &'a Card, count: u32) -> Self {
        Self { name, card, count, compute_share: 1.0, memory_share: 1.0, bandwidth_share: 1.0 }
    }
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
        let memory_gb = host.card.memory_gb.0 * host.memory_share * f64::from(host.count);
        if weights_gb >= USABLE_MEMORY * memory_gb {
            let cause = format!(
                "its weights take {weights_gb:.1} GB at {quantization}, and a replica can use {:.1} of its {memory_gb:.0} GB",
                USABLE_MEMORY * memory_gb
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
        // How many times the timing's hardware has of what this has.
        let against = |of: fn(&Card) -> Option<f64>, share: f64| {
            let each = if is_same_card(timing) { 1.0 } else { of(cards(&timing.card)?)? / of(host.card)? };
            Some(each * f64::from(timing.cards) / (f64::from(host.count) * share)).filter(|it| it.is_normal())
        };
        let bandwidth = against(|card| Some(card.bandwidth_gb_per_s?.0), host.bandwidth_share);
        let compute = against(|card| Some(card.fp16_tflops?.0), host.compute_share);
        let Some((bandwidth, compute)) = bandwidth.zip(compute) else {
            let cause = format!("its timing on `{}` cannot be carried over to `{}`", timing.card, host.name);
            return Err(Error::new(cause).help(
                "give both cards `bandwidth_gb_per_s` and `fp16_tflops`, or give the model a timing on this one",
            ));
        };
        // Steps wait on memory and prefill on arithmetic, which four-bit weights do not speed on most cards.
        let weights = bandwidth * quantization.bytes() / timing.quantization.bytes();
        let arithmetic = compute * quantization.bytes().max(1.0) / timing.quantization.bytes().max(1.0);
        let coefficients = Coefficients {
            step_ms: timing.step_ms.0 * weights,
            per_request_ms: timing.per_request_ms.0 * arithmetic,
            per_root_request_ms: timing.per_root_request_ms.0 * weights,
            per_thousand_tokens_ms: timing.per_thousand_tokens_ms.0 * bandwidth * kv_cache.bytes()
                / kv_cache_of(timing).bytes(),
            prefill_ms: timing.prefill_ms.0 * arithmetic,
        };
        let room = (USABLE_MEMORY * memory_gb - weights_gb) * 1e9 / (model.kv_values_per_token.0 * kv_cache.bytes());
        Ok(Self {
            coefficients,
            kv_tokens: timing.kv_tokens.filter(|_| is_exact).map_or((room / KV_OVERESTIMATE).floor(), |it| it.0),
            weights_gb,
            quantization,
            status: if is_exact { timing.status } else { Status::Estimated },
            timing: index,
            max_batch: timing.largest_batch.unwrap_or(USUAL_MAX_BATCH).into(),
        })
    }
}
