//! Every link between the project's pages leads to a file, and to a heading in it.

use std::path::{Path, PathBuf};

use super::{anchor, files, read};

/// The page without its blocks of code, in which brackets are not links and `#` begins no heading.
fn prose(page: &Path) -> String {
    read(page).split("\n```").step_by(2).collect()
}

fn leads_somewhere(from: &Path, link: &str) -> bool {
    let (file, fragment) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { from.to_owned() } else { from.with_file_name(file) };
    let has_heading = || {
        let page = prose(&target);
        let mut headings = page.lines().filter(|line| line.starts_with('#'));
        headings.any(|heading| anchor(heading.trim_start_matches('#').trim()) == fragment)
    };
    target.exists() && (fragment.is_empty() || has_heading())
}

fn all(roots: &[&str], extension: &str) -> Vec<PathBuf> {
    roots.iter().flat_map(|root| files(Path::new(root), extension)).collect()
}

#[test]
fn every_link_in_a_page_leads_somewhere() {
    let roots = ["README.md", "ARCHITECTURE.md", "CHANGELOG.md", "docs", "experiments", "notebooks", "tests/saved"];
    let mut pages = [all(&roots, "md"), all(&roots, "ipynb")].concat();
    pages.retain(|page| !page.iter().any(|part| part == ".ipynb_checkpoints"));
    let mut broken = Vec::new();
    let mut checked = 0;
    for page in pages {
        for link in prose(&page).split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            checked += 1;
            if !link.contains("://") && !leads_somewhere(&page, link) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(checked > 100 && broken.is_empty(), "{broken:#?}");
}

#[test]
fn every_page_that_a_comment_names_exists() {
    for file in [all(&["src", "tests/it", "benches/speed"], "rs"), all(&["workloads"], "toml")].concat() {
        let text = read(&file);
        let words = text.split(|c: char| !c.is_alphanumeric() && !"/-.".contains(c));
        for page in words.map(|word| word.trim_end_matches('.')) {
            let is_page = page.starts_with("docs/") && page.ends_with(".md");
            assert!(!is_page || Path::new(page).exists(), "{} names {page}", file.display());
        }
    }
}

#[test]
fn a_wrong_file_or_heading_is_found() {
    let leads = |link| leads_somewhere(Path::new("docs/README.md"), link);
    assert!(leads("glossary.md") && leads("validation.md#packing"));
    assert!(!leads("glosary.md") && !leads("validation.md#unpacking"));
}
