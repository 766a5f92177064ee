//! Finds the coefficients that predict a benchmark's throughput with the least relative error.

use super::points::{BenchmarkPoint, distinct};
use crate::scenario::serving::Coefficients;
use crate::units::median;
use std::array::from_fn;

/// Rounds of reweighting, each of which gives outliers less say.
const ROUNDS: usize = 6;
/// An error of this size is ordinary, however well the other rows fit.
const ORDINARY_ERROR: f64 = 0.05;
/// Up to this many points, each is left out alone.
const MAX_FOLDS: usize = 20;
/// The sqrt(B) term must cut the loss on points left out to this share.
const WORTH_A_TERM: f64 = 0.9;

const TERMS: usize = 5;

/// One number for each term of a step's time.
type Terms = [f64; TERMS];

/// How a step grows with the batch, apart from its tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
enum BatchGrowth {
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
pub(super) fn calibrate(points: &[BenchmarkPoint], kv_tokens: f64) -> Coefficients {
    let left_out = |growth: BatchGrowth| {
        let errors = cross_validate(points, |kept| {
            let coefficients = solve(kept, kv_tokens, growth);
            move |point: &BenchmarkPoint| point.error(&coefficients, kv_tokens)
        });
        loss(errors)
    };
    let growth = match distinct(points.iter().map(|point| point.concurrency)) {
        1 => BatchGrowth::Straight,
        2 => assumed_growth(points, kv_tokens),
        _ if left_out(BatchGrowth::Free) < WORTH_A_TERM * left_out(BatchGrowth::Straight) - 1e-9 => BatchGrowth::Free,
        _ => BatchGrowth::Straight,
    };
    solve(points, kv_tokens, growth)
}

/// How badly the best coefficients fit `points`, with room for `kv_tokens`.
pub(super) fn misfit(points: &[BenchmarkPoint], kv_tokens: f64) -> f64 {
    let coefficients = solve(points, kv_tokens, BatchGrowth::Free);
    loss(points.iter().map(|point| point.error(&coefficients, kv_tokens)))
}

/// What a predictor that `fit` makes without each point says of it.
pub(super) fn cross_validate<P: Fn(&BenchmarkPoint) -> f64>(
    points: &[BenchmarkPoint],
    fit: impl Fn(&[BenchmarkPoint]) -> P,
) -> Vec<f64> {
    let folds = points.len().min(MAX_FOLDS);
    let without = |fold: usize| -> Vec<BenchmarkPoint> {
        points.iter().enumerate().filter(|(index, _)| index % folds != fold).map(|(_, point)| *point).collect()
    };
    let predictors: Vec<P> = (0..folds).map(|fold| fit(&without(fold))).collect();
    points.iter().enumerate().map(|(index, point)| predictors[index % folds](point)).collect()
}

/// Cauchy's loss, which grows as the square of a small error, and slowly with a large one.
fn loss(errors: impl IntoIterator<Item = f64>) -> f64 {
    errors.into_iter().map(|error| libm::log1p((libm::log1p(error) / ORDINARY_ERROR).powi(2))).sum()
}

/// Two batch sizes cannot show a bend. Where more were measured, steps that grow much grow as sqrt(B), as a
/// mixture of experts wakes more of its weights, and steps that grow little are nearer to straight.
fn assumed_growth(points: &[BenchmarkPoint], kv_tokens: f64) -> BatchGrowth {
    let batches = || points.iter().map(|point| point.batch(kv_tokens));
    let least = batches().fold(f64::MAX, f64::min);
    let most = batches().fold(0.0, f64::max);
    let line = solve(points, kv_tokens, BatchGrowth::Straight);
    let rise = line.per_request_ms * (most - least) / (line.step_ms + line.per_request_ms * least);
    let bent = rise.min(1.0);
    match rise > 0.0 {
        true => {
            BatchGrowth::Tied { root: bent / (most.sqrt() - least.sqrt()), straight: (1.0 - bent) / (most - least) }
        }
        false => BatchGrowth::Straight,
    }
}

/// Iteratively reweighted least squares, with Cauchy's weights.
fn solve(points: &[BenchmarkPoint], kv_tokens: f64, growth: BatchGrowth) -> Coefficients {
    let (root, straight) =
        if let BatchGrowth::Tied { root, straight } = growth { (root, straight) } else { (0.0, 1.0) };
    // Each is divided by the measured time, so that the target is 1 and errors are relative.
    let terms = |point: &BenchmarkPoint| {
        let batch = point.batch(kv_tokens);
        let prompt = point.prompt();
        [
            1.0,
            batch * (prompt.input + prompt.output / 2.0) / 1000.0,
            batch * prompt.input / prompt.output.max(1.0),
            straight * batch + root * batch.sqrt(),
            if growth == BatchGrowth::Free { batch.sqrt() } else { 0.0 },
        ]
        .map(|term| term / point.time_per_token_ms(batch))
    };
    let rows: Vec<Terms> = points.iter().map(terms).collect();
    let mut weights = vec![1.0; rows.len()];
    let mut found = Terms::default();
    for _ in 0..ROUNDS {
        found = least_squares(&rows, &weights, found);
        let errors: Vec<f64> = rows.iter().map(|row| libm::log(dot(row, &found)).abs()).collect();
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
fn least_squares(rows: &[Terms], weights: &[f64], last: Terms) -> Terms {
    let weighted_sum =
        |value: &dyn Fn(&Terms) -> f64| rows.iter().zip(weights).map(|(row, weight)| value(row) * weight).sum();
    let gram: [Terms; TERMS] = from_fn(|i| from_fn(|j| weighted_sum(&|row| row[i] * row[j])));
    let target: Terms = from_fn(|i| weighted_sum(&|row| row[i]));
    let solve_with = |set: usize| {
        let has = |term: usize| set >> term & 1 == 1;
        let gram = from_fn(|i| from_fn(|j| if has(i) && has(j) { gram[i][j] } else { f64::from(i == j) }));
        solve_normal_equations(gram, from_fn(|i| if has(i) { target[i] } else { 0.0 }))
    };
    let likeliest = (1..TERMS).filter(|&term| last[term] > 0.0).fold(1, |set, term| set | 1 << term);
    let sets = [likeliest].into_iter().chain((1..1 << TERMS).step_by(2));
    let mut best = Terms::default();
    for found in sets.filter_map(solve_with).filter(|found| found.iter().all(|&term| term >= 0.0)) {
        if gram.iter().zip(target).all(|(row, target)| target - dot(row, &found) <= 1e-10 * target) {
            return found;
        } else if dot(&found, &target) > dot(&best, &target) {
            best = found;
        }
    }
    best
}

/// Gauss-Jordan elimination, which needs no pivoting for a Gram matrix. Nothing, if the terms are not independent.
fn solve_normal_equations(mut gram: [Terms; TERMS], mut target: Terms) -> Option<Terms> {
    let diagonal: Terms = from_fn(|i| gram[i][i]);
    for pivot in 0..TERMS {
        let pivot_row = Some(gram[pivot]).filter(|row| row[pivot] > 1e-9 * diagonal[pivot])?;
        for row in (0..TERMS).filter(|&row| row != pivot) {
            let factor = gram[row][pivot] / pivot_row[pivot];
            gram[row] = from_fn(|column| gram[row][column] - factor * pivot_row[column]);
            target[row] -= factor * target[pivot];
        }
    }
    Some(from_fn(|i| target[i] / gram[i][i]))
}

fn dot(left: &Terms, right: &Terms) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}
