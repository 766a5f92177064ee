//! Stops a commit after each of its steps, as a kill would, and lets the user act between any two.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use tempfile::TempDir;
use walkdir::WalkDir;

use super::*;

/// The text of each file, by its relative path.
type Tree = BTreeMap<String, String>;

const OLD: [&str; 4] = ["result.json", "stale.csv", "both.csv", "report.html"];
const NEW: [&str; 4] = ["result.json", "both.csv", "fresh.csv", "report.html"];
const USERS: [&str; 3] = ["notes.txt", "data/deep/a.csv", "points/1.json"];
/// A name that is too long to have hidden directories beside it, so that renames must do.
const UNEXCHANGEABLE: &str = match str::from_utf8(&[b'x'; 250]) {
    Ok(name) => name,
    Err(_) => unreachable!(),
};

/// A directory that holds the old result and the user's files.
struct Fixture {
    parent: TempDir,
    directory: PathBuf,
}

impl Fixture {
    fn new(name: &str) -> Self {
        let parent = TempDir::new().unwrap();
        let fixture = Self { directory: parent.path().join(name), parent };
        fixture.draft(OLD, "old").commit().unwrap();
        USERS.iter().for_each(|name| fixture.save(name, "mine"));
        symlink("notes.txt", fixture.directory.join("link")).unwrap();
        fs::set_permissions(&fixture.directory, Permissions::from_mode(0o2750)).unwrap();
        fixture
    }

    fn draft(&self, names: [&str; 4], text: &str) -> Destination {
        let mut destination = Destination::prepare(&self.directory, &names, FilesRead::default()).unwrap();
        names.iter().for_each(|name| destination.add(name, |out| out.write_all(text.as_bytes())).unwrap());
        destination
    }

    /// Saves as an editor does, by renaming a new file over the old one.
    fn save(&self, name: &str, text: &str) {
        let path = self.directory.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path.with_extension("swp"), text).unwrap();
        fs::rename(path.with_extension("swp"), path).unwrap();
    }

    /// Commits the new result, and calls `act` after step number `step`. Returns nothing if it has fewer steps.
    fn commit_with(&self, step: usize, act: impl Fn()) -> Option<Result<()>> {
        let steps = Cell::new(0);
        let outcome = self.draft(NEW, "new").commit_in_steps(&|| {
            if steps.replace(steps.get() + 1) == step {
                act();
            }
        });
        (steps.get() > step).then_some(outcome)
    }

    /// Returns whether the commit had that step. Unwinding tidies nothing, and frees the locks as a kill does.
    fn kill_after(&self, step: usize) -> bool {
        catch_unwind(AssertUnwindSafe(|| self.commit_with(step, || resume_unwind(Box::new(()))))).is_err()
    }

    /// All but the record.
    fn tree(&self) -> Tree {
        let entries = WalkDir::new(&self.directory).into_iter().map(|entry| entry.unwrap().into_path());
        let files = entries.filter(|path| path.is_file() && !path.ends_with(record::RECORD_FILE));
        let relative = |path: &Path| path.strip_prefix(&self.directory).unwrap().to_str().unwrap().to_owned();
        files.map(|path| (relative(&path), fs::read_to_string(path).unwrap())).collect()
    }

    #[track_caller]
    fn assert_tidy(&self, expected: &Tree) {
        assert_eq!(&self.tree(), expected);
        assert_eq!(fs::read_dir(self.parent.path()).unwrap().count(), 1, "something was left beside the directory");
        assert_eq!(self.directory.join("notes.txt").metadata().map_or(1, |found| found.nlink()), 1);
    }
}

fn whole(names: [&str; 4], text: &str) -> Tree {
    let users = USERS.into_iter().chain(["link"]).map(|name| (name, "mine"));
    names.map(|name| (name, text)).into_iter().chain(users).map(|(name, text)| (name.into(), text.into())).collect()
}

/// A fixture for each step after which a commit can be killed.
fn killed(name: &str) -> Vec<Fixture> {
    let kill = |step| Some(Fixture::new(name)).filter(|fixture| fixture.kill_after(step));
    let fixtures: Vec<Fixture> = (0..).map_while(kill).collect();
    assert!(fixtures.len() > 10);
    fixtures
}

