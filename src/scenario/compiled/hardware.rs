//! What a pool is made of, and how a request breaks into node requests on it.

use serde::Serialize;

use crate::scenario::WHOLE;
use crate::scenario::catalog::Slots;
use crate::units::{Amount, CARD, Micros, Units};

/// A pool as placement sees it.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Hardware {
    pub(crate) nodes: u32,
    /// One kind for all nodes, or a kind for each node.
    pub(crate) kinds: Vec<NodeKind>,
    /// Whether more than its cards decides what a node can take.
    pub(crate) has_host_limits: bool,
    /// A what-if in which any free capacity serves any request, so that none is stranded. No node may fail.
    pub(crate) is_fluid: bool,
    pub(crate) nodes_per_island: u32,
    pub(crate) recut_time: Micros,
    /// Everything that may be placed here.
    pub(crate) node_requests: Vec<NodeRequest>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct NodeKind {
    pub(crate) cards: u32,
    pub(crate) host: Host,
    /// One bit, which names the model of its cards.
    pub(crate) model: u64,
}

/// Host resources. Where a pool has no limit on one, nodes have none and node requests need none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Host {
    pub(crate) cpu_milli: u32,
    pub(crate) memory_mb: u32,
}

/// A profile on one model of card. One rule covers every kind of slicing: a slice needs its
/// compute, its memory, one of its positions, and a card that holds no other exclusive size.
#[derive(Clone, PartialEq, Eq, Debug, Serialize)]
pub(crate) struct SliceProfile {
    pub(crate) name: String,
    pub(crate) compute: Units,
    /// The compute that it is promised, which is more than it takes where a pool is oversubscribed.
    pub(crate) sold_compute: Units,
    pub(crate) memory: Units,
    /// The slots that it may cover, lowest start first. A lone zero where slots do not matter.
    pub(crate) positions: Vec<Slots>,
    /// If not zero, it shares a card only with slices that have the same value.
    pub(crate) exclusive_size: u16,
}

/// What goes on one node at one time: a slice, or some whole cards.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct NodeRequest {
    pub(crate) slice_profile: SliceProfile,
    /// More than one only for whole cards. Zero for a task that needs just the host.
    pub(crate) cards: u32,
    pub(crate) host: Host,
    /// The models that it accepts, as bits.
    pub(crate) models: u64,
    /// The request's weight in the mix, by the number wanted at once.
    pub(crate) mean_held: f64,
    /// The request's weight in the mix, by the number that start.
    pub(crate) starts_per_hour: f64,
}

/// A request as node requests that start together: `repeats` of `piece`, and then `remainder`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct GangRequest {
    pub(crate) node_request: usize,
    pub(crate) repeats: u32,
    pub(crate) remainder: Option<usize>,
    /// In all.
    pub(crate) compute: Units,
    pub(crate) memory: Units,
    pub(crate) sold_compute: Units,
}

impl GangRequest {
    /// The cards that it is billed for.
    pub(crate) fn billed(&self) -> Units {
        self.sold_compute.max(self.memory)
    }

    pub(crate) fn is_single_node(&self) -> bool {
        self.repeats == 1 && self.remainder.is_none()
    }

    pub(crate) fn node_requests(&self) -> impl Iterator<Item = usize> + use<> {
        std::iter::repeat_n(self.node_request, self.repeats as usize).chain(self.remainder)
    }
}

impl Host {
    pub(crate) fn new(cpus: Option<Amount>, memory_gb: Option<Amount>) -> Self {
        let milli = |amount: Option<Amount>| amount.map_or(0, |amount| (amount.0 * 1000.0).round() as u32);
        Self { cpu_milli: milli(cpus), memory_mb: milli(memory_gb) }
    }

    /// How many times `need` fits in this.
    pub(crate) fn room_for(self, need: Self) -> u32 {
        let times = |have: u32, need: u32| have.checked_div(need).unwrap_or(u32::MAX);
        times(self.cpu_milli, need.cpu_milli).min(times(self.memory_mb, need.memory_mb))
    }

    #[inline]
    pub(crate) fn covers(self, need: Self) -> bool {
        self.cpu_milli >= need.cpu_milli && self.memory_mb >= need.memory_mb
    }
}

impl SliceProfile {
    /// A part of a card that may go anywhere on it.
    pub(crate) fn fraction(name: &str, compute: Units, memory: Units) -> Self {
        Self { name: name.to_owned(), compute, sold_compute: compute, memory, positions: vec![0], exclusive_size: 0 }
    }

