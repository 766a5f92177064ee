//! Every input of a result, as tables under the keys that a scenario file uses.

use indexmap::IndexMap;
use maud::{Markup, html};
use serde::Serialize;
use serde_json::{Map, Value};

use super::page::{Table, counted, name, with_code};
use crate::report::terminal::origins::{set_aside, treatment};
use crate::scenario::{Input, ScenarioFile};
use crate::text::{grouped, printable, shortened};

/// The tables of a scenario that hold one table for each name.
const NAMED: [&str; 6] = ["pools", "tariffs", "training", "agents", "inference", "cards"];

/// Which inputs were measured, fitted or assumed, and what became of each trace's rows.
pub(super) fn origins(inputs: &[Input]) -> Markup {
    let (mut origins, mut traces) =
        (Table::new(4, ["Input", "Origin", "Trace", "How it was changed"]), IndexMap::new());
    for input in inputs {
        let trace = input.trace.as_ref();
        let path = trace.map(|it| printable(&shortened(&it.path, 120))).unwrap_or_default();
        origins.row([
            name(&input.key),
            input.origin.to_string(),
            path.clone(),
            trace.map(treatment).unwrap_or_default(),
        ]);
        traces.extend(trace.map(|it| ((path, set_aside(it)), it.rows_used)));
    }
    html! {
        @if !inputs.is_empty() {
            h2 { "Where the inputs came from" }
            p {
                "A trace counts as measured. Any other input is measured or fitted only where its "
                code { "origin" } " says so, and is else assumed. Intervals do not cover an error in an input."
            }
            (origins)
            @for ((path, set_aside), used) in traces {
                p {
                    (path) ": " (counted(used as f64, "row")) " used"
                    @if set_aside.is_empty() { ", and none set aside." } @else { ". Set aside: " (with_code(&set_aside)) "." }
                }
            }
        }
    }
}

/// `which` says whose scenario it is, such as "the base's scenario".
pub(super) fn of_scenario(scenario: &ScenarioFile, which: &str) -> Markup {
    html! {
        h2 { "Assumptions" }
        p {
            "These are inputs, not results: " (which) " as it was run, with defaults and catalog values "
            "filled in. What it does not mention does not happen and costs nothing."
        }
        (tables(scenario))
    }
}

/// The inputs in which named scenarios differ from the first of them.
pub(super) fn changes(scenarios: &[(&str, &ScenarioFile)]) -> Table {
    let by_key = |scenario: &ScenarioFile| -> IndexMap<String, String> {
        let tables = by_table(scenario).into_iter().skip(1).filter(|(table, _)| !table.starts_with("cards."));
        tables.flat_map(|(table, rows)| rows.into_iter().map(move |(key, it)| (format!("{table}.{key}"), it))).collect()
    };
    let mut table = Table::new(4, ["Variant", "Input", "In the base", "In the variant"]);
    let Some(((_, base), others)) = scenarios.split_first() else { return table };
    let base = by_key(base);
    for (variant, scenario) in others {
        let own = by_key(scenario);
        let keys = base.keys().chain(own.keys().filter(|key| !base.contains_key(*key)));
        for key in keys.filter(|key| base.get(*key) != own.get(*key)) {
            let [before, after] = [&base, &own].map(|it| it.get(key).map_or("not set".to_owned(), |it| printable(it)));
            table.row([name(variant), printable(key), before, after]);
        }
    }
    table
}

/// Its plain values in one table, and then a table for each of its own.
fn by_table(inputs: &impl Serialize) -> Vec<(String, Vec<(String, String)>)> {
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
    tables
}

pub(super) fn tables(inputs: &impl Serialize) -> Markup {
    html! {
        div.inputs {
            @for (name, rows) in by_table(inputs).iter().filter(|(_, rows)| !rows.is_empty()) {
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
