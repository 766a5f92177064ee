//! Keeps a job's end, or a replica's capacity, in step with checkpoints, neighbours and migration.

use super::events::EventKind;
use super::job_progress::JobProgress;
use super::job_state::JobState;
use super::world::World;
use crate::engine::scheduler::{Allocations, Job, JobId};
use crate::scenario::compiled::PoolOption;
use crate::units::{Micros, cards};

impl World<'_> {
    /// For work that has just started on a paced pool option.
    #[cold]
    pub(super) fn begin_progress(&mut self, id: JobId, job: &Job<JobState>, option: &PoolOption, now: Micros) {
        if self.progress_by_job.len() <= id {
            self.progress_by_job.resize(id + 1, JobProgress::default());
        }
        self.progress_by_job[id] = JobProgress::new(job.run_time(option), job.time_limit, job.payload.ready);
        self.join_neighbours(id, job.customer, option, &job.allocations, now);
    }

    /// For work that is about to stop there. Gives, for a job, the work that it keeps and its useful time in the window.
    #[cold]
    pub(super) fn end_progress(
        &mut self,
        id: JobId,
        job: &Job<JobState>,
        option: &PoolOption,
        is_interrupted: bool,
        now: Micros,
    ) -> Option<(Micros, Micros)> {
        self.leave_neighbours(id, now);
        (!job.is_replica()).then(|| self.progress_by_job[id].close(option, is_interrupted, now))
    }

    /// A guest stands still while its memory is copied. It has `left` some allocations, unless its whole node moved.
    pub(super) fn moved(&mut self, id: JobId, job: &mut Job<JobState>, left: Option<Allocations>, now: Micros) {
        let option = &self.input.job_classes[job.job_class].pool_options[job.option];
        if left.is_some() {
            self.leave_neighbours(id, now);
            self.join_neighbours(id, job.customer, option, &job.allocations, now);
        }
        let memory = cards(self.input.slice_profile(&self.input.accounts[option.account]).memory);
        let pause = (self.input.pools[option.pool].pause_per_card().unwrap_or(0) as f64 * memory).round() as Micros;
        let next = match &mut self.services[job.customer] {
            Some(service) => {
                service.stop_serving(id, now);
                job.payload.ready.max(now + pause)
            }
            None => {
                let progress = self.own_progress(id);
                progress.pause(pause, now);
                progress.end()
            }
        };
        job.payload.awaits = self.calendar.add(next, EventKind::Finish, id);
        self.meter.outage_stats[option.pool].migrations += u64::from(now >= 0);
    }
}
