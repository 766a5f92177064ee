//! A file's text with its overrides written in, and the user's comments and layout kept.

use toml::{Table, Value};
use toml_edit::{DocumentMut, Item, TableLike};

use super::{TomlDocument, typed};

impl TomlDocument {
    /// TOML that gives this document with no override.
    pub(crate) fn rewritten(&self) -> String {
        let (Ok(mut text), Ok(before)) = (self.text.parse::<DocumentMut>(), self.text.parse::<Table>()) else {
            return self.table().to_string();
        };
        if before.is_empty() {
            return self.table().to_string();
        }
        mend(text.as_table_mut(), &before, self.table());
        // A new table at the top reads better under a header of its own.
        for name in self.table().keys().filter(|name| !before.contains_key(*name)) {
            let item = text.remove(name).unwrap_or_default();
            text[name] = item.into_table().map_or_else(|item| item, Item::Table);
        }
        text.to_string()
    }
}

/// Turns `written`, which says `before`, into what says `after`.
fn mend(written: &mut dyn TableLike, before: &Table, after: &Table) {
    before.keys().filter(|name| !after.contains_key(*name)).for_each(|name| _ = written.remove(name));
    for (name, new) in after.iter().filter(|(name, new)| before.get(*name) != Some(new)) {
        let mut value: toml_edit::Value = new.to_string().parse().expect("a value is shown as TOML");
        match (before.get(name), new, written.get_mut(name)) {
            (Some(Value::Table(old)), Value::Table(new), Some(item)) => {
                item.as_table_like_mut().into_iter().for_each(|table| mend(table, old, new));
            }
            (Some(old), _, Some(Item::Value(place))) => {
                *value.decor_mut() = place.decor().clone();
                // A comment such as "sourced" was about the old value.
                if let Some((gap, comment)) = place.decor().suffix().and_then(|suffix| suffix.as_str()?.split_once('#'))
                {
                    let old = typed(old).replace(char::is_control, " ");
                    value.decor_mut().set_suffix(format!("{gap}# was {old}:{comment}"));
                }
                *place = value;
            }
            _ => _ = written.insert(name, Item::Value(value)),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::scenario::STARTERS;

    fn changed(text: &str, changes: &[&str]) -> TomlDocument {
        let changes: Vec<_> = changes.iter().map(|change| change.parse().unwrap()).collect();
        TomlDocument::parse(Path::new("s.toml"), text).unwrap().with(&changes).unwrap()
    }

    #[test]
    fn keeps_comments_and_marks_those_of_changed_values() {
        let text = "# Ours\n[a]\nb = 1   # sourced\nc = { d = 2 }\ne.f = 3 # kept\n";
        let expected = "# Ours\n[a]\nb = 5   # was 1: sourced\nc = { d = \"7d\" }\ne.f = 3 # kept\n";
        assert_eq!(changed(text, &["a.b=5", "a.c.d=7d"]).rewritten(), expected);
    }

    #[test]
    fn reads_back_as_the_changed_document() {
        let changes = ["format=none", "name=x", "tariffs.'a b'.windows=[{ from = '22:00' }]", "run.seed=2", "z.y=[1]"];
        let odd = "format = 1\r\nrun.horizon = '1d'\r\n[[z.y]]\r\nk = 1\r\n[tariffs.old]\r\n";
        for text in STARTERS.map(|(_, text)| text).into_iter().chain([odd]) {
            let document = changed(text, &changes);
            assert_eq!(&document.rewritten().parse::<Table>().unwrap(), document.table());
        }
    }
}
