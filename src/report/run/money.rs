//! The sections on money: how the price builds up, the price list, costs and profit.

use super::money_charts::{costs_chart, histogram, months_chart};
use crate::analysis::RunResult;
use crate::analysis::figures::{PoolFigures, Price};
use crate::report::document::Document;
use crate::report::format::{UNDEFINED, cash, mean, name, number, percent, shown};
use crate::report::run::{RunReport, horizon};
use crate::report::table::Table;

/// The pools whose price lists a summary shows.
const MAX_POOLS_IN_SUMMARY: usize = 6;
/// The tables into which a summary may break one pool's price list.
const MAX_PRICE_TABLES_IN_SUMMARY: usize = 3;

pub(super) fn why_this_price(result: &RunResult) -> Option<String> {
    let fleet = &result.figures.fleet;
    let cost = fleet.cost.total?.mean;
    let held = percent(fleet.utilization?.mean);
    if cost == 0.0 {
        return Some(format!("The scenario gives the fleet no cost. Tenants hold {held} of its card-hours."));
    }
    let base = cash(result, fleet.break_even.parts.base?.mean);
    let opening =
        format!("The fleet costs {} over {}, or {base} for each card-hour owned.", cash(result, cost), horizon(result));
    Some(match fleet.break_even.per_card_hour {
        Some(price) => {
            format!("{opening} Tenants hold {held} of those, so each must earn {}.", cash(result, price.mean))
        }
        None => format!("{opening} Tenants hold none of them."),
    })
}

pub(super) fn why_this_range(result: &RunResult) -> Option<String> {
    let [forecast, chance] = result
        .range_sources
        .map(|sources| [sources.forecast_share, sources.chance_share])?
        .map(|share| format!("{:.0}%", 100.0 * share));
    Some(format!(
        "{forecast} of the variance between runs comes from the forecast of demand, and {chance} from chance within the window"
    ))
}

pub(super) fn price(document: &mut Document, result: &RunResult) {
    let fleet = &result.figures.fleet;
    document.heading("The price");
    document.waterfall(super::price_waterfall(result));
    if fleet.break_even.per_card_hour.is_some() {
        let [compute, memory] = [fleet.utilization, fleet.memory_utilization].map(|share| shown(share, percent));
        let useful = percent(mean(fleet.capacity.useful) / mean(fleet.capacity.allocated));
        document.finding(
            "Utilization",
            format!("{compute} of compute and {memory} of memory; {useful} of what was sold did useful work"),
        );
    }
    document.table(break_evens(result));
    document.explanation(
        "The 95% interval is simulation noise, and more runs narrow it. The range from p05 to p95 holds nine runs in \
         ten: it is the risk under these assumptions, and more runs do not narrow it.",
    );
    document.subheading("The price list");
    document.explanation("For one slice for an hour, before any discount. The list that covers cost does so for each pool in the window, if demand stays as it is.");
    let pools = &result.figures.pools;
    let max_pools = if document.is_full() { document.max_rows() } else { MAX_POOLS_IN_SUMMARY };
    for (pool, figures) in pools.iter().take(max_pools) {
        if pools.len() > 1 {
            let price = shown(figures.totals.break_even.per_card_hour, |price| cash(result, price));
            let used = shown(figures.totals.utilization, percent);
            document.paragraph(format!(
                "Pool {}: breaks even at {price} for each card-hour allocated, with {used} allocated",
                name(pool)
            ));
        }
        price_list(document, result, pool, figures);
    }
    if let Some(reason) = why_list_differs(result) {
        document.note(reason);
    }
    document.note_more(pools.len().saturating_sub(max_pools), "pool");
}

/// The price list of a fleet that has one pool, and sells it in slices.
pub(super) fn slice_prices(document: &mut Document, result: &RunResult) {
    let pools = &result.figures.pools;
    if let Some((name, pool)) = pools.first().filter(|(_, pool)| pools.len() == 1 && pool.price_list.len() > 1) {
        price_list(document, result, name, pool);
        why_list_differs(result).into_iter().for_each(|reason| document.note(reason));
    }
}

/// The break-even counts slices by their compute and a bill does not, so the two prices must not be taken for one.
pub(super) fn why_list_differs(result: &RunResult) -> Option<String> {
    let break_even = &result.figures.fleet.break_even;
    let [billed, allocated] = [break_even.per_billed_card_hour, break_even.per_card_hour]
        .map(|price| shown(price, |price| cash(result, price)));
    if result.scenario.pools.values().any(|pool| pool.oversubscription.is_some_and(|ratio| ratio.0 > 1.0)) {
        Some(
            "Oversubscribed compute is billed in full, but counts in utilization only as the room that it takes."
                .to_owned(),
        )
    } else if !result.scenario.has_terms() && billed != allocated {
        Some("Slices are billed for the larger of their compute and memory, so the list price that covers this window's cost is below the sum of the parts above.".to_owned())
    } else {
        None
    }
}

