//! Whether the intervals mean what they say.

use cardhour::{Estimate, Runner};

use crate::support::{Folder, LOSS_MODEL, STEADY, assert_agrees, erlang_b, figure, run, scenario, warns};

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
    let expected = 0.95 * f64::from(SEEDS);
    let deviation = (0.95 * 0.05 * f64::from(SEEDS)).sqrt();
    assert!(covered.iter().all(|count| (count - expected).abs() <= 3.0 * deviation), "{covered:?} of {SEEDS}");
}

#[test]
#[ignore = "slow: repeats a run on many seeds"]
fn the_spread_of_twenty_replications_holds_nine_new_ones_in_ten() {
    const SEEDS: u32 = 300;
    let short_runs = "run.warmup=2h; run.horizon=10h; run.forecast_error=30%";
    let folder = Folder::with(LOSS_MODEL);
    let flags: String = short_runs.split("; ").map(|change| format!(" --set {change}")).collect();
    folder.output(&format!("run s.toml {flags} --replications 2000 --seed {SEEDS} --out new"));
    let table = folder.read("new/replications.csv");
    for path in ["break_even.per_card_hour", "capacity.allocated", "demand_factor"] {
        let column = table.lines().next().unwrap().split(',').position(|name| name == path).unwrap();
        let cell = |line: &str| line.split(',').nth(column).unwrap().parse().unwrap();
        let new_runs: Vec<f64> = table.lines().skip(1).map(cell).collect();
        let share_inside = |seed: u32| {
            let Estimate { p05, p95, .. } = figure(&run(LOSS_MODEL, &format!("{short_runs}; run.seed={seed}")), path);
            new_runs.iter().filter(|value| (p05..=p95).contains(value)).count() as f64 / new_runs.len() as f64
        };
        let coverage = (0..SEEDS).map(share_inside).sum::<f64>() / f64::from(SEEDS);
        println!("{path}: {coverage}");
        assert!((0.88..=0.93).contains(&coverage), "{path}: {coverage}");
    }
}

/// Over 200 seeds, the interval holds the truth nine times in ten, and is not so wide as to say nothing.
#[track_caller]
fn assert_holds_rare_loss(text: &str, changes: &str, path: &str, true_loss: f64, max_mean_width: f64) {
    const SEEDS: u32 = 200;
    let mut held = 0;
    let mut total_width = 0.0;
    for seed in 0..SEEDS {
        let estimate = figure(&run(text, &format!("{changes}; run.replications=20; run.seed={seed}")), path);
        let truth = if estimate.mean > 0.5 { 1.0 - true_loss } else { true_loss };
        held += u32::from((estimate.low..=estimate.high).contains(&truth));
        total_width += estimate.high - estimate.low;
    }
    let mean_width = total_width / f64::from(SEEDS);
    println!("{changes}: {held} of {SEEDS}, truth {true_loss:.6}, width {mean_width:.6}");
    assert!(held * 10 >= SEEDS * 9, "{changes}: {held} of {SEEDS}");
    assert!(mean_width < max_mean_width, "{changes}: {mean_width}");
}

#[test]
#[ignore = "slow: repeats a run on many seeds"]
fn the_interval_of_a_small_refused_share_holds_the_truth() {
    for cards in [14, 16, 18] {
        let changes = format!("pools.main.nodes={cards}; run.horizon=100h");
        assert_holds_rare_loss(LOSS_MODEL, &changes, "tenants.jobs.refused_share", erlang_b(cards, 5.0), 0.005);
    }
}

#[test]
#[ignore = "slow: repeats a run on many seeds"]
fn the_interval_of_availability_holds_the_truth_though_most_runs_see_no_failure() {
    let availability = "tenants.api.availability";
    // The service is down whenever its one node is.
    for mtbf_days in [100.0, 600.0, 2000.0] {
        let failures = format!("{{ mtbf = '{mtbf_days}d', repair = {{ dist = 'exponential', mean = '12h' }} }}");
        let changes = format!("run.horizon=28d; pools.main.failures={failures}");
        assert_holds_rare_loss(STEADY, &changes, availability, 0.5 / (mtbf_days + 0.5), 0.02);
    }
    // With a spare, it is down only while both nodes are.
    let spare = "run.horizon=28d; pools.main.spare_nodes=1; pools.main.failures={ mtbf = '60d', repair = '1d' }";
    assert_holds_rare_loss(STEADY, spare, availability, (1.0_f64 / 61.0).powi(2), 0.015);
}

