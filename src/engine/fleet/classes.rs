//! The index of partly used cards. Those that look alike to placement form one class, so a search
//! costs as much as there are classes in use, whatever the size of the fleet.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::capacity::Leftover;
use super::{Capacity, CardState};
use crate::scenario::compiled::NodeRequest;
use crate::units::{Micros, Units};

/// Cards in one state, on nodes with one number of empty cards.
pub(crate) struct CardClass {
    pub(crate) card: CardState,
    pub(crate) empty_cards: u32,
    /// The numbers of its cards within the pool, as a binary min-heap: the first in tie order is on top.
    members: SmallVec<[u32; 4]>,
    place_in_live: u32,
    /// Leaving times less joining times. Adding `now` for each member gives the time integral of their number.
    member_time: i128,
}

impl CardClass {
    /// Visits its cards by their numbers in the pool. Once `visit` returns false, higher cards may be skipped.
    pub(crate) fn visit_members(&self, visit: &mut dyn FnMut(u32) -> bool) {
        fn descend(heap: &[u32], position: usize, visit: &mut dyn FnMut(u32) -> bool) {
            if heap.get(position).is_some_and(|&card| visit(card)) {
                descend(heap, 2 * position + 1, visit);
                descend(heap, 2 * position + 2, visit);
            }
        }
        descend(&self.members, 0, visit);
    }
}

/// A class that has members. Ordered by the first of them.
#[derive(Clone, Copy)]
pub(crate) struct Live(pub(crate) u64);

impl Live {
    #[inline(always)]
    fn new(class: u32, first: u32) -> Self {
        Self(u64::from(first) << 32 | u64::from(class))
    }

    #[inline(always)]
    pub(crate) fn class(self) -> usize {
        self.0 as u32 as usize
    }

    #[inline(always)]
    pub(crate) fn first(self) -> u32 {
        (self.0 >> 32) as u32
    }
}

#[derive(Clone, Copy, Default)]
struct Membership {
    class: u32,
    place: u32,
}

pub(crate) struct Classes {
    classes: Vec<CardClass>,
    live: Vec<Live>,
    /// By card.
    memberships: Vec<Membership>,
    ids: FxHashMap<(CardState, u32), u32>,
    /// No node request takes less of either, so a card with less is spent, and needs no class.
    least: Capacity<Units>,
    spent: Leftover,
}

impl Classes {
    pub(super) fn new(cards: usize, node_requests: &[NodeRequest]) -> Self {
        let least = |size: fn(&NodeRequest) -> Units| node_requests.iter().map(size).min().unwrap_or(0);
        Self {
            classes: Vec::new(),
            live: Vec::new(),
            memberships: vec![Membership::default(); cards],
            ids: FxHashMap::default(),
            least: Capacity {
                compute: least(|node_request| node_request.slice_profile.compute),
                memory: least(|node_request| node_request.slice_profile.memory),
            },
            spent: Leftover::default(),
        }
    }

    /// Every class seen so far. The list only grows, so an index into it can key a cache.
    #[inline]
    pub(crate) fn all(&self) -> &[CardClass] {
        &self.classes
    }

    #[inline]
    pub(crate) fn live(&self) -> &[Live] {
        &self.live
    }

    /// The classes in use that might hold `piece`.
    fn open_to(&self, node_request: &NodeRequest) -> impl Iterator<Item = &CardClass> {
        let live = if node_request.slice_profile.needs_an_empty_card() { &[] } else { &self.live[..] };
        live.iter().map(|live| &self.classes[live.class()])
    }

    #[inline]
    pub(super) fn any_fits(&self, node_request: &NodeRequest) -> bool {
        self.open_to(node_request).any(|class| class.card.fits(&node_request.slice_profile))
    }

    /// How many more of `piece` these cards hold.
    pub(super) fn room(&self, node_request: &NodeRequest) -> u64 {
        self.open_to(node_request)
            .map(|class| u64::from(class.card.room(&node_request.slice_profile)) * class.members.len() as u64)
            .sum()
    }

