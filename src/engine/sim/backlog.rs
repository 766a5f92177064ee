//! A queue of events that sorts only those of the present period, so that its heap stays in the cache.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::events::Event;
use crate::units::Micros;

pub(super) struct Backlog {
    first: Event,
    /// Up to the end of the present period.
    near: BinaryHeap<Reverse<Event>>,
    /// By period: its first event, and all of them in no order.
    later: BTreeMap<i64, (Event, Vec<Reverse<Event>>)>,
    /// A period lasts two to this power.
    shift: u32,
    present: i64,
}

impl Backlog {
    pub(super) fn new(longest_period: Micros, now: Micros) -> Self {
        let shift = longest_period.max(1).ilog2();
        Self { first: Event::NEVER, near: BinaryHeap::new(), later: BTreeMap::new(), shift, present: now >> shift }
    }

    #[inline(always)]
    pub(super) fn first(&self) -> Event {
        self.first
    }

    #[inline(never)]
    pub(super) fn add(&mut self, event: Event) {
        self.first = self.first.min(event);
        let period = event.time() >> self.shift;
        if period <= self.present {
            return self.near.push(Reverse(event));
        }
        let (first, events) = self.later.entry(period).or_insert((event, Vec::new()));
        *first = event.min(*first);
        events.push(Reverse(event));
    }

    #[inline(never)]
    pub(super) fn pop(&mut self) {
        if self.near.is_empty()
            && let Some((period, (_, events))) = self.later.pop_first()
        {
            self.present = period;
            self.near.extend(events);
        }
        self.near.pop();
        let first_later = || self.later.first_key_value().map_or(Event::NEVER, |(_, (first, _))| *first);
        self.first = self.near.peek().map_or_else(first_later, |first| first.0);
    }
}
