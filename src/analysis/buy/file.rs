//! A buyer's file, as it is spelt. These comments are the schema's descriptions.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::book::{DOLLAR, PriceList};
use crate::import::Reading;
use crate::scenario::Shape;
use crate::scenario::catalog::{Card, Model, Quantization};
use crate::units::{Amount, Count, Duration, Share};

/// A team's tokens, and the places where it could run them. `cardhour tokens` reads it.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(super) struct TokensFile {
    /// The version of the file format. Write 1.
    pub(super) format: u32,
    /// A title for reports. Default: the file's name.
    pub(super) name: Option<String>,
    /// The symbol shown before sums of money. Nothing is converted, so built-in prices apply only with "$". Default:
    /// "$".
    pub(super) currency: Option<String>,
    /// When the prices in this file were taken.
    pub(super) date: Option<String>,
    /// The paths of price lists that replace the built-in prices: litellm's, SkyPilot's or gpu-rental-prices'.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) price_lists: Vec<String>,
    pub(super) traffic: Traffic,
    pub(super) needs: Needs,
    /// The APIs to compare. Adding one with a new name drops the built-in ones that are not named here. Default: the
    /// model's built-in APIs.
    pub(super) apis: IndexMap<String, Api>,
    pub(super) server: Server,
    pub(super) reserved: Reserved,
    pub(super) owned: Owned,
    pub(super) autoscaled: Autoscaled,
    /// Servers that a provider runs, and scales down to none.
    pub(super) serverless: Hosted,
    /// Servers that a provider runs and scales, always keeping one.
    pub(super) managed: Hosted,
    pub(super) spot: Spot,
    pub(super) extras: Extras,
    /// Your own language models.
    pub(super) models: IndexMap<String, Model>,
    /// Your own types of card.
    pub(super) cards: IndexMap<String, Card>,
    /// The built-in figures that a saved result used, so that it can be repeated. You need not write it.
    pub(super) built_in: PriceList,
}

impl TokensFile {
    pub(super) fn is_in_dollars(&self) -> bool {
        self.currency.as_deref().is_none_or(|currency| [DOLLAR, "USD", "US$"].contains(&currency.trim()))
    }
}

/// Your successful requests. Give a month's tokens, or its requests and their size, or a trace.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Traffic {
    /// The input tokens in a month, cached ones included.
    pub(super) input_per_month: Option<Count>,
    /// The output tokens in a month.
    pub(super) output_per_month: Option<Count>,
    /// The input and output tokens together, instead of one or both of those.
    pub(super) tokens_per_month: Option<Count>,
    /// The input tokens for each output token. It splits `tokens_per_month` if nothing else does.
    pub(super) input_per_output: Option<Amount>,
    /// The requests in a month.
    pub(super) requests_per_month: Option<Count>,
    /// The input tokens in a mean request.
    pub(super) input_per_request: Option<Count>,
    /// The output tokens in a mean request.
    pub(super) output_per_request: Option<Count>,
    /// The input and output tokens in a mean request, if nothing else gives the request size. Default: 4000.
    pub(super) tokens_per_request: Option<Count>,
    /// The share of input that repeats an earlier prompt.
    pub(super) cached_share: Option<Share>,
    /// The share of requests that can wait a day.
    pub(super) batch_share: Option<Share>,
    /// How load rises and falls through the week: a name, or a list of 24 or 168 hourly weights.
    pub(super) shape: Option<Shape>,
    /// Flattens or sharpens the shape or the trace, until its peak is this many times its mean.
    pub(super) peak_to_mean: Option<Amount>,
    /// The path of a trace of requests or of their rate, instead of `shape`. It also supplies any volume that you do
    /// not state.
    pub(super) trace: Option<String>,
    /// The SHA-256 hash that the trace must have. A file with another hash is an error.
    pub(super) trace_sha256: Option<String>,
    pub(super) read: Option<Reading>,
    /// The length of the steps in which a trace is counted. Its peak is the busiest step. Default: a minute, or one row
    /// of rates up to an hour; longer past 45,000 steps.
    pub(super) step: Option<Duration>,
}

/// Requirements that rule some options out.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(super) struct Needs {
    /// Whether the model is your own fine-tune.
    pub(super) private_model: bool,
    /// Whether prompts must stay in a region of your choice.
    pub(super) data_residency: bool,
    /// Whether you have promised answers within a time.
    pub(super) latency_contract: bool,
    /// Whether you lack anyone to mend a server at night.
    pub(super) nobody_on_call: bool,
}

/// A provider that bills by the token.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Api {
    /// The price of a million input tokens that are not cached.
    pub(super) input_per_million: Option<Amount>,
    /// The price of a million cached input tokens. Default: `input_per_million`.
    pub(super) cached_per_million: Option<Amount>,
    /// The price of a million output tokens.
    pub(super) output_per_million: Option<Amount>,
    /// What these prices are multiplied by for requests that can wait a day. Default: 1.
    pub(super) batch_factor: Option<Amount>,
    /// The share of attempts that are billed but fail, and are made again.
    pub(super) failure_share: Option<Share>,
    /// Whether the API serves your fine-tune at these prices.
    pub(super) private_model: Option<bool>,
    /// Whether the API keeps prompts in your region.
    pub(super) data_residency: Option<bool>,
    /// Whether the API promises the latency that you need.
    pub(super) latency_contract: Option<bool>,
    /// When its prices were taken. Default: the file's `date`.
    pub(super) date: Option<String>,
    /// Where its prices come from.
    pub(super) source: Option<String>,
}

