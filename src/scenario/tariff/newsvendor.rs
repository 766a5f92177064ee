//! How many cards a customer should reserve, given how much of the time it uses each.

use std::collections::BTreeMap;

use super::{Metering, Rates};
use crate::units::{CARD, MONTH, Micros, Units, cards, hours};

/// A customer's forecast: how long it holds each number of cards.
#[derive(Clone, Default)]
pub(crate) struct Usage {
    /// Hours at each level, and those hours counted at the on-demand rate then in force.
    by_level: BTreeMap<Units, (f64, f64)>,
    /// Card-hours that minimums and increments add.
    pub(crate) rounding_h: f64,
}

impl Usage {
    pub(crate) fn add(&mut self, level: Units, from: Micros, to: Micros, metering: &Metering, rates: &Rates) {
        if to > from {
            let (plain, charged) = self.by_level.entry(level).or_default();
            *plain += hours(to - from);
            *charged += metering.week.charged_hours(&rates.by_band, from, to);
        }
    }

    pub(crate) fn card_hours(&self) -> f64 {
        self.by_level.iter().map(|(&level, (hours, _))| cards(level) * hours).sum()
    }

    /// The share of its card-hours that a reservation of this size covers.
    pub(crate) fn share_within(&self, reserved: Units) -> f64 {
        let covered: f64 = self.by_level.iter().map(|(&level, (hours, _))| cards(level.min(reserved)) * hours).sum();
        covered / self.card_hours().max(f64::MIN_POSITIVE)
    }

    /// The bill, in card-hours at list, for each of `choices`, which must rise. Reserved cards pay
    /// `reserved_rate`, and use above them the tariff.
    pub(crate) fn bills(&self, choices: &[Units], reserved_rate: f64, metering: &Metering, rates: &Rates) -> Vec<f64> {
        let all_h: f64 = self.by_level.values().map(|time| time.0).sum();
        let rounding = 1.0 + self.rounding_h / self.card_hours().max(f64::MIN_POSITIVE);
        // Sums over the levels above a choice: of their hours and their card-hours, plain and charged.
        let mut above = [0.0; 4];
        let mut levels = self.by_level.iter().rev().peekable();
        let bills = choices.iter().rev().map(|&reserved| {
            while let Some((&level, &(plain, charged))) = levels.next_if(|(level, _)| **level > reserved) {
                above = [
                    above[0] + plain,
                    above[1] + plain * cards(level),
                    above[2] + charged,
                    above[3] + charged * cards(level),
                ];
            }
            let [volume, charged] = [0, 2].map(|at| (above[at + 1] - above[at] * cards(reserved)) * rounding);
            let tiers = metering.tier_shares(volume / all_h * hours(MONTH)).zip(&rates.by_tier);
            cards(reserved) * all_h * reserved_rate + charged * tiers.map(|(share, rate)| share * rate).sum::<f64>()
        });
        bills.collect::<Vec<f64>>().into_iter().rev().collect()
    }

    /// The fewest whole cards that give the least bill.
    pub(crate) fn best_reservation(&self, reserved_rate: f64, metering: &Metering, rates: &Rates) -> Units {
        let near = self.by_level.keys().flat_map(|level| [level / CARD * CARD, level.div_ceil(CARD) * CARD]);
        let mut choices: Vec<Units> = near.chain([0]).collect();
        choices.sort_unstable();
        choices.dedup();
        let bills = self.bills(&choices, reserved_rate, metering, rates);
        let least = bills.iter().copied().fold(f64::INFINITY, f64::min);
        choices.into_iter().zip(bills).find(|(_, bill)| *bill <= least * (1.0 + 1e-9)).map_or(0, |(cards, _)| cards)
    }
}
