//! Placement policies and queue orders that are Python functions.

use std::sync::{Arc, Mutex};

use pyo3::prelude::*;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::job::Caller;
use crate::engine::scheduler::{Candidate, CustomPolicies, Placement, QueueOrder, QueuedJob};

/// This many take about 150 MB.
const MAX_KNOWN_COSTS: usize = 1 << 20;

/// The functions that stand for a scenario's policies, each by its index among the call's functions.
#[derive(Clone, Copy, Default, Deserialize)]
pub(super) struct Functions {
    pub(super) placement: Option<usize>,
    pub(super) order: Option<usize>,
}

impl Functions {
    pub(super) fn policies(self, caller: &Caller) -> CustomPolicies {
        let order = |function| Arc::new(PythonOrder { caller: caller.clone(), function }) as Arc<dyn QueueOrder>;
        CustomPolicies {
            placement: self.placement.map(|function| placement(caller, function)),
            order: self.order.map(order),
        }
    }
}

pub(super) fn placement(caller: &Caller, function: usize) -> Arc<dyn Placement> {
    Arc::new(PythonPlacement { caller: caller.clone(), function, known_costs: Mutex::default() })
}

/// A dict of the fields of the package's `Candidate` or `QueuedJob`.
#[derive(IntoPyObject)]
pub(super) enum Argument {
    Candidate {
        profile: String,
        cards: u32,
        compute: f64,
        memory: f64,
        free_compute: f64,
        free_memory: f64,
        start_slot: u32,
        empty_cards_on_node: u32,
        cpus_left: f64,
        host_memory_gb_left: f64,
    },
    QueuedJob {
        tenant: String,
        priority: i32,
        cards: f64,
        duration_s: f64,
        time_limit_s: f64,
        joined_s: f64,
    },
}

/// A candidate's profile, its counts, and the bits of its amounts.
type CandidateKey = (String, [u32; 3], [u64; 6]);

struct PythonPlacement {
    caller: Caller,
    function: usize,
    /// A call into Python is slow, and every replication meets much the same candidates.
    known_costs: Mutex<FxHashMap<CandidateKey, f64>>,
}

impl Placement for PythonPlacement {
    fn cost(&self, candidate: &Candidate<'_>) -> f64 {
        let counts = [candidate.cards(), candidate.start_slot().unwrap_or(0), candidate.empty_cards_on_node()];
        let amounts = [
            candidate.compute(),
            candidate.memory(),
            candidate.free_compute(),
            candidate.free_memory(),
            candidate.cpus_left(),
            candidate.host_memory_gb_left(),
        ];
        let key = (candidate.profile().to_owned(), counts, amounts.map(f64::to_bits));
        let mut known_costs = self.known_costs.lock().expect("nothing panics under this lock");
        if let Some(&cost) = known_costs.get(&key) {
            return cost;
        }
        let [cards, start_slot, empty_cards_on_node] = counts;
        let [compute, memory, free_compute, free_memory, cpus_left, host_memory_gb_left] = amounts;
        let argument = Argument::Candidate {
            profile: key.0.clone(),
            cards,
            compute,
            memory,
            free_compute,
            free_memory,
            start_slot,
            empty_cards_on_node,
            cpus_left,
            host_memory_gb_left,
        };
        let cost = self.caller.call(self.function, argument);
        if known_costs.len() < MAX_KNOWN_COSTS {
            known_costs.insert(key, cost);
        }
        cost
    }
}

struct PythonOrder {
    caller: Caller,
    function: usize,
}

impl QueueOrder for PythonOrder {
    fn key(&self, job: &QueuedJob<'_>) -> f64 {
        let argument = Argument::QueuedJob {
            tenant: job.tenant().to_owned(),
            priority: job.priority(),
            cards: job.cards(),
            duration_s: job.duration_s(),
            time_limit_s: job.time_limit_s(),
            joined_s: job.joined_s(),
        };
        self.caller.call(self.function, argument)
    }
}
