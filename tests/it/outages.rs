//! Cards, racks, storms, relapses, failover and recorded outages.

use crate::support::{Folder, STEADY, assert_agrees, assert_exact, figure, run, run_with_outages, warns};

#[test]
fn a_failed_card_leaves_its_node_in_service() {
    let cards = "pools.main.failures.card={ mtbf='9d', repair='1d' }; run.horizon=2y; run.replications=10";
    let result = run(STEADY, &format!("{cards}; inference.api.load=8/s"));
    assert_agrees(&result, "capacity.down", 0.1 * 8.0 * 17_520.0);
    assert_agrees(&result, "tenants.api.availability", 0.9);
    assert_exact(&result, "outages.work_per_incident", 1.0);
    // A replica of eight cards needs all of them.
    assert_agrees(
        &run(STEADY, &format!("{cards}; inference.api.load=1/s; inference.api.count=8; run.replications=30")),
        "tenants.api.availability",
        0.9_f64.powi(8),
    );
}

#[test]
fn a_rack_hits_all_its_customers_at_once() {
    let fleet = "pools.main.nodes=6; pools.main.cards_per_node=1; inference.api.load=6/s; inference.api.customers=6";
    let racks = "pools.main.failures.rack={ nodes=3, mtbf='10d', repair='0s' }; run.horizon=3y; run.replications=20";
    let result = run(STEADY, &format!("{fleet}; {racks}"));
    assert_agrees(&result, "outages.incidents", 2.0 * 109.5);
    assert_exact(&result, "outages.customers_per_incident", 3.0);
    assert_exact(&result, "node_failures", 3.0 * figure(&result, "outages.incidents").mean);
}

#[test]
fn a_spare_serves_only_after_the_failover_time() {
    let result = run_with_outages("0,100,110", "pools.main.spare_nodes=1; pools.main.failures.failover=30min");
    assert_exact(&result, "tenants.api.availability", 1.0 - 0.5 / 1460.0);
    assert_exact(&result, "capacity.spare", 8.0 * (1450.0 + 0.5));
}

#[test]
fn recorded_outages_merge_and_may_begin_early_or_never_end() {
    let result = run_with_outages("b,-5,10 a,20,30 A,25,40 a,26,27 b,1400,", "pools.main.nodes=2");
    assert_exact(&result, "capacity.down", 8.0 * (10.0 + 20.0 + 60.0));
    assert_exact(&result, "outages.incidents", 2.0);
    assert!(warns(&result.warnings, "open_outages"));
    assert!(warns(&run_with_outages("0,5000,5001", "").warnings, "rows_outside_run"));
}

#[test]
fn recorded_outages_take_dates_and_name_their_faults() {
    let folder = Folder::with(&STEADY.replace("cost.rent", "failures.trace = 'o.csv', cost.rent"));
    folder.write("o.csv", "Outages in March\n\nHost;Start;End\ngpu-01;13.03.2027 06:00;14.03.2027 18:00\n");
    let result = folder.json("run s.toml");
    assert_eq!(
        (&result["capacity"]["down"]["mean"], &result["scenario"]["run"]["start"]),
        (&288.0.into(), &"2027-03-13".into())
    );
    for (rows, cause) in [("0,900,60", "line 2"), ("0,1,2\n1,1,2", "names 2 nodes"), (",1,2", "is empty")] {
        folder.write("o.csv", &format!("node,down,up\n{rows}\n"));
        assert!(folder.error("run s.toml").contains(cause), "{rows}");
    }
}

#[test]
fn storms_and_relapses_bunch_faults_and_add_none_even_in_a_short_window() {
    let plain =
        "pools.main.nodes=90; pools.main.failures={ mtbf='45d', repair='5d' }; run.horizon=7d; run.replications=1500";
    let p99 = |bunching: &str| {
        let result = run(STEADY, &format!("{plain}; {bunching}"));
        assert_agrees(&result, "capacity.down", 0.1 * 720.0 * 168.0);
        assert_agrees(&result, "node_failures", 90.0 * 7.0 / 50.0);
        figure(&result, "pools.main.p99_down_share").mean
    };
    // Independent nodes give a binomial count, which is at most 15 for 98.4% of the time and 16 for 99.3%.
    assert_eq!(p99("pools.main.failures.relapse={ share='30%', after='4h' }"), 16.0 / 90.0);
    let storms =
        run(STEADY, &format!("{plain}; pools.main.failures.storms={{ factor=4, share='10%', duration='1mo' }}"));
    assert!((figure(&storms, "capacity.down").mean / (0.1 * 720.0 * 168.0) - 1.0).abs() < 0.08);
    assert!(figure(&storms, "pools.main.p99_down_share").mean > 0.27);
}

/// The failures of `workloads/mixed.toml` on the recorded fleet's 400 nodes, for 300 years.
fn calibrated() -> cardhour::RunResult {
    let fleet = "pools.main.nodes=400; pools.main.spare_nodes=0; run.horizon=10y; run.replications=30";
    let demand = "training=none; agents=none; inference=none; training.idle={ arrivals='0/h', duration='1h' }";
    run(include_str!("../../workloads/mixed.toml"), &format!("{fleet}; {demand}"))
}

fn assert_like(model: &cardhour::RunResult, mean_share: f64, p99_share: f64) {
    let share = figure(model, "capacity.down").mean / figure(model, "capacity.owned").mean;
    let p99 = figure(model, "pools.main.p99_down_share").mean;
    assert!((share / mean_share - 1.0).abs() < 0.1 && (p99 / p99_share - 1.0).abs() < 0.2, "{share} and {p99}");
}

#[test]
fn the_starters_storms_give_the_recorded_share_of_nodes_down() {
    assert_like(&calibrated(), 0.0234, 0.0775);
}

#[test]
#[ignore = "needs ../shared"]
fn the_starters_storms_agree_with_a_replay_of_the_record() {
    let trace = "pools.main.nodes=400; pools.main.failures.trace='../shared/data/outages/infinitehbd.csv'";
    let real = run(STEADY, &format!("{trace}; run.horizon=349d"));
    let share = figure(&real, "capacity.down").mean / figure(&real, "capacity.owned").mean;
    assert_like(&calibrated(), share, figure(&real, "pools.main.p99_down_share").mean);
}

#[test]
fn a_job_of_16384_cards_stops_about_419_times_in_54_days() {
    // Llama 3's training had 3.8 stops in 1,000 node-days (arXiv 2407.21783).
    let fleet = "pools.main.nodes=2048; pools.main.spare_nodes=40; pools.main.failures={ mtbf='263d', repair='1d' }";
    let job = "inference=none; training.llama={ arrivals='1/h', count=16384, duration='1y', patience='0s' }";
    let result = run(STEADY, &format!("{fleet}; {job}; run.horizon=54d; run.warmup=1d; run.replications=12"));
    assert_agrees(&result, "tenants.llama.interruptions", 419.0);
}
