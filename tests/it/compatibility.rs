//! What a release saved still opens, and its results' keys are still given. The files are in `tests/saved`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::Folder;

/// (the file of its result, a command).
fn commands() -> impl Iterator<Item = (String, &'static str)> {
    let lines = include_str!("../saved/format-1/commands.txt").lines().map(|line| line.split_once(": ").unwrap());
    lines.map(|(name, words)| (format!("{name}.json"), words))
}

/// Every value within `value`, by its JSON pointer. With `is_indexed` false, the items of a list share one.
fn parts(pointer: String, value: &Value, is_indexed: bool) -> Vec<(String, &Value)> {
    let index = |at: usize| if is_indexed { at.to_string() } else { "*".to_owned() };
    let children: Vec<(String, &Value)> = match value {
        Value::Object(map) => {
            map.iter().map(|(key, child)| (key.replace('~', "~0").replace('/', "~1"), child)).collect()
        }
        Value::Array(items) => items.iter().enumerate().map(|(at, child)| (index(at), child)).collect(),
        _ => Vec::new(),
    };
    let inner = children.into_iter().flat_map(|(key, child)| parts(format!("{pointer}/{key}"), child, is_indexed));
    inner.chain([(pointer.clone(), value)]).collect()
}

/// Each key with its type. A `null` promises only that its key is there.
fn promises(result: &Value) -> BTreeSet<(String, &'static str)> {
    let typed = parts(String::new(), result, false).into_iter().flat_map(|(pointer, value)| {
        let kind = match value {
            Value::Null => "any",
            Value::Bool(_) => "flag",
            Value::Number(number) if number.is_f64() => "number",
            Value::Number(_) => "whole number",
            Value::String(_) => "text",
            Value::Array(_) => "list",
            Value::Object(_) => "object",
        };
        [(pointer.clone(), "any"), (pointer, kind)]
    });
    typed.collect()
}

/// Each key of the released scenario has the same value. There may be further keys.
#[track_caller]
fn assert_same_scenario(released: &Value, given: &Value, words: &str) {
    for (pointer, value) in parts("/scenario".to_owned(), &released["scenario"], true) {
        // A buyer's result gives the whole path of its trace, wherever that is.
        if !value.is_object() && !value.is_array() && pointer != "/scenario/traffic/trace" {
            assert_eq!(given.pointer(&pointer), Some(value), "{pointer} of `{words}`");
        }
    }
}

#[test]
fn each_command_reads_its_files_whole_and_gives_every_released_key() {
    let folder = Folder::released();
    for (file, words) in commands() {
        let released = folder.read_json(&file);
        let given = folder.json(words);
        let lost: Vec<_> = promises(&released).difference(&promises(&given)).cloned().collect();
        assert!(lost.is_empty(), "`{words}` does not give {lost:?}");
        // The scenario of a fit is its answer, and not a file that it read.
        if released["scenario"].is_object() && !words.starts_with("fit") {
            assert_same_scenario(&released, &given, words);
        }
    }
}

#[test]
fn a_saved_result_opens_whole_as_a_scenario() {
    let folder = Folder::released();
    for (file, words) in commands() {
        let words = match words.split(' ').next() {
            Some("run" | "check" | "bill") => format!("check {file}"),
            Some("tokens") => format!("tokens {file}"),
            _ => continue,
        };
        assert_same_scenario(&folder.read_json(&file), &folder.json(&words), &words);
    }
}

#[test]
fn a_saved_study_has_the_same_points_and_goes_on_in_its_folder() {
    let folder = Folder::released();
    let released = folder.read_json("study.json");
    let given = folder.json("study study.toml --out out");
    for pointer in ["/name", "/vary", "/goal", "/show", "/points/0/set", "/points/1/set", "/sensitivity/0/key"] {
        assert_eq!(given.pointer(pointer).unwrap(), released.pointer(pointer).unwrap(), "{pointer}");
    }
    assert_eq!(given, folder.json("study study.toml"));
}

#[test]
fn saved_fits_open_in_a_scenario() {
    let folder = Folder::released();
    let tables = [("fit-jobs", "table"), ("fit-outages", "table"), ("fit-serving", "toml"), ("fit-load", "table")];
    let text = tables.map(|(name, key)| folder.read_json(&format!("{name}.json"))[key].as_str().unwrap().to_owned());
    let pool = "format = 1\n[pools.main]\ncard = 'h100-80gb'\nnodes = 4\ncards_per_node = 8\n";
    folder.write("fitted.toml", &format!("{pool}{}model = 'llama-3.1-8b'\n", text.join("\n")));
    let scenario = &folder.json("check fitted.toml")["scenario"];
    for table in ["/training/jobs", "/inference/requests", "/pools/main/failures"] {
        assert_eq!(scenario.pointer(table).unwrap()["origin"], "fitted", "{table}");
    }
    assert_eq!(scenario["models"]["llama-3.1-8b"]["timings"][0], folder.read_json("fit-serving.json")["timing"]);
}
