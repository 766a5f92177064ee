//! The search over nodes and spares, for the least total cost. It takes it that more nodes never make the service
//! worse, which common random numbers make true of nearly every pair of fleets.

use std::collections::BTreeMap;

use super::Trial;
use super::cost::mean;
use super::fleet::{Fleet, NodePrice};
use super::screening::Reference;
use crate::analysis::figures::{Causes, TenantFigures};
use crate::analysis::{Run, RunResult, Runner};
use crate::error::{Key, Result};
use crate::scenario::compiled::{FailureDomain, SimInput};
use crate::scenario::{Override, Scenario};
use crate::sorting::Sorting;

/// The search gives up at this many times the nodes that it began with.
pub(super) const MAX_GROWTH: u32 = 256;

pub(super) struct Tried {
    pub(super) run: Run,
    pub(super) result: RunResult,
    /// Whether its first replications missed a target so clearly that the rest were not run.
    is_dropped: bool,
}

impl Tried {
    fn is_adequate(&self) -> bool {
        !self.is_dropped && self.result.is_adequate()
    }
}

pub(super) struct Found {
    pub(super) best: Fleet,
    /// The cheapest nodes in service, beside the spares that the scenario has.
    pub(super) with_written_spares: Fleet,
}

pub(super) struct Search<'a> {
    pub(super) runner: &'a Runner,
    pub(super) scenario: &'a Scenario,
    is_fluid: bool,
    /// By pool, from the first fleet that is run.
    pub(super) prices: Vec<NodePrice>,
    /// `None` for a fleet that cannot hold some job, or is past a limit.
    pub(super) tried: BTreeMap<Fleet, Option<Tried>>,
    /// The replications that each fleet has had so far.
    pub(super) begun: BTreeMap<Fleet, Run>,
    /// From a like scenario, to screen fleets against until one of this search is adequate.
    pub(super) outside_reference: Option<Reference>,
}

impl<'a> Search<'a> {
    pub(super) fn new(runner: &'a Runner, scenario: &'a Scenario, is_fluid: bool) -> Self {
        let (tried, begun) = Default::default();
        Self { runner, scenario, is_fluid, prices: Vec::new(), tried, begun, outside_reference: None }
    }

    /// `adequate` is a run of a scenario with the same demand.
    pub(super) fn screening_against(self, adequate: &Run) -> Self {
        Self { outside_reference: Some(Reference { run: adequate.clone(), result: adequate.result() }), ..self }
    }

    pub(super) fn cheapest(&mut self) -> Result<Option<Found>> {
        let Some(with_written_spares) = self.fit_nodes(Fleet::of(self.scenario))? else { return Ok(None) };
        let mut best = with_written_spares.clone();
        for pool in 0..best.nodes.len() {
            let mut misses = 0;
            for spares in self.spare_counts(&best, pool) {
                // A split is of interest if it does with a node less or, having fewer spares, with as many.
                let owned = best.owned(pool) - u32::from(spares >= best.spares[pool]);
                let other = best.with(pool, owned.saturating_sub(spares), spares);
                if spares != best.spares[pool]
                    && let Some(smallest) = self.fewest_up_to(&other, pool)?
                {
                    (best, misses) = (smallest, 0);
                }
                // Each further spare is a node less at work, so once two more have not helped, none will.
                misses += u32::from(spares > best.spares[pool]);
                if misses == 2 {
                    break;
                }
            }
        }
        let best = self.cheapest_of(self.adequate_fleets());
        Ok(Some(Found { best, with_written_spares: self.cheapest_like(&with_written_spares) }))
    }

    /// The fewest nodes with none held back.
    pub(super) fn without_spares(&mut self, fleet: &Fleet) -> Result<Option<Fleet>> {
        let pools = 0..fleet.nodes.len();
        let all_at_work =
            Fleet { nodes: pools.clone().map(|pool| fleet.owned(pool)).collect(), spares: vec![0; pools.len()] };
        let has_adequate = self.adequate_fleets().any(|other| other.spares == all_at_work.spares);
        self.fit_nodes(if has_adequate { self.cheapest_like(&all_at_work) } else { all_at_work })
    }

