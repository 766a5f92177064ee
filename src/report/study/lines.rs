//! One figure along one dimension: lines in their bands for amounts, and dots on their intervals for names.

use super::grid::{Dimension, Grid, Standing};
use crate::analysis::Estimate;
use crate::report::chart::colour::{BLUE, INK, LINES, MUTED, PALE, SKY, between};
use crate::report::chart::{Axis, Chart, Layout, Pen, Plot, RowFrame, RowLabel, Sign};
use crate::report::format::{figure, label, shown, unit};
use crate::sorting::Sorting;
use crate::text::in_words;

/// On one line. Past this, only the notable points have signs.
const MAX_DOTS: usize = 25;
/// On one line. Past this, signs are thinned out.
const MAX_SIGNS: usize = 60;
const MAX_ROWS: usize = 36;
/// Rows get bars if the least value is below this share of the greatest.
const BARS_BELOW: f64 = 0.6;

/// The figure at `path` along one dimension, for each value of another, and at the anchor in the rest.
pub(super) struct GridSlice<'a> {
    pub(super) grid: &'a Grid<'a>,
    pub(super) path: &'a str,
    pub(super) along: &'a Dimension,
    pub(super) series: Option<&'a Dimension>,
}

/// A percentile of the runs that the goal judges by: its ending in a path, its name, and how to read it.
type Tail = (&'static str, &'static str, fn(Estimate) -> f64);
const TAILS: [Tail; 2] =
    [(".p05", "5th percentile", |estimate| estimate.p05), (".p95", "95th percentile", |estimate| estimate.p95)];

