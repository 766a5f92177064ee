//! The two rules of ARCHITECTURE.md: imports flow one way, and the core knows no host.

use std::path::{Path, PathBuf};

/// The modules that serve every other, and may use only each other.
const COMMON: [&str; 5] = ["error", "files", "fingerprint", "sorting", "text"];
/// The files that may use every module.
const ROOTS: [&str; 3] = ["lib", "main", "fuzzing"];

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The first name of each path that `text` begins with: `a` of `a::b`, or `a` and `c` of `{a::{b, d}, c}`.
fn heads(text: &str) -> Vec<&str> {
    let Some(group) = text.strip_prefix('{') else { return words(text).take(1).collect() };
    let mut depth = 0;
    let mut start = 0;
    let mut heads = Vec::new();
    for (at, c) in group.char_indices() {
        if depth == 0 && matches!(c, ',' | '}') {
            heads.extend(words(&group[start..at]).next());
            start = at + 1;
        }
        depth += i32::from(c == '{') - i32::from(c == '}');
        if depth < 0 {
            break;
        }
    }
    heads
}

struct Layers<'a> {
    order: Vec<&'a str>,
    /// (item, module), for what the crate's root exports.
    exports: Vec<(&'a str, &'a str)>,
}

impl<'a> Layers<'a> {
    fn new(architecture: &'a str, lib: &'a str) -> Self {
        let table = architecture.lines().skip_while(|line| !line.starts_with("| Module")).skip(2);
        let order = table.take_while(|line| line.starts_with('|')).filter_map(|row| words(row).next()).collect();
        let exports = lib.split("\npub use ").skip(1).flat_map(|rest| {
            let (module, items) = rest.split(';').next().unwrap().split_once("::").unwrap();
            words(items).map(move |item| (item, module))
        });
        Self { order, exports: exports.collect() }
    }

    fn rank(&self, module: &str) -> Option<usize> {
        if COMMON.contains(&module) { Some(0) } else { Some(1 + self.order.iter().position(|layer| *layer == module)?) }
    }

    /// What is wrong in the file at `path`, which is relative to `src`.
    fn faults(&self, path: &Path, text: &str) -> Vec<String> {
        let stem = path.with_extension("");
        let parts: Vec<&str> = stem.iter().map(|part| part.to_str().unwrap()).filter(|part| *part != "mod").collect();
        let own = match self.rank(parts[0]) {
            Some(own) => own,
            None if ROOTS.contains(&parts[0]) => return Vec::new(),
            None => return vec![format!("`{}` has no row in the table", parts[0])],
        };
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
        let to_root = ["crate::".to_owned(), "super::".repeat(parts.len())];
        let names = to_root.iter().flat_map(|root| code.match_indices(root.as_str()));
        let names = names.flat_map(|(at, root)| heads(&code[at + root.len()..]));
        let modules =
            names.map(|name| self.exports.iter().find(|export| export.0 == name).map_or(name, |export| export.1));
        let later = modules.filter(|module| self.rank(module) > Some(own));
        later.map(|module| format!("{} uses `{module}`", path.display())).collect()
    }
}

fn sources(directory: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let files = entries.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

#[test]
fn each_module_builds_only_on_those_above_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let read = |path: &Path| std::fs::read_to_string(path).unwrap();
    let architecture = read(&root.join("ARCHITECTURE.md"));
    let lib = read(&root.join("src/lib.rs"));
    let src = root.join("src");
    let layers = Layers::new(&architecture, &lib);
    let faults: Vec<String> =
        sources(&src).iter().flat_map(|path| layers.faults(path.strip_prefix(&src).unwrap(), &read(path))).collect();
    assert!(faults.is_empty(), "against the order in ARCHITECTURE.md: {faults:#?}");
}

#[test]
fn the_core_touches_no_disk_clock_terminal_or_socket() {
    const OF_A_HOST: &str = "std::fs std::env std::net std::process std::thread Instant:: SystemTime ::now() stdin() stdout() \
        stderr() println! .exists() .is_file() axum clap indicatif tempfile tokio";
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let is_exempt = |path: &Path| {
        let is_test = path.iter().any(|part| part == "tests" || part == "tests.rs");
        is_test || ["app", "main.rs", "files/disk.rs", "files/browser.rs"].iter().any(|host| path.starts_with(host))
    };
    for path in sources(&src).iter().filter(|path| !is_exempt(path.strip_prefix(&src).unwrap())) {
        let text = std::fs::read_to_string(path).unwrap();
        let code = text.split("\nmod tests {").next().unwrap();
        let found: Vec<&str> = OF_A_HOST.split_whitespace().filter(|name| code.contains(name)).collect();
        assert!(found.is_empty(), "{} uses {found:?}", path.display());
    }
}

#[test]
fn an_import_from_below_is_found_however_it_is_written() {
    let layers =
        Layers::new("| Module | Job |\n|---|---|\n| `plan` | |\n| `sim` | |\n", "\npub use sim::{Run, World};");
    let faults = |path: &str, text: &str| layers.faults(Path::new(path), text).len();
    for text in ["use crate::sim::A;", "use crate::{text::{a, b}, sim};", "crate::World::new()", "super::super::sim::A"]
    {
        assert_eq!([faults("plan/a.rs", text), faults("sim/a.rs", text)], [1, 0], "{text}");
    }
    assert_eq!(faults("plan/mod.rs", "/// See [`crate::sim`].\nuse crate::text::{sim};"), 0);
    assert_eq!([faults("text.rs", "use crate::plan;"), faults("other.rs", "")], [1, 1]);
}
