//! Lays JSON objects out as delimited rows, each on the line where its object starts.

use std::borrow::Cow;
use std::fmt;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::error::{Error, Result};

/// Parts the cells of a row. A row ends with its last cell that holds a value.
pub(super) const SEPARATOR: u8 = 0x1f;
/// Parts rows whose objects share a line.
pub(super) const ROW_END: u8 = 0x1e;

const MAX_KEYS: usize = 500;
const MAX_DEPTH: usize = 4;

/// Whether `text` opens with an object, or a list of them, rather than a title in brackets.
pub(super) fn is_json(text: &str) -> bool {
    // A comment or a fence makes it bad JSON, which says more than that it is a table with no header.
    let is_aside = |line: &&str| ["#", "//", "```"].iter().any(|mark| line.starts_with(mark));
    let text = text[text.split_inclusive('\n').take_while(is_aside).map(str::len).sum::<usize>()..].trim_start();
    let object = text.strip_prefix('[').unwrap_or(text).trim_start().strip_prefix('{');
    object.is_some_and(|inside| inside.trim_start().starts_with(['"', '}']))
}

/// The keys, with those of inner objects as `usage.prompt_tokens`, and the rows. Lists are left out.
pub(super) fn rows(file: &str, mut text: String) -> Result<(Vec<String>, String)> {
    // Python writes these, though JSON has no such words.
    for word in [": NaN", ": Infinity"] {
        if text.contains(word) {
            text = text.replace(word, ": null");
        }
    }
    let refuse = |line: usize, cause: &serde_json::Error| {
        let cause = cause.to_string();
        let cause = cause.rsplit_once(" at line ").map_or(cause.as_str(), |(cause, _)| cause);
        Error::new(format!("the JSON cannot be read: {cause}"))
            .help("write one object a row, such as {\"submit\": 0, \"duration\": 600}")
            .within(format!("{file}, line {line}"))
    };
    let mut sheet = Sheet { line: 1, ..Sheet::default() };
    let mut done = 0;
    let mut add = |object: Object<'_>, start: usize| {
        let start = start + text[start..].len() - text[start..].trim_start().len();
        let lines = text[done..start].bytes().filter(|&byte| byte == b'\n').count();
        done = start;
        sheet.add(object, lines).map_err(|error| error.within(format!("{file}, line {}", sheet.line)))
    };
    if text.trim_start().starts_with('[') {
        let items: Vec<&RawValue> = serde_json::from_str(&text).map_err(|cause| refuse(cause.line(), &cause))?;
        for item in items {
            let start = item.get().as_ptr().addr() - text.as_ptr().addr();
            let object = serde_json::from_str(item.get());
            add(object.map_err(|cause| refuse(text[..start].matches('\n').count() + 1, &cause))?, start)?;
        }
    } else {
        let (mut objects, mut start) = (serde_json::Deserializer::from_str(&text).into_iter(), 0);
        while let Some(object) = objects.next() {
            add(object.map_err(|cause| refuse(cause.line(), &cause))?, start)?;
            start = objects.byte_offset();
        }
    }
    Ok((sheet.keys.into_iter().collect(), sheet.text))
}

#[derive(Default)]
struct Sheet {
    keys: IndexSet<String, FxBuildHasher>,
    text: String,
    line: usize,
    /// The row in hand, by key. The strings are kept for their room.
    cells: Vec<String>,
}

impl Sheet {
    fn add(&mut self, object: Object, lines_down: usize) -> Result<()> {
        self.line += lines_down;
        self.text.extend(std::iter::repeat_n('\n', lines_down));
        if lines_down == 0 {
            self.text.push(ROW_END.into());
        }
        self.fill(object, "", 1)?;
        let width = self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        for cell in &mut self.cells[..width] {
            self.text.push_str(cell);
            self.text.push(SEPARATOR.into());
            cell.clear();
        }
        Ok(())
    }

    fn fill(&mut self, object: Object, prefix: &str, depth: usize) -> Result<()> {
        let unreadable = |cause: serde_json::Error| {
            Error::new(format!("a value cannot be read: {cause}")).help("correct or delete the row")
        };
        for (Text(key), value) in object.0 {
            let key = if prefix.is_empty() { key } else { format!("{prefix}.{key}").into() };
            match value.get().as_bytes()[0] {
                b'{' if depth < MAX_DEPTH => {
                    self.fill(serde_json::from_str(value.get()).map_err(unreadable)?, &key, depth + 1)?;
                }
                b'{' | b'[' => {}
                b'n' => self.set(&key, "")?,
                b'"' => self.set(&key, &serde_json::from_str::<Text>(value.get()).map_err(unreadable)?.0)?,
                _ => self.set(&key, value.get())?,
            }
        }
        Ok(())
    }

    fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let index = self.keys.get_index_of(key).unwrap_or_else(|| self.keys.insert_full(key.to_owned()).0);
        if index >= MAX_KEYS {
            return Err(Error::new(format!("the objects have more than the limit of {MAX_KEYS} different keys"))
                .help("write one object a row, each with the same keys"));
        }
        self.cells.resize(self.keys.len(), String::new());
        let cell = &mut self.cells[index];
        if !cell.is_empty() {
            return Err(Error::new(format!("the object has the key `{key}` twice")).help("remove one of them"));
        }
        cell.extend(value.chars().map(|c| if c < ' ' { ' ' } else { c }));
        Ok(())
    }
}

#[derive(serde::Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// An object's entries as written, so that no number is rounded and no repeated key is lost.
struct Object<'a>(Vec<(Text<'a>, &'a RawValue)>);

impl<'a> Deserialize<'a> for Object<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Object<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut entries: A) -> std::result::Result<Self, A::Error> {
        while let Some(entry) = entries.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
