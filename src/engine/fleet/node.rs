//! What is free on one node.

use std::ops::Range;

use super::{Allocation, Capacity, CardState};

use crate::scenario::compiled::{Host, NodeKind, NodeRequest};

/// Some of a node's cards, as bits.
pub(crate) type CardSet = u128;

/// The numbers of the cards in `set`, lowest first.
#[inline(always)]
pub(crate) fn each_card(set: CardSet) -> impl Iterator<Item = usize> {
    // A word at a time, since the upper one is seldom used.
    let mut word = set as u64;
    let mut upper = (set >> 64) as u64;
    let mut first = 0;
    std::iter::from_fn(move || {
        if word == 0 {
            if upper == 0 {
                return None;
            }
            (word, upper, first) = (upper, 0, 64);
        }
        let card = first + word.trailing_zeros() as usize;
        word &= word - 1;
        Some(card)
    })
}

/// A node's own state. Its cards lie beside it, in one array for the pool.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub(super) empty: CardSet,
    pub(super) partial: CardSet,
    pub(super) first_card: u32,
    pub(crate) cards: u32,
    pub(crate) empty_cards: u32,
    pub(crate) free_host: Host,
    pub(crate) model: u64,
    /// Whether it takes work.
    pub(crate) is_up: bool,
    pub(super) is_draining: bool,
}

/// Whether a place in a pool takes work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NodeStatus {
    Up,
    /// Takes no new work, and keeps the work that it has.
    Draining,
    /// No node stands in it.
    Vacant,
}

impl Node {
    pub(super) fn new(kind: NodeKind, first_card: u32) -> Self {
        Self {
            empty: CardSet::MAX.checked_shr(CardSet::BITS - kind.cards).unwrap_or(0),
            partial: 0,
            first_card,
            cards: kind.cards,
            empty_cards: kind.cards,
            free_host: kind.host,
            model: kind.model,
            is_up: true,
            is_draining: false,
        }
    }

    #[inline]
    pub(super) fn card_range(&self) -> Range<usize> {
        self.first_card as usize..(self.first_card + self.cards) as usize
    }

    pub(crate) fn is_vacant(&self) -> bool {
        !self.is_up && !self.is_draining
    }

    /// Whether all but its cards suits `piece`.
    #[inline]
    pub(crate) fn admits(&self, node_request: &NodeRequest) -> bool {
        self.is_up && self.free_host.covers(node_request.host) && self.model & node_request.models != 0
    }

    /// The cards that differ as places for a slice: each partly used one, and the lowest empty one.
    #[inline]
    pub(crate) fn distinct_cards(&self) -> CardSet {
        self.partial | (self.empty & self.empty.wrapping_neg())
    }

    /// The cards that `piece` takes if it goes to `card`: that one, or the lowest empty ones.
    #[inline]
    pub(crate) fn cards_for(&self, node_request: &NodeRequest, card: usize) -> CardSet {
        match node_request.cards {
            1 => 1 << card,
            _ => self.lowest_empty(node_request.cards),
        }
    }

    /// The card's number within the pool.
    #[inline]
    pub(crate) fn first_empty_card(&self) -> u32 {
        self.first_card + self.empty.trailing_zeros()
    }

    #[inline(always)]
    pub(crate) fn lowest_empty(&self, count: u32) -> CardSet {
        let without_lowest = |set: CardSet| set & set.wrapping_sub(1);
        self.empty
            ^ if count == 1 {
                without_lowest(self.empty)
            } else {
                (0..count).fold(self.empty, |set, _| without_lowest(set))
            }
    }

    /// How many more of `piece` it holds.
    #[inline]
    pub(super) fn room(&self, cards: &[CardState], node_request: &NodeRequest) -> u32 {
        if !self.admits(node_request) {
            return 0;
        }
        let by_cards = match node_request.cards {
            0 => u32::MAX,
            count if node_request.slice_profile.needs_an_empty_card() => self.empty_cards / count,
            _ => each_card(self.partial | self.empty).map(|card| cards[card].room(&node_request.slice_profile)).sum(),
        };
        if node_request.host == Host::default() {
            by_cards
        } else {
            by_cards.min(self.free_host.room_for(node_request.host))
        }
    }

    /// Whether `piece` could use `card`, one of this node's.
    pub(crate) fn can_use(&self, card: CardState, node_request: &NodeRequest) -> bool {
        self.admits(node_request)
            && card.fits(&node_request.slice_profile)
            && node_request.cards <= self.empty_cards.max(1)
    }

    /// What is free here but of no use to `piece`.
    pub(super) fn unusable(&self, cards: &[CardState], node_request: &NodeRequest) -> Capacity<i128> {
        let unusable = cards.iter().filter(|&&card| self.is_up && !self.can_use(card, node_request));
        unusable.fold(Capacity::default(), |sum, &card| sum.plus(Capacity::free_on(card), 1))
    }

    /// Takes an allocation, or gives it back.
    #[inline]
    pub(super) fn change(
        &mut self,
        cards: &mut [CardState],
        node_request: &NodeRequest,
        allocation: &Allocation,
        takes: bool,
    ) {
        let step = |free: &mut u32, need: u32| *free = if takes { *free - need } else { *free + need };
        step(&mut self.free_host.cpu_milli, node_request.host.cpu_milli);
        step(&mut self.free_host.memory_mb, node_request.host.memory_mb);
        if node_request.slice_profile.fills_a_card() {
            return self.change_whole(cards, node_request, allocation, takes);
        }
        for card in each_card(allocation.cards) {
            self.set(cards, card, cards[card].changed(&node_request.slice_profile, allocation.position, takes));
        }
    }

    #[inline(always)]
    pub(super) fn change_whole(
        &mut self,
        cards: &mut [CardState],
        node_request: &NodeRequest,
        allocation: &Allocation,
        takes: bool,
    ) {
        #[cfg(test)]
        assert_eq!(self.empty & allocation.cards, if takes { allocation.cards } else { 0 });
        self.empty ^= allocation.cards;
        self.empty_cards =
            if takes { self.empty_cards - node_request.cards } else { self.empty_cards + node_request.cards };
        let state = if takes {
            CardState::EMPTY.with(&node_request.slice_profile, allocation.position)
        } else {
            CardState::EMPTY
        };
        match node_request.cards {
            1 => cards[allocation.cards.trailing_zeros() as usize] = state,
            _ => each_card(allocation.cards).for_each(|card| cards[card] = state),
        }
    }

    #[inline]
    pub(super) fn set(&mut self, cards: &mut [CardState], card: usize, state: CardState) {
        self.note(1 << card, std::mem::replace(&mut cards[card], state), state);
    }

    /// Follows the change of one `card`.
    #[inline(always)]
    pub(super) fn note(&mut self, card: CardSet, before: CardState, after: CardState) {
        if before.is_partial() && after.is_partial() {
            return;
        }
        self.empty_cards = self.empty_cards + u32::from(after.is_empty()) - u32::from(before.is_empty());
        self.empty = if after.is_empty() { self.empty | card } else { self.empty & !card };
        self.partial = if after.is_partial() { self.partial | card } else { self.partial & !card };
    }
}