#[test]
fn the_interval_of_availability_holds_the_truth_though_few_forecasts_overfill_the_fleet() {
    // A lognormal load with a mean of 5.5 replicas, of which all above 8 is lost.
    let sigma = 0.04_f64.ln_1p().sqrt();
    let above = |z: f64| libm::erfc(z / std::f64::consts::SQRT_2) / 2.0;
    let z = (8.0_f64 / 5.5).ln() / sigma;
    let loss = above(z - sigma / 2.0) - 8.0 / 5.5 * above(z + sigma / 2.0);
    let changes = "run.horizon=1d; run.forecast_error=20%; inference.api.load=5.5/s";
    assert_holds_rare_loss(STEADY, changes, "tenants.api.availability", loss, 0.03);
}

#[test]
fn a_figure_that_chance_has_no_part_in_has_no_interval() {
    let availability = figure(&run(STEADY, "run.replications=20"), "tenants.api.availability");
    assert_eq!((availability.low, availability.high), (1.0, 1.0));
}

#[test]
fn a_99th_percentile_of_few_jobs_is_still_the_99th() {
    // In Erlang's queue, those who wait do so for an exponential time.
    let blocked = erlang_b(8, 5.0);
    let waiting = blocked / (1.0 - 5.0 / 8.0 * (1.0 - blocked));
    let truth_s = (waiting / 0.01).ln() / (8.0 - 5.0) * 3600.0;
    let changes = "training.jobs.patience=forever; run.horizon=12min; run.replications=20000";
    let p99_s = figure(&run(LOSS_MODEL, changes), "tenants.jobs.p99_wait_s").mean;
    assert!((p99_s / truth_s - 1.0).abs() < 0.25, "{p99_s} against {truth_s}");
}

#[test]
fn the_spread_of_runs_is_that_of_the_forecast() {
    const RUNS: f64 = 2000.0;
    let changes = format!("run.forecast_error=30%; run.warmup=0s; run.horizon=4h; run.replications={RUNS}");
    let result = run(LOSS_MODEL, &changes);
    assert_agrees(&result, "tenants.jobs.arrived", 20.0);
    let factor = figure(&result, "demand_factor");
    let sigma = 0.09_f64.ln_1p().sqrt();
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

#[test]
fn weighting_cuts_the_noise_of_an_uncertain_forecast_and_still_holds_the_truth() {
    const SEEDS: u32 = 200;
    // Erlang's formula, averaged over a lognormal load with a mean of 5 and a deviation of 20%.
    let sigma = 0.04_f64.ln_1p().sqrt();
    let busy_at = |z: f64| {
        let load = 5.0 * (sigma * (z - sigma / 2.0)).exp();
        load * (1.0 - erlang_b(8, load)) * (-z * z / 2.0).exp() / std::f64::consts::TAU.sqrt()
    };
    let truth = 8.0 * 2.0 / (-600..=600).map(|step| busy_at(f64::from(step) / 100.0) / 100.0).sum::<f64>();
    for replications in [20, 50] {
        let changes = format!("run.forecast_error=20%; run.horizon=60h; run.replications={replications}");
        let price = |seed| figure(&run(LOSS_MODEL, &format!("{changes}; run.seed={seed}")), "break_even.per_card_hour");
        let prices: Vec<Estimate> = (0..SEEDS).map(price).collect();
        let mean = |of: &dyn Fn(&Estimate) -> f64| prices.iter().map(of).sum::<f64>() / f64::from(SEEDS);
        let coverage = mean(&|price| f64::from((price.low..=price.high).contains(&truth)));
        let error = mean(&|price| (price.mean - truth).powi(2)).sqrt();
        let plain_error = mean(&|price| price.p95 - price.p05) / 3.29 / f64::from(replications).sqrt();
        println!(
            "{replications} runs: {coverage} hold it, and the error is {:.2} of a plain mean's",
            error / plain_error
        );
        assert!(coverage >= 0.92 && error < 0.35 * plain_error, "{coverage}, {error} against {plain_error}");
    }
}
