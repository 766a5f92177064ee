//! What a scenario says of prices and behaviour as a whole, and its variants at other prices.

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::served::TokenPrice;
use super::tariff::{MarketPath, Rates};
use super::terms::{Reserve, Response};
use super::{Pool, Scenario, ScenarioFile, ServiceTenant, Tariff, TenantEntry};
use crate::error::Key;
use crate::units::{Amount, Quantity};

impl ScenarioFile {
    pub(crate) fn price_scale(&self) -> f64 {
        self.business.price_scale.map_or(1.0, |scale| scale.0)
    }

    /// A pool's `price_per_card_hour`, with the scale on all prices.
    pub(crate) fn card_price(&self, pool: &Pool) -> Option<f64> {
        pool.price_per_card_hour.map(|price| price.0 * self.price_scale())
    }

    /// The list price of one slice of a profile that is billed as this share of a card.
    pub(crate) fn list_price(&self, pool: usize, profile: &str, billed_share: f64) -> Option<f64> {
        let pool = &self.pools[pool];
        let own = pool.price_per_slice_hour.iter().find(|(name, _)| name.eq_ignore_ascii_case(profile));
        own.map(|(_, price)| price.0 * self.price_scale()).or(self.card_price(pool).map(|price| price * billed_share))
    }

    /// A service's list prices, if it is billed by the token.
    pub(crate) fn token_price(&self, service: &ServiceTenant) -> Option<TokenPrice> {
        service.price.map(|price| price.times(self.price_scale()))
    }

    /// Whether it says how competitors' prices move, for all cards or for any one.
    pub(crate) fn has_market(&self) -> bool {
        self.market.is_some() || self.pools.values().any(|pool| pool.market.is_some())
    }

    /// Whether no tenant pays for card-hours, so that they need no price.
    pub(crate) fn sells_only_tokens(&self) -> bool {
        let mut jobs = self.training.values().chain(self.agents.values());
        let mut by_the_card = self.inference.values().filter(|service| service.price.is_none());
        self.inference.values().any(|service| service.price.is_some())
            && jobs.all(|tenant| !tenant.billed)
            && by_the_card.all(|service| !service.billed)
            && self.contracts.is_empty()
    }

    /// Whether card-hours can earn anything in the window but the time held at today's list prices.
    pub(crate) fn has_terms(&self) -> bool {
        let jobs = self.training.values().chain(self.agents.values()).map(|tenant| tenant.shared());
        let mut tenants = jobs
            .chain(self.inference.values().filter(|service| service.price.is_none()).map(|service| service.shared()));
        let parts_from_market = self.market.as_ref().is_some_and(|market| market.follow.0 < 1.0);
        self.has_market() && (parts_from_market || self.run.horizon.0 > self.run.billing_month())
            || !self.contracts.is_empty()
            || !self.sells_only_tokens()
                && tenants.any(|shared| {
                    let takes_spot = shared.response.as_ref().is_some_and(|response| response.spot_tariff.is_some());
                    shared.tariff.is_some() || shared.reserve.is_some() || !shared.billed || takes_spot
                })
    }
}

/// The tariff on which a tenant's customers reserve.
pub(crate) struct ReservedOffer {
    pub(crate) tariff: usize,
    pub(crate) terms: Tariff,
    /// What they expect it to cost, over what they would pay on demand in its term.
    pub(crate) expected_rate: f64,
}

impl TenantEntry<'_> {
    /// The tariff on its menu that its customers expect to cost least, and of equals the shortest. A locked price is
    /// worth less to one who expects prices to fall, or who may leave.
    pub(crate) fn reserved_offer(&self, scenario: &Scenario) -> Option<ReservedOffer> {
        let shared = self.shared();
        let market = MarketPath::of(scenario);
        let named = shared.reserve.as_ref()?.pool.as_ref().or(shared.pools.as_ref().and_then(|pools| pools.first()));
        let pool = named.and_then(|name| scenario.file.pools.get_index_of(name)).unwrap_or(0);
        let leaving_per_hour = shared.churn.as_ref().and_then(|churn| churn.rate).map_or(0.0, Quantity::value);
        let offer = |name: &String| {
            let (tariff, terms) = scenario.tariff(Some(name));
            let worth = market.worth_of_term(pool, terms.term.unwrap_or_default().0, leaving_per_hour);
            ReservedOffer { tariff, expected_rate: Rates::new(&terms).by_band[0] / worth, terms }
        };
        let offers = shared.reserve.as_ref()?.menu().map(offer);
        offers.min_by(|a, b| a.expected_rate.total_cmp(&b.expected_rate).then(a.terms.term.cmp(&b.terms.term)))
    }
}

