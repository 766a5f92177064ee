//! Probability distributions, and what the model asks of them.

use rand::{Rng, RngExt};
use rand_distr::{Exp1, Gamma, StandardNormal};
use statrs::distribution::{ContinuousCDF, Normal};

use super::bisect;
use crate::sorting::Sorting;

/// A checked distribution over a quantity's base unit. Its mean is finite.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub(crate) enum Distribution {
    Fixed(f64),
    Exponential {
        mean: f64,
    },
    Lognormal {
        median: f64,
        sigma: f64,
    },
    Uniform {
        min: f64,
        max: f64,
    },
    Pareto {
        min: f64,
        shape: f64,
    },
    Weibull {
        scale: f64,
        shape: f64,
    },
    Gamma {
        scale: f64,
        shape: f64,
    },
    /// (cumulative probability, value), by rising value.
    Choice(Vec<(f64, f64)>),
    /// (cumulative probability, value), joined by straight lines.
    Quantiles(Vec<(f64, f64)>),
}

impl Distribution {
    /// Any of `weighted` (value, weight), in proportion to its weight.
    pub(crate) fn choice(mut weighted: Vec<(f64, f64)>) -> Self {
        weighted.retain(|&(_, weight)| weight > 0.0);
        weighted.sort_ascending(|entry| entry.0);
        let total: f64 = weighted.iter().map(|(_, weight)| weight).sum();
        let mut sum = 0.0;
        let mut cumulative = |(value, weight)| {
            sum += weight;
            (sum / total, value)
        };
        match weighted[..] {
            [(value, _)] => Self::Fixed(value),
            _ => Self::Choice(weighted.into_iter().map(&mut cumulative).collect()),
        }
    }

    /// The lognormal with mean 1 and this standard deviation.
    pub(crate) fn factor(sd: f64) -> Self {
        let variance = libm::log1p(sd * sd);
        Self::Lognormal { median: libm::exp(-variance / 2.0), sigma: variance.sqrt() }
    }

    /// The value, if every draw gives the same.
    pub(crate) fn fixed(&self) -> Option<f64> {
        if let Self::Fixed(value) = *self { Some(value) } else { None }
    }

    /// One draw. Transforms go through `libm`, which gives the same bits on every platform.
    #[inline(always)]
    pub(crate) fn sample(&self, rng: &mut impl Rng) -> f64 {
        match *self {
            Self::Fixed(value) => value,
            Self::Exponential { mean } => mean * rand_distr::Distribution::<f64>::sample(&Exp1, rng),
            Self::Lognormal { median, sigma } => median * libm::exp(sigma * rng.sample::<f64, _>(StandardNormal)),
            Self::Gamma { scale, shape } => scale * standard_gamma(shape, rng),
            _ => self.quantile(rng.random()),
        }
    }

    /// The whole length of a life that is met in progress. Each length is met in proportion to itself.
    pub(crate) fn sample_by_length(&self, rng: &mut impl Rng) -> f64 {
        match *self {
            Self::Fixed(value) => value,
            Self::Exponential { .. } => self.sample(rng) + self.sample(rng),
            Self::Lognormal { sigma, .. } => self.sample(rng) * libm::exp(sigma * sigma),
            Self::Pareto { min, shape } => Self::Pareto { min, shape: shape - 1.0 }.sample(rng),
            Self::Weibull { scale, shape } => scale * libm::pow(standard_gamma(1.0 + 1.0 / shape, rng), 1.0 / shape),
            Self::Gamma { scale, shape } => scale * standard_gamma(shape + 1.0, rng),
            Self::Uniform { .. } | Self::Choice(_) | Self::Quantiles(_) => {
                let mut weight_left = self.mean() * rng.random::<f64>();
                let mut chosen = (0.0, 0.0);
                for (mass, low, high) in self.segments() {
                    chosen = (low, high);
                    weight_left -= mass * (low + high) / 2.0;
                    if weight_left < 0.0 {
                        break;
                    }
                }
                let (low, high) = chosen;
                (low * low + rng.random::<f64>() * (high * high - low * low)).sqrt()
            }
        }
    }

