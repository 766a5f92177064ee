//! Which part of a resampled trace one replication plays at each time, and at what level.

use rand::RngExt;

use super::walk::Walk;
use super::{DemandDraw, Stream};
use crate::scenario::compiled::{Blocks, Pattern};
use crate::units::{DAY, Micros};

pub(super) struct Resampler<'a> {
    blocks: &'a Blocks,
    /// Tenants of one record share it, and so play the same days together.
    stream: Stream,
    pattern: &'a Pattern,
    walk: Option<Walk<'a>>,
}

/// One day of the run.
#[derive(Clone, Copy)]
pub(super) struct PlayedDay {
    /// Added to a time of the trace, to give its time in the run.
    pub(super) moved: Micros,
    pub(super) end: Micros,
    /// On the trace's demand.
    pub(super) factor: f64,
}

impl<'a> Resampler<'a> {
    pub(super) fn new(blocks: &'a Blocks, pattern: &'a Pattern, draw: DemandDraw) -> Self {
        Self { blocks, stream: draw.group_stream.named("blocks"), pattern, walk: Walk::new(pattern, draw) }
    }

    /// The draw depends on the day's place in the calendar alone, so a longer run begins with the same days. Times of
    /// the window must be asked for in order.
    pub(super) fn day_at(&mut self, time: Micros) -> PlayedDay {
        let slot = self.blocks.slot_at(time);
        let choices = self.blocks.choices(slot);
        let block = choices[self.stream.at(slot).random_range(0..choices.len() as u64) as usize] as i64;
        let day = time.div_euclid(DAY);
        let walked = self.walk.as_mut().map_or(1.0, |walk| walk.factor(day));
        PlayedDay {
            moved: (slot - block) * self.blocks.length,
            end: (day + 1) * DAY,
            factor: self.blocks.weight(block) * self.pattern.level(day) * walked,
        }
    }
}