impl Scenario {
    /// Whether any tenant's demand depends on the level of prices.
    pub(crate) fn answers_price(&self) -> bool {
        self.market_scale().is_some()
            || self.tenants().any(|entry| {
                let undercut = entry.shared().churn.as_ref().and_then(|churn| churn.if_undercut);
                entry.shared().response.as_ref().is_some_and(|response| response.elasticity.is_some())
                    || undercut.is_some_and(|rate| rate.value() > 0.0)
            })
    }

    /// Every input on how customers and competitors behave, by its dotted key.
    pub(crate) fn assumed_behaviour(&self) -> IndexMap<String, Value> {
        let tenants = self.tenants().flat_map(|entry| {
            let key = entry.key();
            let shared = entry.shared();
            [
                (key.and("response").to_string(), json!(shared.response)),
                (key.and("churn").to_string(), json!(shared.churn)),
            ]
        });
        let mut all = IndexMap::new();
        let markets = self
            .file
            .pools
            .iter()
            .map(|(name, pool)| (Key::of(&["pools", name, "market"]).to_string(), json!(pool.market)));
        for (table, values) in tenants.chain([("market".to_owned(), json!(self.file.market))]).chain(markets) {
            all.extend(
                values.as_object().into_iter().flatten().map(|(key, value)| (format!("{table}.{key}"), value.clone())),
            );
        }
        let tickets = json!(self.file.support).as_object().cloned().into_iter().flatten();
        let tickets = tickets.filter(|(key, value)| key.starts_with("tickets_") && *value != json!(0.0));
        all.extend(tickets.map(|(key, value)| (format!("support.{key}"), value)));
        for entry in self.tenants() {
            let cards = entry.shared().reserve.as_ref().map(|reserve| json!(reserve.cards)).filter(Value::is_string);
            all.extend(cards.map(|best| (entry.key().and("reserve").and("cards").to_string(), best)));
        }
        all
    }

    /// The largest factor on list prices that is within the tolerated premium, if anything has a market price too.
    pub(crate) fn market_scale(&self) -> Option<f64> {
        let file = &self.file;
        let of_cards =
            file.pools.values().filter_map(|pool| Some(pool.market_price_per_card_hour?.0 / file.card_price(pool)?));
        let of_tokens = file.inference.values().filter_map(|service| {
            Some(service.market_price?.output_per_million.0 / file.token_price(service)?.output_per_million.0)
        });
        let premium = file.market.as_ref().map_or(0.0, |market| market.tolerated_premium.0);
        of_cards
            .chain(of_tokens)
            .map(|scale| scale * (1.0 + premium))
            .filter(|scale| scale.is_finite())
            .reduce(f64::min)
    }

    /// With every list price multiplied. Like the next, it is for running, and [`Self::with`] would undo it.
    pub(crate) fn at_price_scale(&self, scale: f64) -> Self {
        let mut scaled = self.clone();
        scaled.file.business.price_scale = Some(Amount(self.file.price_scale() * scale));
        scaled
    }

    /// With everything sold on demand at list, but for the contracts that exist already. Nothing, if it is so now.
    pub(crate) fn without_discounts(&self) -> Option<Self> {
        let mut plain = self.clone();
        let mut is_changed = false;
        let ScenarioFile { training, agents, inference, tariffs, .. } = &mut plain.file;
        let mut strip = |tariff: &mut Option<String>,
                         reserve: &mut Option<Reserve>,
                         response: &mut Option<Response>| {
            let find =
                |name: Option<&String>| name.and_then(|name| self.file.tariffs.get(name)).cloned().unwrap_or_default();
            let dropped = reserve.take_if(|reserve| reserve.remaining.is_none());
            let own = find(tariff.as_ref());
            is_changed |= response.as_mut().and_then(|response| response.spot_tariff.take()).is_some();
            if dropped.is_none() && !own.has_discount() {
                return;
            }
            let sla = if own.sla.is_empty() {
                find(dropped.as_ref().and_then(|reserve| reserve.menu().next())).sla
            } else {
                own.sla
            };
            let minimum = own.minimum;
            let increment = own.increment;
            // Another tenant's existing contract may be on the original.
            let name = format!("\0{}", tariffs.len());
            tariffs.insert(name.clone(), Tariff { minimum, increment, sla, ..Tariff::default() });
            (*tariff, is_changed) = (Some(name), true);
        };
        for tenant in training.values_mut().chain(agents.values_mut()) {
            strip(&mut tenant.tariff, &mut tenant.reserve, &mut tenant.response);
        }
        inference.values_mut().for_each(|tenant| strip(&mut tenant.tariff, &mut tenant.reserve, &mut tenant.response));
        is_changed.then_some(plain)
    }
}
