//! The keys of a pool, and of its cost.

use super::{LONGEST_RUN, Rules, promises};
use crate::error::Result;
use crate::scenario::pool::Cost;
use crate::scenario::{Pool, Scenario, Slicing};
use crate::units::{Duration, MONTH};

const MAX_CARDS_PER_NODE: u32 = 128;

pub(super) fn check_pool(rules: &Rules, pool: &Pool, scenario: &Scenario) -> Result<()> {
    rules.between("cards_per_node", pool.cards_per_node, 1.0, MAX_CARDS_PER_NODE.into())?;
    rules.require(pool.nodes_per_island != Some(0), "nodes_per_island", "an island needs a node", "use 1 or more")?;
    rules.optional("market_price_per_card_hour", pool.market_price_per_card_hour, 1e-6, 1e9)?;
    rules.optional("cpus_per_node", pool.cpus_per_node, 1.0, 1e5)?;
    rules.optional("host_memory_gb_per_node", pool.host_memory_gb_per_node, 1.0, 1e6)?;
    let card = scenario.card(pool);
    let lacks = |kind: &str| format!("`{}` has no {kind} profiles", pool.card);
    let remedy = "use \"whole\" or \"fraction\", or another card; `cardhour cards` shows what each offers";
    rules.require(pool.slicing != Slicing::Mig || card.mig.is_some(), "slicing", &lacks("MIG"), remedy)?;
    rules.require(pool.slicing != Slicing::Vgpu || card.vgpu.is_some(), "slicing", &lacks("vGPU"), remedy)?;
    let cutting = [("recut", pool.recut.is_some()), ("recut_time", pool.recut_time.is_some())];
    if pool.slicing != Slicing::Mig {
        rules.exclude(&[("layout", pool.layout.is_some()), cutting[0], cutting[1]], "without `slicing = \"mig\"`")?;
    } else if pool.layout.is_some() {
        rules.exclude(&cutting, "with a fixed `layout`")?;
    }
    let priced = pool.price_per_card_hour.is_some() || pool.price_per_slice_hour.is_empty();
    rules.require(
        priced,
        "price_per_slice_hour",
        "the pool has no list price for its other profiles",
        "add `price_per_card_hour`",
    )?;
    promises::check_pool(rules, pool)?;
    check_cost(&rules.under("cost"), &pool.cost)?;
    super::years::check_pool(rules, pool)
}

fn check_cost(rules: &Rules, cost: &Cost) -> Result<()> {
    let has_life = cost.life.is_some() || cost.capex_per_node.0 == 0.0;
    rules.require(
        has_life,
        "capex_per_node",
        "capex needs a `life` to be spread over",
        "add one, such as life = \"5y\"",
    )?;
    rules.lasts("life", cost.life.unwrap_or(LONGEST_RUN), Duration(MONTH), LONGEST_RUN)?;
    rules.share("cost_of_capital", Some(cost.cost_of_capital), 1.0)?;
    let resale = cost.residual_per_node.0 <= cost.capex_per_node.0;
    rules.require(
        resale,
        "residual_per_node",
        "this is more than `capex_per_node`",
        "give what a node sells for at the end of its life",
    )?;
    let peak = cost.power_peak_kw.is_none_or(|peak| peak.0 >= cost.power_idle_kw.0);
    rules.require(
        peak,
        "power_peak_kw",
        "this is less than `power_idle_kw`",
        "give what a fully allocated node draws",
    )?;
    for (key, power_kw) in [("power_idle_kw", Some(cost.power_idle_kw)), ("power_peak_kw", cost.power_peak_kw)] {
        rules.require(
            power_kw.is_none_or(|kw| kw.0 < 1000.0),
            key,
            "no node draws a megawatt",
            "give kilowatts, not watts",
        )?;
    }
    rules.between("pue", cost.pue.0, 1.0, 10.0)
}
