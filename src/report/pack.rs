//! The report of a packing study: how full each policy gets the fleet.

use serde_json::json;

use crate::analysis::figures::Unit;
use crate::analysis::{CurvePoint, Difference, Estimate, PackResult};
use crate::report::Reportable;
use crate::report::chart::colour::LINES;
use crate::report::chart::{Axis, Chart, Layout, Plot, RowFrame, RowLabel, Sign};
use crate::report::compare::{chart_of_differences, draw_differences};
use crate::report::document::{Block, Document, Verdict};
use crate::report::format::{counted, interval, percent};
use crate::report::inputs::{close, settings};
use crate::report::sheet::{Sheet, estimate_columns};
use crate::report::table::Table;
use crate::sorting::Sorting;

/// The closer chart begins this far below the worst policy's end.
const CLOSER_BY: f64 = 0.04;

impl Reportable for PackResult {
    const FILES: &'static [&'static str] =
        &["allocation.csv", "allocation.svg", "allocation_top.svg", "differences.svg"];

    fn describe(&self, document: &mut Document) {
        let tasks = self.input.tasks.as_ref().map(|file| file.path.rsplit(['/', '\\']).next().unwrap_or_default());
        let about = format!(
            "{} with {}, offered {} of their capacity, in {}",
            counted(self.nodes as f64, "node"),
            counted(self.cards as f64, "card"),
            percent(self.load),
            counted(self.replications.into(), "run")
        );
        document.title("Packing report", self.input.scenario.as_deref().or(tasks).unwrap_or_default(), about);
        let fullest = self.policies.iter().rev().max_by(|a, b| a.1.allocation.mean.total_cmp(&b.1.allocation.mean));
        document.verdict(fullest.map(|(policy, packing)| {
            let rank = if self.policies.len() > 1 { ", the best here" } else { "" };
            Verdict::new("Allocated", share(packing.allocation.mean), format!(" of compute under {policy}{rank}"))
        }));

        let against = format!("Against {}", self.policy);
        let mut table = Table::new(&["Policy", "Allocated", "95% interval", &against, "Tasks left out"]);
        for (policy, packing) in &self.policies {
            table.row([
                policy.clone(),
                share(packing.allocation.mean),
                interval(Some(packing.allocation), &share),
                packing.difference.map(points).unwrap_or_default(),
                percent(packing.unplaced_share.mean),
            ]);
        }
        document.table(table);
        if document.is_full() {
            document.note(
                "Tasks arrive in random order and never leave. Every policy meets the same tasks in the same order.",
            );
            document.attach("allocation.csv", curves_sheet(self));
            document.chart(closer(document.layout, self));
            document.chart(differences_chart(document.layout, self));
            document.chart(lines(document.layout, self, "allocation", "Allocation against offered load", "", 0));
        }
        close(document, &self.inputs, &self.warnings);
        let inputs = json!({ "load": percent(self.load), "replications": self.replications, "seed": self.seed, "input": self.input });
        document.heading("Inputs");
        document.blocks.push(Block::SettingsTable(settings(&inputs)));
    }
}

/// Policies differ by tenths of a point.
fn share(share: f64) -> String {
    if share > 0.9999 && share < 1.0 { percent(share) } else { format!("{:.2}%", share * 100.0) }
}

fn points(difference: Estimate) -> String {
    format!("{:+.2} ±{:.2} pt", difference.mean * 100.0, difference.half_width() * 100.0)
}

fn curves_sheet(result: &PackResult) -> Sheet {
    let mut sheet = Sheet::new();
    sheet.texts(&["policy", "load"]).texts(&estimate_columns("allocation")).end_row();
    for (policy, packing) in &result.policies {
        for point in &packing.curve {
            sheet.text(policy).number(point.load).estimate(Some(point.allocation)).end_row();
        }
    }
    sheet
}

/// The top of the curves, where they part. Nothing, if no policy falls short of what is offered.
fn closer(layout: Layout, result: &PackResult) -> Option<Chart> {
    let worst = result.policies.values().min_by(|a, b| a.allocation.mean.total_cmp(&b.allocation.mean))?;
    let first = worst.curve.iter().rposition(|point| point.allocation.mean < worst.allocation.mean - CLOSER_BY)?;
    let title = "Allocation against offered load, near the top";
    (worst.unplaced_share.mean > 0.0)
        .then(|| lines(layout, result, "allocation_top", title, "Neither axis starts at zero.", first))
}

/// Each curve from its point `first` on.
fn lines(layout: Layout, result: &PackResult, file: &str, title: &str, note: &str, first: usize) -> Chart {
    let mut chart = Chart::new(layout, file, title, &format!("Means over runs, in their 95% bands. {note}"));
    let mut policies: Vec<_> = result.policies.iter().zip(LINES.into_iter().cycle()).collect();
    policies.sort_descending(|entry| entry.0.1.allocation.mean);
    let entries = policies.iter().map(|((policy, packing), colour)| {
        (Sign::Line, *colour, format!("{policy}, {}", share(packing.allocation.mean)))
    });
    chart.legend(entries);
    let all = || result.policies.values().flat_map(|packing| &packing.curve[first..]);
    let origin = (first == 0).then_some(0.0);
    let loads = all().map(|point| point.load).chain(origin);
    let x = Axis::over("Compute offered, as a share of the fleet's", Unit::Share, "", loads);
    let ends = all().flat_map(|point| [point.allocation.low, point.allocation.high]).chain(origin);
    let plot = Plot::new(&mut chart, x, Axis::over("Compute allocated", Unit::Share, "", ends), 250.0);
    for ((_, packing), colour) in policies.into_iter().rev() {
        let point = |point: &CurvePoint| (point.load, Some(point.allocation));
        plot.band(&mut chart, &packing.curve[first..].iter().map(point).collect::<Vec<_>>(), colour);
    }
    chart
}

fn differences_chart(layout: Layout, result: &PackResult) -> Option<Chart> {
    let rows = result.policies.iter().filter_map(|(policy, packing)| {
        let estimate = packing.difference?;
        let is_real = estimate.low > 0.0 || estimate.high < 0.0;
        Some((RowLabel::new(policy, points(estimate)), Difference { estimate, is_real }))
    });
    let (labels, differences): (Vec<RowLabel>, Vec<Difference>) = rows.unzip();
    differences.first()?;
    let title = format!("Final allocation against that of {}", result.policy);
    let mut chart =
        chart_of_differences(layout, "differences", &title, "Paired differences, with their 95% intervals.");
    let ends = differences.iter().flat_map(|difference| [difference.estimate.low, difference.estimate.high]);
    let rows =
        RowFrame::new(&mut chart, &labels, Axis::around_zero("Points of the fleet's compute", Unit::Share, "", ends));
    draw_differences(&mut chart, &rows, &differences);
    Some(chart)
}
