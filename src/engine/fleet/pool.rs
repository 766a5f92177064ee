//! One pool's nodes in service. Every change of capacity goes through `take`, `give` and `alter`.

use super::capacity::Leftover;
use super::node::{CardSet, each_card};
use super::{Allocation, Capacity, CardState, Index, Node, NodeStatus};
use crate::scenario::compiled::{Hardware, NodeRequest};
use crate::units::{Micros, Units};

pub(crate) struct PoolState<'a> {
    pub(crate) hardware: &'a Hardware,
    nodes: Vec<Node>,
    cards: Vec<CardState>,
    /// By node. It rises with each change, which lets a cache know that it is stale.
    versions: Vec<u32>,
    free: Capacity<Units>,
    /// Absent under host limits, where hardly two nodes are alike.
    index: Option<Index>,
    /// Under host limits, by node request: unusable capacity that went, less what came, each times the moment.
    unusable_time: Vec<Capacity<i128>>,
    /// What is free on draining nodes.
    drained: Leftover,
}

impl<'a> PoolState<'a> {
    pub(crate) fn new(hardware: &'a Hardware) -> Self {
        let mut cards = 0;
        let place = |node| {
            let kind = hardware.kind(node);
            cards += kind.cards;
            Node { is_up: false, ..Node::new(kind, cards - kind.cards) }
        };
        let nodes: Vec<Node> = (0..hardware.nodes as usize).map(place).collect();

        let mut pool = Self {
            hardware,
            versions: vec![0; nodes.len()],
            nodes,
            cards: vec![CardState::EMPTY; cards as usize],
            free: Capacity::default(),
            index: (!hardware.has_host_limits).then(|| Index::new(hardware)),
            unusable_time: vec![Capacity::default(); hardware.node_requests.len()],
            drained: Leftover::default(),
        };
        (0..hardware.nodes).for_each(|node| pool.set_status(node, NodeStatus::Up, 0));
        pool
    }

    #[inline]
    pub(crate) fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    #[inline]
    pub(crate) fn cards_of(&self, node: &Node) -> &[CardState] {
        &self.cards[node.card_range()]
    }

    #[inline]
    pub(crate) fn versions(&self) -> &[u32] {
        &self.versions
    }

    #[inline]
    pub(crate) fn index(&self) -> Option<&Index> {
        self.index.as_ref()
    }

    #[inline]
    pub(crate) fn free(&self) -> Capacity<Units> {
        self.free
    }

    /// `now` is the time that has been metered so far: zero until the window opens.
    #[inline(always)]
    pub(crate) fn take(&mut self, allocation: &Allocation, now: Micros) {
        let node_request = &self.hardware.node_requests[allocation.node_request as usize];
        self.free.compute -= node_request.slice_profile.compute * u64::from(node_request.cards);
        self.free.memory -= node_request.slice_profile.memory * u64::from(node_request.cards);
        self.change::<true>(allocation, node_request, now);
    }

    #[inline(always)]
    pub(crate) fn give(&mut self, allocation: &Allocation, now: Micros) {
        let node_request = &self.hardware.node_requests[allocation.node_request as usize];
        if !self.nodes[allocation.node as usize].is_up {
            return self.alter(allocation.node, now, |node, cards| node.change(cards, node_request, allocation, false));
        }
        self.free.compute += node_request.slice_profile.compute * u64::from(node_request.cards);
        self.free.memory += node_request.slice_profile.memory * u64::from(node_request.cards);
        self.change::<false>(allocation, node_request, now);
    }

    #[inline(never)]
    pub(crate) fn give_all(&mut self, allocations: &[Allocation], now: Micros) {
        allocations.iter().for_each(|allocation| self.give(allocation, now));
    }

    /// Takes or gives an allocation on a node in service.
    #[inline(always)]
    fn change<const TAKES: bool>(&mut self, allocation: &Allocation, node_request: &NodeRequest, now: Micros) {
        if self.hardware.is_fluid {
            return;
        }
        let node = &mut self.nodes[allocation.node as usize];
        self.versions[allocation.node as usize] = self.versions[allocation.node as usize].wrapping_add(1);
        match &mut self.index {
            Some(index) if node_request.slice_profile.fills_a_card() => {
                let before = node.empty_cards;
                node.change_whole(&mut self.cards[node.first_card as usize..], node_request, allocation, TAKES);
                index.recount((allocation.node, node), (before, node.empty_cards), &self.cards, node.partial, now);
            }
            Some(_) => self.change_slice::<TAKES>(allocation, node_request, now),
            None => self.change_metered(allocation, node_request, TAKES, now),
        }
    }

