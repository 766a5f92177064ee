//! The speed and memory of the whole command, beside its peers. `docs/benchmarks.md` gives the method.
//!
//! `cargo bench -- peers scale` runs only those parts. `PYTHON` names an interpreter that has SimPy.

mod measure;
mod tables;

use std::path::Path;
use std::process::{Command, ExitCode};

use measure::{best_of, cardhour, rust_peer};

const TRIES: u32 = 3;
const ERLANG: &str = "benches/speed/erlang.toml";
const MIXED: &str = "workloads/mixed.toml";
const PARTS: [(&str, fn()); 8] = [
    ("peers", peers),
    ("mixed", mixed),
    ("scale", scale),
    ("horizon", horizon),
    ("costs", costs),
    ("unused", unused),
    ("pack", pack),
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
    if let Some(unknown) = chosen.iter().find(|word| PARTS.iter().all(|(name, _)| name != word)) {
        eprintln!("there is no part `{unknown}`; choose from {}", PARTS.map(|(name, _)| name).join(", "));
        return ExitCode::FAILURE;
    }
    for (name, part) in PARTS.iter().filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|word| word == name)) {
        println!("\n{name}");
        part();
    }
    ExitCode::SUCCESS
}

fn verdict(is_met: bool, target: &str) -> String {
    format!("(target: {target}; {})", if is_met { "met" } else { "MISSED" })
}

fn peers() {
    const ERLANG_B: f64 = 0.060_362_74;
    let mut simpy = Command::new(std::env::var_os("PYTHON").unwrap_or("python3".into()));
    simpy.args(["benches/peers/simpy_mmc.py", "200000"]);
    let [simcore, bare] = ["simcore", "bare"].map(|name| {
        let mut peer = rust_peer(name);
        peer.arg("4800000");
        peer
    });
    let runs = best_of(5, [simpy, cardhour(&format!("run {ERLANG}"), 1), simcore, bare]);
    for (name, run) in ["SimPy", "cardhour", "simcore", "bare loop"].iter().zip(&runs) {
        let own = &run.result["tenants"]["jobs"]["refused_share"]["mean"];
        let refused = own.as_f64().or(run.result["blocking"].as_f64()).expect("each reports its refusals");
        assert!((refused / ERLANG_B - 1.0).abs() < 0.1, "{name} refuses {refused}, so it ran another model");
        let (ns, ratio) = (run.ns_per_job(), runs[0].ns_per_job() / run.ns_per_job());
        let target = if *name == "cardhour" { verdict(ratio >= 40.0, "40 x") } else { String::new() };
        println!("  {name:10} {ns:6.0} ns a job {ratio:6.1} x SimPy, refuses {:.2}% {target}", refused * 100.0);
    }
}

fn mixed() {
    let [one, two] = best_of(TRIES, [1, 2].map(|threads| cardhour(&format!("run {MIXED}"), threads)));
    println!("  one thread: {:.0} jobs in {:.2} CPU-s, {:.0} ns a job", one.jobs(), one.cpu_s, one.ns_per_job());
    let is_met = two.wall_s < 5.0 && two.peak_mb.is_none_or(|mb| mb < 200.0);
    println!("  two threads: {:.2} s, {} {}", two.wall_s, two.peak(), verdict(is_met, "5 s, 200 MB"));
}

/// The small fleet runs more replications, so that both simulate as many jobs.
fn scale() {
    let erlang = |times: u32| {
        let fleet = format!("--set pools.main.nodes={} --set training.jobs.arrivals={}/h", 8 * times, 60 * times);
        format!("run {ERLANG} --set run.horizon=100h {fleet}")
    };
    let mixed = |times: u32| {
        let scaled = [
            ("pools.main.nodes", 62, ""),
            ("pools.main.spare_nodes", 2, ""),
            ("training.research.arrivals", 4, "/h"),
            ("inference.chat.load", 1800, "/s"),
            ("inference.assistant.load", 100, "/s"),
            ("agents.coders.arrivals", 11, "/h"),
            ("agents.coders.guaranteed_cards", 16, ""),
        ];
        let sets = scaled.map(|(key, value, unit)| format!("--set {key}={}{unit}", value * times)).join(" ");
        format!("run {MIXED} --set run.warmup=1d --set run.horizon=1d {sets}")
    };
    for (name, words) in [("Erlang", &erlang as &dyn Fn(u32) -> String), ("mixed", &mixed)] {
        let command = |times| cardhour(&format!("{} --replications {}", words(times), 512 / times), 1);
        let [small, large] = best_of(TRIES, [1, 256].map(command)).map(|run| run.ns_per_job());
        println!("  {name:6} {small:.0} ns a job, and {large:.0} at 256 times the size: {:.1} x", large / small);
    }
}

