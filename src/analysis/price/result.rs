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
    /// The figure that was maximized: `lifetime.npv`, or `profit` if no hardware is bought. Every `gain` is a change in
    /// it.
    pub objective: &'static str,
    /// The rate card that earns most and meets every target, if any that was tried does.
    pub best: Option<Best>,
    /// A run of today's rate card, on the same seeds as `best`.
    pub current: RunResult,
    /// What the best rate card gains over today's.
    pub gain: Option<Difference>,
    /// The best rate card as a customer would see it, with the list prices first.
    pub rate_card: Vec<RateCardRow>,
    /// Each price and discount that the search could move.
    pub settings: Vec<PriceSetting>,
    /// What each tariff's discounts add, by name.
    pub tariffs: IndexMap<String, TariffGain>,
    /// The best rate card against today's again, with smaller and larger elasticities.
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
    /// When the row applies, such as `mon-fri 22:00 to 06:00`. It is empty if the row always applies.
    pub applies: String,
    /// The share taken off the list price.
    pub discount: f64,
    /// The price of an hour, or of a million tokens, by product: such as `h100`, `a100 3g.40gb` or `api output`.
    pub prices: IndexMap<String, f64>,
}

/// One price or discount of the best rate card.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PriceSetting {
    /// The dotted key of the price or the discount.
    pub key: String,
    /// Whether the values are discounts, and not prices.
    pub is_discount: bool,
    /// Its value in the scenario.
    pub today: f64,
    /// Its value on the best rate card.
    pub best: f64,
    /// The lowest that it can go, on its own, before a target is missed or 1% of the revenue is lost.
    pub safe_from: f64,
    /// The highest that it can go, by the same test.
    pub safe_to: f64,
    /// The values that were tried with the rest of the best rate card, from the lowest up.
    pub points: Vec<SettingPoint>,
}

/// The best rate card, with one price or discount moved.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct SettingPoint {
    /// The price or the discount.
    pub value: f64,
    /// The gain over the best rate card, measured on a few runs.
    pub gain: Difference,
    /// Whether every target and requirement is met.
    pub is_adequate: bool,
}

/// The best rate card, against the same with one tariff's discounts at zero.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct TariffGain {
    /// The gain over the same rate card without this tariff's discounts.
    pub gain: Difference,
    /// Whether every target and requirement is met without those discounts.
    pub is_adequate_without: bool,
}

/// The advice, if every tenant's elasticity is wrong by one factor.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct ElasticityCheck {
    /// What each elasticity was multiplied by.
    pub factor: f64,
    /// What the best rate card then gains over today's.
    pub gain: Difference,
    /// Whether the best rate card still meets every target and requirement.
    pub is_adequate: bool,
    /// Whether the advice holds: it meets them, and either today's rate card misses a target or earns no more, beyond
    /// noise.
    pub survives: bool,
}
