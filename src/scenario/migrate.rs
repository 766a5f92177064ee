//! The one place that knows how files were written for earlier releases.

use toml::{Table, Value};

use crate::error::{Key, Result};

/// (the table, where `*` is any name; a second spelling of a key in format 1; that key).
const SECOND_SPELLINGS: [(&str, &str, &str); 8] = [
    ("pools.*.cost", "idle_kw_per_node", "power_idle_kw"),
    ("pools.*.cost", "peak_kw_per_node", "power_peak_kw"),
    ("pools.*.maintenance", "duration", "takes"),
    ("training.*.need", "min_speed", "least_speed"),
    ("agents.*.need", "min_speed", "least_speed"),
    ("inference.*.need", "min_speed", "least_speed"),
    ("inference.*", "time_per_token", "max_time_per_token"),
    ("server", "max_time_per_token", "time_per_token"),
];

/// Rewrites the keys of a scenario or of a buyer's file as this release spells them.
pub(super) fn migrate(keys: &mut Table) -> Result<()> {
    for (path, spelling, name) in SECOND_SPELLINGS {
        rename(keys, &Key::default(), &path.split('.').collect::<Vec<_>>(), spelling, name)?;
    }
    Ok(())
}

/// Renames a key in each table that `path` leads to from `table`, which stands at `key`.
fn rename(table: &mut Table, key: &Key, path: &[&str], old: &str, new: &str) -> Result<()> {
    let Some((&step, rest)) = path.split_first() else {
        if table.contains_key(old) && table.contains_key(new) {
            let error = key.fault(old, format!("the key `{new}` is given under two names"));
            return Err(error.help("keep one, and use it in overrides too"));
        }
        if let Some(value) = table.remove(old) {
            table.insert(new.to_owned(), value);
        }
        return Ok(());
    };
    for (name, child) in table.iter_mut().filter(|(name, _)| step == "*" || step == *name) {
        if let Value::Table(child) = child {
            rename(child, &key.and(name), rest, old, new)?;
        }
    }
    Ok(())
}
