//! The rows of a trace as one replication plays them: once through, or block by block as they are drawn.

use super::resampling::{PlayedDay, Resampler};
use super::{DemandDraw, Random, Stream};
use crate::import::JobRow;
use crate::scenario::compiled::{Pattern, Replay};
use crate::units::Micros;

pub(super) struct ReplayCursor<'a> {
    pub(super) replay: &'a Replay,
    /// What is left of the present day, or else of the trace.
    rows: &'a [JobRow],
    /// Added to the `submit` of each of those, to give its time in the run.
    shift: Micros,
    /// How many times each of those is offered on average, at a volume of 1.
    pub(super) copies_each: f64,
    /// The same, before any drift.
    scale: f64,
    stream: Stream,
    /// The times that are still to be filled with blocks.
    unfilled: (Micros, Micros),
    /// With the stream that gives each day's rows their generators.
    resampler: Option<Box<(Resampler<'a>, Stream)>>,
}

impl<'a> ReplayCursor<'a> {
    pub(super) fn new(replay: &'a Replay, pattern: &'a Pattern, draw: DemandDraw) -> Self {
        let (from, to) = draw.span;
        let (rows, unfilled) = if replay.blocks.is_some() { (&[][..], from) } else { (replay.rows(from..to), to) };
        let resampler = |blocks| Box::new((Resampler::new(blocks, pattern, draw), draw.stream.named("rows")));
        let scale = draw.factor * pattern.scale * replay.scale;
        Self {
            replay,
            rows,
            shift: replay.offset,
            copies_each: scale,
            scale,
            stream: draw.stream,
            unfilled: (unfilled, to),
            resampler: replay.blocks.as_ref().map(resampler),
        }
    }

    /// The next row, its time and its generator.
    #[inline]
    pub(super) fn next(&mut self) -> Option<(&'a JobRow, Micros, Random)> {
        while self.rows.is_empty() {
            self.fill_day()?;
        }
        let row = &self.rows[0];
        let random = self.stream.at(self.rows.len() as i64);
        self.rows = &self.rows[1..];
        Some((row, row.submit + self.shift, random))
    }

    #[inline(never)]
    fn fill_day(&mut self) -> Option<()> {
        let (from, to) = self.unfilled;
        let (resampler, row_stream) = self.resampler.as_deref_mut().filter(|_| from < to)?;
        let PlayedDay { moved, end, factor } = resampler.day_at(from);
        self.stream = row_stream.named(&end.to_string());
        self.rows = self.replay.rows(from - moved..end - moved);
        self.shift = self.replay.offset + moved;
        self.copies_each = self.scale * factor;
        self.unfilled.0 = end;
        Some(())
    }
}
