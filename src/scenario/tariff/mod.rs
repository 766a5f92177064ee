//! Rates by hour and by volume, the market's price, and how a customer answers them.
//!
//! Every rate here is a factor on the list price, so nothing in this module is money.

mod delay;
mod demand_curve;
mod market;
mod newsvendor;
mod week;

use jiff::civil::Date;

pub(crate) use delay::Delay;
pub(crate) use demand_curve::{Competition, DemandCurve, RelativePrice};
pub(crate) use market::{MarketPath, MonthPrices, OPENING_PRICES};
pub(crate) use newsvendor::Usage;
pub(crate) use week::Week;

use serde::Serialize;

use crate::scenario::Tariff;
use crate::sorting::Sorting;
use crate::units::{Micros, hours};

/// What a run must know of a tariff in order to meter it.
#[derive(Clone, Serialize)]
pub(crate) struct Metering {
    pub(crate) week: Week,
    minimum: Micros,
    increment: Micros,
    /// The monthly card-hours at which each tier after the first begins.
    tiers_from: Vec<f64>,
    /// The availabilities below which a credit is due, falling.
    sla_levels: Vec<f64>,
}

/// What it charges for what was metered.
#[derive(Clone, Serialize)]
pub(crate) struct Rates {
    pub(crate) by_band: Vec<f64>,
    pub(crate) by_tier: Vec<f64>,
    /// The share of a bill that is credited, by the number of levels that availability fell below.
    pub(crate) credit_by_breaches: Vec<f64>,
}

impl Metering {
    pub(crate) fn new(tariff: &Tariff, start: Date) -> Self {
        Self {
            week: Week::new(&tariff.windows, start),
            minimum: tariff.minimum.unwrap_or_default().0,
            increment: tariff.increment.unwrap_or_default().0,
            tiers_from: tariff.tiers.iter().map(|tier| tier.above_card_hours.0).collect(),
            sla_levels: sla_steps(tariff).iter().map(|step| step.0).collect(),
        }
    }

    #[inline]
    pub(crate) fn rounds(&self) -> bool {
        self.minimum > 0 || self.increment > 0
    }

    pub(crate) fn has_sla(&self) -> bool {
        !self.sla_levels.is_empty()
    }

    /// How many of its levels a month's `availability` is below.
    pub(crate) fn breaches(&self, availability: f64) -> usize {
        self.sla_levels.partition_point(|level| availability < level - 1e-12)
    }

    pub(crate) fn has_tiers(&self) -> bool {
        !self.tiers_from.is_empty()
    }

    /// The time that is billed on top of the time `held`.
    pub(crate) fn rounding(&self, held: Micros) -> Micros {
        let least = held.max(self.minimum);
        let to_increment = if self.increment > 1 { (-least).rem_euclid(self.increment) } else { 0 };
        least + to_increment - held
    }

    /// The time that is billed, over the time `held`.
    pub(crate) fn billed_over_held(&self, held: Micros) -> f64 {
        1.0 + self.rounding(held) as f64 / held as f64
    }

    /// The bill of a job that holds its cards for `length` from `start`, over its list price. `rates` are by band.
    pub(crate) fn rate_of_job(&self, rates: &[f64], start: Micros, length: Micros) -> f64 {
        let end = start + length;
        let rounding = if self.rounds() { hours(self.rounding(length)) * rates[self.week.at(end).0] } else { 0.0 };
        let held = if self.week.is_flat() {
            rates[self.week.at(0).0]
        } else {
            self.week.charged_hours(rates, start, end) / hours(length)
        };
        held + rounding / hours(length)
    }

    /// For each tier, the share of a month's `card_hours` that falls in it.
    pub(crate) fn tier_shares(&self, card_hours: f64) -> impl Iterator<Item = f64> {
        let below = move |edge: &f64| if card_hours > *edge { edge / card_hours } else { 1.0 };
        let edges = self.tiers_from.iter().map(below);
        edges.clone().chain([1.0]).zip([0.0].into_iter().chain(edges)).map(|(to, from)| to - from)
    }
}

impl Rates {
    pub(crate) fn new(tariff: &Tariff) -> Self {
        let steps = sla_steps(tariff);
        let bands = [tariff.discount].into_iter().chain(tariff.windows.iter().map(|window| window.discount));
        let tiers = [0.0].into_iter().chain(tariff.tiers.iter().map(|tier| tier.discount.0));
        Self {
            by_band: bands.map(|discount| 1.0 - discount.0).collect(),
            by_tier: tiers.map(|discount| 1.0 - discount).collect(),
            credit_by_breaches: (0..=steps.len())
                .map(|count| steps[..count].iter().map(|&(_, share)| share).fold(0.0, f64::max))
                .collect(),
        }
    }
}

/// (level, credit), by falling level.
fn sla_steps(tariff: &Tariff) -> Vec<(f64, f64)> {
    let mut steps: Vec<(f64, f64)> = tariff.sla.iter().map(|step| (step.below.0, step.credit.0)).collect();
    steps.sort_descending(|step| step.0);
    steps
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::units::SECOND;

    fn metering(text: &str) -> Metering {
        Metering::new(&toml::from_str(text).unwrap(), Date::constant(2027, 1, 4))
    }

    #[test]
    fn time_is_raised_to_the_minimum_and_then_to_the_increment() {
        let metering = metering("minimum = '90s'\nincrement = '1min'");
        assert_eq!([20, 120, 121].map(|held| held + metering.rounding(held * SECOND) / SECOND), [120, 120, 180]);
    }

    #[test]
    fn a_tier_takes_only_the_volume_above_its_edge() {
        let metering = metering(
            "tiers = [{ above_card_hours = 100, discount = '10%' }, { above_card_hours = 300, discount = '20%' }]",
        );
        assert_eq!(metering.tier_shares(400.0).collect::<Vec<_>>(), [0.25, 0.5, 0.25]);
        assert_eq!(metering.tier_shares(0.0).collect::<Vec<_>>(), [1.0, 0.0, 0.0]);
    }
}
