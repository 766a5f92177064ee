//! The directory of `--out` holds one whole result and the user's files, whatever runs beside it or kills it.

use std::collections::BTreeMap;
use std::process::{Child, Stdio};

use crate::support::{Folder, LOSS_MODEL};

const RUN: &str = "run s.toml --replications 2 --jobs";
const PACK: &str = "pack s.toml --replications 2";

/// A folder whose directory `out` has files of the user's.
fn lived_in() -> Folder {
    let folder = Folder::with(LOSS_MODEL);
    std::fs::create_dir_all(folder.path().join("out/data")).unwrap();
    folder.write("out/notes.txt", "mine");
    folder.write("out/data/hours.csv", "mine too");
    folder
}

/// What `out` holds after this command alone.
fn alone(command: &str) -> BTreeMap<String, Vec<u8>> {
    let folder = lived_in();
    folder.output(&format!("{command} --out out"));
    folder.tree("out")
}

fn start(folder: &Folder, command: &str) -> Child {
    folder.command(command).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

#[test]
fn a_result_takes_the_whole_place_of_the_one_before_but_for_edited_files() {
    let folder = lived_in();
    folder.output(&format!("{RUN} --out out"));
    folder.write("out/price_list.csv", "edited");
    folder.output(&format!("{PACK} --out out"));
    let mut expected = alone(PACK);
    expected.insert("price_list.csv".into(), "edited".into());
    assert!(folder.tree("out") == expected);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2, "something was left beside the directory");
}

#[test]
fn a_released_versions_result_is_replaced_and_its_points_stay() {
    let folder = Folder::released();
    folder.output("pack small.toml --replications 2 --out out");
    assert!(!folder.path().join("out/points.csv").exists());
    assert_eq!(folder.tree("out/points").len(), 4);
}

#[test]
fn commands_at_once_leave_the_result_of_one() {
    let results = [RUN, PACK].map(alone);
    let folder = lived_in();
    for _ in 0..10 {
        let children = [RUN, PACK, RUN, PACK].map(|command| start(&folder, &format!("{command} --out out")));
        assert_eq!(children.map(|mut child| child.wait().unwrap().success()), [true; 4]);
        assert!(results.contains(&folder.tree("out")));
    }
}

#[test]
fn commands_at_once_may_write_one_directory_within_another() {
    let folder = lived_in();
    let commands = [format!("{RUN} --out out"), format!("{PACK} --out out/data")];
    commands.iter().for_each(|command| _ = folder.output(command));
    let expected = folder.tree("out");
    for _ in 0..10 {
        let children = commands.each_ref().map(|command| start(&folder, command));
        assert_eq!(children.map(|mut child| child.wait().unwrap().success()), [true; 2]);
        assert!(folder.tree("out") == expected);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_kill_just_as_the_first_file_changes_leaves_a_whole_result() {
    let results = [RUN, PACK].map(alone);
    let folder = lived_in();
    for _ in 0..10 {
        folder.output(&format!("{PACK} --out out"));
        let look = || {
            let names = std::fs::read_dir(folder.path().join("out")).map(Iterator::count).ok();
            (names, std::fs::read(folder.path().join("out/result.json")).ok())
        };
        let before = look();
        let mut child = start(&folder, &format!("{RUN} --out out"));
        while look() == before && child.try_wait().unwrap().is_none() {}
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(results.contains(&folder.tree("out")));
    }
}

#[cfg(unix)]
#[test]
fn a_linked_directory_stays_a_link_and_a_working_directory_stays_itself() {
    use std::os::unix::fs::{MetadataExt, symlink};

    let folder = lived_in();
    let inode = || folder.path().join("out").metadata().unwrap().ino();
    let before = inode();
    symlink("out", folder.path().join("link")).unwrap();
    folder.output(&format!("{RUN} --out link"));
    let mut within = folder.command("pack ../s.toml --replications 2 --out .");
    assert!(within.current_dir(folder.path().join("out")).output().unwrap().status.success());
    assert!(folder.path().join("link").is_symlink() && inode() == before);
    assert!(folder.tree("out") == alone(PACK));
}
