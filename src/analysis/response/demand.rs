//! How tenants answer prices before a run begins: what each customer reserves, and how much it buys.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use crate::analysis::runner::parallel;
use crate::engine::demand::{expected_option, forecast};
use crate::error::Result;
use crate::scenario::compiled::SimInput;
use crate::scenario::tariff::Rates;
use crate::scenario::{Scenario, TenantEntry, WHOLE};
use crate::sorting::Sorting;
use crate::units::{CARD, ReservedCards, Units, cards};

/// What one customer decides on its forecast.
#[derive(Clone, Copy)]
struct ReservationChoice {
    reserved: Units,
    card_hours: f64,
    /// In card-hours at list.
    bill: f64,
}

type Choices = Arc<[ReservationChoice]>;
/// Of threads that want the same forecast, one makes it and the others wait.
type Forecast = Arc<OnceLock<Choices>>;

/// Remembers forecasts, which are slow and which most of a study's points share.
#[derive(Clone, Default)]
pub(in crate::analysis) struct DemandResponse(Arc<Mutex<HashMap<[u8; 32], Forecast>>>);

/// A tenant's prices for a card-hour of its own mix of work, as the window opens.
struct Prices {
    list: Option<f64>,
    market: Option<f64>,
    /// The card-hours that it is billed for each that it needs, as its profiles fit.
    misfit: f64,
}

impl DemandResponse {
    /// The `SimInput` with every tenant's answer in it.
    pub(in crate::analysis) fn sim_input(&self, scenario: &Scenario) -> Result<SimInput> {
        let mut sim_input = SimInput::compile(scenario)?;
        let entries: Vec<TenantEntry<'_>> = scenario.tenants().collect();
        if entries.iter().any(|entry| entry.elasticity() > 0.0) {
            let volume = |tenant| self.volume(scenario, &sim_input, tenant, entries[tenant]);
            let volumes: Vec<Result<f64>> = parallel::map_indices(entries.len(), volume);
            sim_input = SimInput::at_volumes(scenario, &volumes.into_iter().collect::<Result<Vec<_>>>()?)?;
        }
        let is_undercut =
            |tenant: usize| sim_input.tenants[tenant].terms.churn.is_some_and(|churn| churn.if_undercut > 0.0);
        let deciding: Vec<usize> =
            (0..entries.len()).filter(|&tenant| chooses(entries[tenant]) || is_undercut(tenant)).collect();
        let decide = |&tenant: &usize| {
            let ratio = is_undercut(tenant).then(|| list_over_market(scenario, &sim_input, tenant, entries[tenant]));
            Ok((self.choices(scenario, &sim_input, tenant, entries[tenant]), ratio.transpose()?.unwrap_or(0.0)))
        };
        let decided: Vec<Result<_>> = parallel::map(&deciding, decide);
        let left: Vec<Units> = (0..sim_input.pools.len())
            .map(|pool| sim_input.pools[pool].in_service().saturating_sub(sim_input.reserved_in(pool)))
            .collect();
        for (tenant, decided) in deciding.into_iter().zip(decided) {
            let (choices, ratio) = decided?;
            for (customer, choice) in sim_input.tenants[tenant].terms.customers.clone().zip(&*choices) {
                let rate = if choice.card_hours > 0.0 { choice.bill / choice.card_hours } else { 1.0 };
                (sim_input.customers[customer].reserved, sim_input.customers[customer].price_ratio) =
                    (choice.reserved, ratio * rate);
            }
        }
        left.into_iter().enumerate().for_each(|(pool, left)| ration(&mut sim_input, &entries, pool, left));
        Ok(sim_input)
    }

    fn volume(&self, scenario: &Scenario, sim_input: &SimInput, tenant: usize, entry: TenantEntry<'_>) -> Result<f64> {
        let reference = entry.shared().response.as_ref().and_then(|response| response.reference_price_per_card_hour);
        let Some(reference) = reference.filter(|_| entry.elasticity() > 0.0) else { return Ok(1.0) };
        let fault = |cause: &str, remedy: &str| {
            scenario.document.locate(entry.key().and("response").fault("elasticity", cause).help(remedy))
        };
        if sim_input.originals_of(tenant).all(|job_class| job_class.pool_options.is_empty()) {
            return Ok(1.0);
        }
        let prices = Prices::of(scenario, sim_input, tenant);
        let list = prices
            .list
            .ok_or_else(|| fault("there is no price for demand to answer", "give its pool a `price_per_card_hour`"))?;
        let choices = self.choices(scenario, sim_input, tenant, entry);
        let (bill, card_hours) =
            choices.iter().fold((0.0, 0.0), |sum, choice| (sum.0 + choice.bill, sum.1 + choice.card_hours));
        let price = list * prices.misfit * if card_hours > 0.0 { bill / card_hours } else { 1.0 };
        let volume = libm::pow(price / reference.0, -entry.elasticity());
        let remedy = "check `reference_price_per_card_hour` against the list price and the discounts";
        if volume <= 1e6 {
            Ok(volume)
        } else {
            Err(fault("demand would grow over a millionfold at this price", remedy))
        }
    }

