//! The two frames that data is drawn in: two axes, or named rows along one.

use crate::analysis::Estimate;
use crate::report::chart::colour::{Colour, GRID, MUTED, SPARE};
use crate::report::chart::{Axis, Chart, Layout, MARGIN, Pen, Point, Sign};

/// What the words of rows must leave for their data.
const MIN_WIDTH: f64 = 240.0;

/// An axis laid between two places on the sheet.
struct Scale {
    axis: Axis,
    from: f64,
    to: f64,
}

impl Scale {
    fn at(&self, value: f64) -> f64 {
        self.from + (self.to - self.from) * self.axis.share(value)
    }

    /// Writes it along the bottom of the chart.
    fn write_below(&self, chart: &mut Chart) {
        let pen = Pen::NOTE.centred();
        let y = chart.bottom;
        let widest = self.axis.ticks.iter().map(|(_, label)| pen.width(label)).fold(0.0, f64::max);
        let mut last = f64::MIN;
        let mut last_label_ends = f64::MIN;
        for (value, label) in &self.axis.ticks {
            let x = self.at(*value);
            // A label at either end is moved in from the edge, and so nearer to its neighbour.
            let half = pen.width(label) / 2.0;
            let middle = x.min(chart.width() - half).max(half);
            if x - last >= widest + 6.0 && middle - half >= last_label_ends {
                chart.line([(x, y), (x, y + 4.0)], SPARE, 1.0);
                chart.text((middle, y + 14.0), label, pen);
                last = x;
                last_label_ends = middle + half + 2.0;
            }
        }
        let middle = (self.from + self.to) / 2.0;
        let title = &self.axis.title;
        if pen.width(title) > 2.0 * middle.min(chart.width() - middle) {
            chart.bottom += 25.0;
            return chart.paragraph(title, Pen::NOTE);
        }
        chart.text((middle, y + 33.0), title, pen);
        chart.bottom += if title.is_empty() { 26.0 } else { 44.0 };
    }
}

/// Two axes, with a light grid across.
pub(crate) struct Plot {
    x: Scale,
    y: Scale,
}

impl Plot {
    pub(crate) fn new(chart: &mut Chart, x: Axis, y: Axis, height: f64) -> Self {
        let above = chart.bottom;
        chart.paragraph(&y.title, Pen::NOTE);
        let widest = y.ticks.iter().map(|(_, label)| Pen::NOTE.width(label)).fold(30.0, f64::max);
        let left = MARGIN + widest + 8.0;
        let top = (chart.bottom + 9.0).max(above + 26.0);
        let plot = Self {
            x: Scale { axis: x, from: left, to: chart.width() - 20.0 },
            y: Scale { axis: y, from: top + height, to: top },
        };
        for (value, label) in &plot.y.axis.ticks {
            let y = plot.y.at(*value);
            chart.line([(left, y), (plot.x.to, y)], GRID, 1.0);
            chart.text((left - 8.0, y), label, Pen::NOTE.ending());
        }
        chart.bottom = top + height;
        chart.line([(left, chart.bottom), (plot.x.to, chart.bottom)], SPARE, 1.0);
        plot.x.write_below(chart);
        plot
    }

    pub(crate) fn at(&self, x: f64, y: f64) -> Point {
        (self.x.at(x), self.y.at(y))
    }

    /// A dashed line at one height.
    pub(crate) fn level(&self, chart: &mut Chart, y: f64, colour: Colour) {
        chart.dashes((self.x.from, self.y.at(y)), (self.x.to, self.y.at(y)), colour);
    }

    /// A dashed line from bottom to top.
    pub(crate) fn upright(&self, chart: &mut Chart, x: f64, colour: Colour) {
        chart.dashes((self.x.at(x), self.y.from), (self.x.at(x), self.y.to - 6.0), colour);
    }

