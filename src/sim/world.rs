//! All of a replication that answers to the scheduler: it meters each start and stop.

use super::events::{Calendar, Event, Kind};
use super::jobs::Tally;
use super::meter::Meter;
use super::services::Autoscaler;
use crate::demand::{Random, Stream};
use crate::plan::{Plan, Route, Work};
use crate::scheduler::{Id, Listener, State, Ticket};
use crate::units::{FOREVER, Micros, SECOND, cards};

/// The story of one job or replica so far.
pub(super) struct Life {
    /// The only event of its own that is not stale.
    pub(super) awaits: Event,
    pub(super) arrived: Micros,
    /// [`FOREVER`] until it has started.
    pub(super) first_start: Micros,
    /// When its present start-up is over.
    pub(super) ready: Micros,
    pub(super) random: Random,
    pub(super) attempts: u32,
    pub(super) interruptions: u32,
}

impl Life {
    #[inline]
    pub(super) fn new(arrived: Micros, random: Random) -> Self {
        Self {
            awaits: Event::NEVER,
            arrived,
            first_start: FOREVER,
            ready: FOREVER,
            random,
            attempts: 0,
            interruptions: 0,
        }
    }
}

/// How a job's story ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
    /// It did all its work.
    Completed,
    /// Its time limit stopped it.
    TimedOut,
    /// Its last attempt ran out of patience.
    GaveUp,
    /// The window closed on it.
    Unfinished,
}

/// One job that arrived in the window. Times are seconds from the window's opening.
#[derive(Clone, Debug, serde::Serialize)]
pub(crate) struct JobRecord<'a> {
    /// Its tenant's name.
    pub(crate) tenant: &'a str,
    /// The profile that it asked for.
    pub(crate) profile: &'a str,
    /// How many slices of that.
    pub(crate) count: u32,
    /// When it arrived.
    pub(crate) submit_s: f64,
    /// Its length at speed 1.
    pub(crate) duration_s: f64,
    /// When it first started, if it did.
    pub(crate) start_s: Option<f64>,
    /// When it ended or gave up, if it did.
    pub(crate) end_s: Option<f64>,
    /// What became of it.
    pub(crate) outcome: Outcome,
    /// The pool in which it last ran.
    pub(crate) pool: Option<&'a str>,
    /// The cards that it held there.
    pub(crate) cards: Option<f64>,
    /// Its first attempt and its retries.
    pub(crate) attempts: u32,
    /// How often a failure or an eviction sent it back to the queue.
    pub(crate) interruptions: u32,
}

/// Watches a replication, and changes nothing.
pub(super) trait Observer {
    /// A ticket has just taken its claims, or is about to give them back.
    fn holds(&mut self, _ticket: &Ticket<Life>, _route: &Route, _holds: bool) {}
    fn job_ended(&mut self, _record: &JobRecord<'_>) {}
}

pub(super) struct World<'a> {
    pub(super) plan: &'a Plan,
    pub(super) calendar: Calendar,
    pub(super) meter: Meter,
    /// By tenant.
    pub(super) tallies: Vec<Tally>,
    pub(super) services: Vec<Option<Autoscaler<'a>>>,
    observer: Option<&'a mut dyn Observer>,
    last_wake: Micros,
}

impl<'a> World<'a> {
    pub(super) fn new(
        plan: &'a Plan,
        stream: Stream,
        demand_factor: f64,
        observer: Option<&'a mut dyn Observer>,
    ) -> Self {
        let mut calendar = Calendar::new(plan.horizon);
        let services = plan.tenants.iter().enumerate().map(|(index, tenant)| {
            let Work::Service(service) = &tenant.work else { return None };
            calendar.add(-plan.warmup, Kind::Tick, index);
            Some(Autoscaler::new(plan, tenant, service, stream.named(&tenant.name), demand_factor))
        });
        Self {
            plan,
            services: services.collect(),
            calendar,
            meter: Meter::new(plan),
            tallies: plan.tenants.iter().map(|_| Tally::new()).collect(),
            observer,
            last_wake: FOREVER,
        }
    }

    /// Meters the end of a holding, which was of use only from `useful_from`.
    #[inline]
    pub(super) fn stop(&mut self, ticket: &Ticket<Life>, useful_from: Micros, now: Micros) {
        let request = &self.plan.requests[ticket.request];
        let route = &request.routes[ticket.route];
        self.meter.held[route.account].add(-i64::from(request.count), now);
        self.meter.waste(route.account, request.count, ticket.started, useful_from.min(now));
        if let Some(observer) = &mut self.observer {
            observer.holds(ticket, route, false);
        }
    }

    pub(super) fn leave_unfinished(&mut self, ticket: &Ticket<Life>) {
        if ticket.state == State::Running {
            self.stop(ticket, ticket.payload.ready, self.plan.horizon);
        }
        let tenant = self.plan.requests[ticket.request].tenant;
        if self.services[tenant].is_none() && ticket.payload.arrived >= 0 {
            self.tallies[tenant].used.jobs.unfinished += 1;
            self.log(ticket, Outcome::Unfinished, FOREVER);
        }
    }

    #[inline]
    pub(super) fn log(&mut self, ticket: &Ticket<Life>, outcome: Outcome, end: Micros) {
        let Some(observer) = &mut self.observer else { return };
        let (life, request) = (&ticket.payload, &self.plan.requests[ticket.request]);
        let seconds = |time: Micros| time as f64 / SECOND as f64;
        let route = (life.first_start < FOREVER).then(|| &request.routes[ticket.route]);
        observer.job_ended(&JobRecord {
            tenant: &self.plan.tenants[request.tenant].name,
            profile: &request.profile,
            count: request.count,
            submit_s: seconds(life.arrived),
            duration_s: seconds(ticket.work),
            start_s: route.map(|_| seconds(life.first_start)),
            end_s: (end < FOREVER).then(|| seconds(end)),
            outcome,
            pool: route.map(|route| self.plan.pools[route.pool].name.as_str()),
            cards: route.map(|route| cards(route.shape.compute)),
            attempts: life.attempts,
            interruptions: life.interruptions,
        });
    }
}

impl Listener<Life> for World<'_> {
    #[inline]
    fn started(&mut self, id: Id, ticket: &mut Ticket<Life>, route: &Route, setup: Micros, now: Micros) {
        let request = &self.plan.requests[ticket.request];
        self.meter.held[route.account].add(request.count.into(), now);
        let finish = match &mut self.services[request.tenant] {
            Some(service) => service.start(id, &mut ticket.payload, setup, now),
            None => {
                let life = &mut ticket.payload;
                if life.first_start == FOREVER && life.arrived >= 0 {
                    self.tallies[request.tenant].note_wait(now - life.arrived);
                }
                (life.first_start, life.ready) = (life.first_start.min(now), now + setup);
                now + setup + ticket.run_time(route).min(ticket.time_limit)
            }
        };
        ticket.payload.awaits = self.calendar.add(finish, Kind::Finish, id);
        if let Some(observer) = &mut self.observer {
            observer.holds(ticket, route, true);
        }
    }

    fn interrupted(&mut self, id: Id, ticket: &mut Ticket<Life>, _: &Route, now: Micros) {
        let tenant = self.plan.requests[ticket.request].tenant;
        // What a replica has served stays served. A job has no checkpoint, and loses all.
        self.stop(ticket, if self.services[tenant].is_some() { ticket.payload.ready } else { now }, now);
        if let Some(service) = &mut self.services[tenant] {
            service.interrupt(id, ticket, now);
        }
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
