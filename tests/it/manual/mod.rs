//! The manual: its reference is generated from the code, and its links lead somewhere.
//!
//! `UPDATE_MANUAL=1 cargo test --test it manual::the_reference` rewrites the generated part of each reference page.

mod keys;
mod links;
mod results;

use std::fmt::Write;
use std::path::{Path, PathBuf};

/// What follows this line in a page is generated.
const MARKER: &str = "<!-- The rest is generated from the code. See \"The manual\" in ARCHITECTURE.md. -->\n";

fn read(path: impl AsRef<Path>) -> String {
    let path = path.as_ref();
    std::fs::read_to_string(path).unwrap_or_else(|cause| panic!("{}: {cause}", path.display())).replace("\r\n", "\n")
}

/// The files with this extension at or under `path`, in a fixed order.
fn files(path: &Path, extension: &str) -> Vec<PathBuf> {
    let Ok(entries) = std::fs::read_dir(path) else {
        return path.extension().filter(|found| *found == extension).map(|_| path.to_owned()).into_iter().collect();
    };
    let mut found: Vec<_> = entries.flat_map(|entry| files(&entry.unwrap().path(), extension)).collect();
    found.sort();
    found
}

/// The anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

fn row(cells: &[&str]) -> String {
    let cells: Vec<_> = cells.iter().map(|cell| cell.replace('|', "\\|").replace('\n', " ")).collect();
    format!("| {} |\n", cells.join(" | "))
}

fn header(cells: &[&str]) -> String {
    format!("{}{}|\n", row(cells), "|---".repeat(cells.len()))
}

#[track_caller]
fn assert_generated(page: &str, generated: &str) {
    let path = Path::new("docs/reference").join(page);
    let saved = read(&path);
    let (hand_written, _) = saved.split_once(MARKER).expect("the page says where its generated part begins");
    let wanted = format!("{hand_written}{MARKER}{generated}");
    if saved != wanted && std::env::var_os("UPDATE_MANUAL").is_some() {
        std::fs::write(&path, &wanted).unwrap();
    }
    assert!(
        read(&path) == wanted,
        "{page} is out of date: run `UPDATE_MANUAL=1 cargo test --test it manual::the_reference`"
    );
}

#[test]
fn the_reference_of_keys_follows_the_schemas() {
    assert_generated("scenario.md", &keys::scenario());
    assert_generated("other-files.md", &(keys::study() + &keys::tokens()));
}

#[test]
fn the_reference_of_results_follows_their_declarations() {
    assert_generated("results.md", &results::reference());
}

#[test]
fn the_reference_of_warnings_follows_their_table() {
    let source = read("src/analysis/warnings/kinds.rs");
    let table = source.split_once("\nwarning_kinds! {\n").unwrap().1.split_once("\n}\n").unwrap().0;
    let mut page = String::new();
    let mut heading = None;
    let mut meaning = Vec::new();
    for line in table.lines().map(str::trim) {
        if let Some(text) = line.strip_prefix("/// ") {
            meaning.push(text);
        } else if let Some(text) = line.strip_prefix("// ") {
            heading = Some(text.trim_end_matches('.'));
        } else if let Some((code, rest)) = line.split_once(" = \"").and_then(|(_, rest)| rest.split_once("\", ")) {
            // The kind that stands for a later release's codes has none of its own.
            if code.is_empty() {
                continue;
            }
            assert!(!meaning.is_empty(), "the warning `{code}` needs a doc comment");
            if let Some(heading) = heading.take() {
                write!(page, "\n## {heading}\n\n{}", header(&["Code", "Severity", "Meaning"])).unwrap();
            }
            let severity = rest.split([' ', ';']).next().unwrap().to_lowercase();
            page += &row(&[&format!("`{code}`"), &severity, &std::mem::take(&mut meaning).join(" ")]);
        }
    }
    assert_generated("warnings.md", &page);
}

#[test]
fn the_table_of_commands_has_every_command_of_the_help() {
    let help = crate::support::Folder::new().output("--help");
    let listed = help.lines().take_while(|line| *line != "Options:").filter_map(|line| line.strip_prefix("  "));
    let commands: Vec<_> = listed.filter_map(|line| line.split(' ').next()).collect();
    assert!(["run", "tokens", "completions"].iter().all(|command| commands.contains(command)), "{help}");
    let page = read("docs/reference/commands.md");
    let missing: Vec<_> = commands.iter().filter(|command| !page.contains(&format!("\n| `{command}` |"))).collect();
    assert!(missing.is_empty(), "{missing:?}");
}
