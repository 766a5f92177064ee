//! The five laws that customers' choices obey, on seeded random prices and behaviour.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::{figure, run_pair};

/// Two roomy pools, and one tenant of each kind. The second pool is twice as fast.
const MARKET: &str = r#"format = 1
run = { warmup = "12h", horizon = "7d", replications = 2 }
scheduler.placement = "first-fit"
tariffs.night.windows = [{ from = "22:00", to = "06:00", discount = "0%" }]
tariffs.spot = { discount = "0%", spot = true }
tariffs.year = { discount = "0%", term = "1y" }
pools.slow = { card = "t4", nodes = 100, cards_per_node = 8, price_per_card_hour = 2 }
pools.fast = { card = "t4", nodes = 100, cards_per_node = 8, price_per_card_hour = 5 }

[training.jobs]
arrivals = "20/h"
duration = { dist = "exponential", mean = "1h" }
speed = { fast = 2 }
tariff = "night"
response = { reference_price_per_card_hour = 2, elasticity = 1, spot_tariff = "spot", interruptible = "30%" }

[inference.api]
load = "40/s"
replica_capacity = "1/s"
speed = { fast = 2 }
tariff = "night"
response = { reference_price_per_card_hour = 2, elasticity = 1 }
"#;

const WORK: [&str; 2] = ["tenants.jobs.arrived", "tenants.api.requests"];
const RESERVING: &str = "training.jobs.reserve={ tariff='year', cards='best' }";

fn elasticity(value: f64) -> String {
    format!("training.jobs.response.elasticity={value}; inference.api.response.elasticity={value}")
}

fn discounts([night, spot, year]: [f64; 3]) -> String {
    format!("tariffs.night.windows.0.discount={night}; tariffs.spot.discount={spot}; tariffs.year.discount={year}")
}

/// Each of `paths` before a change and after it.
fn before_and_after<const N: usize>(base: &str, change: &str, paths: [&str; N]) -> [(f64, f64); N] {
    let [before, after] = run_pair(MARKET, base, change);
    paths.map(|path| (figure(&before, path).mean, figure(&after, path).mean))
}

