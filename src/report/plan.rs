//! The report of a plan: what to buy and retire, what that gains, and the years that follow from it.

use crate::analysis::plan::{Alternative, PlanResult, PlannedOrder, ReactiveRule, years_missing_targets};
use crate::analysis::{Estimate, RunResult};
use crate::report::Reportable;
use crate::report::compare::earnings_verdict;
use crate::report::document::{Document, Tone, Verdict};
use crate::report::format::{cash, compact_money, counted, if_known, name, number, percent, set_flag, spread};
use crate::report::inputs::{assumptions, close, label_assumed_behaviour};
use crate::report::run::{scenario_name, years};
use crate::report::sheet::Sheet;
use crate::report::table::Table;
use crate::text::in_words;

impl Reportable for PlanResult {
    const FILES: &'static [&'static str] =
        &["orders.csv", "years.csv", "statements.csv", "cash_flow.csv", "demand.svg", "cash.svg"];

    fn describe(&self, document: &mut Document) {
        let best = &self.best.result;
        let currency = &best.scenario.business.currency;
        let period = best.figures.lifetime.as_ref().map(|lifetime| years::period(lifetime.period_months));
        let runs = counted(best.scenario.run.replications.into(), "run");
        document.title("Plan", scenario_name(best), format!("a plan for {}, in {runs}", period.unwrap_or_default()));
        label_assumed_behaviour(document, [best]);
        document.alarms(&self.warnings);
        document.verdict(self.summary());
        let gain = self.doing_nothing.gain_of_best.as_ref().filter(|_| !self.orders.is_empty());
        let price_of_service =
            if self.doing_nothing.years_missing_targets.is_empty() { "" } else { " and missing targets" };
        let against = format!("NPV than by doing nothing{price_of_service}");
        document.verdict(gain.map(|gain| earnings_verdict("You make", currency, gain, &against)));
        document.verdict(best.targets_met_every_year().map(|is_met| match is_met {
            true => Verdict {
                tone: Tone::Good,
                ..Verdict::new("Service", "every target is met", " in every year, on fresh seeds")
            },
            false => Verdict {
                tone: Tone::Bad,
                ..Verdict::new("Service", "a target is ", missed(&years_missing_targets(best)))
            },
        }));
        document.finding("Funding", years::funding_finding(best));
        document.finding("Or adapt", self.rule.as_ref().and_then(|rule| rule_finding(rule, best)));
        document.long_table(orders_table(&self.orders, currency), "order");
        if !self.orders.is_empty() {
            document.table(self.alternatives_table());
            self.cannot_buy_now
                .iter()
                .for_each(|reason| document.note(format!("It cannot all be bought now: {reason}.")));
        }
        if document.is_full() {
            document.attach("orders.csv", orders_sheet(&self.orders));
            document.heading("The years under this plan");
        }
        years::statements(document, best);
        if document.is_full() {
            document.finding("To run it", self.best.set.iter().map(set_flag).collect::<Vec<_>>().join(" "));
        } else if !self.orders.is_empty() {
            document.note("--out saves the plan as a result.json, which `cardhour run` takes as a scenario.");
        }
        close(document, &best.inputs, self.warnings.iter().chain(&best.warnings));
        assumptions(document, &best.scenario, "the scenario with this plan");
    }
}

impl PlanResult {
    fn summary(&self) -> Verdict {
        let pools = self.best.result.scenario.pools.keys();
        let steps = pools.flat_map(|pool| {
            [("buy", 1), ("retire", -1)].into_iter().filter_map(move |(verb, sign)| {
                let own = self.orders.iter().filter(|order| order.pool == *pool && order.nodes.signum() == sign);
                let nodes: i64 = own.clone().map(|order| order.nodes.abs()).sum();
                let first = &own.clone().next()?.date;
                let when = match own.count() {
                    1 => format!("on {first}"),
                    count => format!("in {count} steps from {first}"),
                };
                Some(format!("{verb} {} of {} {when}", counted(nodes as f64, "node"), name(pool)))
            })
        });
        match steps.collect::<Vec<_>>() {
            steps if steps.is_empty() => {
                Verdict::new("Plan", "do nothing", ": no purchase or retirement that was tried adds to the NPV")
            }
            steps => Verdict::new("Plan", in_words(steps), ""),
        }
    }

