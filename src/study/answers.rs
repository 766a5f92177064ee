//! How tenants answer prices before a run begins: what each customer reserves, and how much it buys.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::demand::{expected_route, forecast};
use crate::error::Result;
use crate::plan::Plan;
use crate::scenario::{Scenario, TenantEntry, WHOLE};
use crate::tariff::Rates;
use crate::units::{CARD, ReservedCards, Units, cards};

/// What one customer decides on its forecast.
#[derive(Clone, Copy)]
struct Choice {
    reserved: Units,
    card_hours: f64,
    /// In card-hours at list.
    bill: f64,
}

type Choices = Arc<[Choice]>;
/// Of threads that want the same forecast, one makes it and the others wait.
type Forecast = Arc<OnceLock<Choices>>;

/// Remembers forecasts, which are slow and which most of a study's points share.
#[derive(Clone, Default)]
pub(super) struct Answers(Arc<Mutex<HashMap<[u8; 32], Forecast>>>);

/// A tenant's prices for a card-hour of its own mix of work, as the window opens.
struct Prices {
    list: Option<f64>,
    market: Option<f64>,
    /// The card-hours that it is billed for each that it needs, as its profiles fit.
    misfit: f64,
}

impl Answers {
    /// The plan with every tenant's answer in it.
    pub(super) fn plan(&self, scenario: &Scenario) -> Result<Plan> {
        let mut plan = Plan::compile(scenario)?;
        let entries: Vec<TenantEntry<'_>> = scenario.tenants().collect();
        if entries.iter().any(|entry| entry.elasticity() > 0.0) {
            let volume = |tenant| self.volume(scenario, &plan, tenant, entries[tenant]);
            let volumes: Vec<Result<f64>> = (0..entries.len()).into_par_iter().map(volume).collect();
            plan = Plan::at_volumes(scenario, &volumes.into_iter().collect::<Result<Vec<_>>>()?)?;
        }
        let is_undercut = |tenant: usize| plan.tenants[tenant].custom.churn.is_some_and(|it| it.if_undercut > 0.0);
        let deciding: Vec<usize> = (0..entries.len()).filter(|&it| chooses(entries[it]) || is_undercut(it)).collect();
        let decide = |&tenant: &usize| {
            let ratio = is_undercut(tenant).then(|| list_over_market(scenario, &plan, tenant, entries[tenant]));
            Ok((self.choices(scenario, &plan, tenant, entries[tenant]), ratio.transpose()?.unwrap_or(0.0)))
        };
        let decided: Vec<Result<_>> = deciding.par_iter().map(decide).collect();
        let left: Vec<Units> =
            (0..plan.pools.len()).map(|it| plan.pools[it].in_service().saturating_sub(plan.reserved_in(it))).collect();
        for (tenant, decided) in deciding.into_iter().zip(decided) {
            let (choices, ratio) = decided?;
            for (customer, choice) in plan.tenants[tenant].custom.customers.clone().zip(&*choices) {
                let rate = if choice.card_hours > 0.0 { choice.bill / choice.card_hours } else { 1.0 };
                (plan.customers[customer].reserved, plan.customers[customer].price_ratio) =
                    (choice.reserved, ratio * rate);
            }
        }
        left.into_iter().enumerate().for_each(|(pool, left)| ration(&mut plan, &entries, pool, left));
        Ok(plan)
    }

    fn volume(&self, scenario: &Scenario, plan: &Plan, tenant: usize, entry: TenantEntry<'_>) -> Result<f64> {
        let reference = entry.shared().response.as_ref().and_then(|it| it.reference_price_per_card_hour);
        let Some(reference) = reference.filter(|_| entry.elasticity() > 0.0) else { return Ok(1.0) };
        let fault = |cause: &str, remedy: &str| {
            scenario.document.locate(entry.key().and("response").fault("elasticity", cause).help(remedy))
        };
        if plan.originals_of(tenant).all(|request| request.routes.is_empty()) {
            return Ok(1.0);
        }
        let prices = Prices::of(scenario, plan, tenant);
        let list = prices
            .list
            .ok_or_else(|| fault("there is no price for demand to answer", "give its pool a `price_per_card_hour`"))?;
        let choices = self.choices(scenario, plan, tenant, entry);
        let (bill, card_hours) = choices.iter().fold((0.0, 0.0), |sum, it| (sum.0 + it.bill, sum.1 + it.card_hours));
        let price = list * prices.misfit * if card_hours > 0.0 { bill / card_hours } else { 1.0 };
        let volume = libm::pow(price / reference.0, -entry.elasticity());
        let remedy = "check `reference_price_per_card_hour` against the list price and the discounts";
        if volume <= 1e6 {
            Ok(volume)
        } else {
            Err(fault("demand would grow over a millionfold at this price", remedy))
        }
    }

