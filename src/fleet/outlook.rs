//! "Would this shape fit if those jobs were gone?" Backfill and preemption both ask it.

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::room::Room;
use super::{Capacity, Card, Claim, Node, Pool};
use crate::plan::Shape;

/// A pool as it might be, for one shape. It copies only the nodes in which the two differ.
pub(crate) struct Outlook {
    shape: Shape,
    island_size: usize,
    rooms: Vec<Room>,
    islands_with_room: usize,
    copies: Copies,
    /// In a fluid pool, where nothing else matters: what would be left beside the shape.
    slack: Option<Capacity<i128>>,
}

impl Outlook {
    pub(crate) fn new(pool: &Pool<'_>, shape: Shape) -> Self {
        let rooms: Vec<Room> = pool.islands(&shape).map(|island| pool.room(&shape, island)).collect();
        let islands_with_room = rooms.iter().filter(|room| room.holds(&shape)).count();
        let left = |free: u64, needed: u64| i128::from(free) - i128::from(needed);
        let slack = Capacity {
            compute: left(pool.free().compute, shape.compute),
            memory: left(pool.free().memory, shape.memory),
        };
        Self {
            slack: pool.hardware.is_fluid.then_some(slack),
            shape,
            island_size: pool.island_size(&shape),
            rooms,
            islands_with_room,
            copies: Copies::new(),
        }
    }

    pub(crate) fn fits(&self) -> bool {
        self.slack.map_or(self.islands_with_room > 0, |slack| slack.compute >= 0 && slack.memory >= 0)
    }

    pub(crate) fn give(&mut self, pool: &Pool<'_>, claims: &[Claim]) {
        claims.iter().for_each(|claim| self.change(pool, claim, false));
    }

    /// Takes `claims` if the shape still fits with them, and says whether it did.
    pub(crate) fn try_take(&mut self, pool: &Pool<'_>, claims: &[Claim]) -> bool {
        claims.iter().for_each(|claim| self.change(pool, claim, true));
        let fits = self.fits();
        if !fits {
            self.give(pool, claims);
        }
        fits
    }

    /// Whether the shape would still fit if `claim` were taken.
    pub(crate) fn has_room_beside(&mut self, pool: &Pool<'_>, claim: &Claim) -> bool {
        self.change(pool, claim, true);
        let fits = self.fits();
        self.change(pool, claim, false);
        fits
    }

    /// Leaves out `claims`, which the real pool has just taken and will have given back by then.
    pub(crate) fn overlook(&mut self, pool: &Pool<'_>, claims: &[Claim]) {
        let uncopied: Vec<&Claim> = claims
            .iter()
            .filter(|claim| self.slack.is_none() && !self.copies.nodes.contains_key(&claim.node))
            .collect();
        for claim in uncopied {
            let (node, cards) = self.copies.of(pool, claim.node);
            node.change(cards, &pool.hardware.pieces[claim.piece as usize], claim, false);
        }
    }

    fn change(&mut self, pool: &Pool<'_>, claim: &Claim, takes: bool) {
        let pieces = &pool.hardware.pieces;
        let piece = &pieces[claim.piece as usize];
        if let Some(slack) = &mut self.slack {
            let each = Capacity { compute: piece.cut.compute.into(), memory: piece.cut.memory.into() };
            *slack = slack.plus(each, i128::from(piece.cards) * if takes { -1 } else { 1 });
            return;
        }
        let (node, cards) = self.copies.of(pool, claim.node);
        let before = Room::on(node, cards, &self.shape, pieces);
        node.change(cards, piece, claim, takes);
        let after = Room::on(node, cards, &self.shape, pieces);
        let room = &mut self.rooms[claim.node as usize / self.island_size];
        self.islands_with_room -= usize::from(room.holds(&self.shape));
        room.pieces = room.pieces + after.pieces - before.pieces;
        room.remainders = room.remainders + after.remainders - before.remainders;
        self.islands_with_room += usize::from(room.holds(&self.shape));
    }
}

struct Copies {
    nodes: FxHashMap<u32, Node>,
    cards: Vec<Card>,
}

impl Copies {
    fn new() -> Self {
        const USUAL_NODES: usize = 24;
        Self {
            nodes: FxHashMap::with_capacity_and_hasher(USUAL_NODES, FxBuildHasher),
            cards: Vec::with_capacity(8 * USUAL_NODES),
        }
    }

    #[inline]
    fn of(&mut self, pool: &Pool<'_>, node: u32) -> (&mut Node, &mut [Card]) {
        let copy = self.nodes.entry(node).or_insert_with(|| {
            let (real, first_card) = (&pool.nodes()[node as usize], self.cards.len() as u32);
            self.cards.extend_from_slice(pool.cards_of(real));
            Node { first_card, ..*real }
        });
        let cards = &mut self.cards[copy.card_range()];
        (copy, cards)
    }
}
