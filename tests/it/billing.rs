//! What each kind of tariff charges.

use cardhour::{Runner, Scenario};

use crate::support::{Folder, STEADY, assert_exact, figure, replay, run, warns};

const PRICED: &str = "pools.main.price_per_card_hour=2";

#[test]
fn a_job_pays_each_hour_at_the_rate_then_in_force() {
    let night = "tariffs.night={ discount='10%', windows=[{ from='22:00', to='06:00', discount='50%' }] }";
    let result = replay(&format!("{PRICED}; {night}"), &[("a", "4,5,1 21,2,2", "tariff = 'night'")]);
    assert_exact(&result, "revenue", 2.0 * (2.0 * 0.5 + 3.0 * 0.9 + 2.0 * (0.9 + 0.5)));
    assert_exact(&result, "tariffs.night.discounts", 18.0 - 13.0);
}

#[test]
fn minimums_and_increments_are_billed_but_hold_no_cards() {
    let tariff = "tariffs.hourly={ minimum='2h', increment='1h' }";
    let result =
        replay(&format!("{PRICED}; {tariff}"), &[("a", "0,0.5,8 1,2.25,1", "tariff = 'hourly'; patience = '0s'")]);
    assert_exact(&result, "revenue", 2.0 * (8.0 * 2.0 + 3.0));
    assert_exact(&result, "capacity.allocated", 6.25);
}

#[test]
fn tiers_start_afresh_for_each_customer_and_month() {
    let tiers = "tariffs.volume.tiers=[{ above_card_hours=1000, discount='50%' }]; inference.api.tariff=volume";
    assert_exact(&run(STEADY, tiers), "revenue", 2.0 * 2.0 * (1000.0 + 1920.0 / 2.0));
    assert_exact(
        &run(STEADY, &format!("{tiers}; inference.api.customers=2")),
        "revenue",
        2.0 * 4.0 * (1000.0 + 460.0 / 2.0),
    );
}

#[test]
fn tiers_give_steady_demand_the_same_price_in_any_window() {
    let tiers = "tariffs.volume.tiers=[{ above_card_hours=1000, discount='50%' }]; inference.api.tariff=volume";
    for horizon in ["1d", "28d", "31d", "45d"] {
        let result = run(STEADY, &format!("{tiers}; run.horizon={horizon}"));
        assert_exact(&result, "tenants.api.paid_per_card_hour", 2.0 * (1000.0 + 1920.0 / 2.0) / 2920.0);
        assert!(!warns(&result.warnings, "partial_month"));
    }
}

#[test]
fn an_unbilled_tenant_bears_cost_and_raises_the_list_price() {
    let result = run(STEADY, "inference.own={ load='1/s', replica_capacity='1/s', replicas=4, billed=false }");
    assert_exact(&result, "break_even.per_card_hour", 0.5);
    assert_exact(&result, "break_even.list_per_card_hour", 1.0);
    assert_exact(&result, "tenants.own.margin", -0.5 * 4.0 * 1460.0);
}

#[test]
fn the_list_price_that_covers_cost_leaves_no_profit() {
    let terms = "tariffs.year={ discount='30%', term='1y' }; market.price_change=-30%/y; \
        inference.api.reserve={ tariff='year', cards=1, remaining='1mo', price_per_card_hour=0.7 }";
    let price = figure(&run(STEADY, terms), "break_even.list_per_card_hour").mean;
    assert_exact(&run(STEADY, &format!("{terms}; pools.main.price_per_card_hour={price}")), "profit", 0.0);
}

#[test]
fn customers_tariffs_tenants_and_months_each_add_up_to_the_revenue() {
    let changes = [
        "run.replications=2",
        "run.horizon=45d",
        "training.labs.response=none",
        "inference.apps.response=none",
        "training.startups.response.elasticity=none",
        "training.startups.churn.if_undercut=none",
    ];
    let scenario = Scenario::load("workloads/cloud.toml", &changes.map(|change| change.parse().unwrap())).unwrap();
    let result = Runner::new().run(&scenario).unwrap();
    assert_eq!(result.customers.len(), 150);
    let figures = &result.figures;
    assert_exact(&result, "revenue", result.customers.iter().map(|customer| customer.bill.unwrap().mean).sum());
    assert_exact(&result, "revenue", figures.tariffs.values().map(|tariff| tariff.revenue.unwrap().mean).sum());
    assert_exact(&result, "revenue", result.months.iter().map(|month| month.revenue.unwrap().mean).sum());
    assert_exact(&result, "profit", result.months.iter().map(|month| month.profit.unwrap().mean).sum());
    assert_exact(&result, "profit", figures.tenants.values().map(|tenant| tenant.deal.margin.unwrap().mean).sum());
}

#[test]
fn terms_that_cannot_work_name_their_key() {
    let folder = Folder::with(&format!("{STEADY}tariffs.year = {{ discount = '30%', term = '1y' }}\n"));
    for (change, cause) in [
        ("inference.api.tariff=yaer", "did you mean `year`"),
        ("inference.api.tariff=year", "is for reservations"),
        ("inference.api.reserve={tariff='year',cards=9}", "which has 8 in service"),
        ("inference.api.response.elasticity=1", "reference_price_per_card_hour"),
        ("inference.api.churn.if_undercut=5%/mo", "market_price_per_card_hour"),
        ("inference.api.churn.rate=5", "has no unit"),
        ("inference.api.customers=5 --set inference.api.replicas=4", "would get none"),
        ("tariffs.year.discount=130%", "tariffs.year.discount"),
        ("tariffs.n.windows=[{from='10pm',to='06:00',discount='5%'}]", "not a time of day"),
    ] {
        let message = folder.error(&format!("run s.toml --set {change}"));
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_tariff_that_nobody_is_on_is_pointed_out() {
    assert!(warns(&run(STEADY, "tariffs.half.discount=50%").warnings, "no_effect"));
    assert!(!warns(&run(STEADY, "tariffs.half.discount=50%; inference.api.tariff=half").warnings, "no_effect"));
}