    /// A line through the means, in a band that holds their intervals. An undefined figure breaks it.
    pub(crate) fn band(&self, chart: &mut Chart, points: &[(f64, Option<Estimate>)], colour: Colour) {
        for stretch in points.split(|(_, figure)| figure.is_none()).filter(|stretch| !stretch.is_empty()) {
            let edge = |of: fn(Estimate) -> f64| {
                stretch.iter().filter_map(move |&(x, estimate)| Some(self.at(x, of(estimate?))))
            };
            chart.area(edge(|estimate| estimate.low).chain(edge(|estimate| estimate.high).rev()), colour, 0.18);
            chart.line(edge(|estimate| estimate.mean), colour, 2.0);
            if let [(x, Some(alone))] = stretch {
                chart.line([self.at(*x, alone.low), self.at(*x, alone.high)], colour, 2.0);
                chart.sign(self.at(*x, alone.mean), Sign::Dot, colour);
            }
        }
    }
}

/// The words of one row: its name on the left, and on the right its value and any remark.
#[derive(Clone)]
pub(crate) struct RowLabel {
    pub(crate) name: String,
    pub(crate) value: String,
    pub(crate) remark: String,
    /// A second line for its name.
    pub(crate) under: String,
    pub(crate) is_bold: bool,
}

impl RowLabel {
    pub(crate) fn new(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self { name: name.into(), value: value.into(), remark: String::new(), under: String::new(), is_bold: false }
    }

    pub(crate) fn remark(self, remark: impl Into<String>) -> Self {
        Self { remark: remark.into(), ..self }
    }

    pub(crate) fn under(self, under: String) -> Self {
        Self { under, ..self }
    }

    pub(crate) fn bold(self, is_bold: bool) -> Self {
        Self { is_bold, ..self }
    }
}

/// Named rows along one axis. The words have columns of their own, or on a phone lines of their own, so they cover no data.
pub(crate) struct RowFrame {
    x: Scale,
    /// Where the data of each row starts and ends, from the top of the sheet.
    bands: Vec<(f64, f64)>,
}

impl RowFrame {
    pub(crate) const HEIGHT: f64 = 28.0;

    pub(crate) fn new(chart: &mut Chart, rows: &[RowLabel], axis: Axis) -> Self {
        Self::among(chart, rows, axis, rows)
    }

    /// With columns that suit `all`, so that several frames line up.
    pub(crate) fn among(chart: &mut Chart, rows: &[RowLabel], axis: Axis, all: &[RowLabel]) -> Self {
        if chart.layout == Layout::Phone {
            return Self::under_words(chart, rows, axis);
        }
        let pen = |row: &RowLabel| Pen::LABEL.bold(row.is_bold);
        let column = |text: fn(&RowLabel) -> &str, most: f64| {
            all.iter().map(|row| pen(row).width(text(row))).fold(0.0, f64::max).min(most)
        };
        let names = column(|row| &row.name, 330.0).max(column(|row| &row.under, 260.0));
        let values = column(|row| &row.value, 170.0);
        let remarks = column(|row| &row.remark, 180.0);
        let values_end = chart.width() - MARGIN - if remarks > 0.0 { remarks + 14.0 } else { 0.0 };
        let names = names.min(values_end - values - MIN_WIDTH);
        let x = Scale { axis, from: MARGIN + names + 14.0, to: values_end - values - 16.0 };
        let height = if rows.iter().any(|row| !row.under.is_empty()) { 38.0 } else { Self::HEIGHT };
        let tops = (0..rows.len()).map(|row| chart.bottom + height * row as f64);
        let frame = Self { x, bands: tops.map(|top| (top, top + height)).collect() };
        chart.bottom += height * rows.len() as f64;
        for (value, _) in &frame.x.axis.ticks {
            frame.upright(chart, *value, GRID);
        }
        for (index, row) in rows.iter().enumerate() {
            let y = frame.at(index, 0.0).1;
            let lift = if row.under.is_empty() { 0.0 } else { 7.5 };
            chart.text((MARGIN, y - lift), pen(row).fitted(&row.name, names), pen(row));
            chart.text((MARGIN, y + lift), Pen::NOTE.fitted(&row.under, names), Pen::NOTE);
            chart.text((values_end, y), pen(row).fitted(&row.value, values), pen(row).ending());
            chart.text((values_end + 14.0, y), pen(row).fitted(&row.remark, remarks), pen(row).coloured(MUTED));
        }
        frame.x.write_below(chart);
        frame
    }

