//! Keeps the rows that have a wanted value in a column.

use super::Reading;
use super::header::{Column, no_such_column, position_of};
use super::number;
use crate::error::{Key, Result};
use crate::text::{listed, shortened};

pub(super) struct Filter {
    pub(super) index: usize,
    /// Completes "3 rows …", of those left out.
    pub(super) reason: String,
    heading: String,
    /// As [`plain`] gives them.
    wanted: Vec<String>,
    /// Whether those are the values to leave out.
    excludes: bool,
}

impl Filter {
    /// A column is named by its heading, or else by its role.
    pub(super) fn all(reading: &Reading, headings: &[&str], columns: &[Column]) -> Result<Vec<Self>> {
        let mut filters = Vec::new();
        let all = reading.only.iter().map(|it| (it, false)).chain(reading.except.iter().map(|it| (it, true)));
        for ((name, wanted), excludes) in all {
            let by_role = || columns.iter().find(|column| column.role.name == name).map(|column| column.index);
            let index = position_of(name, headings).or_else(by_role).ok_or_else(|| no_such_column(name, headings))?;
            let wanted = wanted.values().iter().map(|value| plain(value.to_string().trim()).to_lowercase()).collect();
            let heading = shortened(headings[index], 60);
            filters.push(Self { index, reason: format!("had another `{heading}`"), heading, wanted, excludes });
        }
        Ok(filters)
    }

    pub(super) fn keeps(&self, cells: &[&str]) -> bool {
        self.wants(cells.get(self.index).unwrap_or(&"")) != self.excludes
    }

    fn wants(&self, cell: &str) -> bool {
        let cell = plain(cell);
        if cell.is_ascii() && !cell.contains('"') {
            return self.wanted.iter().any(|value| value.eq_ignore_ascii_case(cell));
        }
        self.wanted.contains(&cell.replace("\"\"", "\"").to_lowercase())
    }

    /// What to do if none of the column's `values` is wanted.
    pub(super) fn remedy(&self, values: &[&str]) -> Option<String> {
        let is_at_fault = !self.excludes && !values.iter().any(|value| self.wants(value));
        is_at_fault.then(|| format!("give `only` a value that `{}` holds: {}", self.heading, listed(values)))
    }
}

/// A whole number without the `.0` that scripts add, and anything else as it is.
pub(super) fn plain(cell: &str) -> &str {
    let whole = cell.strip_suffix(".0").or_else(|| cell.strip_suffix(",0"));
    whole.filter(|whole| !whole.contains('.') && number::plain(whole).is_some()).unwrap_or(cell)
}

/// Ends a remedy.
pub(super) fn how_to_keep(heading: &str, value: &str) -> String {
    let (key, value) = (Key::of(&["read", "only", heading]), shortened(value, 60));
    format!("with `{key} = \"{value}\"` in a scenario or with --only \"{heading}={value}\"")
}
