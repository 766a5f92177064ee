//! How much more than expected a replication happened to be offered.
//!
//! Each measure here has a mean of exactly zero, and depends on neither the fleet nor its costs. `analysis::weights` uses
//! them as control variates.

use serde::{Deserialize, Serialize};

use super::conditions::Conditions;
use crate::engine::demand::{DemandDraw, JobStream, hourly_factors, monthly_strays};
use crate::scenario::compiled::{JobSource, Jobs, SimInput, TenantInput};
use crate::scenario::tariff::MonthPrices;
use crate::units::{DAY, Distribution, SECOND, cards, hours};

/// A tenant's jobs are drawn again and added up if this many of them would be all of the fleet's work. Smaller ones
/// average out, so that only the level of their demand matters.
const MAX_JOBS_COUNTED: f64 = 50_000.0;
/// Each month ahead counts this much less than the one before, roughly as it does in a present value. A poor choice
/// would leave more noise, and bias nothing.
const MONTHLY_FADING: f64 = 0.98;

/// The window's offered card-hours above their expectation, as shares of all that were expected.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct WindowLuck {
    pub(crate) of_jobs: f64,
    pub(crate) of_services: f64,
}

/// The same over a planning period, for the level of demand and of market prices.
#[derive(Clone, Copy, Default)]
pub(crate) struct LifetimeLuck {
    pub(crate) demand: f64,
    /// Its logarithm. A full fleet gains less from high demand than an empty one loses from low, and this follows that.
    pub(crate) log_demand: f64,
    pub(crate) prices: f64,
}

/// The cards that one job or replica of a class takes.
fn cards_of(input: &SimInput, job_class: usize) -> f64 {
    input.job_classes[job_class].pool_options.first().map_or(0.0, |option| cards(option.gang.compute))
}

/// The cards that each tenant is expected to hold. A contract is for a fixed block, so it counts for none.
fn expected_cards(input: &SimInput) -> Vec<f64> {
    let mut by_tenant = vec![0.0; input.tenants.len()];
    for (index, job_class) in input.job_classes.iter().enumerate() {
        if input.tenants[job_class.tenant].block_term().is_none() {
            by_tenant[job_class.tenant] += job_class.mean_held * cards_of(input, index);
        }
    }
    by_tenant
}

impl WindowLuck {
    pub(super) fn of(input: &SimInput, conditions: &Conditions) -> Self {
        let expected = expected_cards(input);
        let all_cards: f64 = expected.iter().sum();
        let mut luck = Self::default();
        for (index, tenant) in input.tenants.iter().enumerate().filter(|&(index, _)| expected[index] > 0.0) {
            let draw = conditions.demand_of(input, index);
            let drifts = tenant.pattern.drift.as_ref().is_some_and(|drift| drift.has_mean_of_one(input.horizon / DAY));
            let draw = DemandDraw { drifts, max_volume: 1.0, span: (0, input.horizon), ..draw };
            let least_job_h = all_cards * hours(input.horizon) / MAX_JOBS_COUNTED;
            let of_jobs = tenant.jobs().and_then(|jobs| work_over_expected(input, index, jobs, draw, least_job_h));
            let over_expected = of_jobs.unwrap_or_else(|| level_over_expected(input, tenant, draw));
            let part = if tenant.jobs().is_some() { &mut luck.of_jobs } else { &mut luck.of_services };
            *part += (over_expected - 1.0) * expected[index] / all_cards;
        }
        luck
    }
}

/// The sum over the window of a factor that is given for each hour.
fn over_window(input: &SimInput, by_hour: impl Iterator<Item = f64>) -> f64 {
    let lengths_h = (0..input.window_hours()).map(|hour| (hours(input.horizon) - hour as f64).min(1.0));
    lengths_h.zip(by_hour).map(|(length_h, factor)| length_h * factor).sum()
}

fn hours_as_written(input: &SimInput, tenant: &TenantInput) -> f64 {
    over_window(input, (0..).map(|hour| tenant.pattern.as_written(hour)))
}

/// From forecast error, drift and swings.
fn level_over_expected(input: &SimInput, tenant: &TenantInput, draw: DemandDraw) -> f64 {
    if !draw.drifts && tenant.pattern.swings.is_none() {
        return draw.factor;
    }
    let level = over_window(input, hourly_factors(&tenant.pattern, draw)) / hours_as_written(input, tenant);
    draw.factor * if level.is_finite() { level } else { 1.0 }
}

