//! Runs the command, or a peer, in a process of its own and says what that took.

use std::process::{Command, ExitCode};
use std::time::Instant;

use serde_json::{Value, json};

/// Set in a copy of this program that is to be the `cardhour` command.
pub(crate) const AS_COMMAND: &str = "CARDHOUR_BENCH_AS_COMMAND";

pub(crate) struct Measured {
    pub(crate) cpu_s: f64,
    pub(crate) wall_s: f64,
    /// Known on Linux.
    pub(crate) peak_mb: Option<f64>,
    pub(crate) result: Value,
}

impl Measured {
    /// The jobs that arrived in the window, in all replications.
    pub(crate) fn jobs(&self) -> f64 {
        self.result["jobs"].as_f64().unwrap_or_else(|| {
            let tenants = self.result["tenants"].as_object().expect("a run has tenants").values();
            let each: f64 = tenants.filter_map(|tenant| tenant["arrived"]["mean"].as_f64()).sum();
            each * self.result["scenario"]["run"]["replications"].as_f64().expect("a run has replications")
        })
    }

    /// The mean number of jobs that wait, in a run whose horizon is written in hours.
    pub(crate) fn mean_queue(&self) -> f64 {
        let tenants = self.result["tenants"].as_object().expect("a run has tenants").values();
        let causes =
            tenants.filter_map(|tenant| tenant["waiting_hours"].as_object()).flat_map(|causes| causes.values());
        let horizon =
            self.result["scenario"]["run"]["horizon"].as_str().and_then(|text| text.strip_suffix('h')?.parse().ok());
        let horizon_h: f64 = horizon.expect("the horizon is in hours");
        causes.filter_map(|hours| hours["mean"].as_f64()).sum::<f64>() / horizon_h
    }

    pub(crate) fn ns_per_job(&self) -> f64 {
        self.cpu_s / self.jobs() * 1e9
    }

    pub(crate) fn peak(&self) -> String {
        self.peak_mb.map_or("unknown".to_owned(), |mb| format!("{mb:.1} MB"))
    }
}

/// Does all that `main.rs` of the command does, and then reports on its own process.
pub(crate) fn be_the_command() -> ExitCode {
    let code = cardhour::run_command();
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak_kb =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse().ok());
    let cpu_s = cpu_time::ProcessTime::now().as_duration().as_secs_f64();
    eprintln!("{}", json!({ "cpu_seconds": cpu_s, "peak_mb": peak_kb.map(|kb: f64| kb * 1024.0 / 1e6) }));
    code
}

/// `cardhour` with these words, none of which holds a space.
pub(crate) fn cardhour(words: &str, threads: u32) -> Command {
    let mut command = Command::new(std::env::current_exe().expect("the benchmark knows its own path"));
    command.env(AS_COMMAND, "1").args(words.split_whitespace()).args(["--json", "--threads", &threads.to_string()]);
    command
}

/// Builds a peer written in Rust.
pub(crate) fn rust_peer(name: &str) -> Command {
    let manifest = format!("benches/peers/{name}/Cargo.toml");
    let build = ["build", "-q", "--release", "--examples", "--manifest-path", &manifest, "--target-dir=target/peers"];
    assert!(
        Command::new(env!("CARGO")).args(build).status().is_ok_and(|status| status.success()),
        "{name} does not build"
    );
    Command::new(format!("target/peers/release/examples/{name}_mmc"))
}

fn once(command: &mut Command) -> Measured {
    let start = Instant::now();
    let output = command.output().unwrap_or_else(|cause| panic!("cannot run {command:?}: {cause}"));
    let wall_s = start.elapsed().as_secs_f64();
    assert!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    let result: Value = serde_json::from_slice(&output.stdout).expect("it prints JSON");
    let usage: Value = serde_json::from_slice(&output.stderr).unwrap_or_default();
    let cpu_s = usage["cpu_seconds"].as_f64().or(result["cpu_seconds"].as_f64()).expect("it reports its CPU time");
    Measured { cpu_s, wall_s, peak_mb: usage["peak_mb"].as_f64(), result }
}

/// The least times of each. They take turns, so that a busy spell of the machine falls on all alike.
pub(crate) fn best_of<const N: usize>(tries: u32, mut commands: [Command; N]) -> [Measured; N] {
    let mut best = commands.each_mut().map(once);
    for _ in 1..tries {
        for (best, again) in best.iter_mut().zip(commands.each_mut().map(once)) {
            (best.cpu_s, best.wall_s) = (best.cpu_s.min(again.cpu_s), best.wall_s.min(again.wall_s));
        }
    }
    best
}
