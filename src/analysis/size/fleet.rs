//! A fleet as the search sees it, and what its cost can be known to be without running it.

use crate::finance::NodeCost;
use crate::scenario::Scenario;
use crate::scenario::compiled::{PoolOption, SimInput};
use crate::units::{MONTH, cards, hours};

/// By pool.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Fleet {
    pub(super) nodes: Vec<u32>,
    pub(super) spares: Vec<u32>,
}

impl Fleet {
    pub(super) fn of(scenario: &Scenario) -> Self {
        let (nodes, spares) = scenario.file.pools.values().map(|pool| (pool.nodes, pool.spare_nodes)).unzip();
        Self { nodes, spares }
    }

    pub(super) fn with(&self, pool: usize, nodes: u32, spares: u32) -> Self {
        let mut fleet = self.clone();
        fleet.nodes[pool] = nodes;
        fleet.spares[pool] = spares;
        fleet
    }

    pub(super) fn with_nodes(&self, pool: usize, nodes: u32) -> Self {
        self.with(pool, nodes, self.spares[pool])
    }

    pub(super) fn owned(&self, pool: usize) -> u32 {
        self.nodes[pool] + self.spares[pool]
    }

    /// Whether it has the spares of `other`, and at least its nodes in every pool.
    pub(super) fn covers(&self, other: &Self) -> bool {
        self.spares == other.spares && self.nodes.iter().zip(&other.nodes).all(|(own, others)| own >= others)
    }
}

/// What one node of a pool does to the cost of a window.
#[derive(Clone, Copy)]
pub(super) struct NodePrice {
    /// What it costs even if it does no work, apart from its capital.
    upkeep: f64,
    capital: f64,
    /// So many of the pool's nodes carry no capital.
    grant_funded_nodes: u32,
    /// The energy that each card-hour of work on it adds.
    pub(super) energy_per_card_hour: f64,
    /// The most energy that adding it can save, by taking work from pools where that needs more.
    pub(super) max_saving_if_added: f64,
    /// The most that removing it can save, by sending its work to pools where that needs less.
    pub(super) max_saving_if_removed: f64,
}

impl NodePrice {
    /// By pool.
    pub(super) fn all(scenario: &Scenario, sim_input: &SimInput) -> Vec<Self> {
        let window_h = hours(sim_input.horizon);
        let monitoring_per_month =
            scenario.file.support.as_ref().map_or(0.0, |support| support.monitoring_per_node_month.0);
        let prices = scenario.file.pools.values().map(|pool| {
            let cost = NodeCost::new(pool);
            let idle = cost.idle_per_hour();
            Self {
                upkeep: (idle.total() - idle.capital + monitoring_per_month / hours(MONTH)) * window_h,
                capital: idle.capital * window_h,
                grant_funded_nodes: pool.cost.grant_funded_nodes.unwrap_or(0),
                energy_per_card_hour: cost.load_energy_per_card_hour(),
                max_saving_if_added: 0.0,
                max_saving_if_removed: 0.0,
            }
        });
        let mut prices: Vec<Self> = prices.collect();
        for job_class in &sim_input.job_classes {
            let card_hours = |option: &PoolOption| cards(option.gang.compute) / option.speed;
            let energy = |option: &PoolOption| prices[option.pool].energy_per_card_hour * card_hours(option);
            let energies: Vec<f64> = job_class.regular_pool_options().map(energy).collect();
            let least = energies.iter().copied().fold(f64::INFINITY, f64::min);
            let most = energies.iter().copied().fold(0.0, f64::max);
            for (option, energy) in job_class.regular_pool_options().zip(energies) {
                let work_on_a_full_node =
                    f64::from(sim_input.pools[option.pool].cards_per_node) * window_h / card_hours(option);
                let price = &mut prices[option.pool];
                price.max_saving_if_added = price.max_saving_if_added.max((most - energy) * work_on_a_full_node);
                price.max_saving_if_removed = price.max_saving_if_removed.max((energy - least) * work_on_a_full_node);
            }
        }
        prices
    }

    /// What so many owned nodes cost if they do no work.
    pub(super) fn idle_cost(&self, owned: u32) -> f64 {
        self.upkeep * f64::from(owned) + self.capital * f64::from(owned.saturating_sub(self.grant_funded_nodes))
    }

    /// What one more than `owned` adds to that.
    pub(super) fn of_one_more(&self, owned: u32) -> f64 {
        self.idle_cost(owned + 1) - self.idle_cost(owned)
    }
}
