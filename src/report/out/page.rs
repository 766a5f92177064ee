//! The frame of every page, and the pieces that pages share.

use indexmap::IndexSet;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::analysis::{Estimate, Warning};
use crate::report::format::{self, UNDEFINED};
use crate::text::{grouped, printable, shortened};

pub(crate) const STYLE: &str = include_str!("page.css");
/// The longest name in a sentence or a table. The inputs show it whole.
const NAME_LENGTH: usize = 48;

pub(super) struct Heading<'a> {
    /// What kind of page it is.
    pub(super) kind: &'a str,
    pub(super) title: &'a str,
    /// What was run, in a line.
    pub(super) about: String,
}

/// Whether something is good news.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tone {
    Plain,
    Good,
    Bad,
}

impl Tone {
    fn class(self) -> Option<&'static str> {
        match self {
            Self::Plain => None,
            Self::Good => Some("good"),
            Self::Bad => Some("bad"),
        }
    }
}

pub(super) fn whole(heading: &Heading<'_>, body: &Markup, files: &[String]) -> Markup {
    let title = printable(&shortened(heading.title, 160));
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) ": " (heading.kind) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header { p.kind { (heading.kind) } h1 { (title) } p.note { (heading.about) } }
                main { (body) }
                footer.note {
                    "Made by cardhour " (env!("CARGO_PKG_VERSION")) "."
                    @if !files.is_empty() { " Written with this page: " (files.join(", ")) "." }
                }
            }
        }
        "\n"
    }
}

/// One of the answers at the top of a page.
pub(super) fn tile(name: &str, value: &str, tone: Tone, lines: &[String]) -> Markup {
    html! {
        div class=[tone.class()] { p.name { (name) } p.value.long[value.chars().count() > 24] { (value) } @for line in lines { p { (line) } } }
    }
}

/// The warnings that a reader must not miss.
pub(super) fn alarms(warnings: &[Warning]) -> Markup {
    html! {
        @for warning in warnings {
            @if let crate::analysis::Severity::Alarm { headline } = warning.severity() {
                p.alarm { strong { (headline) } " " (with_code(&warning.message)) }
            }
        }
    }
}

pub(super) fn findings(sentences: &[String]) -> Markup {
    html!(@if !sentences.is_empty() { h2 { "Findings" } ul { @for sentence in sentences { li { (sentence) } } } })
}

/// Each of them once.
pub(super) fn warnings<'a>(all: impl IntoIterator<Item = &'a Warning>) -> Markup {
    let warnings: IndexSet<(&str, &str)> = all.into_iter().map(|it| (it.code.as_str(), it.message.as_str())).collect();
    html! {
        h2 { "Warnings" }
        @if warnings.is_empty() { p { "None." } } @else {
            ul { @for (code, message) in warnings { li { (with_code(message)) " " span.note { "(" (code) ")" } } } }
        }
    }
}

/// Sets what a message has in backticks as code.
pub(super) fn with_code(message: &str) -> Markup {
    html! {
        @for (index, part) in printable(message).split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

/// A table whose first columns are words, and the rest numbers.
pub(super) struct Table {
    words: usize,
    header: Vec<String>,
    rows: Vec<(Tone, Vec<String>)>,
}

impl Table {
    pub(super) fn new(words: usize, header: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { words, header: header.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    pub(super) fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.toned_row(Tone::Plain, cells);
    }

    /// The tone shows in its last cell.
    pub(super) fn toned_row(&mut self, tone: Tone, cells: impl IntoIterator<Item = String>) {
        self.rows.push((tone, cells.into_iter().collect()));
    }
}

/// A column with nothing in it is left out, and so is a table with no rows.
impl maud::Render for Table {
    fn render(&self) -> Markup {
        let is_used = |column: &usize| self.rows.iter().any(|(_, cells)| !cells[*column].is_empty());
        let columns: Vec<usize> = (0..self.header.len()).filter(is_used).collect();
        html! {
            @if !self.rows.is_empty() {
                div.table { table {
                    thead { tr { @for &at in &columns { th.words[at < self.words] { (self.header[at]) } } } }
                    tbody {
                        @for (tone, cells) in &self.rows {
                            tr class=[tone.class()] { @for &at in &columns { td.words[at < self.words] { (cells[at]) } } }
                        }
                    }
                } }
            }
        }
    }
}

/// A user's name for something, fit for a sentence.
pub(super) fn name(text: &str) -> String {
    printable(&shortened(text, NAME_LENGTH))
}

/// `1 node` or `1,024 nodes`.
pub(super) fn counted(count: f64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1.0 { "" } else { "s" })
}

/// Zero where it is undefined, for a length in a chart.
pub(super) fn mean(figure: Option<Estimate>) -> f64 {
    figure.map_or(0.0, |it| it.mean)
}

pub(super) fn shown(figure: Option<Estimate>, show: impl Fn(f64) -> String) -> String {
    figure.map_or(UNDEFINED.to_owned(), |it| show(it.mean))
}

/// The 95% interval, as a half-width where its ends would read the same.
pub(super) fn interval(figure: Option<Estimate>, show: impl Fn(f64) -> String) -> String {
    match figure {
        None => UNDEFINED.to_owned(),
        Some(it) if it.half_width() <= it.mean.abs() * 1e-12 => "same in every run".to_owned(),
        Some(it) if show(it.low) == show(it.high) => format!("± {}", show(it.half_width())),
        Some(it) => format!("{} to {}", show(it.low), show(it.high)),
    }
}

/// From the 5th percentile of the runs to the 95th.
pub(super) fn spread(figure: Option<Estimate>, show: impl Fn(f64) -> String) -> String {
    match figure.map(|it| (show(it.p05), show(it.p95))) {
        None => UNDEFINED.to_owned(),
        Some((from, to)) if from == to => from,
        Some((from, to)) => format!("{from} to {to}"),
    }
}

/// The chance of a loss. With none in n runs, it is below 3/n with 95% confidence.
pub(super) fn loss_chance(figure: Option<Estimate>, runs: u32) -> String {
    match figure {
        Some(it) if it.mean == 0.0 && runs <= 3 => "unknown, with so few runs".to_owned(),
        Some(it) if it.mean == 0.0 => format!("below {}", format::percent(3.0 / f64::from(runs))),
        Some(it) if it.mean == 1.0 => format!("above {}", format::percent(it.low)),
        _ => shown(figure, format::percent),
    }
}
