//! Autoscaling, cold starts, and whose fault a shortfall is.

use crate::support::{STEADY, assert_agrees, assert_exact, run};

/// 10 requests a second until noon and 30 after it, for which it wants 2 replicas and then 6.
const CHAT: &str = r#"format = 1
run = { warmup = "1d", horizon = "1d", replications = 2 }
pools.main = { card = "h100-80gb", nodes = 1, cards_per_node = 8 }

[inference.chat]
load = "20/s"
shape = [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3]
replica_capacity = "10/s"
target_utilization = "50%"
cold_start = "30min"
scale_down_after = "1h"
"#;

/// In requests a second, times hours.
const OFFERED: f64 = 20.0 * 24.0;

#[test]
fn a_cold_start_is_billed_and_is_not_the_operators_fault() {
    let result = run(CHAT, "");
    let held = 2.0 * 11.0 + 6.0 * 13.0;
    assert_exact(&result, "tenants.chat.requests", OFFERED * 3600.0);
    assert_exact(&result, "tenants.chat.allocated", held);
    assert_exact(&result, "tenants.chat.useful", held - 4.0 * 0.5);
    assert_exact(&result, "tenants.chat.served_share", 1.0 - 10.0 * 0.5 / OFFERED);
    assert_exact(&result, "tenants.chat.availability", 1.0);
}

#[test]
fn want_of_room_is_the_operators_fault() {
    let result = run(CHAT, "pools.main.cards_per_node=2");
    assert_exact(&result, "tenants.chat.served_share", 1.0 - 10.0 * 12.0 / OFFERED);
    // A faultless operator would have lost only the half hour of the cold start.
    assert_exact(&result, "tenants.chat.availability", (OFFERED - 10.0 * 12.0) / (OFFERED - 10.0 * 0.5));
}

#[test]
fn too_few_fixed_replicas_are_the_tenants_fault() {
    let result = run(CHAT, "inference.chat.replicas=2");
    assert_exact(&result, "tenants.chat.served_share", 1.0 - 10.0 * 12.0 / OFFERED);
    assert_exact(&result, "tenants.chat.availability", 1.0);
}

const ONE_REPLICA: &str = "run.horizon=8000h; run.replications=20; \
    inference.chat.shape=flat; inference.chat.load=10/s; inference.chat.replicas=1";

#[test]
fn a_failure_costs_the_repair_and_a_cold_start() {
    let result = run(CHAT, &format!("{ONE_REPLICA}; pools.main.failures={{ mtbf = '9h', repair = '1h' }}"));
    // The node is up, and has been for half an hour.
    assert_agrees(&result, "tenants.chat.availability", 0.9 * (-0.5_f64 / 9.0).exp());
}

#[test]
fn spikes_that_overlap_do_not_multiply() {
    let spikes = "inference.chat.spikes={ arrivals = '1/h', factor = 3, duration = '30min' }";
    let result = run(CHAT, &format!("{ONE_REPLICA}; {spikes}"));
    let surging = 1.0 - (-0.5_f64).exp();
    assert_agrees(&result, "tenants.chat.served_share", 1.0 / (1.0 + 2.0 * surging));
}

#[test]
fn a_service_that_spills_into_a_slower_pool_makes_up_for_it() {
    let slow = "pools.slow={ card='a100-80gb', nodes=2, cards_per_node=8 }; inference.api.speed.slow=0.5";
    // Twelve hours of 12 requests a second, and twelve of 9.
    let shape = format!("inference.api.load=10.5/s; inference.api.shape={:?}", [[12; 12], [9; 12]].concat());
    let result = crate::support::run(crate::support::STEADY, &format!("{slow}; {shape}; run.horizon=2d"));
    assert_exact(&result, "tenants.api.availability", 1.0);
    assert_exact(&result, "pools.slow.capacity.allocated", 24.0 * (8.0 + 2.0));
}

#[test]
fn availability_is_over_what_a_faultless_operator_would_have_served() {
    // It asks for two replicas where it needs ten, and gets what another service leaves.
    let starved = |others: u32| {
        let services = format!(
            "inference.api.replicas={others}; inference.api.priority=1; \
             inference.starved={{ load = '10/s', replica_capacity = '1/s', replicas = 2 }}"
        );
        run(STEADY, &services)
    };
    for (others, availability) in [(8, 0.0), (7, 0.5), (6, 1.0)] {
        assert_exact(&starved(others), "tenants.starved.availability", availability);
        assert_exact(&starved(others), "tenants.starved.worst_month_availability", availability);
    }
}

#[test]
fn a_service_that_never_got_a_card_meets_no_target() {
    for target in ["availability", "served_share", "delivered_share"] {
        let services = format!(
            "inference.api.replicas=8; inference.api.priority=1; \
             inference.starved={{ load = '10/s', replica_capacity = '1/s', replicas = 1, target.{target} = '5%' }}"
        );
        assert_eq!(run(STEADY, &services).targets_met, Some(false), "{target}");
    }
}
