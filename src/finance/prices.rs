//! List prices, profile by profile.

use crate::scenario::ScenarioFile;

/// One profile on one pool's price list.
pub(crate) struct ProfilePrice {
    pub(crate) list_price_per_hour: Option<f64>,
    /// The profile's price relative to the others'. The price list that covers cost keeps these proportions.
    pub(crate) weight: f64,
}

impl ProfilePrice {
    /// For a profile that is billed as this share of a card.
    pub(super) fn new(file: &ScenarioFile, pool: usize, profile: &str, billed_share: f64) -> Self {
        let list_price_per_hour = file.list_price(pool, profile, billed_share);
        let weight = match list_price_per_hour.zip(file.card_price(&file.pools[pool])) {
            Some((own, per_card)) if per_card > 0.0 && own != per_card * billed_share => own / per_card,
            _ => billed_share,
        };
        Self { list_price_per_hour, weight }
    }
}
