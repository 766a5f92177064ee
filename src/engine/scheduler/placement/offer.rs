//! The best place on one card, with its cost in a form that is quick to compare.

use super::{Candidate, Placement};
use crate::scenario::catalog::Slots;

#[derive(Clone, Copy)]
pub(super) struct Offer {
    /// The cost's bits, rearranged to sort as integers.
    pub(super) cost: u64,
    /// In a search by node: the node's version when this was worked out, and which of its cards it is.
    pub(super) version: u32,
    pub(super) card: u8,
    pub(super) position: Slots,
}

pub(super) const NO_FIT: u64 = u64::MAX;
pub(super) const NO_OFFER: Offer = Offer { cost: NO_FIT, version: 0, card: 0, position: 0 };

pub(super) fn cheapest_position(policy: &dyn Placement, candidate: Candidate<'_>) -> Offer {
    let offer = |position| {
        // Adding zero makes the two zeros one. A cost that is not a number is the worst.
        let bits = (policy.cost(&Candidate { position, ..candidate }).min(f64::INFINITY) + 0.0).to_bits();
        Offer { cost: if bits >> 63 == 0 { bits | 1 << 63 } else { !bits }, position, ..NO_OFFER }
    };
    candidate
        .card
        .positions(&candidate.node_request.slice_profile)
        .map(offer)
        .min_by_key(|offer| offer.cost)
        .unwrap_or(NO_OFFER)
}
