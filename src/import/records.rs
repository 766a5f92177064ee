//! Splits delimited text into records of borrowed cells.
//!
//! The `csv` crate takes a quote after padding as text, counts no lines in a CR file, and lets an
//! unclosed quote swallow the rows below it without a word.

use super::json;

/// More than any spreadsheet holds. It bounds the memory that one line can take.
const MAX_CELLS: usize = 100_000;

/// A cursor over the records of a text.
#[derive(Clone, Copy)]
pub(super) struct Records<'a> {
    rest: &'a str,
    separator: u8,
    next_line: usize,
    quoting: Quoting,
}

/// What a pair of quotes can enclose.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    Lines,
    /// `sacct` quotes nothing, so quotes on two lines belong to two jobs' names.
    PartOfALine,
    Nothing,
}

impl<'a> Records<'a> {
    /// `separator` must be ASCII.
    pub(super) fn new(text: &'a str, separator: u8) -> Self {
        Self { rest: text, separator, next_line: 1, quoting: Quoting::Lines }
    }

    pub(super) fn quoting(self, quoting: Quoting) -> Self {
        Self { quoting, ..self }
    }

    pub(super) fn separator(&self) -> u8 {
        self.separator
    }

    /// Fills `cells` with the next record that is not blank, and returns the line on which it starts.
    /// Cells lose their padding and outer quotes; doubled quotes stay doubled.
    pub(super) fn read(&mut self, cells: &mut Vec<&'a str>) -> Option<usize> {
        while !self.rest.is_empty() {
            let line = self.next_line;
            cells.clear();
            loop {
                let cell = self.quoted_cell().unwrap_or_else(|| self.bare_cell());
                if cells.len() < MAX_CELLS {
                    cells.push(unpadded(cell));
                }
                if self.rest.as_bytes().first() != Some(&self.separator) {
                    break;
                }
                self.rest = &self.rest[1..];
            }
            if let Some(rest) = self.rest.strip_prefix(char::from(json::ROW_END)) {
                self.rest = rest;
            } else {
                self.rest = self.rest.strip_prefix('\r').unwrap_or(self.rest);
                self.rest = self.rest.strip_prefix('\n').unwrap_or(self.rest);
                self.next_line += 1;
            }
            if cells.iter().any(|cell| !cell.is_empty()) {
                return Some(line);
            }
        }
        None
    }

    fn bare_cell(&mut self) -> &'a str {
        let end = self.rest.bytes().position(|byte| self.ends_cell(byte)).unwrap_or(self.rest.len());
        let (cell, rest) = self.rest.split_at(end);
        self.rest = rest;
        cell
    }

    /// A quote that does not close at the end of a cell is plain text, so it hides no rows.
    fn quoted_cell(&mut self) -> Option<&'a str> {
        if self.quoting == Quoting::Nothing || self.rest.as_bytes().first()?.is_ascii_alphanumeric() {
            return None;
        }
        let start = self.after_padding(self.rest);
        // `="8"` is how exports keep a spreadsheet from reformatting a cell.
        let inside = start.strip_prefix('=').unwrap_or(start).strip_prefix('"')?;
        let mut end = inside.find('"')?;
        while inside[end + 1..].starts_with('"') {
            end += 2 + inside[end + 2..].find('"')?;
        }
        let (cell, rest) = (&inside[..end], self.after_padding(&inside[end + 1..]));
        if rest.bytes().next().is_some_and(|byte| !self.ends_cell(byte)) {
            return None;
        }
        if cell.contains(['\r', '\n']) {
            if self.quoting == Quoting::PartOfALine {
                return None;
            }
            self.next_line += cell.matches(['\r', '\n']).count() - cell.matches("\r\n").count();
        }
        self.rest = rest;
        Some(cell)
    }

    fn after_padding(&self, text: &'a str) -> &'a str {
        text.trim_start_matches(|c: char| is_padding(c) && !(c.is_ascii() && self.ends_cell(c as u8)))
    }

    fn ends_cell(&self, byte: u8) -> bool {
        byte == self.separator
            || byte == b'\n'
            || byte == b'\r'
            || byte == json::ROW_END && self.quoting == Quoting::Nothing
    }
}

fn unpadded(cell: &str) -> &str {
    match cell.as_bytes() {
        [first, .., last] if first.is_ascii_graphic() && last.is_ascii_graphic() => cell,
        _ => cell.trim_matches(is_padding),
    }
}

/// Joined files keep their byte-order marks, and DOS tools end a file with Ctrl-Z.
fn is_padding(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(text: &str) -> Vec<(usize, Vec<&str>)> {
        let (mut records, mut cells) = (Records::new(text, b','), Vec::new());
        std::iter::from_fn(|| records.read(&mut cells).map(|line| (line, cells.clone()))).collect()
    }

    #[test]
    fn counts_lines_through_every_ending_and_through_quotes() {
        let expected = [(1, vec!["a", "b,\r\nc"]), (5, vec!["d", ""]), (6, vec!["8", "e"])];
        assert_eq!(split("a , \"b,\r\nc\" \r\n\r,,\nd,\r=\"8\",e"), expected);
    }

    #[test]
    fn a_stray_quote_hides_no_rows() {
        let expected = [(1, vec!["1", "\"big"]), (2, vec!["2", "x"]), (3, vec!["3", "\"small"])];
        assert_eq!(split("1,\"big\n2,x\n3,\"small\n"), expected);
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded_cases(256))]
        #[test]
        fn reads_back_what_the_csv_crate_writes(cells in proptest::collection::vec("[aü\"][a,\"\r\n ]{0,5}[b\"]", 1..5)) {
            let mut writer = csv::Writer::from_writer(Vec::new());
            writer.write_record(&cells).unwrap();
            let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
            let read: Vec<String> = split(&text)[0].1.iter().map(|cell| cell.replace("\"\"", "\"")).collect();
            proptest::prop_assert_eq!(read, cells);
        }
    }
}
