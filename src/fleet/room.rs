//! Whether a shape fits a pool, island by island.

use std::ops::Range;

use super::{Card, Node, Pool};
use crate::plan::{Piece, Shape};
use crate::units::{CARD, Units};

/// How many of a shape's two pieces an island has room for.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Room {
    pub(super) pieces: u64,
    /// Counted in nodes, since the remainder needs one of its own.
    pub(super) remainders: u64,
}

impl Room {
    pub(super) fn on(node: &Node, cards: &[Card], shape: &Shape, pieces: &[Piece]) -> Self {
        let remainders = shape.remainder.map_or(0, |remainder| node.room(cards, &pieces[remainder]).min(1));
        Self { pieces: node.room(cards, &pieces[shape.piece]).into(), remainders: remainders.into() }
    }

    pub(super) fn holds(self, shape: &Shape) -> bool {
        self.pieces >= u64::from(shape.repeats)
            && (shape.remainder.is_none() || self.remainders > u64::from(shape.repeats))
    }
}

impl Pool<'_> {
    /// Whether enough is free for `shape`, in any arrangement.
    #[inline]
    pub(crate) fn has_capacity(&self, shape: &Shape) -> bool {
        self.free().compute >= shape.compute && self.free().memory >= shape.memory
    }

    /// While this stays the same, so do [`Self::has_capacity`] and [`Self::has_room`] for any shape of whole cards.
    #[inline]
    pub(crate) fn whole_card_state(&self) -> Option<(u64, Units)> {
        Some((self.index()?.empties.version, self.free().compute.min(self.free().memory) / CARD))
    }

    /// Whether `shape` can be placed now.
    #[inline]
    pub(crate) fn has_room(&self, shape: &Shape) -> bool {
        match self.index() {
            _ if !self.has_capacity(shape) => false,
            _ if self.hardware.is_fluid => true,
            Some(index) if shape.is_one_piece() => index.any_fits(&self.hardware.pieces[shape.piece]),
            _ => self.has_island_for(shape),
        }
    }

    #[inline(never)]
    fn has_island_for(&self, shape: &Shape) -> bool {
        self.islands_with_room(shape).next().is_some()
    }

    /// How many nodes the pieces of `shape` may spread over.
    pub(super) fn island_size(&self, shape: &Shape) -> usize {
        let nodes = self.nodes().len();
        if shape.is_one_piece() { nodes } else { nodes.min(self.hardware.nodes_per_island as usize) }
    }

    pub(super) fn islands(&self, shape: &Shape) -> impl Iterator<Item = Range<usize>> + use<> {
        let (nodes, size) = (self.nodes().len(), self.island_size(shape));
        (0..nodes).step_by(size).map(move |first| first..nodes.min(first + size))
    }

    pub(crate) fn islands_with_room(&self, shape: &Shape) -> impl Iterator<Item = Range<usize>> {
        self.islands(shape).filter(|island| self.room(shape, island.clone()).holds(shape))
    }

    pub(super) fn room(&self, shape: &Shape, island: Range<usize>) -> Room {
        let pieces = &self.hardware.pieces;
        match self.index() {
            Some(index) if island.len() == self.nodes().len() => index.room(shape, pieces),
            _ => self.nodes()[island].iter().fold(Room::default(), |sum, node| {
                let room = Room::on(node, self.cards_of(node), shape, pieces);
                Room { pieces: sum.pieces + room.pieces, remainders: sum.remainders + room.remainders }
            }),
        }
    }
}
