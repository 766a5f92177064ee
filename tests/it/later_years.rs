//! The NPV and the statements cover the planning period, whatever the window.

use cardhour::{RunResult, Runner, Study};

use crate::support::{Folder, LOSS_MODEL, STEADY, assert_exact, figure, run, scenario, warns};

const TWO_YEARS: &str =
    "pools.main.price_per_card_hour=3; pools.main.cost={ capex_per_node=9000, life='2y', cost_of_capital='12%' }";
const OWNED: &str =
    "pools.main.cost={ capex_per_node=120000, residual_per_node=12000, life='3y', cost_of_capital='12%' }";

fn revenues(result: &RunResult) -> Vec<f64> {
    result.years.iter().map(|year| year.revenue.unwrap().mean).collect()
}

#[test]
fn the_npv_does_not_depend_on_the_window() {
    let churn = "training.jobs.customers=40; training.jobs.churn";
    let compared = "pools.main.market.price_change=-30%/y; training.jobs.response={ reference_price_per_card_hour=3, elasticity=1 }; \
        pools.other={ card='a100-80gb', nodes=8, cards_per_node=1, price_per_card_hour=2.5 }";
    let mut misses = Vec::new();
    for changes in [
        "training.jobs.growth=150%/y",
        "training.jobs.growth=-60%/y; training.jobs.arrivals=20/h",
        "training.jobs.drift=10%/mo; training.jobs.arrivals=2/h",
        "pools.main.purchases=[{ at='100d', nodes=4 }]; pools.main.retirements=[{ at='15mo', nodes=9 }]; business.planning_period=2y",
        "market={ price_change='-20%/y', follow='50%' }",
        "contracts.deal={ cards=4, price_per_card_hour=1, from='5mo', term='1y' }",
        &format!("{churn}={{ rate='5%/mo' }}"),
        &format!("{churn}={{ if_refused='30%/mo' }}; training.jobs.arrivals=12/h"),
        &format!(
            "{churn}={{ rate='9%/mo', replaced_after='6mo' }}; tariffs.year.term=1y; training.jobs.reserve={{ tariff='year', cards=4 }}"
        ),
        compared,
    ] {
        let [short, long] =
            ["4w", "2y"].map(|horizon| run(LOSS_MODEL, &format!("{TWO_YEARS}; {changes}; run.horizon={horizon}")));
        let [npv, truth] = [&short, &long].map(|result| figure(result, "lifetime.npv"));
        let allowed = npv.half_width().hypot(truth.half_width()) + 0.01 * revenues(&long).iter().sum::<f64>();
        misses
            .extend(((npv.mean - truth.mean).abs() > allowed).then(|| format!("{changes}: {npv:?} against {truth:?}")));
    }
    assert!(misses.is_empty(), "{misses:#?}");
}

#[test]
fn with_no_age_the_npv_is_the_discounted_sum_of_the_profits() {
    // One life ends within the period, and its replacement and the purchase outlast it.
    let changes = "run.horizon=4y; business.planning_period=4y; business.overhead_per_month=500; market.price_change=-10%/y; \
        pools.main.purchases=[{ at='30mo', nodes=2, capex_per_node=70000 }]";
    let result = run(STEADY, &format!("{OWNED}; {changes}"));
    let profits = result.months.iter().map(|month| month.profit.unwrap().mean / 1.01_f64.powi(month.month as i32));
    assert_exact(&result, "lifetime.npv", profits.sum());
}

#[test]
fn the_cash_flows_sum_to_the_npv() {
    let folder = Folder::new();
    folder.output("init refresh");
    let changes = "--set pools.b200.purchases=[{at=\"200d\",nodes=20}] --set pools.h100.retirements=[{at=\"3y\",nodes=9,resale_per_node=5}]";
    let result = folder.json(&format!("run refresh.toml --replications 3 {changes} --out out"));
    let table = folder.read("out/cash_flow.csv");
    let rows =
        table.lines().skip(1).map(|row| row.split(',').map(|cell| cell.parse().unwrap_or(0.0)).collect::<Vec<f64>>());
    let (discounted, stated) =
        rows.fold((0.0, 0.0), |sums, row| (sums.0 + row[8] / (1.0_f64 + 0.13 / 12.0).powf(row[0]), sums.1 + row[9]));
    let npv = result["lifetime"]["npv"]["mean"].as_f64().unwrap();
    assert!(
        (discounted / npv - 1.0).abs() < 1e-9 && (stated / npv - 1.0).abs() < 1e-9,
        "{discounted}, {stated}, {npv}"
    );
}

#[test]
fn a_sunk_price_counts_in_the_price_to_publish_and_not_in_the_npv() {
    let aged =
        |capex: u32| run(STEADY, &format!("{OWNED}; pools.main.cost.age=1y; pools.main.cost.capex_per_node={capex}"));
    let [cheap, dear] = [20_000, 200_000].map(aged);
    assert_exact(&dear, "lifetime.npv", figure(&cheap, "lifetime.npv").mean);
    assert_exact(&dear, "break_even.sustainable_scale", figure(&dear, "break_even.list_scale").mean);
    let cut_short = "business.planning_period=2mo; pools.main.buying={ every='1y', resale_per_node=50000 }";
    let result = run(STEADY, &format!("{OWNED}; pools.main.cost.age=1y; {cut_short}"));
    assert_exact(&result, "break_even.sustainable_scale", figure(&result, "break_even.list_scale").mean);
}

