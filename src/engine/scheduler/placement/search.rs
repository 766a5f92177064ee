//! Finds the cheapest place for each node request of a shape, and takes it.

use std::ops::Range;

use rand::RngExt;
use smallvec::SmallVec;

use super::by_class::Ranking;
use super::offer::Offer;
use super::{IslandChoice, Placement, PlacementRule};
use crate::engine::demand::Random;
use crate::engine::fleet::{Allocation, Allocations, PoolState, ShadowPool};
use crate::scenario::compiled::GangRequest;
use crate::units::Micros;

/// One pool's placement in one replication, with the costs that it has worked out so far.
pub(crate) struct Placer<'a> {
    pub(super) rule: &'a PlacementRule,
    /// The policy, unless it needs a search by node.
    by_class: Option<&'a dyn Placement>,
    /// By node request.
    rankings: Vec<Option<Ranking>>,
    /// By node request, then node.
    pub(super) by_node: Vec<Vec<Offer>>,
    /// How many more offers `by_node` may hold. The node requests that come first, mostly common ones, get them.
    pub(super) room_by_node: usize,
    pub(super) random: Random,
}

impl<'a> Placer<'a> {
    pub(crate) fn new(rule: &'a PlacementRule, pool: &PoolState<'_>, random: Random) -> Self {
        let node_requests = &pool.hardware.node_requests;
        Self {
            rule,
            by_class: rule.policy.as_deref().filter(|_| !rule.reads_whole_node),
            rankings: node_requests.iter().map(|_| None).collect(),
            by_node: vec![Vec::new(); node_requests.len()],
            room_by_node: rule.most_offers,
            random,
        }
    }

    /// Takes a place for all of `shape` into `claims`, which is empty, or takes nothing.
    /// With `sparing`, only places that leave that outlook its room will do, and it takes them too.
    #[inline(always)]
    pub(crate) fn place(
        &mut self,
        pool: &mut PoolState<'_>,
        gang: &GangRequest,
        sparing: Option<&mut ShadowPool>,
        allocations: &mut Allocations,
        now: Micros,
    ) -> bool {
        if !pool.has_capacity(gang) {
            return false;
        }
        match (self.by_class, pool.index()) {
            (Some(policy), Some(index)) if gang.is_single_node() && sparing.is_none() && !pool.hardware.is_fluid => {
                let Some(allocation) =
                    self.ranking(policy, pool, gang.node_request).best(policy, pool, index, gang.node_request)
                else {
                    return false;
                };
                // Taking it from where it is kept spares a copy.
                *allocations = Allocations::One(allocation);
                pool.take(&allocations[0], now);
                true
            }
            _ => self.place_node_requests(pool, gang, sparing, allocations, now),
        }
    }

    #[inline(never)]
    fn place_node_requests(
        &mut self,
        pool: &mut PoolState<'_>,
        gang: &GangRequest,
        mut sparing: Option<&mut ShadowPool>,
        allocations: &mut Allocations,
        now: Micros,
    ) -> bool {
        if pool.hardware.is_fluid {
            return pour(pool, gang, sparing, allocations, now);
        }
        let mut taken: SmallVec<[Allocation; 4]> = SmallVec::new();
        for island in self.islands(pool, gang) {
            let is_placed = gang.node_requests().all(|node_request| {
                let allocation = self.find(pool, node_request, island.clone(), sparing.as_deref_mut());
                allocation
                    .inspect(|allocation| pool.take(allocation, now))
                    .map(|allocation| taken.push(allocation))
                    .is_some()
            });
            if is_placed {
                *allocations = taken[..].into();
                return true;
            }
            if let Some(shadow) = &mut sparing {
                shadow.give(pool, &taken);
            }
            pool.give_all(&taken, now);
            taken.clear();
        }
        false
    }

    /// The islands to try, best first.
    fn islands(&mut self, pool: &PoolState<'_>, gang: &GangRequest) -> SmallVec<[Range<usize>; 1]> {
        if gang.is_single_node() {
            return std::iter::once(0..pool.nodes().len()).collect();
        }
        let mut islands: SmallVec<[Range<usize>; 1]> = pool.islands_with_room(gang).collect();
        islands.sort_by_cached_key(|island| {
            let empty_cards =
                || pool.nodes()[island.clone()].iter().map(|node| i64::from(node.empty_cards)).sum::<i64>();
            match self.rule.island {
                IslandChoice::First => 0,
                IslandChoice::Fullest => empty_cards(),
                IslandChoice::Emptiest => -empty_cards(),
                IslandChoice::Any => self.random.random(),
            }
        });
        islands
    }

    #[inline(always)]
    fn ranking(&mut self, policy: &dyn Placement, pool: &PoolState<'_>, node_request: usize) -> &mut Ranking {
        match &mut self.rankings[node_request] {
            Some(ranking) => ranking,
            unknown => unknown.insert(Ranking::new(self.rule, policy, pool, node_request)),
        }
    }

    /// The best place among `nodes`, or else the best that leaves the `sparing` outlook its room.
    fn find(
        &mut self,
        pool: &PoolState<'_>,
        node_request: usize,
        nodes: Range<usize>,
        sparing: Option<&mut ShadowPool>,
    ) -> Option<Allocation> {
        let indexed = self.by_class.zip(pool.index()).filter(|_| nodes.len() == pool.nodes().len());
        let best = match indexed {
            Some((policy, index)) => self.ranking(policy, pool, node_request).best(policy, pool, index, node_request),
            None => self.best_node(pool, node_request, nodes.clone(), |_| true),
        }?;
        let Some(shadow) = sparing else { return Some(best) };
        if shadow.try_take(pool, &[best]) {
            return Some(best);
        }
        let rule = self.rule;
        let mut allows = |allocation: &Allocation| shadow.has_room_beside(pool, allocation);
        let other = match indexed {
            Some((policy, index)) => self.ranking(policy, pool, node_request).best_allowed(
                rule,
                policy,
                pool,
                index,
                node_request,
                &mut allows,
            ),
            None => self.best_node(pool, node_request, nodes, allows),
        }?;
        shadow.try_take(pool, &[other]).then_some(other)
    }
}

/// Takes capacity from a fluid pool, where allocations have no place.
fn pour(
    pool: &mut PoolState<'_>,
    gang: &GangRequest,
    sparing: Option<&mut ShadowPool>,
    allocations: &mut Allocations,
    now: Micros,
) -> bool {
    let wanted: SmallVec<[Allocation; 4]> = gang
        .node_requests()
        .map(|node_request| Allocation { cards: 0, node: 0, node_request: node_request as u32, position: 0 })
        .collect();
    let fits = sparing.is_none_or(|shadow| shadow.try_take(pool, &wanted));
    if fits {
        wanted.iter().for_each(|allocation| pool.take(allocation, now));
        *allocations = wanted[..].into();
    }
    fits
}
