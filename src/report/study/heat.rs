//! One figure over two dimensions, as a map of shaded cells.

use super::grid::{Dimension, Grid, Standing};
use crate::report::chart::colour::{AMBER, Colour, INK, NAVY, PALE, PAPER, SKY, between};
use crate::report::chart::{Chart, Layout, MARGIN, Pen};
use crate::report::format::{figure, label};
use crate::sorting::Sorting;

const MAX_HEIGHT: f64 = 420.0;
const KEY_STEPS: u32 = 40;
const KEY_WIDTH: f64 = 160.0;

/// Nothing, if the figure is undefined everywhere.
pub(super) fn chart(
    layout: Layout,
    grid: &Grid<'_>,
    path: &str,
    file: String,
    [across, up]: [&Dimension; 2],
) -> Option<Chart> {
    let points = 0..grid.result.points.len();
    let means = || points.clone().filter_map(|point| Some(grid.figure(point, path)?.mean));
    let least = means().reduce(f64::min)?;
    let most = means().reduce(f64::max)?;
    let depth = |value: f64| if most - least > 1e-9 * most.abs() { (value - least) / (most - least) } else { 0.0 };
    let show = |value| figure(path, grid.currency, value);

    let title = format!("{}, by {} and {}", label(path), across.words(), up.words());
    let gaps = if means().count() < points.len() { " A blank cell has no value." } else { "" };
    let mut chart = Chart::new(layout, file, &title, &format!("Means over runs.{gaps}"));
    key(&mut chart, &show(least), &show(most));
    chart.legend(grid.signs(points.clone(), AMBER));
    chart.paragraph(&up.name, Pen::NOTE);

    let names = up.labels.iter().map(|label| Pen::NOTE.width(label)).fold(0.0, f64::max).min(chart.width() / 4.25);
    let left = MARGIN + names + 8.0;
    let top = chart.bottom + 4.0;
    let width = (chart.width() - MARGIN - left) / across.labels.len() as f64;
    let height = (MAX_HEIGHT / up.labels.len() as f64).min(32.0);
    let bottom = top + height * up.labels.len() as f64;
    let middle =
        |column: usize, row: usize| (left + width * (column as f64 + 0.5), bottom - height * (row as f64 + 0.5));
    let has_room = height >= 15.0 && means().all(|mean| Pen::NOTE.width(&show(mean)) + 24.0 <= width);
    let gap = if width.min(height) > 8.0 { 0.5 } else { 0.0 };
    let mut signs = Vec::new();
    for point in points.clone() {
        let Some(mean) = grid.figure(point, path).map(|estimate| estimate.mean) else { continue };
        let (x, y) = middle(across.place(point), up.place(point));
        let standing = grid.standing(point);
        let dx = width / 2.0 - gap;
        let dy = height / 2.0 - gap;
        chart.block((x - dx, y - dy), (x + dx, y + dy), shade(depth(mean)));
        if has_room {
            let pen = Pen::NOTE.centred().coloured(if depth(mean) > 0.68 { PAPER } else { INK });
            chart.text((x + 8.0, y), show(mean), pen);
        }
        // In small cells a sign on every one would hide the map.
        let every = |size: f64| (9.0 / size).ceil() as usize;
        let is_spaced = across.place(point) % every(width) == 0 && up.place(point) % every(height) == 0;
        if standing == Standing::Best || standing != Standing::Plain && is_spaced {
            signs.push((standing, (if has_room { x - dx + 11.0 } else { x }, y)));
        }
    }
    signs.sort_on(|(standing, _)| *standing);
    for (standing, at) in signs {
        let (sign, colour) = standing.sign(AMBER);
        chart.sign(at, sign, colour);
    }

    for (row, label) in up.labels.iter().enumerate().step_by((15.0 / height).ceil() as usize) {
        chart.text((left - 8.0, middle(0, row).1), Pen::NOTE.fitted(label, names), Pen::NOTE.ending());
    }
    let widest =
        across.labels.iter().map(|label| Pen::NOTE.width(label)).fold(0.0, f64::max).min(width.max(70.0) - 8.0);
    for (column, label) in across.labels.iter().enumerate().step_by(((widest + 7.0) / width).ceil() as usize) {
        let x = middle(column, 0).0.min(chart.width() - widest / 2.0);
        chart.text((x, bottom + 13.0), Pen::NOTE.fitted(label, widest), Pen::NOTE.centred());
    }
    chart.text(
        (chart.width() / 2.0, bottom + 32.0),
        Pen::NOTE.fitted(&across.name, chart.width() - 2.0 * MARGIN),
        Pen::NOTE.centred(),
    );
    chart.bottom = bottom + 44.0;
    Some(chart)
}

/// From pale to dark, so that it reads in grey too.
fn shade(depth: f64) -> Colour {
    if depth < 0.5 { between(PALE, SKY, 2.0 * depth) } else { between(SKY, NAVY, 2.0 * depth - 1.0) }
}

fn key(chart: &mut Chart, least: &str, most: &str) {
    let left = MARGIN + Pen::NOTE.width(least) + 8.0;
    let y = chart.bottom + 8.0;
    chart.text((MARGIN, y), least, Pen::NOTE);
    for step in 0..KEY_STEPS {
        let from = left + KEY_WIDTH * f64::from(step) / f64::from(KEY_STEPS);
        chart.block((from, y - 5.5), (left + KEY_WIDTH, y + 5.5), shade(f64::from(step) / f64::from(KEY_STEPS - 1)));
    }
    chart.text((left + KEY_WIDTH + 8.0, y), most, Pen::NOTE);
    chart.bottom += 24.0;
}
