//! The index of free capacity. Cards that look alike to placement form one class, so a search
//! costs as much as there are classes in use, whatever the size of the fleet.

use rustc_hash::FxHashMap;

use super::node::{CardSet, each_card};
use super::{Capacity, Card, Node};
use crate::plan::Piece;
use crate::units::Micros;

const NONE: u32 = u32::MAX;

/// Cards in one state, on nodes with one number of empty cards. A node's empty cards have
/// one member among them, the lowest.
pub(crate) struct Class {
    pub(crate) card: Card,
    pub(crate) empty_cards: u32,
    /// Card numbers within the pool, as a binary min-heap: the first in tie order is on top.
    members: Vec<u32>,
    place_in_live: u32,
    /// Leaving times less joining times. Adding `now` for each member gives the time integral of their number.
    member_time: i128,
}

/// A class that has members, and the first of them.
#[derive(Clone, Copy)]
pub(crate) struct Live {
    pub(crate) class: u32,
    pub(crate) first: u32,
}

/// The cards of a node that take work.
#[derive(Clone, Copy)]
pub(super) struct Listing {
    empty: CardSet,
    partial: CardSet,
}

impl Listing {
    #[inline(always)]
    pub(super) fn of(node: &Node) -> Self {
        if node.is_up { Self { empty: node.empty, partial: node.partial } } else { Self { empty: 0, partial: 0 } }
    }
}

#[derive(Clone, Copy)]
struct Membership {
    class: u32,
    place: u32,
    /// The card's row in `Classes::by_context`.
    state: u32,
}

pub(crate) struct Classes {
    classes: Vec<Class>,
    live: Vec<Live>,
    /// By card.
    memberships: Vec<Membership>,
    states: FxHashMap<Card, u32>,
    /// A row for each card state, with the class for each number of empty cards.
    by_context: Vec<u32>,
    contexts: u32,
}

impl Class {
    pub(crate) fn members(&self) -> &[u32] {
        &self.members
    }

    #[inline]
    pub(crate) fn fits(&self, piece: &Piece) -> bool {
        piece.cards <= self.empty_cards.max(1) && self.card.fits(&piece.cut)
    }

    fn cards_per_member(&self) -> u32 {
        if self.card.is_empty() { self.empty_cards } else { 1 }
    }
}

impl Classes {
    pub(super) fn new(cards: usize, cards_per_node: u32) -> Self {
        let contexts = cards_per_node + 1;
        Self {
            classes: Vec::new(),
            live: Vec::new(),
            memberships: vec![Membership { class: NONE, place: 0, state: 0 }; cards],
            states: FxHashMap::default(),
            // Row 0 is the empty card's.
            by_context: vec![NONE; contexts as usize],
            contexts,
        }
    }

    /// Every class seen so far. The list only grows, so an index into it can key a cache.
    #[inline]
    pub(crate) fn all(&self) -> &[Class] {
        &self.classes
    }

    #[inline]
    pub(crate) fn live(&self) -> &[Live] {
        &self.live
    }

    fn live_classes(&self) -> impl Iterator<Item = &Class> {
        self.live.iter().map(|live| &self.classes[live.class as usize])
    }

    pub(super) fn any_fits(&self, piece: &Piece) -> bool {
        self.live_classes().any(|class| class.fits(piece))
    }

    /// How many more of `piece` the pool holds.
    pub(super) fn room(&self, piece: &Piece) -> u64 {
        let each = |class: &Class| class.card.room(&piece.cut) * (class.cards_per_member() / piece.cards);
        self.live_classes().map(|class| u64::from(each(class)) * class.members.len() as u64).sum()
    }

    /// The time integral, up to `now`, of what was free but of no use to `piece`.
    pub(super) fn unusable_time(&self, piece: &Piece, now: Micros) -> Capacity<i128> {
        self.classes.iter().filter(|class| !class.fits(piece)).fold(Capacity::default(), |sum, class| {
            let member_time = class.member_time + class.members.len() as i128 * i128::from(now);
            sum.plus(Capacity::free_on(class.card), member_time * i128::from(class.cards_per_member()))
        })
    }

