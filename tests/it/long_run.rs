//! With the default warm-up, a window gives the long-run answer, however slowly a fleet or a queue fills.

use cardhour::{Outline, Runner, Scenario};

use crate::support::{Folder, assert_agrees, assert_exact, erlang_b, figure, replay, run, scenario, warns};

/// Sixteen cards, which can finish four of these jobs an hour.
const QUEUE: &str = r#"format = 1
run.replications = 30
pools.main = { card = "a100-40gb", nodes = 2, cards_per_node = 8, cost.rent_per_card_hour = 1 }

[training.jobs]
arrivals = "4.4/h"
duration = { dist = "exponential", mean = "4h" }
patience = "3d"
target.refused_share = "2%"
"#;

const REFUSED: &str = "tenants.jobs.refused_share";

#[track_caller]
fn assert_refuses(changes: &str, truth: f64) {
    let result = run(QUEUE, changes);
    let refused = figure(&result, REFUSED);
    assert!(refused.half_width() < 0.015, "{changes} is too noisy: {refused:?}");
    assert!((refused.mean - truth).abs() <= 2.0 * refused.half_width(), "{changes} is not {truth}: {refused:?}");
    assert_eq!(result.targets_met, Some(false), "{changes}");
    assert!(!warns(&result.warnings, "growing_queue") && !warns(&result.warnings, "short_warmup"), "{changes}");
}

#[test]
fn an_overloaded_fleet_refuses_the_excess_however_patient_its_jobs_are() {
    assert_refuses("", 0.4 / 4.4);
    assert_refuses("training.jobs.arrivals=6/h; training.jobs.patience=60d", 2.0 / 6.0);
    assert_refuses("training.jobs.patience={ dist = 'exponential', mean = '20d' }", 0.4 / 4.4);
    assert_refuses("training.jobs.patience=1d; training.jobs.retries=4; training.jobs.backoff=1h", 0.4 / 4.4);
    assert_refuses("pools.main.nodes=9; training.jobs.quota_cards=16", 0.4 / 4.4);
}

#[test]
fn an_overload_that_only_packing_causes_is_refused_too() {
    // A node holds one job of five cards, so the mean load is well below the cards and still too much.
    assert_refuses("pools.main.nodes=16; training.jobs.count=5", 0.4 / 4.4);
}

#[test]
fn a_fleet_is_not_sized_for_a_queue_that_has_yet_to_fill() {
    let sized = Runner::new().size(&scenario(QUEUE, "run.replications=10")).unwrap();
    assert_exact(&sized.best.unwrap().result, "nodes", 3.0);
}

#[test]
#[ignore = "slow: 4,000 replications"]
fn a_nearly_full_fleet_has_erlangs_wait() {
    let cards = 16.0;
    let load = 15.2;
    let blocked = erlang_b(16, load);
    let waiting = blocked / (1.0 - load / cards * (1.0 - blocked));
    let changes = "training.jobs.arrivals=3.8/h; training.jobs.patience=forever; run.horizon=7d; run.replications=4000";
    assert_agrees(&run(QUEUE, changes), "tenants.jobs.mean_wait_s", waiting * 4.0 * 3600.0 / (cards - load));
}

#[test]
#[ignore = "slow: follows an endless queue"]
fn a_queue_that_grows_without_end_meets_no_target() {
    let result = run(QUEUE, "training.jobs.patience=forever");
    assert_exact(&result, REFUSED, 0.0);
    assert!(result.targets_met == Some(false) && warns(&result.warnings, "growing_queue"));
}

#[test]
fn a_queue_that_packing_alone_makes_endless_is_growing() {
    let packed = "pools.main.nodes=16; training.jobs.count=5; training.jobs.patience=forever; run.replications=10";
    for more in ["", "training.jobs.shape=office-hours", "run.warmup=1d"] {
        assert!(warns(&run(QUEUE, &format!("{packed}; {more}")).warnings, "growing_queue"), "{more}");
    }
}

