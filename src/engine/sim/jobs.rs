//! A job's life: it arrives, tries, perhaps retries, and ends or gives up.

use std::cmp::Reverse;

use rand::RngExt;

use super::Sim;
use super::events::{Event, EventKind};
use super::job_state::JobState;
use super::observer::JobOutcome;
use crate::engine::demand::NewJob;
use crate::engine::scheduler::{Admission, Job, JobId, State, WaitCause};
use crate::error::Result;
use crate::scenario::compiled::Jobs;
use crate::units::{FOREVER, Micros, SECOND, micros};

impl<'a> Sim<'a> {
    /// Gives the scheduler a new job or replica, which is not yet submitted.
    #[inline(always)]
    pub(super) fn admit(&mut self, job: NewJob, is_counted: bool) -> Result<JobId> {
        if self.scheduler.jobs.is_at(self.job_limit.max_jobs()) {
            self.raise_job_limit(job.job_class)?;
        }
        let job_state = JobState::new(self.now, is_counted, job.random);
        let new = || Job::new(job.job_class, job.customer, job.work, job.time_limit, job_state);
        Ok(self.scheduler.jobs.insert(self.job_limit.max_jobs(), new))
    }

    #[inline(always)]
    pub(super) fn arrive(&mut self, tenant: usize) -> Result<()> {
        let stream = self.streams[tenant].as_mut().expect("only job tenants have arrivals");
        let job = stream.take();
        let jobs = stream.terms();
        if let Some(mut next) = self.arrivals.peek_mut() {
            *next = Reverse(Event::new(stream.next_time(), EventKind::Arrive, tenant));
        }
        self.offer(job, tenant, jobs)
    }

    pub(super) fn offer_new_job(&mut self, job: NewJob) -> Result<()> {
        let (tenant, jobs) = self.terms_of(job.job_class);
        self.offer(job, tenant, jobs)
    }

    /// As [`Self::admit`], for a job and not a replica. Only a replica's work is endless.
    #[inline(always)]
    pub(super) fn admit_job(&mut self, job: NewJob, is_counted: bool) -> Result<JobId> {
        self.admit(NewJob { work: job.work.min(FOREVER - 1), ..job }, is_counted)
    }

    #[inline(always)]
    pub(super) fn is_in_window(&self) -> bool {
        self.now >= 0 && !self.world.is_closed
    }

    #[inline(always)]
    fn offer(&mut self, job: NewJob, tenant: usize, jobs: &Jobs) -> Result<()> {
        if self.input.tenants[tenant].terms.shopping.is_some() || !self.world.customers.seats[job.customer].is_taken {
            return self.offer_if_wanted(job, tenant, jobs);
        }
        self.submit_new(job, tenant, jobs)
    }

    /// A customer who has left still uses the cards that it pays for, and nothing else.
    #[inline(never)]
    fn offer_if_wanted(&mut self, job: NewJob, tenant: usize, jobs: &Jobs) -> Result<()> {
        if !self.world.customers.seats[job.customer].is_taken
            && !self.scheduler.would_cover(job.customer, job.job_class)
        {
            return Ok(());
        }
        // A job that was put off has made its choice.
        let job = match self.input.tenants[tenant].terms.shopping.as_ref().filter(|_| job.delay == 0) {
            Some(shopping) => self.shop(job, tenant, shopping)?,
            None => Some(job),
        };
        job.map_or(Ok(()), |job| self.submit_new(job, tenant, jobs))
    }

