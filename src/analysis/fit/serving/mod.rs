//! Calibrates a replica's timing from a benchmark, and tries it on rows that the fit has not seen.

pub(crate) mod delivery;
mod points;
mod regression;
mod room;
mod subject;
mod warnings;

use std::path::PathBuf;

use serde::Serialize;

pub(crate) use points::Selection;
pub(crate) use room::Basis;
pub(crate) use subject::MeasuredSetup;

use crate::analysis::{InputFile, Warning};
use crate::error::Result;
use crate::import::Reading;
use crate::scenario::FORMAT;
use crate::scenario::catalog::Timing;
use crate::scenario::serving::Coefficients;
use crate::units::Amount;
use crate::units::median;
use points::{Benchmark, BenchmarkPoint};

/// Four coefficients need as many rows.
const MIN_POINTS: usize = 4;

/// What to fit, and how to test it.
pub(crate) struct Options {
    pub(crate) files: Vec<PathBuf>,
    pub(crate) reading: Reading,
    /// Only rows that meet all of these are fitted on, and the rest test the fit.
    pub(crate) fit_on: Vec<Selection>,
    /// Benchmarks whose rows only test the fit.
    pub(crate) test: Vec<PathBuf>,
    pub(crate) kv_tokens: Option<f64>,
    pub(crate) subject: MeasuredSetup,
    /// When the benchmark was measured.
    pub(crate) date: String,
    pub(crate) source: Option<String>,
}

/// A fitted timing with its errors. It serializes as `cardhour fit serving --json` prints it.
#[derive(Debug, Serialize)]
pub(crate) struct ServingFit {
    format: u32,
    version: &'static str,
    /// The benchmarks that were read.
    pub(crate) files: Vec<InputFile>,
    /// The model's name.
    pub(crate) model: String,
    /// The fitted timing. Its `card` is empty, and its `cards` 0, if they are not known.
    pub(crate) timing: Timing,
    /// The tokens that the KV cache has room for.
    pub(crate) kv_tokens: Option<f64>,
    /// How that room was found.
    pub(crate) kv_tokens_basis: Basis,
    /// The rows read from the benchmarks.
    pub(crate) rows_read: usize,
    /// The error on the rows that were fitted, after repeated rows were merged.
    pub(crate) fitted: Errors,
    /// The error on rows that the fit did not see.
    pub(crate) left_out: Errors,
    /// How rows were left out: `cross_validation` for each in turn, or `holdout` for those that you chose.
    pub(crate) method: Method,
    /// Each row, beside its prediction.
    pub(crate) rows: Vec<Prediction>,
    /// The `[models.NAME]` table, as text for a scenario.
    pub(crate) toml: String,
    pub(crate) warnings: Vec<Warning>,
}

/// How rows were left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Method {
    /// Each in its turn.
    CrossValidation,
    /// The rows that the user chose to leave out.
    Holdout,
}

/// In throughput, as shares of what was measured.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Errors {
    /// The number of rows.
    pub(crate) rows: usize,
    /// The median error in throughput, as a share.
    pub(crate) median_error: f64,
    /// The largest error in throughput, as a share.
    pub(crate) worst_error: f64,
}

/// One row, measured and predicted.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Prediction {
    /// The input tokens in a request.
    pub(crate) input_tokens: f64,
    /// The output tokens in a request.
    pub(crate) output_tokens: f64,
    /// The requests in flight.
    pub(crate) concurrency: f64,
    /// The concurrency, or the requests that the KV cache has room for if those are fewer.
    pub(crate) batch: f64,
    /// The measured output tokens a second.
    pub(crate) measured_output_per_s: f64,
    /// The predicted output tokens a second.
    pub(crate) predicted_output_per_s: f64,
    /// The prediction's error, as a share of the measurement.
    pub(crate) error: f64,
    /// Whether it was predicted by a fit that had not seen it.
    pub(crate) left_out: bool,
}

