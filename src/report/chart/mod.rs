//! A chart as a sheet that grows downward.
//!
//! The layout is done here, since a plotting library needs the reader's fonts in order to measure text.

mod axis;
pub(super) mod colour;
mod frame;
mod svg;

use crate::report::chart::colour::{Colour, INK, MUTED, PAPER};

pub(super) use axis::Axis;
pub(super) use frame::{Plot, RowFrame, RowLabel};

/// What a chart is laid out for. Shrinking a wide one would make its text too small to read.
#[derive(Clone, Copy, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Layout {
    /// The text width of an A4 page.
    #[default]
    Page,
    Phone,
}

impl Layout {
    /// In pixels.
    pub(super) fn width(self) -> f64 {
        match self {
            Self::Page => 680.0,
            Self::Phone => 358.0,
        }
    }
}

pub(super) const MARGIN: f64 = 4.0;

pub(super) type Point = (f64, f64);

pub(super) struct Chart {
    /// Of its file, without `.svg`.
    pub(super) name: String,
    pub(super) title: String,
    pub(super) layout: Layout,
    /// Where the next part goes.
    pub(super) bottom: f64,
    shapes: Vec<Mark>,
}

enum Mark {
    Area(Vec<Point>, Colour, f64),
    Line(Vec<Point>, Colour, f64),
    Dot(Point, f64, Colour),
    Text(Point, String, Pen),
}

/// How text is set. Its point is at the middle of its height.
#[derive(Clone, Copy)]
pub(super) struct Pen {
    size: f64,
    colour: Colour,
    is_bold: bool,
    /// As SVG's `text-anchor`.
    anchor: &'static str,
}

/// A sign in a legend.
#[derive(Clone, Copy)]
pub(super) enum Sign {
    Block,
    Line,
    Dashes,
    Dot,
    Ring,
    Cross,
    Target,
    /// A triangle that points down at something.
    Pointer,
}

impl Pen {
    pub(super) const LABEL: Self = Self { size: 13.0, colour: INK, is_bold: false, anchor: "start" };
    pub(super) const NOTE: Self = Self { size: 12.0, colour: MUTED, ..Self::LABEL };
    pub(super) const TITLE: Self = Self { size: 15.0, is_bold: true, ..Self::LABEL };

    pub(super) fn centred(self) -> Self {
        Self { anchor: "middle", ..self }
    }

    pub(super) fn ending(self) -> Self {
        Self { anchor: "end", ..self }
    }

    pub(super) fn bold(self, is_bold: bool) -> Self {
        Self { is_bold, ..self }
    }

    pub(super) fn coloured(self, colour: Colour) -> Self {
        Self { colour, ..self }
    }

    /// A guess that errs on the wide side, since the reader's machine chooses the font.
    pub(super) fn width(self, text: &str) -> f64 {
        let ems = |c: char| match c {
            ' ' | '.' | ',' | ':' | ';' | '\'' | 'i' | 'j' | 'l' | 'f' | 't' | 'I' | '/' => 0.3,
            'r' | '-' | '(' | ')' => 0.36,
            'm' | 'w' | 'M' | 'W' | '%' | '@' => 0.92,
            'A'..='Z' | '&' => 0.74,
            ..'\u{400}' => 0.58,
            _ => 1.0,
        };
        text.chars().map(ems).sum::<f64>() * self.size * if self.is_bold { 1.08 } else { 1.0 }
    }

    /// Cuts out the middle of what is too wide, since names that differ often do so at the end.
    pub(super) fn fitted(self, text: &str, room: f64) -> String {
        if self.width(text) <= room {
            return text.to_owned();
        }
        let chars: Vec<char> = text.chars().collect();
        let cut = |kept: usize| -> String {
            chars[..kept - kept / 3].iter().chain(&['…']).chain(&chars[chars.len() - kept / 3..]).collect()
        };
        (0..chars.len().min(200)).rev().map(cut).find(|shorter| self.width(shorter) <= room).unwrap_or_default()
    }
}

impl Chart {
    pub(super) fn new(layout: Layout, name: impl Into<String>, title: &str, note: &str) -> Self {
        let mut chart = Self { name: name.into(), title: title.to_owned(), layout, bottom: MARGIN, shapes: Vec::new() };
        chart.paragraph(title, Pen::TITLE);
        chart.paragraph(note, Pen::NOTE);
        chart.bottom += 8.0;
        chart
    }

    pub(super) fn width(&self) -> f64 {
        self.layout.width()
    }

