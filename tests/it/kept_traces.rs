//! A result in the directory of `--out` runs again from there, with the traces that were copied beside it.

use serde_json::Value;

use crate::support::{Folder, without_trace_paths};

const FLEET: &str = "format = 1\nrun = { warmup = '0s', horizon = '1d', replications = 2 }\n\
    pools.main = { card = 'h100-80gb', nodes = 1, cards_per_node = 8, cost.rent_per_card_hour = 2 }\n";

fn jobs(duration_s: u32) -> String {
    format!("submit_s,duration_s,count\n0,{duration_s},1\n80000,600,2\n")
}

/// Moves the directory `d` to a new folder, and deletes all else.
fn moved(folder: Folder) -> Folder {
    let elsewhere = Folder::new();
    std::fs::rename(folder.path().join("d"), elsewhere.path().join("d")).unwrap();
    elsewhere
}

fn copies(folder: &Folder) -> Vec<String> {
    folder.tree("d").into_keys().filter(|name| name.starts_with("trace_")).collect()
}

/// A result without the parts that mention the paths of traces.
fn figures(mut result: Value) -> Value {
    for key in ["scenario", "inputs", "warnings"] {
        result[key].take();
    }
    result
}

#[test]
fn a_moved_result_gives_the_same_figures_without_the_originals() {
    for (command, file) in [("run", "traces.toml"), ("bill", "centre.toml"), ("tokens", "tokens-traced.toml")] {
        let folder = Folder::released();
        let printed = folder.json(&format!("{command} {file} --out d"));
        assert!(without_trace_paths(folder.read_json("d/result.json")) == without_trace_paths(printed.clone()));
        assert!(figures(moved(folder).json(&format!("{command} d/result.json"))) == figures(printed), "{command}");
    }
}

#[test]
fn traces_collide_with_neither_each_other_nor_the_job_log() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path().join("a")).unwrap();
    for (path, duration_s) in [("a/jobs.csv", 100), ("jobs.csv", 2000), ("result.json", 30_000)] {
        folder.write(path, &jobs(duration_s));
    }
    let absolute = folder.path().join("result.json");
    let tenants =
        format!("training = {{ x.trace = 'jobs.csv', y.trace = '../jobs.csv', z.trace = '{}' }}\n", absolute.display());
    folder.write("a/s.toml", &format!("{FLEET}{tenants}"));
    let printed = folder.json("run a/s.toml --jobs --out d");
    assert_eq!(copies(&folder).len(), 3);
    assert!(figures(moved(folder).json("run d/result.json")) == figures(printed));
}

#[test]
fn the_runs_within_other_results_have_their_traces_too() {
    for (command, pointer) in [
        ("size s.toml --set training.x.target.refused_share=10%", "/best/result"),
        ("compare s.toml --variant training.x.trace=b.csv", "/variants/1/result"),
        ("study s.toml --vary training.x.trace=a.csv,b.csv", "/points/1/result"),
    ] {
        let folder = Folder::with(&format!("{FLEET}training.x.trace = 'a.csv'\n"));
        folder.write("a.csv", &jobs(100));
        folder.write("b.csv", &jobs(2000));
        folder.output(&format!("{command} --out d"));
        let folder = moved(folder);
        let run = folder.read_json("d/result.json").pointer(pointer).unwrap().clone();
        folder.write("d/run.json", &run.to_string());
        assert_eq!(folder.json("run d/run.json")["capacity"], run["capacity"], "{command}");
    }
}

#[test]
fn a_copy_goes_when_stale_unless_the_command_reads_it() {
    let folder = Folder::with(&format!("{FLEET}training.x.trace = 'a.csv'\n"));
    let [first, second] = [100, 2000].map(|duration_s| {
        folder.write("a.csv", &jobs(duration_s));
        folder.output("run s.toml --out d");
        copies(&folder)
    });
    assert!(first != second && second.len() == 1);
    for command in ["run", "pack"] {
        folder.output(&format!("{command} s.toml --set training.x.trace=d/{} --out d", second[0]));
        assert_eq!(copies(&folder), second, "{command}");
    }
    folder.output("pack s.toml --out d");
    assert!(copies(&folder).is_empty());
}

#[cfg(unix)]
#[test]
fn a_trace_from_a_pipe_is_kept() {
    let folder = Folder::with(&format!("{FLEET}training.x.trace = '/dev/stdin'\n"));
    folder.output_with("run s.toml --out d", &jobs(100));
    assert_eq!(folder.read(&format!("d/{}", copies(&folder)[0])), jobs(100));
    folder.output("run d/result.json");
}

#[test]
fn a_fit_needs_no_trace_to_run() {
    for table in ["jobs.txt --nodes 2", "requests.jsonl", "outages.csv --nodes 4"] {
        let folder = Folder::released();
        folder.output(&format!("fit {table} --out d"));
        let folder = moved(folder);
        folder.output("check d/scenario.toml");
        folder.output("check d/result.json");
    }
}
