//! What customers settle before a run begins: where and how much each reserves, and what that takes off its prices.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use rand::RngExt;

use crate::analysis::runner::parallel;
use crate::engine::demand::{Basis, Stream, forecast};
use crate::error::Result;
use crate::scenario::compiled::{Contract, Customer, PoolOption, SimInput, TenantInput};
use crate::scenario::tariff::{Metering, Rates, Usage};
use crate::scenario::{Scenario, TenantEntry, WHOLE};
use crate::sorting::Sorting;
use crate::units::{CARD, Units, cards};

/// A search meets new prices at every step, so the cache starts afresh at this many forecasts.
const MAX_FORECASTS: usize = 64;

/// By customer. Of threads that want the same forecast, one makes it and the others wait.
type SharedForecast = Arc<OnceLock<Arc<[Usage]>>>;

/// Remembers forecasts, which are slow and which most of a study's points share.
#[derive(Clone, Default)]
pub(in crate::analysis) struct DemandResponse(Arc<Mutex<HashMap<[u8; 32], SharedForecast>>>);

/// One tenant's view of its prices.
struct Buyer<'a> {
    forecasts: &'a DemandResponse,
    scenario: &'a Scenario,
    sim_input: &'a SimInput,
    index: usize,
    tenant: &'a TenantInput,
    entry: TenantEntry<'a>,
    metering: &'a Metering,
    rates: Rates,
}

/// What a tenant's mix of work would pay in one pool, as the window opens.
struct PoolPrices {
    list_per_card_hour: f64,
    /// For a card-hour of work at speed 1.
    list_per_work: f64,
    whole_card: f64,
}

impl DemandResponse {
    /// The `SimInput` with what every customer has settled.
    pub(in crate::analysis) fn sim_input(&self, scenario: &Scenario) -> Result<SimInput> {
        let mut sim_input = SimInput::compile(scenario)?;
        let entries: Vec<TenantEntry<'_>> = scenario.tenants().collect();
        let appraise = |index| Buyer::new(self, scenario, &sim_input, index, entries[index]).appraise();
        let appraised: Vec<Result<Vec<Customer>>> = parallel::map_indices(entries.len(), appraise);
        let customers = appraised.into_iter().collect::<Result<Vec<_>>>()?.concat();
        if customers.iter().any(|customer| customer.price_factor < 1.0 || customer.committed_volume > 0.0) {
            sim_input = SimInput::with_customers(scenario, Some(customers))?;
        } else {
            sim_input.customers = customers;
        }

        let choosers: Vec<usize> = (0..entries.len()).filter(|&index| chooses(&sim_input.tenants[index])).collect();
        let reserve = |&index: &usize| Buyer::new(self, scenario, &sim_input, index, entries[index]).reservations();
        let reservations: Vec<Vec<Units>> = parallel::map(&choosers, reserve);
        let left: Vec<Units> = (0..sim_input.pools.len())
            .map(|pool| {
                let (reserved, in_blocks) = sim_input.reserved_in(pool, 0);
                sim_input.pools[pool].in_service_at(0).saturating_sub(reserved + in_blocks)
            })
            .collect();
        for (index, reservations) in choosers.into_iter().zip(reservations) {
            let customers = &mut sim_input.customers[sim_input.tenants[index].terms.customers.clone()];
            customers.iter_mut().zip(reservations).for_each(|(customer, cards)| customer.reserved = cards);
        }
        left.into_iter().enumerate().for_each(|(pool, left)| ration(&mut sim_input, pool, left));
        Ok(sim_input)
    }
}

fn chooses(tenant: &TenantInput) -> bool {
    tenant.terms.contract.as_ref().is_some_and(|contract| contract.is_chosen)
}

impl<'a> Buyer<'a> {
    fn new(
        forecasts: &'a DemandResponse,
        scenario: &'a Scenario,
        sim_input: &'a SimInput,
        index: usize,
        entry: TenantEntry<'a>,
    ) -> Self {
        let tenant = &sim_input.tenants[index];
        let rates = Rates::new(&scenario.tariff(entry.shared().tariff.as_deref()).1);
        Self {
            forecasts,
            scenario,
            sim_input,
            index,
            tenant,
            entry,
            metering: &sim_input.tariffs[tenant.terms.tariff],
            rates,
        }
    }

