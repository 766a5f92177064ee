//! Finds the header row, its separator, and the column that plays each role.

use std::cmp::Reverse;

use super::duration::unit_micros;
use super::records::Records;
use crate::error::{Error, Result};
use crate::text::shortened;

/// Only the right one splits a header into known names, so a `sep=;` line is just another title.
const SEPARATORS: [u8; 4] = *b",;\t|";
const MOST_TITLE_ROWS: usize = 1000;

/// Bracketed notes on a time column that describe its form and leave its unit alone.
const FORMAT_NOTES: [&str; 9] = ["utc", "gmt", "local", "iso", "iso8601", "hms", "hmmss", "hhmmss", "dhhmmss"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// An instant or a length, whose heading may name a unit.
    Time,
    Whole,
    Text,
}

/// What a reader wants from a table.
pub(super) struct Role {
    pub(super) name: &'static str,
    /// Other names, in lower case and with letters and digits only.
    pub(super) aliases: &'static [&'static str],
    pub(super) kind: Kind,
    pub(super) required: bool,
}

impl Role {
    /// If `heading` names this role, what it says after the name: a unit, or nothing.
    fn note_in(&self, heading: &str) -> Option<String> {
        if heading.len() > 100 {
            return None;
        }
        let own_name = squashed(self.name);
        let names = || self.aliases.iter().copied().chain([own_name.as_str()]);
        let whole = squashed(heading);
        if names().any(|name| name == whole) {
            return Some(String::new());
        } else if self.kind != Kind::Time {
            return None;
        }
        // A bare `m` matches so that it can be refused as minutes or months.
        let is_note = |note: &str| note == "m" || unit_micros(note).is_some() || FORMAT_NOTES.contains(&note);
        let notes = names().filter_map(|name| whole.strip_prefix(name));
        if let Some(note) = notes.map(|note| note.strip_prefix("in").unwrap_or(note)).find(|note| is_note(note)) {
            return Some(note.to_owned());
        }
        let (before, note) = heading.split_once(['(', '['])?;
        names().any(|name| name == squashed(before)).then(|| squashed(note))
    }
}

fn squashed(heading: &str) -> String {
    heading.chars().filter(|c| c.is_alphanumeric() || *c == '%').flat_map(char::to_lowercase).collect()
}

/// Where a role was found.
#[derive(Clone, Copy)]
pub(super) struct Column {
    pub(super) role: &'static Role,
    pub(super) index: usize,
    /// The unit of time that the heading names.
    pub(super) unit_micros: Option<f64>,
}

/// A header row, and the records below it.
pub(super) struct Header<'a> {
    pub(super) headings: Vec<&'a str>,
    pub(super) line: usize,
    pub(super) body: Records<'a>,
    above: Vec<&'a str>,
    roles_named: usize,
    complete: bool,
}

impl<'a> Header<'a> {
    /// The first row that names every required role, or else the row that comes nearest.
    pub(super) fn find(text: &'a str, roles: &[&Role]) -> Option<Self> {
        let candidates = SEPARATORS.iter().filter_map(|&separator| Self::best_in(Records::new(text, separator), roles));
        candidates.min_by_key(|header| {
            let shortfall = (!header.complete).then_some(Reverse(header.roles_named));
            (shortfall, header.line, Reverse(header.roles_named))
        })
    }

    fn best_in(mut body: Records<'a>, roles: &[&Role]) -> Option<Self> {
        let mut best: Option<Self> = None;
        let (mut cells, mut above) = (Vec::new(), Vec::new());
        for _ in 0..=MOST_TITLE_ROWS {
            let Some(line) = body.read(&mut cells) else { break };
            let is_named = |role: &Role| cells.iter().any(|cell| role.note_in(cell).is_some());
            let roles_named = roles.iter().filter(|role| is_named(role)).count();
            let complete = roles_named > 0 && roles.iter().all(|role| !role.required || is_named(role));
            if complete || best.as_ref().is_none_or(|best| !best.complete && roles_named > best.roles_named) {
                best = Some(Self { headings: cells.clone(), line, body, above: above.clone(), roles_named, complete });
            }
            // NumPy writes its header as a comment, but a comment may also describe the header below it.
            if !cells[0].starts_with('#') && best.as_ref().is_some_and(|best| best.complete) {
                break;
            }
            std::mem::swap(&mut cells, &mut above);
        }
        best
    }

    /// The column of each of `roles` that the header names.
    pub(super) fn columns(&self, roles: &[&'static Role]) -> Result<Vec<Column>> {
        let mut columns = Vec::new();
        for role in roles {
            match self.column(role)? {
                Some(column) => columns.push(column),
                None if role.required => return Err(self.missing(role, roles)),
                None => {}
            }
        }
        // Sorting a sheet together with its header leaves rows above it, which would pass for titles.
        let has_figure = |column: &Column| {
            self.above.get(column.index).is_some_and(|cell| cell.starts_with(|c: char| c.is_ascii_digit()))
        };
        if columns.iter().filter(|column| column.role.required && column.role.kind != Kind::Text).all(has_figure) {
            return Err(Error::new("there is data above the header").help("move the header above the first row"));
        }
        Ok(columns)
    }

    fn column(&self, role: &'static Role) -> Result<Option<Column>> {
        let mut found = self.headings.iter().enumerate().filter_map(|(i, cell)| Some((i, cell, role.note_in(cell)?)));
        let Some((index, heading, note)) = found.next() else { return Ok(None) };
        if let Some((_, other, _)) = found.next() {
            let message = format!("the columns `{heading}` and `{other}` could both be `{}`", role.name);
            return Err(Error::new(message).help("remove or rename the one that you do not mean"));
        }
        let unit_micros = if note.is_empty() || FORMAT_NOTES.contains(&note.as_str()) {
            None
        } else {
            Some(unit_micros(&note).ok_or_else(|| {
                Error::new(format!("the unit of the column `{heading}` is unclear"))
                    .help(format!("name one of ms, s, min, h or d, as in `{} (min)`", role.name))
            })?)
        };
        Ok(Some(Column { role, index, unit_micros }))
    }

    fn missing(&self, role: &Role, roles: &[&Role]) -> Error {
        let found = shortened(&self.headings.join(", "), 200);
        if self.roles_named > 0 {
            return Error::new(format!("there is no `{}` column among: {found}", role.name))
                .help(format!("add one, or rename the column that holds it to `{}`", role.name));
        }
        let names: Vec<&str> = roles.iter().map(|role| role.name).collect();
        Error::new(format!("no header row names a `{}` column; the file starts with: {found}", role.name))
            .help(format!("save the table as UTF-8 CSV or TSV, under a header such as `{}`", names.join(",")))
    }
}