#[test]
fn a_backlog_that_clears_is_not_growing_wherever_the_window_closes() {
    let stable = "training.jobs.patience=forever; training.jobs.arrivals=48/h; training.jobs.duration=15min; \
        training.jobs.target={ p99_wait = '30d' }; run.replications=10";
    for busy_spells in [
        "training.jobs.shape=office-hours; run.horizon=30d",
        "training.jobs.shape=office-hours; run.horizon=18h",
        "training.jobs.quarter_end={ factor = 2, duration = '10d' }; run.start=2027-03-01; run.horizon=31d",
        "training.jobs.swings={ sd = '40%', memory = '3d' }",
    ] {
        let result = run(QUEUE, &format!("{stable}; {busy_spells}"));
        assert!(!warns(&result.warnings, "growing_queue") && result.targets_met == Some(true), "{busy_spells}");
    }
}

#[test]
fn rare_sweeps_that_take_days_to_clear_are_not_a_growing_queue() {
    let quotas = include_str!("../../experiments/quotas/scenario.toml");
    let result = run(quotas, "training.bursty.duration=8h; training.bursty.arrivals=0.5/d; run.replications=30");
    assert!(!warns(&result.warnings, "growing_queue"), "{:?}", result.warnings);
}

#[test]
fn a_job_that_began_before_the_window_counts_as_work() {
    let folder = Folder::with(&format!(
        "{}[training.jobs]\ntrace = 'job.csv'\ncount = 1\n",
        QUEUE.split("[training").next().unwrap()
    ));
    for (row, is_empty) in [("-1,400", false), ("-48,1", true)] {
        folder.write("job.csv", &format!("submit_h,duration_d\n{row}\n"));
        assert_eq!(folder.output("run s.toml --set run.horizon=7d").contains("NO WORK ARRIVED"), is_empty, "{row}");
    }
}

#[test]
fn a_batch_at_the_end_of_a_record_is_not_a_growing_queue() {
    let result = replay("", &[("a", &["23,1,1"; 100].join(" "), "")]);
    assert!(!warns(&result.warnings, "growing_queue"));
}

#[test]
fn long_tails_leave_a_fleet_that_is_sometimes_full_at_its_long_run_load() {
    let long_tail = "training.jobs.duration={ dist = 'lognormal', median = '1h', mean = '24h' }; run.replications=400";
    let patient = run(QUEUE, &format!("{long_tail}; training.jobs.arrivals=0.5/h; training.jobs.patience=forever"));
    assert_agrees(&patient, "utilization", 0.75);
    assert!(!warns(&patient.warnings, "growing_queue"));

    // Kaufman and Roberts give the chance that so many cards are busy, for any law of lengths.
    let singles = 6.0;
    let gangs = 1.0;
    let mut weights = vec![1.0];
    for busy in 1..=8 {
        let by_gangs = if busy == 8 { 8.0 * gangs * weights[0] } else { 0.0 };
        weights.push((singles * weights[busy - 1] + by_gangs) / busy as f64);
    }
    let mean_busy = weights.iter().zip(0..).map(|(weight, busy)| weight * f64::from(busy)).sum::<f64>();
    let sizes = "training.jobs.count={ dist = 'choice', values = [1, 8], weights = [6, 1] }";
    let impatient =
        format!("{long_tail}; pools.main.nodes=1; training.jobs.arrivals=7/d; training.jobs.patience=0s; {sizes}");
    assert_agrees(&run(QUEUE, &impatient), "utilization", mean_busy / weights.iter().sum::<f64>() / 8.0);
}

#[test]
fn a_job_that_waits_at_the_close_is_followed_and_its_cards_are_not() {
    let result = replay("", &[("a", "0,30,8 20,1,8", "patience = '11h'"), ("b", "23,1,8", "patience = '3h'")]);
    assert_exact(&result, "tenants.a.mean_wait_s", (0.0 + 10.0) / 2.0 * 3600.0);
    assert_exact(&result, "tenants.a.unfinished", 2.0);
    assert_exact(&result, "tenants.b.refused_share", 1.0);
    assert_exact(&result, "capacity.allocated", 8.0 * 24.0);
}

