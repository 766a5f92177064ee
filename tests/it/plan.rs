//! Plans, against problems whose answers are known.

use std::fmt::Write;

use serde_json::Value;

use crate::support::Folder;

/// One-card nodes, and a service that wants a card for each request a second.
fn plan(folder: &Folder, run: &str, pool: &str, service: &str, more: &str) -> Value {
    let text = format!(
        "format = 1\nrun = {{ {run} }}\npools.main = {{ card = 'h100-80gb', cards_per_node = 1, {pool} }}\n\
         inference.api = {{ replica_capacity = '1/s', {service} }}\n{more}"
    );
    folder.write("s.toml", &text);
    folder.json("plan s.toml --out out")
}

/// Each as its month and its nodes.
fn orders(plan: &Value) -> Vec<(f64, f64)> {
    let each = plan["orders"].as_array().unwrap().iter();
    each.map(|order| (order["month"].as_f64().unwrap(), order["nodes"].as_f64().unwrap())).collect()
}

/// Manne's problem: with e^(rT) - 1 - rT = rF / (cg), the best order is 16.9 nodes.
#[test]
fn a_cost_for_each_order_sets_the_size_of_a_tranche() {
    let folder = Folder::new();
    let mut record = "time,rate\n".to_owned();
    (0..=60).for_each(|month| writeln!(record, "{},{}", month * 730 * 3600, 2 * month + 2).unwrap());
    folder.write("t.csv", &record);
    let cost = "{ capex_per_node = 250000, capex_per_order = 200000, life = '100y', cost_of_capital = '13%' }";
    let pool = format!("nodes = 2, price_per_card_hour = 0, buying.every = '1mo', cost = {cost}");
    let service = "trace = 't.csv', target.availability = '100%'";
    let plan = plan(&folder, "horizon = '5y', replications = 2", &pool, service, "business.planning_period = '5y'");
    let orders = orders(&plan);
    let mean = orders.iter().map(|order| order.1).sum::<f64>() / orders.len() as f64;
    assert!((mean - 16.9).abs() < 1.5 && plan["best"]["confirmed"] == true, "{orders:?}");
}

/// The newsvendor's problem: hold D exp(mL + s sqrt(L) z), where z is the normal quantile of 1 - k.
#[test]
fn one_order_with_a_lead_time_holds_the_newsvendors_quantile() {
    for (cost_over_margin, z) in [(0.2, 0.8416), (0.7, -0.5244)] {
        let pool = format!(
            "nodes = 0, price_per_card_hour = 1, buying = {{ every = '1y', lead_time = '1y' }}, cost.rent_per_card_hour = {cost_over_margin}"
        );
        let service = "load = '60/s', growth = '20%/y', drift = '30%/y'";
        let plan = plan(
            &Folder::new(),
            "horizon = '1d', replications = 600",
            &pool,
            service,
            "business.planning_period = '13mo'",
        );
        let (variance, years) = (0.09_f64.ln_1p(), 12.5 / 12.0);
        let truth = 60.0 * ((1.2_f64.ln() - variance / 2.0) * years + (variance * years).sqrt() * z).exp();
        let orders = orders(&plan);
        assert!(
            orders.len() == 1 && orders[0].0 == 12.0 && (orders[0].1 / truth - 1.0).abs() < 0.05,
            "{orders:?}, {truth}"
        );
    }
}

/// With a rent of p e^(-dt) at utilization u, and a running cost o, retire at ln(up / o) / d.
#[test]
fn a_node_is_retired_when_its_rent_falls_to_its_running_cost() {
    let cost =
        "{ capex_per_node = 9000, age = '1y', life = '9y', cost_of_capital = '10%', space_per_node_month = 2920 }";
    let text = format!(
        "format = 1\nrun = {{ horizon = '1d', replications = 2 }}\nmarket.price_change = '-30%/y'\n\
         pools.main = {{ card = 'h100-80gb', nodes = 1, cards_per_node = 8, price_per_card_hour = 2, buying.every = '1mo', cost = {cost} }}\n\
         inference.api = {{ load = '6/s', replica_capacity = '1/s' }}"
    );
    let orders = orders(&Folder::with(&text).json("plan s.toml"));
    let months = 12.0 * (0.75 * 2.0 / 0.5_f64).ln() / -0.7_f64.ln();
    assert!(orders.len() == 1 && orders[0].1 == -1.0 && (orders[0].0 - months).abs() <= 1.0, "{orders:?}, {months}");
}

