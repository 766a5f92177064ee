//! One job or replica as the scheduler knows it, and how the scheduler reports on it.

use super::Allocations;
use crate::scenario::compiled::{JobClass, PoolOption};
use crate::units::{FOREVER, Micros};

/// A job's key. It is used again once the job is retired.
pub(crate) type JobId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    /// Neither in the queue nor on a card: new, or between attempts.
    Out,
    Waiting,
    Running,
    /// Gone, with its id free for another.
    Retired,
}

/// Why work does not start: the first of these that applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WaitCause {
    /// The job would take its tenant over quota.
    Quota,
    /// Too little is free.
    Capacity,
    /// Enough is free, in the wrong shape.
    Fragmentation,
    /// The job would fit, but it is not its turn.
    Behind,
}

impl WaitCause {
    pub(crate) const COUNT: usize = 4;
}

pub(crate) struct Job<T> {
    pub(crate) job_class: usize,
    pub(crate) customer: usize,
    /// What is left of its run time, at speed 1: [`FOREVER`] for a replica.
    pub(crate) work: Micros,
    pub(crate) time_limit: Micros,
    /// Work that cannot wait holds back no other.
    pub(crate) can_wait: bool,
    pub(crate) state: State,
    pub(crate) was_interrupted: bool,
    /// While it runs: which of its request's pool options it took, when, and what it holds.
    pub(crate) option: usize,
    pub(crate) started: Micros,
    pub(crate) allocations: Allocations,
    pub(crate) payload: T,
    /// When it last joined the queue, or started, among all such events.
    pub(super) sequence: u64,
    pub(super) planned_end: Micros,
    /// While it waits: the class queue that it is in.
    pub(super) queue: u32,
    pub(super) has_notice: bool,
    /// Whether its present run is in any list or sum but its tenant's holding.
    pub(super) is_tracked: bool,
    /// Where it then stands among the work that is yet to be listed.
    pub(super) place_in_fresh: u32,
}

impl<T> Job<T> {
    #[inline]
    pub(crate) fn new(job_class: usize, customer: usize, work: Micros, time_limit: Micros, payload: T) -> Self {
        Self {
            job_class,
            customer,
            work,
            time_limit,
            can_wait: true,
            state: State::Out,
            was_interrupted: false,
            option: 0,
            started: 0,
            allocations: Allocations::new(),
            payload,
            sequence: 0,
            planned_end: 0,
            queue: 0,
            has_notice: false,
            is_tracked: false,
            place_in_fresh: 0,
        }
    }

    #[inline]
    pub(crate) fn is_replica(&self) -> bool {
        self.work == FOREVER
    }

    /// Call it only while it waits.
    #[inline]
    pub(super) fn class_queue(&self) -> usize {
        self.queue as usize
    }

    /// The class queue that it would wait in, if no job classes shared one and no customer had its own.
    #[inline]
    pub(super) fn home_queue(&self) -> usize {
        2 * self.job_class + usize::from(self.was_interrupted)
    }

    /// How long its work takes on `option`, were there no time limit.
    #[inline]
    pub(crate) fn run_time(&self, option: &PoolOption) -> Micros {
        option.length(self.work)
    }

    /// How long it takes to resume on `option`.
    #[inline]
    pub(crate) fn restart_time(&self, option: &PoolOption) -> Micros {
        option.checkpoints.as_ref().filter(|_| self.was_interrupted).map_or(0, |checkpoints| checkpoints.restart)
    }

    /// What backfill judges it by: its time limit, or else its true length at speed 1.
    pub(super) fn planned_length(&self) -> Micros {
        if self.time_limit < FOREVER { self.time_limit } else { self.work }
    }

    pub(super) fn planned_end_on(&self, option: &PoolOption, start: Micros) -> Micros {
        let length = if self.time_limit < FOREVER { self.time_limit } else { self.run_time(option) };
        if length == FOREVER { FOREVER } else { (start + self.restart_time(option) + length).min(FOREVER) }
    }
}

/// Hears what the scheduler does.
pub(crate) trait Listener<T> {
    /// The work holds its allocations from `now`, and can begin after `setup`.
    fn started(
        &mut self,
        id: JobId,
        job: &mut Job<T>,
        job_class: &JobClass,
        option: &PoolOption,
        setup: Micros,
        now: Micros,
    );
    /// The work is about to lose its allocations and return to the queue.
    fn interrupted(&mut self, id: JobId, job: &mut Job<T>, job_class: &JobClass, option: &PoolOption, now: Micros);
    /// Asks for a call of [`super::Scheduler::wake`].
    fn wake_at(&mut self, time: Micros);
}

/// A listener for tests of the scheduler alone.
#[cfg(test)]
pub(super) struct Deaf;

#[cfg(test)]
impl Listener<()> for Deaf {
    fn started(&mut self, _: JobId, _: &mut Job<()>, _: &JobClass, _: &PoolOption, _: Micros, _: Micros) {}
    fn interrupted(&mut self, _: JobId, _: &mut Job<()>, _: &JobClass, _: &PoolOption, _: Micros) {}
    fn wake_at(&mut self, _: Micros) {}
}
