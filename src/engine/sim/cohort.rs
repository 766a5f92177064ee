//! One customer's like work on the same time-shared cards. It all runs at one rate, so one clock serves it, and a change
//! of that rate costs the same however many jobs there are.

use std::collections::{BTreeMap, BTreeSet};

use smallvec::SmallVec;

use super::events::Event;
use super::job_progress::{JobProgress, ProgressClock};
use super::meter::Meter;
use crate::engine::scheduler::JobId;
use crate::scenario::compiled::SimInput;
use crate::units::{FOREVER, Micros, Units, cards};

/// Partition, node and card.
pub(super) type CardKey = (usize, u32, usize);

/// What all the members of a cohort have in common.
#[derive(PartialEq)]
pub(super) struct CohortKey {
    pub(super) customer: usize,
    pub(super) account: usize,
    /// The billed size of one member.
    pub(super) billed: Units,
    /// The card of each of a member's slices.
    pub(super) cards: SmallVec<[CardKey; 1]>,
}

pub(super) struct Cohort {
    pub(super) key: CohortKey,
    /// For each of the key's cards: the rate that a slice gets there.
    pub(super) rates: SmallVec<[f64; 1]>,
    pub(super) clock: ProgressClock,
    /// The only event for the first finish on its clock that is not stale.
    pub(super) awaits: Event,
    /// Members that keep their own progress: replicas, and jobs that are starting, are paused or were never disturbed.
    pub(super) off_clock: BTreeSet<JobId>,
    /// The other members, each with the clock as it stood when the job began to follow it.
    on_clock: BTreeMap<JobId, ProgressClock>,
    /// The same jobs, by the clock's progress at which each finishes. Such numbers sort as their bits do.
    by_finish: BTreeSet<(u64, JobId)>,
}

impl Cohort {
    pub(super) fn new(key: CohortKey, now: Micros) -> Self {
        Self {
            rates: SmallVec::from_elem(1.0, key.cards.len()),
            key,
            clock: ProgressClock::starting_at(now),
            awaits: Event::NEVER,
            off_clock: BTreeSet::new(),
            on_clock: BTreeMap::new(),
            by_finish: BTreeSet::new(),
        }
    }

    pub(super) fn members(&self) -> usize {
        self.off_clock.len() + self.on_clock.len()
    }

    /// Lets a job that is under way follow the clock. Its own progress and the clock must stand at the same time.
    pub(super) fn put_on_clock(&mut self, id: JobId, progress: &JobProgress) {
        self.on_clock.insert(id, self.clock);
        self.by_finish.insert((progress.finish_on(&self.clock).to_bits(), id));
    }

    /// Lets a member keep its own progress again, if it does not already.
    pub(super) fn take_off_clock(&mut self, id: JobId, progress: &mut JobProgress) {
        let Some(before) = self.on_clock.remove(&id) else { return };
        self.by_finish.remove(&(progress.finish_on(&before).to_bits(), id));
        progress.catch_up(&before, &self.clock);
        self.off_clock.insert(id);
    }

    /// A member's own `progress`, with what it has since made on the clock.
    pub(super) fn caught_up(&self, id: JobId, mut progress: JobProgress) -> JobProgress {
        if let Some(before) = self.on_clock.get(&id) {
            progress.catch_up(before, &self.clock);
        }
        progress
    }

    /// When the next job on the clock finishes, and which it is.
    pub(super) fn first_finish(&self) -> Option<(Micros, JobId)> {
        let &(progress, id) = self.by_finish.first()?;
        Some((self.clock.time_of(f64::from_bits(progress)).min(FOREVER), id))
    }

    /// Starts to meter what so many `members` fall short by or gain at the present rate. A negative number stops that.
    pub(super) fn meter(&self, input: &SimInput, meter: &mut Meter, members: i64, now: Micros) {
        let account = &input.accounts[self.key.account];
        let billed = self.key.billed as f64;
        let shortfall = (billed * (1.0 - self.clock.rate()).max(0.0)) as i64;
        let windfall = (billed * cards(account.fit.speed) * (self.clock.rate() - 1.0).max(0.0)) as i64;
        meter.shortfall[account.pool].add(shortfall * members, now);
        meter.shortfall_of[self.key.customer].add(shortfall * members, now);
        meter.windfall_of[self.key.customer].add(windfall * members, now);
    }
}
