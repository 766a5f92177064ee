//! How much work is bought at a price.

use serde::Serialize;

/// What some work would pay, as a multiple of each of the two prices that its buyer has in mind.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct RelativePrice {
    pub(crate) over_reference: f64,
    /// Zero where no competitor sells this work.
    pub(crate) over_market: f64,
}

impl RelativePrice {
    pub(crate) fn times(self, factor: f64) -> Self {
        Self { over_reference: self.over_reference * factor, over_market: self.over_market * factor }
    }
}

/// How demand goes to competitors.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Competition {
    pub(super) tolerated_premium: f64,
    pub(super) halving_premium: f64,
}

impl Competition {
    pub(crate) fn tolerates(self, over_market: f64) -> bool {
        self.share_kept(over_market) == 1.0
    }

    /// The share of demand that stays at this multiple of the market's price. Past the tolerated premium it falls as a
    /// bell curve does, so that it has no kink and outruns any gain from a higher price.
    pub(crate) fn share_kept(self, over_market: f64) -> f64 {
        let excess = over_market / (1.0 + self.tolerated_premium) - 1.0;
        if excess > 0.0 { libm::exp2(-(excess / self.halving_premium).powi(2)) } else { 1.0 }
    }
}

#[derive(Clone, Copy, Serialize)]
pub(crate) struct DemandCurve {
    pub(crate) elasticity: f64,
    pub(crate) max_volume: f64,
    pub(crate) competition: Competition,
}

impl DemandCurve {
    /// The work that is bought at `price`, as a multiple of the demand as written.
    pub(crate) fn volume(self, price: RelativePrice) -> f64 {
        // This is called for every job, and `pow` takes twice as long.
        let wanted =
            if self.elasticity > 0.0 { libm::exp(-self.elasticity * libm::log(price.over_reference)) } else { 1.0 };
        wanted.min(self.max_volume) * self.competition.share_kept(price.over_market)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_of_demand_has_gone_at_the_halving_premium() {
        let competition = Competition { tolerated_premium: 0.1, halving_premium: 0.2 };
        assert_eq!(competition.share_kept(1.1), 1.0);
        assert!((competition.share_kept(1.1 * 1.2) - 0.5).abs() < 1e-12);
        assert!(competition.share_kept(2.0) < 1e-4);
    }
}
