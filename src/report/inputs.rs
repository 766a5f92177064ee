//! What a result rests on: where its inputs came from, and every key of its scenario.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value, json};

use crate::analysis::{RunResult, Warning, WarningKind};
use crate::report::document::{Block, Document, SettingsTable};
use crate::report::format::{name, percent};
use crate::report::sheet::Sheet;
use crate::report::table::Table;
use crate::scenario::{DemandForecast, Input, Origin, ScenarioFile, TraceUse};
use crate::text::{grouped, in_words, shortened};

/// The tables of a scenario that hold one table for each name.
const NAMED_TABLES: [&str; 7] = ["pools", "tariffs", "training", "agents", "inference", "contracts", "cards"];
/// The inputs of one origin that a summary names.
const MAX_NAMED_INPUTS: usize = 4;
const MAX_TRACES_IN_SUMMARY: usize = 8;
/// Of a week.
const LEAST_TREND_SHOWN: f64 = 0.002;

/// The inputs of all of `results`, each once.
pub(super) fn inputs_of<'a>(results: impl IntoIterator<Item = &'a RunResult>) -> Vec<Input> {
    let inputs = results.into_iter().flat_map(|result| &result.inputs);
    let distinct: IndexMap<String, &Input> = inputs.map(|input| (json!(input).to_string(), input)).collect();
    distinct.into_values().cloned().collect()
}

/// Ends a report with the origins of its inputs, the fate of each trace's rows, and then its warnings.
pub(super) fn close<'a>(document: &mut Document, inputs: &[Input], warnings: impl IntoIterator<Item = &'a Warning>) {
    let is_full = document.is_full();
    if !inputs.is_empty() {
        document.heading("Where the inputs came from");
        document.finding("Inputs", by_origin(inputs));
        let mut traces: IndexSet<String> = inputs.iter().flat_map(|input| &input.trace).map(rows_used).collect();
        if !is_full && traces.len() > MAX_TRACES_IN_SUMMARY {
            let hidden = traces.split_off(MAX_TRACES_IN_SUMMARY - 1).len();
            traces.insert(format!("and {hidden} more traces, which --out and --json give"));
        }
        document.findings("Rows", traces);
        let forecasts =
            inputs.iter().filter_map(|input| Some(forecast(&input.key, input.trace.as_ref()?.forecast.as_ref()?)));
        document.findings("Forecast", forecasts.take(if is_full { usize::MAX } else { MAX_TRACES_IN_SUMMARY }));
    }
    if is_full && !inputs.is_empty() {
        let mut table = Table::new(&["Input", "Origin", "Trace", "How it was changed"]).with_words_in(0..4);
        for Input { key, origin, trace } in inputs {
            let path = trace.as_ref().map(|trace| shortened(&trace.path, 120)).unwrap_or_default();
            table.row([name(key), origin.to_string(), path, trace.as_ref().map(treatment).unwrap_or_default()]);
        }
        document.table(table);
        document.note(
            "A trace counts as measured. Any other input is assumed, unless its `origin` says that it was measured or \
             fitted. Intervals do not cover an error in an input.",
        );
    }
    // The line on each trace's rows says all that this warning does.
    document.warnings(warnings.into_iter().filter(|warning| is_full || warning.kind != WarningKind::RowsSetAside));
}

fn by_origin(inputs: &[Input]) -> String {
    if inputs.iter().all(|input| input.origin == Origin::Assumed && input.trace.is_none()) {
        return "all are assumed; none is measured or fitted".to_owned();
    }
    let described = |input: &Input| match input.trace.as_ref().map(treatment).filter(|words| !words.is_empty()) {
        Some(words) => format!("{} ({words})", shortened(&input.key, 60)),
        None => shortened(&input.key, 60),
    };
    let group = |origin: Origin| {
        let names: IndexSet<String> = inputs.iter().filter(|input| input.origin == origin).map(described).collect();
        let mut names: Vec<String> = names.into_iter().collect();
        if names.len() > MAX_NAMED_INPUTS {
            let hidden = names.split_off(MAX_NAMED_INPUTS - 1).len();
            names.push(format!("{hidden} more"));
        }
        (!names.is_empty()).then(|| format!("{origin}: {}", in_words(names)))
    };
    [Origin::Measured, Origin::Fitted, Origin::Assumed].into_iter().filter_map(group).collect::<Vec<_>>().join("; ")
}

