//! A ring of short spans of time, with room for one event in each. It keeps events in order without comparing them.

use super::events::Event;
use crate::units::Micros;

const WORD: usize = u64::BITS as usize;
const SPANS: usize = WORD * WORD;

pub(super) struct Wheel {
    events: Box<[Event; SPANS]>,
    /// The spans that hold an event, and the words of that which are not zero.
    taken: [u64; WORD],
    words: u64,
    /// A span lasts two to this power.
    shift: u32,
    /// The number of the span at which the ring begins.
    present: i64,
}

impl Wheel {
    pub(super) fn new(longest_span: Micros, now: Micros) -> Self {
        let events = vec![Event::NEVER; SPANS].try_into().expect("it has that length");
        let shift = longest_span.max(1).ilog2();
        Self { events, taken: [0; WORD], words: 0, shift, present: now >> shift }
    }

    /// Adds an event, unless its span is taken or beyond the ring.
    #[inline(always)]
    pub(super) fn add(&mut self, event: Event, time: Micros) -> bool {
        let span = time >> self.shift;
        let place = span as usize % SPANS;
        let word = place / WORD;
        let bit = 1 << (place % WORD);
        let has_room = ((span - self.present) as u64) < SPANS as u64 && self.taken[word] & bit == 0;
        if has_room {
            self.events[place] = event;
            self.taken[word] |= bit;
            self.words |= 1 << word;
        }
        has_room
    }

    /// Moves on to `time`, which none of its events may be before.
    #[inline(always)]
    pub(super) fn turn_to(&mut self, time: Micros) {
        self.present = self.present.max(time >> self.shift);
    }

    /// Takes out the event of the span that it has turned to.
    #[inline(always)]
    pub(super) fn remove_present(&mut self) {
        let place = self.present as usize % SPANS;
        let word = &mut self.taken[place / WORD];
        *word &= !(1 << (place % WORD));
        self.words ^= u64::from(*word == 0) << (place / WORD);
    }

    #[inline(always)]
    pub(super) fn first(&self) -> Event {
        let place = self.present as usize % SPANS;
        let word = place / WORD;
        let ahead = self.taken[place / WORD] >> (place % WORD);
        if ahead != 0 {
            return self.events[(place + ahead.trailing_zeros() as usize) % SPANS];
        } else if self.words == 0 {
            return Event::NEVER;
        }
        let word = (word + 1 + self.words.rotate_right(word as u32 + 1).trailing_zeros() as usize) % WORD;
        self.events[(word * WORD + self.taken[word].trailing_zeros() as usize) % SPANS]
    }
}
