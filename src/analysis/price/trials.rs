//! Runs rate cards, remembers what each earned, and says which of two is better.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::json;

use super::levers::Lever;
use super::request::PriceSearch;
use crate::analysis::response::Period;
use crate::analysis::run::targets::worst_shortfall;
use crate::analysis::runner::parallel;
use crate::analysis::{Difference, Run, Runner, Sample};
use crate::error::{Key, Result};
use crate::scenario::Override;

/// A rough trial takes this share of the replications, and at least so many.
const ROUGH_SHARE: u32 = 7;
const MIN_ROUGH_REPLICATIONS: u32 = 3;

/// A value for each lever.
pub(super) type Card = Vec<f64>;

/// What one rate card gave.
pub(super) struct Trial {
    pub(super) card: Card,
    /// The fleet that it was given, if the search sizes one.
    pub(super) fleet: Vec<Override>,
    /// By replication: the NPV, or the profit.
    surpluses: Vec<Sample>,
    pub(super) surplus: f64,
    pub(super) revenue: f64,
    pub(super) utilization: f64,
    /// Whether it met every target and requirement.
    is_met: bool,
    /// The logarithm of the factor by which it missed the worst of those. It is negative where there is room to spare.
    pub(super) shortfall: f64,
}

impl Trial {
    /// Nothing, if anything that is sold has no price.
    pub(super) fn of(
        search: &PriceSearch,
        period: Period,
        card: Card,
        fleet: Vec<Override>,
        run: &Run,
    ) -> Option<Self> {
        let earnings = run.earnings(period)?;
        let result = run.result();
        let mut is_met = result.is_adequate();
        let mut shortfall = worst_shortfall(&result);
        if !search.requirements.is_empty() {
            let json = json!(result);
            is_met &= search.requirements.iter().all(|requirement| requirement.is_met(&json));
            shortfall =
                search.requirements.iter().map(|requirement| requirement.shortfall(&json)).fold(shortfall, f64::max);
        }
        Some(Self {
            card,
            fleet,
            surplus: earnings.mean_surplus(),
            revenue: earnings.mean_revenue(),
            surpluses: earnings.surpluses(),
            utilization: result.figures.fleet.utilization.map_or(0.0, |share| share.mean),
            is_met,
            shortfall,
        })
    }

    pub(super) fn is_met(&self) -> bool {
        self.is_met
    }

    /// This one's surplus less that of `other`, on the same random numbers.
    pub(super) fn gain_over(&self, other: &Self) -> Option<Difference> {
        Difference::between(&other.surpluses, &self.surpluses)
    }
}

pub(super) struct Trials<'a> {
    runner: &'a Runner,
    pub(super) search: &'a PriceSearch,
    pub(super) levers: &'a [Lever],
    pub(super) period: Period,
    /// Whether each card gets only the first few replications for now.
    is_rough: bool,
    /// The room that a card must leave under its targets, as a negative shortfall.
    pub(super) required_room: f64,
    /// The fleet that each sizing starts from.
    pub(super) starting_fleet: Vec<Override>,
    /// By replications and by the bits of a card. `None` for a card that could not be run.
    known: HashMap<(u32, Vec<u64>), Option<Arc<Trial>>>,
}

impl<'a> Trials<'a> {
    pub(super) fn new(runner: &'a Runner, search: &'a PriceSearch, levers: &'a [Lever], period: Period) -> Self {
        Self {
            runner,
            search,
            levers,
            period,
            is_rough: false,
            required_room: 0.0,
            starting_fleet: Vec::new(),
            known: HashMap::new(),
        }
    }

