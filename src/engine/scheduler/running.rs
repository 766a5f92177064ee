//! The books of running work, as it starts and stops.

use super::preemption::Reach;
use super::{Allocations, JobId, Listener, Scheduler, State};
use crate::scenario::compiled::{JobClass, PoolOption, PurchaseOption, SimInput};
use crate::scenario::{Discipline, Order};
use crate::units::Micros;

/// Whether [`Scheduler::track_start`] has anything to do for `request`, in a `SimInput` without reservations.
pub(super) fn is_tracked(input: &SimInput, job_class: &JobClass, reach: &Reach) -> bool {
    let mut pools = job_class.pool_options.iter().map(|option| &input.pools[option.pool]);
    input.scheduler.queue == Discipline::Backfill
        || input.scheduler.order == Order::FairShare
        || reach.is_evictable
        || input.tenants[job_class.tenant].guaranteed > 0
        || pools.any(|pool| pool.has_roster() || pool.hardware.recut_time > 0)
}

impl<T> Scheduler<'_, T> {
    /// Places and starts waiting work on one of its pool options, if there is room. With `sparing`, that room
    /// must not be what the pool's reservation needs.
    pub(super) fn start(
        &mut self,
        id: JobId,
        option_index: usize,
        sparing: bool,
        now: Micros,
        listener: &mut impl Listener<T>,
    ) -> bool {
        let is_placed = self.place(id, option_index, sparing, now);
        if is_placed {
            self.start_placed(id, option_index, sparing, now, listener);
        }
        is_placed
    }

    /// The first half of [`Self::start`], which gives the work its allocations.
    #[inline(always)]
    pub(super) fn place(&mut self, id: JobId, option_index: usize, sparing: bool, now: Micros) -> bool {
        let job = &mut self.jobs[id];
        let option = &self.input.job_classes[job.job_class].pool_options[option_index];
        let partition = &mut self.partitions[option.partition];
        let shadow = partition.reservation.as_mut().filter(|_| sparing).map(|reservation| &mut reservation.shadow);
        partition.placer.place(&mut partition.pool, &option.gang, shadow, &mut job.allocations, now.max(0))
    }

    /// The second half.
    #[inline(always)]
    pub(super) fn start_placed(
        &mut self,
        id: JobId,
        option_index: usize,
        sparing: bool,
        now: Micros,
        listener: &mut impl Listener<T>,
    ) {
        let job_class = &self.input.job_classes[self.jobs[id].job_class];
        self.dequeue(id, now);
        self.begin(id, job_class, (option_index, &job_class.pool_options[option_index]), sparing, now, listener);
    }

    /// Starts work that has its allocations.
    #[inline(always)]
    pub(super) fn begin(
        &mut self,
        id: JobId,
        job_class: &JobClass,
        (option_index, option): (usize, &PoolOption),
        sparing: bool,
        now: Micros,
        listener: &mut impl Listener<T>,
    ) {
        let job = &mut self.jobs[id];
        self.sequence += 1;
        (job.state, job.sequence, job.option, job.started) = (State::Running, self.sequence, option_index, now);
        let (setup, job) = match self.is_tracked[job.job_class] {
            true => (self.track_start(id, job_class, option, sparing, now), &mut self.jobs[id]),
            false => (0, job),
        };
        self.holdings[job_class.tenant].held += option.gang.compute;
        listener.started(id, job, job_class, option, setup, now);
    }

    /// Gives the time that the work's slices take to cut.
    #[inline(never)]
    fn track_start(
        &mut self,
        id: JobId,
        job_class: &JobClass,
        option: &PoolOption,
        sparing: bool,
        now: Micros,
    ) -> Micros {
        let input = self.input;
        let job = &mut self.jobs[id];
        let partition = &mut self.partitions[option.partition];
        let setup = partition
            .instances
            .as_mut()
            .map_or(0, |instances| instances.slice_profile_for(&partition.pool, &job.allocations));
        job.is_tracked = true;
        partition.lists.add(id, job);
        if job_class.preemptible {
            partition.preemptible.add(&option.gang, &job.allocations);
        }
        if input.scheduler.queue == Discipline::Backfill {
            // Spot work gives way whenever the head is ready.
            job.planned_end =
                if job_class.class == PurchaseOption::Spot { now } else { job.planned_end_on(option, now + setup) };
            partition.note_start(job, sparing);
        }

        self.note_use(id, option, true, now);
        if self.holdings[job_class.tenant].guaranteed > 0 {
            // It may have become a borrower.
            self.active.iter().for_each(|&class_queue| self.class_queues[class_queue].no_victims = 0);
        }
        if self.reserved.is_some() {
            self.note_running(id, option);
        }
        setup
    }

    /// Retires work that has run to its end on `option`.
    #[inline(always)]
    pub(crate) fn finish(&mut self, id: JobId, job_class: &JobClass, option: &PoolOption, now: Micros) {
        self.vacate(id, job_class, option, now);
        if self.reserved.is_some() {
            self.promote(self.jobs[id].customer, now);
        }
        self.jobs.remove(id);
    }

    /// Frees what running work holds. Its allocations stay on the job.
    #[inline(always)]
    pub(super) fn vacate(&mut self, id: JobId, job_class: &JobClass, option: &PoolOption, now: Micros) {
        let job = &mut self.jobs[id];
        let pool = &mut self.partitions[option.partition].pool;
        job.state = State::Out;
        match &job.allocations {
            Allocations::One(allocation) => pool.give(allocation, now.max(0)),
            several => pool.give_all(several, now.max(0)),
        }
        if job.is_tracked {
            self.track_end(id, option, now);
        }
        self.holdings[job_class.tenant].held -= option.gang.compute;
        if !self.active.is_empty() {
            self.reconsider_without(id, option.partition);
        }
    }

    #[inline(never)]
    fn track_end(&mut self, id: JobId, option: &PoolOption, now: Micros) {
        if self.jobs[id].has_notice {
            self.strike_from_notice(id);
        }
        self.unlist(option.partition, id);
        let input = self.input;
        let job = &mut self.jobs[id];
        let partition = &mut self.partitions[option.partition];
        job.is_tracked = false;
        if input.job_classes[job.job_class].preemptible {
            partition.preemptible.remove(&option.gang, &job.allocations);
        }

        if input.scheduler.queue == Discipline::Backfill {
            partition.note_end(job);
        }

        self.note_use(id, option, false, now);
        if self.reserved.is_some() {
            self.note_running(id, option);
        }
    }

    /// Sends running work back to the queue, oldest first.
    pub(crate) fn interrupt(&mut self, mut victims: Vec<JobId>, now: Micros, listener: &mut impl Listener<T>) {
        victims.sort_unstable_by_key(|&id| self.jobs[id].sequence);
        victims.dedup();
        for id in victims {
            let job_class = &self.input.job_classes[self.jobs[id].job_class];
            let option = self.option(id);
            listener.interrupted(id, &mut self.jobs[id], job_class, option, now);
            self.vacate(id, job_class, option, now);
            let job = &mut self.jobs[id];
            job.allocations.clear();
            (job.was_interrupted, job.can_wait) = (true, true);
            self.classify(id);
            self.enqueue(id, now);
            self.is_unsettled = true;
        }
    }
}
