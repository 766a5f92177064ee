//! Closes a replication's books, and follows the jobs that still wait until each starts or gives up.
//!
//! Otherwise a long queue would hide its refusals and its longest waits. The fleet runs on meanwhile, with new work
//! and new failures, but card-hours and money have stopped at the close.

use super::events::{Event, EventKind};
use super::ledger::{Ledger, TenantUse};
use super::meter::in_hours;
use super::observer::JobOutcome;
use super::{Packed, Sim};
use crate::engine::scheduler::State;
use crate::error::Result;
use crate::scenario::compiled::TenantInput;
use crate::units::{FOREVER, Micros, SECOND};

impl Sim<'_> {
    /// Runs to the horizon, and closes the books. A job that ends exactly there has completed.
    pub(super) fn close(&mut self) -> Result<Ledger> {
        self.run_to(Event::new(self.input.horizon, EventKind::Repair, 0))?;
        self.now = self.input.horizon;
        self.count_queue(1);
        self.close_jobs();
        self.note_growing_queues();
        self.world.close_services();
        self.close_contracts();
        let mut tenants = self.tenants_at_close();
        let ledger = self.ledger_at_close();
        self.follow_waiting_jobs()?;
        for (used, tally) in tenants.iter_mut().zip(&self.world.tallies) {
            tally.add_outcomes_to(used, &self.input.wait_percentiles);
        }
        Ok(Ledger { tenants: tenants.into_iter().collect(), ..ledger })
    }

    /// All but what becomes of the jobs that still wait.
    fn tenants_at_close(&self) -> Vec<TenantUse> {
        let input = self.input;
        let mut tenants: Vec<TenantUse> = self.world.tallies.iter().map(|tally| tally.used.clone()).collect();
        for (index, job_class) in input.job_classes.iter().enumerate() {
            let waited = self.scheduler.waited(index, input.horizon).map(in_hours);
            tenants[job_class.tenant].waiting_h.iter_mut().zip(waited).for_each(|(sum, waited)| *sum += waited);
        }
        tenants
    }

    /// All but the tenants.
    fn ledger_at_close(&mut self) -> Ledger {
        let input = self.input;
        let meter = &self.world.meter;
        let pool =
            |pool| meter.pool(input, pool, self.scheduler.pool(pool), &meter.weights(input, pool), input.horizon);
        let pools = (0..input.pools.len()).map(pool).collect();
        let accounts = meter.accounts(input.horizon).into_iter().collect();

        let (months, mut customers) = self.world.billing.finish();
        customers.iter_mut().zip(&self.world.customers.seats).for_each(|(used, state)| used.seat = state.seat());
        let nodes_down = self.world.meter.nodes_down.iter_mut().map(|levels| levels.close(input.horizon)).collect();
        Ledger {
            demand_factor: self.conditions.demand_factor * self.conditions.drift_factor,
            luck: Default::default(),
            pools,
            accounts,
            tenants: Packed::default(),
            months,
            customers: customers.into_iter().collect(),
            nodes_down,
            replication: self.conditions.replication,
            later: Vec::new(),
            stress_run: None,
        }
    }

    /// Counts the window's jobs that have started and not ended, and meters all running work up to the close.
    fn close_jobs(&mut self) {
        for (id, job) in self.scheduler.jobs.iter_mut() {
            if job.state == State::Running {
                self.world.meter_to_close(id, job);
            }
            if job.payload.is_counted && job.payload.first_start < FOREVER {
                self.world.leave_unfinished(job);
            }
            self.world.tallies[self.input.job_classes[job.job_class].tenant].followed_jobs +=
                u64::from(job.payload.is_counted);
        }
        self.world.is_closed = true;
    }

    fn note_growing_queues(&mut self) {
        let input = self.input;
        for (index, tenant) in input.tenants.iter().enumerate() {
            let Some(patience) = tenant.jobs().map(|jobs| jobs.mean_time_to_give_up()) else { continue };
            // Limited patience bounds a queue, but a warm-up of the user's own may end long before it gets there.
            let may_be_filling =
                !input.settling.extends_warmup && !tenant.is_played_once() && patience > input.horizon / 4;
            if (input.settling.is_unlimited(patience) || may_be_filling) && self.grows_without_end(index, self.now) {
                self.world.tallies[index].used.has_growing_queue = true;
            }
        }
    }

    /// By tenant: the latest time to which its jobs are followed. A queue of drawn jobs that grows without end has no
    /// waits worth learning, and is the dearest of all to follow.
    fn follow_up_ends(&self) -> Vec<Micros> {
        let end = |(index, tenant): (usize, &TenantInput)| {
            let is_patient =
                tenant.jobs().is_some_and(|jobs| self.input.settling.is_unlimited(jobs.mean_time_to_give_up()));
            let is_endless = is_patient && !tenant.is_played_once() && self.world.tallies[index].used.has_growing_queue;
            self.input.horizon + if is_endless { 0 } else { self.input.settling.max_follow_ups[index] }
        };
        self.input.tenants.iter().enumerate().map(end).collect()
    }

    /// The latest of `ends` among the tenants that still have a job to follow.
    fn latest_end(&self, ends: &[Micros]) -> Option<Micros> {
        self.world.tallies.iter().zip(ends).filter(|(tally, _)| tally.followed_jobs > 0).map(|(_, &end)| end).max()
    }

    /// A job that outlasts the follow-up counts with the wait that it has had by then.
    fn follow_waiting_jobs(&mut self) -> Result<()> {
        let ends = self.follow_up_ends();
        while let Some(end) = self.latest_end(&ends).filter(|&end| end > self.now) {
            self.stop.check()?;
            // Steps lengthen slowly, so that little is simulated after the last job has been settled.
            let next = end.min(self.now + ((self.now - self.input.horizon) / 8).max(SECOND));
            if self.run_until(Event::new(next + 1, EventKind::Finish, 0)).is_err() {
                // The queue has passed the limit on jobs at once. The window itself is whole, so the run stands.
                self.stop.check()?;
                break;
            }
            self.now = next;
        }
        for (_, job) in self.scheduler.jobs.iter().filter(|(_, job)| job.payload.is_counted) {
            let tally = &mut self.world.tallies[self.input.job_classes[job.job_class].tenant];
            tally.used.jobs.unfinished += 1;
            tally.used.jobs.never_started += 1;
            tally.note_wait(self.now - job.payload.arrived);
            self.world.log(job, JobOutcome::Unfinished, FOREVER);
        }
        Ok(())
    }
}
