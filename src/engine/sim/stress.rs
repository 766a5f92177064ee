//! The stress run: one further replication, in which demand is very high and hardware fails often.
//!
//! A few dozen replications may meet no bad luck at all, and then say nothing of how much it would cost. The stress
//! run does. It widens the intervals of rare events, and is no part of any mean or spread.

use statrs::distribution::{Discrete, Poisson};

use super::conditions::Conditions;
use super::ledger::{Ledger, TenantUse};
use super::{Cancellation, Sim};
use crate::engine::demand::Stream;
use crate::engine::scheduler::{Policies, WaitCause};
use crate::scenario::compiled::{FailureDomain, Fault, JobSource, Jobs, SimInput, TenantInput, Work};
use crate::units::{Duration, Micros, Quantity, micros};

/// The stress run is kept with the fifth replication, so that drafts and scans of four do not pay for it.
pub(crate) const STRESSED_REPLICATION: u32 = 4;
/// A bad run that the replications missed is taken to do this share of the harm that the stress run does.
pub(crate) const BAD_RUN_SHARE_OF_STRESS: f64 = 0.25;
/// Forecast error stands at this quantile, which is three and a half standard deviations up.
const FORECAST_QUANTILE: f64 = 0.9998;
/// Drift stands as high, in its own standard deviations.
const DRIFT_DEVIATIONS: f64 = 3.5;
/// Swings stand this many standard deviations higher than they would. Their own peaks make up the rest.
const SWING_DEVIATIONS: f64 = 1.5;
/// For demand that varies in ways with no simple measure, such as spikes or resampled weeks.
const UNEVEN_DEMAND_FACTOR: f64 = 1.2;
const MAX_DEMAND_FACTOR: f64 = 2.5;
/// The window has about this many faults of each kind, and at least twice the usual number.
const FAULTS: f64 = 6.0;
/// The window opens with as many faults at once as come in this share of ordinary windows.
const WORST_OUTAGE_CHANCE: f64 = 1e-3;

/// Nothing, if chance could let no tenant down. `usual` is any replication, and stands in where there is nothing to
/// raise, or where the stress would take too much memory.
pub(super) fn stress_run(input: &SimInput, policies: &Policies, usual: &Ledger, stop: &Cancellation) -> Option<Ledger> {
    let forecast_factor = input.forecast.quantile(FORECAST_QUANTILE).clamp(1.0, MAX_DEMAND_FACTOR);
    let tenant_factor = |tenant: &TenantInput| {
        let drift = tenant.pattern.drift.as_ref().map_or(0.0, |drift| DRIFT_DEVIATIONS * drift.sd_over(input.horizon));
        let level_rise = libm::hypot(libm::log(forecast_factor), drift);
        libm::exp(libm::hypot(level_rise, own_log_rise(tenant))).min(MAX_DEMAND_FACTOR)
    };
    let conditions = Conditions {
        tenant_factors: input.tenants.iter().map(tenant_factor).collect(),
        is_stress_run: true,
        ..Conditions::at_demand(input, Stream::of_replication(input.seed, 0).named("stress"), forecast_factor)
    };
    let has_more_demand = conditions.tenant_factors.iter().any(|&factor| factor > 1.0);
    let differs = has_more_demand || (0..input.pools.len()).any(|pool| has_faults(input, pool));
    if !differs && input.tenants.iter().all(|tenant| tenant.jobs().is_none() || tenant.is_played_once()) {
        return None;
    }
    let stressed = differs.then(|| Sim::settled(input, policies, conditions, stop)?.close());
    let mut ledger = stressed.and_then(Result::ok).unwrap_or_else(|| usual.clone());
    let mut tenants: Vec<TenantUse> = ledger.tenants.iter().collect();
    add_small_outages(input, &mut tenants);
    ledger.tenants = tenants.into_iter().collect();
    Some(ledger)
}

fn faults_in_window(fault: &Fault, horizon: Micros) -> f64 {
    f64::from(fault.count) * Duration(horizon).value() / fault.cycle_s()
}

/// The factor on a fault's rate. It stops short of keeping a third of the hardware down.
pub(super) fn failure_factor(fault: &Fault, horizon: Micros) -> f64 {
    (FAULTS / faults_in_window(fault, horizon)).max(2.0).min(fault.mtbf_s / (2.0 * fault.repair_s.mean())).max(1.0)
}

