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
    pub(crate) way: Way,
    /// The whole days that all the records cover.
    pub(crate) record_days: i64,
    /// The length of each forecast.
    pub(crate) ahead_days: i64,
    /// How many of the forecasts could be laid end to end. Those that overlap are not separate tests.
    pub(crate) separate_tests: usize,
    /// Whether the ranges of every figure hold nine outcomes in ten. Nothing, if the record is too short to tell.
    pub(crate) holds: Option<bool>,
    pub(crate) scores: IndexMap<Measure, Score>,
    pub(crate) cuts: Vec<Cut>,
    /// Whether the user gave only a record, so that the fleet and its cost are assumptions.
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
    pub(crate) date: Date,
    pub(crate) days_seen: i64,
    /// A figure that was undefined, such as the break-even of a window with no work, is left out.
    #[serde(flatten)]
    pub(crate) figures: IndexMap<Measure, Trial>,
    /// The range of the mean cards in use on each day.
    #[serde(skip)]
    pub(crate) fan: Vec<Spread>,
}

/// The 5th, 50th and 95th percentiles of a forecast.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Spread {
    pub(crate) p05: f64,
    pub(crate) median: f64,
    pub(crate) p95: f64,
}

/// One figure's forecast, beside what happened.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Trial {
    pub(crate) forecast: Spread,
    /// That of a random walk from the last week.
    pub(crate) naive: Spread,
    pub(crate) outcome: f64,
    pub(crate) is_inside: bool,
}

/// One figure's forecasts together.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Score {
    pub(crate) forecasts: usize,
    pub(crate) inside: usize,
    pub(crate) naive_inside: usize,
    /// The geometric mean of `p95` over `p05`.
    pub(crate) width: f64,
    /// The mean interval score on logarithms, over that of the naive forecast. Lower is better.
    pub(crate) score_over_naive: Option<f64>,
}
