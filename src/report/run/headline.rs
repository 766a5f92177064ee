//! The answers at the top of a run's report: its prices, its service and its profit.

use crate::analysis::RunResult;
use crate::report::document::{Document, Verdict};
use crate::report::format::{cash, in_nine_runs, mean, money, noise, percent, short_name, shown};
use crate::report::run::service_verdict;
use crate::scenario::ScenarioFile;
use crate::text::in_words;

/// The pools whose prices a sentence names.
const MAX_NAMED_POOLS: usize = 4;

pub(in crate::report) fn headline(document: &mut Document, result: &RunResult) {
    document.alarms(&result.warnings);
    document.verdict(list_price(result));
    document.verdict(break_even(result));
    for (service, tokens) in super::tokens::services(result) {
        document.verdict(super::tokens::break_even(result, service, tokens));
    }
    document.verdict(service_verdict(result));
    document.verdict(asking_price(result));
    document.verdict(profit(result));
}

/// The list price that covers cost, where tariffs set it apart from the break-even. Several pools give a share of
/// all their prices.
fn list_price(result: &RunResult) -> Option<Verdict> {
    let fleet = Some(&result.figures.fleet).filter(|_| result.scenario.has_terms())?;
    let scale = fleet.break_even.list_scale.filter(|_| result.scenario.pools.len() > 1);
    let price = scale.or(fleet.break_even.list_per_card_hour)?;
    if price.p95 == 0.0 && mean(fleet.cost.total) > 0.0 {
        return Some(Verdict::new("List price", "none is needed", ", since existing contracts cover the cost"));
    }
    let show = |value| if scale.is_some() { percent(value) } else { cash(result, value) };
    let mut rest = match scale {
        Some(scale) => {
            let prices = scaled_prices(&result.scenario, scale.mean);
            format!(" of today's, in all pools, covers cost after discounts: {prices}")
        }
        None => " a card-hour covers cost after discounts".to_owned(),
    };
    let range = in_nine_runs(price, &show);
    if !range.is_empty() {
        rest += &format!("{range}, so {} covers it in 95% of runs", show(price.p95));
    }
    Some(Verdict::new("List price", show(price.mean), rest))
}

/// What a share of the list prices comes to, such as `$2.71 (h100) and $1.35 (a100)`.
pub(in crate::report) fn scaled_prices(scenario: &ScenarioFile, scale: f64) -> String {
    let prices = scenario.pools.iter().filter_map(|(name, pool)| {
        let price = money(&scenario.business.currency, pool.price_per_card_hour?.0 * scale);
        Some(format!("{price} ({})", short_name(name)))
    });
    in_words(prices.take(MAX_NAMED_POOLS).collect())
}

fn break_even(result: &RunResult) -> Verdict {
    let Some(price) = result.figures.fleet.break_even.per_card_hour else {
        return Verdict::new("Break-even", "none", ", since nothing was sold");
    };
    let rest = match price.p05 == price.p95 && price.low == price.high {
        true => ", in every run".to_owned(),
        false => in_nine_runs(price, &|value| cash(result, value)) + &noise(price),
    };
    Verdict::new("Break-even", cash(result, price.mean), format!(" a card-hour{rest}"))
}

/// Nothing, unless a subsidy, a carried balance or a margin sets it apart from the break-even.
fn asking_price(result: &RunResult) -> Option<Verdict> {
    let business = &result.scenario.business;
    let price = result.figures.fleet.break_even.asking_per_card_hour?;
    let adjustments = business.adjustments();
    let subsidized = shown(result.figures.fleet.break_even.after_subsidy_per_card_hour, |price| cash(result, price));
    let margin = business.target_margin;
    let reason = match (adjustments.is_empty(), margin.0 > 0.0) {
        (true, false) => return None,
        (true, true) => format!("with a margin of {margin}"),
        (false, false) => format!("after {}", in_words(adjustments)),
        (false, true) => format!("with a margin of {margin} on {subsidized} after {}", in_words(adjustments)),
    };
    let basis = if result.scenario.has_terms() { ", as paid on average after discounts" } else { "" };
    Some(Verdict::new("Price to ask", cash(result, price.mean), format!(" {reason}{basis}{}", noise(price))))
}

/// The profit, or only the cost where there is no list price.
fn profit(result: &RunResult) -> Verdict {
    let fleet = &result.figures.fleet;
    let cost = shown(fleet.cost.total, |cost| cash(result, cost));
    let (Some(profit), Some(loss_probability)) = (fleet.profit, fleet.loss_probability) else {
        return Verdict::new("Cost", cost, " in the window");
    };
    let runs = f64::from(result.scenario.run.replications);
    let risk = match loss_probability.mean {
        // With no loss in n runs, the chance of one is below 3/n with 95% confidence.
        0.0 if runs > 3.0 => format!("chance of a loss below {}", percent(3.0 / runs)),
        0.0 => "no run made a loss".to_owned(),
        share => format!("a loss in {} of runs", percent(share)),
    };
    let rest = match mean(fleet.subsidy) {
        0.0 => format!(" on a cost of {cost}; {risk}"),
        subsidy => {
            let outcome = surplus_or_deficit(&result.scenario.business.currency, profit.mean + subsidy);
            format!(" before the subsidy on a cost of {cost}; {risk}. With the subsidy, that is {outcome}")
        }
    };
    let lead = format!("{} of {}", if profit.mean < 0.0 { "loss" } else { "profit" }, cash(result, profit.mean.abs()));
    let mut verdict = Verdict::new(if result.scenario.has_terms() { "As billed" } else { "At list" }, lead, rest);
    if profit.low < 0.0 && profit.high > 0.0 {
        verdict.details.push("This is within simulation noise of zero.".to_owned());
    }
    verdict
}

/// Such as `a deficit of $1,200`.
pub(in crate::report) fn surplus_or_deficit(currency: &str, amount: f64) -> String {
    format!("a {} of {}", if amount < 0.0 { "deficit" } else { "surplus" }, money(currency, amount.abs()))
}
