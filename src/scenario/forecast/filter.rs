//! Estimates the level, the trend and the drift of a series of weekly totals.
//!
//! The logarithm of demand is taken to follow a random walk, perhaps with a steady trend. A week's total shows the mean of
//! that walk over the week, plus noise of its own. A Kalman filter is run for each of a grid of values for the walk and
//! the noise, and their answers are averaged by how well each foretold the weeks, one after another.

/// Before any data, the walk's weekly step and the noise each have this standard deviation as their median.
const PRIOR_MEDIAN: f64 = 0.2;
/// The standard deviation of the logarithm of that prior. It allows ten times more or less.
const PRIOR_LOG_SD: f64 = 1.5;
/// The grid of standard deviations halves in two steps, from 2 down to 0.002.
const GRID_POINTS: i32 = 21;
const PRIOR_ODDS_OF_NO_DRIFT: f64 = 0.05;
const PRIOR_ODDS_OF_A_TREND: f64 = 0.2;
/// The standard deviation of a weekly trend, where there is one.
const PRIOR_TREND_SD: f64 = 0.03;

/// What is believed of one quantity.
#[derive(Clone, Copy)]
pub(super) struct Belief {
    pub(super) mean: f64,
    pub(super) variance: f64,
}

/// All are of logarithms, and by the week.
pub(super) struct Posterior {
    /// At the end of the last week.
    pub(super) level: Belief,
    pub(super) trend: Belief,
    pub(super) step_sd: Belief,
    pub(super) noise_sd: Belief,
}

/// The filter for one point of the grid.
struct Filter {
    step_variance: f64,
    noise_variance: f64,
    log_weight: f64,
    level: Belief,
    trend: Belief,
    /// Of the level and the trend.
    covariance: f64,
}

impl Filter {
    /// As it stands at the end of the first week, of whose level nothing was known before.
    fn new(first: f64, step_sd: f64, noise_variance: f64, trend_sd: f64, prior: f64) -> Self {
        let step_variance = step_sd * step_sd;
        let trend_variance = trend_sd * trend_sd;
        Self {
            step_variance,
            noise_variance,
            log_weight: libm::log(prior),
            level: Belief { mean: first, variance: noise_variance + step_variance / 3.0 + trend_variance / 4.0 },
            trend: Belief { mean: 0.0, variance: trend_variance },
            covariance: trend_variance / 2.0,
        }
    }

    /// Moves on by a week. The mean of a walk over a week has a third of the variance of the week's step, and its
    /// covariance with that step is a half.
    fn add_week(&mut self, seen: Option<f64>) {
        let Self { level, trend, covariance, step_variance, noise_variance, .. } = *self;
        self.level.mean += trend.mean;
        self.level.variance += 2.0 * covariance + trend.variance + step_variance;
        self.covariance += trend.variance;
        let Some(seen) = seen else { return };
        let surprise = seen - level.mean - trend.mean / 2.0;
        let variance = level.variance + covariance + trend.variance / 4.0 + step_variance / 3.0 + noise_variance;
        let with_level = level.variance + 1.5 * covariance + trend.variance / 2.0 + step_variance / 2.0;
        let with_trend = covariance + trend.variance / 2.0;
        self.log_weight -= (libm::log(variance) + surprise * surprise / variance) / 2.0;
        self.level.mean += with_level / variance * surprise;
        self.trend.mean += with_trend / variance * surprise;
        self.level.variance -= with_level * with_level / variance;
        self.trend.variance -= with_trend * with_trend / variance;
        self.covariance -= with_level * with_trend / variance;
    }
}

/// Each standard deviation of the grid, with its prior probability.
fn grid() -> Vec<(f64, f64)> {
    let sds = (0..GRID_POINTS).map(|step| libm::exp2(1.0 - f64::from(step) / 2.0));
    let density = |sd: f64| libm::exp(-(libm::log(sd / PRIOR_MEDIAN) / PRIOR_LOG_SD).powi(2) / 2.0);
    let total: f64 = sds.clone().map(density).sum();
    sds.map(|sd| (sd, density(sd) / total)).collect()
}

