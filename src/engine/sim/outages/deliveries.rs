//! Nodes are delivered, drained and retired.
//!
//! The nodes of a pool are alike, so the engine opens and closes places, and whichever node stands in a place goes with it.

use super::NodeRole;
use crate::engine::sim::Sim;
use crate::scenario::compiled::NodeCount;
use crate::units::Micros;

impl Sim<'_> {
    /// Brings each pool to the nodes that it has now.
    pub(in crate::engine::sim) fn resize_pools(&mut self) {
        for pool in (0..self.input.pools.len()).filter(|&pool| !self.input.pools[pool].is_always_full()) {
            let wanted = self.input.pools[pool].count_at(self.now);
            let open = std::mem::replace(&mut self.rosters[pool].open, wanted);
            if open != wanted {
                self.close_places(pool, wanted, open.owned().saturating_sub(wanted.owned()));
                self.open_places(pool, open, wanted);
            }
            let first_closing = self.input.places_taking_work(pool, self.now);
            if std::mem::replace(&mut self.rosters[pool].first_closing, first_closing) != first_closing {
                (0..self.rosters[pool].nodes.len()).for_each(|node| self.show_status(pool, node));
            }
        }
    }

    /// Retires the nodes in the places past `kept`. Where such a place is vacant, a node that is down goes instead.
    fn close_places(&mut self, pool: usize, kept: NodeCount, retiring: u32) {
        let nodes = &self.rosters[pool].nodes;
        let is_closing = |&node: &usize| match nodes[node].seat {
            NodeRole::InService(place) => place >= kept.in_service,
            NodeRole::Spare(place) => place >= kept.spare,
            NodeRole::Down => false,
        };
        let down = (0..nodes.len()).rev().filter(|&node| nodes[node].seat == NodeRole::Down && !nodes[node].is_absent);
        let leaving: Vec<usize> = (0..nodes.len()).filter(is_closing).chain(down).take(retiring as usize).collect();
        for node in leaving {
            self.rosters[pool].nodes[node].outages += 1;
            self.unseat(pool, node, self.now);
            self.set_absent(pool, node, true);
        }
        let roster = &mut self.rosters[pool];
        roster.vacant_places.retain(|&place, _| place < kept.in_service);
        roster.vacant_spare_places.retain(|&place| place < kept.spare);
    }

    fn open_places(&mut self, pool: usize, before: NodeCount, after: NodeCount) {
        let roster = &mut self.rosters[pool];
        roster.vacant_places.extend((before.in_service..after.in_service).map(|place| (place, Micros::MIN)));
        roster.vacant_spare_places.extend(before.spare..after.spare);
        let absent = (0..roster.nodes.len()).filter(|&node| roster.nodes[node].is_absent);
        for node in absent.take(after.owned().saturating_sub(before.owned()) as usize).collect::<Vec<_>>() {
            self.set_absent(pool, node, false);
            self.bring_up(pool, node);
        }
        self.fill_places(pool);
    }

    /// For a node that is down.
    fn set_absent(&mut self, pool: usize, node: usize, is_absent: bool) {
        self.meter_node(pool, node, -1);
        self.rosters[pool].nodes[node].is_absent = is_absent;
        self.meter_node(pool, node, 1);
        let cards = i64::from(self.input.pools[pool].cards_per_node);
        self.world.meter.owned[pool].add(if is_absent { -cards } else { cards }, self.now);
    }
}
