//! What neighbours on a card do to each other.

use crate::support::{STEADY, assert_agrees, assert_exact, figure, replay, run};

const ONE_CARD: &str = "pools.main.cards_per_node=1; pools.main.price_per_card_hour=1";
const HALF: &str = "profile = { compute = '50%', memory_gb = 10 }";

#[test]
fn oversold_compute_slows_work_only_while_it_is_really_used() {
    let fleet = format!("{ONE_CARD}; pools.main.slicing=fraction; pools.main.oversubscription=2");
    let busy = replay(&fleet, &[("a", "0,1,1 0,1,1 0,1,1 0,3,1", HALF)]);
    // All four run at half speed for two hours, and then one runs alone for two more.
    assert_exact(&busy, "revenue", 0.5 * (3.0 * 2.0 + 4.0));
    assert_exact(&busy, "tenants.a.delivered_share", 6.0 / 10.0);
    assert_exact(&busy, "capacity.allocated", 0.25 * 10.0);
    let modest = replay(
        &fleet,
        &[("a", "0,1,1 0,1,1 0,1,1 0,3,1", &format!("{HALF}; need = {{ compute = '25%', memory_gb = 10 }}"))],
    );
    assert_exact(&modest, "tenants.a.delivered_share", 1.0);
    assert_exact(&modest, "tenants.a.oversized_share", 0.5);
}

#[test]
fn mig_isolates_bandwidth_and_time_slicing_does_not() {
    let delivered = |slicing: &str, profile: &str| {
        let need = |bandwidth: u32| {
            format!("{profile}; need = {{ compute = '40%', memory_gb = 10, bandwidth = '{bandwidth}%' }}")
        };
        let result = replay(
            &format!("{ONE_CARD}; pools.main.slicing={slicing}"),
            &[("quiet", "0,1,1", &need(30)), ("loud", "0,9,1", &need(90))],
        );
        ["tenants.quiet.delivered_share", "tenants.loud.undersized_share"]
            .map(|path| (figure(&result, path).mean * 1e4).round() / 1e4)
    };
    assert_eq!(delivered("mig", "profile = '3g.40gb'"), [1.0, 0.4444]);
    assert_eq!(delivered("fraction", HALF), [0.8333, 0.0]);
}

#[test]
fn a_greedy_guest_takes_idle_time_unless_shares_are_fixed() {
    let fleet = format!("{ONE_CARD}; pools.main.card=v100-32gb; pools.main.slicing=vgpu");
    let greedy = [("a", "0,1,1", "profile = '8C'; need = { compute = '100%', memory_gb = 8 }")];
    let free = replay(&fleet, &greedy);
    let fixed = replay(&format!("{fleet}; pools.main.sharing=fixed"), &greedy);
    assert_exact(&free, "revenue", 0.25);
    assert_exact(&free, "tenants.a.undersized_share", 0.0);
    assert_exact(&fixed, "revenue", 1.0);
    assert_exact(&fixed, "tenants.a.undersized_share", 0.75);
}

/// With no limit on residents, a card is a processor-sharing queue, whose mean count is rho / (1 - rho) for any lengths.
#[test]
fn a_shared_card_follows_the_processor_sharing_formula() {
    let fleet = "pools.main.cards_per_node=1; pools.main.slicing=fraction; run.warmup=100h; run.horizon=3000h; run.replications=20";
    let jobs = "inference=none; training.a={ arrivals='0.6/h', duration='1h', profile={ compute='1%', memory_gb=0.1 }, need={ compute='100%', memory_gb=0.1 } }";
    assert_agrees(&run(STEADY, &format!("{fleet}; {jobs}")), "capacity.allocated", 0.01 * 3000.0 * 0.6 / 0.4);
}

#[test]
fn a_shortfall_denies_requests_brings_tickets_and_drives_customers_away() {
    let fleet = "pools.main.slicing=fraction; pools.main.oversubscription=2; inference.api.profile={ compute='50%', memory_gb=1 }; \
        inference.api.load=32/s; inference.api.customers=32; support={ per_ticket=1, tickets_per_shortfall_hour=0.01 }";
    let result = run(STEADY, fleet);
    assert_exact(&result, "tenants.api.availability", 0.5);
    assert_exact(&result, "tickets", 0.01 * 8.0 * 1460.0);
    // They leave until each card has only the two that it can serve.
    let left = figure(
        &run(STEADY, &format!("{fleet}; inference.api.churn.if_slowed=20%/d; run.horizon=6mo")),
        "tenants.api.customers",
    )
    .mean;
    assert!((12.0..=16.0).contains(&left), "{left}");
}
