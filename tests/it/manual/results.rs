//! The fields of each command's JSON, one to a row, from the declarations of the structs that are serialized.
//!
//! The declarations are read as text, a field to a line, as rustfmt leaves them. That serves the structs inside
//! `figures!` and the plain ones alike. A test below holds the outcome against real results.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{anchor, files, header, read, row};

const SOURCES: [&str; 4] =
    ["src/analysis", "src/import/summary.rs", "src/scenario/forecast", "src/scenario/origins.rs"];

/// The heading of each section, the struct that it lists, and a part of that struct's path. Any other struct is listed
/// under the field that holds it.
const SECTIONS: &[(&str, &str, &str)] = &[
    ("Estimate", "Estimate", "estimate"),
    ("Difference", "Difference", "compare"),
    ("Winner", "Best", "run"),
    ("Input", "Input", "origins"),
    ("`run`", "RunResult", "run"),
    ("Fleet or pool", "Totals", "figures"),
    ("Cost", "Cost", "figures"),
    ("Tenant", "TenantFigures", "figures"),
    ("A tenant's `tokens`", "TokenFigures", "figures"),
    ("`run --actual`", "Variance", "bill"),
    ("`check`", "Outline", "run"),
    ("`size`", "SizeResult", "size"),
    ("`price`", "PriceResult", "price"),
    ("`quote`", "QuoteResult", "quote"),
    ("`plan`", "PlanResult", "plan"),
    ("`compare`", "Comparison", "compare"),
    ("`study`", "StudyResult", "study"),
    ("`study --shard`", "ShardResult", "study"),
    ("`pack`", "PackResult", "pack"),
    ("`fit`", "FitResult", "fit"),
    ("How a trace was read", "TableSummary", "summary"),
    ("`fit serving`", "ServingFit", "serving"),
    ("`backtest`", "BacktestResult", "backtest"),
    ("`bill`", "Invoice", "bill"),
    ("`tokens`", "Verdict", "buy"),
];

/// The fields that the page's introduction explains, since every result has them.
const COMMON: [&str; 4] = ["format: u32", "version: ", "warnings: ", "scenario: ScenarioFile"];

#[derive(Default)]
struct Field {
    name: String,
    rust_type: String,
    /// For a field inside `figures!`.
    unit: String,
    doc: String,
    is_flattened: bool,
}

/// A struct or an enum that derives `Serialize`. An enum has no fields.
struct Declaration {
    name: String,
    file: PathBuf,
    fields: Vec<Field>,
}

fn without_visibility(line: &str) -> &str {
    line.strip_prefix("pub ").or_else(|| Some(line.strip_prefix("pub(")?.split_once(") ")?.1)).unwrap_or(line)
}

fn fields<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<Field> {
    let mut fields = Vec::new();
    let mut doc = Vec::new();
    let mut attributes = String::new();
    for line in lines.map(without_visibility) {
        if let Some(text) = line.strip_prefix("/// ") {
            doc.push(text);
        } else if line.starts_with("#[") {
            attributes += line;
        } else if let Some((name, rest)) = line.split_once(": ").filter(|_| !line.starts_with("//")) {
            let rest = rest.trim_end_matches(',');
            let (rust_type, declared) = rest.split_once(" = ").unwrap_or((rest, ""));
            let unit = declared.strip_prefix("Figure(").or(declared.strip_prefix("ByCause("));
            let text = std::mem::take(&mut doc).join(" ");
            let field = Field {
                name: name.to_owned(),
                rust_type: rust_type.to_owned(),
                unit: unit.and_then(|unit| unit.split(',').next()).unwrap_or_default().to_lowercase(),
                // A sentence that begins "In JSON" is for readers of the Rust API.
                doc: text.split("In JSON").next().unwrap().trim().replace("`None`", "`null`"),
                is_flattened: attributes.contains("flatten"),
            };
            let is_skipped = std::mem::take(&mut attributes).contains("(skip)");
            if !is_skipped && !COMMON.iter().any(|common| line.starts_with(common)) {
                fields.push(field);
            }
        }
    }
    fields
}

fn declarations() -> Vec<Declaration> {
    let mut found = Vec::new();
    for file in SOURCES.iter().flat_map(|source| files(Path::new(source), "rs")) {
        let text = read(&file);
        let mut lines = text.lines().map(str::trim);
        let mut is_serialized = false;
        while let Some(line) = lines.next() {
            is_serialized |= line.starts_with("#[derive(") && line.contains("Serialize");
            let words: Vec<_> = without_visibility(line).split([' ', '<']).collect();
            if let [keyword @ ("struct" | "enum"), name, .., "{"] = words[..] {
                let mut fields = fields(lines.by_ref().take_while(|line| *line != "}"));
                fields.retain(|_| keyword == "struct");
                if std::mem::take(&mut is_serialized) || text.contains("\nfigures! {") {
                    found.push(Declaration { name: name.to_owned(), file: file.clone(), fields });
                }
            }
        }
    }
    found
}

/// Splits a type into what it adds to a path, such as `[]` for a list, and the name of the innermost type.
fn unwrapped(rust_type: &str) -> (String, &str) {
    let Some((outer, inner)) = rust_type.strip_suffix('>').and_then(|rest| rest.split_once('<')) else {
        return (String::new(), rust_type);
    };
    let (step, inner) = match outer {
        "Option" | "Box" => ("", inner),
        "Vec" if inner == "Override" => return (String::new(), "toml::Table"),
        "Vec" => ("[]", inner),
        "IndexMap" | "BTreeMap" => (".NAME", inner.split_once(", ").unwrap().1),
        _ => return (String::new(), outer),
    };
    let (steps, name) = unwrapped(inner);
    (format!("{step}{steps}"), name)
}

