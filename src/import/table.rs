//! The rows under a header: checked for shape, filtered, and each used or counted under a reason.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::header::{Column, Header};
use super::number::{self, DecimalMark};
use super::only::Filter;
use super::records::{Quoting, Records};
use super::role::{Kind, Layout, Role};
use super::row::{Row, is_one_of};
use super::source::Source;
use super::{DateOrder, Reading, date, duration, sacct};
use crate::error::{Error, Result};
use crate::text::{grouped, shortened};

const MAX_ROWS: usize = 20_000_000;

const TOTAL_LABELS: [&str; 7] = ["total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt"];

/// Finds the table in `source` and passes it to `read`.
pub(super) fn open<'a, T>(
    source: &'a Source,
    layout: &Layout,
    reading: &Reading,
    read: impl FnOnce(&Table<'a>) -> Result<T>,
) -> Result<T> {
    let mut header = Header::find(source, layout, reading)?;
    let in_header = |error: Error| error.within(format!("{}, line {}", source.file, header.line));
    let columns = header.columns(layout, reading).map_err(in_header)?;
    let filters = Filter::all(reading, &header.headings, &columns).map_err(in_header)?;
    let sacct = sacct::Export::of(&header, &columns);
    if sacct.is_some() && header.body.separator() == b'|' {
        header.body = header.body.quoting(Quoting::PartOfALine);
    }
    let (decimal_mark, mark_of_wholes, date_order) = (OnceCell::new(), OnceCell::new(), OnceCell::new());
    let table = Table {
        source,
        header,
        columns,
        filters,
        sacct,
        stated_order: reading.dates,
        decimal_mark,
        mark_of_wholes,
        date_order,
    };
    read(&table).map_err(|error| error.within(&source.file))
}

/// What became of a row.
pub(super) enum Fate {
    Used,
    /// The reason completes "3 rows …".
    SetAside(&'static str),
}

pub(super) struct Table<'a> {
    source: &'a Source,
    pub(super) header: Header<'a>,
    columns: Vec<Column>,
    filters: Vec<Filter>,
    pub(super) sacct: Option<sacct::Export>,
    pub(super) stated_order: Option<DateOrder>,
    // Each costs a pass over the file, so it waits until a cell turns out to be ambiguous.
    decimal_mark: OnceCell<Option<DecimalMark>>,
    mark_of_wholes: OnceCell<Option<DecimalMark>>,
    date_order: OnceCell<Option<DateOrder>>,
}

impl<'a> Table<'a> {
    pub(super) fn has(&self, role: &Role) -> bool {
        self.column(role).is_some()
    }

    pub(super) fn names_unit_of(&self, role: &Role) -> bool {
        self.column(role).is_some_and(|column| column.unit_micros.is_some())
    }

    pub(super) fn column(&self, role: &Role) -> Option<&Column> {
        self.columns.iter().find(|column| std::ptr::eq(column.role, role))
    }

