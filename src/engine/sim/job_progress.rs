//! The progress of a job that can be checkpointed, slowed by its neighbours, or paused.

use crate::scenario::compiled::PoolOption;
use crate::units::{FOREVER, Micros};

/// Progress at a rate that changes. Progress is the time that the same work would have taken undisturbed.
#[derive(Clone, Copy, Default)]
pub(super) struct ProgressClock {
    rate: f64,
    progress: f64,
    /// The time of that progress. It lies ahead during a start-up or a pause.
    as_of: Micros,
    progress_at_opening: f64,
    /// The time in the window in which it was under way.
    running: Micros,
}

impl ProgressClock {
    pub(super) fn starting_at(start: Micros) -> Self {
        Self { rate: 1.0, as_of: start, ..Self::default() }
    }

    pub(super) fn rate(&self) -> f64 {
        self.rate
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

    /// When it reaches `progress`, if its rate holds.
    pub(super) fn time_of(&self, progress: f64) -> Micros {
        self.as_of + (((progress - self.progress) / self.rate).ceil() as Micros).clamp(0, FOREVER)
    }
}

/// One run, from a start to its end or interruption.
#[derive(Clone, Copy, Default)]
pub(super) struct JobProgress {
    length: f64,
    /// When its time limit stops it.
    pub(super) deadline: Micros,
    pub(super) clock: ProgressClock,
}

impl JobProgress {
    pub(super) fn new(length: Micros, time_limit: Micros, ready: Micros) -> Self {
        Self { length: length as f64, deadline: ready + time_limit, clock: ProgressClock::starting_at(ready) }
    }

    /// Whether it is past any start-up or pause.
    pub(super) fn is_under_way(&self, now: Micros) -> bool {
        self.clock.as_of <= now
    }

    /// The progress that `shared` will show as this run finishes. Both must have been advanced to the same time.
    pub(super) fn finish_on(&self, shared: &ProgressClock) -> f64 {
        shared.progress + (self.length - self.clock.progress).max(0.0)
    }

    /// Adds what a shared clock has done since it stood at `before`, when this run began to follow it.
    pub(super) fn catch_up(&mut self, before: &ProgressClock, shared: &ProgressClock) {
        let own = self.clock;
        self.clock = ProgressClock {
            progress: own.progress + (shared.progress - before.progress),
            progress_at_opening: own.progress_at_opening + (shared.progress_at_opening - before.progress_at_opening),
            running: own.running + (shared.running - before.running),
            ..*shared
        };
    }

    pub(super) fn pause(&mut self, length: Micros, now: Micros) {
        self.clock.advance(now);
        self.clock.as_of += length;
    }

    fn finish(&self) -> Micros {
        self.clock.time_of(self.length)
    }

    pub(super) fn end(&self) -> Micros {
        self.finish().min(self.deadline)
    }

    pub(super) fn is_cut_short(&self) -> bool {
        self.finish() > self.deadline
    }

    /// The work that the run keeps if it stops now, and the time in the window that went into that.
    pub(super) fn close(mut self, option: &PoolOption, is_interrupted: bool, now: Micros) -> (Micros, Micros) {
        self.clock.advance(now);
        let ProgressClock { progress, progress_at_opening, running, .. } = self.clock;
        let work_in =
            |progress: f64| option.checkpoints.map_or((0.0, progress), |checkpoints| checkpoints.work_in(progress));
        let ((safe, done), (_, before)) = (work_in(progress), work_in(progress_at_opening));
        let kept = if is_interrupted { safe } else { done };
        let made = progress - progress_at_opening;
        let useful = running as f64 * ((kept - before) / made.max(1.0)).clamp(0.0, 1.0);
        ((kept * option.speed).round() as Micros, useful.round() as Micros)
    }
}
