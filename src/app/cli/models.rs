//! `cardhour models`.

use crate::analysis::fit::serving::delivery::Query;
use crate::app::Command;
use crate::scenario::catalog::Quantization;
use crate::scenario::serving::{Caps, Prompt};
use crate::units::{Duration, Quantity};

#[derive(clap::Args)]
pub(super) struct Args {
    /// One model to show in full: its name, or the path of its Hugging Face config.json
    name: Option<String>,
    /// Input tokens in a request, cached ones included
    #[arg(long, value_name = "TOKENS", default_value_t = 1000)]
    input: u32,
    /// The part of the input that is cached
    #[arg(long, value_name = "TOKENS", default_value_t = 0)]
    cached: u32,
    /// Tokens in an answer
    #[arg(long, value_name = "TOKENS", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..))]
    output: u32,
    /// Keep the batch small enough to give a token this often, as in 0.05s
    #[arg(long, value_name = "TIME", value_parser = Duration::from_text)]
    time_per_token: Option<Duration>,
    /// The most requests in a batch [default: as many as the KV cache holds]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_batch: Option<u32>,
    /// Put a replica on this card [default: those that were measured]
    #[arg(long)]
    card: Option<String>,
    /// Give a replica this many cards
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1024))]
    cards: Option<u32>,
    /// The precision of the weights: fp16, fp8 or fp4
    #[arg(long, value_parser = super::choices::quantization)]
    quantization: Option<Quantization>,
    /// The precision of the KV cache [default: fp16, but a list of timings shows each as it was measured]
    #[arg(long, value_parser = super::choices::quantization)]
    kv_cache: Option<Quantization>,
}

impl Args {
    pub(super) fn command(self) -> Command {
        Command::Models(Query {
            model: self.name,
            prompt: Prompt { input: self.input.into(), cached: self.cached.into(), output: self.output.into() },
            caps: Caps { max_batch: self.max_batch, time_per_token_s: self.time_per_token.map(Quantity::value) },
            card: self.card,
            cards: self.cards,
            quantization: self.quantization,
            kv_cache: self.kv_cache,
        })
    }
}
