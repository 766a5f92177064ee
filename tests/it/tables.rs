//! Users' tables, from the file to what the command says.

use std::io::Write;

use crate::support::Folder;

const REPLAY: &str = "format = 1
run = { warmup = '0s', horizon = '7d', replications = 2 }
pools.main = { card = 'a100-40gb', nodes = 2, cards_per_node = 8, cost.rent_per_card_hour = 1 }
[training.jobs]
trace = 'jobs'
";

/// Twelve card-hours and a half, in two jobs.
const SACCT: &str = "JobID|Submit|Start|Elapsed|State|AllocTRES|
1|2027-02-01T09:00:00|2027-02-01T09:05:00|01:30:00|COMPLETED|gres/gpu:a100=8,gres/gpu=8|
1.batch|2027-02-01T09:05:00|2027-02-01T09:05:00|01:30:00|COMPLETED|gres/gpu=8|
2|2027-02-02T08:00:00|2027-02-02T08:00:00|15:00|FAILED|gres/gpu=2|
3|2027-02-02T09:00:00|None|00:00:00|CANCELLED by 1000||
";

const GERMAN: &str = "Eingang;Laufzeit;GPUs;Partition\n01/02/2027 09:00;90;8;gpu\n02/02/2027 08:00;15;2;gpu\n02/02/2027 09:00;5;1;test\n";
const READ_GERMAN: &str = "read.columns = { submit = 'Eingang', duration = { name = 'Laufzeit', unit = 'min' } }
read.only.partition = 'gpu'
";

#[track_caller]
fn assert_replays_the_two_jobs(folder: &Folder, file: &str) {
    let result = folder.json(&format!("run {file}"));
    assert_eq!(result["scenario"]["run"]["start"], "2027-02-01");
    assert_eq!(result["capacity"]["allocated"]["mean"], 12.5);
}

#[test]
fn every_form_of_a_trace_gives_the_same_card_hours() {
    let lines = "{\"submit\": 1801472400, \"duration\": 5400, \"gpus\": 8}\n{\"submit\": 1801555200, \"duration\": 900, \"gpus\": 2}\n";
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(lines.as_bytes()).unwrap();
    let utf16 = format!("\u{feff}{SACCT}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [SACCT.into(), utf16, lines.into(), packer.finish().unwrap()] {
        let folder = Folder::with(REPLAY);
        std::fs::write(folder.path().join("jobs"), bytes).unwrap();
        assert_replays_the_two_jobs(&folder, "s.toml");
    }
}

#[test]
fn the_report_shows_why_rows_were_set_aside() {
    let folder = Folder::with(REPLAY);
    folder.write("jobs", SACCT);
    let warnings = folder.json("run s.toml")["warnings"].to_string();
    assert!(warnings.contains("1 row was a step within a job") && warnings.contains("never started"), "{warnings}");
}

#[test]
fn the_remedy_for_doubtful_dates_works_and_is_saved_with_the_result() {
    let folder = Folder::with(&format!("{REPLAY}{READ_GERMAN}"));
    folder.write("jobs", GERMAN);
    let error = folder.error("run s.toml");
    assert!(error.contains("line 2") && error.contains("read.dates = \"day-first\""), "{error}");

    folder.write("s.toml", &format!("{REPLAY}{READ_GERMAN}read.dates = \"day-first\""));
    assert_replays_the_two_jobs(&folder, "s.toml");
    folder.write("saved.json", &folder.output("run s.toml --json"));
    assert_replays_the_two_jobs(&folder, "saved.json");
}

#[test]
fn an_empty_trace_ends_in_a_message() {
    let folder = Folder::with(REPLAY);
    for (text, cause) in
        [("", "is empty"), ("submit,duration\n", "no rows"), ("submit,duration,gpus\n0,1,0\n", "no card")]
    {
        folder.write("jobs", text);
        let error = folder.error("run s.toml");
        assert!(error.contains(cause) && error.contains("help: "), "{error}");
    }
}

#[test]
fn tenants_that_take_the_same_rows_are_warned_of_until_one_leaves_them_out() {
    let folder = crate::support::Folder::new();
    folder.write("j.csv", "submit,duration,count,account\n0,3600,1,labs\n60,3600,2,teaching\n");
    let tenants = format!(
        "training.jobs=none; training.all.trace='{0}'; training.free.trace='{0}'",
        folder.path().join("j.csv").display()
    );
    let run = |more: &str| {
        crate::support::run(
            crate::support::LOSS_MODEL,
            &format!("{tenants}; training.free.read.only.account=teaching; {more}"),
        )
    };
    assert!(crate::support::warns(&run("").warnings, "rows_shared"));
    let parted = run("training.all.read.except.account=teaching");
    assert!(!crate::support::warns(&parted.warnings, "rows_shared"));
    crate::support::assert_exact(&parted, "capacity.allocated", 3.0);
}

#[test]
fn a_key_of_read_that_stands_outside_it_is_shown_its_place() {
    let message = Folder::with(crate::support::LOSS_MODEL).error("check s.toml --set training.jobs.only.partition=gpu");
    assert!(message.contains("help: write `read.only`"), "{message}");
}
