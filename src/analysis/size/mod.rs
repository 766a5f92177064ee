//! The cheapest fleet that meets every target, and what each cause of waste really costs.

mod cost;
mod fleet;
mod safety;
mod screening;
mod search;
mod substitution;

use serde::Serialize;

use super::run::futures::Futures;
use super::run::{Best, Run, RunResult, VERSION, on_fresh_seeds};
use super::{Estimate, Runner, Warning};
use crate::analysis::WarningKind;
use crate::engine::sim::STRESSED_REPLICATION;
use crate::error::{Error, Key, Result};
use crate::scenario::{FORMAT, Override, Scenario};
use crate::text::listed;
use fleet::Fleet;
pub use safety::Safety;
use search::Search;

/// How many nodes the targets need. It serializes as `cardhour size --json` prints it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SizeResult {
    /// The version of the result format.
    pub format: u32,
    /// The release of cardhour.
    pub version: &'static str,
    /// The cheapest fleet that meets every target with no growing queue, if any does.
    pub best: Option<Best>,
    /// What `run.futures` adds to the fleet that meets the targets only on average.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub safety: Option<Safety>,
    /// A run of the fleet as written, unless it is too small to hold some job at all.
    pub current: Option<RunResult>,
    /// The idle card-hours of the fleet as written, split by whether the targets need them.
    pub idle: Option<IdleSplit>,
    /// What removing each cause of waste would really save. Each step comes on top of the last.
    pub savings: Option<Savings>,
    /// Every fleet that the search ran, smallest first.
    pub tried: Vec<Trial>,
    /// About the search. Each result has its own.
    pub warnings: Vec<Warning>,
}

/// Card-hours that add up to `capacity.idle`.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct IdleSplit {
    /// The card-hours that stay idle on the smallest fleet that meets the targets.
    pub headroom: Estimate,
    /// The other idle card-hours.
    pub surplus: Estimate,
}

/// Causes are removed in the order of these fields, and the fleet is sized again after each, so the
/// savings add up. One is `None` if no fleet met the targets at its step or the one before.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Savings {
    /// The saving from keeping only the nodes that the targets need. It is negative if the fleet is too small.
    pub idle: Option<Saving>,
    /// The saving from holding no spares.
    pub spare: Option<Saving>,
    /// The saving if nodes never failed and needed no maintenance.
    pub down: Option<Saving>,
    /// The saving if any free capacity could serve any job.
    pub stranded: Option<Saving>,
}

/// What one step saves, at equal service.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Saving {
    /// The nodes saved.
    pub nodes: i64,
    /// The money saved in the window.
    pub cost: Estimate,
    /// That money, divided by the card-hours that the fleet as written sells.
    pub per_card_hour: Option<f64>,
}

/// One fleet that the search ran.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Trial {
    /// The fleet's nodes and spares, as `--set` takes them. In JSON, an object by dotted key.
    #[serde(serialize_with = "Override::serialize_all")]
    pub set: Vec<Override>,
    /// The nodes owned, in all pools.
    pub nodes: u64,
    /// Whether it met every target with no growing queue.
    pub is_adequate: bool,
    /// The runs that it had. A fleet that clearly misses a target is dropped after its first few.
    pub replications: u32,
    /// The fleet's `cost.total`.
    pub cost: Option<Estimate>,
    /// The fleet's `break_even.per_card_hour`.
    pub break_even: Option<Estimate>,
}

impl Runner {
    /// Finds the cheapest fleet, nodes and spares, that meets every tenant's target.
    pub fn size(&self, scenario: &Scenario) -> Result<SizeResult> {
        self.size_with(scenario, false)
    }

    /// As [`Self::size`], with [`SizeResult::savings`], which takes two more searches.
    pub fn size_with_savings(&self, scenario: &Scenario) -> Result<SizeResult> {
        self.size_with(scenario, true)
    }

