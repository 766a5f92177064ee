//! What a contract changes in one replication's money.

use super::result::FloorParts;
use crate::finance::{DiscountRate, TradingMonth};
use crate::units::MONTH;

/// Present values. A loss is positive.
#[derive(Clone, Copy, Default)]
pub(super) struct Effect {
    displaced_work: f64,
    lost_customers: f64,
    energy: f64,
    others_credits: f64,
    other_costs: f64,
    new_nodes: f64,
    /// The card-hours of the contract, and those of them that its own credits leave paid for.
    contract_hours: f64,
    pub(super) paid_hours: f64,
}

impl Effect {
    /// `with` has the contract as its last tenant, at a price of 1. Its `upfront` part is paid at the start of the term.
    pub(super) fn of(
        without: &[TradingMonth],
        with: &[TradingMonth],
        rate: DiscountRate,
        upfront: f64,
        new_nodes: f64,
    ) -> Self {
        let mut effect = Self { new_nodes, ..Self::default() };
        let signing_factor = rate.factor(with[0].end() - MONTH);
        for (without, with) in without.iter().zip(with) {
            let factor = rate.factor(with.end());
            for (before, after) in without.tenants.iter().zip(&with.tenants) {
                let [credited_before, credited] = [before, after].map(|month| month.bill.credits.unwrap_or(0.0));
                let billed_before = before.bill.revenue.unwrap_or(0.0) + credited_before;
                let billed = after.bill.revenue.unwrap_or(0.0) + credited;
                let left_share = if before.present > 0.0 { 1.0 - after.present / before.present } else { 0.0 };
                let of_leavers = (billed_before - before.bill.commitment.unwrap_or(0.0)) * left_share;
                effect.lost_customers += of_leavers * factor;
                effect.displaced_work += (billed_before - billed - of_leavers) * factor;
                effect.others_credits += (credited - credited_before) * factor;
            }
            let energy = |month: &TradingMonth| month.pools.iter().map(|pool| pool.running.energy).sum::<f64>();
            let more_energy = energy(with) - energy(without);
            effect.energy += more_energy * factor;
            effect.other_costs += (with.running_cost() - without.running_cost() - more_energy) * factor;
            let contract = with.tenants.last().expect("the contract is a tenant").bill;
            let factor = upfront * signing_factor + (1.0 - upfront) * factor;
            effect.contract_hours += contract.reserved * factor;
            effect.paid_hours += contract.fixed * factor;
        }
        effect
    }

    pub(super) fn loss(&self) -> f64 {
        self.displaced_work
            + self.lost_customers
            + self.energy
            + self.others_credits
            + self.other_costs
            + self.new_nodes
    }

    pub(super) fn floor_parts(all: &[Self]) -> FloorParts {
        let sum = |of: fn(&Self) -> f64| all.iter().map(of).sum::<f64>();
        let per_hour = |of: fn(&Self) -> f64| sum(of) / sum(|effect| effect.contract_hours);
        let own_credits =
            sum(Self::loss) / sum(|effect| effect.paid_hours).max(f64::MIN_POSITIVE) - per_hour(Self::loss);
        FloorParts {
            displaced_work: per_hour(|effect| effect.displaced_work),
            lost_customers: per_hour(|effect| effect.lost_customers),
            energy: per_hour(|effect| effect.energy),
            sla_credits: per_hour(|effect| effect.others_credits) + own_credits,
            new_nodes: per_hour(|effect| effect.new_nodes),
            other_costs: per_hour(|effect| effect.other_costs),
        }
    }
}
