//! The default policy: the place that adds least to the waste expected from the mix of requests.
//!
//! Every cost is in cards, and comes from tables that are built once for a pool.

mod card;
mod host;
mod offers;
mod scarcity;

use card::CardWaste;
use host::HostNeeds;
use scarcity::Scarcity;

use super::candidate::NodeView;
use super::{Candidate, Placement};
use crate::engine::fleet::{CardState, each_card};
use crate::scenario::compiled::{Hardware, NodeRequest};
use crate::units::{CARD, cards};

/// Small enough to do nothing but break ties.
const TIE: f64 = 1e-9;
/// The cost of a wholly empty node, which gathers work on those in use.
const GATHERING: f64 = 0.0003;
/// Opening a card costs at least this. If it could pay, every small slice would open one and wait for a large one.
const MIN_OPENING: f64 = 0.01;
/// The part of the compute that is short of CPUs or memory which is counted as lost.
const STRANDING: f64 = 0.35;
/// How firmly a task that needs no card goes to the node with fewest CPUs left.
const CPU_FIT: f64 = 0.1;

/// What depends on how long work stays. The same for every fleet and mix.
#[derive(Clone, Copy)]
pub(super) struct Weights {
    /// The odds that a card is offered no further slice.
    last_offer_odds: f64,
    /// At 1, free memory counts in proportion to the slices' demand for it. At 0, only compute counts.
    memory: f64,
    /// The part of an empty card's expected waste that is counted before it is opened.
    unopened: f64,
    /// On what the card has free, as in best fit.
    fullness: f64,
    /// On holding up a node that could otherwise drain for a gang.
    draining: f64,
    /// On taking the last room that a node has for a multi-card node request.
    groups: f64,
    /// On taking a model of card that other work is bound to.
    models: f64,
}

impl Weights {
    /// A gap is there for good, so it pays to open a card and wait for the slice that fits.
    pub(super) const WORK_STAYS: Self = Self {
        last_offer_odds: 0.002,
        memory: 0.0,
        unopened: 1.0,
        fullness: 0.0,
        draining: 0.0,
        groups: 0.012,
        models: 0.03,
    };
    /// A gap lasts only until a neighbour ends, while cards and nodes come free only if new work keeps off them.
    pub(super) const WORK_LEAVES: Self = Self {
        last_offer_odds: 0.4,
        memory: 1.0,
        unopened: 0.0,
        fullness: 0.3,
        draining: 2.0,
        groups: 1.0,
        models: 0.3,
    };
}

pub(super) struct LeastWaste {
    weights: Weights,
    card: CardWaste,
    /// What the mix is expected to use of an empty card.
    empty_use: f64,
    /// What is counted as an empty card's waste.
    empty_waste: f64,
    host: HostNeeds,
    scarcity: Scarcity,
    most_cards: f64,
    most_cpus: f64,
}

/// The compute that a node request takes, in cards.
fn size(node_request: &NodeRequest) -> f64 {
    cards(node_request.slice_profile.compute) * f64::from(node_request.cards)
}

/// Each node request that needs a card, with its share of the compute that the mix holds.
fn shares(node_requests: &[NodeRequest]) -> impl Iterator<Item = (&NodeRequest, f64)> {
    let total: f64 = node_requests.iter().map(|node_request| node_request.mean_held * size(node_request)).sum();
    node_requests
        .iter()
        .map(move |node_request| (node_request, node_request.mean_held * size(node_request) / total))
        .filter(|(_, share)| *share > 0.0)
}

impl LeastWaste {
    pub(super) fn new(hardware: &Hardware, weights: Weights) -> Self {
        let Hardware { node_requests, kinds, .. } = hardware;
        let card = CardWaste::new(node_requests, &weights);
        let sliced: f64 = shares(node_requests)
            .filter(|(node_request, _)| node_request.slice_profile.compute < CARD)
            .map(|(_, share)| share)
            .sum();
        Self {
            weights,
            empty_use: 1.0 - sliced * card.waste(CardState::EMPTY),
            empty_waste: weights.unopened * card.waste(CardState::EMPTY),
            card,
            host: HostNeeds::new(node_requests),
            scarcity: Scarcity::new(hardware),
            most_cards: kinds.iter().map(|kind| kind.cards).fold(1, u32::max).into(),
            most_cpus: f64::from(kinds.iter().map(|kind| kind.host.cpu_milli).fold(1, u32::max)) / 1000.0,
        }
    }

    /// The costs that arise only where hosts and models limit what a node can take.
    fn on_node(&self, candidate: &Candidate<'_>, NodeView { node, cards }: NodeView<'_>, use_taken: f64) -> f64 {
        let in_use = each_card(node.distinct_cards()).map(|card| cards[card]).filter(|card| !card.is_empty());
        let to_use =
            in_use.map(|card| self.expected_use(card)).sum::<f64>() + f64::from(node.empty_cards) * self.empty_use;
        let host_after = candidate.host_after(node);
        let stranded = self.host.stranded(to_use - use_taken, host_after) - self.host.stranded(to_use, node.free_host);
        let cpu_fit = if candidate.cards() == 0 { CPU_FIT * candidate.cpus_left() / self.most_cpus } else { 0.0 };
        STRANDING * stranded
            + cpu_fit
            + self.weights.groups * self.scarcity.groups_lost(node, candidate.empty_cards_after(), host_after)
            + self.weights.models * self.scarcity.of_model(node.model) * size(candidate.node_request)
    }

    fn expected_use(&self, card: CardState) -> f64 {
        if card.is_empty() { self.empty_use } else { self.card.free(card) - self.card.waste(card) }
    }

    fn waste(&self, card: CardState) -> f64 {
        if card.is_empty() { self.empty_waste } else { self.card.waste(card) }
    }
}

impl Placement for LeastWaste {
    fn cost(&self, candidate: &Candidate<'_>) -> f64 {
        let before = candidate.card;
        let after = candidate.card_after();
        let count = f64::from(candidate.cards());
        let draining =
            self.scarcity.nearness_to_gangs(candidate.empty_cards_after()) * size(candidate.node_request).min(1.0);
        let use_taken = || count * (self.expected_use(before) - self.expected_use(after));
        let added = self.waste(after) - self.waste(before);
        let added = if before.is_empty() { added.max(MIN_OPENING) } else { added };
        count * added
            + (self.weights.fullness + TIE) * self.card.free(before)
            + self.weights.draining * draining
            + GATHERING * f64::from(candidate.empty_cards) / self.most_cards
            + candidate.node.map_or(0.0, |view| self.on_node(candidate, view, use_taken()))
    }
}
