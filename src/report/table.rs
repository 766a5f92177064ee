//! A table of formatted cells, for a screen or a page.

use crate::analysis::Estimate;
use crate::report::document::Tone;
use crate::report::format::{figure, interval, label, shown, spread};

/// The first column holds words, and the others numbers, unless [`Self::with_words_in`] says otherwise.
pub(super) struct Table {
    pub(super) header: Vec<String>,
    pub(super) rows: Vec<TableRow>,
    word_columns: Vec<usize>,
}

pub(super) struct TableRow {
    pub(super) cells: Vec<String>,
    /// Shown in the row's last cell.
    pub(super) tone: Tone,
}

impl Table {
    pub(super) fn new(header: &[impl AsRef<str>]) -> Self {
        let header = header.iter().map(|heading| heading.as_ref().to_owned()).collect();
        Self { header, rows: Vec::new(), word_columns: vec![0] }
    }

    /// Sets the columns, counted from 0, that hold words and are aligned on the left.
    pub(super) fn with_words_in(self, columns: impl IntoIterator<Item = usize>) -> Self {
        Self { word_columns: columns.into_iter().collect(), ..self }
    }

    /// A table for [`Self::estimate_row`].
    pub(super) fn of_estimates() -> Self {
        Self::new(&["", "Mean", "95% interval", "p05 to p95"])
    }

    pub(super) fn row(&mut self, cells: impl Into<Vec<String>>) {
        self.toned_row(Tone::Plain, cells);
    }

    pub(super) fn toned_row(&mut self, tone: Tone, cells: impl Into<Vec<String>>) {
        let cells = cells.into();
        assert_eq!(cells.len(), self.header.len(), "{:?}", self.header);
        self.rows.push(TableRow { cells, tone });
    }

    pub(super) fn estimate_row(&mut self, name: &str, estimate: Option<Estimate>, show: &dyn Fn(f64) -> String) {
        self.row([name.to_owned(), shown(estimate, show), interval(estimate, show), spread(estimate, show)]);
    }

    /// Adds a row under the label of the figure at `path`, if that figure is defined.
    pub(super) fn figure_row(&mut self, path: &str, currency: &str, estimate: Option<Estimate>) {
        if estimate.is_some() {
            self.estimate_row(&label(path), estimate, &|value| figure(path, currency, value));
        }
    }

    pub(super) fn has_words_in(&self, column: usize) -> bool {
        self.word_columns.contains(&column)
    }

    /// The columns with anything under their headings. The others are not shown.
    pub(super) fn used_columns(&self) -> Vec<usize> {
        (0..self.header.len()).filter(|&column| self.rows.iter().any(|row| !row.cells[column].is_empty())).collect()
    }
}