/// Such as `scaled by 2, resampled by weeks`. Empty for a trace that is played as it is.
fn treatment(trace: &TraceUse) -> String {
    let all = [
        trace.scale.map(|scale| format!("scaled by {scale}")),
        trace.pace.map(|pace| format!("played {pace} times as fast")),
        trace.resample.as_ref().map(|pieces| format!("resampled by {pieces}")),
    ];
    all.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn forecast(key: &str, forecast: &DemandForecast) -> String {
    let trend = match libm::expm1(forecast.trend_per_week) {
        change if change.abs() < LEAST_TREND_SHOWN => String::new(),
        change => format!(", {} by {} a week", if change > 0.0 { "rises" } else { "falls" }, percent(change.abs())),
    };
    format!(
        "{} starts at {:.0}% of its trace's mean (±{:.0}% of that){trend}, and drifts by about {} a week",
        shortened(key, 60),
        100.0 * forecast.level,
        100.0 * forecast.level_error,
        percent(forecast.drift_per_week)
    )
}

fn rows_used(trace: &TraceUse) -> String {
    let reasons = trace.rows_set_aside.iter().map(|(reason, &rows)| format!("{} {reason}", grouped(rows as f64)));
    let set_aside = match trace.rows_set_aside.is_empty() {
        true => ", and none set aside".to_owned(),
        false => format!("; set aside, {}", in_words(reasons.collect())),
    };
    format!("{}: {} used{set_aside}", shortened(&trace.path, 120), grouped(trace.rows_used as f64))
}

/// Lists the behaviour that any of `results` assumes, and says so under the charts that follow.
pub(super) fn label_assumed_behaviour<'a>(document: &mut Document, results: impl IntoIterator<Item = &'a RunResult>) {
    let inputs = results.into_iter().flat_map(|result| &result.assumed_behaviour);
    let inputs: IndexSet<(&String, String)> = inputs.map(|(key, value)| (key, in_line(value))).collect();
    if inputs.is_empty() || !document.is_full() {
        return;
    }
    document.chart_footnote = "How customers and competitors behave is assumed, not measured.";
    let mut sheet = Sheet::new();
    sheet.texts(&["input", "value", "basis"]).end_row();
    for (key, value) in &inputs {
        sheet.text(key).text(value).text("assumption").end_row();
    }
    document.attach("assumed_behaviour.csv", sheet);
}

/// Adds every key of `scenario` to a full report. `whose` names it, as in "the base's scenario".
pub(super) fn assumptions(document: &mut Document, scenario: &ScenarioFile, whose: &str) {
    if document.is_full() {
        document.heading("Assumptions");
        document.paragraph(format!(
            "These are inputs, not results: {whose} as it was run, with defaults and catalog values filled in. What it \
             does not mention does not happen and costs nothing."
        ));
        document.blocks.push(Block::SettingsTable(settings(&json!(scenario))));
    }
}

/// The keys in which named scenarios differ from the first of them.
pub(super) fn changed_keys(scenarios: &[(&str, &ScenarioFile)]) -> Table {
    let by_key = |scenario: &ScenarioFile| {
        let mut values = IndexMap::new();
        for SettingsTable { name, rows } in settings(&json!(scenario)) {
            if name != GENERAL && !name.starts_with("cards.") {
                values.extend(rows.into_iter().map(|(key, value)| (format!("{name}.{key}"), value)));
            }
        }
        values
    };
    let mut table = Table::new(&["Variant", "Input", "In the base", "In the variant"]).with_words_in(0..4);
    let Some(((_, base), variants)) = scenarios.split_first() else { return table };
    let base = by_key(base);
    for (variant, scenario) in variants {
        let own = by_key(scenario);
        let keys = base.keys().chain(own.keys().filter(|key| !base.contains_key(*key)));
        for key in keys.filter(|key| base.get(*key) != own.get(*key)) {
            let [before, after] = [&base, &own].map(|side| side.get(key).cloned().unwrap_or("not set".to_owned()));
            table.row([name(variant), key.clone(), before, after]);
        }
    }
    table
}

/// The name of the table for keys that stand in no table of the file.
const GENERAL: &str = "General";

/// The plain values of `inputs` in one table, and then each table of its own.
pub(super) fn settings(inputs: &Value) -> Vec<SettingsTable> {
    let table = |name: String, value: &Value| SettingsTable { name, rows: rows("", value) };
    let mut tables = vec![table(GENERAL.to_owned(), &Value::Null)];
    for (key, value) in inputs.as_object().into_iter().flatten() {
        match value {
            Value::Object(named) if NAMED_TABLES.contains(&key.as_str()) => {
                tables.extend(named.iter().map(|(name, value)| table(format!("{key}.{name}"), value)));
            }
            Value::Object(_) => tables.push(table(key.clone(), value)),
            _ => tables[0].rows.extend(rows(key, value)),
        }
    }
    tables.retain(|table| !table.rows.is_empty());
    tables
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