    /// Does `work` with the first few replications for each card. Paired with one another, they rank most cards rightly,
    /// but they cannot tell whether a target is met.
    pub(super) fn roughly<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let was_rough = std::mem::replace(&mut self.is_rough, true);
        let outcome = work(self);
        self.is_rough = was_rough;
        outcome
    }

    fn replications(&self) -> u32 {
        let all = self.search.scenario.file.run.replications;
        if self.is_rough { (all / ROUGH_SHARE).max(MIN_ROUGH_REPLICATIONS).min(all) } else { all }
    }

    pub(super) fn cards_tried(&self) -> usize {
        self.known.keys().map(|(_, card)| card).collect::<std::collections::HashSet<_>>().len()
    }

    /// What makes `card` of the scenario.
    pub(super) fn overrides(&self, card: &[f64]) -> Vec<Override> {
        // The levers' prices are whole prices, which no scale must multiply again.
        let scale = self
            .search
            .scenario
            .file
            .business
            .price_scale
            .map(|_| Override::new(Key::of(&["business", "price_scale"]), 1));
        scale
            .into_iter()
            .chain(self.levers.iter().zip(card).flat_map(|(lever, &value)| lever.overrides(value)))
            .collect()
    }

    /// The trials of those `cards` that can be run, in their order.
    pub(super) fn run_all(&mut self, cards: &[Card]) -> Result<Vec<Arc<Trial>>> {
        let replications = self.replications();
        let key = |card: &Card| (replications, card.iter().map(|value| value.to_bits()).collect::<Vec<u64>>());
        let mut new: Vec<&Card> = Vec::new();
        for card in cards {
            if !self.known.contains_key(&key(card)) && !new.contains(&card) {
                new.push(card);
            }
        }
        // A card whose demand is past a limit on work is merely no candidate.
        let trials = parallel::map(&new, |card| self.simulate(card).ok().flatten().map(Arc::new));
        let trials = self.runner.unless_stopped(trials)?;
        self.known.extend(new.into_iter().map(key).zip(trials));
        Ok(cards.iter().filter_map(|card| self.known[&key(card)].clone()).collect())
    }

    pub(super) fn run(&mut self, card: Card) -> Result<Option<Arc<Trial>>> {
        Ok(self.run_all(&[card])?.pop())
    }

    fn simulate(&self, card: &Card) -> Result<Option<Trial>> {
        let mut overrides = [self.overrides(card), self.starting_fleet.clone()].concat();
        overrides.push(Override::new(Key::of(&["run", "replications"]), self.replications()));
        let scenario = self.search.scenario.with(&overrides)?;
        let sized = match self.search.sizes_fleet {
            true => self.runner.with_cheapest_nodes(&scenario)?,
            false => Some((Vec::new(), self.runner.run_alone(&scenario)?)),
        };
        Ok(sized.and_then(|(fleet, run)| Trial::of(self.search, self.period, card.clone(), fleet, &run)))
    }

    pub(super) fn allows(&self, trial: &Trial) -> bool {
        trial.is_met && (self.required_room == 0.0 || trial.shortfall <= -self.required_room)
    }

    /// A card that meets the targets beats one that does not. Of two that earn the same, the plainer is better.
    pub(super) fn is_better(&self, trial: &Trial, than: &Trial) -> bool {
        let plainness = |trial: &Trial| -> f64 {
            -self.levers.iter().zip(&trial.card).map(|(lever, &value)| lever.distance_from_plain(value)).sum::<f64>()
        };
        match (self.allows(trial), self.allows(than)) {
            (is_allowed, is_other_allowed) if is_allowed != is_other_allowed => is_allowed,
            (false, _) if trial.shortfall != than.shortfall => trial.shortfall < than.shortfall,
            _ if (trial.surplus - than.surplus).abs() > 1e-9 * than.revenue => trial.surplus > than.surplus,
            _ => plainness(trial) > plainness(than),
        }
    }

    /// The best of `trials`, or else `incumbent`.
    pub(super) fn best_of(&self, incumbent: &Arc<Trial>, trials: &[Arc<Trial>]) -> Arc<Trial> {
        Arc::clone(trials.iter().fold(incumbent, |best, trial| if self.is_better(trial, best) { trial } else { best }))
    }
}
