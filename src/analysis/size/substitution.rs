//! Trades nodes between two pools that share work, for the least total cost.
//!
//! For each number of nodes tried in the pool whose nodes are dearer, it finds the best number in the other. A fleet is
//! run only if a bound on its cost is below the cheapest so far, and no larger fleet has missed the targets.

use super::fleet::{Fleet, NodePrice};
use super::search::{MAX_GROWTH, Search};
use crate::error::Result;
use crate::scenario::compiled::JobClass;

/// Up to this many nodes in the two pools together, every split of them is considered.
const MAX_NODES_FOR_EVERY_SPLIT: u32 = 40;
/// One adequate fleet may refuse more work than another, and so use less energy. Where every split is considered,
/// this share of the energy is allowed for that.
const ENERGY_OF_REFUSED_WORK: f64 = 0.1;

#[derive(Clone, Copy)]
struct Pair {
    dear: usize,
    cheap: usize,
    /// The share of the cheapest fleet's energy that another may save by refusing more.
    energy_slack: f64,
}

impl Search<'_> {
    /// Tries the trades between each two pools that share work. The cheapest fleet may then be another.
    pub(super) fn trade(&mut self, fleet: &Fleet) -> Result<()> {
        let sim_input = self.run(fleet).sim_input;
        let pools = 0..fleet.nodes.len();
        for (first, second) in pools.clone().flat_map(|first| (first + 1..pools.end).map(move |second| (first, second)))
        {
            let uses = |job_class: &JobClass, pool| job_class.pool_options.iter().any(|option| option.pool == pool);
            if sim_input.job_classes.iter().any(|job_class| uses(job_class, first) && uses(job_class, second)) {
                self.trade_between(first, second, fleet)?;
            }
        }
        Ok(())
    }

    fn trade_between(&mut self, first: usize, second: usize, like: &Fleet) -> Result<()> {
        let start = self.cheapest_like(like);
        let price = |pool: usize| self.prices[pool].of_one_more(start.owned(pool));
        let (dear, cheap) = if price(first) >= price(second) { (first, second) } else { (second, first) };
        let pair = Pair { dear, cheap, energy_slack: 0.0 };
        self.try_split(pair, 1, like)?;
        let mut step = (start.nodes[dear] + start.nodes[cheap]).next_power_of_two();
        while step > 0 {
            let before = self.cheapest_like(like);
            self.try_split(pair, before.nodes[dear].saturating_sub(step).max(1), like)?;
            self.try_split(pair, before.nodes[dear] + step, like)?;
            if self.cheapest_like(like) == before {
                step /= 2;
            }
        }
        let found = self.cheapest_like(like);
        if found.nodes[dear] + found.nodes[cheap] <= MAX_NODES_FOR_EVERY_SPLIT {
            for dear_nodes in 1..=MAX_NODES_FOR_EVERY_SPLIT {
                self.try_split(Pair { energy_slack: ENERGY_OF_REFUSED_WORK, ..pair }, dear_nodes, like)?;
            }
        }
        Ok(())
    }

    /// Runs the fleets with `dear_nodes` that could be cheaper than the cheapest so far.
    fn try_split(&mut self, pair: Pair, dear_nodes: u32, like: &Fleet) -> Result<()> {
        let cheapest = self.cheapest_like(like);
        let split = |cheap_nodes: u32| cheapest.with_nodes(pair.dear, dear_nodes).with_nodes(pair.cheap, cheap_nodes);
        let too_few = self.known_too_few(&split(1), pair.cheap);
        let most = MAX_GROWTH.saturating_mul(cheapest.nodes[pair.dear]).saturating_add(cheapest.nodes[pair.cheap]);
        let has_any_chance = |&nodes: &u32| self.idle_cost(&split(nodes)) < self.cost_of_nodes_and_energy(&cheapest);
        let could_be_cheaper = |&nodes: &u32| self.could_be_cheaper(&split(nodes), &cheapest, pair.energy_slack);
        let Some(largest) = (too_few + 1..=most).take_while(has_any_chance).filter(could_be_cheaper).last() else {
            return Ok(());
        };
        if self.is_adequate(&split(largest))? {
            let smallest = self.shrink(split(largest), pair.cheap)?;
            self.add_nodes_that_pay(smallest, pair.cheap)?;
        }
        Ok(())
    }

    /// The part of an adequate fleet's cost that the number of its nodes bears on.
    fn cost_of_nodes_and_energy(&self, adequate: &Fleet) -> f64 {
        self.idle_cost(adequate) + self.energy_of_work(adequate)
    }

    fn could_be_cheaper(&self, fleet: &Fleet, cheapest: &Fleet, energy_slack: f64) -> bool {
        // Work that moves is counted both where it arrives and where it left, so either sum bounds the saving.
        let mut by_adding = 0.0;
        let mut by_removing = 0.0;
        for (pool, price) in self.prices.iter().enumerate() {
            by_adding += price.max_saving_if_added * f64::from(fleet.nodes[pool].saturating_sub(cheapest.nodes[pool]));
            by_removing +=
                price.max_saving_if_removed * f64::from(cheapest.nodes[pool].saturating_sub(fleet.nodes[pool]));
        }
        let energy = self.energy_of_work(cheapest);
        let least_energy = (energy * (1.0 - energy_slack) - by_adding.max(by_removing)).max(0.0);
        self.idle_cost(fleet) + least_energy < self.cost_of_nodes_and_energy(cheapest)
            && !self.has_needless_nodes(fleet)
    }

    /// Whether it is a known adequate fleet with further nodes, none of which could pay for itself.
    fn has_needless_nodes(&self, fleet: &Fleet) -> bool {
        self.adequate_fleets().any(|smaller| {
            let cannot_pay = |(pool, price): (usize, &NodePrice)| {
                fleet.nodes[pool] == smaller.nodes[pool]
                    || price.max_saving_if_added <= price.of_one_more(smaller.owned(pool))
            };
            fleet.covers(smaller) && self.prices.iter().enumerate().all(cannot_pay)
        })
    }
}
