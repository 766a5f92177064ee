//! One replication: tasks are offered once each, and those that find a place stay.

use std::borrow::Cow;

use rand::RngExt;
use rand::seq::SliceRandom;

use super::{CURVE_POINTS, Packing, Task, load_at};
use crate::engine::demand::{Random, Stream};
use crate::engine::fleet::PoolState;
use crate::engine::scheduler::{Allocations, PlacementRule, Placer};
use crate::scenario::compiled::Hardware;
use crate::units::CARD;

pub(super) struct Filling {
    /// At each point of the curve.
    pub(super) allocations: [f64; CURVE_POINTS],
    /// Numbers of tasks.
    pub(super) offered: u64,
    pub(super) unplaced: u64,
}

impl Packing {
    /// `rules` has one for each pool.
    pub(super) fn fill(&self, rules: &[PlacementRule], load: f64, stream: Stream) -> Filling {
        let random = |name: &str, index: usize| stream.named(name).at(index as i64);
        let hardware: Vec<Cow<'_, Hardware>> =
            self.pools.iter().enumerate().map(|(index, pool)| shuffled(pool, random("nodes", index))).collect();
        let mut pools: Vec<PoolState<'_>> = hardware.iter().map(|hardware| PoolState::new(hardware)).collect();
        let placer = |index: usize| Placer::new(&rules[index], &pools[index], random("placement", index));
        let mut placers: Vec<Placer<'_>> = (0..rules.len()).map(placer).collect();

        let capacity = (self.cards() * CARD) as f64;
        let mut arrivals = self.arrivals(random("tasks", 0));
        let mut filling = Filling { allocations: [0.0; CURVE_POINTS], offered: 0, unplaced: 0 };
        let mut offered = 0;
        let mut placed = 0;
        let mut allocations = Allocations::new();
        for (point, allocation) in filling.allocations.iter_mut().enumerate() {
            let goal = (load_at(point, load) * capacity).round() as u64;
            while offered < goal {
                let task = arrivals();
                let option = task.pool_options.iter().find(|(pool, gang)| {
                    allocations.clear();
                    placers[*pool].place(&mut pools[*pool], gang, None, &mut allocations, 0)
                });
                offered += task.demand();
                placed += option.map_or(0, |(_, gang)| gang.compute);
                filling.offered += 1;
                filling.unplaced += u64::from(option.is_none());
            }
            *allocation = placed as f64 / capacity;
        }
        filling
    }

    /// Each row once, in random order, and then random copies without end.
    fn arrivals<'a>(&'a self, mut random: Random) -> impl FnMut() -> &'a Task {
        let mut rows = self.rows.clone();
        rows.shuffle(&mut random);
        let mut total = 0.0;
        let add = |task: &Task| {
            total += task.weight;
            total
        };
        let running_totals: Vec<f64> = self.tasks.iter().map(add).collect();
        move || match rows.pop() {
            Some(row) => &self.tasks[row as usize],
            None => {
                let draw = random.random::<f64>() * total;
                &self.tasks[running_totals.partition_point(|&sum| sum <= draw).min(self.tasks.len() - 1)]
            }
        }
    }
}

/// Ties go to the lowest node, so the order of unlike nodes is a matter of chance too.
fn shuffled(pool: &Hardware, mut random: Random) -> Cow<'_, Hardware> {
    let mut pool = Cow::Borrowed(pool);
    if pool.kinds.len() > 1 {
        pool.to_mut().kinds.shuffle(&mut random);
    }
    pool
}
