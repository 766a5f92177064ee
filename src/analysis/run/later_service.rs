//! The service that tenants get in a span of the planning period, pooled over the windows that stand for it.

use std::ops::Range;

use serde::Serialize;

use super::growing_queue::has_growing_queue;
use super::targets::{holds, is_floor, limits, shortfall};
use super::{Run, RunResult};
use crate::analysis::Weights;
use crate::analysis::figures::{P50_FIRST_TOKEN, P99_FIRST_TOKEN, Statements, TARGET_KEYS, service_samples};
use crate::analysis::{Progress, Runner, Sample, Warning, WarningKind};
use crate::engine::sim::Ledger;
use crate::error::Result;
use crate::scenario::compiled::{SimInput, Source};
use crate::scenario::{Scenario, TenantKind};
use crate::text::listed;
use crate::units::{Micros, YEAR, hours, overlap, times_in};

/// A tenant's queue counts as growing if it grew in this share of the windows.
const GROWING_SHARE: f64 = 0.1;

/// By tenant: sums over windows and replications, each weighted by the time that it stands for.
#[derive(Clone)]
pub(in crate::analysis) struct PooledService(Vec<TenantService>);

#[derive(Clone, Copy)]
struct TenantService {
    /// In the order of [`TARGET_KEYS`].
    figures: [Sample; TARGET_KEYS.len()],
    growing: Sample,
}

/// One figure of one tenant's service.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct ServiceReading {
    /// The tenant's name.
    pub(crate) tenant: String,
    /// The key of the figure among the tenant's, such as `refused_share`.
    pub(crate) figure: &'static str,
    /// The figure's mean. It is `None` if the tenant had no demand.
    pub(crate) value: Option<f64>,
    /// The tenant's target for the figure, if it has one.
    pub(crate) limit: Option<f64>,
    /// Whether that target is met.
    pub(crate) is_met: Option<bool>,
}

impl ServiceReading {
    /// Whether its harm, such as the share refused, is over a tenth more.
    pub(in crate::analysis) fn is_much_worse_than(&self, other: &Self) -> bool {
        self.value.zip(other.value).is_some_and(|(own, other)| shortfall(self.figure, own, other) > libm::log(1.1))
    }
}

fn add(sum: &mut Sample, more: Sample, times: f64) {
    *sum = Sample::ratio(sum.numerator + more.numerator * times, sum.denominator + more.denominator * times);
}

impl PooledService {
    pub(in crate::analysis) fn none(tenants: usize) -> Self {
        Self(vec![TenantService { figures: [Sample::NONE; TARGET_KEYS.len()], growing: Sample::NONE }; tenants])
    }

    pub(in crate::analysis) fn of(input: &SimInput, ledgers: &[Ledger], span: &Range<Micros>) -> Self {
        let mut pooled = Self::none(input.tenants.len());
        let Some(later) = &input.later else { return pooled };
        let simulated_end = input.simulated_months_end();
        let mut own_h = hours(overlap(&(0..simulated_end), span));
        let mut later_h = vec![0.0; later.windows.len()];
        // Steps much shorter than the gaps between windows weigh each by the time that it stands for.
        let step = ((span.end - span.start) / 12).max(1);
        for start in times_in(span.start.max(simulated_end)..span.end, step) {
            for piece in later.pieces(&(start..(start + step).min(span.end))) {
                for (source, weight) in piece.sources {
                    let sum_h = if let Source::Later(index) = source { &mut later_h[index] } else { &mut own_h };
                    *sum_h += weight * hours(piece.span.end - piece.span.start);
                }
            }
        }
        // With the window's own weights, a year in which nothing changes gets the window's verdict.
        pooled.add_window(input, &ledgers.iter().collect::<Vec<_>>(), &Weights::of_window(ledgers), own_h);
        for (index, (window, stands_for_h)) in later.windows.iter().zip(later_h).enumerate() {
            pooled.add_window(
                window,
                &ledgers.iter().map(|ledger| &ledger.later[index]).collect::<Vec<_>>(),
                &Weights::default(),
                stands_for_h,
            );
        }
        pooled
    }

