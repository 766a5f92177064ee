//! Time, shares, rates and amounts, and how users write them.

mod bisect;
mod count;
mod distribution;
mod percentile;
mod quantile;
mod quantity;
mod terms;
mod time;
mod varying;
mod when;

pub(crate) use bisect::bisect;
pub(crate) use count::Count;
pub(crate) use distribution::Distribution;
pub(crate) use percentile::Percentile;
pub(crate) use quantile::{PlottingPosition, median, quantile, sorted};
pub(crate) use quantity::{Amount, Growth, Quantity, Rate, Share};
pub(crate) use terms::{Days, Interval, ReservedCards, ShareRate, TimeOfDay};
pub(crate) use time::{
    DAY, Duration, FOREVER, HOUR, MONTH, Micros, Patience, SECOND, WEEK, YEAR, hours, micros, months, overlap, times_in,
};
pub(crate) use varying::Varying;
pub(crate) use when::{When, date_in};

/// Capacity, in units of which one card holds [`CARD`].
pub(crate) type Units = u64;

/// One card's compute, or its memory. Every count of slices up to 16, and every hundredth of a
/// percent, divides it, so capacity adds up exactly.
pub(crate) const CARD: Units = 180_180_000;

/// A share of a card in units, rounded down so that slices which just fill a card still fit.
pub(crate) fn units(share: f64) -> Units {
    (share * CARD as f64 + 1e-3) as Units
}

/// Units as a number of cards.
pub(crate) fn cards(units: Units) -> f64 {
    units as f64 / CARD as f64
}
