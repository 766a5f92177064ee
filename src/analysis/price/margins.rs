//! Around the best rate card: how far each price can move, and what each tariff adds.

use std::sync::Arc;

use indexmap::IndexMap;

use super::climb::with_value;
use super::levers::Lever;
use super::result::{PriceSetting, SettingPoint, TariffGain};
use super::trials::{Card, Trial, Trials};
use crate::error::Result;
use crate::sorting::Sorting;

/// A move loses much if it costs this share of the revenue.
pub(crate) const MUCH_OF_REVENUE: f64 = 0.01;
/// The steps by which each price or discount is moved, for as long as little is lost.
const REACHES: [f64; 7] = [0.0, 0.02, 0.04, 0.1, 0.2, 0.4, 1.0];
const MAX_HALVINGS: usize = 3;

impl Trials<'_> {
    /// Moves each lever alone, further than the search's steps reach, and gives the best card of those and `best`.
    pub(super) fn best_further_off(&mut self, best: &Arc<Trial>) -> Result<Arc<Trial>> {
        let mut gains = Vec::new();
        for index in 0..self.levers.len() {
            let mut points = Vec::new();
            for direction in [-1.0, 1.0] {
                self.roughly(|trials| trials.walk(&best.card, index, direction, &mut points))?;
            }
            points.retain(|point| point.is_adequate && point.gain.estimate.mean > 0.0);
            points.sort_descending(|point| point.gain.estimate.mean);
            gains.extend(points.first().map(|point| with_value(&best.card, index, point.value)));
        }
        let trials = self.run_all(&gains)?;
        Ok(self.best_of(best, &trials))
    }

    /// Each lever's range around `best`.
    pub(super) fn settings(&mut self, best: &Trial) -> Result<Vec<PriceSetting>> {
        let mut settings = Vec::new();
        for (index, lever) in self.levers.iter().enumerate() {
            let mut points = Vec::new();
            let mut ends = [0.0; 2];
            for (end, direction) in ends.iter_mut().zip([-1.0, 1.0]) {
                let rough_end = self.roughly(|trials| trials.walk(&best.card, index, direction, &mut points))?;
                *end = self.safe_end(best, index, rough_end)?;
            }
            let [safe_from, safe_to] = ends;
            points.sort_ascending(|point| point.value);
            points.dedup_by_key(|point| point.value);
            for point in &mut points {
                point.is_adequate |= (safe_from..=safe_to).contains(&point.value);
            }
            settings.push(PriceSetting {
                key: lever.key.to_string(),
                is_discount: lever.is_discount,
                today: lever.today,
                best: best.card[index],
                safe_from,
                safe_to,
                points,
            });
        }
        Ok(settings)
    }

    /// Moves one lever from `best` in one direction, until much is lost or the service fails, and says where that was.
    /// Adds what it meets to `points`.
    fn walk(&mut self, best: &Card, index: usize, direction: f64, points: &mut Vec<SettingPoint>) -> Result<f64> {
        let lever = &self.levers[index];
        let mut safe = best[index];
        let Some(start) = self.run(best.clone())? else { return Ok(safe) };
        let much = MUCH_OF_REVENUE * start.revenue;
        let mut safe_loss = 0.0;
        for step in REACHES {
            let value = lever.moved(best[index], direction * step);
            let Some(trial) = self.run(with_value(best, index, value))? else { break };
            let loss = start.surplus - trial.surplus;
            let is_adequate = trial.is_met() || trial.shortfall <= start.shortfall;
            points.extend(trial.gain_over(&start).map(|gain| SettingPoint { value, gain, is_adequate }));
            if loss > much {
                return Ok(lever.allowed(safe + (value - safe) * (much - safe_loss) / (loss - safe_loss)));
            } else if !is_adequate {
                break;
            }
            safe = value;
            safe_loss = loss;
        }
        Ok(safe)
    }

    /// Comes back from `value` towards `best`, until all the replications meet the targets and lose little.
    fn safe_end(&mut self, best: &Trial, index: usize, mut value: f64) -> Result<f64> {
        let lever = &self.levers[index];
        let part_way = |value: f64, share: f64| lever.allowed(best.card[index] + (value - best.card[index]) * share);
        let much = MUCH_OF_REVENUE * best.revenue;
        for _ in 0..MAX_HALVINGS {
            let trial = self.run(with_value(&best.card, index, value))?;
            if let Some(trial) = trial.filter(|trial| trial.is_met()) {
                // Losses grow ever faster away from the best, so a part of the way loses no more than that part.
                return Ok(part_way(value, much / (best.surplus - trial.surplus).max(much)));
            }
            value = part_way(value, 0.5);
        }
        Ok(best.card[index])
    }

    /// `best` with one tariff's discounts at zero. Nothing, if it has none or that cannot be run.
    fn without(&mut self, best: &Trial, tariff: &str) -> Result<Option<Arc<Trial>>> {
        let is_own = |lever: &Lever| lever.is_discount && lever.key.0[1] == tariff;
        if !self.levers.iter().any(is_own) {
            return Ok(None);
        }
        let values = self.levers.iter().zip(&best.card);
        self.run(values.map(|(lever, &value)| if is_own(lever) { 0.0 } else { value }).collect())
    }

    /// Withdraws each tariff that adds nothing, which no small step would find.
    pub(super) fn without_idle_tariffs(&mut self, mut best: Arc<Trial>) -> Result<Arc<Trial>> {
        for name in self.search.scenario.file.tariffs.keys() {
            let levers = self.levers;
            let is_within_limits =
                |trial: &Arc<Trial>| levers.iter().zip(&trial.card).all(|(lever, &value)| value >= lever.least);
            let without = self.without(&best, name)?.filter(is_within_limits);
            best = self.best_of(&best, without.as_slice());
        }
        Ok(best)
    }

    /// By tariff: `best` against the same card with that tariff's discounts at zero.
    pub(super) fn tariff_gains(&mut self, best: &Trial) -> Result<IndexMap<String, TariffGain>> {
        let mut gains = IndexMap::new();
        for name in self.search.scenario.file.tariffs.keys() {
            if let Some(without) = self.without(best, name)?
                && let Some(gain) = best.gain_over(&without)
            {
                gains.insert(name.clone(), TariffGain { gain, is_adequate_without: without.is_met() });
            }
        }
        Ok(gains)
    }
}
