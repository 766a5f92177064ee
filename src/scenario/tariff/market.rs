//! The path of competitors' prices, and of our own list prices beside them.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::SplitMix64;

use serde::Serialize;

use super::Competition;
use crate::scenario::Market;
use crate::units::{MONTH, Micros, Quantity, hours};

/// An assumption, for a scenario that does not state `market.halving_premium`.
const DEFAULT_HALVING_PREMIUM: f64 = 0.2;

/// A random walk in the logarithm of the price, in monthly steps. Its mean follows the trend.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct MarketPath {
    trend_per_month: f64,
    sigma_per_month: f64,
    follow: f64,
    pub(crate) competition: Competition,
}

/// Prices in one month, as factors on those at the window's opening.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct PriceLevel {
    pub(crate) market: f64,
    pub(crate) list: f64,
}

impl PriceLevel {
    /// The factor by which list prices have moved from the market's. Demand answers only this, since the reference price
    /// moves with the market.
    pub(crate) fn price_gap(self) -> f64 {
        self.list / self.market
    }
}

impl MarketPath {
    pub(crate) fn new(market: &Market) -> Self {
        Self {
            trend_per_month: market.price_change.map_or(0.0, Quantity::value) * hours(MONTH),
            sigma_per_month: market.volatility.0 / 12.0_f64.sqrt(),
            follow: market.follow.0,
            competition: Competition {
                tolerated_premium: market.tolerated_premium.0,
                halving_premium: market.halving_premium.map_or(DEFAULT_HALVING_PREMIUM, |premium| premium.0),
            },
        }
    }

    /// Whether list prices can part from the market's.
    pub(crate) fn can_leave_market(self) -> bool {
        self.follow < 1.0 && (self.trend_per_month != 0.0 || self.sigma_per_month > 0.0)
    }

    /// A list price over the market's as the window opens, or zero where there is no competitor. A market that moves
    /// without us, and that states no price, is taken to open at ours.
    pub(crate) fn over_market(self, list: f64, market: Option<f64>) -> f64 {
        market.map_or(f64::from(self.can_leave_market()), |market| list / market)
    }

    /// What a customer expects to pay on demand in a term that begins now, as a share of paying today's list price
    /// throughout. It would pay the lower of our price and the market's, and nothing once it has left.
    pub(crate) fn worth_of_term(self, term: Micros, leaving_per_hour: f64) -> f64 {
        let of_list = self.follow * (self.trend_per_month - (1.0 - self.follow) * self.sigma_per_month.powi(2) / 2.0);
        let trend_per_month = of_list.min(self.trend_per_month);
        let months = ((term + MONTH / 2) / MONTH).max(1);
        let leaving = leaving_per_hour * hours(term) / months as f64;
        let staying_within_a_month = if leaving > 0.0 { -libm::expm1(-leaving) / leaving } else { 1.0 };
        let sum: f64 = (0..months).map(|month| libm::exp((trend_per_month - leaving) * month as f64)).sum();
        sum / months as f64 * staying_within_a_month
    }

    /// Month after month, without end.
    pub(crate) fn levels(self, seed: u64) -> impl Iterator<Item = PriceLevel> {
        let mut random = SplitMix64::seed_from_u64(seed);
        let sigma = self.sigma_per_month;
        let step = move |log: &f64| {
            Some(log + self.trend_per_month + sigma * (random.sample::<f64, _>(StandardNormal) - sigma / 2.0))
        };
        std::iter::successors(Some(0.0), step)
            .map(move |log| PriceLevel { market: libm::exp(log), list: libm::exp(log * self.follow) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_year_ahead_has_the_stated_mean_and_spread() {
        let path =
            MarketPath::new(&toml::from_str("price_change = '-20%/y'\nvolatility = '25%'\nfollow = '50%'").unwrap());
        let levels: Vec<PriceLevel> = (0..20_000_u64).filter_map(|seed| path.levels(seed << 32).nth(12)).collect();
        let mean = |of: &dyn Fn(f64) -> f64| levels.iter().map(|level| of(level.market)).sum::<f64>() / 20_000.0;
        assert!((mean(&|price| price) - 0.8).abs() < 0.005);
        assert!(((mean(&|price| price.ln().powi(2)) - mean(&f64::ln).powi(2)).sqrt() - 0.25).abs() < 0.005);
        assert!((levels[0].list - levels[0].market.sqrt()).abs() < 1e-12);
    }
}
