//! Moves estimates until runs of the fit are as uneven as the data.

use rayon::prelude::*;

use super::result::{Check, Figure};
use super::rhythm::Swings;
use crate::error::Result;

/// Estimates that come within this factor of the data are left alone.
const CLOSE: f64 = 1.2;
/// A step away from the estimates must lower the logarithm of the worst ratio by this much.
const PRICE_OF_A_STEP: f64 = 0.025;

/// The swings to try, each with its steps from the estimate.
pub(super) fn swings_near(estimate: Option<Swings>, hours: usize) -> Vec<(u32, Option<Swings>)> {
    let mut all = vec![(0, estimate)];
    let (first, base) = estimate.map_or((2, Swings { sigma: 0.4, memory_h: 9.0 }), |it| (0, it));
    all.extend(estimate.map(|_| (4, None)));
    for (size, memory) in (-4..=4_i32).flat_map(|size| (-2..=3_i32).map(move |memory| (size, memory))) {
        let memory_h = base.memory_h * 3_f64.powi(memory);
        let swings = Swings::new(base.sigma * 1.25_f64.powi(size), memory_h);
        if (1.0..=Swings::longest_h(hours)).contains(&memory_h) && all.iter().all(|it| it.1 != swings) {
            all.push((first + size.unsigned_abs() + memory.unsigned_abs(), swings));
        }
    }
    all
}

/// The best of `candidates`, each with its steps from the first, among the nearest `most`.
pub(super) fn best<T: Copy + Send + Sync>(
    mut candidates: Vec<(u32, T)>,
    most: usize,
    checks: impl Fn(T) -> Result<Vec<(Figure, Check)>> + Sync,
) -> Result<T> {
    candidates.sort_by_key(|(steps, _)| *steps);
    candidates.truncate(most.max(1));
    let mut best = (miss(&checks(candidates[0].1)?), candidates[0].1);
    if best.0 <= libm::log(CLOSE) {
        return Ok(best.1);
    }
    for ring in candidates[1..].chunk_by(|a, b| a.0 == b.0) {
        let price = f64::from(ring[0].0) * PRICE_OF_A_STEP;
        if best.0 <= price {
            break;
        }
        let scores: Vec<f64> = ring.par_iter().map(|it| Ok(price + miss(&checks(it.1)?))).collect::<Result<_>>()?;
        for (score, (_, candidate)) in scores.into_iter().zip(ring) {
            if score < best.0 {
                best = (score, *candidate);
            }
        }
    }
    Ok(best.1)
}

/// The logarithm of the worst ratio.
fn miss(checks: &[(Figure, Check)]) -> f64 {
    let of =
        |(figure, check): &(Figure, Check)| libm::log((check.fit + figure.grain()) / (check.data + figure.grain()));
    checks.iter().map(|it| of(it).abs()).fold(0.0, f64::max)
}