/// From all of that, and from which jobs came. Nothing, if a mean job is under `least_job_h` card-hours, or if the
/// expectation is not known exactly.
fn work_over_expected(input: &SimInput, tenant: usize, jobs: &Jobs, draw: DemandDraw, least_job_h: f64) -> Option<f64> {
    let JobSource::Drawn { per_hour, fan_out, mean_fan_out, sizes, .. } = &jobs.source else { return None };
    // A continuous count is rounded, and the mean of that is known only closely.
    let is_listed = |count: &Distribution| matches!(count, Distribution::Fixed(_) | Distribution::Choice(_));
    let is_whole = |count: &Distribution| is_listed(count) && count.listed_values().all(|value| value.fract() == 0.0);
    if jobs.handover.is_some() || !sizes.iter().flat_map(|size| &size.copies).chain([fan_out]).all(is_whole) {
        return None;
    }
    // No job can use more than the window, and without this cut a heavy tail would swamp the sum.
    let longest = input.horizon.min(jobs.time_limit);
    let mean_h =
        |length_s: &Distribution| length_s.mean() * length_s.settled_share(longest as f64 / SECOND as f64) / 3600.0;
    let job_h: f64 =
        sizes.iter().map(|size| size.probability * cards_of(input, size.job_class) * mean_h(&size.duration_s)).sum();
    let expected_h = per_hour * mean_fan_out * hours_as_written(input, &input.tenants[tenant]) * job_h;
    if job_h < least_job_h || expected_h <= 0.0 || expected_h > MAX_JOBS_COUNTED * job_h {
        return None;
    }
    let mut stream = JobStream::new(input, tenant, jobs, draw);
    let mut offered_h = 0.0;
    while stream.next_time() < input.horizon {
        let job = stream.take();
        offered_h += cards_of(input, job.job_class) * hours(job.work.min(longest));
    }
    Some(offered_h / expected_h)
}

impl LifetimeLuck {
    /// Over the first `months`.
    pub(crate) fn of(input: &SimInput, replication: u32, months: usize) -> Self {
        let conditions = Conditions::of_replication(input, replication);
        let fading = || std::iter::successors(Some(1.0), |weight| Some(weight * MONTHLY_FADING)).take(months);
        let all_fading: f64 = fading().sum();
        let mean = |by_month: &mut dyn Iterator<Item = f64>| {
            fading().zip(by_month).map(|(weight, value)| weight * value).sum::<f64>() / all_fading
        };
        let expected = expected_cards(input);
        let all_cards = expected.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let forecast = conditions.demand_factor;
        let mut luck = Self { log_demand: libm::log(forecast / input.forecast.quantile(0.5)), ..Self::default() };
        for (index, tenant) in input.tenants.iter().enumerate() {
            let strays: Vec<_> =
                monthly_strays(&tenant.pattern, conditions.demand_of(input, index)).take(months).collect();
            let share = expected[index] / all_cards;
            luck.demand += share * (forecast * mean(&mut strays.iter().map(|stray| stray.factor)) - 1.0);
            luck.log_demand += share * mean(&mut strays.iter().map(|stray| stray.logarithm));
        }
        let over_expected = |(month, prices): (usize, MonthPrices)| {
            prices.general.market / input.market.expected(month).general.market - 1.0
        };
        luck.prices = mean(&mut Conditions::market(input, conditions.stream).enumerate().map(over_expected));
        luck
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::Scenario;

    #[test]
    fn every_measure_has_a_mean_of_zero() {
        const RUNS: u32 = 6000;
        let text = "format = 1
            run = { horizon = '30.5h', forecast_error = '10%' }
            market = { price_change = '-20%/y', volatility = '20%' }
            pools.main = { card = 'h100-80gb', nodes = 40, cards_per_node = 8 }
            inference.api = { load = '20/s', replica_capacity = '1/s', shape = 'daily', drift = '20%/mo' }
            agents.bursts = { arrivals = '1/h', duration = '1h', fan_out = { dist = 'exponential', mean = 3 } }
            agents.even = { arrivals = '1/h', duration = '4h', gaps = { dist = 'gamma', cv = 0.5 }, growth = '50%/mo' }
            [training.labs]
            arrivals = '2/h'
            shape = 'office-hours'
            swings = { sd = '20%', memory = '6h' }
            fan_out = { dist = 'choice', values = [1, 3], weights = [3, 1] }
            sizes = [
                { weight = 4, count = 1, duration = { dist = 'pareto', min = '1h', shape = 1.3 } },
                { weight = 1, count = 8, duration = { dist = 'lognormal', median = '3h', p99 = '90h' } },
            ]";
        let input = SimInput::compile(&Scenario::from_toml(text).unwrap()).unwrap();
        let measures = |replication| {
            let window = WindowLuck::of(&input, &Conditions::of_replication(&input, replication));
            let life = LifetimeLuck::of(&input, replication, 6);
            [window.of_jobs, window.of_services, life.demand, life.log_demand, life.prices]
        };
        let runs: Vec<[f64; 5]> = (0..RUNS).map(measures).collect();
        for measure in 0..5 {
            let mean = runs.iter().map(|run| run[measure]).sum::<f64>() / f64::from(RUNS);
            let error = runs.iter().map(|run| (run[measure] - mean).powi(2)).sum::<f64>().sqrt() / f64::from(RUNS);
            assert!(error > 1e-4 && mean.abs() < 3.5 * error, "{measure}: {mean} ± {error}");
        }
    }
}
