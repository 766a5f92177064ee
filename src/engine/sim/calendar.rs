//! The events that are to come, apart from arrivals.

use super::backlog::Backlog;
use super::events::{Event, EventKind};
use super::wheel::Wheel;
use crate::units::{HOUR, Micros};

/// The wheel has at least this many spans for each job that starts, so that few events meet in one.
const SPANS_PER_JOB: f64 = 8.0;
/// About two thousand jobs start in one period of the backlog.
const SPANS_PER_PERIOD: Micros = 16_384;

/// An event is cancelled by its subject ceasing to await it.
pub(super) struct Calendar {
    next: Event,
    wheel: Wheel,
    /// The events for which the wheel had no room.
    backlog: Backlog,
    sequence: u64,
    horizon: Micros,
}

impl Calendar {
    /// `starts_per_hour` affects only its speed.
    pub(super) fn new((now, horizon): (Micros, Micros), starts_per_hour: f64) -> Self {
        let span = (HOUR as f64 / (SPANS_PER_JOB * starts_per_hour).max(1.0)) as Micros;
        let wheel = Wheel::new(span, now);
        let backlog = Backlog::new(span * SPANS_PER_PERIOD, now);
        Self { next: Event::NEVER, wheel, backlog, sequence: 0, horizon }
    }

    /// Events of one time and kind happen in the order that they were added.
    #[inline(always)]
    pub(super) fn add(&mut self, time: Micros, kind: EventKind, subject: usize) -> Event {
        if time > self.horizon {
            return Event::NEVER;
        }
        self.sequence += 1;
        let event = Event::new(time, kind, subject).numbered(self.sequence);
        self.next = self.next.min(event);
        if !self.wheel.add(event, time) {
            self.backlog.add(event);
        }
        event
    }

    #[cfg(test)]
    pub(super) fn events_added(&self) -> u64 {
        self.sequence
    }

    #[inline(always)]
    pub(super) fn next(&self) -> Event {
        self.next
    }

    #[inline(always)]
    pub(super) fn pop(&mut self) {
        self.wheel.turn_to(self.next.time());
        if self.next == self.backlog.first() {
            self.backlog.pop();
        } else {
            self.wheel.remove_present();
        }
        self.next = self.wheel.first().min(self.backlog.first());
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    proptest! {
            #![proptest_config(crate::seeded_cases(256))]
            /// The wheel's spans last a microsecond or four, so events meet in them, go round, and fall beyond and behind.
            #[test]
            fn gives_events_by_time_and_then_as_they_were_added(
                starts_per_hour in prop::sample::select(vec![1e8, 1e9]),
                steps in prop::collection::vec((0..5_u8, prop_oneof![-2..9_i64, 4000..4200_i64, 0..200_000_i64]), 0..400),
            ) {
                let mut now = -9000;
    let mut expected = BTreeSet::new();
                let mut calendar = Calendar::new((now, HOUR), starts_per_hour);
                for (subject, (action, delay)) in steps.into_iter().enumerate() {
                    if action < 3 {
                        calendar.add(now + delay, EventKind::Finish, subject);
                        expected.insert((now + delay, subject));
                    } else if let Some((time, _)) = expected.pop_first() {
                        calendar.pop();
                        now = time;
                    }
                    let next = Some(calendar.next()).filter(|&next| next != Event::NEVER);
                    prop_assert_eq!(next.map(|next| (next.time(), next.subject())), expected.first().copied());
                }
            }
        }
}
