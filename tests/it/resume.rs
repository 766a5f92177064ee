//! Saved points: reused after a kill, and never when stale.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use crate::support::{Folder, LOSS_MODEL};

/// Each saved point, and when it was written.
fn points(folder: &Folder) -> BTreeMap<PathBuf, SystemTime> {
    let files =
        std::fs::read_dir(folder.path().join("out/points")).into_iter().flatten().map(|entry| entry.unwrap().path());
    let saved = files.filter(|path| path.extension().is_some_and(|extension| extension == "json"));
    saved.map(|path| (path.clone(), path.metadata().unwrap().modified().unwrap())).collect()
}

#[test]
fn a_killed_study_resumes_to_the_same_bytes() {
    const STUDY: &str = "study s.toml --vary pools.main.nodes=1..12:1 --set run.horizon=1000h --json";
    let folder = Folder::with(LOSS_MODEL);
    let mut child = folder.command(&format!("{STUDY} --out out --threads 1")).stdout(Stdio::null()).spawn().unwrap();
    while points(&folder).is_empty() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let before = points(&folder);

    assert!(folder.output(&format!("{STUDY} --out out")) == folder.output(STUDY));
    let after = points(&folder);
    assert!((1..12).contains(&before.len()), "the kill did not come midway");
    assert_eq!(after.len(), 12);
    assert!(before.iter().all(|(path, written)| after[path] == *written), "a saved point was run again");
}

const STUDY: &str = "study s.toml --vary pools.main.nodes=2,3 --json";

/// Gives the output, which must be that of a study with nothing saved.
#[track_caller]
fn resumed(folder: &Folder) -> String {
    let output = folder.output(&format!("{STUDY} --out out"));
    assert!(output == folder.output(STUDY), "a stale point was served");
    output
}

#[test]
fn a_changed_scenario_is_not_served_a_stale_point() {
    let folder = Folder::with(LOSS_MODEL);
    let first = resumed(&folder);
    for (from, to) in [("5/h", "6/h"), ("replications = 20", "replications = 21"), ("hour = 2", "hour = 3")] {
        folder.write("s.toml", &LOSS_MODEL.replace(from, to));
        assert!(resumed(&folder) != first);
    }
}

#[test]
fn a_changed_trace_is_not_served_a_stale_point() {
    let folder = Folder::with(&LOSS_MODEL.replace("arrivals = \"5/h\"\nduration", "trace = 'jobs.csv'\n#"));
    let [first, second] = ["1h", "2h"].map(|duration| {
        folder.write("jobs.csv", &format!("submit,duration,count\n0,{duration},1\n"));
        resumed(&folder)
    });
    assert!(first != second);
}

#[test]
fn a_damaged_point_is_run_again() {
    let folder = Folder::with(LOSS_MODEL);
    let first = resumed(&folder);
    for (path, damage) in points(&folder).keys().zip([("\"arrived\":", "\"arrived\":1"), ("]", "")]) {
        let text = std::fs::read_to_string(path).unwrap();
        assert!(text.contains(damage.0));
        std::fs::write(path, text.replace(damage.0, damage.1)).unwrap();
    }
    assert!(resumed(&folder) == first);
}
