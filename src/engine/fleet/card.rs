//! What is free on one card.

use crate::scenario::catalog::Slots;
use crate::scenario::compiled::SliceProfile;
use crate::units::{CARD, Units};

/// Two words, since a card that is written in smaller parts stalls the next read of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CardState {
    /// Memory in the upper half, and compute in the lower.
    free: u64,
    /// The exclusive size of its slices in the upper half, and the slots that they cover in the lower.
    marks: u32,
}

const fn amounts(compute: Units, memory: Units) -> u64 {
    memory << 32 | compute
}

impl CardState {
    pub(crate) const EMPTY: Self = Self { free: amounts(CARD, CARD), marks: 0 };
    /// To placement, it is a full one.
    pub(crate) const FAILED: Self = Self { free: 0, marks: u32::MAX << 16 };

    #[inline]
    pub(crate) fn free_compute(self) -> Units {
        (self.free as u32).into()
    }

    #[inline]
    pub(crate) fn free_memory(self) -> Units {
        self.free >> 32
    }

    #[inline]
    fn taken(self) -> Slots {
        self.marks as Slots
    }

    #[inline]
    pub(crate) fn is_empty(self) -> bool {
        self.free_compute() == CARD
    }

    /// Whether it has a tenant, and something left.
    #[inline]
    pub(super) fn is_partial(self) -> bool {
        !self.is_empty() && self.free != 0
    }

    #[inline]
    fn accepts(self, slice_profile: &SliceProfile) -> bool {
        self.free_compute() >= slice_profile.compute
            && self.free_memory() >= slice_profile.memory
            && (self.marks >> 16 == u32::from(slice_profile.exclusive_size) || self.is_empty())
    }

    /// Where one slice of `cut` could go, lowest start first.
    #[inline]
    pub(crate) fn positions(self, slice_profile: &SliceProfile) -> impl Iterator<Item = Slots> {
        let candidates: &[Slots] = if self.accepts(slice_profile) { &slice_profile.positions } else { &[] };
        candidates.iter().copied().filter(move |position| position & self.taken() == 0)
    }

    #[inline]
    pub(crate) fn fits(self, slice_profile: &SliceProfile) -> bool {
        self.positions(slice_profile).next().is_some()
    }

    /// How many more slices of `cut` it holds.
    pub(crate) fn room(self, slice_profile: &SliceProfile) -> u32 {
        if self.accepts(slice_profile) {
            slice_profile.room_in(self.free_compute(), self.free_memory(), self.taken())
        } else {
            0
        }
    }

    #[inline]
    pub(crate) fn with(self, slice_profile: &SliceProfile, position: Slots) -> Self {
        #[cfg(test)]
        assert!(self.positions(slice_profile).any(|free| free == position), "{slice_profile:?} does not fit {self:?}");
        let marks = u32::from(slice_profile.exclusive_size) << 16 | u32::from(self.taken() | position);
        Self { free: self.free - amounts(slice_profile.compute, slice_profile.memory), marks }
    }

    #[inline]
    pub(super) fn changed(self, slice_profile: &SliceProfile, position: Slots, takes: bool) -> Self {
        if takes { self.with(slice_profile, position) } else { self.without(slice_profile, position) }
    }

    #[inline]
    fn without(self, slice_profile: &SliceProfile, position: Slots) -> Self {
        let card = Self {
            free: self.free + amounts(slice_profile.compute, slice_profile.memory),
            marks: self.marks & !u32::from(position),
        };
        if card.is_empty() { Self::EMPTY } else { card }
    }
}
