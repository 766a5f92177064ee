//! Warnings about tariffs and behaviour: what is assumed, and what is written but can have no effect.

use indexmap::IndexMap;

use super::ASSUMED_BEHAVIOUR;
use crate::plan::{Plan, Tenant, Work};
use crate::scenario::Scenario;
use crate::study::paths::look_up;
use crate::study::{RunResult, Warning};
use crate::text::{in_words, listed};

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
        (".response.", "how customers answer prices"),
        (".reserve.", "that each reserves what is best on its forecast"),
        (".churn.", "when they leave"),
        ("market.", "how the market's price moves"),
        ("support.", "how many tickets they open"),
    ];
    let keys: Vec<&String> = keys.into_iter().collect();
    let assumed = kinds.iter().filter(|(part, _)| keys.iter().any(|key| key.contains(part)));
    let assumed: Vec<String> = assumed.map(|(_, words)| (*words).to_owned()).collect();
    (!assumed.is_empty()).then(|| {
        let message = format!(
            "Assumed, not measured: {}. Try other values with `cardhour study --sensitivity`.",
            in_words(assumed)
        );
        Warning::new(ASSUMED_BEHAVIOUR, message)
    })
}

pub(crate) fn no_market_price() -> Warning {
    let message = "A search over prices needs a market price to bound it, or it finds prices that nobody would pay. \
                   Give each pool a `market_price_per_card_hour`.";
    Warning::new("no_market_price", message)
}

pub(super) fn of_terms(scenario: &Scenario, plan: &Plan, warnings: &mut Vec<Warning>) {
    warnings.extend(assumed_behaviour(scenario.assumed_behaviour().keys()));
    warnings.extend(without_effect(scenario, plan));
    let mut about_tenants = |code: &str, applies: &dyn Fn(&Tenant) -> bool, message: &dyn Fn(String) -> String| {
        let names: Vec<&String> = plan.tenants.iter().filter(|it| applies(it)).map(|it| &it.name).collect();
        warnings.extend((!names.is_empty()).then(|| Warning::new(code, message(listed(names)))));
    };
    about_tenants("reservations_sold_out", &|it| it.custom.contract.is_some_and(|it| it.is_rationed), &|names| {
        format!("The customers of {names} would reserve more than their pool has, so each gets a part. Add nodes.")
    });
    let has_tiers = |tenant: &Tenant| {
        plan.accounts[tenant.custom.accounts.clone()].iter().any(|account| plan.tariffs[account.tariff].has_tiers())
    };
    let has_sla = |tenant: &Tenant| plan.tariffs[tenant.custom.sla].has_sla();
    // The tiers of drawn demand are scaled to a whole month.
    let is_judged_alone = |tenant: &Tenant| has_sla(tenant) || (has_tiers(tenant) && tenant.is_played_once());
    about_tenants("partial_month", &|tenant| plan.has_partial_month() && is_judged_alone(tenant), &|names| {
        format!(
            "The last billing month is partial, and is judged alone for the tiers and SLAs of {names}. Use a horizon such as \"1mo\"."
        )
    });
    about_tenants("sla_without_service", &|it| has_sla(it) && matches!(it.work, Work::Jobs(_)), &|names| {
        format!("An SLA goes by availability, which only a service has, so the jobs of {names} earn no credits.")
    });
    about_tenants(
        "term_outlasts_window",
        &|it| {
            it.custom.churn.is_some()
                && it.custom.contract.is_some_and(|it| it.remaining.unwrap_or(it.term) >= plan.horizon)
        },
        &|names| {
            format!(
                "No term of {names} ends in the window, so nobody who reserved leaves, there or in the lifetime \
                 figures. Lengthen `run.horizon` to see renewals."
            )
        },
    );
}

/// These are no errors, since a study may vary the key that they depend on.
fn without_effect(scenario: &Scenario, plan: &Plan) -> Vec<Warning> {
    let (file, mut causes) = (&scenario.file, Vec::new());
    let is_named = |name: &String| {
        scenario.tenants().map(|entry| entry.shared()).any(|it| {
            let spot = it.response.as_ref().and_then(|response| response.spot_tariff.as_ref());
            [it.tariff.as_ref(), it.reserve.as_ref().map(|reserve| &reserve.tariff), spot].contains(&Some(name))
        })
    };
    causes.extend(
        file.tariffs
            .keys()
            .filter(|name| !is_named(name))
            .map(|name| (format!("tariffs.{name}"), "no tenant names it")),
    );
    for (entry, tenant) in scenario.tenants().zip(&plan.tenants) {
        let (it, mut add) = (entry.shared(), |key: &str, applies: bool, cause| {
            causes.extend(applies.then(|| (format!("{}.{}.{key}", entry.table, entry.name), cause)));
        });
        let is_flexible = it.response.as_ref().is_some_and(|response| response.flexible.is_some());
        add("response.flexible", is_flexible && tenant.custom.delay.is_none(), "its tariff has no `windows`");
        let rates = it.churn.as_ref().map(|it| [it.rate, it.if_refused, it.if_waiting, it.if_slowed, it.if_undercut]);
        add("churn", rates.is_some_and(|rates| rates.iter().all(Option::is_none)), "it has no rate of leaving");
        let reserved =
            plan.customers[tenant.custom.customers.clone()].iter().map(|customer| customer.reserved).sum::<u64>();
        add("reserve", reserved > tenant.quota, "it pays for more cards than `quota_cards` lets it use");
    }
    for (name, pool) in file.pools.iter().filter(|(_, pool)| pool.spare_nodes == 0) {
        let failover = pool.failures.as_ref().and_then(|failures| failures.failover);
        causes.extend(failover.map(|_| (format!("pools.{name}.failures.failover"), "the pool has no spares")));
    }
    let premium =
        file.market.as_ref().filter(|market| market.tolerated_premium.0 > 0.0 && scenario.market_scale().is_none());
    causes
        .extend(premium.map(|_| ("market.tolerated_premium".to_owned(), "no pool has both a list and a market price")));
    let warning = |(key, cause): (String, &str)| Warning {
        key: Some(key.clone()),
        ..Warning::new("no_effect", format!("Check {}: {cause}.", listed([key])))
    };
    causes.into_iter().take(10).map(warning).collect()
}
