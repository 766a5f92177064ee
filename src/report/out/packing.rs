//! The files of a packing study: how full each policy gets the fleet.

use std::io;

use maud::html;
use serde_json::json;

use super::assumptions;
use super::chart::colour::{BLUE, INK, LINES, MUTED};
use super::chart::{Axis, Chart, Plot, Row, Rows, Sign};
use super::folder::Folder;
use super::page::{self, Heading, Table, Tone, counted};
use super::sheet::{ESTIMATE, Sheet};
use crate::app::destination::Destination;
use crate::error::Result;

use crate::analysis::{CurvePoint, Estimate, PackResult};
use crate::report::format::{Unit, percent};

/// What it may write, beside the result and the page.
pub(crate) const PACKING_FILES: &[&str] =
    &["allocation.csv", "allocation.svg", "allocation_top.svg", "differences.svg"];
/// The closer chart begins this far below the worst policy's end.
const CLOSER_BY: f64 = 0.04;

/// Writes the result, each policy's curve, their charts and their page.
pub(crate) fn write_packing(destination: &mut Destination, result: &PackResult) -> Result<()> {
    let mut folder = Folder::open(destination, result)?;
    folder.csv("allocation.csv", |sheet| curves(sheet, result))?;
    let fullest = result.policies.iter().rev().max_by(|a, b| a.1.allocation.mean.total_cmp(&b.1.allocation.mean));
    let inputs = json!({
        "load": percent(result.load), "replications": result.replications, "seed": result.seed, "input": result.input
    });
    let body = html! {
        @if let Some((policy, it)) = fullest {
            @let name = format!("Compute allocated by {policy}{}", if result.policies.len() > 1 { ", the best here" } else { "" });
            @let lines = [format!("95% interval: {} (simulation noise)", interval(it.allocation))];
            div.tiles { (page::tile(&name, &share(it.allocation.mean), Tone::Plain, &lines)) }
        }
        p { "Tasks arrive in random order and never leave. Every policy meets the same tasks in the same order." }
        (table(result))
        (folder.figure(closer(result)))
        (folder.figure(differences(result)))
        (folder.figure(lines(result, "allocation", "Allocation against offered load", "", 0)))
        (page::warnings(&result.warnings))
        (assumptions::origins(&result.inputs))
        h2 { "Inputs" }
        (assumptions::tables(&inputs))
    };
    let tasks = result.input.tasks.as_ref().map(|file| file.path.rsplit(['/', '\\']).next().unwrap_or_default());
    let title = result.input.scenario.as_deref().or(tasks).unwrap_or_default();
    let about = format!(
        "{} on {}, offered {} of their capacity, in {}.",
        counted(result.cards as f64, "card"),
        counted(result.nodes as f64, "node"),
        percent(result.load),
        counted(result.replications.into(), "run")
    );
    folder.finish(&Heading { kind: "Packing report", title, about }, &body)
}

/// Policies differ by tenths of a point.
fn share(share: f64) -> String {
    if share > 0.9999 && share < 1.0 { percent(share) } else { format!("{:.2}%", share * 100.0) }
}

fn interval(figure: Estimate) -> String {
    page::interval(Some(figure), share)
}

fn points(difference: Estimate) -> String {
    format!("{:+.2} ± {:.2} pt", difference.mean * 100.0, difference.half_width() * 100.0)
}

fn curves(sheet: &mut Sheet<'_>, result: &PackResult) -> io::Result<()> {
    sheet.text("policy").text("load").header(ESTIMATE.map(|part| format!("allocation_{part}")))?;
    let mut all = result.policies.iter().flat_map(|(policy, it)| it.curve.iter().map(move |point| (policy, point)));
    all.try_for_each(|(policy, point)| sheet.text(policy).number(point.load).estimate(Some(point.allocation)).end_row())
}

fn table(result: &PackResult) -> Table {
    let against = format!("Against {}", result.policy);
    let mut table = Table::new(1, ["Policy", "Allocated", "95% interval", &against, "Tasks left out"]);
    for (policy, it) in &result.policies {
        let (difference, unplaced) = (it.difference.map(points).unwrap_or_default(), percent(it.unplaced_share.mean));
        table.row([policy.clone(), share(it.allocation.mean), interval(it.allocation), difference, unplaced]);
    }
    table
}

/// The top of the curves, where they part. Nothing, if no policy falls short of what is offered.
fn closer(result: &PackResult) -> Option<Chart> {
    let worst = result.policies.values().min_by(|a, b| a.allocation.mean.total_cmp(&b.allocation.mean))?;
    let first = worst.curve.iter().rposition(|it| it.allocation.mean < worst.allocation.mean - CLOSER_BY)?;
    let title = "Allocation against offered load, near the top";
    (worst.unplaced_share.mean > 0.0)
        .then(|| lines(result, "allocation_top", title, "Neither axis starts at zero.", first))
}

/// Each curve from its point `first` on.
fn lines(result: &PackResult, file: &str, title: &str, note: &str, first: usize) -> Chart {
    let mut chart = Chart::new(file, title, &format!("Means over runs, in their 95% bands. {note}"));
    let mut policies: Vec<_> = result.policies.iter().zip(LINES.into_iter().cycle()).collect();
    policies.sort_by(|a, b| b.0.1.allocation.mean.total_cmp(&a.0.1.allocation.mean));
    let entries = policies
        .iter()
        .map(|((policy, it), colour)| (Sign::Line, *colour, format!("{policy}, {}", share(it.allocation.mean))));
    chart.legend(entries);
    let all = || result.policies.values().flat_map(|it| &it.curve[first..]);
    let origin = (first == 0).then_some(0.0);
    let loads = all().map(|it| it.load).chain(origin);
    let x = Axis::over("Compute offered, as a share of the fleet's", Unit::Share, "", loads);
    let ends = all().flat_map(|it| [it.allocation.low, it.allocation.high]).chain(origin);
    let plot = Plot::new(&mut chart, x, Axis::over("Compute allocated", Unit::Share, "", ends), 250.0);
    for ((_, it), colour) in policies.into_iter().rev() {
        let point = |it: &CurvePoint| (it.load, Some(it.allocation));
        plot.band(&mut chart, &it.curve[first..].iter().map(point).collect::<Vec<_>>(), colour);
    }
    chart
}

fn differences(result: &PackResult) -> Option<Chart> {
    let found: Vec<_> = result.policies.iter().filter_map(|(policy, it)| Some((policy, it.difference?))).collect();
    found.first()?;
    let title = format!("Final allocation against that of {}", result.policy);
    let mut chart = Chart::new("differences", &title, "Paired differences, with their 95% intervals.");
    chart.legend([(Sign::Dot, BLUE, "Real"), (Sign::Ring, MUTED, "Within simulation noise")]);
    let words: Vec<Row> = found.iter().map(|(policy, it)| Row::new(*policy, points(*it))).collect();
    let ends = found.iter().flat_map(|(_, it)| [it.low, it.high]);
    let rows = Rows::new(&mut chart, &words, Axis::around_zero("Points of the fleet's compute", Unit::Share, "", ends));
    rows.upright(&mut chart, 0.0, INK);
    for (index, (_, it)) in found.into_iter().enumerate() {
        let (sign, colour) = if it.low > 0.0 || it.high < 0.0 { (Sign::Dot, BLUE) } else { (Sign::Ring, MUTED) };
        rows.interval(&mut chart, index, it, sign, colour);
    }
    Some(chart)
}
