//! The limit on the jobs and replicas that exist at once, which bounds memory on any number of threads.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Sim;
use crate::error::{Error, Result};
use crate::scenario::compiled::{MAX_LIVE_JOBS, SimInput};

/// Any number of replications may hold this many each. One at a time may hold up to [`MAX_LIVE_JOBS`].
const MAX_JOBS_SIDE_BY_SIDE: usize = 500_000;

static LARGE_REPLICATION: Mutex<()> = Mutex::new(());

/// How many jobs and replicas a replication may hold for now.
pub(super) struct JobLimit {
    /// Held from the moment that it needs more than [`MAX_JOBS_SIDE_BY_SIDE`], to its end.
    turn_to_be_large: Option<MutexGuard<'static, ()>>,
}

fn wait_for_turn_to_be_large() -> MutexGuard<'static, ()> {
    LARGE_REPLICATION.lock().unwrap_or_else(PoisonError::into_inner)
}

impl JobLimit {
    /// A replication that is sure to be large waits for its turn before it draws any job.
    pub(super) fn new(input: &SimInput) -> Self {
        Self {
            turn_to_be_large: (input.jobs_held_aside > MAX_JOBS_SIDE_BY_SIDE as f64).then(wait_for_turn_to_be_large),
        }
    }

    #[inline(always)]
    pub(super) fn max_jobs(&self) -> usize {
        if self.turn_to_be_large.is_some() { MAX_LIVE_JOBS } else { MAX_JOBS_SIDE_BY_SIDE }
    }
}

impl Sim<'_> {
    /// Waits until no other replication is large, or fails if this one is at the limit for a large one. The stress run
    /// is not worth the wait or the memory.
    #[cold]
    pub(super) fn raise_job_limit(&mut self, job_class: usize) -> Result<()> {
        if self.job_limit.turn_to_be_large.is_none() && !self.conditions.is_stress_run {
            self.job_limit.turn_to_be_large = Some(wait_for_turn_to_be_large());
            return self.stop.check();
        }
        let tenant = &self.input.tenants[self.input.job_classes[job_class].tenant].name;
        let cause = format!(
            "a job of `{tenant}` took the run past the limit of twelve million jobs waiting or running at once"
        );
        let remedy =
            "`cardhour check` shows demand against capacity; add nodes, lower demand, or give the jobs a `patience`";
        Err(Error::new(cause).over_limit(remedy))
    }
}
