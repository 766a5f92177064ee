//! "Would this shape fit if those jobs were gone?" Backfill and preemption both ask it.

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::room::Room;
use super::{Allocation, Capacity, CardState, Node, PoolState};
use crate::scenario::compiled::GangRequest;

/// A pool as it might be, for one shape. It copies only the nodes in which the two differ.
pub(crate) struct ShadowPool {
    gang: GangRequest,
    island_size: usize,
    rooms: Vec<Room>,
    islands_with_room: usize,
    copies: Copies,
    /// In a fluid pool, where nothing else matters: what would be left beside the shape.
    slack: Option<Capacity<i128>>,
}

impl ShadowPool {
    pub(crate) fn new(pool: &PoolState<'_>, gang: GangRequest) -> Self {
        let rooms: Vec<Room> = pool.islands(&gang).map(|island| pool.room(&gang, island)).collect();
        let islands_with_room = rooms.iter().filter(|room| room.holds(&gang)).count();
        let left = |free: u64, needed: u64| i128::from(free) - i128::from(needed);
        let slack = Capacity {
            compute: left(pool.free().compute, gang.compute),
            memory: left(pool.free().memory, gang.memory),
        };
        Self {
            slack: pool.hardware.is_fluid.then_some(slack),
            gang,
            island_size: pool.island_size(&gang),
            rooms,
            islands_with_room,
            copies: Copies::new(),
        }
    }

    pub(crate) fn fits(&self) -> bool {
        self.slack.map_or(self.islands_with_room > 0, |slack| slack.compute >= 0 && slack.memory >= 0)
    }

    pub(crate) fn give(&mut self, pool: &PoolState<'_>, allocations: &[Allocation]) {
        allocations.iter().for_each(|allocation| self.change(pool, allocation, false));
    }

    /// Takes `claims` if the shape still fits with them, and says whether it did.
    pub(crate) fn try_take(&mut self, pool: &PoolState<'_>, allocations: &[Allocation]) -> bool {
        allocations.iter().for_each(|allocation| self.change(pool, allocation, true));
        let fits = self.fits();
        if !fits {
            self.give(pool, allocations);
        }
        fits
    }

    /// Whether the shape would still fit if `claim` were taken.
    pub(crate) fn has_room_beside(&mut self, pool: &PoolState<'_>, allocation: &Allocation) -> bool {
        self.change(pool, allocation, true);
        let fits = self.fits();
        self.change(pool, allocation, false);
        fits
    }

    /// Leaves out `claims`, which the real pool has just taken and will have given back by then.
    pub(crate) fn overlook(&mut self, pool: &PoolState<'_>, allocations: &[Allocation]) {
        let uncopied: Vec<&Allocation> = allocations
            .iter()
            .filter(|allocation| self.slack.is_none() && !self.copies.nodes.contains_key(&allocation.node))
            .collect();
        for allocation in uncopied {
            let (node, cards) = self.copies.of(pool, allocation.node);
            node.change(cards, &pool.hardware.node_requests[allocation.node_request as usize], allocation, false);
        }
    }

    /// Frees `allocations`, which the real pool has just freed and this one still holds, provided that their nodes
    /// would still have no room for the gang. After `false`, this shadow is out of date and must be dropped.
    pub(crate) fn release_if_useless(&mut self, pool: &PoolState<'_>, allocations: &[Allocation]) -> bool {
        let node_requests = &pool.hardware.node_requests;
        self.slack.is_none()
            && allocations.iter().all(|allocation| {
                let real = &pool.nodes()[allocation.node as usize];
                let room = match self.copies.nodes.get_mut(&allocation.node) {
                    Some(copy) => {
                        let cards = &mut self.copies.cards[copy.card_range()];
                        copy.change(cards, &node_requests[allocation.node_request as usize], allocation, false);
                        Room::on(copy, cards, &self.gang, node_requests)
                    }
                    None => Room::on(real, pool.cards_of(real), &self.gang, node_requests),
                };
                room == Room::default()
            })
    }

    /// Whether both shadows of `pool` have the same room, and every card in the same state.
    #[cfg(test)]
    pub(crate) fn matches(&self, other: &Self, pool: &PoolState<'_>) -> bool {
        let cards = |shadow: &Self, node: usize| match shadow.copies.nodes.get(&(node as u32)) {
            Some(copy) => shadow.copies.cards[copy.card_range()].to_vec(),
            None => pool.cards_of(&pool.nodes()[node]).to_vec(),
        };
        self.rooms == other.rooms && (0..pool.nodes().len()).all(|node| cards(self, node) == cards(other, node))
    }

    fn change(&mut self, pool: &PoolState<'_>, allocation: &Allocation, takes: bool) {
        let node_requests = &pool.hardware.node_requests;
        let node_request = &node_requests[allocation.node_request as usize];
        if let Some(slack) = &mut self.slack {
            let each = Capacity {
                compute: node_request.slice_profile.compute.into(),
                memory: node_request.slice_profile.memory.into(),
            };
            *slack = slack.plus(each, i128::from(node_request.cards) * if takes { -1 } else { 1 });
            return;
        }
        let (node, cards) = self.copies.of(pool, allocation.node);
        let before = Room::on(node, cards, &self.gang, node_requests);
        node.change(cards, node_request, allocation, takes);
        let after = Room::on(node, cards, &self.gang, node_requests);
        let room = &mut self.rooms[allocation.node as usize / self.island_size];
        self.islands_with_room -= usize::from(room.holds(&self.gang));
        room.node_requests = room.node_requests + after.node_requests - before.node_requests;
        room.remainders = room.remainders + after.remainders - before.remainders;
        self.islands_with_room += usize::from(room.holds(&self.gang));
    }
}

struct Copies {
    nodes: FxHashMap<u32, Node>,
    cards: Vec<CardState>,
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
    fn of(&mut self, pool: &PoolState<'_>, node: u32) -> (&mut Node, &mut [CardState]) {
        let copy = self.nodes.entry(node).or_insert_with(|| {
            let real = &pool.nodes()[node as usize];
            let first_card = self.cards.len() as u32;
            self.cards.extend_from_slice(pool.cards_of(real));
            Node { first_card, ..*real }
        });
        let cards = &mut self.cards[copy.card_range()];
        (copy, cards)
    }
}
