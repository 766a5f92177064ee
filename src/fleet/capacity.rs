//! Compute and memory, counted together.

use super::Card;

/// An amount of compute and one of memory.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Capacity<T> {
    pub(crate) compute: T,
    pub(crate) memory: T,
}

impl Capacity<i128> {
    pub(super) fn free_on(card: Card) -> Self {
        Self { compute: card.free_compute().into(), memory: card.free_memory().into() }
    }

    pub(crate) fn plus(self, other: Self, times: i128) -> Self {
        Self { compute: self.compute + other.compute * times, memory: self.memory + other.memory * times }
    }
}
