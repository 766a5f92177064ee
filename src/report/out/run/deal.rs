//! The sections on tariffs: who pays what, how profit answers the price, and the months and years ahead.

use maud::{Markup, html};

use super::Report;
use super::money::{ESTIMATE_HEADER, cells};
use crate::analysis::Estimate;
use crate::report::deal::{TARIFF_COLUMNS, TENANT_COLUMNS, tariff_rows, tenant_rows};
use crate::report::format::{Unit, figure, label, number, percent};
use crate::report::out::chart::colour::{ALERT, AMBER, BLUE, GREEN, INK, MUTED, SKY};
use crate::report::out::chart::{Axis, Chart, Plot, Row, Rows, Sign};
use crate::report::out::folder::Folder;
use crate::report::out::page::{Table, interval, mean, name, shown, spread};

/// In a chart or a table of the page. The files have them all.
const MAX_ROWS: usize = 12;

pub(super) fn tariffs(report: &Report<'_>, folder: &mut Folder<'_>) -> Markup {
    let result = report.result;
    if result.customers.is_empty() && result.assumed_behaviour.is_empty() {
        return html!();
    }
    let (mut by_tariff, mut by_tenant) = (Table::new(1, TARIFF_COLUMNS), Table::new(1, TENANT_COLUMNS));
    tariff_rows(result).into_iter().for_each(|row| by_tariff.row(row));
    tenant_rows(result).into_iter().for_each(|row| by_tenant.row(row));
    html! {
        h2 { "Tariffs and customers" }
        (by_tariff)
        (folder.figure(revenue(report)))
        (by_tenant)
        p.note {
            "A margin is the bill less a share of cost, by the cards held or reserved; it is not what would be lost "
            "without the tenant. Volume is its answer to the price. Reserved is in cards, covered is the share of its use "
            "that they paid for, and unused is what it paid for the rest. Lost counts customers."
        }
        @if let Some(effect) = &result.discount_effect {
            h3 { "Against selling all at list" }
            @let rows = [
                ("Given to demand that would have come anyway", effect.given_away),
                ("Revenue from demand won or kept", effect.won_or_kept),
                ("Gain in profit", effect.profit_gain),
            ];
            (table(rows.map(|(name, it)| cells(report, name.to_owned(), it))))
        }
        (folder.figure(response(report)))
        @if !result.customers.is_empty() {
            h3 { "The largest customers" }
            (customers(report))
        }
    }
}

pub(super) fn over_time(report: &Report<'_>, folder: &mut Folder<'_>) -> Markup {
    let months = folder.figure(months(report));
    let Some(life) = &report.result.figures.lifetime else { return months };
    let rows = [
        ("npv", life.npv),
        ("irr", life.irr),
        ("payback_months", life.payback_months),
        (
            "payback_probability",
            life.payback_probability.filter(|it| it.mean < 1.0).map(|it| Estimate { p05: it.mean, p95: it.mean, ..it }),
        ),
        ("zero_npv_scale", life.zero_npv_scale),
        ("first_year_price_per_card_hour", life.first_year_price_per_card_hour),
    ];
    let rows = rows.into_iter().filter(|row| row.1.is_some()).map(|(key, it)| {
        let path = format!("lifetime.{key}");
        let show = |value| figure(&path, report.currency, value);
        let is_mean = key.ends_with("_hour") && report.result.scenario.pools.len() > 1;
        [
            label(&path) + if is_mean { ", as a mean over pools" } else { "" },
            shown(it, show),
            interval(it, show),
            spread(it, show),
        ]
    });
    html! {
        (months)
        h3 { "Over the hardware's life" }
        (table(rows))
        p.note {
            "The hardware is bought as the window opens, and later months repeat the window's demand "
            @if report.result.scenario.market.is_some() { "at the prices that the market is assumed to have then." }
            @else { "at today's prices, which flatters it if prices fall. A " code { "[market]" } " table moves them." }
        }
    }
}

pub(super) fn table(rows: impl IntoIterator<Item = [String; 4]>) -> Table {
    let mut table = Table::new(1, ESTIMATE_HEADER);
    rows.into_iter().for_each(|row| table.row(row));
    table
}

fn customers(report: &Report<'_>) -> Table {
    let header =
        ["Tenant", "Customer", "Card-hours", "Reserved cards", "Covered", "Bill", "Discounts", "Unused commitment"];
    let (mut table, mut all) = (Table::new(1, header), report.result.customers.iter().collect::<Vec<_>>());
    all.sort_by(|a, b| mean(b.card_hours).total_cmp(&mean(a.card_hours)));
    let cash = |figure: Option<Estimate>| figure.map(|it| report.money(it.mean)).unwrap_or_default();
    for it in all.into_iter().take(MAX_ROWS) {
        let if_reserved = |text: String| if it.reserved_cards > 0.0 { text } else { String::new() };
        table.row([
            name(&it.tenant),
            it.name.as_deref().map_or_else(|| it.customer.to_string(), name),
            shown(it.card_hours, number),
            if_reserved(number(it.reserved_cards)),
            if_reserved(shown(it.coverage, percent)),
            cash(it.bill),
            cash(it.discounts),
            if_reserved(cash(it.unused_commitment)),
        ]);
    }
    table
}

