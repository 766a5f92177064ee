//! What a job keeps of its work when it is interrupted.

use crate::support::{LOSS_MODEL, assert_agrees, assert_exact, figure, replay, run};

const ENDLESS: &str = "pools.main.nodes=2; pools.main.failures.mtbf=16h; run.horizon=5000h; training.jobs.count=2; training.jobs.duration=5y";

fn daly(every_h: f64) -> f64 {
    let mtbf_h = 8.0;
    let write_h = 0.25;
    let restart_h = 0.5_f64;
    every_h / (mtbf_h * (restart_h / mtbf_h).exp() * ((every_h + write_h) / mtbf_h).exp_m1())
}

#[test]
fn goodput_follows_dalys_formula_and_the_best_interval_is_its_peak() {
    let with = |every: &str| {
        run(
            LOSS_MODEL,
            &format!("{ENDLESS}; training.jobs.checkpoint={{ every='{every}', write='15min', restart='30min' }}"),
        )
    };
    for every_h in [0.25, 6.0] {
        assert_agrees(&with(&format!("{every_h}h")), "tenants.jobs.goodput", daly(every_h));
    }
    let best = with("best");
    let every_h = best.fits[0].checkpoint_every_s.unwrap() / 3600.0;
    assert!(daly(every_h) > daly(every_h * 1.02) && daly(every_h) > daly(every_h * 0.98));
    assert_agrees(&best, "tenants.jobs.goodput", daly(every_h));
}

const SAVES: &str = "preemptible = true; checkpoint = { every = '2h', write = '30min', restart = '15min' }";

#[test]
fn an_evicted_job_resumes_from_its_last_checkpoint() {
    let result = replay("", &[("long", "0,7,8", SAVES), ("urgent", "6,1,8", "priority = 1")]);
    // Six hours save four of work. The other three take a restart, and one more write.
    assert_exact(&result, "tenants.long.allocated", 8.0 * (6.0 + 0.25 + 3.5));
    assert_exact(&result, "tenants.long.useful", 8.0 * 7.0);
}

#[test]
fn only_the_window_counts_of_a_run_that_began_before_it() {
    // At the opening it has done 3 hours of work, of which 2 are saved. The next save would end at hour 1.5.
    let kept = |evicted_at: &str| {
        figure(
            &replay("", &[("long", "-3.5,4.5,8", SAVES), ("urgent", &format!("{evicted_at},30,8"), "priority = 1")]),
            "tenants.long.useful",
        )
        .mean
    };
    assert_eq!([kept("1.25"), kept("1.75")], [0.0, 8.0]);
}

#[test]
fn backfill_counts_the_time_that_checkpoints_take() {
    let tenants = [
        ("first", "0,3,4", ""),
        ("head", "0.25,1,8", ""),
        ("saver", "0.5,2.25,4", "checkpoint = { every = '1h', write = '15min' }"),
    ];
    assert_exact(&replay("scheduler.queue=backfill", &tenants), "tenants.head.mean_wait_s", 2.75 * 3600.0);
}
