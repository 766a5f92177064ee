//! The section on tariffs: who pays what, whether the discounts pay, and how profit answers the price.

use crate::analysis::RunResult;
use crate::analysis::figures::Unit;
use crate::report::chart::colour::{ALERT, AMBER, BLUE, GREEN, MUTED};
use crate::report::chart::{Axis, Chart, Layout, Plot, RowFrame, RowLabel, Sign};
use crate::report::document::Document;
use crate::report::format::{cash, if_known, mean, name, number, percent, short_name, shown, unless_zero};
use crate::report::run::horizon;
use crate::report::table::Table;
use crate::sorting::Sorting;

/// The tariffs in a chart, and the customers in a table. The files have them all.
const MAX_ROWS: usize = 12;

pub(super) fn section(document: &mut Document, result: &RunResult) {
    document.heading("Tariffs and customers");
    let has_terms = result.scenario.has_terms();
    if has_terms || !result.assumed_behaviour.is_empty() || document.is_full() && result.figures.fleet.revenue.is_some()
    {
        document.long_table(tenants_table(result), "tenant");
        document.explanation(
            "A tenant's margin is its bill less its share of cost, by the cards that it held or reserved. Losing the tenant would not save that cost.",
        );
    }
    if has_terms {
        document.explanation(
            "Volume is the work that the tenant bought, over its demand as written. Reserved is in cards, covered is the share of its use that \
             they paid for, and unused is what it paid for the rest. Lost counts customers.",
        );
        document.long_table(tariffs_table(result), "tariff");
    }
    findings(document, result);
    if !document.is_full() {
        return;
    }
    document.chart(revenue_chart(document.layout, result));
    if let Some(effect) = &result.discount_effect {
        document.subheading("Against selling all at list");
        let mut table = Table::of_estimates();
        for (key, amount) in [
            ("given_away", effect.given_away),
            ("won_or_kept", effect.won_or_kept),
            ("profit_gain", effect.profit_gain),
        ] {
            table.figure_row(&format!("discount_effect.{key}"), &result.scenario.business.currency, amount);
        }
        document.table(table);
    }
    document.chart(response_chart(document.layout, result));
    document.subheading("The largest customers");
    document.table(customers_table(result));
}

pub(super) fn findings(document: &mut Document, result: &RunResult) {
    document.finding("Discounts", discounts(result));
    document.finding("Reserved", reserved(result));
    document.finding("Bad month", bad_month(result).filter(|_| result.scenario.has_terms()));
    document.finding("Price range", price_range(result));
}

fn discounts(result: &RunResult) -> Option<String> {
    let effect = result.discount_effect.as_ref()?;
    let size = |amount: f64| cash(result, amount.abs());
    let gain = effect.profit_gain?;
    let outcome = match gain.mean {
        0.0 => return Some("Against selling all at list, the discounts change nothing.".to_owned()),
        _ if gain.low <= 0.0 && gain.high >= 0.0 => "move profit by no more than simulation noise".to_owned(),
        gain => format!("{} profit by {}", if gain > 0.0 { "raise" } else { "lower" }, size(gain)),
    };
    let given = effect.given_away?.mean;
    let won = effect.won_or_kept?.mean;
    let mut text = format!(
        "Against selling all at list, the discounts {outcome}. Demand that would have come anyway pays {} {}, and demand {} {}.",
        size(given),
        if given < 0.0 { "more" } else { "less" },
        if won < 0.0 { "that is crowded out takes" } else { "that they win or keep brings" },
        size(won)
    );
    let needed = result.figures.fleet.pays_if_retains_share.filter(|share| share.mean > 0.0);
    if let Some((needed, retained)) = needed.zip(effect.retained_share) {
        let can_win =
            result.assumed_behaviour.keys().any(|key| key.contains(".churn.") || key.ends_with(".elasticity"));
        let outcome = match !can_win && retained.mean.abs() < 0.005 {
            true => {
                "but no tenant here buys more at a lower price: none has `response.elasticity` or `churn`".to_owned()
            }
            false => format!("and they win {}", percent(retained.mean)),
        };
        text += &format!(" To pay, they would need to win {} of your volume, {outcome}.", percent(needed.mean));
    }
    Some(text)
}

