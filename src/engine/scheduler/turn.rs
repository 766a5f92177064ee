//! The order in which waiting work has its turns.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::class_queue::QueueEntry;
use super::{JobId, Scheduler};
use crate::scenario::Order;
use crate::scenario::compiled::{JobClass, PurchaseOption};
use crate::units::{FOREVER, Micros};

/// A class queue's place in the queue, as one integer. Least goes first. From the top: its class, whether it is beyond
/// its guarantee, its priority, and whether its work is new.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank(u64);

impl Rank {
    const BEYOND_GUARANTEE: u64 = 1 << 33;

    /// While it is within its guarantee.
    pub(super) fn of(order: Order, job_class: &JobClass, is_interrupted: bool) -> Self {
        let priority = if order == Order::Arrival { 0 } else { job_class.priority };
        let class = PurchaseOption::Reserved as u64 - job_class.class as u64;
        let priority = u64::from(i32::MAX.abs_diff(priority));
        Self(class << 34 | priority << 1 | u64::from(!is_interrupted))
    }

    pub(super) fn is_within_guarantee(self) -> bool {
        self.0 & Self::BEYOND_GUARANTEE == 0
    }
}

/// Least goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Turn {
    pub(super) rank: Rank,
    /// Recent use under fair share, or the job's own key and a zero.
    key: [u64; 2],
    pub(super) sequence: u64,
    pub(super) id: JobId,
}

pub(super) type Turns = BinaryHeap<Reverse<Turn>>;

impl<T> Scheduler<'_, T> {
    #[inline(always)]
    pub(super) fn rank(&self, class_queue: usize) -> Rank {
        let class_queue = &self.class_queues[class_queue];
        Rank(
            class_queue.rank.0
                | if self.is_within_guarantee(class_queue.job_class, 1) { 0 } else { Rank::BEYOND_GUARANTEE },
        )
    }

    /// The rank that new work of `request` would have now.
    pub(crate) fn rank_of_new(&self, job_class: usize) -> Rank {
        self.rank(2 * job_class)
    }

    #[inline(always)]
    pub(super) fn turn(&mut self, class_queue: usize, QueueEntry { sequence, id }: QueueEntry, now: Micros) -> Turn {
        let key = match &self.order_keys {
            Some(keys) => [keys.of(id), 0],
            None => self.recent_use(id, now),
        };
        Turn { rank: self.rank(class_queue), key, sequence, id }
    }

    /// The first work after `turn` in `class_queue` whose planned length is at most `longest`.
    #[inline(always)]
    pub(super) fn next_within(&self, class_queue: usize, turn: &Turn, longest: Micros) -> Option<QueueEntry> {
        self.class_queues[class_queue].next_within(
            self.order_keys.as_ref().map(|_| turn.key[0]),
            turn.sequence,
            longest,
        )
    }

    /// Whether `id` is second in its class queue, behind a job that cannot wait. Only an order by key puts it there.
    #[inline(never)]
    pub(super) fn follows_impatient_job(&self, id: JobId) -> bool {
        let class_queue = &self.class_queues[self.jobs[id].class_queue()];
        let first = class_queue.first().filter(|first| !self.jobs[first.id].can_wait);
        let second = first
            .zip(self.order_keys.as_ref())
            .and_then(|(first, keys)| class_queue.next_within(Some(keys.of(first.id)), first.sequence, FOREVER));
        second.is_some_and(|second| second.id == id)
    }

    #[inline(always)]
    pub(super) fn offer_turn(&mut self, class_queue: usize, entry: Option<QueueEntry>, now: Micros) {
        if let Some(entry) = entry {
            let turn = self.turn(class_queue, entry, now);
            self.turns.push(Reverse(turn));
        }
    }
}
