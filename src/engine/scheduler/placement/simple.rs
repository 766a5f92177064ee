//! First fit, best fit and spread.

use super::{Candidate, Placement};
use crate::scenario::compiled::{Hardware, NodeKind};
use crate::units::cards;

pub(super) struct FirstFit;

impl Placement for FirstFit {
    fn cost(&self, _: &Candidate<'_>) -> f64 {
        0.0
    }
}

/// The fullest card, and of those the one on the node with fewest empty cards. Under host limits
/// the node comes first, judged by its CPUs and compute together, as Weng et al. define best fit.
pub(super) struct BestFit {
    most_cpus: f64,
    most_cards: f64,
}

/// Small enough to do nothing but break ties.
const TIE: f64 = 1e-9;

impl BestFit {
    pub(super) fn new(hardware: &Hardware) -> Self {
        let most = |size: fn(&NodeKind) -> u32| f64::from(hardware.kinds.iter().map(size).fold(1, u32::max));
        Self { most_cpus: most(|kind| kind.host.cpu_milli) / 1000.0, most_cards: most(|kind| kind.cards) }
    }
}

impl Placement for BestFit {
    fn cost(&self, candidate: &Candidate<'_>) -> f64 {
        let on_card = candidate.free_compute() + candidate.free_memory();
        match candidate.node {
            None => on_card + TIE * f64::from(candidate.empty_cards),
            Some(view) => {
                let free = cards(view.cards.iter().map(|card| card.free_compute()).sum());
                let left = free - candidate.compute() * f64::from(candidate.cards());
                candidate.cpus_left() / self.most_cpus + left / self.most_cards + TIE * on_card
            }
        }
    }
}

pub(super) struct Spread(pub(super) BestFit);

impl Placement for Spread {
    fn cost(&self, candidate: &Candidate<'_>) -> f64 {
        -self.0.cost(candidate)
    }
}
