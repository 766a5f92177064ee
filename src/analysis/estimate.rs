//! From one figure a replication to an estimate with its interval.

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::engine::sim::BAD_RUN_SHARE_OF_STRESS;
use crate::units::{PlottingPosition, quantile};

/// A figure measured over replications.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The mean, with the runs weighted to cancel their luck. For a ratio, the sum of its numerators over the sum
    /// of its denominators.
    pub mean: f64,
    /// The lower end of the mean's 95% interval, which is only simulation noise.
    pub low: f64,
    /// The upper end of that interval.
    pub high: f64,
    /// A new run falls below this one time in twenty. The range from here to `p95` is your risk.
    pub p05: f64,
    /// A new run falls above this one time in twenty.
    pub p95: f64,
}

/// The 97.5th percentile of the standard normal distribution.
const Z_975: f64 = 1.959_963_984_540_054;

/// The way in which a rare event would move a figure.
#[derive(Clone, Copy)]
pub(crate) enum Tail {
    /// Up from zero, as for a share of jobs that are refused.
    AboveZero,
    /// Down from one, as for availability.
    BelowOne,
}

/// What is known of bad runs, beyond the replications.
#[derive(Clone, Copy)]
pub(crate) struct BadRuns {
    /// The figure in the [stress run](crate::engine::sim::BAD_RUN_SHARE_OF_STRESS), if there was one.
    pub(crate) stress_run: Option<Sample>,
    /// Whether bad runs can matter even where the replications agree closely. A service that loses a little to each
    /// cold start may still lose far more to a rare outage.
    pub(crate) always_matter: bool,
}

/// One replication's part in a figure. A plain figure has a denominator of 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Sample {
    pub(crate) numerator: f64,
    pub(crate) denominator: f64,
    /// The two again, as [`super::Weights`] gives them. Means and intervals go by these, and the spread by the two above.
    pub(super) without_luck: (f64, f64),
}

impl Sample {
    /// A replication that has nothing to say about the figure.
    pub(crate) const NONE: Self = Self::ratio(0.0, 0.0);

    pub(crate) const fn plain(value: f64) -> Self {
        Self::ratio(value, 1.0)
    }

    pub(crate) const fn ratio(numerator: f64, denominator: f64) -> Self {
        Self { numerator, denominator, without_luck: (numerator, denominator) }
    }

    /// As its replication gave it.
    pub(crate) fn unweighted(self) -> Self {
        Self::ratio(self.numerator, self.denominator)
    }

    pub(crate) fn value(self) -> Option<f64> {
        Some(self.numerator / self.denominator).filter(|value| value.is_finite())
    }
}

/// A figure's mean, and how far each replication pulls it: the delta method.
struct Linearized {
    mean: f64,
    pulls: Vec<f64>,
    /// The pulls on a plain mean, which keeps the replications' luck.
    plain_pulls: Vec<f64>,
}

/// A ratio of sums, and the pull on it of each numerator and denominator.
fn ratio_and_pulls(parts: impl ExactSizeIterator<Item = (f64, f64)> + Clone) -> Option<(f64, Vec<f64>)> {
    let denominators: f64 = parts.clone().map(|part| part.1).sum();
    let ratio = Sample::ratio(parts.clone().map(|part| part.0).sum(), denominators).value()?;
    let scale = parts.len() as f64 / denominators;
    Some((ratio, parts.map(|(numerator, denominator)| (numerator - ratio * denominator) * scale).collect()))
}

/// The variance of one replication's pull.
fn variance(pulls: &[f64]) -> f64 {
    pulls.iter().map(|pull| pull * pull).sum::<f64>() / (pulls.len() as f64 - 1.0).max(1.0)
}

impl Linearized {
    fn of(samples: &[Sample]) -> Option<Self> {
        // Like samples give their own value, which a sum of them might miss by a rounding.
        if samples.iter().all(|sample| *sample == samples[0]) {
            let pulls = vec![0.0; samples.len()];
            return Some(Self { mean: samples.first()?.value()?, plain_pulls: pulls.clone(), pulls });
        }
        let (_, plain_pulls) = ratio_and_pulls(samples.iter().map(|sample| (sample.numerator, sample.denominator)))?;
        let (mean, pulls) = ratio_and_pulls(samples.iter().map(|sample| sample.without_luck))?;
        Some(Self { mean, pulls, plain_pulls })
    }

