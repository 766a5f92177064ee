//! One pool's nodes in service. Every change of capacity goes through `take`, `give` and `alter`.

use std::ops::Range;

use smallvec::SmallVec;

use super::classes::Listing;
use super::node::{CardSet, each_card};
use super::{Card, Claim, Classes, Node, Status};
use crate::catalog::Slots;
use crate::plan::{Hardware, Piece, Shape};
use crate::units::{Micros, Units};

/// An amount of compute and one of memory.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Capacity<T> {
    pub(crate) compute: T,
    pub(crate) memory: T,
}

impl Capacity<i128> {
    pub(super) fn free_on(card: Card) -> Self {
        Self { compute: card.free_compute().into(), memory: card.free_memory().into() }
    }

    pub(crate) fn plus(self, other: Self, times: i128) -> Self {
        Self { compute: self.compute + other.compute * times, memory: self.memory + other.memory * times }
    }
}

/// How many of a shape's two pieces an island has room for.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Room {
    pub(super) pieces: u64,
    /// Counted in nodes, since the remainder needs one of its own.
    pub(super) remainders: u64,
}

impl Room {
    pub(super) fn on(node: &Node, cards: &[Card], shape: &Shape, pieces: &[Piece]) -> Self {
        let remainders = shape.remainder.map_or(0, |remainder| node.room(cards, &pieces[remainder]).min(1));
        Self { pieces: node.room(cards, &pieces[shape.piece]).into(), remainders: remainders.into() }
    }

    pub(super) fn holds(self, shape: &Shape) -> bool {
        self.pieces >= u64::from(shape.repeats)
            && (shape.remainder.is_none() || self.remainders > u64::from(shape.repeats))
    }
}

/// The size of a MIG instance, and where it sits.
type Instance = (Capacity<Units>, Slots);

pub(crate) struct Pool<'a> {
    pub(crate) hardware: &'a Hardware,
    nodes: Vec<Node>,
    cards: Vec<Card>,
    /// By node. It rises with each change, which lets a cache know that it is stale.
    versions: Vec<u32>,
    free: Capacity<Units>,
    /// Absent under host limits, where hardly two nodes are alike.
    classes: Option<Classes>,
    /// Under host limits, by piece: unusable capacity that went, less what came, each times the moment.
    unusable_time: Vec<Capacity<i128>>,
    /// What is free on draining nodes, and the same sum for that.
    drained: Capacity<i128>,
    drained_time: Capacity<i128>,
    /// By card, where cutting takes time: the MIG instances that exist, in use or not.
    instances: Vec<SmallVec<[Instance; 1]>>,
}

impl<'a> Pool<'a> {
    pub(crate) fn new(hardware: &'a Hardware) -> Self {
        let mut cards = 0;
        let place = |node| {
            let kind = hardware.kind(node);
            cards += kind.cards;
            Node { is_up: false, ..Node::new(kind, cards - kind.cards) }
        };
        let nodes: Vec<Node> = (0..hardware.nodes as usize).map(place).collect();
        let cards = cards as usize;
        let mut pool = Self {
            hardware,
            versions: vec![0; nodes.len()],
            nodes,
            cards: vec![Card::EMPTY; cards],
            free: Capacity::default(),
            classes: (!hardware.has_host_limits).then(|| Classes::new(cards, hardware.kinds[0].cards)),
            unusable_time: vec![Capacity::default(); hardware.pieces.len()],
            drained: Capacity::default(),
            drained_time: Capacity::default(),
            instances: vec![SmallVec::new(); if hardware.recut_time > 0 { cards } else { 0 }],
        };
        (0..hardware.nodes).for_each(|node| pool.set_status(node, Status::Up, 0));
        pool
    }

    #[inline]
    pub(crate) fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    #[inline]
    pub(crate) fn cards_of(&self, node: &Node) -> &[Card] {
        &self.cards[node.card_range()]
    }

    #[inline]
    pub(crate) fn versions(&self) -> &[u32] {
        &self.versions
    }

    #[inline]
    pub(crate) fn classes(&self) -> Option<&Classes> {
        self.classes.as_ref()
    }

