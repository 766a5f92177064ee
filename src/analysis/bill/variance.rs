//! What a real period against its forecast reports. The field names are the keys of its JSON.

use serde::Serialize;

use crate::analysis::Estimate;
use crate::scenario::Origin;

/// A real period against its forecast. `cardhour run --actual` prints it under `actual`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Variance {
    /// The real period's `name`, or else that of its file.
    pub name: String,
    /// The length of the real period.
    pub hours: f64,
    /// What it is compared with. Its `kind` is the whole `window`, all full `months`, or one `month`.
    pub basis: Basis,
    /// What the forecast was multiplied by to match the real period's length.
    pub scale: f64,
    /// The card-hours held.
    pub card_hours: Outturn,
    /// Revenue after discounts and credits.
    pub revenue: Outturn,
    /// The total cost.
    pub cost: Outturn,
    /// Revenue less cost, before any subsidy.
    pub profit: Outturn,
    /// Where the real cost came from. It is `assumed` for a bill, which takes its cost from a scenario.
    pub cost_origin: Origin,
    /// The real profit less the forecast's, split by cause. It is `None` if the scenario has no list price.
    pub miss: Option<Miss>,
}

/// Which stretches of each replication a forecast is taken from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Basis {
    /// The whole window.
    Window,
    /// Every full billing month, as one sample each.
    Months,
    /// One billing month.
    Month {
        /// From 1.
        month: u32,
    },
}

/// One real figure beside its forecast.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Outturn {
    /// What really happened.
    pub actual: f64,
    /// The forecast. For money, it is `None` if the scenario has no list price.
    pub forecast: Option<Forecast>,
}

/// What the replications expected of a figure, in a period of the real one's length.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Forecast {
    /// The mean of the runs.
    pub mean: f64,
    /// The 5th percentile of the runs.
    pub p05: f64,
    /// The 95th percentile of the runs.
    pub p95: f64,
    /// The real figure less the mean.
    pub difference: f64,
    /// Whether the real figure lies from `p05` to `p95`.
    pub is_within: bool,
}

/// The real profit less the forecast's mean. Each part is positive where it raised the profit.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Miss {
    /// The sum of the three parts.
    pub total: f64,
    /// The card-hours beyond the forecast, valued at the forecast's revenue for each.
    pub volume: f64,
    /// The rest of the change in revenue: other prices, discounts and credits, or another mix of them.
    pub price: f64,
    /// The forecast's cost less the real one.
    pub cost: f64,
}

impl Forecast {
    pub(super) fn new(Estimate { mean, p05, p95, .. }: Estimate, actual: f64) -> Self {
        let rounding = 1e-9 * mean.abs().max(1.0);
        let difference = if (actual - mean).abs() <= 1e-3 * rounding { 0.0 } else { actual - mean };
        Self { mean, p05, p95, difference, is_within: (p05 - rounding..=p95 + rounding).contains(&actual) }
    }
}

impl Miss {
    pub(super) fn of(variance: &Variance) -> Option<Self> {
        let card_hours = variance.card_hours.forecast?;
        let revenue = variance.revenue.forecast?;
        // A forecast of no work has no price, and then all that was sold is volume.
        let volume = match card_hours.mean > 0.0 {
            true => card_hours.difference * revenue.mean / card_hours.mean,
            false => revenue.difference,
        };
        let price = revenue.difference - volume;
        let cost = 0.0 - variance.cost.forecast?.difference;
        let price = if price.abs() <= 1e-12 * revenue.mean { 0.0 } else { price };
        Some(Self { total: volume + price + cost, volume, price, cost })
    }
}