    /// Text across the sheet, in as many lines as it needs.
    pub(super) fn paragraph(&mut self, text: &str, pen: Pen) {
        let room = self.width() - 2.0 * MARGIN;
        let mut lines: Vec<String> = Vec::new();
        for word in text.split_whitespace().map(|word| pen.fitted(word, room.min(336.0))) {
            match lines.last_mut().filter(|line| pen.width(&format!("{line} {word}")) <= room) {
                Some(line) => *line = format!("{line} {word}"),
                None => lines.push(word),
            }
        }
        for line in lines {
            self.text((MARGIN, self.bottom + pen.size * 0.7), line, pen);
            self.bottom += pen.size * 1.4;
        }
    }

    /// A legend takes lines of its own, so that it covers nothing.
    pub(super) fn legend<S: AsRef<str>>(&mut self, entries: impl IntoIterator<Item = (Sign, Colour, S)>) {
        let mut x = MARGIN;
        for (sign, colour, name) in entries {
            x = self.legend_entry(x, sign, colour, name.as_ref());
        }
        self.bottom += if x > MARGIN { 26.0 } else { 0.0 };
    }

    /// Draws one entry at `x`, or on a new line if it does not fit there, and gives the next entry's `x`.
    fn legend_entry(&mut self, mut x: f64, sign: Sign, colour: Colour, name: &str) -> f64 {
        let pen = Pen::NOTE.coloured(INK);
        let name = pen.fitted(name, 328.0);
        let width = 21.0 + pen.width(&name);
        if x + width > self.width() - MARGIN {
            (x, self.bottom) = (MARGIN, self.bottom + 19.0);
        }
        self.sign((x + 8.0, self.bottom + 8.0), sign, colour);
        self.text((x + 21.0, self.bottom + 8.0), name, pen);
        x + width + 14.0
    }

    pub(super) fn sign(&mut self, (x, y): Point, sign: Sign, colour: Colour) {
        match sign {
            Sign::Block => self.block((x - 7.0, y - 5.5), (x + 7.0, y + 5.5), colour),
            Sign::Line => self.line([(x - 8.0, y), (x + 8.0, y)], colour, 2.5),
            Sign::Dashes => self.dashes((x - 8.0, y), (x + 8.0, y), colour),
            Sign::Dot => self.shapes.push(Mark::Dot((x, y), 4.0, colour)),
            Sign::Ring => self.shapes.extend([Mark::Dot((x, y), 4.2, colour), Mark::Dot((x, y), 2.6, PAPER)]),
            Sign::Cross => {
                self.line([(x - 3.5, y - 3.5), (x + 3.5, y + 3.5)], colour, 1.6);
                self.line([(x - 3.5, y + 3.5), (x + 3.5, y - 3.5)], colour, 1.6);
            }
            Sign::Pointer => self.area([(x - 7.0, y - 6.0), (x + 7.0, y - 6.0), (x, y + 6.0)], colour, 1.0),
            Sign::Target => {
                let rings = [(8.0, INK), (6.4, PAPER), (4.0, colour)];
                self.shapes.extend(rings.map(|(radius, colour)| Mark::Dot((x, y), radius, colour)));
            }
        }
    }

    pub(super) fn block(&mut self, (left, top): Point, (right, bottom): Point, colour: Colour) {
        self.area([(left, top), (right, top), (right, bottom), (left, bottom)], colour, 1.0);
    }

    pub(super) fn area(&mut self, outline: impl IntoIterator<Item = Point>, colour: Colour, opacity: f64) {
        self.shapes.push(Mark::Area(outline.into_iter().collect(), colour, opacity));
    }

    pub(super) fn line(&mut self, points: impl IntoIterator<Item = Point>, colour: Colour, width: f64) {
        self.shapes.push(Mark::Line(points.into_iter().collect(), colour, width));
    }

    pub(super) fn dashes(&mut self, from: Point, to: Point, colour: Colour) {
        let steps = (libm::hypot(to.0 - from.0, to.1 - from.1).min(4.0 * self.width()) / 5.0) as usize | 1;
        let at = |step: usize| {
            let share = step as f64 / steps as f64;
            (from.0 + (to.0 - from.0) * share, from.1 + (to.1 - from.1) * share)
        };
        for step in (0..steps).step_by(2) {
            self.line([at(step), at(step + 1)], colour, 1.3);
        }
    }

    pub(super) fn text(&mut self, at: Point, text: impl AsRef<str>, pen: Pen) {
        self.shapes.extend((!text.as_ref().is_empty()).then(|| Mark::Text(at, text.as_ref().to_owned(), pen)));
    }
}