    #[inline(never)]
    fn change_slice<const TAKES: bool>(&mut self, allocation: &Allocation, node_request: &NodeRequest, now: Micros) {
        let (Some(index), node) = (&mut self.index, &mut self.nodes[allocation.node as usize]) else { return };
        let number = node.first_card + allocation.cards.trailing_zeros();
        let empty_cards = node.empty_cards;
        let card = &mut self.cards[number as usize];
        let before = *card;
        let after = card.changed(&node_request.slice_profile, allocation.position, TAKES);
        *card = after;
        node.note(allocation.cards, before, after);
        if before.is_partial() {
            index.classes.remove(number, before, now);
        }
        if after.is_partial() {
            index.classes.add(number, after, node.empty_cards, now);
        }
        if node.empty_cards != empty_cards {
            let others = node.partial & !allocation.cards;
            index.recount((allocation.node, node), (empty_cards, node.empty_cards), &self.cards, others, now);
        }
    }

    #[inline(never)]
    fn change_metered(&mut self, allocation: &Allocation, node_request: &NodeRequest, takes: bool, now: Micros) {
        self.meter_node(allocation.node, now);
        let node = &mut self.nodes[allocation.node as usize];
        node.change(&mut self.cards[node.card_range()], node_request, allocation, takes);
        self.meter_node(allocation.node, -now);
    }

    pub(crate) fn set_status(&mut self, node: u32, status: NodeStatus, now: Micros) {
        self.alter(node, now, |node, _| {
            (node.is_up, node.is_draining) = (status == NodeStatus::Up, status == NodeStatus::Draining)
        });
    }

    /// Takes empty cards out of use, or puts them back.
    pub(crate) fn set_failed(&mut self, node: u32, failed: CardSet, is_failed: bool, now: Micros) {
        let state = if is_failed { CardState::FAILED } else { CardState::EMPTY };
        self.alter(node, now, |node, cards| {
            for card in each_card(failed) {
                #[cfg(test)]
                assert_eq!(cards[card], if is_failed { CardState::EMPTY } else { CardState::FAILED });
                node.set(cards, card, state);
            }
        });
    }

    /// Any change of a node, by the slow way of counting it out and in again.
    #[cold]
    fn alter(&mut self, number: u32, now: Micros, change: impl FnOnce(&mut Node, &mut [CardState])) {
        self.count(number, -1, now);
        let node = &mut self.nodes[number as usize];
        change(node, &mut self.cards[node.card_range()]);
        self.versions[number as usize] = self.versions[number as usize].wrapping_add(1);
        self.count(number, 1, now);
    }

    /// Counts a node in, or with a `sign` of -1, out.
    fn count(&mut self, number: u32, sign: i64, now: Micros) {
        let node = &self.nodes[number as usize];
        let cards = &self.cards[node.card_range()];
        if node.is_draining {
            cards.iter().for_each(|&card| self.drained.add(card, sign, now));
        } else if node.is_up {
            for card in cards {
                self.free.compute = self.free.compute.wrapping_add_signed(sign * card.free_compute() as i64);
                self.free.memory = self.free.memory.wrapping_add_signed(sign * card.free_memory() as i64);
            }
            match &mut self.index {
                Some(index) if sign > 0 => index.list(number, node, cards, now),
                Some(index) => index.unlist(number, node, cards, now),
                None => self.meter_node(number, -sign * now),
            }
        }
    }

    /// Where there is no index to do it.
    fn meter_node(&mut self, number: u32, time: Micros) {
        if time == 0 {
            return;
        }
        let node = &self.nodes[number as usize];
        for (sum, node_request) in self.unusable_time.iter_mut().zip(&self.hardware.node_requests) {
            *sum = sum.plus(node.unusable(&self.cards[node.card_range()], node_request), time.into());
        }
    }

    /// The time integral, up to `now`, of what was free but of no use to `piece`.
    pub(crate) fn unusable_time(&self, node_request: usize, now: Micros) -> Capacity<i128> {
        let settled = self.unusable_time[node_request];
        let node_request = &self.hardware.node_requests[node_request];
        let in_service = match &self.index {
            Some(index) => index.unusable_time(node_request, now),
            None => self
                .nodes
                .iter()
                .fold(settled, |sum, node| sum.plus(node.unusable(self.cards_of(node), node_request), now.into())),
        };
        in_service.plus(self.drained.integral(now), 1)
    }
}
