//! What the fleets that a search has run cost, and which of them is cheapest.

use super::fleet::Fleet;
use super::search::{Search, is_adequate};
use crate::analysis::{Estimate, RunResult};

impl Search<'_> {
    pub(super) fn adequate_fleets(&self) -> impl Iterator<Item = &Fleet> {
        self.tried.iter().filter(|(_, tried)| is_adequate(tried)).map(|(fleet, _)| fleet)
    }

    /// The cheapest adequate fleet so far with the spares of `adequate`.
    pub(super) fn cheapest_like(&self, adequate: &Fleet) -> Fleet {
        self.cheapest_of(self.adequate_fleets().filter(|fleet| fleet.spares == adequate.spares))
    }

    /// Of fleets that cost the same, that with fewest cards wins, and then that with fewest spares.
    pub(super) fn cheapest_of<'f>(&self, adequate: impl Iterator<Item = &'f Fleet>) -> Fleet {
        let fleets: Vec<&Fleet> = adequate.collect();
        let least = fleets.iter().map(|fleet| self.total_cost(fleet)).fold(f64::INFINITY, f64::min);
        let cheapest = fleets.into_iter().filter(|fleet| self.total_cost(fleet) <= least * (1.0 + 1e-12));
        let size = |fleet: &&Fleet| {
            let pools = self.scenario.file.pools.values().enumerate();
            let cards: u64 = pools.map(|(index, pool)| u64::from(fleet.owned(index) * pool.cards_per_node)).sum();
            (cards, fleet.spares.iter().sum::<u32>())
        };
        cheapest.min_by_key(size).expect("an adequate fleet has been found").clone()
    }

    pub(super) fn result(&self, adequate: &Fleet) -> &RunResult {
        &self.tried(adequate).expect("an adequate fleet has been run").result
    }

    pub(super) fn total_cost(&self, adequate: &Fleet) -> f64 {
        mean(self.result(adequate).figures.fleet.cost.total)
    }

    /// What a fleet's nodes cost if they do no work.
    pub(super) fn idle_cost(&self, fleet: &Fleet) -> f64 {
        self.prices.iter().enumerate().map(|(pool, price)| price.idle_cost(fleet.owned(pool))).sum()
    }

    /// The energy that an adequate fleet's work adds to that.
    pub(super) fn energy_of_work(&self, adequate: &Fleet) -> f64 {
        let pools = self.result(adequate).figures.pools.values().zip(&self.prices);
        pools.map(|(pool, price)| price.energy_per_card_hour * mean(pool.totals.capacity.allocated)).sum()
    }
}

pub(super) fn mean(figure: Option<Estimate>) -> f64 {
    figure.map_or(0.0, |figure| figure.mean)
}
