//! The path of competitors' prices, and of our own list prices beside them.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::SplitMix64;

use serde::Serialize;

use super::Competition;
use crate::scenario::{Pool, Scenario};
use crate::units::{Growth, MONTH, Micros, Quantity, hours, months};

/// An assumption, for a scenario that does not state `market.halving_premium`.
const DEFAULT_HALVING_PREMIUM: f64 = 0.2;

/// A random walk in the logarithm of the price, in monthly steps. Its mean follows each pool's trend, and all pools
/// share its steps.
#[derive(Clone, Serialize)]
pub(crate) struct MarketPath {
    trend: Trend,
    /// By pool, if any has a trend of its own.
    pool_trends: Vec<Trend>,
    sigma_per_month: f64,
    follow: f64,
    pub(crate) competition: Competition,
}

/// The logarithm of the expected price, over the opening one.
#[derive(Clone, PartialEq, Serialize)]
enum Trend {
    Steady {
        per_month: f64,
    },
    /// Each month with the logarithm then, from the opening on.
    Dated(Vec<(f64, f64)>),
}

/// One card's prices in one month, as factors on those at the window's opening.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct PriceLevel {
    pub(crate) market: f64,
    pub(crate) list: f64,
}

/// All prices in one month.
#[derive(Clone)]
pub(crate) struct MonthPrices {
    /// Those of tokens, and of every card that has no trend of its own.
    pub(crate) general: PriceLevel,
    by_pool: Vec<PriceLevel>,
}

/// The prices as the window opens.
pub(crate) static OPENING_PRICES: MonthPrices =
    MonthPrices { general: PriceLevel { market: 1.0, list: 1.0 }, by_pool: Vec::new() };

impl PriceLevel {
    /// The factor by which list prices have moved from the market's. Demand answers only this, since the reference price
    /// moves with the market.
    pub(crate) fn price_gap(self) -> f64 {
        self.list / self.market
    }
}

impl MonthPrices {
    #[inline]
    pub(crate) fn of(&self, pool: usize) -> PriceLevel {
        self.by_pool.get(pool).copied().unwrap_or(self.general)
    }

    /// A bound on the gap between any list price and any market that it may be set against.
    pub(crate) fn least_price_gap(&self) -> f64 {
        let lowest_list = self.by_pool.iter().map(|level| level.list).reduce(f64::min);
        let highest_market = self.by_pool.iter().map(|level| level.market).reduce(f64::max);
        lowest_list
            .zip(highest_market)
            .map_or(f64::INFINITY, |(list, market)| list / market)
            .min(self.general.price_gap())
    }
}

impl Trend {
    fn steady(change: Option<Growth>) -> Self {
        Self::Steady { per_month: change.map_or(0.0, Quantity::value) * hours(MONTH) }
    }

    fn of_pool(pool: &Pool, scenario: &Scenario) -> Option<Self> {
        let market = pool.market.as_ref()?;
        let opening = pool.market_price_per_card_hour.or(pool.price_per_card_hour).filter(|_| !market.path.is_empty());
        let Some(opening) = opening else { return Some(Self::steady(market.price_change)) };
        let points = market
            .path
            .iter()
            .map(|point| (months(point.at.since(scenario.start)), libm::log(point.price_per_card_hour.0 / opening.0)));
        Some(Self::Dated([(0.0, 0.0)].into_iter().chain(points).collect()))
    }

    fn at(&self, month: f64) -> f64 {
        match self {
            Self::Steady { per_month } => per_month * month,
            Self::Dated(points) => {
                let next = points.partition_point(|point| point.0 <= month);
                let (from, before) = points[next - 1];
                points.get(next).map_or(before, |&(to, after)| before + (after - before) * (month - from) / (to - from))
            }
        }
    }
}

impl MarketPath {
    pub(crate) fn of(scenario: &Scenario) -> Self {
        let market = scenario.file.market.clone().unwrap_or_default();
        let trend = Trend::steady(market.price_change);
        let own: Vec<_> = scenario.file.pools.values().map(|pool| Trend::of_pool(pool, scenario)).collect();
        let has_own = own.iter().any(Option::is_some);
        Self {
            pool_trends: own.into_iter().filter(|_| has_own).map(|own| own.unwrap_or_else(|| trend.clone())).collect(),
            trend,
            sigma_per_month: market.volatility.0 / 12.0_f64.sqrt(),
            follow: market.follow.0,
            competition: Competition {
                tolerated_premium: market.tolerated_premium.0,
                halving_premium: market.halving_premium.map_or(DEFAULT_HALVING_PREMIUM, |premium| premium.0),
            },
        }
    }

