//! How much of a node's free compute is stranded for want of host CPUs or memory.

use super::{shares, size};
use crate::scenario::compiled::{Host, NodeRequest};

/// A node that is short is given the leaner work, so it gets by on this part of the mix's mean need.
const THRIFT: f64 = 0.9;
/// Stranding sets in this many standard deviations before that need outruns what is free.
const ONSET: f64 = 1.75;

pub(super) struct HostNeeds {
    cpu: Option<Need>,
    memory: Option<Need>,
}

/// What the mix needs of one resource in order to use one card.
#[derive(Clone, Copy)]
struct Need {
    /// The inverse of the mean need.
    cards_per_unit: f64,
    /// The need's standard deviation over its mean.
    variation: f64,
}

impl HostNeeds {
    pub(super) fn new(node_requests: &[NodeRequest]) -> Self {
        Self {
            cpu: Need::new(node_requests, |host| host.cpu_milli),
            memory: Need::new(node_requests, |host| host.memory_mb),
        }
    }

    /// The part of `cards`, which the mix could otherwise use, that `free` is too little for.
    pub(super) fn stranded(&self, cards: f64, free: Host) -> f64 {
        let short_of = |need: Option<Need>, free: u32| need.map_or(0.0, |need| need.stranded(cards.max(0.0), free));
        short_of(self.cpu, free.cpu_milli) + short_of(self.memory, free.memory_mb)
    }
}

impl Need {
    /// Nothing, if the mix needs none.
    fn new(node_requests: &[NodeRequest], resource: fn(Host) -> u32) -> Option<Self> {
        let per_card = |node_request: &NodeRequest| f64::from(resource(node_request.host)) / size(node_request);
        let mean: f64 = shares(node_requests).map(|(node_request, share)| share * per_card(node_request)).sum();
        // The slices on one card even each other out.
        let spread = |node_request: &NodeRequest| {
            (per_card(node_request) - mean) * (per_card(node_request) - mean) * size(node_request).min(1.0)
        };
        let variance: f64 = shares(node_requests).map(|(node_request, share)| share * spread(node_request)).sum();
        (mean > 0.0).then(|| Self { cards_per_unit: 1.0 / mean, variation: variance.sqrt() / mean })
    }

    /// The shortfall, with its corner rounded because the need is uncertain.
    fn stranded(self, cards: f64, free: u32) -> f64 {
        let short = THRIFT * cards - f64::from(free) * self.cards_per_unit;
        let width = ONSET * self.variation * cards.sqrt();
        if short.abs() >= width { short.max(0.0) } else { (short + width) * (short + width) / (4.0 * width) }
    }
}
