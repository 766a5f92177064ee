//! The waiting work of one job class, or of several like ones, in order. It all has one shape, so one look at the fleet
//! settles the whole class queue, however long it is.

use super::keyed_jobs::KeyedJobs;
use super::shared_queues::TimeByCause;
use super::turn::Rank;
use super::{Job, JobId, PartitionSet, WaitCause};
use crate::units::{Micros, Units};

/// The length, in the tree, of a place that holds no work.
const VACANT: Micros = Micros::MAX;

#[derive(Clone, Copy)]
pub(super) struct QueueEntry {
    pub(super) sequence: u64,
    pub(super) id: JobId,
}

pub(super) struct ClassQueue {
    /// The first of the job classes that wait in it, which stands for them all.
    pub(super) job_class: usize,
    pub(super) rank: Rank,
    /// See [`super::causes::sole_concern`]; and the state of that partition for which its cause was found.
    pub(super) sole_concern: Option<usize>,
    pub(super) state_seen: Option<(u64, Units)>,
    /// The pools that are known to have no room for the job class.
    pub(super) no_room: PartitionSet,
    /// The pools in which eviction is known not to make room.
    pub(super) no_victims: PartitionSet,
    /// The notices that are running on its behalf.
    pub(super) notices: usize,
    /// Its work under an order by key, which leaves `entries` empty.
    keyed: KeyedJobs,
    /// By rising sequence. Work that has left stays until the tree is next rebuilt.
    entries: Vec<QueueEntry>,
    /// A binary tree of the least planned length under each node. Its second half is the entries'.
    shortest: Vec<Micros>,
    first: usize,
    len: usize,
    cause: WaitCause,
    cause_since: Micros,
    /// Up to `cause_since`.
    held_up: TimeByCause,
    /// Whether its work could neither start nor evict, when its cause was last noted.
    pub(super) is_stuck: bool,
}

impl ClassQueue {
    pub(super) fn new(job_class: usize, rank: Rank, sole_concern: Option<usize>) -> Self {
        Self {
            job_class,
            rank,
            sole_concern,
            state_seen: None,
            no_room: 0,
            no_victims: 0,
            notices: 0,
            keyed: KeyedJobs::default(),
            entries: Vec::new(),
            shortest: Vec::new(),
            first: 0,
            len: 0,
            cause: WaitCause::Behind,
            cause_since: 0,
            held_up: [0; WaitCause::COUNT],
            is_stuck: false,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn first(&self) -> Option<QueueEntry> {
        self.entries.get(self.first).copied().or_else(|| self.keyed.first())
    }

    pub(super) fn cause(&self) -> WaitCause {
        self.cause
    }

    #[inline]
    pub(super) fn set_cause(&mut self, cause: WaitCause, now: Micros) {
        if cause != self.cause {
            self.held_up = self.held_up(now);
            self.cause_since = now.max(0);
            self.cause = cause;
        }
    }

    #[inline]
    pub(super) fn held_up(&self, now: Micros) -> TimeByCause {
        let since_last_change =
            |cause: usize| if cause == self.cause as usize { now.max(0) - self.cause_since } else { 0 };
        std::array::from_fn(|cause| self.held_up[cause] + since_last_change(cause))
    }

    /// Here and below, `key` is the job's key under an order by key, and nothing under any other.
    pub(super) fn push<T>(&mut self, id: JobId, job: &Job<T>, key: Option<u64>) {
        self.len += 1;
        let entry = QueueEntry { sequence: job.sequence, id };
        if let Some(key) = key {
            return self.keyed.insert(key, entry, job.planned_length());
        }
        if self.entries.len() == self.leaves() {
            self.rebuild();
        }
        self.set(self.entries.len(), job.planned_length());
        self.entries.push(entry);
    }

    pub(super) fn remove<T>(&mut self, job: &Job<T>, key: Option<u64>) {
        match key {
            Some(key) => self.keyed.remove((key, job.sequence)),
            None => self.set(self.place_of(job.sequence), VACANT),
        }
        self.len -= 1;
        while self.first < self.entries.len() && self.shortest[self.leaves() + self.first] == VACANT {
            self.first += 1;
        }
        if self.len == 0 {
            (self.first, self.no_room, self.no_victims) = (0, 0, 0);
            self.entries.clear();
        }
    }

    /// The first work after `sequence` whose planned length is at most `longest`.
    pub(super) fn next_within(&self, key: Option<u64>, sequence: u64, longest: Micros) -> Option<QueueEntry> {
        if let Some(key) = key {
            return self.keyed.next_within((key, sequence), longest);
        }
        let from = self.place_of(sequence + 1);
        if from == self.entries.len() {
            return None;
        }
        let mut node = self.leaves() + from;
        while self.shortest[node] > longest {
            // Climbs out of right children, then steps to the next subtree on the right.
            node >>= node.trailing_ones();
            node = node.checked_sub(1)? + 2;
        }
        while node < self.leaves() {
            node = 2 * node + usize::from(self.shortest[2 * node] > longest);
        }
        Some(self.entries[node - self.leaves()])
    }

    fn place_of(&self, sequence: u64) -> usize {
        match self.first() {
            Some(first) if first.sequence >= sequence => self.first,
            _ => self.entries.partition_point(|entry| entry.sequence < sequence),
        }
    }

    fn leaves(&self) -> usize {
        self.shortest.len() / 2
    }

    fn set(&mut self, place: usize, length: Micros) {
        let mut node = self.leaves() + place;
        self.shortest[node] = length;
        while node > 1 {
            node /= 2;
            let least = self.shortest[2 * node].min(self.shortest[2 * node + 1]);
            if std::mem::replace(&mut self.shortest[node], least) == least {
                break;
            }
        }
    }

    /// Drops the work that has left, and makes room for as much again as remains.
    fn rebuild(&mut self) {
        let lengths = self.shortest[self.leaves()..].iter().copied();
        let waiting: Vec<(QueueEntry, Micros)> =
            self.entries.drain(..).zip(lengths).filter(|(_, length)| *length != VACANT).collect();
        (self.first, self.shortest) = (0, vec![VACANT; 2 * (2 * waiting.len()).max(8).next_power_of_two()]);
        for (place, (entry, length)) in waiting.into_iter().enumerate() {
            self.entries.push(entry);
            self.set(place, length);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded_cases(64))]
        #[test]
        fn finds_what_a_scan_would(steps in prop::collection::vec((0..3_u8, 0..100_i64, 0..100_usize), 0..300)) {
            let mut class_queue = ClassQueue::new(0, Rank::default(), None);
            let mut jobs = Vec::new();
            for (sequence, (action, length, pick)) in (1..).zip(steps) {
                if action > 0 || jobs.is_empty() {
                    jobs.push(Job { sequence, ..Job::new(0, 0, length, crate::units::FOREVER, ()) });
                    class_queue.push(0, jobs.last().unwrap(), None);
                } else {
                    class_queue.remove(&jobs.remove(pick % jobs.len()), None);
                }
                let scanned = jobs.iter().find(|job| job.sequence > pick as u64 && job.work <= length / 4);
                prop_assert_eq!(class_queue.next_within(None, pick as u64, length / 4).map(|entry| entry.sequence), scanned.map(|job| job.sequence));
                prop_assert_eq!(class_queue.first().map(|entry| entry.sequence), jobs.first().map(|job| job.sequence));
            }
        }
    }
}
