//! A job's life: it arrives, tries, perhaps retries, and ends or gives up.

use std::cmp::Reverse;

use rand::RngExt;

use super::Sim;
use super::events::{Event, Kind};
use super::life::JobState;
use super::observer::JobOutcome;
use crate::engine::demand::NewJob;
use crate::engine::scheduler::{Admission, Job, JobId, State, WaitCause};
use crate::error::Result;
use crate::scenario::compiled::Jobs;
use crate::units::{FOREVER, Micros, SECOND, micros};

impl<'a> Sim<'a> {
    /// Makes the ticket of a job or a replica.
    #[inline(always)]
    pub(super) fn admit(&mut self, job: NewJob, is_counted: bool) -> Result<JobId> {
        if self.scheduler.tickets.is_at(self.job_limit.max_jobs()) {
            self.raise_job_limit(job.job_class)?;
        }
        let life = JobState::new(self.now, is_counted, job.random);
        let new = || Job::new(job.job_class, job.customer, job.work, job.time_limit, life);
        Ok(self.scheduler.tickets.insert(self.job_limit.max_jobs(), new))
    }

    #[inline(always)]
    pub(super) fn arrive(&mut self, tenant: usize) -> Result<()> {
        let stream = self.streams[tenant].as_mut().expect("only job tenants have arrivals");
        let (job, jobs) = (stream.take(), stream.terms());
        if let Some(mut next) = self.arrivals.peek_mut() {
            *next = Reverse(Event::new(stream.next_time(), Kind::Arrive, tenant));
        }
        self.offer(job, tenant, jobs)
    }

    pub(super) fn offer_new_job(&mut self, job: NewJob) -> Result<()> {
        let (tenant, jobs) = self.terms_of(job.job_class);
        self.offer(job, tenant, jobs)
    }

    #[inline(always)]
    fn offer(&mut self, job: NewJob, tenant: usize, jobs: &Jobs) -> Result<()> {
        if !self.world.customers.seats[job.customer].is_taken {
            return Ok(());
        }
        let is_counted = self.now >= 0 && !self.world.is_closed;
        if is_counted {
            let counts = &mut self.world.tallies[tenant].used.jobs;
            counts.arrived += 1;
            if job.delay > 0 {
                counts.deferred += 1;
                counts.deferred_s += job.delay as f64 / SECOND as f64;
            }
            self.world.meter.asked[job.job_class] += i128::from(job.work.min(job.time_limit));
        }
        let may_take_spot = self.input.job_classes[job.job_class].spot.is_some();
        // Only a replica's work is endless.
        let id = self.admit(NewJob { work: job.work.min(FOREVER - 1), ..job }, is_counted)?;
        if !may_take_spot || !self.try_spot(id) {
            self.attempt(id, tenant, jobs);
        }
        Ok(())
    }

    /// A job that would have started long ago waits for room only if it would never have given up.
    pub(super) fn offer_job_in_progress(&mut self, job: NewJob) -> Result<()> {
        let patience = self.terms_of(job.job_class).1.mean_time_to_give_up();
        let id = self.admit(NewJob { work: job.work.min(FOREVER - 1), ..job }, false)?;
        if !self.try_spot(id) {
            self.scheduler.tickets[id].can_wait = self.input.settling.is_unlimited(patience);
            let answer = self.scheduler.submit(id, self.now, &mut self.world);
            self.was_full_at_start |= self.scheduler.tickets[id].state != State::Running;
            if let Admission::Refused(_) = answer {
                self.scheduler.retire(id, self.now);
            }
        }
        Ok(())
    }

    fn terms_of(&self, job_class: usize) -> (usize, &'a Jobs) {
        let tenant = self.input.job_classes[job_class].tenant;
        (tenant, self.input.tenants[tenant].jobs().expect("replicas make no attempts"))
    }

    pub(super) fn retry(&mut self, id: JobId) {
        let (tenant, jobs) = self.terms_of(self.scheduler.tickets[id].job_class);
        self.attempt(id, tenant, jobs);
    }

