//! The books of running work, as it starts and stops.

use super::preemption::{self, Reach};
use super::{Claims, Id, Listener, Scheduler, State};
use crate::plan::{Class, Plan, Request, Route};
use crate::scenario::{Discipline, Order};
use crate::units::Micros;

/// Whether [`Scheduler::track_start`] has anything to do for `request`, in a plan without reservations.
pub(super) fn is_tracked(plan: &Plan, request: &Request, reach: &Reach) -> bool {
    let mut pools = request.routes.iter().map(|route| &plan.pools[route.pool]);
    plan.scheduler.queue == Discipline::Backfill
        || plan.scheduler.order == Order::FairShare
        || reach.is_evictable
        || plan.tenants[request.tenant].guaranteed > 0
        || pools.any(|pool| pool.outages.is_some() || pool.hardware.recut_time > 0)
}

impl<T> Scheduler<'_, T> {
    /// Places and starts waiting work on one of its routes, if there is room. With `sparing`, that room
    /// must not be what the pool's reservation needs.
    pub(super) fn start(
        &mut self,
        id: Id,
        route_index: usize,
        sparing: bool,
        now: Micros,
        listener: &mut impl Listener<T>,
    ) -> bool {
        let ticket = &mut self.tickets[id];
        let request = &self.plan.requests[ticket.request];
        let route = &request.routes[route_index];
        let site = &mut self.sites[route.site];
        let outlook = site.reservation.as_mut().filter(|_| sparing).map(|reservation| &mut reservation.outlook);
        let is_placed = site.placer.place(&mut site.pool, &route.shape, outlook, &mut ticket.claims, now.max(0));
        if is_placed {
            self.dequeue(id, now);
            self.begin(id, request, (route_index, route), sparing, now, listener);
        }
        is_placed
    }

    /// Starts work that has its claims.
    #[inline(always)]
    pub(super) fn begin(
        &mut self,
        id: Id,
        request: &Request,
        (route_index, route): (usize, &Route),
        sparing: bool,
        now: Micros,
        listener: &mut impl Listener<T>,
    ) {
        let ticket = &mut self.tickets[id];
        self.sequence += 1;
        (ticket.state, ticket.sequence, ticket.route, ticket.started) =
            (State::Running, self.sequence, route_index, now);
        let (setup, ticket) = match self.is_tracked[ticket.request] {
            true => (self.track_start(id, request, route, sparing, now), &mut self.tickets[id]),
            false => (0, ticket),
        };
        self.holdings[request.tenant].held += route.shape.compute;
        listener.started(id, ticket, request, route, setup, now);
    }

    /// Gives the time that the work's slices take to cut.
    #[inline(never)]
    fn track_start(&mut self, id: Id, request: &Request, route: &Route, sparing: bool, now: Micros) -> Micros {
        let (plan, ticket, site) = (self.plan, &mut self.tickets[id], &mut self.sites[route.site]);
        let setup = site.instances.as_mut().map_or(0, |instances| instances.cut_for(&site.pool, &ticket.claims));
        ticket.is_tracked = true;
        site.lists.add(id, ticket);
        if plan.scheduler.queue == Discipline::Backfill {
            // Spot work gives way whenever the head is ready.
            ticket.planned_end =
                if request.class == Class::Spot { now } else { ticket.planned_end_on(route, now + setup) };
            site.note_start(ticket, sparing);
        }

        let holding = &mut self.holdings[request.tenant];
        if plan.scheduler.order == Order::FairShare {
            holding.age(plan, now);
        }
        if holding.guaranteed > 0 {
            // It may have become a borrower.
            self.active.iter().for_each(|&lane| self.lanes[lane].no_victims = 0);
        }
        if self.reserved.is_some() {
            self.note_running(id, route);
        }
        setup
    }

    /// Retires work that has run to its end on `route`.
    #[inline(always)]
    pub(crate) fn finish(&mut self, id: Id, request: &Request, route: &Route, now: Micros) {
        self.vacate(id, request, route, now);
        if self.reserved.is_some() {
            self.promote(self.tickets[id].customer, now);
        }
        self.tickets.remove(id);
    }

    /// Frees what running work holds. Its claims stay on the ticket.
    #[inline(always)]
    pub(super) fn vacate(&mut self, id: Id, request: &Request, route: &Route, now: Micros) {
        let (ticket, pool) = (&mut self.tickets[id], &mut self.sites[route.site].pool);
        ticket.state = State::Out;
        match &ticket.claims {
            Claims::One(claim) => pool.give(claim, now.max(0)),
            several => pool.give_all(several, now.max(0)),
        }
        if ticket.is_tracked {
            self.track_end(id, request, route, now);
        }
        self.holdings[request.tenant].held -= route.shape.compute;
        if !self.active.is_empty() {
            let plan = self.plan;
            self.reconsider(route.site, |waiting| !preemption::always_evicts(plan, waiting, request));
        }
    }

    #[inline(never)]
    fn track_end(&mut self, id: Id, request: &Request, route: &Route, now: Micros) {
        if self.tickets[id].has_notice {
            self.strike_from_notice(id);
        }
        self.unlist(route.site, id);
        let (plan, ticket, site) = (self.plan, &mut self.tickets[id], &mut self.sites[route.site]);
        ticket.is_tracked = false;

        if plan.scheduler.queue == Discipline::Backfill {
            site.note_end(ticket);
        }

        if plan.scheduler.order == Order::FairShare {
            self.holdings[request.tenant].age(plan, now);
        }
        if self.reserved.is_some() {
            self.note_running(id, route);
        }
    }

    /// Sends running work back to the queue, oldest first.
    pub(crate) fn interrupt(&mut self, mut victims: Vec<Id>, now: Micros, listener: &mut impl Listener<T>) {
        victims.sort_unstable_by_key(|&id| self.tickets[id].sequence);
        victims.dedup();
        for id in victims {
            let (request, route) = (&self.plan.requests[self.tickets[id].request], self.route(id));
            listener.interrupted(id, &mut self.tickets[id], request, route, now);
            self.vacate(id, request, route, now);
            let ticket = &mut self.tickets[id];
            ticket.claims.clear();
            (ticket.was_interrupted, ticket.can_wait) = (true, true);
            self.classify(id);
            self.enqueue(id, now);
            self.is_unsettled = true;
        }
    }
}