    /// However well luck explains the runs that were seen, the next might be unlike them, as where a fleet fills. So a
    /// weighted mean also allows for one run's pull on a plain mean.
    fn standard_error(&self) -> f64 {
        let count = self.pulls.len() as f64;
        let of_unlike_run = if self.pulls == self.plain_pulls { 0.0 } else { variance(&self.plain_pulls) / count };
        ((variance(&self.pulls) + of_unlike_run) / count).sqrt()
    }

    fn half_width(&self, error: f64) -> f64 {
        if error > 0.0 { t_975(self.pulls.len() - 1) * error } else { 0.0 }
    }

    fn estimate(&self, mut values: Vec<f64>) -> Estimate {
        let half_width = self.half_width(self.standard_error());
        values.sort_unstable_by(f64::total_cmp);
        let percentile = |p| quantile(&values, p, PlottingPosition::Weibull).unwrap_or(self.mean);
        let mean = self.mean + 0.0;
        Estimate { mean, low: mean - half_width, high: mean + half_width, p05: percentile(0.05), p95: percentile(0.95) }
    }
}

/// The 97.5th percentile of the gamma distribution with this mean and variance, by Wilson and Hilferty's formula.
fn gamma_975(mean: f64, variance: f64) -> f64 {
    let ninth = variance / (9.0 * mean * mean);
    if variance > 0.0 { mean * (1.0 - ninth + Z_975 * ninth.sqrt()).powi(3) } else { mean }
}

/// Student's 97.5th percentile. Finding it is slow, and a result asks for the same one hundreds of times.
fn t_975(freedom: usize) -> f64 {
    thread_local!(static LAST: std::cell::Cell<(usize, f64)> = const { std::cell::Cell::new((0, 0.0)) });
    if LAST.get().0 != freedom {
        LAST.set((freedom, StudentsT::new(0.0, 1.0, freedom as f64).map_or(0.0, |t| t.inverse_cdf(0.975))));
    }
    LAST.get().1
}

impl Estimate {
    /// Nothing, if the figure is undefined.
    pub(crate) fn of(samples: &[Sample]) -> Option<Self> {
        Some(Linearized::of(samples)?.estimate(samples.iter().filter_map(|sample| sample.value()).collect()))
    }

    /// For a figure that is bounded on one side, and whose mean may rest on a few bad runs or on none.
    ///
    /// Student's interval is too short on the far side then. That end is Fay and Feuer's (1997): a gamma distribution's,
    /// after adding one more bad run than was seen. Where the replications agree closely, the two ends all but coincide.
    pub(crate) fn of_skewed(samples: &[Sample], tail: Tail, bad_runs: BadRuns) -> Option<Self> {
        let linearized = Linearized::of(samples)?;
        let estimate = linearized.estimate(samples.iter().filter_map(|sample| sample.value()).collect());
        let (direction, size) = match tail {
            Tail::AboveZero => (1.0, estimate.mean),
            Tail::BelowOne => (-1.0, (1.0 - estimate.mean).max(0.0)),
        };
        if size < 0.0 {
            return Some(estimate);
        }
        let plain_variance = variance(&linearized.plain_pulls);
        let rarity = if size > 0.0 { (plain_variance / (size * size)).min(1.0) } else { 1.0 };
        let worst_seen = linearized.plain_pulls.iter().map(|pull| direction * pull).fold(0.0, f64::max);
        let stressed =
            bad_runs.stress_run.and_then(Sample::value).map_or(0.0, |value| direction * (value - estimate.mean));
        let stress_weight = BAD_RUN_SHARE_OF_STRESS * if bad_runs.always_matter { 1.0 } else { rarity };
        let one_more = (worst_seen * rarity).max(stressed * stress_weight) / samples.len() as f64;
        // A fit to a few bad runs says little of the next, so a figure that rests on them keeps a plain mean's error.
        let error = linearized.standard_error().max(rarity * (plain_variance / samples.len() as f64).sqrt());
        let half_width = linearized.half_width(error);
        let for_few_runs = half_width - Z_975 * error;
        let reach = gamma_975(size + one_more, error * error + one_more * one_more) - size + for_few_runs;
        let reach = reach.max(half_width);
        Some(match tail {
            Tail::AboveZero => Self { low: estimate.mean - half_width, high: estimate.mean + reach, ..estimate },
            Tail::BelowOne => Self { low: estimate.mean - reach, high: estimate.mean + half_width, ..estimate },
        })
    }

