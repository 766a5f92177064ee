//! Events. Each is one integer, so two compare without branching.

use crate::units::Micros;

/// In the order that they happen at one instant. Waiting work is placed between `Maintain` and `Expire`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum EventKind {
    /// A job ends, or a replica is ready.
    Finish,
    /// Jobs that follow the clock of a [cohort](super::cohort) end.
    CohortFinish,
    Repair,
    /// Some nodes' maintenance ends.
    Resume,
    /// A spare may now take a failed node's place.
    Failover,
    /// The meters are read, and customers come and go. Its subject is 0 for all customers, or else one more than the index
    /// of the only one.
    Review,
    /// A service looks at its load, and sheds what it no longer wants.
    Tick,
    Wake,
    Drain,
    Fail,
    Maintain,
    Expire,
    /// A service asks for more replicas.
    Grow,
    Retry,
    Arrive,
    /// Cards whose tenants have changed share out their time again.
    Contend,
}

const KINDS: [EventKind; 16] = {
    use EventKind::*;
    [
        Finish,
        CohortFinish,
        Repair,
        Resume,
        Failover,
        Review,
        Tick,
        Wake,
        Drain,
        Fail,
        Maintain,
        Expire,
        Grow,
        Retry,
        Arrive,
        Contend,
    ]
};

/// From the top: 54 bits of time, 4 of kind, 38 of sequence and 32 of subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Event(u128);

/// Further from the window's opening than any run reaches.
const REACH: Micros = 1 << 53;

impl Event {
    pub(super) const NEVER: Self = Self(u128::MAX);

    #[inline]
    pub(super) fn new(time: Micros, kind: EventKind, subject: usize) -> Self {
        Self(((time.min(REACH - 1) + REACH) as u128) << 74 | (kind as u128) << 70 | subject as u128)
    }

    /// Of events at one time and of one kind, that with the lower `sequence` comes first.
    #[inline]
    pub(super) fn numbered(self, sequence: u64) -> Self {
        Self(self.0 | u128::from(sequence % (1 << 38)) << 32)
    }

    #[inline]
    pub(super) fn is(self, kind: EventKind) -> bool {
        (self.0 >> 70) as u8 & 0xf == kind as u8
    }

    #[inline]
    pub(super) fn time(self) -> Micros {
        (self.0 >> 74) as Micros - REACH
    }

    #[inline]
    pub(super) fn kind(self) -> EventKind {
        KINDS[(self.0 >> 70) as usize & 0xf]
    }

    #[inline]
    pub(super) fn subject(self) -> usize {
        self.0 as u32 as usize
    }
}
