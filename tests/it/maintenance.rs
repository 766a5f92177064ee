//! Planned outages, draining and live migration.

use crate::support::{Folder, STEADY, assert_agrees, assert_exact, figure, replay, run};

#[test]
fn every_node_is_down_once_a_round_whatever_the_window() {
    let rounds =
        "pools.main.nodes=9; pools.main.spare_nodes=1; pools.main.maintenance={ every='10d', takes='20h', at_once=3 }";
    let result = run(STEADY, &format!("{rounds}; run.horizon=30d; run.replications=20"));
    assert_exact(&result, "capacity.down", 80.0 * 20.0 * 3.0);
    assert_exact(&result, "pools.main.p99_down_share", 0.3);
    assert_agrees(
        &run(STEADY, &format!("{rounds}; run.horizon=5d; run.replications=3000")),
        "capacity.down",
        80.0 * 10.0,
    );
}

#[test]
fn draining_trades_interruptions_for_stranded_cards() {
    let tenants = [("a", "7,2,2 9.5,1,2", "")];
    let with = |drain: &str| {
        replay(&format!("pools.main.maintenance={{ every='2d', takes='1h', first='10h', drain='{drain}' }}"), &tenants)
    };
    let abrupt = with("0s");
    let drained = with("2h");
    assert_exact(&abrupt, "tenants.a.interruptions", 1.0);
    assert_exact(&drained, "tenants.a.interruptions", 0.0);
    assert_exact(&drained, "tenants.a.mean_wait_s", 1.5 * 3600.0 / 2.0);
    assert_exact(&drained, "capacity.stranded", 6.0 + 8.0);
}

/// One 8 GB guest that takes ten minutes to start, on V100s that are each maintained once.
const GUEST: &str = "pools.main={ card='v100-32gb', nodes=2, cards_per_node=1, slicing='vgpu' }; run.horizon=10d; run.warmup=1h; \
    scheduler.placement=first-fit; pools.main.maintenance={ every='20d', takes='4h', first='1d' }; \
    inference.api={ profile='8C', load='1/s', replica_capacity='1/s', cold_start='10min' }";

#[test]
fn live_migration_turns_a_cold_start_into_a_pause() {
    let outage_s = |changes: &str| {
        (1.0 - figure(&run(STEADY, &format!("{GUEST}; {changes}")), "tenants.api.availability").mean) * 864_000.0
    };
    let live = "pools.main.maintenance.live_migration=true";
    for (changes, expected_s) in [
        (String::new(), 2.0 * 600.0),
        (live.to_owned(), 2.0 * 9.6),
        (format!("{live}; pools.main.nodes=1; pools.main.spare_nodes=1"), 2.0 * 9.6),
        // With nowhere to go, it is down for the whole window.
        (format!("{live}; pools.main.nodes=1"), 4.0 * 3600.0 + 600.0),
    ] {
        assert!((outage_s(&changes) - expected_s).abs() < 1e-3, "{changes}");
    }
}

#[test]
fn a_migrated_job_loses_only_its_pause() {
    let fleet = "pools.main={ card='v100-32gb', nodes=2, cards_per_node=1, slicing='vgpu' }; \
        pools.main.maintenance={ every='9d', takes='20h', first='5h', live_migration=true, pause_per_gb='45s' }";
    let result = replay(fleet, &[("a", "0,10,1", "profile = '16C'")]);
    assert_exact(&result, "tenants.a.allocated", 0.5 * 10.2);
    assert_exact(&result, "tenants.a.useful", 0.5 * 10.0);
    assert_exact(&result, "outages.migrations", 1.0);
}

#[test]
fn a_round_that_cannot_work_is_refused() {
    let folder = Folder::with(STEADY);
    let error = |table: &str| {
        folder.error(&format!("run s.toml --set pools.main.nodes=30 --set pools.main.maintenance={table}"))
    };
    assert!(error("{every='1d',takes='2h'}").contains("set `at_once` to 3 or more"));
    assert!(error("{every='30d',takes='2h',live_migration=true}").contains("only vGPU"));
}
