//! One replication: a clock that hands each event to the jobs, services or outages that own it.

mod backlog;
mod billing;
mod calendar;
mod contention;
mod customers;
mod detail;
mod events;
mod flow;
#[cfg(test)]
mod invariants;
mod jobs;
mod ledger;
mod life;
mod meter;
mod observer;
mod outages;
mod pace;
mod progress;
mod services;
mod spot;
mod stop;
mod tally;
mod tokens;
mod wheel;
mod world;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub(crate) use detail::{CardView, Hour, MOST_POOLS_SHOWN, NodeView, PoolView, Snapshot, TrafficHour};
pub(crate) use detail::{Detail, detail};
pub(crate) use ledger::{
    CallerUse, CustomerUse, Hours, Item, Ledger, Line, Mishaps, Month, PoolUse, TenantUse, TrafficUse, Uptime,
};
pub(crate) use observer::{JobRecord, Outcome};
pub(crate) use stop::Stop;

use crate::demand::{JobStream, Stream};
use crate::error::Result;
use crate::plan::{Plan, Work};
use crate::scheduler::{Rule, Scheduler, State};
use crate::units::Micros;
use events::{Event, Kind};
use outages::Roster;

use life::Life;
use observer::Observer;
use world::World;

/// How often a warm-up, or a window, looks for a request to stop.
const LOOKS: Micros = 1024;

/// Runs one replication of `plan`, placing by one of `rules` in each pool.
pub(crate) fn replicate(plan: &Plan, rules: &[Rule], replication: u32, stop: &Stop) -> Result<Ledger> {
    Sim::open(plan, rules, replication, stop, None)?.close()
}

struct Sim<'a> {
    plan: &'a Plan,
    scheduler: Scheduler<'a, Life>,
    world: World<'a>,
    /// By tenant.
    streams: Vec<Option<JobStream<'a>>>,
    /// Each stream's next arrival. Kept apart, they need not sift through the calendar.
    arrivals: BinaryHeap<Reverse<Event>>,
    /// By pool.
    rosters: Vec<Roster>,
    /// The customer of each piece of work that the present outage has interrupted.
    struck: Vec<usize>,
    demand_factor: f64,
    now: Micros,
    stop: Stop,
}

impl<'a> Sim<'a> {
    /// Runs the warm-up, and stops as the window opens.
    fn open(
        plan: &'a Plan,
        rules: &'a [Rule],
        replication: u32,
        stop: &Stop,
        observer: Option<&'a mut dyn Observer>,
    ) -> Result<Self> {
        let stream = Stream::of_replication(plan.seed, replication);
        let demand_factor = plan.forecast.sample(&mut stream.named("forecast").at(0));
        let tenants = stream.named("tenants");
        let streams = plan.tenants.iter().enumerate().map(|(index, tenant)| match &tenant.work {
            Work::Jobs(jobs) => Some(JobStream::new(plan, index, jobs, tenants.named(&tenant.name), demand_factor)),
            Work::Service(_) => None,
        });
        let streams: Vec<_> = streams.collect();
        let first = |(tenant, jobs): (usize, &Option<JobStream<'_>>)| {
            Some(Event::new(jobs.as_ref()?.next_time(), Kind::Arrive, tenant))
        };
        let mut sim = Self {
            plan,
            scheduler: Scheduler::new(plan, rules, stream.named("placement")),
            world: World::new(plan, stream, demand_factor, observer),
            arrivals: streams.iter().enumerate().filter_map(first).map(Reverse).collect(),
            streams,
            rosters: plan
                .pools
                .iter()
                .map(|pool| Roster::new(pool, stream.named("failures"), (-plan.warmup, plan.horizon)))
                .collect(),
            struck: Vec::new(),
            demand_factor,
            now: -plan.warmup,
            stop: stop.clone(),
        };
        sim.begin_outages();
        sim.begin_contracts();
        sim.run_to(Event::new(0, Kind::Finish, 0))?;
        sim.count_queue(-1);
        Ok(sim)
    }

    /// As [`Self::run_until`], in stretches, so that no event pays for a look at `stop`.
    fn run_to(&mut self, limit: Event) -> Result<()> {
        let stretch = ((limit.time() - self.now) / LOOKS).max(1);
        for time in (self.now + stretch..limit.time()).step_by(stretch as usize) {
            self.stop.check()?;
            self.run_until(Event::new(time, Kind::Finish, 0))?;
        }
        self.run_until(limit)
    }

