//! The sections on money: how the price builds up, the price list, costs, and the spread of profit.

use indexmap::IndexMap;
use maud::{Markup, html};

use super::Report;
use crate::analysis::closeup::Histogram;
use crate::analysis::{Estimate, Sample};
use crate::report::deal::ListPrice;
use crate::report::format::{Unit, label, number, percent};
use crate::report::out::chart::colour::{ALERT, BLUE, INK, PAPER, SKY};
use crate::report::out::chart::{Axis, Chart, Plot, Row, Rows, Sign};
use crate::report::out::folder::Folder;
use crate::report::out::page::{Table, counted, interval, loss_chance, mean, name, shown, spread};
use crate::report::out::waterfall;

pub(super) const ESTIMATE_HEADER: [&str; 4] = ["", "Mean", "95% interval", "p05 to p95"];

pub(super) fn price(report: &Report<'_>, folder: &mut Folder<'_>) -> Markup {
    html! {
        h2 { "The price" }
        (folder.figure(build_up(report)))
        (prices(report))
        p.note {
            "The 95% interval is simulation noise, and more runs narrow it. The range from p05 to p95 holds nine runs "
            "in ten: it is the risk under these assumptions, and more runs do not narrow it."
        }
        h3 { "The price list that covers cost" }
        p.note { "For one slice for an hour, before any discount, if demand stays as it is at these prices." }
        (price_list(report))
    }
}

pub(super) fn cost_and_profit(
    report: &Report<'_>,
    samples: &IndexMap<String, Vec<Sample>>,
    folder: &mut Folder<'_>,
) -> Markup {
    let fleet = &report.result.figures.fleet;
    let mut table = Table::new(1, ESTIMATE_HEADER);
    table.row(cells(report, format!("Cost over {}", report.horizon()), fleet.cost.total));
    if fleet.profit.is_some() {
        table.row(cells(report, "Revenue".to_owned(), fleet.revenue));
        table.row(cells(report, "Profit".to_owned(), fleet.profit));
        let chance = loss_chance(fleet.loss_probability, report.runs());
        // Where all runs agree, the chance is already given as a bound.
        let mixed = fleet.loss_probability.filter(|it| it.mean > 0.0 && it.mean < 1.0);
        let noise = mixed.map(|it| interval(Some(it), percent)).unwrap_or_default();
        table.row([label("loss_probability"), chance, noise, String::new()]);
    }
    if mean(fleet.subsidy) > 0.0 {
        table.row(cells(report, "Subsidy, not counted in profit".to_owned(), fleet.subsidy));
    }
    html! {
        h2 { @if fleet.profit.is_some() { "Cost and profit" } @else { "Cost" } }
        (table)
        (folder.figure(costs(report)))
        (folder.figure(histogram(report, samples)))
    }
}

pub(super) fn cells(report: &Report<'_>, name: String, figure: Option<Estimate>) -> [String; 4] {
    let show = |value| report.money(value);
    [name, shown(figure, show), interval(figure, show), spread(figure, show)]
}

pub(super) fn build_up(report: &Report<'_>) -> Option<Chart> {
    let prices = &report.result.figures.fleet.break_even;
    let total = prices.per_card_hour.filter(|it| it.mean > 0.0)?.mean;
    let title = format!("How {} a card-hour becomes {}", report.money(mean(prices.parts.base)), report.money(total));
    let note = "The parts allocate cost; they are not savings. Removing one saves nothing unless the fleet then \
                shrinks, or serves work that it refused. Stranded capacity is empty, but in a shape that demand cannot use.";
    let mut chart = Chart::new("waterfall", &title, note);
    waterfall::draw(&mut chart, &waterfall::steps(&prices.parts), total, report.currency);
    Some(chart)
}

fn prices(report: &Report<'_>) -> Table {
    let (prices, business) = (&report.result.figures.fleet.break_even, &report.result.scenario.business);
    let differs = |figure| shown(figure, |it| report.money(it)) != shown(prices.per_card_hour, |it| report.money(it));
    let (useful, billed) = (prices.per_useful_card_hour, prices.per_billed_card_hour);
    let margin = format!("To ask per allocated card-hour, for a margin of {}", business.target_margin);
    let adjusted = format!("Per allocated card-hour, after {}", crate::text::in_words(business.adjustments()));
    let rows = [
        (
            ListPrice::of(report.result).is_some_and(|it| !it.is_scale),
            "List price of a whole card that covers cost",
            prices.list_per_card_hour,
        ),
        (true, "Break-even per allocated card-hour", prices.per_card_hour),
        (differs(useful), "Per useful card-hour, without start-up and lost work", useful),
        (differs(billed), "Per billed card-hour", billed),
        (!business.adjustments().is_empty(), &adjusted, prices.after_subsidy_per_card_hour),
        (business.target_margin.0 != 0.0, &margin, prices.asking_per_card_hour),
    ];
    let mut table = Table::new(1, ESTIMATE_HEADER);
    for (_, name, figure) in rows.into_iter().filter(|row| row.0) {
        table.row(cells(report, name.to_owned(), figure));
    }
    if let scale @ Some(_) = prices.list_scale {
        let name = "Share of list prices that covers cost".to_owned();
        table.row([name, shown(scale, percent), interval(scale, percent), spread(scale, percent)]);
    }
    table
}

