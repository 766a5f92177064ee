//! Money, worked by hand.

use crate::support::{LOSS_MODEL, assert_agrees, assert_exact, figure, run};

/// For one month, six of 24 owned cards are held.
const OWNED: &str = r#"format = 1
run = { horizon = "1mo", replications = 2 }
business = { overhead_per_month = 900, subsidy_per_month = 2000, target_margin = "20%" }
inference.chat = { load = "1/s", replica_capacity = "1/s", replicas = 6 }

[pools.main]
card = "h100-80gb"
nodes = 2
spare_nodes = 1
cards_per_node = 8
slicing = "mig"
price_per_card_hour = 3

[pools.main.cost]
capex_per_node = 200000
residual_per_node = 20000
life = "4y"
cost_of_capital = "12%"
power_idle_kw = 2
power_peak_kw = 10
pue = 1.5
energy_per_kwh = 0.1
space_per_node_month = 500
support_per_node_month = 300
"#;

#[test]
fn owned_hardware_costs_its_annuity_and_its_running() {
    let result = run(OWNED, "");
    let discounts: Vec<f64> = (1..=48).map(|month| 1.01_f64.powi(-month)).collect();
    let capital = 3.0 * (200_000.0 - 20_000.0 * discounts[47]) / discounts.iter().sum::<f64>();
    let energy = (3.0 * 2.0 + 6.0 / 8.0 * (10.0 - 2.0)) * 1.5 * 0.1 * 730.0;
    let total = capital + energy + 3.0 * (500.0 + 300.0) + 900.0;
    let sold = 6.0 * 730.0;
    let base = total / (24.0 * 730.0);
    for (path, truth) in [
        ("cost.capital", capital),
        ("cost.energy", energy),
        ("cost.total", total),
        ("profit", 3.0 * sold - total),
        ("loss_probability", 1.0),
        ("break_even.per_card_hour", total / sold),
        ("break_even.list_scale", total / (3.0 * sold)),
        ("break_even.asking_per_card_hour", (total - 2000.0) / 0.8 / sold),
        ("break_even.parts.base", base),
        ("break_even.parts.spare", base * 8.0 / 6.0),
        ("break_even.parts.idle", base * 10.0 / 6.0),
    ] {
        assert_exact(&result, path, truth);
    }
}

#[test]
fn free_capital_depreciates_in_a_straight_line() {
    assert_exact(&run(OWNED, "pools.main.cost.cost_of_capital=0%"), "cost.capital", 3.0 * 180_000.0 / 48.0);
}

#[test]
fn a_slice_is_billed_at_the_larger_of_its_shares() {
    let result = run(OWNED, "inference.chat.profile='1g.20gb'");
    assert_exact(&result, "capacity.allocated", 6.0 * 730.0 / 7.0);
    assert_exact(&result, "revenue", 3.0 * 6.0 * 730.0 / 4.0);
    let price = result.figures.pools["main"].price_list["1g.20gb"].break_even_per_hour.unwrap().mean;
    assert_exact(&result, "cost.total", price * 6.0 * 730.0);
}

#[test]
fn overhead_is_shared_by_the_pools_other_costs() {
    let extra = "pools.extra={ card = 't4', nodes = 4, cards_per_node = 1, cost = { rent_per_card_hour = 1 } }";
    let result = run(LOSS_MODEL, &format!("run.horizon=1mo; business.overhead_per_month=1000; {extra}"));
    assert_exact(&result, "pools.main.cost.overhead", 1000.0 * 16.0 / 20.0);
    assert_exact(&result, "pools.extra.cost.overhead", 1000.0 * 4.0 / 20.0);
}

#[test]
fn a_down_node_draws_no_power_and_still_pays_rent() {
    let power = "pools.main.cost.power_idle_kw=1; pools.main.cost.energy_per_kwh=1";
    let result = run(LOSS_MODEL, &format!("{power}; pools.main.failures={{ mtbf = '3h', repair = '1h' }}"));
    assert_agrees(&result, "cost.energy", 8.0 * 200.0 * 0.75);
    assert_exact(&result, "cost.energy", 8.0 * 200.0 - figure(&result, "capacity.down").mean);
    assert_exact(&result, "cost.rent", 8.0 * 200.0 * 2.0);
}
