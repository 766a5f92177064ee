//! Months, and cash over the hardware's life.

use crate::support::{Folder, STEADY, assert_exact, figure, run};

const OWNED: &str = "pools.main.cost={ capex_per_node=150000, residual_per_node=9000, life='4y', cost_of_capital='12%', \
    space_per_node_month=500, power_peak_kw=4, energy_per_kwh=0.1 }; business.overhead_per_month=300";

#[test]
fn at_the_break_even_the_hardware_earns_exactly_its_cost_of_capital() {
    for horizon in ["7d", "2mo", "5y"] {
        let owned = format!("{OWNED}; run.horizon={horizon}");
        let price = figure(&run(STEADY, &owned), "break_even.per_card_hour").mean;
        let result = run(STEADY, &format!("{owned}; pools.main.price_per_card_hour={price}"));
        assert!(figure(&result, "lifetime.npv").mean.abs() < 1e-6);
        assert_exact(&result, "lifetime.irr", 0.12);
        assert_exact(&result, "lifetime.first_year_price_per_card_hour", price);
    }
}

#[test]
fn payback_is_the_purchase_over_the_monthly_cash() {
    assert_exact(&run(STEADY, OWNED), "lifetime.payback_months", 150_000.0 / (730.0 * (8.0 - 0.2) - 800.0));
    let never = run(STEADY, &format!("{OWNED}; pools.main.price_per_card_hour=0.5"));
    assert_eq!(
        (never.figure("lifetime.payback_months"), figure(&never, "lifetime.payback_probability").mean),
        (None, 0.0)
    );
}

#[test]
fn falling_prices_must_start_higher() {
    let flat = figure(&run(STEADY, OWNED), "break_even.per_card_hour").mean;
    let level = |month: i32| 0.8_f64.powf(f64::from(month) / 12.0);
    let present = |of: &dyn Fn(i32) -> f64| (0..48).map(|month| of(month) / 1.01_f64.powi(month + 1)).sum::<f64>();
    let opening = flat * present(&|_| 1.0) / present(&level);
    let result = run(STEADY, &format!("{OWNED}; market.price_change=-20%/y"));
    assert_exact(&result, "lifetime.zero_npv_scale", opening / 2.0);
    assert_exact(&result, "lifetime.first_year_price_per_card_hour", opening * (0..12).map(level).sum::<f64>() / 12.0);
}

#[test]
fn a_term_holds_its_price_and_its_upfront_part_comes_early() {
    let terms = "market.price_change=-20%/y; tariffs.year={ term='1y', upfront='100%' }; inference.api.reserve={ tariff='year', cards=4 }";
    let costs = -figure(&run(STEADY, &format!("{OWNED}; pools.main.price_per_card_hour=0")), "lifetime.npv").mean;
    let paid: f64 = (0..4).map(|year| 8.0 * 8760.0 * 0.8_f64.powi(year) / 1.01_f64.powi(12 * year)).sum();
    for horizon in ["2mo", "30mo"] {
        assert_exact(&run(STEADY, &format!("{OWNED}; {terms}; run.horizon={horizon}")), "lifetime.npv", paid - costs);
    }
}

#[test]
fn the_months_export_as_a_profit_and_loss() {
    let folder = Folder::with(&format!("{STEADY}market.price_change = '-20%/mo'\n"));
    let result =
        folder.json("run s.toml --set run.horizon=2.5mo --set pools.main.cost.rent_per_card_hour=0.9 --out out");
    let table = folder.read("out/profit_and_loss.csv");
    let profits: Vec<f64> =
        table.lines().skip(1).map(|row| row.split(',').nth(12).unwrap().parse::<f64>().unwrap().round()).collect();
    assert_eq!(profits, [584.0, -584.0, -759.0]);
    assert_eq!(
        (result["worst_month_profit"]["mean"].as_f64().unwrap().round(), &result["losing_month_share"]["mean"]),
        (-584.0, &0.5.into())
    );
}

#[test]
fn a_return_below_minus_100_percent_is_not_clamped() {
    let result = run(STEADY, "pools.main.cost={ capex_per_node=1e6, life='1y' }");
    let monthly = figure(&result, "lifetime.irr").mean / 12.0;
    let present_value: f64 = (1..=12).map(|month| 4.0 * 2.0 * 730.0 / (1.0 + monthly).powi(month)).sum();
    assert!(monthly < -1.0 / 12.0 && (present_value / 1e6 - 1.0).abs() < 1e-6, "{monthly}");
}

#[test]
fn hardware_that_never_brings_cash_in_has_no_rate_of_return() {
    let result = run(STEADY, "pools.main.cost={ capex_per_node=1e6, life='1y', space_per_node_month=1e4 }");
    assert_eq!(result.figure("lifetime.irr"), None);
    assert!(result.warnings.iter().any(|warning| warning.message.contains("lifetime.irr")));
}

#[test]
fn a_fully_contracted_fleet_has_a_lifetime_line() {
    let folder = Folder::with(&format!(
        "{STEADY}tariffs.deal = {{ discount = '20%', term = '5y' }}\nmarket.price_change = '-10%/y'\n"
    ));
    let contracted = "--set inference.api.reserve={tariff='deal',cards=8,remaining='5y'} \
        --set pools.main.cost={capex_per_node=1e5,life='4y'}";
    for market in ["", "--set market=none"] {
        let screen = folder.output(&format!("run s.toml {contracted} {market}"));
        assert!(screen.contains("NPV") && screen.contains("nominal IRR"), "{screen}");
    }
}
