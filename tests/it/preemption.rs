//! Eviction by priority and by guarantee, on days worked by hand.

use crate::support::{assert_exact, replay, waits_h};

#[test]
fn notice_and_minimum_run_time_put_off_an_eviction() {
    for (changes, wait_h, lost_h) in [
        ("", 0.0, 1.0),
        ("scheduler.preemption_notice=30min", 0.5, 1.5),
        ("scheduler.min_run_time=2h", 1.0, 2.0),
        ("scheduler.min_run_time=2h; scheduler.preemption_notice=30min", 1.5, 2.5),
        ("scheduler.preemption_notice=5h", 3.0, 0.0),
        ("training.low.preemptible=false", 3.0, 0.0),
        ("training.high.priority=0", 3.0, 0.0),
    ] {
        let result = replay(changes, &[("low", "0,4,8", "preemptible = true"), ("high", "1,1,8", "priority = 1")]);
        assert_eq!(waits_h(&result), [0.0, wait_h], "{changes}");
        assert_exact(&result, "tenants.low.allocated", 8.0 * (4.0 + lost_h));
        assert_exact(&result, "tenants.low.useful", 8.0 * 4.0);
        assert_exact(&result, "tenants.low.interruptions", f64::from(lost_h > 0.0));
    }
}

#[test]
fn the_lowest_and_then_the_newest_go_and_no_more_than_are_needed() {
    let low = "preemptible = true";
    let middle = "preemptible = true; priority = 1";
    let tenants =
        [("old", "0,9,2", low), ("new", "1,9,2", low), ("middle", "2,9,4", middle), ("high", "3,1,2", "priority = 2")];
    let result = replay("", &tenants);
    for (tenant, interruptions) in [("old", 0.0), ("new", 1.0), ("middle", 0.0)] {
        assert_exact(&result, &format!("tenants.{tenant}.interruptions"), interruptions);
    }
}

#[test]
fn nothing_is_evicted_in_vain() {
    let tenants = [("firm", "0,3,4", ""), ("low", "0,2,4", "preemptible = true"), ("high", "1,1,8", "priority = 1")];
    let result = replay("", &tenants);
    assert_eq!(waits_h(&result), [0.0, 0.0, 2.0]);
    assert_exact(&result, "tenants.low.interruptions", 0.0);
}

#[test]
fn evicted_work_returns_to_the_head_of_its_level_and_outlasts_its_patience() {
    let evicted = ("evicted", "0,4,8", "preemptible = true; patience = '0s'");
    let result = replay("", &[evicted, ("waiting", "0.5,1,8", ""), ("high", "1,1,8", "priority = 1")]);
    assert_eq!(waits_h(&result), [0.0, 5.5, 0.0]);
    assert_exact(&result, "tenants.evicted.completed", 1.0);
}

#[test]
fn a_guarantee_takes_back_its_own_cards_and_no_more() {
    let borrower = ("borrower", "0,10,2 0,10,2 0,10,2 0,10,2", "");
    let within = replay("", &[borrower, ("owner", "1,1,4", "guaranteed_cards = 4")]);
    assert_eq!(waits_h(&within), [0.0, 0.0]);
    assert_exact(&within, "tenants.borrower.interruptions", 2.0);
    let beyond = replay("", &[borrower, ("owner", "1,1,6", "guaranteed_cards = 4")]);
    assert_eq!(waits_h(&beyond), [0.0, 9.0]);
}

#[test]
fn priority_does_not_evict_work_within_its_guarantee() {
    let tenants =
        [("low", "0,4,4 0,4,4", "preemptible = true; guaranteed_cards = 4"), ("high", "1,1,8", "priority = 1")];
    assert_eq!(waits_h(&replay("", &tenants)), [0.0, 3.0]);
}
