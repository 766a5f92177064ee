//! What one server delivers, at the buyer's own size of request.

use super::book::{Book, entry};
use super::file::TokensFile;
use super::hardware::{Hardware, server_key};
use super::profile::MONTH_S;
use super::result::Basis;
use crate::error::Result;
use crate::scenario::catalog::Status;
use crate::scenario::serving::Prompt;
use crate::text::grouped;

/// An assumption, for how long a request keeps a serverless worker awake where no model says.
const USUAL_TIME_PER_TOKEN_S: f64 = 0.03;

#[derive(Clone, Debug)]
pub(super) struct Server {
    /// None where the file gives a throughput and no model.
    pub(super) hardware: Option<Hardware>,
    pub(super) cards: f64,
    /// At full load, failed attempts included.
    pub(super) output_per_s: f64,
    /// How busy it may be and still meet the targets for the first token.
    pub(super) max_utilization: f64,
    pub(super) failure_share: f64,
    /// How long one request takes, alone.
    pub(super) request_s: f64,
    pub(super) basis: Basis,
}

/// Refuses keys that would change nothing.
pub(super) fn check(file: &TokensFile) -> Result<()> {
    let key = server_key();
    let server = &file.server;
    let has_model = server.model.is_some();
    let is_stated = server.output_tokens_per_s.is_some();
    let needs_speed = (
        has_model && !is_stated,
        "give `model`, with a timing from `cardhour fit serving` in place of `output_tokens_per_s`",
    );
    for (name, is_given, (applies, remedy)) in [
        ("measured_at", server.measured_at.is_some(), (is_stated, "give `output_tokens_per_s` too")),
        ("quantization", server.quantization.is_some(), (has_model, "give `model` too")),
        ("kv_cache", server.kv_cache.is_some(), (has_model, "give `model` too")),
        ("allow_quantizations", server.allow_quantizations.is_some(), needs_speed),
        ("time_per_token", server.time_per_token.is_some(), needs_speed),
        ("p50_time_to_first_token", server.p50_time_to_first_token.is_some(), needs_speed),
        ("p99_time_to_first_token", server.p99_time_to_first_token.is_some(), needs_speed),
    ] {
        if is_given && !applies {
            return Err(key.fault(name, "this would change nothing").help(format!("{remedy}, or remove it")));
        }
    }
    if server.measured_at.is_some_and(|request| request.output.0 < 1.0) {
        return Err(key.fault("measured_at", "a request must have some output").help("give 1 or more"));
    }
    Ok(())
}

impl Server {
    /// For a file with no model. None where it gives no throughput either.
    pub(super) fn stated(file: &TokensFile, book: &mut Book<'_>, prompt: Prompt) -> Result<Option<Self>> {
        let Some(output_per_s) = book.number(entry!(file.server.output_tokens_per_s))? else { return Ok(None) };
        let missing =
            || server_key().fault("cards", "the cards in a server are not given").help("give this key or --cards");
        Ok(Some(Self {
            hardware: None,
            failure_share: book.number(entry!(file.server.failure_share))?.unwrap_or(0.0),
            cards: book.get(entry!(file.server.cards))?.ok_or_else(missing)?.into(),
            output_per_s,
            max_utilization: 1.0,
            request_s: prompt.output * USUAL_TIME_PER_TOKEN_S.max(1.0 / output_per_s),
            basis: Basis::Stated,
        }))
    }

    pub(super) fn on(
        hardware: Hardware,
        max_utilization: f64,
        file: &TokensFile,
        book: &mut Book<'_>,
        prompt: Prompt,
    ) -> Result<Self> {
        let stated = book.number(entry!(file.server.output_tokens_per_s))?;
        let replica = &hardware.replica;
        book.get(entry!(file.server.card))?;
        book.get(entry!(file.server.cards))?;
        book.record("server.card", &hardware.card, Basis::Assumed, "");
        book.record("server.cards", hardware.cards, Basis::Assumed, "");
        let output_per_s = stated.unwrap_or_else(|| hardware.output_per_s(prompt));
        let basis = match (stated, replica.status) {
            (Some(_), _) => Basis::Stated,
            (None, Status::Measured) => Basis::Measured,
            (None, Status::Estimated) => Basis::Estimated,
        };
        if stated.is_none() {
            let timing = hardware.timing(file);
            let source = match timing.and_then(|timing| timing.source.as_deref()) {
                Some(source) if basis == Basis::Estimated => format!("By way of this timing: {source}"),
                source => source.unwrap_or_default().to_owned(),
            };
            let input = book.record("server.output_tokens_per_s", output_per_s.round(), basis, &source);
            input.date = timing.and_then(|timing| timing.date.clone());
            let batch = grouped(hardware.batch(prompt));
            input.note =
                Some(format!("At {}, with an {} cache, in batches of {batch}", replica.quantization, replica.kv_cache));
        }
        Ok(Self {
            cards: hardware.cards.into(),
            output_per_s,
            max_utilization,
            failure_share: book.number(entry!(file.server.failure_share))?.unwrap_or(0.0),
            request_s: prompt.output * replica.coefficients.time_per_token_s(1.0, prompt),
            basis,
            hardware: Some(hardware),
        })
    }

    /// Output tokens of successful requests, in a month at full load.
    pub(super) fn useful_per_month(&self) -> f64 {
        self.output_per_s * MONTH_S * (1.0 - self.failure_share)
    }
}
