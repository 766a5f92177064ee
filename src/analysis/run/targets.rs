//! Whether each tenant got the service that the price is meant to buy.

use indexmap::IndexMap;

use crate::analysis::figures::{Causes, Figures, P50_FIRST_TOKEN, P99_FIRST_TOKEN, Target, TenantFigures};
use crate::analysis::{Estimate, RunResult};
use crate::scenario::compiled::SimInput;
use crate::scenario::{JobTenant, Scenario, ServiceTenant, TenantKind};
use crate::units::{Quantity, Share};

/// Stands for nothing at all, which has no logarithm.
const TINY: f64 = 1e-12;

/// Fills in each tenant's targets, and says whether all hold, if there are any. `is_growing` is by tenant.
pub(in crate::analysis) fn judge(
    scenario: &Scenario,
    sim_input: &SimInput,
    is_growing: &[bool],
    figures: &mut Figures,
) -> Option<bool> {
    for (index, (entry, tenant)) in scenario.tenants().zip(figures.tenants.values_mut()).enumerate() {
        tenant.targets = targets(entry.kind, tenant);
        // Whatever this window shows, such a queue ends in waits without bound, or in work that is never done.
        if is_growing[index] && !sim_input.tenants[index].is_played_once() {
            for (_, target) in tenant.targets.iter_mut().filter(|(name, _)| **name != "delivered_share") {
                *target = Target { met: false, is_clear: true, is_missed_by_growth: target.met, ..*target };
            }
        }
        tenant.targets_met = tenant.targets.values().map(|target| target.met).reduce(|all, met| all && met);
    }
    figures.tenants.values().filter_map(|tenant| tenant.targets_met).reduce(|all, met| all && met)
}

fn targets(kind: TenantKind<'_>, tenant: &TenantFigures) -> IndexMap<&'static str, Target> {
    // A figure is undefined where nothing was asked for, and also where nothing was ever given.
    let Causes { quota, capacity, fragmentation, behind } = tenant.waiting_hours;
    let gave_up = tenant.jobs.as_ref().and_then(|jobs| jobs.gave_up);
    let never_went_without =
        [quota, capacity, fragmentation, behind, gave_up].iter().flatten().all(|figure| figure.mean == 0.0);
    // With no job there is nobody to let down. If all its jobs gave up, the wait has no bound.
    let has_no_job = tenant.jobs.as_ref().is_some_and(|jobs| jobs.arrived.is_none_or(|arrived| arrived.mean == 0.0));
    let has_no_request = tenant.service.as_ref().is_some_and(|service| service.served_share.is_none());
    let judged = limits(kind).into_iter().map(|(key, limit)| {
        let figure = tenant.targeted(key);
        let if_undefined = if is_floor(key) { never_went_without } else { has_no_job || has_no_request };
        let met = figure.map_or(if_undefined, |estimate| holds(key, estimate.mean, limit));
        let is_clear =
            figure.is_none_or(|estimate| holds(key, estimate.low, limit) == holds(key, estimate.high, limit));
        (key, Target { limit, met, is_clear, is_missed_by_growth: false })
    });
    judged.collect()
}

/// A tenant's targets, each as the key of its figure and its limit.
pub(super) fn limits(kind: TenantKind<'_>) -> Vec<(&'static str, f64)> {
    let share = |limit: Option<Share>| limit.map(Quantity::value);
    let limits = match kind {
        TenantKind::Jobs(JobTenant { target: Some(target), .. }) => vec![
            ("refused_share", share(target.refused_share)),
            ("mean_wait_s", target.mean_wait.map(Quantity::value)),
            ("p99_wait_s", target.p99_wait.map(Quantity::value)),
            ("delivered_share", share(target.delivered_share)),
        ],
        TenantKind::Service(ServiceTenant { target: Some(target), .. }) => vec![
            ("availability", share(target.availability)),
            ("served_share", share(target.served_share)),
            (P50_FIRST_TOKEN, target.p50_time_to_first_token.map(Quantity::value)),
            (P99_FIRST_TOKEN, target.p99_time_to_first_token.map(Quantity::value)),
            ("delivered_share", share(target.delivered_share)),
        ],
        _ => Vec::new(),
    };
    limits.into_iter().filter_map(|(key, limit)| Some((key, limit?))).collect()
}

/// The logarithm of the factor by which a value of the figure with this key misses its limit.
pub(super) fn shortfall(key: &str, value: f64, limit: f64) -> f64 {
    let harm = |value: f64| if is_floor(key) { 1.0 - value } else { value }.max(TINY);
    libm::log(harm(value) / harm(limit))
}

/// Whether a value of the figure with this key is within its limit.
pub(in crate::analysis) fn holds(key: &str, value: f64, limit: f64) -> bool {
    (if is_floor(key) { limit - value } else { value - limit }) <= 1e-12
}

impl TenantFigures {
    /// The figure that the target with this key is set on.
    pub(crate) fn targeted(&self, key: &str) -> Option<Estimate> {
        match key {
            "refused_share" => self.jobs.as_ref()?.refused_share,
            "mean_wait_s" => self.jobs.as_ref()?.mean_wait_s,
            "p99_wait_s" => self.jobs.as_ref()?.p99_wait_s,
            "availability" => self.service.as_ref()?.availability,
            "served_share" => self.service.as_ref()?.served_share,
            "delivered_share" => self.delivery.delivered_share,
            P50_FIRST_TOKEN => self.tokens.as_ref()?.p50_time_to_first_token_s?,
            P99_FIRST_TOKEN => self.tokens.as_ref()?.p99_time_to_first_token_s?,
            _ => None,
        }
    }
}

/// Whether the target with this key is a least share, and not a greatest value.
pub(crate) fn is_floor(key: &str) -> bool {
    matches!(key, "availability" | "served_share" | "delivered_share")
}

/// The logarithm of the factor by which the worst target is missed, which steers a search towards meeting it. It is
/// negative where every target has room to spare.
pub(in crate::analysis) fn worst_shortfall(result: &RunResult) -> f64 {
    let of_targets = result.figures.tenants.values().flat_map(|tenant| {
        tenant.targets.iter().filter_map(|(key, target)| Some(shortfall(key, tenant.targeted(key)?.mean, target.limit)))
    });
    let worst = of_targets.fold(libm::log(TINY), f64::max);
    // A queue that grows has no limit to be measured against, so a less full fleet counts as nearer.
    let utilization = result.figures.fleet.utilization.map_or(0.0, |share| share.mean);
    if worst <= 0.0 && !result.is_adequate() { utilization } else { worst }
}
