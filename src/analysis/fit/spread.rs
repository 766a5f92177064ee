//! A sample's quantiles, and a short table of them that keeps its mean.

use std::collections::BTreeMap;
use std::ops::Range;

use super::result::Point;
use super::table::{list, share};
use crate::units::Distribution;
use crate::units::PlottingPosition;
pub(super) use crate::units::sorted;

/// A table's points are at whole numbers of these parts.
const PARTS: u32 = 1_000_000;
const MAX_POINTS: usize = 20;
/// A table is fine enough when the errors of its pieces add up to this share of the mean, with none cancelling.
const ERROR: f64 = 0.015;

/// Zero for none.
pub(super) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

/// Each value stands at the middle of its share, so the quantiles' mean is the sample's. Zero for none.
pub(super) fn quantile(sorted: &[f64], p: f64) -> f64 {
    crate::units::quantile(sorted, p, PlottingPosition::Hazen).unwrap_or(0.0)
}

/// A sample as a scenario writes a distribution: one value, a choice among a few, or quantiles.
pub(super) fn distribution(sorted: &[f64], write: impl Fn(f64) -> String) -> String {
    let runs: Vec<&[f64]> = sorted.chunk_by(|a, b| a == b).take(9).collect();
    match runs[..] {
        [only] => write(only[0]),
        _ if runs.len() < 9 => choice(runs.iter().map(|run| (write(run[0]), run.len()))),
        _ => {
            let at: Vec<f64> = points(sorted).into_iter().map(share_of).collect();
            let values = list(values_at(sorted, &at).into_iter().map(write));
            format!("{{ dist = \"quantiles\", at = {}, values = {values} }}", list(at.into_iter().map(share)))
        }
    }
}

/// The sample's quantiles. Where so few cannot follow its tail, those above the median are stretched to keep its mean.
fn values_at(sorted: &[f64], at: &[f64]) -> Vec<f64> {
    let median = quantile(sorted, 0.5);
    let mean = mean(sorted);
    let stretched = |factor: f64| {
        let values = at.iter().map(|&p| quantile(sorted, p));
        values.map(move |value| value.min(median) + factor * (value - median).max(0.0))
    };
    let mean_at = |factor: f64| Distribution::Quantiles(at.iter().copied().zip(stretched(factor)).collect()).mean();
    let none = mean_at(0.0);
    let whole = mean_at(1.0);
    let is_out = (whole - mean).abs() > ERROR * mean && whole > none;
    stretched(if is_out { ((mean - none) / (whole - none)).max(0.0) } else { 1.0 }).collect()
}

/// A sample of whole numbers, gathered from one power of two to the next: each class's mean, and how many it holds.
#[derive(PartialEq)]
pub(super) struct Counts(pub(super) Vec<(usize, usize)>);

impl Counts {
    pub(super) fn of(sample: impl IntoIterator<Item = usize>) -> Self {
        let mut classes = BTreeMap::new();
        for value in sample {
            let (sum, count) = classes.entry(value.next_power_of_two()).or_insert((0, 0));
            *sum += value;
            *count += 1;
        }
        Self(classes.into_values().map(|(sum, count)| ((sum + count / 2) / count, count)).collect())
    }

    pub(super) fn sample_size(&self) -> usize {
        self.0.iter().map(|&(_, count)| count).sum()
    }

    pub(super) fn mean(&self) -> f64 {
        self.0.iter().map(|(value, count)| value * count).sum::<usize>() as f64 / self.sample_size() as f64
    }

    /// As a scenario writes a distribution. Nothing, if every number is 1.
    pub(super) fn written(&self) -> Option<String> {
        match self.0[..] {
            [(1, _)] => None,
            [(value, _)] => Some(value.to_string()),
            _ => Some(choice(self.0.iter().map(|(value, count)| (value.to_string(), *count)))),
        }
    }
}

fn choice(weighted: impl IntoIterator<Item = (String, usize)>) -> String {
    let (values, weights): (Vec<String>, Vec<usize>) = weighted.into_iter().unzip();
    format!("{{ dist = \"choice\", values = {}, weights = {} }}", list(values), list(weights))
}