    /// Refiles a node's cards after those in `changed` took their present states.
    #[inline(always)]
    pub(super) fn refile(&mut self, before: Listing, node: &Node, cards: &[Card], changed: CardSet, now: Micros) {
        let after = Listing::of(node);
        if before.partial | after.partial != 0 {
            return self.refile_slices(before, node, cards, changed, now);
        }
        // Its only member is its lowest empty card.
        if before.empty != 0 {
            self.leave(node.first_card + before.empty.trailing_zeros(), now);
        }
        if after.empty != 0 {
            self.join(node.first_card + after.empty.trailing_zeros(), Card::EMPTY, 0, node.empty_cards, now);
        }
    }

    fn refile_slices(&mut self, before: Listing, node: &Node, cards: &[Card], changed: CardSet, now: Micros) {
        // The number of empty cards is part of every other card's class.
        let after = Listing::of(node);
        let affected = if before.empty == after.empty { changed } else { CardSet::MAX };
        let listed = |it: Listing| (it.partial | (it.empty & it.empty.wrapping_neg())) & affected;
        for card in each_card(listed(before)) {
            self.leave(node.first_card + card as u32, now);
        }
        for card in each_card(listed(after)) {
            let number = node.first_card + card as u32;
            let state = match cards[card].is_empty() {
                true => 0,
                false if changed >> card & 1 == 0 => self.memberships[number as usize].state,
                false => self.state(cards[card]),
            };
            self.join(number, cards[card], state, node.empty_cards, now);
        }
    }

    fn state(&mut self, card: Card) -> u32 {
        let next = self.states.len() as u32 + 1;
        let state = *self.states.entry(card).or_insert(next);
        if state == next {
            self.by_context.resize(self.by_context.len() + self.contexts as usize, NONE);
        }
        state
    }

    #[inline(always)]
    fn join(&mut self, number: u32, card: Card, state: u32, empty_cards: u32, now: Micros) {
        let id = &mut self.by_context[(state * self.contexts + empty_cards) as usize];
        if *id == NONE {
            std::hint::cold_path();
            *id = self.classes.len() as u32;
            self.classes.push(Class { card, empty_cards, members: Vec::new(), place_in_live: 0, member_time: 0 });
        }
        let (id, class) = (*id, &mut self.classes[*id as usize]);
        class.member_time -= i128::from(now);
        let place = class.members.len();
        class.members.push(number);
        self.memberships[number as usize] = Membership { class: id, place: place as u32, state };
        if place == 0 {
            class.place_in_live = self.live.len() as u32;
            self.live.push(Live { class: id, first: number });
        } else {
            settle(&mut class.members, place, &mut self.memberships);
            self.live[class.place_in_live as usize].first = class.members[0];
        }
    }

    #[inline(always)]
    fn leave(&mut self, number: u32, now: Micros) {
        let Membership { class, place, .. } = self.memberships[number as usize];
        let class = &mut self.classes[class as usize];
        class.member_time += i128::from(now);
        class.members.swap_remove(place as usize);
        let place_in_live = class.place_in_live as usize;
        if class.members.is_empty() {
            let last = self.live[self.live.len() - 1];
            self.classes[last.class as usize].place_in_live = place_in_live as u32;
            self.live.swap_remove(place_in_live);
        } else if (place as usize) < class.members.len() {
            settle(&mut class.members, place as usize, &mut self.memberships);
            self.live[place_in_live].first = class.members[0];
        }
    }
}

/// Moves the member at `place` up or down to where the heap is in order again.
#[inline(always)]
fn settle(heap: &mut [u32], mut place: usize, memberships: &mut [Membership]) {
    let member = heap[place];
    loop {
        let (parent, left) = (place.saturating_sub(1) / 2, 2 * place + 1);
        let child = left + usize::from(left + 1 < heap.len() && heap[left + 1] < heap[left]);
        let next = match () {
            _ if place > 0 && heap[parent] > member => parent,
            _ if child < heap.len() && heap[child] < member => child,
            _ => break,
        };
        heap[place] = heap[next];
        memberships[heap[place] as usize].place = place as u32;
        heap[next] = member;
        place = next;
    }
    memberships[member as usize].place = place as u32;
}
