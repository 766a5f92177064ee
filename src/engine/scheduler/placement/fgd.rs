//! Fragmentation gradient descent, as defined by Weng et al., "Beware of Fragmentation" (USENIX ATC 2023).
//!
//! A node's fragmentation is the free compute that a typical task could not use there.

use indexmap::IndexMap;
use smallvec::SmallVec;

use super::candidate::NodeView;
use super::{Candidate, Placement};
use crate::engine::fleet::{CardState, each_card};
use crate::scenario::compiled::{NodeRequest, SliceProfile};
use crate::units::{CARD, Units};

/// The commonest shapes that make up this share of all starts stand for the whole mix.
const TYPICAL_SHARE: f64 = 0.95;

pub(super) struct Fgd {
    sizes: Vec<Size>,
    /// The weight of the requests that need no card, and so can use nothing.
    cardless_weight: f64,
}

/// The typical shapes that ask the same of cards, and so differ only in the nodes that admit them.
struct Size {
    slice_profile: SliceProfile,
    cards: u32,
    gangs: Vec<TypicalShape>,
}

/// Host memory is no part of a shape.
struct TypicalShape {
    cpu_milli: u32,
    models: u64,
    weight: f64,
}

impl Fgd {
    pub(super) fn new(node_requests: &[NodeRequest]) -> Self {
        fn size_of(node_request: &NodeRequest) -> (&str, Units, Units, u32) {
            (
                &node_request.slice_profile.name,
                node_request.slice_profile.compute,
                node_request.slice_profile.memory,
                node_request.cards,
            )
        }
        let mut starts: IndexMap<_, (&NodeRequest, f64)> = IndexMap::new();
        for node_request in node_requests.iter().filter(|node_request| node_request.starts_per_hour > 0.0) {
            let gang = (size_of(node_request), node_request.host.cpu_milli, node_request.models);
            starts.entry(gang).or_insert((node_request, 0.0)).1 += node_request.starts_per_hour;
        }
        starts.sort_by(|_, a, _, b| b.1.total_cmp(&a.1));
        let enough = TYPICAL_SHARE * starts.values().map(|(_, starts)| starts).sum::<f64>();
        let mut kept = 0.0;
        let mut sizes = IndexMap::new();
        for &(node_request, weight) in starts.values() {
            if kept >= enough {
                break;
            }
            kept += weight;
            let new = || Size {
                slice_profile: node_request.slice_profile.clone(),
                cards: node_request.cards,
                gangs: Vec::new(),
            };
            let gang = TypicalShape { cpu_milli: node_request.host.cpu_milli, models: node_request.models, weight };
            sizes.entry(size_of(node_request)).or_insert_with(new).gangs.push(gang);
        }
        sizes.values_mut().flat_map(|size| &mut size.gangs).for_each(|gang| gang.weight /= kept);
        let (cardless, sizes): (Vec<Size>, _) = sizes.into_values().partition(|size| size.cards == 0);
        Self { sizes, cardless_weight: cardless.iter().flat_map(|size| &size.gangs).map(|gang| gang.weight).sum() }
    }

    /// How many typical shapes each cost looks at.
    pub(super) fn gangs(&self) -> usize {
        self.sizes.iter().map(|size| size.gangs.len()).sum()
    }

    /// The node's fragmentation before the work arrives, less that after, in cards.
    ///
    /// Each shape's part is worked out in whole units, because the score steps at exactly zero.
    pub(super) fn descent(&self, candidate: &Candidate<'_>, NodeView { node, cards }: NodeView<'_>) -> f64 {
        let taken = (candidate.node_request.slice_profile.compute * u64::from(candidate.node_request.cards)) as i64;
        let cpu_before = node.free_host.cpu_milli;
        let cpu_after = candidate.host_after(node).cpu_milli;
        let card_after = candidate.card_after();
        let empty_after = candidate.empty_cards_after();
        let in_use: SmallVec<[CardState; 8]> =
            each_card(node.distinct_cards()).map(|card| cards[card]).filter(|card| !card.is_empty()).collect();
        let mut descent = self.cardless_weight * taken as f64;
        for size in &self.sizes {
            let on_card = |card: CardState| match size.cards == 1 && !card.is_empty() && card.fits(&size.slice_profile)
            {
                true => card.free_compute() as i64,
                false => 0,
            };
            let on_empty = |empty: u32| if empty >= size.cards { i64::from(empty) * CARD as i64 } else { 0 };
            let on_used: i64 = in_use.iter().copied().map(on_card).sum();
            let before = on_used + on_empty(node.empty_cards);
            let after = on_used - on_card(candidate.card) + on_card(card_after) + on_empty(empty_after);
            for gang in &size.gangs {
                let usable =
                    |units: i64, cpu: u32| units * i64::from((cpu >= gang.cpu_milli) & (node.model & gang.models != 0));
                descent += gang.weight * (taken - usable(before, cpu_before) + usable(after, cpu_after)) as f64;
            }
        }
        descent / CARD as f64
    }
}

impl Placement for Fgd {
    fn cost(&self, candidate: &Candidate<'_>) -> f64 {
        // The rounding is part of the policy: it makes ties, and ties gather work on the first nodes.
        candidate.node.map_or(0.0, |view| -(100.0 / (1.0 + libm::exp(-self.descent(candidate, view)))).trunc())
    }
}
