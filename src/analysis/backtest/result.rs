//! How often past forecasts held what followed them.

use indexmap::IndexMap;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::analysis::Warning;
use crate::scenario::ScenarioFile;

/// How a forecast is made from a record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Way {
    #[default]
    Resample,
    Fit,
}

/// What is forecast.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Measure {
    /// Held by the tenants that have a record.
    CardHours,
    /// The cards that those tenants held in their busiest hour.
    PeakCards,
    /// The whole fleet's cost over its allocated card-hours.
    BreakEven,
}

impl Measure {
    pub(crate) const ALL: [Self; 3] = [Self::CardHours, Self::PeakCards, Self::BreakEven];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::CardHours => "card-hours",
            Self::PeakCards => "peak cards",
            Self::BreakEven => "break-even",
        }
    }
}

/// It serializes as `cardhour backtest --json` prints it.
#[derive(Serialize)]
pub(crate) struct BacktestResult {
    pub(super) format: u32,
    pub(super) version: &'static str,
    /// How forecasts were made: `resample` or `fit`.
    pub(crate) way: Way,
    /// The whole days that all the traces cover.
    pub(crate) record_days: i64,
    /// The length of each forecast.
    pub(crate) ahead_days: i64,
    /// How many of the forecasts do not overlap.
    pub(crate) separate_tests: usize,
    /// Whether the ranges of every figure hold nine outcomes in ten. It is `None` if the trace is too short to tell.
    pub(crate) holds: Option<bool>,
    /// The score of `card_hours`, `peak_cards` and `break_even`, by name.
    pub(crate) scores: IndexMap<Measure, Score>,
    /// Each date from which a forecast was made.
    pub(crate) cuts: Vec<Cut>,
    /// Whether you gave only a trace, so that the fleet and its cost are assumptions.
    pub(crate) is_fleet_assumed: bool,
    pub(crate) warnings: Vec<Warning>,
    #[serde(serialize_with = "crate::analysis::run::paths::via_json")]
    pub(crate) scenario: ScenarioFile,
    /// The mean cards in use on each day of the record.
    #[serde(skip)]
    pub(crate) daily_cards: Vec<f64>,
}

/// One forecast, made from the days before a date.
#[derive(Serialize)]
pub(crate) struct Cut {
    /// The date of the forecast.
    pub(crate) date: Date,
    /// The days of the trace that came before it.
    pub(crate) days_seen: i64,
    /// The forecast of each figure, by name. One that was undefined is left out.
    #[serde(flatten)]
    pub(crate) figures: IndexMap<Measure, Trial>,
    /// The range of the mean cards in use on each day.
    #[serde(skip)]
    pub(crate) fan: Vec<Spread>,
}

/// The 5th, 50th and 95th percentiles of a forecast.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Spread {
    /// The 5th percentile.
    pub(crate) p05: f64,
    /// The median.
    pub(crate) median: f64,
    /// The 95th percentile.
    pub(crate) p95: f64,
}

/// One figure's forecast, beside what happened.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Trial {
    /// cardhour's forecast.
    pub(crate) forecast: Spread,
    /// The naive forecast: a random walk from the last week.
    pub(crate) naive: Spread,
    /// What really happened.
    pub(crate) outcome: f64,
    /// Whether the outcome lay in the range of cardhour's forecast.
    pub(crate) is_inside: bool,
}

/// One figure's forecasts together.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Score {
    /// The number of forecasts.
    pub(crate) forecasts: usize,
    /// How many of their ranges held the outcome.
    pub(crate) inside: usize,
    /// How many of the naive forecast's ranges held it.
    pub(crate) naive_inside: usize,
    /// The typical width of a range: the geometric mean of `p95` divided by `p05`.
    pub(crate) width: f64,
    /// The mean interval score, divided by the naive forecast's. Lower is better.
    pub(crate) score_over_naive: Option<f64>,
}
