//! What a comparison reports. Money is for a month, and volumes are output tokens at the buyer's mix.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::kinds::{Kind, Part};
use crate::analysis::Warning;

/// Every option's cost, and where the answer would change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Verdict {
    /// The version of this layout.
    pub format: u32,
    /// The version of the program.
    pub version: String,
    /// The title of the report.
    pub name: String,
    /// The symbol shown before money.
    pub currency: String,
    /// The key in `options` of the cheapest option that is not ruled out.
    pub cheapest: Option<String>,
    /// The month's tokens and requests.
    pub traffic: Usage,
    /// What one server delivers, for the cheapest option that has servers.
    pub server: Option<Capacity>,
    /// Each server that was tried and has a price, from the cheapest up.
    #[serde(default)]
    pub servers: Vec<Candidate>,
    /// Servers sized for the average load. This is not an option, since it has no room for a peak or a failure.
    pub always_on: Option<AlwaysOn>,
    /// The least that rent on demand could cost, if you paid only for hours of work.
    pub busy_hours: Option<BusyHours>,
    /// Each API against one server, by name.
    pub apis: IndexMap<String, ApiCost>,
    /// Every option that has a price, from the cheapest up. An API's key is `apis.NAME`.
    pub options: IndexMap<String, Quote>,
    /// The options that have no price, each with the key that it lacks.
    pub not_priced: IndexMap<Kind, String>,
    /// Each volume at which the cheapest option changes, from the lowest up.
    pub crossovers: Vec<Crossover>,
    /// The cheapest option under other assumptions.
    pub what_ifs: Vec<WhatIf>,
    /// What each option costs over a wide range of volumes.
    pub curves: Curves,
    /// The cheapest option at each volume and height of peak.
    pub map: Map,
    /// Each figure that was used, by its key in a file. The key of another card's price than `server`'s ends with
    /// ` of CARD`.
    pub inputs: IndexMap<String, Input>,
    /// The file with its overrides and the built-in figures that it used: enough to repeat the comparison.
    pub scenario: serde_json::Value,
    /// Reasons to read it with care.
    pub warnings: Vec<Warning>,
}

/// Successful requests and their tokens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    /// The input tokens, cached ones included.
    pub input_per_month: f64,
    /// The input tokens that repeat an earlier prompt.
    pub cached_per_month: f64,
    /// The output tokens.
    pub output_per_month: f64,
    /// The requests.
    pub requests_per_month: f64,
    /// The share of requests that can wait a day.
    pub batch_share: f64,
    /// The load in the busiest step, divided by the mean load.
    pub peak_to_mean: f64,
    /// The length of a step.
    pub step_s: f64,
}

/// One server at full load.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Capacity {
    /// The model that it serves.
    pub model: Option<String>,
    /// Its type of card.
    pub card: Option<String>,
    /// Its number of cards.
    pub cards: f64,
    /// Its throughput at full load.
    pub output_tokens_per_s: f64,
    /// For an estimate: the range that would hold eight measurements in ten.
    pub output_tokens_per_s_range: Option<[f64; 2]>,
    /// For a model: the precision of its weights.
    pub quantization: Option<String>,
    /// The precision of its KV cache.
    pub kv_cache: Option<String>,
    /// The requests that it runs at once when full.
    pub batch: Option<f64>,
    /// What the throughput rests on: `stated`, `measured` or `estimated`.
    pub basis: Basis,
    /// The output tokens that it can make in 730 hours.
    pub capacity_per_month: f64,
    /// Its rent on demand for each million output tokens, at full load.
    pub cost_per_million_output: Option<f64>,
    /// The mean load, in servers.
    pub mean_load: f64,
    /// The highest load, in servers, after the work that can wait has been moved.
    pub peak_load: f64,
}

/// One server that was tried, with the option that costs least on it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Candidate {
    /// Its cards and the precision of its weights, as in `2 x h100-80gb at fp8`.
    pub name: String,
    /// Its throughput at full load.
    pub output_tokens_per_s: f64,
    /// What that throughput rests on.
    pub basis: Basis,
    /// The cheapest option on this server.
    pub kind: Kind,
    /// Whether your needs rule out every option on it.
    pub is_ruled_out: bool,
    /// The most servers that the option holds at once, spares included.
    pub servers: f64,
    /// The monthly cost of that option.
    pub monthly: f64,
    /// How fast it answers at the peak.
    pub latency: Latency,
}

/// How a server answers at the buyer's peak, cold starts aside.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Latency {
    /// How busy a server is at the peak, not counting spares.
    pub peak_utilization: f64,
    /// The time from one output token to the next.
    pub time_per_token_s: f64,
    /// The median time to first token. It is `None` if the server is full, so that its queue has no bound.
    pub p50_time_to_first_token_s: Option<f64>,
    /// The 99th percentile of that time.
    pub p99_time_to_first_token_s: Option<f64>,
}

