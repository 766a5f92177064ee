//! The controls that a fleet's scenario gets.

use super::controls::SliderRange::{AboveZero, AtLeast, EitherWay, Money, UpTo};
use super::controls::{Control, Controls, MAX_OF_A_KIND};
use super::lent::{self, pays_by_the_card};
use crate::error::Key;
use crate::scenario::{Policy, Scenario};
use crate::units::{Duration, Quantity};

pub(super) fn of(scenario: &Scenario) -> Vec<Control> {
    let mut controls = Controls::of(scenario.file.to_table(), &scenario.file.business.currency);
    type Fill = fn(&mut Controls, &Scenario);
    let groups: [(_, Fill); 8] = [
        ("Fleet", fleet),
        ("Demand", demand),
        ("Prices", list_prices),
        ("Discounts", discounts),
        ("Assumptions", assumptions),
        ("Over the years", years),
        ("Costs", costs),
        ("Policy", policy),
    ];
    for (group, fill) in groups {
        controls.group = group;
        fill(&mut controls, scenario);
    }
    controls.all
}

/// Each pool's key, and what names its controls.
fn pools(scenario: &Scenario) -> impl Iterator<Item = (Key, impl Fn(&str) -> String)> {
    let pools = &scenario.file.pools;
    pools.keys().take(MAX_OF_A_KIND).map(|name| {
        let after = if pools.len() > 1 { format!(" ({name})") } else { String::new() };
        (Key::of(&["pools", name]), move |words: &str| format!("{words}{after}"))
    })
}

fn fleet(controls: &mut Controls, scenario: &Scenario) {
    for (key, label) in pools(scenario) {
        let nodes = controls.number(&key.and("nodes")).unwrap_or_default();
        // A pool that is yet to be bought starts with none.
        controls.slider(label("Nodes in service"), key.and("nodes"), if nodes > 0.0 { AboveZero } else { UpTo(100.0) });
        controls.slider(label("Spare nodes"), key.and("spare_nodes"), AtLeast((nodes / 5.0).max(4.0)));
    }
}

fn demand(controls: &mut Controls, scenario: &Scenario) {
    controls.lent_slider("All demand", Key::of(&[lent::DEMAND]), "100%", UpTo(200.0));
    let tenants: Vec<_> = scenario.tenants().filter(|entry| !lent::volumes(entry).is_empty()).collect();
    for tenant in tenants.iter().take(MAX_OF_A_KIND).filter(|_| tenants.len() > 1) {
        controls.lent_slider(tenant.name, Key::of(&[lent::DEMAND, tenant.name]), "100%", UpTo(200.0));
    }
}

fn list_prices(controls: &mut Controls, scenario: &Scenario) {
    let file = &scenario.file;
    let priced = file.inference.iter().filter(|(_, service)| service.price.is_some());
    for (name, _) in priced.take(MAX_OF_A_KIND) {
        // Cached input that has no price of its own follows other input.
        for side in ["input", "cached", "output"] {
            let key = Key::of(&["inference", name, "price", &format!("{side}_per_million")]);
            controls.slider(format!("{name}: a million {side} tokens"), key, Money(0.1));
        }
    }
    for (key, label) in pools(scenario).filter(|_| !file.sells_only_tokens()) {
        controls.slider(label("List price per card-hour"), key.and("price_per_card_hour"), Money(1.0));
        controls.slider(label("Competitors' price"), key.and("market_price_per_card_hour"), Money(1.0));
    }
}

fn discounts(controls: &mut Controls, scenario: &Scenario) {
    let file = &scenario.file;
    for (name, tariff) in file.tariffs.iter().take(MAX_OF_A_KIND) {
        let key = Key::of(&["tariffs", name]);
        let part = |list: &str, index: usize| key.and(list).and(&index.to_string()).and("discount");
        if tariff.discount.0 > 0.0 || tariff.windows.is_empty() && tariff.tiers.is_empty() {
            controls.slider(format!("{name}: discount"), key.and("discount"), UpTo(90.0));
        }
        for (index, window) in tariff.windows.iter().take(MAX_OF_A_KIND).enumerate() {
            let label = format!("{name}: discount from {} to {}", window.from, window.to);
            controls.slider(label, part("windows", index), UpTo(90.0));
        }
        for (index, tier) in tariff.tiers.iter().take(MAX_OF_A_KIND).enumerate() {
            let label = format!("{name}: discount above {} card-hours", tier.above_card_hours.0);
            controls.slider(label, part("tiers", index), UpTo(90.0));
        }
    }
    // A scenario that lacks either of the usual tariffs is lent it.
    let payers: Vec<_> = scenario.tenants().filter(pays_by_the_card).collect();
    let lacks = |name: &str| !payers.is_empty() && !file.tariffs.contains_key(name);
    if lacks(lent::NIGHT_TARIFF) && payers.iter().all(|entry| entry.shared().tariff.is_none()) {
        controls.lent_slider("Discount from 22:00 to 06:00", Key::of(&[lent::NIGHT_DISCOUNT]), "0%", UpTo(90.0));
        if file.training.values().any(|tenant| tenant.billed && tenant.response.is_none()) {
            let label = "Training jobs that would wait 12 h for that discount (assumed)";
            controls.lent_slider(label, Key::of(&[lent::FLEXIBLE_SHARE]), "0%", UpTo(100.0));
        }
    }
    if lacks(lent::RESERVED_TARIFF) && payers.iter().all(|entry| entry.shared().reserve.is_none()) {
        controls.lent_slider("Discount on reserved cards", Key::of(&[lent::RESERVED_DISCOUNT]), "0%", UpTo(90.0));
    }
}

