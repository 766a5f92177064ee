//! What running work holds.

use std::ops::Deref;

use super::CardSet;
use crate::catalog::Slots;

/// One piece in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Claim {
    pub(crate) cards: CardSet,
    pub(crate) node: u32,
    pub(crate) piece: u32,
    pub(crate) position: Slots,
}

/// All that one job holds. Unlike a small vector, it takes a lone claim without copying it through memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Claims {
    #[default]
    None,
    One(Claim),
    Several(Box<[Claim]>),
}

impl Claims {
    pub(crate) fn new() -> Self {
        Self::None
    }

    pub(crate) fn clear(&mut self) {
        *self = Self::None;
    }
}

impl From<&[Claim]> for Claims {
    fn from(claims: &[Claim]) -> Self {
        if let &[claim] = claims { Self::One(claim) } else { Self::Several(claims.into()) }
    }
}

impl Deref for Claims {
    type Target = [Claim];

    #[inline(always)]
    fn deref(&self) -> &[Claim] {
        match self {
            Self::None => &[],
            Self::One(claim) => std::slice::from_ref(claim),
            Self::Several(claims) => claims,
        }
    }
}
