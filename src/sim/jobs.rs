//! A job's life: it arrives, tries, perhaps retries, and ends or gives up.

use std::cmp::Reverse;

use rand::RngExt;

use super::Sim;
use super::events::{Event, Kind};

use super::life::Life;
use super::observer::Outcome;
use crate::demand::Random;
use crate::error::{Error, Result};
use crate::plan::{Jobs, Work};
use crate::scheduler::{Answer, Cause, Id, State, Ticket};
use crate::units::{FOREVER, Micros, SECOND, micros};

/// Jobs and replicas that exist at once. This many take about 2 GB.
const MOST_LIVE: usize = 12_000_000;

impl<'a> Sim<'a> {
    #[inline(always)]
    pub(super) fn admit(
        &mut self,
        request: usize,
        customer: usize,
        work: Micros,
        time_limit: Micros,
        random: Random,
    ) -> Result<Id> {
        let new = || Ticket::new(request, customer, work, time_limit, Life::new(self.now, random));
        self.scheduler.tickets.insert(MOST_LIVE, new).ok_or_else(|| self.too_many(request))
    }

    #[cold]
    fn too_many(&self, request: usize) -> Error {
        let tenant = &self.plan.tenants[self.plan.requests[request].tenant].name;
        Error::new(format!(
            "a job of `{tenant}` took the run past the limit of twelve million jobs waiting or running at once"
        ))
        .help("`cardhour check` shows demand against capacity; add nodes, lower demand, or give the jobs a `patience`")
    }

    #[inline(always)]
    pub(super) fn arrive(&mut self, tenant: usize) -> Result<()> {
        let stream = self.streams[tenant].as_mut().expect("only job tenants have arrivals");
        let (job, jobs) = (stream.take(), stream.terms());
        if let Some(mut next) = self.arrivals.peek_mut() {
            *next = Reverse(Event::new(stream.next_time(), Kind::Arrive, tenant));
        }
        if !self.world.customers.seats[job.customer].is_taken {
            return Ok(());
        } else if self.now >= 0 {
            let counts = &mut self.world.tallies[tenant].used.jobs;
            counts.arrived += 1;
            if job.delay > 0 {
                (counts.deferred, counts.deferred_s) =
                    (counts.deferred + 1, counts.deferred_s + job.delay as f64 / SECOND as f64);
            }
            self.world.meter.asked[job.request] += i128::from(job.work.min(job.time_limit));
        }
        // Only a replica's work is endless.
        let id = self.admit(job.request, job.customer, job.work.min(FOREVER - 1), job.time_limit, job.random)?;
        if self.plan.requests[job.request].spot.is_none() || !self.try_spot(id) {
            self.attempt(id, tenant, jobs);
        }
        Ok(())
    }

    fn terms(&self, id: Id) -> (usize, &'a Jobs) {
        let tenant = self.plan.requests[self.scheduler.tickets[id].request].tenant;
        let Work::Jobs(jobs) = &self.plan.tenants[tenant].work else { unreachable!("replicas make no attempts") };
        (tenant, jobs)
    }

    pub(super) fn retry(&mut self, id: Id) {
        let (tenant, jobs) = self.terms(id);
        self.attempt(id, tenant, jobs);
    }

    #[inline(always)]
    fn attempt(&mut self, id: Id, tenant: usize, jobs: &Jobs) {
        let ticket = &mut self.scheduler.tickets[id];
        let patience = jobs.patience(&mut ticket.payload.random);
        ticket.can_wait = patience > 0;
        ticket.payload.attempts += 1;
        self.world.tallies[tenant].used.jobs.attempts += u64::from(ticket.payload.arrived >= 0);
        match self.scheduler.submit(id, self.now, &mut self.world) {
            Answer::Started => {}
            Answer::Queued => self.await_expiry(id, patience),
            Answer::Refused(cause) => self.retry_or_give_up(id, cause),
        }
    }

    #[inline(never)]
    fn await_expiry(&mut self, id: Id, patience: Micros) {
        let ticket = &mut self.scheduler.tickets[id];
        if ticket.state == State::Waiting && !ticket.was_interrupted {
            ticket.payload.awaits = self.world.calendar.add(self.now + patience, Kind::Expire, id);
        }
    }

    pub(super) fn expire(&mut self, id: Id) {
        let cause = self.scheduler.withdraw(id, self.now);
        self.retry_or_give_up(id, cause);
    }

    #[inline(never)]
    fn retry_or_give_up(&mut self, id: Id, cause: Cause) {
        let (tenant, jobs) = self.terms(id);
        let ticket = &mut self.scheduler.tickets[id];
        let (life, is_too_large) = (&mut ticket.payload, self.plan.requests[ticket.request].routes.is_empty());
        if life.attempts <= jobs.retries && !is_too_large {
            let doubled_s = libm::ldexp(jobs.backoff as f64 / SECOND as f64, life.attempts as i32 - 1);
            let pause = micros(doubled_s * life.random.random_range(0.75..1.0));
            life.awaits = self.world.calendar.add(self.now + pause, Kind::Retry, id);
            return;
        } else if life.arrived >= 0 {
            let counts = &mut self.world.tallies[tenant].used.jobs;
            counts.gave_up[cause as usize] += 1;
            counts.too_large += u64::from(is_too_large);
            self.world.log(ticket, Outcome::GaveUp, self.now);
            if let Some(churn) = &self.plan.tenants[tenant].custom.churn {
                self.world.customers.upset(ticket.customer, churn.if_refused, 1.0, self.now);
            }
        }
        self.scheduler.retire(id, self.now);
    }

    #[inline(always)]
    pub(super) fn finish(&mut self, id: Id) {
        let ticket = &self.scheduler.tickets[id];
        let request = &self.plan.requests[ticket.request];
        let route = &request.routes[ticket.route];
        if ticket.is_replica() {
            let speed = route.speed * if route.is_paced { self.rate_of(id) } else { 1.0 };
            return self.world.service(ticket.customer).make_ready(id, speed, self.now);
        }
        let is_cut_short = if route.is_paced {
            self.world.paces[id].is_cut_short()
        } else {
            ticket.time_limit < FOREVER && ticket.run_time(route) > ticket.time_limit
        };
        self.world.end(id, ticket, request, route, self.now);
        if ticket.payload.arrived >= 0 {
            let counts = &mut self.world.tallies[request.tenant].used.jobs;
            counts.completed += 1;
            counts.timed_out += u64::from(is_cut_short);
            self.world.log(ticket, if is_cut_short { Outcome::TimedOut } else { Outcome::Completed }, self.now);
        }
        self.scheduler.finish(id, request, route, self.now);
    }
}
