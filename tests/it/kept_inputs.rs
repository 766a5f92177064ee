//! `--out` never replaces or removes a file that the command read.

use crate::support::{Folder, LOSS_MODEL};

/// The command is refused before it prints a result, names `file`, and leaves the directory `d` as it was.
#[track_caller]
fn assert_refused(folder: &Folder, command: &str, file: &str) {
    let before = folder.tree("d");
    let message = folder.error(&format!("{command} --out d"));
    assert!(message.contains(&format!("{file}, which this command reads")), "{command}: {message}");
    assert!(message.contains("another directory") && folder.tree("d") == before, "{command}");
}

#[test]
fn a_saved_bill_that_serves_as_the_actuals_is_not_replaced() {
    let folder = Folder::released();
    folder.output("bill centre.toml --out d");
    assert_refused(&folder, "run centre.toml --actual d/result.json", "result.json");
    assert_refused(&folder, "bill d/result.json", "result.json");
}

#[test]
fn a_saved_result_that_serves_as_the_scenario_is_not_replaced() {
    let folder = Folder::released();
    folder.output("run small.toml --out d");
    folder.write("base.toml", "format = 1\nscenario = 'd/result.json'\nvary.'run.seed' = [1, 2]\n");
    for command in ["run", "size", "pack", "compare small.toml", "study --vary run.seed=1,2"] {
        assert_refused(&folder, &format!("{command} d/result.json"), "result.json");
    }
    assert_refused(&folder, "study base.toml", "result.json");
    folder.output("tokens tokens.toml --out d");
    assert_refused(&folder, "tokens d/result.json", "result.json");
}

#[cfg(unix)]
#[test]
fn an_input_is_known_under_any_path() {
    let folder = Folder::with(LOSS_MODEL);
    folder.output("run s.toml --out d");
    std::os::unix::fs::symlink("d/result.json", folder.path().join("linked.json")).unwrap();
    std::os::unix::fs::symlink("d", folder.path().join("e")).unwrap();
    for path in ["linked.json", "e/result.json", "./d/../d/result.json"] {
        assert_refused(&folder, &format!("run {path}"), "result.json");
    }
}

#[test]
fn a_job_log_that_became_a_trace_is_neither_replaced_nor_removed() {
    let folder = Folder::with(&LOSS_MODEL.replace("warmup = \"20h\"", "warmup = \"0s\""));
    folder.output("run s.toml --jobs --out d");
    folder.write("s.toml", &LOSS_MODEL.replace("arrivals = \"5/h\"\nduration", "trace = 'd/jobs.csv'\n#"));
    folder.write("other.csv", &folder.read("d/jobs.csv"));
    let other = "s.toml --set training.jobs.trace=other.csv";
    for command in [
        "run s.toml --jobs",
        "run s.toml",
        "fit d/jobs.csv",
        &format!("compare {other} --variant training.jobs.trace=d/jobs.csv"),
        &format!("study {other} --vary training.jobs.trace=other.csv,d/jobs.csv"),
        &format!("study {other} --sensitivity training.jobs.trace=other.csv,d/jobs.csv"),
    ] {
        assert_refused(&folder, command, "jobs.csv");
    }
}

#[test]
fn a_table_under_the_name_of_an_output_is_not_replaced() {
    let serving = "fit serving --model llama-3.1-8b --card h100-80gb --cards 1 --quantization fp8";
    for (command, original, name) in [
        ("pack --nodes nodes.csv --tasks", "tasks.csv", "allocation.csv"),
        (serving, "benchmark.csv", "predictions.csv"),
        ("tokens --model llama-3.3-70b --trace", "requests.jsonl", "inputs.csv"),
    ] {
        let folder = Folder::released();
        std::fs::create_dir(folder.path().join("d")).unwrap();
        folder.write(&format!("d/{name}"), &folder.read(original));
        assert_refused(&folder, &format!("{command} d/{name}"), name);
    }
}
