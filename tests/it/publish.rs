//! The price to publish, and what a screen leads with.

use crate::support::{Folder, LOSS_MODEL, STEADY, assert_exact, erlang_b, figure, run, run_once};

const ELASTIC: &str = "pools.main={ card='t4', nodes=64, cards_per_node=1, price_per_card_hour=2, cost.rent_per_card_hour=0.5 }; \
    scheduler.placement=first-fit; training.jobs.arrivals=40/h; training.jobs.target.refused_share=1%; \
    training.jobs.response={ reference_price_per_card_hour=2, elasticity=0.5 }";
const OWNED: &str =
    "pools.main.cost={ capex_per_node=7000, life='4y', cost_of_capital='12%' }; market.price_change=-20%/y";

#[test]
fn a_target_sets_the_price_where_a_lower_one_would_draw_too_much_work() {
    let result = run(LOSS_MODEL, ELASTIC);
    let most_load =
        (4000..6400).map(|load| f64::from(load) / 100.0).take_while(|&load| erlang_b(64, load) <= 0.01).last().unwrap();
    let scale = figure(&result, "break_even.sustainable_scale");
    assert!((scale.mean / (40.0 / most_load).powi(2) - 1.0).abs() < 0.04, "{scale:?}");
    assert!(result.price_to_publish.unwrap().is_set_by_service);
}

#[test]
fn typing_the_price_to_publish_earns_the_cost_of_capital_with_the_targets_met() {
    for capex in [7000, 25_000] {
        let base = format!("{ELASTIC}; {OWNED}; pools.main.cost.capex_per_node={capex}");
        let published = run(LOSS_MODEL, &base).price_to_publish.unwrap();
        let typed = run_once(
            LOSS_MODEL,
            &format!("{base}; pools.main.price_per_card_hour={:.2}", published.per_card_hour["main"].mean),
        );
        let npv = figure(&typed, "lifetime.npv");
        assert!(typed.targets_met == Some(true) && npv.high >= 0.0, "{npv:?}");
        assert_eq!(published.is_set_by_service, capex == 7000);
        assert!(published.is_set_by_service || npv.low <= 0.0, "{npv:?}");
    }
}

#[test]
fn with_fixed_demand_it_is_the_price_of_zero_npv_whether_or_not_there_is_a_list_price() {
    let priced = run(STEADY, OWNED);
    let scale = figure(&priced, "lifetime.zero_npv_scale").mean;
    assert_exact(&priced, "break_even.sustainable_scale", scale);
    let unpriced = run(STEADY, &format!("{OWNED}; pools.main.price_per_card_hour=none")).price_to_publish.unwrap();
    assert!((unpriced.per_card_hour["main"].mean / (2.0 * scale) - 1.0).abs() < 1e-9);
}

#[test]
fn where_there_is_none_it_says_why() {
    for (changes, reason) in [
        ("training.jobs.response=none; pools.main.nodes=40", "misses a target at any price"),
        ("pools.main.cost.rent_per_card_hour=2; pools.main.market_price_per_card_hour=2", "a loss at every price"),
        (
            "pools.main.nodes=20; pools.main.cost.rent_per_card_hour=2; training.jobs.response.elasticity=4",
            "too much work",
        ),
    ] {
        let result = run(LOSS_MODEL, &format!("{ELASTIC}; run.replications=4; {changes}"));
        assert_eq!(result.figures.fleet.break_even.sustainable_scale, Some(None), "{changes}");
        let given = result.price_to_publish.unwrap().reason.unwrap();
        assert!(given.contains(reason), "{changes}: {given}");
    }
}

#[test]
fn a_comparison_and_a_grid_say_what_is_made_and_whether_that_is_real() {
    let folder = Folder::with(STEADY);
    let screen = folder.output("compare s.toml --variant pools.main.price_per_card_hour=1");
    assert!(screen.contains("$5,840 less profit over 61 d, which is real"), "{screen}");
    let grid = "study s.toml --vary pools.main.price_per_card_hour=1,2,3";
    let points = &folder.json(grid)["points"];
    assert_eq!(
        [0, 1, 2].map(|point| points[point]["difference_from_best"]["mean"].as_f64().unwrap()),
        [-11_680.0, -5840.0, 0.0]
    );
    assert!(folder.output(grid).contains("= 2 gives $5,840 less, which is real"));
}
