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
    /// Whether each point first got the cheapest fleet that meets its targets.
    pub equal_service: bool,
    /// What makes a point the best.
    pub(crate) goal: Goal,
    /// The paths of the figures that the report shows.
    pub show: Vec<String>,
    /// The best point that meets the requirements, if there is a goal and any does.
    pub best: Option<Best>,
    /// The index of the best point in `points`.
    pub best_point: Option<usize>,
    /// The figure in which points are compared with the leading one: the goal's, or else the first sum of money shown.
    pub ranked_by: Option<String>,
    /// The index of the best point. With no goal, it is the point that does best in `ranked_by` and meets its targets.
    pub leading_point: Option<usize>,
    /// The index of the point that equals the scenario as written, if any does.
    pub written_point: Option<usize>,
    /// Every combination of the varied values, for each named variant.
    pub points: Vec<Point>,
    /// The effect of each key that was moved on its own, largest first.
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
    /// The named variant that the point belongs to.
    pub variant: Option<String>,
    /// The point's changes to the scenario, as `--set` takes them. In JSON, an object by dotted key.
    #[serde(serialize_with = "Override::serialize_all")]
    pub set: Vec<Override>,
    /// Whether it meets the goal's requirements. It is true if there are none.
    pub meets_requirements: bool,
    /// The shown figures, by path. A plain number becomes an estimate with no range, and true becomes 1.
    pub figures: IndexMap<String, Option<Estimate>>,
    /// This point less the leading one, in the figure `ranked_by`.
    pub difference_from_best: Option<Difference>,
    /// Why the point has no result.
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
    /// The result at the key's first value.
    pub low: SensitivityEnd,
    /// The result at its second value.
    pub high: SensitivityEnd,
}

/// One end of a [`Sensitivity`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SensitivityEnd {
    /// The value, as `--set` takes it.
    pub value: String,
    /// Whether every target is met there, with no growing queue.
    pub is_adequate: bool,
    /// The change in each shown figure, by its path.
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