    /// Whether list prices can part from the market's.
    pub(crate) fn can_leave_market(&self) -> bool {
        let has_trend = self.pool_trends.iter().chain([&self.trend]).any(|trend| *trend != Trend::steady(None));
        self.follow < 1.0 && (has_trend || self.sigma_per_month > 0.0)
    }

    /// Whether one card can become cheaper against another.
    pub(crate) fn differs_by_pool(&self) -> bool {
        self.pool_trends.iter().any(|trend| *trend != self.pool_trends[0])
    }

    /// A list price over the market's as the window opens, or zero where there is no competitor. A market that moves
    /// without us, and that states no price, is taken to open at ours.
    pub(crate) fn over_market(&self, list: f64, market: Option<f64>) -> f64 {
        market.map_or(f64::from(self.can_leave_market()), |market| list / market)
    }

    /// What a customer expects to pay on demand in a term that begins now, as a share of paying today's list price
    /// throughout. It would pay the lower of our price and the market's, and nothing once it has left.
    pub(crate) fn worth_of_term(&self, pool: usize, term: Micros, leaving_per_hour: f64) -> f64 {
        let trend = self.pool_trends.get(pool).unwrap_or(&self.trend);
        let months = ((term + MONTH / 2) / MONTH).max(1);
        let leaving = leaving_per_hour * hours(term) / months as f64;
        let staying_within_a_month = if leaving > 0.0 { -libm::expm1(-leaving) / leaving } else { 1.0 };
        let paid_in = |month: f64| {
            let of_list =
                self.follow * (trend.at(month) - (1.0 - self.follow) * self.sigma_per_month.powi(2) / 2.0 * month);
            libm::exp(of_list.min(trend.at(month)) - leaving * month)
        };
        (0..months).map(|month| paid_in(month as f64)).sum::<f64>() / months as f64 * staying_within_a_month
    }

    /// The prices that the trends alone would give.
    pub(crate) fn expected(&self, month: usize) -> MonthPrices {
        self.prices(month, 0.0)
    }

    /// Month after month, without end.
    pub(crate) fn levels(&self, seed: u64) -> impl Iterator<Item = MonthPrices> {
        let mut random = SplitMix64::seed_from_u64(seed);
        let sigma = self.sigma_per_month;
        let step = move |log: &f64| Some(log + sigma * (random.sample::<f64, _>(StandardNormal) - sigma / 2.0));
        std::iter::successors(Some(0.0), step).enumerate().map(|(month, walked)| self.prices(month, walked))
    }

    fn prices(&self, month: usize, walked: f64) -> MonthPrices {
        let level = |trend: &Trend| {
            let log = trend.at(month as f64) + walked;
            PriceLevel { market: libm::exp(log), list: libm::exp(log * self.follow) }
        };
        MonthPrices { general: level(&self.trend), by_pool: self.pool_trends.iter().map(level).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_year_ahead_has_the_stated_mean_and_spread() {
        let market = "market = { price_change = '-20%/y', volatility = '25%', follow = '50%' }";
        let text = format!("{market}\n{}", crate::scenario::starter("classroom").unwrap().1);
        let path = MarketPath::of(&Scenario::from_toml(&text).unwrap());
        let in_a_year = |seed: u64| Some(path.levels(seed << 32).nth(12)?.general);
        let levels: Vec<PriceLevel> = (0..20_000).filter_map(in_a_year).collect();
        let mean = |of: &dyn Fn(f64) -> f64| levels.iter().map(|level| of(level.market)).sum::<f64>() / 20_000.0;
        assert!((mean(&|price| price) - 0.8).abs() < 0.005);
        assert!(((mean(&|price| price.ln().powi(2)) - mean(&f64::ln).powi(2)).sqrt() - 0.25).abs() < 0.005);
        assert!((levels[0].list - levels[0].market.sqrt()).abs() < 1e-12);
    }
}
