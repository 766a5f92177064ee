//! Whether the intervals mean what they say.

use cardhour::Runner;

use crate::support::{LOSS_MODEL, assert_agrees, erlang_b, figure, run, scenario, warns};

#[test]
fn intervals_cover_the_truth_95_times_in_100() {
    const SEEDS: u32 = 500;
    let blocked = erlang_b(4, 5.0);
    let busy = 5.0 * (1.0 - blocked);
    // A ratio of counts, a ratio with a fixed numerator, and a plain mean.
    let truths = [
        ("tenants.jobs.refused_share", blocked),
        ("break_even.per_card_hour", 8.0 / busy),
        ("capacity.allocated", 60.0 * busy),
    ];
    let mut covered = [0.0; 3];
    for seed in 0..SEEDS {
        // So few replications that a normal interval, in place of Student's, would cover only 88%.
        let result =
            run(LOSS_MODEL, &format!("pools.main.nodes=4; run.horizon=60h; run.replications=5; run.seed={seed}"));
        for (count, (path, truth)) in covered.iter_mut().zip(truths) {
            let estimate = figure(&result, path);
            *count += f64::from((estimate.low..=estimate.high).contains(&truth));
        }
    }
    let (expected, deviation) = (0.95 * f64::from(SEEDS), (0.95 * 0.05 * f64::from(SEEDS)).sqrt());
    assert!(covered.iter().all(|count| (count - expected).abs() <= 3.0 * deviation), "{covered:?} of {SEEDS}");
}

#[test]
fn the_spread_of_runs_is_that_of_the_forecast() {
    const RUNS: f64 = 2000.0;
    let changes = format!("run.forecast_error=30%; run.warmup=0s; run.horizon=4h; run.replications={RUNS}");
    let result = run(LOSS_MODEL, &changes);
    assert_agrees(&result, "tenants.jobs.arrived", 20.0);
    let (factor, sigma) = (figure(&result, "demand_factor"), 0.09_f64.ln_1p().sqrt());
    // The standard error of a normal's 5th percentile, where its density is 0.103.
    let error = (0.05 * 0.95 / RUNS).sqrt() / 0.103;
    for (percentile, z) in [(factor.p05, -1.645), (factor.p95, 1.645)] {
        assert!((percentile.ln() / sigma + sigma / 2.0 - z).abs() < 4.0 * error, "{factor:?}");
    }
}

#[test]
fn precision_runs_until_the_noise_is_that_small_and_little_longer() {
    let result = Runner::new().run_to_precision(&scenario(LOSS_MODEL, ""), 0.005).unwrap();
    let price = figure(&result, "break_even.per_card_hour");
    assert!((0.0025..=0.005).contains(&(price.half_width() / price.mean)), "{price:?}");
    let replications = &serde_json::json!(result)["scenario"]["run"]["replications"];
    assert_eq!(
        figure(&run(LOSS_MODEL, &format!("run.replications={replications}")), "break_even.per_card_hour"),
        price
    );
}

#[test]
fn a_precision_out_of_reach_stops_with_a_warning() {
    let result = Runner::new().run_to_precision(&scenario(LOSS_MODEL, ""), 1e-6).unwrap();
    assert!(warns(&result.warnings, "precision_not_reached"));
}
