//! How the work and the memory grow with tenants, customers, slices on a card and replications.

use std::path::{Path, PathBuf};

use crate::TRIES;
use crate::measure::{best_of, cardhour};
use crate::targets::{costs_per_job, cpu_times, row};

/// Writes a scenario with so many `tenants`, each of which has these keys, and gives its path.
fn scenario(name: &str, run: &str, nodes: u32, tenants: u32, keys: &str) -> PathBuf {
    let pool = format!("card = 'a100-80gb', nodes = {nodes}, cards_per_node = 8, price_per_card_hour = 1.5");
    let mut text = format!("format = 1\nrun = {{ {run} }}\npools.main = {{ {pool}, cost.rent_per_card_hour = 1 }}\n");
    text.extend((1..=tenants).map(|number| format!("training.team-{number} = {{ {keys} }}\n")));
    // The words of a command hold no space, and the absolute path might.
    let folder = Path::new("target/bench-scenarios");
    let path = folder.join(name).with_extension("toml");
    std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, text)).expect("`target` can be written to");
    path
}

pub(crate) fn tenants() {
    // The load is 2,520 cards on 2,400, so that most tenants have jobs waiting.
    let command = |tenants: u32| {
        let per_hour = 630.0 / f64::from(tenants);
        let keys = format!("arrivals = '{per_hour}/h', duration = {{ dist = 'exponential', mean = '4h' }}");
        let path = scenario(&format!("{tenants}-tenants"), "horizon = '7d', replications = 2", 300, tenants, &keys);
        cardhour(&format!("run {}", path.display()), 1)
    };
    let [one, many] = best_of(TRIES, [1, 300].map(command));
    let (ratio, measured) = cpu_times(&one, &many);
    row("300 tenants: time, against the same jobs in one", "at most 4", ratio, &measured, ratio <= 4.0);
}

pub(crate) fn customers() {
    let command =
        |count| cardhour(&format!("run benches/speed/customers.toml --set training.jobs.customers={count}"), 1);
    let [few, many] = best_of(TRIES, [1000, 10_000].map(command));
    let (ratio, measured) = cpu_times(&few, &many);
    // Times move by about a tenth between runs.
    row("10,000 customers with churn: time, against 1,000", "about 10", ratio, &measured, ratio <= 11.0);
}

pub(crate) fn fractions() {
    const RUN: &str = "run benches/speed/fractions.toml";
    // Ten times the replications, so that both simulate as many jobs.
    let larger_slices = format!(
        "{RUN} --replications 20 --set training.jobs.arrivals=200/h --set training.jobs.profile={{compute='1%',memory_gb=0.1}}"
    );
    let [few, many] = best_of(TRIES, [cardhour(&larger_slices, 1), cardhour(RUN, 1)]);
    let (ratio, measured) = costs_per_job(&few, &many);
    row("8,000 slices on one card: cost of a job, against 800", "at most 2", ratio, &measured, ratio <= 2.0);
}

pub(crate) fn memory() {
    const MAX_MB: f64 = 300.0;
    let path =
        scenario("replications", "horizon = '1h', replications = 100000", 4, 45, "arrivals = '1/d', duration = '1h'");
    let [run] = best_of(1, [cardhour(&format!("run {}", path.display()), 1)]);
    let ratio = run.peak_mb.map_or(f64::NAN, |mb| mb / MAX_MB);
    let measured = format!("{}, in {:.0} CPU-s", run.peak(), run.cpu_s);
    row("100,000 replications of 45 tenants: memory, against 300 MB", "under 1", ratio, &measured, ratio < 1.0);
}
