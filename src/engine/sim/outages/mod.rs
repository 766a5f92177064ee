//! Nodes in and out of service. The scheduler knows places; this knows which owned node stands in each.

mod deliveries;
mod faults;
mod maintenance;
mod storms;

use std::collections::{BTreeMap, BTreeSet};

use super::Sim;
use super::conditions::Conditions;
use super::events::EventKind;
use crate::engine::fleet::{CardSet, NodeStatus};
use crate::scenario::compiled::{NodeCount, PoolInput};
use crate::units::Micros;
use faults::Faults;
use maintenance::Rota;

#[derive(Clone, Copy, PartialEq, Eq)]
enum NodeRole {
    InService(u32),
    /// The node's place among the spares, where spot work may run.
    Spare(u32),
    Down,
}

#[derive(Clone, Copy)]
struct OwnedNode {
    seat: NodeRole,
    /// How many things keep it down: its own fault, its rack's, maintenance, and not being owned.
    outages: u8,
    failed_cards: CardSet,
    is_draining: bool,
    /// Whether it has yet to be delivered, or has been retired.
    is_absent: bool,
}

/// One pool's owned nodes.
#[derive(Default)]
pub(super) struct Roster {
    nodes: Vec<OwnedNode>,
    spares: BTreeSet<usize>,
    vacant_spare_places: BTreeSet<u32>,
    /// Each with the time from which a spare may take it.
    vacant_places: BTreeMap<u32, Micros>,
    /// The places that are meant to have a node, which are the lowest.
    open: NodeCount,
    /// The places in service from this one up are about to close, so they take no work.
    first_closing: u32,
    faults: Faults,
    /// The next row of its recorded outages.
    next_row: usize,
    rota: Rota,
}

impl Roster {
    pub(super) fn new(pool: &PoolInput, conditions: &Conditions) -> Self {
        if !pool.has_roster() {
            return Self::default();
        }
        let owned = pool.places();
        let in_service = pool.hardware.nodes;
        let seat = |node: u32| node.checked_sub(in_service).map_or(NodeRole::InService(node), NodeRole::Spare);
        Self {
            nodes: (0..owned)
                .map(|node| OwnedNode {
                    seat: seat(node),
                    outages: 0,
                    failed_cards: 0,
                    is_draining: false,
                    is_absent: false,
                })
                .collect(),
            spares: (in_service as usize..owned as usize).collect(),
            open: NodeCount { from: 0, in_service, spare: pool.spare_nodes },
            first_closing: in_service,
            rota: Rota::new(
                pool.outages.as_ref().and_then(|outages| outages.maintenance),
                owned,
                conditions.outage_stream(pool),
            ),
            ..Self::default()
        }
    }

    /// How many nodes wait as spares, and how many are down.
    pub(super) fn spare_and_down(&self) -> (u32, u32) {
        (
            self.spares.len() as u32,
            self.nodes.iter().filter(|node| node.seat == NodeRole::Down && !node.is_absent).count() as u32,
        )
    }

    /// The lowest spare that suits, and if possible one that is not about to be maintained.
    fn spare(&self, suits: impl Fn(&OwnedNode) -> bool) -> Option<usize> {
        let suitable = || self.spares.iter().copied().filter(|&spare| suits(&self.nodes[spare]));
        suitable().find(|&spare| !self.nodes[spare].is_draining).or_else(|| suitable().next())
    }
}

