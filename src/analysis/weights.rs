//! Weights on the replications that cancel their luck, which takes most of the simulation noise out of a mean.
//!
//! If the runs happened to be offered 2% more work than expected, the quieter ones count for a little more, until the
//! weighted offer is exactly the expected one. These are control variates in the form of raking weights (Deville and
//! Särndal, JASA, 1992). All figures share the weights, which are positive, so parts still add up and shares stay shares.

use super::Sample;
use crate::engine::sim::{Ledger, LifetimeLuck};
use crate::scenario::compiled::SimInput;
use crate::units::{MONTH, Micros};

/// With fewer, fitting the weights would add more noise than it took away.
const MIN_REPLICATIONS: usize = 20;
const REPLICATIONS_FOR_A_CONTROL: usize = 10;
/// Weights are given up if one is more than this many times the mean, since a few runs would then decide every figure.
const MAX_WEIGHT: f64 = 5.0;
const MAX_NEWTON_STEPS: usize = 40;

/// The default leaves all replications equal.
#[derive(Default)]
pub(crate) struct Weights {
    /// They add up to 1.
    weights: Vec<f64>,
    /// The controls by replication, made orthonormal under the weights.
    controls: Vec<Vec<f64>>,
}

impl Weights {
    /// For the figures of the window.
    pub(crate) fn of_window(ledgers: &[Ledger]) -> Self {
        let of_services = ledgers.iter().map(|ledger| ledger.luck.of_services).collect();
        Self::cancelling(vec![offered_in_window(ledgers), of_services])
    }

    /// For the figures of a planning period, which rest on where demand and prices go after the window too.
    pub(crate) fn of_lifetime(input: &SimInput, period_ends: Micros, ledgers: &[Ledger]) -> Self {
        if ledgers.len() < MIN_REPLICATIONS {
            return Self::default();
        }
        let months = ((period_ends - 1) / MONTH + 1) as usize;
        let lucks: Vec<_> = ledgers.iter().map(|ledger| LifetimeLuck::of(input, ledger.replication, months)).collect();
        let each = |measure: fn(&LifetimeLuck) -> f64| lucks.iter().map(measure).collect();
        Self::cancelling(vec![
            each(|luck| luck.log_demand),
            each(|luck| luck.prices),
            offered_in_window(ledgers),
            each(|luck| luck.demand),
        ])
    }

    /// Each of `controls` has a value for each replication, and a true mean of zero. The most useful comes first.
    fn cancelling(mut controls: Vec<Vec<f64>>) -> Self {
        let count = controls[0].len();
        if count < MIN_REPLICATIONS {
            return Self::default();
        }
        let equal = vec![1.0 / count as f64; count];
        controls = orthonormal(controls, &equal);
        controls.truncate(count / REPLICATIONS_FOR_A_CONTROL);
        while !controls.is_empty() {
            if let Some(weights) = raked(&controls, equal.clone()) {
                return Self { controls: orthonormal(controls, &weights), weights };
            }
            controls.pop();
        }
        Self::default()
    }

    /// One replication's weight, where the mean weight is 1.
    pub(crate) fn relative(&self, replication: usize) -> f64 {
        self.weights.get(replication).map_or(1.0, |weight| weight * self.weights.len() as f64)
    }

    /// The weighted sum of one value a replication, scaled as a plain sum would be.
    pub(crate) fn sum(&self, values: impl Iterator<Item = f64>) -> f64 {
        values.enumerate().map(|(replication, value)| value * self.relative(replication)).sum()
    }

    /// Gives each of one figure's samples its value with luck taken out.
    pub(crate) fn apply(&self, mut samples: Vec<Sample>) -> Vec<Sample> {
        if samples.len() == self.weights.len() {
            let parts = [|sample: &Sample| sample.numerator, |sample: &Sample| sample.denominator];
            let [numerators, denominators] = parts.map(|part| self.without_luck(samples.iter().map(part).collect()));
            for (sample, parts) in samples.iter_mut().zip(numerators.into_iter().zip(denominators)) {
                sample.without_luck = parts;
            }
        }
        samples
    }

    /// Values whose plain mean is the weighted one, and whose scatter gives that mean's error. Each strays by its run's
    /// miss from a fit to the controls that leaves that run out.
    fn without_luck(&self, mut values: Vec<f64>) -> Vec<f64> {
        if values.iter().all(|value| *value == values[0]) {
            return values;
        }
        let count = values.len() as f64;
        let mean = self.sum(values.iter().copied()) / count;
        values.iter_mut().for_each(|value| *value -= mean);
        self.controls.iter().for_each(|control| remove_part(&mut values, control, &self.weights));
        for (index, (miss, weight)) in values.iter_mut().zip(&self.weights).enumerate() {
            let leverage = weight * (1.0 + self.controls.iter().map(|control| control[index].powi(2)).sum::<f64>());
            *miss *= count * weight / (1.0 - leverage).max(1.0 / count);
        }
        let offset = mean - values.iter().sum::<f64>() / count;
        values.into_iter().map(|miss| miss + offset).collect()
    }
}

