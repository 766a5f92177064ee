//! A packing study, with what its inputs rest on.

use std::path::Path;

use serde::Serialize;

use crate::error::Result;
use crate::plan::Plan;
use crate::scenario::{Input, Scenario, TraceUse};
use crate::study::PackResult;
use crate::trace::read_tasks;

/// As `cardhour pack` prints it.
#[derive(Serialize)]
pub(crate) struct Packed {
    #[serde(flatten)]
    pub(crate) result: PackResult,
    pub(crate) inputs: Vec<Input>,
}

impl Packed {
    /// Of a scenario, only the tenants play a part.
    pub(crate) fn new(result: PackResult, scenario: Option<&Scenario>) -> Result<Self> {
        let mut inputs = match scenario {
            Some(scenario) => Plan::compile(scenario)?.demand_inputs(scenario),
            None => Vec::new(),
        };
        if let Some(nodes) = &result.input.nodes {
            inputs.push(Input::of_table("nodes", Some(TraceUse::new(&nodes.path, result.nodes as usize, &[]))));
        }
        if let Some(tasks) = &result.input.tasks {
            // A pipe, which has no hash, cannot be read a second time.
            let rows = tasks.sha256.as_ref().map(|_| read_tasks(Path::new(&tasks.path))).transpose()?;
            inputs.push(Input::of_table("tasks", rows.map(|rows| TraceUse::new(&tasks.path, rows.len(), &[]))));
        }
        Ok(Self { result, inputs })
    }
}
