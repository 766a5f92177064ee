//! The rows of a trace as one replication plays them: once through, or block by block as they are drawn.

use rand::RngExt;

use super::{Random, Stream};
use crate::import::JobRow;
use crate::scenario::compiled::{Blocks, Replay};
use crate::units::Micros;

pub(super) struct ReplayCursor<'a> {
    pub(super) replay: &'a Replay,
    /// What is left of the present block, or else of the trace.
    rows: &'a [JobRow],
    /// Added to the `submit` of each of those, to give its time in the run.
    shift: Micros,
    stream: Stream,
    /// The times that are still to be filled with blocks.
    unfilled: (Micros, Micros),
    /// The streams that give each slot its block, and each of its rows a generator.
    draws: (Stream, Stream),
}

impl<'a> ReplayCursor<'a> {
    pub(super) fn new(replay: &'a Replay, stream: Stream, (from, to): (Micros, Micros)) -> Self {
        let (rows, unfilled) = if replay.blocks.is_some() { (&[][..], from) } else { (replay.rows(from..to), to) };
        let draws = (stream.named("blocks"), stream.named("rows"));
        Self { replay, rows, shift: replay.offset, stream, unfilled: (unfilled, to), draws }
    }

    /// The next row, its time and its generator.
    #[inline]
    pub(super) fn next(&mut self) -> Option<(&'a JobRow, Micros, Random)> {
        while self.rows.is_empty() {
            self.fill_slot()?;
        }
        let row = &self.rows[0];
        let random = self.stream.at(self.rows.len() as i64);
        self.rows = &self.rows[1..];
        Some((row, row.submit + self.shift, random))
    }

    #[inline(never)]
    fn fill_slot(&mut self) -> Option<()> {
        let (from, to) = self.unfilled;
        let blocks = self.replay.blocks.as_ref().filter(|_| from < to)?;
        let slot = blocks.slot_at(from);
        let (moved, end) = draw(blocks, self.draws.0, from);
        let end = end.min(to);
        (self.rows, self.shift) = (self.replay.rows(from - moved..end - moved), self.replay.offset + moved);
        (self.stream, self.unfilled.0) = (self.draws.1.named(&slot.to_string()), end);
        Some(())
    }
}

/// How far the block that fills the slot at `time` is moved, and when that slot ends. The draw depends on the slot's
/// place in the calendar alone, so a longer run begins with the same days.
pub(super) fn draw(blocks: &Blocks, stream: Stream, time: Micros) -> (Micros, Micros) {
    let slot = blocks.slot_at(time);
    let choices = blocks.choices(slot);
    let block = choices[stream.at(slot).random_range(0..choices.len() as u64) as usize];
    ((slot - block as i64) * blocks.length, blocks.span(slot).end)
}
