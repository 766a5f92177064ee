//! Warnings about tariffs and behaviour: what is assumed, and what is written but can have no effect.

use indexmap::IndexMap;

use crate::analysis::run::paths::look_up;
use crate::analysis::{RunResult, Warning, WarningKind};
use crate::scenario::Scenario;
use crate::scenario::compiled::{SimInput, TenantInput, Work};
use crate::text::{in_words, listed};
use crate::units::Share;

/// The share of a tenant's demand that competitors must take for a warning.
const NOTABLE_LOSS: f64 = 0.05;

/// The keys that have no effect in any of these variants, each once. They explain why variants do not differ.
///
/// A key that works in some variant is no mistake, such as a tariff that only one of them uses. Its warning is taken
/// from the other variants too.
pub(crate) fn keys_without_effect(mut runs: Vec<&mut RunResult>) -> Vec<Warning> {
    let found =
        runs.iter().flat_map(|run| &run.warnings).filter_map(|warning| Some((warning.key.clone()?, warning.clone())));
    let mut without_effect: IndexMap<String, Warning> = found.collect();
    for run in runs.iter() {
        if without_effect.is_empty() {
            break;
        }
        let scenario = serde_json::json!(run.scenario);
        let is_warned_of = |key: &String| run.warnings.iter().any(|warning| warning.key.as_ref() == Some(key));
        without_effect.retain(|key, _| is_warned_of(key) || look_up(&scenario, key).is_none());
    }
    for run in &mut runs {
        run.warnings.retain(|warning| warning.key.as_ref().is_none_or(|key| without_effect.contains_key(key)));
    }
    without_effect.into_values().take(8).collect()
}

/// For any that the results of a run, a comparison or a study rest on.
pub(crate) fn assumed_behaviour<'a>(keys: impl IntoIterator<Item = &'a String>) -> Option<Warning> {
    let kinds = [
        (".response.", "how customers respond to prices"),
        (".reserve.", "how many cards each customer reserves"),
        (".churn.", "when customers leave"),
        ("market.", "how competitors' prices move and draw demand away"),
        ("support.", "how many tickets customers open"),
    ];
    let keys: Vec<&String> = keys.into_iter().collect();
    let assumed = kinds.iter().filter(|(part, _)| keys.iter().any(|key| key.contains(part)));
    let assumed: Vec<String> = assumed.map(|(_, words)| (*words).to_owned()).collect();
    (!assumed.is_empty()).then(|| {
        let message = format!(
            "Assumed, not measured: {}. Try other values with `cardhour study --sensitivity`.",
            in_words(assumed)
        );
        Warning::new(WarningKind::AssumedBehaviour, message)
    })
}

pub(crate) fn no_market_price() -> Warning {
    let message = "A search over prices needs a market price to bound it, or it finds prices that nobody would pay. \
                   Give each pool a `market_price_per_card_hour`.";
    Warning::new(WarningKind::NoMarketPrice, message)
}

