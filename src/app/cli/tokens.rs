//! `cardhour tokens`. Each flag is short for a key of the file.

use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::reading::ReadingFlags;
use crate::analysis::buy::Purchase;
use crate::app::Command;
use crate::error::{Key, Result};
use crate::scenario::catalog::{Quantization, config_path};
use crate::scenario::{Override, parse_value};
use crate::units::{Amount, Count, Duration, Quantity, Rate, Share};

#[derive(clap::Args)]
#[command(after_help = "To begin: cardhour tokens --model llama-3.3-70b --input 300M --output 100M")]
pub(super) struct Args {
    /// A file of traffic and prices, or a saved result.json to repeat; flags change it
    file: Option<PathBuf>,
    /// Change any key, as in extras.engineer_per_hour=150; the value `none` removes it
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Also show each option's parts and method, and every input with its source
    #[arg(long)]
    details: bool,
    /// Also write JSON, CSVs, charts and report.html here
    #[arg(long, value_name = "DIR")]
    pub(super) out: Option<PathBuf>,
    #[command(flatten)]
    traffic: TrafficFlags,
    #[command(flatten)]
    offers: OfferFlags,
    #[command(flatten)]
    needs: NeedFlags,
    #[command(flatten)]
    reading: ReadingFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Traffic")]
struct TrafficFlags {
    /// Input tokens a month, as in 300M. This flag and the next three also take a rate, as in 10M/day
    #[arg(long, value_name = "COUNT", value_parser = monthly)]
    input: Option<Value>,
    /// Output tokens a month
    #[arg(long, value_name = "COUNT", value_parser = monthly)]
    output: Option<Value>,
    /// Input and output tokens together [default: three in for each one out]
    #[arg(long, value_name = "COUNT", value_parser = monthly)]
    tokens: Option<Value>,
    /// Requests a month
    #[arg(long, value_name = "COUNT", value_parser = monthly)]
    requests: Option<Value>,
    /// Tokens in a mean request, as in 3000/1000
    #[arg(long, value_name = "IN/OUT", value_parser = pair::<Count>)]
    request_size: Option<[f64; 2]>,
    /// The share of input that repeats an earlier prompt
    #[arg(long, value_name = "SHARE", value_parser = checked::<Share>)]
    cached: Option<Value>,
    /// The share of requests that can wait a day
    #[arg(long, value_name = "SHARE", value_parser = checked::<Share>)]
    batch: Option<Value>,
    /// How load varies by hour: flat, daily, office-hours, nights, weekends, nights-and-weekends, or a list of 24 or 168 weights [default: daily]
    #[arg(long, conflicts_with = "trace")]
    shape: Option<String>,
    /// Flatten or sharpen the load until its peak is this many times its mean
    #[arg(long, value_name = "FACTOR", value_parser = checked::<Amount>)]
    peak: Option<Value>,
    /// A table of requests or of rates, which gives whatever else is not stated
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Servers and prices")]
struct OfferFlags {
    /// A name from `cardhour models`, or the path of a Hugging Face config.json
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// A name from `cardhour cards` [default: the best for each option]
    #[arg(long, value_name = "NAME")]
    card: Option<String>,
    /// Cards in one server [default: the best of 1, 2, 4 and 8]
    #[arg(long, value_name = "N")]
    cards: Option<u32>,
    /// The precision of the weights: fp16, fp8 or fp4
    #[arg(long, value_name = "KIND", value_parser = super::choices::quantization)]
    quantization: Option<Quantization>,
    /// Other precisions of the weights that the search may choose, as in fp8,fp4
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = super::choices::quantization)]
    allow_quantization: Vec<Quantization>,
    /// The precision of the KV cache [default: fp16]
    #[arg(long, value_name = "KIND", value_parser = super::choices::quantization)]
    kv_cache: Option<Quantization>,
    /// The longest that 99% of requests may wait for their first token at the peak, as in 2s
    #[arg(long, value_name = "TIME", value_parser = checked::<Duration>)]
    time_to_first_token: Option<Value>,
    /// The longest that half of the requests may wait for their first token at the peak
    #[arg(long, value_name = "TIME", value_parser = checked::<Duration>)]
    median_time_to_first_token: Option<Value>,
    /// The longest time from one token to the next, as in 50ms
    #[arg(long, value_name = "TIME", value_parser = checked::<Duration>)]
    time_per_token: Option<Value>,
    /// One server's output tokens a second at full load, in place of the model's
    #[arg(long, value_name = "COUNT", value_parser = checked::<Count>)]
    throughput: Option<Value>,
    /// The request size at which --throughput was measured, as in 1000/1000
    #[arg(long, value_name = "IN/OUT", value_parser = pair::<Count>)]
    measured_at: Option<[f64; 2]>,
    /// The price of renting one card for an hour, on demand
    #[arg(long, value_name = "PRICE", value_parser = checked::<Amount>)]
    rent: Option<Value>,
    /// A price list in place of the built-in prices: litellm's, SkyPilot's or gpu-rental-prices'; repeat it for others
    #[arg(long, value_name = "FILE")]
    prices: Vec<PathBuf>,
    /// Spare servers, beyond those that the load needs [default: 1]
    #[arg(long, value_name = "N")]
    spares: Option<u32>,
    /// An API's prices per million tokens, as in ours=0.10/0.32; repeat it for others
    #[arg(long, value_name = "NAME=IN/OUT", value_parser = api)]
    api: Vec<(String, [f64; 2])>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Needs, which rule options out")]
struct NeedFlags {
    /// The model is your own fine-tune
    #[arg(long)]
    private_model: bool,
    /// Prompts must stay in a region of your choice
    #[arg(long)]
    data_residency: bool,
    /// You have promised answers within a time
    #[arg(long)]
    latency_contract: bool,
    /// Nobody will mend a server at night
    #[arg(long)]
    nobody_on_call: bool,
}

/// As it was typed, once it is known to be a `Q`.
fn checked<Q: Quantity>(text: &str) -> std::result::Result<Value, String> {
    Q::from_text(text).map(|_| parse_value(text))
}

/// A count for a month, or a rate such as `100k/day`.
pub(in crate::app) fn monthly(text: &str) -> std::result::Result<Value, String> {
    let Some((count, unit)) = text.split_once('/').or_else(|| text.split_once(" per ")) else {
        return checked::<Count>(text);
    };
    let per_hour = Rate::from_text(&format!("1/{}", unit.trim()))?.value();
    let per_month = Rate::from_text("1/mo")?.value();
    Ok((Count::from_text(count.trim())?.0 * (per_hour / per_month)).into())
}

fn pair<Q: Quantity>(text: &str) -> std::result::Result<[f64; 2], String> {
    let (input, output) = text.split_once('/').ok_or("write the figures for input and output, with / between them")?;
    Ok([Q::from_text(input)?.value(), Q::from_text(output)?.value()])
}

fn api(text: &str) -> std::result::Result<(String, [f64; 2]), String> {
    let (name, prices) = text.rsplit_once('=').ok_or("write NAME=IN/OUT, as in ours=0.10/0.32")?;
    Ok((name.trim().to_owned(), pair::<Amount>(prices)?))
}

impl Args {
    fn overrides(&self) -> Result<Vec<Override>> {
        let Self { traffic, offers, needs, .. } = self;
        let reading = self.reading.reading()?.stated().cloned();
        let request = |sizes: [f64; 2]| {
            Table::from_iter(["input", "output"].map(String::from).into_iter().zip(sizes.map(Value::from)))
        };
        let flag = |is_given: bool| is_given.then_some(Value::from(true));
        // A path in a file is relative to that file, and one in a flag is not.
        let whole_path = |path: &Path| Value::from(crate::files::absolute(path).to_string_lossy().as_ref());
        let model = |name: &str| config_path(name).map_or_else(|| name.into(), |path| whole_path(&path));
        let list = |values: Vec<Value>| (!values.is_empty()).then(|| Value::from(values));
        let allowed = offers.allow_quantization.iter().map(|quantization| quantization.to_string().into());
        let keys = [
            (["traffic", "tokens_per_month"], traffic.tokens.clone()),
            (["server", "allow_quantizations"], list(allowed.collect())),
            (["server", "kv_cache"], offers.kv_cache.map(|quantization| quantization.to_string().into())),
            (["server", "p50_time_to_first_token"], offers.median_time_to_first_token.clone()),
            (["server", "p99_time_to_first_token"], offers.time_to_first_token.clone()),
            (["traffic", "input_per_month"], traffic.input.clone()),
            (["traffic", "output_per_month"], traffic.output.clone()),
            (["traffic", "requests_per_month"], traffic.requests.clone()),
            (["traffic", "input_per_request"], traffic.request_size.map(|size| size[0].into())),
            (["traffic", "output_per_request"], traffic.request_size.map(|size| size[1].into())),
            (["traffic", "cached_share"], traffic.cached.clone()),
            (["traffic", "batch_share"], traffic.batch.clone()),
            (["traffic", "shape"], traffic.shape.as_deref().map(parse_value)),
            (["traffic", "peak_to_mean"], traffic.peak.clone()),
            (["traffic", "trace"], traffic.trace.as_deref().map(whole_path)),
            (["traffic", "read"], reading.map(|reading| Value::try_from(reading).expect("it is a table of a file"))),
            (["server", "model"], offers.model.as_deref().map(model)),
            (["server", "card"], offers.card.as_deref().map(Value::from)),
            (["server", "cards"], offers.cards.map(Value::from)),
            (["server", "quantization"], offers.quantization.map(|quantization| quantization.to_string().into())),
            (["server", "time_per_token"], offers.time_per_token.clone()),
            (["server", "output_tokens_per_s"], offers.throughput.clone()),
            (["server", "measured_at"], offers.measured_at.map(|size| request(size).into())),
            (["server", "rent_per_card_hour"], offers.rent.clone()),
            (["server", "spares"], offers.spares.map(Value::from)),
            (["needs", "private_model"], flag(needs.private_model)),
            (["needs", "data_residency"], flag(needs.data_residency)),
            (["needs", "latency_contract"], flag(needs.latency_contract)),
            (["needs", "nobody_on_call"], flag(needs.nobody_on_call)),
        ];
        let plain = keys.into_iter().filter_map(|(key, value)| Some(Override::new(Key::of(&key), value?)));
        let prices = offers.api.iter().flat_map(|(name, prices)| {
            let keys = ["input_per_million", "output_per_million"].map(|key| Key::of(&["apis", name, key]));
            keys.into_iter().zip(*prices).map(|(key, price)| Override::new(key, price))
        });
        let lists = list(offers.prices.iter().map(|path| whole_path(path)).collect());
        let lists = lists.map(|paths| Override::new(Key::of(&["price_lists"]), paths));
        Ok(plain.chain(lists).chain(prices).chain(super::commands::parse_overrides(&self.set)?).collect())
    }

    pub(super) fn command(self) -> Result<Command> {
        let purchase = match &self.file {
            Some(path) => Purchase::load(path, &self.overrides()?),
            None => Purchase::from_flags(&self.overrides()?),
        }?;
        Ok(Command::Tokens { purchase, has_details: self.details })
    }
}
