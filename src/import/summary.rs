//! What was understood of a table, so that a misreading can be seen at once.

use std::ops::Range;

use indexmap::IndexMap;
use jiff::SignedDuration;
use jiff::civil::{Date, DateTime};
use serde::Serialize;

use super::clock::{UNIX_TIMES, fine_unix_time};
use super::duration;
use super::header::Column;
use super::role::CellKind;
use super::table::ImportedTable;
use crate::text::shortened;
use crate::units::{DAY, HOUR, Micros, SECOND};

/// The units of time that columns have, by their length in microseconds.
pub(super) const UNITS: [(f64, &str, &str); 7] = [
    (1e-3, "ns", "nanoseconds"),
    (1.0, "us", "microseconds"),
    (1e3, "ms", "milliseconds"),
    (SECOND as f64, "s", "seconds"),
    (60.0 * SECOND as f64, "min", "minutes"),
    (HOUR as f64, "h", "hours"),
    (DAY as f64, "d", "days"),
];

/// How a table's columns were taken.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(crate) struct ColumnsRead {
    /// The kind of file that it was read as.
    pub(crate) format: &'static str,
    /// The columns that were used.
    pub(crate) columns: Vec<ColumnRead>,
    /// The headings of the other columns.
    pub(crate) unused_columns: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct ColumnRead {
    /// The column's heading in the file.
    pub(crate) heading: String,
    /// What the column was taken to hold, such as `duration`.
    pub(crate) role: &'static str,
    /// The unit of a column of times or rates.
    pub(crate) unit: Option<String>,
}

/// A table's columns, the time that it covers, and what its rows add up to.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct TableSummary {
    #[serde(flatten)]
    pub(crate) read: ColumnsRead,
    /// The trace's first moment, if it has dates.
    pub(crate) from: Option<DateTime>,
    /// The trace's last moment, if it has dates.
    pub(crate) to: Option<DateTime>,
    /// The time that the trace covers.
    pub(crate) span_s: f64,
    /// Totals such as jobs and card-hours, by name.
    pub(crate) totals: IndexMap<String, f64>,
}

impl ColumnsRead {
    pub(super) fn of(table: &ImportedTable<'_>) -> Self {
        let mut columns = table.columns.clone();
        columns.sort_by_key(|column| column.index);
        let read = |column: &Column| ColumnRead {
            heading: shortened(&table.header.headings[column.index], 100),
            role: column.role.name,
            unit: unit_of(table, column),
        };
        Self {
            format: table.format.name(),
            columns: columns.iter().map(read).collect(),
            unused_columns: table.other_headings().map(|(_, heading)| shortened(heading, 100)).collect(),
        }
    }

    /// `span` counts from the midnight of `origin`.
    pub(super) fn summary(
        &self,
        origin: Option<Date>,
        span: Range<Micros>,
        totals: impl IntoIterator<Item = (String, f64)>,
    ) -> TableSummary {
        let date =
            |time: Micros| Some(DateTime::from(origin?).saturating_add(SignedDuration::from_secs(time / SECOND)));
        TableSummary {
            read: self.clone(),
            from: date(span.start),
            to: date(span.end),
            span_s: (span.end - span.start) as f64 / SECOND as f64,
            totals: totals.into_iter().collect(),
        }
    }
}

pub(super) fn unit_in_words(unit_micros: f64) -> String {
    let known = UNITS.iter().find(|(length, ..)| *length == unit_micros);
    known.map_or_else(|| format!("units of {} s", unit_micros / SECOND as f64), |(.., name)| (*name).to_owned())
}

/// As the first value in the column shows it.
fn unit_of(table: &ImportedTable<'_>, column: &Column) -> Option<String> {
    let role = column.role;
    let unit_micros = column.unit_micros.unwrap_or(SECOND as f64);
    let unit = unit_in_words(unit_micros);
    let forms = table.sampled(|row| {
        let cell = row.value(role).filter(|cell| cell.contains(|c: char| ('1'..='9').contains(&c)))?;
        Some(match (role.kind, row.bare_number(role)) {
            (CellKind::Number | CellKind::Text, _) => return None,
            (CellKind::Rate, Some(_)) => format!("requests a {}", unit.trim_end_matches('s')),
            (CellKind::Time, Some(number)) => match fine_unix_time(cell).filter(|_| column.unit_micros.is_none()) {
                Some(instant) => format!("Unix time in {}", unit_in_words(nearest_unit(instant as f64 / number))),
                None if UNIX_TIMES.contains(&((number * unit_micros) as Micros)) => format!("Unix time in {unit}"),
                None => unit.clone(),
            },
            (CellKind::Time, None) if !duration::is_signed(cell) && row.date(role).is_ok() => "date".to_owned(),
            (_, None) => format!("as in {}", shortened(cell, 30)),
        })
    });
    forms.into_iter().next()
}

fn nearest_unit(micros: f64) -> f64 {
    let distance = |length: f64| libm::log(length / micros).abs();
    UNITS.iter().map(|unit| unit.0).min_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap_or(micros)
}