    fn add_window(&mut self, input: &SimInput, ledgers: &[&Ledger], weights: &Weights, stands_for_h: f64) {
        for (tenant, sums) in self.0.iter_mut().enumerate().filter(|_| stands_for_h > 0.0) {
            let figures = sums.figures.iter_mut().zip(service_samples(input, ledgers, tenant));
            for ((sum, samples), key) in figures.zip(TARGET_KEYS) {
                // A percentile is one value a window, and the rest are counts that grow with its length.
                let is_percentile = matches!(key, "p99_wait_s" | P50_FIRST_TOKEN | P99_FIRST_TOKEN);
                let times = if is_percentile { stands_for_h } else { stands_for_h / hours(input.horizon) };
                for (replication, &sample) in samples.iter().enumerate() {
                    add(sum, sample, times * weights.relative(replication));
                }
            }
            for &ledger in ledgers {
                let grew =
                    !input.tenants[tenant].is_played_once() && has_growing_queue(std::slice::from_ref(ledger), tenant);
                add(&mut sums.growing, Sample::plain(grew.into()), stands_for_h);
            }
        }
    }

    pub(in crate::analysis) fn add(&mut self, other: &Self, times: f64) {
        for (sums, more) in self.0.iter_mut().zip(&other.0) {
            sums.figures.iter_mut().zip(more.figures).for_each(|(sum, more)| add(sum, more, times));
            add(&mut sums.growing, more.growing, times);
        }
    }

    /// Each tenant's targets or, where it has none, its usual figures.
    pub(in crate::analysis) fn readings(&self, scenario: &Scenario) -> Vec<ServiceReading> {
        let of_tenants = scenario.tenants().zip(&self.0).flat_map(|(entry, sums)| {
            let mut keys: Vec<_> = limits(entry.kind).into_iter().map(|(key, limit)| (key, Some(limit))).collect();
            if keys.is_empty() {
                let is_jobs = matches!(entry.kind, TenantKind::Jobs(_));
                let usual: &[&str] = if is_jobs { &["refused_share", "p99_wait_s"] } else { &["availability"] };
                keys.extend(usual.iter().map(|&key| (key, None)));
            }
            keys.into_iter().map(move |(figure, limit)| {
                let value = sums.value(figure);
                let is_met = limit.map(|limit| {
                    let is_lost = sums.is_growing()
                        || sums.value("refused_share") == Some(1.0)
                        || (value.is_none() && sums.value("served_share") == Some(0.0) && !is_floor(figure));
                    value.is_none_or(|value| holds(figure, value, limit)) && (figure == "delivered_share" || !is_lost)
                });
                ServiceReading { tenant: entry.name.to_owned(), figure, value, limit, is_met }
            })
        });
        of_tenants.collect()
    }

    /// Nothing, if there is no target.
    pub(in crate::analysis) fn targets_met(&self, scenario: &Scenario) -> Option<bool> {
        self.readings(scenario).iter().filter_map(|reading| reading.is_met).reduce(|all, met| all && met)
    }

    /// The logarithm of the factor by which the worst target is missed, or zero if none is.
    pub(in crate::analysis) fn worst_shortfall(&self, scenario: &Scenario) -> f64 {
        /// For a target that is missed with nothing to measure, as where a queue grows.
        const UNMEASURED: f64 = 1.0;
        let missed = self.readings(scenario).into_iter().filter(|reading| reading.is_met == Some(false));
        let shortfalls = missed.map(|reading| {
            let measured =
                reading.value.zip(reading.limit).map(|(value, limit)| shortfall(reading.figure, value, limit));
            measured.filter(|&shortfall| shortfall > 0.0).unwrap_or(UNMEASURED)
        });
        shortfalls.fold(0.0, f64::max)
    }
}

