//! How much of the spread between replications comes from the level of demand, and how much from chance at that level.

use serde::Serialize;

use super::Run;
use crate::sorting::Sorting;

/// With fewer, the split is mostly noise.
const LEAST_REPLICATIONS: usize = 20;

/// The shares of the variance of the logarithm of the break-even. They add up to 1.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct RangeSources {
    /// The share of the variance that comes from forecast error and drift.
    pub forecast_share: f64,
    /// The share that comes from chance within the window, such as arrivals, busy spells and failures.
    pub chance_share: f64,
}

impl RangeSources {
    /// Nothing, if the replications are few, or all alike.
    pub(in crate::analysis) fn of(run: &Run) -> Option<Self> {
        let points = run.ledgers.iter().zip(run.books()).map(|(ledger, books)| {
            let break_even = books.fleet.cost.total() / books.fleet.used.compute.allocated;
            (libm::log(ledger.demand_factor), libm::log(break_even))
        });
        Self::of_points(points.filter(|(level, break_even)| (level + break_even).is_finite()).collect())
    }

    /// Replications at nearly the same level differ only by chance. So each is set against the straight line through its
    /// two neighbours (Gasser, Sroka and Jennen-Steinmetz, Biometrika, 1986), which assumes no form for the curve.
    fn of_points(mut points: Vec<(f64, f64)>) -> Option<Self> {
        points.get(LEAST_REPLICATIONS - 1)?;
        points.sort_ascending(|point| point.0);
        let count = points.len() as f64;
        let mean = points.iter().map(|point| point.1).sum::<f64>() / count;
        let variance = points.iter().map(|point| (point.1 - mean).powi(2)).sum::<f64>() / (count - 1.0);
        let by_chance = points.array_windows().map(|&[below, point, above]| {
            let weight = if above.0 > below.0 { (above.0 - point.0) / (above.0 - below.0) } else { 0.5 };
            let miss = weight * below.1 + (1.0 - weight) * above.1 - point.1;
            miss * miss / (weight.powi(2) + (1.0 - weight).powi(2) + 1.0)
        });
        let is_level_known = points[0].0 == points[points.len() - 1].0;
        let chance_share =
            if is_level_known { 1.0 } else { (by_chance.sum::<f64>() / (count - 2.0) / variance).min(1.0) };
        (variance > 1e-20).then_some(Self { forecast_share: 1.0 - chance_share, chance_share })
    }
}
