//! The ranges of a scenario's values, and the keys that need or exclude each other.

mod promises;
mod service;
mod terms;

use super::file::{Cost, Pool, ScenarioFile, Slicing};
use super::tenant::{JobTenant, Shared};
use super::{Scenario, TenantKind};
use crate::error::{Error, Key, Result};
use crate::text::{grouped, suggest};
use crate::units::{Amount, DAY, Duration, MONTH, SECOND, Share, YEAR};

const MOST_CARDS: u64 = 4_194_304;
const MOST_CARDS_PER_NODE: u32 = 128;
/// Sets of pools are the bits of a `u64`.
const MOST_POOLS: usize = 64;
const MOST_TENANTS: usize = 1000;
const MOST_RETRIES: u32 = 100;
pub(crate) const MOST_REPLICATIONS: u32 = 100_000;
const LONGEST_RUN: Duration = Duration(100 * YEAR);

/// Checks the keys of one table.
struct Rules(Key);

impl Rules {
    fn require(&self, holds: bool, key: &str, cause: &str, remedy: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.0.fault(key, cause).help(remedy)) }
    }

    fn between(&self, key: &str, value: impl Into<f64>, least: f64, most: f64) -> Result<()> {
        let value = value.into();
        let shown = |bound: f64| if bound.fract() == 0.0 { grouped(bound) } else { bound.to_string() };
        let remedy = format!("use {} to {}", shown(least), shown(most));
        self.require((least..=most).contains(&value), key, &format!("{value} is out of range"), &remedy)
    }

    fn optional(&self, key: &str, value: Option<Amount>, least: f64, most: f64) -> Result<()> {
        value.map_or(Ok(()), |value| self.between(key, value.0, least, most))
    }

    fn lasts(&self, key: &str, value: Duration, least: Duration, most: Duration) -> Result<()> {
        let remedy = format!("use \"{least}\" to \"{most}\"");
        self.require((least..=most).contains(&value), key, &format!("\"{value}\" is out of range"), &remedy)
    }

    fn share(&self, key: &str, value: Option<Share>, most: f64) -> Result<()> {
        let Some(value) = value else { return Ok(()) };
        self.require(
            value.0 <= most,
            key,
            &format!("{value} is out of range"),
            &format!("use at most \"{}\"", Share(most)),
        )
    }

    /// Refuses each of `keys` that is present, since `other` leaves it with no effect.
    fn exclude(&self, keys: &[(&str, bool)], other: &str) -> Result<()> {
        let cause = format!("this has no effect {other}");
        keys.iter().try_for_each(|&(key, present)| self.require(!present, key, &cause, &format!("remove `{key}`")))
    }

    fn under(&self, key: &str) -> Self {
        Self(self.0.and(key))
    }
}

pub(super) fn check(scenario: &Scenario) -> Result<()> {
    let file = &scenario.file;
    let root = Rules(Key::default());
    check_settings(&root, file)?;
    terms::check_tariffs(&root, file)?;
    promises::check_support(&root.under("support"), file)?;
    for (name, card) in &file.cards {
        card.check(&Key::of(&["cards", name]))?;
    }
    root.require(
        (1..=MOST_POOLS).contains(&file.pools.len()),
        "pools",
        "the number of pools is out of range",
        "give 1 to 64",
    )?;
    let mut cards = 0;
    for (name, pool) in &file.pools {
        let rules = root.under("pools").under(name);
        check_pool(&rules, pool, scenario)?;
        cards += (u64::from(pool.nodes) + u64::from(pool.spare_nodes)) * u64::from(pool.cards_per_node);
        let cause =
            format!("the fleet has {} cards, over the limit of {}", grouped(cards as f64), grouped(MOST_CARDS as f64));
        let culprit = if pool.spare_nodes > pool.nodes { "spare_nodes" } else { "nodes" };
        rules.require(cards <= MOST_CARDS, culprit, &cause, "scale the fleet and its demand down together")?;
    }
    if scenario.tenants().next().is_none() {
        return Err(Error::new("the scenario has no tenant")
            .help("add a [training.NAME], [inference.NAME] or [agents.NAME] table"));
    }
    for (index, tenant) in scenario.tenants().enumerate() {
        let (table, rules) = (root.under(tenant.table), Rules(tenant.key()));
        table.require(
            index < MOST_TENANTS,
            tenant.name,
            "this is past the limit of 1,000 tenants",
            "merge like tenants",
        )?;
        if let Some(twin) = scenario.tenants().take(index).find(|other| other.name == tenant.name) {
            return Err(table
                .0
                .fault(tenant.name, format!("`{}` has the same name", twin.key()))
                .help("rename one of the two tenants"));
        }
        check_shared(&rules, tenant.shared(), file)?;
        terms::check_tenant(&rules, tenant, file)?;
        promises::check_tenant(&rules, tenant)?;
        match tenant.kind {
            TenantKind::Jobs(jobs) => check_jobs(&rules, jobs)?,
            TenantKind::Service(service) => service::check_service(&rules, service, file)?,
        }
    }
    Ok(())
}

