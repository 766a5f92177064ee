//! Whose turn it is, and what a job that cannot start does to those behind it.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::class_queue::QueueEntry;
use super::{JobId, Listener, PartitionSet, Scheduler};
use crate::scenario::Discipline;
use crate::scenario::compiled::PurchaseOption;
use crate::units::{FOREVER, Micros};

/// Who may evict whom: least is strongest.
type Standing = (Reverse<PurchaseOption>, bool, Reverse<i32>);

/// What the work that has had its turn, and still waits, denies to the rest.
#[derive(Default)]
struct Holds {
    closed: PartitionSet,
    /// Pools where backfill keeps a reservation, and the request that it is for.
    heads: SmallVec<[(PartitionSet, usize); 2]>,
    /// All the pools in `heads`.
    headed: PartitionSet,
    /// Pools that are being cleared, for work of this standing.
    noticed: SmallVec<[(PartitionSet, Standing); 2]>,
    /// Under FIFO, the tenants that wait on their own quota.
    tenants: SmallVec<[usize; 2]>,
    /// Whether the turns of spot work have begun.
    is_for_spot: bool,
}

impl Holds {
    fn head_of(&self, pool: usize) -> Option<usize> {
        self.heads.iter().find(|(pools, _)| pools >> pool & 1 == 1).map(|&(_, job_class)| job_class)
    }
}

impl<T> Scheduler<'_, T> {
    /// Starts all the waiting work that may start.
    #[inline]
    pub(crate) fn dispatch(&mut self, now: Micros, listener: &mut impl Listener<T>) {
        if self.is_unsettled {
            self.dispatch_sequence = self.sequence;
            self.settle(now, listener);
        }
    }

    /// Goes on as if the work that has just started had taken the first turn of a dispatch.
    pub(super) fn dispatch_behind_newest(&mut self, now: Micros, listener: &mut impl Listener<T>) {
        self.dispatch_sequence = self.sequence - 1;
        self.settle(now, listener);
    }

    #[inline(never)]
    fn settle(&mut self, now: Micros, listener: &mut impl Listener<T>) {
        loop {
            self.is_unsettled = false;
            // In a full pool, most changes let nothing start, and the order of turns is then of no account.
            if !self.is_random && self.note_causes(now) {
                return;
            }
            self.take_turns(now, listener);
            if !self.is_unsettled {
                self.note_causes(now);
                return;
            }
        }
    }

    /// Gives each class queue its turns, until all are blocked or an eviction changes the queue.
    fn take_turns(&mut self, now: Micros, listener: &mut impl Listener<T>) {
        // Under `skip`, a stuck queue holds back nobody. Under an order by key, its turn also leads to its second job.
        let skips_stuck =
            self.input.scheduler.queue == Discipline::Skip && !self.is_random && self.order_keys.is_none();
        self.turns.clear();
        for place in 0..self.active.len() {
            let class_queue = self.active[place];
            if !(skips_stuck && self.class_queues[class_queue].is_stuck) {
                self.offer_turn(class_queue, self.class_queues[class_queue].first(), now);
            }
        }
        let mut holds = Holds::default();
        while let Some(Reverse(turn)) = self.turns.pop().filter(|_| !self.is_unsettled) {
            let job_class = self.jobs[turn.id].job_class;
            let class_queue = self.jobs[turn.id].class_queue();
            // Another class queue of its tenant may have used up the guarantee.
            let next = if turn.rank.is_within_guarantee() != self.is_within_guarantee(job_class, 1) {
                Some(QueueEntry { sequence: turn.sequence, id: turn.id })
            } else {
                let longest = self.take_turn(turn.id, &mut holds, now, listener);
                longest.and_then(|longest| self.next_within(class_queue, &turn, longest))
            };
            self.offer_turn(class_queue, next, now);
        }
        if self.input.scheduler.backfill_depth > 1 {
            self.partitions.iter_mut().for_each(|partition| partition.timetable = None);
        }
    }

    /// Tries to start one job. Gives the planned length up to which later jobs in its class queue might start.
    fn take_turn(
        &mut self,
        id: JobId,
        holds: &mut Holds,
        now: Micros,
        listener: &mut impl Listener<T>,
    ) -> Option<Micros> {
        let input = self.input;
        let job_class = self.jobs[id].job_class;
        let class_queue = self.jobs[id].class_queue();
        let tenant = input.job_classes[job_class].tenant;
        let (class, priority) = input.job_classes[job_class].rank();
        if class == PurchaseOption::Spot && !std::mem::replace(&mut holds.is_for_spot, true) {
            // It can be evicted, so it delays none of the work that waits before it.
            (holds.closed, holds.headed) = (0, 0);
            holds.heads.clear();
        }
        if holds.tenants.contains(&tenant) {
            return None;
        }
        let standing = (Reverse(class), !self.is_within_guarantee(job_class, 1), Reverse(priority));
        let closed = holds
            .noticed
            .iter()
            .filter(|(_, other)| *other < standing)
            .fold(holds.closed, |all, &(partitions, _)| all | partitions);
        let mut usable = 0 as PartitionSet;
        let mut longest = None;
        for (index, option) in input.job_classes[job_class].pool_options.iter().enumerate() {
            if !self.is_within_quota(tenant, option, 1) {
                continue;
            }
            usable |= 1 << option.partition;
            if (closed | self.class_queues[class_queue].no_room) >> option.partition & 1 == 1
                || !self.spares_reserved(id, option)
            {
                continue;
            }
            match holds.head_of(option.partition) {
                None if self.start(id, index, false, now, listener) => return Some(FOREVER),
                None => self.class_queues[class_queue].no_room |= 1 << option.partition,
                Some(head) => match self.backfill(id, index, head, now, listener) {
                    Ok(()) => return Some(FOREVER),
                    Err(window) => longest = longest.max(window),
                },
            }
        }
        let is_first = self.class_queues[class_queue].first().is_some_and(|first| first.id == id)
            || (self.order_keys.is_some() && self.follows_impatient_job(id));
        if is_first && self.may_evict(job_class) {
            for (index, option) in input.job_classes[job_class].pool_options.iter().enumerate() {
                let is_open = (usable & !closed) >> option.partition & 1 == 1
                    && (self.spares_reserved(id, option) || self.is_within_guarantee(job_class, 1))
                    && holds.head_of(option.partition).is_none_or(|head| self.ends_in_time(id, option, head, now));
                if is_open && self.preempt(id, index, now, listener) {
                    return None;
                }
            }
        }
        if is_first && self.jobs[id].can_wait {
            self.hold(class_queue, usable, standing, holds);
        } else if is_first && self.order_keys.is_some() {
            // The job behind it can wait, and needs its own turn to hold back later work.
            return Some(FOREVER);
        }
        longest
    }

    /// Records what a blocked class queue, which could use the `usable` pools, denies to later ones.
    fn hold(&self, class_queue: usize, usable: PartitionSet, standing: Standing, holds: &mut Holds) {
        let waiting = &self.class_queues[class_queue];
        if waiting.notices > 0 {
            holds.noticed.push((self.pools_under_notice(class_queue), standing));
        }
        match self.input.scheduler.queue {
            _ if waiting.notices >= waiting.len() => {}
            Discipline::Fifo if usable == 0 => holds.tenants.push(self.input.job_classes[waiting.job_class].tenant),
            Discipline::Fifo => holds.closed |= usable,
            Discipline::Backfill if !holds.is_for_spot && usable & !holds.headed != 0 => {
                holds.headed |= usable;
                holds.heads.push((usable, waiting.job_class));
            }
            Discipline::Backfill | Discipline::Skip => {}
        }
    }
}
