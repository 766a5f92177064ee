//! What a study shows, in a few plain sentences.

use super::grid::Grid;
use super::inputs::input_name;
use crate::analysis::Sensitivity;
use crate::report::format::{figure, label};
use crate::report::out::page::counted;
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
    means.sort_by(|a, b| a.1.total_cmp(&b.1));
    let &[least, .., most] = &means[..] else { return None };
    let show = |value| figure(path, grid.currency, value);
    if show(least.1) == show(most.1) {
        return Some(format!("{} is {} throughout.", label(path), show(least.1)));
    }
    let [least, most] = [least, most].map(|(point, mean)| match means.iter().filter(|it| it.1 == mean).count() {
        1 => format!("{} for {}", show(mean), in_words(grid.settings(point, &[]))),
        ties => format!("{} at {ties} points", show(mean)),
    });
    Some(format!("{} runs from {least}, to {most}.", label(path)))
}

fn widest(grid: &Grid<'_>, path: &str) -> Option<String> {
    let mut swings: Vec<&Sensitivity> = grid.result.sensitivity.iter().filter(|it| it.width(path) > 0.0).collect();
    swings.sort_by(|a, b| b.width(path).total_cmp(&a.width(path)));
    swings.get(1)?;
    let names = swings.iter().take(MAX_NAMED).map(|it| shortened(&input_name(&it.key), 80));
    Some(format!("{} moves most with {}, in that order.", label(path), in_words(names.collect())))
}

fn service(grid: &Grid<'_>) -> Option<String> {
    let points = &grid.result.points;
    let poor = points.iter().filter_map(|it| it.result.as_ref()).filter(|run| !run.is_adequate()).count();
    let all = counted(points.len() as f64, "point");
    (poor > 0).then(|| format!("At {poor} of {all}, a service target is missed or a queue grows."))
}
