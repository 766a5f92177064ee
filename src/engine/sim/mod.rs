//! One replication: a clock that hands each event to the jobs, services or outages that own it.

mod backlog;
mod billing;
mod calendar;
mod choices;
mod close;
mod cohort;
mod conditions;
mod contention;
mod customers;
mod detail;
mod events;
mod first_token;
mod flow;
mod future;
mod hourly;
#[cfg(test)]
mod invariants;
mod job_limit;
mod job_progress;
mod job_state;
mod jobs;
mod ledger;
mod luck;
mod meter;
mod observer;
mod outages;
mod packed;
mod progress;
mod same_instant;
mod services;
mod settling;
mod sharing;
mod spot;
mod stop;
mod stress;
mod tally;
mod tokens;
mod usage;
mod wheel;
mod world;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub(crate) use detail::{CardView, HourlyUse, MAX_POOLS_SHOWN, NodeView, PoolView, Snapshot, TrafficHour};
pub(crate) use detail::{ReplicationDetail, detail};
pub(crate) use future::{Future, TenantState};
pub(crate) use hourly::replicate_by_the_hour;
pub(crate) use ledger::{
    BillItem, BillLine, BilledHours, CallerUse, Ledger, MonthUse, OutageStats, PoolUse, TenantUse, TrafficUse, Uptime,
};
pub(crate) use luck::LifetimeLuck;
pub(crate) use observer::{JobOutcome, JobRecord};
pub(crate) use packed::Packed;
pub(crate) use stop::Cancellation;
pub(crate) use stress::{BAD_RUN_SHARE_OF_STRESS, STRESSED_REPLICATION};
pub(crate) use usage::MonthlyUsage;

use crate::engine::demand::JobStream;
use crate::engine::scheduler::{Policies, Scheduler, State};
use crate::error::Result;
use crate::scenario::compiled::SimInput;
use crate::units::{MONTH, Micros, times_in};
use conditions::Conditions;
use events::{Event, EventKind};
use job_limit::JobLimit;
use job_state::JobState;
use observer::Observer;
use outages::Roster;
use world::World;

/// How often a warm-up, or a window, looks for a request to stop.
const LOOKS: Micros = 512;

/// How work is placed and ordered in a scenario's own window, and in each later one.
pub(crate) struct WindowPolicies {
    pub(crate) own: Policies,
    pub(crate) later: Vec<Policies>,
}

/// Runs one replication, with its later windows.
pub(crate) fn replicate(
    input: &SimInput,
    policies: &WindowPolicies,
    replication: u32,
    stop: &Cancellation,
) -> Result<Ledger> {
    let mut ledger = Ledger { replication, ..Ledger::default() };
    if !input.later.as_ref().is_some_and(|later| later.skips_own_window) {
        let conditions = Conditions::of_replication(input, replication);
        let luck = luck::WindowLuck::of(input, &conditions);
        ledger = Ledger { luck, ..Sim::settled(input, &policies.own, conditions, stop)?.close()? };
        if input.has_stress_run && replication == STRESSED_REPLICATION {
            ledger.stress_run = stress::stress_run(input, &policies.own, &ledger, stop).map(Box::new);
            stop.check()?;
        }
    }
    let Some(later) = input.later.as_ref().filter(|later| !later.windows.is_empty()) else { return Ok(ledger) };
    let mut future = Future::new(input, &ledger);
    for (window, policies) in later.windows.iter().zip(&policies.later) {
        let month = (window.elapsed / MONTH) as usize;
        future.extend_to(month + 1, &ledger);
        let conditions = future.conditions.in_later_window(window, &future.months[month], future.seats());
        ledger.later.push(Sim::settled(window, policies, conditions, stop)?.close()?);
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
    /// The customer of each node request of work that the present outage has interrupted.
    struck: Vec<usize>,
    conditions: Conditions,
    /// Whether any job that was in progress at the start found no room.
    was_full_at_start: bool,
    now: Micros,
    stop: Cancellation,
    /// Last, so that it is given up only after the jobs' memory is.
    job_limit: JobLimit,
}

impl<'a> Sim<'a> {
    /// Runs the warm-up, and stops as the window opens.
    fn open(
        input: &'a SimInput,
        policies: &'a Policies,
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
            Some(Event::new(jobs.as_ref()?.next_time(), EventKind::Arrive, tenant))
        };
        let mut sim = Self {
            input,
            scheduler: Scheduler::new(input, policies, conditions.stream.named("placement"), start),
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
        sim.resize_pools();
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
        for time in times_in(self.now + stretch..limit.time(), stretch) {
            self.stop.check()?;
            self.run_until(Event::new(time, EventKind::Finish, 0))?;
        }
        self.run_until(limit)
    }

    /// Handles every event before `limit`.
    fn run_until(&mut self, limit: Event) -> Result<()> {
        loop {
            let due = self.world.calendar.next();
            let arrival = self.next_arrival();
            if self.scheduler.is_unsettled()
                && due.min(arrival).min(limit) >= Event::new(self.now, EventKind::Expire, 0)
            {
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
                if due.is(EventKind::Finish) && self.is_awaited(due) {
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
        let job = &self.scheduler.jobs[event.subject()];
        job.payload.awaits == event && job.state != State::Retired
    }

    /// Kept apart, the rarer events do not crowd the code of arrivals and ends.
    #[inline(never)]
    fn handle_other(&mut self, next: Event) -> Result<()> {
        let kind = next.kind();
        let subject = next.subject();
        match kind {
            EventKind::Repair | EventKind::Fail => self.change_health(subject, kind == EventKind::Fail),
            EventKind::Drain | EventKind::Maintain | EventKind::Resume => self.maintain(subject, kind),
            EventKind::Failover => self.fill_places(subject),
            EventKind::CohortFinish => self.finish_in_cohort(next),
            EventKind::Contend => self.contend(),
            EventKind::Review if !self.world.is_closed => self.review(subject.checked_sub(1)),
            EventKind::Tick if self.world.service(subject).awaits == next => self.tick(subject),
            EventKind::Grow => self.grow_services(subject)?,
            EventKind::Wake => self.scheduler.wake(self.now, &mut self.world),
            EventKind::Expire if self.is_awaited(next) => self.expire(subject),
            EventKind::Retry if self.is_awaited(next) => self.retry(subject),
            // It has been cancelled.
            EventKind::Finish
            | EventKind::Review
            | EventKind::Tick
            | EventKind::Expire
            | EventKind::Retry
            | EventKind::Arrive => {}
        }
        Ok(())
    }

    fn count_queue(&mut self, sign: i64) {
        for (_, job) in self.scheduler.jobs.iter().filter(|(_, job)| job.state != State::Running) {
            self.world.tallies[self.input.job_classes[job.job_class].tenant].used.queue_growth += sign;
        }
    }
}
