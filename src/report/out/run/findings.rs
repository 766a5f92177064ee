//! What a run shows, in a few plain sentences.

use super::Report;
use crate::report::deal::{self, ListPrice};
use crate::report::format::{money_part, percent};
use crate::report::out::page::{counted, loss_chance, mean, spread};
use crate::report::promises;
use crate::text::in_words;

pub(super) fn all(report: &Report<'_>) -> Vec<String> {
    let first = [usage, too_small, largest_part, whole_card, list_price, profit, asking]
        .into_iter()
        .filter_map(|it| it(report));
    let labelled = promises::findings(report.result).into_iter().chain(deal::findings(report.result));
    first.chain(labelled.map(|(label, text)| format!("{label}. {text}"))).chain(omissions(report)).collect()
}

fn usage(report: &Report<'_>) -> Option<String> {
    let fleet = &report.result.figures.fleet;
    let (cost, used) = (fleet.cost.total?.mean, fleet.utilization?.mean);
    if cost == 0.0 {
        return Some(format!(
            "The scenario gives the fleet no cost. Tenants hold {} of its card-hours.",
            percent(used)
        ));
    }
    let (cost, base) = (report.money(cost), report.money(fleet.break_even.parts.base?.mean));
    let opening = format!("The fleet costs {cost} over {}, or {base} for each card-hour owned.", report.horizon());
    Some(match fleet.break_even.per_card_hour {
        Some(price) => {
            format!(
                "{opening} Tenants hold {} of those, so each must earn {}.",
                percent(used),
                report.money(price.mean)
            )
        }
        None => format!("{opening} Tenants hold none of them."),
    })
}

fn too_small(report: &Report<'_>) -> Option<String> {
    let sentence = "That price does not buy the service asked for. A fleet that is too small always looks cheap, \
                    so size it before quoting a price.";
    report.result.figures.fleet.break_even.per_card_hour?;
    (!report.result.is_adequate()).then(|| sentence.to_owned())
}

fn largest_part(report: &Report<'_>) -> Option<String> {
    let parts = &report.result.figures.fleet.break_even.parts;
    let whole = mean(report.result.figures.fleet.break_even.per_card_hour);
    let named = [
        ("idle capacity", parts.idle),
        ("capacity stranded in the wrong shape", parts.stranded),
        ("spare nodes", parts.spare),
        ("failed nodes", parts.down),
    ];
    let mut named: Vec<_> = named.into_iter().filter(|(_, part)| mean(*part) > 1e-9 * mean(parts.base)).collect();
    named.sort_by(|a, b| mean(b.1).total_cmp(&mean(a.1)));
    let shares: Vec<_> = named
        .iter()
        .map(|(name, it)| format!("{} for {name}", money_part(report.currency, mean(*it), whole)))
        .collect();
    (!shares.is_empty()).then(|| format!("The difference pays for what is not sold: {}.", in_words(shares)))
}

/// The headline counts slices by compute and a bill does not, so the two prices must not be taken for one.
fn whole_card(report: &Report<'_>) -> Option<String> {
    let prices = &report.result.figures.fleet.break_even;
    let [allocated, billed] = [prices.per_card_hour?, prices.per_billed_card_hour?].map(|it| report.money(it.mean));
    (allocated != billed && !report.result.scenario.has_terms()).then(|| {
        format!(
            "Slices are billed for the larger of their compute and their memory, so more card-hours are billed than \
             allocated. Per billed card-hour, which is how a list price is set, the break-even is {billed}."
        )
    })
}

fn list_price(report: &Report<'_>) -> Option<String> {
    let price = ListPrice::of(report.result)?;
    let [mean, p95] = [price.figure.mean, price.figure.p95].map(|it| price.show(it));
    let of = if price.is_scale { " of today's" } else { "" };
    Some(format!(
        "Allowing for discounts, credits and the market, the list price to publish is {mean}{of}, or {p95} to cover cost in 95% of runs, \
         if demand stays as it is."
    ))
}

fn profit(report: &Report<'_>) -> Option<String> {
    let fleet = &report.result.figures.fleet;
    let (profit, chance) = (fleet.profit?.mean, fleet.loss_probability?);
    let outcome = format!(
        "{} it makes a {} of {} in {}{}",
        if report.result.scenario.has_terms() { "As billed" } else { "At list prices" },
        if profit < 0.0 { "loss" } else { "profit" },
        report.money(profit.abs()),
        report.horizon(),
        if mean(fleet.subsidy) > 0.0 { " before the subsidy" } else { "" }
    );
    let runs = counted(report.runs().into(), "run");
    let risk = match (chance.mean * f64::from(report.runs())).round() as u32 {
        0 => format!(
            "None of {runs} lost money, so the chance of a loss is {}",
            loss_chance(Some(chance), report.runs())
        ),
        losses => format!("{losses} of {runs} lost money"),
    };
    let is_unclear = fleet.profit.is_some_and(|it| it.low < 0.0 && it.high > 0.0);
    let doubt = if is_unclear { ", which is within simulation noise of zero" } else { "" };
    let range = spread(fleet.profit, |value| report.money(value));
    Some(format!(
        "{outcome}{doubt}. In nine runs of ten the result is {range}. {risk}{}.",
        deal::surplus(report.result)
    ))
}

fn asking(report: &Report<'_>) -> Option<String> {
    let reasons = report.result.scenario.business.asking_reasons();
    let price = report.money(report.result.figures.fleet.break_even.asking_per_card_hour?.mean);
    (!reasons.is_empty())
        .then(|| format!("With {}, the price to ask is {price} per allocated card-hour.", in_words(reasons)))
}

fn omissions(report: &Report<'_>) -> Option<String> {
    let left: Vec<String> =
        report.result.warnings.iter().filter_map(|warning| Some(format!("no {}", warning.left_out()?))).collect();
    (!left.is_empty()).then(|| format!("Some or all of the scenario has {}, which flatters the price.", in_words(left)))
}
