//! The files of `--out`: that they agree with the result, keep users' text as text, and replace only their own.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use crate::support::{Folder, LOSS_MODEL};

const TARGET: &str = "target = { refused_share = '10%' }\n";
const COMMANDS: [&str; 6] = [
    "run s.toml --jobs",
    "size s.toml",
    "compare s.toml --variant pools.main.nodes=6",
    "study s.toml --vary pools.main.nodes=6,8 --vary training.jobs.arrivals=4/h,5/h",
    "study s.toml --sensitivity pools.main.cost.rent_per_card_hour=1,3",
    "pack s.toml --policy first-fit,spread",
];

/// The name and text of each file in `out`, but for hidden ones.
fn files(folder: &Folder) -> BTreeMap<String, String> {
    let entries = std::fs::read_dir(folder.path().join("out")).unwrap().map(|entry| entry.unwrap());
    let names = entries.filter(|entry| entry.path().is_file()).map(|entry| entry.file_name().into_string().unwrap());
    names
        .filter(|name| !name.starts_with('.'))
        .map(|name| (name.clone(), folder.read(&format!("out/{name}"))))
        .collect()
}

fn rows(text: &str) -> Vec<HashMap<String, String>> {
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

fn column(text: &str, name: &str) -> Vec<f64> {
    rows(text).iter().map(|row| row[name].parse().unwrap()).collect()
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-6 * expected.abs(), "{found} is not {expected}");
}

#[test]
fn every_command_writes_its_result_and_a_page_that_needs_no_other_file() {
    for command in COMMANDS {
        let folder = Folder::with(&format!("{LOSS_MODEL}{TARGET}"));
        let printed = folder.json(&format!("{command} --out out"));
        let written = files(&folder);
        assert!(serde_json::from_str::<Value>(&written["result.json"]).unwrap() == printed, "{command}");
        let page = &written["report.html"];
        let charts: Vec<_> = written.iter().filter(|(name, _)| name.ends_with(".svg")).collect();
        assert!(!charts.is_empty() && charts.iter().all(|(_, svg)| page.contains(*svg)), "{command}");
        for unwanted in ["src=", "href=", "url(", "<script", "NaN"] {
            assert!(!page.contains(unwanted), "{command}: {unwanted}");
        }
        folder.output(&format!("{command} --out out --threads 1"));
        assert!(files(&folder) == written, "{command} gave other bytes the second time");
    }
}

#[test]
fn the_tables_of_a_run_add_up_to_its_result() {
    let folder = Folder::with(LOSS_MODEL);
    let result = folder.json("run s.toml --jobs --out out");
    let written = files(&folder);
    let allocated = column(&written["replications.csv"], "capacity.allocated");
    let weighted = column(&written["replications.csv"], "weight").into_iter().zip(&allocated);
    assert_close(
        weighted.map(|(weight, allocated)| weight * allocated).sum::<f64>() / 20.0,
        result["capacity"]["allocated"]["mean"].as_f64().unwrap(),
    );

    let typical = column(&written["hours.csv"], "replication")[0] as usize - 1;
    let total = |name| column(&written["hours.csv"], name).iter().sum::<f64>();
    assert_close(total("allocated"), allocated[typical]);
    assert_close(["allocated", "stranded", "idle", "spare", "down"].map(total).iter().sum(), 8.0 * 200.0);

    let jobs = rows(&written["jobs.csv"]);
    let refused = jobs.iter().filter(|job| job["outcome"] == "gave_up").count();
    assert_eq!(refused as f64, column(&written["replications.csv"], "tenants.jobs.gave_up")[typical]);
}

#[test]
fn users_names_stay_text() {
    let text = format!("{LOSS_MODEL}{TARGET}")
        .replace("format = 1", "format = 1\nname = '</title><script>'")
        .replace("pools.main", "pools.'=1+1'")
        .replace("training.jobs", "training.'../<script>'");
    let folder = Folder::with(&text);
    let mut written = BTreeMap::new();
    for command in [
        "run s.toml --jobs",
        "size s.toml",
        "compare s.toml --variant @<script>:run.seed=2",
        "study s.toml --vary run.seed=1,2",
    ] {
        folder.output(&format!("{command} --out out"));
        assert!(folder.read("out/report.html").contains("&lt;script&gt;"), "{command}");
        written.extend(files(&folder));
    }
    for (name, text) in &written {
        assert!(name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c)), "{name}");
        if name.ends_with(".csv") {
            let cells = rows(text).into_iter().flatten().flat_map(|(header, cell)| [header, cell]);
            assert_eq!(cells.filter(|cell| cell.starts_with(['=', '@'])).count(), 0, "{name}");
        } else if !name.ends_with(".json") {
            assert!(!text.contains("<script"), "{name}");
        }
    }
    assert_eq!(rows(&written["hours.csv"])[0]["pool"], "'=1+1");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2, "a file was written outside the directory");
}

#[test]
fn a_fleet_that_sells_nothing_still_gets_a_page() {
    let folder = Folder::with(LOSS_MODEL);
    folder.output("run s.toml --set training.jobs.arrivals=0/h --out out");
    let page = folder.read("out/report.html");
    assert!(page.contains("nothing was sold") && !page.contains("NaN"));
}

#[test]
fn a_users_file_under_any_name_that_a_command_writes_stops_it_before_it_runs() {
    let scenario = format!("{LOSS_MODEL}{TARGET}");
    for command in COMMANDS {
        let first = Folder::with(&scenario);
        first.output(&format!("{command} --out out"));
        for name in files(&first).keys() {
            let folder = Folder::with(&scenario);
            folder.write(name, "mine");
            let message = folder.error(&format!("{command} --out ."));
            assert!(message.contains(name) && message.contains("another directory"), "{message}");
            assert_eq!(folder.read(name), "mine");
        }
    }
}

#[test]
fn earlier_output_is_replaced_until_the_user_edits_it() {
    let folder = Folder::with(LOSS_MODEL);
    folder.write("jobs.csv", "mine");
    let [first, second] = [1, 2].map(|seed| {
        folder.output(&format!("run s.toml --seed {seed} --out ."));
        folder.read("hours.csv")
    });
    assert!(first != second && folder.read("jobs.csv") == "mine");
    folder.write("hours.csv", &format!("{second}my note\n"));
    assert!(folder.error("run s.toml --out .").contains("has changed since"));
    assert!(folder.read("hours.csv").ends_with("my note\n"));
}
