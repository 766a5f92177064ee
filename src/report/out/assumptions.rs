//! Every input of a result, as tables under the keys that a scenario file uses.

use maud::{Markup, html};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::scenario::ScenarioFile;
use crate::text::{grouped, printable};

/// The tables of a scenario that hold one table for each name.
const NAMED: [&str; 5] = ["pools", "training", "agents", "inference", "cards"];

pub(super) fn of_scenario(scenario: &ScenarioFile) -> Markup {
    html! {
        h2 { "Assumptions" }
        p {
            "These are inputs, not results: the whole scenario as it was run, with defaults and catalog values "
            "filled in. What it does not mention does not happen and costs nothing."
        }
        (tables(scenario))
    }
}

/// Its plain values in one table, and then a table for each of its own.
pub(super) fn tables(inputs: &impl Serialize) -> Markup {
    let inputs = serde_json::json!(inputs);
    let mut tables: Vec<(String, Vec<(String, String)>)> = vec![("General".to_owned(), Vec::new())];
    for (key, value) in inputs.as_object().into_iter().flatten() {
        match value {
            Value::Object(named) if NAMED.contains(&key.as_str()) => {
                tables.extend(named.iter().map(|(name, table)| (format!("{key}.{name}"), rows("", table))));
            }
            Value::Object(_) => tables.push((key.clone(), rows("", value))),
            _ => tables[0].1.extend(rows(key, value)),
        }
    }
    html! {
        div.inputs {
            @for (name, rows) in tables.iter().filter(|(_, rows)| !rows.is_empty()) {
                section {
                    h3 { (printable(name)) }
                    table { @for (key, value) in rows { tr { th { (printable(key)) } td { (printable(value)) } } } }
                }
            }
        }
    }
}

fn rows(key: &str, value: &Value) -> Vec<(String, String)> {
    let under = |part: &str| if key.is_empty() { part.to_owned() } else { format!("{key}.{part}") };
    match value {
        // A distribution is one value, and a card's profile is short enough for one line.
        Value::Object(table) if !table.contains_key("dist") && !key.contains("profiles.") => {
            table.iter().flat_map(|(part, value)| rows(&under(part), value)).collect()
        }
        Value::Array(items) if items.iter().any(Value::is_object) => {
            items.iter().zip(1..).map(|(item, place)| (format!("{key} ({place})"), in_line(item))).collect()
        }
        Value::Null => Vec::new(),
        _ if key == "seed" => vec![(key.to_owned(), value.to_string())],
        _ => vec![(key.to_owned(), in_line(value))],
    }
}

/// With every digit, since an input is exact.
pub(super) fn in_line(value: &Value) -> String {
    let pairs = |table: &Map<String, Value>| {
        let pairs = table.iter().filter(|(key, _)| *key != "dist");
        pairs.map(|(key, value)| format!("{key} {}", in_line(value))).collect::<Vec<_>>().join("; ")
    };
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) => match number.as_f64() {
            Some(whole) if whole.fract() == 0.0 && whole.abs() < 1e15 => grouped(whole),
            _ => number.to_string(),
        },
        Value::Array(items) => items.iter().map(in_line).collect::<Vec<_>>().join(", "),
        Value::Object(table) => match table.get("dist") {
            Some(kind) => format!("{} ({})", in_line(kind), pairs(table)),
            None => pairs(table),
        },
        Value::Bool(_) | Value::Null => value.to_string(),
    }
}
