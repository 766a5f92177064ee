//! Prices against demand that answers them, set beside theory.

use cardhour::{Runner, Study};

use crate::support::{Folder, LOSS_MODEL, STEADY, assert_exact, erlang_b, figure, run, scenario, warns};

/// Forty cards of demand at $2, on a hundred that cost $1.
const ELASTIC: &str = "pools.main={ card='t4', nodes=100, cards_per_node=1, price_per_card_hour=2, cost.rent_per_card_hour=1 }; \
    training.jobs.arrivals=40/h; training.jobs.response.reference_price_per_card_hour=2";

#[test]
fn inelastic_demand_needs_more_than_the_naive_rise() {
    let result = run(LOSS_MODEL, &format!("{ELASTIC}; training.jobs.response.elasticity=0.6"));
    let scale = figure(&result, "break_even.equilibrium_scale");
    let truth = 1.25_f64.powf(1.0 / 0.4);
    assert!((scale.mean - truth).abs() < 2.0 * scale.half_width() && scale.half_width() < 0.03 * truth, "{scale:?}");
    assert!(scale.p05 < scale.low && scale.high < scale.p95);
    assert!(warns(&result.warnings, "no_market_price"));
}

#[test]
fn elastic_demand_covers_cost_only_between_two_prices() {
    let result = run(LOSS_MODEL, &format!("{ELASTIC}; training.jobs.response.elasticity=3"));
    let response = result.price_response.unwrap();
    // At half of list the volume is at its most, 160 cards. Well above, revenue is 0.8 / scale^2 of cost.
    let utilization = 1.6 * (1.0 - erlang_b(100, 160.0));
    assert!((response.covers_from_scale.unwrap() * utilization / 0.5 - 1.0).abs() < 0.01, "{response:?}");
    assert!((response.covers_to_scale.unwrap() / 0.8_f64.sqrt() - 1.0).abs() < 0.01, "{response:?}");
    assert!((0.65..0.76).contains(&response.best_scale), "{response:?}");
}

#[test]
fn where_no_price_covers_cost_it_gives_the_smallest_loss() {
    let result = run(
        LOSS_MODEL,
        &format!("{ELASTIC}; training.jobs.response.elasticity=1; pools.main.market_price_per_card_hour=2"),
    );
    assert_eq!(result.figures.fleet.break_even.equilibrium_scale, Some(None));
    let loss = result.price_response.unwrap().best_profit.unwrap();
    assert!((loss.mean + 20.0 * 200.0).abs() < 2.0 * loss.half_width(), "{loss:?}");
    assert!(warns(&result.warnings, "no_price_covers_cost"));
}

/// Boiteux and Steiner: with a firm peak, the peak bears all of capacity's cost and the off-peak only energy.
/// At an elasticity of 2, a seller marks each up to twice its marginal cost.
#[test]
fn the_best_prices_charge_capacity_to_the_peak_alone() {
    let tenant = |name: &str, load: u32, price: u32, steps: [u8; 2]| {
        let shape: Vec<u8> = (0..24).map(|hour| steps[hour / 12]).collect();
        format!(
            "[inference.{name}]\nload = '{load}/s'\nreplica_capacity = '1/s'\ntarget_utilization = '100%'\nshape = {shape:?}\n\
             tariff = 'two-part'\nresponse = {{ reference_price_per_card_hour = {price}, elasticity = 2 }}\ntarget.availability = '99.99%'\n"
        )
    };
    let text = format!(
        "format = 1\nrun = {{ horizon = '1d', replications = 2 }}\n\
         tariffs.two-part.windows = [{{ from = '00:00', to = '12:00', discount = '0%' }}]\n\
         [pools.main]\ncard = 't4'\nnodes = 100\ncards_per_node = 1\nprice_per_card_hour = 4\n\
         cost = {{ rent_per_card_hour = 0.75, power_peak_kw = 1, energy_per_kwh = 0.5 }}\n{}{}",
        tenant("day", 100, 4, [0, 1]),
        tenant("night", 50, 1, [1, 0])
    );
    let study = Study::of(scenario(&text, "")).at_equal_service().maximize("profit");
    let study = study
        .vary("pools.main.price_per_card_hour=3,4,5")
        .unwrap()
        .vary("tariffs.two-part.windows.0.discount=0%,65%,75%,80%")
        .unwrap();
    let best = Runner::new().study(&study).unwrap().best.unwrap().result;
    assert_exact(&best, "tenants.day.paid_per_card_hour", 2.0 * (0.5 + 0.75 * 2.0));
    assert_exact(&best, "tenants.night.paid_per_card_hour", 2.0 * 0.5);
    assert_exact(&best, "nodes", 200.0);
}

#[test]
fn a_discount_pays_exactly_if_it_retains_what_it_must() {
    for (elasticity, volume, gain) in [(0.0, 4.0, -4.0), (1.0, 8.0, 0.0), (2.0, 16.0, 8.0)] {
        let response = format!("inference.api.response={{ reference_price_per_card_hour=2, elasticity={elasticity} }}");
        let result = run(
            STEADY,
            &format!(
                "pools.main.nodes=2; run.horizon=1h; tariffs.half.discount=50%; inference.api.tariff=half; {response}"
            ),
        );
        assert_exact(&result, "pays_if_retains_share", 0.5);
        let effect = result.discount_effect.unwrap();
        let got = [effect.given_away, effect.won_or_kept, effect.retained_share, effect.profit_gain]
            .map(|estimate| estimate.unwrap().mean);
        assert_eq!(got, [4.0, volume - 4.0, 1.0 - 4.0 / volume, gain]);
    }
}

#[test]
fn without_churn_or_a_falling_market_a_reserved_discount_only_loses() {
    let gain = |risks: &str| {
        let term = "tariffs.year={ discount='10%', term='1y' }; inference.api.reserve={ tariff='year', cards=4 }";
        let result =
            run(STEADY, &format!("run.horizon=1y; run.replications=20; inference.api.customers=4; {term}; {risks}"));
        result.discount_effect.unwrap().profit_gain.unwrap()
    };
    assert!((gain("").mean + 0.1 * 8.0 * 8760.0).abs() < 1e-6);
    let falling: f64 = (0..12).map(|month| 0.9 - 0.6_f64.powf(f64::from(month) / 12.0)).sum();
    assert!((gain("market.price_change=-40%/y").mean - falling * 8.0 * 730.0).abs() < 1e-6);
    assert!(gain("inference.api.churn.rate=10%/mo").low > 0.0);
}

#[test]
fn a_search_over_prices_stops_at_the_market_or_says_that_it_has_none() {
    let folder = Folder::with(STEADY);
    let search = "study s.toml --vary pools.main.price_per_card_hour=1,2,3 --maximize profit";
    assert!(folder.output(search).contains("needs a market price"));
    let bounded = folder.json(&format!("{search} --set pools.main.market_price_per_card_hour=2.5"));
    assert_eq!(bounded["best"]["set"]["pools.main.price_per_card_hour"], 2);
}

#[test]
fn a_cheap_old_contract_brings_no_demand_at_todays_prices() {
    let contract =
        "tariffs.year={}; inference.api.reserve={ tariff='year', cards=4, remaining='1y', price_per_card_hour=1 }";
    let response = "inference.api.response={ reference_price_per_card_hour=2, elasticity=1 }";
    let result = run(STEADY, &format!("{contract}; {response}; pools.main.price_per_card_hour=200"));
    assert_exact(&result, "revenue", 4.0 * 1460.0);
}
