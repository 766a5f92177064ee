//! The index of partly used cards. Those that look alike to placement form one class, so a search
//! costs as much as there are classes in use, whatever the size of the fleet.

use rustc_hash::FxHashMap;

use super::{Capacity, Card};
use crate::plan::Piece;
use crate::units::{Micros, Units};

const NONE: u32 = u32::MAX;

/// Cards in one state, on nodes with one number of empty cards.
pub(crate) struct Class {
    pub(crate) card: Card,
    pub(crate) empty_cards: u32,
    /// Whether what is left is too little for any piece. Such cards are only counted, whatever their nodes.
    is_spent: bool,
    count: u32,
    /// Card numbers within the pool, as a binary min-heap: the first in tie order is on top.
    members: Vec<u32>,
    place_in_live: u32,
    /// Leaving times less joining times. Adding `now` for each member gives the time integral of their number.
    member_time: i128,
}

/// A class that has members and is not spent, and the first of them.
#[derive(Clone, Copy)]
pub(crate) struct Live {
    pub(crate) class: u32,
    pub(crate) first: u32,
}

#[derive(Clone, Copy)]
struct Membership {
    class: u32,
    place: u32,
    /// Where the row for the card's state begins in `Classes::by_context`.
    row: u32,
}

pub(crate) struct Classes {
    classes: Vec<Class>,
    live: Vec<Live>,
    /// By card.
    memberships: Vec<Membership>,
    rows: FxHashMap<Card, u32>,
    /// A row for each card state, with the class for each number of empty cards.
    by_context: Vec<u32>,
    contexts: usize,
    /// No piece takes less of either.
    least: Capacity<Units>,
}

impl Class {
    #[inline]
    pub(crate) fn fits(&self, piece: &Piece) -> bool {
        self.card.fits(&piece.cut)
    }
}

impl Classes {
    pub(super) fn new(cards: usize, cards_per_node: u32, pieces: &[Piece]) -> Self {
        let least = |size: fn(&Piece) -> Units| pieces.iter().map(size).min().unwrap_or(0);
        Self {
            classes: Vec::new(),
            live: Vec::new(),
            memberships: vec![Membership { class: NONE, place: 0, row: 0 }; cards],
            rows: FxHashMap::default(),
            by_context: Vec::new(),
            contexts: cards_per_node as usize + 1,
            least: Capacity { compute: least(|it| it.cut.compute), memory: least(|it| it.cut.memory) },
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

    /// The classes in use that might hold `piece`.
    fn open_to(&self, piece: &Piece) -> impl Iterator<Item = &Class> {
        let live = if piece.cut.needs_an_empty_card() { &[] } else { &self.live[..] };
        live.iter().map(|live| &self.classes[live.class as usize])
    }

    #[inline]
    pub(super) fn any_fits(&self, piece: &Piece) -> bool {
        self.open_to(piece).any(|class| class.fits(piece))
    }

    /// How many more of `piece` these cards hold.
    pub(super) fn room(&self, piece: &Piece) -> u64 {
        self.open_to(piece).map(|class| u64::from(class.card.room(&piece.cut)) * u64::from(class.count)).sum()
    }

    /// The time integral, up to `now`, of what was free but of no use to `piece`.
    pub(super) fn unusable_time(&self, piece: &Piece, now: Micros) -> Capacity<i128> {
        self.classes.iter().filter(|class| !class.fits(piece)).fold(Capacity::default(), |sum, class| {
            sum.plus(Capacity::free_on(class.card), class.member_time + i128::from(class.count) * i128::from(now))
        })
    }

    /// Files card `number`, which is in no class.
    #[inline(always)]
    pub(super) fn add(&mut self, number: u32, card: Card, empty_cards: u32, now: Micros) {
        let row = self.rows.get(&card).copied().unwrap_or_else(|| self.add_row(card));
        self.join(number, card, row, empty_cards, now);
    }

    /// Refiles a card whose node has another number of empty cards.
    #[inline(always)]
    pub(super) fn change_context(&mut self, number: u32, card: Card, empty_cards: u32, now: Micros) {
        if !self.is_spent(card) {
            self.remove(number, now);
            self.join(number, card, self.memberships[number as usize].row, empty_cards, now);
        }
    }

    #[inline(always)]
    fn is_spent(&self, card: Card) -> bool {
        (card.free_compute() < self.least.compute) | (card.free_memory() < self.least.memory)
    }

    #[cold]
    fn add_row(&mut self, card: Card) -> u32 {
        let row = self.by_context.len();
        let class = if self.is_spent(card) { self.add_class(card, 0) } else { NONE };
        self.by_context.resize(row + self.contexts, class);
        self.rows.insert(card, row as u32);
        row as u32
    }

    #[cold]
    fn add_class(&mut self, card: Card, empty_cards: u32) -> u32 {
        let (is_spent, members) = (self.is_spent(card), Vec::new());
        self.classes.push(Class { card, empty_cards, is_spent, count: 0, members, place_in_live: 0, member_time: 0 });
        self.classes.len() as u32 - 1
    }

    #[inline(always)]
    fn join(&mut self, number: u32, card: Card, row: u32, empty_cards: u32, now: Micros) {
        let cell = (row + empty_cards) as usize;
        if self.by_context[cell] == NONE {
            self.by_context[cell] = self.add_class(card, empty_cards);
        }
        let id = self.by_context[cell];
        let class = &mut self.classes[id as usize];
        let place = class.count;
        (class.count, class.member_time) = (place + 1, class.member_time - i128::from(now));
        self.memberships[number as usize] = Membership { class: id, place, row };
        if class.is_spent {
            return;
        }
        class.members.push(number);
        if place == 0 {
            class.place_in_live = self.live.len() as u32;
            self.live.push(Live { class: id, first: number });
        } else {
            settle(&mut class.members, place as usize, &mut self.memberships);
            self.live[class.place_in_live as usize].first = class.members[0];
        }
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, number: u32, now: Micros) {
        let Membership { class, place, .. } = self.memberships[number as usize];
        let class = &mut self.classes[class as usize];
        (class.count, class.member_time) = (class.count - 1, class.member_time + i128::from(now));
        if class.is_spent {
            return;
        }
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
