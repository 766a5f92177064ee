//! Whether a job takes spot: it does if there is room, and it expects to pay less after lost work.

use super::Sim;
use crate::engine::demand::is_interruptible;
use crate::engine::scheduler::{Admission, JobId};
use crate::units::{Micros, WEEK, hours};

/// How often one tenant's spot jobs have been evicted lately. Older experience counts for less.
#[derive(Clone, Copy)]
pub(super) struct SpotRecord {
    running: i64,
    job_hours: f64,
    evictions: f64,
    as_of: Micros,
}

impl SpotRecord {
    pub(super) fn new(now: Micros) -> Self {
        Self { running: 0, job_hours: 0.0, evictions: 0.0, as_of: now }
    }

    #[inline(never)]
    pub(super) fn note(&mut self, more_running: i64, is_eviction: bool, now: Micros) {
        let kept = libm::exp((self.as_of - now) as f64 / WEEK as f64);
        self.job_hours = self.job_hours * kept + self.running as f64 * hours(WEEK) * (1.0 - kept);
        self.evictions = self.evictions * kept + f64::from(is_eviction);
        (self.running, self.as_of) = (self.running + more_running, now);
    }

    fn evictions_in(&mut self, length: Micros, now: Micros) -> f64 {
        self.note(0, false, now);
        self.evictions / self.job_hours.max(1e-9) * hours(length)
    }
}

impl Sim<'_> {
    /// Starts a new job as spot, if it chooses to, and says whether it did.
    #[inline(never)]
    pub(super) fn try_spot(&mut self, id: JobId) -> bool {
        let job = &self.scheduler.jobs[id];
        let on_demand = job.job_class;
        let job_class = &self.input.job_classes[job.job_class];
        let (Some(twin), Some(choice)) = (job_class.spot, self.input.tenants[job_class.tenant].terms.spot) else {
            return false;
        };
        let Some(option) = job_class.pool_options.first() else { return false };
        let length = job.run_time(option).min(job.time_limit);
        // An eviction costs no more than the work since the last checkpoint.
        let length = option.checkpoints.map_or(length, |checkpoints| length.min(checkpoints.every + checkpoints.write));
        let is_cheaper =
            self.world.spot_records[job_class.tenant].evictions_in(length, self.now) < choice.bearable_evictions;
        if !is_cheaper || !is_interruptible(&job.payload.random, choice.share) || self.scheduler.is_covered(id) {
            return false;
        }
        let job = &mut self.scheduler.jobs[id];
        (job.job_class, job.can_wait) = (twin, false);
        let is_started = !matches!(self.scheduler.submit(id, self.now, &mut self.world), Admission::Refused(_));
        let job = &mut self.scheduler.jobs[id];
        if is_started {
            job.payload.attempts = 1;
            self.world.tallies[job_class.tenant].used.jobs.attempts += u64::from(job.payload.is_counted);
        } else {
            job.job_class = on_demand;
        }
        is_started
    }
}
