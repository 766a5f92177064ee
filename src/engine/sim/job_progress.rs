//! The progress of a job that can be checkpointed, slowed by its neighbours, or paused.

use crate::scenario::compiled::PoolOption;
use crate::units::{FOREVER, Micros};

/// One run, from a start to its end or interruption. Progress is the time that it would have taken undisturbed.
#[derive(Clone, Copy, Default)]
pub(super) struct JobProgress {
    length: f64,
    /// When its time limit stops it.
    deadline: Micros,
    rate: f64,
    progress: f64,
    /// The time of that progress. It lies ahead during a start-up or a pause.
    as_of: Micros,
    progress_at_opening: f64,
    /// The time in the window in which it was under way.
    running: Micros,
}

impl JobProgress {
    pub(super) fn new(length: Micros, time_limit: Micros, ready: Micros) -> Self {
        Self { length: length as f64, deadline: ready + time_limit, rate: 1.0, as_of: ready, ..Self::default() }
    }

    fn advance(&mut self, now: Micros) {
        if now > self.as_of {
            self.progress_at_opening += self.rate * (now.min(0) - self.as_of.min(0)) as f64;
            self.running += now.max(0) - self.as_of.max(0);
            (self.progress, self.as_of) = (self.progress + self.rate * (now - self.as_of) as f64, now);
        }
    }

    pub(super) fn set_rate(&mut self, rate: f64, now: Micros) {
        self.advance(now);
        self.rate = rate;
    }

    pub(super) fn pause(&mut self, length: Micros, now: Micros) {
        self.advance(now);
        self.as_of += length;
    }

    fn finish(&self) -> Micros {
        self.as_of + (((self.length - self.progress) / self.rate).ceil() as Micros).clamp(0, FOREVER)
    }

    pub(super) fn end(&self) -> Micros {
        self.finish().min(self.deadline)
    }

    pub(super) fn is_cut_short(&self) -> bool {
        self.finish() > self.deadline
    }

    /// The work that the run keeps if it stops now, and the time in the window that went into that.
    pub(super) fn close(&mut self, option: &PoolOption, is_interrupted: bool, now: Micros) -> (Micros, Micros) {
        self.advance(now);
        let work_in =
            |progress: f64| option.checkpoints.map_or((0.0, progress), |checkpoints| checkpoints.work_in(progress));
        let ((safe, done), (_, before)) = (work_in(self.progress), work_in(self.progress_at_opening));
        let kept = if is_interrupted { safe } else { done };
        let made = self.progress - self.progress_at_opening;
        let useful = self.running as f64 * ((kept - before) / made.max(1.0)).clamp(0.0, 1.0);
        ((kept * option.speed).round() as Micros, useful.round() as Micros)
    }
}
