//! What one tenant holds, for quotas, guarantees and fair share.

use super::Scheduler;
use crate::plan::{Plan, Route, Tenant};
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
    pub(super) fn new(tenant: &Tenant, start: Micros) -> Self {
        Self { quota: tenant.quota, guaranteed: tenant.guaranteed, held: 0, leaving: 0, recent_use: 0.0, as_of: start }
    }

    /// Brings its recent use up to `now`, and gives it.
    pub(super) fn age(&mut self, plan: &Plan, now: Micros) -> f64 {
        if now > self.as_of {
            let kept = libm::exp2((self.as_of - now) as f64 / plan.scheduler.fair_share_half_life.0 as f64);
            (self.recent_use, self.as_of) = (self.recent_use * kept + self.held as f64 * (1.0 - kept), now);
        }
        self.recent_use
    }
}

impl<T> Scheduler<'_, T> {
    #[inline(always)]
    pub(super) fn is_within_quota(&self, tenant: usize, route: &Route, jobs: usize) -> bool {
        let holding = &self.holdings[tenant];
        holding.held + route.shape.compute * jobs as u64 <= holding.quota
    }

    #[inline(always)]
    pub(super) fn is_within_guarantee(&self, request: usize, jobs: usize) -> bool {
        if !self.reaches[request].has_guarantee {
            return false;
        }
        let request = &self.plan.requests[request];
        let Holding { held, guaranteed, .. } = self.holdings[request.tenant];
        held < guaranteed
            && request.routes.first().is_some_and(|route| held + route.shape.compute * jobs as u64 <= guaranteed)
    }
}
