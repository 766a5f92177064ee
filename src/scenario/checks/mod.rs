//! The ranges of a scenario's values, and the keys that need or exclude each other.

mod drift;
mod pool;
mod promises;
mod rules;
mod service;
mod tenant;
mod terms;
mod years;

use super::{Scenario, ScenarioFile, TenantKind};
use crate::error::{Error, Key, Result};
use crate::text::grouped;
use crate::units::{Duration, Percentile, SECOND, YEAR};
use rules::Rules;
pub(super) use years::check_calendar;

const MAX_CARDS: u64 = 4_194_304;
/// Sets of pools are the bits of a `u64`.
const MAX_POOLS: usize = 64;
const MAX_PERCENTILES: usize = 100;
const MAX_TENANTS: usize = 1000;
pub(crate) const MAX_REPLICATIONS: u32 = 100_000;
const LONGEST_RUN: Duration = Duration(100 * YEAR);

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
        (1..=MAX_POOLS).contains(&file.pools.len()),
        "pools",
        "the number of pools is out of range",
        "give 1 to 64",
    )?;
    let mut cards = 0;
    for (name, pool) in &file.pools {
        let rules = root.under("pools").under(name);
        pool::check_pool(&rules, pool, scenario)?;
        cards += (u64::from(pool.nodes) + u64::from(pool.spare_nodes)) * u64::from(pool.cards_per_node);
        let cause =
            format!("the fleet has {} cards, over the limit of {}", grouped(cards as f64), grouped(MAX_CARDS as f64));
        let culprit = if pool.spare_nodes > pool.nodes { "spare_nodes" } else { "nodes" };
        rules.require(cards <= MAX_CARDS, culprit, &cause, "scale the fleet and its demand down together")?;
    }
    years::check_business(&root, scenario)?;
    if scenario.tenants().next().is_none() && file.contracts.is_empty() {
        return Err(Error::new("the scenario has no tenant")
            .help("add a [training.NAME], [inference.NAME] or [agents.NAME] table"));
    }
    for (index, tenant) in scenario.tenants().enumerate() {
        let table = root.under(tenant.table);
        let rules = Rules(tenant.key());
        table.require(
            index < MAX_TENANTS,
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
        tenant::check_shared(&rules, tenant.shared(), file)?;
        drift::check_drift(&rules, tenant)?;
        terms::check_tenant(&rules, tenant, file)?;
        promises::check_tenant(&rules, tenant)?;
        match tenant.kind {
            TenantKind::Jobs(jobs) => tenant::check_jobs(&rules, jobs)?,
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
        "at least two runs are needed to measure simulation noise",
        "use 2 or more",
    )?;
    run.between("replications", file.run.replications, 2.0, MAX_REPLICATIONS.into())?;
    run.share("forecast_error", Some(file.run.forecast_error), 2.0)?;
    run.share("futures", file.run.futures, 0.999)?;
    let needed = file.run.futures.map_or(0.0, |share| (share.0 / (1.0 - share.0) - 1e-9).ceil());
    let cause = format!("{} replications are too few to show so large a share", file.run.replications);
    let remedy = format!("use at least {needed} replications, and better {}", 5.0 * (needed + 1.0));
    run.require(f64::from(file.run.replications) >= needed, "futures", &cause, &remedy)?;
    run.require(
        file.run.wait_percentiles.len() <= MAX_PERCENTILES,
        "wait_percentiles",
        "the list is too long",
        &format!("give at most {MAX_PERCENTILES}"),
    )?;
    for &share in &file.run.wait_percentiles {
        let remedy = "give shares between 0% and 100% with at most four decimals, as in [\"50%\", \"99.9%\"]";
        let cause = format!("{share} is not a percentile that can be reported");
        run.require(Percentile::new(share).is_some(), "wait_percentiles", &cause, remedy)?;
    }
    run.optional("demand_scale", file.run.demand_scale, 0.0, 1e6)?;
    root.under("scheduler").between("backfill_depth", file.scheduler.backfill_depth, 1.0, 1000.0)?;
    root.under("scheduler").lasts(
        "fair_share_half_life",
        file.scheduler.fair_share_half_life,
        Duration(SECOND),
        LONGEST_RUN,
    )?;
    let business = root.under("business");
    business.optional("price_scale", file.business.price_scale, 0.0, 1e6)?;
    business.share("target_margin", Some(file.business.target_margin), 0.99)?;
    business.require(
        file.business.currency.chars().count() <= 8,
        "currency",
        "this is too long",
        "use a symbol such as \"€\" or \"CHF \"",
    )
}
