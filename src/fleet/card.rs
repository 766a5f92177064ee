//! What is free on one card.

use crate::catalog::Slots;
use crate::plan::Cut;
use crate::units::{CARD, Units};

/// Two words, since a card that is written in smaller parts stalls the next read of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Card {
    /// Memory in the upper half, and compute in the lower.
    free: u64,
    /// The exclusive size of its slices in the upper half, and the slots that they cover in the lower.
    marks: u32,
}

const fn amounts(compute: Units, memory: Units) -> u64 {
    memory << 32 | compute
}

impl Card {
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
    fn accepts(self, cut: &Cut) -> bool {
        self.free_compute() >= cut.compute
            && self.free_memory() >= cut.memory
            && (self.marks >> 16 == u32::from(cut.exclusive_size) || self.is_empty())
    }

    /// Where one slice of `cut` could go, lowest start first.
    #[inline]
    pub(crate) fn positions(self, cut: &Cut) -> impl Iterator<Item = Slots> {
        let candidates: &[Slots] = if self.accepts(cut) { &cut.positions } else { &[] };
        candidates.iter().copied().filter(move |position| position & self.taken() == 0)
    }

    #[inline]
    pub(crate) fn fits(self, cut: &Cut) -> bool {
        self.positions(cut).next().is_some()
    }

    /// How many more slices of `cut` it holds.
    pub(crate) fn room(self, cut: &Cut) -> u32 {
        if self.accepts(cut) { cut.room_in(self.free_compute(), self.free_memory(), self.taken()) } else { 0 }
    }

    #[inline]
    pub(crate) fn with(self, cut: &Cut, position: Slots) -> Self {
        debug_assert!(self.positions(cut).any(|free| free == position), "{cut:?} does not fit {self:?}");
        let marks = u32::from(cut.exclusive_size) << 16 | u32::from(self.taken() | position);
        Self { free: self.free - amounts(cut.compute, cut.memory), marks }
    }

    #[inline]
    pub(super) fn changed(self, cut: &Cut, position: Slots, takes: bool) -> Self {
        if takes { self.with(cut, position) } else { self.without(cut, position) }
    }

    #[inline]
    fn without(self, cut: &Cut, position: Slots) -> Self {
        let card =
            Self { free: self.free + amounts(cut.compute, cut.memory), marks: self.marks & !u32::from(position) };
        if card.is_empty() { Self::EMPTY } else { card }
    }
}
