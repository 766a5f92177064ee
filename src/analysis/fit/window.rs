//! The stretch of time that a trace covers, and amounts by the hour within it.

use jiff::ToSpan;
use jiff::civil::Date;

use super::FitInput;
use super::result::{Figure, Point};
use super::spread::{mean, quantile, sorted};
use crate::error::{Error, Result};
use crate::text::grouped;
use crate::units::{DAY, HOUR, Micros, SECOND, YEAR, hours};

/// A trace of bare numbers is read as a scenario reads it, from a Monday's midnight.
const MONDAY: Date = Date::constant(2027, 1, 4);
const LONGEST: Micros = 20 * YEAR;
/// An hour counts if the trace covers this share of it.
const COVERED: f64 = 0.75;
/// A line through more would show nothing more.
const MAX_POINTS: usize = 400;

/// The stretch of time that a trace covers. Times count from the midnight before the first row.
pub(super) struct Window {
    /// What is taken off the trace's own times.
    pub(super) shift: Micros,
    pub(super) from: Micros,
    pub(super) to: Micros,
    /// The day of that midnight.
    pub(super) start: Date,
    pub(super) is_dated: bool,
    /// By day: the level of demand, over the record's mean. Empty, if it is taken to be steady.
    pub(super) levels: Vec<f64>,
}

impl Window {
    /// For `count` events from `first` to `last`. It lasts one mean gap longer, so that it holds as many gaps as events.
    pub(super) fn of_events(
        subject: &FitInput,
        (first, last): (Micros, Micros),
        count: usize,
        origin: Option<Date>,
    ) -> Result<Self> {
        if last - first < SECOND {
            let cause = if count == 1 { "there is only one row to use" } else { "all the rows fall at one instant" };
            return Err(Error::new(format!("{cause}, so there is no rate to fit"))
                .within(subject.path.to_string_lossy())
                .help(format!("export a longer stretch, or replay it with {}", subject.replay_keys().join(" and "))));
        }
        Self::new(subject, (first, crate::import::span_of_events(first, last, count).end), origin)
    }

    pub(super) fn new(subject: &FitInput, (from, to): (Micros, Micros), origin: Option<Date>) -> Result<Self> {
        if to - from > LONGEST {
            let years = grouped((to - from) as f64 / YEAR as f64);
            return Err(Error::new(format!("the rows span about {years} years, and the limit for a fit is 20"))
                .within(subject.path.to_string_lossy())
                .over_limit("check the unit of the times, and look for a stray one such as 0 or 1970-01-01"));
        }
        let days = from.div_euclid(DAY);
        let start = origin.map_or(MONDAY + days.rem_euclid(7).days(), |origin| origin.saturating_add(days.days()));
        let shift = days * DAY;
        Ok(Self { shift, from: from - shift, to: to - shift, start, is_dated: origin.is_some(), levels: Vec::new() })
    }

    pub(super) fn length(&self) -> Micros {
        self.to - self.from
    }

    /// The hours from its midnight to its end.
    pub(super) fn hours(&self) -> usize {
        ((self.to + HOUR - 1) / HOUR) as usize
    }

    /// The share of this hour that it covers.
    pub(super) fn cover(&self, hour: usize) -> f64 {
        hours((self.to.min((hour as Micros + 1) * HOUR) - self.from.max(hour as Micros * HOUR)).max(0))
    }

    /// From Monday 00:00.
    pub(super) fn hour_of_week(&self, hour: usize) -> usize {
        (self.start.weekday().to_monday_zero_offset() as usize * 24 + hour) % 168
    }

    pub(super) fn whole_hours(&self) -> std::ops::Range<usize> {
        let first = (self.from / HOUR) as usize;
        let first = first + usize::from(self.cover(first) < COVERED);
        first..(self.hours() - usize::from(self.cover(self.hours() - 1) < COVERED)).max(first)
    }

    /// Amounts in each of [`Self::hours`], as rates in each of [`Self::whole_hours`].
    pub(super) fn rates(&self, amounts: &[f64]) -> Vec<f64> {
        self.whole_hours().map(|hour| amounts[hour] / self.cover(hour)).collect()
    }

    pub(super) fn level(&self, hour: usize) -> f64 {
        self.levels.get(hour / 24).copied().unwrap_or(1.0)
    }

    /// As [`Self::rates`], each over the level of its day, so that drift is not taken for a pattern or for swings.
    pub(super) fn steady_rates(&self, amounts: &[f64]) -> Vec<f64> {
        self.whole_hours().zip(self.rates(amounts)).map(|(hour, rate)| rate / self.level(hour)).collect()
    }

