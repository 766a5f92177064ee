//! The list prices that cover cost once demand has answered them.
//!
//! Profit is not monotone in price, so a few replications scan the whole range. Their curve then steers runs with all
//! the replications, and only those decide.

use crate::analysis::WarningKind;
use crate::analysis::figures::{PricePoint, PriceResponse};
use crate::analysis::{Estimate, Run, RunResult, Runner, Sample, Warning};
use crate::error::Result;
use crate::finance::{Books, FinanceModel, Statement};
use crate::units::cards;

const LOWEST: f64 = 0.1;
const HIGHEST: f64 = 20.0;
const STEPS: i32 = 20;
const SCAN_REPLICATIONS: usize = 4;

struct Scan<'a> {
    runner: &'a Runner,
    base: &'a Run,
    /// By rising scale.
    points: Vec<PricePoint>,
}

/// What all the replications gave at one scale.
#[derive(Clone, Copy)]
struct Probe {
    scale: f64,
    /// Revenue over cost.
    cover: Estimate,
    profit: Option<Estimate>,
    is_adequate: bool,
}

impl Runner {
    /// Adds the equilibrium and the scan, if demand answers the level of prices.
    pub(in crate::analysis) fn add_price_response(&self, run: &Run, result: &mut RunResult) -> Result<()> {
        if !run.scenario.answers_price() {
            return Ok(());
        }
        result.figures.fleet.break_even.equilibrium_scale = Some(None);
        let Some(own) = Probe::of(1.0, run) else { return Ok(()) };
        let few =
            point(1.0, &Run { ledgers: run.ledgers.iter().take(SCAN_REPLICATIONS).cloned().collect(), ..run.clone() });
        let mut scan = Scan { runner: self, base: run, points: vec![few] };
        scan.study()?;
        let market_scale = run.scenario.market_scale();
        let bound = market_scale.unwrap_or(HIGHEST).clamp(LOWEST, HIGHEST);
        let best_scale = scan.peak(bound)?;
        let best = scan.probe(best_scale)?;
        let mut from = scan.root(&own, true)?;
        // The few may have missed a narrow range of prices that cover cost.
        if from.is_none() {
            let peak_scale = if bound < HIGHEST { scan.peak(HIGHEST)? } else { best_scale };
            let apart = (peak_scale != best_scale).then(|| scan.probe(peak_scale)).transpose()?.flatten();
            from = apart.as_ref().or(best.as_ref()).map(|peak| scan.root(peak, true)).transpose()?.flatten();
        }
        let to = from.as_ref().map(|(_, near)| scan.root(near, false)).transpose()?.flatten();
        let equilibrium = from.as_ref().map(|(scale, near)| scan.estimate(*scale, near));
        result.figures.fleet.break_even.equilibrium_scale = Some(equilibrium);
        let steer = scan.threshold(best.as_ref().unwrap_or(&own));
        let response = PriceResponse {
            covers_from_scale: equilibrium.map(|estimate| estimate.mean),
            covers_to_scale: equilibrium.map(|from| to.map_or(from.mean, |(to, _)| to.max(from.mean))),
            market_scale,
            best_scale,
            is_adequate_from: from.map(|(_, near)| near.is_adequate),
            is_adequate_at_best: best.as_ref().map(|best| best.is_adequate),
            best_profit: best.and_then(|best| best.profit),
            points: scan.points.iter().map(|point| PricePoint { revenue: point.revenue / steer, ..*point }).collect(),
        };
        result.warnings.extend(warnings(&response));
        result.price_response = Some(response);
        Ok(())
    }
}

impl Probe {
    /// Nothing, if there is no list price or no cost.
    fn of(scale: f64, run: &Run) -> Option<Self> {
        let books = run.books();
        let samples =
            |of: fn(&Books) -> Option<Sample>| Estimate::of(&books.iter().map(of).collect::<Option<Vec<_>>>()?);
        let cover = samples(|books| Some(Sample::ratio(books.fleet.sold.revenue?, books.fleet.cost.total())))?;
        Some(Self {
            scale,
            cover,
            profit: samples(|books| books.fleet.profit().map(Sample::plain)),
            is_adequate: run.result().is_adequate(),
        })
    }
}

