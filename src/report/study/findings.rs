//! What a study shows, in a few plain sentences.

use super::grid::Grid;
use super::key_names::input_name;
use crate::analysis::Sensitivity;
use crate::report::format::{counted, figure, label};
use crate::sorting::Sorting;
use crate::text::{in_words, shortened};

/// The figures that get a sentence, and the inputs that one names.
const MAX_NAMED: usize = 3;

pub(super) fn all(grid: &Grid<'_>) -> Vec<String> {
    let paths = || grid.result.show.iter().take(MAX_NAMED);
    let ranges = paths().filter_map(|path| range(grid, path));
    ranges.chain(paths().filter_map(|path| widest(grid, path))).chain(service(grid)).collect()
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
