//! A CSV file in which users' words stay text when a spreadsheet opens it.

use crate::analysis::Estimate;
use crate::text::printable;

/// The columns of [`Sheet::estimate`].
pub(super) const ESTIMATE: [&str; 5] = ["mean", "low", "high", "p05", "p95"];

/// The columns of an estimate of `figure`, such as `cost_mean`.
pub(super) fn estimate_columns(figure: &str) -> [String; 5] {
    ESTIMATE.map(|part| format!("{figure}_{part}"))
}

/// Cells are added to a row until [`Self::end_row`].
pub(super) struct Sheet {
    writer: csv::Writer<Vec<u8>>,
}

impl Sheet {
    pub(super) fn new() -> Self {
        Self { writer: csv::Writer::from_writer(Vec::new()) }
    }

    /// An apostrophe goes before what a spreadsheet would take for a formula.
    pub(super) fn text(&mut self, text: &str) -> &mut Self {
        let text = printable(text);
        let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
        self.cell(if is_formula { format!("'{text}") } else { text })
    }

    pub(super) fn texts(&mut self, texts: &[impl AsRef<str>]) -> &mut Self {
        texts.iter().fold(self, |sheet, text| sheet.text(text.as_ref()))
    }

    /// An undefined number leaves its cell empty.
    pub(super) fn number(&mut self, value: impl Into<Option<f64>>) -> &mut Self {
        let value = value.into().filter(|value| value.is_finite());
        self.cell(value.map(|value| (value + 0.0).to_string()).unwrap_or_default())
    }

    pub(super) fn integer(&mut self, value: i64) -> &mut Self {
        self.cell(value.to_string())
    }

    pub(super) fn numbers(&mut self, values: impl IntoIterator<Item = impl Into<Option<f64>>>) -> &mut Self {
        values.into_iter().fold(self, Self::number)
    }

    pub(super) fn means(&mut self, estimates: &[Option<Estimate>]) -> &mut Self {
        self.numbers(estimates.iter().map(|estimate| Some(estimate.as_ref()?.mean)))
    }

    pub(super) fn flag(&mut self, value: impl Into<Option<bool>>) -> &mut Self {
        self.cell(value.into().map(|value| value.to_string()).unwrap_or_default())
    }

    pub(super) fn estimate(&mut self, estimate: Option<Estimate>) -> &mut Self {
        let parts = estimate.map(|Estimate { mean, low, high, p05, p95 }| [mean, low, high, p05, p95].map(Some));
        self.numbers(parts.unwrap_or_default())
    }

    pub(super) fn end_row(&mut self) {
        self.writer.write_record(None::<&[u8]>).expect("every row of a sheet has as many cells");
    }

    fn cell(&mut self, text: String) -> &mut Self {
        self.writer.write_field(text).expect("memory takes all that is written to it");
        self
    }
}

impl From<Sheet> for Vec<u8> {
    fn from(sheet: Sheet) -> Self {
        sheet.writer.into_inner().expect("memory takes all that is written to it")
    }
}