    #[inline(always)]
    fn submit_new(&mut self, job: NewJob, tenant: usize, jobs: &Jobs) -> Result<()> {
        let is_counted = self.is_in_window();
        if is_counted {
            self.count_arrival(&job, tenant);
        }
        let id = self.admit_job(job, is_counted)?;
        self.attempt(id, tenant, jobs);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn count_arrival(&mut self, job: &NewJob, tenant: usize) {
        let counts = &mut self.world.tallies[tenant].used.jobs;
        counts.arrived += 1;
        if job.delay > 0 {
            counts.deferred += 1;
            counts.deferred_s += job.delay as f64 / SECOND as f64;
        }
        self.world.meter.asked[job.job_class] += i128::from(job.work.min(job.time_limit));
    }

    /// A job that would have started long ago waits for room only if it would never have given up.
    pub(super) fn offer_job_in_progress(&mut self, job: NewJob) -> Result<()> {
        let (tenant, jobs) = self.terms_of(job.job_class);
        let Some(job) = self.shop_in_progress(job, tenant)? else { return Ok(()) };
        let id = self.admit_job(job, false)?;
        self.scheduler.jobs[id].can_wait = self.input.settling.is_unlimited(jobs.mean_time_to_give_up());
        let answer = self.scheduler.submit(id, self.now, &mut self.world);
        self.was_full_at_start |= self.scheduler.jobs[id].state != State::Running;
        if let Admission::Refused(_) = answer {
            self.scheduler.retire(id, self.now);
        }
        Ok(())
    }

    fn terms_of(&self, job_class: usize) -> (usize, &'a Jobs) {
        let tenant = self.input.job_classes[job_class].tenant;
        (tenant, self.input.tenants[tenant].jobs().expect("replicas make no attempts"))
    }

    pub(super) fn retry(&mut self, id: JobId) {
        let (tenant, jobs) = self.terms_of(self.scheduler.jobs[id].job_class);
        self.attempt(id, tenant, jobs);
    }

    #[inline(always)]
    fn attempt(&mut self, id: JobId, tenant: usize, jobs: &Jobs) {
        let job = &mut self.scheduler.jobs[id];
        let patience = jobs.patience(&mut job.payload.random);
        job.can_wait = patience > 0;
        job.payload.attempts += 1;
        self.world.tallies[tenant].used.jobs.attempts += u64::from(job.payload.is_counted);
        match self.scheduler.submit(id, self.now, &mut self.world) {
            Admission::Started => {}
            Admission::Queued => self.await_expiry(id, tenant, patience),
            Admission::Refused(cause) => self.retry_or_give_up(id, cause),
        }
    }

    #[inline(never)]
    fn await_expiry(&mut self, id: JobId, tenant: usize, patience: Micros) {
        let job = &mut self.scheduler.jobs[id];
        if job.state == State::Waiting && !job.was_interrupted {
            job.payload.awaits = self.world.calendar.add(self.now + patience, EventKind::Expire, id);
            self.world.note_waiting(tenant, &mut job.payload, self.now);
        }
    }

    pub(super) fn expire(&mut self, id: JobId) {
        let cause = self.scheduler.withdraw(id, self.now);
        self.retry_or_give_up(id, cause);
    }

    #[inline(never)]
    fn retry_or_give_up(&mut self, id: JobId, cause: WaitCause) {
        let (tenant, jobs) = self.terms_of(self.scheduler.jobs[id].job_class);
        let job = &mut self.scheduler.jobs[id];
        let job_state = &mut job.payload;
        let is_too_large = self.input.job_classes[job.job_class].pool_options.is_empty();
        if job_state.attempts <= jobs.retries && !is_too_large {
            let doubled_s = libm::ldexp(jobs.backoff as f64 / SECOND as f64, job_state.attempts as i32 - 1);
            let pause = micros(doubled_s * job_state.random.random_range(0.75..1.0));
            job_state.awaits = self.world.calendar.add(self.now + pause, EventKind::Retry, id);
            return self.world.note_waiting(tenant, job_state, self.now);
        }
        if job_state.is_waiting {
            self.world.tallies[tenant].queue.leave(true, self.now);
        }
        if job_state.is_counted {
            self.world.tallies[tenant].followed_jobs -= u64::from(self.world.is_closed);
            let counts = &mut self.world.tallies[tenant].used.jobs;
            counts.gave_up[cause as usize] += 1;
            counts.too_large += u64::from(is_too_large);
            self.world.log(job, JobOutcome::GaveUp, self.now);
            if let Some(churn) = &self.input.tenants[tenant].terms.churn {
                self.world.customers.added_hazard(job.customer, churn.if_refused, 1.0, self.now);
            }
        }
        self.scheduler.retire(id, self.now);
    }

    #[inline(always)]
    pub(super) fn finish(&mut self, id: JobId) {
        let job = &self.scheduler.jobs[id];
        let job_class = &self.input.job_classes[job.job_class];
        let option = &job_class.pool_options[job.option];
        if job.is_replica() {
            let speed =
                option.speed * if option.tracks_progress { self.world.progress_of(id).clock.rate() } else { 1.0 };
            return self.world.service(job.customer).make_ready(id, speed, self.now);
        }
        let is_cut_short = if option.tracks_progress {
            self.world.progress_of(id).is_cut_short()
        } else {
            job.time_limit < FOREVER && job.run_time(option) > job.time_limit
        };
        self.world.end(id, job, job_class, option, self.now);
        if job.payload.is_counted {
            let counts = &mut self.world.tallies[job_class.tenant].used.jobs;
            counts.completed += 1;
            counts.timed_out += u64::from(is_cut_short);
            self.world.log(job, if is_cut_short { JobOutcome::TimedOut } else { JobOutcome::Completed }, self.now);
        }
        self.scheduler.finish(id, job_class, option, self.now);
    }
}
