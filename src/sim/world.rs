//! All of a replication that answers to the scheduler: it meters each start and stop.

use super::billing::Billing;
use super::calendar::Calendar;
use super::conditions::Conditions;
use super::contention::Contention;
use super::customers::Customers;
use super::events::{Event, Kind};
use super::life::Life;
use super::meter::Meter;
use super::observer::{Observer, Outcome};
use super::pace::Pace;
use super::services::Autoscaler;
use super::spot::SpotRecord;
use super::tally::Tally;
use crate::plan::{Class, Plan, Request, Route, Work};
use crate::scheduler::{Id, Listener, Ticket};
use crate::units::{FOREVER, Micros};

pub(super) struct World<'a> {
    pub(super) plan: &'a Plan,
    pub(super) calendar: Calendar,
    pub(super) meter: Meter,
    pub(super) billing: Billing<'a>,
    pub(super) customers: Customers,
    /// By tenant.
    pub(super) tallies: Vec<Tally>,
    pub(super) spot_records: Vec<SpotRecord>,
    /// By customer.
    pub(super) services: Vec<Option<Autoscaler<'a>>>,
    /// By ticket, for those on paced routes.
    pub(super) paces: Vec<Pace>,
    pub(super) contention: Contention,
    pub(super) observer: Option<&'a mut dyn Observer>,
    /// Whether the window has closed.
    pub(super) is_closed: bool,
    last_wake: Micros,
}

impl<'a> World<'a> {
    pub(super) fn new(plan: &'a Plan, conditions: &Conditions, observer: Option<&'a mut dyn Observer>) -> Self {
        let starts_per_hour = plan.requests.iter().map(|request| request.starts_per_hour).sum();
        let mut calendar = Calendar::new(conditions.span(plan), starts_per_hour);
        let services = plan.customers.iter().enumerate().map(|(index, customer)| {
            let tenant = &plan.tenants[customer.tenant];
            let Work::Service(service) = &tenant.work else { return None };
            let first_tick = calendar.add(-conditions.warmup, Kind::Tick, index);
            Some(Autoscaler::new(plan, index, service, conditions, first_tick))
        });
        let meter = Meter::new(plan);
        Self {
            plan,
            services: services.collect(),
            calendar,
            billing: Billing::new(plan, &meter),
            meter,
            customers: Customers::new(plan, conditions.stream, conditions.demand_factor),
            spot_records: vec![SpotRecord::new(-conditions.warmup); plan.tenants.len()],
            tallies: plan.tenants.iter().map(|_| Tally::new()).collect(),
            paces: Vec::new(),
            contention: Contention::default(),
            observer,
            is_closed: false,
            last_wake: FOREVER,
        }
    }

    #[inline(always)]
    fn hold(&mut self, ticket: &Ticket<Life>, request: &Request, route: &Route, holds: bool, now: Micros) {
        let (slot, step) = (self.meter.slot(route.account, ticket.customer), if holds { 1 } else { -1 });
        self.meter.held[slot].add(step * i64::from(request.count), now);
        if route.has_terms {
            self.billing.hold(ticket.customer, route, holds, now);
            if request.class == Class::Spot {
                self.spot_records[request.tenant].note(step, false, now);
            }
        }
    }

    /// Meters and bills the last holding of a job or replica.
    #[inline(always)]
    pub(super) fn end(&mut self, id: Id, ticket: &Ticket<Life>, request: &Request, route: &Route, now: Micros) {
        // Work that ends just as the window opens belongs to the time before it.
        if route.has_terms && (now > 0 || ticket.started == 0) {
            let (slot, held) =
                (self.meter.slot(route.account, ticket.customer), ticket.payload.held + now - ticket.started);
            self.billing.round_up(slot, ticket.customer, request, route, held);
        }
        self.stop(id, ticket, request, route, false, now);
    }

    /// Meters the end of a holding, and gives the work that a checkpoint saves of it.
    #[inline(always)]
    fn stop(
        &mut self,
        id: Id,
        ticket: &Ticket<Life>,
        request: &Request,
        route: &Route,
        is_interrupted: bool,
        now: Micros,
    ) -> Micros {
        self.hold(ticket, request, route, false, now);
        let paced = route.is_paced.then(|| self.end_pace(id, ticket, route, is_interrupted, now)).flatten();
        let (saved, useful_from) = match paced {
            Some((saved, useful)) => (saved, now - useful),
            // What a replica has served stays served.
            None if is_interrupted && !ticket.is_replica() => (0, now),
            None => (0, ticket.payload.ready.min(now)),
        };
        self.meter.waste(route.account, request.count, ticket.started, useful_from);
        self.show_holding(ticket, route, false);
        saved
    }

