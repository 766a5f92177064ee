//! Where a node request of work goes. A policy prices each place that fits; the search finds the cheapest.

mod by_class;
mod by_node;
mod candidate;
mod fgd;
mod least_waste;
mod offer;
mod search;
mod simple;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use candidate::Candidate;
use least_waste::{LeastWaste, Weights};
pub(crate) use search::Placer;

use crate::scenario::Policy;
use crate::scenario::compiled::Hardware;

/// A placement policy.
///
/// Work goes to the place of least cost. Ties go to the lowest node, card and start slot.
pub trait Placement: Send + Sync {
    /// The cost of putting the work at `candidate`, where it fits.
    ///
    /// The cost must depend on `candidate` alone, because it is remembered for like candidates.
    fn cost(&self, candidate: &Candidate<'_>) -> f64;
}

/// A policy made ready for one pool. Replications share it.
#[derive(Clone)]
pub(crate) struct PlacementRule {
    /// Without one, any place that fits is as likely as another.
    policy: Option<Arc<dyn Placement>>,
    /// Whether the policy needs all of a node's cards even where the pool is indexed by class.
    reads_whole_node: bool,
    island: IslandChoice,
    /// Where each of a placer's two caches stops growing.
    most_offers: usize,
}

/// This many take 128 MB.
const MAX_OFFERS: usize = 8 << 20;

/// Which of the islands that have room a gang takes.
#[derive(Clone, Copy)]
enum IslandChoice {
    First,
    Fullest,
    Emptiest,
    Any,
}

impl PlacementRule {
    pub(crate) fn built_in(policy: Policy, hardware: &Hardware) -> Self {
        match policy {
            Policy::FirstFit => Self { island: IslandChoice::First, ..Self::custom(Arc::new(simple::FirstFit)) },
            Policy::BestFit => Self::custom(Arc::new(simple::BestFit::new(hardware))),
            Policy::Fgd => {
                Self { reads_whole_node: true, ..Self::custom(Arc::new(fgd::Fgd::new(&hardware.node_requests))) }
            }
            Policy::LeastWaste => Self::custom(Arc::new(LeastWaste::new(hardware, Weights::WORK_LEAVES))),
            Policy::Spread => {
                let policy = simple::Spread(simple::BestFit::new(hardware));
                Self { island: IslandChoice::Emptiest, ..Self::custom(Arc::new(policy)) }
            }
            Policy::Random => {
                Self { policy: None, reads_whole_node: false, island: IslandChoice::Any, most_offers: MAX_OFFERS }
            }
        }
    }

    /// For a pool that is filled once, with work that never leaves.
    pub(crate) fn for_packing(policy: Policy, hardware: &Hardware) -> Self {
        match policy {
            Policy::LeastWaste => Self::custom(Arc::new(LeastWaste::new(hardware, Weights::WORK_STAYS))),
            _ => Self::built_in(policy, hardware),
        }
    }

    /// Roughly the work of placing one node request, in looks at a remembered cost.
    pub(crate) fn search_steps(policy: Policy, hardware: &Hardware) -> f64 {
        const STEPS_PER_COST: f64 = 100.0;
        let nodes = f64::from(hardware.nodes);
        let node_requests = hardware.node_requests.len() as f64;
        let each_cost = match policy {
            Policy::Fgd => STEPS_PER_COST + 5.0 * fgd::Fgd::new(&hardware.node_requests).gangs() as f64,
            Policy::Random => return STEPS_PER_COST + 5.0 * nodes,
            _ if hardware.has_host_limits => STEPS_PER_COST,
            _ => return STEPS_PER_COST + nodes.min(node_requests * node_requests),
        };
        // Between two searches for one node request, about as many nodes change as there are node requests.
        let stale = if nodes * node_requests <= MAX_OFFERS as f64 { nodes.min(node_requests) } else { nodes };
        nodes + stale * each_cost
    }

    /// Whether a search draws on chance, even one that fails, so that none may be added or left out.
    pub(super) fn is_random(&self) -> bool {
        self.policy.is_none()
    }

    pub(crate) fn custom(policy: Arc<dyn Placement>) -> Self {
        Self { policy: Some(policy), reads_whole_node: false, island: IslandChoice::Fullest, most_offers: MAX_OFFERS }
    }
}