    /// Each row's name and value share a line, any remark has another, and its data takes the whole width under them.
    fn under_words(chart: &mut Chart, rows: &[RowLabel], axis: Axis) -> Self {
        let right = chart.width() - MARGIN;
        let mut frame = Self { x: Scale { axis, from: MARGIN + 6.0, to: right - 6.0 }, bands: Vec::new() };
        for row in rows {
            let pen = Pen::LABEL.bold(row.is_bold);
            let value = pen.fitted(&row.value, right / 2.0);
            let y = chart.bottom + 11.0;
            chart.text((MARGIN, y), pen.fitted(&row.name, right - pen.width(&value) - 16.0), pen);
            chart.text((right, y), value, pen.ending());
            chart.bottom += 19.0;
            chart.paragraph(&row.under, Pen::NOTE);
            chart.paragraph(&row.remark, Pen::NOTE);
            frame.bands.push((chart.bottom, chart.bottom + 24.0));
            chart.bottom += 26.0;
        }
        for (value, _) in &frame.x.axis.ticks {
            frame.upright(chart, *value, GRID);
        }
        frame.x.write_below(chart);
        frame
    }

    pub(crate) fn at(&self, row: usize, value: f64) -> Point {
        let (top, bottom) = self.bands[row];
        (self.x.at(value), (top + bottom) / 2.0)
    }

    pub(crate) fn bar(&self, chart: &mut Chart, row: usize, from: f64, to: f64, colour: Colour) {
        self.strip(chart, row, (from, to), (-9.0, 9.0), colour);
    }

    /// A bar that lies between two offsets from the middle of its row.
    pub(crate) fn strip(&self, chart: &mut Chart, row: usize, (from, to): Point, offsets: Point, colour: Colour) {
        let ((left, y), (right, _)) = (self.at(row, from), self.at(row, to));
        if left != right {
            chart.block((left, y + offsets.0), (right, y + offsets.1), colour);
        }
    }

    /// Bars end to end from zero.
    pub(crate) fn stack(&self, chart: &mut Chart, row: usize, parts: impl IntoIterator<Item = (f64, Colour)>) {
        let mut reached = 0.0;
        for (length, colour) in parts {
            self.bar(chart, row, reached, reached + length, colour);
            reached += length;
        }
    }

    /// A sign at the mean, on a line across its interval.
    pub(crate) fn interval(&self, chart: &mut Chart, row: usize, figure: Estimate, sign: Sign, colour: Colour) {
        chart.line([self.at(row, figure.low), self.at(row, figure.high)], colour, 2.0);
        chart.sign(self.at(row, figure.mean), sign, colour);
    }

    /// A hairline at `value`, from the bar of `row` to the bar under it.
    pub(crate) fn link_to_next(&self, chart: &mut Chart, row: usize, value: f64) {
        if chart.layout == Layout::Page {
            let [(x, y), (_, next_y)] = [row, row + 1].map(|row| self.at(row, value));
            chart.line([(x, y - 9.0), (x, next_y + 9.0)], MUTED, 0.6);
        }
    }

    /// A line through all the rows.
    pub(crate) fn upright(&self, chart: &mut Chart, value: f64, colour: Colour) {
        for ends in self.stretches(value) {
            chart.line(ends, colour, 1.0);
        }
    }

    pub(crate) fn dashed(&self, chart: &mut Chart, value: f64, colour: Colour) {
        for [top, bottom] in self.stretches(value) {
            chart.dashes(top, bottom, colour);
        }
    }

    /// The ends of each part of a line through all the rows, which breaks for words between them.
    fn stretches(&self, value: f64) -> impl Iterator<Item = [Point; 2]> {
        let touching = self.bands.chunk_by(|above, below| below.0 - above.1 < 1.0);
        touching.map(move |bands| [bands[0].0, bands[bands.len() - 1].1].map(|y| (self.x.at(value), y)))
    }
}
