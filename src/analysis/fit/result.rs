//! A fit, and how it compares with its data.

use indexmap::IndexMap;
use serde::Serialize;

use super::FitInput;
use super::spread::{mean, quantile};
use super::table::Table;
use super::window::Window;
use crate::analysis::{Warning, WarningKind};
use crate::import::TableSummary;
use crate::scenario::FORMAT;
use crate::text::in_words;
use crate::units::{DAY, SECOND, WEEK};

/// A fitted table with its checks. It serializes as `cardhour fit --json` prints it.
#[derive(Serialize)]
pub(crate) struct FitResult {
    format: u32,
    version: &'static str,
    /// What was fitted: `jobs`, `load` or `outages`.
    pub(crate) kind: Kind,
    #[serde(flatten)]
    pub(crate) source: FitSource,
    /// The time that the trace covers.
    pub(crate) span_s: f64,
    /// The fitted keys as TOML text, with comments.
    pub(crate) table: String,
    /// The same keys as an object. With several types of card, they are the busiest type's.
    pub(crate) fitted: toml::Table,
    /// Whether every check is within its tolerance.
    pub(crate) holds: Option<bool>,
    /// The fit against the trace, by figure.
    pub(crate) checks: IndexMap<Figure, Check>,
    /// For jobs on several types of card: each type's own fit. `checks` then has only the totals.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) cards: IndexMap<String, CardFit>,
    /// The number of runs that the checks rest on.
    pub(crate) replications: usize,
    /// The fleet on which waits, or nodes down, were compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) fleet: Option<Fleet>,
    pub(crate) warnings: Vec<Warning>,
    /// A whole scenario around the table, so that `cardhour run` takes a saved result.
    pub(super) scenario: toml::Table,
    #[serde(skip)]
    pub(crate) scenario_text: String,
    #[serde(skip)]
    pub(crate) curves: Vec<Curve>,
}

#[derive(Serialize)]
pub(crate) struct CardFit {
    /// The fitted keys for this type of card.
    pub(super) fitted: toml::Table,
    /// The fit against the trace, by figure.
    pub(crate) checks: IndexMap<Figure, Check>,
    /// The fleet on which waits were compared.
    pub(super) fleet: Option<Fleet>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Jobs,
    Load,
    Outages,
}

#[derive(Serialize)]
pub(crate) struct FitSource {
    /// The trace's path.
    pub(crate) file: String,
    /// The trace's SHA-256 hash.
    pub(crate) sha256: String,
    /// The rows that were used.
    pub(crate) rows: usize,
    /// The number of other rows, by the reason for which they were set aside.
    pub(crate) set_aside: IndexMap<String, u64>,
    /// How the trace was read.
    pub(crate) understood: TableSummary,
}

#[derive(Serialize)]
pub(crate) struct Fleet {
    /// The number of nodes.
    pub(crate) nodes: u32,
    /// The cards in each node.
    pub(crate) cards_per_node: u32,
    /// Whether you gave the nodes. If not, they were worked out from the trace.
    pub(crate) given: bool,
}

/// What is compared.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Figure {
    Jobs,
    CardHours,
    MedianDurationS,
    P99DurationS,
    WeeklySpread,
    DailySpread,
    PeakToMean,
    MeanWaitS,
    Requests,
    Failures,
    MeanDownShare,
    P99DownShare,
}

/// One figure, in the data and in runs of the fit that are as long.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Check {
    /// The figure in the trace.
    pub(crate) data: f64,
    /// The figure in runs of the fit.
    pub(crate) fit: f64,
    /// The 5th percentile of those runs.
    pub(crate) p05: f64,
    /// The 95th percentile of those runs.
    pub(crate) p95: f64,
    /// `fit` divided by `data`, unless `data` is zero.
    pub(crate) ratio: Option<f64>,
    /// The error allowed, as a `share` of the trace's figure or as a `factor`.
    pub(crate) tolerance: Option<Tolerance>,
    /// Whether the fit is within that tolerance.
    pub(crate) holds: Option<bool>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Tolerance {
    /// Of the data's figure, either way.
    Share(f64),
    Factor(f64),
}

