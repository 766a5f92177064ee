//! The files of a buyer's comparison.

mod charts;
pub(crate) mod words;

use std::collections::BTreeSet;
use std::io;

use maud::html;

use super::folder::Folder;
use super::page::{self, Heading, Table, Tone};
use super::sheet::Sheet;
use crate::analysis::buy::{Part, Verdict};
use crate::app::destination::Destination;
use crate::error::Result;
use crate::text::printable;
use words::Words;

/// What it may write, beside the result and the page.
pub(crate) const TOKENS_FILES: &[&str] =
    &["options.csv", "volumes.csv", "map.csv", "inputs.csv", "options.svg", "volumes.svg", "map.svg"];

/// Writes the result, its tables, its charts and their page.
pub(crate) fn write_tokens(destination: &mut Destination, verdict: &Verdict) -> Result<()> {
    let (mut folder, words) = (Folder::open(destination, verdict)?, Words(verdict));
    folder.csv("options.csv", |sheet| options(sheet, verdict))?;
    folder.csv("volumes.csv", |sheet| volumes(sheet, verdict))?;
    folder.csv("map.csv", |sheet| map(sheet, verdict))?;
    folder.csv("inputs.csv", |sheet| inputs(sheet, verdict))?;
    let mut methods = Table::new(3, ["Option", "Parts", "Method"]);
    for (key, quote) in &verdict.options {
        methods.row([words.name(key), words.parts(quote), quote.method.clone()]);
    }
    let mut what_ifs = Table::new(2, ["If", "The cheapest would be", "A month"]);
    for it in &verdict.what_ifs {
        what_ifs.row([it.change.clone(), words.name(&it.cheapest), words.cash(it.monthly)]);
    }
    let mut sources = Table::new(4, ["Input", "Value", "Basis", "Source"]);
    for (key, it) in &verdict.inputs {
        let about: Vec<String> =
            [words::origin(it)].into_iter().filter(|it| !it.is_empty()).chain(it.note.clone()).collect();
        sources.row([printable(key), words::value(it), it.basis.to_string(), printable(&about.join(". "))]);
    }
    let body = html! {
        @if let Some(key) = &verdict.cheapest {
            @let quote = &verdict.options[key];
            @let unit = format!("{} for {}", words.cash(quote.monthly / words.unit().1), words.unit().0);
            div.tiles {
                (page::tile("The cheapest option", &words.name(key), Tone::Plain, &[words.runner_up()]))
                (page::tile("What it costs a month", &words.cash(quote.monthly), Tone::Plain, &[unit]))
            }
        }
        (page::alarms(&verdict.warnings))
        (folder.figure(charts::bills(verdict)))
        (table(words.options()))
        h2 { "Findings" }
        ul { @for (label, text) in words.findings() { li { @if !label.is_empty() { strong { (label) ":" } " " } (text) } } }
        (table(words.break_evens()))
        h2 { "Where the answer changes" }
        (folder.figure(charts::map(verdict)))
        (folder.figure(charts::curves(verdict)))
        (what_ifs)
        h2 { "How each was costed" }
        (methods)
        (page::warnings(&verdict.warnings))
        h2 { "Inputs" }
        p { (words.inputs()) " Published figures age quickly, so put in your own before you quote a result." }
        (sources)
    };
    folder.finish(&Heading { kind: "Token costs", title: &verdict.name, about: words.traffic() + "." }, &body)
}

/// The first row is its header.
fn table(rows: Vec<Vec<String>>) -> Table {
    let mut rows = rows.into_iter();
    let mut table = Table::new(1, rows.next().unwrap_or_default());
    rows.for_each(|row| table.row(row));
    table
}

fn options(sheet: &mut Sheet<'_>, verdict: &Verdict) -> io::Result<()> {
    let parts: BTreeSet<Part> = verdict.options.values().flat_map(|it| it.parts.keys().copied()).collect();
    let first = [
        "option",
        "cheapest",
        "ruled_out",
        "monthly",
        "per_request",
        "per_million_output",
        "servers",
        "utilization",
        "beats_apis_from",
    ];
    let keys = parts.iter().map(|part| format!("parts.{}", serde_json::json!(part).as_str().unwrap_or_default()));
    sheet.header(first.map(String::from).into_iter().chain(keys))?;
    verdict.options.iter().try_for_each(|(key, it)| {
        sheet.text(key).flag(verdict.cheapest.as_ref() == Some(key)).text(&it.ruled_out.join("; "));
        sheet.numbers([it.monthly, it.per_request, it.per_million_output]).numbers([
            it.servers,
            it.utilization,
            it.beats_apis_from,
        ]);
        sheet.numbers(parts.iter().map(|part| *it.parts.get(part).unwrap_or(&0.0))).end_row()
    })
}

fn volumes(sheet: &mut Sheet<'_>, verdict: &Verdict) -> io::Result<()> {
    let curves = &verdict.curves;
    sheet.text("output_per_month").header(curves.monthly.keys())?;
    let mut rows = curves.output_per_month.iter().enumerate();
    rows.try_for_each(|(at, &output)| sheet.number(output).numbers(curves.monthly.values().map(|it| it[at])).end_row())
}

fn map(sheet: &mut Sheet<'_>, verdict: &Verdict) -> io::Result<()> {
    sheet.header(["peak_to_mean", "output_per_month", "cheapest"])?;
    for (&peak, row) in verdict.map.peak_to_mean.iter().zip(&verdict.map.cheapest) {
        for (&output, key) in verdict.map.output_per_month.iter().zip(row) {
            sheet.numbers([peak, output]).text(key.as_deref().unwrap_or_default()).end_row()?;
        }
    }
    Ok(())
}

fn inputs(sheet: &mut Sheet<'_>, verdict: &Verdict) -> io::Result<()> {
    sheet.header(["input", "value", "basis", "date", "source", "note"])?;
    verdict.inputs.iter().try_for_each(|(key, it)| {
        match it.value.as_f64() {
            Some(number) => sheet.text(key).number(number),
            None => sheet.text(key).text(&words::value(it)),
        };
        sheet
            .text(&it.basis.to_string())
            .header([&it.date, &it.source, &it.note].map(|it| it.as_deref().unwrap_or_default()))
    })
}