fn reserved(result: &RunResult) -> Option<String> {
    let tenants = || result.figures.tenants.values();
    let cards: f64 = tenants().filter_map(|tenant| tenant.deal.reserved_cards).map(|estimate| estimate.mean).sum();
    let unused_h = result.figures.fleet.capacity.reserved_unused.filter(|_| cards > 0.0)?.mean;
    let paid = tenants().map(|tenant| Some(tenant.deal.unused_commitment?.mean)).sum::<Option<f64>>();
    let paid = paid.map(|paid| format!(", and pay {} for those", cash(result, paid))).unwrap_or_default();
    let noun = if cards == 1.0 { "card" } else { "cards" };
    Some(format!(
        "Customers reserve {} {noun}. They leave {} card-hours unused{paid}.",
        number(cards),
        number(unused_h)
    ))
}

fn bad_month(result: &RunResult) -> Option<String> {
    let worst = result.figures.worst_month_profit?;
    let losing = result.figures.losing_month_share?;
    result.months.get(1).filter(|second| second.hours >= result.months[0].hours)?;
    let losses = if losing.mean > 0.0 { percent(losing.mean) } else { "none".to_owned() };
    let [mean, p05] = [worst.mean, worst.p05].map(|value| cash(result, value));
    Some(format!(
        "A run's worst month makes {mean}, and in one run of twenty {p05} or less. Of the months run, {losses} made a loss."
    ))
}

fn price_range(result: &RunResult) -> Option<String> {
    let response = result.price_response.as_ref()?;
    let missed = |is_adequate| if is_adequate == Some(false) { ", where the service falls short" } else { "" };
    let best = response.best_profit.map(|profit| {
        if response.best_scale >= 19.99 {
            return " Profit still rises at 20 times, where the scan stops.".to_owned();
        }
        let outcome = if profit.mean < 0.0 { "the smallest loss" } else { "the most profit" };
        let within = if response.market_scale.is_some() { "Against competitors" } else { "With no competitor" };
        format!(
            " {within}, {outcome} is {}, at {:.2} times{}.",
            cash(result, profit.mean.abs()),
            response.best_scale,
            missed(response.is_adequate_at_best)
        )
    });
    let range = match response.covers_from_scale.zip(response.covers_to_scale) {
        None => "no list price from 0.1 to 20 times today's covers the window's cost".to_owned(),
        Some((from, to)) => {
            let to = if to < 20.0 { format!(", up to {to:.2} times") } else { String::new() };
            format!(
                "list prices cover the window's cost from {from:.2} times today's{}{to}",
                missed(response.is_adequate_from)
            )
        }
    };
    Some(format!("Once demand has responded, {range}.{}", best.unwrap_or_default()))
}

/// The tariffs on which anything was sold.
fn tariffs_table(result: &RunResult) -> Table {
    let cash = |amount| cash(result, amount);
    let mut table = Table::new(&["Tariff", "Card-hours", "Revenue", "Paid an hour", "Discounts"]);
    for (name, tariff) in &result.figures.tariffs {
        let card_hours = mean(tariff.card_hours);
        if card_hours > 0.0 || mean(tariff.revenue) > 0.0 {
            table.row([
                short_name(name),
                number(card_hours),
                if_known(tariff.revenue, cash),
                if_known(tariff.revenue, |revenue| cash(revenue / card_hours)),
                unless_zero(tariff.discounts, cash),
            ]);
        }
    }
    table
}

fn tenants_table(result: &RunResult) -> Table {
    let cash = |amount| cash(result, amount);
    let header = ["Tenant", "Bill", "Margin", "Volume", "Reserved", "Covered", "Unused", "Spot", "Put off", "Lost"];
    let mut table = Table::new(&header);
    for (name, tenant) in &result.figures.tenants {
        let money = &tenant.deal;
        table.row([
            short_name(name),
            shown(tenant.revenue, cash),
            shown(money.margin, cash),
            unless_zero(money.volume_factor.filter(|factor| factor.mean != 1.0), |factor| format!("× {factor:.2}")),
            unless_zero(money.reserved_cards, number),
            unless_zero(money.coverage, percent),
            unless_zero(money.unused_commitment, cash),
            unless_zero(money.spot_share, percent),
            unless_zero(tenant.jobs.as_ref().and_then(|jobs| jobs.deferred_share), percent),
            unless_zero(money.customers_lost, number),
        ]);
    }
    table
}