    pub(crate) fn whole() -> Self {
        Self::fraction(WHOLE, CARD, CARD)
    }

    /// The share of a card that it is billed for, since either resource can fill one.
    pub(crate) fn billed(&self) -> Units {
        self.sold_compute.max(self.memory)
    }

    #[inline]
    pub(crate) fn fills_a_card(&self) -> bool {
        self.compute == CARD && self.memory == CARD
    }

    #[inline]
    pub(crate) fn needs_an_empty_card(&self) -> bool {
        self.compute == CARD
    }

    /// How many of it an empty card holds.
    pub(crate) fn per_card(&self) -> u32 {
        self.room_in(CARD, CARD, 0)
    }

    /// How many more fit in this much free compute and memory, around the `taken` slots.
    pub(crate) fn room_in(&self, compute: Units, memory: Units, mut taken: Slots) -> u32 {
        let by_size = (compute / self.compute.max(1)).min(memory.checked_div(self.memory).unwrap_or(Units::MAX)) as u32;
        if self.positions == [0] {
            return by_size;
        }
        let mut by_slots = 0;
        for position in &self.positions {
            if position & taken == 0 {
                (taken, by_slots) = (taken | position, by_slots + 1);
            }
        }
        by_size.min(by_slots)
    }
}

impl Hardware {
    pub(crate) fn kind(&self, node: usize) -> NodeKind {
        self.kinds[node.min(self.kinds.len() - 1)]
    }

    /// The index of this node request, which is added if it is new.
    fn node_request(&mut self, slice_profile: &SliceProfile, cards: u32, per_slice: Host) -> usize {
        let limits = self.kinds[0].host;
        let need = |limit: u32, each: u32| if limit == 0 { 0 } else { each * cards };
        let host = Host {
            cpu_milli: need(limits.cpu_milli, per_slice.cpu_milli),
            memory_mb: need(limits.memory_mb, per_slice.memory_mb),
        };
        self.node_requests
            .iter()
            .position(|node_request| {
                (&node_request.slice_profile, node_request.cards, node_request.host) == (slice_profile, cards, host)
            })
            .unwrap_or_else(|| {
                self.node_requests.push(NodeRequest {
                    slice_profile: slice_profile.clone(),
                    cards,
                    host,
                    models: u64::MAX,
                    mean_held: 0.0,
                    starts_per_hour: 0.0,
                });
                self.node_requests.len() - 1
            })
    }

    /// How many of a node request an empty node holds.
    fn per_node(&self, node_request: usize) -> u32 {
        let node = self.kinds[0];
        let node_request = &self.node_requests[node_request];
        node_request
            .slice_profile
            .per_card()
            .saturating_mul(node.cards / node_request.cards)
            .min(node.host.room_for(node_request.host))
    }

    /// The cards that work of this shape uses up, on nodes that hold nothing else: eight for five whole cards of eight.
    pub(crate) fn footprint_cards(&self, gang: &GangRequest) -> f64 {
        let of_node_request =
            |node_request: usize| f64::from(self.kinds[0].cards) / f64::from(self.per_node(node_request).max(1));
        f64::from(gang.repeats) * of_node_request(gang.node_request) + gang.remainder.map_or(0.0, of_node_request)
    }

    /// Breaks `count` slices into node requests, unless even an empty island could not hold them.
    pub(super) fn gang(&mut self, slice_profile: &SliceProfile, count: u32, per_slice: Host) -> Option<GangRequest> {
        let node = self.kinds[0];
        let known = self.node_requests.len();
        let per_node_request = if slice_profile.name == WHOLE { count.min(node.cards) } else { 1 };
        let repeats = count / per_node_request;
        let left = count % per_node_request;
        let node_request = self.node_request(slice_profile, per_node_request, per_slice);
        if u64::from(self.per_node(node_request)) * u64::from(self.nodes.min(self.nodes_per_island))
            < u64::from(repeats) + u64::from(left > 0)
        {
            self.node_requests.truncate(known);
            return None;
        }
        let remainder = (left > 0).then(|| self.node_request(slice_profile, left, per_slice));
        Some(GangRequest {
            node_request,
            repeats,
            remainder,
            compute: slice_profile.compute * u64::from(count),
            memory: slice_profile.memory * u64::from(count),
            sold_compute: slice_profile.sold_compute * u64::from(count),
        })
    }
}