    fn choices(&self, scenario: &Scenario, sim_input: &SimInput, tenant: usize, entry: TenantEntry<'_>) -> Choices {
        let own = &sim_input.tenants[tenant];
        let customers = sim_input.customers_of(tenant);
        let metering = &sim_input.tariffs[own.terms.tariff];
        let rates = Rates::new(&scenario.tariff(entry.shared().tariff.as_deref()).1);
        if metering.is_flat() && own.terms.contract.is_none() {
            let bill = metering.week.mean_rate(&rates.by_band);
            return vec![ReservationChoice { reserved: 0, card_hours: 1.0, bill }; customers.len()].into();
        }
        let rate = reserved_rate(scenario, sim_input, tenant, entry);
        // A locked price is worth less to one who expects prices to fall.
        let expected = own.terms.contract.map_or(1.0, |contract| sim_input.market.mean_list_level(contract.term));
        let pool_options = sim_input.originals_of(tenant).map(|job_class| {
            expected_option(sim_input, job_class).map(|option| (option.gang.billed(), option.speed, option.checkpoints))
        });
        let inputs =
            (&own.name, &own.work, &own.pattern, &own.terms.delay, customers, pool_options.collect::<Vec<_>>());
        let terms = (metering, &rates, expected, chooses(entry), sim_input.warmup, sim_input.horizon);
        let key = crate::fingerprint::fingerprint(&(&inputs, &terms, rate));
        let known = Arc::clone(self.0.lock().expect("nothing panics under this lock").entry(key).or_default());
        Arc::clone(known.get_or_init(|| {
            let choice = |(usage, customer): (crate::scenario::tariff::Usage, &crate::scenario::compiled::Customer)| {
                let best = chooses(entry).then(|| usage.best_reservation(rate / expected, metering, &rates));
                let reserved = best.unwrap_or(customer.reserved);
                ReservationChoice {
                    reserved,
                    card_hours: usage.card_hours(),
                    bill: usage.bills(&[reserved], rate, metering, &rates)[0],
                }
            };
            forecast(sim_input, tenant, &rates).into_iter().zip(customers).map(choice).collect()
        }))
    }
}

impl Prices {
    fn of(scenario: &Scenario, sim_input: &SimInput, tenant: usize) -> Self {
        let mix = || {
            sim_input.originals_of(tenant).filter_map(|job_class| {
                let option = expected_option(sim_input, job_class)?;
                Some((job_class, option, job_class.mean_held.max(1e-12) / option.speed))
            })
        };
        let all: f64 = mix().map(|(_, option, held)| held * cards(option.gang.billed())).sum();
        let list = mix().map(|(job_class, option, held)| {
            Some(held * f64::from(job_class.count) * sim_input.list_price(scenario, option)?)
        });
        let market = mix().map(|(_, option, held)| {
            Some(held * cards(option.gang.billed()) * scenario.file.pools[option.pool].market_price_per_card_hour?.0)
        });
        let mean = |sum: Option<f64>| sum.map(|sum| sum / all).filter(|price| price.is_finite());
        let needed = mix().map(|(job_class, option, held)| {
            let fit = sim_input.accounts[option.account].fit;
            held * f64::from(job_class.count) * cards(fit.needed()) * cards(fit.speed)
        });
        let has_need = mix().any(|(job_class, ..)| job_class.need.is_some());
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
fn reserved_rate(scenario: &Scenario, sim_input: &SimInput, tenant: usize, entry: TenantEntry<'_>) -> f64 {
    let Some((reserve, contract)) = entry.shared().reserve.as_ref().zip(sim_input.tenants[tenant].terms.contract)
    else {
        return 0.0;
    };
    let rate = Rates::new(&scenario.tariff(Some(&reserve.tariff)).1).by_band[0];
    // An existing contract's own price is sunk: demand answers what is on offer today.
    let price = scenario.file.pools[contract.pool].list_price(WHOLE, 1.0).map(|whole| whole * rate);
    let list = Prices::of(scenario, sim_input, tenant).list.filter(|&list| list > 0.0);
    // Rounding lets prices that differ only in scale share a forecast.
    price.zip(list).map_or(rate, |(price, list)| (price / list * 1e12).round() / 1e12)
}

fn list_over_market(scenario: &Scenario, sim_input: &SimInput, tenant: usize, entry: TenantEntry<'_>) -> Result<f64> {
    let prices = Prices::of(scenario, sim_input, tenant);
    let ratio = prices.list.zip(prices.market).map(|(list, market)| list / market);
    ratio.map(|ratio| if *entry.shared().billed { ratio } else { 0.0 }).ok_or_else(|| {
        let error = entry.key().and("churn").fault("if_undercut", "there are no two prices to compare");
        scenario.document.locate(error.help("give its pool a `price_per_card_hour` and a `market_price_per_card_hour`"))
    })
}

/// Cuts the reservations that customers chose in `pool`, in proportion, to the whole cards that are `left` there.
fn ration(sim_input: &mut SimInput, entries: &[TenantEntry<'_>], pool: usize, left: Units) {
    let is_there = |&tenant: &usize| {
        chooses(entries[tenant])
            && sim_input.tenants[tenant].terms.contract.is_some_and(|contract| contract.pool == pool)
    };
    let mut tenants: Vec<usize> = (0..entries.len()).filter(is_there).collect();
    // Rounding to whole cards goes by this order, which must not be the file's.
    tenants.sort_on(|&tenant| entries[tenant].name);
    let wanted: Units =
        tenants.iter().flat_map(|&tenant| sim_input.customers_of(tenant)).map(|customer| customer.reserved).sum();
    if wanted <= left {
        return;
    }
    let granted = |asked: Units| (u128::from(asked) * u128::from(left) / u128::from(wanted)) as Units / CARD * CARD;
    let mut asked = 0;
    for tenant in tenants {
        let terms = &mut sim_input.tenants[tenant].terms;
        terms.contract.iter_mut().for_each(|contract| contract.is_rationed = true);
        for customer in &mut sim_input.customers[terms.customers.clone()] {
            asked += customer.reserved;
            customer.reserved = granted(asked) - granted(asked - customer.reserved);
        }
    }
}
