//! The keys of each kind of file, one to a row, from the JSON Schemas in `schemas/`.
//!
//! A key's meaning is its doc comment. A last sentence that begins "Default: " goes in the column of defaults.

use std::collections::HashSet;
use std::fmt::Write;

use serde_json::{Map, Value, json};

use super::{anchor, header, read, row};

/// The heading of each section, and the definition that it lists. Any other table is listed under the key that has it.
const SCENARIO: &[(&str, &str)] = &[
    ("The top level", ""),
    ("`[run]`", "Run"),
    ("`[scheduler]`", "Scheduler"),
    ("`[business]`", "Business"),
    ("`[pools.NAME]`", "Pool"),
    ("A pool's `cost`", "Cost"),
    ("A pool's `failures`", "Failures"),
    ("A pool's `maintenance`", "Maintenance"),
    ("Every tenant", "Tenant"),
    ("Jobs: `[training.NAME]` and `[agents.NAME]`", "JobTenant"),
    ("Inference services: `[inference.NAME]`", "ServiceTenant"),
    ("A service's `callers.NAME`", "Caller"),
    ("A service's `target`", "ServiceTarget"),
    ("Request size", "Tokens"),
    ("Token prices", "TokenPrice"),
    ("A tenant's `need`", "Need"),
    ("A tenant's `drift`", "DriftTable"),
    ("A tenant's `reserve`", "Reserve"),
    ("A tenant's `response`", "Response"),
    ("A tenant's `churn`", "Churn"),
    ("`[tariffs.NAME]`", "Tariff"),
    ("`[market]`", "Market"),
    ("`[contracts.NAME]`", "Block"),
    ("`[financing]`", "Financing"),
    ("`[support]`", "Support"),
    ("`[cards.NAME]`", "Card"),
    ("`[models.NAME]`", "Model"),
    ("Reading a trace", "Reading"),
    ("Fractions", "Fraction"),
    ("Distributions", "DistributionOfAmount"),
];

/// The words for the kinds of value that `docs/reference/scenario.md` explains.
const VALUES: &[(&str, &str)] = &[
    ("Amount", "number"),
    ("Balance", "number"),
    ("Count", "count"),
    ("Days", "days"),
    ("Duration", "duration"),
    ("Figure", "value"),
    ("Growth", "change"),
    ("Interval", "duration or `\"best\"`"),
    ("Patience", "duration or `\"forever\"`"),
    ("Rate", "rate"),
    ("ReservedCards", "number or `\"best\"`"),
    ("Share", "share"),
    ("ShareRate", "change"),
    ("TimeOfDay", "time of day"),
    ("When", "date or duration"),
    ("Wanted", "value or list"),
];

pub(super) fn scenario() -> String {
    let mut schema = schema("scenario");
    // The keys that both kinds of tenant have are listed once.
    let definitions = &mut schema["definitions"];
    let mut shared = properties(&definitions["JobTenant"]).clone();
    shared.retain(|key, value| definitions["ServiceTenant"]["properties"][key] == *value);
    for kind in ["JobTenant", "ServiceTenant"] {
        definitions[kind]["properties"].as_object_mut().unwrap().retain(|key, _| !shared.contains_key(key));
    }
    let description = "These keys go in `[training.NAME]`, `[agents.NAME]` and `[inference.NAME]` alike.";
    definitions["Tenant"] = json!({ "description": description, "properties": shared });
    Page::new(&schema, "", toml::Table::new()).sections(SCENARIO)
}

pub(super) fn study() -> String {
    Page::new(&schema("study"), "scenario.md", toml::Table::new()).sections(&[("Keys of a study file", "")])
}

pub(super) fn tokens() -> String {
    let mut tables: toml::Table = read("src/analysis/buy/prices.toml").parse().unwrap();
    let built_in = ["any", "$"].into_iter().flat_map(|name| tables.remove(name).unwrap().as_table().unwrap().clone());
    Page::new(&schema("tokens"), "scenario.md", built_in.collect()).sections(&[("Keys of a tokens file", "")])
}

fn schema(kind: &str) -> Value {
    serde_json::from_str(&read(format!("schemas/{kind}.json"))).unwrap()
}

fn properties(table: &Value) -> &Map<String, Value> {
    table["properties"].as_object().unwrap()
}

/// The forms that a value may take, but for null.
fn alternatives(schema: &Value) -> Vec<&Value> {
    let all = ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|word| schema[word].as_array()).flatten();
    all.filter(|form| form["type"] != "null").collect()
}

/// What a key may hold.
#[derive(Default)]
struct Contents<'a> {
    /// The description of its type, for a key that has none of its own.
    description: Option<&'a str>,
    /// What each named value means.
    choices: String,
    /// The tables whose keys follow its row, each with the path to it.
    tables: Vec<(String, &'a Value)>,
}