#[test]
fn a_loan_changes_cash_and_not_the_npv() {
    let loan = |cover: f64| {
        format!("{OWNED}; financing={{ debt_share='75%', interest='12%', term='2y', min_debt_cover={cover} }}")
    };
    let [unfinanced, result] = [OWNED.to_owned(), loan(1.3)].map(|changes| run(STEADY, &changes));
    assert_exact(&result, "lifetime.npv", figure(&unfinanced, "lifetime.npv").mean);
    assert_exact(&unfinanced, "lifetime.peak_funding", 120_000.0);
    assert_exact(&result, "lifetime.peak_funding", 30_000.0);
    let sum = |of: fn(&cardhour::figures::PeriodStatement) -> f64| result.years.iter().map(of).sum::<f64>();
    let payments = 24.0 * 900.0 / (1.0 - 1.01_f64.powi(-24));
    assert!((sum(|year| year.debt_service) - payments).abs() < 1e-6);
    assert!((sum(|year| year.interest) - (payments - 90_000.0)).abs() < 1e-6);
    assert!((sum(|year| year.depreciation) - 108_000.0).abs() < 1e-6);
    let cash = 3.0 * 8760.0 * 8.0 - 108_000.0 - (payments - 90_000.0);
    assert!((result.years[2].cash.unwrap().mean - cash).abs() < 1e-6 && result.years[2].debt_cover.is_none());
    // The cover is 1.38.
    assert_exact(&result, "lifetime.covenant_breach_probability", 0.0);
    assert_exact(&run(STEADY, &loan(1.4)), "lifetime.covenant_breach_probability", 1.0);
}

#[test]
fn each_card_follows_its_own_market_up_or_down() {
    let path = "pools.main.market.path=[{ at='1y', price_per_card_hour=1 }, { at='2y', price_per_card_hour=4 }]";
    let result = run(STEADY, &format!("{OWNED}; market.price_change=-50%/y; {path}"));
    let year = |opening: f64, factor: f64| {
        (0..12).map(|month| 4.0 * 730.0 * opening * factor.powf(f64::from(month) / 12.0)).sum::<f64>()
    };
    for (revenue, truth) in revenues(&result).into_iter().zip([year(2.0, 0.5), year(1.0, 4.0), year(4.0, 1.0)]) {
        assert!((revenue / truth - 1.0).abs() < 1e-9, "{revenue} against {truth}");
    }
}

#[test]
fn the_year_in_which_growth_breaks_a_target_is_named() {
    for horizon in ["1mo", "3y"] {
        let growing = "inference.api.growth=40%/y; inference.api.target.availability=99.9%";
        let result = run(STEADY, &format!("{OWNED}; {growing}; run.horizon={horizon}"));
        let met: Vec<_> = result.years.iter().map(|year| year.targets_met).collect();
        assert_eq!(met, [Some(true), Some(true), Some(false)]);
        assert_eq!(warns(&result.warnings, "later_targets_missed"), horizon == "1mo");
    }
}

#[test]
fn a_study_of_npv_passes_over_a_fleet_that_fails_later() {
    let growing = format!("{OWNED}; inference.api.growth=40%/y; inference.api.target.availability=99.9%");
    let study = Study::of(scenario(STEADY, &growing)).vary("pools.main.nodes=1,2").unwrap();
    let best = |study: Study| {
        let result = Runner::new().study(&study).unwrap();
        result.best_point.or(result.leading_point)
    };
    assert_eq!(best(study.clone().maximize("lifetime.npv")), Some(0));
    assert_eq!(best(study.clone().maximize("lifetime.npv").require("targets_met").unwrap()), Some(1));
    assert_eq!(best(study.clone().show("lifetime.npv")), Some(1));
    assert_eq!(best(study.maximize("profit").require("targets_met").unwrap()), Some(0));
}

#[test]
fn growth_past_all_reason_fills_the_fleet_and_no_more() {
    let result = run(
        LOSS_MODEL,
        &format!("{TWO_YEARS}; business.planning_period=30y; training.jobs.growth=100%/mo; run.replications=2"),
    );
    let last = revenues(&result)[29] / (8.0 * 8760.0 * 3.0);
    assert!((0.85..=1.0).contains(&last), "{last}");
}

#[test]
fn prices_that_never_fall_are_listed_among_what_flatters() {
    assert!(warns(&run(STEADY, OWNED).warnings, "no_market_path"));
    assert!(!warns(&run(STEADY, &format!("{OWNED}; market.price_change=0%/y")).warnings, "no_market_path"));
}

#[test]
fn known_daily_levels_scale_demand_and_the_last_one_holds() {
    let result = run(STEADY, "run.horizon=4d; inference.api.drift=[2, 0.5, 1]");
    assert_exact(&result, "capacity.allocated", (8.0 + 2.0 + 4.0 + 4.0) * 24.0);
}
