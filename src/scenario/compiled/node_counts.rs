//! How many nodes a pool has at each time of a window.

use std::ops::Range;

use serde::Serialize;

use super::{JobSource, PoolInput, SimInput, TenantInput};
use crate::scenario::{Holdings, Pool, Scenario};
use crate::units::{CARD, FOREVER, Micros, Units, WEEK, hours, micros, overlap};

/// Nodes take no new work for this many mean lengths of the longest kind of job before they retire.
const JOB_LENGTHS_IN_DRAIN: i64 = 3;
const MAX_DRAIN: Micros = WEEK;
/// A pool that never has a node is given places for so many cards, so that large jobs can ask for it and be refused.
const CARDS_IN_EMPTY_POOL: u32 = 1024;

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub(crate) struct NodeCount {
    pub(crate) from: Micros,
    pub(crate) in_service: u32,
    pub(crate) spare: u32,
}

impl NodeCount {
    pub(crate) fn owned(self) -> u32 {
        self.in_service + self.spare
    }

    /// Those that a window meets, from its opening, and the most nodes that the pool ever has in service. All windows
    /// of a scenario have that many places, so that the same work fits in each.
    pub(super) fn all(scenario: &Scenario, pool: &Pool, holdings: &Holdings) -> (Vec<Self>, u32) {
        let count = |(from, owned)| {
            let (in_service, spare) = pool.in_service_and_spare(owned);
            Self { from, in_service, spare }
        };
        let mut counts: Vec<Self> = holdings.counts().into_iter().map(count).collect();
        let most = counts.iter().map(|count| count.in_service).max().filter(|&most| most > 0);
        let most = most.unwrap_or(CARDS_IN_EMPTY_POOL.div_ceil(pool.cards_per_node));
        match &scenario.sample {
            Some(sample) => counts = vec![count((0, holdings.nodes_at(sample.elapsed)))],
            None => counts.retain(|count| count.from < scenario.file.run.horizon.0 + MAX_DRAIN),
        }
        (counts, most)
    }
}

impl PoolInput {
    /// The most nodes that the engine must keep track of.
    pub(crate) fn places(&self) -> u32 {
        self.hardware.nodes + self.spare_nodes
    }

    /// Whether every place has a node throughout.
    pub(crate) fn is_always_full(&self) -> bool {
        self.counts.iter().all(|count| count.owned() == self.places())
    }

    /// Whether the engine must know which node stands in which place.
    pub(crate) fn has_roster(&self) -> bool {
        self.outages.is_some() || !self.is_always_full()
    }

    /// The warm-up has the nodes of the opening.
    pub(crate) fn count_at(&self, time: Micros) -> NodeCount {
        self.counts[self.counts.partition_point(|count| count.from <= time.max(0)) - 1]
    }

    /// The cards in service at `time`, while no node is down.
    pub(crate) fn in_service_at(&self, time: Micros) -> Units {
        Units::from(self.count_at(time).in_service) * Units::from(self.cards_per_node) * CARD
    }

    /// The most nodes that it owns at once before `end`.
    pub(crate) fn most_owned(&self, end: Micros) -> u32 {
        self.counts.iter().filter(|count| count.from < end).map(|count| count.owned()).max().unwrap_or(0)
    }

    /// The sum of `value` over the hours of `span`.
    fn over(&self, span: &Range<Micros>, value: impl Fn(NodeCount) -> f64) -> f64 {
        let ends = self.counts[1..].iter().map(|next| next.from).chain([FOREVER]);
        self.counts.iter().zip(ends).map(|(&count, end)| value(count) * hours(overlap(&(count.from..end), span))).sum()
    }

    pub(crate) fn owned_card_hours(&self, span: &Range<Micros>) -> f64 {
        self.over(span, |count| f64::from(count.owned()) * f64::from(self.cards_per_node))
    }

    /// The cards in service on average, with spares standing in for nodes that are down.
    pub(crate) fn mean_cards_in_service(&self, horizon: Micros) -> f64 {
        let healthy_share = 1.0 - self.down_share(horizon);
        let nodes = |count: NodeCount| (f64::from(count.owned()) * healthy_share).min(count.in_service.into());
        self.over(&(0..horizon), nodes) / hours(horizon) * f64::from(self.cards_per_node)
    }
}

impl TenantInput {
    fn longest_mean_job(&self) -> Micros {
        let Some(jobs) = self.jobs() else { return 0 };
        let length = match &jobs.source {
            JobSource::Drawn { sizes, .. } => {
                micros(sizes.iter().map(|size| size.duration_s.mean()).fold(0.0, f64::max))
            }
            JobSource::Trace(replay) => replay.mean_length(),
        };
        length.min(jobs.time_limit)
    }
}

impl SimInput {
    /// How long before they retire nodes stop taking work.
    pub(super) fn drain_time(&self) -> Micros {
        let longest = self.tenants.iter().map(TenantInput::longest_mean_job).max().unwrap_or(0);
        (JOB_LENGTHS_IN_DRAIN * longest).min(MAX_DRAIN)
    }

    /// The places of a pool that take work at `time`. The rest are empty, or about to be.
    pub(crate) fn places_taking_work(&self, pool: usize, time: Micros) -> u32 {
        let pool = &self.pools[pool];
        let is_near = |count: &&NodeCount| time > 0 && (time..=time + self.drain).contains(&count.from);
        pool.counts.iter().filter(is_near).map(|count| count.in_service).fold(pool.count_at(time).in_service, u32::min)
    }

    /// The first time after `time` at which nodes come, go or begin to drain.
    pub(crate) fn next_fleet_change(&self, time: Micros) -> Micros {
        let changes = self.pools.iter().flat_map(|pool| &pool.counts[1..]);
        let times = changes.flat_map(|count| [(count.from - self.drain).max(1), count.from]);
        times.filter(|&change| change > time).min().unwrap_or(FOREVER)
    }

    /// The most nodes that each pool owns in the window, added up.
    pub(crate) fn owned_nodes(&self) -> i64 {
        self.pools.iter().map(|pool| i64::from(pool.most_owned(self.horizon))).sum()
    }
}
