//! What can be said of a scenario without simulating it: its load against its capacity.

use indexmap::IndexMap;
use serde::Serialize;

use crate::analysis::WarningKind;
use crate::analysis::run::VERSION;
use crate::analysis::{Runner, Warning, warnings};
use crate::error::Result;
use crate::import::TableSummary;
use crate::scenario::compiled::Work;
use crate::scenario::{FORMAT, Input, Scenario, ScenarioFile};
use crate::text::listed;
use crate::units::hours;

/// A valid scenario's offered load and capacity. It serializes as `cardhour check --json` prints it.
///
/// Loads are means over the window, in cards, as if all work ran in the first pool that it may use.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Outline {
    /// The version of the result format.
    pub format: u32,
    /// The release of cardhour.
    pub version: &'static str,
    /// The mean number of cards in service, in all pools.
    pub cards: f64,
    /// The mean cards that tenants would hold if nothing were refused, counted by compute.
    pub offered_cards: f64,
    /// The same load, counted by memory.
    pub offered_memory_cards: f64,
    /// Each pool, by name.
    pub pools: IndexMap<String, PoolOutline>,
    /// Each tenant, by name.
    pub tenants: IndexMap<String, TenantOutline>,
    /// Which inputs were measured, fitted or assumed, and what became of each trace's rows.
    pub inputs: Vec<Input>,
    /// How each trace was read, by the key of the table that names it.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) understood: IndexMap<String, TableSummary>,
    /// The warnings that need no simulation.
    pub warnings: Vec<Warning>,
    #[serde(serialize_with = "crate::analysis::run::paths::via_json")]
    pub(crate) scenario: ScenarioFile,
}

/// One pool of an [`Outline`].
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct PoolOutline {
    /// The mean number of its cards in service.
    pub cards: f64,
    /// The load that can run in no other pool, in cards.
    pub captive_cards: f64,
}

/// One tenant of an [`Outline`].
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct TenantOutline {
    /// The tenant's mean load, in cards of compute.
    pub offered_cards: f64,
    /// The tenant's mean load, in cards of memory.
    pub offered_memory_cards: f64,
    /// The jobs expected in the window. It is `None` for an inference service.
    pub jobs: Option<f64>,
}

impl Outline {
    /// Fails where a run of `scenario` would fail to begin.
    pub fn of(scenario: &Scenario) -> Result<Self> {
        let sim_input = Runner::new().sim_input(scenario)?;
        let mut tenants = vec![TenantOutline::default(); sim_input.tenants.len()];
        let mut captive = vec![(0.0, 0.0); sim_input.pools.len()];
        for (index, job_class) in sim_input.job_classes.iter().enumerate() {
            let compute = sim_input.offered_cards(index);
            let tenant = &mut tenants[job_class.tenant];
            let memory = sim_input.offered_memory_cards(index);
            tenant.offered_cards += compute;
            tenant.offered_memory_cards += memory;
            if matches!(sim_input.tenants[job_class.tenant].work, Work::Jobs(_)) {
                *tenant.jobs.get_or_insert(0.0) += job_class.starts_per_hour * hours(sim_input.horizon);
            }
            if let [only] = job_class.regular_pool_options().collect::<Vec<_>>()[..] {
                captive[only.pool] = (captive[only.pool].0 + compute, captive[only.pool].1 + memory);
            }
        }
        let pools = sim_input.pools.iter().zip(captive).map(|(pool, (compute, memory))| {
            let cards = pool.mean_cards_in_service(sim_input.horizon);
            (pool.name.clone(), PoolOutline { cards, captive_cards: f64::max(compute, memory) })
        });
        let pools: IndexMap<String, PoolOutline> = pools.collect();
        let mut outline = Self {
            format: FORMAT,
            version: VERSION,
            cards: pools.values().map(|pool| pool.cards).sum(),
            offered_cards: tenants.iter().map(|tenant| tenant.offered_cards).sum(),
            offered_memory_cards: tenants.iter().map(|tenant| tenant.offered_memory_cards).sum(),
            pools,
            tenants: sim_input.tenants.iter().map(|tenant| tenant.name.clone()).zip(tenants).collect(),
            inputs: sim_input.inputs(scenario),
            understood: scenario.table_summaries(),
            warnings: [warnings::of_inputs(scenario, &sim_input), Warning::of_funding(scenario)].concat(),
            scenario: scenario.file.clone(),
        };
        outline.scenario.run.fix_warmup(sim_input.warmup);
        let is_short = outline.offered_cards.max(outline.offered_memory_cards) > outline.cards;
        let short = outline.pools.iter().filter(|(_, pool)| is_short || pool.captive_cards > pool.cards);
        let short: Vec<&String> = short.map(|(name, _)| name).collect();
        if !short.is_empty() {
            let message = format!(
                "More is asked of {} than it holds, so work will be refused or queue without end. Try `cardhour size`.",
                listed(short)
            );
            outline.warnings.insert(0, Warning::new(WarningKind::Overloaded, message));
        }
        Ok(outline)
    }
}
