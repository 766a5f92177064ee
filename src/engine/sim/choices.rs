//! A job that has a choice takes spot, is put off, is submitted or is not bought at all.

use std::cmp::Reverse;

use super::Sim;
use super::events::{Event, EventKind};
use crate::engine::demand::{Choice, NewJob, Outlook, choose};
use crate::engine::scheduler::Admission;
use crate::error::Result;
use crate::scenario::compiled::Shopping;
use crate::units::hours;

impl Sim<'_> {
    /// Acts on the choice of a job that falls due. Gives the job back if it is to be submitted now, on its tariff.
    #[inline(never)]
    pub(super) fn shop(&mut self, job: NewJob, tenant: usize, shopping: &Shopping) -> Result<Option<NewJob>> {
        let choice = self.choice_of(&job, tenant, shopping);
        let is_counted = self.is_in_window();
        let has_taken_spot = self.try_spot(&job, &choice, is_counted)?;
        if is_counted {
            let pool_options = &self.input.job_classes[job.job_class].pool_options;
            let slices = pool_options.first().map_or(1, |_| self.input.job_classes[job.job_class].count);
            // Work that only spot wins is counted as it comes, since it depends on there being room.
            let is_won_by_spot = has_taken_spot && choice.on_tariff.is_none();
            let won_by_spot = if is_won_by_spot { self.conditions.max_volumes[tenant] } else { 0.0 };
            let work = f64::from(slices) * hours(job.work.min(job.time_limit));
            self.world.tallies[tenant].used.volume.add(work, choice.volume + won_by_spot);
        }
        let Some(order) = choice.on_tariff.filter(|_| !has_taken_spot) else { return Ok(None) };
        let job = order.applied_to(job);
        let delay = job.delay;
        if delay == 0 {
            return Ok(Some(job));
        }
        let stream = self.streams[tenant].as_mut().expect("only job tenants have arrivals");
        let was_next = stream.next_time();
        stream.put_off(job, self.now + delay);
        if self.now + delay < was_next {
            self.arrivals.retain(|arrival| arrival.0.subject() != tenant);
            self.arrivals.push(Reverse(Event::new(self.now + delay, EventKind::Arrive, tenant)));
        }
        Ok(None)
    }

    /// As [`Self::shop`], for a job that is already running as the replication begins, and so cannot be put off.
    pub(super) fn shop_in_progress(&mut self, job: NewJob, tenant: usize) -> Result<Option<NewJob>> {
        let Some(shopping) = &self.input.tenants[tenant].terms.shopping else { return Ok(Some(job)) };
        let choice = self.choice_of(&job, tenant, shopping);
        let has_taken_spot = self.try_spot(&job, &choice, false)?;
        Ok(choice.on_tariff.filter(|_| !has_taken_spot).map(|order| NewJob { delay: 0, ..order.applied_to(job) }))
    }

    fn choice_of(&mut self, job: &NewJob, tenant: usize, shopping: &Shopping) -> Choice {
        let spot_history = Some(self.world.spot_records[tenant].as_of(self.now));
        let outlook = Outlook { now: self.now, prices: self.conditions.prices_at(self.input, self.now), spot_history };
        choose(self.input, shopping, job, outlook)
    }

    /// Starts the job as spot if it chose that, no reservation has paid for it, and there is room at once.
    fn try_spot(&mut self, job: &NewJob, choice: &Choice, is_counted: bool) -> Result<bool> {
        let is_prepaid = || choice.on_tariff.is_some() && self.scheduler.would_cover(job.customer, job.job_class);
        let has_left = !self.world.customers.seats[job.customer].is_taken;
        let Some(job_class) = choice.spot.filter(|_| !has_left && !is_prepaid()) else { return Ok(false) };
        let as_spot = NewJob { job_class, ..job.clone() };
        let id = self.admit_job(as_spot.clone(), is_counted)?;
        self.scheduler.jobs[id].can_wait = false;
        self.scheduler.jobs[id].payload.attempts = 1;
        if let Admission::Refused(_) = self.scheduler.submit(id, self.now, &mut self.world) {
            self.scheduler.retire(id, self.now);
            return Ok(false);
        }
        if is_counted {
            let tenant = self.input.job_classes[job_class].tenant;
            self.count_arrival(&as_spot, tenant);
            self.world.tallies[tenant].used.jobs.attempts += 1;
        }
        Ok(true)
    }
}
