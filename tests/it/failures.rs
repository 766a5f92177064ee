//! Failures, spares and lost work against their formulas.

use crate::support::{LOSS_MODEL, assert_agrees, figure, run};

#[test]
fn spares_follow_the_binomial_from_the_first_hour() {
    let pool = "pools.main.nodes=6; pools.main.spare_nodes=2; pools.main.failures={ mtbf = '40h', repair = '10h' }";
    let owned = 8.0;
    let down_share = 0.2_f64;
    // Spares are left only while none or one of the eight is down.
    let spares = 2.0 * (1.0 - down_share).powi(8) + owned * down_share * (1.0 - down_share).powi(7);
    for (window_h, replications) in [(5000.0, 20), (1.0, 6000)] {
        let window = format!("run.warmup=0s; run.horizon={window_h}h; run.replications={replications}");
        let result = run(LOSS_MODEL, &format!("{pool}; {window}; training.jobs.arrivals=1/d"));
        assert_agrees(&result, "capacity.down", owned * down_share * window_h);
        assert_agrees(&result, "capacity.spare", spares * window_h);
    }
}

#[test]
fn a_job_starts_over_after_each_failure() {
    let jobs = "training.jobs.duration=2h; training.jobs.arrivals=1/h; training.jobs.patience=forever";
    // Whether the node itself comes straight back, or a spare takes its place.
    for repair in ["pools.main.failures.repair=0s", "pools.main.failures.repair=1h; pools.main.spare_nodes=6"] {
        let result = run(LOSS_MODEL, &format!("run.horizon=4000h; pools.main.failures.mtbf=4h; {repair}; {jobs}"));
        let failures_a_try = 0.5;
        let restarts = 0.5_f64.exp_m1();
        assert_agrees(&result, "tenants.jobs.goodput", failures_a_try / restarts);
        assert_agrees(&result, "tenants.jobs.interruptions", 4000.0 * restarts);
        let price = |path| figure(&result, path).mean;
        let ratio = price("break_even.per_card_hour") / price("break_even.per_useful_card_hour");
        assert!((ratio - price("tenants.jobs.goodput")).abs() < 1e-9);
    }
}

#[test]
fn a_gang_is_struck_by_any_of_its_nodes() {
    let jobs = "training.jobs.duration=1h; training.jobs.arrivals=1/h; training.jobs.count=4";
    let result = run(LOSS_MODEL, &format!("run.horizon=4000h; pools.main.failures.mtbf=8h; {jobs}"));
    assert_agrees(&result, "tenants.jobs.goodput", 0.5 / 0.5_f64.exp_m1());
}
