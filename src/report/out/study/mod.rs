//! The files of a study.

mod findings;
mod grid;
mod heat;
mod inputs;
mod lines;
mod tables;
mod tornado;

use maud::{Markup, html};

use super::chart::Chart;
use super::chart::colour::LINES;
use super::folder::Folder;
use super::page::{self, Heading, Tone, counted};
use super::{assumptions, service};
use crate::analysis::StudyResult;
use crate::app::destination::Destination;
use crate::error::Result;
use crate::report::format::{figure, label};
use crate::report::terminal::origins::inputs_of;
use crate::report::verdict::in_a_sentence;
use crate::text::{in_words, printable, shortened};
use grid::{Dimension, Grid};
use lines::Slice;

/// What it may write, beside the result and the page.
pub(crate) const STUDY_FILES: &[&str] = &["points.csv", "sensitivity.csv", "figure_*.svg", "tornado_*.svg"];
/// A second key with no more values than this gets a line for each.
const SHORT_KEY: usize = 5;

/// Writes the result, its points, a chart of each shown figure, and their page.
pub(crate) fn write_study(destination: &mut Destination, result: &StudyResult) -> Result<()> {
    let mut folder = Folder::open(destination, result)?;
    folder.csv("points.csv", |sheet| tables::points(sheet, result))?;
    folder.label_assumptions(result.points.iter().filter_map(|point| point.result.as_ref()))?;
    if !result.sensitivity.is_empty() {
        folder.csv("sensitivity.csv", |sheet| tables::sensitivity(sheet, result))?;
    }
    let grid = Grid::of(result);
    let anchor = result.points.get(grid.anchor()).and_then(|point| point.result.as_ref());
    let omissions = anchor.iter().flat_map(|run| &run.warnings).filter(|warning| warning.left_out().is_some());
    let body = html! {
        (page::alarms(&result.warnings))
        (best(&grid))
        (page::findings(&findings::all(&grid)))
        @if result.points.len() > 1 { h2 { "Results" } }
        @for (path, number) in result.show.iter().zip(1..) {
            @for chart in charts(&grid, path, number) { (folder.figure(chart)) }
        }
        @if !result.sensitivity.is_empty() { h2 { "Which assumptions matter" } }
        @for (path, number) in result.show.iter().zip(1..) {
            (folder.figure(tornado::chart(&grid, path, format!("tornado_{number}"))))
        }
        (tables::on_page(&grid))
        (page::warnings(result.warnings.iter().chain(omissions)))
        (assumptions::origins(&inputs_of(result.points.iter().flat_map(|point| &point.result))))
        @if let Some(run) = anchor {
            @let which = if result.best_point.is_some() { "best" } else { "first" };
            (assumptions::of_scenario(&run.scenario, &format!("the {which} point's scenario")))
        }
    };
    let about = format!(
        "{}{}{}.",
        counted((result.points.len() + 2 * result.sensitivity.len()) as f64, "point"),
        anchor.map(|run| format!(", each in {}", super::run::window(run))).unwrap_or_default(),
        if result.equal_service { ", and each first sized for its targets" } else { "" }
    );
    folder.finish(&Heading { kind: "Study", title: &result.name, about }, &body)
}

fn best(grid: &Grid<'_>) -> Markup {
    let (result, goal) = (grid.result, &grid.result.goal);
    let (Some(best), Some(point), Some(objective)) = (&result.best, result.best_point, goal.objective()) else {
        return html!();
    };
    let required = goal.require.iter().map(|it| match it.figure.ends_with("met") {
        true => format!("{} is {}", it.figure, it.limit == 1.0),
        false => {
            format!("{} {} {}", label(&it.figure), sign(it.comparison), figure(&it.figure, grid.currency, it.limit))
        }
    });
    let sense = if goal.minimize.is_some() { "lowest" } else { "highest" };
    let mut lines = vec![format!("Goal: the {sense} {}.", in_a_sentence(label(objective)))];
    if !goal.require.is_empty() {
        let again = if best.confirmed { "They hold on fresh seeds too" } else { "One fails on fresh seeds" };
        lines.push(format!("Requirements: {}. {again}.", in_words(required.collect())));
    }
    let settings = grid.settings(point, &[]);
    let value = if settings.is_empty() { "The only point".to_owned() } else { shortened(&settings.join(", "), 200) };
    let lines: Vec<String> = lines.iter().map(|line| printable(line)).collect();
    let tone = if best.confirmed { Tone::Plain } else { Tone::Bad };
    html! {
        div.tiles { (page::tile("The best point", &printable(&value), tone, &lines)) }
        (service::headline(&best.result))
        p.note {
            "The price and the service are the best point's on fresh seeds, since the winner of a search is partly "
            "lucky. The charts show the search."
        }
    }
}

/// A requirement's comparison, as it is printed.
fn sign(comparison: &str) -> String {
    comparison.replace("<=", "≤").replace(">=", "≥").replace("==", "=")
}

/// The charts of the `number`th shown figure. Their names hold numbers, since a path holds users' names.
fn charts<'a>(grid: &'a Grid<'a>, path: &'a str, number: usize) -> Vec<Chart> {
    let file = format!("figure_{number}");
    let slice = |along, series, file| Slice { grid, path, along, series }.chart(file);
    let is_short = |it: &Dimension| it.labels.len() <= if it.amounts.is_some() { SHORT_KEY } else { LINES.len() };
    let charts = match &grid.dimensions[..] {
        [] => Vec::new(),
        [only] => vec![slice(only, None, file)],
        [first, second] => {
            let rank = |it: &Dimension| (it.amounts.is_some(), it.labels.len());
            let (along, other) = if rank(second) > rank(first) { (second, first) } else { (first, second) };
            let map = |file| heat::chart(grid, path, file, [along, other]);
            match (is_short(other), first.key) {
                (false, _) => vec![map(file)],
                (true, None) => vec![slice(along, Some(other), file)],
                (true, Some(_)) => vec![slice(along, Some(other), file.clone()), map(format!("{file}_map"))],
            }
        }
        all => {
            let variants = all.first().filter(|it| it.key.is_none() && is_short(it));
            let each = all.iter().skip(variants.iter().len()).map(|along| match along.key {
                Some(key) => slice(along, variants, format!("{file}_key_{key}")),
                None => slice(along, None, format!("{file}_variants")),
            });
            each.collect()
        }
    };
    charts.into_iter().flatten().collect()
}
