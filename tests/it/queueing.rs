//! Whole cards against queueing theory. Times are in hours, and a job's mean length is one.

use crate::support::{LOSS_MODEL, assert_agrees, assert_exact, erlang_b, figure, run, warns};

const LONG: &str = "run.warmup=200h; run.horizon=4000h";

fn erlang_c(servers: u32, load: f64) -> f64 {
    let blocked = erlang_b(servers, load);
    blocked / (1.0 - load / f64::from(servers) * (1.0 - blocked))
}

#[test]
fn refusals_follow_erlang_b_whatever_the_lengths() {
    let blocked = erlang_b(8, 5.0);
    for duration in ["{ dist = 'exponential', mean = '1h' }", "{ dist = 'lognormal', median = '30min', mean = '1h' }"] {
        let result =
            run(LOSS_MODEL, &format!("{LONG}; training.jobs.duration=none; training.jobs.duration={duration}"));
        assert_agrees(&result, "tenants.jobs.refused_share", blocked);
        assert_agrees(&result, "utilization", 5.0 * (1.0 - blocked) / 8.0);
        assert_agrees(&result, "break_even.per_card_hour", 2.0 * 8.0 / (5.0 * (1.0 - blocked)));
        assert_exact(&result, "capacity.stranded", 0.0);
    }
}

#[test]
fn a_second_pool_takes_what_the_first_turns_away() {
    let pools = "pools.main.nodes=3; pools.extra={ card = 't4', nodes = 1, cards_per_node = 4 }";
    let result = run(LOSS_MODEL, &format!("{LONG}; {pools}"));
    assert_agrees(&result, "pools.main.utilization", 5.0 * (1.0 - erlang_b(3, 5.0)) / 3.0);
    assert_agrees(&result, "pools.extra.utilization", 5.0 * (erlang_b(3, 5.0) - erlang_b(7, 5.0)) / 4.0);
}

#[test]
fn a_pool_twice_as_fast_halves_the_load() {
    let result = run(LOSS_MODEL, &format!("{LONG}; pools.main.nodes=3; training.jobs.speed.main=2"));
    assert_agrees(&result, "tenants.jobs.refused_share", erlang_b(3, 2.5));
}

#[test]
fn a_quota_acts_as_a_smaller_fleet() {
    let result = run(LOSS_MODEL, &format!("{LONG}; training.jobs.quota_cards=4"));
    assert_agrees(&result, "tenants.jobs.refused_share_by_cause.quota", erlang_b(4, 5.0));
    assert_exact(&result, "tenants.jobs.refused_share_by_cause.capacity", 0.0);
}

#[test]
fn waits_follow_erlang_c() {
    let result = run(LOSS_MODEL, &format!("{LONG}; run.replications=60; training.jobs.patience=forever"));
    let waits = erlang_c(8, 5.0);
    let drain = 8.0 - 5.0;
    assert_agrees(&result, "tenants.jobs.mean_wait_s", 3600.0 * waits / drain);
    assert_agrees(&result, "tenants.jobs.p99_wait_s", 3600.0 * (waits / 0.01).ln() / drain);
    // Little's law.
    assert_agrees(&result, "tenants.jobs.waiting_hours.capacity", 4000.0 * 5.0 * waits / drain);
}

#[test]
fn any_percentile_of_wait_follows_erlang_c() {
    let asked = "run.wait_percentiles=['20%', 0.9, '97.5%', '99%']";
    let changes = format!("{LONG}; run.replications=60; pools.main.nodes=7; training.jobs.patience=forever; {asked}");
    let result = run(LOSS_MODEL, &changes);
    let path = |name| format!("tenants.jobs.wait_percentiles.{name}.wait_s");
    for (name, above) in [("p90", 0.1), ("p97.5", 0.025)] {
        assert_agrees(&result, &path(name), 3600.0 * (erlang_c(7, 5.0) / above).ln() / (7.0 - 5.0));
    }
    assert_exact(&result, &path("p20"), 0.0);
    assert_eq!(figure(&result, &path("p99")), figure(&result, "tenants.jobs.p99_wait_s"));
}

#[test]
fn a_percentile_that_too_few_jobs_show_is_flagged_and_an_impossible_one_refused() {
    let flags = |share: &str| {
        let result = run(LOSS_MODEL, &format!("training.jobs.patience=forever; run.wait_percentiles=['{share}']"));
        warns(&result.warnings, "few_jobs")
    };
    assert!(flags("99.999%") && !flags("95%"));
    for share in ["0", "1", "95", "0.12345678"] {
        let text = LOSS_MODEL.replace("[run]", &format!("[run]\nwait_percentiles = [{share}]"));
        let error = cardhour::Scenario::from_toml(&text).err().unwrap().to_string();
        assert!(error.contains("wait_percentiles"), "{error}");
    }
}

