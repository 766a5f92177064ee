//! The prices and discounts that a search can move.

use indexmap::IndexSet;

use super::request::{Limit, PriceSearch};
use crate::error::{Error, Key, Result};
use crate::scenario::compiled::{Account, SimInput};
use crate::scenario::{Override, Scenario, ServiceTenant, Tariff, TenantKind, WHOLE};
use crate::text::nearest;
use crate::units::{Share, cards};

/// With no limit of the user's, a price stays within this factor of today's.
const PRICE_REACH: f64 = 20.0;
const MAX_DISCOUNT: f64 = 0.95;
/// The time that a search takes grows with the square of its levers.
const MAX_LEVERS: usize = 40;

/// One number of a rate card.
pub(super) struct Lever {
    pub(super) key: Key,
    pub(super) is_discount: bool,
    pub(super) today: f64,
    pub(super) least: f64,
    pub(super) most: f64,
    /// Whether the user set the lower end, and the upper.
    pub(super) is_limited: [bool; 2],
    /// The prices that keep their ratio to this one, each with its value today.
    followers: Vec<(Key, f64)>,
}

impl Lever {
    fn price(key: Key, today: f64, followers: Vec<(Key, f64)>) -> Self {
        let [least, most] = [today / PRICE_REACH, today * PRICE_REACH].map(rounded_price);
        Self { key, is_discount: false, today, least, most, is_limited: [false; 2], followers }
    }

    fn discount(table: &Key, today: Share) -> Self {
        let most = MAX_DISCOUNT.max(today.0);
        Self { is_discount: true, least: 0.0, most, ..Self::price(table.and("discount"), today.0, Vec::new()) }
    }

    /// The nearest value that is within the limits and that could be printed on a rate card.
    pub(super) fn allowed(&self, value: f64) -> f64 {
        let rounded = if self.is_discount { (value * 100.0).round() / 100.0 } else { rounded_price(value) };
        rounded.clamp(self.least, self.most)
    }

    /// A price moves by the factor e^`step`, and a discount by `step` itself.
    pub(super) fn moved(&self, value: f64, step: f64) -> f64 {
        if step == 0.0 {
            return value;
        }
        self.allowed(if self.is_discount { value + step } else { value * libm::exp(step) })
    }

    /// How far `value` is from the plainest choice, which is today's price or no discount.
    pub(super) fn distance_from_plain(&self, value: f64) -> f64 {
        if self.is_discount { value } else { libm::log(value / self.today).abs() }
    }

    pub(super) fn overrides(&self, value: f64) -> Vec<Override> {
        if self.is_discount {
            return vec![Override::new(self.key.clone(), format!("{}%", (value * 1e8).round() / 1e6))];
        }
        let follow = |(key, today): &(Key, f64)| {
            Override::new(
                key.clone(),
                if value == self.today { *today } else { rounded_price(today * value / self.today) },
            )
        };
        [Override::new(self.key.clone(), value)].into_iter().chain(self.followers.iter().map(follow)).collect()
    }

    fn apply(&mut self, limit: &Limit) -> Result<()> {
        let is_too_deep = self.is_discount && [limit.least, limit.most].into_iter().flatten().any(|end| end > 1.0);
        if is_too_deep || (!self.is_discount && limit.most == Some(0.0)) {
            let error = Error::new("this limit is out of range").at(self.key.clone());
            return Err(error.help("a discount is at most 100%, and a price is above zero"));
        }
        let least = limit.least.filter(|&least| self.is_discount || least > 0.0);
        self.least = least.unwrap_or(self.least.min(limit.most.unwrap_or(f64::MAX)));
        self.most = limit.most.unwrap_or(self.most.max(self.least));
        self.least = self.least.min(self.most);
        self.is_limited = [least.is_some(), limit.most.is_some()];
        Ok(())
    }
}

/// To three significant figures, or to the cent if that is finer.
fn rounded_price(price: f64) -> f64 {
    let decimals = (2 - libm::log10(price).floor().max(-300.0) as i32).clamp(2, 15) as usize;
    format!("{price:.decimals$}").parse().expect("a number reads back")
}

/// The accounts of tenants that pay for their cards.
pub(super) fn paying_accounts<'a>(scenario: &Scenario, sim_input: &'a SimInput) -> Vec<&'a Account> {
    let pays = |entry: crate::scenario::TenantEntry<'_>| {
        *entry.shared().billed && !matches!(entry.kind, TenantKind::Service(service) if service.price.is_some())
    };
    let pays: Vec<bool> = scenario.tenants().map(pays).collect();
    sim_input.accounts.iter().filter(|account| pays[account.tenant]).collect()
}

