//! A tenant's commercial side, compiled: its customers, what they reserve, and how they behave.

use std::ops::Range;

use serde::Serialize;

use super::contracts::{Contract, contract};
use super::shopping::{Shopping, shopping};
use super::{Account, JobClass, JobSource, Jobs, PoolOption, PurchaseOption, SimInput, Work};
use crate::error::Result;
use crate::scenario::tariff::{Delay, Rates, RelativePrice};
use crate::scenario::{Scenario, TenantEntry};
use crate::text::grouped;
use crate::units::{Distribution, Micros, Quantity, Units, units};

pub(super) const MAX_CUSTOMERS: usize = 20_000;

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Customer {
    pub(crate) tenant: usize,
    /// Of its tenant's demand.
    pub(crate) share: f64,
    /// The share of the customers before this one.
    pub(crate) share_before: f64,
    /// The cards that it reserves, before competitors take any of them.
    pub(crate) reserved: Units,
    pub(crate) reserved_pool: Option<usize>,
    /// What its reservation and its volume tiers are expected to multiply its bill by.
    pub(crate) price_factor: f64,
    /// The share of its demand as written that an existing contract has paid for, and that no price can drive away.
    pub(crate) committed_volume: f64,
    /// What it pays as the window opens, over the market's price. Zero unless that could drive it out.
    pub(crate) price_ratio: f64,
}

/// How a tenant buys.
#[derive(Serialize)]
pub(crate) struct CommercialTerms {
    pub(crate) customers: Range<usize>,
    pub(crate) accounts: Range<usize>,
    /// An index into the input's tariffs.
    pub(crate) tariff: usize,
    /// The index of the tariff whose credits apply.
    pub(crate) sla: usize,
    pub(crate) contract: Option<Contract>,
    pub(crate) delay: Option<Delay>,
    pub(crate) spot: Option<SpotOffer>,
    pub(crate) shopping: Option<Shopping>,
    pub(crate) churn: Option<ChurnHazard>,
}

#[derive(Serialize)]
pub(crate) struct SpotOffer {
    /// The share of jobs that would consider it.
    pub(crate) share: f64,
    pub(crate) tariff: usize,
    /// By band.
    pub(crate) rates: Vec<f64>,
}

/// Rates of leaving, an hour.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct ChurnHazard {
    pub(crate) base: f64,
    pub(crate) if_refused: f64,
    pub(crate) if_waiting: f64,
    pub(crate) long_wait: Micros,
    pub(crate) if_slowed: f64,
    /// For each 100% by which the price is above the market's.
    pub(crate) if_undercut: f64,
    pub(crate) replaced_after_h: f64,
}

impl Customer {
    /// The customer's part of a number that is shared out whole.
    pub(crate) fn part_of(&self, whole: u64) -> u64 {
        let up_to = |share: f64| (whole as f64 * share + 0.5 + 1e-7) as u64;
        up_to(self.share_before + self.share) - up_to(self.share_before)
    }
}

/// Completes the newest tenant, whose requests and accounts begin at these indices.
pub(super) fn terms(
    input: &mut SimInput,
    scenario: &Scenario,
    entry: TenantEntry<'_>,
    work: &Work,
    first_request: usize,
    first_account: usize,
) -> Result<CommercialTerms> {
    let written = entry.shared();
    let requests = first_request..input.job_classes.len();
    let (tariff, terms) = scenario.tariff(written.tariff.as_deref());
    let rates = Rates::new(&terms).by_band;
    let response = written.response.as_ref();
    let contract = contract(input, scenario, entry, requests.clone())?;
    let shopping = shopping(input, scenario, entry, work, requests)?;
    let reserved_pools = contract.as_ref().map_or(&[][..], |contract| &contract.pools);
    let spot = response
        .and_then(|response| response.spot_tariff.as_deref())
        .filter(|_| !terms.spot)
        .map(|name| scenario.tariff(Some(name)));
    for account in &mut input.accounts[first_account..] {
        account.is_coverable = reserved_pools.contains(&account.pool);
    }
    for job_class in first_request..input.job_classes.len() {
        if terms.spot {
            input.job_classes[job_class] = as_spot(input, job_class, tariff);
        }
        for &pool in reserved_pools {
            // A reserved card is paid for, so any job takes it, whatever it thinks of the pool's price.
            let as_asked = &input.job_classes[input.job_classes[job_class].asked_as];
            let pool_options = as_asked.pool_options.iter().filter(|option| option.pool == pool).cloned().collect();
            let twin = input.job_classes.len();
            input.job_classes[job_class].reserved.push((pool, twin));
            input.job_classes.push(input.job_classes[job_class].of_class(PurchaseOption::Reserved, pool_options));
        }
        if let Some((tariff, _)) = spot {
            input.job_classes[job_class].spot = Some(input.job_classes.len());
            let twin = as_spot(input, job_class, tariff);
            input.job_classes.push(twin);
        }
    }
    let week = input.tariffs[tariff].week.clone();
    let per_hour = |rate: Option<crate::units::ShareRate>| rate.map_or(0.0, Quantity::value);
    Ok(CommercialTerms {
        accounts: first_account..input.accounts.len(),
        tariff,
        sla: entry.sla_tariff(scenario),
        customers: add_customers(input, entry, work, reserved_pools.first().copied())?,
        contract,
        shopping,
        spot: spot.map(|(tariff, terms)| SpotOffer {
            share: response.and_then(|response| response.interruptible).map_or(1.0, |share| share.0),
            tariff,
            rates: Rates::new(&terms).by_band,
        }),
        delay: response.filter(|response| response.flexible.is_some() && !week.is_flat()).map(|response| Delay {
            share: response.flexible.unwrap_or_default().0,
            most: response.max_delay.unwrap_or_default().0,
            cost_per_hour: response
                .delay_cost
                .as_ref()
                .map_or(Distribution::Fixed(0.0), |cost| cost.distribution.clone()),
            week,
            rates,
        }),
        churn: written.churn.as_ref().map(|churn| ChurnHazard {
            base: per_hour(churn.rate),
            if_refused: per_hour(churn.if_refused),
            if_waiting: per_hour(churn.if_waiting),
            if_slowed: per_hour(churn.if_slowed),
            long_wait: churn.long_wait.unwrap_or_default().0,
            if_undercut: 10.0 * per_hour(churn.if_undercut),

            replaced_after_h: churn.replaced_after.map_or(f64::INFINITY, |time| time.value() / 3600.0),
        }),
    })
}

