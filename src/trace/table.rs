//! The rows under a header, checked for shape, and their cells read by role.

use std::cell::OnceCell;
use std::path::Path;

use super::Fault;
use super::date::{self, DateOrder, Stamp};
use super::duration;
use super::header::{Column, Header, Kind, Role};
use super::number::{self, DecimalMark};
use crate::error::{Error, Result};
use crate::text::{self, grouped, shortened};
use crate::units::{Micros, SECOND};

const MOST_BYTES: u64 = 4_000_000_000;
const MOST_ROWS: usize = 20_000_000;

const TOTAL_LABELS: [&str; 7] = ["total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt"];
/// How R, pandas, databases and spreadsheets write a missing value.
const MISSING: [&str; 9] = ["", "-", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"];

/// Opens the table at `path` and passes it, with the file's bytes, to `read`.
pub(super) fn open<T>(
    path: &Path,
    roles: &[&'static Role],
    read: impl FnOnce(&Table, &[u8]) -> Result<T>,
) -> Result<T> {
    let bytes = text::read_bytes(path, MOST_BYTES)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let file = path.display().to_string();
    let header = Header::find(&text, roles).ok_or_else(|| {
        Error::new("the file is empty").help("give a table with a header and at least one row").within(&file)
    })?;
    let columns = header.columns(roles).map_err(|error| error.within(format!("{file}, line {}", header.line)))?;
    let table = Table { file, header, columns, decimal_mark: OnceCell::new(), date_order: OnceCell::new() };
    read(&table, &bytes).map_err(|error| error.within(&table.file))
}

pub(super) struct Table<'a> {
    file: String,
    header: Header<'a>,
    columns: Vec<Column>,
    // Each costs a pass over the file, so it waits until a cell turns out to be ambiguous.
    decimal_mark: OnceCell<Option<DecimalMark>>,
    date_order: OnceCell<Option<DateOrder>>,
}

impl Table<'_> {
    pub(super) fn has(&self, role: &Role) -> bool {
        self.column(role).is_some()
    }

    pub(super) fn names_unit_of(&self, role: &Role) -> bool {
        self.column(role).is_some_and(|column| column.unit_micros.is_some())
    }

    /// Visits every data row. There is at least one, and an error gains its line.
    pub(super) fn each_row(&self, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        let (mut records, mut cells) = (self.header.body, Vec::new());
        let (mut rows, mut first_width) = (0, None);
        while let Some(line) = records.read(&mut cells) {
            if self.is_decoration(&cells) {
                continue;
            }
            rows += 1;
            if rows > MOST_ROWS {
                let message = format!("the table has more than the limit of {} rows", grouped(MOST_ROWS as f64));
                return Err(Error::new(message).help("cut it down to the period that you simulate"));
            }
            self.check_shape(&cells, *first_width.get_or_insert(cells.len()))
                .and_then(|()| visit(&Row { table: self, cells: &cells }))
                .map_err(|error| error.within(format!("{}, line {line}", self.file)))?;
        }
        if rows == 0 {
            return Err(Error::new("the table has a header but no rows").help("add at least one row below the header"));
        }
        Ok(())
    }

    fn column(&self, role: &Role) -> Option<&Column> {
        self.columns.iter().find(|column| column.role.name == role.name)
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
        self.columns.iter().all(repeats) || is_rule() || is_comment()
    }

    /// A cell too many or too few shifts the others into the wrong columns. Only a trailing separator
    /// on the header, or on every row, is harmless.
    fn check_shape(&self, cells: &[&str], first_width: usize) -> Result<()> {
        let label = cells.iter().find(|cell| !cell.is_empty()).map_or("", |cell| cell.trim_end_matches(':'));
        if is_one_of(label, &TOTAL_LABELS) {
            return Err(Error::new(format!("the row labelled \"{label}\" looks like a row of totals"))
                .help("delete the row, or rename it if it is data"));
        }
        let headings = &self.header.headings;
        let named = headings.iter().rposition(|heading| !heading.is_empty()).map_or(0, |last| last + 1);
        let (other, width) = if cells.len() < named || cells.iter().skip(headings.len()).any(|cell| !cell.is_empty()) {
            ("the header", named)
        } else if cells.len() != first_width {
            ("the first row", first_width)
        } else {
            return Ok(());
        };
        let separator = char::from(self.header.body.separator());
        let row = shortened(&cells.join(&separator.to_string().replace('\t', " ")), 60);
        Err(Error::new(format!("{other} has {width} cells, but the row \"{row}\" has {}", cells.len()))
            .help(format!("give it one cell a column, quoting any that holds {separator:?}, or delete it")))
    }

    /// What the cells of the columns `among` imply, each distinct finding once.
    fn evidence<T: PartialEq>(&self, among: impl Fn(Kind) -> bool, implied: impl Fn(&str) -> Option<T>) -> Vec<T> {
        let (mut records, mut cells, mut findings) = (self.header.body, Vec::new(), Vec::new());
        while records.read(&mut cells).is_some() {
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

    fn decimal_mark(&self) -> Option<DecimalMark> {
        *self.decimal_mark.get_or_init(|| {
            let implied = |cell: &str| number::implied_mark(duration::split_unit(cell).0);
            match self.evidence(|kind| kind != Kind::Text, implied)[..] {
                [mark] => Some(mark),
                [] if self.header.body.separator() == b',' => Some(DecimalMark::PointIfAny),
                _ => None,
            }
        })
    }

    fn date_order(&self) -> Option<DateOrder> {
        *self.date_order.get_or_init(|| match self.evidence(|kind| kind == Kind::Time, date::implied_order)[..] {
            [order] => Some(order),
            _ => None,
        })
    }
}

pub(super) fn is_one_of(cell: &str, words: &[&str]) -> bool {
    words.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// One data row. Its errors name the column and quote the cell.
pub(super) struct Row<'a> {
    table: &'a Table<'a>,
    cells: &'a [&'a str],
}

impl Row<'_> {
    /// The cell as written; empty if the table has no such column.
    pub(super) fn cell(&self, role: &Role) -> &str {
        self.table.column(role).and_then(|column| self.cells.get(column.index)).map_or("", |cell| cell)
    }

    /// The cell, unless it is empty or marks a missing value.
    pub(super) fn value(&self, role: &Role) -> Option<&str> {
        Some(self.cell(role)).filter(|cell| !is_one_of(cell, &MISSING))
    }

    pub(super) fn whole(&self, role: &Role, most: u32) -> Result<u32> {
        let value = number::parse(self.cell(role), &|| self.table.decimal_mark());
        let value = value.map_err(|fault| self.refuse(role, fault))?;
        if value.fract() == 0.0 && (0.0..=f64::from(most)).contains(&value) {
            return Ok(value as u32);
        }
        let cause = if value.fract() == 0.0 { "is out of range" } else { "is not a whole number" };
        Err(self.error(role, cause).help(format!("write a whole number from 0 to {}", grouped(most.into()))))
    }

    pub(super) fn duration(&self, role: &Role) -> Result<Micros> {
        duration::parse(self.cell(role), self.unit_micros(role), &|| self.table.decimal_mark())
            .map_err(|fault| self.refuse(role, fault))
    }

    /// A time given as a signed number.
    pub(super) fn offset(&self, role: &Role) -> Result<Micros> {
        duration::parse_signed(self.cell(role), self.unit_micros(role), &|| self.table.decimal_mark())
            .map_err(|fault| self.refuse(role, fault))
    }

    pub(super) fn date(&self, role: &Role) -> Result<Stamp> {
        date::parse(self.cell(role), &|| self.table.date_order()).map_err(|fault| self.refuse(role, fault))
    }

    pub(super) fn refuse(&self, role: &Role, fault: Fault) -> Error {
        self.error(role, fault.cause).help(fault.remedy)
    }

    fn error(&self, role: &Role, cause: &str) -> Error {
        let heading = self.table.column(role).map_or(role.name, |column| self.table.header.headings[column.index]);
        Error::new(match self.cell(role) {
            "" => format!("the cell in the column `{heading}` is empty"),
            cell => format!("\"{}\" in the column `{heading}` {cause}", shortened(cell, 60)),
        })
    }

    fn unit_micros(&self, role: &Role) -> f64 {
        self.table.column(role).and_then(|column| column.unit_micros).unwrap_or(SECOND as f64)
    }
}
