//! A partition's running work, listed as backfill, eviction and outages need it. Most work ends before any of them asks,
//! so it is put in the lists only then.

use std::collections::BTreeSet;

use super::preemption::eviction_key;
use super::{Job, JobId, Scheduler};
use crate::engine::fleet::Allocation;
use crate::scenario::Discipline;
use crate::units::Micros;

/// The `place_in_fresh` of work that is in the lists.
const LISTED: u32 = u32::MAX;

/// Work by a key of up to 96 bits, and then by id.
#[derive(Default)]
pub(super) struct Ordered(BTreeSet<u128>);

impl Ordered {
    fn set(&mut self, key: u128, id: JobId, is_there: bool) {
        let entry = key << 32 | id as u128;
        _ = if is_there { self.0.insert(entry) } else { self.0.remove(&entry) };
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = JobId> {
        self.0.iter().map(|&entry| entry as u32 as JobId)
    }
}

/// The running jobs, in the orders that backfill and eviction need. Call [`Scheduler::list_fresh`] before reading them.
#[derive(Default)]
pub(super) struct Lists {
    /// What has started since then.
    fresh: Vec<u32>,
    /// Under backfill: by planned end.
    pub(super) endings: Ordered,
    /// What someone might evict, in the order that it would go.
    pub(super) evictable: Ordered,
    /// By node, where nodes go down: the work on it, once for each claim.
    pub(super) residents: Vec<Vec<u32>>,
}

impl Lists {
    pub(super) fn new(nodes_that_go_down: usize) -> Self {
        Self { residents: vec![Vec::new(); nodes_that_go_down], ..Self::default() }
    }

    #[inline]
    pub(super) fn add<T>(&mut self, id: JobId, job: &mut Job<T>) {
        job.place_in_fresh = self.fresh.len() as u32;
        self.fresh.push(id as u32);
    }

    pub(super) fn set_resident(&mut self, id: JobId, allocations: &[Allocation], is_there: bool) {
        for allocation in allocations {
            let Some(residents) = self.residents.get_mut(allocation.node as usize) else { return };
            if is_there {
                residents.push(id as u32);
            } else {
                // What ends is most often what started last.
                let place = residents.iter().rposition(|&resident| resident as JobId == id);
                residents.swap_remove(place.expect("each claim has an entry"));
            }
        }
    }
}

impl<T> Scheduler<'_, T> {
    pub(super) fn list_fresh(&mut self, partition: usize) {
        while let Some(id) = self.partitions[partition].lists.fresh.pop() {
            self.jobs[id as JobId].place_in_fresh = LISTED;
            self.set_listed(partition, id as JobId, true);
        }
    }

    #[inline]
    pub(super) fn unlist(&mut self, partition: usize, id: JobId) {
        let place = self.jobs[id].place_in_fresh;
        if place == LISTED {
            return self.set_listed(partition, id, false);
        }
        let fresh = &mut self.partitions[partition].lists.fresh;
        self.jobs[fresh[fresh.len() - 1] as JobId].place_in_fresh = place;
        fresh.swap_remove(place as usize);
    }

    fn set_listed(&mut self, partition: usize, id: JobId, is_there: bool) {
        let job = &self.jobs[id];
        let lists = &mut self.partitions[partition].lists;
        lists.set_resident(id, &job.allocations, is_there);
        if self.input.scheduler.queue == Discipline::Backfill {
            lists.endings.set(job.planned_end.abs_diff(Micros::MIN).into(), id, is_there);
        }
        if self.reaches[job.job_class].is_evictable {
            lists.evictable.set(eviction_key(&self.input.job_classes[job.job_class], job), id, is_there);
        }
    }
}