fn assumptions(controls: &mut Controls, scenario: &Scenario) {
    if scenario.tenants().any(|tenant| lent::reference_price(scenario, &tenant).is_some()) {
        let label = "Elasticity: % of demand lost to a 1% rise in price";
        controls.lent_slider(label, Key::of(&[lent::ELASTICITY]), 0.0, UpTo(3.0));
    }
    for tenant in scenario.tenants().take(MAX_OF_A_KIND) {
        for (words, table, name, range) in [
            ("elasticity", "response", "elasticity", UpTo(3.0)),
            ("jobs that may be put off", "response", "flexible", UpTo(100.0)),
            ("jobs that would take spot", "response", "interruptible", UpTo(100.0)),
            ("customers who leave", "churn", "rate", AtLeast(10.0)),
        ] {
            controls.slider(format!("{}: {words}", tenant.name), tenant.key().and(table).and(name), range);
        }
    }
    if scenario.market_scale().is_some() {
        let label = "Premium over competitors that customers bear";
        controls.slider_or(label, Key::of(&["market", "tolerated_premium"]), "0%", UpTo(100.0));
    }
    controls.slider("Error of the demand forecast", Key::of(&["run", "forecast_error"]), UpTo(50.0));
    for (key, label) in pools(scenario) {
        controls.slider(label("Time between a node's failures"), key.and("failures").and("mtbf"), AboveZero);
    }
}

fn years(controls: &mut Controls, scenario: &Scenario) {
    let Some(period) = scenario.planning_period() else { return };
    let year_s = Duration::from_text("1y").map_or(1.0, Quantity::value);
    let years = format!("{}y", (Duration(period).value() / year_s * 100.0).round() / 100.0);
    controls.slider_or("Planning period", Key::of(&["business", "planning_period"]), years, AboveZero);
    let pools_of = |has_market: bool| {
        let has_own = scenario.file.pools.values().map(|pool| pool.market.is_some());
        pools(scenario).zip(has_own).filter(move |(_, has_own)| *has_own == has_market).map(|(pool, _)| pool)
    };
    if pools_of(false).next().is_some() {
        controls.slider_or("Change in market prices", Key::of(&["market", "price_change"]), "0%/y", EitherWay(50.0));
    }
    for (key, label) in pools_of(true) {
        controls.slider(label("Change in market prices"), key.and("market").and("price_change"), EitherWay(50.0));
    }
    controls.slider_or("Uncertainty of prices a year ahead", Key::of(&["market", "volatility"]), "0%", UpTo(60.0));
    if scenario.tenants().any(|tenant| lent::can_grow(&tenant)) {
        controls.lent_slider("Growth of demand", Key::of(&[lent::GROWTH]), "0%/y", EitherWay(50.0));
    }
    for tenant in scenario.tenants().take(MAX_OF_A_KIND) {
        controls.slider(format!("{}: growth", tenant.name), tenant.key().and("growth"), EitherWay(100.0));
    }
    for ((key, label), pool) in pools(scenario).zip(scenario.file.pools.values()) {
        let purchases = pool.purchases.iter().map(|purchase| format!("Nodes delivered at {}", purchase.at));
        let retirements = pool.retirements.iter().map(|retirement| format!("Nodes retired at {}", retirement.at));
        for (list, labels) in [("purchases", purchases.collect::<Vec<_>>()), ("retirements", retirements.collect())] {
            for (index, words) in labels.iter().take(MAX_OF_A_KIND).enumerate() {
                controls.slider(label(words), key.and(list).and(&index.to_string()).and("nodes"), AboveZero);
            }
        }
    }
    controls.slider("Share of purchases on loan", Key::of(&["financing", "debt_share"]), UpTo(100.0));
    controls.slider("Interest on the loan", Key::of(&["financing", "interest"]), AtLeast(25.0));
}

fn costs(controls: &mut Controls, scenario: &Scenario) {
    for (key, label) in pools(scenario) {
        let key = key.and("cost");
        let is_given = |name| controls.number(&key.and(name)).is_some_and(|amount| amount > 0.0);
        let is_bought = is_given("capex_per_node");
        let is_rented = is_given("rent_per_card_hour");
        let draws_power = is_given("power_idle_kw") || is_given("power_peak_kw");
        let sliders = [
            (is_bought, "Capex per node", "capex_per_node", Money(0.0)),
            (is_bought, "Life", "life", AboveZero),
            (is_bought, "Cost of capital", "cost_of_capital", AtLeast(25.0)),
            (draws_power, "Energy per kWh", "energy_per_kwh", Money(0.4)),
            (is_rented || !is_bought, "Rent per card-hour", "rent_per_card_hour", Money(2.0)),
        ];
        for (_, words, name, range) in sliders.into_iter().filter(|&(is_shown, _, _, _)| is_shown) {
            controls.slider(label(words), key.and(name), range);
        }
    }
    controls.slider("Overhead per month", Key::of(&["business", "overhead_per_month"]), Money(2e4));
    for (label, name, range) in
        [("Subsidy per month", "subsidy_per_month", Money(0.0)), ("Margin", "target_margin", UpTo(60.0))]
    {
        let key = Key::of(&["business", name]);
        if controls.number(&key).is_some_and(|amount| amount > 0.0) {
            controls.slider(label, key, range);
        }
    }
}

fn policy(controls: &mut Controls, _: &Scenario) {
    let key = |name| Key::of(&["scheduler", name]);
    controls.menu("Placement", key("placement"), Policy::ALL);
    controls.menu("Queue", key("queue"), ["fifo", "skip", "backfill"]);
    controls.menu("Order", key("order"), ["arrival", "priority", "fair-share", "shortest-first"]);
}
