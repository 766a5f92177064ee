//! The search that looks at each node, and remembers the offers of those that have not changed.

use std::ops::Range;

use rand::RngExt;
use rand::seq::IteratorRandom;

use super::candidate::NodeView;
use super::offer::{NO_FIT, NO_OFFER, Offer, cheapest_position};
use super::{Candidate, Placement, PlacementRule, Placer};
use crate::engine::demand::Random;
use crate::engine::fleet::{Allocation, CardState, PoolState, each_card};
use crate::scenario::catalog::Slots;

/// Random placement tries this many nodes before it lists those that fit.
const GUESSES: usize = 8;

impl Placer<'_> {
    #[inline(never)]
    pub(super) fn best_node(
        &mut self,
        pool: &PoolState<'_>,
        node_request: usize,
        nodes: Range<usize>,
        mut allows: impl FnMut(&Allocation) -> bool,
    ) -> Option<Allocation> {
        let Some(policy) = self.rule.policy.as_deref() else { return self.any_node(pool, node_request, nodes, allows) };
        let mut offers = &mut self.by_node[node_request];
        let mut forgotten = Vec::new();
        if offers.is_empty() {
            match self.room_by_node.checked_sub(pool.nodes().len()) {
                Some(room) => self.room_by_node = room,
                None => offers = &mut forgotten,
            }
            offers.resize(pool.nodes().len(), NO_OFFER);
        }
        let mut least = NO_FIT;
        let mut best = None;
        for ((node, offer), &version) in nodes.clone().zip(&mut offers[nodes.clone()]).zip(&pool.versions()[nodes]) {
            if offer.version != version {
                *offer = Offer { version, ..self.rule.cheapest_on_node(policy, pool, node_request, node) };
            }
            if offer.cost < least {
                let allocation = allocation(pool, node_request, node, offer.card.into(), offer.position);
                if allows(&allocation) {
                    (least, best) = (offer.cost, Some(allocation));
                }
            }
        }
        best
    }

    fn any_node(
        &mut self,
        pool: &PoolState<'_>,
        node_request: usize,
        nodes: Range<usize>,
        mut allows: impl FnMut(&Allocation) -> bool,
    ) -> Option<Allocation> {
        let wanted = &pool.hardware.node_requests[node_request];
        let mut try_node = |index: usize, random: &mut Random| {
            let node = Some(&pool.nodes()[index]).filter(|node| node.admits(wanted))?;
            let cards = pool.cards_of(node);
            let (card, position) = match wanted.cards {
                1 => {
                    let card =
                        (0..cards.len()).filter(|&card| cards[card].fits(&wanted.slice_profile)).choose(random)?;
                    (card, cards[card].positions(&wanted.slice_profile).choose(random)?)
                }
                count => (count <= node.empty_cards).then_some((0, 0))?,
            };
            Some(allocation(pool, node_request, index, card, position)).filter(&mut allows)
        };
        let random = &mut self.random;
        (0..GUESSES).find_map(|_| try_node(random.random_range(nodes.clone()), random)).or_else(|| {
            let fitting: Vec<Allocation> = nodes.filter_map(|node| try_node(node, random)).collect();
            fitting.into_iter().choose(random)
        })
    }
}

impl PlacementRule {
    pub(super) fn cheapest_on_node(
        &self,
        policy: &dyn Placement,
        pool: &PoolState<'_>,
        node_request: usize,
        node: usize,
    ) -> Offer {
        let node = &pool.nodes()[node];
        let wanted = &pool.hardware.node_requests[node_request];
        if !node.admits(wanted) || wanted.cards > node.empty_cards.max(1) {
            return NO_OFFER;
        }
        let cards = pool.cards_of(node);
        // A policy must see a place in the same way whether the search is by class or by node.
        let shows_node = self.reads_whole_node || pool.index().is_none();
        let offer = |card: usize, state: CardState| {
            let view = shows_node.then_some(NodeView { node, cards });
            let candidate =
                Candidate { node_request: wanted, card: state, position: 0, empty_cards: node.empty_cards, node: view };
            Offer { card: card as u8, ..cheapest_position(policy, candidate) }
        };
        match wanted.cards {
            1 => each_card(node.distinct_cards())
                .map(|card| offer(card, cards[card]))
                .min_by_key(|offer| offer.cost)
                .unwrap_or(NO_OFFER),
            _ => offer(0, CardState::EMPTY),
        }
    }
}

#[inline]
pub(super) fn allocation(
    pool: &PoolState<'_>,
    node_request: usize,
    node: usize,
    card: usize,
    position: Slots,
) -> Allocation {
    let cards = pool.nodes()[node].cards_for(&pool.hardware.node_requests[node_request], card);
    Allocation { cards, node: node as u32, node_request: node_request as u32, position }
}
