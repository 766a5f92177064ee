//! EASY backfill: a later job starts early if it ends before the head could start, or stays out
//! of the room that the head will then need.

use std::cmp::Ordering;

use super::{Job, JobId, Listener, Partition, Scheduler};
use crate::engine::fleet::ShadowPool;
use crate::scenario::compiled::PoolOption;
use crate::units::{FOREVER, Micros};

/// When the head of the queue can start in one pool.
pub(super) struct Reservation {
    job_class: usize,
    /// [`FOREVER`] if it waits on a repair, or on a service to shrink.
    time: Micros,
    /// The pool as it will be then.
    pub(super) shadow: ShadowPool,
    /// Requests that are known to fit only in the head's room.
    in_the_way: Vec<usize>,
}

/// A reservation is costly to compute, so it is updated in place whenever computing it again would give the same time.
impl Partition<'_> {
    /// Call it after the pool has taken the job's allocations.
    pub(super) fn note_start<T>(&mut self, job: &Job<T>, spared_reservation: bool) {
        let Some(reservation) = &mut self.reservation else { return };
        let shadow = &mut reservation.shadow;
        match (job.planned_end <= reservation.time, spared_reservation) {
            // The job needed no MIG reconfiguration after all, and so ends in time.
            (true, true) => shadow.give(&self.pool, &job.allocations),
            (true, false) => shadow.overlook(&self.pool, &job.allocations),
            (false, true) => {}
            (false, false) => {
                reservation.in_the_way.clear();
                shadow.overlook(&self.pool, &job.allocations);
                if !shadow.try_take(&self.pool, &job.allocations) {
                    self.reservation = None;
                }
            }
        }
    }

    /// Undoes a placement.
    fn give_back<T>(&mut self, job: &mut Job<T>, spared_reservation: bool, now: Micros) {
        if let Some(reservation) = self.reservation.as_mut().filter(|_| spared_reservation) {
            reservation.shadow.give(&self.pool, &job.allocations);
        }
        self.pool.give_all(&job.allocations, now.max(0));
        job.allocations.clear();
    }

    /// Call it after the pool has freed the job's allocations.
    pub(super) fn note_end<T>(&mut self, job: &Job<T>) {
        let Some(reservation) = &mut self.reservation else { return };
        reservation.in_the_way.clear();
        let keeps_its_time = match job.planned_end.cmp(&reservation.time) {
            // The reservation had already counted on this room.
            Ordering::Less => true,
            Ordering::Equal => false,
            Ordering::Greater => reservation.shadow.release_if_useless(&self.pool, &job.allocations),
        };
        if !keeps_its_time {
            self.reservation = None;
        }
    }
}