fn horizon() {
    let command = |days| cardhour(&format!("run {MIXED} --replications 4 --set run.horizon={days}d"), 1);
    let [short, long] = best_of(1, [28, 280].map(command));
    println!("  mixed peaks at {} over 28 days, and {} over 280", short.peak(), long.peak());
}

fn costs() {
    for (name, file) in [("Erlang", ERLANG), ("mixed", MIXED)] {
        let study = |values| cardhour(&format!("study {file} --vary pools.main.cost.space_per_node_month={values}"), 1);
        let [one, hundred] = best_of(TRIES, ["1000", "1000..1990:10"].map(study));
        assert_eq!(hundred.result["points"].as_array().map(Vec::len), Some(100));
        let (one, hundred) = (one.cpu_s, hundred.cpu_s);
        let target = verdict(hundred <= 2.0 * one, "2 x");
        println!("  {name:6} one point {one:.2} CPU-s, a hundred {hundred:.2}: {:.2} x {target}", hundred / one);
    }
}

/// The same jobs, alone and beside a tiny pool and tenant that have every feature switched on.
fn unused() {
    let extras = [
        "tariffs.all={minimum='1min',windows=[{from='22:00',to='06:00',discount='30%'}],sla=[{below='99%',credit='10%'}]}",
        "pools.side={card='v100-32gb',nodes=2,spare_nodes=1,cards_per_node=1,slicing='vgpu',profiles=['8C']}",
        "pools.side.failures={mtbf='1y',card={mtbf='9y',repair='1d'},storms={factor=4,share='10%',duration='1mo'}}",
        "pools.side.maintenance={every='1mo',takes='1h',drain='1h',live_migration=true}",
        "training.side={arrivals='1/w',duration='1h',pools=['side'],tariff='all',churn.if_slowed='1%/d'}",
        "training.side.need={compute='20%',memory_gb=4,bandwidth='50%'}",
        "training.side.checkpoint={every='best',write='1min'}",
        "support.per_incident=100",
    ];
    let extras = extras.map(|change| format!("--set {change}")).join(" ");
    for (name, file) in [("Erlang", ERLANG), ("mixed", MIXED)] {
        let study = format!("study {file} --vary run.seed=1 --replications 20");
        let [plain, beside] = best_of(5, [study.clone(), format!("{study} {extras}")].map(|words| cardhour(&words, 1)));
        let ratio = beside.cpu_s / plain.cpu_s;
        println!(
            "  {name:6} {:.2} CPU-s, and {:.2} beside them: {ratio:.2} x {}",
            plain.cpu_s,
            beside.cpu_s,
            verdict(ratio < 1.1, "1.1 x")
        );
    }
}

fn pack() {
    const DATA: &str = "../shared/data/packing";
    const SHUFFLES: f64 = 4.0;
    if !Path::new(DATA).is_dir() {
        return println!("  skipped: there is no {DATA}");
    }
    for policy in ["first-fit", "best-fit", "spread", "random", "fgd", "least-waste"] {
        let tables = format!("--nodes {DATA}/nodes.csv --tasks {DATA}/tasks-default.csv");
        let [run] =
            best_of(TRIES, [cardhour(&format!("pack {tables} --policy {policy} --replications {SHUFFLES}"), 1)]);
        let each_s = run.cpu_s / SHUFFLES;
        println!("  {policy:11} {each_s:.3} CPU-s a run {}", verdict(each_s <= 0.2, "0.2"));
    }
}