impl Sim<'_> {
    /// Puts each node in its long-run state, so that no warm-up has to outlast the repairs.
    pub(super) fn begin_outages(&mut self) {
        for pool in (0..self.input.pools.len()).filter(|&pool| self.input.pools[pool].outages.is_some()) {
            self.begin_faults(pool);
            self.begin_recorded_outages(pool);
            self.begin_maintenance(pool);
        }
    }

    /// Call it where a lengthened warm-up reaches the `SimInput`'s own. From there on the faults are those of every variant.
    pub(super) fn begin_shared_faults(&mut self) {
        for pool in (0..self.input.pools.len()).filter(|&pool| self.input.pools[pool].outages.is_some()) {
            self.begin_faults(pool);
        }
    }

    /// Gives spares the places that are ready for them.
    pub(super) fn fill_places(&mut self, pool: usize) {
        while let Some(spare) = self.rosters[pool].spare(|_| true) {
            let ready = self.rosters[pool].vacant_places.iter().find(|(_, from)| **from <= self.now);
            let Some((&place, _)) = ready else { break };
            self.unseat(pool, spare, self.now);
            self.seat(pool, spare, NodeRole::InService(place));
        }
    }

    /// Where the scheduler knows a node, if it does.
    fn partition_of(&self, pool: usize, node: usize) -> Option<(usize, u32)> {
        match self.rosters[pool].nodes[node].seat {
            NodeRole::InService(place) => Some((pool, place)),
            NodeRole::Spare(place) => Some((self.input.spares_partition(pool)?, place)),
            NodeRole::Down => None,
        }
    }

    /// Adds a reason for each of `nodes` to be down. Spares come in after `failover`.
    fn take_down(&mut self, pool: usize, nodes: impl IntoIterator<Item = usize>, failover: Micros) {
        for node in nodes {
            self.rosters[pool].nodes[node].outages += 1;
            self.unseat(pool, node, self.now + failover);
        }
        if failover > 0 {
            self.world.calendar.add(self.now + failover, EventKind::Failover, pool);
        }
        self.fill_places(pool);
    }

    /// Takes a reason away. With none left, the node fills a gap in service or else becomes a spare.
    fn bring_up(&mut self, pool: usize, node: usize) {
        let roster = &mut self.rosters[pool];
        roster.nodes[node].outages -= 1;
        if roster.nodes[node].outages == 0 {
            let gap = roster.vacant_places.keys().next().copied().map(NodeRole::InService);
            let seat = gap.or(roster.vacant_spare_places.first().copied().map(NodeRole::Spare));
            self.seat(pool, node, seat.expect("every owned node has a place"));
        }
    }

    fn unseat(&mut self, pool: usize, node: usize, refill_from: Micros) {
        if let Some((partition, place)) = self.partition_of(pool, node) {
            self.clear(partition, place, CardSet::MAX);
            self.scheduler.set_status(partition, place, NodeStatus::Vacant, self.now);
            self.scheduler.set_failed(partition, place, self.rosters[pool].nodes[node].failed_cards, false, self.now);
        }
        self.set_seat(pool, node, NodeRole::Down, refill_from);
    }

    fn seat(&mut self, pool: usize, node: usize, seat: NodeRole) {
        self.set_seat(pool, node, seat, self.now);
        if let Some((partition, place)) = self.partition_of(pool, node) {
            self.scheduler.set_failed(partition, place, self.rosters[pool].nodes[node].failed_cards, true, self.now);
        }
        self.show_status(pool, node);
    }

    /// Tells the scheduler whether a seated node takes work.
    fn show_status(&mut self, pool: usize, node: usize) {
        let roster = &self.rosters[pool];
        let is_closing = matches!(roster.nodes[node].seat, NodeRole::InService(place) if place >= roster.first_closing);
        let status = if roster.nodes[node].is_draining || is_closing { NodeStatus::Draining } else { NodeStatus::Up };
        self.partition_of(pool, node)
            .into_iter()
            .for_each(|(partition, place)| self.scheduler.set_status(partition, place, status, self.now));
    }

    /// Keeps the roster's lists and the meter, and leaves the scheduler alone.
    fn set_seat(&mut self, pool: usize, node: usize, seat: NodeRole, refill_from: Micros) {
        self.meter_node(pool, node, -1);
        let roster = &mut self.rosters[pool];
        match std::mem::replace(&mut roster.nodes[node].seat, seat) {
            NodeRole::InService(place) => _ = roster.vacant_places.insert(place, refill_from),
            NodeRole::Spare(place) => _ = (roster.spares.remove(&node), roster.vacant_spare_places.insert(place)),
            NodeRole::Down => {}
        }
        match seat {
            NodeRole::InService(place) => _ = roster.vacant_places.remove(&place),
            NodeRole::Spare(place) => _ = (roster.spares.insert(node), roster.vacant_spare_places.remove(&place)),
            NodeRole::Down => {}
        }
        self.meter_node(pool, node, 1);
    }

    fn set_card(&mut self, pool: usize, node: usize, card: CardSet, is_failed: bool) {
        if let Some((partition, place)) = self.partition_of(pool, node) {
            self.clear(partition, place, card);
            self.scheduler.set_failed(partition, place, card, is_failed, self.now);
        }
        self.meter_node(pool, node, -1);
        self.rosters[pool].nodes[node].failed_cards ^= card;
        self.meter_node(pool, node, 1);
    }

    fn clear(&mut self, partition: usize, place: u32, cards: CardSet) {
        let residents = self.scheduler.residents(partition, place, cards);
        self.strike(partition, residents);
    }

    /// Interrupts work, and notes whose it was.
    fn strike(&mut self, partition: usize, ids: Vec<usize>) {
        self.struck.extend(ids.iter().map(|&id| self.scheduler.jobs[id].customer));
        if self.now >= 0 {
            self.world.meter.outage_stats[self.input.pool_of_partition(partition)].interruptions += ids.len() as u64;
        }
        self.scheduler.interrupt(ids, self.now, &mut self.world);
    }

    fn meter_node(&mut self, pool: usize, node: usize, sign: i64) {
        let own = self.rosters[pool].nodes[node];
        if own.is_absent {
            return;
        }
        let all = i64::from(self.input.pools[pool].cards_per_node);
        let down = if own.seat == NodeRole::Down { all } else { own.failed_cards.count_ones().into() };
        let meter = &mut self.world.meter;
        meter.down[pool].add(sign * down, self.now);
        meter.spare[pool].add(if matches!(own.seat, NodeRole::Spare(_)) { sign * (all - down) } else { 0 }, self.now);
        meter.nodes_down[pool].add(sign * i64::from(own.seat == NodeRole::Down), self.now);
    }
}