/// Every lever of the search, within its limits.
pub(super) fn levers(search: &PriceSearch, sim_input: &SimInput) -> Result<Vec<Lever>> {
    let scenario = &search.scenario;
    let mut levers = card_levers(search, sim_input)?;
    for (name, service) in &scenario.file.inference {
        levers.extend(token_lever(scenario, name, service)?);
    }
    for (name, tariff) in &scenario.file.tariffs {
        levers.extend(discount_levers(scenario, name, tariff));
    }
    for limit in &search.limits {
        let keys: Vec<String> = levers.iter().map(|lever| lever.key.to_string()).collect();
        let Some(lever) = levers.iter_mut().find(|lever| lever.key == limit.key) else {
            let near = nearest(&limit.key.to_string(), keys.iter().map(String::as_str)).unwrap_or_default();
            let remedy =
                format!("the nearest is `{near}`; slice prices move only with --slices, and --set changes other keys");
            return Err(Error::new(format!("the search does not move `{}`", limit.key)).help(remedy));
        };
        lever.apply(limit)?;
    }
    if levers.iter().filter(|lever| lever.least < lever.most).count() > MAX_LEVERS {
        return Err(Error::new(format!("the search is past the limit of {MAX_LEVERS} prices and discounts"))
            .over_limit("hold some where they are, with --limit KEY=VALUE"));
    }
    Ok(levers)
}

fn no_starting_price(scenario: &Scenario, key: Key) -> Error {
    let error = Error::new("the search needs a price above zero to start from").at(key);
    scenario.document.locate(error.help("give today's list price, or a guess"))
}

fn card_levers(search: &PriceSearch, sim_input: &SimInput) -> Result<Vec<Lever>> {
    let file = &search.scenario.file;
    let accounts = paying_accounts(&search.scenario, sim_input);
    let mut levers = Vec::new();
    for (index, (name, pool)) in file.pools.iter().enumerate() {
        let profiles: IndexSet<usize> =
            accounts.iter().filter(|account| account.pool == index).map(|account| account.slice_profile).collect();
        if profiles.is_empty() {
            continue;
        }
        let key = Key::of(&["pools", name, "price_per_card_hour"]);
        let Some(today) = file.card_price(pool).filter(|&price| price > 0.0) else {
            return Err(no_starting_price(&search.scenario, key));
        };
        let slice_key = |profile: &str| {
            let written = pool.price_per_slice_hour.keys().find(|own| own.eq_ignore_ascii_case(profile));
            Key::of(&["pools", name, "price_per_slice_hour", written.map_or(profile, String::as_str)])
        };
        let slices = profiles.into_iter().map(|profile| &sim_input.pools[index].slice_profiles[profile]);
        let slices = slices.filter(|slice| search.moves_slice_prices && slice.name != WHOLE).map(|slice| {
            let price = file.list_price(index, &slice.name, cards(slice.billed())).filter(|&price| price > 0.0);
            Lever::price(slice_key(&slice.name), price.unwrap_or(today * cards(slice.billed())), Vec::new())
        });
        let slices: Vec<Lever> = slices.collect();
        let written =
            pool.price_per_slice_hour.iter().map(|(profile, price)| (slice_key(profile), price.0 * file.price_scale()));
        let followers = written.filter(|(key, _)| slices.iter().all(|slice| slice.key != *key)).collect();
        levers.push(Lever::price(key, today, followers));
        levers.extend(slices);
    }
    Ok(levers)
}

/// A service's token prices move together, since its buyers answer the cost of a whole request.
fn token_lever(scenario: &Scenario, name: &str, service: &ServiceTenant) -> Result<Option<Lever>> {
    let Some(price) = scenario.file.token_price(service) else { return Ok(None) };
    let table = Key::of(&["inference", name, "price"]);
    let prices = [
        ("output_per_million", Some(price.output_per_million)),
        ("input_per_million", Some(price.input_per_million)),
        ("cached_per_million", price.cached_per_million),
    ];
    let mut prices =
        prices.into_iter().filter_map(|(key, price)| Some((table.and(key), price?.0))).filter(|price| price.1 > 0.0);
    let (key, today) = prices.next().ok_or_else(|| no_starting_price(scenario, table.clone()))?;
    Ok(Some(Lever::price(key, today, prices.collect())))
}

/// None, for a tariff that no paying tenant can take.
fn discount_levers(scenario: &Scenario, name: &String, tariff: &Tariff) -> Vec<Lever> {
    let payers = || scenario.tenants().map(|entry| entry.shared()).filter(|shared| *shared.billed);
    let is_reserved = payers().any(|shared| shared.reserve.iter().any(|reserve| reserve.menu().any(|own| own == name)));
    let is_taken = payers().any(|shared| {
        let spot = shared.response.as_ref().and_then(|response| response.spot_tariff.as_ref());
        [shared.tariff.as_ref(), spot].contains(&Some(name))
    });
    if !is_reserved && !is_taken {
        return Vec::new();
    }
    let table = Key::of(&["tariffs", name]);
    let item = |list: &str, index: usize| table.and(list).and(&index.to_string());
    // A discount at all hours on ordinary use would only repeat the list price, unless the file has one already.
    let at_all_hours =
        (is_reserved || tariff.spot || tariff.discount.0 > 0.0).then(|| Lever::discount(&table, tariff.discount));
    let windows = tariff
        .windows
        .iter()
        .enumerate()
        .map(|(index, window)| Lever::discount(&item("windows", index), window.discount));
    let tiers =
        tariff.tiers.iter().enumerate().map(|(index, tier)| Lever::discount(&item("tiers", index), tier.discount));
    at_all_hours.into_iter().chain(windows).chain(tiers).collect()
}
