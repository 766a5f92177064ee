//! One replication: a clock that hands each event to the jobs, services or outages that own it.

mod backlog;
mod billing;
mod calendar;
mod close;
mod conditions;
mod contention;
mod customers;
mod detail;
mod events;
mod flow;
#[cfg(test)]
mod invariants;
mod job_limit;
mod jobs;
mod ledger;
mod life;
mod meter;
mod observer;
mod outages;
mod pace;
mod progress;
mod same_instant;
mod services;
mod settling;
mod spot;
mod stop;
mod stress;
mod tally;
mod tokens;
mod wheel;
mod world;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub(crate) use detail::{CardView, HourlyUse, MAX_POOLS_SHOWN, NodeView, PoolView, Snapshot, TrafficHour};
pub(crate) use detail::{ReplicationDetail, detail};
pub(crate) use ledger::{
    BillItem, BillLine, BilledHours, CallerUse, CustomerUse, Ledger, MonthUse, OutageStats, PoolUse, TenantUse,
    TrafficUse, Uptime,
};
pub(crate) use observer::{JobOutcome, JobRecord};
pub(crate) use stop::Cancellation;
pub(crate) use stress::BAD_RUN_SHARE_OF_STRESS;

use crate::engine::demand::JobStream;
use crate::engine::scheduler::{PlacementRule, Scheduler, State};
use crate::error::Result;
use crate::scenario::compiled::SimInput;
use crate::units::Micros;
use conditions::Conditions;
use events::{Event, Kind};
use job_limit::JobLimit;
use life::JobState;
use observer::Observer;
use outages::Roster;
use world::World;

/// How often a warm-up, or a window, looks for a request to stop.
const LOOKS: Micros = 512;

/// Runs one replication of `plan`, placing by one of `rules` in each pool.
pub(crate) fn replicate(
    input: &SimInput,
    rules: &[PlacementRule],
    replication: u32,
    stop: &Cancellation,
) -> Result<Ledger> {
    let mut ledger = Sim::settled(input, rules, Conditions::of_replication(input, replication), stop)?.close()?;
    if replication == stress::STRESSED_REPLICATION {
        ledger.stress_run = stress::stress_run(input, rules, &ledger, stop).map(Box::new);
        stop.check()?;
    }
    Ok(ledger)
}

struct Sim<'a> {
    input: &'a SimInput,
    scheduler: Scheduler<'a, JobState>,
    world: World<'a>,
    /// By tenant.
    streams: Vec<Option<JobStream<'a>>>,
    /// Each stream's next arrival. Kept apart, they need not sift through the calendar.
    arrivals: BinaryHeap<Reverse<Event>>,
    /// By pool.
    rosters: Vec<Roster>,
    /// The customer of each piece of work that the present outage has interrupted.
    struck: Vec<usize>,
    conditions: Conditions,
    /// Whether any job that was in progress at the start found no room.
    was_full_at_start: bool,
    now: Micros,
    stop: Cancellation,
    /// Last, so that it is given up only after the tickets' memory is.
    job_limit: JobLimit,
}

impl<'a> Sim<'a> {
    /// Runs the warm-up, and stops as the window opens.
    fn open(
        input: &'a SimInput,
        rules: &'a [PlacementRule],
        conditions: Conditions,
        stop: &Cancellation,
        observer: Option<&'a mut dyn Observer>,
    ) -> Result<Self> {
        let job_limit = JobLimit::new(input);
        let start = -conditions.warmup;
        let streams = input.tenants.iter().enumerate().map(|(index, tenant)| {
            tenant.jobs().map(|jobs| JobStream::new(input, index, jobs, conditions.demand_of(input, index)))
        });
        let streams: Vec<_> = streams.collect();
        let first = |(tenant, jobs): (usize, &Option<JobStream<'_>>)| {
            Some(Event::new(jobs.as_ref()?.next_time(), Kind::Arrive, tenant))
        };
        let mut sim = Self {
            input,
            scheduler: Scheduler::new(input, rules, conditions.stream.named("placement"), start),
            world: World::new(input, &conditions, observer),
            arrivals: streams.iter().enumerate().filter_map(first).map(Reverse).collect(),
            streams,
            rosters: input.pools.iter().map(|pool| Roster::new(pool, &conditions)).collect(),
            struck: Vec::new(),
            conditions,
            was_full_at_start: false,
            now: start,
            stop: stop.clone(),
            job_limit,
        };
        sim.begin_outages();
        sim.begin_contracts();
        if start < 0 {
            sim.warm_up()?;
        }
        sim.count_queue(-1);
        if sim.conditions.is_stress_run {
            sim.now = 0;
            sim.force_worst_outages();
        }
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
                if self.is_arrival_shared() { self.arrive_together() } else { self.arrive(arrival.subject()) }?;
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
            Kind::Review if !self.world.is_closed => self.review(),
            Kind::Tick if self.world.service(subject).awaits == next => self.tick(subject),
            Kind::Grow => self.grow_services(subject)?,
            Kind::Wake => self.scheduler.wake(self.now, &mut self.world),
            Kind::Expire if self.is_awaited(next) => self.expire(subject),
            Kind::Retry if self.is_awaited(next) => self.retry(subject),
            // It has been cancelled.
            Kind::Finish | Kind::Review | Kind::Tick | Kind::Expire | Kind::Retry | Kind::Arrive => {}
        }
        Ok(())
    }

    fn count_queue(&mut self, sign: i64) {
        for (_, ticket) in self.scheduler.tickets.iter().filter(|(_, ticket)| ticket.state != State::Running) {
            self.world.tallies[self.input.job_classes[ticket.job_class].tenant].used.queue_growth += sign;
        }
    }
}
