//! A pool's free capacity, indexed so that no question has to look at each node.

use super::node::{CardSet, each_card};
use super::room::Room;
use super::{Capacity, CardState, Classes, Empties, Node};
use crate::scenario::compiled::{GangRequest, Hardware, NodeRequest};
use crate::units::Micros;

pub(crate) struct Index {
    pub(crate) empties: Empties,
    pub(crate) classes: Classes,
}

impl Index {
    /// For nodes that are all alike, and not yet in service.
    pub(super) fn new(hardware: &Hardware) -> Self {
        let nodes = hardware.nodes as usize;
        let each = hardware.kinds[0].cards;
        Self {
            empties: Empties::new(nodes, each),
            classes: Classes::new(nodes * each as usize, &hardware.node_requests),
        }
    }

    #[inline]
    pub(super) fn any_fits(&self, node_request: &NodeRequest) -> bool {
        self.empties.any_fits(node_request) || self.classes.any_fits(node_request)
    }

    pub(super) fn room(&self, gang: &GangRequest, node_requests: &[NodeRequest]) -> Room {
        let node_request = &node_requests[gang.node_request];
        let groups: u64 = self
            .empties
            .enough_for(node_request)
            .map(|(count, nodes)| u64::from(count / node_request.cards) * nodes)
            .sum();
        Room {
            node_requests: groups * u64::from(CardState::EMPTY.room(&node_request.slice_profile))
                + self.classes.room(node_request),
            // Only whole cards leave a remainder.
            remainders: gang.remainder.map_or(0, |remainder| {
                self.empties.enough_for(&node_requests[remainder]).map(|(_, nodes)| nodes).sum()
            }),
        }
    }

    /// The time integral, up to `now`, of what was free but of no use to `piece`.
    pub(super) fn unusable_time(&self, node_request: &NodeRequest, now: Micros) -> Capacity<i128> {
        self.empties.unusable_time(node_request, now).plus(self.classes.unusable_time(node_request, now), 1)
    }

    /// Takes a node's cards out, before any change of it.
    pub(super) fn unlist(&mut self, number: u32, node: &Node, cards: &[CardState], now: Micros) {
        each_card(node.partial).for_each(|card| self.classes.remove(node.first_card + card as u32, cards[card], now));
        self.empties.refile(number, node.empty_cards, 0, now);
    }

    pub(super) fn list(&mut self, number: u32, node: &Node, cards: &[CardState], now: Micros) {
        for card in each_card(node.partial) {
            self.classes.add(node.first_card + card as u32, cards[card], node.empty_cards, now);
        }
        self.empties.refile(number, 0, node.empty_cards, now);
    }

    /// Follows a change in a node's number of empty cards, which is part of the class of each of its `partial` ones.
    /// `cards` are the whole pool's.
    #[inline(always)]
    pub(super) fn recount(
        &mut self,
        (number, node): (u32, &Node),
        (before, after): (u32, u32),
        cards: &[CardState],
        partial: CardSet,
        now: Micros,
    ) {
        self.empties.refile(number, before, after, now);
        if partial != 0 {
            self.change_context(node, cards, partial, now);
        }
    }

    #[inline(never)]
    fn change_context(&mut self, node: &Node, cards: &[CardState], partial: CardSet, now: Micros) {
        for number in each_card(partial).map(|card| node.first_card + card as u32) {
            self.classes.change_context(number, cards[number as usize], node.empty_cards, now);
        }
    }
}
