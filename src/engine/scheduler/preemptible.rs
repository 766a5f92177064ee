//! What preemptible work holds in a partition. It shows most hopeless evictions to be so, with no search for victims.

use crate::engine::fleet::{Allocation, Capacity, PoolState};
use crate::scenario::compiled::GangRequest;
use crate::units::Units;

pub(super) struct Preemptible {
    held: Capacity<Units>,
    /// A card counts once for each slice on it.
    cards_by_node: Vec<u32>,
}

impl Preemptible {
    pub(super) fn new(pool: &PoolState<'_>) -> Self {
        Self { held: Capacity::default(), cards_by_node: vec![0; pool.nodes().len()] }
    }

    pub(super) fn add(&mut self, gang: &GangRequest, allocations: &[Allocation]) {
        self.held.compute += gang.compute;
        self.held.memory += gang.memory;
        for allocation in allocations {
            self.cards_by_node[allocation.node as usize] += allocation.cards.count_ones();
        }
    }

    pub(super) fn remove(&mut self, gang: &GangRequest, allocations: &[Allocation]) {
        self.held.compute -= gang.compute;
        self.held.memory -= gang.memory;
        for allocation in allocations {
            self.cards_by_node[allocation.node as usize] -= allocation.cards.count_ones();
        }
    }

    /// Whether enough would be free for `gang`, in any arrangement, if all of it were evicted.
    #[inline]
    pub(super) fn could_free_enough(&self, pool: &PoolState<'_>, gang: &GangRequest) -> bool {
        pool.free().compute + self.held.compute >= gang.compute && pool.free().memory + self.held.memory >= gang.memory
    }

    /// False only if `node` could hold no part of `gang`, even with all of it evicted.
    pub(super) fn could_clear(&self, pool: &PoolState<'_>, node: u32, gang: &GangRequest) -> bool {
        let smallest_part = &pool.hardware.node_requests[gang.remainder.unwrap_or(gang.node_request)];
        pool.hardware.is_fluid
            || !smallest_part.slice_profile.needs_an_empty_card()
            || pool.nodes()[node as usize].empty_cards + self.cards_by_node[node as usize] >= smallest_part.cards
    }
}
