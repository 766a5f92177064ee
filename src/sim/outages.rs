//! Failures, repairs and spares. The scheduler knows places in service; this knows which owned
//! node stands in each.

use std::collections::{BTreeMap, BTreeSet};

use rand::RngExt;

use super::Sim;
use super::events::Kind;
use crate::demand::{Random, Stream};
use crate::plan::PoolPlan;
use crate::units::micros;

/// An event's subject is its pool, above this many bits of node.
const NODE_BITS: u32 = 24;

#[derive(Default)]
pub(super) struct Outages {
    /// By owned node.
    randoms: Vec<Random>,
    places: Vec<Option<u32>>,
    /// Each with its place among the spares, where spot work may run.
    spares: BTreeMap<usize, u32>,
    vacant_spare_places: BTreeSet<u32>,
    vacant_places: BTreeSet<u32>,
}

impl Outages {
    pub(super) fn new(pool: &PoolPlan, stream: Stream) -> Self {
        if pool.failures.is_none() {
            return Self::default();
        }
        let (stream, owned, in_service) = (stream.named(&pool.name), pool.owned_nodes(), pool.hardware.nodes);
        Self {
            randoms: (0..owned).map(|node| stream.at(node.into())).collect(),
            places: (0..owned).map(|node| (node < in_service).then_some(node)).collect(),
            spares: (in_service as usize..owned as usize).zip(0..).collect(),
            vacant_spare_places: BTreeSet::new(),
            vacant_places: BTreeSet::new(),
        }
    }
}

fn split(subject: usize) -> (usize, usize) {
    (subject >> NODE_BITS, subject % (1 << NODE_BITS))
}

impl Sim<'_> {
    /// Puts each node in its long-run state, so that no warm-up has to outlast the repairs.
    pub(super) fn begin_outages(&mut self) {
        for (pool, planned) in self.plan.pools.iter().enumerate() {
            let Some(failures) = &planned.failures else { continue };
            let down_share = planned.down_share();
            for node in 0..planned.owned_nodes() as usize {
                let random = &mut self.outages[pool].randoms[node];
                let (seconds, kind) = match random.random::<f64>() < down_share {
                    true => (failures.repair_s.remainder(random.random()), Kind::Repair),
                    false => (failures.uptime_s.sample(random), Kind::Fail),
                };
                self.world.calendar.add(self.now + micros(seconds), kind, pool << NODE_BITS | node);
                if kind == Kind::Repair {
                    self.take_down(pool, node);
                }
            }
        }
    }

    pub(super) fn fail(&mut self, subject: usize) {
        let (pool, node) = split(subject);
        self.world.meter.failures[pool] += u64::from(self.now >= 0);
        self.take_down(pool, node);
        self.draw_next(subject, Kind::Repair);
    }

    pub(super) fn repair(&mut self, subject: usize) {
        let (pool, node) = split(subject);
        let outages = &mut self.outages[pool];
        outages.places[node] = outages.vacant_places.pop_first();
        match outages.places[node] {
            Some(place) => self.scheduler.set_up(pool, place, true, self.now),
            None => {
                let place =
                    outages.vacant_spare_places.pop_first().expect("a node that is not in service has a spare's place");
                outages.spares.insert(node, place);
                if let Some(site) = self.plan.spares_site(pool) {
                    self.scheduler.set_up(site, place, true, self.now);
                }
            }
        }
        self.meter_nodes(pool, -1);
        self.draw_next(subject, Kind::Fail);
    }

    fn take_down(&mut self, pool: usize, node: usize) {
        let outages = &mut self.outages[pool];
        let mut spare_place = outages.spares.remove(&node);
        if let Some(place) = outages.places[node].take() {
            self.scheduler.clear_node(pool, place, self.now, &mut self.world);
            match outages.spares.pop_first() {
                Some((spare, left)) => (outages.places[spare], spare_place) = (Some(place), Some(left)),
                None => {
                    outages.vacant_places.insert(place);
                    self.scheduler.set_up(pool, place, false, self.now);
                }
            }
        }
        outages.vacant_spare_places.extend(spare_place);
        if let Some((site, place)) = self.plan.spares_site(pool).zip(spare_place) {
            self.scheduler.clear_node(site, place, self.now, &mut self.world);
            self.scheduler.set_up(site, place, false, self.now);
        }
        self.meter_nodes(pool, 1);
    }

    fn meter_nodes(&mut self, pool: usize, more_down: i64) {
        self.world.meter.down[pool].add(more_down, self.now);
        self.world.meter.spare[pool].set(self.outages[pool].spares.len() as i64, self.now);
    }

    fn draw_next(&mut self, subject: usize, kind: Kind) {
        let (pool, node) = split(subject);
        let Some(failures) = &self.plan.pools[pool].failures else { return };
        let seconds = if kind == Kind::Fail { &failures.uptime_s } else { &failures.repair_s };
        let time = self.now + micros(seconds.sample(&mut self.outages[pool].randoms[node]));
        self.world.calendar.add(time, kind, subject);
    }
}