impl GridSlice<'_> {
    /// Nothing, if the figure is undefined all along it.
    pub(super) fn chart(&self, layout: Layout, file: String) -> Option<Chart> {
        let starts =
            self.series.map_or(vec![self.grid.anchor()], |dimension| dimension.through(self.grid.anchor()).collect());
        let lines: Vec<Vec<usize>> = starts.into_iter().map(|start| self.along.through(start).collect()).collect();
        lines.iter().flatten().find_map(|&point| self.grid.figure(point, self.path))?;
        Some(match &self.along.amounts {
            Some((places, axis)) => self.lines(layout, file, &lines, places, axis.clone()),
            None => self.dots(layout, file, lines.concat()),
        })
    }

    fn open(&self, layout: Layout, file: String, note: &str) -> Chart {
        let by = self.along.words();
        let free: Vec<&Dimension> = [self.along].into_iter().chain(self.series).collect();
        let fixed = self.grid.settings(self.grid.anchor(), &free);
        let whose = if self.grid.result.best_point.is_some() { "best" } else { "first" };
        let at = (!fixed.is_empty()).then(|| format!(" Through the {whose} point: {}.", in_words(fixed)));
        Chart::new(
            layout,
            file,
            &format!("{}, by {by}", label(self.path)),
            &format!("{note}{}", at.unwrap_or_default()),
        )
    }

    /// The requirements on this figure, or on these tails of it.
    fn limits(&self, tails: &[Tail]) -> Vec<(f64, String)> {
        let limits = self.grid.result.goal.require.iter().filter_map(|requirement| {
            let of = match requirement.figure.strip_prefix(self.path)? {
                "" | ".mean" => String::new(),
                end => format!(" of the {}", tails.iter().find(|tail| tail.0 == end)?.1),
            };
            let limit = figure(self.path, self.grid.currency, requirement.limit);
            Some((requirement.limit, format!("Required{of}: {} {limit}", super::sign(requirement.comparison))))
        });
        limits.collect()
    }

    fn lines(&self, layout: Layout, file: String, lines: &[Vec<usize>], places: &[f64], x: Axis) -> Chart {
        let grid = self.grid;
        let goal = &self.grid.result.goal;
        let judged = || goal.objective().into_iter().chain(goal.require.iter().map(|requirement| &requirement.figure));
        let is_judged = |tail: &Tail| judged().any(|path| path.strip_prefix(self.path) == Some(tail.0));
        let tails: Vec<Tail> = TAILS.into_iter().filter(is_judged).collect();
        let thin: String = tails.iter().map(|tail| format!(" A thin line is the {} of the runs.", tail.1)).collect();
        let bands = if lines.len() > 1 {
            "Means over runs, in their 95% bands."
        } else {
            "The mean over runs, in its 95% band."
        };
        let mut chart = self.open(layout, file, &format!("{bands}{thin}"));
        if let Some(series) = self.series {
            chart.paragraph(if series.key.is_some() { &series.name } else { "" }, Pen::NOTE);
            chart.legend(series.labels.iter().zip(LINES).map(|(label, colour)| (Sign::Line, colour, label)));
        }
        let limits = self.limits(&tails);
        let signs = grid.signs(lines.iter().flatten().copied(), if lines.len() > 1 { MUTED } else { BLUE });
        chart.legend(signs.into_iter().chain(limits.iter().map(|(_, words)| (Sign::Dashes, INK, words.clone()))));

        let figures = lines.iter().flatten().filter_map(|&point| grid.figure(point, self.path));
        let ends = figures
            .flat_map(|estimate| tails.iter().map(move |tail| tail.2(estimate)).chain([estimate.low, estimate.high]));
        let y = self.axis(ends.chain(limits.iter().map(|&(limit, _)| limit)));
        let plot = Plot::new(&mut chart, x, y, 220.0);
        for (limit, _) in limits {
            plot.level(&mut chart, limit, INK);
        }
        let mut signs = Vec::new();
        for (line, colour) in lines.iter().zip(LINES) {
            let mut line: Vec<(f64, usize)> = places.iter().copied().zip(line.iter().copied()).collect();
            line.sort_ascending(|point| point.0);
            let figures: Vec<_> = line.iter().map(|&(x, point)| (x, grid.figure(point, self.path))).collect();
            plot.band(&mut chart, &figures, colour);
            for tail in &tails {
                chart.line(
                    figures.iter().filter_map(|&(x, estimate)| Some(plot.at(x, tail.2(estimate?)))),
                    colour,
                    0.9,
                );
            }
            for (index, (&(x, point), (_, figure))) in line.iter().zip(&figures).enumerate() {
                let is_signed = match grid.standing(point) {
                    Standing::Best => true,
                    Standing::Plain => line.len() <= MAX_DOTS,
                    _ => index % line.len().div_ceil(MAX_SIGNS) == 0,
                };
                signs.extend(
                    figure
                        .filter(|_| is_signed)
                        .map(|estimate| (grid.standing(point), plot.at(x, estimate.mean), colour)),
                );
            }
        }
        signs.sort_on(|(standing, ..)| *standing);
        for (standing, at, colour) in signs {
            let (sign, colour) = standing.sign(colour);
            chart.sign(at, sign, colour);
        }
        chart
    }

    fn dots(&self, layout: Layout, file: String, mut points: Vec<usize>) -> Chart {
        let grid = self.grid;
        let all = points.len();
        let middle = points.iter().position(|&point| point == grid.anchor()).unwrap_or(0);
        points.drain(..middle.saturating_sub(MAX_ROWS / 2).min(all.saturating_sub(MAX_ROWS)));
        points.truncate(MAX_ROWS);
        let part = if all > MAX_ROWS { format!(" These are {MAX_ROWS} of {all}.") } else { String::new() };
        let mut chart = self.open(layout, file, &format!("Means over runs, with their 95% intervals.{part}"));
        let limits = self.limits(&[]);
        let signs = grid.signs(points.iter().copied(), BLUE);
        chart.legend(signs.into_iter().chain(limits.iter().map(|(_, words)| (Sign::Dashes, INK, words.clone()))));
        let row = |&point: &usize| {
            let labels = self
                .series
                .into_iter()
                .chain([self.along])
                .map(|dimension| dimension.labels[dimension.place(point)].as_str());
            let value = shown(grid.figure(point, self.path), |value| figure(self.path, grid.currency, value));
            RowLabel::new(labels.collect::<Vec<_>>().join(", "), value).bold(grid.standing(point) == Standing::Best)
        };
        let ends = points
            .iter()
            .filter_map(|&point| grid.figure(point, self.path))
            .flat_map(|estimate| [estimate.low, estimate.high]);
        let ends: Vec<f64> = ends.chain(limits.iter().map(|&(limit, _)| limit)).collect();
        // Bars start at zero, which would hide small differences.
        let most = ends.iter().copied().fold(0.0, f64::max);
        let has_bars = ends.iter().any(|end| *end < BARS_BELOW * most);
        let axis = self.axis(ends.into_iter().chain(has_bars.then_some(0.0)));
        let rows = RowFrame::new(&mut chart, &points.iter().map(row).collect::<Vec<_>>(), axis);
        for (index, &point) in points.iter().enumerate() {
            if let Some(figure) = grid.figure(point, self.path) {
                let (sign, colour) = grid.standing(point).sign(BLUE);
                if has_bars {
                    rows.bar(&mut chart, index, 0.0, figure.mean, between(PALE, SKY, 0.45));
                }
                rows.interval(&mut chart, index, figure, sign, colour);
            }
        }
        for (limit, _) in limits {
            rows.dashed(&mut chart, limit, INK);
        }
        chart
    }

    fn axis(&self, values: impl Iterator<Item = f64>) -> Axis {
        let axis = Axis::over(&self.grid.axis_title(self.path), unit(self.path), self.grid.currency, values);
        if self.path.ends_with("nodes") && axis.high - axis.low >= 1.0 { axis.whole() } else { axis }
    }
}
