//! The naive forecast, and the score that sets a range against it.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::result::{Score, Spread, Trial};
use crate::units::{PlottingPosition, quantile, sorted};

/// The naive forecast takes the size of its steps from at most this many weeks.
const NAIVE_WEEKS: usize = 26;
/// A miss costs this many times its distance, which makes the true 5th and 95th percentiles score best (Gneiting and
/// Raftery, Journal of the American Statistical Association, 2007).
const MISS_PENALTY: f64 = 20.0;
/// Values count as at least this share of their mean, since nothing at all has no logarithm.
const LEAST_SHARE: f64 = 0.01;

impl Spread {
    pub(super) fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let values = sorted(values.into_iter().filter(|value| !value.is_nan()));
        let at = |p| quantile(&values, p, PlottingPosition::Weibull).filter(|value| value.is_finite());
        Some(Self { p05: at(0.05)?, median: at(0.5)?, p95: at(0.95)? })
    }

    /// A random walk in the logarithm of `weekly` values, from the last. `steps` is the variance of the figure that is
    /// forecast, in weekly steps.
    pub(super) fn naive(weekly: &[f64], steps: f64) -> Option<Self> {
        let weekly = &weekly[weekly.len().saturating_sub(NAIVE_WEEKS)..];
        let least = LEAST_SHARE * weekly.iter().sum::<f64>() / weekly.len() as f64;
        let squares = weekly.windows(2).map(|pair| libm::log(pair[1].max(least) / pair[0].max(least)).powi(2));
        let freedom = squares.len() as f64;
        let student = StudentsT::new(0.0, 1.0, freedom).ok().filter(|_| least > 0.0)?;
        let reach = libm::exp(student.inverse_cdf(0.95) * (squares.sum::<f64>() / freedom * steps).sqrt());
        let last = weekly.last()?.max(least);
        Some(Self { p05: last / reach, median: last, p95: last * reach })
    }

    /// For a function that only rises, or only falls.
    pub(super) fn map(self, function: impl Fn(f64) -> f64) -> Self {
        let [one, median, other] = [self.p05, self.median, self.p95].map(function);
        Self { p05: one.min(other), median, p95: one.max(other) }
    }

    pub(super) fn holds(self, outcome: f64) -> bool {
        (self.p05 * (1.0 - 1e-9)..=self.p95 * (1.0 + 1e-9)).contains(&outcome)
    }
}

impl Score {
    /// Nothing, if there is no trial.
    pub(super) fn of(trials: &[Trial]) -> Option<Self> {
        let mean = |value: &dyn Fn(&Trial) -> f64| trials.iter().map(value).sum::<f64>() / trials.len() as f64;
        let least = Some(LEAST_SHARE * mean(&|trial| trial.outcome)).filter(|&least| least > 0.0)?;
        let log = |value: f64| libm::log(value.max(least));
        let width = |spread: Spread| log(spread.p95) - log(spread.p05);
        let score = |spread: Spread, outcome: f64| {
            width(spread) + MISS_PENALTY * (log(spread.p05) - log(outcome)).max(log(outcome) - log(spread.p95)).max(0.0)
        };
        let ratio =
            mean(&|trial| score(trial.forecast, trial.outcome)) / mean(&|trial| score(trial.naive, trial.outcome));
        Some(Self {
            forecasts: trials.len(),
            inside: trials.iter().filter(|trial| trial.is_inside).count(),
            naive_inside: trials.iter().filter(|trial| trial.naive.holds(trial.outcome)).count(),
            width: libm::exp(mean(&|trial| width(trial.forecast))),
            score_over_naive: ratio.is_finite().then_some(ratio),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_miss_costs_twenty_times_its_distance() {
        let spread = |p05: f64, p95: f64| Spread { p05: libm::exp(p05), median: 1.0, p95: libm::exp(p95) };
        let trial = Trial { forecast: spread(0.1, 0.2), naive: spread(-1.0, 1.0), outcome: 1.0, is_inside: false };
        let score = Score::of(&[trial]).unwrap();
        assert!((score.score_over_naive.unwrap() - (0.1 + 20.0 * 0.1) / 2.0).abs() < 1e-12);
        assert_eq!((score.inside, score.naive_inside), (0, 1));
    }

    #[test]
    fn the_naive_range_is_students() {
        // Tables give 2.920 as the 95th percentile for two degrees of freedom.
        let naive = Spread::naive(&[1.0, 2.0, 1.0], 1.0).unwrap();
        assert!((libm::log(naive.p95) - 2.920 * libm::log(2.0)).abs() < 1e-3);
    }
}
