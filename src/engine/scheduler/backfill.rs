//! EASY backfill: a later job starts early if it ends before the head could start, or stays out
//! of the room that the head will then need.

use super::{Job, JobId, Listener, Scheduler, Site};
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

impl Site<'_> {
    pub(super) fn note_start<T>(&mut self, ticket: &Job<T>, spared_reservation: bool) {
        match &mut self.reservation {
            // It needed no cutting after all, and so ends in time.
            Some(reservation) if ticket.planned_end <= reservation.time && spared_reservation => {
                reservation.shadow.give(&self.pool, &ticket.allocations)
            }
            Some(reservation) if ticket.planned_end <= reservation.time => {
                reservation.shadow.overlook(&self.pool, &ticket.allocations)
            }
            Some(_) if !spared_reservation => self.reservation = None,
            _ => {}
        }
    }

    pub(super) fn note_end<T>(&mut self, ticket: &Job<T>) {
        match &mut self.reservation {
            // The reservation had already counted on this room.
            Some(reservation) if ticket.planned_end < reservation.time => reservation.in_the_way.clear(),
            _ => self.reservation = None,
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
        let job_class = self.tickets[id].job_class;
        let option = &self.input.job_classes[job_class].pool_options[option_index];
        if !self.has_room(self.tickets[id].lane(), option) {
            return Err(None);
        }
        let begins = now + self.input.pools[option.pool].hardware.recut_time;
        let end = self.tickets[id].planned_end_on(option, begins);
        let reservation = self.reserve(option.site, head, now);
        let time = reservation.time;
        let is_in_the_way = reservation.in_the_way.contains(&job_class);
        if (end <= time || !is_in_the_way) && self.start(id, option_index, end > time, now, listener) {
            return Ok(());
        } else if !is_in_the_way {
            self.reserve(option.site, head, now).in_the_way.push(job_class);
        }
        // A job without a time limit is filed under its length at speed 1.
        Err(Some(((((time - begins) as f64 + 1.0) * option.speed.max(1.0)) as Micros).min(FOREVER)))
    }

    /// Whether a job that evicts its way in would be gone before `head` can start.
    pub(super) fn ends_in_time(&mut self, id: JobId, option: &PoolOption, head: usize, now: Micros) -> bool {
        let begins = now + self.input.scheduler.preemption_notice.0 + self.input.pools[option.pool].hardware.recut_time;
        self.tickets[id].planned_end_on(option, begins) <= self.reserve(option.site, head, now).time
    }

    fn reserve(&mut self, pool: usize, job_class: usize, now: Micros) -> &mut Reservation {
        if self.sites[pool].reservation.as_ref().is_none_or(|it| it.job_class != job_class || it.time < now) {
            self.sites[pool].reservation = None;
            self.list_fresh(pool);
        }
        let site = &mut self.sites[pool];
        site.reservation.get_or_insert_with(|| {
            let option = self.input.job_classes[job_class].pool_options.iter().find(|option| option.site == pool);
            let mut shadow =
                ShadowPool::new(&site.pool, option.expect("a head holds only pools that it could use").gang);
            let mut time = now;
            for id in site.lists.endings.ids() {
                let end = self.tickets[id].planned_end;
                if shadow.fits() && end > time {
                    break;
                }
                shadow.give(&site.pool, &self.tickets[id].allocations);
                time = time.max(end);
            }
            Reservation { job_class, time: if shadow.fits() { time } else { FOREVER }, shadow, in_the_way: Vec::new() }
        })
    }
}
