//! What each command prints, against the snapshots in `tests/screens`. `UPDATE_SCREENS=1` rewrites them.

use std::path::Path;

use crate::support::Folder;

/// Short enough to be quick, and long enough for every section to have something to say.
const SHORT: &str = "--replications 2 --set run.horizon=2d --set run.warmup=1d";

#[track_caller]
fn assert_screen(name: &str, screen: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/screens/{name}.txt"));
    if std::env::var_os("UPDATE_SCREENS").is_some() {
        std::fs::write(&path, screen).unwrap();
    }
    let expected = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    assert!(screen == expected, "{} has changed to:\n{screen}", path.display());
}

#[test]
fn each_starter_prints_its_snapshot() {
    let folder = Folder::new();
    for starter in ["classroom", "cloud", "fractions", "mig", "mixed", "refresh", "serving", "university", "vgpu"] {
        folder.output(&format!("init {starter}"));
        assert_screen(&format!("run-{starter}"), &folder.output(&format!("run {starter}.toml {SHORT}")));
    }
    assert_screen("run-cloud-details", &folder.output(&format!("run cloud.toml {SHORT} --details")));
    assert_screen("run-serving-details", &folder.output(&format!("run serving.toml {SHORT} --details")));
    let quote = format!("quote refresh.toml --cards 256 --term 18mo --price 1.85 --pool h100 --from 6mo {SHORT}");
    assert_screen("quote", &folder.output(&quote));
    let yearly = "--set pools.b200.buying.every=1y --set pools.h100.buying=none --set business.planning_period=3y";
    assert_screen("plan", &folder.output(&format!("plan refresh.toml {SHORT} {yearly}")));
    folder.output("init tokens");
    assert_screen("tokens", &folder.output("tokens tokens.toml"));
    assert_screen("check", &folder.output("check mixed.toml"));
}

#[test]
fn each_other_command_prints_its_snapshot() {
    let commands = std::fs::read_to_string("tests/saved/format-1/commands.txt").unwrap();
    let folder = Folder::new();
    for entry in
        std::fs::read_dir("tests/saved/format-1").unwrap().map(Result::unwrap).filter(|entry| entry.path().is_file())
    {
        std::fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
    }
    for (name, command) in commands.lines().filter_map(|line| line.split_once(": ")) {
        assert_screen(&format!("saved-{name}"), &folder.output(command));
    }
}