struct Section<'a> {
    all: &'a [Declaration],
    /// The path under which each struct has been listed.
    listed: HashMap<(&'a Path, &'a str), String>,
}

impl<'a> Section<'a> {
    /// Where several types have a name, it means the one in the same folder, or else the one that commands share.
    fn find(&self, name: &str, from: &Path) -> Option<&'a Declaration> {
        let named = self.all.iter().filter(|declaration| declaration.name == name);
        named.max_by_key(|found| (found.file == from, found.file.parent() == from.parent(), link(found).is_some()))
    }

    fn rows(&mut self, prefix: &str, owner: &'a Declaration) -> String {
        let mut rows = String::new();
        for field in &owner.fields {
            let (steps, name) = unwrapped(&field.rust_type);
            let path = if field.is_flattened { prefix.to_owned() } else { format!("{prefix}.{}", field.name) } + &steps;
            let is_merged = field.is_flattened && steps.is_empty();
            let inner = self.find(if name == "T" { "Estimate" } else { name }, &owner.file);
            let inner = inner.filter(|inner| !inner.fields.is_empty());
            let earlier = inner.and_then(|inner| self.listed.get(&(&inner.file, &inner.name)));
            let mut label = code(&if is_merged { format!("{path}.*") } else { path.clone() });
            let mut inner_rows = String::new();
            let mut holds = match (inner, inner.and_then(link), earlier) {
                (Some(inner), ..) if inner.name == "Estimate" && !is_merged => "estimate".to_owned(),
                (_, Some(link), _) => link,
                (_, _, Some(earlier)) => format!("the same fields as {earlier}"),
                (Some(inner), ..) => {
                    if is_merged {
                        let ends = [&inner.fields[0], &inner.fields[inner.fields.len() - 1]];
                        label = ends.map(|end| code(&format!("{path}.{}", end.name))).join(" to ");
                    }
                    self.listed.insert((&inner.file, &inner.name), label.clone());
                    inner_rows = self.rows(&path, inner);
                    if is_merged { "the next rows" } else { "object" }.to_owned()
                }
                _ => plain(name).to_owned(),
            };
            if ["money", "share", "seconds", "factor"].contains(&field.unit.as_str()) {
                holds = format!("{holds}, {}", field.unit);
            }
            assert!(is_merged || !field.doc.is_empty(), "`{}::{}` needs a doc comment", owner.name, field.name);
            if !field.doc.is_empty() || inner_rows.is_empty() {
                rows += &row(&[&label, &holds, &field.doc]);
            }
            rows += &inner_rows;
        }
        rows
    }
}

fn code(path: &str) -> String {
    format!("`{}`", path.trim_start_matches('.'))
}

fn is_at(declaration: &Declaration, name: &str, place: &str) -> bool {
    declaration.name == name && declaration.file.to_string_lossy().contains(place)
}

fn link(declaration: &Declaration) -> Option<String> {
    let (heading, ..) = SECTIONS.iter().find(|(_, name, place)| is_at(declaration, name, place))?;
    Some(format!("[{heading}](#{})", anchor(heading)))
}

fn plain(rust_type: &str) -> &'static str {
    match rust_type {
        "f64" | "u32" | "u64" | "i64" | "usize" => "number",
        "[f64; 2]" => "two numbers",
        "bool" => "true or false",
        "toml::Table" | "Tolerance" | "Block" | "Timing" => "object",
        "Value" | "toml::Value" | "serde_json::Value" => "any value",
        _ => "text",
    }
}

pub(super) fn reference() -> String {
    let all = declarations();
    let section = |&(heading, name, place): &(&str, &str, &str)| {
        let declaration = all.iter().find(|found| is_at(found, name, place)).expect(name);
        let rows = Section { all: &all, listed: HashMap::new() }.rows("", declaration);
        format!("\n## {heading}\n\n{}{rows}", header(&["Field", "Holds", "Meaning"]))
    };
    SECTIONS.iter().map(section).collect()
}

/// The keys in `value` that are fields of a struct and that `page` lacks. Any other key is a name or a dotted path.
fn unlisted(value: &Value, page: &str, missing: &mut Vec<String>) {
    let Some(object) = value.as_object() else {
        return value.as_array().into_iter().flatten().for_each(|item| unlisted(item, page, missing));
    };
    let has = |key: &str, ending: &str| ["`", "."].iter().any(|start| page.contains(&format!("{start}{key}{ending}")));
    for (key, inner) in object {
        // These hold the keys of a scenario.
        if ["scenario", "set", "set_without", "fitted", "timing", "tolerance", "basis"].contains(&key.as_str()) {
            continue;
        }
        if has(key, ".NAME") && inner.is_object() {
            inner.as_object().unwrap().values().for_each(|named| unlisted(named, page, missing));
        } else if has(key, "`") || has(key, "[]") {
            unlisted(inner, page, missing);
        } else {
            missing.push(key.clone());
        }
    }
}

#[test]
fn every_field_of_the_saved_results_is_in_the_reference() {
    let page = reference() + "`format` `version` `warnings` `code` `message`";
    let mut missing = Vec::new();
    for name in ["fleet", "serving", "actual", "bill", "check", "size", "compare", "study", "pack", "fit-serving"] {
        let result = serde_json::from_str(&read(format!("tests/saved/format-1/{name}.json"))).unwrap();
        unlisted(&result, &page, &mut missing);
    }
    missing.sort();
    missing.dedup();
    assert!(missing.is_empty(), "{missing:?}");
}