    /// Handles every event before `limit`.
    fn run_until(&mut self, limit: Event) -> Result<()> {
        loop {
            let (due, arrival) = (self.world.calendar.next(), self.next_arrival());
            if self.scheduler.is_unsettled() && due.min(arrival).min(limit) >= Event::new(self.now, Kind::Expire, 0) {
                self.scheduler.dispatch(self.now, &mut self.world);
            } else if arrival < due {
                if arrival >= limit {
                    return Ok(());
                }
                self.now = arrival.time();
                self.arrive(arrival.subject())?;
            } else if due < limit {
                self.now = due.time();
                self.world.calendar.pop();
                if due.is(Kind::Finish) && self.is_awaited(due) {
                    self.finish(due.subject());
                } else {
                    self.handle_other(due)?;
                }
            } else {
                return Ok(());
            }
        }
    }

    #[inline(always)]
    fn next_arrival(&self) -> Event {
        self.arrivals.peek().map_or(Event::NEVER, |arrival| arrival.0)
    }

    #[inline(always)]
    fn is_awaited(&self, event: Event) -> bool {
        let ticket = &self.scheduler.tickets[event.subject()];
        ticket.payload.awaits == event && ticket.state != State::Retired
    }

    /// Kept apart, the rarer events do not crowd the code of arrivals and ends.
    #[inline(never)]
    fn handle_other(&mut self, next: Event) -> Result<()> {
        let (kind, subject) = (next.kind(), next.subject());
        match kind {
            Kind::Repair | Kind::Fail => self.change_health(subject, kind == Kind::Fail),
            Kind::Drain | Kind::Maintain | Kind::Resume => self.maintain(subject, kind),
            Kind::Failover => self.fill_places(subject),
            Kind::Contend => self.contend(),
            Kind::Review => self.review(),
            Kind::Tick if self.world.service(subject).awaits == next => self.tick(subject),
            Kind::Grow => self.grow(subject)?,
            Kind::Wake => self.scheduler.wake(self.now, &mut self.world),
            Kind::Expire if self.is_awaited(next) => self.expire(subject),
            Kind::Retry if self.is_awaited(next) => self.retry(subject),
            // It has been cancelled.
            Kind::Finish | Kind::Tick | Kind::Expire | Kind::Retry | Kind::Arrive => {}
        }
        Ok(())
    }

    fn count_queue(&mut self, sign: i64) {
        for (_, ticket) in self.scheduler.tickets.iter().filter(|(_, ticket)| ticket.state != State::Running) {
            self.world.tallies[self.plan.requests[ticket.request].tenant].used.queue_growth += sign;
        }
    }

    /// Runs to the horizon. A job that ends exactly there has completed.
    fn run_out(&mut self) -> Result<()> {
        self.run_to(Event::new(self.plan.horizon, Kind::Repair, 0))?;
        self.now = self.plan.horizon;
        self.count_queue(1);
        for (id, ticket) in &self.scheduler.tickets {
            self.world.leave_unfinished(id, ticket);
        }
        self.world.close_services();
        self.close_contracts();
        Ok(())
    }

    fn close(mut self) -> Result<Ledger> {
        self.run_out()?;
        let (plan, meter) = (self.plan, &self.world.meter);
        let mut tenants: Vec<TenantUse> = self.world.tallies.iter().map(tally::Tally::summary).collect();
        for (index, request) in plan.requests.iter().enumerate() {
            let waited = self.scheduler.waited(index, plan.horizon).map(meter::in_hours);
            tenants[request.tenant].waiting_h.iter_mut().zip(waited).for_each(|(sum, waited)| *sum += waited);
        }
        let pool = |pool| meter.pool(plan, pool, self.scheduler.pool(pool), &meter.weights(plan, pool), plan.horizon);
        let pools = (0..plan.pools.len()).map(pool).collect();
        let (accounts, market_seed) = (meter.accounts(plan.horizon), self.world.customers.market_seed);
        let (months, customers) = self.world.billing.finish();
        let nodes_down = self.world.meter.nodes_down.iter_mut().map(|levels| levels.close(plan.horizon)).collect();
        Ok(Ledger {
            demand_factor: self.demand_factor,
            pools,
            accounts,
            tenants,
            months,
            customers,
            nodes_down,
            market_seed,
        })
    }
}
