//! The cards, counts and precisions on which the buyer's model could run.

use indexmap::IndexSet;

use super::book::{entry, rented_cards};
use super::file::TokensFile;
use crate::error::{Error, Key, Result};
use crate::scenario::TomlDocument;
use crate::scenario::catalog::{CARDS, Model, Quantization, Timing, adopt, adopt_model, card_named};
use crate::scenario::serving::{Build, Caps, Host, Prompt, Replica};
use crate::text::{grouped, listed};
use crate::units::Quantity;

/// For a model with no timing, beside a price that names no card.
const USUAL_CARD: &str = "h100-80gb";
const COUNTS_IN_A_NODE: [u32; 4] = [1, 2, 4, 8];
/// Tried only where one node cannot hold the model.
const TWO_NODES: u32 = 16;
/// An assumption: a server that the search chooses must hold a request this long, since some are far above the mean.
const LONG_REQUEST_TOKENS: f64 = 32_768.0;

/// A model on the cards of one server.
#[derive(Clone, Debug)]
pub(super) struct Hardware {
    pub(super) card: String,
    pub(super) cards: u32,
    pub(super) replica: Replica,
    pub(super) caps: Caps,
}

pub(super) fn server_key() -> Key {
    Key::of(&["server"])
}

/// Spells the file's model and card as the catalogs do, and copies them into it.
pub(super) fn resolve_names(file: &mut TokensFile, document: &TomlDocument) -> Result<()> {
    let TokensFile { server, models, cards, .. } = file;
    if server.cards == Some(0) {
        return Err(server_key().fault("cards", "a server needs a card").help("give 1 or more"));
    }
    server.card = server.card.as_deref().map(|name| adopt(&server_key(), "card", name, cards, &CARDS)).transpose()?;
    server.model =
        server.model.as_deref().map(|name| adopt_model(&server_key(), name, models, document)).transpose()?;
    server.model.as_ref().map_or(Ok(()), |name| models[name].check(&Key::of(&["models", name])))
}

/// The keys that the file states and that hold for one card only, such as a rent.
fn figures_of_one_card(file: &TokensFile) -> Vec<Key> {
    let figures = [
        entry!(file.server.rent_per_card_hour),
        entry!(file.reserved.rent_per_card_hour),
        entry!(file.spot.rent_per_card_hour),
        entry!(file.serverless.rent_per_card_hour),
        entry!(file.managed.rent_per_card_hour),
        entry!(file.owned.capex_per_card),
        entry!(file.owned.idle_kw_per_card),
        entry!(file.owned.peak_kw_per_card),
        entry!(file.owned.hosting_per_card_month),
    ];
    let speed = file.server.output_tokens_per_s.map(|_| server_key().and("output_tokens_per_s"));
    figures.into_iter().filter_map(|(key, stated)| stated.map(|_| key)).chain(speed).collect()
}

/// Refuses to carry a rent or a speed that the file states for its own card over to the card of an override.
pub(super) fn check_card_kept(file: &TokensFile, document: &TomlDocument) -> Result<()> {
    let before = document.before_overrides(&server_key().and("card")).and_then(toml::Value::as_str);
    let is_other = |before: &&str| {
        file.server.card.as_deref().is_some_and(|card| card != *before && card_named(before, None) != [card])
    };
    let Some(before) = before.filter(is_other) else { return Ok(()) };
    let is_overridden = |key: &Key| document.overrides.iter().any(|change| key.0.starts_with(&change.key.0));
    match figures_of_one_card(file).into_iter().find(|key| !is_overridden(key)) {
        Some(key) => Err(Error::new(format!("this figure is for {}, and the card was changed", listed([before])))
            .help(format!("give the new card's figure too, or use the built-in one with --set {key}=none"))
            .at(key)),
        None => Ok(()),
    }
}

/// The cards to search, each of which is copied into the file. There are none where it names no model.
pub(super) fn cards_to_try(file: &mut TokensFile) -> Result<Vec<String>> {
    let Some(model) = file.server.model.as_ref().map(|name| &file.models[name]) else { return Ok(Vec::new()) };
    let is_free = file.is_in_dollars() && figures_of_one_card(file).is_empty();
    let mut names = if is_free && file.server.card.is_none() { rented_cards(file) } else { Vec::new() };
    // No estimate was tried against another maker's cards, so one is never chosen unasked over one that was.
    let is_nvidia = |name: &String| CARDS.get(name).is_some_and(|card| card.maker.is_none());
    if names.iter().any(is_nvidia) {
        names.retain(is_nvidia);
    }
    if names.is_empty() {
        let timed = model.timings.first().map(|timing| timing.card.as_str());
        names.push(file.server.card.as_deref().or(timed).unwrap_or(USUAL_CARD).to_owned());
    }
    names.iter().map(|name| adopt(&server_key(), "card", name, &mut file.cards, &CARDS)).collect()
}

