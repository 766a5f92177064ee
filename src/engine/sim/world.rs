//! The state of a replication outside the scheduler. It listens to the scheduler, and meters each start and stop.

use super::billing::Billing;
use super::calendar::Calendar;
use super::conditions::Conditions;
use super::contention::Contention;
use super::customers::Customers;
use super::events::{Event, EventKind};
use super::job_progress::JobProgress;
use super::job_state::JobState;
use super::meter::Meter;
use super::observer::{JobOutcome, Observer};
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
    /// By job, for those on paced pool options. One that follows a cohort's clock is out of date: see [`Self::progress_of`].
    pub(super) progress_by_job: Vec<JobProgress>,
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
            let first_tick = calendar.add(-conditions.warmup, EventKind::Tick, index);
            Some(Autoscaler::new(input, index, service, conditions, first_tick))
        });
        let meter = Meter::new(input);
        Self {
            input,
            services: services.collect(),
            calendar,
            billing: Billing::new(input, &meter),
            meter,
            customers: Customers::new(input, conditions),
            spot_records: vec![SpotRecord::new(-conditions.warmup); input.tenants.len()],
            tallies: input.tenants.iter().map(|_| Tally::new()).collect(),
            progress_by_job: Vec::new(),
            contention: Contention::default(),
            observer,
            is_closed: false,
            last_wake: FOREVER,
        }
    }

    #[inline(always)]
    fn hold(&mut self, job: &Job<JobState>, job_class: &JobClass, option: &PoolOption, holds: bool, now: Micros) {
        let slot = self.meter.slot(option.account, job.customer);
        let step = if holds { 1 } else { -1 };
        self.meter.held[slot].add(step * i64::from(job_class.count), now);
        if option.has_terms {
            self.billing.hold(job.customer, option, holds, now);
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
        job: &Job<JobState>,
        job_class: &JobClass,
        option: &PoolOption,
        now: Micros,
    ) {
        // Work that ends just as the window opens belongs to the time before it.
        if option.has_terms && (now > 0 || job.started == 0) {
            let slot = self.meter.slot(option.account, job.customer);
            let held = job.payload.held + now - job.started;
            self.billing.round_up(slot, job.customer, job_class, option, held);
        }
        self.stop(id, job, job_class, option, false, now);
    }

    /// Meters the end of a holding, and gives the work that a checkpoint saves of it.
    #[inline(always)]
    fn stop(
        &mut self,
        id: JobId,
        job: &Job<JobState>,
        job_class: &JobClass,
        option: &PoolOption,
        is_interrupted: bool,
        now: Micros,
    ) -> Micros {
        self.hold(job, job_class, option, false, now);
        let paced = option.tracks_progress.then(|| self.end_progress(id, job, option, is_interrupted, now)).flatten();
        let (saved, useful_from) = match paced {
            Some((saved, useful)) => (saved, now - useful),
            // What a replica has served stays served.
            None if is_interrupted && !job.is_replica() => (0, now),
            None => (0, job.payload.ready.min(now)),
        };
        self.meter.waste(option.account, job_class.count, job.started, useful_from);
        self.show_holding(job, option, false);
        saved
    }

    /// Meters the useful time of running work as the window closes. The work itself runs on.
    pub(super) fn meter_to_close(&mut self, id: JobId, job: &Job<JobState>) {
        let job_class = &self.input.job_classes[job.job_class];
        let close = self.input.horizon;
        let option = &job_class.pool_options[job.option];
        let useful_from = match option.tracks_progress && !job.is_replica() {
            true => close - self.progress_of(id).close(option, false, close).1,
            false => job.payload.ready.min(close),
        };
        self.meter.waste(option.account, job_class.count, job.started, useful_from);
        self.show_holding(job, option, false);
    }

    #[inline(always)]
    fn show_holding(&mut self, job: &Job<JobState>, option: &PoolOption, holds: bool) {
        if let Some(observer) = self.observer.as_mut().filter(|_| !self.is_closed) {
            observer.holds(job, option, holds);
        }
    }

    /// For a job that could not start at once.
    pub(super) fn note_waiting(&mut self, tenant: usize, job_state: &mut JobState, now: Micros) {
        if !std::mem::replace(&mut job_state.is_waiting, true) {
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
            self.customers.added_hazard(customer, churn.if_waiting, 1.0, now);
        }
    }

    /// Counts a job of the window that has started, and will not end in it.
    pub(super) fn leave_unfinished(&mut self, job: &mut Job<JobState>) {
        job.payload.is_counted = false;
        self.tallies[self.input.job_classes[job.job_class].tenant].used.jobs.unfinished += 1;
        self.log(job, JobOutcome::Unfinished, FOREVER);
    }
}

impl Listener<JobState> for World<'_> {
    #[inline(always)]
    fn started(
        &mut self,
        id: JobId,
        job: &mut Job<JobState>,
        job_class: &JobClass,
        option: &PoolOption,
        setup: Micros,
        now: Micros,
    ) {
        self.hold(job, job_class, option, true, now);
        let finish = if job.is_replica() {
            self.start_replica(id, job, option, setup, now)
        } else {
            let ready = now + setup + job.restart_time(option);
            let job_state = &mut job.payload;
            if job_state.first_start == FOREVER {
                job_state.first_start = now;
                if job_state.is_waiting {
                    self.tallies[job_class.tenant].queue.leave(false, now);
                }
                if job_state.is_counted {
                    self.note_wait(job_class.tenant, job.customer, now - job_state.arrived, now);
                    if self.is_closed {
                        self.tallies[job_class.tenant].followed_jobs -= 1;
                        self.leave_unfinished(job);
                    }
                }
            }
            job.payload.ready = ready;
            ready + job.run_time(option).min(job.time_limit)
        };
        if option.tracks_progress {
            self.begin_progress(id, job, option, now);
        }
        job.payload.awaits = self.calendar.add(finish, EventKind::Finish, id);
        self.show_holding(job, option, true);
    }

    fn interrupted(
        &mut self,
        id: JobId,
        job: &mut Job<JobState>,
        job_class: &JobClass,
        option: &PoolOption,
        now: Micros,
    ) {
        let tenant = job_class.tenant;
        let saved = self.stop(id, job, job_class, option, true, now).min(job.work);
        (job.work, job.payload.saved) = (job.work - saved, job.payload.saved + saved);
        if let Some(service) = &mut self.services[job.customer] {
            service.interrupt(id, job, now);
        }
        if job_class.class == PurchaseOption::Spot {
            self.spot_records[tenant].note(0, true, now);
        }
        job.payload.held += now - job.started;
        (job.payload.awaits, job.payload.ready) = (Event::NEVER, FOREVER);
        job.payload.interruptions += 1;
        self.tallies[tenant].used.interruptions += u64::from(now >= 0);
    }

    fn wake_at(&mut self, time: Micros) {
        if std::mem::replace(&mut self.last_wake, time) != time {
            self.calendar.add(time, EventKind::Wake, 0);
        }
    }
}
