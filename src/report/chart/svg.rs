//! A chart as SVG.

use super::{Chart, MARGIN, Mark, Point};
use crate::report::chart::colour::PAPER;
use crate::text::printable;
use maud::{Markup, html};
use std::fmt::Write;

impl Chart {
    pub(in crate::report) fn svg(&self) -> String {
        let height = (self.bottom + MARGIN).ceil();
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" role="img" width=(self.width()) height=(height)
                viewBox={ "0 0 " (self.width()) " " (height) } font-family="Helvetica,Arial,sans-serif" stroke-linejoin="round"
            {
                title { (xml_text(&self.title)) }
                rect width="100%" height="100%" fill=(PAPER) {}
                @for mark in &self.shapes { "\n" (element(mark)) }
            }
        };
        svg.into_string() + "\n"
    }
}

fn element(mark: &Mark) -> Markup {
    match mark {
        Mark::Area(outline, colour, opacity) => html! {
            polygon points=(coordinates(outline)) fill=(colour) opacity=[(*opacity < 1.0).then_some(opacity)] {}
        },
        Mark::Line(points, colour, width) => html! {
            polyline points=(coordinates(points)) fill="none" stroke=(colour) stroke-width=(width) {}
        },
        Mark::Dot((x, y), radius, colour) => html! {
            circle cx=(rounded(*x)) cy=(rounded(*y)) r=(radius) fill=(colour) {}
        },
        Mark::Text((x, y), text, pen) => html! {
            text x=(rounded(*x)) y=(rounded(*y)) dy="0.5ex" text-anchor=(pen.anchor) font-size=(pen.size)
                font-weight=[pen.is_bold.then_some("bold")] fill=(pen.colour) { (xml_text(text)) }
        },
    }
}

fn coordinates(points: &[Point]) -> String {
    points.iter().fold(String::new(), |mut text, &(x, y)| {
        _ = write!(text, "{},{} ", rounded(x), rounded(y));
        text
    })
}

/// To a tenth of a pixel, which keeps the file small.
fn rounded(length: f64) -> f64 {
    if length.is_finite() { (length * 10.0).round() / 10.0 } else { 0.0 }
}

/// Without the characters that XML forbids.
fn xml_text(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