    /// The cheapest nodes in service, searching from `start` and keeping its spares.
    pub(super) fn fit_nodes(&mut self, start: Fleet) -> Result<Option<Fleet>> {
        let is_guessed = self.outside_reference.is_some() && start.nodes.len() == 1;
        let guess = if is_guessed { self.fewest_with_a_chance(&start, 0, 0)? } else { None };
        let Some(mut fleet) = self.grow(guess.map_or(start.clone(), |nodes| start.with_nodes(0, nodes)))? else {
            return Ok(None);
        };
        let mut pools: Vec<usize> = (0..fleet.nodes.len()).collect();
        let price = |pool: usize| self.prices[pool].of_one_more(fleet.owned(pool));
        pools.sort_descending(|&pool| price(pool));
        loop {
            let before = self.cheapest_like(&fleet);
            for &pool in &pools {
                let smallest = self.shrink(self.cheapest_like(&fleet), pool)?;
                self.add_nodes_that_pay(smallest, pool)?;
            }
            self.trade(&fleet)?;
            fleet = self.cheapest_like(&fleet);
            if fleet == before {
                return Ok(Some(fleet));
            }
        }
    }

    /// Adds to one pool of an adequate fleet for as long as that lowers the cost, as it can where further nodes take
    /// work from a pool that uses more energy, or spare customers the interruptions that they open tickets for.
    pub(super) fn add_nodes_that_pay(&mut self, mut fleet: Fleet, pool: usize) -> Result<()> {
        let support = self.scenario.file.support.as_ref();
        let has_tickets_for_crowding = support
            .is_some_and(|support| support.tickets_per_interruption.0 + support.tickets_per_shortfall_hour.0 > 0.0);
        let mut step = 1;
        loop {
            let tickets =
                if has_tickets_for_crowding { mean(self.result(&fleet).figures.fleet.support.tickets) } else { 0.0 };
            let price = self.prices[pool];
            if price.max_saving_if_added.min(self.energy_of_work(&fleet)) + tickets
                <= price.of_one_more(fleet.owned(pool))
            {
                return Ok(());
            }
            let larger = fleet.with_nodes(pool, fleet.nodes[pool] + step);
            if self.is_adequate(&larger)? && self.total_cost(&larger) < self.total_cost(&fleet) {
                fleet = larger;
                step *= 2;
            } else if step > 1 {
                step /= 2;
            } else {
                return Ok(());
            }
        }
    }

    /// Enlarges every pool, by ever larger steps, until the fleet is adequate.
    fn grow(&mut self, mut start: Fleet) -> Result<Option<Fleet>> {
        let scaled = |start: &Fleet, factor: f64| Fleet {
            nodes: start.nodes.iter().map(|&nodes| (f64::from(nodes) * factor).ceil() as u32).collect(),
            ..start.clone()
        };
        // No fleet that cannot even hold the jobs, or is far below their mean load, is worth running.
        let sim_input = (0..20).find_map(|doublings| {
            let fleet = scaled(&start, f64::from(1 << doublings));
            self.compile(&fleet).ok().map(|(_, sim_input)| (fleet, sim_input))
        });
        let Some((holding, sim_input)) = sim_input else { return self.compile(&start).map(|_| None) };
        let offered: f64 = (0..sim_input.job_classes.len()).map(|request| sim_input.offered_cards(request)).sum();
        let cards: f64 =
            sim_input.pools.iter().map(|pool| f64::from(pool.count_at(0).in_service * pool.cards_per_node)).sum();
        start = scaled(&holding, if offered > 1.25 * cards { offered / cards.max(1.0) } else { 1.0 });
        let mut fleet = start.clone();
        let mut step = 1.0 / 32.0;
        while !self.is_adequate(&fleet)? {
            if step > f64::from(MAX_GROWTH)
                || self.tried(&fleet).is_none_or(|tried| !tried.is_dropped && !is_short_of_room(&tried.result))
            {
                return Ok(None);
            }
            (fleet, step) = (scaled(&start, 1.0 + step), step * 2.0);
        }
        Ok(Some(fleet))
    }

    /// As [`Self::shrink`], for a fleet that may not be adequate itself. It is run in full only if no smaller one will do.
    fn fewest_up_to(&mut self, fleet: &Fleet, pool: usize) -> Result<Option<Fleet>> {
        let has_a_chance = self.may_be_adequate(fleet)?.map_or_else(|| self.is_adequate(fleet), Ok)?;
        let smallest = if has_a_chance { self.shrink(fleet.clone(), pool)? } else { fleet.clone() };
        Ok(self.is_adequate(&smallest)?.then_some(smallest))
    }

