//! What nodes cost.

use crate::engine::sim::PoolUse;
use crate::scenario::Pool;
use crate::units::{MONTH, hours};

/// Money in the window.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Costs {
    pub(crate) capital: f64,
    pub(crate) energy: f64,
    pub(crate) space: f64,
    pub(crate) support: f64,
    pub(crate) rent: f64,
    pub(crate) overhead: f64,
}

/// How many fields [`Costs`] has.
pub(crate) const COST_LINES: usize = 6;

impl Costs {
    /// In the order of the fields.
    pub(crate) fn lines(&self) -> [f64; COST_LINES] {
        let Self { capital, energy, space, support, rent, overhead } = *self;
        [capital, energy, space, support, rent, overhead]
    }

    pub(crate) fn total(&self) -> f64 {
        self.lines().iter().sum()
    }

    /// All but capital and overhead.
    pub(super) fn running(self) -> Self {
        Self { capital: 0.0, overhead: 0.0, ..self }
    }

    pub(super) fn times(self, factor: f64) -> Self {
        let [capital, energy, space, support, rent, overhead] = self.lines().map(|amount| amount * factor);
        Self { capital, energy, space, support, rent, overhead }
    }

    pub(super) fn add(&mut self, other: &Self) {
        let Self { capital, energy, space, support, rent, overhead } = self;
        for (sum, amount) in [capital, energy, space, support, rent, overhead].into_iter().zip(other.lines()) {
            *sum += amount;
        }
    }
}

/// What one node costs an hour.
pub(crate) struct NodeCost {
    cards: f64,
    /// The cost of a healthy, empty node.
    idle: Costs,
    /// The further energy of a node that is fully allocated.
    load_energy: f64,
}

impl NodeCost {
    pub(crate) fn new(pool: &Pool) -> Self {
        let cost = &pool.cost;
        let cards = f64::from(pool.cards_per_node);
        let month_h = hours(MONTH);
        let months = cost.life.map_or(1.0, |life| life.0 as f64 / MONTH as f64);
        let capital = annuity(cost.capex_per_node.0, cost.residual_per_node.0, cost.cost_of_capital.0 / 12.0, months);
        let per_kw = cost.pue.0 * cost.energy_per_kwh.0;
        Self {
            cards,
            idle: Costs {
                capital: capital / month_h,
                energy: cost.power_idle_kw.0 * per_kw,
                space: cost.space_per_node_month.0 / month_h,
                support: cost.support_per_node_month.0 / month_h,
                rent: cost.rent_per_card_hour.0 * cards,
                overhead: 0.0,
            },
            load_energy: cost.power_peak_kw.map_or(0.0, |peak| peak.0 - cost.power_idle_kw.0) * per_kw,
        }
    }

    /// What a healthy node costs while it does no work, with no grant to pay for it.
    pub(crate) fn idle_per_hour(&self) -> Costs {
        self.idle
    }

    /// The energy that one more allocated card-hour adds.
    pub(crate) fn load_energy_per_card_hour(&self) -> f64 {
        self.load_energy / self.cards
    }

    /// The costs that are the same for every node. Capital and rent go by its lot.
    pub(super) fn of(&self, used: &PoolUse) -> Costs {
        let owned_h = used.owned / self.cards;
        let healthy_h = (used.owned - used.down) / self.cards;
        Costs {
            energy: self.idle.energy * healthy_h + self.load_energy_per_card_hour() * used.compute.allocated,
            space: self.idle.space * owned_h,
            support: self.idle.support * owned_h,
            ..Costs::default()
        }
    }
}

/// The level payment, at the end of each period, that repays `price` less the discounted `residual`.
pub(crate) fn annuity(price: f64, residual: f64, rate: f64, periods: f64) -> f64 {
    if rate == 0.0 {
        return (price - residual) / periods;
    }
    let discounted_away = -libm::expm1(-periods * libm::log1p(rate));
    (price - residual * (1.0 - discounted_away)) * rate / discounted_away
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_annuity_leaves_exactly_the_residual_owing() {
        for rate in [0.0, 1e-12, 0.13 / 12.0] {
            let payment = annuity(280_000.0, 30_000.0, rate, 60.0);
            let owing = (0..60).fold(280_000.0, |owing, _| owing * (1.0 + rate) - payment);
            assert!((owing - 30_000.0).abs() < 1e-6, "{rate}: {owing}");
        }
    }
}
