//! The search for the best fixed plan, one pool at a time.
//!
//! Each stage is run with a few numbers of the pool's nodes. The best path through those shows where to run more.

use std::collections::BTreeSet;

use super::demand::Demand;
use super::orders::Order;
use super::path::{Curve, best_orders};
use super::stages::{Score, Stages};
use crate::error::Result;

/// A number of nodes is settled to within this share.
const RESOLUTION: f64 = 0.02;
const MAX_REFINEMENTS: usize = 24;
const MAX_ROUNDS: usize = 3;
/// A plan is changed only to add this share to its NPV, since a smaller gain is noise and would only add orders.
const LEAST_GAIN: f64 = 0.001;
/// The first guess for a stage is a fleet that is this busy.
const USUAL_LOAD: f64 = 0.7;
/// No pool is bought up past the size at which the highest mean demand would keep it this busy.
const LEAST_LOAD: f64 = 0.05;

/// What other pools with `buying` do as one pool grows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Others {
    /// They retire only what the limit on power calls for.
    Stay,
    /// They also retire as much capacity as it adds.
    MakeWay,
}

pub(super) struct Search<'a> {
    pub(super) stages: Stages<'a>,
    pub(super) demand: &'a Demand,
}

impl Search<'_> {
    pub(super) fn best_plan(&mut self) -> Result<Vec<Order>> {
        let calendar = self.stages.calendar;
        let opening = calendar.fleets(&[]).swap_remove(0);
        let buying = calendar.pools().filter(|&pool| calendar.buying(pool).is_some());
        let (growing, shrinking): (Vec<usize>, Vec<usize>) =
            buying.partition(|&pool| self.max_nodes(pool) > opening[pool]);
        let mut passes: Vec<_> = growing.iter().chain(&shrinking).map(|&pool| (pool, Others::Stay)).collect();
        if passes.len() > 1 {
            passes.extend(growing.iter().map(|&pool| (pool, Others::MakeWay)));
        }
        let mut best = Vec::new();
        let mut passes_since_gain = 0;
        for &(pool, others) in passes.iter().cycle().take(MAX_ROUNDS * passes.len()) {
            if passes_since_gain == passes.len() {
                break;
            }
            passes_since_gain += 1;
            let Some(plan) = self.replan(&best, pool, others)? else { continue };
            let [new, old] = [self.stages.score(&plan)?, self.stages.score(&best)?];
            let margin = if best.is_empty() { 0.0 } else { LEAST_GAIN };
            let raised = |old: Score| Score { npv: old.npv + margin * old.npv.abs(), ..old };
            if new.is_some_and(|new| old.is_none_or(|old| new.beats(raised(old)))) {
                best = plan;
                passes_since_gain = 1;
            }
        }
        Ok(best)
    }

    fn max_nodes(&self, pool: usize) -> u32 {
        let calendar = self.stages.calendar;
        let file = &calendar.scenario.file;
        let own = &file.pools[pool];
        let for_demand =
            self.demand.peak_work() / LEAST_LOAD / self.demand.node_work[pool] + f64::from(own.spare_nodes) + 8.0;
        let for_power = file.business.power_limit_kw.map_or(f64::INFINITY, |limit| limit.0 / own.peak_kw());
        let stated = calendar.buying(pool).and_then(|buying| buying.max_nodes).unwrap_or(u32::MAX);
        (for_demand.min(for_power).min(1e7) as u32).min(stated)
    }

    /// The fleet of a stage where `pool` has so many nodes, and the others begin from `planned`.
    fn fleet_with(&self, planned: &[u32], pool: usize, nodes: u32, others: Others) -> Vec<u32> {
        let calendar = self.stages.calendar;
        let file = &calendar.scenario.file;
        let node_work = &self.demand.node_work;
        let mut fleet = planned.to_vec();
        fleet[pool] = nodes;
        let added = if others == Others::MakeWay { nodes.saturating_sub(planned[pool]) } else { 0 };
        let mut work_to_shed = f64::from(added) * node_work[pool];
        for other in calendar.pools().filter(|&other| other != pool && calendar.buying(other).is_some()) {
            let power_kw: f64 =
                file.pools.values().zip(&fleet).map(|(pool, &nodes)| pool.peak_kw() * f64::from(nodes)).sum();
            let excess_kw = file.business.power_limit_kw.map_or(0.0, |limit| (power_kw - limit.0).max(0.0));
            let for_power = if excess_kw > 0.0 { (excess_kw / file.pools[other].peak_kw()).ceil() } else { 0.0 };
            let shed = (for_power.max((work_to_shed / node_work[other]).floor()) as u32).min(fleet[other]);
            fleet[other] -= shed;
            work_to_shed -= f64::from(shed) * node_work[other];
        }
        fleet
    }

    /// The best plan that differs from `plan` in the orders of one pool, and in what the others retire for it.
    fn replan(&mut self, plan: &[Order], pool: usize, others: Others) -> Result<Option<Vec<Order>>> {
        let calendar = self.stages.calendar;
        let planned = calendar.fleets(plan);
        let max_nodes = self.max_nodes(pool);
        let unplanned = calendar.fleets(&[]);
        let first_delivery = calendar.stages.iter().position(|stage| calendar.may_deliver(pool, stage.start));
        let most_in = |stage: usize| match first_delivery.is_some_and(|first| stage >= first) {
            true => max_nodes.max(unplanned[stage][pool]),
            false => unplanned[stage][pool],
        };
        let first_tries = planned.iter().enumerate().map(|(stage, fleet)| {
            let work = self.demand.mean_work(calendar.stages[stage].end - 1);
            let guess = self.demand.nodes_for(work / USUAL_LOAD, fleet, pool);
            [0, fleet[pool], guess, unplanned[stage][pool]].into_iter().map(|nodes| nodes.min(most_in(stage))).collect()
        });
        let mut tried: Vec<BTreeSet<u32>> = first_tries.collect();
        let mut best = None;
        for _ in 0..MAX_REFINEMENTS {
            let fleets: Vec<Vec<(u32, Vec<u32>)>> = tried
                .iter()
                .zip(&planned)
                .map(|(tried, planned)| {
                    tried.iter().map(|&nodes| (nodes, self.fleet_with(planned, pool, nodes, others))).collect()
                })
                .collect();
            let wanted = fleets
                .iter()
                .enumerate()
                .flat_map(|(stage, all)| all.iter().map(move |(_, fleet)| (stage, fleet.clone())));
            self.stages.run(wanted)?;
            let curve = |(stage, all): (usize, Vec<(u32, Vec<u32>)>)| -> Curve {
                all.into_iter().map(|(nodes, fleet)| (nodes, self.stages.value(stage, fleet))).collect()
            };
            let curves: Vec<Curve> = fleets.into_iter().enumerate().map(curve).collect();
            best = best_orders(calendar, pool, &curves, max_nodes);
            let Some(orders) = &best else { break };
            let is_lumpy = calendar.scenario.file.pools[pool].cost.capex_per_order.is_some();
            let mut is_settled = true;
            for (stage, fleet) in calendar.fleets(orders).into_iter().enumerate() {
                let mut next = next_tries(&curves[stage], fleet[pool], most_in(stage));
                // An order that costs much is best timed by the least that each stage could do with.
                next.extend(is_lumpy.then(|| nearer_the_least_adequate(&curves[stage])).flatten());
                is_settled &= next.is_empty();
                tried[stage].extend(next);
            }
            if is_settled {
                break;
            }
        }
        Ok(best.map(|orders| self.with_others(orders, plan, pool, others)))
    }

    /// Adds the orders of the other pools to those of `pool`. They buy no more than `plan` had them buy.
    fn with_others(&self, mut orders: Vec<Order>, plan: &[Order], pool: usize, others: Others) -> Vec<Order> {
        let calendar = self.stages.calendar;
        let fleets = calendar.fleets(&orders).into_iter().zip(calendar.fleets(plan));
        for ((own, planned), stage) in fleets.zip(&calendar.stages) {
            let wanted = self.fleet_with(&planned, pool, own[pool], others);
            let time = stage.start;
            for other in calendar.pools().filter(|&other| other != pool && calendar.may_retire(other, time)) {
                let change = i64::from(wanted[other]) - calendar.holdings(other, &orders).nodes_at(time) as i64;
                let as_planned = plan.iter().find(|order| (order.pool, order.time) == (other, time));
                let nodes = change.min(as_planned.map_or(0, |order| order.nodes.max(0)));
                orders.extend((nodes != 0).then_some(Order { pool: other, time, nodes }));
            }
        }
        orders
    }
}

/// Nothing, if the two are as close as is worth telling apart.
fn halfway(low: u32, high: u32) -> Option<u32> {
    (f64::from(high - low) > (RESOLUTION * f64::from(high)).max(1.0)).then(|| low.midpoint(high))
}

/// What to run next in a stage where the best path has `chosen` nodes.
fn next_tries(curve: &Curve, chosen: u32, most: u32) -> Vec<u32> {
    if !curve.contains_key(&chosen) {
        return vec![chosen];
    }
    let below = curve.range(..chosen).next_back().and_then(|(&low, _)| halfway(low, chosen));
    let above = match curve.range(chosen + 1..).next() {
        Some((&high, _)) => halfway(chosen, high),
        None => Some((chosen + chosen / 2 + 1).min(most)).filter(|&more| more > chosen),
    };
    below.into_iter().chain(above).collect()
}

fn nearer_the_least_adequate(curve: &Curve) -> Option<u32> {
    let (&adequate, _) = curve.iter().find(|(_, value)| value.is_some_and(|value| value.shortfall == 0.0))?;
    halfway(*curve.range(..adequate).next_back()?.0, adequate)
}
