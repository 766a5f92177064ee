//! The files of a fit: its table, a scenario around it, and how it compares with the data.

mod charts;

use std::io;

use maud::html;

use super::folder::Folder;
use super::page::{self, Heading, Table, Tone};
use super::sheet::Sheet;
use crate::analysis::fit::{Curve, FitResult};
use crate::app::destination::Destination;
use crate::error::Result;
use crate::report::terminal::fit as words;

/// What it may write, beside the result and the page.
pub(crate) fn files() -> Vec<String> {
    let of_charts = charts::FILES.iter().flat_map(|name| ["csv", "svg"].map(|kind| format!("{name}.{kind}")));
    ["table.toml", "scenario.toml", "checks.csv"].map(str::to_owned).into_iter().chain(of_charts).collect()
}

pub(crate) fn write_fit(destination: &mut Destination, result: &FitResult) -> Result<()> {
    let mut folder = Folder::open(destination, result)?;
    folder.text("table.toml", &words::fit(result))?;
    folder.text("scenario.toml", &result.scenario_text)?;
    folder.csv("checks.csv", |sheet| checks(sheet, result))?;
    for curve in &result.curves {
        folder.csv(&format!("{}.csv", charts::labels(curve.view).file), |sheet| points(sheet, curve))?;
    }
    let mut table = Table::new(1, words::HEADINGS);
    for (figure, check) in &result.checks {
        table.toned_row(tone(check.holds), words::cells(*figure, check));
    }
    let judged: Vec<bool> = result.checks.values().filter_map(|check| check.holds).collect();
    let verdict = format!("{} of {}", judged.iter().filter(|holds| **holds).count(), judged.len());
    let body = html! {
        div.tiles { (page::tile("Figures on which the fit is close to the data", &verdict, tone(result.holds), &[])) }
        (page::alarms(&result.warnings))
        p { (words::method(result)) " The fit was chosen to match these figures, so they show that it describes the data, and not that it foretells other weeks." }
        (table)
        @if let Some(fleet) = words::fleet(result) { p.note { (fleet) } }
        h2 { "The fit against the data" }
        @for curve in &result.curves { (folder.figure(charts::chart(curve))) }
        (page::warnings(&result.warnings))
        h2 { "The fitted table" }
        p { "It is in " code { "table.toml" } ". In " code { "scenario.toml" } " it stands in a whole scenario, whose other inputs are assumptions." }
        pre style="white-space: pre-wrap; font-size: 0.8rem" { code { (result.table) } }
    };
    folder.finish(&Heading { kind: "Fit report", title: &result.source.file, about: words::about(result) }, &body)
}

fn tone(holds: Option<bool>) -> Tone {
    holds.map_or(Tone::Plain, |holds| if holds { Tone::Good } else { Tone::Bad })
}

fn checks(sheet: &mut Sheet<'_>, result: &FitResult) -> io::Result<()> {
    sheet.header(["figure", "data", "fit", "fit_p05", "fit_p95", "ratio", "holds"])?;
    result.checks.iter().try_for_each(|(figure, it)| {
        sheet.text(serde_json::json!(figure).as_str().unwrap_or_default());
        sheet.numbers([it.data, it.fit, it.p05, it.p95]).number(it.ratio).flag(it.holds).end_row()
    })
}

fn points(sheet: &mut Sheet<'_>, curve: &Curve) -> io::Result<()> {
    let (x, y) = charts::labels(curve.view).columns;
    sheet.text(x).header(["data", "fit", "fit_p05", "fit_p95"].map(|part| format!("{y}_{part}")))?;
    curve.points.iter().try_for_each(|it| {
        let (p05, p95) = it.band.unzip();
        sheet.numbers([it.x, it.data, it.fit]).numbers([p05, p95]).end_row()
    })
}
