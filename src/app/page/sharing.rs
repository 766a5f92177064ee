//! Shares an answer's replications among a browser's workers, which have no memory in common.
//!
//! One worker leads: it lists the runs that it lacks, remembers those that the others send it, and makes each draft.

use std::ops::Range;

use serde::Serialize;

use super::answer::{Question, Sides, pair};
use super::setup::Subject;
use super::{Page, Reply, parsed};
use crate::engine::sim::Ledger;
use crate::scenario::compiled::SimInput;

/// What one question needs simulated. Every worker makes the same list.
pub(in crate::app) struct Workload {
    sim_inputs: Vec<SimInput>,
    replications: u32,
}

/// Runs of one of a workload's inputs.
#[derive(Serialize)]
pub(in crate::app) struct Missing {
    input: usize,
    runs: Range<u32>,
}

impl Page {
    pub(in crate::app) fn workload(&self, request: &str) -> Reply<Workload> {
        let Sides { now, baseline } = self.sides(&self.runner, &parsed::<Question>(request)?)?;
        let Subject::Fleet(scenario) = now else { return Ok(Workload { sim_inputs: Vec::new(), replications: 0 }) };
        let replications = scenario.file.run.replications;
        let mut sim_inputs = vec![self.runner.sim_input(&scenario)?];
        if let Some((_, Subject::Fleet(baseline))) = baseline {
            for compared in self.runner.inputs_to_compare(&pair(&baseline, &scenario, replications)?)? {
                if sim_inputs.iter().all(|listed| listed.fingerprint() != compared.fingerprint()) {
                    sim_inputs.push(compared);
                }
            }
        }
        Ok(Workload { sim_inputs, replications })
    }
}

impl Workload {
    pub(in crate::app) fn missing(&self, page: &Page) -> Vec<Missing> {
        let missing =
            |(input, sim_input)| Missing { input, runs: page.runner.remembered(sim_input)..self.replications };
        self.sim_inputs.iter().enumerate().map(missing).collect()
    }

    /// The ledgers of some runs, packed for [`Self::remember`].
    pub(in crate::app) fn simulate(&self, page: &Page, input: usize, runs: Range<u32>) -> Reply<Vec<u8>> {
        let ledgers = page.runner.replicate(&self.sim_inputs[input], runs)?;
        Ok(rmp_serde::to_vec_named(&ledgers).expect("memory takes all that is written to it"))
    }

    pub(in crate::app) fn remember(&self, page: &Page, input: usize, first_run: u32, packed: &[u8]) {
        let ledgers: Vec<Ledger> = rmp_serde::from_slice(packed).expect("the same build packed them");
        page.runner.remember(&self.sim_inputs[input], first_run, &ledgers);
    }
}
