//! Real traces, which are kept beside the checkout and not in it.

use crate::support::{LOSS_MODEL, assert_exact, figure, run};

#[test]
#[ignore = "needs ../shared"]
fn an_ample_fleet_sells_exactly_what_a_real_trace_asked_for() {
    const TRACE: &str = "../shared/data/jobs/itp-cluster01.csv";
    let mut table = csv::Reader::from_path(TRACE).unwrap();
    let header = table.headers().unwrap().clone();
    let columns = ["duration", "num_gpu"].map(|name| header.iter().position(|heading| heading == name).unwrap());
    let size = |row: csv::StringRecord| columns.iter().map(|&column| row[column].parse::<f64>().unwrap()).product();
    let card_seconds: Vec<f64> = table.records().map(|row| size(row.unwrap())).collect();

    let fleet = "run.horizon=1y; run.replications=2; pools.main.nodes=2000; pools.main.cards_per_node=8";
    let result = run(LOSS_MODEL, &format!("{fleet}; training.jobs=none; training.jobs.trace='{TRACE}'"));
    assert_eq!(figure(&result, "tenants.jobs.completed").mean, card_seconds.len() as f64);
    assert_exact(&result, "capacity.allocated", card_seconds.iter().sum::<f64>() / 3600.0);
}
