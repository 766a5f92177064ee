//! The stated limits, runs with no sensible answer, output that cannot be written, and names that must stay text.

use std::process::Stdio;

use cardhour::Outline;

use crate::support::{Folder, LOSS_MODEL, scenario};

#[test]
fn what_is_within_the_limits_is_taken() {
    for changes in [
        "pools.main.nodes=524288; pools.main.cards_per_node=8",
        "run.horizon=100y",
        "run.replications=2; run.horizon=10y; training.jobs.arrivals=12000/h",
    ] {
        Outline::of(&scenario(LOSS_MODEL, changes)).unwrap();
    }
}

#[test]
fn what_is_past_a_limit_is_refused_by_its_key() {
    let folder = Folder::with(LOSS_MODEL);
    for change in [
        "pools.main.nodes=4194305",
        "pools.main.cards_per_node=129",
        "run.horizon=101y",
        "run.replications=100001",
        "training.jobs.arrivals=1000/s",
        "training.jobs.customers=10001",
        "training.jobs.retries=101",
    ] {
        let error = folder.error(&format!("run s.toml --set {change}"));
        let key = change.split('=').next().unwrap();
        assert!(error.starts_with(&format!("error: {key}:")) && error.contains("help:"), "{error}");
    }
}

#[test]
fn a_run_with_no_sensible_price_says_why_on_the_screen_and_the_page() {
    let folder = Folder::with(&format!("{LOSS_MODEL}[inference.api]\nload = '0/s'\nreplica_capacity = '1/s'\n"));
    folder.write("down.csv", &(0..8).fold("node,down_h,up_h\n".to_owned(), |all, node| format!("{all}{node},-99,\n")));
    for (changes, words) in [
        ("training.jobs.arrivals=100/h --set training.jobs.patience=forever", "keeps growing"),
        ("training.jobs.arrivals=0/h", "nothing was sold"),
        ("pools.main.failures.trace=down.csv --set inference.api.load=1/s", "nothing was sold"),
        ("pools.main.failures.mtbf=1s --set pools.main.failures.repair=1000y", "nothing was sold"),
    ] {
        let screen = folder.output(&format!("run s.toml --set {changes} --out out"));
        for text in [screen.split_whitespace().collect::<Vec<_>>().join(" "), folder.read("out/report.html")] {
            assert!(text.contains(words) && !text.contains("NaN") && !text.contains("$inf"), "{changes}: {screen}");
        }
    }
}

#[test]
fn an_empty_trace_is_refused_by_its_name() {
    let folder = Folder::with(LOSS_MODEL);
    for (change, header) in [
        ("training.more.trace=t.csv", "submit,duration,count"),
        ("pools.main.failures.trace=t.csv", "node,down,up"),
        ("inference.api.trace=t.csv --set inference.api.replica_capacity=1/s", "time,input_tokens,output_tokens"),
    ] {
        for text in ["", "\n\n", header] {
            folder.write("t.csv", text);
            let error = folder.error(&format!("run s.toml --set {change}"));
            assert!(error.contains("t.csv") && error.contains("help:"), "{error}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error_that_says_so() {
    let folder = Folder::with(LOSS_MODEL);
    for words in ["run s.toml", "run s.toml --json", "check s.toml", "models", "schema"] {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        let done = folder.command(words).stdout(full).stderr(Stdio::piped()).output().unwrap();
        let error = String::from_utf8_lossy(&done.stderr);
        assert!(done.status.code() == Some(1) && error.contains("No space left"), "{words}: {done:?}");
    }
}

#[test]
fn names_in_a_scenario_and_its_trace_stay_text_in_every_output() {
    const NAMES: [&str; 5] = ["<script>x", "=1+1", "../x", "\x1b[2Jx", "\u{9b}2Jx"];
    let rows: String = NAMES.iter().map(|name| format!("0,1h,1,{name},{name}\n")).collect();
    for name in NAMES {
        let name = toml::Value::from(name);
        let folder = Folder::with(&format!(
            "format = 1\nname = {name}\nrun = {{ horizon = '1d', replications = 2 }}\ntariffs.{name}.discount = '10%'\n\
            pools.{name} = {{ card = 'a30', nodes = 1, cards_per_node = 8, price_per_card_hour = 2, cost.rent_per_card_hour = 1 }}\n\
            training.{name} = {{ trace = 't.csv', tariff = {name}, target.refused_share = '1%' }}\n"
        ));
        folder.write("t.csv", &format!("submit,duration,count,account,profile\n{rows}"));
        let commands =
            ["check s.toml", "run s.toml --jobs --out out", "size s.toml --out out", "pack s.toml --out out"];
        let mut texts: Vec<_> = commands.map(|words| (words.to_owned(), folder.output(words))).into();
        texts.push((
            "an error".to_owned(),
            folder.error("run s.toml --set training.more.trace=t.csv --set training.more.read.only.account=nobody"),
        ));
        for file in
            std::fs::read_dir(folder.path().join("out")).unwrap().flatten().filter(|entry| entry.path().is_file())
        {
            texts.push((file.file_name().into_string().unwrap(), std::fs::read_to_string(file.path()).unwrap()));
        }
        for (which, text) in texts.iter().filter(|(which, _)| !which.ends_with(".json")) {
            assert!(!text.contains(['\x1b', '\u{9b}']), "{name} in {which}");
            assert!(
                !(which.ends_with(".html") || which.ends_with(".svg")) || !text.contains("<script"),
                "{name} in {which}"
            );
            if which.ends_with(".csv") {
                let rows = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes()).into_records();
                assert!(rows.map(Result::unwrap).all(|row| !row.iter().any(|cell| cell.starts_with('='))), "{which}");
            }
        }
        assert!(!folder.output("run s.toml --json").contains('\x1b'));
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 3, "a file was written outside the directory");
    }
}

const ENDLESS_QUEUE: &str = "format = 1\nrun.replications = 4\n\
    pools.main = { card = 't4', nodes = 4, cards_per_node = 8 }\ntraining.a = { arrivals = '10/s', duration = '1h' }\n";

#[test]
fn a_queue_that_must_outgrow_memory_is_refused_before_it_is_run() {
    let folder = Folder::with(ENDLESS_QUEUE);
    let error = folder.error("run s.toml");
    assert!(error.contains("training.a.arrivals") && error.contains("36,000 cards is offered to 32"), "{error}");
    folder.output("check s.toml --set training.a.patience=1h");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "it takes 3.5 GB"]
fn a_queue_that_outgrows_memory_in_the_run_ends_within_the_stated_memory() {
    let folder = Folder::with(ENDLESS_QUEUE);
    let script = "ulimit -v 4000000; exec \"$0\" run s.toml --threads 2 --set training.a.patience=20d";
    let mut command = std::process::Command::new("sh");
    let done =
        command.current_dir(folder.path()).args(["-c", script, env!("CARGO_BIN_EXE_cardhour")]).output().unwrap();
    let error = String::from_utf8_lossy(&done.stderr);
    assert!(done.status.code() == Some(1) && error.contains("past the limit of twelve million jobs"), "{error}");
}
