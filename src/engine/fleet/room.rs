//! Whether a shape fits a pool, island by island.

use std::ops::Range;

use super::{CardState, Node, PoolState};
use crate::scenario::compiled::{GangRequest, NodeRequest};
use crate::units::{CARD, Units};

/// How many of a shape's two node requests an island has room for.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Room {
    pub(super) node_requests: u64,
    /// Counted in nodes, since the remainder needs one of its own.
    pub(super) remainders: u64,
}

impl Room {
    pub(super) fn on(node: &Node, cards: &[CardState], gang: &GangRequest, node_requests: &[NodeRequest]) -> Self {
        let remainders = gang.remainder.map_or(0, |remainder| node.room(cards, &node_requests[remainder]).min(1));
        Self {
            node_requests: node.room(cards, &node_requests[gang.node_request]).into(),
            remainders: remainders.into(),
        }
    }

    pub(super) fn holds(self, gang: &GangRequest) -> bool {
        self.node_requests >= u64::from(gang.repeats)
            && (gang.remainder.is_none() || self.remainders > u64::from(gang.repeats))
    }
}

impl PoolState<'_> {
    /// Whether enough is free for `shape`, in any arrangement.
    #[inline]
    pub(crate) fn has_capacity(&self, gang: &GangRequest) -> bool {
        self.free().compute >= gang.compute && self.free().memory >= gang.memory
    }

    /// While this stays the same, so do [`Self::has_capacity`] and [`Self::has_room`] for any shape of whole cards.
    #[inline]
    pub(crate) fn whole_card_state(&self) -> Option<(u64, Units)> {
        Some((self.index()?.empties.version, self.free().compute.min(self.free().memory) / CARD))
    }

    /// Whether `shape` can be placed now.
    #[inline]
    pub(crate) fn has_room(&self, gang: &GangRequest) -> bool {
        match self.index() {
            _ if !self.has_capacity(gang) => false,
            _ if self.hardware.is_fluid => true,
            Some(index) if gang.is_single_node() => index.any_fits(&self.hardware.node_requests[gang.node_request]),
            _ => self.has_island_for(gang),
        }
    }

    #[inline(never)]
    fn has_island_for(&self, gang: &GangRequest) -> bool {
        self.islands_with_room(gang).next().is_some()
    }

    /// How many nodes the node requests of `shape` may spread over.
    pub(super) fn island_size(&self, gang: &GangRequest) -> usize {
        let nodes = self.nodes().len();
        if gang.is_single_node() { nodes } else { nodes.min(self.hardware.nodes_per_island as usize) }
    }

    pub(super) fn islands(&self, gang: &GangRequest) -> impl Iterator<Item = Range<usize>> + use<> {
        let nodes = self.nodes().len();
        let size = self.island_size(gang);
        (0..nodes).step_by(size).map(move |first| first..nodes.min(first + size))
    }

    pub(crate) fn islands_with_room(&self, gang: &GangRequest) -> impl Iterator<Item = Range<usize>> {
        self.islands(gang).filter(|island| self.room(gang, island.clone()).holds(gang))
    }

    pub(super) fn room(&self, gang: &GangRequest, island: Range<usize>) -> Room {
        let node_requests = &self.hardware.node_requests;
        match self.index() {
            Some(index) if island.len() == self.nodes().len() => index.room(gang, node_requests),
            _ => self.nodes()[island].iter().fold(Room::default(), |sum, node| {
                let room = Room::on(node, self.cards_of(node), gang, node_requests);
                Room {
                    node_requests: sum.node_requests + room.node_requests,
                    remainders: sum.remainders + room.remainders,
                }
            }),
        }
    }
}
