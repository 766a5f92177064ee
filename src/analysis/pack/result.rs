//! What a packing study reports.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::analysis::{Estimate, Warning};
use crate::scenario::Input;

/// How full each policy got the fleet, with all that is needed to repeat the study.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PackResult {
    /// The version of this layout.
    pub format: u32,
    /// The version of the program.
    pub version: String,
    /// Where the nodes and tasks came from.
    pub input: PackInput,
    /// The compute offered, as a share of the fleet's.
    pub load: f64,
    /// The number of runs, each with its own order of tasks.
    pub replications: u32,
    /// The seed of those orders.
    pub seed: u64,
    /// The nodes in the fleet.
    pub nodes: u64,
    /// The cards on all the nodes.
    pub cards: u64,
    /// The name of the first policy, with which the others are compared.
    pub policy: String,
    /// The share of the fleet's compute that `policy` placed.
    pub allocation: Estimate,
    /// Each policy's result, by name.
    pub policies: IndexMap<String, PolicyPacking>,
    /// What the nodes and tasks rest on.
    #[serde(default)]
    pub inputs: Vec<Input>,
    /// What in the input bears on these figures.
    pub warnings: Vec<Warning>,
}

/// Two tables, or a scenario.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PackInput {
    /// The table of nodes.
    pub nodes: Option<InputFile>,
    /// The table of tasks.
    pub tasks: Option<InputFile>,
    /// The scenario's name.
    pub scenario: Option<String>,
}

/// A file that was read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InputFile {
    /// The file's path, as you gave it.
    pub path: String,
    /// The file's SHA-256 hash. A pipe has none.
    pub sha256: Option<String>,
}

/// What one policy achieved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PolicyPacking {
    /// The compute placed by the end, as a share of the fleet's.
    pub allocation: Estimate,
    /// This policy's allocation less the first policy's, on the same tasks.
    pub difference: Option<Estimate>,
    /// The share of the tasks offered that found no place.
    pub unplaced_share: Estimate,
    /// The allocation at even steps of offered load, up to the end.
    pub curve: Vec<CurvePoint>,
}

/// The allocation once this much had been offered.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CurvePoint {
    /// The compute offered so far, as a share of the fleet's.
    pub load: f64,
    /// The compute placed so far, as a share of the fleet's.
    pub allocation: Estimate,
}