    fn alternatives_table(&self) -> Table {
        let best = &self.best.result;
        let money = |amount: f64| compact_money(&best.scenario.business.currency, amount);
        let mut table = Table::new(&["", "NPV", "Nine runs of ten", "Peak funding", "Targets"]).with_words_in([0, 4]);
        let has_targets = best.targets_met_every_year().is_some();
        let mut row = |label: &str, npv: Option<Estimate>, funding: Option<Estimate>, years: &[usize]| {
            let (tone, targets) = match years {
                _ if !has_targets => (Tone::Plain, String::new()),
                [] => (Tone::Good, "met".to_owned()),
                years => (Tone::Bad, missed(years)),
            };
            table.toned_row(
                tone,
                [label.to_owned(), if_known(npv, money), spread(npv, &money), if_known(funding, money), targets],
            );
        };
        if let Some(lifetime) = &best.figures.lifetime {
            row("This plan", lifetime.npv, lifetime.peak_funding, &years_missing_targets(best));
        }
        for (label, other) in
            [("Buying it all now", self.buying_now.as_ref()), ("Doing nothing", Some(&self.doing_nothing))]
        {
            if let Some(Alternative { npv, peak_funding, years_missing_targets, .. }) = other {
                row(label, *npv, *peak_funding, years_missing_targets);
            }
        }
        table
    }
}

/// For one year or more.
fn missed(years: &[usize]) -> String {
    match years {
        [year] => format!("MISSED in year {year}"),
        _ => format!("MISSED in {} years, from year {}", years.len(), years[0]),
    }
}

fn rule_finding(rule: &ReactiveRule, best: &RunResult) -> Option<String> {
    let gain = rule.gain_over_best?;
    let nodes = rule.nodes_bought?;
    let every = best.scenario.pools.get(&rule.pool)?.buying.as_ref()?.every;
    let amount = cash(best, gain.estimate.mean.abs());
    let noise = if gain.is_real { "" } else { ", which is within simulation noise" };
    Some(format!(
        "Instead of fixing the orders now, every {every} you could order enough {} nodes for the fleet to be {} busy on delivery. That makes {amount} {} than this fixed plan{noise}{}. It buys {:.0} to {:.0} nodes in nine runs of ten.",
        name(&rule.pool),
        percent(rule.busy_share),
        if gain.estimate.mean < 0.0 { "less" } else { "more" },
        if rule.meets_targets { "" } else { ", and misses a target" },
        nodes.p05,
        nodes.p95
    ))
}

fn orders_table(orders: &[PlannedOrder], currency: &str) -> Table {
    let mut table = Table::new(&["On", "Order by", "Pool", "Buy", "Retire", "Then owned", "Capex", "Resale"])
        .with_words_in([0, 1, 2]);
    for order in orders {
        let nodes =
            |sign: i64| if order.nodes.signum() == sign { number(order.nodes.abs() as f64) } else { String::new() };
        let money = |amount: f64| if amount > 0.0 { compact_money(currency, amount) } else { String::new() };
        table.row([
            order.date.clone(),
            order.order_by.clone().filter(|day| *day != order.date).unwrap_or_default(),
            name(&order.pool),
            nodes(1),
            nodes(-1),
            number(order.nodes_after as f64),
            money(order.cost),
            money(-order.cost),
        ]);
    }
    table
}

fn orders_sheet(orders: &[PlannedOrder]) -> Sheet {
    let mut sheet = Sheet::new();
    sheet.texts(&["month", "date", "order_by", "pool", "nodes", "nodes_after", "cost"]).end_row();
    for order in orders {
        sheet.number(order.month).texts(&[&order.date, order.order_by.as_deref().unwrap_or_default(), &order.pool]);
        sheet.integer(order.nodes).integer(order.nodes_after as i64).number(order.cost).end_row();
    }
    sheet
}
