//! What becomes of running work when hardware goes out of service.

use super::{Allocations, JobId, Scheduler};
use crate::engine::fleet::{CardSet, NodeStatus};
use crate::units::Micros;

impl<T> Scheduler<'_, T> {
    /// The work that holds any of `cards` on a node, oldest first.
    pub(crate) fn residents(&mut self, partition: usize, node: u32, cards: CardSet) -> Vec<JobId> {
        self.list_fresh(partition);
        let holds = |id: &JobId| {
            cards == CardSet::MAX
                || self.jobs[*id]
                    .allocations
                    .iter()
                    .any(|allocation| allocation.node == node && allocation.cards & cards != 0)
        };
        let mut ids: Vec<JobId> = self.partitions[partition].lists.residents[node as usize]
            .iter()
            .map(|&id| id as JobId)
            .filter(holds)
            .collect();
        ids.sort_unstable_by_key(|&id| self.jobs[id].sequence);
        ids.dedup();
        ids
    }

    pub(crate) fn set_status(&mut self, partition: usize, node: u32, status: NodeStatus, now: Micros) {
        self.partitions[partition].pool.set_status(node, status, now.max(0));
        self.forget_room(partition);
    }

    /// Takes empty cards out of use, or puts them back.
    pub(crate) fn set_failed(&mut self, partition: usize, node: u32, cards: CardSet, is_failed: bool, now: Micros) {
        if cards != 0 {
            self.partitions[partition].pool.set_failed(node, cards, is_failed, now.max(0));
            self.forget_room(partition);
        }
    }

    /// Moves running work to other room in its pool, if there is any, and gives the allocations that it left.
    pub(crate) fn relocate(&mut self, id: JobId, now: Micros) -> Option<Allocations> {
        let option = self.option(id);
        let mut allocations = Allocations::new();
        self.list_fresh(option.partition);
        let partition = &mut self.partitions[option.partition];
        partition.placer.place(&mut partition.pool, &option.gang, None, &mut allocations, now.max(0)).then_some(())?;
        let left = std::mem::replace(&mut self.jobs[id].allocations, allocations);
        partition.pool.give_all(&left, now.max(0));
        if self.input.job_classes[self.jobs[id].job_class].preemptible {
            partition.preemptible.remove(&option.gang, &left);
            partition.preemptible.add(&option.gang, &self.jobs[id].allocations);
        }
        partition.lists.set_resident(id, &left, false);
        partition.lists.set_resident(id, &self.jobs[id].allocations, true);
        self.forget_room(option.partition);
        Some(left)
    }

    fn forget_room(&mut self, partition: usize) {
        self.partitions[partition].reservation = None;
        self.reconsider(partition);
    }
}