/// Sizes are a trace's, or evenly spaced quantiles, largest first, so every replication has the same customers.
fn add_customers(
    input: &mut SimInput,
    entry: TenantEntry<'_>,
    work: &Work,
    reserved_pool: Option<usize>,
) -> Result<Range<usize>> {
    let written = entry.shared();
    let first = input.customers.len();
    let count = *written.customers;
    if first + count as usize > MAX_CUSTOMERS {
        let cause = format!("the scenario is past the limit of {} customers", grouped(MAX_CUSTOMERS as f64));
        return Err(entry.key().fault("customers", cause).over_limit("let each customer stand for several small ones"));
    }
    let size = |rank: u32| {
        written
            .customer_sizes
            .as_ref()
            .map_or(1.0, |sizes| sizes.distribution.quantile((f64::from(rank) + 0.5) / f64::from(count)))
    };
    let sizes: Vec<f64> = match work {
        Work::Jobs(Jobs { source: JobSource::Trace(replay), .. }) if let Some(named) = &replay.clientele => {
            named.customers.iter().map(|customer| customer.card_hours).collect()
        }
        _ => (0..count).rev().map(size).collect(),
    };
    let total = sizes.iter().sum::<f64>();
    let mut before = 0.0;
    for size in sizes {
        let reserved = written.reserve.as_ref().map_or(0, |reserve| units(reserve.cards.value() * size / total));
        input.customers.push(Customer {
            tenant: input.tenants.len(),
            share: size / total,
            share_before: before / total,
            reserved,
            reserved_pool,
            price_factor: 1.0,
            committed_volume: 0.0,
            price_ratio: 0.0,
        });
        before += size;
    }
    Ok(first..input.customers.len())
}

impl SimInput {
    pub(crate) fn has_churn(&self) -> bool {
        self.tenants.iter().any(|tenant| tenant.terms.churn.is_some())
    }

    /// The pool whose price a customer sets against the market's.
    pub(crate) fn usual_pool(&self, customer: usize) -> usize {
        let customer = &self.customers[customer];
        let first_account = self.accounts.get(self.tenants[customer.tenant].terms.accounts.start);
        customer.reserved_pool.or(first_account.map(|account| account.pool)).unwrap_or(0)
    }

    /// The volume of a customer's work that would pay `price` at `time`.
    pub(crate) fn volume_of(&self, customer: usize, price: RelativePrice, time: Micros) -> f64 {
        let customer = &self.customers[customer];
        let Some(shopping) = self.price_answer_of(customer.tenant) else { return 1.0 };
        let contract = self.tenants[customer.tenant].terms.contract.as_ref();
        let is_committed = contract.and_then(|contract| contract.remaining).is_some_and(|remaining| time < remaining);
        shopping.curve.volume(price).max(if is_committed { customer.committed_volume } else { 0.0 })
    }
}

/// Adds a job class for the same work bought as spot. In each pool it tries the spares first, which other work cannot
/// want.
fn as_spot(input: &mut SimInput, job_class: usize, tariff: usize) -> JobClass {
    let mut pool_options = Vec::new();
    for option in input.job_classes[job_class].pool_options.clone() {
        let partitions: &[bool] = if input.pools[option.pool].spare_nodes > 0 { &[true, false] } else { &[false] };
        for &is_on_spares in partitions {
            let account = input.account(Account {
                tariff,
                is_spot: true,
                is_on_spares,
                is_coverable: false,
                ..input.accounts[option.account]
            });
            pool_options.push(PoolOption {
                partition: option.pool + if is_on_spares { input.pools.len() } else { 0 },
                account,
                ..option
            });
        }
    }
    input.job_classes[job_class].of_class(PurchaseOption::Spot, pool_options)
}
