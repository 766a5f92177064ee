//! How many jobs a replication must hold in memory at once, as far as that is known without simulating.

use super::{JobClass, JobSource, Jobs, SimInput};
use crate::error::Result;
use crate::scenario::{Discipline, Scenario};
use crate::sorting::Sorting;
use crate::text::grouped;
use crate::units::{DAY, cards, hours};

/// The jobs and replicas that may exist at once. `docs/reference/limits.md` says what memory they take.
pub(crate) const MAX_LIVE_JOBS: usize = 12_000_000;
/// Jobs that one tenant may have put off at once.
const MAX_DEFERRED_JOBS: f64 = 1e7;
/// A tenant starts with at most this many times the fleet's cards in jobs, since the rest could never be placed.
const MAX_FLEETS_IN_PROGRESS: f64 = 2.0;

impl SimInput {
    fn cards_in_service(&self) -> f64 {
        self.pools.iter().map(|pool| cards(pool.in_service())).sum()
    }

    /// The highest factor on a tenant's demand that is used for the jobs that a replication starts with.
    pub(crate) fn max_factor_in_progress(&self, tenant: usize) -> f64 {
        let own = (0..self.job_classes.len()).filter(|&job_class| self.job_classes[job_class].tenant == tenant);
        MAX_FLEETS_IN_PROGRESS * self.cards_in_service()
            / own.map(|job_class| self.offered_cards(job_class)).sum::<f64>()
    }

    fn jobs_in_progress(&self, tenant: usize) -> f64 {
        if self.warmup == 0 || self.tenants[tenant].jobs().is_none() || self.tenants[tenant].is_played_once() {
            return 0.0;
        }
        let placeable = self
            .originals_of(tenant)
            .filter_map(|job_class| Some(job_class.mean_held / job_class.pool_options.first()?.speed));
        placeable.sum::<f64>() * self.max_factor_in_progress(tenant).min(1.0)
    }

    fn deferred_jobs(&self, tenant: usize) -> f64 {
        let tenant = &self.tenants[tenant];
        let (Some(jobs), Some(delay)) = (tenant.jobs(), &tenant.terms.delay) else { return 0.0 };
        delay.share * tenant.jobs_between(jobs, 0, delay.most.clamp(1, 7 * DAY))
    }

    /// The jobs that are expected to be held before the scheduler hears of them: those that a replication starts
    /// with, and those that are put off.
    pub(super) fn jobs_held_aside(&self) -> f64 {
        (0..self.tenants.len()).map(|tenant| self.jobs_in_progress(tenant) + self.deferred_jobs(tenant)).sum()
    }

    /// The fewest jobs of a tenant that never gives up which can still be waiting as the window closes. It is what
    /// would be left if the tenant had the whole fleet, at its fastest, and ran its lightest kinds of job first.
    fn least_backlog(&self, tenant: usize) -> f64 {
        let own = &self.tenants[tenant];
        let is_patient = own
            .jobs()
            .is_some_and(|jobs| jobs.patience_s.quantile(0.001) >= 3600.0 * hours(self.warmup + self.horizon));
        // Backfill picks out the short jobs of each kind, and customers who leave take their jobs with them.
        if !is_patient
            || own.is_played_once()
            || own.terms.churn.is_some()
            || self.scheduler.queue == Discipline::Backfill
        {
            return 0.0;
        }
        let jobs_and_card_hours_each = |job_class: &JobClass| {
            let cards_at_fastest = job_class
                .pool_options
                .iter()
                .map(|option| cards(option.gang.compute) / option.speed)
                .reduce(f64::min)?;
            let jobs = job_class.starts_per_hour * hours(self.horizon);
            (jobs > 0.0).then(|| (jobs, cards_at_fastest * job_class.mean_held / job_class.starts_per_hour))
        };
        let mut kinds: Vec<(f64, f64)> = self.originals_of(tenant).filter_map(jobs_and_card_hours_each).collect();
        kinds.sort_ascending(|kind| kind.1);
        let owned_cards: f64 = self.pools.iter().map(|pool| f64::from(pool.places() * pool.cards_per_node)).sum();
        let mut card_hours_left = owned_cards * hours(self.horizon);
        let mut backlog = 0.0;
        for (jobs, card_hours_each) in kinds {
            let finished = jobs.min(card_hours_left / card_hours_each);
            card_hours_left -= finished * card_hours_each;
            backlog += jobs - finished;
        }
        backlog
    }

    /// Refuses at once what a run would refuse only when its memory was full.
    pub(super) fn check_live_jobs(&self, scenario: &Scenario) -> Result<()> {
        for (tenant, entry) in scenario.tenants().enumerate() {
            if self.deferred_jobs(tenant) > MAX_DEFERRED_JOBS {
                let error =
                    entry.key().and("response").fault("max_delay", "over ten million jobs could be put off at once");
                return Err(error.over_limit("shorten the delay, or check the unit of `arrivals`"));
            }
            let live_jobs = self.least_backlog(tenant).max(self.jobs_in_progress(tenant) / MAX_FLEETS_IN_PROGRESS);
            if live_jobs > MAX_LIVE_JOBS as f64 {
                let offered: f64 = (0..self.job_classes.len()).map(|job_class| self.offered_cards(job_class)).sum();
                let cause = format!(
                    "about {} of these jobs would be waiting or running at once, over the limit of twelve million. Work for {} cards is offered to {}",
                    grouped(live_jobs),
                    grouped(offered),
                    grouped(self.cards_in_service())
                );
                let is_drawn =
                    matches!(self.tenants[tenant].jobs(), Some(Jobs { source: JobSource::Drawn { .. }, .. }));
                let error = entry.key().fault(if is_drawn { "arrivals" } else { "trace" }, cause);
                return Err(error.over_limit("check this value's unit, add nodes, or give the jobs a `patience`"));
            }
        }
        Ok(())
    }
}
