//! What a user waits for: a price that is precise enough, a fleet's size, and a price that demand answers.

use crate::measure::{best_of, cardhour};
use crate::targets::{cpu_times, row};
use crate::{MIXED, TRIES};

pub(crate) fn noise() {
    const MAX_NOISE: f64 = 0.006;
    let [run] = best_of(1, [cardhour(&format!("run {MIXED} --replications 50"), 1)]);
    let break_even = &run.result["break_even"]["per_card_hour"];
    let [mean, low, high] = ["mean", "low", "high"].map(|key| break_even[key].as_f64().expect("it has a break-even"));
    let noise = (high - low) / 2.0 / mean;
    let work = "Simulation noise of the break-even of `mixed` in 50 replications, against ±0.6%";
    row(work, "at most 1", noise / MAX_NOISE, &format!("±{:.2}%", 100.0 * noise), noise <= MAX_NOISE);
}

pub(crate) fn size() {
    against_a_run_of_mixed("`size` on `mixed`", &format!("size {MIXED}"), 6.0);
}

pub(crate) fn cloud() {
    against_a_run_of_mixed("`run` on `cloud`", "run workloads/cloud.toml", 3.0);
}

/// The long command is tried once, since a busy spell of the machine is a smaller part of it.
fn against_a_run_of_mixed(work: &str, words: &str, max_ratio: f64) {
    let [mixed] = best_of(TRIES, [cardhour(&format!("run {MIXED}"), 1)]);
    let [own] = best_of(1, [cardhour(words, 1)]);
    let (ratio, measured) = cpu_times(&mixed, &own);
    let work = format!("{work}: time, against `run` on `mixed`");
    row(&work, &format!("at most {max_ratio}"), ratio, &measured, ratio <= max_ratio);
}
