//! What a replication tells whoever watches it: each holding, each job's record and each month.

use super::job_state::JobState;
use super::world::World;
use crate::engine::scheduler::Job;
use crate::scenario::compiled::{PoolOption, PurchaseOption};
use crate::units::{FOREVER, Micros, SECOND, cards};

/// How a job's story ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum JobOutcome {
    /// The job did all its work.
    Completed,
    /// The job's time limit stopped it.
    TimedOut,
    /// The job's last attempt ran out of patience.
    GaveUp,
    /// The window closed on it.
    Unfinished,
}

/// One job that arrived in the window. Times are seconds from the window's opening.
#[derive(Clone, Debug, serde::Serialize)]
pub(crate) struct JobRecord<'a> {
    /// The name of the job's tenant.
    pub(crate) tenant: &'a str,
    /// The profile that it asked for.
    pub(crate) profile: &'a str,
    /// How many slices of that.
    pub(crate) count: u32,
    /// When it arrived.
    pub(crate) submit_s: f64,
    /// The job's length at speed 1.
    pub(crate) duration_s: f64,
    /// When it first started, if it did.
    pub(crate) start_s: Option<f64>,
    /// When it ended or gave up, if it did.
    pub(crate) end_s: Option<f64>,
    /// What became of it.
    pub(crate) outcome: JobOutcome,
    /// The pool in which it last ran.
    pub(crate) pool: Option<&'a str>,
    /// The cards that it held there.
    pub(crate) cards: Option<f64>,
    /// The first attempt and the retries.
    pub(crate) attempts: u32,
    /// How often a failure or an eviction sent it back to the queue.
    pub(crate) interruptions: u32,
    /// Which of its tenant's customers it belongs to, from 1 for the largest.
    pub(crate) customer: usize,
    /// Whether it was bought as spot.
    pub(crate) spot: bool,
}

/// Watches a replication, and changes nothing.
pub(super) trait Observer {
    /// A job has just taken its allocations, or is about to give them back.
    fn holds(&mut self, _job: &Job<JobState>, _option: &PoolOption, _holds: bool) {}
    fn job_ended(&mut self, _record: &JobRecord<'_>) {}
    fn month_ended(&mut self, _customer: usize, _month: usize, _availability: f64) {}
}

impl World<'_> {
    #[inline]
    pub(super) fn log(&mut self, job: &Job<JobState>, outcome: JobOutcome, end: Micros) {
        if self.observer.is_some() {
            self.record(job, outcome, end);
        }
    }

    #[cold]
    fn record(&mut self, job: &Job<JobState>, outcome: JobOutcome, end: Micros) {
        let Some(observer) = &mut self.observer else { return };
        let job_state = &job.payload;
        let job_class = &self.input.job_classes[job.job_class];
        let seconds = |time: Micros| time as f64 / SECOND as f64;
        let option = (job_state.first_start < FOREVER).then(|| &job_class.pool_options[job.option]);
        observer.job_ended(&JobRecord {
            tenant: &self.input.tenants[job_class.tenant].name,
            profile: option.filter(|_| job_class.need.is_some()).map_or(&job_class.profile, |option| {
                &self.input.slice_profile(&self.input.accounts[option.account]).name
            }),
            count: job_class.count,
            submit_s: seconds(job_state.arrived),
            duration_s: seconds(job.work + job_state.saved),
            start_s: option.map(|_| seconds(job_state.first_start)),
            end_s: (end < FOREVER).then(|| seconds(end)),
            outcome,
            pool: option.map(|option| self.input.pools[option.pool].name.as_str()),
            cards: option.map(|option| cards(option.gang.compute)),
            attempts: job_state.attempts,
            interruptions: job_state.interruptions,
            customer: self.input.customer_number(job.customer),
            spot: job_class.class == PurchaseOption::Spot,
        });
    }
}
