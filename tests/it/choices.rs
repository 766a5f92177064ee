//! What work chooses at its own price: its volume, its pool, a competitor or a term.

use crate::support::{Folder, LOSS_MODEL, STEADY, assert_agrees, assert_exact, figure, run_once, run_pair, warns};

const ROOMY: &str = "pools.main.nodes=400; pools.main.price_per_card_hour=2; run.horizon=240h";
const NIGHT: &str = "tariffs.night.windows=[{ from='00:00', to='08:00', discount='50%' }]";

fn elastic(tenant: &str, elasticity: f64) -> String {
    format!("{tenant}.response={{ reference_price_per_card_hour=2, elasticity={elasticity} }}")
}

#[test]
fn a_night_discount_wins_work_at_night_and_work_that_can_move_there() {
    let jobs = format!(
        "{ROOMY}; {NIGHT}; {}; training.jobs.tariff=night; training.jobs.duration=1s",
        elastic("training.jobs", 1.5)
    );
    let at_night = 0.5_f64.powf(-1.5);
    let result = run_once(LOSS_MODEL, &jobs);
    assert_agrees(&result, "tenants.jobs.arrived", 5.0 * 240.0 * (2.0 + at_night) / 3.0);
    assert_agrees(&result, "tenants.jobs.volume_factor", (2.0 + at_night) / 3.0);
    let result = run_once(
        LOSS_MODEL,
        &format!("{jobs}; training.jobs.response.flexible=100%; training.jobs.response.max_delay=16h"),
    );
    assert_agrees(&result, "tenants.jobs.arrived", 5.0 * 240.0 * at_night);
}

#[test]
fn no_discount_wins_more_than_the_greatest_volume() {
    let free = format!("{ROOMY}; {}; pools.main.price_per_card_hour=0", elastic("training.jobs", 1.0));
    assert_agrees(&run_once(LOSS_MODEL, &free), "tenants.jobs.arrived", 4.0 * 1200.0);
    assert_agrees(
        &run_once(LOSS_MODEL, &format!("{free}; training.jobs.response.max_volume=2")),
        "tenants.jobs.arrived",
        2400.0,
    );
}

#[test]
fn work_that_only_spot_wins_does_not_come_when_there_is_no_room() {
    let spot = "tariffs.spot={ discount='50%', spot=true }; training.jobs.response.spot_tariff=spot";
    let jobs = format!("{ROOMY}; {}; {spot}", elastic("training.jobs", 1.0));
    assert_agrees(&run_once(LOSS_MODEL, &jobs), "tenants.jobs.arrived", 2400.0);
    let full = "inference.hog={ load='400/s', replica_capacity='1/s', priority=1 }";
    assert_agrees(&run_once(LOSS_MODEL, &format!("{jobs}; {full}")), "tenants.jobs.arrived", 1200.0);
}

#[test]
fn a_full_cheap_pool_sends_to_a_dear_one_only_the_work_that_would_pay_its_price() {
    let pools = "pools.main.price_per_card_hour=2; pools.dear={ card='t4', nodes=400, cards_per_node=1, price_per_card_hour=8 }";
    let hog = "inference.hog={ load='8/s', replica_capacity='1/s', priority=1, pools=['main'] }";
    let jobs = run_once(LOSS_MODEL, &format!("{pools}; {hog}; {}; run.horizon=400h", elastic("training.jobs", 1.0)));
    assert_agrees(&jobs, "tenants.jobs.refused_share", 0.75);
    let service = run_once(STEADY, &format!("{pools}; {}; inference.api.load=48/s", elastic("inference.api", 1.0)));
    assert_exact(&service, "tenants.api.allocated", 12.0 * 1460.0);
}

#[test]
fn indifference_moves_work_between_pools_by_degrees() {
    let share_in_dearer = |price: f64| {
        let other = format!("pools.other={{ card='t4', nodes=400, cards_per_node=1, price_per_card_hour={price} }}");
        let result = run_once(LOSS_MODEL, &format!("{ROOMY}; {other}; training.jobs.response.indifference=10%"));
        figure(&result, "pools.other.capacity.allocated").mean / figure(&result, "capacity.allocated").mean
    };
    assert!((share_in_dearer(2.0) - 0.5).abs() < 0.02);
    // The dearer pool wins where 1.05 (1 + u / 10) < 1 + v / 10, for uniform u and v.
    assert!((share_in_dearer(2.1) - 0.125 / 1.05).abs() < 0.02);
    assert_eq!(share_in_dearer(2.2), 0.0);
}

#[test]
fn competitors_take_work_from_a_tenant_that_states_no_response() {
    let market = "market.tolerated_premium=25%; pools.main.market_price_per_card_hour=1.6";
    assert_exact(&run_once(LOSS_MODEL, &format!("{ROOMY}; {market}")), "tenants.jobs.volume_factor", 1.0);
    let result = run_once(LOSS_MODEL, &format!("{ROOMY}; {market}; business.price_scale=1.2"));
    assert_agrees(&result, "tenants.jobs.arrived", 600.0);
    assert!(warns(&result.warnings, "above_market"));
}

#[test]
fn no_least_replica_or_stated_reservation_pays_any_price() {
    for terms in ["min_replicas=4", "replicas=4", "customers=4", "reserve={ tariff='year', cards=4 }"] {
        let dear = "tariffs.year.term=1y; pools.main.market_price_per_card_hour=2; business.price_scale=10";
        assert_exact(&run_once(STEADY, &format!("{dear}; inference.api.{terms}")), "revenue", 0.0);
    }
}

