//! The targets for speed. Each part prints its rows of one Markdown table.

use std::process::Command;

use crate::measure::{Measured, best_of, cardhour, rust_peer};
use crate::{ERLANG, MIXED, TRIES};

/// For the rows that lie nearer their targets than a shared core's speed varies.
const CLOSE_TRIES: u32 = 8;

pub(crate) const HEADING: &str = "| Work | Target | Ratio | Measured | Met |\n|---|---|---|---|---|";
const QUEUE: &str = "benches/speed/queue.toml";

pub(crate) fn row(work: &str, target: &str, ratio: f64, measured: &str, is_met: bool) {
    println!("| {work} | {target} | {ratio:.2} | {measured} | {} |", if is_met { "yes" } else { "NO" });
}

/// The second's cost for a job over the first's, and both in words.
pub(crate) fn costs_per_job(first: &Measured, second: &Measured) -> (f64, String) {
    let first = first.ns_per_job();
    let second = second.ns_per_job();
    (second / first, format!("{second:.0} ns a job against {first:.0}"))
}

/// The second's CPU time over the first's, and both in words.
pub(crate) fn cpu_times(first: &Measured, second: &Measured) -> (f64, String) {
    (second.cpu_s / first.cpu_s, format!("{:.2} CPU-s against {:.2}", second.cpu_s, first.cpu_s))
}

fn erlang_peer(name: &str) -> Command {
    let mut peer = rust_peer(name);
    peer.arg("4800000");
    peer
}

fn check_refusals(name: &str, run: &Measured) {
    const ERLANG_B: f64 = 0.060_362_74;
    let own = &run.result["tenants"]["jobs"]["refused_share"]["mean"];
    let refused = own.as_f64().or(run.result["blocking"].as_f64()).expect("each reports its refusals");
    assert!((refused / ERLANG_B - 1.0).abs() < 0.1, "{name} refuses {refused}, so it ran another model");
}

pub(crate) fn peers() {
    let mut simpy = Command::new(std::env::var_os("PYTHON").unwrap_or("python3".into()));
    simpy.args(["benches/peers/simpy_mmc.py", "200000"]);
    let [simcore, bare] = ["simcore", "bare"].map(erlang_peer);
    let runs = best_of(5, [cardhour(&format!("run {ERLANG}"), 1), simcore, bare, simpy]);
    for (name, run) in ["cardhour", "simcore", "the bare loop", "SimPy"].iter().zip(&runs) {
        check_refusals(name, run);
    }
    let [own, simcore, bare, simpy] = runs.map(|run| run.ns_per_job());
    let measured = format!("{own:.0} ns a job against {simcore:.0}; SimPy takes {simpy:.0}, and a bare loop {bare:.0}");
    row("Erlang B: jobs a CPU-second, against simcore", "at least 1", simcore / own, &measured, own <= simcore);
}

pub(crate) fn bare() {
    let [own, bare] = best_of(CLOSE_TRIES, [cardhour(&format!("run {ERLANG}"), 1), erlang_peer("bare")]);
    check_refusals("cardhour", &own);
    check_refusals("the bare loop", &bare);
    let (cost_ratio, measured) = costs_per_job(&bare, &own);
    let ratio = 1.0 / cost_ratio;
    row("Erlang B: jobs a CPU-second, against the bare loop", "at least 0.5", ratio, &measured, ratio >= 0.5);
}

pub(crate) fn mixed() {
    // A hundred replications last about as long as `mixed`, so neither fits more easily into a quiet spell.
    let runs = [format!("run {ERLANG} --replications 100"), format!("run {MIXED}")];
    let [erlang, mixed] = best_of(CLOSE_TRIES, runs.map(|words| cardhour(&words, 1)));
    let (ratio, measured) = costs_per_job(&erlang, &mixed);
    row("`mixed`: cost of a job, against Erlang B", "at most 4", ratio, &measured, ratio <= 4.0);
}

pub(crate) fn scale() {
    let command = |times: u32| {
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
        // The small fleet runs more replications, so that both simulate as many jobs.
        let run = format!("--set run.warmup=1d --set run.horizon=1d --replications {}", 512 / times);
        cardhour(&format!("run {MIXED} {run} {sets}"), 1)
    };
    let [small, large] = best_of(TRIES, [1, 256].map(command));
    let (ratio, measured) = costs_per_job(&small, &large);
    let is_met = ratio <= 3.0 && large.peak_mb.is_none_or(|mb| mb < 500.0);
    let work = "`mixed` on 131,072 cards: cost of a job, against 512";
    row(work, "at most 3, and under 500 MB", ratio, &format!("{measured}; {}", large.peak()), is_met);
}

