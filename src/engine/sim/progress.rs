//! Keeps a job's end, or a replica's capacity, in step with checkpoints, neighbours and migration.

use super::events::Kind;
use super::life::JobState;
use super::pace::JobProgress;
use super::world::World;
use crate::engine::scheduler::{Allocations, Job, JobId};
use crate::scenario::compiled::PoolOption;
use crate::units::{Micros, cards};

impl World<'_> {
    /// For work that has just started on a paced route.
    #[cold]
    pub(super) fn begin_pace(&mut self, id: JobId, ticket: &Job<JobState>, option: &PoolOption, now: Micros) {
        if self.paces.len() <= id {
            self.paces.resize(id + 1, JobProgress::default());
        }
        self.paces[id] = JobProgress::new(ticket.run_time(option), ticket.time_limit, ticket.payload.ready);
        self.note_neighbours(id, option, &ticket.allocations, true, now);
    }

    /// For work that is about to stop there. Gives, for a job, the work that it keeps and its useful time in the window.
    #[cold]
    pub(super) fn end_pace(
        &mut self,
        id: JobId,
        ticket: &Job<JobState>,
        option: &PoolOption,
        is_interrupted: bool,
        now: Micros,
    ) -> Option<(Micros, Micros)> {
        self.note_neighbours(id, option, &ticket.allocations, false, now);
        self.note_rate(id, ticket.customer, option, 1.0, now);
        (!ticket.is_replica()).then(|| self.paces[id].close(option, is_interrupted, now))
    }

    pub(super) fn set_rate(&mut self, id: JobId, ticket: &mut Job<JobState>, rate: f64, now: Micros) {
        let speed = self.input.job_classes[ticket.job_class].pool_options[ticket.option].speed;
        if let Some(service) = &mut self.services[ticket.customer] {
            return service.set_speed(id, speed * rate, now);
        }
        self.paces[id].set_rate(rate, now);
        ticket.payload.awaits = self.calendar.add(self.paces[id].end().max(now), Kind::Finish, id);
    }

    /// A guest stands still while its memory is copied. It has `left` some claims, unless its whole node moved.
    pub(super) fn moved(&mut self, id: JobId, ticket: &mut Job<JobState>, left: Option<Allocations>, now: Micros) {
        let option = &self.input.job_classes[ticket.job_class].pool_options[ticket.option];
        if let Some(left) = left {
            self.note_neighbours(id, option, &left, false, now);
            self.note_neighbours(id, option, &ticket.allocations, true, now);
        }
        let memory = cards(self.input.slice_profile(&self.input.accounts[option.account]).memory);
        let pause = (self.input.pools[option.pool].pause_per_card().unwrap_or(0) as f64 * memory).round() as Micros;
        let next = match &mut self.services[ticket.customer] {
            Some(service) => {
                service.stop_serving(id, now);
                ticket.payload.ready.max(now + pause)
            }
            None => {
                self.paces[id].pause(pause, now);
                self.paces[id].end()
            }
        };
        ticket.payload.awaits = self.calendar.add(next, Kind::Finish, id);
        self.meter.outage_stats[option.pool].migrations += u64::from(now >= 0);
    }
}
