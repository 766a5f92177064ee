//! The controls that the page lends a file: each stands for several keys, such as every tenant's arrivals.

use indexmap::IndexMap;
use serde::Deserialize;
use toml::Value;

use super::setup::Subject;
use crate::analysis::buy::Purchase;
use crate::analysis::{number_and_unit, with_unit};
use crate::error::Key;
use crate::scenario::{CONTRACTS, Override, Scenario, TenantEntry, TenantKind, parse_value};
use crate::units::{Amount, Count, Rate};

pub(super) const DEMAND: &str = "demand";
pub(super) const GROWTH: &str = "growth";
pub(super) const ELASTICITY: &str = "elasticity";
pub(super) const NIGHT_DISCOUNT: &str = "night_discount";
pub(super) const FLEXIBLE_SHARE: &str = "flexible_share";
pub(super) const RESERVED_DISCOUNT: &str = "reserved_discount";
pub(super) const NIGHT_TARIFF: &str = "night";
pub(super) const RESERVED_TARIFF: &str = "reserved";

/// The number in each lent control that was moved, by its id.
pub(super) type LentValues = IndexMap<String, f64>;

pub(super) fn overrides(subject: &Subject, values: &LentValues) -> Vec<Override> {
    let value = |id: &[&str]| values.get(&Key::of(id).to_string()).copied();
    let scenario = match subject {
        Subject::Fleet(scenario) => scenario,
        Subject::Buyer(purchase) => {
            let scaled =
                |(key, count): (Key, f64)| Some(Override::new(key, (count * value(&[DEMAND])? / 100.0).round()));
            return monthly_counts(purchase).into_iter().filter_map(scaled).collect();
        }
    };
    let mut overrides = Vec::new();
    if let Some(percent) = value(&[NIGHT_DISCOUNT]) {
        overrides.extend(night_tariff(scenario, percent, value(&[FLEXIBLE_SHARE])));
    }
    overrides.extend(value(&[RESERVED_DISCOUNT]).into_iter().flat_map(|percent| reserved_tariff(scenario, percent)));
    for tenant in scenario.tenants() {
        let percents = [value(&[DEMAND]), value(&[DEMAND, tenant.name])].into_iter().flatten();
        if let Some(factor) = percents.map(|percent| percent / 100.0).reduce(|a, b| a * b) {
            overrides.extend(volumes(&tenant).into_iter().filter_map(|(key, volume)| {
                let (number, unit) = number_and_unit(&volume)?;
                Some(Override::new(key, with_unit(number * factor, unit, false)))
            }));
        }
        if let Some(percent) = value(&[GROWTH]).filter(|_| can_grow(&tenant)) {
            overrides.push(Override::new(tenant.key().and("growth"), format!("{percent}%/y")));
        }
        if let Some((elasticity, reference)) = value(&[ELASTICITY]).zip(reference_price(scenario, &tenant)) {
            overrides.extend([reference, Override::new(tenant.key().and("response").and("elasticity"), elasticity)]);
        }
    }
    overrides
}

/// Whether it pays for card-hours, and so could be offered a discount on them.
pub(super) fn pays_by_the_card(tenant: &TenantEntry<'_>) -> bool {
    has_own_demand(tenant)
        && *tenant.shared().billed
        && !matches!(tenant.kind, TenantKind::Service(service) if service.price.is_some())
}

/// A contract is for a fixed block of cards.
fn has_own_demand(tenant: &TenantEntry<'_>) -> bool {
    tenant.table != CONTRACTS
}

/// Whether its demand is drawn from rates, and the file gives it no growth.
pub(super) fn can_grow(tenant: &TenantEntry<'_>) -> bool {
    has_own_demand(tenant) && tenant.trace().is_none() && tenant.shared().growth.is_none()
}