pub(crate) fn queue() {
    // Under `skip` only the largest jobs wait, so the queue grows more slowly with patience.
    for (discipline, long_patience) in [("skip", "650h"), ("backfill", "280h")] {
        let command = |patience| {
            cardhour(
                &format!("run {QUEUE} --set scheduler.queue={discipline} --set training.jobs.patience={patience}"),
                1,
            )
        };
        let [short, long] = best_of(TRIES, ["5h", long_patience].map(command));
        let few = short.mean_queue();
        let many = long.mean_queue();
        assert!(many >= 100.0 * few, "the queue grew only from {few} to {many}");
        let (ratio, measured) = costs_per_job(&short, &long);
        let work = format!("A queue 100 times longer, with `{discipline}`: cost of a job");
        row(&work, "at most 2", ratio, &format!("{measured}; {many:.0} jobs wait against {few:.0}"), ratio <= 2.0);
    }
}

pub(crate) fn length() {
    let command = |(days, replications)| {
        cardhour(&format!("run {MIXED} --set run.horizon={days}d --replications {replications}"), 1)
    };
    let [short, long, many] = best_of(TRIES, [(28, 6), (280, 6), (28, 60)].map(command));
    for (work, run) in [("horizon", long), ("replications", many)] {
        let time = run.cpu_s / short.cpu_s;
        let memory = run.peak_mb.zip(short.peak_mb).map(|(large, small)| large / small);
        let measured =
            format!("{:.2} CPU-s against {:.2}; {} against {}", run.cpu_s, short.cpu_s, run.peak(), short.peak());
        // Times move by about a tenth between runs.
        let is_met = time <= 11.0 && memory.is_none_or(|memory| memory <= 1.2);
        row(&format!("Ten times the {work}: time"), "about 10, and memory within 20%", time, &measured, is_met);
    }
}

pub(crate) fn threads() {
    let study = format!("study {MIXED} --vary pools.main.nodes=62..70:2 --replications 10");
    for (name, words) in [("run", format!("run {MIXED}")), ("study", study)] {
        let [one, two] = best_of(CLOSE_TRIES, [1, 2].map(|threads| cardhour(&words, threads)));
        let ratio = one.wall_s / two.wall_s;
        let measured =
            format!("{:.2} s against {:.2}, with {:.2} cores busy", two.wall_s, one.wall_s, two.cpu_s / two.wall_s);
        row(&format!("Two threads in `{name}`: speed, against one"), "at least 1.8", ratio, &measured, ratio >= 1.8);
    }
}

pub(crate) fn years() {
    const REFRESH: &str = "workloads/refresh.toml";
    let purchases =
        r#"--set pools.b200.purchases=[{at="1y",nodes=24},{at="2y",nodes=24},{at="3y",nodes=24},{at="4y",nodes=24}]"#;
    let commands = [
        format!("run {MIXED}"),
        format!("run {MIXED} --set pools.main.cost.capex_per_node=0"),
        format!("run {REFRESH} {purchases}"),
        format!("run {REFRESH} {purchases} --set run.horizon=5y"),
        format!("quote {REFRESH} --cards 256 --term 18mo --price 1.85 --pool h100 --from 6mo"),
    ];
    let [mixed, window_alone, sampled, whole, quote] = best_of(TRIES, commands.map(|words| cardhour(&words, 1)));
    for (work, own, other, most) in [
        ("`mixed` with its five years: time, against its window alone", &mixed, &window_alone, 1.05),
        ("Five years of `refresh`: time, against `mixed`", &sampled, &mixed, 5.0),
        ("The same in one five-year window", &whole, &mixed, 5.0),
        ("`quote` on `refresh`: time, against `mixed`", &quote, &mixed, 10.0),
    ] {
        let (ratio, measured) = cpu_times(other, own);
        row(work, &format!("at most {most}"), ratio, &measured, ratio <= most);
    }
    let [plan] = best_of(1, [cardhour(&format!("plan {REFRESH}"), 2)]);
    let measured = format!("{:.0} s on two threads, for {} fleets", plan.wall_s, plan.result["fleets_tried"]);
    row(
        "`plan` on `refresh`: time, against `mixed`",
        "about two minutes",
        plan.cpu_s / mixed.cpu_s,
        &measured,
        plan.wall_s <= 130.0,
    );
}
