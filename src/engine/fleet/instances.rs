//! The MIG instances that exist on each card, in use or not, where cutting one takes time.

use smallvec::SmallVec;

use super::{Allocation, Capacity, PoolState, each_card};
use crate::scenario::catalog::Slots;
use crate::units::{Micros, Units};

/// The size of a MIG instance, and the slots in which it sits.
type Instance = (Capacity<Units>, Slots);

/// By card.
pub(crate) struct Instances(Vec<SmallVec<[Instance; 1]>>);

impl Instances {
    /// Nothing, if cutting takes no time.
    pub(crate) fn new(pool: &PoolState<'_>) -> Option<Self> {
        let cards = pool.nodes().iter().map(|node| node.cards as usize).sum();
        (pool.hardware.recut_time > 0).then(|| Self(vec![SmallVec::new(); cards]))
    }

    /// Makes those that `claims` need, and gives the time that this takes.
    pub(crate) fn slice_profile_for(&mut self, pool: &PoolState<'_>, allocations: &[Allocation]) -> Micros {
        let mut is_cut = false;
        for allocation in allocations {
            let slice_profile = &pool.hardware.node_requests[allocation.node_request as usize].slice_profile;
            let footprint = if slice_profile.exclusive_size == 0 && allocation.position != 0 {
                allocation.position
            } else {
                Slots::MAX
            };
            let wanted = (Capacity { compute: slice_profile.compute, memory: slice_profile.memory }, footprint);
            for card in each_card(allocation.cards) {
                let instances = &mut self.0[pool.nodes()[allocation.node as usize].first_card as usize + card];
                // A whole card is one with no instances.
                let exists = if allocation.position == 0 { instances.is_empty() } else { instances.contains(&wanted) };
                if !exists {
                    instances.retain(|(_, slots)| *slots & footprint == 0);
                    instances.extend((allocation.position != 0).then_some(wanted));
                    is_cut = true;
                }
            }
        }
        if is_cut { pool.hardware.recut_time } else { 0 }
    }
}
