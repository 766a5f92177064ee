//! What a study shows, in a few plain sentences.

use super::grid::Grid;
use super::key_names::input_name;
use crate::analysis::Sensitivity;
use crate::report::compare::Significance;
use crate::report::document::{Document, Verdict};
use crate::report::format::{counted, figure, label, shown, uncapitalized};
use crate::sorting::Sorting;
use crate::text::{in_words, shortened};

/// The figures that get a sentence, and the inputs that one names.
const MAX_NAMED: usize = 3;

pub(super) fn all(grid: &Grid<'_>) -> Vec<String> {
    let paths = || grid.result.show.iter().take(MAX_NAMED);
    let ranges = paths().filter_map(|path| range(grid, path));
    ranges.chain(paths().filter_map(|path| widest(grid, path))).chain(service(grid)).collect()
}

/// For a study with no goal: the point that does best by its first figure.
pub(super) fn leader(document: &mut Document, grid: &Grid<'_>) {
    let Some((index, path)) = grid.result.leading_point.zip(grid.result.ranked_by.as_ref()) else { return };
    let has_poor_service = grid.result.points.iter().flat_map(|point| &point.result).any(|run| !run.is_adequate());
    let among = if has_poor_service { ", of the points that meet their targets" } else { "" };
    let value = shown(grid.figure(index, path), |value| figure(path, grid.currency, value));
    let rest = format!(", with {} at {value}{among}", uncapitalized(grid.axis_title(path)));
    document.verdict(Verdict::new("Best", shortened(&in_words(grid.settings(index, &[])), 400), rest));
    margins_of_best(document, grid);
}

/// The leading point against the scenario as it is written, and against the next best.
pub(super) fn margins_of_best(document: &mut Document, grid: &Grid<'_>) {
    let study = grid.result;
    let Some((leader, path)) = study.leading_point.zip(study.ranked_by.as_ref()) else { return };
    let is_rival = |&index: &usize| {
        let point = &study.points[index];
        let is_served = study.best_point.is_some() || point.result.as_ref().is_some_and(|run| run.is_adequate());
        index != leader && point.meets_requirements && is_served
    };
    let gap = |index: usize| {
        study.points[index].difference_from_best.map_or(f64::MAX, |difference| difference.estimate.mean.abs())
    };
    let runner_up = (0..study.points.len()).filter(is_rival).min_by(|&a, &b| gap(a).total_cmp(&gap(b)));
    let written = study.written_point.filter(|&index| index != leader);
    for (heading, index) in [("As written", written), ("Next best", runner_up.filter(|&index| Some(index) != written))]
    {
        let Some((index, difference)) =
            index.and_then(|index| Some((index, study.points[index].difference_from_best?)))
        else {
            continue;
        };
        let size = figure(path, grid.currency, difference.estimate.mean.abs());
        let direction = if difference.estimate.mean < 0.0 { "less" } else { "more" };
        let outcome = match Significance::of(&difference) {
            Significance::Real => format!("{size} {direction}, which is real"),
            Significance::Noise => format!("{size} {direction}, which is within simulation noise"),
            Significance::Same => "the same".to_owned(),
        };
        document.finding(heading, format!("{} gives {outcome}", shortened(&in_words(grid.settings(index, &[])), 400)));
    }
}

fn range(grid: &Grid<'_>, path: &str) -> Option<String> {
    let means = (0..grid.result.points.len()).filter_map(|point| Some((point, grid.figure(point, path)?.mean)));
    let mut means: Vec<_> = means.collect();
    means.sort_ascending(|entry| entry.1);
    let &[least, .., most] = &means[..] else { return None };
    let show = |value| figure(path, grid.currency, value);
    if show(least.1) == show(most.1) {
        return Some(format!("{} is {} throughout.", label(path), show(least.1)));
    }
    let [least, most] =
        [least, most].map(|(point, mean)| match means.iter().filter(|&&(_, other)| other == mean).count() {
            1 => format!("{} for {}", show(mean), in_words(grid.settings(point, &[]))),
            ties => format!("{} at {ties} points", show(mean)),
        });
    Some(format!("{} runs from {least}, to {most}.", label(path)))
}

fn widest(grid: &Grid<'_>, path: &str) -> Option<String> {
    let mut sensitivities: Vec<&Sensitivity> =
        grid.result.sensitivity.iter().filter(|sensitivity| sensitivity.width(path) > 0.0).collect();
    sensitivities.sort_descending(|sensitivity| sensitivity.width(path));
    sensitivities.get(1)?;
    let names = sensitivities.iter().take(MAX_NAMED).map(|sensitivity| shortened(&input_name(&sensitivity.key), 80));
    Some(format!("{} moves most with {}, in that order.", label(path), in_words(names.collect())))
}

fn service(grid: &Grid<'_>) -> Option<String> {
    let points = &grid.result.points;
    let poor = points.iter().filter_map(|point| point.result.as_ref()).filter(|run| !run.is_adequate()).count();
    let all = counted(points.len() as f64, "point");
    (poor > 0).then(|| format!("At {poor} of {all}, a service target is missed or a queue grows."))
}