/// The whole servers that the mean load needs, and nothing but their hardware.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AlwaysOn {
    /// The number of servers, at least one.
    pub servers: f64,
    /// The servers' rent on demand.
    pub monthly: Option<f64>,
    /// The servers' rent if they are reserved.
    pub reserved_monthly: Option<f64>,
    /// The servers' cost if they are owned.
    pub owned_monthly: Option<f64>,
    /// The mean load, as a share of their capacity.
    pub utilization: f64,
    /// The share of the load that comes while they are full.
    pub unserved_share: f64,
}

/// Only the hours of work, at full load.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BusyHours {
    /// The server-hours of work.
    pub hours: f64,
    /// The rent of the busy hours, on demand.
    pub monthly: Option<f64>,
}

/// An API's bill, and when one server's hardware would cost no more.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ApiCost {
    /// The API's monthly cost, after discounts and with failed attempts.
    pub monthly: f64,
    /// The lowest volume at which one server's rent on demand is no more than that, if one server can make so much.
    pub break_even_output_per_month: Option<f64>,
    /// How busy that server then is.
    pub break_even_utilization: Option<f64>,
    /// The same for each way of having an always-on server. It is `None` for one that can never pay.
    pub break_even: IndexMap<Kind, Option<BreakEven>>,
}

/// Where one server's hardware costs as much as an API.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BreakEven {
    /// The output tokens a month at which the two cost the same.
    pub output_per_month: f64,
    /// How busy the server then is.
    pub utilization: f64,
}

/// One option, with everything that it costs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Quote {
    /// The option's name on the screen.
    pub name: String,
    /// The kind of option, such as `reserved`.
    pub kind: Kind,
    /// How it was costed.
    pub method: String,
    /// Its monthly cost, which is the sum of its `parts`.
    pub monthly: f64,
    /// The part of that for cards, with their power and space.
    #[serde(default)]
    pub hardware: f64,
    /// The part for engineers' time.
    #[serde(default)]
    pub labour: f64,
    /// For a model: the server that suits this option best, as in `2 x h100-80gb at fp8`.
    pub server: Option<String>,
    /// How fast that server answers at the peak. The daily batch on spot has none.
    pub latency: Option<Latency>,
    /// The cost of each successful request.
    pub per_request: f64,
    /// The cost of a million output tokens, with their input.
    pub per_million_output: f64,
    /// The parts of the cost, by name.
    pub parts: BTreeMap<Part, f64>,
    /// The reasons why you cannot use it. It is empty if you can.
    pub ruled_out: Vec<String>,
    /// The most servers that it holds at once, spares included.
    pub servers: Option<f64>,
    /// The servers' hours of work, as a share of the hours paid for.
    pub utilization: Option<f64>,
    /// The share of the load that waits for a server to start.
    pub delayed_share: f64,
    /// The key of the option that takes the rest of the work, whose cost is in `parts`.
    pub rest_to: Option<String>,
    /// The share of the work that goes to `rest_to`.
    pub rest_share: f64,
    /// The lowest volume, in output tokens a month, at which it costs no more than the cheapest API. It is `None` if it
    /// never does.
    pub beats_apis_from: Option<f64>,
}

/// A volume at which another option becomes the cheapest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Crossover {
    /// The volume, in output tokens a month.
    pub output_per_month: f64,
    /// The key of the cheapest option below that volume.
    pub from: Option<String>,
    /// The key of the cheapest option above it.
    pub to: Option<String>,
}

/// The answer with one thing changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WhatIf {
    /// The change, in words that follow "if".
    pub change: String,
    /// The key of the cheapest option then.
    pub cheapest: String,
    /// The monthly cost of the option that would be cheapest.
    pub monthly: f64,
}

/// Cost against volume.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Curves {
    /// The volumes, from the lowest up.
    pub output_per_month: Vec<f64>,
    /// Each option's cost at those volumes, by its key.
    pub monthly: IndexMap<String, Vec<f64>>,
}

/// The cheapest option over a grid.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Map {
    /// The volume of each column.
    pub output_per_month: Vec<f64>,
    /// The height of the peak in each row.
    pub peak_to_mean: Vec<f64>,
    /// The key of the cheapest option, by row and then by column.
    pub cheapest: Vec<Vec<Option<String>>>,
}

/// A figure that the comparison used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Input {
    /// The value, as a file would give it.
    pub value: serde_json::Value,
    /// What it rests on: `stated`, `measured`, `estimated`, `published` or `assumed`.
    pub basis: Basis,
    /// When it was taken.
    pub date: Option<String>,
    /// Where it comes from.
    pub source: Option<String>,
    /// Anything else that bears on it.
    pub note: Option<String>,
}

/// What a figure rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Basis {
    /// The file or a flag gave it.
    Stated,
    /// From the trace, or from measurements of this model on this hardware.
    Measured,
    /// Worked out from the model's size and the card's.
    Estimated,
    /// Built in, with a source.
    Published,
    /// Built in, with no source.
    Assumed,
}

impl std::fmt::Display for Basis {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}
