//! Shortest job first, and a program's own order for the queue.

use cardhour::{QueueOrder, QueuedJob, RunResult, Runner};
use serde_json::json;

use crate::support::{Folder, LOSS_MODEL, assert_agrees, replay, run, scenario, waits_h, warns};

const SHORTEST_FIRST: &str = "scheduler.order=shortest-first";
/// Gangs of two tenants, with failures, and with some jobs that cannot wait.
const CROWDED: &str = "pools.main.nodes=4; pools.main.cards_per_node=4; \
    pools.main.failures={ mtbf = '100h', repair = '2h' }; \
    training.jobs.count={ dist = 'choice', values = [1, 2, 4] }; \
    training.jobs.patience={ dist = 'choice', values = ['0s', '5h'] }; \
    training.large={ arrivals = '0.3/h', count = 8, duration = { dist = 'exponential', mean = '1h' } }";

struct ByKey(fn(&QueuedJob<'_>) -> f64);

impl QueueOrder for ByKey {
    fn key(&self, job: &QueuedJob<'_>) -> f64 {
        self.0(job)
    }
}

fn run_by(key: fn(&QueuedJob<'_>) -> f64, changes: &str) -> RunResult {
    Runner::new().queue_order(ByKey(key)).run(&scenario(LOSS_MODEL, changes)).unwrap()
}

#[test]
fn shortest_first_follows_phipps() {
    let one_card =
        "run.horizon=30000h; pools.main.nodes=1; training.jobs.arrivals=0.7/h; training.jobs.patience=forever";
    let result = run(LOSS_MODEL, &format!("{one_card}; {SHORTEST_FIRST}"));
    // A job of length x waits for the residual work, over the square of what shorter jobs leave free.
    let wait_h = |length: f64| 0.7 / (1.0 - 0.7 * (1.0 - (1.0 + length) * (-length).exp())).powi(2);
    let lengths = (0..30_000).map(|step| (f64::from(step) + 0.5) / 1000.0);
    let mean_wait_h: f64 = lengths.map(|length| wait_h(length) * (-length).exp() / 1000.0).sum();
    assert_agrees(&result, "tenants.jobs.mean_wait_s", 3600.0 * mean_wait_h);
}

#[test]
fn shortest_first_comes_after_priority_and_counts_a_time_limit() {
    let waits = |long| {
        let tenants = [("first", "0,4,8", ""), ("long", "1,3,8", long), ("short", "2,2,8", "")];
        waits_h(&replay(SHORTEST_FIRST, &tenants))
    };
    assert_eq!(waits(""), [0.0, 5.0, 2.0]);
    assert_eq!(waits("priority = 1"), [0.0, 3.0, 5.0]);
    assert_eq!(waits("time_limit = '1h'"), [0.0, 3.0, 3.0]);
}

#[test]
fn a_short_job_passes_a_blocked_head_as_soon_as_it_comes() {
    // The last small job joins behind one of its own kind, which the head holds back.
    let tenants = [("first", "0,4,6", ""), ("head", "1,2,8", ""), ("small", "1.5,5,2 2,1,2", "")];
    assert_eq!(waits_h(&replay(SHORTEST_FIRST, &tenants)), [0.0, 3.0, (4.5 + 0.0) / 2.0]);
}

#[test]
fn an_order_by_time_of_joining_is_the_order_of_arrival() {
    for queue in ["fifo", "skip", "backfill", "backfill; scheduler.backfill_depth=5"] {
        let changes = format!("{CROWDED}; scheduler.queue={queue}");
        let own = run_by(|job| job.joined_s(), &format!("{changes}; scheduler.order=fair-share"));
        assert_eq!(json!(own.figures), json!(run(LOSS_MODEL, &changes).figures), "{queue}");
        assert!(warns(&own.warnings, "custom_order"));
    }
}

#[test]
fn a_job_that_cannot_wait_leaves_the_queue_as_it_found_it() {
    // Jobs of 12 cards never fit beside the service. One that waits blocks the queue, whatever passes in front of it.
    let changes = "run.warmup=0s; pools.main.nodes=12; inference.api={ load = '1/s', replica_capacity = '1/s' }; \
        training.jobs.count=12; training.jobs.arrivals=100/h; \
        training.jobs.patience={ dist = 'choice', values = ['0s', '1000h'] }; run.horizon=10h; \
        training.small={ arrivals = '1/h', duration = '1000h', patience = '1h' }; run.replications=2";
    let result = run(LOSS_MODEL, &format!("{changes}; {SHORTEST_FIRST}"));
    crate::support::assert_exact(&result, "tenants.small.allocated", 0.0);
}

#[test]
fn an_order_can_go_by_tenant_as_priority_does() {
    let own = run_by(
        |job| f64::from(job.tenant() != "large"),
        "training.jobs.patience=forever; training.large={ arrivals = '0.3/h', count = 4, duration = '1h' }",
    );
    let ranked = run(
        LOSS_MODEL,
        "training.jobs.patience=forever; training.large={ arrivals = '0.3/h', count = 4, duration = '1h', priority = 1 }",
    );
    assert_eq!(waits_h(&own), waits_h(&ranked));
}

#[test]
fn a_programs_order_neither_reads_nor_saves_points() {
    let folder = Folder::new();
    let scenario = scenario(LOSS_MODEL, "training.jobs.patience=forever");
    let saving = Runner::new().save_points(folder.path());
    let usual = waits_h(&saving.run(&scenario).unwrap());
    let longest_first = saving.clone().queue_order(ByKey(|job| -job.duration_s()));
    assert!(waits_h(&longest_first.run(&scenario).unwrap())[0] > usual[0]);
    assert_eq!(waits_h(&saving.run(&scenario).unwrap()), usual);
}