    /// The value below which the share `p` of draws fall, for `p` in [0, 1).
    pub(crate) fn quantile(&self, p: f64) -> f64 {
        let hazard = || -libm::log1p(-p);
        match *self {
            Self::Fixed(value) => value,
            Self::Exponential { mean } => mean * hazard(),
            Self::Lognormal { median, sigma } => median * libm::exp(sigma * Normal::standard().inverse_cdf(p)),
            Self::Uniform { min, max } => min + p * (max - min),
            Self::Pareto { min, shape } => min * libm::exp(hazard() / shape),
            Self::Weibull { scale, shape } => scale * libm::pow(hazard(), 1.0 / shape),
            Self::Gamma { scale, shape } => {
                // The search is on the logarithm, since a small shape puts its low quantiles very near zero.
                let is_below = |log: f64| gamma_share_below(shape, libm::exp(log)) < p;
                scale * libm::exp(bisect((-700.0, libm::log(10.0 * shape + 100.0)), 60, is_below).1)
            }
            Self::Choice(ref steps) => steps[steps.partition_point(|step| step.0 <= p).min(steps.len() - 1)].1,
            Self::Quantiles(ref points) => {
                let above = points.partition_point(|point| point.0 <= p).min(points.len() - 1);
                let ((p0, v0), (p1, v1)) = (points[above - 1], points[above]);
                v0 + (v1 - v0) * (p - p0) / (p1 - p0)
            }
        }
    }

    pub(crate) fn mean(&self) -> f64 {
        match *self {
            Self::Fixed(mean) | Self::Exponential { mean } => mean,
            Self::Lognormal { median, sigma } => median * libm::exp(sigma * sigma / 2.0),
            Self::Pareto { min, shape } => min * shape / (shape - 1.0),
            Self::Weibull { scale, shape } => scale * libm::tgamma(1.0 + 1.0 / shape),
            Self::Gamma { scale, shape } => scale * shape,
            _ => self.segments().map(|(mass, low, high)| mass * (low + high) / 2.0).sum(),
        }
    }

    /// The share of a long-run population of these lives that is younger than `age`:
    /// E[min(X, age)] / E[X]. It is how full a system is, `age` after an empty start.
    pub(crate) fn settled_share(&self, age: f64) -> f64 {
        let mean = self.mean();
        if mean <= 0.0 {
            return 1.0;
        } else if age <= 0.0 {
            return 0.0;
        }
        let normal = |z: f64| libm::erfc(-z / std::f64::consts::SQRT_2) / 2.0;
        match *self {
            Self::Exponential { mean } => -libm::expm1(-age / mean),
            Self::Lognormal { median, sigma } if sigma > 0.0 => {
                let z = libm::log(age / median) / sigma;
                normal(z - sigma) + age / mean * normal(-z)
            }
            Self::Pareto { min, shape } if age > min => 1.0 - libm::pow(min / age, shape - 1.0) / shape,
            Self::Weibull { scale, shape } => gamma_share_below(1.0 / shape, libm::pow(age / scale, shape)),
            Self::Gamma { scale, shape } => {
                let longer = 1.0 - gamma_share_below(shape, age / scale);
                gamma_share_below(shape + 1.0, age / scale) + if longer > 0.0 { age / mean * longer } else { 0.0 }
            }
            Self::Fixed(_) | Self::Lognormal { .. } | Self::Pareto { .. } => (age / mean).min(1.0),
            _ => {
                let cut = |low: f64, high: f64| match age {
                    _ if age >= high => (low + high) / 2.0,
                    _ if age <= low => age,
                    _ => age - (age - low) * (age - low) / (2.0 * (high - low)),
                };
                self.segments().map(|(mass, low, high)| mass * cut(low, high)).sum::<f64>() / mean
            }
        }
    }

