//! How demand responds to prices, and what follows from that: the effect of discounts, and the price to publish.

mod discounts;
mod earnings;
mod equilibrium;
mod publish;
pub(super) mod reservations;
mod scan;

pub(super) use earnings::Period;
pub use publish::{OutcomeAtPrice, PriceToPublish, TokenListPrices};
pub(crate) use scan::HIGHEST_SCALE;