    #[inline(always)]
    fn attempt(&mut self, id: JobId, tenant: usize, jobs: &Jobs) {
        let ticket = &mut self.scheduler.tickets[id];
        let patience = jobs.patience(&mut ticket.payload.random);
        ticket.can_wait = patience > 0;
        ticket.payload.attempts += 1;
        self.world.tallies[tenant].used.jobs.attempts += u64::from(ticket.payload.is_counted);
        match self.scheduler.submit(id, self.now, &mut self.world) {
            Admission::Started => {}
            Admission::Queued => self.await_expiry(id, tenant, patience),
            Admission::Refused(cause) => self.retry_or_give_up(id, cause),
        }
    }

    #[inline(never)]
    fn await_expiry(&mut self, id: JobId, tenant: usize, patience: Micros) {
        let ticket = &mut self.scheduler.tickets[id];
        if ticket.state == State::Waiting && !ticket.was_interrupted {
            ticket.payload.awaits = self.world.calendar.add(self.now + patience, Kind::Expire, id);
            self.world.note_waiting(tenant, &mut ticket.payload, self.now);
        }
    }

    pub(super) fn expire(&mut self, id: JobId) {
        let cause = self.scheduler.withdraw(id, self.now);
        self.retry_or_give_up(id, cause);
    }

    #[inline(never)]
    fn retry_or_give_up(&mut self, id: JobId, cause: WaitCause) {
        let (tenant, jobs) = self.terms_of(self.scheduler.tickets[id].job_class);
        let ticket = &mut self.scheduler.tickets[id];
        let (life, is_too_large) =
            (&mut ticket.payload, self.input.job_classes[ticket.job_class].pool_options.is_empty());
        if life.attempts <= jobs.retries && !is_too_large {
            let doubled_s = libm::ldexp(jobs.backoff as f64 / SECOND as f64, life.attempts as i32 - 1);
            let pause = micros(doubled_s * life.random.random_range(0.75..1.0));
            life.awaits = self.world.calendar.add(self.now + pause, Kind::Retry, id);
            return self.world.note_waiting(tenant, life, self.now);
        }
        if life.is_waiting {
            self.world.tallies[tenant].queue.leave(true, self.now);
        }
        if life.is_counted {
            self.world.tallies[tenant].followed_jobs -= u64::from(self.world.is_closed);
            let counts = &mut self.world.tallies[tenant].used.jobs;
            counts.gave_up[cause as usize] += 1;
            counts.too_large += u64::from(is_too_large);
            self.world.log(ticket, JobOutcome::GaveUp, self.now);
            if let Some(churn) = &self.input.tenants[tenant].terms.churn {
                self.world.customers.upset(ticket.customer, churn.if_refused, 1.0, self.now);
            }
        }
        self.scheduler.retire(id, self.now);
    }

    #[inline(always)]
    pub(super) fn finish(&mut self, id: JobId) {
        let ticket = &self.scheduler.tickets[id];
        let job_class = &self.input.job_classes[ticket.job_class];
        let option = &job_class.pool_options[ticket.option];
        if ticket.is_replica() {
            let speed = option.speed * if option.tracks_progress { self.rate_of(id) } else { 1.0 };
            return self.world.service(ticket.customer).make_ready(id, speed, self.now);
        }
        let is_cut_short = if option.tracks_progress {
            self.world.paces[id].is_cut_short()
        } else {
            ticket.time_limit < FOREVER && ticket.run_time(option) > ticket.time_limit
        };
        self.world.end(id, ticket, job_class, option, self.now);
        if ticket.payload.is_counted {
            let counts = &mut self.world.tallies[job_class.tenant].used.jobs;
            counts.completed += 1;
            counts.timed_out += u64::from(is_cut_short);
            self.world.log(ticket, if is_cut_short { JobOutcome::TimedOut } else { JobOutcome::Completed }, self.now);
        }
        self.scheduler.finish(id, job_class, option, self.now);
    }
}
