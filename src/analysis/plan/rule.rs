//! A rule that reacts to demand: on each date, order enough to be so busy on delivery, seeing only the demand so far.

use std::collections::BTreeMap;

use super::demand::Demand;
use super::orders::{Calendar, Order};
use super::stages::Score;
use crate::analysis::run::later_service::PooledService;
use crate::analysis::runner::parallel;
use crate::analysis::{Runner, Sample};
use crate::error::Result;
use crate::units::{YEAR, overlap};

/// The rule's loads that are tried first, in percent. Then half a step is tried on each side of the best.
const LOADS: [u32; 7] = [40, 50, 60, 70, 80, 90, 100];
const HALF_STEP: u32 = 5;

/// What came of giving each replication its own orders.
pub(super) struct Outcome {
    /// By replication.
    pub(super) npvs: Vec<Sample>,
    /// The shortfall is summed over the years.
    pub(super) score: Score,
}

pub(super) struct Rule<'a> {
    pub(super) runner: &'a Runner,
    pub(super) calendar: &'a Calendar,
    pub(super) demand: &'a Demand,
    /// The pool that it buys for. The others keep to `fixed_plan`.
    pub(super) pool: usize,
    pub(super) fixed_plan: &'a [Order],
}

impl Rule<'_> {
    /// The load, in percent, that does best. Nothing, if the rule can be run at none.
    pub(super) fn best_load(&self) -> Result<Option<u32>> {
        let mut best: Option<(u32, Score)> = None;
        for load in LOADS {
            self.keep_if_better(load, &mut best)?;
        }
        for load in best.map(|(load, _)| [load - HALF_STEP, load + HALF_STEP]).into_iter().flatten() {
            self.keep_if_better(load, &mut best)?;
        }
        Ok(best.map(|(load, _)| load))
    }

    fn keep_if_better(&self, load: u32, best: &mut Option<(u32, Score)>) -> Result<()> {
        let outcome = self.outcome(&self.orders(load))?;
        if let Some(outcome) = outcome.filter(|new| best.is_none_or(|(_, score)| new.score.beats(score))) {
            *best = Some((load, outcome.score));
        }
        Ok(())
    }

    /// By replication.
    pub(super) fn orders(&self, load_percent: u32) -> Vec<Vec<Order>> {
        let Self { calendar, pool, .. } = *self;
        let file = &calendar.scenario.file;
        let of_others: Vec<Order> = self.fixed_plan.iter().copied().filter(|order| order.pool != pool).collect();
        let fleets = calendar.fleets(&of_others);
        // By stage: the most nodes that the site's power allows then, and in every stage after it.
        let allowed = fleets.iter().rev().scan(f64::INFINITY, |least, fleet| {
            let others = file.pools.values().zip(fleet).enumerate().filter(|&(other, _)| other != pool);
            let others_kw: f64 = others.map(|(_, (pool, &nodes))| pool.peak_kw() * f64::from(nodes)).sum();
            let left_kw = file.business.power_limit_kw.map_or(f64::INFINITY, |limit| limit.0 - others_kw);
            *least = least.min(left_kw / file.pools[pool].peak_kw());
            Some(*least as u32)
        });
        let allowed: Vec<u32> = allowed.collect::<Vec<_>>().into_iter().rev().collect();
        let max_nodes = calendar.buying(pool).and_then(|buying| buying.max_nodes).unwrap_or(u32::MAX);
        let of_replication = |replication: usize| {
            let mut orders = of_others.clone();
            for (index, stage) in
                calendar.stages.iter().enumerate().filter(|(_, stage)| calendar.may_deliver(pool, stage.start))
            {
                let work = self.demand.expected_work(replication, stage.start - calendar.lead_time(pool), stage.start);
                let wanted = self.demand.nodes_for(work * 100.0 / f64::from(load_percent), &fleets[index], pool);
                let held = calendar.holdings(pool, &orders).nodes_at(stage.start) as i64;
                let nodes = i64::from(wanted.min(allowed[index]).min(max_nodes)) - held;
                orders.extend((nodes > 0).then_some(Order { pool, time: stage.start, nodes }));
            }
            orders
        };
        (0..self.demand.replications()).map(of_replication).collect()
    }

    /// `orders` are by replication. Nothing, if any of their fleets is not allowed.
    pub(super) fn outcome(&self, orders: &[Vec<Order>]) -> Result<Option<Outcome>> {
        let calendar = self.calendar;
        let mut groups = BTreeMap::<(usize, Vec<u32>), Vec<u32>>::new();
        for (orders, replication) in orders.iter().zip(0..) {
            calendar
                .fleets(orders)
                .into_iter()
                .enumerate()
                .for_each(|key| groups.entry(key).or_default().push(replication));
        }
        let groups: Vec<_> = groups.into_iter().collect();
        let outcomes = parallel::map(&groups, |((stage, fleet), replications)| {
            let outcome = self.runner.run_span(&calendar.in_stage(*stage, fleet).ok()?, replications).ok()?;
            Some((outcome.trading_values, outcome.service))
        });
        let Some(outcomes) = self.runner.unless_stopped(outcomes)?.into_iter().collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let mut npvs: Vec<f64> = orders.iter().map(|orders| calendar.all_hardware_value(orders)).collect();
        let tenants = calendar.scenario.tenants().count();
        let mut years = vec![PooledService::none(tenants); ((calendar.end - 1) / YEAR + 1) as usize];
        for (((stage, _), replications), (values, service)) in groups.iter().zip(outcomes) {
            replications.iter().zip(values).for_each(|(&replication, value)| npvs[replication as usize] += value);
            let span = &calendar.stages[*stage];
            for (year, index) in years.iter_mut().zip(0..) {
                year.add(
                    &service,
                    overlap(span, &(index * YEAR..(index + 1) * YEAR)) as f64 / (span.end - span.start) as f64,
                );
            }
        }
        let score = Score {
            shortfall: years.iter().map(|year| year.worst_shortfall(&calendar.scenario)).sum(),
            npv: npvs.iter().sum::<f64>() / npvs.len() as f64,
        };
        Ok(Some(Outcome { npvs: npvs.into_iter().map(Sample::plain).collect(), score }))
    }
}