    /// The cheapest adequate fleet on the scenario's own seeds, for comparisons at equal service.
    pub(super) fn sized(&self, scenario: &Scenario) -> Result<Option<(Vec<Override>, Run)>> {
        require_target(scenario)?;
        let mut search = Search::new(self, scenario, false);
        search
            .cheapest()?
            .map(|found| Ok((search.overrides(&found.best), self.completed(search.run(&found.best))?)))
            .transpose()
    }

    /// As [`Self::sized`], but quicker, since the spares stay as they are.
    pub(super) fn with_cheapest_nodes(&self, scenario: &Scenario) -> Result<Option<(Vec<Override>, Run)>> {
        let mut search = Search::new(self, scenario, false);
        let fleet = search.fit_nodes(Fleet::of(scenario))?;
        fleet.map(|fleet| Ok((search.overrides(&fleet), self.completed(search.run(&fleet))?))).transpose()
    }

    /// A search looks only at the window's means, so the run that it found has no NPV yet, and no stress run.
    fn completed(&self, run: Run) -> Result<Run> {
        let sim_input = self.sim_input(&run.scenario)?;
        if sim_input.later.as_ref().is_some_and(|later| !later.windows.is_empty()) {
            return self.simulate(&run.scenario, sim_input);
        }
        // Only the replication that carries the stress run needs to be run again.
        let (before, rest) = run.ledgers.split_at(run.ledgers.len().min(STRESSED_REPLICATION as usize));
        let mut first_few = run.scenario.clone();
        first_few.file.run.replications = (before.len() + rest.len().min(1)) as u32;
        let again = self.simulate_after(before, &first_few, sim_input)?;
        let ledgers = again.ledgers.iter().chain(rest.iter().skip(1)).cloned().collect();
        Ok(Run { ledgers, sim_input: again.sim_input, ..run })
    }

    fn size_with(&self, scenario: &Scenario, with_savings: bool) -> Result<SizeResult> {
        require_target(scenario)?;
        let mut search = Search::new(self, scenario, false);
        let written = Fleet::of(scenario);
        let found = search.cheapest()?;
        search.run_in_full(&written)?;
        let current = search.tried(&written).map(|tried| self.completed(tried.run.clone())).transpose()?;
        let mut result = SizeResult {
            format: FORMAT,
            version: VERSION,
            best: None,
            safety: None,
            current: current.as_ref().map(Run::result),
            idle: None,
            savings: None,
            tried: search.trials(),
            warnings: Vec::new(),
        };
        let Some(found) = found else {
            let message = format!(
                "No fleet that was tried meets {}. More nodes would not help, since there was room for all the work. Look for a quota, a limit on replicas, a high `target_utilization`, a noisy neighbour or a slow restart after failures, or loosen the target.",
                listed(search.unmet_at_largest())
            );
            result.warnings.push(Warning::new(WarningKind::OutOfReach, message));
            return Ok(result);
        };
        let reseeded = on_fresh_seeds(&search.run(&found.best).scenario)?;
        let fresh_run = self.run_alone(&reseeded)?;
        let mut fresh = self.result(&fresh_run);
        fresh.figures.futures_met = Some(Futures::of(&fresh_run, &fresh.figures).share_met());
        result.safety = self.safety(&search.run(&found.best))?;
        if !fresh.is_adequate() {
            let mut search = Search::new(self, &reseeded, false);
            let safer = search
                .fit_nodes(found.best.clone())?
                .map(|fleet| listed(search.overrides(&fleet).iter().map(Override::to_string)));
            let remedy = safer
                .map_or("Raise".to_owned(), |set| format!("Those seeds need {set}; take that for safety, or raise"));
            let message = format!(
                "This fleet is borderline: it met the targets in the search, and misses one on fresh seeds. {remedy} `run.replications`."
            );
            result.warnings.push(Warning::new(WarningKind::NotConfirmed, message));
        }
        result.best = Some(Best { set: search.overrides(&found.best), confirmed: fresh.is_adequate(), result: fresh });
        let Some(current) = current else { return Ok(result) };
        let trimmed = search.run(&found.with_written_spares);
        result.idle = split_idle(&current, &trimmed);
        if with_savings {
            let no_spares = search.without_spares(&found.with_written_spares)?.map(|fleet| search.run(&fleet));
            result.savings = Some(self.savings(&current, trimmed, no_spares)?);
        }
        Ok(result)
    }

