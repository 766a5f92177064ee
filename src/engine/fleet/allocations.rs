//! What running work holds.

use std::ops::Deref;

use super::CardSet;
use crate::scenario::catalog::Slots;

/// One node request in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Allocation {
    pub(crate) cards: CardSet,
    pub(crate) node: u32,
    pub(crate) node_request: u32,
    pub(crate) position: Slots,
}

/// All that one job holds. Unlike a small vector, it takes a lone claim without copying it through memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Allocations {
    #[default]
    None,
    One(Allocation),
    Several(Box<[Allocation]>),
}

impl Allocations {
    pub(crate) fn new() -> Self {
        Self::None
    }

    pub(crate) fn clear(&mut self) {
        *self = Self::None;
    }
}

impl From<&[Allocation]> for Allocations {
    fn from(allocations: &[Allocation]) -> Self {
        if let &[allocation] = allocations { Self::One(allocation) } else { Self::Several(allocations.into()) }
    }
}

impl Deref for Allocations {
    type Target = [Allocation];

    #[inline(always)]
    fn deref(&self) -> &[Allocation] {
        match self {
            Self::None => &[],
            Self::One(allocation) => std::slice::from_ref(allocation),
            Self::Several(allocations) => allocations,
        }
    }
}