/// A column for each profile, in as many tables as a line's width calls for.
fn price_list(document: &mut Document, result: &RunResult, pool_name: &str, pool: &PoolFigures) {
    let has_details = document.has_details();
    let scale = result.figures.fleet.break_even.sustainable_scale.flatten();
    let whole_card = result.price_to_publish.as_ref().and_then(|published| published.per_card_hour.get(pool_name));
    // With no list prices to scale, slices keep the proportions of the list that covers cost.
    let to_publish = |price: &Price| match scale {
        Some(scale) => Some(price.list_price_per_hour? * scale.mean),
        None => {
            Some(price.break_even_per_hour?.mean / pool.totals.break_even.list_per_card_hour?.mean * whole_card?.mean)
        }
    };
    let cash = |amount| cash(result, amount);
    let profiles: Vec<(&String, &Price)> = pool.price_list.iter().collect();
    let has_asking = pool.price_list.values().any(|price| price.asking_per_hour != price.break_even_per_hour);
    let per_table = if pool.price_list.keys().any(|profile| profile.len() > 9) { 5 } else { 8 };
    let is_full = document.is_full();
    for profiles in profiles.chunks(per_table).take(if is_full { usize::MAX } else { MAX_PRICE_TABLES_IN_SUMMARY }) {
        let names = profiles.iter().map(|(profile, _)| name(profile));
        let mut table = Table::new(&["Price an hour".to_owned()].into_iter().chain(names).collect::<Vec<_>>());
        let mut row = |is_shown: bool, heading: &str, cell: &dyn Fn(&Price) -> String| {
            if is_shown {
                let cells = profiles.iter().map(|(_, price)| cell(price));
                table.row([heading.to_owned()].into_iter().chain(cells).collect::<Vec<_>>());
            }
        };
        row(whole_card.is_some(), "to publish", &|price| to_publish(price).map_or(UNDEFINED.to_owned(), cash));
        row(has_details || whole_card.is_none(), "to cover cost", &|price| shown(price.break_even_per_hour, cash));
        row(is_full, "in 95% of runs", &|price| {
            price.break_even_per_hour.map_or(UNDEFINED.to_owned(), |price| cash(price.p95))
        });
        row(has_asking, "to ask", &|price| shown(price.asking_per_hour, cash));
        let has_list = profiles[0].1.list_price_per_hour.is_some();
        row(has_list, "today", &|price| cash(price.list_price_per_hour.unwrap_or_default()));
        row(is_full, "share of compute", &|price| percent(price.compute_share));
        row(is_full, "share of memory", &|price| percent(price.memory_share));
        row(is_full, "hours sold", &|price| shown(price.slice_hours, number));
        document.table(table);
    }
}

/// Each way of counting the break-even that gives a different price.
fn break_evens(result: &RunResult) -> Table {
    let prices = &result.figures.fleet.break_even;
    let scenario = &result.scenario;
    let differs =
        |price| shown(price, |price| cash(result, price)) != shown(prices.per_card_hour, |price| cash(result, price));
    let rows = [
        ("list_per_card_hour", prices.list_per_card_hour, scenario.has_terms() && scenario.pools.len() == 1),
        ("per_card_hour", prices.per_card_hour, true),
        ("per_useful_card_hour", prices.per_useful_card_hour, differs(prices.per_useful_card_hour)),
        ("per_billed_card_hour", prices.per_billed_card_hour, differs(prices.per_billed_card_hour)),
        (
            "after_subsidy_per_card_hour",
            prices.after_subsidy_per_card_hour,
            differs(prices.after_subsidy_per_card_hour),
        ),
        ("asking_per_card_hour", prices.asking_per_card_hour, scenario.business.target_margin.0 != 0.0),
        ("list_scale", prices.list_scale, true),
    ];
    let mut table = Table::of_estimates();
    for (key, price, is_shown) in rows {
        table.figure_row(&format!("break_even.{key}"), &scenario.business.currency, price.filter(|_| is_shown));
    }
    table
}

pub(super) fn cost_and_profit(document: &mut Document, report: &RunReport<'_>) {
    let result = report.result;
    let fleet = &result.figures.fleet;
    if document.is_full() {
        let currency = &result.scenario.business.currency;
        document.heading(format!(
            "{} over {}",
            if fleet.profit.is_some() { "Cost and profit" } else { "Cost" },
            horizon(result)
        ));
        let mut table = Table::of_estimates();
        table.figure_row("cost.total", currency, fleet.cost.total);
        table.figure_row("revenue", currency, fleet.revenue);
        table.figure_row("profit", currency, fleet.profit);
        table.figure_row("subsidy", currency, fleet.subsidy.filter(|subsidy| subsidy.mean > 0.0));
        table.figure_row("other_funds", currency, fleet.other_funds.filter(|funds| funds.mean > 0.0));
        document.table(table);
        document.chart(costs_chart(document.layout, result));
        document.chart(report.run.and_then(|run| histogram(document.layout, result, &run.samples())));
        document.chart(months_chart(document.layout, result));
    }
}