impl Posterior {
    /// From the logarithm of the `first` week's total and of each `later` one, where a gap in the record is `None`.
    /// `least_noise_variance` is the noise that is known to be there.
    pub(super) fn of_weeks(first: f64, later: &[Option<f64>], least_noise_variance: f64) -> Self {
        let grid = grid();
        let mut filters = Vec::new();
        for (step_sd, step_prior) in grid.iter().copied().chain([(0.0, PRIOR_ODDS_OF_NO_DRIFT)]) {
            for (noise_sd, noise_prior) in &grid {
                for (trend_sd, trend_prior) in [(0.0, 1.0), (PRIOR_TREND_SD, PRIOR_ODDS_OF_A_TREND)] {
                    let noise_variance = noise_sd * noise_sd + least_noise_variance;
                    let prior = step_prior * noise_prior * trend_prior;
                    let mut filter = Filter::new(first, step_sd, noise_variance, trend_sd, prior);
                    later.iter().for_each(|&week| filter.add_week(week));
                    filters.push(filter);
                }
            }
        }
        let best = filters.iter().map(|filter| filter.log_weight).fold(f64::MIN, f64::max);
        let weights: Vec<f64> = filters.iter().map(|filter| libm::exp(filter.log_weight - best)).collect();
        let average = |value: &dyn Fn(&Filter) -> f64| {
            filters.iter().zip(&weights).map(|(filter, weight)| weight * value(filter)).sum::<f64>()
                / weights.iter().sum::<f64>()
        };
        let mixture = |belief: &dyn Fn(&Filter) -> Belief| {
            let mean = average(&|filter| belief(filter).mean);
            let variance = average(&|filter| belief(filter).variance + (belief(filter).mean - mean).powi(2));
            Belief { mean, variance: variance.max(0.0) }
        };
        let sd_of = |variance: f64| Belief { mean: variance.sqrt(), variance: 0.0 };
        Self {
            level: mixture(&|filter| filter.level),
            trend: mixture(&|filter| filter.trend),
            step_sd: mixture(&|filter| sd_of(filter.step_variance)),
            noise_sd: mixture(&|filter| sd_of(filter.noise_variance)),
        }
    }

    /// The walk's mean in each week, as all the weeks together show it: a weighted mean of the weeks on both sides, whose
    /// weights fall the faster, the larger the walk's steps are beside the noise (Whittle, Prediction and Regulation, 1963).
    pub(super) fn smoothed(&self, weeks: &[Option<f64>]) -> Vec<f64> {
        let ratio = (self.step_sd.mean / self.noise_sd.mean).powi(2);
        let decay = 2.0 / (2.0 + ratio + (ratio * ratio + 4.0 * ratio).sqrt());
        let trend_to = |week: usize| self.trend.mean * week as f64;
        let level_in = |week: usize| {
            let (mut sum, mut weights) = (0.0, 0.0);
            let seen = weeks.iter().enumerate().filter_map(|(other, seen)| Some((other, (*seen)?)));
            let nearest = seen.clone().map(|(other, _)| other.abs_diff(week)).min().unwrap_or(0);
            for (other, seen) in seen {
                let weight = decay.powi((other.abs_diff(week) - nearest) as i32);
                sum += weight * (seen - trend_to(other));
                weights += weight;
            }
            sum / weights + trend_to(week)
        };
        (0..weeks.len()).map(level_in).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn posterior(weeks: impl Iterator<Item = f64>) -> Posterior {
        let weeks: Vec<Option<f64>> = weeks.map(Some).collect();
        Posterior::of_weeks(weeks[0].unwrap(), &weeks[1..], 0.0)
    }

    #[test]
    fn a_straight_line_is_a_trend_and_a_zigzag_is_noise() {
        let line = posterior((0..26).map(|week| 0.02 * f64::from(week)));
        assert!((line.trend.mean - 0.02).abs() < 1e-3 && (line.level.mean - 0.51).abs() < 0.005);
        let zigzag = posterior((0..26).map(|week| 0.1 * f64::from(week % 2)));
        assert!(zigzag.trend.mean.abs() < 1e-3 && (zigzag.level.mean - 0.05).abs() < 0.01);
        assert!(zigzag.step_sd.mean < 0.01 && (zigzag.noise_sd.mean - 0.05).abs() < 0.01);
    }

    #[test]
    fn a_step_up_moves_the_level_and_not_only_the_mean() {
        let step = posterior((0..12).map(|week| if week < 9 { 0.0 } else { 0.7 }));
        assert!((step.level.mean - 0.7).abs() < 0.05);
    }
}
