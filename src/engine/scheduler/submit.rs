//! New work, which starts at once if it is first in turn and has room, and else joins the queue.

use super::{JobId, Listener, Scheduler, State, WaitCause};
use crate::scenario::Discipline;
use crate::units::Micros;

/// What became of work that was submitted.
pub(crate) enum Admission {
    Started,
    /// The job joined the queue, and may have started from there.
    Queued,
    /// The job could neither start nor wait.
    Refused(WaitCause),
}

impl<T> Scheduler<'_, T> {
    #[inline(always)]
    pub(crate) fn submit(&mut self, id: JobId, now: Micros, listener: &mut impl Listener<T>) -> Admission {
        self.classify(id);
        let job_class = &self.input.job_classes[self.jobs[id].job_class];
        if self.active.is_empty() || self.goes_first(id) {
            for (index, option) in job_class.pool_options.iter().enumerate() {
                if !self.is_within_quota(job_class.tenant, option, 1) || !self.spares_reserved(id, option) {
                    continue;
                }
                let partition = &mut self.partitions[option.partition];
                let allocations = &mut self.jobs[id].allocations;
                if partition.placer.place(&mut partition.pool, &option.gang, None, allocations, now.max(0)) {
                    self.begin(id, job_class, (index, option), false, now, listener);
                    if !self.active.is_empty() {
                        self.dispatch_behind_newest(now, listener);
                    }
                    return Admission::Started;
                }
            }
        }
        self.join_queue(id, now, listener)
    }

    /// Whether new work would have the first turn, so that it need not join the queue to take it.
    #[inline(never)]
    fn goes_first(&self, id: JobId) -> bool {
        let rank = self.rank(self.jobs[id].home_queue());
        !self.is_random && self.active.iter().all(|&class_queue| rank < self.rank(class_queue))
    }

    #[inline(never)]
    fn join_queue(&mut self, id: JobId, now: Micros, listener: &mut impl Listener<T>) -> Admission {
        let job_class = self.jobs[id].job_class;
        let can_wait = self.jobs[id].can_wait;
        if self.input.job_classes[job_class].pool_options.is_empty() {
            return Admission::Refused(WaitCause::Capacity);
        } else if self.active.is_empty() && !can_wait && !self.may_evict(job_class) {
            return Admission::Refused(self.cause(id, job_class, |_, _| false));
        }
        self.enqueue(id, now);
        let class_queue = &self.class_queues[self.jobs[id].class_queue()];
        self.is_unsettled |= class_queue.len() == 1
            || self.order_keys.is_some()
            || class_queue.notices > 0
            || self.input.scheduler.queue == Discipline::Backfill;
        self.dispatch(now, listener);
        if !can_wait && self.jobs[id].state == State::Waiting {
            Admission::Refused(self.withdraw(id, now))
        } else {
            Admission::Queued
        }
    }
}