#[test]
fn gamma_lengths_follow_pollaczek_and_khinchine() {
    for shape in [0.5, 4.0] {
        let jobs = format!(
            "training.jobs={{ arrivals = '0.5/h', duration = {{ dist = 'gamma', mean = '1h', shape = {shape} }} }}"
        );
        let result = run(LOSS_MODEL, &format!("run.horizon=40000h; pools.main.nodes=1; training.jobs=none; {jobs}"));
        let mean_square = 1.0 + 1.0 / shape;
        assert_agrees(&result, "tenants.jobs.mean_wait_s", 3600.0 * 0.5 * mean_square / (2.0 * (1.0 - 0.5)));
    }
}

#[test]
fn abandonment_follows_erlang_a() {
    let patience = "training.jobs.patience={ dist = 'exponential', mean = '30min' }";
    let result = run(LOSS_MODEL, &format!("{LONG}; pools.main.nodes=4; {patience}"));
    let mut weight = 1.0;
    let mut total = 1.0;
    let mut leaving = 0.0;
    for present in 1..100 {
        let giving_up = 2.0 * f64::from((present - 4).max(0));
        weight *= 5.0 / (f64::from(present.min(4)) + giving_up);
        (total, leaving) = (total + weight, leaving + weight * giving_up);
    }
    assert_agrees(&result, "tenants.jobs.refused_share", leaving / total / 5.0);
}

#[test]
fn priorities_follow_cobhams_formula() {
    let urgent = "training.urgent={ arrivals = '1/h', duration = { dist = 'exponential', mean = '1h' }, priority = 1 }";
    let patient = "training.jobs.arrivals=1/h; training.jobs.patience=forever";
    let changes = format!("{LONG}; run.replications=60; pools.main.nodes=3; {patient}; {urgent}");
    let result = run(LOSS_MODEL, &changes);
    let residual_s = 3600.0 * erlang_c(3, 2.0) / 3.0;
    assert_agrees(&result, "tenants.urgent.mean_wait_s", residual_s / (1.0 - 1.0 / 3.0));
    assert_agrees(&result, "tenants.jobs.mean_wait_s", residual_s / (1.0 - 1.0 / 3.0) / (1.0 - 2.0 / 3.0));
}

#[test]
fn work_that_evicts_all_other_has_the_fleet_to_itself() {
    let filler = "training.filler={ arrivals = '3/h', duration = '1h', patience = '0s', preemptible = true }";
    let result = run(LOSS_MODEL, &format!("{LONG}; training.jobs.priority=1; {filler}"));
    assert_agrees(&result, "tenants.jobs.refused_share", erlang_b(8, 5.0));
    assert!(figure(&result, "tenants.filler.goodput").high < 1.0);
}

#[test]
fn an_ample_fleet_holds_rate_times_size_times_length() {
    let jobs = "training.jobs={ arrivals = '2/h', shape = 'office-hours', swings = { sd = '30%', memory = '6h' }, \
        fan_out = { dist = 'choice', values = [1, 5] }, count = { dist = 'choice', values = [1, 4], weights = [2, 1] }, \
        duration = { dist = 'lognormal', median = '1h', mean = '3h' } }";
    let fleet = "run.warmup=4w; run.horizon=20w; pools.main.nodes=200; pools.main.cards_per_node=8";
    let result = run(LOSS_MODEL, &format!("{fleet}; training.jobs=none; {jobs}"));
    let window_h = 20.0 * 168.0;
    let jobs_per_hour = 2.0 * 3.0;
    assert_agrees(&result, "tenants.jobs.arrived", jobs_per_hour * window_h);
    assert_agrees(&result, "capacity.allocated", jobs_per_hour * 2.0 * 3.0 * window_h);
    assert_exact(&result, "tenants.jobs.mean_wait_s", 0.0);
}

#[test]
fn the_automatic_warm_up_fills_the_fleet_to_within_a_percent() {
    let jobs =
        "training.jobs.duration=none; training.jobs.duration={ dist = 'lognormal', median = '5h', mean = '20h' }";
    let changes = format!("run.warmup=none; run.horizon=1d; run.replications=50; pools.main.nodes=300; {jobs}");
    let held = figure(&run(LOSS_MODEL, &changes), "capacity.allocated");
    let steady = 5.0 * 20.0 * 24.0;
    let noise = 2.0 * held.half_width();
    assert!(noise < 0.06 * steady && (0.99 * steady - noise..steady + noise).contains(&held.mean), "{held:?}");
}
