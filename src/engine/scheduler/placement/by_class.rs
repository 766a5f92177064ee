//! The search that asks a pool's index, and remembers the cost of each kind of place in it.

use super::by_node::allocation;
use super::offer::{NO_FIT, NO_OFFER, Offer, cheapest_position};
use super::{Candidate, Placement, PlacementRule};
use crate::engine::fleet::{Allocation, CardClass, CardState, Classes, Counts, Index, Live, PoolState};
use crate::scenario::catalog::Slots;
use crate::scenario::compiled::NodeRequest;

/// What a policy makes of each kind of place, for one node request.
pub(super) struct Ranking {
    /// The numbers of empty cards that a node may have, grouped by what it then costs to use one. Cheapest first.
    tiers: Vec<(u64, Counts)>,
    /// By that number: the best position on an empty card.
    positions: Vec<Slots>,
    /// By class of partly used card: the cost, and the best position.
    offers: Vec<(u64, Slots)>,
    most_offers: usize,
    /// The cards of the node request, kept at hand.
    cards: u32,
    needs_an_empty_card: bool,
}

fn offer(policy: &dyn Placement, node_request: &NodeRequest, card: CardState, empty_cards: u32) -> Offer {
    cheapest_position(policy, Candidate { node_request, card, position: 0, empty_cards, node: None })
}

impl Ranking {
    #[cold]
    pub(super) fn new(rule: &PlacementRule, policy: &dyn Placement, pool: &PoolState<'_>, node_request: usize) -> Self {
        let node_request = &pool.hardware.node_requests[node_request];
        let mut tiers = Vec::<(u64, Counts)>::new();
        let mut positions = vec![0];
        for count in 1..=pool.hardware.kinds[0].cards {
            let offer = if node_request.cards <= count {
                offer(policy, node_request, CardState::EMPTY, count)
            } else {
                NO_OFFER
            };
            positions.push(offer.position);
            match tiers.binary_search_by_key(&offer.cost, |tier| tier.0) {
                _ if offer.cost == NO_FIT => {}
                Ok(tier) => tiers[tier].1 |= 1 << (count - 1),
                Err(tier) => tiers.insert(tier, (offer.cost, 1 << (count - 1))),
            }
        }
        Self {
            cards: node_request.cards,
            needs_an_empty_card: node_request.slice_profile.needs_an_empty_card(),
            tiers,
            positions,
            offers: Vec::new(),
            most_offers: rule.most_offers / pool.hardware.node_requests.len(),
        }
    }

    #[inline(always)]
    pub(super) fn best(
        &mut self,
        policy: &dyn Placement,
        pool: &PoolState<'_>,
        index: &Index,
        node_request: usize,
    ) -> Option<Allocation> {
        let (node, cards, position) = if self.needs_an_empty_card {
            let present = index.empties.counts();
            let node = index.empties.first_with(self.tiers.iter().find(|(_, counts)| counts & present != 0)?.1);
            let state = &pool.nodes()[node];
            (node as u32, state.lowest_empty(self.cards), self.positions[state.empty_cards as usize])
        } else {
            let (node, card, position) = self.best_for_slice(policy, pool, index, node_request)?;
            (node, 1 << card, position)
        };
        Some(Allocation { cards, node, node_request: node_request as u32, position })
    }

    /// Finds what [`super::Placer::best_node`] would, but looks only at nodes that could beat the best so far.
    /// The work grows with the nodes that `allows` refuses, and not with the pool.
    pub(super) fn best_allowed(
        &self,
        rule: &PlacementRule,
        policy: &dyn Placement,
        pool: &PoolState<'_>,
        index: &Index,
        node_request: usize,
        allows: &mut dyn FnMut(&Allocation) -> bool,
    ) -> Option<Allocation> {
        let mut least = (NO_FIT, 0);
        let mut best = None;
        // Tries a node that has a place at `cost`, and says whether a higher node with that cost could still win.
        let mut try_node = |cost: u64, node: usize| {
            if (cost, node) < least {
                let offer = rule.cheapest_on_node(policy, pool, node_request, node);
                let allocation = allocation(pool, node_request, node, offer.card.into(), offer.position);
                if (offer.cost, node) < least && allows(&allocation) {
                    least = (offer.cost, node);
                    best = Some(allocation);
                }
            }
            (cost, node) < least
        };
        for &(cost, counts) in &self.tiers {
            let mut from = 0;
            while let Some(node) = index.empties.next_with(counts, from).filter(|&node| try_node(cost, node)) {
                from = node + 1;
            }
        }
        if !self.needs_an_empty_card {
            let cards_per_node = pool.hardware.kinds[0].cards;
            for live in index.classes.live() {
                let class = &index.classes.all()[live.class()];
                let cost = match self.offers.get(live.class()) {
                    Some(&(cost, _)) => cost,
                    None => {
                        offer(policy, &pool.hardware.node_requests[node_request], class.card, class.empty_cards).cost
                    }
                };
                class.visit_members(&mut |card| try_node(cost, (card / cards_per_node) as usize));
            }
        }
        best
    }

    /// Node, card and position.
    #[inline(never)]
    fn best_for_slice(
        &mut self,
        policy: &dyn Placement,
        pool: &PoolState<'_>,
        index: &Index,
        node_request: usize,
    ) -> Option<(u32, u8, Slots)> {
        let mut best = match self.offers.len() < index.classes.all().len() {
            true => self.best_new_class(policy, &index.classes, &pool.hardware.node_requests[node_request]),
            false => cheapest(&index.classes, |class| self.offers[class]),
        };
        let mut rivals = self.tiers.iter().take_while(|(cost, _)| *cost <= best.0);
        if let Some(&(cost, counts)) = rivals.find(|(_, counts)| counts & index.empties.counts() != 0) {
            let node = &pool.nodes()[index.empties.first_with(counts)];
            best = best.min((cost, node.first_empty_card(), self.positions[node.empty_cards as usize]));
        }
        let (cost, number, position) = best;
        let per_node = pool.hardware.kinds[0].cards;
        (cost != NO_FIT).then(|| (number / per_node, (number % per_node) as u8, position))
    }

    #[cold]
    fn best_new_class(&mut self, policy: &dyn Placement, classes: &Classes, node_request: &NodeRequest) -> OfferChoice {
        let work_out = |class: &CardClass| {
            let offer = offer(policy, node_request, class.card, class.empty_cards);
            (offer.cost, offer.position)
        };
        let all = classes.all();
        self.offers.extend(all[self.offers.len()..all.len().min(self.most_offers)].iter().map(work_out));
        cheapest(classes, |class| self.offers.get(class).copied().unwrap_or_else(|| work_out(&all[class])))
    }
}

/// Cost, card number and position. Least is best.
type OfferChoice = (u64, u32, Slots);

#[inline(always)]
fn cheapest(classes: &Classes, offer: impl Fn(usize) -> (u64, Slots)) -> OfferChoice {
    // One integer for cost and tie order keeps branches out of the loop.
    let mut best = u128::MAX;
    for live in classes.live() {
        best = best.min(u128::from(offer(live.class()).0) << 64 | u128::from(live.0));
    }
    let cost = (best >> 64) as u64;
    let live = Live(best as u64);
    (cost, live.first(), if cost == NO_FIT { 0 } else { offer(live.class()).1 })
}
