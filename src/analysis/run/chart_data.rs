//! What a report shows of a run beyond its figures: one typical replication, and the price at other utilizations.

use crate::analysis::estimate::Sample;
use crate::analysis::run::paths::estimate_at;
use crate::analysis::{Estimate, Run, RunResult};
use crate::engine::sim::{CardView, HourlyUse, ReplicationDetail};
use crate::finance::FinanceModel;
use crate::scenario::compiled::SimInput;
use crate::sorting::Sorting;
use crate::units::{cards, hours};

const WEEK_H: i64 = 168;
/// The most numbers in a replication's hourly ledger, which is held in memory.
const MAX_HOURLY_NUMBERS: f64 = 1e8;

/// The fleet over one week.
pub(crate) struct OccupancyWeek {
    /// The largest tenants, which are told apart.
    pub(crate) tenants: Vec<usize>,
    /// Whether any other held cards, in any week.
    pub(crate) has_others: bool,
    pub(crate) hours: Vec<HourlyOccupancy>,
}

/// Cards, as a mean over one hour.
pub(crate) struct HourlyOccupancy {
    pub(crate) from_h: f64,
    pub(crate) to_h: f64,
    /// For each of the week's tenants, and last for all the others.
    pub(crate) held: Vec<f64>,
    pub(crate) stranded: f64,
    pub(crate) idle: f64,
    pub(crate) spare: f64,
    pub(crate) down: f64,
}

/// The break-even of this fleet, were it more or less used by the same mix of work.
pub(crate) struct PriceCurve {
    /// The cost that does not depend on use, per owned card-hour.
    fixed: f64,
    /// The energy that an allocated card-hour adds.
    variable: f64,
    /// The utilization that would leave only spare and failed nodes unsold.
    pub(crate) ceiling: f64,
    /// What an allocated card-hour earns.
    pub(crate) earned: Option<f64>,
}

/// How many replications fell in each of some equal steps.
pub(crate) struct Histogram {
    /// Where the first step starts. Zero is never inside a step.
    pub(crate) from: f64,
    pub(crate) step: f64,
    pub(crate) counts: Vec<u32>,
}

impl Run {
    /// The replication whose break-even is the median, or the higher of the middle two.
    pub(crate) fn typical_replication(&self) -> u32 {
        let finance = FinanceModel::new(&self.scenario, &self.sim_input);
        let prices = self.ledgers.iter().map(|ledger| {
            let fleet = finance.books(ledger).fleet;
            Sample::ratio(fleet.cost.total(), fleet.used.compute.allocated).value().unwrap_or(f64::INFINITY)
        });
        let mut ranked: Vec<(f64, u32)> = prices.zip(0..).collect();
        ranked.sort_ascending(|entry| entry.0);
        ranked[ranked.len() / 2].1
    }

    /// (nodes, the share of all the replications' time in which more than that many were down), by rising nodes.
    pub(crate) fn time_with_more_down(&self, pool: usize) -> Vec<(f64, f64)> {
        let levels = crate::analysis::figures::pooled_nodes_down(&self.ledgers, pool);
        let mut above = 1.0;
        let all_h: f64 = levels.iter().map(|level| level.1).sum();
        let step = |(nodes, hours): (u32, f64)| {
            above -= hours / all_h;
            (nodes.into(), f64::max(above, 0.0))
        };
        levels.into_iter().map(step).collect()
    }

    /// Whether there is room to keep every hour of every pool and tenant.
    pub(crate) fn can_keep_hours(&self) -> bool {
        let sim_input = &self.sim_input;
        hours(sim_input.horizon) * (sim_input.pools.len() * (sim_input.tenants.len() + 12)) as f64 <= MAX_HOURLY_NUMBERS
    }
}

impl RunResult {
    /// Whether no job or request came in the window, and no earlier job ran in it, so that no target was put to the test.
    pub(crate) fn has_no_demand(&self) -> bool {
        let is_zero = |figure: Option<Estimate>| figure.is_some_and(|estimate| estimate.mean == 0.0);
        self.figures.tenants.values().all(|tenant| match (&tenant.jobs, &tenant.service) {
            (Some(jobs), _) => is_zero(jobs.arrived) && is_zero(tenant.allocated),
            (None, service) => is_zero(service.as_ref().and_then(|service| service.requests)),
        })
    }

    /// As [`Self::figure`] for each of `paths`, at the cost of one.
    pub(crate) fn figures_at(&self, paths: &[String]) -> Vec<Option<Estimate>> {
        let figures = serde_json::json!(self.figures);
        paths.iter().map(|path| estimate_at(&figures, path)).collect()
    }
}

impl OccupancyWeek {
    /// The hours, from 0, of the week that leads up to or holds `at_h`. The last week ends with the window.
    fn around(sim_input: &SimInput, at_h: f64) -> std::ops::Range<i64> {
        let all = sim_input.window_hours();
        let first = ((at_h.ceil() as i64 - 1) / WEEK_H * WEEK_H).min(all - WEEK_H).max(0);
        first..all.min(first + WEEK_H)
    }

