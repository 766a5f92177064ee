//! What one tenant holds, for quotas, guarantees and fair share.

use super::Scheduler;
use crate::scenario::compiled::{PoolOption, SimInput, TenantInput};
use crate::units::{Micros, Units};

pub(super) struct Holding {
    quota: Units,
    pub(super) guaranteed: Units,
    pub(super) held: Units,
    /// The part of that which is under notice.
    pub(super) leaving: Units,
    /// A mean of what it has held, in which older use counts for less.
    recent_use: f64,
    as_of: Micros,
}

impl Holding {
    pub(super) fn new(tenant: &TenantInput, start: Micros) -> Self {
        Self { quota: tenant.quota, guaranteed: tenant.guaranteed, held: 0, leaving: 0, recent_use: 0.0, as_of: start }
    }

    /// Brings its recent use up to `now`, and gives it.
    pub(super) fn age(&mut self, input: &SimInput, now: Micros) -> f64 {
        if now > self.as_of {
            let kept = libm::exp2((self.as_of - now) as f64 / input.scheduler.fair_share_half_life.0 as f64);
            (self.recent_use, self.as_of) = (self.recent_use * kept + self.held as f64 * (1.0 - kept), now);
        }
        self.recent_use
    }
}

impl<T> Scheduler<'_, T> {
    #[inline(always)]
    pub(super) fn is_within_quota(&self, tenant: usize, option: &PoolOption, jobs: usize) -> bool {
        let holding = &self.holdings[tenant];
        holding.held + option.gang.compute * jobs as u64 <= holding.quota
    }

    #[inline(always)]
    pub(super) fn is_within_guarantee(&self, job_class: usize, jobs: usize) -> bool {
        if !self.reaches[job_class].has_guarantee {
            return false;
        }
        let job_class = &self.input.job_classes[job_class];
        let Holding { held, guaranteed, .. } = self.holdings[job_class.tenant];
        held < guaranteed
            && job_class
                .pool_options
                .first()
                .is_some_and(|option| held + option.gang.compute * jobs as u64 <= guaranteed)
    }
}
