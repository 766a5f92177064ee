//! The retry storm of Bronson and others (HotOS 2021): capacity 300/s, load 280/s, a timeout of 1 s and one retry.

use cardhour::RunResult;

use super::{STATED, of_tokens};
use crate::support::{Folder, figure, run, warns};

/// With an outage of 10 s in the first hour, and a load for each hour.
pub(super) fn after_outage(loads: &[f64], changes: &str) -> RunResult {
    let folder = Folder::new();
    folder.write("o.csv", "node,down,up\n0,600,610\n");
    let shape: Vec<f64> = (0..24).map(|hour| loads[hour.min(loads.len() - 1)]).collect();
    let caller = format!("load='{}/s',shape={shape:?},timeout='1s',retries=1", shape.iter().sum::<f64>() / 24.0);
    let trace = folder.path().join("o.csv");
    let hours = loads.len();
    let own = format!("pools.main.failures.trace='{}'; run.horizon={hours}h", trace.display());
    run(&STATED.replace("1min\" }", &format!("1min\", callers.web = {{{caller}}} }}")), &format!("{own}; {changes}"))
}

/// Attempts and answers a second, in the last hour.
fn last_hour(loads: &[f64], changes: &str) -> [f64; 2] {
    let totals = |loads: &[f64]| {
        let result = after_outage(loads, changes);
        ["attempts_per_request", "served_share"].map(|path| of_tokens(&result, path) * of_tokens(&result, "requests"))
    };
    let before = totals(&loads[..loads.len() - 1]);
    let after = totals(loads);
    [0, 1].map(|index| ((after[index] - before[index]) / 3600.0).round())
}

#[test]
fn it_sticks_at_twice_the_load_with_nothing_useful_done() {
    assert_eq!(last_hour(&[280.0, 280.0], ""), [560.0, 0.0]);
    assert_eq!(last_hour(&[280.0, 280.0], "pools.main.failures=none"), [280.0, 280.0]);
    let result = after_outage(&[280.0, 280.0], "");
    assert!(warns(&result.warnings, "wasted_answers") && warns(&result.warnings, "retry_storm_risk"));
    // But for the outage there would have been no storm, so all of it counts against the operator.
    let [available, served] =
        ["availability", "served_share"].map(|path| figure(&result, &format!("tenants.api.{path}")).mean);
    assert!((available - 600.0 / 7200.0).abs() < 0.002 && (available - served).abs() < 0.001, "{available} {served}");
}

#[test]
fn it_recovers_only_below_half_the_capacity() {
    assert_eq!(last_hour(&[280.0, 151.0, 151.0, 151.0], ""), [302.0, 0.0]);
    assert_eq!(last_hour(&[280.0, 145.0, 145.0, 145.0], ""), [145.0, 145.0]);
    assert_eq!(last_hour(&[280.0, 140.0, 140.0, 280.0], ""), [280.0, 280.0]);
}

#[test]
fn admission_control_or_a_budget_within_the_headroom_ends_it() {
    assert_eq!(last_hour(&[280.0, 280.0], "inference.api.queue_timeout=0.9s"), [280.0, 280.0]);
    assert_eq!(last_hour(&[280.0, 280.0], "inference.api.callers.web.retry_budget=5%"), [280.0, 280.0]);
    assert_eq!(last_hour(&[280.0, 280.0], "inference.api.callers.web.retry_budget=10%"), [308.0, 0.0]);
}