    /// The mean square of a draw that is cut off at `limit`, over the square of its mean, to within a few percent.
    pub(crate) fn relative_mean_square(&self, limit: f64) -> f64 {
        const STEP: f64 = 1.25;
        let kept = self.settled_share(limit);
        // Half the mean square, over the mean, is the integral of the share of work that lies beyond each age.
        let ages = std::iter::successors(Some(limit), |age| Some(age / STEP)).take(150);
        let beyond = ages.map(|age| (kept - self.settled_share(age / STEP.sqrt())) * (age - age / STEP));
        2.0 * beyond.sum::<f64>() / (self.mean() * kept * kept).max(f64::MIN_POSITIVE)
    }

    /// What is left of a life met in progress, at quantile `p`: long ones are met more often.
    pub(crate) fn remainder(&self, p: f64) -> f64 {
        let mut low = 0.0;
        let mut high = self.mean();
        while self.settled_share(high) < p && high < 1e12 {
            (low, high) = (high, high * 2.0);
        }
        bisect((low, high), 40, |age| self.settled_share(age) < p).1
    }

    /// (value, probability) after rounding to whole numbers of at least 1. A continuous
    /// distribution is read at 10,000 evenly spaced quantiles.
    pub(crate) fn whole_numbers(&self) -> Vec<(f64, f64)> {
        const STEPS: u32 = 10_000;
        let points: Vec<(f64, f64)> = match *self {
            Self::Fixed(value) => vec![(value, 1.0)],
            Self::Choice(_) => self.segments().map(|(mass, value, _)| (value, mass)).collect(),
            _ => (0..STEPS)
                .map(|i| (self.quantile((f64::from(i) + 0.5) / f64::from(STEPS)), 1.0 / f64::from(STEPS)))
                .collect(),
        };
        let whole = |value: f64| value.round().max(1.0);
        let runs = points.chunk_by(|a, b| whole(a.0) == whole(b.0));
        runs.map(|run| (whole(run[0].0), run.iter().map(|point| point.1).sum())).collect()
    }

    /// The mean of a count that is drawn from this, as a whole number of at least 1.
    pub(crate) fn whole_mean(&self) -> f64 {
        let rounded: f64 = self.whole_numbers().iter().map(|(count, probability)| count * probability).sum();
        rounded.max(self.mean())
    }

    /// The values of a fixed quantity or a choice.
    pub(crate) fn listed_values(&self) -> impl Iterator<Item = f64> {
        self.segments().map(|(_, value, _)| value).chain(self.fixed())
    }

    /// (probability, low, high) of each uniform piece of a piecewise distribution.
    fn segments(&self) -> impl Iterator<Item = (f64, f64, f64)> {
        let pieces: Vec<_> = match self {
            Self::Uniform { min, max } => vec![(1.0, *min, *max)],
            Self::Quantiles(points) => points.windows(2).map(|w| (w[1].0 - w[0].0, w[0].1, w[1].1)).collect(),
            Self::Choice(steps) => {
                let below = std::iter::once(0.0).chain(steps.iter().map(|step| step.0));
                steps.iter().zip(below).map(|(&(p, value), below)| (p - below, value, value)).collect()
            }
            _ => Vec::new(),
        };
        pieces.into_iter()
    }
}

/// A draw from the gamma distribution of scale 1.
#[inline(never)]
fn standard_gamma(shape: f64, rng: &mut impl Rng) -> f64 {
    rng.sample(Gamma::new(shape, 1.0).expect("a checked shape is above zero"))
}

/// The share of that distribution's draws that fall below `value`.
fn gamma_share_below(shape: f64, value: f64) -> f64 {
    statrs::function::gamma::gamma_lr(shape, value.clamp(1e-300, 1e300))
}