    /// The one [`Self::around`] `at_h`, with at most `most_tenants` told apart.
    pub(crate) fn of(sim_input: &SimInput, detail: &ReplicationDetail, at_h: f64, most_tenants: usize) -> Self {
        let mut totals = vec![0.0; sim_input.tenants.len()];
        for hour in &detail.hours {
            totals.iter_mut().zip(&hour.by_tenant).for_each(|(total, held)| *total += held);
        }
        let mut tenants: Vec<usize> = (0..totals.len()).filter(|&tenant| totals[tenant] > 0.0).collect();
        tenants.sort_descending(|&tenant| totals[tenant]);
        let others = tenants.split_off(most_tenants.min(tenants.len()));
        // In the file's order, a tenant keeps its colour from one variant to the next.
        tenants.sort_unstable();

        let first = Self::around(sim_input, at_h).start as usize;
        let levels = detail.hours.chunks(sim_input.pools.len()).skip(first).take(WEEK_H as usize).map(|pools| {
            let from_h = pools[0].hour as f64;
            let to_h = hours(sim_input.horizon).min(from_h + 1.0);
            let level = |of: &dyn Fn(&HourlyUse) -> f64| pools.iter().map(of).sum::<f64>() / (to_h - from_h);
            let held = |tenants: &[usize]| level(&|hour| tenants.iter().map(|&tenant| hour.by_tenant[tenant]).sum());
            HourlyOccupancy {
                from_h,
                to_h,
                held: tenants.chunks(1).chain([&others[..]]).map(held).collect(),
                stranded: level(&|hour| hour.stranded),
                idle: level(&|hour| hour.idle),
                spare: level(&|hour| hour.spare),
                down: level(&|hour| hour.down),
            }
        });
        Self { hours: levels.collect(), has_others: !others.is_empty(), tenants }
    }
}

/// Whether a card's slices take all its slots and surely leave compute over, as two `3g` slices do.
pub(crate) fn has_compute_without_slots(sim_input: &SimInput, pool: usize, card: &CardView) -> bool {
    let slots: f64 = card.slices.iter().map(|slice| slice.to - slice.from).sum();
    // A view does not name its profile, so take the largest that the tenant has of that width.
    let compute = card.slices.iter().map(|slice| {
        let accounts =
            sim_input.accounts.iter().filter(|account| (account.pool, account.tenant) == (pool, slice.tenant));
        let width = slice.to - slice.from;
        let slice_profiles = accounts
            .map(|account| sim_input.slice_profile(account))
            .filter(|profile| (cards(profile.memory) - width).abs() < 1e-9);
        slice_profiles
            .filter(|profile| profile.positions != [0])
            .map(|profile| cards(profile.compute))
            .reduce(f64::max)
            .unwrap_or(width)
    });
    slots > 1.0 - 1e-6 && compute.sum::<f64>() < 1.0 - 1e-6
}

impl PriceCurve {
    /// Nothing, if nothing was sold or nothing costs anything.
    pub(crate) fn of(run: &Run, result: &RunResult) -> Option<Self> {
        let fleet = &result.figures.fleet;
        fleet.break_even.per_card_hour.filter(|price| price.mean > 0.0)?;
        let owned = fleet.capacity.owned?.mean;
        let allocated = fleet.capacity.allocated?.mean;
        let costs = FinanceModel::new(&run.scenario, &run.sim_input).node_costs;
        let energy = result
            .figures
            .pools
            .values()
            .zip(costs)
            .map(|(pool, cost)| Some(cost.load_energy_per_card_hour() * pool.totals.capacity.allocated?.mean));
        let energy = energy.sum::<Option<f64>>()?;
        Some(Self {
            fixed: (fleet.cost.total?.mean - energy) / owned,
            variable: energy / allocated,
            ceiling: 1.0 - (fleet.capacity.spare?.mean + fleet.capacity.down?.mean) / owned,
            earned: fleet.revenue.map(|revenue| revenue.mean / allocated),
        })
    }

    pub(crate) fn price_at(&self, utilization: f64) -> f64 {
        self.fixed / utilization + self.variable
    }

    pub(crate) fn utilization_at(&self, price: f64) -> f64 {
        self.fixed / (price - self.variable)
    }

    /// The utilization at which that covers cost, if the fleet can reach it.
    pub(crate) fn covering_utilization(&self) -> Option<f64> {
        Some(self.utilization_at(self.earned?)).filter(|share| *share > 0.0 && *share <= self.ceiling)
    }
}

impl Histogram {
    /// Nothing, if the values differ by no more than rounding.
    pub(crate) fn of(values: &[f64]) -> Option<Self> {
        let least = values.iter().copied().reduce(f64::min)?;
        let most = values.iter().copied().reduce(f64::max)?;
        if most - least <= 1e-7 * least.abs().max(most.abs()) {
            return None;
        }
        let rough = (most - least) / (2.0 * (values.len() as f64).sqrt()).clamp(6.0, 50.0);
        let power = libm::pow(10.0, libm::log10(rough).floor());
        let step = [1.0, 2.0, 5.0]
            .map(|factor| factor * power)
            .into_iter()
            .find(|round| *round >= rough)
            .unwrap_or(10.0 * power);
        let first = (least / step).floor();
        let place = |value: f64| ((value / step).floor() - first) as usize;
        let mut counts = vec![0; place(most) + 1];
        values.iter().for_each(|&value| counts[place(value)] += 1);
        Some(Self { from: first * step, step, counts })
    }
}
