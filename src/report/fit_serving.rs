//! The report of a fitted timing: its predictions against the benchmark.

use indexmap::IndexMap;

use crate::analysis::figures::Unit;
use crate::analysis::fit::serving::{Basis, Errors, Method, Prediction, ServingFit};
use crate::report::Reportable;
use crate::report::chart::colour::{BLUE, LINES, MUTED};
use crate::report::chart::{Axis, Chart, Layout, Plot, Sign};
use crate::report::document::{Document, Verdict};
use crate::report::format::{counted, number, percent};
use crate::report::sheet::Sheet;
use crate::report::table::Table;
use crate::sorting::Sorting;
use crate::text::grouped;

const THROUGHPUT: &str = "output tokens a second";

impl Reportable for ServingFit {
    const FILES: &'static [&'static str] = &["model.toml", "predictions.csv", "predicted.svg", "throughput.svg"];

    fn describe(&self, document: &mut Document) {
        let about = format!("a replica's timing, fitted on {}", counted(self.fitted.rows as f64, "row"));
        document.title("Serving fit", &self.model, about);
        let method = match self.method {
            Method::CrossValidation => ", each predicted by a fit without it",
            Method::Holdout => " that the fit never saw",
        };
        document.verdict(errors("Left out", self.left_out, method));
        let merged = (self.rows_read > self.rows.len()).then(|| {
            format!("; repeats among the {} read were merged by their median", grouped(self.rows_read as f64))
        });
        document.verdict(errors("Fitted", self.fitted, &merged.unwrap_or_default()));
        let basis = match self.kv_tokens_basis {
            Basis::Stated => "as stated",
            Basis::Saturation => "from the rows that fill it",
            Basis::Memory => "from the memory that the weights leave",
            Basis::MostHeld => "the most that any row held, which is more than the memory suggests",
            Basis::Unknown => "not known",
        };
        let room = self.kv_tokens.map(|tokens| format!("room for {} tokens, ", grouped(tokens))).unwrap_or_default();
        document.finding("KV cache", room + basis);
        if document.is_full() {
            document.attach("model.toml", self.toml.as_str());
            document.attach("predictions.csv", predictions_sheet(&self.rows));
            document.chart(against_measured(document.layout, &self.rows));
            document.chart(by_concurrency(document.layout, &self.rows));
            document.heading("Rows");
            document.long_table(predictions_table(&self.rows), "row");
        }
        document.warnings(&self.warnings);
        document.heading("For a scenario");
        document.explanation("It is also in `model.toml`.");
        document.toml(&self.toml);
    }
}

fn errors(label: &str, errors: Errors, ending: &str) -> Verdict {
    let rows = counted(errors.rows as f64, "row");
    let rest =
        format!(" error in throughput at the median and {} at worst, on {rows}{ending}", percent(errors.worst_error));
    Verdict::new(label, percent(errors.median_error), rest)
}

fn predictions_sheet(rows: &[Prediction]) -> Sheet {
    let mut sheet = Sheet::new();
    sheet.texts(&["input_tokens", "output_tokens", "concurrency", "batch"]);
    sheet.texts(&["measured_output_per_s", "predicted_output_per_s", "error", "left_out"]).end_row();
    for row in rows {
        sheet.numbers([row.input_tokens, row.output_tokens, row.concurrency, row.batch]);
        sheet.numbers([row.measured_output_per_s, row.predicted_output_per_s, row.error]).flag(row.left_out).end_row();
    }
    sheet
}

fn predictions_table(rows: &[Prediction]) -> Table {
    let mut table = Table::new(&["Row", "Input", "Output", "Concurrency", "Batch", "Measured", "Predicted", "Error"]);
    for row in rows {
        let role = if row.left_out { "left out" } else { "fitted on" }.to_owned();
        let [input, output, concurrency, batch] =
            [row.input_tokens, row.output_tokens, row.concurrency, row.batch].map(grouped);
        let [measured, predicted] = [row.measured_output_per_s, row.predicted_output_per_s].map(number);
        table.row([
            role,
            input,
            output,
            concurrency,
            batch,
            measured,
            predicted,
            format!("{:+.1}%", row.error * 100.0),
        ]);
    }
    table
}

fn throughput_axis(title: &str, rows: &[Prediction]) -> Axis {
    let rates = rows.iter().flat_map(|row| [row.measured_output_per_s, row.predicted_output_per_s]);
    Axis::from_zero(title, Unit::Number, "", rates)
}

fn against_measured(layout: Layout, rows: &[Prediction]) -> Chart {
    let mut chart =
        Chart::new(layout, "predicted", "Predicted against measured", "A perfect prediction lies on the dashed line.");
    let kind = |left_out| if left_out { (Sign::Dot, BLUE, "Left out") } else { (Sign::Ring, MUTED, "Fitted on") };
    chart.legend(
        [true, false].into_iter().filter(|&is_left_out| rows.iter().any(|row| row.left_out == is_left_out)).map(kind),
    );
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
fn by_concurrency(layout: Layout, rows: &[Prediction]) -> Option<Chart> {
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
    let mut chart = Chart::new(layout, "throughput", "Throughput by prompt shape", &note);
    chart.legend(shapes.keys().zip(LINES).map(|(shape, colour)| (Sign::Line, colour, shape)));
    let shown: Vec<Prediction> = shapes.values().flatten().copied().collect();
    let x = Axis::from_zero("Requests in flight", Unit::Number, "", shown.iter().map(|row| row.concurrency)).whole();
    let plot = Plot::new(&mut chart, x, throughput_axis("Output tokens a second", &shown), 280.0);
    for (mut rows, colour) in shapes.into_values().zip(LINES) {
        rows.sort_ascending(|row| row.concurrency);
        chart.line(rows.iter().map(|row| plot.at(row.concurrency, row.predicted_output_per_s)), colour, 1.5);
        rows.iter().for_each(|row| chart.sign(plot.at(row.concurrency, row.measured_output_per_s), Sign::Dot, colour));
    }
    Some(chart)
}