    /// The time integral, up to `now`, of what was free but of no use to `piece`.
    pub(super) fn unusable_time(&self, node_request: &NodeRequest, now: Micros) -> Capacity<i128> {
        self.classes.iter().filter(|class| !class.card.fits(&node_request.slice_profile)).fold(
            self.spent.integral(now),
            |sum, class| {
                sum.plus(
                    Capacity::free_on(class.card),
                    class.member_time + class.members.len() as i128 * i128::from(now),
                )
            },
        )
    }

    /// Files card `number`, which is partly used.
    #[inline(always)]
    pub(super) fn add(&mut self, number: u32, card: CardState, empty_cards: u32, now: Micros) {
        if self.is_spent(card) {
            return self.spent.add(card, 1, now);
        }
        let id = self.ids.get(&(card, empty_cards)).copied().unwrap_or_else(|| self.add_class(card, empty_cards));
        let class = &mut self.classes[id as usize];
        class.member_time -= i128::from(now);
        let place = class.members.len();
        class.members.push(number);
        self.memberships[number as usize] = Membership { class: id, place: 0 };
        if place == 0 {
            class.place_in_live = self.live.len() as u32;
            self.live.push(Live::new(id, number));
        } else {
            rise(&mut class.members, place, number, &mut self.memberships);
            self.live[class.place_in_live as usize] = Live::new(id, class.members[0]);
        }
    }

    /// Takes card `number` out. It was filed in the state `card`.
    #[inline(always)]
    pub(super) fn remove(&mut self, number: u32, card: CardState, now: Micros) {
        if self.is_spent(card) {
            return self.spent.add(card, -1, now);
        }
        let Membership { class: id, place } = self.memberships[number as usize];
        let class = &mut self.classes[id as usize];
        class.member_time += i128::from(now);
        let last = class.members.pop().expect("it is a member");
        let place_in_live = class.place_in_live as usize;
        if class.members.is_empty() {
            self.classes[self.live[self.live.len() - 1].class()].place_in_live = place_in_live as u32;
            self.live.swap_remove(place_in_live);
        } else if last != number {
            let gap = sink_gap(&mut class.members, place as usize, &mut self.memberships);
            rise(&mut class.members, gap, last, &mut self.memberships);
            self.live[place_in_live] = Live::new(id, class.members[0]);
        }
    }

    /// Refiles a card whose node has another number of empty cards.
    #[inline(always)]
    pub(super) fn change_context(&mut self, number: u32, card: CardState, empty_cards: u32, now: Micros) {
        if !self.is_spent(card) {
            self.remove(number, card, now);
            self.add(number, card, empty_cards, now);
        }
    }

    #[inline(always)]
    fn is_spent(&self, card: CardState) -> bool {
        (card.free_compute() < self.least.compute) | (card.free_memory() < self.least.memory)
    }

    #[cold]
    fn add_class(&mut self, card: CardState, empty_cards: u32) -> u32 {
        let id = self.classes.len() as u32;
        self.classes.push(CardClass { card, empty_cards, members: SmallVec::new(), place_in_live: 0, member_time: 0 });
        self.ids.insert((card, empty_cards), id);
        id
    }
}

/// Moves a gap in the heap to the bottom, and gives its place there.
#[inline(always)]
fn sink_gap(heap: &mut [u32], mut gap: usize, memberships: &mut [Membership]) -> usize {
    while let Some(&left) = heap.get(2 * gap + 1) {
        let right = heap[(2 * gap + 2).min(heap.len() - 1)];
        heap[gap] = left.min(right);
        memberships[heap[gap] as usize].place = gap as u32;
        gap = 2 * gap + 1 + usize::from(right < left);
    }
    gap
}

/// Puts `member` in a gap at the bottom of the heap, or as far above it as keeps the order.
#[inline(always)]
fn rise(heap: &mut [u32], mut gap: usize, member: u32, memberships: &mut [Membership]) {
    while gap > 0 && heap[(gap - 1) / 2] > member {
        heap[gap] = heap[(gap - 1) / 2];
        memberships[heap[gap] as usize].place = gap as u32;
        gap = (gap - 1) / 2;
    }
    heap[gap] = member;
    memberships[member as usize].place = gap as u32;
}