    /// The tenant's customers, each with its pool and with what its terms take off its prices.
    fn appraise(&self) -> Result<Vec<Customer>> {
        let mut customers = self.sim_input.customers_of(self.index).to_vec();
        if let Some(contract) = &self.tenant.terms.contract {
            for (customer, rates) in customers.iter_mut().zip(self.felt_reserved_rates(contract)) {
                let pools = contract.pools.iter().zip(rates);
                customer.reserved_pool = pools.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(&pool, _)| pool);
            }
        }
        let answers_price = self.sim_input.price_answer_of(self.index).is_some();
        let is_undercut = self.tenant.terms.churn.is_some_and(|churn| churn.if_undercut > 0.0);
        if answers_price || is_undercut {
            self.count_tiers(&mut customers);
            self.count_reservations(&mut customers);
        }
        if is_undercut {
            let over_market = self.over_market()?;
            customers.iter_mut().for_each(|customer| customer.price_ratio = over_market * customer.price_factor);
        }
        Ok(customers)
    }

    fn count_tiers(&self, customers: &mut [Customer]) {
        // The pool must not depend on prices, or the volume would jump where the cheapest pool changes.
        let Some(pool) = self.options().map(|(option, _)| option.pool).min().filter(|_| self.metering.has_tiers())
        else {
            return;
        };
        let untiered = Rates { by_tier: vec![1.0; self.rates.by_tier.len()], ..self.rates.clone() };
        let usages = self.forecast(Basis::AsWritten, &vec![pool; customers.len()]);
        for (customer, usage) in customers.iter_mut().zip(&*usages) {
            let [with, without] = [&self.rates, &untiered].map(|rates| usage.bills(&[0], 0.0, self.metering, rates)[0]);
            customer.price_factor *= share_of_bill(with, without);
        }
    }

    /// A reservation belongs to a customer's whole month, so it lowers the price of all its work by the share that it
    /// is expected to take off the bill. An existing contract counts at its tariff's price, since its own is sunk.
    fn count_reservations(&self, customers: &mut [Customer]) {
        let Some(contract) = &self.tenant.terms.contract else { return };
        let mut least_shares = vec![1.0_f64; customers.len()];
        let rates = self.reserved_rates(contract, &vec![1.0; contract.pools.len()]);
        for (&pool, rate) in contract.pools.iter().zip(rates) {
            if rate >= 1.0 && contract.remaining.is_none() && !self.metering.rounds() {
                continue;
            }
            let usages = self.forecast(Basis::AsWritten, &vec![pool; customers.len()]);
            for ((customer, usage), least_share) in customers.iter_mut().zip(&*usages).zip(&mut least_shares) {
                let best = contract.is_chosen.then(|| usage.best_reservation(rate, self.metering, &self.rates));
                let bills = usage.bills(&[0, best.unwrap_or(customer.reserved)], rate, self.metering, &self.rates);
                *least_share = least_share.min(share_of_bill(bills[1], bills[0]));
                if contract.remaining.is_some() {
                    customer.committed_volume = usage.share_within(customer.reserved);
                }
            }
        }
        customers.iter_mut().zip(least_shares).for_each(|(customer, share)| customer.price_factor *= share);
    }

    /// By customer: the cards that give it the least expected bill, at the volume that it has at the opening prices.
    fn reservations(&self) -> Vec<Units> {
        let Some(contract) = &self.tenant.terms.contract else { return Vec::new() };
        let customers = self.sim_input.customers_of(self.index);
        let pools: Vec<usize> = customers.iter().filter_map(|customer| customer.reserved_pool).collect();
        let least = |rates: Vec<f64>| rates.into_iter().fold(f64::INFINITY, f64::min);
        let rates: Vec<f64> = self.felt_reserved_rates(contract).into_iter().map(least).collect();
        if rates.iter().all(|&rate| rate >= 1.0) && !self.metering.rounds() {
            return vec![0; customers.len()];
        }
        let basis = if self.tenant.terms.shopping.is_some() { Basis::AtOpeningPrices } else { Basis::AsWritten };
        let usages = self.forecast(basis, &pools);
        usages.iter().zip(rates).map(|(usage, rate)| usage.best_reservation(rate, self.metering, &self.rates)).collect()
    }

    /// By customer: [`Self::reserved_rates`], with its own taste for each pool.
    fn felt_reserved_rates(&self, contract: &Contract) -> Vec<Vec<f64>> {
        let indifference = self.tenant.terms.shopping.as_ref().map_or(0.0, |shopping| shopping.indifference);
        let customers = self.tenant.terms.customers.len();
        if indifference == 0.0 {
            return vec![self.reserved_rates(contract, &vec![1.0; contract.pools.len()]); customers];
        }
        let tastes = Stream::of_replication(0, 0).named("tastes").named(&self.tenant.name);
        let by_pool: Vec<Stream> =
            contract.pools.iter().map(|&pool| tastes.named(&self.sim_input.pools[pool].name)).collect();
        let rates = |customer: i64| {
            let taste = |stream: &Stream| 1.0 + indifference * stream.at(customer).random::<f64>();
            self.reserved_rates(contract, &by_pool.iter().map(taste).collect::<Vec<_>>())
        };
        (0..customers as i64).map(rates).collect()
    }

    /// For each of the contract's pools: what a reserved card is expected to cost, over what the same work would cost on
    /// demand. A customer feels each pool's prices to be higher by its one of `tastes`.
    fn reserved_rates(&self, contract: &Contract, tastes: &[f64]) -> Vec<f64> {
        let expected_rate = self.entry.reserved_offer(self.scenario).map_or(1.0, |offer| offer.expected_rate);
        let taste_for =
            |pool: usize| contract.pools.iter().position(|&own| own == pool).map_or(1.0, |place| tastes[place]);
        let felt_price = |pool: usize| Some(self.prices_in(pool)?.list_per_work * taste_for(pool));
        let compares_pools = self.entry.shared().response.is_some();
        let cheapest =
            (0..self.sim_input.pools.len()).filter(|_| compares_pools).filter_map(felt_price).reduce(f64::min);
        let rate = |&pool: &usize| {
            let Some(prices) = self.prices_in(pool).filter(|prices| prices.list_per_card_hour > 0.0) else {
                return expected_rate;
            };
            let over_cheapest = felt_price(pool).zip(cheapest).map_or(1.0, |(own, cheapest)| own / cheapest);
            let rate = expected_rate * prices.whole_card / prices.list_per_card_hour * over_cheapest;
            // Rounding keeps prices that differ only in scale from giving different reservations.
            (rate.min(1e3) * 1e12).round() / 1e12
        };
        contract.pools.iter().map(rate).collect()
    }

    /// Each pool that each kind of the tenant's work can use, with the slices of that work that are wanted at speed 1.
    fn options(&self) -> impl Iterator<Item = (&'a PoolOption, f64)> {
        self.sim_input.originals_of(self.index).flat_map(|job_class| {
            let slices = job_class.mean_held.max(1e-12) * f64::from(job_class.count);
            job_class.regular_pool_options().map(move |option| (option, slices))
        })
    }

    /// Nothing, if the pool has no price or none of the tenant's work can run there.
    fn prices_in(&self, pool: usize) -> Option<PoolPrices> {
        let [mut bill, mut card_hours, mut work] = [0.0; 3];
        for (option, slices) in self.options().filter(|(option, _)| option.pool == pool) {
            let profile = self.sim_input.slice_profile(&self.sim_input.accounts[option.account]);
            bill += slices / option.speed * self.sim_input.list_price(self.scenario, option)?;
            card_hours += slices / option.speed * cards(profile.billed());
            work += slices;
        }
        let whole_card = self.scenario.file.list_price(pool, WHOLE, 1.0).filter(|_| work > 0.0)?;
        Some(PoolPrices { list_per_card_hour: bill / card_hours, list_per_work: bill / work, whole_card })
    }

    /// What the tenant's tariff charges over the market's price, in the pool that it tries first.
    fn over_market(&self) -> Result<f64> {
        let reserved_pool = self.tenant.terms.contract.as_ref().map(|contract| contract.pools[0]);
        let pool = reserved_pool.or_else(|| Some(self.options().next()?.0.pool));
        let over_market = pool.and_then(|pool| {
            Some(
                self.prices_in(pool)?.list_per_card_hour / self.scenario.file.pools[pool].market_price_per_card_hour?.0,
            )
        });
        let rate = if *self.entry.shared().billed { self.metering.week.mean_rate(&self.rates.by_band) } else { 0.0 };
        over_market.map(|ratio| ratio * rate).ok_or_else(|| {
            let error = self.entry.key().and("churn").fault("if_undercut", "there are no two prices to compare");
            let remedy = "give its pool a `price_per_card_hour` and a `market_price_per_card_hour`";
            self.scenario.document.locate(error.help(remedy))
        })
    }

    /// By customer, if each ran all its work in its one of `pools`.
    fn forecast(&self, basis: Basis, pools: &[usize]) -> Arc<[Usage]> {
        let Self { sim_input, tenant, .. } = self;
        let customers = sim_input.customers_of(self.index);
        let mut options: Vec<_> = self
            .options()
            .map(|(option, _)| (option.pool, option.gang.billed(), option.speed, option.checkpoints))
            .collect();
        options.sort_on(|option| option.0);
        let shares: Vec<f64> = customers.iter().map(|customer| customer.share).collect();
        let demand = (&tenant.name, &tenant.work, &tenant.pattern, shares, options, pools);
        let answer = (basis == Basis::AtOpeningPrices).then_some((&tenant.terms, customers));
        let terms = (self.metering, &self.rates.by_band, sim_input.warmup, sim_input.horizon);
        let key = crate::fingerprint::fingerprint(&(demand, answer, terms));
        let shared = {
            let mut known = self.forecasts.0.lock().expect("nothing panics under this lock");
            if known.len() >= MAX_FORECASTS.max(4 * sim_input.tenants.len()) {
                known.clear();
            }
            Arc::clone(known.entry(key).or_default())
        };
        Arc::clone(shared.get_or_init(|| forecast(sim_input, self.index, basis, pools, &self.rates).into()))
    }
}

