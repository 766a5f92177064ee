//! The search for the best rate card, against theory.

use cardhour::{PriceResult, PriceSearch, Runner};

use crate::support::{Folder, STEADY, figure, scenario, warns};

/// A thousand cards of demand at $2, where each card-hour of work costs $1 of energy.
const MONOPOLY: &str = "run.horizon=1d; inference.api.load=1000/s; \
    pools.main={ card='t4', nodes=32, cards_per_node=128, price_per_card_hour=3, cost={ power_peak_kw=128, energy_per_kwh=1 } }; \
    inference.api.response={ reference_price_per_card_hour=2, elasticity=2 }";

fn search(changes: &str, options: impl Fn(PriceSearch) -> cardhour::Result<PriceSearch>) -> PriceResult {
    Runner::new()
        .price(&options(PriceSearch::of(scenario(STEADY, &format!("{MONOPOLY}; {changes}")))).unwrap())
        .unwrap()
}

fn best(result: &PriceResult, key_ending: &str) -> f64 {
    result.settings.iter().find(|setting| setting.key.ends_with(key_ending)).unwrap().best
}

/// Lerner's rule: the best price is e / (e - 1) times the marginal cost.
#[test]
fn the_best_price_is_the_monopoly_markup_from_any_start() {
    for start in ["pools.main.price_per_card_hour=0.3", "", "business.price_scale=8"] {
        let result = search(start, Ok);
        assert!((best(&result, "price_per_card_hour") / 2.0 - 1.0).abs() < 0.03, "{start}: {:?}", result.settings);
        assert!((figure(&result.best.unwrap().result, "profit").mean / 24_000.0 - 1.0).abs() < 0.002, "{start}");
        // Profit is 4,000 (p - 1) / p^2 an hour, and 1% of the revenue is 20.
        let setting = &result.settings[0];
        assert!((setting.safe_from - 1.75).abs() < 0.04 && (setting.safe_to - 2.33).abs() < 0.04, "{setting:?}");
    }
}

#[test]
fn a_discount_that_only_repeats_the_markup_is_dropped_and_one_for_keener_buyers_is_kept() {
    let tariffs = "tariffs.night.windows=[{ from='00:00', to='08:00', discount='40%' }]; inference.api.tariff=night; \
        tariffs.keen.discount=5%; inference.keen={ load='100/s', replica_capacity='1/s', tariff='keen', \
        response={ reference_price_per_card_hour=2, elasticity=4, max_volume=20 } }";
    let result = search(tariffs, Ok);
    let list = best(&result, "price_per_card_hour");
    assert!((list / 2.0 - 1.0).abs() < 0.05 && best(&result, "windows.0.discount") <= 0.04, "{:?}", result.settings);
    let keen = result.rate_card.iter().find(|row| row.tariff == "keen").unwrap().prices["main"];
    assert!((keen / (4.0 / 3.0) - 1.0).abs() < 0.04, "{keen}");
    assert!(result.tariffs["keen"].gain.estimate.mean > 0.0);
}

#[test]
fn a_target_a_requirement_and_a_limit_each_hold_the_price_up() {
    let price = |result: &PriceResult| best(result, "price_per_card_hour");
    // Demand is 512 cards at $2.795.
    let small = search("pools.main.nodes=4; inference.api.target.availability=100%", Ok);
    assert!((2.795..2.86).contains(&price(&small)) && small.best.as_ref().unwrap().confirmed, "{:?}", small.settings);
    assert!(!small.elasticities[0].survives && small.elasticities[1].is_adequate);
    assert!((2.795..2.86).contains(&price(&search("", |search| search.require("utilization <= 12.5%")))));
    assert_eq!(price(&search("", |search| search.limit("pools.main.price_per_card_hour=$2.50.."))), 2.5);
}

#[test]
fn a_fleet_that_is_sized_for_each_price_marks_up_its_rent_too() {
    let rented = "pools.main.cards_per_node=4; pools.main.nodes=20; pools.main.cost={ rent_per_card_hour=1.5 }; \
        inference.api.load=400/s; inference.api.target.availability=100%";
    let result = search(rented, |search| Ok(search.with_sizing()));
    let profit = figure(&result.best.unwrap().result, "profit").mean;
    assert!((profit / (24.0 * 1.5 * 1600.0 / 9.0) - 1.0).abs() < 0.015, "{profit}");
}

#[test]
fn slices_and_tokens_get_prices_of_their_own() {
    let sliced = "pools.main.card=a100-80gb; pools.main.slicing=mig; pools.main.nodes=8; inference.api.load=100/s; \
        inference.small={ profile='1g.10gb', load='700/s', replica_capacity='1/s', \
        response={ reference_price_per_card_hour=2, elasticity=3 } }";
    let result = search(sliced, |search| Ok(search.with_slice_prices()));
    assert!((best(&result, "\"1g.10gb\"") * 7.0 / 1.5 - 1.0).abs() < 0.04, "{:?}", result.settings);

    // A replica makes 0.36 million tokens an hour at half load, for $1.
    let tokens = "inference.api.target_utilization=50%; inference.api.load=500/s; inference.api.tokens={ input=100, output=100 }; \
        inference.api.price={ input_per_million=2, output_per_million=4 }; \
        inference.api.response={ elasticity=2, reference_price={ input_per_million=4, output_per_million=8 } }";
    let list = &search(tokens, Ok).rate_card[0].prices;
    assert!(((list["api input"] + list["api output"]) / 2.0 * 0.36 / 2.0 - 1.0).abs() < 0.04, "{list:?}");
}

#[test]
fn competitors_bound_a_search_that_nothing_else_would() {
    let inelastic = "inference.api.response.elasticity=0.5";
    assert!(warns(&search(inelastic, Ok).warnings, "best_at_edge"));
    let bounded = search(&format!("{inelastic}; pools.main.market_price_per_card_hour=2.5"), Ok);
    assert!((2.5..2.7).contains(&best(&bounded, "price_per_card_hour")) && bounded.warnings.is_empty());
}

#[test]
fn a_search_that_can_have_no_answer_is_refused_with_the_remedy() {
    let folder = Folder::with(STEADY);
    let market = "--set pools.main.market_price_per_card_hour=2";
    for (flags, remedy) in [
        (String::new(), "market_price_per_card_hour"),
        (format!("{market} --set pools.main.price_per_card_hour=none"), "today's list price"),
        (format!("{market} --limit pools.main.price=1..2"), "pools.main.price_per_card_hour"),
        (format!("{market} --limit pools.main.price_per_card_hour=3..2"), "lower end first"),
        (format!("{market} --require utilisation<=0.5"), "utilization"),
        (format!("{market} --size"), "target"),
    ] {
        let error = folder.error(&format!("price s.toml {flags}"));
        assert!(error.contains(remedy), "{flags}: {error}");
    }
    folder.output(&format!("price s.toml {market} --out out"));
    assert!(folder.read("out/rate_card.csv").contains("list,,0,main,2"));
}