    fn choices(&self, scenario: &Scenario, plan: &Plan, tenant: usize, entry: TenantEntry<'_>) -> Choices {
        let (own, customers) = (&plan.tenants[tenant], plan.customers_of(tenant));
        let (metering, rates) =
            (&plan.tariffs[own.custom.tariff], Rates::new(&scenario.tariff(entry.shared().tariff.as_deref()).1));
        if metering.is_flat() && own.custom.contract.is_none() {
            let bill = metering.week.mean_rate(&rates.by_band);
            return vec![Choice { reserved: 0, card_hours: 1.0, bill }; customers.len()].into();
        }
        let rate = reserved_rate(scenario, plan, tenant, entry);
        // A locked price is worth less to one who expects prices to fall.
        let expected = own.custom.contract.map_or(1.0, |contract| plan.market.mean_list_level(contract.term));
        let routes = plan
            .originals_of(tenant)
            .map(|it| expected_route(plan, it).map(|it| (it.shape.billed(), it.speed, it.checkpoints)));
        let inputs = (&own.name, &own.work, &own.pattern, &own.custom.delay, customers, routes.collect::<Vec<_>>());
        let terms = (metering, &rates, expected, chooses(entry), plan.warmup, plan.horizon);
        let key = Sha256::digest(format!("{inputs:?}{terms:?}{rate}")).into();
        let known = Arc::clone(self.0.lock().expect("nothing panics under this lock").entry(key).or_default());
        Arc::clone(known.get_or_init(|| {
            let choice = |(usage, customer): (crate::tariff::Usage, &crate::plan::Customer)| {
                let best = chooses(entry).then(|| usage.best_reservation(rate / expected, metering, &rates));
                let reserved = best.unwrap_or(customer.reserved);
                Choice {
                    reserved,
                    card_hours: usage.card_hours(),
                    bill: usage.bills(&[reserved], rate, metering, &rates)[0],
                }
            };
            forecast(plan, tenant, &rates).into_iter().zip(customers).map(choice).collect()
        }))
    }
}

impl Prices {
    fn of(scenario: &Scenario, plan: &Plan, tenant: usize) -> Self {
        let mix = || {
            plan.originals_of(tenant).filter_map(|request| {
                let route = expected_route(plan, request)?;
                Some((request, route, request.mean_held.max(1e-12) / route.speed))
            })
        };
        let all: f64 = mix().map(|(_, route, held)| held * cards(route.shape.billed())).sum();
        let list = mix().map(|(it, route, held)| Some(held * f64::from(it.count) * plan.list_price(scenario, route)?));
        let market = mix().map(|(_, route, held)| {
            Some(held * cards(route.shape.billed()) * scenario.file.pools[route.pool].market_price_per_card_hour?.0)
        });
        let mean = |sum: Option<f64>| sum.map(|sum| sum / all).filter(|price| price.is_finite());
        let needed = mix().map(|(it, route, held)| {
            let fit = plan.accounts[route.account].fit;
            held * f64::from(it.count) * cards(fit.needed()) * cards(fit.speed)
        });
        let has_need = mix().any(|(request, ..)| request.need.is_some());
        Self {
            list: mean(list.sum()),
            market: mean(market.sum()),
            misfit: if has_need { all / needed.sum::<f64>() } else { 1.0 },
        }
    }
}

fn chooses(entry: TenantEntry<'_>) -> bool {
    entry.shared().reserve.as_ref().is_some_and(|reserve| reserve.cards == ReservedCards::Best)
}

/// What a reserved card costs, over the list price of a card of the tenant's work.
fn reserved_rate(scenario: &Scenario, plan: &Plan, tenant: usize, entry: TenantEntry<'_>) -> f64 {
    let Some((reserve, contract)) = entry.shared().reserve.as_ref().zip(plan.tenants[tenant].custom.contract) else {
        return 0.0;
    };
    let rate = Rates::new(&scenario.tariff(Some(&reserve.tariff)).1).by_band[0];
    // An existing contract's own price is sunk: demand answers what is on offer today.
    let price = scenario.file.pools[contract.pool].list_price(WHOLE, 1.0).map(|whole| whole * rate);
    let list = Prices::of(scenario, plan, tenant).list.filter(|&list| list > 0.0);
    // Rounding lets prices that differ only in scale share a forecast.
    price.zip(list).map_or(rate, |(price, list)| (price / list * 1e12).round() / 1e12)
}

fn list_over_market(scenario: &Scenario, plan: &Plan, tenant: usize, entry: TenantEntry<'_>) -> Result<f64> {
    let prices = Prices::of(scenario, plan, tenant);
    let ratio = prices.list.zip(prices.market).map(|(list, market)| list / market);
    ratio.map(|ratio| if *entry.shared().billed { ratio } else { 0.0 }).ok_or_else(|| {
        let error = entry.key().and("churn").fault("if_undercut", "there are no two prices to compare");
        scenario.document.locate(error.help("give its pool a `price_per_card_hour` and a `market_price_per_card_hour`"))
    })
}

/// Cuts the reservations that customers chose in `pool`, in proportion, to the whole cards that are `left` there.
fn ration(plan: &mut Plan, entries: &[TenantEntry<'_>], pool: usize, left: Units) {
    let is_there =
        |&it: &usize| chooses(entries[it]) && plan.tenants[it].custom.contract.is_some_and(|it| it.pool == pool);
    let mut tenants: Vec<usize> = (0..entries.len()).filter(is_there).collect();
    // Rounding to whole cards goes by this order, which must not be the file's.
    tenants.sort_by_key(|&tenant| entries[tenant].name);
    let wanted: Units = tenants.iter().flat_map(|&it| plan.customers_of(it)).map(|it| it.reserved).sum();
    if wanted <= left {
        return;
    }
    let granted = |asked: Units| (u128::from(asked) * u128::from(left) / u128::from(wanted)) as Units / CARD * CARD;
    let mut asked = 0;
    for tenant in tenants {
        let custom = &mut plan.tenants[tenant].custom;
        custom.contract.iter_mut().for_each(|contract| contract.is_rationed = true);
        for customer in &mut plan.customers[custom.customers.clone()] {
            asked += customer.reserved;
            customer.reserved = granted(asked) - granted(asked - customer.reserved);
        }
    }
}