    fn savings(&self, current: &Run, trimmed: Run, no_spares: Option<Run>) -> Result<Savings> {
        let resize = |from: &Option<Run>, is_fluid: bool| -> Result<Option<Run>> {
            let Some(from) = from else { return Ok(None) };
            let outages = from.scenario.file.pools.iter().flat_map(|(name, pool)| {
                let keys =
                    [pool.failures.as_ref().map(|_| "failures"), pool.maintenance.as_ref().map(|_| "maintenance")];
                keys.into_iter().flatten().map(|key| Override::new(Key::of(&["pools", name, key]), "none"))
            });
            let changes: Vec<Override> = outages.collect();
            let strands = from.ledgers.iter().flat_map(|ledger| &ledger.pools).any(|pool| pool.compute.stranded > 0.0);
            if changes.is_empty() && !(is_fluid && strands) {
                return Ok(Some(from.clone()));
            }
            let scenario = from.scenario.with(&changes)?;
            let mut search = Search::new(self, &scenario, is_fluid).screening_against(from);
            let mut start = Fleet::of(&scenario);
            // Being fluid changes what a fleet costs only if it then does with fewer nodes.
            if let (true, [], &[nodes]) = (is_fluid, &changes[..], &start.nodes[..]) {
                start = start.with_nodes(0, nodes.saturating_sub(1));
                if nodes <= 1 || !search.is_adequate(&start)? {
                    return Ok(Some(from.clone()));
                }
            }
            Ok(search.fit_nodes(start)?.map(|fleet| search.run(&fleet)))
        };
        let no_failures = resize(&no_spares, false)?;
        // A fluid fleet has no neighbours, so no idle time to borrow; but it could always place work as before.
        let fluid = resize(&no_failures, true)?
            .into_iter()
            .chain(no_failures.clone())
            .min_by_key(|run| run.sim_input.owned_nodes());
        let sold = current.figures().fleet.capacity.allocated.map(|estimate| estimate.mean).filter(|&sold| sold > 0.0);
        let saving = |from: Option<&Run>, to: Option<&Run>| {
            let from = from?;
            let to = to?;
            let cost = Estimate::of_difference(&to.samples()["cost.total"], &from.samples()["cost.total"])?;
            Some(Saving {
                nodes: from.sim_input.owned_nodes() - to.sim_input.owned_nodes(),
                cost,
                per_card_hour: sold.map(|sold| cost.mean / sold),
            })
        };
        Ok(Savings {
            idle: saving(Some(current), Some(&trimmed)),
            spare: saving(Some(&trimmed), no_spares.as_ref()),
            down: saving(no_spares.as_ref(), no_failures.as_ref()),
            stranded: saving(no_failures.as_ref(), fluid.as_ref()),
        })
    }
}

pub(super) fn require_target(scenario: &Scenario) -> Result<()> {
    if scenario.has_targets() {
        return Ok(());
    }
    let error = Error::new("no tenant has a `target`, so there is nothing to size the fleet for")
        .help("give one, such as target = { refused_share = \"1%\", p99_wait = \"4h\" } or, for a service, target = { availability = \"99.9%\" }");
    Err(scenario.document.locate(error))
}

fn split_idle(current: &Run, trimmed: &Run) -> Option<IdleSplit> {
    let idle = &current.samples()["capacity.idle"];
    let needed = &trimmed.samples()["capacity.idle"];
    let needed = if Estimate::of(needed)?.mean < Estimate::of(idle)?.mean { needed } else { idle };
    Some(IdleSplit {
        headroom: Estimate::of(needed)?.within(0.0, f64::MAX),
        surplus: Estimate::of_difference(needed, idle)?,
    })
}
