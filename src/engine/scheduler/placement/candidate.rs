//! What a policy is told about one place for one node request of work.

use crate::engine::fleet::{CardState, Node};
use crate::scenario::catalog::Slots;
use crate::scenario::compiled::{Host, NodeRequest};
use crate::units::cards;

/// A place where some work fits, as it is before the work arrives.
///
/// Compute and memory are shares of one card. A gang is placed node request by node request: a slice, or up to a
/// node's worth of whole cards, at a time.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub(super) node_request: &'a NodeRequest,
    /// An empty one, where the node request takes several cards or none.
    pub(super) card: CardState,
    pub(super) position: Slots,
    pub(super) empty_cards: u32,
    /// Known under host limits, and to a policy that reads whole nodes.
    pub(super) node: Option<NodeView<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct NodeView<'a> {
    pub(super) node: &'a Node,
    pub(super) cards: &'a [CardState],
}

impl Candidate<'_> {
    /// The name of the work's profile, such as `whole` or `3g.40gb`.
    pub fn profile(&self) -> &str {
        &self.node_request.slice_profile.name
    }

    /// The cards that the work touches: more than one only for whole cards.
    pub fn cards(&self) -> u32 {
        self.node_request.cards
    }

    /// The compute that the work takes on each card.
    pub fn compute(&self) -> f64 {
        cards(self.node_request.slice_profile.compute)
    }

    /// The memory that the work takes on each card.
    pub fn memory(&self) -> f64 {
        cards(self.node_request.slice_profile.memory)
    }

    /// The card's free compute.
    pub fn free_compute(&self) -> f64 {
        cards(self.card.free_compute())
    }

    /// The card's free memory.
    pub fn free_memory(&self) -> f64 {
        cards(self.card.free_memory())
    }

    /// The slot at which a MIG slice would begin.
    pub fn start_slot(&self) -> Option<u32> {
        (self.position != 0).then(|| self.position.trailing_zeros())
    }

    /// The wholly free cards on the node.
    pub fn empty_cards_on_node(&self) -> u32 {
        self.empty_cards
    }

    /// The host CPUs that would be left on the node. Zero where the pool does not limit them.
    pub fn cpus_left(&self) -> f64 {
        self.node
            .map_or(0.0, |view| f64::from(view.node.free_host.cpu_milli - self.node_request.host.cpu_milli) / 1000.0)
    }

    /// The host memory that would be left on the node. Zero where the pool does not limit it.
    pub fn host_memory_gb_left(&self) -> f64 {
        self.node
            .map_or(0.0, |view| f64::from(view.node.free_host.memory_mb - self.node_request.host.memory_mb) / 1000.0)
    }
}

/// The state of the place once the work is there.
impl Candidate<'_> {
    pub(super) fn card_after(&self) -> CardState {
        self.card.with(&self.node_request.slice_profile, self.position)
    }

    pub(super) fn empty_cards_after(&self) -> u32 {
        self.empty_cards - if self.card.is_empty() { self.node_request.cards } else { 0 }
    }

    pub(super) fn host_after(&self, node: &Node) -> Host {
        let free = node.free_host;
        let need = self.node_request.host;
        Host { cpu_milli: free.cpu_milli - need.cpu_milli, memory_mb: free.memory_mb - need.memory_mb }
    }
}
