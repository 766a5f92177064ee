//! Finds the coefficients that predict a benchmark's throughput with the least relative error.

use nalgebra::{Matrix5, Vector5};

use super::points::{Point, distinct, median};
use crate::scenario::serving::Coefficients;

/// Rounds of reweighting, each of which gives outliers less say.
const ROUNDS: usize = 6;
/// An error of this size is ordinary, however well the other rows fit.
const ORDINARY_ERROR: f64 = 0.05;
/// Up to this many points, each is left out alone.
const MAX_FOLDS: usize = 20;
/// The sqrt(B) term must cut the loss on points left out to this share.
const WORTH_A_TERM: f64 = 0.9;

/// How a step grows with the batch, apart from its tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Growth {
    Straight,
    /// With B and sqrt(B), as the points have it.
    Free,
    /// With sqrt(B) and B in this ratio.
    Tied {
        root: f64,
        straight: f64,
    },
}

/// The coefficients that suit `points`, with room for `kv_tokens`.
pub(super) fn calibrate(points: &[Point], kv_tokens: f64) -> Coefficients {
    let left_out = |growth: Growth| {
        let errors = cross_validate(points, |kept| {
            let coefficients = solve(kept, kv_tokens, growth);
            move |point: &Point| point.error(&coefficients, kv_tokens)
        });
        loss(errors)
    };
    let growth = match distinct(points.iter().map(|point| point.concurrency)) {
        1 => Growth::Straight,
        2 => assumed_growth(points, kv_tokens),
        _ if left_out(Growth::Free) < WORTH_A_TERM * left_out(Growth::Straight) - 1e-9 => Growth::Free,
        _ => Growth::Straight,
    };
    solve(points, kv_tokens, growth)
}

/// How badly the best coefficients fit `points`, with room for `kv_tokens`.
pub(super) fn misfit(points: &[Point], kv_tokens: f64) -> f64 {
    let coefficients = solve(points, kv_tokens, Growth::Free);
    loss(points.iter().map(|point| point.error(&coefficients, kv_tokens)))
}

/// What a predictor that `fit` makes without each point says of it.
pub(super) fn cross_validate<P: Fn(&Point) -> f64>(points: &[Point], fit: impl Fn(&[Point]) -> P) -> Vec<f64> {
    let folds = points.len().min(MAX_FOLDS);
    let without = |fold: usize| -> Vec<Point> {
        points.iter().enumerate().filter(|(index, _)| index % folds != fold).map(|(_, point)| *point).collect()
    };
    let predictors: Vec<P> = (0..folds).map(|fold| fit(&without(fold))).collect();
    points.iter().enumerate().map(|(index, point)| predictors[index % folds](point)).collect()
}

/// It grows as the square of a small error, and slowly with a large one.
fn loss(errors: impl IntoIterator<Item = f64>) -> f64 {
    errors.into_iter().map(|error| libm::log1p((libm::log1p(error) / ORDINARY_ERROR).powi(2))).sum()
}

/// Two batch sizes cannot show a bend. Where more were measured, steps that grow much grow as sqrt(B), as a
/// mixture of experts wakes more of its weights, and steps that grow little are nearer to straight.
fn assumed_growth(points: &[Point], kv_tokens: f64) -> Growth {
    let batches = || points.iter().map(|point| point.batch(kv_tokens));
    let (least, most) = (batches().fold(f64::MAX, f64::min), batches().fold(0.0, f64::max));
    let line = solve(points, kv_tokens, Growth::Straight);
    let rise = line.per_request_ms * (most - least) / (line.step_ms + line.per_request_ms * least);
    let bent = rise.min(1.0);
    match rise > 0.0 {
        true => Growth::Tied { root: bent / (most.sqrt() - least.sqrt()), straight: (1.0 - bent) / (most - least) },
        false => Growth::Straight,
    }
}

/// Iteratively reweighted least squares, with Cauchy's weights.
fn solve(points: &[Point], kv_tokens: f64, growth: Growth) -> Coefficients {
    let (root, straight) = if let Growth::Tied { root, straight } = growth { (root, straight) } else { (0.0, 1.0) };
    // Each is divided by the measured time, so that the target is 1 and errors are relative.
    let terms = |point: &Point| {
        let (batch, prompt) = (point.batch(kv_tokens), point.prompt());
        Vector5::new(
            1.0,
            batch * (prompt.input + prompt.output / 2.0) / 1000.0,
            batch * prompt.input / prompt.output.max(1.0),
            straight * batch + root * batch.sqrt(),
            if growth == Growth::Free { batch.sqrt() } else { 0.0 },
        ) / point.time_per_token_ms(batch)
    };
    let rows: Vec<Vector5<f64>> = points.iter().map(terms).collect();
    let (mut weights, mut found) = (vec![1.0; rows.len()], Vector5::zeros());
    for _ in 0..ROUNDS {
        found = least_squares(&rows, &weights, found);
        let errors: Vec<f64> = rows.iter().map(|row| libm::log(row.dot(&found)).abs()).collect();
        let scale = median(errors.iter().copied()).map_or(ORDINARY_ERROR, |usual| ORDINARY_ERROR.max(2.0 * usual));
        weights = errors.iter().map(|error| 1.0 / (1.0 + (error / scale).powi(2))).collect();
    }
    Coefficients {
        step_ms: found[0],
        per_thousand_tokens_ms: found[1],
        prefill_ms: found[2],
        per_request_ms: found[3] * straight,
        per_root_request_ms: found[3] * root + found[4],
    }
}

/// The non-negative x that brings each row . x nearest to 1. With five terms, every set of them can be tried, and
/// that of `last` usually ends the search. Every set has the first, since a step takes some time.
fn least_squares(rows: &[Vector5<f64>], weights: &[f64], last: Vector5<f64>) -> Vector5<f64> {
    let weighted = || rows.iter().zip(weights);
    let gram: Matrix5<f64> = weighted().map(|(row, &weight)| row * row.transpose() * weight).sum();
    let target: Vector5<f64> = weighted().map(|(row, &weight)| row * weight).sum();
    let solve_with = |set: usize| {
        let has = |term: usize| set >> term & 1 == 1;
        let gram = Matrix5::from_fn(|i, j| if has(i) && has(j) { gram[(i, j)] } else { f64::from(i == j) });
        let is_independent = |factor: &Matrix5<f64>| (0..5).all(|i| factor[(i, i)].powi(2) > 1e-9 * gram[(i, i)]);
        let factors = gram.cholesky().filter(|it| is_independent(it.l_dirty()))?;
        Some(factors.solve(&Vector5::from_fn(|i, _| if has(i) { target[i] } else { 0.0 })))
    };
    let likeliest = (1..5).filter(|&term| last[term] > 0.0).fold(1, |set, term| set | 1 << term);
    let sets = [likeliest].into_iter().chain((1..32).step_by(2));
    let mut best = Vector5::zeros();
    for found in sets.filter_map(solve_with).filter(|found| found.min() >= 0.0) {
        if (target - gram * found).iter().zip(&target).all(|(gain, scale)| *gain <= 1e-10 * scale) {
            return found;
        } else if found.dot(&target) > best.dot(&target) {
            best = found;
        }
    }
    best
}