/// Nothing, unless something was given off list.
fn revenue(report: &Report<'_>) -> Option<Chart> {
    let tariffs =
        report.result.figures.tariffs.iter().map(|(name, it)| (name, mean(it.revenue), mean(it.discounts).max(0.0)));
    let tariffs: Vec<_> = tariffs.filter(|it| it.1 + it.2 > 0.0).take(MAX_ROWS).collect();
    tariffs.iter().find(|it| it.2 > 0.0)?;
    let mut chart = Chart::new("tariffs", "Revenue by tariff, and what the same use would have paid at list", "");
    chart.legend([(Sign::Block, BLUE, "Revenue"), (Sign::Block, AMBER, "Discounts")]);
    let title = format!("Over {}", report.horizon());
    let axis = Axis::from_zero(&title, Unit::Money, report.currency, tariffs.iter().map(|it| it.1 + it.2));
    let words: Vec<Row> = tariffs.iter().map(|it| Row::new(it.0, report.money(it.1))).collect();
    let rows = Rows::new(&mut chart, &words, axis);
    for (index, (_, revenue, discounts)) in tariffs.into_iter().enumerate() {
        rows.stack(&mut chart, index, [(revenue, BLUE), (discounts, AMBER)]);
    }
    Some(chart)
}

fn response(report: &Report<'_>) -> Option<Chart> {
    let response = report.result.price_response.as_ref()?;
    let ends = [response.covers_from_scale, response.covers_to_scale.filter(|&to| to < 20.0)];
    let marks = ends.into_iter().flatten().chain(response.market_scale).chain([1.0]);
    let reach = 1.7 * marks.fold(if ends[0].is_none() { response.best_scale } else { 0.0 }, f64::max);
    let points = response.points.iter().filter(|it| it.scale <= reach).map(|it| (it.scale, it.revenue - it.cost));
    let points: Vec<(f64, f64)> = points.collect();
    points.get(1)?;
    let note = "The line is a scan with a few runs at each price. The prices that break even are from all the runs.";
    let mut chart = Chart::new("price_response", "Profit against list prices, once demand answers them", note);
    let market = response.market_scale.filter(|&scale| scale <= points[points.len() - 1].0 && scale >= points[0].0);
    let mut legend = vec![(Sign::Line, BLUE, "Profit")];
    legend.extend(ends[0].map(|_| (Sign::Dot, GREEN, "Breaks even")));
    legend.extend(market.map(|_| (Sign::Dashes, ALERT, "The most that the market bears")));
    let short: Vec<_> = response.points.iter().filter(|it| it.scale <= reach && !it.is_adequate).collect();
    legend.extend(short.first().map(|_| (Sign::Ring, BLUE, "Misses a service target, or its queue grows")));
    chart.legend(legend);
    let x = Axis::over("List prices, as a share of today's", Unit::Share, "", points.iter().map(|it| it.0));
    let y = Axis::from_zero(
        &format!("Profit over {}", report.horizon()),
        Unit::Money,
        report.currency,
        points.iter().map(|it| it.1),
    );
    let plot = Plot::new(&mut chart, x, y, 200.0);
    plot.level(&mut chart, 0.0, MUTED);
    market.into_iter().for_each(|scale| plot.upright(&mut chart, scale, ALERT));
    chart.line(points.iter().map(|it| plot.at(it.0, it.1)), BLUE, 2.0);
    short.into_iter().for_each(|it| chart.sign(plot.at(it.scale, it.revenue - it.cost), Sign::Ring, BLUE));
    ends.into_iter().flatten().for_each(|scale| chart.sign(plot.at(scale, 0.0), Sign::Dot, GREEN));
    Some(chart)
}

/// Nothing, unless there are three full months.
fn months(report: &Report<'_>) -> Option<Chart> {
    let all = &report.result.months;
    let full = all.iter().filter(|it| it.hours >= all[0].hours).map(|it| Some((it.month as f64, it.profit?)));
    let full: Vec<(f64, Estimate)> = full.collect::<Option<_>>()?;
    full.get(2)?;
    let mut chart = Chart::new("months", "Profit month by month", "");
    chart.legend([(Sign::Line, INK, "Mean"), (Sign::Block, SKY, "Nine runs in ten")]);
    let x = Axis::over("Billing month", Unit::Number, "", full.iter().map(|it| it.0)).whole();
    let y = Axis::from_zero(
        "Profit",
        Unit::Money,
        report.currency,
        full.iter().flat_map(|it| [it.1.p05, it.1.p95, it.1.mean]),
    );
    let plot = Plot::new(&mut chart, x, y, 180.0);
    let edge = |of: fn(Estimate) -> f64| full.iter().map(|it| plot.at(it.0, of(it.1))).collect::<Vec<_>>();
    chart.area(edge(|it| it.p05).into_iter().chain(edge(|it| it.p95).into_iter().rev()), SKY, 0.6);
    plot.level(&mut chart, 0.0, MUTED);
    chart.line(edge(|it| it.mean), INK, 2.0);
    Some(chart)
}
