//! Keeps a job's end, or a replica's capacity, in step with checkpoints, neighbours and migration.

use super::events::Kind;
use super::life::Life;
use super::pace::Pace;
use super::world::World;
use crate::plan::Route;
use crate::scheduler::{Claims, Id, Ticket};
use crate::units::{Micros, cards};

impl World<'_> {
    /// For work that has just started on a paced route.
    #[cold]
    pub(super) fn begin_pace(&mut self, id: Id, ticket: &Ticket<Life>, route: &Route, now: Micros) {
        if self.paces.len() <= id {
            self.paces.resize(id + 1, Pace::default());
        }
        self.paces[id] = Pace::new(ticket.run_time(route), ticket.time_limit, ticket.payload.ready);
        self.note_neighbours(id, route, &ticket.claims, true, now);
    }

    /// For work that is about to stop there. Gives, for a job, the work that it keeps and its useful time in the window.
    #[cold]
    pub(super) fn end_pace(
        &mut self,
        id: Id,
        ticket: &Ticket<Life>,
        route: &Route,
        is_interrupted: bool,
        now: Micros,
    ) -> Option<(Micros, Micros)> {
        self.note_neighbours(id, route, &ticket.claims, false, now);
        self.note_rate(id, ticket.customer, route, 1.0, now);
        (!ticket.is_replica()).then(|| self.paces[id].close(route, is_interrupted, now))
    }

    pub(super) fn set_rate(&mut self, id: Id, ticket: &mut Ticket<Life>, rate: f64, now: Micros) {
        let speed = self.plan.requests[ticket.request].routes[ticket.route].speed;
        if let Some(service) = &mut self.services[ticket.customer] {
            return service.set_speed(id, speed * rate, now);
        }
        self.paces[id].set_rate(rate, now);
        ticket.payload.awaits = self.calendar.add(self.paces[id].end().max(now), Kind::Finish, id);
    }

    /// A guest stands still while its memory is copied. It has `left` some claims, unless its whole node moved.
    pub(super) fn moved(&mut self, id: Id, ticket: &mut Ticket<Life>, left: Option<Claims>, now: Micros) {
        let route = &self.plan.requests[ticket.request].routes[ticket.route];
        if let Some(left) = left {
            self.note_neighbours(id, route, &left, false, now);
            self.note_neighbours(id, route, &ticket.claims, true, now);
        }
        let memory = cards(self.plan.cut(&self.plan.accounts[route.account]).memory);
        let pause = (self.plan.pools[route.pool].pause_per_card().unwrap_or(0) as f64 * memory).round() as Micros;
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
        self.meter.mishaps[route.pool].migrations += u64::from(now >= 0);
    }
}