    /// Takes from one pool of an adequate fleet all that it can. From the fewest nodes that might do, it goes by ever
    /// larger steps, and then by halves.
    pub(super) fn shrink(&mut self, fleet: Fleet, pool: usize) -> Result<Fleet> {
        let mut enough = fleet.nodes[pool];
        let mut too_few = self.known_too_few(&fleet, pool).min(enough.saturating_sub(1));
        let likely = self.fewest_with_a_chance(&fleet, pool, too_few)?;
        let mut step = if likely.is_some() { 1 } else { self.first_step(&fleet, pool, too_few) };
        let mut goes_down = true;
        if let Some(nodes) = likely.filter(|&nodes| nodes < enough) {
            goes_down = self.is_adequate(&fleet.with_nodes(pool, nodes))?;
            *(if goes_down { &mut enough } else { &mut too_few }) = nodes;
        }
        while enough - too_few > 1 {
            let stride = step.min((enough - too_few) / 2);
            let nodes = if goes_down { enough - stride } else { too_few + stride };
            let is_adequate = self.is_adequate(&fleet.with_nodes(pool, nodes))?;
            *(if is_adequate { &mut enough } else { &mut too_few }) = nodes;
            step = if is_adequate == goes_down { step.saturating_mul(2) } else { u32::MAX };
        }
        Ok(fleet.with_nodes(pool, enough))
    }

    /// How many nodes to take from `fleet` first. Where `too_few` was itself tried, the line is near, and halving is best.
    pub(super) fn first_step(&self, fleet: &Fleet, pool: usize, too_few: u32) -> u32 {
        let is_near_the_line = self.tried.contains_key(&fleet.with_nodes(pool, too_few));
        if is_near_the_line { u32::MAX } else { (fleet.nodes[pool] / 24).max(1) }
    }

    /// The most nodes of `pool` that are known not to be enough beside the rest of `fleet`.
    pub(super) fn known_too_few(&self, fleet: &Fleet, pool: usize) -> u32 {
        let rest = fleet.with_nodes(pool, 0);
        // A fleet that could not be run may have been too large, so it says nothing of smaller ones.
        let failed = self.tried.iter().filter(|(other, tried)| match tried {
            Some(tried) => !tried.is_adequate() && other.covers(&rest),
            None => other.with_nodes(pool, 0) == rest && other.nodes[pool] < fleet.nodes[pool],
        });
        failed.map(|(other, _)| other.nodes[pool]).max().unwrap_or(0)
    }

    /// Rising counts, up to where a further spare would hardly ever be used.
    fn spare_counts(&self, fleet: &Fleet, pool: usize) -> Vec<u32> {
        let sim_input = self.run(fleet).sim_input;
        let Some(outages) = &sim_input.pools[pool].outages else { return Vec::new() };
        let stormy = outages.storms.map_or(1.0, |storms| storms.factor);
        let mean_down = sim_input.pools[pool].down_share(sim_input.horizon) * f64::from(fleet.owned(pool)) * stormy;
        let racks =
            outages.faults.iter().map(|fault| if let FailureDomain::Rack(size) = fault.unit { size } else { 1 });
        let at_once = racks.chain(outages.maintenance.map(|schedule| schedule.at_once)).max().unwrap_or(1);
        let most = ((mean_down + 4.0 * mean_down.sqrt()) as u32 + at_once).min(fleet.owned(pool));
        std::iter::successors(Some(0), |&spares| Some(spares + 1 + spares / 3).filter(|&next| next <= most)).collect()
    }

    pub(super) fn is_adequate(&mut self, fleet: &Fleet) -> Result<bool> {
        if !self.tried.contains_key(fleet) {
            match self.clear_miss(fleet)? {
                Some(run) => self.keep(fleet, Some(run), true),
                None => self.run_in_full(fleet)?,
            }
        }
        Ok(is_adequate(&self.tried[fleet]))
    }

    /// Gives a fleet all its replications, even if it was dropped.
    pub(super) fn run_in_full(&mut self, fleet: &Fleet) -> Result<()> {
        if self.tried(fleet).is_none_or(|tried| tried.is_dropped) {
            let run = self.first_runs(fleet, self.scenario.file.run.replications)?;
            self.keep(fleet, run, false);
        }
        Ok(())
    }

