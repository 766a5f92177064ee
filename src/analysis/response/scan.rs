//! A scan of the level of list prices, with demand answering each.
//!
//! Profit is not monotone in price, so a few replications scan the whole range. Their curve then steers runs with all
//! the replications, and only those decide.

use std::rc::Rc;
use std::sync::Arc;

use super::earnings::Period;
use crate::analysis::figures::PricePoint;
use crate::analysis::{Estimate, Run, RunResult, Runner};
use crate::engine::sim::Ledger;
use crate::error::Result;
use crate::finance::{Books, FinanceModel, Statement};
use crate::units::cards;

const LOWEST_SCALE: f64 = 0.1;
pub(crate) const HIGHEST_SCALE: f64 = 20.0;
const STEPS: i32 = 20;
const SCAN_REPLICATIONS: usize = 4;
/// A crossing within this share of a point's scale is read off the curve, with no further point.
const SETTLED_STEP: f64 = 0.01;
/// A crossing further than this share from a probe's scale is far from it.
const FAR_STEP: f64 = 0.1;

pub(super) struct Scan<'a> {
    runner: &'a Runner,
    base: &'a Run,
    /// What a price is judged over.
    pub(super) period: Period,
    /// Lower scales are passed over in looking for one that covers cost.
    pub(super) least_scale: f64,
    /// By rising scale.
    pub(super) points: Vec<ScanPoint>,
    /// The replications of each of those points. A probe at the same scale begins with them.
    ledgers: Vec<Arc<[Ledger]>>,
    /// The first is at today's prices.
    pub(super) probes: Vec<Rc<Probe>>,
}

/// What a few replications gave at one scale.
#[derive(Clone, Copy)]
pub(super) struct ScanPoint {
    pub(super) in_window: PricePoint,
    /// Revenue over cost, over the planning period.
    planning_cover: f64,
    /// How far the replications' covers lie apart, as a share of their mean: in the window and over the planning period.
    spreads: [f64; 2],
}

/// What all the replications gave at one scale.
pub(super) struct Probe {
    pub(super) scale: f64,
    pub(super) result: RunResult,
    /// Revenue over cost, in the window and over the planning period.
    covers: [Estimate; 2],
    pub(super) detail: Detail,
}

/// What will be read of a probe.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Detail {
    /// Its money, and whether its targets hold in the mean.
    Means,
    /// The intervals of its service too, which take a stress run.
    Intervals,
}

impl Probe {
    /// Nothing, if there is no list price or no cost.
    fn of(scale: f64, run: &Run, detail: Detail) -> Option<Self> {
        let cover = |period| run.earnings(period)?.cover();
        Some(Self {
            scale,
            covers: [cover(Period::Window)?, cover(run.planning_period())?],
            result: run.result(),
            detail,
        })
    }

    pub(super) fn cover(&self, period: Period) -> Estimate {
        self.covers[usize::from(period != Period::Window)]
    }
}

impl ScanPoint {
    fn of(scale: f64, run: &Run) -> Self {
        let books: Vec<Books> = run.books().collect();
        let mean = |of: fn(&Books) -> f64| books.iter().map(of).sum::<f64>() / books.len() as f64;
        let in_window = PricePoint {
            scale,
            revenue: mean(|books| books.fleet.sold.revenue.unwrap_or(0.0)),
            cost: mean(|books| books.fleet.cost.total()),
            utilization: mean(|books| books.fleet.used.compute.allocated / books.fleet.used.owned),
            is_adequate: run.result().is_adequate(),
        };
        let covers = [Period::Window, run.planning_period()].map(|period| run.earnings(period)?.cover());
        Self {
            in_window,
            planning_cover: covers[1].map_or(0.0, |cover| cover.mean),
            spreads: covers.map(|cover| cover.map_or(0.0, |cover| cover.half_width() / cover.mean)),
        }
    }

    pub(super) fn scale(&self) -> f64 {
        self.in_window.scale
    }

