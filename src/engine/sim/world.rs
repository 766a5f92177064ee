//! All of a replication that answers to the scheduler: it meters each start and stop.

use super::billing::Billing;
use super::calendar::Calendar;
use super::conditions::Conditions;
use super::contention::Contention;
use super::customers::Customers;
use super::events::{Event, Kind};
use super::life::JobState;
use super::meter::Meter;
use super::observer::{JobOutcome, Observer};
use super::pace::JobProgress;
use super::services::Autoscaler;
use super::spot::SpotRecord;
use super::tally::Tally;
use crate::engine::scheduler::{Job, JobId, Listener};
use crate::scenario::compiled::{JobClass, PoolOption, PurchaseOption, SimInput, Work};
use crate::units::{FOREVER, Micros};

pub(super) struct World<'a> {
    pub(super) input: &'a SimInput,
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
    pub(super) paces: Vec<JobProgress>,
    pub(super) contention: Contention,
    pub(super) observer: Option<&'a mut dyn Observer>,
    /// Whether the window has closed.
    pub(super) is_closed: bool,
    last_wake: Micros,
}

impl<'a> World<'a> {
    pub(super) fn new(input: &'a SimInput, conditions: &Conditions, observer: Option<&'a mut dyn Observer>) -> Self {
        let starts_per_hour = input.job_classes.iter().map(|job_class| job_class.starts_per_hour).sum();
        let mut calendar = Calendar::new(conditions.span(input), starts_per_hour);
        let services = input.customers.iter().enumerate().map(|(index, customer)| {
            let tenant = &input.tenants[customer.tenant];
            let Work::Service(service) = &tenant.work else { return None };
            let first_tick = calendar.add(-conditions.warmup, Kind::Tick, index);
            Some(Autoscaler::new(input, index, service, conditions, first_tick))
        });
        let meter = Meter::new(input);
        Self {
            input,
            services: services.collect(),
            calendar,
            billing: Billing::new(input, &meter),
            meter,
            customers: Customers::new(input, conditions.stream, conditions.demand_factor),
            spot_records: vec![SpotRecord::new(-conditions.warmup); input.tenants.len()],
            tallies: input.tenants.iter().map(|_| Tally::new()).collect(),
            paces: Vec::new(),
            contention: Contention::default(),
            observer,
            is_closed: false,
            last_wake: FOREVER,
        }
    }

    #[inline(always)]
    fn hold(&mut self, ticket: &Job<JobState>, job_class: &JobClass, option: &PoolOption, holds: bool, now: Micros) {
        let (slot, step) = (self.meter.slot(option.account, ticket.customer), if holds { 1 } else { -1 });
        self.meter.held[slot].add(step * i64::from(job_class.count), now);
        if option.has_terms {
            self.billing.hold(ticket.customer, option, holds, now);
            if job_class.class == PurchaseOption::Spot {
                self.spot_records[job_class.tenant].note(step, false, now);
            }
        }
    }

    /// Meters and bills the last holding of a job or replica.
    #[inline(always)]
    pub(super) fn end(
        &mut self,
        id: JobId,
        ticket: &Job<JobState>,
        job_class: &JobClass,
        option: &PoolOption,
        now: Micros,
    ) {
        // Work that ends just as the window opens belongs to the time before it.
        if option.has_terms && (now > 0 || ticket.started == 0) {
            let (slot, held) =
                (self.meter.slot(option.account, ticket.customer), ticket.payload.held + now - ticket.started);
            self.billing.round_up(slot, ticket.customer, job_class, option, held);
        }
        self.stop(id, ticket, job_class, option, false, now);
    }

