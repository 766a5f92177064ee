//! The worth of what only some places offer: several empty cards together, or one model of card.

use indexmap::IndexMap;

use super::shares;
use crate::engine::fleet::{Node, each_card};
use crate::scenario::compiled::{Hardware, Host, NodeKind};
use crate::sorting::Sorting;

/// Only the heaviest multi-card node requests are weighed, which bounds the work of one cost.
const MAX_GROUPS: usize = 32;
/// Demand for a kind of place counts up to this many times its supply.
const MAX_PRESSURE: f64 = 2.0;

pub(super) struct Scarcity {
    groups: Vec<Group>,
    /// By a node's number of empty cards.
    nearness_to_gangs: Vec<f64>,
    /// By the number of the model's bit.
    by_model: [f64; u64::BITS as usize],
}

/// A multi-card node request.
struct Group {
    cards: u32,
    host: Host,
    models: u64,
    /// The group's cards, times its share of the demand over the share of the fleet that could serve it.
    worth: f64,
}

impl Scarcity {
    pub(super) fn new(hardware: &Hardware) -> Self {
        let mut fleet: IndexMap<(u32, Host, u64), f64> = IndexMap::new();
        let mut supply = [0.0; u64::BITS as usize];
        let all: f64 = hardware.kinds.iter().map(|kind| f64::from(kind.cards)).sum();
        for &NodeKind { cards, host, model } in &hardware.kinds {
            *fleet.entry((cards, host, model)).or_default() += 1.0;
            supply[model.trailing_zeros() as usize] += f64::from(cards);
        }

        let mut by_model = [0.0; u64::BITS as usize];
        for (node_request, share) in shares(&hardware.node_requests) {
            let usable: f64 = each_card(node_request.models.into()).map(|model| supply[model]).sum();
            if usable > 0.0 && usable < all {
                each_card(node_request.models.into()).for_each(|model| by_model[model] += share * all / usable);
            }
        }

        let most_cards = hardware.kinds.iter().map(|kind| kind.cards).fold(0, u32::max);
        let mut gangs: Vec<_> = shares(&hardware.node_requests)
            .filter(|(node_request, _)| (2..=most_cards).contains(&node_request.cards))
            .collect();
        gangs.sort_descending(|gang| gang.1);
        let nearness = |empty: u32| {
            let part = |cards: u32| (f64::from(empty + 1) / f64::from(cards)).min(1.0);
            gangs.iter().map(|(node_request, share)| share * part(node_request.cards) * part(node_request.cards)).sum()
        };
        let groups = gangs.iter().take(MAX_GROUPS).map(|&(node_request, share)| {
            let suited = fleet.iter().filter(|((_, _, model), _)| model & node_request.models != 0);
            let room =
                |cards: u32, host: Host| f64::from((cards / node_request.cards).min(host.room_for(node_request.host)));
            let places: f64 = suited.map(|(&(cards, host, _), nodes)| nodes * room(cards, host)).sum();
            let cards = f64::from(node_request.cards);
            let worth = cards * (share * all / (places * cards)).min(MAX_PRESSURE);
            Group { cards: node_request.cards, host: node_request.host, models: node_request.models, worth }
        });
        Self {
            groups: groups.collect(),
            nearness_to_gangs: (0..=most_cards).map(nearness).collect(),
            by_model: by_model.map(|pressure| pressure.min(MAX_PRESSURE)),
        }
    }

    /// From 0 to 1: how near a node with this many empty cards is to holding the mix's gangs, were one more to drain.
    pub(super) fn nearness_to_gangs(&self, empty_cards: u32) -> f64 {
        self.nearness_to_gangs[empty_cards as usize]
    }

    /// The worth of the multi-card node requests that fit `node` now, but not with only this much left.
    pub(super) fn groups_lost(&self, node: &Node, empty_cards: u32, host: Host) -> f64 {
        if node.empty_cards < 2 {
            return 0.0;
        }
        let lost = |group: &Group| {
            let fits = |empty_cards: u32, host: Host| (empty_cards >= group.cards) & host.covers(group.host);
            (group.models & node.model != 0) & fits(node.empty_cards, node.free_host) & !fits(empty_cards, host)
        };
        self.groups.iter().filter(|group| lost(group)).map(|group| group.worth).sum()
    }

    /// The demand that is bound to `model`, over its supply.
    pub(super) fn of_model(&self, model: u64) -> f64 {
        self.by_model[model.trailing_zeros() as usize]
    }
}
