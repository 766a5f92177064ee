//! Where a fitted timing should not be trusted.

use super::points::{BenchmarkPoint, distinct};
use super::{Basis, Errors, Prediction};
use crate::analysis::{Warning, WarningKind};
use crate::text::grouped;

/// A median error above this, on rows left out, makes a poor fit.
const POOR: f64 = 0.1;
/// A row that is fitted no better than this is taken for an outlier.
const OUTLYING: f64 = 0.3;
/// Lengths within this factor are one shape, as the means of a benchmark's random prompts are.
const ALIKE: f64 = 1.25;

/// `own` is what the fit says of `points`, which it was fitted on.
pub(super) fn of_fit(points: &[BenchmarkPoint], own: &[Prediction], left_out: Errors, basis: Basis) -> Vec<Warning> {
    let is_constant = |of: fn(&BenchmarkPoint) -> f64| {
        points.iter().all(|point| (1.0 / ALIKE..ALIKE).contains(&(of(point) / of(&points[0]))))
    };
    let mut warnings = Vec::new();
    let mut warn = |applies: bool, warning_kind: WarningKind, message: &str| {
        warnings.extend(applies.then(|| Warning::new(warning_kind, message)));
    };
    let is_one_shape = is_constant(|point| point.input.max(1.0)) && is_constant(|point| point.output);
    warn(
        is_one_shape,
        WarningKind::OnePromptShape,
        "All the rows fitted have one request size, so prefill cannot be told from decoding, and the timing holds only near that size. Measure a much longer input and a much longer output too.",
    );
    warn(
        !is_one_shape && is_constant(|point| point.input.max(1.0) / point.output),
        WarningKind::OnePromptRatio,
        "Input and output are in one ratio in all the rows fitted, so the cost of prefill is a guess. Measure a long \
         input with a short output too.",
    );
    let levels = distinct(points.iter().map(|point| point.concurrency));
    warn(
        levels == 1,
        WarningKind::OneConcurrency,
        "All the rows fitted have one concurrency, so the timing holds only there. Measure a low and a high one too.",
    );
    warn(
        levels == 2,
        WarningKind::TwoConcurrencies,
        "The rows fitted have only two concurrencies, so the bend between them is assumed. Measure one between.",
    );
    warn(
        basis == Basis::Unknown,
        WarningKind::KvTokensUnknown,
        "No row filled the KV cache, and its size is not known. Give --kv-tokens, which the engine logs as it starts, \
         or else --model, --card and --cards.",
    );
    warn(
        points.iter().any(BenchmarkPoint::is_latency_only),
        WarningKind::NoThroughput,
        "Some rows give only the time per token, so their throughput is taken as the batch over that time. It reads \
         high where requests wait for a first token.",
    );
    let outliers: Vec<&Prediction> = own.iter().filter(|row| row.error.abs() > OUTLYING).collect();
    if let Some(worst) = outliers.iter().max_by(|a, b| a.error.abs().total_cmp(&b.error.abs())) {
        let [input, output, concurrency] = [worst.input_tokens, worst.output_tokens, worst.concurrency].map(grouped);
        let message = format!(
            "The fit misses {} of its own rows by over {:.0}%, and gave them little weight. The worst has {input} tokens \
             in, {output} out and a concurrency of {concurrency}.",
            outliers.len(),
            OUTLYING * 100.0
        );
        warn(true, WarningKind::Outliers, &message);
    }
    let message = format!(
        "The median error on rows left out is {:.0}%, and prices per token will be as far off. Check that all rows \
         are of one set-up, and give --kv-tokens if you know it.",
        left_out.median_error * 100.0
    );
    warn(left_out.median_error > POOR, WarningKind::PoorFit, &message);
    warnings
}