const GROWING: &str = "load = '20/s', growth = '60%/y'";
const BOUGHT: &str = "nodes = 20, price_per_card_hour = 2, cost = { capex_per_node = 20000, life = '3y', cost_of_capital = '12%', power_peak_kw = 1 }";

#[test]
fn buying_in_time_beats_both_doing_nothing_and_buying_now_and_its_saved_result_runs() {
    let folder = Folder::new();
    let pool = format!("{BOUGHT}, buying = {{ every = '6mo', lead_time = '4mo' }}");
    let plan = plan(&folder, "horizon = '7d', replications = 2", &pool, GROWING, "");
    assert_eq!(orders(&plan)[0].0, 6.0);
    assert!(
        ["doing_nothing", "buying_now"]
            .iter()
            .all(|&other| plan[other]["gain_of_best"]["mean"].as_f64().unwrap() > 0.0)
    );
    assert!(plan["rule"].is_null(), "nothing is uncertain");
    assert_eq!(folder.json("run out/result.json")["lifetime"]["npv"], plan["best"]["result"]["lifetime"]["npv"]);
}

#[test]
fn a_rule_that_sees_demand_beats_a_fixed_plan() {
    let pool = format!("{BOUGHT}, buying.every = '6mo'");
    let plan = plan(&Folder::new(), "horizon = '7d', replications = 30, forecast_error = '50%'", &pool, GROWING, "");
    let gain = &plan["rule"]["gain_over_best"];
    assert!(gain["is_real"] == true && gain["mean"].as_f64().unwrap() > 0.0, "{}", plan["rule"]);
}

#[test]
fn at_the_limit_on_power_old_cards_make_way_for_faster_ones() {
    let new = "business.power_limit_kw = 20\n[pools.new]\ncard = 'b200-180gb'\nnodes = 0\ncards_per_node = 1\nprice_per_card_hour = 6\n\
        buying.every = '1y'\ncost = { capex_per_node = 60000, life = '3y', cost_of_capital = '12%', power_peak_kw = 1 }";
    let pool = format!("{BOUGHT}, buying = {{ every = '1y', max_nodes = 20 }}").replace("life =", "age = '1y', life =");
    let plan =
        plan(&Folder::new(), "horizon = '7d', replications = 2", &pool, &format!("{GROWING}, speed.new = 3"), new);
    let years = plan["best"]["result"]["years"].as_array().unwrap();
    assert!(years.iter().all(|year| year["nodes"].as_u64().unwrap() <= 20));
    assert!(
        orders(&plan).iter().any(|order| order.1 > 0.0)
            && plan["doing_nothing"]["gain_of_best"]["mean"].as_f64().unwrap() > 0.0
    );
}

#[test]
fn nothing_is_bought_at_a_loss_unless_a_target_needs_it() {
    let pool = format!("{BOUGHT}, buying.every = '1y'").replace("price_per_card_hour = 2", "price_per_card_hour = 0.5");
    let pool = pool.replace("life =", "age = '1y', life =");
    let run = "horizon = '7d', replications = 2";
    assert!(orders(&plan(&Folder::new(), run, &pool, GROWING, "")).is_empty());
    let promised = plan(&Folder::new(), run, &pool, &format!("{GROWING}, target.availability = '100%'"), "");
    assert_eq!(orders(&promised), [(0.0, 12.0), (12.0, 20.0)]);
}

#[test]
fn a_plan_needs_a_pool_with_buying() {
    assert!(Folder::with(crate::support::STEADY).error("plan s.toml").contains("no pool has `buying`"));
}