proptest! {
    #![proptest_config(Config { cases: 8, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn raising_any_price_never_raises_work(
        value in 0.0..3.0, offers in [0.1..0.7, 0.1..0.7, 0.1..0.7], fast in 3.0..5.0, rise in 1.01..1.5, market in 1.5..3.0,
    ) {
        let base = format!(
            "{}; {}; {RESERVING}; pools.fast.price_per_card_hour={fast}; pools.slow.market_price_per_card_hour={market}",
            elasticity(value), discounts(offers),
        );
        let [night, spot, year] = offers;
        // The one exception: dearer nights lead to a larger reservation, which wins work by day, and nights that were
        // at `max_volume` lose none in return.
        let can_nights_be_at_max_volume = ((1.0 - night) * (1.0 - year)).powf(-value) > 4.0;
        let dearer_nights = discounts([night / rise, spot, year]);
        let unreserved = format!("{base}; training.jobs.reserve=none");
        for (before, after) in before_and_after(if can_nights_be_at_max_volume { &unreserved } else { &base }, &dearer_nights, WORK) {
            prop_assert!(after <= before * (1.0 + 1e-9), "{dearer_nights}: from {before} to {after}");
        }
        for change in [
            format!("pools.slow.price_per_card_hour={}", 2.0 * rise),
            format!("pools.fast.price_per_card_hour={}", fast * rise),
            discounts([night, spot / rise, year]),
            discounts([night, spot, year / rise]),
        ] {
            for (before, after) in before_and_after(&base, &change, WORK) {
                prop_assert!(after <= before * (1.0 + 1e-9), "{change}: from {before} to {after}");
            }
        }
    }

    #[test]
    fn work_does_not_jump_where_a_tenant_changes_pool(value in 0.0..3.0, offers in [0.0..0.7, 0.0..0.7, 0.0..0.7]) {
        let base = format!("{}; {}; {RESERVING}; pools.fast.price_per_card_hour=3.999", elasticity(value), discounts(offers));
        let [jobs, requests, moved] =
            before_and_after(&base, "pools.fast.price_per_card_hour=4.001", [WORK[0], WORK[1], "pools.slow.capacity.allocated"]);
        prop_assert!(moved.1 > 2.0 * moved.0, "{moved:?}");
        for (before, after) in [jobs, requests] {
            prop_assert!((after / before - 1.0).abs() < 0.005, "from {before} to {after}");
        }
    }

    #[test]
    fn a_card_that_is_faster_and_as_much_dearer_changes_neither_work_nor_bill(
        value in 0.0..3.0, price in 1.0..4.0, times in 1.0..4.0, spot in 0.0..0.7,
    ) {
        let base = format!(
            "{}; tariffs.spot.discount={spot}; training.jobs.pools=['slow']; pools.slow.price_per_card_hour={price}; \
             training.jobs.duration=1min; training.jobs.arrivals=200/h",
            elasticity(value),
        );
        let change = format!("training.jobs.pools=['fast']; training.jobs.speed.fast={times}; pools.fast.price_per_card_hour={}", price * times);
        let [jobs, bill] = before_and_after(&base, &change, [WORK[0], "tenants.jobs.revenue"]);
        prop_assert_eq!(jobs.0, jobs.1);
        // Only the jobs that run across the window's ends are billed differently.
        prop_assert!((bill.1 / bill.0 - 1.0).abs() < 1e-3, "{bill:?}");
    }

    #[test]
    fn a_discount_in_some_hours_never_raises_the_work_done_at_full_price(
        value in 0.0..3.0, night in 0.05..1.0, flexible in 0.0..1.0,
    ) {
        let base = format!(
            "{}; training.jobs.duration=5h; training.jobs.response.flexible={flexible}; training.jobs.response.max_delay=6h; \
             inference.api.pools=['slow']",
            elasticity(value),
        );
        let [before, after] = run_pair(MARKET, &base, &discounts([night, 0.0, 0.0]));
        for tenant in ["jobs", "api"] {
            let of = |result, key: &str| figure(result, &format!("tenants.{tenant}.{key}")).mean;
            let by_day = of(&after, "revenue") - of(&after, "discounts") * (1.0 - night) / night;
            // The service's load is flat, and the jobs' 3,360 arrivals fall by day about as often.
            let by_day_before = of(&before, "revenue") * 16.0 / 24.0 * if tenant == "jobs" { 1.03 } else { 1.0 + 1e-9 };
            prop_assert!(by_day <= by_day_before, "{tenant}: from {by_day_before} to {by_day}");
        }
    }

    #[test]
    fn giving_anything_away_never_raises_revenue(value in 0.0..3.0, offers in [0.0..0.7, 0.0..0.7, 0.0..0.7]) {
        let [night, spot, year] = offers;
        let base = format!("{}; {}; training.jobs.duration=5h", elasticity(value), discounts(offers));
        for (terms, change) in [
            ("", discounts([1.0, spot, year])),
            ("", discounts([night, 1.0, year])),
            (RESERVING, discounts([night, spot, 1.0])),
            ("", "pools.fast.price_per_card_hour=0".to_owned()),
        ] {
            let [(before, after)] = before_and_after(&format!("{base}; {terms}"), &change, ["revenue"]);
            prop_assert!(after <= before, "{change}: from {before} to {after}");
        }
    }

    #[test]
    fn as_a_discount_shrinks_to_nothing_so_does_its_effect(value in 0.0..3.0, leaving in 0.0..0.05, which in 0..3_usize) {
        let base = format!(
            "{}; {RESERVING}; inference.api.reserve={{ tariff='year', cards='best' }}; inference.api.customers=4; \
             inference.api.load=38/s; inference.api.churn.rate={}%/d; training.jobs.response.flexible=50%; \
             training.jobs.response.max_delay=6h; training.jobs.response.delay_cost=1%/h",
            elasticity(value), 100.0 * leaving,
        );
        let mut offers = [0.0; 3];
        offers[which] = 1e-4;
        for (before, after) in before_and_after(&base, &discounts(offers), [WORK[0], WORK[1], "revenue"]) {
            prop_assert!((after / before - 1.0).abs() < 2e-3, "from {before} to {after}");
        }
    }
}