#[test]
fn a_job_that_never_starts_counts_with_the_wait_that_it_has_had() {
    let result = replay("run.horizon=10d", &[("a", "0,1000,8 12,1,8", "")]);
    assert_exact(&result, "tenants.a.mean_wait_s", (0.0 + 480.0 - 12.0) / 2.0 * 3600.0);
    assert!(warns(&result.warnings, "growing_queue"));
}

#[test]
fn long_jobs_are_already_running_whatever_their_law() {
    // Each law has a mean of a week, so 168 cards are busy.
    for duration in [
        "{ dist = 'lognormal', median = '1d', mean = '1w' }",
        "{ dist = 'pareto', min = '28h', shape = 1.2 }",
        "{ dist = 'pareto', mean = '1w', shape = 1.05 }",
        "{ dist = 'weibull', scale = '7h', shape = 0.25 }",
        "{ dist = 'choice', values = ['84h', '84084h'], weights = [999, 1] }",
        "{ dist = 'quantiles', at = ['0%', '99.9%', '100%'], values = ['0h', '0h', '336000h'] }",
    ] {
        let changes = format!("pools.main.nodes=50; training.jobs.arrivals=1/h; training.jobs.duration={duration}");
        assert_agrees(&run(QUEUE, &changes), "capacity.allocated", 168.0 * 672.0);
    }
}

#[test]
fn jobs_that_are_already_running_keep_to_their_speed_their_limit_and_past_growth() {
    let long_jobs = "pools.main.nodes=200; training.jobs.arrivals=1/d; run.warmup=1h; run.horizon=1h; run.replications=200; \
        training.jobs.duration={ dist = 'exponential', mean = '1y' }";
    for (change, mean_days) in [
        ("training.jobs.speed.main=2", 365.0 / 2.0),
        ("training.jobs.time_limit=100d", 365.0 * -(-100.0_f64 / 365.0).exp_m1()),
        ("training.jobs.time_limit=2y", 365.0 * -(-2.0_f64).exp_m1()),
        ("training.jobs.growth=100%/y", 365.0 / (1.0 + 2.0_f64.ln())),
    ] {
        assert_agrees(&run(QUEUE, &format!("{long_jobs}; {change}")), "capacity.allocated", mean_days);
    }
}

#[test]
fn no_warm_up_opens_on_an_empty_fleet() {
    let result = run(QUEUE, "run.warmup=0s; run.horizon=1s");
    assert!(figure(&result, "utilization").mean < 0.01 && warns(&result.warnings, "short_warmup"));
}

#[test]
fn a_recorded_job_from_years_before_the_window_still_runs_in_it() {
    assert_exact(&replay("", &[("a", "-20000,30000,2", "")]), "capacity.allocated", 2.0 * 24.0);
}

#[test]
fn a_backlog_of_batch_requests_fills_before_the_window_opens() {
    let service = "training=none; run.replications=2; inference.api={ replicas = 10, replica_capacity = '1/s', \
        callers.nightly = { load = '10.5/s', tier = 'batch' } }";
    let served = figure(&run(QUEUE, service), "tenants.api.served_share").mean;
    assert!((served - 10.0 / 10.5).abs() < 1e-4, "{served}");
}

#[test]
fn variants_meet_the_same_failures_however_long_each_warms_up() {
    let failing = "pools.main.failures={ mtbf = '10d', repair = '1d' }; run.replications=4";
    let variants = ["1/h", "4.4/h"].map(|rate| scenario(QUEUE, &format!("{failing}; training.jobs.arrivals={rate}")));
    let difference = Runner::new().compare(&variants).unwrap().variants[1].differences["capacity.down"].estimate;
    assert_eq!((difference.low, difference.high), (0.0, 0.0));
}

#[test]
fn a_saved_result_lengthens_its_warm_up_as_the_first_run_did() {
    let folder = Folder::with(QUEUE);
    let first = folder.output("run s.toml --replications 5 --json");
    folder.write("saved.json", &first);
    assert_eq!(folder.output("run saved.json --json"), first);
    let outline = Outline::of(&Scenario::from_toml(QUEUE).unwrap()).unwrap();
    assert_eq!(serde_json::json!(outline)["scenario"]["run"]["extend_warmup"], true);
}