    /// The events in each of [`Self::hours`].
    pub(super) fn counts(&self, times: impl IntoIterator<Item = Micros>) -> Vec<f64> {
        let mut counts = vec![0.0; self.hours()];
        times.into_iter().for_each(|time| counts[(time / HOUR) as usize] += 1.0);
        counts
    }

    /// The pieces between which demand is compared, and their hours: weeks if there are three, or else days.
    pub(super) fn pieces(&self) -> Option<(Figure, usize)> {
        let pieces = [(Figure::WeeklySpread, 168), (Figure::DailySpread, 24)];
        pieces.into_iter().find(|(_, length)| self.whole_hours().len() >= 3 * length)
    }
}

/// Adds up levels that each last a while, hour by hour, in a time that does not depend on their lengths.
pub(super) struct Levels<'a> {
    window: &'a Window,
    /// By the hour: what begins or ends within it, and the step in the level of the hours after it.
    changes: Vec<(f64, f64)>,
}

impl<'a> Levels<'a> {
    pub(super) fn new(window: &'a Window) -> Self {
        Self { window, changes: vec![(0.0, 0.0); window.hours() + 1] }
    }

    pub(super) fn add(&mut self, (from, to): (Micros, Micros), level: f64) {
        for (time, step) in [(from, level), (to.min(self.window.to), -level)] {
            let change = &mut self.changes[(time / HOUR) as usize];
            *change = (change.0 + step * hours(HOUR - time % HOUR), change.1 + step);
        }
    }

    /// The level times the time, in each of the window's hours.
    pub(super) fn amounts(&self) -> Vec<f64> {
        let mut level = 0.0;
        let amount = |&(within, step): &(f64, f64)| {
            let amount = level + within;
            level += step;
            amount.max(0.0)
        };
        self.changes[..self.window.hours()].iter().map(amount).collect()
    }
}

/// The standard deviation of the sums of whole pieces, over their mean.
pub(super) fn spread_between(rates: &[f64], length: usize) -> f64 {
    let sums: Vec<f64> = rates.chunks_exact(length).map(|piece| piece.iter().sum()).collect();
    let mean = mean(&sums);
    let variance = sums.iter().map(|sum| (sum - mean).powi(2)).sum::<f64>() / (sums.len() - 1) as f64;
    if mean > 0.0 { variance.sqrt() / mean } else { 0.0 }
}

pub(super) fn peak_to_mean(rates: &[f64]) -> f64 {
    let mean = mean(rates);
    if mean > 0.0 { rates.iter().copied().fold(0.0, f64::max) / mean } else { 1.0 }
}

/// Hourly rates, thinned by averaging over hours or days, against the seconds since the first.
pub(super) fn in_time(data: &[f64], runs: &[&[f64]]) -> Vec<Point> {
    let least = data.len().div_ceil(MAX_POINTS);
    let step = [1, 2, 3, 4, 6].into_iter().find(|step| *step >= least).unwrap_or(least.next_multiple_of(24));
    let point = |first: usize| {
        let of = |rates: &[f64]| mean(&rates[first..first + step]);
        Point::of_runs((first as f64 + step as f64 / 2.0) * 3600.0, of(data), runs.iter().map(|run| of(run)), true)
    };
    (0..data.len() / step).map(|index| point(index * step)).collect()
}

/// The level that each share of the hours is above.
pub(super) fn by_rank(data: &[f64], runs: &[&[f64]]) -> Vec<Point> {
    let data = sorted(data.to_vec());
    let runs = runs.iter().map(|run| sorted(run.to_vec())).collect::<Vec<_>>();
    let point = |share: f64| {
        Point::of_runs(share, quantile(&data, 1.0 - share), runs.iter().map(|run| quantile(run, 1.0 - share)), false)
    };
    shares_of_time().filter(|_| data.len() > 2).map(point).collect()
}

/// From none to all, and closest together near none.
pub(super) fn shares_of_time() -> impl Iterator<Item = f64> {
    (0..=50).map(|step| f64::from(step * step) / 2500.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_level_counts_in_each_hour_for_as_long_as_it_lasts_there() {
        let window = Window { shift: 0, from: 0, to: 9 * HOUR / 2, start: MONDAY, is_dated: false, levels: Vec::new() };
        let mut levels = Levels::new(&window);
        levels.add((HOUR / 2, 9 * HOUR / 4), 4.0);
        levels.add((3 * HOUR, 100 * HOUR), 2.0);
        assert_eq!(levels.amounts(), [2.0, 4.0, 1.0, 2.0, 1.0]);
        assert_eq!(window.whole_hours(), 0..4);
    }
}
