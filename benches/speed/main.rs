//! The speed and memory of the whole command, beside its peers. `docs/benchmarks.md` gives the method.
//!
//! `cargo bench` prints the table of targets, and `cargo bench -- scale pack` runs only those parts.
//! `PYTHON` names an interpreter that has SimPy.

mod decisions;
mod features;
mod growth;
mod measure;
mod page;
mod tables;
mod targets;

use std::process::ExitCode;

const TRIES: u32 = 3;
const ERLANG: &str = "benches/speed/erlang.toml";
const MIXED: &str = "workloads/mixed.toml";

type Part = (&'static str, fn());

const TARGETS: [Part; 15] = [
    ("peers", targets::peers),
    ("bare", targets::bare),
    ("mixed", targets::mixed),
    ("scale", targets::scale),
    ("queue", targets::queue),
    ("length", targets::length),
    ("threads", targets::threads),
    ("years", targets::years),
    ("noise", decisions::noise),
    ("size", decisions::size),
    ("cloud", decisions::cloud),
    ("tenants", growth::tenants),
    ("customers", growth::customers),
    ("fractions", growth::fractions),
    ("memory", growth::memory),
];
/// The parts that run only when they are named.
const OTHERS: [Part; 5] = [
    ("page", page::page),
    ("costs", features::costs),
    ("unused", features::unused),
    ("pack", features::pack),
    ("tables", tables::tables),
];

fn main() -> ExitCode {
    if std::env::var_os(measure::AS_COMMAND).is_some() {
        return measure::be_the_command();
    }
    // `cargo test --all-targets` runs this too, unoptimised and without the flag.
    if !std::env::args().any(|word| word == "--bench") {
        return ExitCode::SUCCESS;
    }
    let chosen: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let names: Vec<&str> = TARGETS.iter().chain(&OTHERS).map(|(name, _)| *name).collect();
    if let Some(unknown) = chosen.iter().find(|word| !names.contains(&word.as_str())) {
        eprintln!("there is no part `{unknown}`; choose from {}", names.join(", "));
        return ExitCode::FAILURE;
    }
    let is_named = |(name, _): &&Part| chosen.iter().any(|word| word == name);
    for (row, (_, part)) in TARGETS.iter().filter(|part| chosen.is_empty() || is_named(part)).enumerate() {
        if row == 0 {
            println!("{}", targets::HEADING);
        }
        part();
    }
    for (name, part) in OTHERS.iter().filter(is_named) {
        println!("\n{name}");
        part();
    }
    ExitCode::SUCCESS
}

fn verdict(is_met: bool, target: &str) -> String {
    format!("(target: {target}; {})", if is_met { "met" } else { "MISSED" })
}