impl TenantService {
    fn value(&self, key: &str) -> Option<f64> {
        self.figures[TARGET_KEYS.iter().position(|&known| known == key)?].value()
    }

    fn is_growing(&self) -> bool {
        self.growing.value().is_some_and(|share| share >= GROWING_SHARE)
    }
}

impl Runner {
    /// The service in one year. A window of several years gives one verdict for them all, so its years are run apart.
    fn service_in(&self, run: &Run, year: Range<Micros>) -> Result<PooledService> {
        let simulated_end = run.sim_input.simulated_months_end();
        if simulated_end <= YEAR || simulated_end <= year.start || !run.scenario.has_targets() {
            return Ok(PooledService::of(&run.sim_input, &run.ledgers, &year));
        }
        let sim_input = self.sim_input(&run.scenario.focused_on(year.clone(), false))?;
        self.tell(Progress::Planned(run.ledgers.len() as u64));
        Ok(PooledService::of(&sim_input, &self.replicate(&sim_input, 0..run.ledgers.len() as u32)?, &year))
    }

    /// Adds the statements of the planning period, with the verdict on each year's service.
    pub(in crate::analysis) fn add_years(&self, run: &Run, result: &mut RunResult) -> Result<()> {
        let Statements { mut years, months, cash_flows } = Statements::of(run);
        let services = run.years().map(|year| self.service_in(run, year)).collect::<Result<Vec<_>>>()?;
        for (year, service) in years.iter_mut().zip(&services) {
            year.targets_met = service.targets_met(&run.scenario);
        }
        result.warn_of_first_miss(&run.scenario, services);
        result.years = years;
        result.planned_months = months;
        result.cash_flows = cash_flows;
        Ok(())
    }
}

impl Run {
    fn years(&self) -> impl Iterator<Item = Range<Micros>> {
        let end = self.scenario.planning_period().unwrap_or(0);
        times_in(0..end, YEAR).map(move |start| start..(start + YEAR).min(end))
    }

    /// The service in each year of the planning period, as far as the windows that were run show it.
    pub(super) fn service_by_year(&self) -> impl Iterator<Item = PooledService> {
        let is_judged = !self.ledgers.is_empty() && self.scenario.has_targets();
        self.years().filter(move |_| is_judged).map(|year| PooledService::of(&self.sim_input, &self.ledgers, &year))
    }
}

impl RunResult {
    /// Names the first year in which a target is missed, if the window's own verdict does not already say so.
    pub(super) fn warn_of_first_miss(&mut self, scenario: &Scenario, years: impl IntoIterator<Item = PooledService>) {
        self.warnings.retain(|warning| warning.kind != WarningKind::LaterTargetsMissed);
        if !self.is_adequate() {
            return;
        }
        let mut years = years.into_iter().zip(1..);
        let Some((service, year)) = years.find(|(service, _)| service.targets_met(scenario) == Some(false)) else {
            return;
        };
        let missed = service.readings(scenario).into_iter().filter(|reading| reading.is_met == Some(false));
        let tenants: indexmap::IndexSet<String> = missed.map(|reading| reading.tenant).collect();
        let message = format!(
            "The targets of {} hold in the window, but are missed in year {year}. `cardhour plan` finds purchases that keep them.",
            listed(tenants)
        );
        self.warnings.insert(0, Warning::new(WarningKind::LaterTargetsMissed, message));
    }

    pub(crate) fn misses_targets_later(&self) -> bool {
        self.warnings.iter().any(|warning| warning.kind == WarningKind::LaterTargetsMissed)
    }

    /// Whether every target holds in every year, if there is any target.
    pub(crate) fn targets_met_every_year(&self) -> Option<bool> {
        self.years.iter().filter_map(|year| year.targets_met).reduce(|all, met| all && met)
    }
}
