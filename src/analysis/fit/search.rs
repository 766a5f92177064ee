//! Moves estimates until runs of the fit are as uneven as the data.

use super::result::{Check, Figure};
use super::rhythm::Swings;
use crate::analysis::runner::parallel;
use crate::error::Result;
use crate::sorting::Sorting;

/// Estimates are left alone if they come within the first factor of the data, or within the second by chance.
const CLOSE: (f64, f64) = (1.2, 1.35);
/// The estimates themselves are judged on this many times the runs of the others.
const FIRST_LOOK: usize = 4;
/// Leaving the estimates must lower the logarithm of the worst ratio by this much, and each step by this much more.
const PRICE_OF_LEAVING: f64 = 0.05;
const PRICE_OF_A_STEP: f64 = 0.025;

/// The swings to try, each with its steps from the estimate.
pub(super) fn swings_near(estimate: Option<Swings>, hours: usize) -> Vec<(u32, Option<Swings>)> {
    let mut all = vec![(0, estimate)];
    let (first, base) = estimate.map_or((2, Swings { sigma: 0.4, memory_h: 9.0 }), |swings| (0, swings));
    all.extend(estimate.map(|_| (4, None)));
    for (size, memory) in (-4..=4_i32).flat_map(|size| (-2..=3_i32).map(move |memory| (size, memory))) {
        let memory_h = base.memory_h * 3_f64.powi(memory);
        let swings = Swings::new(base.sigma * 1.25_f64.powi(size), memory_h);
        if (1.0..=Swings::longest_h(hours)).contains(&memory_h) && all.iter().all(|&(_, other)| other != swings) {
            all.push((first + size.unsigned_abs() + memory.unsigned_abs(), swings));
        }
    }
    all
}

/// The best of `candidates`, each with its steps from the first, among the nearest `most`. `checks` takes a number of runs.
pub(super) fn best<T: Copy + Send + Sync>(
    mut candidates: Vec<(u32, T)>,
    (most, runs): (usize, usize),
    checks: impl Fn(T, usize) -> Result<Vec<(Figure, Check)>> + Sync,
) -> Result<T> {
    candidates.sort_on(|(steps, _)| *steps);
    candidates.truncate(most.max(1));
    let first = checks(candidates[0].1, FIRST_LOOK * runs)?;
    let mut best = (miss(&first), candidates[0].1);
    let is_close = |pair: &(Figure, Check)| {
        miss(&[*pair]) <= libm::log(if (pair.1.p05..=pair.1.p95).contains(&pair.1.data) { CLOSE.1 } else { CLOSE.0 })
    };
    if first.iter().all(is_close) {
        return Ok(best.1);
    }
    for ring in candidates[1..].chunk_by(|a, b| a.0 == b.0) {
        let price = PRICE_OF_LEAVING + f64::from(ring[0].0) * PRICE_OF_A_STEP;
        if best.0 <= price {
            break;
        }
        let scores: Vec<f64> = parallel::map(ring, |(_, candidate)| Ok(price + miss(&checks(*candidate, runs)?)))
            .into_iter()
            .collect::<Result<_>>()?;
        for (score, (_, candidate)) in scores.into_iter().zip(ring) {
            if score < best.0 {
                best = (score, *candidate);
            }
        }
    }
    Ok(best.1)
}

/// The logarithm of the worst ratio. A wait counts for a third, since a small change in load moves it far.
fn miss(checks: &[(Figure, Check)]) -> f64 {
    let of = |(figure, check): &(Figure, Check)| {
        let weight = if *figure == Figure::MeanWaitS { 1.0 / 3.0 } else { 1.0 };
        weight * libm::log((check.fit + figure.grain()) / (check.data + figure.grain())).abs()
    };
    checks.iter().map(of).fold(0.0, f64::max)
}