    /// Meters the end of a holding, and gives the work that a checkpoint saves of it.
    #[inline(always)]
    fn stop(
        &mut self,
        id: JobId,
        ticket: &Job<JobState>,
        job_class: &JobClass,
        option: &PoolOption,
        is_interrupted: bool,
        now: Micros,
    ) -> Micros {
        self.hold(ticket, job_class, option, false, now);
        let paced = option.tracks_progress.then(|| self.end_pace(id, ticket, option, is_interrupted, now)).flatten();
        let (saved, useful_from) = match paced {
            Some((saved, useful)) => (saved, now - useful),
            // What a replica has served stays served.
            None if is_interrupted && !ticket.is_replica() => (0, now),
            None => (0, ticket.payload.ready.min(now)),
        };
        self.meter.waste(option.account, job_class.count, ticket.started, useful_from);
        self.show_holding(ticket, option, false);
        saved
    }

    /// Meters the useful time of running work as the window closes. The work itself runs on.
    pub(super) fn meter_to_close(&mut self, id: JobId, ticket: &Job<JobState>) {
        let (job_class, close) = (&self.input.job_classes[ticket.job_class], self.input.horizon);
        let option = &job_class.pool_options[ticket.option];
        let useful_from = match option.tracks_progress && !ticket.is_replica() {
            true => close - self.paces[id].close(option, false, close).1,
            false => ticket.payload.ready.min(close),
        };
        self.meter.waste(option.account, job_class.count, ticket.started, useful_from);
        self.show_holding(ticket, option, false);
    }

    #[inline(always)]
    fn show_holding(&mut self, ticket: &Job<JobState>, option: &PoolOption, holds: bool) {
        if let Some(observer) = self.observer.as_mut().filter(|_| !self.is_closed) {
            observer.holds(ticket, option, holds);
        }
    }

    /// For a job that could not start at once.
    pub(super) fn note_waiting(&mut self, tenant: usize, life: &mut JobState, now: Micros) {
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
        if let Some(churn) = &self.input.tenants[tenant].terms.churn
            && wait > churn.long_wait
        {
            self.customers.upset(customer, churn.if_waiting, 1.0, now);
        }
    }

    /// Counts a job of the window that has started, and will not end in it.
    pub(super) fn leave_unfinished(&mut self, ticket: &mut Job<JobState>) {
        ticket.payload.is_counted = false;
        self.tallies[self.input.job_classes[ticket.job_class].tenant].used.jobs.unfinished += 1;
        self.log(ticket, JobOutcome::Unfinished, FOREVER);
    }
}

impl Listener<JobState> for World<'_> {
    #[inline(always)]
    fn started(
        &mut self,
        id: JobId,
        ticket: &mut Job<JobState>,
        job_class: &JobClass,
        option: &PoolOption,
        setup: Micros,
        now: Micros,
    ) {
        self.hold(ticket, job_class, option, true, now);
        let finish = if ticket.is_replica() {
            self.start_replica(id, ticket, option, setup, now)
        } else {
            let (ready, life) = (now + setup + ticket.restart_time(option), &mut ticket.payload);
            if life.first_start == FOREVER {
                life.first_start = now;
                if life.is_waiting {
                    self.tallies[job_class.tenant].queue.leave(false, now);
                }
                if life.is_counted {
                    self.note_wait(job_class.tenant, ticket.customer, now - life.arrived, now);
                    if self.is_closed {
                        self.tallies[job_class.tenant].followed_jobs -= 1;
                        self.leave_unfinished(ticket);
                    }
                }
            }
            ticket.payload.ready = ready;
            ready + ticket.run_time(option).min(ticket.time_limit)
        };
        if option.tracks_progress {
            self.begin_pace(id, ticket, option, now);
        }
        ticket.payload.awaits = self.calendar.add(finish, Kind::Finish, id);
        self.show_holding(ticket, option, true);
    }

    fn interrupted(
        &mut self,
        id: JobId,
        ticket: &mut Job<JobState>,
        job_class: &JobClass,
        option: &PoolOption,
        now: Micros,
    ) {
        let tenant = job_class.tenant;
        let saved = self.stop(id, ticket, job_class, option, true, now).min(ticket.work);
        (ticket.work, ticket.payload.saved) = (ticket.work - saved, ticket.payload.saved + saved);
        if let Some(service) = &mut self.services[ticket.customer] {
            service.interrupt(id, ticket, now);
        }
        if job_class.class == PurchaseOption::Spot {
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
