//! Changes to single keys of a file, as `--set` and studies make them.

use std::fmt;
use std::str::FromStr;

use toml::{Table, Value};

use crate::error::{Error, Key, Result};
use crate::text::suggest;

/// A new value for one key of a scenario, parsed from `pools.main.nodes=64`.
///
/// The key is in TOML's dotted form, where a number picks an item of a list. The value is TOML,
/// or else plain text, so `run.horizon=7d` needs no quotes. The value `none` removes the key.
#[derive(Clone, Debug, PartialEq)]
pub struct Override {
    pub(crate) key: Key,
    pub(crate) value: Value,
}

impl Override {
    /// Gives a dotted key a typed value.
    pub fn set(key: &str, value: impl Into<super::Setting>) -> Result<Self> {
        Ok(Self::new(parse_key(key)?, value.into().0))
    }

    /// Removes a dotted key, so that its default applies.
    pub fn remove(key: &str) -> Result<Self> {
        Self::set(key, "none")
    }

    /// Sets a key to keys of a file, as they serialize.
    pub(crate) fn of_json(key: Key, keys: serde_json::Value) -> Self {
        Self::new(key, Value::try_from(keys).expect("the keys of a file are TOML"))
    }

    pub(crate) fn new(key: Key, value: impl Into<Value>) -> Self {
        Self { key, value: value.into() }
    }

    /// Writes overrides as one object, by their dotted keys.
    pub(crate) fn serialize_all<S: serde::Serializer>(
        overrides: &[Self],
        serializer: S,
    ) -> std::result::Result<S::Ok, S::Error> {
        let latest: indexmap::IndexMap<String, &Value> =
            overrides.iter().map(|change| (change.key.to_string(), &change.value)).collect();
        serializer.collect_map(latest)
    }

    /// Makes the change. If it had to begin a table, gives that table's key and its older siblings.
    pub(super) fn apply(&self, root: &mut Table) -> Result<Option<(Key, Vec<String>)>> {
        let fault = |message: String| Error::new(message).within(format!("the override {self}"));
        // A resampled trace drifts by default, so for a tenant's drift the word is a value.
        let is_drift = matches!(&self.key.0[..], [_, _, last] if last == "drift");
        let removes = self.value.as_str() == Some("none") && !is_drift;
        let mut whole = Value::Table(std::mem::take(root));
        let mut place = &mut whole;
        let mut made = None;
        for (depth, part) in self.key.0.iter().enumerate() {
            let parent = Key(self.key.0[..depth].to_vec());
            let here = Key(self.key.0[..=depth].to_vec());
            let is_last = here == self.key;
            place = match place {
                Value::Table(table) if removes && !table.contains_key(part) => {
                    let hint = suggest(part, table.keys().map(String::as_str));
                    return Err(fault(format!("there is no `{here}` to remove")).help(hint));
                }
                Value::Table(table) if removes && is_last => {
                    table.remove(part);
                    break;
                }
                Value::Table(table) => {
                    if !is_last && !table.contains_key(part) && made.is_none() {
                        made = Some((here, table.keys().cloned().collect()));
                    }
                    table.entry(part).or_insert_with(|| Table::new().into())
                }
                Value::Array(items) => {
                    let help = format!("pick one of its {} items by number, from 0", items.len());
                    let index = part.parse().ok().filter(|&index: &usize| index < items.len());
                    let index =
                        index.ok_or_else(|| fault(format!("the list `{parent}` has no item `{part}`")).help(help))?;
                    if removes && is_last {
                        items.remove(index);
                        break;
                    }
                    &mut items[index]
                }
                _ => {
                    return Err(fault(format!("`{parent}` is a plain value, with no `{part}`"))
                        .help(format!("set all of `{parent}`")));
                }
            };
            if is_last {
                *place = self.value.clone();
            }
        }
        if let Value::Table(table) = whole {
            *root = table;
        }
        Ok(made)
    }
}

/// Reads a key in TOML's dotted form.
pub(crate) fn parse_key(text: &str) -> Result<Key> {
    let unreadable = || {
        Error::new(format!("`{text}` is not a key")).help(
            "join its parts with dots, as in pools.main.nodes, and put a part that holds dots or spaces in quotes",
        )
    };
    let mut value = Value::Table(format!("{text} = 0").parse().map_err(|_| unreadable())?);
    let mut parts = Vec::new();
    while let Value::Table(table) = value {
        let (part, child) = table.into_iter().next().filter(|_| !text.contains('\n')).ok_or_else(unreadable)?;
        parts.push(part);
        value = child;
    }
    Ok(Key(parts))
}

/// Reads a value as typed on a command line: TOML, or else plain text.
pub(crate) fn parse_value(text: &str) -> Value {
    match text.trim().parse() {
        Ok(Value::Datetime(_)) | Err(_) => text.trim().into(),
        Ok(value) => value,
    }
}

/// A value as [`parse_value`] reads it back.
pub(crate) fn typed(value: &Value) -> String {
    match value {
        Value::String(text) if !text.is_empty() && parse_value(text) == *value => text.clone(),
        _ => value.to_string(),
    }
}

impl FromStr for Override {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (key, value) = text.split_once('=').filter(|(_, value)| !value.trim().is_empty()).ok_or_else(|| {
            Error::new(format!("`{text}` gives no value")).help("write KEY=VALUE, as in pools.main.nodes=64")
        })?;
        Ok(Self { key: parse_key(key)?, value: parse_value(value) })
    }
}

impl fmt::Display for Override {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.key, typed(&self.value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changed(file: &str, change: &str) -> Result<Table> {
        let mut table: Table = file.parse().unwrap();
        change.parse::<Override>()?.apply(&mut table).map(|_| table)
    }

    #[test]
    fn sets_adds_and_removes_keys() {
        for (change, expected) in [
            ("a.b=7d", "a = { b = '7d', c = [1, 2] }"),
            ("a.c.1 = 5", "a = { b = 1, c = [1, 5] }"),
            ("a.b=none", "a = { c = [1, 2] }"),
            ("a.\"x.y\".z={ k = 1 }", "a = { b = 1, c = [1, 2], 'x.y' = { z = { k = 1 } } }"),
        ] {
            assert_eq!(
                changed("a = { b = 1, c = [1, 2] }", change).unwrap(),
                expected.parse::<Table>().unwrap(),
                "{change}"
            );
        }
    }

    #[test]
    fn refuses_a_path_that_leads_nowhere() {
        for (change, cause) in [
            ("a.b.c=1", "plain value"),
            ("a.c.2=1", "no item"),
            ("a.d=none", "to remove"),
            ("a.b", "no value"),
            ("a..b=1", "not a key"),
        ] {
            let error = changed("a = { b = 1, c = [1, 2] }", change).unwrap_err();
            assert!(error.message().contains(cause), "{change}: {error}");
        }
    }

    #[test]
    fn empty_text_reads_back() {
        let change: Override = "a=\"\"".parse().unwrap();
        assert_eq!(change.to_string().parse::<Override>().unwrap(), change);
    }
}
