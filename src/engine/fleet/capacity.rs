//! Compute and memory, counted together.

use super::CardState;
use crate::units::Micros;

/// An amount of compute and one of memory.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Capacity<T> {
    pub(crate) compute: T,
    pub(crate) memory: T,
}

impl Capacity<i128> {
    pub(super) fn free_on(card: CardState) -> Self {
        Self { compute: card.free_compute().into(), memory: card.free_memory().into() }
    }

    pub(crate) fn plus(self, other: Self, times: i128) -> Self {
        Self { compute: self.compute + other.compute * times, memory: self.memory + other.memory * times }
    }
}

/// What is free on some cards and of no use to any work.
#[derive(Default)]
pub(super) struct Leftover {
    level: Capacity<i64>,
    /// What went less what came, each times the moment.
    offset: Capacity<i128>,
}

impl Leftover {
    /// Counts a card in, or with a `sign` of -1, out.
    #[inline(always)]
    pub(super) fn add(&mut self, card: CardState, sign: i64, now: Micros) {
        let compute = sign * card.free_compute() as i64;
        let memory = sign * card.free_memory() as i64;
        self.level = Capacity { compute: self.level.compute + compute, memory: self.level.memory + memory };
        self.offset.compute -= i128::from(compute) * i128::from(now);
        self.offset.memory -= i128::from(memory) * i128::from(now);
    }

    /// Over time, up to `now`.
    pub(super) fn integral(&self, now: Micros) -> Capacity<i128> {
        self.offset.plus(Capacity { compute: self.level.compute.into(), memory: self.level.memory.into() }, now.into())
    }
}