struct Page<'a> {
    schema: &'a Value,
    /// Where the sections of [`SCENARIO`] are, if on another page.
    scenario_page: &'a str,
    /// Defaults that are data and not code, by dotted key.
    built_in: toml::Table,
    /// The types whose named values have been explained.
    explained: HashSet<&'a str>,
}

impl<'a> Page<'a> {
    fn new(schema: &'a Value, scenario_page: &'a str, built_in: toml::Table) -> Self {
        Self { schema, scenario_page, built_in, explained: HashSet::new() }
    }

    fn sections(mut self, sections: &[(&str, &str)]) -> String {
        let section = |&(heading, name): &(&str, &str)| {
            let table = if name.is_empty() { self.schema } else { &self.schema["definitions"][name] };
            let description = table["description"].as_str().unwrap();
            let header = header(&["Key", "Value", "Default", "Meaning"]);
            format!("\n## {heading}\n\n{description}\n\n{header}{}", self.rows("", table))
        };
        sections.iter().map(section).collect()
    }

    fn rows(&mut self, prefix: &str, table: &'a Value) -> String {
        let mut rows = String::new();
        for (key, property) in properties(table) {
            let path = format!("{prefix}{key}");
            let mut contents = Contents::default();
            let value = self.value(&path, property, &mut contents);
            let text = property["description"].as_str().or(contents.description);
            let text = text.unwrap_or_else(|| panic!("the key `{path}` needs a doc comment")).replace('\n', " ");
            let (meaning, stated) = text.rsplit_once("Default: ").unwrap_or((&text, ""));
            let is_required = table["required"].as_array().is_some_and(|keys| keys.contains(&json!(key)));
            let default = match (&property["default"], self.built_in.get(&path)) {
                _ if is_required || key == "format" => "**required**".to_owned(),
                _ if !stated.is_empty() => stated.trim_end_matches('.').to_owned(),
                (_, Some(figure)) => figure["value"].to_string(),
                (Value::Null | Value::Object(_) | Value::Array(_), None) => String::new(),
                (default, None) => default.to_string().trim_end_matches(".0").to_owned(),
            };
            rows += &row(&[&format!("`{path}`"), &value, &default, &(meaning.trim().to_owned() + &contents.choices)]);
            for (path, table) in contents.tables {
                rows += &self.rows(&format!("{path}."), table);
            }
        }
        rows
    }

    /// The words for what `schema` accepts.
    fn value(&mut self, path: &str, schema: &'a Value, contents: &mut Contents<'a>) -> String {
        if let Some(name) = schema["$ref"].as_str().and_then(|path| path.strip_prefix("#/definitions/")) {
            return self.named_value(path, name, contents);
        }
        let forms: Vec<_> = alternatives(schema).into_iter().map(|form| self.value(path, form, contents)).collect();
        let constants = schema["enum"].as_array().into_iter().flatten().chain(schema.get("const"));
        let forms = [forms, constants.map(|constant| format!("`{constant}`")).collect()].concat();
        if !forms.is_empty() {
            return forms.join(" or ");
        }
        match schema["type"].as_str().or(schema["type"][0].as_str()) {
            Some("array") => format!("list: {}", self.value(&format!("{path}[]"), &schema["items"], contents)),
            Some("object") if schema.get("properties").is_some() => {
                contents.tables.push((path.to_owned(), schema));
                "table".to_owned()
            }
            Some("object") => {
                format!("by name: {}", self.value(&format!("{path}.NAME"), &schema["additionalProperties"], contents))
            }
            Some("string") => "text".to_owned(),
            Some("integer") => "whole number".to_owned(),
            Some("boolean") => "true or false".to_owned(),
            other => other.unwrap_or("value").to_owned(),
        }
    }

    fn named_value(&mut self, path: &str, name: &'a str, contents: &mut Contents<'a>) -> String {
        let definition = &self.schema["definitions"][name];
        if let Some((_, words)) = VALUES.iter().find(|(known, _)| *known == name) {
            return (*words).to_owned();
        }
        if name.starts_with("DistributionOf") {
            return format!("[distribution]({}#distributions)", self.scenario_page);
        }
        contents.description = contents.description.or(definition["description"].as_str());
        if let Some((heading, _)) = SCENARIO.iter().find(|(_, listed)| *listed == name) {
            return format!("[table]({}#{})", self.scenario_page, anchor(heading));
        }
        if self.explained.insert(name) {
            for choice in alternatives(definition).into_iter().filter(|form| form.get("const").is_some()) {
                write!(contents.choices, "<br>`{}`: {}", choice["const"], choice["description"].as_str().unwrap())
                    .unwrap();
            }
        }
        self.value(path, definition, contents)
    }
}
