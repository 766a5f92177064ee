//! What a study gives. The field names are the keys of its JSON.

use indexmap::IndexMap;
use serde::Serialize;

use super::goal::Goal;
use crate::analysis::{Best, Difference, Estimate, RunResult, Warning};
use crate::scenario::Override;

/// Every point of a study. It serializes as `cardhour study --json` prints it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct StudyResult {
    /// The version of the result format.
    pub format: u32,
    /// The release of cardhour.
    pub version: &'static str,
    /// The study's title.
    pub name: String,
    /// The values of each varied key. Among the points, the last key changes fastest.
    pub(crate) vary: IndexMap<String, Vec<toml::Value>>,
    /// Whether each point was first sized for its targets.
    pub equal_service: bool,
    pub(crate) goal: Goal,
    /// The figures to table and chart, by dotted path.
    pub show: Vec<String>,
    /// The best point that meets the requirements, if there is a goal and any does.
    pub best: Option<Best>,
    /// The index of the best point in `points`.
    pub best_point: Option<usize>,
    /// The figure by which points are set against the leading one: the goal's, or else the first shown that is money.
    pub ranked_by: Option<String>,
    /// The index of the best point or, with no goal, of the one that does best by that figure and meets its targets.
    pub leading_point: Option<usize>,
    /// The index of the point that is the scenario as it is written, if one is.
    pub written_point: Option<usize>,
    /// For each named variant, every combination of the varied values.
    pub points: Vec<Point>,
    /// One key moved at a time, with the widest range of the first shown figure first.
    pub sensitivity: Vec<Sensitivity>,
    /// The shown figures with no key moved.
    pub sensitivity_base: IndexMap<String, Option<Estimate>>,
    /// About the study. Each result has its own.
    pub warnings: Vec<Warning>,
}

/// One variant of a study's scenario.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Point {
    /// The named variant that it belongs to.
    pub variant: Option<String>,
    /// What makes it of the scenario. In JSON, an object by dotted key.
    #[serde(serialize_with = "Override::serialize_all")]
    pub set: Vec<Override>,
    /// True also where there are none.
    pub meets_requirements: bool,
    /// The shown figures, by dotted path.
    pub figures: IndexMap<String, Option<Estimate>>,
    /// This point less the leading one, in the figure that they are ranked by.
    pub difference_from_best: Option<Difference>,
    /// Why it has no result.
    pub error: Option<String>,
    /// The point's whole result.
    pub result: Option<RunResult>,
    /// Each figure's value in each replication, if the study was asked to keep them.
    #[serde(skip)]
    pub(crate) replications: IndexMap<String, Vec<Option<f64>>>,
}

/// One bar of a tornado chart.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Sensitivity {
    /// The dotted key that was moved.
    pub key: String,
    /// At its first value.
    pub low: SensitivityEnd,
    /// At its second.
    pub high: SensitivityEnd,
}

/// One end of a [`Sensitivity`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SensitivityEnd {
    /// As `--set` would take it.
    pub value: String,
    /// Whether every target is met there, with no growing queue.
    pub is_adequate: bool,
    /// The paired change in each shown figure.
    pub differences: IndexMap<String, Difference>,
}

impl Sensitivity {
    /// How far `figure` ranges over both ends and the base.
    pub(crate) fn width(&self, figure: &str) -> f64 {
        let [low, high] = [&self.low, &self.high]
            .map(|end| end.differences.get(figure).map_or(0.0, |difference| difference.estimate.mean));
        low.max(high).max(0.0) - low.min(high).min(0.0)
    }
}
