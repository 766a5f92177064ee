//! When to buy and retire nodes, and how many, for the most NPV that meets the targets in every year.

mod demand;
mod orders;
mod path;
mod result;
mod rule;
mod search;
mod stages;

pub(crate) use result::{Alternative, PlanResult, PlannedOrder, ReactiveRule};

use super::response::Period;
use super::run::{VERSION, on_fresh_seeds};
use super::span::unpriced;
use super::{Best, Difference, Estimate, Run, RunResult, Runner, Sample, Warning, WarningKind};
use crate::error::Result;
use crate::scenario::{FORMAT, Holdings, Scenario};
use crate::sorting::Sorting;
use crate::text::in_words;
use crate::units::months;
use demand::Demand;
use orders::{Calendar, Order};
use rule::Rule;
use search::Search;
use stages::Stages;

/// One plan, run over the whole period.
struct Trial {
    run: Run,
    result: RunResult,
    npvs: Vec<Sample>,
}

impl Runner {
    pub(crate) fn plan(&self, scenario: &Scenario) -> Result<PlanResult> {
        let calendar = Calendar::of(scenario)?;
        let searcher = self.for_search();
        let demand = Demand::of(&searcher.try_plan(&calendar, &[])?.run);
        let mut search = Search { stages: Stages::new(&searcher, &calendar), demand: &demand };
        let mut orders = search.best_plan()?;
        orders.sort_on(|order| (order.time, order.nodes > 0, order.pool));

        let fresh = Calendar { scenario: on_fresh_seeds(&calendar.scenario)?, ..calendar.clone() };
        let best = self.try_plan(&fresh, &orders)?;
        let all_at_once = calendar.all_at_once(&orders);
        let is_different = all_at_once.iter().any(|order| !orders.contains(order));
        let buying_now = is_different.then(|| searcher.try_plan(&fresh, &all_at_once)).transpose();
        let rule = match rule_pool(&calendar, &orders).filter(|_| demand.is_uncertain()) {
            Some(pool) => {
                // The demand that is seen depends on which cards are on sale, so it is that under the best plan.
                let demand = Demand::of(&searcher.try_plan(&calendar, &orders)?.run);
                let rule = Rule { runner: &searcher, calendar: &calendar, demand: &demand, pool, fixed_plan: &orders };
                let load = rule.best_load()?;
                let fresh_demand = Demand::of(&best.run);
                let on_fresh_seeds = Rule { calendar: &fresh, demand: &fresh_demand, ..rule };
                load.map(|load| confirm_rule(&on_fresh_seeds, load)).transpose()?.flatten()
            }
            None => None,
        };
        let missed_years = years_missing_targets(&best.result);
        Ok(PlanResult {
            format: FORMAT,
            version: VERSION,
            orders: (0..orders.len()).map(|index| described(&calendar, &orders, index)).collect(),
            doing_nothing: searcher.try_plan(&fresh, &[])?.against(&best),
            cannot_buy_now: buying_now.as_ref().err().map(|error| error.message().to_owned()),
            buying_now: buying_now.ok().flatten().map(|trial| trial.against(&best)),
            rule,
            fleets_tried: search.stages.fleets_tried(),
            warnings: (!missed_years.is_empty()).then(|| missed_targets(&missed_years)).into_iter().collect(),
            scenario: calendar.scenario.with(&calendar.overrides(&orders))?.file,
            best: Best { set: calendar.overrides(&orders), confirmed: missed_years.is_empty(), result: best.result },
        })
    }

    fn try_plan(&self, calendar: &Calendar, orders: &[Order]) -> Result<Trial> {
        let run = self.run_alone(&calendar.scenario.with(&calendar.overrides(orders))?)?;
        let earnings = run.earnings(Period::Lifetime).ok_or_else(|| unpriced(&run.scenario))?;
        let mut result = self.result(&run);
        self.add_years(&run, &mut result)?;
        result.warnings.retain(|warning| warning.kind != WarningKind::LaterTargetsMissed);
        Ok(Trial { npvs: earnings.surpluses(), run, result })
    }
}