fn check_settings(root: &Rules, file: &ScenarioFile) -> Result<()> {
    let run = root.under("run");
    run.lasts("horizon", file.run.horizon, Duration(SECOND), LONGEST_RUN)?;
    run.lasts("warmup", file.run.warmup.unwrap_or_default(), Duration(0), LONGEST_RUN)?;
    run.require(
        file.run.replications >= 2,
        "replications",
        "an interval needs at least two replications",
        "use 2 or more",
    )?;
    run.between("replications", file.run.replications, 2.0, MOST_REPLICATIONS.into())?;
    run.share("forecast_error", Some(file.run.forecast_error), 2.0)?;
    root.under("scheduler").lasts(
        "fair_share_half_life",
        file.scheduler.fair_share_half_life,
        Duration(SECOND),
        LONGEST_RUN,
    )?;
    let business = root.under("business");
    business.share("target_margin", Some(file.business.target_margin), 0.99)?;
    business.require(
        file.business.currency.chars().count() <= 8,
        "currency",
        "this is too long",
        "use a symbol such as \"€\" or \"CHF \"",
    )
}

fn check_pool(rules: &Rules, pool: &Pool, scenario: &Scenario) -> Result<()> {
    rules.require(pool.nodes > 0, "nodes", "a pool needs a node in service", "use 1 or more, or remove the pool")?;
    rules.between("cards_per_node", pool.cards_per_node, 1.0, MOST_CARDS_PER_NODE.into())?;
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
    check_cost(&rules.under("cost"), &pool.cost)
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

fn check_shared(rules: &Rules, tenant: Shared<'_>, file: &ScenarioFile) -> Result<()> {
    let named = tenant
        .pools
        .iter()
        .flatten()
        .map(|pool| ("pools", pool))
        .chain(tenant.speed.keys().map(|pool| ("speed", pool)));
    for (key, pool) in named {
        let hint = suggest(pool, file.pools.keys().map(String::as_str));
        rules.require(file.pools.contains_key(pool), key, &format!("there is no pool `{pool}`"), &hint)?;
    }
    rules.require(
        tenant.pools.as_ref().is_none_or(|pools| !pools.is_empty()),
        "pools",
        "the list is empty",
        "name a pool, or remove the key",
    )?;
    for (pool, speed) in tenant.speed {
        rules.under("speed").between(pool, speed.0, 0.001, 1000.0)?;
    }
    if let Some(swings) = tenant.swings {
        rules.under("swings").share("sd", Some(swings.sd), 3.0)?;
    }
    if let Some(rush) = tenant.quarter_end {
        rules.under("quarter_end").lasts("duration", rush.duration, Duration(0), Duration(90 * DAY))?;
    }
    rules.optional("cpus_per_slice", *tenant.cpus_per_slice, 0.0, 1e4)?;
    rules.optional("host_memory_gb_per_slice", *tenant.host_memory_gb_per_slice, 0.0, 1e4)?;
    rules.optional("fair_share_weight", *tenant.fair_share_weight, 0.001, 1e9)?;
    rules.optional("quota_cards", *tenant.quota_cards, 0.0, 1e9)?;
    rules.optional("guaranteed_cards", *tenant.guaranteed_cards, 0.0, tenant.quota_cards.map_or(1e9, |quota| quota.0))
}

fn check_jobs(rules: &Rules, tenant: &JobTenant) -> Result<()> {
    rules.between("retries", tenant.retries, 0.0, MOST_RETRIES.into())?;
    rules.require(
        tenant.time_limit != Some(Duration(0)),
        "time_limit",
        "no job could run",
        "give a time above zero, or remove the key",
    )?;
    rules.under("target").share(
        "refused_share",
        tenant.target.as_ref().and_then(|target| target.refused_share),
        1.0,
    )?;
    if tenant.trace.is_some() {
        let drawn = [
            ("arrivals", tenant.arrivals.is_some()),
            ("fan_out", tenant.fan_out.is_some()),
            ("duration", tenant.duration.is_some()),
            ("sizes", tenant.sizes.is_some()),
            ("shape", tenant.shape != Default::default()),
            ("swings", tenant.swings.is_some()),
            ("quarter_end", tenant.quarter_end.is_some()),
            ("growth", tenant.growth.is_some()),
        ];
        rules.optional("scale", tenant.scale, 0.0, 1e9)?;
        return rules.exclude(&drawn, "beside a `trace`, which is replayed as it is");
    }
    let of_traces = [
        ("trace_sha256", tenant.trace_sha256.is_some()),
        ("read", tenant.read.is_some()),
        ("scale", tenant.scale.is_some()),
        ("resample", tenant.resample.is_some()),
    ];
    rules.exclude(&of_traces, "without a `trace`")?;
    let missing =
        |key: &str, remedy: &str| Error::new(format!("the key `{key}` is missing")).at(rules.0.clone()).help(remedy);
    if tenant.arrivals.is_none() {
        return Err(missing("arrivals", "add a rate such as arrivals = \"3/h\", or a `trace`"));
    }
    let sizes = tenant.sizes.as_deref().unwrap_or_default();
    if tenant.sizes.is_some() {
        rules.exclude(&[("count", tenant.count.is_some())], "beside `sizes`")?;
        rules.require(
            sizes.iter().any(|size| size.weight.0 > 0.0),
            "sizes",
            "no size has any weight",
            "give one a `weight` above zero",
        )?;
        if sizes.iter().all(|size| size.duration.is_some()) {
            rules.exclude(&[("duration", tenant.duration.is_some())], "when each of `sizes` has its own")?;
        }
    }
    for (index, size) in sizes.iter().enumerate() {
        rules.under("sizes").under(&index.to_string()).between("count", size.count, 1.0, MOST_CARDS as f64)?;
    }
    if tenant.duration.is_none() && (sizes.is_empty() || sizes.iter().any(|size| size.duration.is_none())) {
        return Err(missing("duration", "add one, such as duration = \"3h\""));
    }
    Ok(())
}