fn offered_in_window(ledgers: &[Ledger]) -> Vec<f64> {
    ledgers.iter().map(|ledger| ledger.luck.of_jobs + ledger.luck.of_services).collect()
}

fn mean_product(first: &[f64], second: &[f64], weights: &[f64]) -> f64 {
    first.iter().zip(second).zip(weights).map(|((first, second), weight)| first * second * weight).sum()
}

/// Takes out of `values` all that lies along `unit`.
fn remove_part(values: &mut [f64], unit: &[f64], weights: &[f64]) {
    let part = mean_product(values, unit, weights);
    values.iter_mut().zip(unit).for_each(|(value, unit)| *value -= part * unit);
}

/// Gram and Schmidt's method. It drops a control that adds nothing to those before it, and keeps each true mean at zero.
fn orthonormal(controls: Vec<Vec<f64>>, weights: &[f64]) -> Vec<Vec<f64>> {
    /// Less than this is rounding, or too little luck to matter.
    const LEAST_SIZE: f64 = 1e-7;
    let mut units: Vec<Vec<f64>> = Vec::new();
    for mut control in controls {
        units.iter().for_each(|unit| remove_part(&mut control, unit, weights));
        let size = mean_product(&control, &control, weights).sqrt();
        if size > LEAST_SIZE && size.is_finite() {
            units.push(control.into_iter().map(|value| value / size).collect());
        }
    }
    units
}

/// The weights nearest to equal under which every control has a mean of zero, by Newton's method on their logarithms.
fn raked(controls: &[Vec<f64>], mut weights: Vec<f64>) -> Option<Vec<f64>> {
    let ones = vec![1.0; weights.len()];
    for _ in 0..MAX_NEWTON_STEPS {
        let units = orthonormal(controls.to_vec(), &weights);
        let means: Vec<f64> = units.iter().map(|unit| mean_product(unit, &ones, &weights)).collect();
        if means.iter().all(|mean| mean.abs() < 1e-13) {
            let is_even = weights.iter().all(|weight| weight * weights.len() as f64 <= MAX_WEIGHT);
            return is_even.then_some(weights);
        }
        for (index, weight) in weights.iter_mut().enumerate() {
            *weight *= libm::exp(-units.iter().zip(&means).map(|(unit, mean)| unit[index] * mean).sum::<f64>());
        }
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
    }
    None
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_distr::StandardNormal;

    use super::*;
    use crate::analysis::Estimate;

    fn normals(seed: u64, count: usize) -> Vec<f64> {
        let mut random = rand_xoshiro::SplitMix64::seed_from_u64(seed);
        (0..count).map(|_| random.sample(StandardNormal)).collect()
    }

    #[test]
    fn a_figure_that_only_luck_moves_gets_its_true_mean_and_keeps_its_spread() {
        let luck = normals(1, 40);
        let samples: Vec<Sample> = luck.iter().map(|luck| Sample::plain(7.0 + 2.0 * luck)).collect();
        let plain = Estimate::of(&samples).unwrap();
        let weighted = Estimate::of(&Weights::cancelling(vec![luck.clone(), luck]).apply(samples)).unwrap();
        assert!((weighted.mean - 7.0).abs() < 1e-9 && (plain.mean - 7.0).abs() > 0.01);
        assert_eq!((weighted.p05, weighted.p95), (plain.p05, plain.p95));
        // It still allows for one run that is unlike those that were seen.
        assert!((weighted.half_width() * 40_f64.sqrt() / plain.half_width() - 1.0).abs() < 1e-9);
    }

    #[test]
    fn the_interval_holds_the_truth_where_a_figure_bends() {
        const SEEDS: u64 = 2000;
        for (count, scatter) in [(20, 0.2), (50, 0.2), (20, 0.03), (50, 0.03)] {
            let holds = |seed: u64| {
                let [luck, useless, noise] = [0, 1, 2].map(|part| normals((3 * seed + part) << 32, count));
                // Demand that a fleet caps one deviation above its mean loses 0.08332 deviations on average.
                let served =
                    luck.iter().zip(&noise).map(|(luck, noise)| Sample::plain(luck.min(1.0) + scatter * noise));
                let samples = Weights::cancelling(vec![luck.clone(), useless]).apply(served.collect());
                let estimate = Estimate::of(&samples).unwrap();
                (estimate.low..=estimate.high).contains(&-0.083_32)
            };
            let coverage = (0..SEEDS).filter(|&seed| holds(seed)).count() as f64 / SEEDS as f64;
            println!("{count} runs with a scatter of {scatter}: {coverage}");
            assert!((0.935..0.985).contains(&coverage), "{count}, {scatter}: {coverage}");
        }
    }

    #[test]
    fn runs_that_were_all_lucky_keep_equal_weights() {
        let all_lucky = normals(1, 30).into_iter().map(f64::abs).collect();
        assert_eq!(Weights::cancelling(vec![all_lucky]).relative(3), 1.0);
    }
}