impl<T> Scheduler<'_, T> {
    /// Starts a job if it cannot delay `head`. If only its length was wrong, gives the length that might do.
    pub(super) fn backfill(
        &mut self,
        id: JobId,
        option_index: usize,
        head: usize,
        now: Micros,
        listener: &mut impl Listener<T>,
    ) -> Result<(), Option<Micros>> {
        let job_class = self.jobs[id].job_class;
        let option = &self.input.job_classes[job_class].pool_options[option_index];
        if !self.has_room(self.jobs[id].class_queue(), option) {
            return Err(None);
        }
        let begins = now + self.input.pools[option.pool].hardware.recut_time;
        let end = self.jobs[id].planned_end_on(option, begins);
        let reservation = self.reserve(option.partition, head, now);
        let time = reservation.time;
        let is_in_the_way = reservation.in_the_way.contains(&job_class);
        let may_start = end <= time || !is_in_the_way;
        if may_start && self.input.scheduler.backfill_depth > 1 {
            self.book_those_ahead(id, option.partition, time, now);
        }
        if may_start && self.place(id, option_index, end > time, now) {
            if self.try_to_enter(id, option, end, now) {
                self.start_placed(id, option_index, end > time, now, listener);
                return Ok(());
            }
            self.partitions[option.partition].give_back(&mut self.jobs[id], end > time, now);
            return Err(Some(self.jobs[id].planned_length() - 1));
        } else if !is_in_the_way {
            self.reserve(option.partition, head, now).in_the_way.push(job_class);
        }
        // A job without a time limit is filed under its length at speed 1.
        Err(Some(((((time - begins) as f64 + 1.0) * option.speed.max(1.0)) as Micros).min(FOREVER)))
    }

    /// Whether a job that evicts its way in would be gone before `head` can start.
    pub(super) fn ends_in_time(&mut self, id: JobId, option: &PoolOption, head: usize, now: Micros) -> bool {
        let begins = now + self.input.scheduler.preemption_notice.0 + self.input.pools[option.pool].hardware.recut_time;
        self.jobs[id].planned_end_on(option, begins) <= self.reserve(option.partition, head, now).time
    }

    fn reserve(&mut self, pool: usize, job_class: usize, now: Micros) -> &mut Reservation {
        if self.partitions[pool]
            .reservation
            .as_ref()
            .is_none_or(|reservation| reservation.job_class != job_class || reservation.time < now)
        {
            self.partitions[pool].reservation = None;
            self.list_fresh(pool);
        }
        let partition = &mut self.partitions[pool];
        partition.reservation.get_or_insert_with(|| {
            let option = self.input.job_classes[job_class].pool_options.iter().find(|option| option.partition == pool);
            let mut shadow =
                ShadowPool::new(&partition.pool, option.expect("a head holds only pools that it could use").gang);
            let mut time = now;
            for id in partition.lists.endings.ids() {
                let end = self.jobs[id].planned_end;
                if shadow.fits() && end > time {
                    break;
                }
                shadow.give(&partition.pool, &self.jobs[id].allocations);
                time = time.max(end);
            }
            Reservation { job_class, time: if shadow.fits() { time } else { FOREVER }, shadow, in_the_way: Vec::new() }
        })
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::engine::demand::Stream;
    use crate::engine::scheduler::{Deaf, Policies, State};
    use crate::scenario::Scenario;
    use crate::scenario::compiled::SimInput;

    const SCENARIO: &str = "format = 1
        scheduler = { queue = 'backfill', placement = 'first-fit' }
        pools.main = { card = 'h100-80gb', nodes = 12, cards_per_node = 4, slicing = 'mig' }
        training.urgent = { arrivals = '1/h', duration = '1h', profile = '3g.40gb', priority = 1 }
        training.small = { arrivals = '1/h', duration = '1h', profile = '1g.10gb' }
        training.whole = { arrivals = '1/h', duration = '1h' }
        training.gang = { arrivals = '1/h', duration = '1h', count = 6 }";

    #[test]
    fn a_reservation_outlives_most_starts_and_ends_and_equals_a_new_one() {
        let input = SimInput::compile(&Scenario::from_toml(SCENARIO).unwrap()).unwrap();
        let policies = Policies::new(&input, &Default::default());
        let stream = Stream::of_replication(1, 0);
        let mut random = stream.at(0);
        let mut scheduler = Scheduler::new(&input, &policies, stream, 0);
        let mut kept = 0;
        for now in 0..3000 {
            // Jobs end at random, and so both before and after their planned ends.
            let running = scheduler.jobs.iter().filter(|(_, job)| job.state == State::Running);
            let running: Vec<JobId> = running.map(|(id, _)| id).collect();
            if scheduler.jobs.iter().count() < 60 {
                let job_class = random.random_range(0..4);
                let length = random.random_range(1..2000);
                let id = scheduler.jobs.insert(100, || Job::new(job_class, job_class, length, FOREVER, ()));
                scheduler.submit(id, now, &mut Deaf);
            } else {
                scheduler.retire(running[random.random_range(0..running.len())], now);
            }
            if let Some(old) = scheduler.partitions[0].reservation.take().filter(|old| old.time >= now) {
                scheduler.reserve(0, old.job_class, now);
                let partition = &mut scheduler.partitions[0];
                let new = partition.reservation.take().unwrap();
                assert!(old.time == new.time && old.shadow.matches(&new.shadow, &partition.pool), "at {now}");
                partition.reservation = Some(old);
                kept += 1;
            }
            scheduler.dispatch(now, &mut Deaf);
        }
        assert!(kept > 1500, "{kept}");
    }
}
