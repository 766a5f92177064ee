//! What each slice on a time-shared card gets of its compute and its memory bandwidth.

use smallvec::SmallVec;

use crate::scenario::Sharing;
use crate::scenario::compiled::Account;
use crate::units::cards;

/// Some like slices on one card. Each amount is for one of them, in shares of the card.
#[derive(Clone, Copy)]
pub(super) struct ResourceDemand {
    slices: f64,
    /// The part of its profile that it can use.
    bought: f64,
    compute: f64,
    bandwidth: f64,
}

impl ResourceDemand {
    pub(super) fn of(account: &Account, slices: usize) -> Self {
        let compute = cards(account.fit.compute);
        let bought = compute * cards(account.fit.speed);
        Self { slices: slices as f64, bought, compute, bandwidth: cards(account.fit.bandwidth) }
    }
}

/// Each one's speed, over what it was promised. It is above 1 for one that takes more than it bought.
pub(super) fn rates(sharing: Sharing, demands: &[ResourceDemand]) -> impl Iterator<Item = f64> {
    let cap = match sharing {
        Sharing::Equal => equal_part(demands),
        _ => 1.0,
    };
    let taken =
        move |demand: &ResourceDemand| demand.compute.min(if sharing == Sharing::Fixed { demand.bought } else { cap });
    // Rounding must not slow a card that is exactly full.
    let fitted = |wanted: f64| if wanted > 1.0 + 1e-6 { 1.0 / wanted } else { 1.0 };
    let for_compute = fitted(demands.iter().map(|demand| demand.slices * taken(demand)).sum());
    let speed = move |demand: &ResourceDemand| taken(demand) * for_compute / demand.compute;
    let for_bandwidth = fitted(demands.iter().map(|demand| demand.slices * demand.bandwidth * speed(demand)).sum());
    demands.iter().map(move |demand| {
        let rate = speed(demand) * if demand.bandwidth > 0.0 { for_bandwidth } else { 1.0 }
            / (demand.bought / demand.compute).min(1.0);
        if (rate - 1.0).abs() < 1e-6 { 1.0 } else { rate }
    })
}

/// The most that any slice gets, when what the modest leave is shared equally among the rest.
fn equal_part(demands: &[ResourceDemand]) -> f64 {
    let mut demands: SmallVec<[ResourceDemand; 16]> = demands.into();
    demands.sort_unstable_by(|a, b| a.compute.total_cmp(&b.compute));
    let mut compute_left = 1.0;
    let mut slices_left: f64 = demands.iter().map(|demand| demand.slices).sum();
    for demand in demands {
        let part = compute_left / slices_left;
        if demand.compute > part + 1e-9 {
            return part;
        }
        compute_left -= demand.slices * demand.compute;
        slices_left -= demand.slices;
    }
    1.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_greedy_neighbour_hurts_only_under_best_effort() {
        let demands = [(0.25, 1.0), (0.25, 0.25), (0.5, 0.35)].map(|(bought, compute)| ResourceDemand {
            slices: 1.0,
            bought,
            compute,
            bandwidth: 0.0,
        });
        for (sharing, expected) in
            [(Sharing::BestEffort, [2.5, 0.625, 0.625]), (Sharing::Equal, [1.6, 1.0, 1.0]), (Sharing::Fixed, [1.0; 3])]
        {
            assert!(
                rates(sharing, &demands).zip(expected).all(|(got, wanted)| (got - wanted).abs() < 1e-9),
                "{sharing:?}"
            );
        }
    }

    #[test]
    fn like_slices_get_the_same_whether_they_are_counted_or_listed() {
        let modest = ResourceDemand { slices: 1.0, bought: 0.1, compute: 0.1, bandwidth: 0.3 };
        let greedy = ResourceDemand { slices: 1.0, bought: 0.2, compute: 0.9, bandwidth: 0.5 };
        let counted = [ResourceDemand { slices: 3.0, ..modest }, ResourceDemand { slices: 2.0, ..greedy }];
        for sharing in [Sharing::BestEffort, Sharing::Equal, Sharing::Fixed] {
            let listed: Vec<f64> = rates(sharing, &[modest, greedy, modest, greedy, modest]).collect();
            assert!(
                rates(sharing, &counted).zip(listed).all(|(got, wanted)| (got - wanted).abs() < 1e-12),
                "{sharing:?}"
            );
        }
    }
}
