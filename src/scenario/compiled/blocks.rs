//! A trace cut into whole days or weeks, any of which can stand in for another.

use std::ops::Range;

use jiff::civil::Date;

use crate::scenario::Resample;
use crate::units::{DAY, HOUR, Micros, WEEK};

/// The run's clock is cut into slots, a block long, each of which is filled with a block drawn for it.
pub(crate) struct Blocks {
    pub(crate) length: Micros,
    /// Where the first block, and slot 0, begin on the run's clock. It is a midnight.
    start: Micros,
    pub(crate) count: usize,
    /// The weekday of the first block, from 0 for Monday.
    pub(super) first_weekday: i64,
    /// For each slot of a week from slot 0: the blocks that may fill it, rising.
    choices: Vec<Vec<usize>>,
    /// Whether the trace lacks weekdays, or weekends, so that the one must stand in for the other.
    pub(crate) mixes_days: bool,
}

impl Blocks {
    /// `times` rise, on the clock of a window that opens on `opening`. Nothing, if they cover no whole block.
    pub(crate) fn of(times: &[Micros], resample: Resample, opening: Date) -> Option<Self> {
        let length = if resample == Resample::Days { DAY } else { WEEK };
        let days = whole_days(times)?;
        let count = usize::try_from((days.end - days.start) * DAY / length).ok().filter(|&count| count > 0)?;
        let first_weekday = (i64::from(opening.weekday().to_monday_zero_offset()) + days.start).rem_euclid(7);
        let is_weekend = |block: usize| length == DAY && (first_weekday + block as i64) % 7 >= 5;
        let alike = |slot: usize| (0..count).filter(|&block| is_weekend(block) == is_weekend(slot)).collect();
        let mut choices: Vec<Vec<usize>> = (0..(WEEK / length) as usize).map(alike).collect();
        let mixes_days = choices.iter().any(Vec::is_empty);
        if mixes_days {
            choices.fill((0..count).collect());
        }
        Some(Self { length, start: days.start * DAY, count, first_weekday, choices, mixes_days })
    }

    /// The times of a block in the trace, and equally those of a slot in the run.
    pub(crate) fn span(&self, index: i64) -> Range<Micros> {
        self.start + index * self.length..self.start + (index + 1) * self.length
    }

    /// The times of all the blocks.
    pub(crate) fn whole_span(&self) -> Range<Micros> {
        self.start..self.span(self.count as i64).start
    }

    pub(crate) fn slot_at(&self, time: Micros) -> i64 {
        (time - self.start).div_euclid(self.length)
    }

    pub(crate) fn choices(&self, slot: i64) -> &[usize] {
        &self.choices[slot.rem_euclid(self.choices.len() as i64) as usize]
    }

    /// How often the moment `time` of a block is expected to be played in `from..to`.
    pub(super) fn expected_plays(&self, time: Micros, from: Micros, to: Micros) -> f64 {
        let block = self.slot_at(time);
        // Blocks come round weekly as slots do, so a slot of a week has all the blocks of one kind or none.
        let first = self.choices(block)[0];
        let slots = self.choices.iter().zip(0..).filter(|(choices, _)| choices[0] == first);
        let plays = slots.map(|(_, slot): (_, i64)| {
            let weeks_before = |end: Micros| (end - 1 - time - (slot - block) * self.length).div_euclid(WEEK);
            weeks_before(to) - weeks_before(from)
        });
        plays.sum::<i64>() as f64 / self.choices(block).len() as f64
    }
}

/// A trace does not say when its recording began or ended. Its first day is whole unless its rows begin much later
/// than on any other day, and its last unless they end much earlier.
fn whole_days(times: &[Micros]) -> Option<Range<i64>> {
    let first = *times.first()?;
    let last = *times.last()?;
    let slack = (3 * ((last - first) / times.len() as i64)).clamp(HOUR, 6 * HOUR);
    let days = times.chunk_by(|a, b| a.div_euclid(DAY) == b.div_euclid(DAY));
    let (late, early): (Vec<Micros>, Vec<Micros>) =
        days.map(|day| (day[0].rem_euclid(DAY), DAY - day[day.len() - 1].rem_euclid(DAY))).unzip();
    let is_partial = |(own, others): (&Micros, &[Micros])| *own > others.iter().max().unwrap_or(&0) + slack;
    let start = first.div_euclid(DAY) + i64::from(is_partial(late.split_first()?));
    Some(start..last.div_euclid(DAY) + 1 - i64::from(is_partial(early.split_last()?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const MONDAY: Date = Date::constant(2027, 1, 4);

    fn hourly(hours: Range<i64>, keeps: impl Fn(i64) -> bool) -> Vec<Micros> {
        hours.filter(|hour| keeps(hour.rem_euclid(24))).map(|hour| hour * HOUR).collect()
    }

    #[test]
    fn days_that_were_recorded_in_part_are_left_out_and_quiet_nights_are_not() {
        assert_eq!(whole_days(&hourly(0..72, |_| true)), Some(0..3));
        assert_eq!(whole_days(&hourly(-10..82, |_| true)), Some(0..3));
        assert_eq!(whole_days(&hourly(0..72, |hour| (9..17).contains(&hour))), Some(0..3));
        assert!(Blocks::of(&hourly(3..12, |_| true), Resample::Days, MONDAY).is_none());
        assert!(Blocks::of(&hourly(0..6 * 24, |_| true), Resample::Weeks, MONDAY).is_none());
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded_cases(128))]
        #[test]
        fn expected_plays_are_those_counted_slot_by_slot(
            first in -20..20_i64, days in 1..30_i64, by_weeks: bool, hour in 0..720_i64, from in -500..500_i64, hours in 1..900_i64,
        ) {
            let resample = if by_weeks { Resample::Weeks } else { Resample::Days };
            let times = hourly(first * 24..(first + days) * 24, |_| true);
            let Some(blocks) = Blocks::of(&times, resample, MONDAY) else { return Ok(()) };
            let time = blocks.start + hour * HOUR % (blocks.length * blocks.count as i64);
            let block = blocks.slot_at(time);
            let window = from * HOUR..(from + hours) * HOUR;
            let plays = (-100..100).filter(|slot| window.contains(&(time + (slot - block) * blocks.length)));
            let choices = plays.map(|slot| blocks.choices(slot)).filter(|blocks_drawn| blocks_drawn.contains(&(block as usize)));
            let counted: f64 = choices.map(|blocks_drawn| 1.0 / blocks_drawn.len() as f64).sum();
            proptest::prop_assert!((blocks.expected_plays(time, window.start, window.end) - counted).abs() < 1e-9);
        }
    }
}
