//! The files of a fitted timing: its predictions against the benchmark.

use std::io;

use indexmap::IndexMap;
use maud::html;

use super::chart::colour::{BLUE, LINES, MUTED};
use super::chart::{Axis, Chart, Plot, Sign};
use super::folder::Folder;
use super::page::{self, Heading, Table, Tone, counted};
use super::sheet::Sheet;
use crate::analysis::fit::serving::{Prediction, ServingFit};
use crate::app::destination::Destination;
use crate::error::Result;
use crate::report::format::{Unit, number, percent};
use crate::report::terminal::fit_serving::findings;
use crate::text::grouped;

const TABLE_FILE: &str = "model.toml";
/// What it may write, beside the result and the page.
pub(crate) const FILES: &[&str] = &[TABLE_FILE, "predictions.csv", "predicted.svg", "throughput.svg"];
const THROUGHPUT: &str = "output tokens a second";

/// Writes the result, the table for a scenario, each row's prediction, their charts and their page.
pub(crate) fn write(destination: &mut Destination, fit: &ServingFit) -> Result<()> {
    let mut folder = Folder::open(destination, fit)?;
    folder.text(TABLE_FILE, &fit.toml)?;
    folder.csv("predictions.csv", |sheet| predictions(sheet, &fit.rows))?;
    let rows = [format!("on {} left out", counted(fit.left_out.rows as f64, "row"))];
    let body = html! {
        div.tiles {
            (page::tile("Median error in throughput", &percent(fit.left_out.median_error), Tone::Plain, &rows))
            (page::tile("Worst error", &percent(fit.left_out.worst_error), Tone::Plain, &rows))
        }
        (page::findings(&findings(fit).map(|(label, text)| format!("{label}: {text}."))))
        (folder.figure(against_measured(&fit.rows)))
        (folder.figure(by_concurrency(&fit.rows)))
        (page::warnings(&fit.warnings))
        h2 { "For a scenario" }
        p.note { "It is also in " (TABLE_FILE) "." }
        div.table { pre { (fit.toml) } }
        h2 { "Rows" }
        (table(&fit.rows))
    };
    let about = format!("A replica's timing, fitted on {}.", counted(fit.fitted.rows as f64, "row"));
    folder.finish(&Heading { kind: "Serving fit", title: &fit.model, about }, &body)
}

fn predictions(sheet: &mut Sheet<'_>, rows: &[Prediction]) -> io::Result<()> {
    let measures = ["measured_output_per_s", "predicted_output_per_s", "error", "left_out"];
    sheet.header(["input_tokens", "output_tokens", "concurrency", "batch"].into_iter().chain(measures))?;
    rows.iter().try_for_each(|row| {
        sheet.numbers([row.input_tokens, row.output_tokens, row.concurrency, row.batch]);
        sheet.numbers([row.measured_output_per_s, row.predicted_output_per_s, row.error]).flag(row.left_out).end_row()
    })
}

fn table(rows: &[Prediction]) -> Table {
    let header = ["Row", "Input", "Output", "Concurrency", "Batch", "Measured", "Predicted", "Error"];
    let mut table = Table::new(1, header);
    for row in rows {
        let counts = [row.input_tokens, row.output_tokens, row.concurrency, row.batch].map(grouped);
        let rates = [row.measured_output_per_s, row.predicted_output_per_s].map(number);
        let role = if row.left_out { "left out" } else { "fitted on" }.to_owned();
        table.row([role].into_iter().chain(counts).chain(rates).chain([format!("{:+.1}%", row.error * 100.0)]));
    }
    table
}

fn throughput_axis(title: &str, rows: &[Prediction]) -> Axis {
    let rates = rows.iter().flat_map(|row| [row.measured_output_per_s, row.predicted_output_per_s]);
    Axis::from_zero(title, Unit::Number, "", rates)
}

fn against_measured(rows: &[Prediction]) -> Chart {
    let mut chart =
        Chart::new("predicted", "Predicted against measured", "A perfect prediction lies on the dashed line.");
    let kind = |left_out| if left_out { (Sign::Dot, BLUE, "Left out") } else { (Sign::Ring, MUTED, "Fitted on") };
    chart.legend([true, false].into_iter().filter(|&it| rows.iter().any(|row| row.left_out == it)).map(kind));
    let [x, y] = ["Measured", "Predicted"].map(|which| throughput_axis(&format!("{which} {THROUGHPUT}"), rows));
    let most = x.high;
    let plot = Plot::new(&mut chart, x, y, 320.0);
    chart.dashes(plot.at(0.0, 0.0), plot.at(most, most), MUTED);
    for row in rows {
        let (sign, colour, _) = kind(row.left_out);
        chart.sign(plot.at(row.measured_output_per_s, row.predicted_output_per_s), sign, colour);
    }
    chart
}

/// Nothing, unless some prompt shape was measured at several concurrencies.
fn by_concurrency(rows: &[Prediction]) -> Option<Chart> {
    let mut shapes: IndexMap<String, Vec<Prediction>> = IndexMap::new();
    for row in rows {
        let shape = format!("{} in, {} out", grouped(row.input_tokens), grouped(row.output_tokens));
        shapes.entry(shape).or_default().push(*row);
    }
    shapes.retain(|_, rows| rows.len() > 1);
    shapes.first()?;
    let which = if shapes.len() > LINES.len() { " These are the shapes with the most rows." } else { "" };
    shapes.sort_by(|_, a, _, b| b.len().cmp(&a.len()));
    shapes.truncate(LINES.len());
    let note = format!("Dots are measured, and lines join the predictions.{which}");
    let mut chart = Chart::new("throughput", "Throughput by prompt shape", &note);
    chart.legend(shapes.keys().zip(LINES).map(|(shape, colour)| (Sign::Line, colour, shape)));
    let shown: Vec<Prediction> = shapes.values().flatten().copied().collect();
    let x = Axis::from_zero("Requests in flight", Unit::Number, "", shown.iter().map(|row| row.concurrency)).whole();
    let plot = Plot::new(&mut chart, x, throughput_axis("Output tokens a second", &shown), 280.0);
    for (mut rows, colour) in shapes.into_values().zip(LINES) {
        rows.sort_by(|a, b| a.concurrency.total_cmp(&b.concurrency));
        chart.line(rows.iter().map(|row| plot.at(row.concurrency, row.predicted_output_per_s)), colour, 1.5);
        rows.iter().for_each(|row| chart.sign(plot.at(row.concurrency, row.measured_output_per_s), Sign::Dot, colour));
    }
    Some(chart)
}
