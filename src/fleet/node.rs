//! What is free on one node, and what a piece holds there.

use std::ops::Range;

use super::{Capacity, Card};
use crate::catalog::Slots;
use crate::plan::{Host, NodeKind, Piece};

/// Some of a node's cards, as bits.
pub(crate) type CardSet = u128;

/// The numbers of the cards in `set`, lowest first.
#[inline]
pub(crate) fn each_card(mut set: CardSet) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let card = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        card
    })
}

/// One piece in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Claim {
    pub(crate) cards: CardSet,
    pub(crate) node: u32,
    pub(crate) piece: u32,
    pub(crate) position: Slots,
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
pub(crate) enum Status {
    Up,
    /// It keeps the work that it has.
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
    pub(crate) fn admits(&self, piece: &Piece) -> bool {
        self.is_up && self.free_host.covers(piece.host) && self.model & piece.models != 0
    }

    /// The cards that differ as places for a slice: each partly used one, and the lowest empty one.
    #[inline]
    pub(crate) fn distinct_cards(&self) -> CardSet {
        self.partial | (self.empty & self.empty.wrapping_neg())
    }

    /// The cards that `piece` takes if it goes to `card`: that one, or the lowest empty ones.
    #[inline]
    pub(crate) fn cards_for(&self, piece: &Piece, card: usize) -> CardSet {
        match piece.cards {
            1 => 1 << card,
            count => each_card(self.empty).take(count as usize).fold(0, |set, card| set | 1 << card),
        }
    }

    /// How many more of `piece` it holds.
    pub(crate) fn room(&self, cards: &[Card], piece: &Piece) -> u32 {
        if !self.admits(piece) {
            return 0;
        }
        let by_cards = match piece.cards {
            0 => u32::MAX,
            1 => each_card(self.partial | self.empty).map(|card| cards[card].room(&piece.cut)).sum(),
            count => self.empty_cards / count,
        };
        by_cards.min(self.free_host.room_for(piece.host))
    }

    /// Whether `piece` could use `card`, one of this node's.
    pub(crate) fn can_use(&self, card: Card, piece: &Piece) -> bool {
        self.admits(piece) && card.fits(&piece.cut) && piece.cards <= self.empty_cards.max(1)
    }

    /// What is free here but of no use to `piece`.
    pub(super) fn unusable(&self, cards: &[Card], piece: &Piece) -> Capacity<i128> {
        let unusable = cards.iter().filter(|&&card| self.is_up && !self.can_use(card, piece));
        unusable.fold(Capacity::default(), |sum, &card| sum.plus(Capacity::free_on(card), 1))
    }

    #[inline(always)]
    pub(super) fn take(&mut self, cards: &mut [Card], piece: &Piece, claim: &Claim) {
        self.free_host.cpu_milli -= piece.host.cpu_milli;
        self.free_host.memory_mb -= piece.host.memory_mb;
        if piece.cut.fills_a_card() {
            debug_assert_eq!(self.empty & claim.cards, claim.cards);
            (self.empty, self.empty_cards) = (self.empty ^ claim.cards, self.empty_cards - piece.cards);
            return each_card(claim.cards).for_each(|card| cards[card] = Card::EMPTY.with(&piece.cut, claim.position));
        }
        for card in each_card(claim.cards) {
            self.set(cards, card, cards[card].with(&piece.cut, claim.position));
        }
    }

    #[inline(always)]
    pub(super) fn give(&mut self, cards: &mut [Card], piece: &Piece, claim: &Claim) {
        self.free_host.cpu_milli += piece.host.cpu_milli;
        self.free_host.memory_mb += piece.host.memory_mb;
        if piece.cut.fills_a_card() {
            (self.empty, self.empty_cards) = (self.empty | claim.cards, self.empty_cards + piece.cards);
            return each_card(claim.cards).for_each(|card| cards[card] = Card::EMPTY);
        }
        for card in each_card(claim.cards) {
            self.set(cards, card, cards[card].without(&piece.cut, claim.position));
        }
    }

    #[inline]
    pub(super) fn set(&mut self, cards: &mut [Card], card: usize, state: Card) {
        let bit: CardSet = 1 << card;
        self.empty_cards = self.empty_cards + u32::from(state.is_empty()) - u32::from(cards[card].is_empty());
        self.empty = if state.is_empty() { self.empty | bit } else { self.empty & !bit };
        self.partial = if state.is_partial() { self.partial | bit } else { self.partial & !bit };
        cards[card] = state;
    }
}
