//! A trace cut into whole days or weeks, any of which can stand in for another.

use std::ops::Range;

use jiff::civil::Date;
use serde::Serialize;

use crate::scenario::{DemandForecast, Resample};
use crate::units::{DAY, Micros, WEEK};

/// The run's clock is cut into slots, a block long, each of which is filled with a block drawn for it.
#[derive(Serialize)]
pub(crate) struct Blocks {
    pub(crate) length: Micros,
    /// Where the first block, and slot 0, begin on the run's clock. It is a midnight.
    start: Micros,
    pub(crate) count: usize,
    /// By block: the factor that brings it to the level at which the record ends. Empty, if blocks are played as they are.
    weights: Vec<f64>,
    /// For each slot of a week from slot 0: the blocks that may fill it, rising.
    choices: Vec<Vec<usize>>,
    /// Whether the trace lacks weekdays, or weekends, so that the one must stand in for the other.
    pub(crate) mixes_days: bool,
}

impl Blocks {
    /// The last whole blocks of `days`, which count from a window that opens on `opening`. Nothing, if there is none.
    pub(crate) fn of(
        days: Range<i64>,
        resample: Resample,
        opening: Date,
        forecast: Option<&DemandForecast>,
    ) -> Option<Self> {
        let length = if resample == Resample::Days { DAY } else { WEEK };
        let count = usize::try_from((days.end - days.start) * DAY / length).ok().filter(|&count| count > 0)?;
        let days = days.end - count as i64 * (length / DAY)..days.end;
        let weights = forecast.map_or_else(Vec::new, |forecast| forecast.block_weights((length / DAY) as usize, count));
        let first_weekday = (i64::from(opening.weekday().to_monday_zero_offset()) + days.start).rem_euclid(7);
        let is_weekend = |block: usize| length == DAY && (first_weekday + block as i64) % 7 >= 5;
        let alike = |slot: usize| (0..count).filter(|&block| is_weekend(block) == is_weekend(slot)).collect();
        let mut choices: Vec<Vec<usize>> = (0..(WEEK / length) as usize).map(alike).collect();
        let mixes_days = choices.iter().any(Vec::is_empty);
        if mixes_days {
            choices.fill((0..count).collect());
        }
        Some(Self { length, start: days.start * DAY, count, weights, choices, mixes_days })
    }

    pub(crate) fn are_forecast(&self) -> bool {
        !self.weights.is_empty()
    }

    pub(crate) fn weight(&self, block: i64) -> f64 {
        self.weights.get(block as usize).copied().unwrap_or(1.0)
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

    /// How often the moment `time` of a block is expected to be played in `from..to`, times the block's weight.
    pub(super) fn expected_plays(&self, time: Micros, from: Micros, to: Micros) -> f64 {
        let block = self.slot_at(time);
        // Blocks come round weekly as slots do, so a slot of a week has all the blocks of one kind or none.
        let first = self.choices(block)[0];
        let slots = self.choices.iter().zip(0..).filter(|(choices, _)| choices[0] == first);
        let plays = slots.map(|(_, slot): (_, i64)| {
            let weeks_before = |end: Micros| (end - 1 - time - (slot - block) * self.length).div_euclid(WEEK);
            weeks_before(to) - weeks_before(from)
        });
        self.weight(block) * plays.sum::<i64>() as f64 / self.choices(block).len() as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MONDAY: Date = Date::constant(2027, 1, 4);

    proptest::proptest! {
        #![proptest_config(crate::seeded_cases(128))]
        #[test]
        fn expected_plays_are_those_counted_slot_by_slot(
            first in -20..20_i64, days in 1..30_i64, by_weeks: bool, hour in 0..720_i64, from in -500..500_i64, hours in 1..900_i64,
        ) {
            let resample = if by_weeks { Resample::Weeks } else { Resample::Days };
            let Some(blocks) = Blocks::of(first..first + days, resample, MONDAY, None) else { return Ok(()) };
            let time = blocks.start + hour * DAY / 24 % (blocks.length * blocks.count as i64);
            let block = blocks.slot_at(time);
            let window = from * DAY / 24..(from + hours) * DAY / 24;
            let plays = (-100..100).filter(|slot| window.contains(&(time + (slot - block) * blocks.length)));
            let choices = plays.map(|slot| blocks.choices(slot)).filter(|blocks_drawn| blocks_drawn.contains(&(block as usize)));
            let counted: f64 = choices.map(|blocks_drawn| 1.0 / blocks_drawn.len() as f64).sum();
            proptest::prop_assert!((blocks.expected_plays(time, window.start, window.end) - counted).abs() < 1e-9);
        }
    }
}
