//! Where a piece of work goes. A policy prices each place that fits; the search finds the cheapest.

mod search;
mod simple;
mod spot;

use std::sync::Arc;

pub(crate) use search::{Claims, Placer};
pub use spot::Spot;

use crate::plan::Hardware;
use crate::scenario::Policy;

/// A placement policy.
///
/// Work goes to the place of least cost. Ties go to the lowest node, card and start slot.
pub trait Placement: Send + Sync {
    /// The cost of putting the work at `spot`, where it fits.
    ///
    /// It must depend on `spot` alone, because it is remembered for like spots.
    fn cost(&self, spot: &Spot<'_>) -> f64;
}

/// A policy made ready for one pool. Replications share it.
#[derive(Clone)]
pub(crate) struct Rule {
    /// Without one, any place that fits is as likely as another.
    policy: Option<Arc<dyn Placement>>,
    /// Whether the policy needs all of a node's cards even where the pool is indexed by class.
    reads_whole_node: bool,
    island: IslandChoice,
}

/// Which of the islands that have room a gang takes.
#[derive(Clone, Copy)]
enum IslandChoice {
    First,
    Fullest,
    Emptiest,
    Any,
}

impl Rule {
    pub(crate) fn built_in(policy: Policy, hardware: &Hardware) -> Self {
        match policy {
            Policy::FirstFit => Self { island: IslandChoice::First, ..Self::custom(Arc::new(simple::FirstFit)) },
            Policy::BestFit | Policy::Fgd | Policy::LeastWaste => {
                Self::custom(Arc::new(simple::BestFit::new(hardware)))
            }
            Policy::Spread => {
                let policy = simple::Spread(simple::BestFit::new(hardware));
                Self { island: IslandChoice::Emptiest, ..Self::custom(Arc::new(policy)) }
            }
            Policy::Random => Self { policy: None, reads_whole_node: false, island: IslandChoice::Any },
        }
    }

    pub(crate) fn custom(policy: Arc<dyn Placement>) -> Self {
        Self { policy: Some(policy), reads_whole_node: false, island: IslandChoice::Fullest }
    }
}
