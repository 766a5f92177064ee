//! A TOML file with its overrides, which can say where any of its keys was written.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

use super::overrides::Override;
use super::{deserialize_keys, migrate::migrate, starter_at};
use crate::error::{Error, Key, Result};
use crate::files::{FileBytes, Files, STDIN};
use crate::text::suggest;

/// The newest version of the file formats that this release reads, and the one that it writes.
pub(crate) const FORMAT: u32 = 1;

const MAX_FILE_BYTES: u64 = 20_000_000;

#[derive(Clone, Debug)]
pub(crate) struct TomlDocument {
    pub(crate) path: PathBuf,
    /// Empty, if the keys came from no TOML.
    pub(super) text: Arc<str>,
    table: Table,
    /// The keys as the file has them, with no overrides.
    as_written: Arc<Table>,
    /// Where the traces that it names are found.
    pub(crate) files: Files,
    pub(crate) overrides: Vec<Override>,
    /// Tables that an override made, each with the names that were there already.
    made: Vec<(Key, Vec<String>)>,
}

impl TomlDocument {
    /// Reads TOML, or the `scenario` of a saved JSON result.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        if let Some((name, text)) = starter_at(path)? {
            return Self::parse(Path::new(&format!("{name}.toml")), text);
        }
        Self::from_bytes(path, &Files::of_host().read(path, MAX_FILE_BYTES)?.bytes)
    }

    /// As [`Self::read`], for a file whose content is at hand.
    pub(crate) fn from_bytes(path: &Path, bytes: &[u8]) -> Result<Self> {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        if malformed {
            let at = text.find('\u{fffd}').unwrap_or(0);
            let error = Error::new("this is not UTF-8 text").help("save the file as UTF-8");
            return Err(error.within(format!("{}, line {}", path.display(), text[..at].matches('\n').count() + 1)));
        }
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
            return Self::from_result(path, &text);
        }
        Self::parse(path, &text)
    }

    pub(crate) fn parse(path: &Path, text: &str) -> Result<Self> {
        let table = text.parse::<Table>().map_err(|cause| {
            let help = syntax_remedy(text, &cause);
            let error = Error::new(format!("this is not valid TOML: {}", cause.message().trim())).help(help);
            error.quoting(&path.to_string_lossy(), text, cause.span().unwrap_or_default())
        })?;
        Ok(Self { text: text.into(), ..Self::of_table(path, table) })
    }

    /// Keys that have no lines to quote.
    pub(crate) fn of_table(path: &Path, table: Table) -> Self {
        Self {
            path: path.to_owned(),
            text: "".into(),
            as_written: Arc::new(table.clone()),
            table,
            files: Files::of_host(),
            overrides: Vec::new(),
            made: Vec::new(),
        }
    }

    fn from_result(path: &Path, text: &str) -> Result<Self> {
        #[derive(serde::Deserialize)]
        struct Saved {
            scenario: Table,
        }
        let saved: Saved = serde_json::from_str(text).map_err(|cause| {
            Error::new(format!("this is not a saved result: {cause}"))
                .within(path.to_string_lossy())
                .help("give a scenario in TOML, or the JSON that `cardhour run` wrote")
        })?;
        Ok(Self::of_table(path, saved.scenario))
    }

    pub(crate) fn table(&self) -> &Table {
        &self.table
    }

    /// Whether it is a file for `cardhour tokens`, and not a fleet's scenario.
    pub(crate) fn is_a_buyers(&self) -> bool {
        !self.table.contains_key("pools")
            && ["traffic", "server", "apis"].iter().any(|key| self.table.contains_key(*key))
    }

    /// What the file itself gives for `key`.
    pub(crate) fn before_overrides(&self, key: &Key) -> Option<&Value> {
        let (first, rest) = key.0.split_first()?;
        rest.iter().try_fold(self.as_written.get(first)?, |value, part| value.get(part))
    }

    /// The path that `name` means, when this file says it.
    pub(crate) fn beside(&self, name: &str) -> PathBuf {
        self.path.parent().filter(|_| name != STDIN).unwrap_or(Path::new("")).join(name)
    }

    /// Reads a table that this file names.
    pub(crate) fn read_table(&self, name: &str) -> Result<FileBytes> {
        self.files.read_table(&self.beside(name))
    }

    pub(crate) fn with(mut self, overrides: &[Override]) -> Result<Self> {
        for change in overrides {
            self.made.extend(change.apply(&mut self.table)?);
            self.overrides.push(change.clone());
        }
        Ok(self)
    }

    /// Reads the whole document as a `T`, once its `format` is known to be ours.
    pub(crate) fn deserialize<T: DeserializeOwned>(&self) -> Result<T> {
        self.check_format().map_err(|error| self.locate(error))?;
        let mut keys = self.table.clone();
        migrate(&mut keys).and_then(|()| deserialize_keys(&Value::Table(keys))).map_err(|error| self.locate(error))
    }

    fn check_format(&self) -> Result<()> {
        let key = Key::default();
        match self.table.get("format") {
            Some(&Value::Integer(format)) if format == i64::from(FORMAT) => Ok(()),
            Some(&Value::Integer(format)) if format > i64::from(FORMAT) => Err(key
                .fault("format", format!("this file has format {format}, and this release reads up to {FORMAT}"))
                .of_kind(crate::ErrorKind::NewerFormat)
                .help("install a newer cardhour")),
            Some(_) => {
                Err(key.fault("format", "this is not a format number").help("write `format = 1`, without quotes"))
            }
            None => Err(Error::new("the key `format` is missing").help("begin the file with `format = 1`")),
        }
    }

    /// Adds to an error about a key the override or the line that gave that key.
    pub(crate) fn locate(&self, error: Error) -> Error {
        let file = self.path.to_string_lossy();
        let Some(key) = error.key_path().filter(|key| !key.0.is_empty()).cloned() else { return error.within(file) };
        if let Some((made, others)) = self.made.iter().find(|(made, others)| *made == key && !others.is_empty()) {
            let name = made.0.last().map_or("", String::as_str);
            // A misspelt pool or tenant makes a new one, which then lacks its other keys.
            if made.0.len() == 2 && made.0[0] != "cards" {
                let hint = suggest(name, others.iter().map(String::as_str));
                let help = format!("`{name}` is not in the file, so the override began a new one; {hint}");
                return error.help(help).within("the overrides");
            }
        }
        let concerns = |change: &&Override| {
            key.0.starts_with(&change.key.0) || (change.key.0.starts_with(&key.0) && self.span_of(&key).1 < key.0.len())
        };
        match (self.overrides.iter().rev().find(concerns), self.span_of(&key).0) {
            (Some(change), _) => error.within(format!("the override {change}")),
            (None, Some(span)) => error.quoting(&file, &self.text, span),
            (None, None) => error.within(file),
        }
    }

    /// The line, from 1, that names `key` or else its nearest parent.
    pub(crate) fn line_of(&self, key: &Key) -> Option<usize> {
        Some(self.text.get(..self.span_of(key).0?.start)?.matches('\n').count() + 1)
    }

    /// Where the file names `key` or else its nearest parent, and how many of its parts were found.
    fn span_of(&self, key: &Key) -> (Option<std::ops::Range<usize>>, usize) {
        let Ok(root) = DeTable::parse(&self.text) else { return (None, 0) };
        let root = DeValue::Table(root.into_inner());
        let mut value = &root;
        let mut span = None;
        for (depth, part) in key.0.iter().enumerate() {
            let child = match value {
                DeValue::Table(table) => {
                    table.iter().find(|(name, _)| name.get_ref() == part).map(|(name, child)| (name.span(), child))
                }
                DeValue::Array(items) => {
                    part.parse().ok().and_then(|i: usize| items.get(i)).map(|item| (item.span(), item))
                }
                _ => None,
            };
            let Some((found, child)) = child else { return (span, depth) };
            (value, span) = (child.get_ref(), Some(found));
        }
        (span, key.0.len())
    }
}

/// Text pasted from a page or a chat brings faults that cannot be seen, or that look like part of the file.
fn syntax_remedy(text: &str, cause: &toml::de::Error) -> &'static str {
    let at = cause.span().unwrap_or_default().start;
    let start = text.get(..at).and_then(|before| before.rfind('\n')).map_or(0, |end| end + 1);
    let line = text[start..].lines().next().unwrap_or("");
    if cause.message().starts_with("duplicate") {
        "each key and table may appear once; remove or rename one of them"
    } else if line.contains('\r') {
        "save the file with LF or CRLF line endings, not CR"
    } else if line.trim_start().starts_with("```") {
        "delete the lines of backticks around the text"
    } else if line.chars().any(|c| c.is_whitespace() && !c.is_ascii()) {
        "this line has a no-break or other special space; type a plain one in its place"
    } else {
        "text, durations, rates and percentages go in straight quotes, as in horizon = \"7d\"; \
         numbers take a decimal point and no commas"
    }
}