/// How many units are down at the worst moment of a rare window, and how many are down at an ordinary one.
fn worst_and_usual_down(fault: &Fault, horizon: Micros) -> (u32, u32) {
    let mean_down = f64::from(fault.count) * fault.down_share();
    let chance_of = |down: u32| Poisson::new(mean_down).map_or(f64::from(down == 0), |law| law.pmf(down.into()));
    // A count is reached when a fault comes while one fewer is down.
    let is_reached = |&down: &u32| faults_in_window(fault, horizon) * chance_of(down - 1) >= WORST_OUTAGE_CHANCE;
    let usual = mean_down as u32;
    ((usual + 1..=fault.count).take_while(is_reached).last().unwrap_or(usual), usual)
}

impl Sim<'_> {
    /// More faults may still never overlap by chance, and it is their overlap that uses up the spares. Call it as the
    /// window opens.
    pub(super) fn force_worst_outages(&mut self) {
        for (index, pool) in self.input.pools.iter().enumerate() {
            for fault in pool.outages.iter().flat_map(|outages| &outages.faults) {
                let (worst, usual) = worst_and_usual_down(fault, self.input.horizon);
                let nodes = match fault.unit {
                    FailureDomain::Node => worst - usual,
                    FailureDomain::Card => (worst - usual).div_ceil(pool.cards_per_node),
                    FailureDomain::Rack(size) => (worst - usual).saturating_mul(size),
                };
                // So many stay down together until the first of them is repaired.
                let length_s = fault.repair_s.mean() / f64::from(worst.max(1)) / BAD_RUN_SHARE_OF_STRESS;
                self.force_outage(index, nodes.min(pool.places()) as usize, micros(length_s));
            }
        }
    }
}

fn has_faults(input: &SimInput, pool: usize) -> bool {
    input.pools[pool].outages.as_ref().is_some_and(|outages| !outages.faults.is_empty())
}

/// The logarithm of the factor by which a tenant's own luck raises its demand.
fn own_log_rise(tenant: &TenantInput) -> f64 {
    let is_uneven = match &tenant.work {
        _ if tenant.is_played_once() => false,
        Work::Jobs(jobs) => matches!(jobs.source, JobSource::Trace(_)),
        Work::Service(service) => {
            let has_agents = service.callers().iter().any(|caller| caller.conversations.is_some());
            has_agents || service.spikes.is_some() || service.record.is_some()
        }
    };
    let swings = tenant.pattern.swings.as_ref().map_or(0.0, |swings| SWING_DEVIATIONS * swings.sigma);
    swings.max(if is_uneven { libm::log(UNEVEN_DEMAND_FACTOR) } else { 0.0 })
}

/// Even the stress run can miss what chance may always bring: a bunch of arrivals that is refused, or a failure under
/// one small service. So a bad run refuses at least half a standard deviation of a tenant's jobs, and restarts each
/// service that failures can reach.
fn add_small_outages(input: &SimInput, tenants: &mut [TenantUse]) {
    for (tenant, used) in input.tenants.iter().zip(tenants) {
        match &tenant.work {
            Work::Jobs(jobs) if tenant.is_played_once() || input.settling.is_unlimited(jobs.mean_time_to_give_up()) => {
            }
            Work::Jobs(jobs @ Jobs { source, .. }) => {
                let fan_out = if let JobSource::Drawn { mean_fan_out, .. } = source { *mean_fan_out } else { 1.0 };
                let deviation = (used.jobs.arrived as f64 * fan_out * jobs.burstiness()).sqrt();
                used.jobs.gave_up[WaitCause::Capacity as usize] += (deviation / 2.0 / BAD_RUN_SHARE_OF_STRESS) as u64;
            }
            Work::Service(service) => {
                if input.job_classes[service.job_class].pool_options.iter().any(|option| has_faults(input, option.pool))
                {
                    let restart_share = service.cold_start as f64 / input.horizon as f64 / BAD_RUN_SHARE_OF_STRESS;
                    let lost = (used.requests.offered - used.requests.unserved) * restart_share.min(1.0);
                    used.requests.unserved += lost;
                    used.requests.denied += lost;
                }
            }
        }
    }
}
