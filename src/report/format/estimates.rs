//! An estimate's mean, its interval and its spread, in words.

use super::{UNDEFINED, percent};
use crate::analysis::Estimate;

/// Zero where the figure is undefined, as a length in a chart needs.
pub(crate) fn mean(estimate: Option<Estimate>) -> f64 {
    estimate.map_or(0.0, |estimate| estimate.mean)
}

/// The mean, or `n/a`.
pub(crate) fn shown(estimate: Option<Estimate>, show: impl Fn(f64) -> String) -> String {
    estimate.map_or(UNDEFINED.to_owned(), |estimate| show(estimate.mean))
}

/// Empty where the figure is undefined, so that a table drops a column that applies to no row.
pub(crate) fn if_known(estimate: Option<Estimate>, show: impl Fn(f64) -> String) -> String {
    estimate.map(|estimate| show(estimate.mean)).unwrap_or_default()
}

/// As [`if_known`], and also empty at zero.
pub(crate) fn unless_zero(estimate: Option<Estimate>, show: impl Fn(f64) -> String) -> String {
    if_known(estimate.filter(|estimate| estimate.mean.abs() > 1e-9), show)
}

/// The 95% interval, as a half-width where its ends would read the same.
pub(crate) fn interval(estimate: Option<Estimate>, show: &dyn Fn(f64) -> String) -> String {
    let Some(estimate) = estimate else { return UNDEFINED.to_owned() };
    if estimate.half_width() <= estimate.mean.abs() * 1e-12 {
        "same in every run".to_owned()
    } else if show(estimate.low) == show(estimate.high) {
        format!("± {}", show(estimate.half_width()).trim_start_matches('+'))
    } else {
        format!("{} to {}", show(estimate.low), show(estimate.high))
    }
}

/// From the 5th percentile of the runs to the 95th.
pub(crate) fn spread(estimate: Option<Estimate>, show: &dyn Fn(f64) -> String) -> String {
    estimate.map_or(UNDEFINED.to_owned(), |estimate| range(show(estimate.p05), show(estimate.p95)))
}

pub(crate) fn range(from: String, to: String) -> String {
    if from == to { from } else { format!("{from} to {to}") }
}

/// Such as `; $2.90 to $3.30 in nine runs of ten`. Empty where all runs read the same.
pub(crate) fn in_nine_runs(estimate: Estimate, show: &dyn Fn(f64) -> String) -> String {
    match show(estimate.p05) == show(estimate.p95) {
        true => String::new(),
        false => format!("; {} in nine runs of ten", spread(Some(estimate), show)),
    }
}

/// Such as ` (simulation noise ±0.8%)`. Empty where there is none.
pub(crate) fn noise(estimate: Estimate) -> String {
    match estimate.high > estimate.low && estimate.mean > 0.0 {
        true => format!(" (simulation noise ±{})", percent((estimate.high - estimate.mean) / estimate.mean)),
        false => String::new(),
    }
}
