//! List prices, profile by profile.

use crate::plan::Cut;
use crate::scenario::Pool;
use crate::units::cards;

/// One profile on one pool's price list.
pub(crate) struct Offer {
    pub(crate) list_price_per_hour: Option<f64>,
    /// Its price relative to the others'. The price list that covers cost keeps these proportions.
    pub(crate) weight: f64,
}

pub(super) fn offers(pool: &Pool, cuts: &[Cut]) -> Vec<Offer> {
    let offer = |cut: &Cut| {
        let own = pool.price_per_slice_hour.iter().find(|(name, _)| name.eq_ignore_ascii_case(&cut.name));
        let per_card = pool.price_per_card_hour.map(|price| price.0);
        let list_price_per_hour = own.map(|(_, price)| price.0).or(per_card.map(|price| price * cards(cut.billed())));
        let weight = match (own, per_card) {
            (Some((_, own)), Some(per_card)) if per_card > 0.0 => own.0 / per_card,
            _ => cards(cut.billed()),
        };
        Offer { list_price_per_hour, weight }
    };
    cuts.iter().map(offer).collect()
}
