//! What is free on one card.

use crate::catalog::Slots;
use crate::plan::Cut;
use crate::units::{CARD, Units};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Card {
    free_compute: u32,
    free_memory: u32,
    taken: Slots,
    /// The exclusive size of its slices, if they have one.
    size: u16,
}

impl Card {
    pub(crate) const EMPTY: Self = Self { free_compute: CARD as u32, free_memory: CARD as u32, taken: 0, size: 0 };
    /// To placement, it is a full one.
    pub(crate) const FAILED: Self = Self { free_compute: 0, free_memory: 0, taken: 0, size: u16::MAX };

    #[inline]
    pub(crate) fn free_compute(self) -> Units {
        self.free_compute.into()
    }

    #[inline]
    pub(crate) fn free_memory(self) -> Units {
        self.free_memory.into()
    }

    #[inline]
    pub(crate) fn is_empty(self) -> bool {
        self.free_compute == CARD as u32
    }

    /// Whether it has a tenant, and something left.
    #[inline]
    pub(super) fn is_partial(self) -> bool {
        !self.is_empty() && self.free_compute | self.free_memory != 0
    }

    #[inline]
    fn accepts(self, cut: &Cut) -> bool {
        self.free_compute() >= cut.compute
            && self.free_memory() >= cut.memory
            && (self.size == cut.exclusive_size || self.is_empty())
    }

    /// Where one slice of `cut` could go, lowest start first.
    #[inline]
    pub(crate) fn positions(self, cut: &Cut) -> impl Iterator<Item = Slots> {
        let candidates: &[Slots] = if self.accepts(cut) { &cut.positions } else { &[] };
        candidates.iter().copied().filter(move |position| position & self.taken == 0)
    }

    #[inline]
    pub(crate) fn fits(self, cut: &Cut) -> bool {
        self.positions(cut).next().is_some()
    }

    /// How many more slices of `cut` it holds.
    pub(crate) fn room(self, cut: &Cut) -> u32 {
        if self.accepts(cut) { cut.room_in(self.free_compute(), self.free_memory(), self.taken) } else { 0 }
    }

    #[inline]
    pub(crate) fn with(self, cut: &Cut, position: Slots) -> Self {
        debug_assert!(self.positions(cut).any(|free| free == position), "{cut:?} does not fit {self:?}");
        Self {
            free_compute: self.free_compute - cut.compute as u32,
            free_memory: self.free_memory - cut.memory as u32,
            taken: self.taken | position,
            size: cut.exclusive_size,
        }
    }

    #[inline]
    pub(crate) fn without(self, cut: &Cut, position: Slots) -> Self {
        let card = Self {
            free_compute: self.free_compute + cut.compute as u32,
            free_memory: self.free_memory + cut.memory as u32,
            taken: self.taken & !position,
            size: self.size,
        };
        if card.is_empty() { Self::EMPTY } else { card }
    }
}
