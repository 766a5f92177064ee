//! Nodes that come and go, and blocks of cards that are sold for a term.

use cardhour::Outline;

use crate::support::{Folder, LOSS_MODEL, STEADY, assert_agrees, assert_exact, erlang_b, figure, run, scenario};

const OWNED: &str = "pools.main.cost={ capex_per_node=120000, life='1y' }";

#[test]
fn refusals_follow_the_nodes_that_are_there() {
    let changes = "pools.main.nodes=4; run.horizon=3000h; pools.main.purchases=[{ at='1000h', nodes=4 }]; \
        pools.main.retirements=[{ at='2000h', nodes=2 }]";
    let result = run(LOSS_MODEL, changes);
    assert_agrees(
        &result,
        "tenants.jobs.refused_share",
        [4, 8, 6].map(|cards| erlang_b(cards, 5.0)).iter().sum::<f64>() / 3.0,
    );
    assert_exact(&result, "capacity.owned", 18_000.0);
    assert_exact(&result, "cost.rent", 36_000.0);
}

#[test]
fn the_ledger_adds_up_as_failing_nodes_and_their_spares_come_and_go() {
    let changes = "pools.main.spare_nodes=2; pools.main.failures={ mtbf='30h', repair='10h' }; \
        pools.main.purchases=[{ at='50h', nodes=3 }, { at='150h', nodes=5 }]; pools.main.retirements=[{ at='100h', nodes=13 }]";
    let result = run(LOSS_MODEL, changes);
    let parts = ["allocated", "stranded", "idle", "spare", "down"]
        .map(|part| figure(&result, &format!("capacity.{part}")).mean);
    assert_exact(&result, "capacity.owned", 50.0 * (10.0 + 13.0 + 0.0 + 5.0));
    assert_exact(&result, "capacity.owned", parts.iter().sum());
    assert!((parts[4] / 1400.0 - 0.25).abs() < 0.03, "only owned nodes count as down: {parts:?}");
}

#[test]
fn retiring_nodes_are_drained_first() {
    let changes = "training.jobs.duration=1h; pools.main.retirements=[{ at='100h', nodes=7 }]";
    assert_exact(&run(LOSS_MODEL, changes), "tenants.jobs.interruptions", 0.0);
}

#[test]
fn the_oldest_nodes_retire_first_and_each_purchase_keeps_its_own_price() {
    let changes = "run.horizon=4mo; pools.main.purchases=[{ at='1mo', nodes=1, capex_per_node=240000 }]; \
        pools.main.retirements=[{ at='2mo', nodes=1 }]";
    assert_exact(&run(STEADY, &format!("{OWNED}; {changes}")), "cost.capital", 2.0 * 10_000.0 + 3.0 * 20_000.0);
}

#[test]
fn an_ended_life_is_replaced_kept_or_retired() {
    for (end_of_life, capital, months_owned) in
        [("replace", 180_000.0, 18.0), ("keep", 120_000.0, 18.0), ("retire", 120_000.0, 12.0)]
    {
        let result = run(STEADY, &format!("{OWNED}; run.horizon=18mo; pools.main.cost.end_of_life={end_of_life}"));
        assert_exact(&result, "cost.capital", capital);
        assert_exact(&result, "capacity.owned", months_owned * 730.0 * 8.0);
    }
}

#[test]
fn rented_nodes_join_an_owned_pool_for_their_term() {
    let rented = "pools.main.purchases=[{ at='2027-01-14', nodes=2, rent_per_card_hour=3, term='10d' }]";
    let result = run(STEADY, &format!("{OWNED}; {rented}"));
    assert_exact(&result, "cost.rent", 16.0 * 240.0 * 3.0);
    assert_exact(&result, "cost.capital", 20_000.0);
}

#[test]
fn a_pool_with_no_nodes_wins_no_work_by_its_price() {
    let changes = "pools.main.nodes=40; pools.main.price_per_card_hour=2; \
        training.jobs.response={ reference_price_per_card_hour=2, elasticity=1 }; \
        pools.new={ card='b200-180gb', nodes=0, cards_per_node=1, price_per_card_hour=1, purchases=[{ at='100h', nodes=40 }] }";
    let result = run(LOSS_MODEL, changes);
    assert_agrees(&result, "tenants.jobs.arrived", 100.0 * 5.0 + 100.0 * 10.0);
    assert_exact(&result, "tenants.jobs.refused_share", 0.0);
}