pub(super) fn of_terms(scenario: &Scenario, sim_input: &SimInput, warnings: &mut Vec<Warning>) {
    warnings.extend(assumed_behaviour(scenario.assumed_behaviour().keys()));
    warnings.extend(without_effect(scenario, sim_input));
    let mut about_tenants =
        |warning_kind: WarningKind, applies: &dyn Fn(&TenantInput) -> bool, message: &dyn Fn(String) -> String| {
            let names: Vec<&String> =
                sim_input.tenants.iter().filter(|tenant| applies(tenant)).map(|tenant| &tenant.name).collect();
            warnings.extend((!names.is_empty()).then(|| Warning::new(warning_kind, message(listed(names)))));
        };
    about_tenants(
        WarningKind::ReservationsSoldOut,
        &|tenant| tenant.terms.contract.as_ref().is_some_and(|contract| contract.is_rationed),
        &|names| {
            format!("The customers of {names} would reserve more than their pool has, so each gets a part. Add nodes.")
        },
    );
    about_tenants(
        WarningKind::AboveMarket,
        &|tenant| {
            sim_input.share_lost_to_competitors(sim_input.customers[tenant.terms.customers.start].tenant) > NOTABLE_LOSS
        },
        &|names| {
            format!(
                "Prices are so far above the market's that competitors take over {} of the demand of {names}. Check `market.tolerated_premium`.",
                Share(NOTABLE_LOSS)
            )
        },
    );
    let has_tiers = |tenant: &TenantInput| {
        sim_input.accounts[tenant.terms.accounts.clone()]
            .iter()
            .any(|account| sim_input.tariffs[account.tariff].has_tiers())
    };
    let has_sla = |tenant: &TenantInput| sim_input.tariffs[tenant.terms.sla].has_sla();
    // The tiers of drawn demand are scaled to a whole month.
    let is_judged_alone = |tenant: &TenantInput| has_sla(tenant) || (has_tiers(tenant) && tenant.is_played_once());
    about_tenants(
        WarningKind::PartialMonth,
        &|tenant| sim_input.has_partial_month() && is_judged_alone(tenant),
        &|names| {
            format!(
                "The last billing month is short, but counts as a month of its own for the volume tiers and SLAs of {names}. Use a horizon such as \"1mo\"."
            )
        },
    );
    about_tenants(
        WarningKind::SlaWithoutService,
        &|tenant| has_sla(tenant) && matches!(tenant.work, Work::Jobs(_)),
        &|names| {
            format!("An SLA goes by availability, which only a service has, so the jobs of {names} earn no credits.")
        },
    );
}

/// A key with no effect is no error, since a study may vary the key that it depends on.
fn without_effect(scenario: &Scenario, sim_input: &SimInput) -> Vec<Warning> {
    let file = &scenario.file;
    let mut causes = Vec::new();
    let is_named = |name: &String| {
        scenario.tenants().map(|entry| entry.shared()).any(|shared| {
            let spot = shared.response.as_ref().and_then(|response| response.spot_tariff.as_ref());
            shared
                .reserve
                .iter()
                .flat_map(|reserve| reserve.menu())
                .chain(shared.tariff)
                .chain(spot)
                .any(|own| own == name)
        })
    };
    causes.extend(
        file.tariffs
            .keys()
            .filter(|name| !is_named(name))
            .map(|name| (format!("tariffs.{name}"), "no tenant names it")),
    );
    for (entry, tenant) in scenario.tenants().zip(&sim_input.tenants) {
        let shared = entry.shared();
        let mut add = |key: &str, applies: bool, cause| {
            causes.extend(applies.then(|| (format!("{}.{}.{key}", entry.table, entry.name), cause)));
        };
        let is_flexible = shared.response.as_ref().is_some_and(|response| response.flexible.is_some());
        add("response.flexible", is_flexible && tenant.terms.delay.is_none(), "its tariff has no `windows`");
        let rates = shared
            .churn
            .as_ref()
            .map(|churn| [churn.rate, churn.if_refused, churn.if_waiting, churn.if_slowed, churn.if_undercut]);
        add("churn", rates.is_some_and(|rates| rates.iter().all(Option::is_none)), "it has no rate of leaving");
        let reserved =
            sim_input.customers[tenant.terms.customers.clone()].iter().map(|customer| customer.reserved).sum::<u64>();
        add("reserve", reserved > tenant.quota, "it pays for more cards than `quota_cards` lets it use");
    }
    for (name, pool) in file.pools.iter().filter(|(_, pool)| pool.spare_nodes == 0) {
        let failover = pool.failures.as_ref().and_then(|failures| failures.failover);
        causes.extend(failover.map(|_| (format!("pools.{name}.failures.failover"), "the pool has no spares")));
    }
    let premium = file.market.as_ref().filter(|market| {
        market.tolerated_premium.0 > 0.0 && scenario.market_scale().is_none() && !sim_input.market.can_leave_market()
    });
    causes
        .extend(premium.map(|_| ("market.tolerated_premium".to_owned(), "no pool has both a list and a market price")));
    let warning = |(key, cause): (String, &str)| Warning {
        key: Some(key.clone()),
        ..Warning::new(WarningKind::NoEffect, format!("Check {}: {cause}.", listed([key])))
    };
    causes.into_iter().take(10).map(warning).collect()
}
