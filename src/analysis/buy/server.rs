//! What one server delivers, at the buyer's own size of request.

use super::book::{Book, entry};
use super::file::TokensFile;
use super::profile::MONTH_S;
use super::result::Basis;
use crate::error::{Key, Result};
use crate::scenario::catalog::{CARDS, MODELS, Model, Status, adopt};
use crate::scenario::serving::{Build, Caps, Host, Prompt, Replica};
use crate::text::grouped;
use crate::units::Quantity;

/// An assumption, for how long a request keeps a serverless worker awake where no model says.
const USUAL_TIME_PER_TOKEN_S: f64 = 0.03;

/// A model on the cards of one server.
#[derive(Clone, Debug)]
pub(super) struct Hardware {
    pub(super) card: String,
    cards: u32,
    pub(super) replica: Replica,
    caps: Caps,
}

#[derive(Clone, Debug)]
pub(super) struct Server {
    pub(super) cards: f64,
    /// At full load, failed attempts included.
    pub(super) output_per_s: f64,
    pub(super) failure_share: f64,
    /// How long one request takes, alone.
    pub(super) request_s: f64,
    pub(super) basis: Basis,
}

fn server_key() -> Key {
    Key::of(&["server"])
}

impl Hardware {
    /// Spells the file's model and card as the catalogs do. None where it names no model.
    pub(super) fn resolve(file: &mut TokensFile) -> Result<Option<Self>> {
        let TokensFile { server, models, cards, .. } = file;
        if server.cards == Some(0) {
            return Err(server_key().fault("cards", "a server needs a card").help("give 1 or more"));
        }
        server.card =
            server.card.as_deref().map(|name| adopt(&server_key(), "card", name, cards, &CARDS)).transpose()?;
        server.model =
            server.model.as_deref().map(|name| adopt(&server_key(), "model", name, models, &MODELS)).transpose()?;
        let Some(name) = &server.model else { return Ok(None) };
        let model = &models[name];
        model.check(&Key::of(&["models", name]))?;
        let card = adopt(&server_key(), "card", server.card.as_ref().unwrap_or(&model.timings[0].card), cards, &CARDS)?;
        let place = |count: u32| {
            let host = Host::whole(&card, &cards[&card], count);
            let build = Build { quantization: server.quantization, kv_cache: None };
            Replica::place(model, host, build, |name| cards.get(name).or(CARDS.get(name)))
        };
        let timed = model.timings.iter().filter(|timing| timing.card == card).map(|timing| timing.cards);
        // Weights that only just fit would leave no room for a batch.
        let is_roomy = |count: &u32| {
            place(*count).is_ok_and(|replica| replica.weights_gb < 0.7 * cards[&card].memory_gb.0 * f64::from(*count))
        };
        let count = server.cards.or_else(|| timed.chain([1, 2, 4]).find(is_roomy)).unwrap_or(8);
        let replica = place(count).map_err(|error| error.at(server_key().and("cards")))?;
        let caps = Caps { time_per_token_s: server.time_per_token.map(Quantity::value), ..Caps::default() };
        Ok(Some(Self { card, cards: count, replica, caps }))
    }

    pub(super) fn batch(&self, prompt: Prompt) -> f64 {
        self.replica.batch(prompt, self.caps).0
    }

    pub(super) fn output_per_s(&self, prompt: Prompt) -> f64 {
        self.replica.coefficients.output_per_s(self.batch(prompt), prompt)
    }

    fn check_serves(&self, model: &Model, prompt: Prompt) -> Result<()> {
        let key = server_key();
        let tokens = prompt.input + prompt.output;
        let request = format!("a mean request of {} tokens", grouped(tokens));
        if let Some(most) = model.context_tokens.filter(|most| tokens > most.0) {
            let error = key.fault("model", format!("{request} is longer than its context of {}", grouped(most.0)));
            Err(error.help("check the number of requests, and their size"))
        } else if tokens > self.replica.kv_tokens {
            Err(key
                .fault("cards", format!("{request} does not fit beside the weights"))
                .help("give a server more cards"))
        } else if self.batch(prompt) < 1.0 {
            let least_ms = (self.replica.coefficients.time_per_token_s(1.0, prompt) * 1000.0).ceil();
            let error = key.fault("time_per_token", format!("one request alone takes {least_ms} ms a token"));
            Err(error.help("allow that at least, or give a server more or faster cards"))
        } else {
            Ok(())
        }
    }
}

impl Server {
    /// None where the file gives neither a model nor a throughput.
    pub(super) fn read(
        file: &TokensFile,
        book: &mut Book<'_>,
        hardware: Option<&Hardware>,
        prompt: Prompt,
    ) -> Result<Option<Self>> {
        let key = server_key();
        let server = &file.server;
        let stated = book.number(entry!(file.server.output_tokens_per_s))?;
        for (name, is_idle, remedy) in [
            ("measured_at", server.measured_at.is_some() && stated.is_none(), "give `output_tokens_per_s` too"),
            ("quantization", server.quantization.is_some() && hardware.is_none(), "give `model` too"),
            (
                "time_per_token",
                server.time_per_token.is_some() && (stated.is_some() || hardware.is_none()),
                "give `model` and no `output_tokens_per_s`",
            ),
        ] {
            if is_idle {
                return Err(key.fault(name, "this would change nothing").help(format!("{remedy}, or remove it")));
            }
        }
        if server.measured_at.is_some_and(|request| request.output.0 < 1.0) {
            return Err(key.fault("measured_at", "a request has some output").help("give 1 or more"));
        }
        let failure_share = book.number(entry!(file.server.failure_share))?.unwrap_or(0.0);
        let cards = book.get(entry!(file.server.cards))?;
        let Some((hardware, name)) = hardware.zip(server.model.as_ref()) else {
            let Some(output_per_s) = stated else { return Ok(None) };
            let missing = || key.fault("cards", "the cards in a server are not given").help("give this key or --cards");
            let request_s = prompt.output * USUAL_TIME_PER_TOKEN_S.max(1.0 / output_per_s);
            let cards = cards.ok_or_else(missing)?.into();
            return Ok(Some(Self { cards, output_per_s, failure_share, request_s, basis: Basis::Stated }));
        };
        let model = &file.models[name];
        hardware.check_serves(model, prompt)?;
        book.get(entry!(file.server.card))?;
        book.record("server.card", &hardware.card, Basis::Assumed, "");
        book.record("server.cards", hardware.cards, Basis::Assumed, "");
        let timing = &model.timings[hardware.replica.timing];
        let output_per_s = stated.unwrap_or_else(|| hardware.output_per_s(prompt));
        let basis = match (stated, hardware.replica.status) {
            (Some(_), _) => Basis::Stated,
            (None, Status::Measured) => Basis::Measured,
            (None, Status::Estimated) => Basis::Estimated,
        };
        if stated.is_none() {
            let input = book.record(
                "server.output_tokens_per_s",
                output_per_s.round(),
                basis,
                timing.source.as_deref().unwrap_or(""),
            );
            input.date.clone_from(&timing.date);
            input.note =
                Some(format!("At {}, in batches of {}", hardware.replica.quantization, hardware.batch(prompt)));
        }
        let request_s = prompt.output * hardware.replica.coefficients.time_per_token_s(1.0, prompt);
        Ok(Some(Self { cards: hardware.cards.into(), output_per_s, failure_share, request_s, basis }))
    }

    /// Output tokens of successful requests, in a month at full load.
    pub(super) fn useful_per_month(&self) -> f64 {
        self.output_per_s * MONTH_S * (1.0 - self.failure_share)
    }
}
