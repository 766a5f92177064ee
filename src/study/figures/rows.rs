//! From one row a replication to a figure.

use crate::study::estimate::{Estimate, Sample};

/// The values that a figure can take.
#[derive(Clone, Copy)]
pub(crate) enum Bounds {
    Any,
    Amount,
    Share,
    /// Each replication gives 0 or 1.
    Probability,
}

impl Bounds {
    pub(crate) fn estimate(self, samples: &[Sample]) -> Option<Estimate> {
        let estimate = Estimate::of(samples)?;
        Some(match self {
            Self::Any => estimate,
            Self::Amount => estimate.within(0.0, f64::MAX),
            Self::Share => estimate.within(0.0, 1.0),
            Self::Probability => estimate.as_probability(samples.len()),
        })
    }
}

pub(super) type Summarize<'a, T> = &'a dyn Fn(Bounds, Vec<Sample>) -> T;

/// One row for each replication, and the way to make a figure of them.
pub(super) struct Rows<'a, R, T> {
    pub(super) rows: Vec<R>,
    pub(super) summarize: Summarize<'a, T>,
}

impl<'a, R: Copy, T> Rows<'a, R, T> {
    pub(super) fn map<S>(&self, part: impl Fn(R) -> S) -> Rows<'a, S, T> {
        Rows { rows: self.rows.iter().copied().map(part).collect(), summarize: self.summarize }
    }

    pub(super) fn figure(&self, bounds: Bounds, sample: impl Fn(R) -> Sample) -> T {
        (self.summarize)(bounds, self.rows.iter().copied().map(sample).collect())
    }

    pub(super) fn amount(&self, value: impl Fn(R) -> f64) -> T {
        self.figure(Bounds::Amount, |row| Sample::plain(value(row)))
    }

    pub(super) fn count(&self, value: impl Fn(R) -> u64) -> T {
        self.amount(|row| value(row) as f64)
    }

    pub(super) fn ratio(&self, numerator: impl Fn(R) -> f64, denominator: impl Fn(R) -> f64) -> T {
        self.figure(Bounds::Amount, |row| Sample::ratio(numerator(row), denominator(row)))
    }

    pub(super) fn share(&self, part: impl Fn(R) -> f64, whole: impl Fn(R) -> f64) -> T {
        self.figure(Bounds::Share, |row| Sample::ratio(part(row), whole(row)))
    }

    pub(super) fn if_known(&self, bounds: Bounds, value: impl Fn(R) -> Option<f64>) -> T {
        self.figure(bounds, |row| value(row).map_or(Sample::NONE, Sample::plain))
    }
}