    /// `other` less `base`, where samples in the same place met the same random numbers.
    pub(crate) fn of_difference(base: &[Sample], other: &[Sample]) -> Option<Self> {
        // Variants with other demand have other weights, which must not make a difference where no run has any.
        let is_same = base.iter().map(|sample| sample.unweighted()).eq(other.iter().map(|sample| sample.unweighted()));
        let from = Linearized::of(base)?;
        let to = Linearized::of(if is_same { base } else { other })?;
        let less = |to: &[f64], from: &[f64]| to.iter().zip(from).map(|(to, from)| to - from).collect();
        let pulls = less(&to.pulls, &from.pulls);
        let plain_pulls = less(&to.plain_pulls, &from.plain_pulls);
        let values = other.iter().zip(base).filter_map(|(to, from)| Some(to.value()? - from.value()?)).collect();
        Some(Linearized { mean: to.mean - from.mean, pulls, plain_pulls }.estimate(values))
    }

    /// For a `factor` that is not negative.
    pub(crate) fn times(self, factor: f64) -> Self {
        let [mean, low, high, p05, p95] =
            [self.mean, self.low, self.high, self.p05, self.p95].map(|part| part * factor);
        Self { mean, low, high, p05, p95 }
    }

    /// Keeps the interval within what the figure can be.
    pub(crate) fn within(self, least: f64, most: f64) -> Self {
        Self { low: self.low.max(least.min(self.mean)), high: self.high.min(most.max(self.mean)), ..self }
    }

    /// With Wilson's interval, which stays honest for a share of `trials` that is near 0 or 1.
    pub(crate) fn as_probability(self, trials: usize) -> Self {
        const Z: f64 = Z_975;
        let p = self.mean;
        let n = trials as f64;
        let centre = p + Z * Z / (2.0 * n);
        let reach = Z * (p * (1.0 - p) / n + Z * Z / (4.0 * n * n)).sqrt();
        let end = |sign: f64| (centre + sign * reach) / (1.0 + Z * Z / n);
        Self { low: if p == 0.0 { 0.0 } else { end(-1.0) }, high: if p == 1.0 { 1.0 } else { end(1.0) }, ..self }
    }

    /// Half the width of the 95% interval.
    pub fn half_width(&self) -> f64 {
        (self.high - self.low) / 2.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_figure_has_students_interval() {
        let estimate = Estimate::of(&[1.0, 2.0, 3.0, 4.0, 5.0].map(Sample::plain)).unwrap();
        // Tables give t(4) = 2.776, and the standard error is the root of 2.5 / 5.
        assert!((estimate.half_width() - 2.776 * 0.5_f64.sqrt()).abs() < 1e-3);
        assert_eq!((estimate.mean, estimate.p05, estimate.p95), (3.0, 1.0, 5.0));
    }

    #[test]
    fn the_spread_leaves_a_twentieth_of_the_gaps_on_each_side() {
        let samples: Vec<Sample> = (1..=39).map(|rank| Sample::plain(rank.into())).collect();
        let estimate = Estimate::of(&samples).unwrap();
        assert_eq!((estimate.p05, estimate.p95), (2.0, 38.0));
    }

    #[test]
    fn a_count_of_rare_events_has_the_exact_poisson_bound() {
        // Tables give 3.69, 5.57 and 7.22 as the upper ends for 0, 1 and 2 events.
        let bad_runs = BadRuns { stress_run: Some(Sample::plain(1.0 / BAD_RUN_SHARE_OF_STRESS)), always_matter: false };
        for (events, bound) in [(0, 3.69), (1, 5.57), (2, 7.22)] {
            let samples: Vec<Sample> = (0..1000).map(|run| Sample::plain(f64::from(run < events))).collect();
            let high = Estimate::of_skewed(&samples, Tail::AboveZero, bad_runs).unwrap().high;
            assert!((high * 1000.0 / bound - 1.0).abs() < 0.01, "{events}: {high}");
        }
    }

    #[test]
    fn a_ratio_is_sum_over_sum_and_undefined_over_nothing() {
        let estimate = Estimate::of(&[Sample::ratio(1.0, 1.0), Sample::ratio(1.0, 3.0), Sample::NONE]).unwrap();
        assert_eq!(estimate.mean, 0.5);
        assert_eq!(Estimate::of(&[Sample::ratio(1.0, 0.0), Sample::ratio(2.0, 0.0)]), None);
    }

    #[test]
    fn no_event_in_n_trials_leaves_room_for_about_four_in_n() {
        let estimate = Estimate::of(&[Sample::plain(0.0); 100]).unwrap().as_probability(100);
        assert!(estimate.low == 0.0 && (0.03..0.04).contains(&estimate.high));
    }
}
