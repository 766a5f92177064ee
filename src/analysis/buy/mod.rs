//! Where a team's tokens cost least: an API, or servers of its own. `docs/model/buying.md` gives the methods.
//!
//! ```
//! use cardhour::buyer::Purchase;
//!
//! let purchase = Purchase::from_toml(
//!     r#"
//!     format = 1
//!     traffic = { input_per_month = "300M", output_per_month = "100M" }
//!     server = { model = "llama-3.3-70b" }
//!     apis.ours = { input_per_million = 0.5, output_per_million = 1.5 }
//!     "#,
//! )?;
//! let verdict = purchase.compare();
//!
//! assert_eq!(verdict.cheapest.as_deref(), Some("apis.ours"));
//! assert_eq!(verdict.apis["ours"].monthly.round(), 300.0);
//! # Ok::<(), cardhour::Error>(())
//! ```

mod book;
mod compare;
mod costing;
mod file;
mod hardware;
mod kinds;
mod latency;
mod offers;
mod price_lists;
mod profile;
mod recording;
mod result;
mod scaling;
mod search;
mod server;
mod shortlist;
mod traffic;
pub(crate) mod warnings;

use std::path::Path;

use indexmap::IndexMap;

pub(crate) use book::market_rent;
pub use kinds::{Kind, Part};
pub use result::{
    AlwaysOn, ApiCost, Basis, BreakEven, BusyHours, Candidate, Capacity, Crossover, Curves, Input, Latency, Map, Quote,
    Usage, Verdict, WhatIf,
};

use crate::analysis::Warning;
use crate::error::{Error, Key, Result};
use crate::files::FilesRead;
use crate::import::{GivenBy, Reading, Source, TrafficTrace, read_traffic};
use crate::scenario::serving::Prompt;
use crate::scenario::{FORMAT, Override, TomlDocument, check_hash, json_schema};
use book::{Book, entry};
use costing::Offers;
use file::TokensFile;
use hardware::Hardware;
use latency::Requests;
use offers::{ApiOffer, ServerOffers};
use profile::Profile;
use recording::Recording;
use server::Server;
use traffic::Volume;

/// A team's traffic and needs, and the prices on offer.
#[derive(Clone, Debug)]
pub struct Purchase {
    pub(crate) document: TomlDocument,
    /// The buyer's own file, and its trace.
    pub(crate) files_read: FilesRead,
    /// With the model, the card, the trace's hash and the built-in figures in use filled in.
    file: TokensFile,
    volume: Volume,
    arrivals: Profile,
    requests: Requests,
    market: Offers,
    inputs: IndexMap<String, Input>,
    warnings: Vec<Warning>,
}

impl Purchase {
    /// Reads a file, or the one inside a saved JSON result, with `overrides` applied.
    pub fn load(path: impl AsRef<Path>, overrides: &[Override]) -> Result<Self> {
        Self::resolve(TomlDocument::read(path.as_ref())?.with(overrides)?)
    }

    /// Reads a file's text. A trace's path is relative to the working directory.
    pub fn from_toml(text: &str) -> Result<Self> {
        Self::resolve(TomlDocument::parse(Path::new("tokens"), text)?)
    }

    /// A variant of this purchase.
    pub fn with(&self, overrides: &[Override]) -> Result<Self> {
        Self::resolve(self.document.clone().with(overrides)?)
    }

    /// The JSON Schema of its files, for editors.
    pub fn json_schema() -> String {
        json_schema!(TokensFile, "tokens")
    }

    pub(crate) fn name(&self) -> &str {
        self.file.name.as_deref().unwrap_or_default()
    }

    pub(crate) fn currency(&self) -> &str {
        self.file.currency.as_deref().unwrap_or(book::DOLLAR)
    }

    pub(crate) fn from_flags(overrides: &[Override]) -> Result<Self> {
        let empty = TomlDocument::parse(Path::new("the command line"), &format!("format = {FORMAT}"))?;
        Self::resolve(empty.with(&[Override::new(Key::of(&["name"]), "Where to run tokens")])?.with(overrides)?)
    }

    pub(crate) fn resolve(document: TomlDocument) -> Result<Self> {
        if document.table().contains_key("pools") {
            let error = Error::new("this is a fleet's scenario, not a buyer's file").help("give it to `cardhour run`");
            return Err(document.locate(error));
        }
        Self::read(document.deserialize()?, &document).map_err(|error| document.locate(error))
    }