    fn cover(&self, period: Period) -> f64 {
        let in_window = self.in_window.revenue / self.in_window.cost.max(f64::MIN_POSITIVE);
        if period == Period::Window { in_window } else { self.planning_cover }.max(1e-9)
    }
}

impl<'a> Scan<'a> {
    /// Nothing, if there is no list price or no cost.
    pub(super) fn of(runner: &'a Runner, base: &'a Run) -> Result<Option<Self>> {
        let Some(today) = Probe::of(1.0, base, Detail::Intervals) else { return Ok(None) };
        let first_few = Run { ledgers: base.ledgers.iter().take(SCAN_REPLICATIONS).cloned().collect(), ..base.clone() };
        let mut scan = Self {
            runner,
            base,
            period: Period::Window,
            least_scale: 0.0,
            points: vec![ScanPoint::of(1.0, &first_few)],
            ledgers: vec![first_few.ledgers],
            probes: vec![Rc::new(today)],
        };
        scan.sweep()?;
        // Profit often peaks just past the tolerated premium, between two steps of the sweep.
        if let Some(scale) = base.scenario.market_scale().filter(|scale| (LOWEST_SCALE..HIGHEST_SCALE).contains(scale))
        {
            scan.add(scale)?;
        }
        Ok(Some(scan))
    }

    /// Nothing, where demand would pass the limits on work.
    fn run(&self, scale: f64, replications: usize, detail: Detail) -> Result<Option<Run>> {
        let scenario = self.base.paired(self.base.scenario.at_price_scale(scale), replications);
        let runner = if detail == Detail::Means { &self.runner.without_stress_runs() } else { self.runner };
        let known = self.points.iter().position(|point| point.scale() == scale);
        let first = known.map_or(&[][..], |place| &self.ledgers[place]);
        runner.sim_input(&scenario).ok().map(|sim_input| runner.simulate_after(first, &scenario, sim_input)).transpose()
    }

    pub(super) fn probe(&mut self, scale: f64, detail: Detail) -> Result<Option<Rc<Probe>>> {
        let will_do = |probe: &&Rc<Probe>| (probe.scale / scale - 1.0).abs() < 1e-9 && probe.detail >= detail;
        if let Some(known) = self.probes.iter().find(will_do) {
            return Ok(Some(Rc::clone(known)));
        }
        let probe = self.run(scale, usize::MAX, detail)?.and_then(|run| Probe::of(scale, &run, detail)).map(Rc::new);
        self.probes.extend(probe.clone());
        Ok(probe)
    }

    pub(super) fn add(&mut self, scale: f64) -> Result<Option<ScanPoint>> {
        let place = self.points.partition_point(|point| point.scale() < scale * (1.0 - 1e-9));
        if let Some(&known) = self.points.get(place).filter(|point| point.scale() < scale * (1.0 + 1e-9)) {
            return Ok(Some(known));
        }
        let Some(run) = self.run(scale, SCAN_REPLICATIONS, Detail::Means)? else { return Ok(None) };
        self.points.insert(place, ScanPoint::of(scale, &run));
        self.ledgers.insert(place, run.ledgers);
        Ok(Some(self.points[place]))
    }

