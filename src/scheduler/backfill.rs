//! EASY backfill: a later job starts early if it ends before the head could start, or stays out
//! of the room that the head will then need.

use super::{Id, Listener, Scheduler, Site, Ticket};
use crate::fleet::Outlook;
use crate::plan::Route;
use crate::units::{FOREVER, Micros};

/// When the head of the queue can start in one pool.
pub(super) struct Reservation {
    request: usize,
    /// [`FOREVER`] if it waits on a repair, or on a service to shrink.
    time: Micros,
    /// The pool as it will be then.
    pub(super) outlook: Outlook,
    /// Requests that are known to fit only in the head's room.
    in_the_way: Vec<usize>,
}

impl Site<'_> {
    pub(super) fn note_start<T>(&mut self, ticket: &Ticket<T>, spared_reservation: bool) {
        match &mut self.reservation {
            // It needed no cutting after all, and so ends in time.
            Some(reservation) if ticket.planned_end <= reservation.time && spared_reservation => {
                reservation.outlook.give(&self.pool, &ticket.claims)
            }
            Some(reservation) if ticket.planned_end <= reservation.time => {
                reservation.outlook.overlook(&self.pool, &ticket.claims)
            }
            Some(_) if !spared_reservation => self.reservation = None,
            _ => {}
        }
    }

    pub(super) fn note_end<T>(&mut self, ticket: &Ticket<T>) {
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
        id: Id,
        route_index: usize,
        head: usize,
        now: Micros,
        listener: &mut impl Listener<T>,
    ) -> Result<(), Option<Micros>> {
        let request = self.tickets[id].request;
        let route = &self.plan.requests[request].routes[route_index];
        if !self.has_room(self.tickets[id].lane(), route) {
            return Err(None);
        }
        let begins = now + self.plan.pools[route.pool].hardware.recut_time;
        let end = self.tickets[id].planned_end_on(route, begins);
        let reservation = self.reserve(route.site, head, now);
        let (time, is_in_the_way) = (reservation.time, reservation.in_the_way.contains(&request));
        if (end <= time || !is_in_the_way) && self.start(id, route_index, end > time, now, listener) {
            return Ok(());
        } else if !is_in_the_way {
            self.reserve(route.site, head, now).in_the_way.push(request);
        }
        // A job without a time limit is filed under its length at speed 1.
        Err(Some(((((time - begins) as f64 + 1.0) * route.speed.max(1.0)) as Micros).min(FOREVER)))
    }

    /// Whether a job that evicts its way in would be gone before `head` can start.
    pub(super) fn ends_in_time(&mut self, id: Id, route: &Route, head: usize, now: Micros) -> bool {
        let begins = now + self.plan.scheduler.preemption_notice.0 + self.plan.pools[route.pool].hardware.recut_time;
        self.tickets[id].planned_end_on(route, begins) <= self.reserve(route.site, head, now).time
    }

    fn reserve(&mut self, pool: usize, request: usize, now: Micros) -> &mut Reservation {
        if self.sites[pool].reservation.as_ref().is_none_or(|it| it.request != request || it.time < now) {
            self.sites[pool].reservation = None;
            self.list_fresh(pool);
        }
        let site = &mut self.sites[pool];
        site.reservation.get_or_insert_with(|| {
            let route = self.plan.requests[request].routes.iter().find(|route| route.site == pool);
            let mut outlook = Outlook::new(&site.pool, route.expect("a head holds only pools that it could use").shape);
            let mut time = now;
            for id in site.lists.endings.ids() {
                let end = self.tickets[id].planned_end;
                if outlook.fits() && end > time {
                    break;
                }
                outlook.give(&site.pool, &self.tickets[id].claims);
                time = time.max(end);
            }
            Reservation { request, time: if outlook.fits() { time } else { FOREVER }, outlook, in_the_way: Vec::new() }
        })
    }
}
