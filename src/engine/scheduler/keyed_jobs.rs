//! The jobs of one class queue under an order by key, where a new job may join anywhere.
//!
//! They form a treap in which each node knows the least planned length below it, so that backfill finds the next job
//! that is short enough without a scan.

use rand::{Rng, SeedableRng};

use super::class_queue::QueueEntry;
use crate::engine::demand::Random;
use crate::units::Micros;

/// A job's key, and then its sequence.
pub(super) type Position = (u64, u64);

#[derive(Default)]
pub(super) struct KeyedJobs(Option<Box<Node>>);

struct Node {
    key: u64,
    entry: QueueEntry,
    length: Micros,
    shortest: Micros,
    /// No node below has more. It is a hash of the sequence, which keeps the tree shallow in any order of keys.
    weight: u64,
    before: KeyedJobs,
    after: KeyedJobs,
}

impl Node {
    fn position(&self) -> Position {
        (self.key, self.entry.sequence)
    }

    fn into_tree(mut self: Box<Self>) -> KeyedJobs {
        self.shortest = self.length.min(self.before.shortest()).min(self.after.shortest());
        KeyedJobs(Some(self))
    }
}

impl KeyedJobs {
    pub(super) fn insert(&mut self, key: u64, entry: QueueEntry, length: Micros) {
        let weight = Random::seed_from_u64(entry.sequence).next_u64();
        let node = Node { key, entry, length, shortest: length, weight, before: Self(None), after: Self(None) };
        let (before, after) = std::mem::take(self).split(node.position());
        *self = before.join(Box::new(node).into_tree()).join(after);
    }

    pub(super) fn remove(&mut self, (key, sequence): Position) {
        let (before, rest) = std::mem::take(self).split((key, sequence));
        *self = before.join(rest.split((key, sequence + 1)).1);
    }

    pub(super) fn first(&self) -> Option<QueueEntry> {
        let leftmost = std::iter::successors(self.0.as_deref(), |node| node.before.0.as_deref()).last();
        leftmost.map(|node| node.entry)
    }

    /// The first job after `position` whose planned length is at most `longest`.
    pub(super) fn next_within(&self, position: Position, longest: Micros) -> Option<QueueEntry> {
        let node = self.0.as_deref().filter(|node| node.shortest <= longest)?;
        if node.position() <= position {
            return node.after.next_within(position, longest);
        }
        let own = (node.length <= longest).then_some(node.entry);
        node.before.next_within(position, longest).or(own).or_else(|| node.after.next_within(position, longest))
    }

    fn shortest(&self) -> Micros {
        self.0.as_ref().map_or(Micros::MAX, |node| node.shortest)
    }

    /// The jobs before `position`, and the rest.
    fn split(self, position: Position) -> (Self, Self) {
        let Some(mut node) = self.0 else { return (Self(None), Self(None)) };
        if node.position() < position {
            let (before, rest) = std::mem::take(&mut node.after).split(position);
            node.after = before;
            (node.into_tree(), rest)
        } else {
            let (before, rest) = std::mem::take(&mut node.before).split(position);
            node.before = rest;
            (before, node.into_tree())
        }
    }

    /// Every job of `later` must come after every job here.
    fn join(self, later: Self) -> Self {
        match (self.0, later.0) {
            (Some(mut first), Some(second)) if first.weight > second.weight => {
                first.after = std::mem::take(&mut first.after).join(Self(Some(second)));
                first.into_tree()
            }
            (first @ Some(_), Some(mut second)) => {
                second.before = Self(first).join(std::mem::take(&mut second.before));
                second.into_tree()
            }
            (first, second) => Self(first.or(second)),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded_cases(64))]
        #[test]
        fn finds_what_a_scan_would(steps in prop::collection::vec((0..3_u8, 0..100_i64, 0..20_u64), 0..300)) {
            let mut tree = KeyedJobs::default();
            let mut lengths = BTreeMap::new();
            for (sequence, (action, length, key)) in (1..).zip(steps) {
                if action > 0 || lengths.is_empty() {
                    lengths.insert((key, sequence), length);
                    tree.insert(key, QueueEntry { sequence, id: 0 }, length);
                } else {
                    let position = *lengths.keys().nth(length as usize % lengths.len()).unwrap();
                    lengths.remove(&position);
                    tree.remove(position);
                }
                let from = (key, sequence / 2);
                let scanned = lengths.iter().find(|&(&position, &own)| position > from && own <= length / 4);
                prop_assert_eq!(tree.next_within(from, length / 4).map(|entry| entry.sequence), scanned.map(|(position, _)| position.1));
                prop_assert_eq!(tree.first().map(|entry| entry.sequence), lengths.keys().next().map(|position| position.1));
            }
        }
    }
}
