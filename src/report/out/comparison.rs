//! The files of a comparison: paired differences, with the real ones told apart from noise.

use std::io;

use maud::html;

use super::chart::colour::{BLUE, INK, MUTED};
use super::chart::{Axis, Chart, Pen, Row, Rows, Sign};
use super::folder::Folder;
use super::page::{self, Heading, Table, Tone, counted, interval, name, shown, spread};
use super::sheet::{ESTIMATE, Sheet};
use super::{assumptions, service};
use crate::analysis::{Comparison, Difference, RunResult, Variant};
use crate::app::destination::Destination;
use crate::error::Result;
use crate::report::format::{figure, label, money, number, unit};
use crate::report::terminal::origins::inputs_of;
use crate::report::verdict::{change, verdict};
use crate::text::{printable, shortened};

/// What it may write, beside the result and the page.
pub(crate) const COMPARISON_FILES: &[&str] = &["differences.csv", "differences.svg", "service_differences.svg"];
/// In one chart. The tables list all.
const MAX_PANELS: usize = 10;

/// Writes the result, every paired difference, their charts and their page.
pub(crate) fn write_comparison(destination: &mut Destination, comparison: &Comparison) -> Result<()> {
    let mut folder = Folder::open(destination, comparison)?;
    folder.csv("differences.csv", |sheet| differences(sheet, comparison))?;
    folder.label_assumptions(comparison.variants.iter().filter_map(|variant| variant.result.as_ref()))?;
    let (base, others) = (&comparison.variants[0], &comparison.variants[1..]);
    let runs: Vec<(&str, &RunResult)> =
        comparison.variants.iter().filter_map(|it| Some((it.name.as_str(), it.result.as_ref()?))).collect();
    let (of_tenants, of_fleet): (Vec<_>, Vec<_>) = comparison.show.iter().partition(|it| it.starts_with("tenants."));
    let verdicts = others.iter().map(|it| format!("{}: {}", name(&it.name), shortened(&verdict(comparison, it), 900)));
    let body = html! {
        (page::alarms(&comparison.warnings))
        (prices(comparison))
        (page::findings(&verdicts.collect::<Vec<_>>()))
        @if !comparison.show.is_empty() {
            h2 { "Differences from the base" }
            p.note {
                "Each run of a variant meets the same random numbers as a run of the base, and is set against it. A "
                "difference is called real if its 95% interval leaves out zero. Real need not mean large, and about "
                "one in twenty differences that are only noise will pass."
            }
            (folder.figure(chart(comparison, "differences", "Change in price, money and use", &of_fleet)))
            (folder.figure(chart(comparison, "service_differences", "Change in service", &of_tenants)))
            @for variant in others {
                @if let Some(table) = details(comparison, variant, ["Base", "Variant"]) { h3 { (name(&variant.name)) } (table) }
            }
        }
        (page::warnings(comparison.warnings.iter().chain(runs.iter().flat_map(|(_, run)| &run.warnings))))
        (assumptions::origins(&inputs_of(runs.iter().map(|(_, run)| *run))))
        @if let Some(run) = &base.result {
            h2 { "What the variants change" }
            (assumptions::changes(&runs.iter().map(|(name, run)| (*name, &run.scenario)).collect::<Vec<_>>()))
            (assumptions::of_scenario(&run.scenario, "the base's scenario"))
        }
    };
    let about = format!(
        "{} against the base{}{}.",
        counted(others.len() as f64, "variant"),
        base.result.as_ref().map(|run| format!(", in {}", super::run::window(run))).unwrap_or_default(),
        if comparison.equal_service { ", each first sized for its targets" } else { "" }
    );
    folder.finish(&Heading { kind: "Comparison", title: &base.name, about }, &body)
}

fn currency(comparison: &Comparison) -> &str {
    comparison.variants[0].result.as_ref().map_or("", |run| &run.scenario.business.currency)
}

fn differences(sheet: &mut Sheet<'_>, comparison: &Comparison) -> io::Result<()> {
    sheet.header(["base", "variant", "figure"].into_iter().chain(ESTIMATE).chain(["is_real"]))?;
    for variant in &comparison.variants {
        for (path, difference) in &variant.differences {
            sheet.text(&comparison.variants[0].name).text(&variant.name).text(path);
            sheet.estimate(Some(difference.estimate)).flag(difference.is_real).end_row()?;
        }
    }
    Ok(())
}