impl Trial {
    fn against(&self, best: &Self) -> Alternative {
        let lifetime = self.result.figures.lifetime.as_ref();
        Alternative {
            npv: lifetime.and_then(|lifetime| lifetime.npv),
            gain_of_best: Difference::between(&self.npvs, &best.npvs),
            peak_funding: lifetime.and_then(|lifetime| lifetime.peak_funding),
            years_missing_targets: years_missing_targets(&self.result),
        }
    }
}

/// Counted from 1.
pub(crate) fn years_missing_targets(result: &RunResult) -> Vec<usize> {
    result.years.iter().zip(1..).filter(|(year, _)| year.targets_met == Some(false)).map(|(_, number)| number).collect()
}

fn missed_targets(years: &[usize]) -> Warning {
    let message = format!(
        "On fresh seeds, a target is missed in {} {}. Check whether `lead_time` or `max_nodes` holds the plan back, and whether more nodes can meet that target at all. If it is a near miss, raise --replications.",
        if years.len() == 1 { "year" } else { "years" },
        in_words(years.iter().map(usize::to_string).collect())
    );
    Warning::new(WarningKind::PlanMissesTargets, message)
}

/// The pool that the plan buys most nodes for, among those with more than one date to buy on.
fn rule_pool(calendar: &Calendar, orders: &[Order]) -> Option<usize> {
    let has_dates =
        |&pool: &usize| calendar.stages.iter().filter(|stage| calendar.may_deliver(pool, stage.start)).count() > 1;
    calendar.pools().filter(has_dates).max_by_key(|&pool| nodes_bought(orders, pool))
}

fn nodes_bought(orders: &[Order], pool: usize) -> i64 {
    orders.iter().filter(|order| order.pool == pool).map(|order| order.nodes.max(0)).sum()
}

/// Sets the rule against the fixed plan, with both run stage by stage.
fn confirm_rule(rule: &Rule<'_>, load_percent: u32) -> Result<Option<ReactiveRule>> {
    let orders = rule.orders(load_percent);
    let outcomes = rule.outcome(&orders)?.zip(rule.outcome(&vec![rule.fixed_plan.to_vec(); orders.len()])?);
    let bought: Vec<Sample> =
        orders.iter().map(|orders| Sample::plain(nodes_bought(orders, rule.pool) as f64)).collect();
    Ok(outcomes.map(|(reacting, fixed)| ReactiveRule {
        pool: rule.calendar.scenario.pool_name(rule.pool).to_owned(),
        busy_share: f64::from(load_percent) / 100.0,
        gain_over_best: Difference::between(&fixed.npvs, &reacting.npvs),
        nodes_bought: Estimate::of(&bought).map(|nodes| nodes.within(0.0, f64::MAX)),
        meets_targets: reacting.score.shortfall == 0.0,
    }))
}

fn described(calendar: &Calendar, orders: &[Order], index: usize) -> PlannedOrder {
    let Order { pool, time, nodes } = orders[index];
    let date = |time| calendar.scenario.date_at(time).to_string();
    let [before, after] = [index, index + 1].map(|count| calendar.holdings(pool, &orders[..count]));
    let paid = |holdings: &Holdings| -> f64 {
        let each = holdings.lots.iter().map(|lot| {
            let bought = if lot.delivered == time { lot.price.capex } else { 0.0 };
            (bought - if lot.leaves == time { lot.resale_per_node } else { 0.0 }) * f64::from(lot.nodes)
        });
        each.sum()
    };
    PlannedOrder {
        pool: calendar.scenario.pool_name(pool).to_owned(),
        month: months(time),
        date: date(time),
        order_by: (nodes > 0).then(|| date(time - calendar.lead_time(pool))),
        nodes,
        nodes_after: after.nodes_at(time),
        cost: paid(&after) - paid(&before),
    }
}