/// Says that a tenant's demand is as written at the file's list price. Nothing, if the tenant states its own response
/// to prices, or if no one list price applies to it.
pub(super) fn reference_price(scenario: &Scenario, tenant: &TenantEntry<'_>) -> Option<Override> {
    let shared = tenant.shared();
    let has_own = shared.response.as_ref().is_some_and(|response| {
        response.elasticity.or(response.reference_price_per_card_hour).is_some() || response.reference_price.is_some()
    });
    if has_own || !*shared.billed || !has_own_demand(tenant) || tenant.trace().is_some() {
        return None;
    }
    let key = tenant.key().and("response");
    let file = &scenario.file;
    if let TenantKind::Service(service) = tenant.kind
        && let Some(price) = file.token_price(service)
    {
        return Some(Override::new(key.and("reference_price"), Value::try_from(price).ok()?));
    }
    let (_, pool) = file.pools.first().filter(|_| file.pools.len() == 1 && shared.speed.is_empty())?;
    Some(Override::new(key.and("reference_price_per_card_hour"), file.card_price(pool).filter(|price| *price > 0.0)?))
}

/// The keys that a buyer's traffic is proportional to, with their values.
pub(super) fn monthly_counts(purchase: &Purchase) -> Vec<(Key, f64)> {
    let traffic = purchase.document.table().get("traffic").and_then(Value::as_table);
    let monthly = traffic.into_iter().flatten().filter(|(name, _)| name.ends_with("_per_month"));
    let counts: Option<Vec<_>> = monthly
        .map(|(name, count)| Some((Key::of(&["traffic", name]), Count::deserialize(count.clone()).ok()?.0)))
        .collect();
    counts.unwrap_or_default()
}

/// The keys that a tenant's demand is proportional to, with their values.
pub(super) fn volumes(tenant: &TenantEntry<'_>) -> Vec<(Key, Value)> {
    let key = tenant.key();
    let rate = |key: Key, rate: Option<Rate>| rate.map(|rate| (key, rate.to_string().into()));
    let replay = |trace: &Option<String>, scale: Option<Amount>| {
        trace.as_ref().map(|_| (key.and("scale"), scale.map_or(1.0, |scale| scale.0).into()))
    };
    let all = match tenant.kind {
        TenantKind::Jobs(tenant) => {
            vec![rate(key.and("arrivals"), tenant.arrivals), replay(&tenant.trace, tenant.scale)]
        }
        TenantKind::Service(service) => {
            let callers = service.callers.iter().flat_map(|(name, caller)| {
                let key = key.and("callers").and(name);
                [rate(key.and("load"), caller.load), rate(key.and("arrivals"), caller.arrivals)]
            });
            [rate(key.and("load"), service.load), replay(&service.trace, service.scale)]
                .into_iter()
                .chain(callers)
                .collect()
        }
    };
    all.into_iter().flatten().collect()
}

fn night_tariff(scenario: &Scenario, percent: f64, flexible_percent: Option<f64>) -> Vec<Override> {
    let windows = parse_value(&format!("[{{ from = '22:00', to = '06:00', discount = '{percent}%' }}]"));
    let mut overrides = vec![Override::new(Key::of(&["tariffs", NIGHT_TARIFF, "windows"]), windows)];
    for tenant in scenario.tenants().filter(pays_by_the_card) {
        overrides.push(Override::new(tenant.key().and("tariff"), NIGHT_TARIFF));
        let may_wait = tenant.table == "training" && tenant.shared().response.is_none();
        overrides.extend(flexible_percent.filter(|_| may_wait).map(|percent| {
            let response = parse_value(&format!("{{ flexible = '{percent}%', max_delay = '12h' }}"));
            Override::new(tenant.key().and("response"), response)
        }));
    }
    overrides
}

/// Each customer reserves as many cards as cost it least.
fn reserved_tariff(scenario: &Scenario, percent: f64) -> Vec<Override> {
    let tariff = Override::new(Key::of(&["tariffs", RESERVED_TARIFF, "discount"]), format!("{percent}%"));
    let reserve = parse_value(&format!("{{ tariff = '{RESERVED_TARIFF}', cards = 'best' }}"));
    let tenants = scenario.tenants().filter(pays_by_the_card);
    [tariff]
        .into_iter()
        .chain(tenants.map(|entry| Override::new(entry.key().and("reserve"), reserve.clone())))
        .collect()
}