/// One replica of the model, however it is paid for.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Server {
    /// A name from `cardhour models` or from this file's `models`, or the path of a Hugging Face `config.json`.
    pub(super) model: Option<String>,
    /// The type of card: a name from `cardhour cards`. Default: the best for each option; with a stated price or speed,
    /// that of the model's first timing, or else "h100-80gb".
    pub(super) card: Option<String>,
    /// The number of cards in a server. Default: the best of 1, 2, 4 and 8.
    pub(super) cards: Option<u32>,
    /// The precision of the weights. Default: the model's usual one.
    pub(super) quantization: Option<Quantization>,
    /// Other precisions of the weights that the search may choose. They change the model's answers.
    pub(super) allow_quantizations: Option<Vec<Quantization>>,
    /// The precision of the KV cache. Default: the model's usual one, which for a built-in model is "fp16".
    pub(super) kv_cache: Option<Quantization>,
    /// The time within which half of the requests must get their first token, at the peak. It limits how busy a server
    /// may be.
    pub(super) p50_time_to_first_token: Option<Duration>,
    /// The time within which 99% of the requests must get their first token, at the peak.
    pub(super) p99_time_to_first_token: Option<Duration>,
    /// The longest time allowed from one output token to the next. It limits the batch.
    pub(super) time_per_token: Option<Duration>,
    /// Your own measurement of one server's throughput at full load, instead of the model's.
    pub(super) output_tokens_per_s: Option<Count>,
    /// The request size at which that was measured.
    pub(super) measured_at: Option<Request>,
    /// The share of attempts that fail, and are made again.
    pub(super) failure_share: Option<Share>,
    /// The rent of one card on demand. Default: the card's built-in rent.
    pub(super) rent_per_card_hour: Option<Amount>,
    /// The servers that you run beyond those that the load needs.
    pub(super) spares: Option<u32>,
    /// How busy always-on servers may be at the peak, not counting spares. Default: "100%", or "80%" with
    /// `latency_contract`.
    pub(super) target_utilization: Option<Share>,
    /// The time from renting a server to its first answer. You pay for it.
    pub(super) cold_start: Option<Duration>,
}

/// Tokens in one request.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Request {
    /// The input tokens in a request.
    pub(super) input: Count,
    /// The output tokens in a request.
    pub(super) output: Count,
}

/// Servers rented for a year or more. Give a rent or a discount.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Reserved {
    /// The rent of one reserved card.
    pub(super) rent_per_card_hour: Option<Amount>,
    /// The discount off the rent on demand.
    pub(super) discount: Option<Share>,
}

/// Servers that you buy. Each figure is one card's share of its node.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Owned {
    /// The purchase price. Default: built in for the H100 only.
    pub(super) capex_per_card: Option<Amount>,
    /// The time over which the purchase price is repaid.
    pub(super) life: Option<Duration>,
    /// The yearly return that the money must earn, compounded monthly.
    pub(super) cost_of_capital: Option<Share>,
    /// The power drawn when idle. Default: built in for each card.
    pub(super) idle_kw_per_card: Option<Amount>,
    /// The power drawn at full load. Default: built in for each card.
    pub(super) peak_kw_per_card: Option<Amount>,
    /// Power usage effectiveness: the building's power divided by the servers' power.
    pub(super) pue: Option<Amount>,
    /// The price of electricity.
    pub(super) energy_per_kwh: Option<Amount>,
    /// The monthly cost of space and hardware support. Default: built in for each card.
    pub(super) hosting_per_card_month: Option<Amount>,
}

/// Servers rented on demand, whose number follows the load.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Autoscaled {
    /// How busy the autoscaler aims to keep each server.
    pub(super) target_utilization: Option<Share>,
    /// How long it keeps a server that it no longer needs.
    pub(super) scale_down_after: Option<Duration>,
}

/// Servers that a provider runs and scales. Serverless ones scale to zero; a managed endpoint keeps one.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Hosted {
    /// What the provider charges for one card. Default: built in for some cards.
    pub(super) rent_per_card_hour: Option<Amount>,
    /// How busy the provider aims to keep each server.
    pub(super) target_utilization: Option<Share>,
    /// The time that a server takes to start. You pay for it.
    pub(super) cold_start: Option<Duration>,
    /// How long the provider keeps a server that it no longer needs.
    pub(super) scale_down_after: Option<Duration>,
    /// Whether the provider keeps prompts in your region.
    pub(super) data_residency: Option<bool>,
}

/// Spot servers, rented once a day for the requests that can wait. Give a rent or a discount.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Spot {
    /// The rent of one card on spot.
    pub(super) rent_per_card_hour: Option<Amount>,
    /// The discount off the rent on demand.
    pub(super) discount: Option<Share>,
    /// The mean time until the provider takes a server back.
    pub(super) interrupted_every: Option<Duration>,
    /// The work that each interruption loses, on top of a cold start.
    pub(super) lost_work: Option<Duration>,
}

/// What servers cost besides their cards.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Extras {
    /// The engineers' time that servers take if you keep them running yourself.
    pub(super) engineer_hours_per_month: Option<Amount>,
    /// The engineers' time that the daily batch on spot takes. Default: a fifth of `engineer_hours_per_month`.
    pub(super) batch_engineer_hours_per_month: Option<Amount>,
    /// The engineers' time that serverless or a managed endpoint takes.
    pub(super) hosted_engineer_hours_per_month: Option<Amount>,
    /// The cost of an engineer's hour.
    pub(super) engineer_per_hour: Option<Amount>,
    /// The storage for weights, images and logs.
    pub(super) storage_gb: Option<Amount>,
    /// The price of that storage.
    pub(super) storage_per_gb_month: Option<Amount>,
    /// The bytes that cross the network for each token, in or out.
    pub(super) bytes_per_token: Option<Amount>,
    /// The price of that traffic.
    pub(super) transfer_per_gb: Option<Amount>,
}
