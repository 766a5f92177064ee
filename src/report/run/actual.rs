//! A real period beside its forecast.

use crate::analysis::bill::{Basis, Miss, Outturn, Variance};
use crate::analysis::figures::Unit;
use crate::report::chart::colour::{ALERT, BLUE, GREEN, INK, NAVY, SKY};
use crate::report::chart::{Axis, Chart, Layout, RowFrame, RowLabel, Sign};
use crate::report::document::{Document, Tone};
use crate::report::format::{UNDEFINED, change, figure, money, name, number, percent, range, unit};
use crate::report::table::Table;
use crate::scenario::Origin;

pub(super) fn section(document: &mut Document, variance: &Variance, currency: &str) {
    document.heading("Actual against forecast");
    document.finding("Actual", format!("{}, against {}", name(&variance.name), basis(variance)));
    let mut table = Table::new(&["", "Actual", "Forecast", "p05 to p95", "Difference", ""]).with_words_in([0, 5]);
    for (name, path, Outturn { actual, forecast }) in lines(variance) {
        let show = |value: f64| figure(path, currency, value);
        let Some(forecast) = forecast else {
            table.row([name, &show(actual), UNDEFINED, "", "", ""].map(String::from));
            continue;
        };
        let (reading, tone) = match forecast.is_within {
            true => ("within", Tone::Plain),
            false if actual > forecast.p95 => ("above", Tone::Bad),
            false => ("below", Tone::Bad),
        };
        let usual = range(show(forecast.p05), show(forecast.p95));
        let difference = change(path, currency, forecast.difference);
        table.toned_row(
            tone,
            [name.to_owned(), show(actual), show(forecast.mean), usual, difference, reading.to_owned()],
        );
    }
    document.table(table);
    document.finding("The miss", miss(variance, currency));
    if document.is_full() {
        document.chart(ranges(document.layout, variance, currency));
        document.chart(variance.miss.and_then(|miss| bridge(document.layout, variance, miss, currency)));
    }
}

/// Each figure, with its name and the path that gives its unit.
fn lines(variance: &Variance) -> [(&'static str, &'static str, Outturn); 4] {
    [
        ("Card-hours", "card_hours", variance.card_hours),
        ("Revenue", "revenue", variance.revenue),
        ("Cost", "cost.total", variance.cost),
        ("Profit", "profit", variance.profit),
    ]
}

/// How the forecast was brought to the period.
fn basis(variance: &Variance) -> String {
    let stretch = match variance.basis {
        Basis::Window => "the forecast's whole window".to_owned(),
        Basis::Months => "every full billing month of the forecast".to_owned(),
        Basis::Month { month } => format!("billing month {month} of the forecast"),
    };
    let period = number(variance.hours);
    if variance.scale == 1.0 {
        return format!("{stretch}, also {period} h");
    }
    format!(
        "{stretch}, scaled from {} h to {period} h ({})",
        number(variance.hours / variance.scale),
        percent(variance.scale)
    )
}

fn miss(variance: &Variance, currency: &str) -> String {
    let Some(miss) = variance.miss else {
        return "the miss in profit is unknown, since the scenario has no list price; set `price_per_card_hour`"
            .to_owned();
    };
    let [volume, price, cost] = [miss.volume, miss.price, miss.cost].map(|part| change("profit", currency, part));
    let side = if miss.total < 0.0 { "below" } else { "above" };
    let caveat = match variance.cost_origin {
        Origin::Measured => "",
        _ => ". The cost is the bill's, from its scenario's rates, and not from your accounts",
    };
    format!(
        "profit is {} {side} the forecast: {volume} from volume, {price} from price and {cost} from cost{caveat}",
        money(currency, miss.total.abs())
    )
}

/// Each figure on an axis of its own.
fn ranges(layout: Layout, variance: &Variance, currency: &str) -> Chart {
    let note = "If the forecast is sound, nine periods in ten fall in its range. The axes do not start at zero.";
    let mut chart = Chart::new(layout, "actual", "Where the real figures fell", note);
    chart.legend([
        (Sign::Block, SKY, "Forecast, p05 to p95"),
        (Sign::Line, NAVY, "Its mean"),
        (Sign::Target, ALERT, "Actual"),
    ]);
    let all = lines(variance).map(|(name, path, outturn)| RowLabel::new(name, figure(path, currency, outturn.actual)));
    for ((_, path, outturn), words) in lines(variance).into_iter().zip(all.chunks(1)) {
        let Some(forecast) = outturn.forecast else { continue };
        let axis = Axis::over("", unit(path), currency, [forecast.p05, forecast.p95, forecast.mean, outturn.actual]);
        let rows = RowFrame::among(&mut chart, words, axis, &all);
        rows.bar(&mut chart, 0, forecast.p05, forecast.p95, SKY);
        let (x, y) = rows.at(0, forecast.mean);
        chart.line([(x, y - 12.0), (x, y + 12.0)], NAVY, 2.5);
        chart.sign(rows.at(0, outturn.actual), Sign::Target, ALERT);
        chart.bottom += 6.0;
    }
    chart
}

/// From the forecast's profit to the real one.
fn bridge(layout: Layout, variance: &Variance, miss: Miss, currency: &str) -> Option<Chart> {
    let expected = variance.profit.forecast?.mean;
    let real = variance.profit.actual;
    let note = "Volume is the change in card-hours, at the revenue that the forecast expected of each. Price is the rest \
                of the change in revenue. Cost is all of the change in cost, with the energy of any further work.";
    let mut chart = Chart::new(layout, "miss", "From the forecast's profit to the real one", note);
    let parts = [("Volume", miss.volume), ("Price", miss.price), ("Cost", miss.cost)];
    let total = |name: &str, value: f64| RowLabel::new(name, money(currency, value)).bold(true);
    let steps = parts.map(|(name, part)| RowLabel::new(name, change("profit", currency, part)));
    let words = [&[total("Forecast", expected)], &steps[..], &[total("Actual", real)]].concat();
    let reached = [expected, expected + miss.volume, expected + miss.volume + miss.price, real];
    let rows = RowFrame::new(
        &mut chart,
        &words,
        Axis::from_zero("Profit, before any subsidy", Unit::Money, currency, reached),
    );
    rows.bar(&mut chart, 0, 0.0, expected, BLUE);
    for (index, step) in reached.windows(2).enumerate() {
        rows.bar(&mut chart, index + 1, step[0], step[1], if step[1] < step[0] { ALERT } else { GREEN });
    }
    rows.bar(&mut chart, reached.len(), 0.0, real, NAVY);
    for (index, value) in reached.into_iter().enumerate() {
        rows.link_to_next(&mut chart, index, value);
    }
    rows.upright(&mut chart, 0.0, INK);
    Some(chart)
}
