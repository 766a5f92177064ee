//! From one row a replication to a figure.

use std::rc::Rc;

use crate::analysis::Weights;
use crate::analysis::estimate::{BadRuns, Estimate, Sample, Tail};
use crate::engine::sim::Ledger;

/// The values that a figure can take.
#[derive(Clone, Copy)]
pub(crate) enum Bounds {
    Any,
    Amount,
    Share,
    /// A share of work that was served or refused, which a rare bad run can move.
    ServiceLevel,
    /// Each replication gives 0 or 1.
    Probability,
}

/// One figure in each replication, and in the stress run if there was one.
pub(crate) struct Samples {
    pub(crate) runs: Vec<Sample>,
    stress_run: Option<Sample>,
}

impl Bounds {
    pub(crate) fn estimate(self, Samples { runs, stress_run }: Samples) -> Option<Estimate> {
        let bad_runs = BadRuns { stress_run, always_matter: matches!(self, Self::ServiceLevel) };
        match self {
            Self::Any => Estimate::of(&runs),
            Self::Amount => Some(Estimate::of_skewed(&runs, Tail::AboveZero, bad_runs)?.within(0.0, f64::MAX)),
            Self::Share | Self::ServiceLevel => {
                let is_large = runs.iter().map(|run| 2.0 * run.numerator - run.denominator).sum::<f64>() > 0.0;
                let tail = if is_large { Tail::BelowOne } else { Tail::AboveZero };
                Some(Estimate::of_skewed(&runs, tail, bad_runs)?.within(0.0, 1.0))
            }
            Self::Probability => Some(Estimate::of(&runs)?.as_probability(runs.len())),
        }
    }
}

pub(super) type Summarize<'a, T> = &'a dyn Fn(Bounds, Samples) -> T;

/// One row for each replication and one for the stress run, and the way to make a figure of them.
pub(super) struct Replications<'a, R, T> {
    pub(super) rows: Vec<R>,
    stress_row: Option<R>,
    weights: Rc<Weights>,
    summarize: Summarize<'a, T>,
}

impl<'a, 'l, T> Replications<'a, &'l Ledger, T> {
    pub(super) fn of(ledgers: &'l [Ledger], summarize: Summarize<'a, T>) -> Self {
        let stress_row = ledgers.iter().find_map(|ledger| ledger.stress_run.as_deref());
        Self { rows: ledgers.iter().collect(), stress_row, weights: Weights::of_window(ledgers).into(), summarize }
    }
}

impl<'a, R, T> Replications<'a, R, T> {
    /// For figures that no stress run bears on.
    pub(super) fn of_each(rows: impl Iterator<Item = R>, summarize: Summarize<'a, T>) -> Self {
        Self { rows: rows.collect(), stress_row: None, weights: Rc::default(), summarize }
    }

    pub(super) fn weighted(self, weights: Rc<Weights>) -> Self {
        Self { weights, ..self }
    }

    /// As [`Self::map`], for rows that cannot be copied.
    pub(super) fn borrow<'r, S>(&'r self, part: impl Fn(&'r R) -> S) -> Replications<'a, S, T> {
        let rows = self.rows.iter().map(&part).collect();
        let stress_row = self.stress_row.as_ref().map(part);
        Replications { rows, stress_row, weights: Rc::clone(&self.weights), summarize: self.summarize }
    }

    pub(super) fn by_reference(&self) -> Replications<'a, &R, T> {
        self.borrow(|row| row)
    }
}

impl<'a, R: Copy, T> Replications<'a, R, T> {
    pub(super) fn map<S>(&self, part: impl Fn(R) -> S) -> Replications<'a, S, T> {
        self.borrow(|&row| part(row))
    }

    pub(super) fn figure(&self, bounds: Bounds, sample: impl Fn(R) -> Sample) -> T {
        self.summarize_by(bounds, &sample)
    }

    /// Takes a `dyn`, so that it is compiled once for a type of row and not once for each figure.
    fn summarize_by(&self, bounds: Bounds, sample: &dyn Fn(R) -> Sample) -> T {
        self.of_samples(bounds, self.rows.iter().copied().map(sample).collect(), sample)
    }

    /// With the replications weighted as they are in every figure.
    pub(super) fn sum(&self, value: impl Fn(R) -> f64) -> f64 {
        self.weights.sum(self.rows.iter().copied().map(value))
    }

    /// A figure whose samples depend on each other, so that the caller makes them all at once.
    pub(super) fn of_samples(&self, bounds: Bounds, runs: Vec<Sample>, stress_run: impl Fn(R) -> Sample) -> T {
        // A chance is reported as a count of runs, as in "a loss in 4% of runs".
        let runs = if matches!(bounds, Bounds::Probability) { runs } else { self.weights.apply(runs) };
        (self.summarize)(bounds, Samples { runs, stress_run: self.stress_row.map(stress_run) })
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

    pub(super) fn service_level(&self, part: impl Fn(R) -> f64, whole: impl Fn(R) -> f64) -> T {
        self.figure(Bounds::ServiceLevel, |row| Sample::ratio(part(row), whole(row)))
    }

    pub(super) fn if_known(&self, bounds: Bounds, value: impl Fn(R) -> Option<f64>) -> T {
        self.figure(bounds, |row| value(row).map_or(Sample::NONE, Sample::plain))
    }
}