pub(crate) fn fit(options: &Options) -> Result<ServingFit> {
    let benchmark = Benchmark::read(options)?;
    let (fitted, mut tested): (Vec<BenchmarkPoint>, Vec<BenchmarkPoint>) =
        benchmark.points.iter().partition(|point| options.fit_on.iter().all(|selection| selection.holds_for(point)));
    if fitted.len() < MIN_POINTS {
        return Err(benchmark.too_few(fitted.len()));
    }
    let Benchmark { test_points, files, rows_read, subject, kv_tokens: stated, mut warnings, .. } = benchmark;
    tested.extend(test_points);
    let by_memory = subject.kv_tokens_by_memory();
    let calibrate = |points: &[BenchmarkPoint]| {
        let (kv_tokens, basis) = room::kv_tokens(points, stated, by_memory);
        (regression::calibrate(points, kv_tokens), kv_tokens, basis)
    };
    let (coefficients, kv_tokens, basis) = calibrate(&fitted);
    let coefficients = rounded(coefficients);
    let predict = |points: &[BenchmarkPoint], left_out: bool| -> Vec<Prediction> {
        points
            .iter()
            .map(|point| Prediction::new(point, kv_tokens, point.error(&coefficients, kv_tokens), left_out))
            .collect()
    };
    let own = predict(&fitted, false);
    let (method, rows) = if tested.is_empty() {
        let errors = regression::cross_validate(&fitted, |kept| {
            let (coefficients, kv_tokens, _) = calibrate(kept);
            move |point: &BenchmarkPoint| point.error(&coefficients, kv_tokens)
        });
        let rows = fitted.iter().zip(errors).map(|(point, error)| Prediction::new(point, kv_tokens, error, true));
        (Method::CrossValidation, rows.collect())
    } else {
        (Method::Holdout, [own.clone(), predict(&tested, true)].concat())
    };
    let left_out = Errors::of(rows.iter().filter(|row| row.left_out));
    let source = options.source.clone().unwrap_or_else(|| {
        let names = options.files.iter().map(|path| path.file_name().unwrap_or_default().to_string_lossy());
        format!("Fitted to {}", crate::text::listed(names).replace('`', ""))
    });
    let inputs = || fitted.iter().map(|point| point.input.round() as u32);
    let timing = Timing {
        date: Some(options.date.clone()),
        source: Some(source),
        kv_tokens: (!matches!(basis, Basis::Memory | Basis::Unknown)).then_some(Amount(kv_tokens.round())),
        largest_batch: fitted.iter().map(|point| point.batch(kv_tokens).ceil() as u32).max(),
        input_range: inputs().min().zip(inputs().max()).map(Into::into),
        ..subject.timing(coefficients)
    };
    warnings.extend(warnings::of_fit(&fitted, &own, left_out, basis));
    warnings.extend(subject.gaps());
    Ok(ServingFit {
        format: FORMAT,
        version: env!("CARGO_PKG_VERSION"),
        files,
        model: subject.name(),
        toml: subject.table(&timing),
        timing,
        kv_tokens: kv_tokens.is_finite().then_some(kv_tokens.round()),
        kv_tokens_basis: basis,
        rows_read,
        fitted: Errors::of(own.iter()),
        left_out,
        method,
        rows,
        warnings,
    })
}

/// To the four digits that are written, and at least the least step that a scenario takes.
fn rounded(coefficients: Coefficients) -> Coefficients {
    let round = |ms: f64| if ms < 1e-9 { 0.0 } else { format!("{ms:.3e}").parse().unwrap_or(ms) };
    Coefficients {
        step_ms: round(coefficients.step_ms.max(1e-3)),
        per_request_ms: round(coefficients.per_request_ms),
        per_root_request_ms: round(coefficients.per_root_request_ms),
        per_thousand_tokens_ms: round(coefficients.per_thousand_tokens_ms),
        prefill_ms: round(coefficients.prefill_ms),
    }
}

impl Prediction {
    fn new(point: &BenchmarkPoint, kv_tokens: f64, error: f64, left_out: bool) -> Self {
        let batch = point.batch(kv_tokens);
        let measured_output_per_s = batch / point.time_per_token_ms(batch) * 1000.0;
        Self {
            input_tokens: point.input,
            output_tokens: point.output,
            concurrency: point.concurrency,
            batch,
            measured_output_per_s,
            predicted_output_per_s: measured_output_per_s * (1.0 + error),
            error,
            left_out,
        }
    }
}

impl Errors {
    fn of<'a>(rows: impl Iterator<Item = &'a Prediction>) -> Self {
        let errors: Vec<f64> = rows.map(|row| row.error.abs()).collect();
        Self {
            rows: errors.len(),
            worst_error: errors.iter().copied().fold(0.0, f64::max),
            median_error: median(errors).unwrap_or(0.0),
        }
    }
}
