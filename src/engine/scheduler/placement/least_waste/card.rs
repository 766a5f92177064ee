//! How much of a card's free capacity the mix is expected to leave unused.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Weights;
use super::offers::{self, OfferState, OfferStep};
use crate::engine::fleet::CardState;
use crate::scenario::compiled::{NodeRequest, SliceProfile};
use crate::units::{CARD, Units, cards};

/// Listing every state that the mix can reach may take this many trials of a slice on a card.
const MAX_TRIALS: usize = 1_000_000;
const MAX_STATES: usize = 30_000;
/// Past those limits, compute and memory are each rounded to this many notches.
const NOTCHES: Units = 40;
const NOTCH: Units = CARD / NOTCHES;

type Cards = IndexSet<CardState, FxBuildHasher>;

/// A profile, and its share of the slices in the mix.
struct Slice {
    slice_profile: SliceProfile,
    share: f64,
}

/// The expected waste of each state of a card.
pub(super) struct CardWaste {
    /// As a share of what is free.
    by_state: FxHashMap<CardState, f64>,
    is_rounded: bool,
    /// How much memory counts, beside compute.
    memory_weight: f64,
}

impl CardWaste {
    pub(super) fn new(node_requests: &[NodeRequest], weights: &Weights) -> Self {
        let exact = slices(node_requests, SliceProfile::clone);
        let asked = |size: fn(&SliceProfile) -> Units| {
            exact.iter().map(|slice| slice.share * cards(size(&slice.slice_profile))).sum::<f64>()
        };
        let compute = asked(|slice_profile| slice_profile.compute);
        let memory = asked(|slice_profile| slice_profile.memory);
        let memory_weight = if memory > 0.0 { weights.memory * memory / (compute + memory) } else { 0.0 };
        let (is_rounded, mut cards, slices) = match reachable(&exact) {
            Some(cards) => (false, cards, exact),
            None => (
                true,
                grid(),
                slices(node_requests, |slice_profile| rounded(slice_profile.compute, slice_profile.memory)),
            ),
        };
        let mut table = Self { by_state: FxHashMap::default(), is_rounded, memory_weight };

        // Every slice takes some compute, so a state comes after all those that it leads to.
        cards.sort_by_key(|card| card.free_compute());
        let state = |&card: &CardState| {
            let mut steps = Vec::new();
            for (slice, Slice { slice_profile, .. }) in slices.iter().enumerate() {
                let next = card
                    .positions(slice_profile)
                    .filter_map(|position| cards.get_index_of(&card.with(slice_profile, position)));
                steps.extend(next.map(|to| OfferStep { slice: slice as u32, to: to as u32 }));
            }
            OfferState { free: table.free(card), steps }
        };
        let states: Vec<OfferState> = cards.iter().map(state).collect();
        let shares: Vec<f64> = slices.iter().map(|slice| slice.share).collect();
        let wastes = offers::expected_wastes(&states, &shares, weights.last_offer_odds);
        let share_of_free = states.iter().zip(wastes).map(|(state, waste)| waste / state.free.max(f64::MIN_POSITIVE));
        table.by_state = cards.into_iter().zip(share_of_free).collect();
        table
    }

    /// What is free on `card`, in cards.
    pub(super) fn free(&self, card: CardState) -> f64 {
        cards(card.free_compute()) * (1.0 - self.memory_weight) + cards(card.free_memory()) * self.memory_weight
    }

    /// The part of that which is expected to stay free.
    pub(super) fn waste(&self, card: CardState) -> f64 {
        let state = match self.is_rounded && !card.is_empty() {
            true => holding(CARD - card.free_compute(), CARD - card.free_memory()),
            false => card,
        };
        // The table lacks only cards whose compute went whole to one node request.
        self.by_state.get(&state).unwrap_or(&1.0) * self.free(card)
    }
}

/// The mix's slices, each as `simplify` has it.
fn slices(node_requests: &[NodeRequest], simplify: impl Fn(&SliceProfile) -> SliceProfile) -> Vec<Slice> {
    let node_requests = || {
        node_requests.iter().filter(|node_request| node_request.cards > 0 && node_request.slice_profile.compute < CARD)
    };
    let total = node_requests().map(|node_request| node_request.mean_held).sum::<f64>().max(f64::MIN_POSITIVE);
    let mut slices = IndexMap::new();
    for node_request in node_requests() {
        let slice_profile = simplify(&node_request.slice_profile);
        let key = (
            slice_profile.compute,
            slice_profile.memory,
            slice_profile.positions.clone(),
            slice_profile.exclusive_size,
        );
        slices.entry(key).or_insert(Slice { slice_profile, share: 0.0 }).share += node_request.mean_held / total;
    }
    slices.into_values().collect()
}

/// Every state that `slices` can bring a card to, unless there are too many.
fn reachable(slices: &[Slice]) -> Option<Cards> {
    let trials: usize = slices.iter().map(|slice| slice.slice_profile.positions.len()).sum();
    let most = MAX_STATES.min(MAX_TRIALS / trials.max(1));
    let mut cards = Cards::from_iter([CardState::EMPTY]);
    let mut next = 0;
    while let Some(&card) = cards.get_index(next) {
        for Slice { slice_profile, .. } in slices {
            cards.extend(card.positions(slice_profile).map(|position| card.with(slice_profile, position)));
        }
        if cards.len() > most {
            return None;
        }
        next += 1;
    }
    Some(cards)
}

/// Every state that rounding gives.
fn grid() -> Cards {
    let row = |compute| (0..=NOTCHES).map(move |memory| holding(compute * NOTCH, memory * NOTCH));
    (1..=NOTCHES).flat_map(row).chain([CardState::EMPTY]).collect()
}

fn rounded(compute: Units, memory: Units) -> SliceProfile {
    let nearest = |units: Units| (units + NOTCH / 2) / NOTCH * NOTCH;
    SliceProfile::fraction("", nearest(compute).max(NOTCH), nearest(memory))
}

/// The card that holds about this much.
fn holding(compute: Units, memory: Units) -> CardState {
    CardState::EMPTY.with(&rounded(compute, memory), 0)
}