#[test]
fn reserved_cards_are_not_billed_once_their_nodes_have_gone() {
    let changes = "tariffs.year={ term='1y' }; inference.api.reserve={ tariff='year', cards=8 }; \
        pools.main.retirements=[{ at='1mo', nodes=1 }]";
    assert_exact(&run(STEADY, changes), "revenue", 8.0 * 730.0 * 2.0);
}

#[test]
fn a_block_is_billed_for_its_term_used_or_not() {
    let block = "contracts.deal={ cards=4, price_per_card_hour=1.5, from='10d', term='20d', used='50%' }; run.forecast_error=30%";
    let result = run(STEADY, &format!("{block}; inference.api.replicas=1"));
    assert_exact(&result, "tenants.deal.revenue", 4.0 * 480.0 * 1.5);
    assert_exact(&result, "tenants.deal.allocated", 2.0 * 480.0);
    assert_exact(&result, "tenants.deal.availability", 1.0);
}

#[test]
fn a_block_earns_credits_and_needs_no_list_price_or_other_tenant() {
    let text = "format = 1\nrun = { horizon = '1mo', replications = 2 }\n\
        tariffs.assured.sla = [{ below = '99%', credit = '10%' }]\n\
        pools.main = { card = 'h100-80gb', nodes = 1, cards_per_node = 8, maintenance = { every = '1mo', takes = '73h', first = '1d' } }\n\
        contracts.deal = { cards = 8, price_per_card_hour = 2, term = '1y', tariff = 'assured' }";
    let result = run(text, "");
    assert_exact(&result, "tenants.deal.availability", 0.9);
    assert_exact(&result, "credits", 0.1 * 8.0 * 730.0 * 2.0);
}

#[test]
fn changes_that_cannot_happen_are_refused_with_their_date() {
    let folder = Folder::new();
    for (keys, cause) in [
        ("retirements = [{ at = '2028-01-01', nodes = 2 }]", "only 1 nodes on 2028-01-01"),
        (
            "purchases = [{ at = 2027-02-01, nodes = 1 }]\nbusiness.power_limit_kw = 15",
            "on 2027-02-01 the nodes would draw 20 kW",
        ),
        ("purchases = [{ at = 'soon', nodes = 1 }]", "a date with its year first"),
        ("cost.age = '6y'", "outlived"),
        (
            "spare_nodes = 0\ncontracts.big = { cards = 9, price_per_card_hour = 1, from = '1y', term = '1y' }",
            "on 2028-01-04 contracts hold 9",
        ),
    ] {
        let pool = [
            "card = 'h100-80gb'",
            "nodes = 1",
            "cards_per_node = 8",
            "cost.capex_per_node = 1",
            "cost.life = '5y'",
            "cost.power_peak_kw = 10",
            keys,
        ];
        let text: String = pool.iter().map(|line| format!("pools.main.{line}\n")).collect();
        folder.write("s.toml", &format!("format = 1\n{text}training.jobs = {{ arrivals = '1/h', duration = '1h' }}"));
        let error = folder.error("check s.toml");
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn other_commands_take_an_empty_pool() {
    let folder = Folder::new();
    folder.output("init refresh");
    assert_eq!(folder.json("pack refresh.toml --replications 2")["nodes"], 128);
    let offered = folder.json("check refresh.toml")["offered_cards"].as_f64().unwrap();
    assert!((700.0..800.0).contains(&offered), "{offered} cards are counted at the speed of the cards that are there");
    let sized = folder.json("size refresh.toml --replications 4 --set run.horizon=3d");
    assert!(
        sized["best"]["result"]["cost"]["total"]["mean"].as_f64() < sized["current"]["cost"]["total"]["mean"].as_f64()
    );
    let none = folder.json("run refresh.toml --replications 2 --set pools.h100.nodes=0");
    assert_eq!(none["tenants"]["labs"]["refused_share"]["mean"], 1.0);
}

#[test]
fn load_is_counted_at_the_mean_speed_of_the_cards() {
    let faster = "pools.fast={ card='h100-80gb', nodes=1, cards_per_node=8 }; pools.main.nodes=3; \
        inference.api.pools=['fast', 'main']; inference.api.speed.fast=2; inference.api.load=40/s";
    let outline = Outline::of(&scenario(STEADY, faster)).unwrap();
    // The fleet serves 8 × 2 + 24 requests a second, which is just what is asked of it.
    assert!((outline.offered_cards - 32.0).abs() < 1e-9, "{}", outline.offered_cards);
}
