//! Why work waits.

use super::preemption::Reach;
use super::{JobId, Scheduler, WaitCause};
use crate::scenario::Order;
use crate::scenario::compiled::{JobClass, PoolOption, SimInput};
use crate::units::{Micros, Units};

/// The partition whose whole cards alone decide why `request` waits, if there is one and it can evict nothing.
/// Slices then come and go beside it without its being looked at.
pub(super) fn sole_concern(input: &SimInput, job_class: &JobClass, reach: &Reach) -> Option<usize> {
    let [option] = &job_class.pool_options[..] else { return None };
    let is_plain =
        input.pools[option.pool].hardware.node_requests[option.gang.node_request].slice_profile.fills_a_card()
            && input.tenants[job_class.tenant].quota == Units::MAX
            && input.scheduler.order != Order::FairShare
            && !(reach.has_guarantee || reach.outranks_some);
    is_plain.then_some(option.partition)
}

impl<T> Scheduler<'_, T> {
    /// Records why each class queue waits, and says whether none has room or could evict to get it.
    pub(super) fn note_causes(&mut self, now: Micros) -> bool {
        let mut is_stuck = true;
        for place in 0..self.active.len() {
            let class_queue = &mut self.class_queues[self.active[place]];
            let state =
                class_queue.sole_concern.and_then(|partition| self.partitions[partition].pool.whole_card_state());
            if state.is_some() && class_queue.state_seen == state {
                is_stuck &= class_queue.is_stuck;
            } else {
                class_queue.state_seen = state;
                is_stuck &= self.note_cause(self.active[place], now);
            }
        }
        is_stuck
    }

    #[inline(never)]
    fn note_cause(&mut self, class_queue: usize, now: Micros) -> bool {
        let job_class = self.class_queues[class_queue].job_class;
        let first = self.class_queues[class_queue].first().expect("work waits in it");
        let cause = self.cause(first.id, job_class, |scheduler, option| scheduler.has_room(class_queue, option));
        self.class_queues[class_queue].set_cause(cause, now);
        // Its rounding depends on when it is brought up to date, so that happens even if no turn is taken.
        self.recent_use(first.id, now);
        let is_stuck =
            cause != WaitCause::Behind && !(self.may_evict(job_class) && self.may_gain_by_evicting(first.id));
        self.class_queues[class_queue].is_stuck = is_stuck;
        is_stuck
    }

    #[inline(always)]
    pub(super) fn cause(
        &mut self,
        id: JobId,
        job_class: usize,
        mut has_room: impl FnMut(&mut Self, &PoolOption) -> bool,
    ) -> WaitCause {
        let job_class = &self.input.job_classes[job_class];
        let mut cause = if job_class.pool_options.is_empty() { WaitCause::Capacity } else { WaitCause::Quota };
        for option in &job_class.pool_options {
            if !self.is_within_quota(job_class.tenant, option, 1) {
                continue;
            } else if !self.partitions[option.partition].pool.has_capacity(&option.gang)
                || !self.spares_reserved(id, option)
            {
                cause = if cause == WaitCause::Quota { WaitCause::Capacity } else { cause };
            } else if has_room(self, option) {
                return WaitCause::Behind;
            } else {
                cause = WaitCause::Fragmentation;
            }
        }
        cause
    }

    #[inline(always)]
    pub(super) fn has_room(&mut self, class_queue: usize, option: &PoolOption) -> bool {
        let no_room = &mut self.class_queues[class_queue].no_room;
        if *no_room >> option.partition & 1 == 0 && !self.partitions[option.partition].pool.has_room(&option.gang) {
            *no_room |= 1 << option.partition;
        }
        *no_room >> option.partition & 1 == 0
    }
}
