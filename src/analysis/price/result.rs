//! What the search for a rate card gives. The field names are the keys of its JSON.

use indexmap::IndexMap;
use serde::Serialize;

use crate::analysis::{Best, Difference, RunResult, Warning};

/// The best rate card, and how firm that advice is. It serializes as `cardhour price --json` prints it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PriceResult {
    /// The version of the result format.
    pub format: u32,
    /// The release of cardhour.
    pub version: &'static str,
    /// The figure that was maximized: `lifetime.npv`, or `profit` where no hardware is bought. Every gain is in it.
    pub objective: &'static str,
    /// The rate card that earns most and meets every target, if any that was tried does.
    pub best: Option<Best>,
    /// Today's rate card, on the same seeds as `best`.
    pub current: RunResult,
    /// The best less today's, on those seeds.
    pub gain: Option<Difference>,
    /// The best as a customer would see it, with the list prices first.
    pub rate_card: Vec<RateCardRow>,
    /// Each price and discount that the search could move.
    pub settings: Vec<PriceSetting>,
    /// By tariff: what its discounts add.
    pub tariffs: IndexMap<String, TariffGain>,
    /// The best against today's again, with customers who answer prices less, and more.
    pub elasticities: Vec<ElasticityCheck>,
    /// How many rate cards were run.
    pub cards_tried: usize,
    /// About the search. Each result has its own.
    pub warnings: Vec<Warning>,
}

/// The prices on one tariff, in one window or above one volume.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RateCardRow {
    /// The tariff's name, or `list`.
    pub tariff: String,
    /// When the row applies, such as `mon-fri 22:00 to 06:00`. Empty for all ordinary use.
    pub applies: String,
    /// The share that it takes off the list price.
    pub discount: f64,
    /// By product, such as `h100`, `a100 3g.40gb` or `api output`: the price of an hour, or of a million tokens.
    pub prices: IndexMap<String, f64>,
}

/// One price or discount of the best rate card.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PriceSetting {
    /// The dotted key.
    pub key: String,
    /// Whether the values are shares off list, and not money.
    pub is_discount: bool,
    /// As the scenario has it.
    pub today: f64,
    /// On the best rate card.
    pub best: f64,
    /// The lowest that it can go alone before a target is missed, or 1% of the revenue is lost.
    pub safe_from: f64,
    /// The highest.
    pub safe_to: f64,
    /// The values that were tried beside the rest of the best rate card, rising.
    pub points: Vec<SettingPoint>,
}

/// The best rate card, with one price or discount moved.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct SettingPoint {
    /// The price or the discount.
    pub value: f64,
    /// Over the best, on the first few of the search's replications.
    pub gain: Difference,
    /// Whether every target and requirement is met.
    pub is_adequate: bool,
}

/// The best rate card, against the same with one tariff's discounts at zero.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct TariffGain {
    /// On the search's seeds.
    pub gain: Difference,
    /// Whether every target and requirement is met without them.
    pub is_adequate_without: bool,
}

/// The advice, if every tenant's elasticity is wrong by one factor.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct ElasticityCheck {
    /// What each elasticity was multiplied by.
    pub factor: f64,
    /// The best rate card less today's.
    pub gain: Difference,
    /// Whether the best rate card still meets every target and requirement.
    pub is_adequate: bool,
    /// Whether it does so, and earns no less than today's beyond noise or today's misses a target.
    pub survives: bool,
}