fn point(scale: f64, run: &Run) -> PricePoint {
    let books = run.books();
    let mean = |of: fn(&Books) -> f64| books.iter().map(of).sum::<f64>() / books.len() as f64;
    PricePoint {
        scale,
        revenue: mean(|books| books.fleet.sold.revenue.unwrap_or(0.0)),
        cost: mean(|books| books.fleet.cost.total()),
        utilization: mean(|books| books.fleet.used.compute.allocated / books.fleet.used.owned),
        is_adequate: run.result().is_adequate(),
    }
}

impl PricePoint {
    fn cover(&self) -> f64 {
        (self.revenue / self.cost.max(f64::MIN_POSITIVE)).max(1e-9)
    }
}

impl Scan<'_> {
    /// Nothing, where demand would pass the limits on work.
    fn run(&self, scale: f64, replications: usize) -> Result<Option<Run>> {
        let scenario = self.base.paired(self.base.scenario.at_price_scale(scale), replications);
        self.runner.sim_input(&scenario).ok().map(|sim_input| self.runner.simulate(&scenario, sim_input)).transpose()
    }

    fn probe(&self, scale: f64) -> Result<Option<Probe>> {
        Ok(self.run(scale, usize::MAX)?.and_then(|run| Probe::of(scale, &run)))
    }

    fn add(&mut self, scale: f64) -> Result<Option<PricePoint>> {
        let place = self.points.partition_point(|point| point.scale < scale * (1.0 - 1e-9));
        if let Some(&known) = self.points.get(place).filter(|point| point.scale < scale * (1.0 + 1e-9)) {
            return Ok(Some(known));
        }
        let found = self.run(scale, SCAN_REPLICATIONS)?.map(|run| point(scale, &run));
        self.points.splice(place..place, found);
        Ok(found)
    }

    /// From the top down, until not even a full fleet could cover cost or lose less. Low prices are slow to run.
    fn study(&mut self) -> Result<()> {
        let sim_input = &self.base.sim_input;
        let finance = FinanceModel::new(&self.base.scenario, sim_input);
        let Books { fleet, pools, .. } = finance.books(&self.base.ledgers[0]);
        let at_dearest_profile = |(index, pool): (usize, &Statement)| {
            let accounts = sim_input.accounts.iter().filter(|account| account.pool == index);
            let prices = accounts.filter_map(|account| {
                Some(
                    finance.offers[index][account.slice_profile].list_price_per_hour?
                        / cards(sim_input.slice_profile(account).compute),
                )
            });
            prices.fold(0.0, f64::max) * pool.used.owned
        };
        let dearest: f64 = pools.iter().enumerate().map(at_dearest_profile).sum();
        for step in (0..=STEPS).rev() {
            let Some(found) = self.add(LOWEST * libm::pow(HIGHEST / LOWEST, f64::from(step) / f64::from(STEPS)))?
            else {
                break;
            };
            let if_full = (found.revenue / found.utilization.max(1e-9)).max(dearest * found.scale + fleet.sold.fixed);
            let earned = self.points.iter().map(|point| point.revenue).fold(0.0, f64::max);
            if if_full < found.cost.min(earned) {
                break;
            }
        }
        Ok(())
    }

    /// The scale with the most profit, up to `bound`.
    fn peak(&mut self, bound: f64) -> Result<f64> {
        self.add(bound)?;
        let best = |points: &[PricePoint]| {
            let allowed = (0..points.len()).rev().filter(|&index| points[index].scale <= bound * (1.0 + 1e-9));
            allowed
                .max_by(|&a, &b| (points[a].revenue - points[a].cost).total_cmp(&(points[b].revenue - points[b].cost)))
        };
        for _ in 0..3 {
            let Some(at) = best(&self.points) else { break };
            let scale = self.points[at].scale;
            let beside = [at.wrapping_sub(1), at + 1].map(|index| self.points.get(index).copied());
            let middles = beside.into_iter().flatten().map(|other| (scale * other.scale).sqrt());
            for middle in middles.filter(|&middle| middle < bound && (middle / scale - 1.0).abs() > 0.02) {
                self.add(middle)?;
            }
        }
        Ok(best(&self.points).map_or(bound, |at| self.points[at].scale))
    }

    /// The cover on the scan's curve that stands for breaking even, going by `probe`.
    fn threshold(&self, probe: &Probe) -> f64 {
        let place = self.points.partition_point(|point| point.scale < probe.scale);
        let [a, b] = [place.saturating_sub(1), place.min(self.points.len() - 1)].map(|at| self.points[at]);
        let share =
            if a.scale < b.scale { libm::log(probe.scale / a.scale) / libm::log(b.scale / a.scale) } else { 0.0 };
        a.cover() * libm::pow(b.cover() / a.cover(), share) / probe.cover.mean.max(1e-9)
    }

    /// Where the curve first rises to `threshold` or, after that, falls below it. It is a power law between points.
    fn crossing(&self, threshold: f64, is_rising: bool) -> Option<f64> {
        let covers = |point: &PricePoint| point.cover() >= threshold * (1.0 - 1e-12);
        let first = self.points.iter().position(covers)?;
        let after = if is_rising {
            first
        } else {
            first + self.points[first..].iter().take_while(|point| covers(point)).count()
        };
        let (Some(a), Some(b)) = (self.points.get(after.wrapping_sub(1)), self.points.get(after)) else {
            return Some(self.points[after.saturating_sub(1)].scale);
        };
        let share = libm::log(threshold / a.cover()) / libm::log(b.cover() / a.cover());
        Some(a.scale * libm::pow(b.scale / a.scale, share.clamp(0.0, 1.0)))
    }

    /// A crossing that is itself a point of the scan, so that a probe there is set against a measured value.
    fn settled_crossing(&mut self, threshold: f64, is_rising: bool) -> Result<Option<f64>> {
        let mut added: Option<f64> = None;
        for _ in 0..5 {
            let Some(scale) = self.crossing(threshold, is_rising) else { return Ok(None) };
            if added.is_some_and(|last| (scale / last - 1.0).abs() < 0.01) {
                break;
            }
            added = Some(self.add(scale)?.map_or(scale, |point| point.scale));
        }
        Ok(added)
    }

    /// A crossing, corrected until a probe with all the replications lies beside it, and that probe.
    fn root(&mut self, start: &Probe, is_rising: bool) -> Result<Option<(f64, Probe)>> {
        let mut last = *start;
        for _ in 0..6 {
            let Some(scale) = self.settled_crossing(self.threshold(&last), is_rising)? else { return Ok(None) };
            let step = (scale / last.scale - 1.0).abs();
            let is_close = (last.cover.mean - 1.0).abs() <= (last.cover.half_width() / 4.0).max(1e-3);
            // The curve errs by a small part of the last step.
            if step < 0.02 || step < 0.05 && is_close {
                break;
            }
            let Some(probe) = self.probe(scale)? else { break };
            last = probe;
        }
        Ok(self.crossing(self.threshold(&last), is_rising).map(|scale| (scale, last)))
    }

    /// A run that earns less needs a higher price. Where none would do, it has the top of the range.
    fn estimate(&self, mean: f64, near: &Probe) -> Estimate {
        let threshold = self.threshold(near);
        let cover = near.cover;
        let at = |value: f64| self.crossing(threshold * cover.mean / value.max(1e-9), true).unwrap_or(HIGHEST);
        Estimate {
            mean,
            low: at(cover.high).min(mean),
            high: at(cover.low).max(mean),
            p05: at(cover.p95),
            p95: at(cover.p05),
        }
    }
}

fn warnings(response: &PriceResponse) -> Vec<Warning> {
    let uncovered = response.covers_from_scale.is_none().then(|| {
        let message = "Once demand answers, no list price from 0.1 to 20 times today's covers cost, so \
                       `equilibrium_scale` is undefined. Try a smaller fleet.";
        Warning::new(WarningKind::NoPriceCoversCost, message)
    });
    let market = match response.market_scale {
        None => Some(crate::analysis::warnings::no_market_price()),
        Some(market) => response.covers_from_scale.filter(|&from| from > market).map(|from| {
            let message = format!(
                "Cost is covered only from {from:.2} times today's list prices, and the market bears {market:.2} times."
            );
            Warning::new(WarningKind::AboveMarket, message)
        }),
    };
    uncovered.into_iter().chain(market).collect()
}
