//! When a flexible job chooses to be submitted.

use serde::Serialize;

use super::Week;
use crate::units::{Distribution, Micros, WEEK, hours};

#[derive(Serialize)]
pub(crate) struct Delay {
    /// The share of jobs that are flexible.
    pub(crate) share: f64,
    pub(crate) most: Micros,
    /// A share of the job's list-price bill.
    pub(crate) cost_per_hour: Distribution,
    pub(crate) week: Week,
    /// By band.
    pub(crate) rates: Vec<f64>,
}

impl Delay {
    /// The earliest time from `due` with the least bill plus cost of delay.
    pub(crate) fn best_time(&self, due: Micros, length: Micros, cost_per_hour: f64) -> Micros {
        let length = length.max(1);
        let latest = due + self.most.min(WEEK);
        let cost = |time: Micros| {
            self.week.charged_hours(&self.rates, time, time + length) / hours(length)
                + cost_per_hour * hours(time - due)
        };
        let mut time = due;
        let mut best = (due, cost(due));
        while time < latest {
            // The cost is linear until the job's start or its end meets the edge of a band.
            time = self.week.at(time).1.min(self.week.at(time + length).1 - length).max(time + 1).min(latest);
            let cost = cost(time);
            if cost < best.1 - 1e-12 {
                best = (time, cost);
            }
        }
        best.0
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::scenario::tariff::{Metering, Rates};
    use crate::units::HOUR;

    proptest! {
            #![proptest_config(crate::seeded_cases(200))]
            #[test]
            fn agrees_with_trying_every_hour(due in -200..200_i64, length in 1..60_i64, most in 0..100_i64, cost in 0..8_u8) {
                let tariff = toml::from_str("windows = [{ days = 'tue-sat', from = '22:00', to = '06:00', discount = '50%' }]").unwrap();
                let week = Metering::new(&tariff, jiff::civil::date(2027, 1, 4)).week;
    let rates = Rates::new(&tariff).by_band;
                // Whole numbers, in 128ths of the list price for an hour, so that ties are exact.
                let total = |start: i64| {
                    let bill: f64 = (start..start + length).map(|hour| 128.0 * rates[week.at(hour * HOUR).0]).sum();
                    bill as i64 + i64::from(cost) * (start - due) * length
                };
                let expected = (due..=due + most).min_by_key(|&start| total(start)).unwrap();
                let delay = Delay { share: 1.0, most: most * HOUR, cost_per_hour: Distribution::Fixed(0.0), week, rates };
                prop_assert_eq!(delay.best_time(due * HOUR, length * HOUR, f64::from(cost) / 128.0), expected * HOUR);
            }
        }
}
