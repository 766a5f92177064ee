//! Rows of CSV in which users' words stay text when a spreadsheet opens them.

use std::io::{self, Write};

use crate::analysis::Estimate;
use crate::text::printable;

/// The columns of [`Sheet::estimate`].
pub(super) const ESTIMATE: [&str; 5] = ["mean", "low", "high", "p05", "p95"];

/// Cells are added to a row until [`Self::end_row`] writes it.
pub(super) struct Sheet<'a> {
    writer: csv::Writer<&'a mut dyn Write>,
    row: Vec<String>,
}

impl<'a> Sheet<'a> {
    pub(super) fn new(out: &'a mut dyn Write) -> Self {
        Self { writer: csv::Writer::from_writer(out), row: Vec::new() }
    }

    pub(super) fn header(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<()> {
        names.into_iter().fold(self, |sheet, name| sheet.text(name.as_ref())).end_row()
    }

    /// An apostrophe goes before what a spreadsheet would take for a formula.
    pub(super) fn text(&mut self, text: &str) -> &mut Self {
        let text = printable(text);
        let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
        self.row.push(if is_formula { format!("'{text}") } else { text });
        self
    }

    /// An undefined one leaves its cell empty.
    pub(super) fn number(&mut self, value: impl Into<Option<f64>>) -> &mut Self {
        let value = value.into().filter(|value| value.is_finite());
        self.row.push(value.map(|value| (value + 0.0).to_string()).unwrap_or_default());
        self
    }

    pub(super) fn integer(&mut self, value: i64) -> &mut Self {
        self.row.push(value.to_string());
        self
    }

    pub(super) fn numbers(&mut self, values: impl IntoIterator<Item = impl Into<Option<f64>>>) -> &mut Self {
        values.into_iter().fold(self, Self::number)
    }

    pub(super) fn flag(&mut self, value: impl Into<Option<bool>>) -> &mut Self {
        self.row.push(value.into().map(|value| value.to_string()).unwrap_or_default());
        self
    }

    pub(super) fn estimate(&mut self, figure: Option<Estimate>) -> &mut Self {
        self.numbers(figure.map_or([None; 5], |it| [it.mean, it.low, it.high, it.p05, it.p95].map(Some)))
    }

    pub(super) fn end_row(&mut self) -> io::Result<()> {
        Ok(self.writer.write_record(self.row.drain(..))?)
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