impl Hardware {
    /// Every set-up of these cards that can serve `prompt`. Where none can, the error is that of the nearest miss.
    pub(super) fn all(file: &TokensFile, cards: &[String], prompt: Prompt) -> Result<Vec<Self>> {
        let server = &file.server;
        let Some(model) = server.model.as_ref().map(|name| &file.models[name]) else { return Ok(Vec::new()) };
        let tokens = prompt.input + prompt.output;
        if let Some(most) = model.context_tokens.filter(|most| tokens > most.0) {
            let cause = format!(
                "a mean request of {} tokens is longer than its context of {}",
                grouped(tokens),
                grouped(most.0)
            );
            return Err(server_key().fault("model", cause).help("check the number of requests, and their size"));
        }
        let own = server.quantization.unwrap_or(model.usual_quantization());
        let precisions: IndexSet<Quantization> =
            [own].into_iter().chain(server.allow_quantizations.iter().flatten().copied()).collect();
        let of_counts = |counts: &[u32]| -> Vec<Result<Self>> {
            let set_ups = cards.iter().flat_map(|card| counts.iter().map(move |&count| (card, count)));
            let place = |(card, count): (&String, u32)| {
                precisions
                    .iter()
                    .map(|&precision| Self::place(file, model, (card, count), precision, prompt))
                    .collect::<Vec<_>>()
            };
            set_ups.flat_map(place).collect()
        };
        let mut tried = of_counts(&server.cards.map_or(COUNTS_IN_A_NODE.to_vec(), |count| vec![count]));
        if server.cards.is_none() && tried.iter().all(Result::is_err) {
            tried.extend(of_counts(&[TWO_NODES]));
        }
        let mut all: Vec<Self> = tried.iter().flatten().cloned().collect();
        if all.is_empty() {
            let last = tried.into_iter().rev().find_map(Result::err);
            return Err(last.expect("some set-up was tried"));
        }
        let longest = model.context_tokens.map_or(LONG_REQUEST_TOKENS, |most| most.0.min(LONG_REQUEST_TOKENS));
        let is_roomy = |hardware: &Self| hardware.replica.kv_tokens >= longest;
        if all.iter().any(is_roomy) {
            all.retain(is_roomy);
        }
        if server.output_tokens_per_s.is_some() {
            // A stated speed is that of one server: the one that was timed, or else the smallest.
            let is_timed = |hardware: &Self| {
                model.timings.iter().any(|timing| (&timing.card, timing.cards) == (&hardware.card, hardware.cards))
            };
            return Ok(vec![all.swap_remove(all.iter().position(is_timed).unwrap_or(0))]);
        }
        let alone_s = |hardware: &Self| hardware.replica.coefficients.time_per_token_s(1.0, prompt);
        let least_ms = (all.iter().map(alone_s).fold(f64::INFINITY, f64::min) * 1000.0).ceil();
        all.retain(|hardware| hardware.batch(prompt) >= 1.0);
        if all.is_empty() {
            let error = server_key().fault("time_per_token", format!("one request alone takes {least_ms} ms a token"));
            return Err(error.help("allow that at least, or give a server more or faster cards"));
        }
        Ok(all)
    }

    fn place(
        file: &TokensFile,
        model: &Model,
        (card, count): (&str, u32),
        quantization: Quantization,
        prompt: Prompt,
    ) -> Result<Self> {
        let at_cards = |error: Error| {
            error.prefixed(&format!("it cannot be served on {count} x `{card}`")).at(server_key().and("cards"))
        };
        let host = Host::whole(card, &file.cards[card], count);
        let build = Build { quantization: Some(quantization), kv_cache: file.server.kv_cache };
        let replica = Replica::place(model, host, build, prompt, |name| file.cards.get(name).or(CARDS.get(name)))
            .map_err(at_cards)?;
        let tokens = prompt.input + prompt.output;
        if tokens > replica.kv_tokens {
            let cause = format!("a mean request of {} tokens does not fit beside the weights", grouped(tokens));
            return Err(at_cards(Error::new(cause).help("give a server more cards")));
        }
        let caps = Caps { time_per_token_s: file.server.time_per_token.map(Quantity::value), ..Caps::default() };
        Ok(Self { card: card.to_owned(), cards: count, replica, caps })
    }

    pub(super) fn batch(&self, prompt: Prompt) -> f64 {
        self.replica.batch(prompt, self.caps).0
    }

    pub(super) fn output_per_s(&self, prompt: Prompt) -> f64 {
        self.replica.coefficients.output_per_s(self.batch(prompt), prompt)
    }

    /// The timing that its speed rests on, if the model has any.
    pub(super) fn timing<'a>(&self, file: &'a TokensFile) -> Option<&'a Timing> {
        Some(&file.models[file.server.model.as_ref()?].timings[self.replica.timing?])
    }

    /// As in `2 x h100-80gb at fp8`.
    pub(super) fn name(&self) -> String {
        format!("{} x {} at {}", self.cards, self.card, self.replica.quantization)
    }
}