#[test]
fn an_existing_contract_keeps_the_work_that_it_has_paid_for() {
    let contract =
        "tariffs.year={}; inference.api.reserve={ tariff='year', cards=2, remaining='1mo', price_per_card_hour=1 }";
    let result =
        run_once(STEADY, &format!("{contract}; pools.main.market_price_per_card_hour=2; business.price_scale=10"));
    assert_exact(&result, "tenants.api.allocated", 2.0 * 730.0);
    assert_exact(&result, "revenue", 2.0 * 730.0);
}

#[test]
fn a_price_that_ignores_a_falling_market_loses_customers_past_the_window_too() {
    let owned = "pools.main={ card='t4', nodes=1000, cards_per_node=1, price_per_card_hour=2, market_price_per_card_hour=2, \
        cost={ capex_per_node=9000, life='5y' } }; inference.api.load=900/s; market.price_change=-15%/y; market.follow=0%";
    let [short, long] = run_pair(STEADY, owned, "run.horizon=5y").map(|result| figure(&result, "lifetime.npv").mean);
    assert!((short / long - 1.0).abs() < 0.005, "{short} against {long}");
    assert!(short < figure(&run_once(STEADY, &format!("{owned}; market.follow=100%")), "lifetime.npv").mean);
}

#[test]
fn a_customer_who_leaves_pays_for_its_reserved_cards_until_its_term_ends() {
    let term = "tariffs.month={ term='30d' }; inference.api.reserve={ tariff='month', cards=1 }";
    // It leaves at the first daily review.
    let result = run_once(STEADY, &format!("{term}; inference.api.churn.rate=100%/min"));
    assert_exact(&result, "revenue", 2.0 * (30.0 + 3.0) * 24.0);
    assert_exact(&result, "tenants.api.allocated", (30.0 + 3.0) * 24.0);
}

#[test]
fn customers_take_the_term_that_they_expect_to_cost_least() {
    let menu = "tariffs.one={ discount='28%', term='1y' }; tariffs.three={ discount='35%', term='3y' }; \
        inference.api.reserve={ tariffs=['one', 'three'], cards='best' }; run.horizon=1h";
    for (outlook, taken) in [
        ("", "three"),
        ("market.price_change=-40%/y", "one"),
        ("market={ price_change='-40%/y', follow='0%' }", "one"),
        ("inference.api.churn.rate=2%/mo", "one"),
        ("inference.api.churn.rate=10%/mo", "list"),
    ] {
        assert_exact(&run_once(STEADY, &format!("{menu}; {outlook}")), &format!("tariffs.{taken}.card_hours"), 4.0);
    }
}

#[test]
fn token_buyers_answer_prices_windows_and_competitors() {
    let api = "run.horizon=2d; pools.main.nodes=20; inference.api.target_utilization=50%; inference.api.tokens={ input=1000, output=100 }; \
        inference.api.price={ input_per_million=1, output_per_million=10 }; \
        inference.api.response={ elasticity=1, reference_price={ input_per_million=3, output_per_million=10 } }";
    let requests = |changes: &str| {
        figure(&run_once(STEADY, &format!("{api}; {changes}")), "tenants.api.tokens.requests").mean / (4.0 * 172_800.0)
    };
    let market = "inference.api.market_price={ input_per_million=1, output_per_million=10 }; business.price_scale=1.2";
    for (changes, volume) in
        [("", 2.0), (&format!("{NIGHT}; inference.api.tariff=night"), 8.0 / 3.0), (market, 1.0 / 1.2)]
    {
        assert!((requests(changes) / volume - 1.0).abs() < 1e-3, "{changes}: {}", requests(changes));
    }
}

#[test]
fn one_key_scales_all_prices_and_one_all_demand() {
    let folder = Folder::new();
    folder.output("init serving");
    let revenue = |flags: &str| {
        folder.json(&format!("run serving.toml --replications 2 --set run.horizon=1d {flags}"))["revenue"]["mean"]
            .as_f64()
            .unwrap()
    };
    assert!((revenue("--set business.price_scale=1.5") / revenue("") - 1.5).abs() < 1e-9);
    let result = run_once(STEADY, "business.price_scale=1.5; run.demand_scale=2; inference.api.replicas=4");
    assert_exact(&result, "revenue", 8.0 * 3.0 * 1460.0);
    assert_agrees(&run_once(LOSS_MODEL, "run.demand_scale=3"), "tenants.jobs.arrived", 3000.0);
}

#[test]
fn a_trace_answers_prices_row_by_row() {
    let folder = Folder::with(
        "format = 1\nrun.replications = 20\npools.main = { card = 't4', nodes = 50, cards_per_node = 1, price_per_card_hour = 2 }\n\
         tariffs.night.windows = [{ from = '00:00', to = '08:00', discount = '50%' }]\n\
         training.jobs = { trace = 'j.csv', tariff = 'night', response = { reference_price_per_card_hour = 2, elasticity = 1 } }\n",
    );
    folder.write(
        "j.csv",
        &(0..48).fold("submit_h,duration_h,gpus\n".to_owned(), |rows, hour| rows + &format!("{hour},0.5,1\n")),
    );
    assert_eq!(folder.json("run s.toml")["tenants"]["jobs"]["arrived"]["mean"], 32.0 + 2.0 * 16.0);
}
