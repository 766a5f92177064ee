//! Each warning fires when it should, and a sound scenario has none.

use crate::support::{LOSS_MODEL, assert_exact, replay, run, warns};

const SOUND: &str = "run.horizon=1000h; run.forecast_error=1%; training.jobs.target.refused_share=20%; \
    pools.main.price_per_card_hour=4; pools.main.cost.support_per_node_month=100; pools.main.failures.mtbf=1y";

#[test]
fn a_sound_scenario_has_no_warning() {
    assert_eq!(run(LOSS_MODEL, SOUND).warnings, []);
}

#[test]
fn each_fault_has_its_warning() {
    for (code, fault) in [
        ("no_failures", "pools.main.failures=none"),
        ("no_support_cost", "pools.main.cost.support_per_node_month=0"),
        ("no_forecast_error", "run.forecast_error=0%"),
        ("no_target", "training.jobs.target=none"),
        ("no_list_price", "pools.main.price_per_card_hour=none"),
        ("no_hardware_cost", "pools.main.cost.rent_per_card_hour=0"),
        ("no_energy_cost", "pools.main.cost.power_idle_kw=2"),
        ("capex_and_rent", "pools.main.cost.capex_per_node=1000; pools.main.cost.life=5y"),
        ("growing_queue", "training.jobs.patience=forever; training.jobs.arrivals=8.2/h"),
        ("short_warmup", "run.warmup=0s; training.jobs.duration=100h"),
        ("few_replications", "run.replications=5"),
        ("few_jobs", "run.horizon=2h; training.jobs.patience=forever"),
        ("target_unclear", "training.jobs.target.refused_share=7%"),
        ("never_fits", "training.jobs.count={ dist = 'lognormal', median = 2, p99 = 20 }"),
        ("undefined", "training.jobs.arrivals=0/h"),
    ] {
        let warnings = run(LOSS_MODEL, &format!("{SOUND}; {fault}")).warnings;
        assert!(warns(&warnings, code), "{fault} gives no {code}: {warnings:?}");
    }
}

#[test]
fn a_long_but_steady_queue_is_not_called_growing() {
    let result = run(LOSS_MODEL, "run.warmup=500h; training.jobs.patience=forever; training.jobs.arrivals=7/h");
    assert!(!warns(&result.warnings, "growing_queue"));
}

#[test]
fn what_is_undefined_is_not_a_number() {
    let result = run(LOSS_MODEL, "training.jobs.arrivals=0/h");
    assert_eq!((result.figure("break_even.per_card_hour"), result.targets_met), (None, None));
}

#[test]
fn every_row_of_a_trace_is_accounted_for() {
    let late = replay("", &[("a", "0,23,1 1,1,9 23,5,1 30,1,1", "")]);
    assert!(warns(&late.warnings, "rows_outside_run") && warns(&late.warnings, "never_fits"));
    for (count, jobs) in [("arrived", 3.0), ("completed", 1.0), ("gave_up", 1.0), ("unfinished", 1.0)] {
        assert_exact(&late, &format!("tenants.a.{count}"), jobs);
    }
    assert!(warns(&replay("", &[("a", "0,1,1", "")]).warnings, "trace_ends_early"));
    assert!(warns(&replay("", &[("a", "0,1,1 0,1,0", "")]).warnings, "rows_set_aside"));
}
