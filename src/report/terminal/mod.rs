//! Results as text for a terminal, a screen each.

pub(super) mod actual;
mod cards;
mod compare;
pub(crate) mod fit;
pub(crate) mod fit_serving;
pub(crate) mod invoice;
pub(crate) mod models;
pub(super) mod origins;
mod outline;
mod pack;
mod run;
mod served;
mod size;
pub(crate) mod tokens;

mod study;

use comfy_table::{CellAlignment, Table, presets};

pub(crate) use cards::cards;
pub(crate) use compare::comparison;
pub(crate) use outline::outline;
pub(crate) use pack::packing;
pub(crate) use run::run;
pub(crate) use size::size;
pub(crate) use study::{shard, study};

use super::format::{UNDEFINED, figure};
use crate::analysis::{Estimate, Warning};
use crate::text::{in_words, printable, shortened};

const WIDTH: usize = 100;
const LABEL_WIDTH: usize = 13;

/// Text as it is built up. Everything that enters is made safe to print.
#[derive(Default)]
struct Screen(String);

impl Screen {
    fn wrapped(&mut self, first: &str, text: &str) {
        let indent = " ".repeat(first.chars().count());
        let options = textwrap::Options::new(WIDTH).initial_indent(first).subsequent_indent(&indent).break_words(false);
        let options = options
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .word_separator(textwrap::WordSeparator::AsciiSpace);
        self.0 += &(textwrap::fill(&printable(text), options) + "\n");
    }

    fn line(&mut self, text: &str) {
        self.wrapped("", text);
    }

    fn labelled(&mut self, label: &str, text: &str) {
        self.wrapped(&format!("{label:LABEL_WIDTH$}"), text);
    }

    fn gap(&mut self) {
        self.0.push('\n');
    }

    /// Each letter of `alignments` is a column's: `l` or `r`. The last holds for all that follow.
    /// A column with nothing under its heading is left out.
    fn table(&mut self, alignments: &str, rows: impl IntoIterator<Item = Vec<String>>) {
        let rows: Vec<Vec<String>> = rows.into_iter().collect();
        let is_used =
            |column: &usize| rows.iter().skip(1).any(|row| row.get(*column).is_some_and(|cell| !cell.is_empty()));
        let columns: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).filter(is_used).collect();
        let mut table = Table::new();
        table.load_style(presets::NOTHING);
        for row in &rows {
            table.add_row(
                columns
                    .iter()
                    .map(|&column| row.get(column).map(|cell| printable(&shortened(cell, 70))).unwrap_or_default()),
            );
        }
        for (column, &index) in table.column_iter_mut().zip(&columns) {
            let is_right = alignments.as_bytes()[index.min(alignments.len() - 1)] == b'r';
            column.set_padding((0, 2)).set_cell_alignment(if is_right {
                CellAlignment::Right
            } else {
                CellAlignment::Left
            });
        }
        self.0 += &(table.trim_fmt() + "\n");
    }

    /// With the omissions gathered in one line.
    fn warnings(&mut self, warnings: &[Warning]) {
        let omission = |warning: &Warning| warning.left_out().map(String::from);
        let omitted: Vec<String> = warnings.iter().filter_map(omission).collect();
        let gathers = omitted.len() > 1;
        if !warnings.is_empty() {
            self.gap();
        }
        for warning in warnings.iter().filter(|warning| !gathers || omission(warning).is_none()) {
            self.wrapped("! ", &warning.message);
        }
        if gathers {
            self.wrapped(
                "! ",
                &format!("Left out, wholly or in part, which flatters the price: {}.", in_words(omitted)),
            );
        }
    }
}

/// The mean of the figure at `path`.
fn mean(path: &str, currency: &str, estimate: Option<Estimate>) -> String {
    estimate.map_or(UNDEFINED.to_owned(), |it| figure(path, currency, it.mean))
}

fn plural(count: impl Into<f64>, noun: &str) -> String {
    let count = count.into();
    format!("{} {noun}{}", super::format::number(count), if count == 1.0 { "" } else { "s" })
}

macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
use row;
