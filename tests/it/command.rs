//! The command's promises: the same bytes every time, and no harm to files or pipes.

use std::process::Stdio;

use crate::support::{Folder, LOSS_MODEL};

const MIXED: &str = include_str!("../../workloads/mixed.toml");
const SHORT: &str = "--set run.horizon=1d --set run.warmup=1d --replications 5";

#[test]
fn output_is_the_same_at_any_number_of_threads() {
    let folder = Folder::with(LOSS_MODEL);
    folder.write("mixed.toml", MIXED);
    for words in [
        &format!("run mixed.toml {SHORT} --set scheduler.placement=random"),
        "run s.toml --precision 1%",
        "size s.toml --set training.jobs.target.refused_share=5%",
        "compare s.toml --variant pools.main.nodes=9",
        "study s.toml --vary pools.main.nodes=6,7,8 --sensitivity training.jobs.arrivals=4/h,6/h",
        "pack mixed.toml --replications 3",
    ] {
        let [one, three] = [1, 3].map(|threads| folder.output(&format!("{words} --json --threads {threads}")));
        assert!(one == three && one.contains("\"mean\""), "{words}");
    }
}

#[test]
fn another_seed_gives_another_run() {
    let folder = Folder::with(LOSS_MODEL);
    assert_ne!(folder.json("run s.toml")["utilization"], folder.json("run s.toml --seed 2")["utilization"]);
}

#[test]
fn a_saved_result_repeats_its_run() {
    let folder = Folder::new();
    for starter in ["mixed", "vgpu", "mig", "fractions", "classroom", "university"] {
        folder.output(&format!("init {starter}"));
        let first = folder.output(&format!("run {starter}.toml --set run.horizon=1d --replications 2 --seed 7 --json"));
        folder.write("result.json", &first);
        assert!(folder.output("run result.json --json") == first, "{starter}");
    }
}

#[test]
fn a_saved_result_refuses_a_trace_that_has_changed() {
    let folder = Folder::with(&LOSS_MODEL.replace("arrivals = \"5/h\"\nduration", "trace = 'jobs.csv'\n#"));
    folder.write("jobs.csv", "submit,duration,count\n0,1h,1\n");
    folder.write("result.json", &folder.output("run s.toml --json"));
    assert_eq!(folder.output("run result.json --json"), folder.read("result.json"));
    folder.write("jobs.csv", "submit,duration,count\n0,2h,1\n");
    assert!(folder.error("run result.json").contains("jobs.csv"));
}

#[test]
fn init_works_anywhere_and_overwrites_nothing() {
    let folder = Folder::new();
    folder.output("init");
    assert_eq!(folder.read("mixed.toml"), MIXED);
    folder.output("check mixed.toml");
    folder.write("mine.toml", "my work");
    assert!(folder.error("init mine").contains("mine.toml"));
    assert_eq!(folder.read("mine.toml"), "my work");
}

#[test]
fn the_screen_shows_the_price_that_the_json_has() {
    let folder = Folder::with(LOSS_MODEL);
    let price = folder.json("run s.toml")["break_even"]["per_card_hour"]["mean"].as_f64().unwrap();
    assert!(folder.output("run s.toml").contains(&format!("${price:.2}")));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::with(LOSS_MODEL);
    for words in ["run s.toml", "run s.toml --json", "cards", "schema", "completions bash", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let done = folder.command(words).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert!(done.status.success() && done.stderr.is_empty(), "{words}: {done:?}");
    }
}