    pub(crate) fn free(&self) -> Capacity<Units> {
        self.free
    }

    /// Whether enough is free for `shape`, in any arrangement.
    #[inline]
    pub(crate) fn has_capacity(&self, shape: &Shape) -> bool {
        self.free.compute >= shape.compute && self.free.memory >= shape.memory
    }

    /// Whether `shape` can be placed now.
    pub(crate) fn has_room(&self, shape: &Shape) -> bool {
        let piece = &self.hardware.pieces[shape.piece];
        match &self.classes {
            _ if !self.has_capacity(shape) => false,
            _ if self.hardware.is_fluid => true,
            Some(classes) if shape.is_one_piece() => classes.any_fits(piece),
            _ => self.islands_with_room(shape).next().is_some(),
        }
    }

    /// How many nodes the pieces of `shape` may spread over.
    pub(crate) fn island_size(&self, shape: &Shape) -> usize {
        let nodes = self.nodes.len();
        if shape.is_one_piece() { nodes } else { nodes.min(self.hardware.nodes_per_island as usize) }
    }

    pub(super) fn islands(&self, shape: &Shape) -> impl Iterator<Item = Range<usize>> + use<> {
        let (nodes, size) = (self.nodes.len(), self.island_size(shape));
        (0..nodes).step_by(size).map(move |first| first..nodes.min(first + size))
    }

    pub(crate) fn islands_with_room(&self, shape: &Shape) -> impl Iterator<Item = Range<usize>> {
        self.islands(shape).filter(|island| self.room(shape, island.clone()).holds(shape))
    }

    pub(super) fn room(&self, shape: &Shape, island: Range<usize>) -> Room {
        let pieces = &self.hardware.pieces;
        match &self.classes {
            Some(classes) if island.len() == self.nodes.len() => {
                let nodes_for = |piece: &Piece| {
                    let live = classes.live().iter().map(|live| &classes.all()[live.class as usize]);
                    live.filter(|class| class.fits(piece)).map(|class| class.members().len() as u64).sum()
                };
                Room {
                    pieces: classes.room(&pieces[shape.piece]),
                    remainders: shape.remainder.map_or(0, |it| nodes_for(&pieces[it])),
                }
            }
            _ => self.nodes[island].iter().fold(Room::default(), |sum, node| {
                let room = Room::on(node, self.cards_of(node), shape, pieces);
                Room { pieces: sum.pieces + room.pieces, remainders: sum.remainders + room.remainders }
            }),
        }
    }

    /// `now` is the time that has been metered so far: zero until the window opens.
    #[inline]
    pub(crate) fn take(&mut self, claim: &Claim, now: Micros) {
        let piece = &self.hardware.pieces[claim.piece as usize];
        self.free.compute -= piece.cut.compute * u64::from(piece.cards);
        self.free.memory -= piece.cut.memory * u64::from(piece.cards);
        if !self.hardware.is_fluid {
            self.change(claim.node, claim.cards, now, |node, cards| node.take(cards, piece, claim));
        }
    }

    #[inline]
    pub(crate) fn give(&mut self, claim: &Claim, now: Micros) {
        let piece = &self.hardware.pieces[claim.piece as usize];
        if !self.nodes[claim.node as usize].is_up {
            return self.alter(claim.node, now, |node, cards| node.give(cards, piece, claim));
        }
        self.free.compute += piece.cut.compute * u64::from(piece.cards);
        self.free.memory += piece.cut.memory * u64::from(piece.cards);
        if !self.hardware.is_fluid {
            self.change(claim.node, claim.cards, now, |node, cards| node.give(cards, piece, claim));
        }
    }

    pub(crate) fn set_status(&mut self, node: u32, status: Status, now: Micros) {
        self.alter(node, now, |node, _| {
            (node.is_up, node.is_draining) = (status == Status::Up, status == Status::Draining)
        });
    }

    /// Takes empty cards out of use, or puts them back.
    pub(crate) fn set_failed(&mut self, node: u32, failed: CardSet, is_failed: bool, now: Micros) {
        let (from, to) = if is_failed { (Card::EMPTY, Card::FAILED) } else { (Card::FAILED, Card::EMPTY) };
        self.alter(node, now, |node, cards| {
            for card in each_card(failed) {
                debug_assert_eq!(cards[card], from);
                node.set(cards, card, to);
            }
        });
    }