/// Each variant's price, beside the service that it buys.
fn prices(comparison: &Comparison) -> Table {
    // Discounts leave the cost of a card-hour alone, so under tariffs the list price tells the variants apart.
    let by_list = comparison.show.iter().any(|path| path == "break_even.list_per_card_hour");
    let heading = if by_list { "List price to break even" } else { "Break-even" };
    let mut table = Table::new(1, ["", "Nodes", heading, "95% interval", "p05 to p95", "Service"]);
    for (index, variant) in comparison.variants.iter().enumerate() {
        let name = format!("{}{}", name(&variant.name), if index == 0 { " (base)" } else { "" });
        let Some(run) = &variant.result else {
            let cells = [name.as_str(), "", "", "", "", "No fleet meets the targets"];
            table.toned_row(Tone::Bad, cells.map(str::to_owned));
            continue;
        };
        let (fleet, show) = (&run.figures.fleet, |value| money(&run.scenario.business.currency, value));
        let price = if by_list { fleet.break_even.list_per_card_hour } else { fleet.break_even.per_card_hour };
        let (service, tone) = service::verdict(run);
        let prices = [shown(price, show), interval(price, show), spread(price, show)];
        table.toned_row(tone, [name, shown(fleet.nodes, number)].into_iter().chain(prices).chain([service.to_owned()]));
    }
    table
}

pub(super) fn reading(difference: &Difference) -> &'static str {
    match difference.is_real {
        true => "real",
        false if difference.estimate.low == difference.estimate.high => "same",
        false => "noise",
    }
}

/// Each shown figure of the base and of `variant`, under the headings `sides`.
pub(super) fn details(comparison: &Comparison, variant: &Variant, sides: [&str; 2]) -> Option<Table> {
    let (before, after) = (comparison.variants[0].result.as_ref()?, variant.result.as_ref()?);
    let mut table = Table::new(1, ["", sides[0], sides[1], "Change", "95% interval", ""]);
    let currency = currency(comparison);
    let values = [before, after].map(|run| run.figures_at(&comparison.show));
    for (index, path) in comparison.show.iter().enumerate() {
        let Some(difference) = variant.differences.get(path) else { continue };
        let [before, after] = [0, 1].map(|side| shown(values[side][index], |it| figure(path, currency, it)));
        let step = |value| change(path, currency, value);
        let noise = interval(Some(difference.estimate), step).replace("± +", "± ");
        let name = printable(&shortened(&label(path), 80));
        table.row([name, before, after, step(difference.estimate.mean), noise, reading(difference).to_owned()]);
    }
    Some(table)
}

/// A panel for each figure that moved, since each has its own unit.
fn chart(comparison: &Comparison, file: &str, title: &str, paths: &[&String]) -> Option<Chart> {
    let currency = currency(comparison);
    let panels = paths.iter().map(|&path| {
        let found = comparison.variants.iter().filter_map(|it| Some((&it.name, it.differences.get(path)?)));
        let row = |(variant, it): (&String, &Difference)| {
            (Row::new(variant, change(path, currency, it.estimate.mean)).remark(reading(it)), *it)
        };
        (path, found.map(row).unzip::<_, _, Vec<Row>, Vec<Difference>>())
    });
    let mut panels: Vec<_> = panels.filter(|(_, (_, found))| found.iter().any(|it| reading(it) != "same")).collect();
    panels.first()?;
    let mut note =
        format!("Each variant less the base, {}, with its 95% interval.", name(&comparison.variants[0].name));
    if panels.len() > MAX_PANELS {
        note += &format!(" These are {MAX_PANELS} of the {} figures that moved, real changes first.", panels.len());
        panels.sort_by_key(|(_, (_, found))| !found.iter().any(|it| it.is_real));
        panels.truncate(MAX_PANELS);
    }
    let mut chart = Chart::new(file, title, &note);
    chart.legend([(Sign::Dot, BLUE, "Real"), (Sign::Ring, MUTED, "Within simulation noise")]);
    let all: Vec<Row> = panels.iter().flat_map(|(_, (words, _))| words.clone()).collect();
    for (path, (words, found)) in &panels {
        chart.bottom += 8.0;
        chart.paragraph(&shortened(&label(path), 80), Pen::LABEL.bold(true));
        let ends = found.iter().flat_map(|it| [it.estimate.low, it.estimate.high]);
        let rows = Rows::among(&mut chart, words, Axis::around_zero("", unit(path), currency, ends), &all);
        rows.upright(&mut chart, 0.0, INK);
        for (index, it) in found.iter().enumerate() {
            let (sign, colour) = if it.is_real { (Sign::Dot, BLUE) } else { (Sign::Ring, MUTED) };
            rows.interval(&mut chart, index, it.estimate, sign, colour);
        }
    }
    Some(chart)
}