    /// As the file writes it.
    pub(super) fn heading(&self, role: &Role) -> &'a str {
        self.column(role).map_or(role.name, |column| self.header.headings[column.index])
    }

    pub(super) fn is_sacct(&self) -> bool {
        self.sacct.is_some()
    }

    /// Visits every data row that `only` keeps, and returns (reason, rows) for those not used. At least one is
    /// used, or else the error says what a row `needs`. An error of `visit` gains its line.
    pub(super) fn each_row(
        &self,
        needs: &str,
        mut visit: impl FnMut(&Row<'_, 'a>) -> Result<Fate>,
    ) -> Result<Vec<(String, u64)>> {
        let (mut records, mut cells) = (self.header.body, Vec::new());
        let (mut rows, mut first_width, mut set_aside) = (0, None, BTreeMap::new());
        while let Some(line) = self.read(&mut records, &mut cells) {
            if self.is_decoration(&cells) {
                continue;
            }
            rows += 1;
            if rows > MAX_ROWS {
                let message = format!("the table has more than the limit of {} rows", grouped(MAX_ROWS as f64));
                return Err(Error::new(message).help("cut it down to the period that you simulate"));
            }
            let on_line = |error: Error| error.within(format!("{}, line {line}", self.source.file));
            let reason = if self.sacct.as_ref().is_some_and(|export| export.is_overflow(&cells)) {
                "continued the text of the row above"
            } else {
                self.check_shape(&cells, *first_width.get_or_insert(cells.len())).map_err(on_line)?;
                // Every filter sees the row, so that each knows which of its values the table has.
                match self.filters.iter().filter(|filter| !filter.keeps(&cells)).reduce(|first, _| first) {
                    Some(filter) => filter.reason.as_str(),
                    None => match visit(&Row { table: self, cells: &cells, line }).map_err(on_line)? {
                        Fate::Used => continue,
                        Fate::SetAside(reason) => reason,
                    },
                }
            };
            *set_aside.entry(reason).or_insert(0) += 1;
        }
        if rows == 0 {
            return Err(Error::new("the table has a header but no rows").help("add at least one row below the header"));
        }
        if set_aside.values().sum::<u64>() == rows as u64 {
            let reasons: Vec<String> = set_aside.iter().map(|(why, rows)| format!("{rows} {why}")).collect();
            let remedy = self.filters.iter().find_map(|filter| filter.remedy(&self.values_in(filter.index)));
            return Err(Error::new(format!("no row can be used: {}", reasons.join(", ")))
                .help(remedy.unwrap_or_else(|| needs.to_owned())));
        }
        Ok(set_aside.into_iter().map(|(why, rows)| (why.to_owned(), rows)).collect())
    }

    /// What was doubtful in `only` and `except`. It follows [`Self::each_row`].
    pub(super) fn notes(&self) -> Vec<String> {
        let doubtful = self.filters.iter().filter(|filter| filter.unfound().next().is_some());
        doubtful.map(|filter| filter.note(&self.values_in(filter.index))).collect()
    }

    /// The first distinct values of a column, for a remedy to choose from.
    fn values_in(&self, index: usize) -> Vec<&'a str> {
        let (mut records, mut cells, mut values) = (self.header.body, Vec::new(), Vec::new());
        while values.len() < 100 && self.read(&mut records, &mut cells).is_some() {
            values.extend(cells.get(index).filter(|cell| !values.contains(*cell) && !self.is_decoration(&cells)));
        }
        values
    }

    fn read(&self, records: &mut Records<'a>, cells: &mut Vec<&'a str>) -> Option<usize> {
        let line = records.read(cells)?;
        if let Some(export) = &self.sacct {
            export.mend(records, cells);
        }
        Some(line)
    }

    /// A repeated header, a ruled line or a comment. A row that starts with an id such as `#17` is data.
    fn is_decoration(&self, cells: &[&str]) -> bool {
        let headings = &self.header.headings;
        let repeats = |column: &Column| {
            cells.get(column.index).is_some_and(|cell| cell.eq_ignore_ascii_case(headings[column.index]))
        };
        let is_rule = || cells.iter().all(|cell| cell.bytes().all(|byte| b"-=:+`".contains(&byte)));
        let is_comment = || {
            let alone = cells[1..].iter().all(|cell| cell.is_empty());
            cells[0].starts_with('#') && (alone || cells[0].starts_with("# ") && cells.len() != headings.len())
        };
        !self.header.is_json() && (self.columns.iter().all(repeats) || is_rule() || is_comment())
    }

    /// A cell too many or too few shifts the others into the wrong columns. Only a trailing separator
    /// on the header, or on every row, is harmless.
    fn check_shape(&self, cells: &[&str], first_width: usize) -> Result<()> {
        let label = cells.iter().find(|cell| !cell.is_empty()).map_or("", |cell| cell.trim_end_matches(':'));
        if !self.header.is_json() && !self.is_sacct() && is_one_of(label, &TOTAL_LABELS) {
            return Err(Error::new(format!("the row labelled \"{label}\" looks like a row of totals"))
                .help("delete the row, or rename it if it is data"));
        }
        let headings = &self.header.headings;
        let named = headings.iter().rposition(|heading| !heading.is_empty()).map_or(0, |last| last + 1);
        let (other, width) = if self.header.is_json() {
            return Ok(());
        } else if cells.len() < named || cells.iter().skip(headings.len()).any(|cell| !cell.is_empty()) {
            ("the header", named)
        } else if cells.len() != first_width {
            ("the first row", first_width)
        } else {
            return Ok(());
        };
        let separator = char::from(self.header.body.separator());
        let row = shortened(&cells.join(&separator.to_string().replace('\t', " ")), 60);
        let error = Error::new(format!("{other} has {width} cells, but the row \"{row}\" has {}", cells.len()));
        Err(match self.is_sacct() {
            true => error.help(format!("delete the row, or export again without free text: {}", sacct::COMMAND)),
            false => {
                error.help(format!("give it one cell a column, quoting any that holds {separator:?}, or delete it"))
            }
        })
    }

    /// What the cells of the columns `among` imply, each distinct finding once.
    fn evidence<T: PartialEq>(&self, among: impl Fn(Kind) -> bool, implied: impl Fn(&str) -> Option<T>) -> Vec<T> {
        let (mut records, mut cells, mut findings) = (self.header.body, Vec::new(), Vec::new());
        while self.read(&mut records, &mut cells).is_some() {
            if self.is_decoration(&cells) {
                continue;
            }
            for column in self.columns.iter().filter(|column| among(column.role.kind)) {
                let finding = cells.get(column.index).and_then(|cell| implied(cell));
                findings.extend(finding.filter(|finding| !findings.contains(finding)));
            }
        }
        findings
    }

    pub(super) fn decimal_mark(&self) -> Option<DecimalMark> {
        *self.decimal_mark.get_or_init(|| {
            if self.header.is_json() {
                return Some(DecimalMark::PointIfAny);
            }
            let implied = |cell: &str| number::implied_mark(duration::split_unit(cell).0);
            match self.evidence(|kind| kind != Kind::Text, implied)[..] {
                [mark] => Some(mark),
                [] if self.header.body.separator() == b',' => Some(DecimalMark::PointIfAny),
                _ => None,
            }
        })
    }

    /// For a table whose numbers are all whole, where 4,808 can only be thousands.
    pub(super) fn mark_of_wholes(&self) -> Option<DecimalMark> {
        *self.mark_of_wholes.get_or_init(|| {
            match self.evidence(|kind| kind == Kind::Number, number::implied_mark_if_whole)[..] {
                [mark] if !self.header.is_json() => Some(mark),
                _ => self.decimal_mark(),
            }
        })
    }

    pub(super) fn date_order(&self) -> Option<DateOrder> {
        *self.date_order.get_or_init(|| match self.evidence(|kind| kind == Kind::Time, date::implied_order)[..] {
            [order] => Some(order),
            _ => None,
        })
    }
}
