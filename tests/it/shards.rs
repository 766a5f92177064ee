//! `study --shard`: machines save points, and the plain command gathers them.

use std::collections::BTreeMap;
use std::time::SystemTime;

use crate::support::{Folder, LOSS_MODEL};

/// Each saved point, and when it was written.
fn points(folder: &Folder) -> BTreeMap<std::ffi::OsString, SystemTime> {
    let files = std::fs::read_dir(folder.path().join("out/points")).unwrap().map(Result::unwrap);
    files.map(|file| (file.file_name(), file.metadata().unwrap().modified().unwrap())).collect()
}

/// Runs the shards side by side, and returns how many pieces each saved.
fn shard(folder: &Folder, study: &str, count: usize) -> Vec<u64> {
    let run = |number| folder.json(&format!("{study} --out out --shard {number}/{count}"))["pieces_saved"].as_u64();
    std::thread::scope(|scope| {
        let shards: Vec<_> = (1..=count).map(|number| scope.spawn(move || run(number).unwrap())).collect();
        shards.into_iter().map(|shard| shard.join().unwrap()).collect()
    })
}

#[test]
fn the_plain_command_finds_all_the_work_done_and_gives_the_same_result() {
    for (flags, pieces) in [
        // Points that differ only in money share a simulation.
        ("--vary pools.main.nodes=6..10 --vary pools.main.cost.rent_per_card_hour=1,2", [2, 2, 1]),
        ("--sensitivity training.jobs.arrivals=4/h,6/h", [1, 1, 1]),
        (
            "--vary training.jobs.arrivals=4/h,6/h --equal-service --set training.jobs.target.refused_share=5%",
            [1, 1, 0],
        ),
    ] {
        let folder = Folder::with(LOSS_MODEL);
        let study = format!("study s.toml --replications 4 {flags}");
        assert_eq!(shard(&folder, &study, 3), pieces, "{flags}");
        let saved = points(&folder);
        assert_eq!(folder.json(&format!("{study} --out out")), folder.json(&study), "{flags}");
        assert_eq!(points(&folder), saved, "{flags}");
    }
}

#[test]
fn the_plain_command_makes_up_for_a_shard_that_never_ran() {
    let folder = Folder::with(LOSS_MODEL);
    let study = "study s.toml --replications 4 --vary pools.main.nodes=6..9";
    folder.output(&format!("{study} --out out --shard 2/2"));
    assert_eq!(points(&folder).len(), 2);
    let gathered = folder.command(&format!("{study} --out out --json")).output().unwrap();
    assert!(String::from_utf8_lossy(&gathered.stderr).contains("Saved points supplied 8 of its 16 runs"));
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&gathered.stdout).unwrap(), folder.json(study));
}

#[test]
fn a_shard_that_cannot_be_is_refused_with_the_remedy() {
    let folder = Folder::with(LOSS_MODEL);
    for (flags, remedy) in [
        ("--out out --shard 0/4", "count from 1"),
        ("--out out --shard 5/4", "number first"),
        ("--out out --shard 3", "as in 3/16"),
        ("--shard 1/4", "--out"),
    ] {
        let done = folder.command(&format!("study s.toml --vary pools.main.nodes=6,7 {flags}")).output().unwrap();
        let said = String::from_utf8_lossy(&done.stderr);
        assert!(done.status.code() == Some(2) && said.contains(remedy), "{flags}: {said}");
    }
}
