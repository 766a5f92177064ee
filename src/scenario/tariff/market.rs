//! The path of competitors' prices, and of our own list prices beside them.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::SplitMix64;

use serde::Serialize;

use crate::scenario::Market;
use crate::units::{MONTH, Micros, Quantity, hours};

/// A random walk in the logarithm of the price, in monthly steps. Its mean follows the trend.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct MarketPath {
    trend_per_month: f64,
    sigma_per_month: f64,
    follow: f64,
}

/// Prices in one month, as factors on those at the window's opening.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct PriceLevel {
    pub(crate) market: f64,
    pub(crate) list: f64,
}

impl MarketPath {
    pub(crate) fn new(market: &Market) -> Self {
        Self {
            trend_per_month: market.price_change.map_or(0.0, Quantity::value) * hours(MONTH),
            sigma_per_month: market.volatility.0 / 12.0_f64.sqrt(),
            follow: market.follow.0,
        }
    }

    /// The list price that is expected, on average, over a term that begins now.
    pub(crate) fn mean_list_level(self, term: Micros) -> f64 {
        let follow = self.follow;
        let variance = self.sigma_per_month.powi(2);
        let per_month = follow * (self.trend_per_month - (1.0 - follow) * variance / 2.0);
        let months = ((term + MONTH / 2) / MONTH).max(1);
        (0..months).map(|month| libm::exp(per_month * month as f64)).sum::<f64>() / months as f64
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