/// The data and the fit, along something.
pub(crate) struct Curve {
    pub(crate) view: View,
    pub(crate) points: Vec<Point>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum View {
    CardsInTime,
    LoadInTime,
    LoadByMinute,
    DownInTime,
    Week,
    CardsByRank,
    LoadByRank,
    DownByRank,
    Durations,
    Repairs,
    Sizes,
    Bursts,
}

pub(crate) struct Point {
    pub(crate) x: f64,
    pub(crate) data: f64,
    pub(crate) fit: f64,
    /// The 5th and 95th percentiles of the runs, where the fit is drawn and not worked out.
    pub(crate) band: Option<(f64, f64)>,
}

impl Figure {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Jobs => "jobs",
            Self::CardHours => "card-hours",
            Self::MedianDurationS => "median duration",
            Self::P99DurationS => "p99 duration",
            Self::WeeklySpread => "variation between weeks",
            Self::DailySpread => "variation between days",
            Self::PeakToMean => "peak-to-mean load",
            Self::MeanWaitS => "mean wait",
            Self::Requests => "requests",
            Self::Failures => "failures",
            Self::MeanDownShare => "mean share of nodes down",
            Self::P99DownShare => "p99 share of nodes down",
        }
    }

    fn tolerance(self) -> Option<Tolerance> {
        match self {
            Self::MeanWaitS => None,
            _ if self.is_total() => Some(Tolerance::Share(0.1)),
            _ => Some(Tolerance::Factor(1.5)),
        }
    }

    fn is_total(self) -> bool {
        matches!(self, Self::Jobs | Self::CardHours | Self::Requests | Self::Failures | Self::MeanDownShare)
    }

    /// Differences below this are of no account, however large their ratio.
    pub(super) fn grain(self) -> f64 {
        match self {
            Self::WeeklySpread | Self::DailySpread => 0.01,
            Self::MeanWaitS => 600.0,
            _ => 1e-9,
        }
    }

    /// Totals are averaged over the runs. For the rest, the data are one history, and are set beside the median one.
    pub(super) fn check(self, data: f64, runs: impl IntoIterator<Item = f64>) -> Check {
        let point = Point::of_runs(0.0, data, runs, self.is_total());
        self.check_of(data, point.fit, point.band.unwrap_or_default())
    }

    pub(super) fn check_of(self, data: f64, fit: f64, (p05, p95): (f64, f64)) -> Check {
        let is_within = |tolerance| match tolerance {
            _ if (fit - data).abs() <= self.grain() => true,
            Tolerance::Share(share) => (fit - data).abs() <= share * data,
            Tolerance::Factor(factor) => fit.max(data) <= factor * fit.min(data),
        };
        let ratio = (data > 0.0).then(|| fit / data);
        let tolerance = self.tolerance();
        Check { data, fit, p05, p95, ratio, tolerance, holds: tolerance.map(is_within) }
    }
}

impl Point {
    pub(super) fn exact(x: f64, data: f64, fit: f64) -> Self {
        Self { x, data, fit, band: None }
    }

    /// The fit is the mean of the runs, or else their median.
    pub(super) fn of_runs(x: f64, data: f64, runs: impl IntoIterator<Item = f64>, is_mean: bool) -> Self {
        let mut runs: Vec<f64> = runs.into_iter().collect();
        runs.sort_unstable_by(f64::total_cmp);
        let fit = if is_mean { mean(&runs) } else { quantile(&runs, 0.5) };
        Self { x, data, fit, band: Some((quantile(&runs, 0.05), quantile(&runs, 0.95))) }
    }
}

impl FitSource {
    pub(super) fn new(
        subject: &FitInput,
        sha256: &str,
        rows: usize,
        set_aside: &[(String, u64)],
        understood: TableSummary,
    ) -> Self {
        Self {
            file: subject.file_name(),
            sha256: sha256.to_owned(),
            rows,
            set_aside: set_aside.iter().cloned().collect(),
            understood,
        }
    }
}

impl FitResult {
    /// With nothing compared yet. `scenario` holds the table.
    pub(super) fn new(kind: Kind, source: FitSource, window: &Window, table: &Table, scenario: String) -> Self {
        Self {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION"),
            kind,
            source,
            span_s: window.length() as f64 / SECOND as f64,
            table: table.to_string(),
            fitted: table.values(),
            holds: None,
            checks: IndexMap::new(),
            cards: IndexMap::new(),
            replications: 0,
            fleet: None,
            warnings: Vec::new(),
            scenario: scenario.parse().expect("the scenario was read before"),
            scenario_text: scenario,
            curves: Vec::new(),
        }
    }

    /// Gives the verdict. Where the fit misses, the first warning says so, and then `remedy`.
    pub(super) fn judged(mut self, remedy: &str) -> Self {
        self.holds = self.checks.values().filter_map(|check| check.holds).reduce(|all, holds| all && holds);
        let missed = self.checks.iter().filter(|(_, check)| check.holds == Some(false));
        let missed: Vec<String> = missed.map(|(figure, _)| figure.name().to_owned()).collect();
        if !missed.is_empty() {
            let message = format!("The fit misses the data on {}. {remedy}", in_words(missed));
            self.warnings.insert(0, Warning::new(WarningKind::FitMisses, message));
        }
        self.curves.retain(|curve| curve.points.len() > 1);
        self
    }
}

/// How to use a tenant's trace itself, in whole pieces if it has a few.
pub(super) fn resampling(subject: &FitInput, window: &Window, more_keys: &[String]) -> String {
    let piece = [(3 * WEEK, "weeks"), (2 * DAY, "days")].into_iter().find(|(least, _)| window.length() >= *least);
    let resample = piece.map(|(_, piece)| format!("resample = \"{piece}\""));
    let keys = subject.replay_keys().into_iter().chain(more_keys.iter().cloned()).chain(resample);
    let advice =
        if piece.is_some() { "Resample the trace" } else { "The trace is too short to resample, so replay it" };
    format!("{advice}: in place of the fitted keys, write {}.", in_words(keys.map(|key| format!("`{key}`")).collect()))
}