#[test]
fn a_kill_at_any_step_leaves_one_whole_result_and_the_next_command_tidies_up() {
    for fixture in killed("out") {
        let tree = fixture.tree();
        assert!(tree == whole(OLD, "old") || tree == whole(NEW, "new"), "{tree:?}");
        assert_eq!(fixture.directory.metadata().unwrap().mode() & 0o7777, 0o2750);
        assert!(fixture.directory.join("link").is_symlink());
        fixture.draft(OLD, "next").commit().unwrap();
        fixture.assert_tidy(&whole(OLD, "next"));
    }
}

#[test]
fn with_no_exchange_a_kill_mixes_no_results_and_result_json_marks_a_whole_one() {
    for fixture in killed(UNEXCHANGEABLE) {
        let mut tree = fixture.tree();
        tree.retain(|name, _| !name.starts_with(".cardhour-new/"));
        let results = [whole(OLD, "old"), whole(NEW, "new")];
        assert!(
            results.iter().any(|result| tree.iter().all(|(name, text)| result.get(name) == Some(text))),
            "{tree:?}"
        );
        assert_eq!(tree.contains_key(RESULT_FILE), results.contains(&tree), "{tree:?}");
        fixture.draft(OLD, "next").commit().unwrap();
        fixture.assert_tidy(&whole(OLD, "next"));
    }
}

#[test]
fn what_the_user_does_after_a_kill_stands() {
    for fixture in killed("out") {
        fixture.save("notes.txt", "edited");
        fs::remove_dir_all(fixture.directory.join("data")).unwrap();
        fixture.draft(OLD, "next").commit().unwrap();
        let mut expected = whole(OLD, "next");
        expected.extend(["notes.txt", "link"].map(|name| (name.into(), "edited".into())));
        expected.remove("data/deep/a.csv");
        fixture.assert_tidy(&expected);
    }
}

#[test]
fn files_that_are_saved_during_a_commit_are_kept() {
    let saved = ["added.txt", "notes.txt", "points/2.json", "more/b.csv"];
    for step in 0.. {
        let fixture = Fixture::new("out");
        let inode = fixture.directory.metadata().unwrap().ino();
        let save_all = || saved.iter().for_each(|name| fixture.save(name, "meanwhile"));
        let Some(outcome) = fixture.commit_with(step, save_all) else { break };
        outcome.unwrap();
        let mut expected = whole(NEW, "new");
        expected.extend(saved.into_iter().chain(["link"]).map(|name| (name.into(), "meanwhile".into())));
        fixture.assert_tidy(&expected);
        assert_eq!(fixture.directory.metadata().unwrap().ino(), inode, "a shell in the directory would be stranded");
    }
}

#[test]
fn a_users_file_that_takes_one_of_the_results_names_during_a_commit_is_kept() {
    for name in ["fresh.csv", "both.csv", "stale.csv"] {
        for step in 0.. {
            let fixture = Fixture::new("out");
            if fixture.commit_with(step, || fixture.save(name, "meanwhile")).is_none() {
                break;
            }
            assert_eq!(fixture.tree()[name], "meanwhile", "after step {step}");
        }
    }
}

#[test]
fn the_directory_is_locked_until_the_stand_in_is_gone() {
    let fixture = Fixture::new("out");
    let is_locked = |path: &Path| fs::File::open(path).unwrap().try_lock().is_err();
    let check = || assert!(is_locked(&fixture.directory) && is_locked(fixture.parent.path()));
    fixture.draft(NEW, "new").commit_in_steps(&check).unwrap();
    assert!(!is_locked(&fixture.directory));
}

#[test]
fn a_shell_that_a_kill_left_in_the_spare_copy_is_told_the_way_back() {
    let fixtures = killed("out");
    let spares = fixtures.iter().map(|fixture| fixture.parent.path().join(".out.cardhour-swap"));
    let spare = spares.into_iter().find(|spare| spare.exists()).unwrap();
    let error = Destination::prepare(&spare, &NEW, FilesRead::default()).err().unwrap();
    assert!(error.to_string().contains("/out`, and try again"), "{error}");
}

#[test]
fn a_trace_that_has_changed_since_it_was_read_is_not_copied() {
    let fixture = Fixture::new("out");
    let trace = fixture.directory.join("notes.txt");
    let inputs = FilesRead::default().with_trace(&trace, &hash::of_file(&trace).unwrap(), None);
    fixture.save("notes.txt", "edited");
    let error = Destination::prepare(&fixture.directory, &NEW, inputs).err().unwrap();
    assert!(error.to_string().contains("notes.txt beside the result: it has changed"), "{error}");
}
