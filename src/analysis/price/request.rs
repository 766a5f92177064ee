//! What a user asks of the search for a rate card.

use crate::analysis::study::Requirement;
use crate::error::{Error, Key, Result};
use crate::scenario::{Scenario, parse_key};
use crate::units::{Quantity, Share};

/// A search for the best rate card, to give to [`crate::Runner::price`].
///
/// By default it moves each pool's list price, each token service's prices and every discount that a tenant can take.
#[derive(Clone, Debug)]
pub struct PriceSearch {
    pub(crate) scenario: Scenario,
    pub(super) limits: Vec<Limit>,
    pub(super) requirements: Vec<Requirement>,
    pub(super) moves_slice_prices: bool,
    pub(super) sizes_fleet: bool,
}

/// The range that one price or discount must keep to.
#[derive(Clone, Debug)]
pub(super) struct Limit {
    pub(super) key: Key,
    pub(super) least: Option<f64>,
    pub(super) most: Option<f64>,
}

impl PriceSearch {
    /// A search with no limits but the tenants' targets.
    pub fn of(scenario: Scenario) -> Self {
        Self { scenario, limits: Vec::new(), requirements: Vec::new(), moves_slice_prices: false, sizes_fleet: false }
    }

    /// Keeps a price or a discount within a range, as in `tariffs.spot.discount=40%..70%`. Either end may be left out,
    /// and one value holds it there.
    pub fn limit(self, key_and_range: &str) -> Result<Self> {
        let unreadable = |cause: String| {
            Error::new(format!("cannot read the limit `{key_and_range}`: {cause}"))
                .help("write KEY=LOW..HIGH, as in pools.main.price_per_card_hour=2..3.5 or tariffs.spot.discount=40%..")
        };
        let (key, range) = key_and_range.split_once('=').ok_or_else(|| unreadable("it has no `=`".to_owned()))?;
        let key = parse_key(key)?;
        let is_discount = key.0.last().is_some_and(|last| last == "discount");
        let end = |text: &str| match text.trim().trim_start_matches(&self.scenario.file.business.currency) {
            "" => Ok(None),
            text if is_discount => Share::from_text(text).map(|share| Some(share.value())).map_err(unreadable),
            text => text.parse().map(Some).map_err(|_| unreadable(format!("`{text}` is not a plain number"))),
        };
        let (least, most) = range.split_once("..").unwrap_or((range, range));
        match (end(least)?, end(most)?) {
            (None, None) => Err(unreadable("it gives no value".to_owned())),
            (least, most) => self.with_limit(Limit { key, least, most }),
        }
    }

    /// As [`Self::limit`], with typed ends. A discount is a share, such as 0.4.
    pub fn limit_between(self, key: &str, least: f64, most: f64) -> Result<Self> {
        self.with_limit(Limit { key: parse_key(key)?, least: Some(least), most: Some(most) })
    }

    fn with_limit(mut self, limit: Limit) -> Result<Self> {
        let is_sound = [limit.least, limit.most].into_iter().flatten().all(|end| end.is_finite() && end >= 0.0);
        if !is_sound || limit.least.zip(limit.most).is_some_and(|(least, most)| least > most) {
            let error = Error::new("this limit leaves no value to choose").at(limit.key);
            return Err(error.help("give the lower end first, and no end below zero"));
        }
        self.limits.push(limit);
        Ok(self)
    }

    /// Adds a requirement on a figure, such as `utilization <= 85%`, as [`crate::Study::require`] takes it.
    pub fn require(mut self, requirement: &str) -> Result<Self> {
        self.requirements.push(Requirement::parse(requirement)?);
        Ok(self)
    }

    /// Also moves the price of each slice that is in use. Otherwise slices keep their ratio to the whole card.
    pub fn with_slice_prices(self) -> Self {
        Self { moves_slice_prices: true, ..self }
    }

    /// Gives each rate card that is tried the cheapest nodes in service that meet the targets.
    pub fn with_sizing(self) -> Self {
        Self { sizes_fleet: true, ..self }
    }
}
