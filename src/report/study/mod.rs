//! The report of a study: its best point, its points, and the assumptions that matter most.

mod findings;
mod grid;
mod heat;
mod key_names;
mod lines;
mod tables;
mod tornado;

use crate::analysis::{ShardResult, StudyResult};
use crate::report::Reportable;
use crate::report::chart::Chart;
use crate::report::chart::Layout;
use crate::report::chart::colour::LINES;
use crate::report::document::{Document, Tone, Verdict};
use crate::report::format::{counted, figure, label, uncapitalized};
use crate::report::inputs::{assumptions, close, inputs_of, label_assumed_behaviour};
use crate::report::run::{headline, runs_and_window};
use crate::text::{in_words, shortened};
use grid::{Dimension, Grid};
pub(super) use key_names::input_name;
use lines::GridSlice;

/// A second key with no more values than this gets a line for each.
const SHORT_KEY: usize = 5;

impl Reportable for StudyResult {
    const FILES: &'static [&'static str] = &["points.csv", "sensitivity.csv", "figure_*.svg", "tornado_*.svg"];

    fn describe(&self, document: &mut Document) {
        let grid = Grid::of(self);
        let results = || self.points.iter().filter_map(|point| point.result.as_ref());
        let anchor = self.points.get(grid.anchor()).and_then(|point| point.result.as_ref());
        let about = format!(
            "{}{}{}",
            counted((self.points.len() + 2 * self.sensitivity.len()) as f64, "point"),
            anchor.map(|result| format!(", {} each", runs_and_window(result))).unwrap_or_default(),
            if self.equal_service { ", sized for the targets" } else { "" }
        );
        document.title("Study", &self.name, about);
        document.alarms(&self.warnings);
        best(document, &grid);
        if document.is_full() {
            document.attach("points.csv", tables::points_sheet(self));
            if !self.sensitivity.is_empty() {
                document.attach("sensitivity.csv", tables::sensitivity_sheet(self));
            }
            label_assumed_behaviour(document, results());
            document.heading("Results");
            findings::all(&grid).into_iter().for_each(|sentence| document.paragraph(sentence));
            for (path, number) in self.show.iter().zip(1..) {
                charts(document.layout, &grid, path, number).into_iter().for_each(|chart| document.chart(chart));
            }
        }
        document.heading(if self.points.len() > 1 { "The points" } else { "With nothing moved" });
        tables::points(document, &grid);
        document.heading("Which assumptions matter");
        if document.is_full() {
            for (path, number) in self.show.iter().zip(1..) {
                document.chart(tornado::chart(document.layout, &grid, path, format!("tornado_{number}")));
            }
        } else {
            document.table(tornado::table(&grid));
        }

        let of_anchor = anchor.filter(|_| document.is_full()).into_iter().flat_map(|result| &result.warnings);
        let omissions = of_anchor.filter(|warning| warning.left_out().is_some());
        close(document, &inputs_of(results()), self.warnings.iter().chain(omissions));
        if let Some(result) = anchor {
            let whose =
                if self.best_point.is_some() { "the best point's scenario" } else { "the first point's scenario" };
            assumptions(document, &result.scenario, whose);
        }
    }
}

fn best(document: &mut Document, grid: &Grid<'_>) {
    let study = grid.result;
    let Some(objective) = study.goal.objective() else { return findings::leader(document, grid) };
    let Some((best, index)) = study.best.as_ref().zip(study.best_point) else {
        return document.verdict(Verdict::new("Best", "none", ": no point meets the requirements"));
    };
    let settings = study.points[index].variant.iter().cloned().chain(best.set.iter().map(ToString::to_string));
    let sense = if study.goal.minimize.is_some() { "lowest" } else { "highest" };
    let lead = shortened(&settings.collect::<Vec<_>>().join(", "), 400);
    let mut verdict =
        Verdict::new("Best", lead, format!(", which has the {sense} {}", uncapitalized(label(objective))));
    verdict.tone = if best.confirmed { Tone::Plain } else { Tone::Bad };
    let requirements = study.goal.require.iter().map(|requirement| {
        let path = &requirement.figure;
        format!("{} {} {}", label(path), sign(requirement.comparison), figure(path, grid.currency, requirement.limit))
    });
    if !study.goal.require.is_empty() {
        verdict.details.push(format!("Requirements: {}.", in_words(requirements.collect())));
    }
    document.verdict(verdict);
    findings::margins_of_best(document, grid);
    let outcome = if best.confirmed { "meets the requirements again" } else { "MISSES a requirement" };
    document.finding("Fresh seeds", format!("on new random numbers it {outcome}, with these figures"));
    headline(document, &best.result);
    document.explanation("The winner of a search is partly lucky, so it was run again. The charts show the search.");
}

/// A requirement's comparison, as it is printed.
fn sign(comparison: &str) -> String {
    comparison.replace("<=", "≤").replace(">=", "≥").replace("==", "=")
}

/// The charts of the `number`th shown figure. Their names hold numbers, since a path holds users' names.
fn charts<'a>(layout: Layout, grid: &'a Grid<'a>, path: &'a str, number: usize) -> Vec<Chart> {
    let file = format!("figure_{number}");
    let slice = |along, series, file| GridSlice { grid, path, along, series }.chart(layout, file);
    let is_short = |dimension: &Dimension| {
        dimension.labels.len() <= if dimension.amounts.is_some() { SHORT_KEY } else { LINES.len() }
    };
    let charts = match &grid.dimensions[..] {
        [] => Vec::new(),
        [only] => vec![slice(only, None, file)],
        [first, second] => {
            let rank = |dimension: &Dimension| (dimension.amounts.is_some(), dimension.labels.len());
            let (along, other) = if rank(second) > rank(first) { (second, first) } else { (first, second) };
            let map = |file| heat::chart(layout, grid, path, file, [along, other]);
            match (is_short(other), first.key) {
                (false, _) => vec![map(file)],
                (true, None) => vec![slice(along, Some(other), file)],
                (true, Some(_)) => vec![slice(along, Some(other), file.clone()), map(format!("{file}_map"))],
            }
        }
        all => {
            let variants = all.first().filter(|dimension| dimension.key.is_none() && is_short(dimension));
            let each = all.iter().skip(variants.iter().len()).map(|along| match along.key {
                Some(key) => slice(along, variants, format!("{file}_key_{key}")),
                None => slice(along, None, format!("{file}_variants")),
            });
            each.collect()
        }
    };
    charts.into_iter().flatten().collect()
}

impl Reportable for ShardResult {
    fn describe(&self, document: &mut Document) {
        let Self { shard, pieces, pieces_saved, .. } = self;
        document.paragraph(format!(
            "Shard {} of {} saved {pieces_saved} of the study's {pieces} pieces.",
            shard.number, shard.of
        ));
        document.paragraph("When all have finished, run the same command without --shard to gather them.");
    }
}