fn customers_table(result: &RunResult) -> Table {
    let cash = |amount| cash(result, amount);
    let header =
        ["Tenant", "Customer", "Card-hours", "Reserved cards", "Covered", "Bill", "Discounts", "Unused commitment"];
    let mut table = Table::new(&header);
    let mut customers: Vec<_> = result.customers.iter().collect();
    customers.sort_descending(|customer| mean(customer.card_hours));
    for customer in customers.into_iter().take(MAX_ROWS) {
        let if_reserved = |text: String| if customer.reserved_cards > 0.0 { text } else { String::new() };
        table.row([
            name(&customer.tenant),
            customer.name.as_deref().map_or_else(|| customer.customer.to_string(), name),
            shown(customer.card_hours, number),
            if_reserved(number(customer.reserved_cards)),
            if_reserved(shown(customer.coverage, percent)),
            if_known(customer.bill, cash),
            if_known(customer.discounts, cash),
            if_reserved(if_known(customer.unused_commitment, cash)),
        ]);
    }
    table
}

/// Nothing, unless something was given off list.
fn revenue_chart(layout: Layout, result: &RunResult) -> Option<Chart> {
    let tariffs = result
        .figures
        .tariffs
        .iter()
        .map(|(name, tariff)| (name, mean(tariff.revenue), mean(tariff.discounts).max(0.0)));
    let tariffs: Vec<_> = tariffs.filter(|&(_, revenue, discounts)| revenue + discounts > 0.0).take(MAX_ROWS).collect();
    tariffs.iter().find(|&&(_, _, discounts)| discounts > 0.0)?;
    let mut chart =
        Chart::new(layout, "tariffs", "Revenue by tariff, and what the same use would have paid at list", "");
    chart.legend([(Sign::Block, BLUE, "Revenue"), (Sign::Block, AMBER, "Discounts")]);
    let title = format!("Over {}", horizon(result));
    let axis = Axis::from_zero(
        &title,
        Unit::Money,
        &result.scenario.business.currency,
        tariffs.iter().map(|&(_, revenue, discounts)| revenue + discounts),
    );
    let words: Vec<RowLabel> =
        tariffs.iter().map(|&(tariff, revenue, _)| RowLabel::new(tariff, cash(result, revenue))).collect();
    let rows = RowFrame::new(&mut chart, &words, axis);
    for (index, (_, revenue, discounts)) in tariffs.into_iter().enumerate() {
        rows.stack(&mut chart, index, [(revenue, BLUE), (discounts, AMBER)]);
    }
    Some(chart)
}

fn response_chart(layout: Layout, result: &RunResult) -> Option<Chart> {
    let response = result.price_response.as_ref()?;
    let ends = [response.covers_from_scale, response.covers_to_scale.filter(|&to| to < 20.0)];
    let marks = ends.into_iter().flatten().chain(response.market_scale).chain([1.0]);
    let reach = 1.7 * marks.fold(if ends[0].is_none() { response.best_scale } else { 0.0 }, f64::max);
    let points = response
        .points
        .iter()
        .filter(|point| point.scale <= reach)
        .map(|point| (point.scale, point.revenue - point.cost));
    let points: Vec<(f64, f64)> = points.collect();
    points.get(1)?;
    let note = "The line is a scan with a few runs at each price. The prices that cover cost are from all the runs.";
    let mut chart = Chart::new(layout, "price_response", "Profit against list prices, once demand has responded", note);
    let market = response.market_scale.filter(|&scale| scale <= points[points.len() - 1].0 && scale >= points[0].0);
    let mut legend = vec![(Sign::Line, BLUE, "Profit")];
    legend.extend(ends[0].map(|_| (Sign::Dot, GREEN, "Covers the window's cost")));
    legend.extend(market.map(|_| (Sign::Dashes, ALERT, "Competitors take demand from here")));
    let short: Vec<_> = response.points.iter().filter(|point| point.scale <= reach && !point.is_adequate).collect();
    legend.extend(short.first().map(|_| (Sign::Ring, BLUE, "Misses a service target, or its queue grows")));
    chart.legend(legend);
    let x = Axis::over("List prices, as a share of today's", Unit::Share, "", points.iter().map(|&(scale, _)| scale));
    let y = Axis::from_zero(
        &format!("Profit over {}", horizon(result)),
        Unit::Money,
        &result.scenario.business.currency,
        points.iter().map(|&(_, profit)| profit),
    );
    let plot = Plot::new(&mut chart, x, y, 200.0);
    plot.level(&mut chart, 0.0, MUTED);
    market.into_iter().for_each(|scale| plot.upright(&mut chart, scale, ALERT));
    chart.line(points.iter().map(|&(scale, profit)| plot.at(scale, profit)), BLUE, 2.0);
    short.into_iter().for_each(|point| chart.sign(plot.at(point.scale, point.revenue - point.cost), Sign::Ring, BLUE));
    ends.into_iter().flatten().for_each(|scale| chart.sign(plot.at(scale, 0.0), Sign::Dot, GREEN));
    Some(chart)
}
