//! The search itself: a wide look with a few replications, and then a pattern search with ever smaller steps.
//!
//! Every card meets the same random numbers, so the surplus is nearly smooth in the prices. It is not concave: a discount
//! does nothing until it is deep enough to be taken, and the best card often lies against a target.

use std::sync::Arc;

use super::trials::{Card, Trial, Trials};
use crate::error::Result;
use crate::sorting::Sorting;

/// The step by which the wide look moves all prices together, and the discounts that it tries.
const LEVEL_STEP: f64 = 0.35;
const DISCOUNTS: [f64; 6] = [0.0, 0.15, 0.3, 0.45, 0.6, 0.8];
const ROUGH_STEPS: [f64; 3] = [0.16, 0.08, 0.04];
pub(super) const FINE_STEPS: [f64; 2] = [0.04, 0.02];
const MAX_ROUNDS_AT_A_STEP: usize = 10;
/// A round must gain this share of the revenue for another at the same step to be worth its time.
const LEAST_GAIN: f64 = 0.002;

/// Of the moves that a few replications favour, so many are run in full for their gain, and so many for their service.
const FINALISTS: usize = 3;
const FINALISTS_FOR_SERVICE: usize = 2;

/// A step for each lever.
type Move = Vec<f64>;

impl Trials<'_> {
    /// The best card that was found, on all the replications. Nothing, if none could be run.
    pub(super) fn find_best(&mut self) -> Result<Option<Arc<Trial>>> {
        let today: Card = self.levers.iter().map(|lever| lever.today.clamp(lever.least, lever.most)).collect();
        let rough = self.roughly(|trials| trials.wide_look(&today))?;
        let starts = self.run_all(&rough.into_iter().chain([today]).collect::<Vec<_>>())?;
        let Some(first) = starts.first() else { return Ok(None) };
        // The few replications may have met the targets by luck. Their card is still the one to repair.
        let best = self.climb(Arc::clone(first), &FINE_STEPS)?;
        let better_start = self.best_of(&best, &starts);
        if Arc::ptr_eq(&better_start, &best) { Ok(Some(best)) } else { self.climb(better_start, &FINE_STEPS).map(Some) }
    }

    fn wide_look(&mut self, today: &Card) -> Result<Option<Card>> {
        let Some(best) = self.best_level(today)? else { return Ok(None) };
        let best = self.best_discounts(best)?;
        Ok(Some(self.climb(best, &ROUGH_STEPS)?.card.clone()))
    }

    fn moved(&self, card: &[f64], steps: &[f64]) -> Card {
        self.levers.iter().zip(card).zip(steps).map(|((lever, &value), &step)| lever.moved(value, step)).collect()
    }

    fn all_prices_by(&self, step: f64) -> Move {
        self.levers.iter().map(|lever| if lever.is_discount { 0.0 } else { step }).collect()
    }

    /// Moves all prices together, each way, until two steps in a row have been worse.
    fn best_level(&mut self, start: &Card) -> Result<Option<Arc<Trial>>> {
        let mut best = self.run(start.clone())?;
        for direction in [1.0, -1.0] {
            let mut card = start.clone();
            let mut misses = 0;
            while misses < 2 {
                let next = self.moved(&card, &self.all_prices_by(direction * LEVEL_STEP));
                if next == std::mem::replace(&mut card, next.clone()) {
                    break;
                }
                match (self.run(next)?, &best) {
                    (Some(trial), Some(known)) if !self.is_better(&trial, known) => {
                        // Where prices are too high to sell anything, the next step down may still be the first that does.
                        misses += u32::from(direction > 0.0 || trial.surplus != known.surplus);
                    }
                    (None, Some(_)) => misses += 1,
                    (trial, _) => (best, misses) = (trial, 0),
                }
            }
        }
        Ok(best)
    }

    /// Tries each discount over its whole range in turn.
    fn best_discounts(&mut self, mut best: Arc<Trial>) -> Result<Arc<Trial>> {
        for (index, lever) in self.levers.iter().enumerate().filter(|(_, lever)| lever.is_discount) {
            let cards = DISCOUNTS.map(|discount| with_value(&best.card, index, lever.allowed(discount)));
            let trials = self.run_all(&cards)?;
            best = self.best_of(&best, &trials);
        }
        Ok(best)
    }

    pub(super) fn climb(&mut self, mut best: Arc<Trial>, steps: &[f64]) -> Result<Arc<Trial>> {
        for &step in steps {
            for _ in 0..MAX_ROUNDS_AT_A_STEP {
                self.starting_fleet.clone_from(&best.fleet);
                let next = self.round(&best, step)?;
                let is_repairing = !self.allows(&best) && !Arc::ptr_eq(&next, &best);
                let has_gained = has_gained(&best, &next);
                best = next;
                if !is_repairing && !has_gained {
                    break;
                }
            }
        }
        Ok(best)
    }

    /// Tries each lever a step each way, and then some sums of those moves.
    fn round(&mut self, from: &Arc<Trial>, step: f64) -> Result<Arc<Trial>> {
        let levers = self.levers.len();
        let alone = |index: usize, step: f64| with_value(&vec![0.0; levers], index, step);
        let singles: Vec<Move> = (0..levers).flat_map(|index| [alone(index, step), alone(index, -step)]).collect();
        let together = [step, -step].map(|step| self.all_prices_by(step));
        let moves = [singles, together.to_vec()].concat();
        let mut polled = self.poll(from, &moves, false)?;
        let is_blocked = |(_, trial): &(Move, Arc<Trial>)| trial.surplus > from.surplus && !self.allows(trial);
        if !self.allows(from) || polled.iter().any(is_blocked) {
            polled = self.poll(from, &moves, true)?;
        }
        let sums: Vec<Card> = self.sums(from, &polled).iter().map(|steps| self.moved(&from.card, steps)).collect();
        let mut trials = self.run_all(&sums)?;
        trials.extend(polled.into_iter().map(|(_, trial)| trial));
        let best = self.best_of(from, &trials);
        self.go_on(from, best)
    }

    /// Runs those of `moves` that earn most in a rough trial and, if it `needs_room`, those that help the service most.
    fn poll(&mut self, from: &Trial, moves: &[Move], needs_room: bool) -> Result<Vec<(Move, Arc<Trial>)>> {
        let cards: Vec<Card> = moves.iter().map(|steps| self.moved(&from.card, steps)).collect();
        let (rough, rough_from) = self.roughly(|trials| (trials.run_all(&cards), trials.run(from.card.clone())));
        let (mut rough, rough_from) = (rough?, rough_from?);
        rough.retain(|trial| trial.card != from.card);
        rough.sort_descending(|trial| trial.surplus);
        let earns_more = |trial: &&Arc<Trial>| {
            rough_from.as_ref().is_none_or(|from| trial.surplus >= from.surplus - 1e-9 * from.revenue)
        };
        let mut finalists: Vec<Card> =
            rough.iter().filter(earns_more).take(FINALISTS).map(|trial| trial.card.clone()).collect();
        if needs_room {
            // Where the few replications let nobody down, the card that sells least leaves most room.
            rough.sort_ascending(|trial| trial.utilization);
            finalists.extend(rough.first().map(|trial| trial.card.clone()));
            rough.sort_ascending(|trial| trial.shortfall);
            finalists.extend(rough.iter().take(FINALISTS_FOR_SERVICE).map(|trial| trial.card.clone()));
        }
        let trials = self.run_all(&finalists)?;
        let trial_of = |card: &Card| trials.iter().find(|trial| trial.card == *card).cloned();
        Ok(moves.iter().zip(&cards).filter_map(|(steps, card)| Some((steps.clone(), trial_of(card)?))).collect())
    }

    /// All the moves that are better together, and each move that earns more but misses a target with the moves that
    /// buy room most cheaply. Those let the search slide along a target.
    fn sums(&self, from: &Trial, polled: &[(Move, Arc<Trial>)]) -> Vec<Move> {
        let sum = |moves: &[&Move]| {
            (0..self.levers.len()).map(|lever| moves.iter().map(|steps| steps[lever]).sum()).collect()
        };
        let better: Vec<&Move> =
            polled.iter().filter(|(_, trial)| self.is_better(trial, from)).map(|(steps, _)| steps).collect();
        let mut tempting: Vec<_> =
            polled.iter().filter(|(_, trial)| trial.surplus > from.surplus && !self.allows(trial)).collect();
        tempting.sort_descending(|(_, trial)| trial.surplus);
        let mut repairs: Vec<_> = polled.iter().filter(|(_, trial)| trial.shortfall < from.shortfall).collect();
        repairs.sort_ascending(|(_, trial)| (from.surplus - trial.surplus) / (from.shortfall - trial.shortfall));
        let pairs = tempting
            .iter()
            .take(2)
            .flat_map(|(gain, _)| repairs.iter().take(2).map(move |(repair, _)| sum(&[gain, repair])));
        pairs.chain([sum(&better)]).collect()
    }

    /// Goes on from `from` through `best`, by doubling steps, for as long as that is better.
    fn go_on(&mut self, from: &Trial, mut best: Arc<Trial>) -> Result<Arc<Trial>> {
        loop {
            let each = self.levers.iter().zip(&from.card).zip(&best.card);
            let steps =
                each.map(|((lever, &from), &to)| if lever.is_discount { to - from } else { libm::log(to / from) });
            match self.run(self.moved(&best.card, &steps.collect::<Move>()))? {
                Some(further) if self.is_better(&further, &best) => best = further,
                _ => return Ok(best),
            }
        }
    }
}

/// Whether the gain from one card to another is worth a further search.
pub(super) fn has_gained(from: &Trial, to: &Trial) -> bool {
    to.surplus - from.surplus > LEAST_GAIN * from.revenue
}

/// `values`, with the one at `index` replaced.
pub(super) fn with_value(values: &[f64], index: usize, value: f64) -> Vec<f64> {
    let mut values = values.to_vec();
    values[index] = value;
    values
}