/// One bill over another that is no smaller, or 1 where there is nothing to pay.
fn share_of_bill(lower: f64, higher: f64) -> f64 {
    if higher > 0.0 { (lower / higher).min(1.0) } else { 1.0 }
}

/// Cuts the reservations that customers chose in `pool`, in proportion, to the whole cards that are `left` there.
fn ration(sim_input: &mut SimInput, pool: usize, left: Units) {
    let is_chosen_there = |customer: &Customer| {
        customer.reserved > 0 && customer.reserved_pool == Some(pool) && chooses(&sim_input.tenants[customer.tenant])
    };
    let mut customers: Vec<usize> =
        (0..sim_input.customers.len()).filter(|&customer| is_chosen_there(&sim_input.customers[customer])).collect();
    let wanted: Units = customers.iter().map(|&customer| sim_input.customers[customer].reserved).sum();
    if wanted <= left {
        return;
    }
    // Rounding to whole cards goes by this order, which must not be the file's.
    customers.sort_on(|&customer| sim_input.tenants[sim_input.customers[customer].tenant].name.as_str());
    let granted = |asked: Units| (u128::from(asked) * u128::from(left) / u128::from(wanted)) as Units / CARD * CARD;
    let mut asked = 0;
    for customer in customers {
        let customer = &mut sim_input.customers[customer];
        asked += customer.reserved;
        customer.reserved = granted(asked) - granted(asked - customer.reserved);
        sim_input.tenants[customer.tenant].terms.contract.iter_mut().for_each(|contract| contract.is_rationed = true);
    }
}