    /// Meters the useful time of running work as the window closes. The work itself runs on.
    pub(super) fn meter_to_close(&mut self, id: Id, ticket: &Ticket<Life>) {
        let (request, close) = (&self.plan.requests[ticket.request], self.plan.horizon);
        let route = &request.routes[ticket.route];
        let useful_from = match route.is_paced && !ticket.is_replica() {
            true => close - self.paces[id].close(route, false, close).1,
            false => ticket.payload.ready.min(close),
        };
        self.meter.waste(route.account, request.count, ticket.started, useful_from);
        self.show_holding(ticket, route, false);
    }

    #[inline(always)]
    fn show_holding(&mut self, ticket: &Ticket<Life>, route: &Route, holds: bool) {
        if let Some(observer) = self.observer.as_mut().filter(|_| !self.is_closed) {
            observer.holds(ticket, route, holds);
        }
    }

    /// For a job that could not start at once.
    pub(super) fn note_waiting(&mut self, tenant: usize, life: &mut Life, now: Micros) {
        if !std::mem::replace(&mut life.is_waiting, true) {
            self.tallies[tenant].queue.join(now);
        }
    }

    /// For a job that first starts `now`.
    #[inline(always)]
    fn note_wait(&mut self, tenant: usize, customer: usize, wait: Micros, now: Micros) {
        self.tallies[tenant].used.jobs.started += 1;
        if wait == 0 {
            return;
        }
        self.tallies[tenant].note_wait(wait);
        if let Some(churn) = &self.plan.tenants[tenant].custom.churn
            && wait > churn.long_wait
        {
            self.customers.upset(customer, churn.if_waiting, 1.0, now);
        }
    }

    /// Counts a job of the window that has started, and will not end in it.
    pub(super) fn leave_unfinished(&mut self, ticket: &mut Ticket<Life>) {
        ticket.payload.is_counted = false;
        self.tallies[self.plan.requests[ticket.request].tenant].used.jobs.unfinished += 1;
        self.log(ticket, Outcome::Unfinished, FOREVER);
    }
}

impl Listener<Life> for World<'_> {
    #[inline(always)]
    fn started(
        &mut self,
        id: Id,
        ticket: &mut Ticket<Life>,
        request: &Request,
        route: &Route,
        setup: Micros,
        now: Micros,
    ) {
        self.hold(ticket, request, route, true, now);
        let finish = if ticket.is_replica() {
            self.start_replica(id, ticket, route, setup, now)
        } else {
            let (ready, life) = (now + setup + ticket.restart_time(route), &mut ticket.payload);
            if life.first_start == FOREVER {
                life.first_start = now;
                if life.is_waiting {
                    self.tallies[request.tenant].queue.leave(false, now);
                }
                if life.is_counted {
                    self.note_wait(request.tenant, ticket.customer, now - life.arrived, now);
                    if self.is_closed {
                        self.tallies[request.tenant].followed_jobs -= 1;
                        self.leave_unfinished(ticket);
                    }
                }
            }
            ticket.payload.ready = ready;
            ready + ticket.run_time(route).min(ticket.time_limit)
        };
        if route.is_paced {
            self.begin_pace(id, ticket, route, now);
        }
        ticket.payload.awaits = self.calendar.add(finish, Kind::Finish, id);
        self.show_holding(ticket, route, true);
    }

    fn interrupted(&mut self, id: Id, ticket: &mut Ticket<Life>, request: &Request, route: &Route, now: Micros) {
        let tenant = request.tenant;
        let saved = self.stop(id, ticket, request, route, true, now).min(ticket.work);
        (ticket.work, ticket.payload.saved) = (ticket.work - saved, ticket.payload.saved + saved);
        if let Some(service) = &mut self.services[ticket.customer] {
            service.interrupt(id, ticket, now);
        }
        if request.class == Class::Spot {
            self.spot_records[tenant].note(0, true, now);
        }
        ticket.payload.held += now - ticket.started;
        (ticket.payload.awaits, ticket.payload.ready) = (Event::NEVER, FOREVER);
        ticket.payload.interruptions += 1;
        self.tallies[tenant].used.interruptions += u64::from(now >= 0);
    }

    fn wake_at(&mut self, time: Micros) {
        if std::mem::replace(&mut self.last_wake, time) != time {
            self.calendar.add(time, Kind::Wake, 0);
        }
    }
}
