//! Which of a tariff's bands is in force, through a week.

use jiff::civil::Date;

use serde::Serialize;

use crate::scenario::Window;
use crate::units::{DAY, FOREVER, Micros, WEEK, hours};

/// Band 0 lies outside every window, and band n + 1 in window n.
#[derive(Clone, Serialize)]
pub(crate) struct Week {
    /// When each stretch begins, from the window's opening, and its band. The first is at 0.
    stretches: Vec<(Micros, usize)>,
}

impl Week {
    pub(super) fn new(windows: &[Window], start: Date) -> Self {
        let first_day = Micros::from(start.weekday().to_monday_zero_offset());
        let spans = windows.iter().enumerate().flat_map(|(index, window)| {
            let length = (window.to.0 - window.from.0 - 1).rem_euclid(DAY) + 1;
            window
                .days
                .each()
                .map(move |day| (((day as Micros - first_day) * DAY + window.from.0).rem_euclid(WEEK), length, index))
        });
        let spans: Vec<(Micros, Micros, usize)> = spans.collect();
        let mut edges: Vec<Micros> =
            spans.iter().flat_map(|&(from, length, _)| [from, (from + length) % WEEK]).chain([0]).collect();
        edges.sort_unstable();
        let band = |time: Micros| {
            let open =
                spans.iter().filter(|&&(from, length, _)| (time - from).rem_euclid(WEEK) < length).map(|span| span.2);
            open.max_by(|&a, &b| windows[a].discount.0.total_cmp(&windows[b].discount.0)).map_or(0, |window| window + 1)
        };
        let mut stretches: Vec<(Micros, usize)> = edges.into_iter().map(|edge| (edge, band(edge))).collect();
        stretches.dedup_by_key(|stretch| stretch.1);
        Self { stretches }
    }

    pub(crate) fn is_flat(&self) -> bool {
        self.stretches.len() == 1
    }

    /// The band in force at `time`, and when it might next change.
    pub(crate) fn at(&self, time: Micros) -> (usize, Micros) {
        let offset = time.rem_euclid(WEEK);
        let next = self.stretches.partition_point(|stretch| stretch.0 <= offset);
        let until = self.stretches.get(next).map_or(WEEK, |stretch| stretch.0);
        (self.stretches[next - 1].1, if self.is_flat() { FOREVER } else { time - offset + until })
    }

    /// The hours of `from..to`, each counted at its band's rate.
    pub(crate) fn charged_hours(&self, rates: &[f64], from: Micros, to: Micros) -> f64 {
        let walk = |mut time: Micros, to: Micros| {
            let mut sum = 0.0;
            while time < to {
                let (band, until) = self.at(time);
                (sum, time) = (sum + rates[band] * hours(until.min(to) - time), until);
            }
            sum
        };
        match (to - from) / WEEK {
            0 => walk(from, to),
            weeks => weeks as f64 * walk(0, WEEK) + walk(from + weeks * WEEK, to),
        }
    }

    pub(crate) fn max_rate(&self, rates: &[f64]) -> f64 {
        self.stretches.iter().map(|&(_, band)| rates[band]).fold(0.0, f64::max)
    }

    pub(crate) fn mean_rate(&self, rates: &[f64]) -> f64 {
        self.charged_hours(rates, 0, WEEK) / hours(WEEK)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::Tariff;
    use crate::units::HOUR;

    #[test]
    fn windows_cross_midnight_and_the_deepest_wins() {
        let text = "windows = [{ days = 'sat-sun', from = '00:00', to = '24:00', discount = '20%' }, { days = 'mon-fri', from = '22:00', to = '06:00', discount = '40%' }]";
        // A Wednesday, which opens inside Tuesday's night.
        let week = Week::new(&toml::from_str::<Tariff>(text).unwrap().windows, Date::constant(2027, 1, 6));
        assert_eq!(week.at(0), (2, 6 * HOUR));
        assert_eq!(week.charged_hours(&[0.0, 0.0, 1.0], -WEEK - HOUR, WEEK - HOUR), 80.0);
        assert_eq!(week.charged_hours(&[0.0, 1.0, 0.0], 0, WEEK), 42.0);
    }
}