fn share_of(parts: u32) -> f64 {
    f64::from(parts) / f64::from(PARTS)
}

/// The usual quantiles, and more wherever a straight line would misstate the time that lies between two.
fn points(sorted: &[f64]) -> Vec<u32> {
    let count = sorted.len() as f64;
    let mut sums = vec![0.0];
    sorted.iter().for_each(|value| sums.push(sums[sums.len() - 1] + value));
    let below = |parts: u32| {
        let place = share_of(parts) * count;
        (sums[place as usize] + sorted.get(place as usize).map_or(0.0, |value| value * place.fract())) / count
    };
    let error = |piece: Range<u32>| {
        let middle = (quantile(sorted, share_of(piece.start)) + quantile(sorted, share_of(piece.end))) / 2.0;
        (middle * share_of(piece.end - piece.start) - (below(piece.end) - below(piece.start))).abs()
    };
    let tail = (0..4).flat_map(|power| (1..10).map(move |digit| PARTS - digit * 10_u32.pow(power)));
    let round: Vec<u32> = (1..100).map(|percent| percent * PARTS / 100).chain(tail).collect();
    let usual: &[u32] = if count >= 100.0 { &[0, 10, 25, 50, 75, 90, 99, 100] } else { &[0, 25, 50, 75, 100] };
    let mut points: Vec<u32> = usual.iter().map(|percent| percent * PARTS / 100).collect();
    while points.len() < MAX_POINTS
        && points.windows(2).map(|pair| error(pair[0]..pair[1])).sum::<f64>() > ERROR * below(PARTS)
    {
        let gain = |&point: &u32| {
            let above = points.binary_search(&point).err()?;
            let low = points[above - 1];
            let high = points[above];
            Some((error(low..high) - error(low..point) - error(point..high), above, point))
        };
        let Some((_, above, point)) = round.iter().filter_map(gain).max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
        points.insert(above, point);
    }
    points
}

/// The share of lengths that are above each of some lengths: in a sample, and in the fit.
pub(super) fn tails(data: &[f64], fit: &[f64]) -> Vec<Point> {
    let above = |sorted: &[f64], length: f64| {
        1.0 - sorted.partition_point(|value| *value < length) as f64 / sorted.len().max(1) as f64
    };
    let least = quantile(data, 0.0).max(1.0);
    let most = quantile(data, 1.0);
    let lengths = (0..=60).map(|step| (least * libm::pow(most / least, f64::from(step) / 60.0)).min(most));
    lengths
        .filter(|_| most > least)
        .map(|length| Point::exact(length, above(data, length), above(fit, length)))
        .collect()
}

/// A distribution at evenly spaced quantiles.
pub(super) fn evenly(distribution: &Distribution, count: usize) -> impl Iterator<Item = f64> {
    (0..count).map(move |index| distribution.quantile((index as f64 + 0.5) / count as f64))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fit::table::duration;
    use crate::engine::demand::Stream;
    use crate::units::{Duration, Varying};

    proptest::proptest! {
            #![proptest_config(crate::seeded_cases(200))]
            #[test]
            fn a_table_keeps_the_mean_and_median_of_a_heavy_tail(count in 1..5000_usize, sigma in 0.0..2.5, seed: u64) {
                let truth = Distribution::Lognormal { median: 3000.0, sigma };
    let mut random = Stream::of_replication(seed, 0).at(0);
                let sample = sorted((0..count).map(|_| truth.sample(&mut random)));
                let written: toml::Value = distribution(&sample, duration).parse().unwrap();
                let table = written.try_into::<Varying<Duration>>().unwrap().distribution;
                proptest::prop_assert!((table.mean() / mean(&sample) - 1.0).abs() < 0.025);
                proptest::prop_assert!(count < 9 || (table.quantile(0.5) / quantile(&sample, 0.5) - 1.0).abs() < 0.006);
            }
        }
}