    /// From the top down, until not even a full fleet could cover cost or lose less. Low prices are slow to run.
    fn sweep(&mut self) -> Result<()> {
        let sim_input = &self.base.sim_input;
        let finance = FinanceModel::new(&self.base.scenario, sim_input);
        let Books { fleet, pools, .. } = finance.books(&self.base.ledgers[0]);
        let at_dearest_profile = |(index, pool): (usize, &Statement)| {
            let accounts = sim_input.accounts.iter().filter(|account| account.pool == index);
            let prices = accounts.filter_map(|account| {
                let list = finance.offers[index][account.slice_profile].list_price_per_hour?;
                Some(list / cards(sim_input.slice_profile(account).compute))
            });
            prices.fold(0.0, f64::max) * pool.used.owned
        };
        let dearest: f64 = pools.iter().enumerate().map(at_dearest_profile).sum();
        for step in (0..=STEPS).rev() {
            let scale = LOWEST_SCALE * libm::pow(HIGHEST_SCALE / LOWEST_SCALE, f64::from(step) / f64::from(STEPS));
            let Some(point) = self.add(scale)? else { break };
            let found = point.in_window;
            let if_full = (found.revenue / found.utilization.max(1e-9)).max(dearest * scale + fleet.sold.fixed);
            let for_later_years = (point.planning_cover / point.cover(Period::Window)).max(1.0);
            let earned = self.points.iter().map(|point| point.in_window.revenue).fold(0.0, f64::max);
            if if_full * for_later_years < found.cost.min(earned) {
                break;
            }
        }
        Ok(())
    }

    /// All the replications, at the scale where the few earned most.
    pub(super) fn peak(&mut self) -> Result<Option<Rc<Probe>>> {
        let period = self.period;
        let earned = |point: &ScanPoint| match period {
            Period::Window => point.in_window.revenue - point.in_window.cost,
            Period::Lifetime => point.planning_cover,
        };
        let least_scale = self.least_scale;
        let best = |points: &[ScanPoint]| {
            let allowed = (0..points.len()).rev().filter(|&index| points[index].scale() >= least_scale);
            allowed.max_by(|&a, &b| earned(&points[a]).total_cmp(&earned(&points[b])))
        };
        for _ in 0..3 {
            let Some(at) = best(&self.points) else { break };
            let scale = self.points[at].scale();
            let beside = [at.wrapping_sub(1), at + 1].map(|index| self.points.get(index).copied());
            let middles = beside.into_iter().flatten().map(|other| (scale * other.scale()).sqrt());
            for middle in middles.filter(|&middle| (middle / scale - 1.0).abs() > 0.02) {
                self.add(middle)?;
            }
        }
        best(&self.points).map(|at| self.points[at].scale()).map_or(Ok(None), |scale| self.probe(scale, Detail::Means))
    }

    /// The cover on the scan's curve that stands for breaking even, going by `probe`.
    pub(super) fn threshold(&self, probe: &Probe) -> f64 {
        let place = self.points.partition_point(|point| point.scale() < probe.scale);
        let [below, above] = [place.saturating_sub(1), place.min(self.points.len() - 1)].map(|at| self.points[at]);
        let span = libm::log(above.scale() / below.scale());
        let share = if span > 0.0 { libm::log(probe.scale / below.scale()) / span } else { 0.0 };
        let [from, to] = [below, above].map(|point| point.cover(self.period));
        from * libm::pow(to / from, share) / probe.cover(self.period).mean.max(1e-9)
    }

    /// As [`Self::threshold`], for a crossing that may lie far from `probe`.
    ///
    /// The few replications have the same luck at every price, but it counts for less where they differ less. A fleet that
    /// is full in all of them earns the same however high their demand happened to be.
    fn threshold_from_afar(&self, probe: &Probe, is_rising: bool) -> f64 {
        let threshold = self.threshold(probe);
        let spread_near = |scale: f64| {
            let distance = |point: &&ScanPoint| libm::log(point.scale() / scale).abs();
            let nearest = self.points.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
            nearest.map_or(0.0, |point| point.spreads[usize::from(self.period != Period::Window)])
        };
        let share = self.crossing(threshold, is_rising).map(|scale| spread_near(scale) / spread_near(probe.scale));
        share.filter(|share| *share < 1.0).map_or(threshold, |share| libm::pow(threshold, share))
    }

