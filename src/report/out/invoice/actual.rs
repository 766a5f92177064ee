//! A real period against its forecast, on the page of a run.

use maud::{Markup, html};

use crate::analysis::bill::{Miss, Variance};
use crate::report::format::{Unit, figure, money, unit};
use crate::report::out::chart::colour::{ALERT, BLUE, GREEN, INK, MUTED, NAVY, SKY};
use crate::report::out::chart::{Axis, Chart, Row, Rows, Sign};
use crate::report::out::folder::Folder;
use crate::report::out::page::{Table, Tone, name};
use crate::report::terminal::actual::{COLUMNS, basis, cells, lines, miss};
use crate::report::verdict::change;

pub(in crate::report::out) fn section(variance: &Variance, currency: &str, folder: &mut Folder<'_>) -> Markup {
    let mut table = Table::new(1, COLUMNS);
    for line in lines(variance) {
        let is_outside = line.2.forecast.is_some_and(|it| !it.is_within);
        table.toned_row(if is_outside { Tone::Bad } else { Tone::Plain }, cells(line, currency));
    }
    html! {
        h2 { "Actual against forecast" }
        p { (name(&variance.name)) " is set against " (basis(variance)) "." }
        p { (super::sentence(miss(variance, currency))) }
        (table)
        (folder.figure(ranges(variance, currency)))
        (folder.figure(variance.miss.and_then(|miss| bridge(variance, miss, currency))))
    }
}

/// Each figure on an axis of its own.
fn ranges(variance: &Variance, currency: &str) -> Chart {
    let note = "If the forecast is sound, nine periods in ten fall in its range. The axes do not start at zero.";
    let mut chart = Chart::new("actual", "Where the real figures fell", note);
    chart.legend([
        (Sign::Block, SKY, "Forecast, p05 to p95"),
        (Sign::Line, NAVY, "Its mean"),
        (Sign::Target, ALERT, "Actual"),
    ]);
    let all = lines(variance).map(|(name, path, it)| Row::new(name, figure(path, currency, it.actual)));
    for ((_, path, outturn), words) in lines(variance).into_iter().zip(all.chunks(1)) {
        let Some(it) = outturn.forecast else { continue };
        let axis = Axis::over("", unit(path), currency, [it.p05, it.p95, it.mean, outturn.actual]);
        let rows = Rows::among(&mut chart, words, axis, &all);
        rows.bar(&mut chart, 0, it.p05, it.p95, SKY);
        let (x, y) = rows.at(0, it.mean);
        chart.line([(x, y - 12.0), (x, y + 12.0)], NAVY, 2.5);
        chart.sign(rows.at(0, outturn.actual), Sign::Target, ALERT);
        chart.bottom += 6.0;
    }
    chart
}

/// From the forecast's profit to the real one.
fn bridge(variance: &Variance, miss: Miss, currency: &str) -> Option<Chart> {
    let (expected, real) = (variance.profit.forecast?.mean, variance.profit.actual);
    let note = "Volume is the change in card-hours, at the revenue that the forecast expected of each. Price is the rest \
                of the change in revenue. Cost is all of the change in cost, with the energy of any further work.";
    let mut chart = Chart::new("miss", "From the forecast's profit to the real one", note);
    let parts = [("Volume", miss.volume), ("Price", miss.price), ("Cost", miss.cost)];
    let total = |name: &str, value: f64| Row::new(name, money(currency, value)).bold(true);
    let steps = parts.map(|(name, part)| Row::new(name, change("profit", currency, part)));
    let words = [&[total("Forecast", expected)], &steps[..], &[total("Actual", real)]].concat();
    let reached = [expected, expected + miss.volume, expected + miss.volume + miss.price, real];
    let rows =
        Rows::new(&mut chart, &words, Axis::from_zero("Profit, before any subsidy", Unit::Money, currency, reached));
    rows.bar(&mut chart, 0, 0.0, expected, BLUE);
    for (index, step) in reached.windows(2).enumerate() {
        rows.bar(&mut chart, index + 1, step[0], step[1], if step[1] < step[0] { ALERT } else { GREEN });
    }
    rows.bar(&mut chart, reached.len(), 0.0, real, NAVY);
    for (index, value) in reached.into_iter().enumerate() {
        let (x, y) = rows.at(index, value);
        chart.line([(x, y - 9.0), (x, y + Rows::HEIGHT + 9.0)], MUTED, 0.6);
    }
    rows.upright(&mut chart, 0.0, INK);
    Some(chart)
}
