//! What the simulation keeps with each job.

use super::events::Event;
use crate::engine::demand::Random;
use crate::units::{FOREVER, Micros};

/// The story of one job or replica so far.
pub(super) struct JobState {
    /// The only event of its own that is not stale.
    pub(super) awaits: Event,
    pub(super) arrived: Micros,
    /// [`FOREVER`] until it has started.
    pub(super) first_start: Micros,
    /// When its present start-up is over.
    pub(super) ready: Micros,
    /// How long it held cards before its present start.
    pub(super) held: Micros,
    /// The work that its checkpoints hold.
    pub(super) saved: Micros,
    pub(super) random: Random,
    pub(super) attempts: u32,
    pub(super) interruptions: u32,
    /// Whether it is a job that arrived in the window, and whose outcome is yet to be counted.
    pub(super) is_counted: bool,
    /// Whether it is a job that has tried to start, and has neither started nor given up.
    pub(super) is_waiting: bool,
}

impl JobState {
    #[inline]
    pub(super) fn new(arrived: Micros, is_counted: bool, random: Random) -> Self {
        Self {
            awaits: Event::NEVER,
            arrived,
            first_start: FOREVER,
            ready: FOREVER,
            held: 0,
            saved: 0,
            random,
            attempts: 0,
            interruptions: 0,
            is_counted,
            is_waiting: false,
        }
    }
}
