//! What a scenario says of prices and behaviour as a whole, and its variants at other prices.

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::terms::{Reserve, Response};
use super::{Scenario, ScenarioFile, Tariff};
use crate::units::Quantity;

impl ScenarioFile {
    /// Whether no tenant pays for card-hours, so that they need no price.
    pub(crate) fn sells_only_tokens(&self) -> bool {
        let mut jobs = self.training.values().chain(self.agents.values());
        let mut by_the_card = self.inference.values().filter(|service| service.price.is_none());
        self.inference.values().any(|service| service.price.is_some())
            && jobs.all(|tenant| !tenant.billed)
            && by_the_card.all(|service| !service.billed)
    }

    /// Whether card-hours can earn anything but the time held at today's list prices.
    pub(crate) fn has_terms(&self) -> bool {
        let jobs = self.training.values().chain(self.agents.values()).map(|tenant| tenant.shared());
        let mut tenants = jobs
            .chain(self.inference.values().filter(|service| service.price.is_none()).map(|service| service.shared()));
        self.market.is_some()
            || !self.sells_only_tokens()
                && tenants.any(|shared| {
                    let takes_spot = shared.response.as_ref().is_some_and(|response| response.spot_tariff.is_some());
                    shared.tariff.is_some() || shared.reserve.is_some() || !shared.billed || takes_spot
                })
    }
}

impl Scenario {
    /// Whether any tenant's demand depends on the level of prices.
    pub(crate) fn answers_price(&self) -> bool {
        self.tenants().any(|entry| {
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
        for (table, values) in tenants.chain([("market".to_owned(), json!(self.file.market))]) {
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

    /// The largest factor on list prices that the market bears, if any pool has both prices.
    pub(crate) fn market_scale(&self) -> Option<f64> {
        let premium = self.file.market.as_ref().map_or(0.0, |market| market.tolerated_premium.0);
        let scales = self.file.pools.values().filter_map(|pool| {
            Some(pool.market_price_per_card_hour?.0 * (1.0 + premium) / pool.price_per_card_hour?.0)
        });
        scales.filter(|scale| scale.is_finite()).reduce(f64::min)
    }

    /// With every list price multiplied. Like the next, it is for running, and [`Self::with`] would undo it.
    pub(crate) fn at_price_scale(&self, scale: f64) -> Self {
        let mut scaled = self.clone();
        for pool in scaled.file.pools.values_mut() {
            pool.price_per_card_hour
                .iter_mut()
                .chain(pool.price_per_slice_hour.values_mut())
                .for_each(|price| price.0 *= scale);
        }
        scaled
            .file
            .inference
            .values_mut()
            .filter_map(|service| service.price.as_mut())
            .for_each(|price| price.scale(scale));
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
            let sla =
                if own.sla.is_empty() { find(dropped.as_ref().map(|reserve| &reserve.tariff)).sla } else { own.sla };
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
