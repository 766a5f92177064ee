//! `cardhour fit serving`.

use std::path::PathBuf;

use clap::value_parser;

use super::reading::ReadingFlags;
use super::{Front, prepare, save};
use crate::analysis::fit::serving::{Options, Selection, Subject, fit};
use crate::error::Result;
use crate::files::FilesRead;
use crate::report::{out, terminal};
use crate::scenario::catalog::Quantization;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Benchmarks of one replica: tables, or the results of `vllm bench serve --save-result`
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Fit only on some rows and test on the rest, as in concurrency=1,100 or input=200,5000 [default: leave each out in turn]
    #[arg(long, value_name = "KEY=VALUES")]
    fit_on: Vec<Selection>,
    /// Test on the rows of another benchmark
    #[arg(long, value_name = "FILE")]
    test: Vec<PathBuf>,
    /// Room in the KV cache, as the engine logs it [default: from rows that fill it, or else from the memory]
    #[arg(long, value_name = "TOKENS", value_parser = value_parser!(u32).range(1..))]
    kv_tokens: Option<u32>,
    /// The model: a name from `cardhour models`, or one of your own
    #[arg(long, value_name = "NAME", help_heading = MEASURED)]
    model: Option<String>,
    /// The size of a model of your own
    #[arg(long, value_name = "N", help_heading = MEASURED)]
    billion_parameters: Option<f64>,
    /// Its 2 x layers x KV heads x head size
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..), help_heading = MEASURED)]
    kv_values_per_token: Option<u32>,
    /// The card, as `cardhour cards` names it
    #[arg(long, help_heading = MEASURED)]
    card: Option<String>,
    /// The cards in the replica
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..), help_heading = MEASURED)]
    cards: Option<u32>,
    /// The precision of the weights
    #[arg(long, ignore_case = true, help_heading = MEASURED)]
    quantization: Option<Quantization>,
    /// The precision of the KV cache [default: fp16 beside fp16 weights, and else fp8]
    #[arg(long, ignore_case = true, help_heading = MEASURED)]
    kv_cache: Option<Quantization>,
    /// When it was measured [default: today]
    #[arg(long, help_heading = MEASURED)]
    date: Option<String>,
    /// Where the measurements come from [default: the files' names]
    #[arg(long, value_name = "TEXT", help_heading = MEASURED)]
    source: Option<String>,
    /// Also write JSON, CSV, the table, charts and report.html here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadingFlags,
}

const MEASURED: &str = "What was measured, where the file does not say";

impl Front {
    pub(super) fn fit_serving(&self, args: Args) -> Result<()> {
        let inputs = FilesRead::default().with_files(args.files.iter().chain(&args.test));
        let result = fit(&Options {
            files: args.files,
            reading: args.reading.reading()?,
            fit_on: args.fit_on,
            test: args.test,
            kv_tokens: args.kv_tokens.map(f64::from),
            subject: Subject {
                model: args.model,
                billion_parameters: args.billion_parameters,
                kv_values_per_token: args.kv_values_per_token.map(f64::from),
                card: args.card,
                cards: args.cards,
                quantization: args.quantization,
                kv_cache: args.kv_cache,
            },
            date: args.date,
            source: args.source,
        })?;
        let destination = prepare(args.out.as_deref(), out::fit_serving::FILES, inputs)?;
        self.show(&result, terminal::fit_serving::fit)?;
        save(destination, |destination| out::fit_serving::write(destination, &result))
    }
}