    fn keep(&mut self, fleet: &Fleet, run: Option<Run>, is_dropped: bool) {
        if let Some(run) = run.as_ref().filter(|_| self.prices.is_empty()) {
            self.prices = NodePrice::all(self.scenario, &run.sim_input);
        }
        self.tried.insert(fleet.clone(), run.map(|run| Tried { result: run.result(), run, is_dropped }));
    }

    pub(super) fn compile(&self, fleet: &Fleet) -> Result<(Scenario, SimInput)> {
        let scenario = match *fleet == Fleet::of(self.scenario) {
            true => self.scenario.clone(),
            false => self.scenario.with(&self.overrides(fleet))?,
        };
        let mut sim_input = self.runner.without_stress_runs().window_input(&scenario)?;
        let partitions = sim_input.pools.iter_mut().map(|pool| &mut pool.hardware).chain(&mut sim_input.lent_spares);
        partitions.for_each(|hardware| hardware.is_fluid = self.is_fluid);
        Ok((scenario, sim_input))
    }

    pub(super) fn overrides(&self, fleet: &Fleet) -> Vec<Override> {
        let mut overrides = Vec::new();
        for (index, (name, pool)) in self.scenario.file.pools.iter().enumerate() {
            overrides.push(Override::new(Key::of(&["pools", name, "nodes"]), fleet.nodes[index]));
            if pool.failures.is_some() || pool.maintenance.is_some() || pool.spare_nodes != fleet.spares[index] {
                overrides.push(Override::new(Key::of(&["pools", name, "spare_nodes"]), fleet.spares[index]));
            }
        }
        overrides
    }

    pub(super) fn tried(&self, fleet: &Fleet) -> Option<&Tried> {
        self.tried.get(fleet)?.as_ref()
    }

    pub(super) fn run(&self, adequate: &Fleet) -> Run {
        self.tried(adequate).expect("an adequate fleet has been run").run.clone()
    }

    pub(super) fn trials(&self) -> Vec<Trial> {
        let trial = |(fleet, tried): (&Fleet, &Option<Tried>)| {
            let Tried { run, result, .. } = tried.as_ref()?;
            let totals = &result.figures.fleet;
            Some(Trial {
                set: self.overrides(fleet),
                nodes: (0..fleet.nodes.len()).map(|pool| u64::from(fleet.owned(pool))).sum(),
                is_adequate: is_adequate(tried),
                replications: run.ledgers.len() as u32,
                cost: totals.cost.total,
                break_even: totals.break_even.per_card_hour,
            })
        };
        let mut trials: Vec<Trial> = self.tried.iter().filter_map(trial).collect();
        trials.sort_on(|trial| trial.nodes);
        trials
    }

    /// What the largest fleet that was run still fails at.
    pub(super) fn unmet_at_largest(&self) -> Vec<String> {
        let tenants =
            self.tried.values().flatten().next_back().into_iter().flat_map(|tried| &tried.result.figures.tenants);
        let unmet = tenants.flat_map(|(name, tenant)| {
            tenant.targets.iter().filter(|(_, target)| !target.met).map(move |(figure, _)| format!("{name}.{figure}"))
        });
        let unmet: Vec<String> = unmet.collect();
        let otherwise = if self.scenario.file.run.futures.is_some() { "run.futures" } else { "a steady queue" };
        if unmet.is_empty() { vec![otherwise.to_owned()] } else { unmet }
    }
}

pub(super) fn is_adequate(tried: &Option<Tried>) -> bool {
    tried.as_ref().is_some_and(Tried::is_adequate)
}

/// Whether more nodes could help: someone who is let down has waited or been refused for want of them.
fn is_short_of_room(result: &RunResult) -> bool {
    let for_room = |causes: &Causes| {
        [causes.capacity, causes.fragmentation, causes.behind].iter().flatten().any(|estimate| estimate.mean > 0.0)
    };
    let is_short = |tenant: &TenantFigures| {
        for_room(&tenant.waiting_hours)
            || tenant.jobs.as_ref().is_some_and(|jobs| for_room(&jobs.refused_share_by_cause))
    };
    let mut let_down = result
        .figures
        .tenants
        .values()
        .filter(|tenant| result.targets_met != Some(false) || tenant.targets_met == Some(false));
    let_down.any(is_short)
}