    /// Any change of a node, by the slow way of counting it out and in again.
    #[cold]
    fn alter(&mut self, node: u32, now: Micros, change: impl FnOnce(&mut Node, &mut [Card])) {
        self.count_free(node, -1, now);
        self.change(node, CardSet::MAX, now, change);
        self.count_free(node, 1, now);
    }

    fn count_free(&mut self, node: u32, sign: i128, now: Micros) {
        let node = &self.nodes[node as usize];
        let free =
            self.cards_of(node).iter().fold(Capacity::default(), |sum, &it| sum.plus(Capacity::free_on(it), sign));
        if node.is_up {
            self.free.compute = self.free.compute.wrapping_add_signed(free.compute as i64);
            self.free.memory = self.free.memory.wrapping_add_signed(free.memory as i64);
        } else if node.is_draining {
            (self.drained, self.drained_time) =
                (self.drained.plus(free, 1), self.drained_time.plus(free, (-now).into()));
        }
    }

    #[inline(always)]
    fn change(&mut self, index: u32, changed: CardSet, now: Micros, change: impl FnOnce(&mut Node, &mut [Card])) {
        let is_metered_by_node = self.classes.is_none() && now != 0;
        if is_metered_by_node {
            self.meter_node(index, now);
        }
        let node = &mut self.nodes[index as usize];
        let (before, cards) = (Listing::of(node), &mut self.cards[node.card_range()]);
        change(node, cards);
        self.versions[index as usize] = self.versions[index as usize].wrapping_add(1);
        if let Some(classes) = &mut self.classes {
            classes.refile(before, node, cards, changed, now);
        } else if is_metered_by_node {
            self.meter_node(index, -now);
        }
    }

    #[inline(never)]
    fn meter_node(&mut self, index: u32, time: Micros) {
        let node = &self.nodes[index as usize];
        for (sum, piece) in self.unusable_time.iter_mut().zip(&self.hardware.pieces) {
            *sum = sum.plus(node.unusable(&self.cards[node.card_range()], piece), time.into());
        }
    }

    /// The time integral, up to `now`, of what was free but of no use to `piece`.
    pub(crate) fn unusable_time(&self, piece: usize, now: Micros) -> Capacity<i128> {
        let (settled, piece) = (self.unusable_time[piece], &self.hardware.pieces[piece]);
        let in_service = match &self.classes {
            Some(classes) => classes.unusable_time(piece, now),
            None => self
                .nodes
                .iter()
                .fold(settled, |sum, node| sum.plus(node.unusable(self.cards_of(node), piece), now.into())),
        };
        in_service.plus(self.drained_time, 1).plus(self.drained, now.into())
    }

    /// Makes the MIG instances that `claims` need, and gives the time that this takes.
    #[inline]
    pub(crate) fn cut_for(&mut self, claims: &[Claim]) -> Micros {
        if self.instances.is_empty() { 0 } else { self.cut_instances(claims) }
    }

    fn cut_instances(&mut self, claims: &[Claim]) -> Micros {
        let mut is_cut = false;
        for claim in claims {
            let cut = &self.hardware.pieces[claim.piece as usize].cut;
            let footprint = if cut.exclusive_size == 0 && claim.position != 0 { claim.position } else { Slots::MAX };
            let wanted = (Capacity { compute: cut.compute, memory: cut.memory }, footprint);
            for card in each_card(claim.cards) {
                let instances = &mut self.instances[self.nodes[claim.node as usize].first_card as usize + card];
                // A whole card is one with no instances.
                let exists = if claim.position == 0 { instances.is_empty() } else { instances.contains(&wanted) };
                if !exists {
                    instances.retain(|(_, slots)| *slots & footprint == 0);
                    instances.extend((claim.position != 0).then_some(wanted));
                    is_cut = true;
                }
            }
        }
        if is_cut { self.hardware.recut_time } else { 0 }
    }
}
