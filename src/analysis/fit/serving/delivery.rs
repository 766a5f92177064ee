//! What a replica of each built-in model delivers, at one prompt shape.

use indexmap::IndexMap;
use serde::Serialize;

use crate::analysis::{Warning, WarningKind};
use crate::error::{Error, Result};
use crate::scenario::FORMAT;
use crate::scenario::catalog::{CARDS, MODELS, Model, Quantization, Status, Timing, find};
use crate::scenario::serving::{Build, Caps, Host, Limit, Prompt, Replica};
use crate::text::{grouped, listed};

/// What to list.
pub(crate) struct Query {
    pub(crate) model: Option<String>,
    pub(crate) prompt: Prompt,
    pub(crate) caps: Caps,
    /// With any of these three, each model is put on that hardware. Without, it is on that of each of its timings.
    pub(crate) card: Option<String>,
    pub(crate) cards: Option<u32>,
    pub(crate) quantization: Option<Quantization>,
}

/// The served models, with what a replica of each delivers. It serializes as `cardhour models --json` prints it.
#[derive(Debug, Serialize)]
pub(crate) struct Listing {
    format: u32,
    version: &'static str,
    pub(crate) tokens: Prompt,
    pub(crate) models: IndexMap<&'static str, &'static Model>,
    pub(crate) replicas: Vec<Delivery>,
    pub(crate) warnings: Vec<Warning>,
}

/// One replica at its largest batch.
#[derive(Debug, Serialize)]
pub(crate) struct Delivery {
    pub(crate) model: &'static str,
    pub(crate) card: &'static str,
    pub(crate) cards: u32,
    pub(crate) quantization: Quantization,
    pub(crate) status: Status,
    pub(crate) kv_tokens: f64,
    pub(crate) batch: f64,
    /// `kv_cache`, `latency` or `max_batch`.
    pub(crate) limited_by: &'static str,
    pub(crate) output_per_s: f64,
    pub(crate) output_per_card_s: f64,
    /// Nothing, where it can serve no such request.
    pub(crate) time_per_token_s: Option<f64>,
}

pub(crate) fn list(query: &Query) -> Result<Listing> {
    let models = match &query.model {
        Some(name) => IndexMap::from([find("model", name, &MODELS)?]),
        None => MODELS.iter().map(|(name, model)| (name.as_str(), model)).collect(),
    };
    let Prompt { input, cached, output } = query.prompt;
    let mut replicas = Vec::new();
    let mut warnings = Vec::new();
    if cached > input {
        return Err(Error::new("--cached is more than --input").help("count the cached tokens in --input too"));
    }
    let is_elsewhere = query.card.is_some() || query.cards.is_some() || query.quantization.is_some();
    let mut unmeasured = Vec::new();
    for (&name, &model) in &models {
        if let Some(most) = model.context_tokens.filter(|most| input + output > most.0) {
            let message = format!("A request to `{name}` holds at most {} tokens.", grouped(most.0));
            warnings.push(Warning::new(WarningKind::CannotServe, message));
            continue;
        }
        for timing in &model.timings[..if is_elsewhere { 1 } else { model.timings.len() }] {
            let (card, written) = find("card", query.card.as_ref().unwrap_or(&timing.card), &CARDS)?;
            let host = Host::whole(card, written, query.cards.unwrap_or(timing.cards));
            let build = Build { quantization: query.quantization.or(Some(timing.quantization)), kv_cache: None };
            match Replica::place(model, host, build, |name| CARDS.get(name)) {
                Ok(replica) => {
                    unmeasured.extend(is_far_from(&model.timings[replica.timing], input).then_some(name));
                    replicas.push(Delivery::of(name, host, &replica, query));
                }
                Err(error) => {
                    let message = format!("`{name}` cannot run on {} x `{card}`: {}.", host.count, error.message());
                    warnings.push(Warning::new(WarningKind::CannotServe, message));
                }
            }
        }
    }
    unmeasured.dedup();
    if !unmeasured.is_empty() {
        let message = format!("This input is far outside what some timings of {} were fitted on.", listed(unmeasured));
        warnings.push(Warning::new(WarningKind::OutsideMeasuredRange, message));
    }
    Ok(Listing { format: FORMAT, version: env!("CARGO_PKG_VERSION"), tokens: query.prompt, models, replicas, warnings })
}

fn is_far_from(timing: &Timing, input: f64) -> bool {
    timing.input_range.is_some_and(|[least, most]| input < f64::from(least) / 2.0 || input > f64::from(most) * 2.0)
}

impl Delivery {
    fn of(model: &'static str, host: Host<'static>, replica: &Replica, query: &Query) -> Self {
        let (batch, limit) = replica.batch(query.prompt, query.caps);
        let output_per_s = replica.coefficients.output_per_s(batch, query.prompt);
        Self {
            model,
            card: host.name,
            cards: host.count,
            quantization: replica.quantization,
            status: replica.status,
            kv_tokens: replica.kv_tokens,
            batch,
            limited_by: match limit {
                Limit::KvCache => "kv_cache",
                Limit::Latency => "latency",
                Limit::MaxBatch => "max_batch",
            },
            output_per_s,
            output_per_card_s: output_per_s / f64::from(host.count),
            time_per_token_s: (batch > 0.0).then(|| replica.coefficients.time_per_token_s(batch, query.prompt)),
        }
    }
}