fn price_list(report: &Report<'_>) -> Table {
    let header = ["Pool", "Profile", "Compute", "Memory", "Hours sold", "Break-even", "p05 to p95", "To ask", "List"];
    let (mut table, pools) = (Table::new(2, header), &report.result.figures.pools);
    let show = |value| report.money(value);
    let mut all = pools.values().flat_map(|pool| pool.price_list.values());
    let asks_more_or_less = all.any(|it| shown(it.asking_per_hour, show) != shown(it.break_even_per_hour, show));
    for (pool, figures) in pools {
        for (profile, price) in &figures.price_list {
            table.row([
                if pools.len() > 1 { name(pool) } else { String::new() },
                name(profile),
                percent(price.compute_share),
                percent(price.memory_share),
                shown(price.slice_hours, number),
                shown(price.break_even_per_hour, show),
                spread(price.break_even_per_hour, show),
                if asks_more_or_less { shown(price.asking_per_hour, show) } else { String::new() },
                price.list_price_per_hour.map(show).unwrap_or_default(),
            ]);
        }
    }
    table
}

/// Nothing, unless there are two kinds to compare.
fn costs(report: &Report<'_>) -> Option<Chart> {
    let cost = &report.result.figures.fleet.cost;
    let kinds = [
        ("Capital", cost.capital),
        ("Rent", cost.rent),
        ("Energy", cost.energy),
        ("Space", cost.space),
        ("Support", cost.support),
        ("Overhead", cost.overhead),
    ];
    let mut kinds: Vec<_> = kinds.into_iter().map(|(name, it)| (name, mean(it))).filter(|it| it.1 > 0.0).collect();
    kinds.sort_by(|a, b| b.1.total_cmp(&a.1));
    kinds.get(1)?;
    let share = |amount: f64| percent(amount / mean(cost.total));
    let title = format!("Cost by kind: {} is {} of it", kinds[0].0.to_lowercase(), share(kinds[0].1));
    let mut chart = Chart::new("costs", &title, "");
    let row = |&(name, amount): &(&str, f64)| Row::new(name, format!("{} ({})", report.money(amount), share(amount)));
    let axis = Axis::from_zero(&format!("Cost over {}", report.horizon()), Unit::Money, report.currency, [kinds[0].1]);
    let rows = Rows::new(&mut chart, &kinds.iter().map(row).collect::<Vec<_>>(), axis);
    for (index, (_, amount)) in kinds.iter().enumerate() {
        rows.bar(&mut chart, index, 0.0, *amount, BLUE);
    }
    Some(chart)
}

/// Of profit, or of the break-even where there is no list price. Nothing, if all runs gave the same.
fn histogram(report: &Report<'_>, samples: &IndexMap<String, Vec<Sample>>) -> Option<Chart> {
    let fleet = &report.result.figures.fleet;
    let (path, what, figure, across) = match fleet.profit {
        Some(profit) => ("profit", "profit", profit, format!("Profit over {}", report.horizon())),
        None => {
            let across = "Break-even per allocated card-hour".to_owned();
            ("break_even.per_card_hour", "the break-even", fleet.break_even.per_card_hour?, across)
        }
    };
    let values: Vec<f64> = samples.get(path)?.iter().filter_map(|sample| sample.value()).collect();
    let Histogram { from, step, counts } = Histogram::of(&values)?;
    let title = format!("The spread of {what} over {}", counted(values.len() as f64, "run"));
    let mut chart = Chart::new("spread", &title, "");
    let losses = (from < 0.0).then(|| (Sign::Block, ALERT, "Runs with a loss".to_owned()));
    let marks = [
        (Sign::Line, INK, format!("Mean, {}", report.money(figure.mean))),
        (Sign::Dashes, INK, format!("p05 and p95, {} and {}", report.money(figure.p05), report.money(figure.p95))),
    ];
    chart.legend(marks.into_iter().chain(losses));
    let x = Axis::over(&across, Unit::Money, report.currency, [from, from + step * counts.len() as f64, figure.mean]);
    let y = Axis::from_zero("Runs", Unit::Number, "", counts.iter().map(|&count| f64::from(count))).whole();
    let top = y.high;
    let plot = Plot::new(&mut chart, x, y, 160.0);
    for (index, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
        let left = from + step * index as f64;
        let (corner, foot) = (plot.at(left, count.into()), plot.at(left + step, 0.0));
        chart.block(corner, foot, if left + step / 2.0 < 0.0 { ALERT } else { SKY });
        chart.line([corner, (corner.0, foot.1)], PAPER, 1.0);
    }
    plot.upright(&mut chart, figure.p05, INK);
    plot.upright(&mut chart, figure.p95, INK);
    let summit = plot.at(figure.mean, top);
    chart.line([plot.at(figure.mean, 0.0), (summit.0, summit.1 - 6.0)], INK, 2.0);
    Some(chart)
}