    /// Where the curve first rises to `threshold` or, after that, falls below it. It is a power law between points.
    fn crossing(&self, threshold: f64, is_rising: bool) -> Option<f64> {
        let points = &self.points[self.points.partition_point(|point| point.scale() < self.least_scale)..];
        let covers = |point: &ScanPoint| point.cover(self.period) >= threshold * (1.0 - 1e-12);
        let first = points.iter().position(covers)?;
        let after =
            if is_rising { first } else { first + points[first..].iter().take_while(|point| covers(point)).count() };
        let (Some(below), Some(above)) = (points.get(after.wrapping_sub(1)), points.get(after)) else {
            return Some(points[after.saturating_sub(1)].scale());
        };
        let [from, to] = [below, above].map(|point| point.cover(self.period));
        let share = libm::log(threshold / from) / libm::log(to / from);
        Some(below.scale() * libm::pow(above.scale() / below.scale(), share.clamp(0.0, 1.0)))
    }

    /// A crossing that is itself a point of the scan, so that a probe there is set against a measured value.
    fn settled_crossing(&mut self, threshold: f64, is_rising: bool) -> Result<Option<f64>> {
        let mut added: Option<f64> = None;
        for _ in 0..5 {
            let Some(scale) = self.crossing(threshold, is_rising) else { return Ok(None) };
            if added.is_some_and(|last| (scale / last - 1.0).abs() < SETTLED_STEP) {
                break;
            }
            added = Some(self.add(scale)?.map_or(scale, |point| point.scale()));
        }
        Ok(added)
    }

    /// A crossing, corrected until a probe with all the replications lies beside it, and that probe.
    pub(super) fn root(&mut self, start: &Rc<Probe>, is_rising: bool) -> Result<Option<(f64, Rc<Probe>)>> {
        let mut last = Rc::clone(start);
        for round in 0..6 {
            let threshold = self.threshold(&last);
            let cover = last.cover(self.period);
            let is_close = (cover.mean - 1.0).abs() <= (cover.half_width() / 4.0).max(1e-3);
            let step = |scale: f64| (scale / last.scale - 1.0).abs();
            // The curve errs by a small part of the last step.
            let is_beside = |scale: f64| step(scale) < 0.02 || step(scale) < 0.05 && is_close;
            if self.crossing(threshold, is_rising).is_some_and(|scale| step(scale) < SETTLED_STEP) {
                break;
            }
            let first_guess = (round == 0).then(|| self.threshold_from_afar(&last, is_rising));
            let first_guess = first_guess
                .filter(|&guess| self.crossing(guess, is_rising).is_some_and(|scale| step(scale) > FAR_STEP));
            let Some(scale) = self.settled_crossing(first_guess.unwrap_or(threshold), is_rising)? else {
                return Ok(None);
            };
            if first_guess.is_none() && is_beside(scale) {
                break;
            }
            let Some(probe) = self.probe(scale, Detail::Means)? else { break };
            last = probe;
        }
        Ok(self.crossing(self.threshold(&last), is_rising).map(|scale| (scale, last)))
    }

    /// The lowest scale that covers cost over the period, and a probe beside it.
    pub(super) fn lowest_covering(&mut self) -> Result<Option<(Estimate, Rc<Probe>)>> {
        let mut found = self.root(&Rc::clone(&self.probes[0]), true)?;
        // The few may have missed a narrow range of prices that cover cost.
        if found.is_none()
            && let Some(peak) = self.peak()?
        {
            found = self.root(&peak, true)?;
        }
        Ok(found.map(|(scale, near)| (self.estimate(scale, &near), near)))
    }

    /// A run that earns less needs a higher price. Where none would do, it has the top of the range.
    fn estimate(&self, mean: f64, near: &Probe) -> Estimate {
        let threshold = self.threshold(near);
        let cover = near.cover(self.period);
        let at = |value: f64| self.crossing(threshold * cover.mean / value.max(1e-9), true).unwrap_or(HIGHEST_SCALE);
        Estimate {
            mean,
            low: at(cover.high).min(mean),
            high: at(cover.low).max(mean),
            p05: at(cover.p95),
            p95: at(cover.p05),
        }
    }
}