    fn read(mut file: TokensFile, document: &TomlDocument) -> Result<Self> {
        if file.currency.as_ref().is_some_and(|currency| currency.chars().count() > 8) {
            return Err(Key::default().fault("currency", "this is too long").help("use a symbol such as \"€\""));
        }
        file.name.get_or_insert_with(|| document.path.file_stem().unwrap_or_default().to_string_lossy().into_owned());
        hardware::resolve_names(&mut file, document)?;
        hardware::check_card_kept(&file, document)?;
        server::check(&file)?;
        let price_lists = price_lists::adopt(&mut file, document)?;
        let cards = hardware::cards_to_try(&mut file)?;
        let trace = read_trace(&mut file, document)?;
        let recording = trace.as_ref().map(|(name, trace)| Recording::new(name, &trace.rows)).transpose()?;

        let mut book = Book::new(&file, None);
        let volume = Volume::read(&file, &mut book, recording.as_ref())?;
        let hardware = Hardware::all(&file, &cards, volume.prompt)?;
        // Servers differ little in how they weigh one request against another, so the fastest does it for all.
        let fastest =
            hardware.iter().max_by(|a, b| a.output_per_s(volume.prompt).total_cmp(&b.output_per_s(volume.prompt)));
        let timing = fastest.map(|hardware| (hardware.replica.coefficients, hardware.batch(volume.prompt)));
        let arrivals = traffic::arrivals(&file, &mut book, recording.as_ref(), |request| {
            timing.map_or(request.output, |(timing, batch)| 1.0 / timing.requests_per_s(batch, request))
        })?;
        let requests = Requests::new(&file, &volume, recording.as_ref(), &arrivals);
        let hardware = requests.within_targets(&file, &mut book, hardware)?;
        let servers = read_servers(&file, &mut book, &hardware, &cards, volume.prompt)?;
        let hosted = [(Kind::Serverless, &file.serverless), (Kind::Managed, &file.managed)];
        let market = Offers {
            prompt: volume.prompt,
            needs: file.needs,
            apis: ApiOffer::read_all(&file, &mut book, &volume)?,
            shortlists: shortlist::shortlists(&servers, file.needs),
            servers,
            resident: hosted
                .into_iter()
                .filter(|(_, hosted)| hosted.data_residency == Some(true))
                .map(|(kind, _)| kind)
                .collect(),
        };
        check_priced(&file, &market)?;

        let Book { used, inputs, .. } = book;
        let traced = recording
            .iter()
            .zip(&trace)
            .flat_map(|(recorded, (_, trace))| recording::warnings(recorded, trace, &volume));
        let warnings: Vec<Warning> = traced.collect();
        file.built_in = used;
        let mut files_read = FilesRead::default().with_files([&document.path]).with_files(price_lists);
        if let Some((path, (_, trace))) = file.traffic.trace.as_ref().zip(trace.as_ref()) {
            files_read = files_read.with_trace(Path::new(path), &trace.sha256, trace.piped_bytes.clone());
        }
        Ok(Self { document: document.clone(), files_read, file, volume, arrivals, requests, market, inputs, warnings })
    }
}

/// Each server with its own card's prices. `book` keeps the rents of all the `cards`, so that a saved result searches
/// the same ones.
fn read_servers<'a>(
    file: &'a TokensFile,
    book: &mut Book<'a>,
    hardware: &[(Hardware, f64)],
    cards: &[String],
    prompt: Prompt,
) -> Result<Vec<ServerOffers>> {
    let mut servers = Vec::new();
    if file.server.model.is_none() {
        let mut own = Book::new(file, file.server.card.as_deref());
        let server = Server::stated(file, &mut own, prompt)?;
        servers.extend(server.map(|server| ServerOffers::read(file, &mut own, server)).transpose()?);
        book.keep_used(own.used);
    }
    for card in cards {
        let mut own = Book::new(file, Some(card));
        for (hardware, max_utilization) in hardware.iter().filter(|(hardware, _)| hardware.card == *card) {
            let server = Server::on(hardware.clone(), *max_utilization, file, &mut own, prompt)?;
            servers.push(ServerOffers::read(file, &mut own, server)?);
        }
        own.number(entry!(file.server.rent_per_card_hour))?;
        book.keep_used(own.used);
    }
    Ok(servers)
}

/// Gives its file's name too. The file keeps its whole path and its hash, so that a saved result finds it again.
fn read_trace(file: &mut TokensFile, document: &TomlDocument) -> Result<Option<(String, TrafficTrace)>> {
    let key = Key::of(&["traffic"]);
    let traffic = &mut file.traffic;
    let Some(written) = &mut traffic.trace else { return Ok(None) };
    let path = document.beside(written);
    let reading = Reading { given_by: GivenBy::KeysOrFlags, ..traffic.read.clone().unwrap_or_default() };
    let trace = document
        .read_table(written)
        .and_then(|table| read_traffic(&Source::open(table, &reading)?, &reading))
        .map_err(|error| error.at(key.and("trace")))?;
    check_hash(&key, written, &mut traffic.trace_sha256, &trace.sha256)?;
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    *written = crate::files::absolute(&path).to_string_lossy().into_owned();
    Ok(Some((name, trace)))
}

fn check_priced(file: &TokensFile, market: &Offers) -> Result<()> {
    let key = Key::of(&["server"]);
    let is_unpriced = |offers: &ServerOffers| offers.hires.keys().all(|kind| *kind == Kind::SpotBatch);
    match &market.servers[..] {
        [] if market.apis.is_empty() || file.server.cards.is_some() || file.server.rent_per_card_hour.is_some() => {
            Err(key.fault("output_tokens_per_s", "neither a model nor a server's throughput is given").help(
                "give a model, as in --model llama-3.3-70b, or give this key or --throughput. To compare only APIs, describe no server",
            ))
        }
        servers if market.apis.is_empty() && servers.iter().all(is_unpriced) => {
            Err(key.fault("rent_per_card_hour", "there are no prices to compare").help("give this key or --rent"))
        }
        _ => Ok(()),
    }
}
