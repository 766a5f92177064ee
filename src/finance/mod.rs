//! What a replication's ledger costs and earns.

mod bills;
mod capital;
mod carry;
mod costs;
mod lifetime;
mod prices;
mod projection;
mod statements;
mod support;
mod tokens;

pub(crate) use bills::Bill;
pub(crate) use capital::{DiscountRate, HardwareFlow};
pub(crate) use costs::{COST_LINES, Costs, NodeCost, annuity};
pub(crate) use lifetime::{FlowKind, Returns};
pub(crate) use prices::ProfilePrice;
pub(crate) use projection::TradingMonth;
pub(crate) use statements::Accounts;
pub(crate) use tokens::TokenCosts;

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::engine::sim::{Ledger, MonthUse, PoolUse};
use crate::scenario::compiled::SimInput;
use crate::scenario::tariff::Rates;
use crate::scenario::{Holdings, Scenario};
use crate::units::{MONTH, Micros, cards, months};
use bills::ReservedPrice;
use support::SupportCosts;

/// A scenario's money, ready to be set against any of its ledgers.
pub(crate) struct FinanceModel<'a> {
    scenario: &'a Scenario,
    sim_input: &'a SimInput,
    /// By pool.
    pub(crate) node_costs: Vec<NodeCost>,
    /// By pool.
    holdings: Arc<[Holdings]>,
    /// By pool, then slice profile.
    pub(crate) offers: Vec<Vec<ProfilePrice>>,
    /// The accounts that have no list price.
    unpriced: Vec<usize>,
    /// By tariff.
    rates: Vec<Rates>,
    /// By tenant.
    contracts: Vec<Option<ReservedPrice>>,
    is_billed: Vec<bool>,
    /// By tenant, for one that is billed by the token: by caller, the list price of a million of each kind.
    token_prices: Vec<Option<Vec<[f64; 3]>>>,
}

/// One replication's books.
pub(crate) struct Books {
    pub(crate) fleet: Statement,
    pub(crate) pools: Vec<Statement>,
    pub(crate) tenants: Vec<TenantBooks>,
    pub(crate) tariffs: Vec<Bill>,
    /// The whole fleet's. The last may be partial.
    pub(crate) months: Vec<Statement>,
}

/// The books of one pool, or of all.
#[derive(Clone, Copy, Default)]
pub(crate) struct Statement {
    pub(crate) nodes: u64,
    pub(crate) used: PoolUse,
    /// Card-hours of compute.
    pub(crate) useful: f64,
    pub(crate) sold: Bill,
    pub(crate) cost: Costs,
    /// The part of that which work adds.
    pub(crate) marginal_cost: f64,
    /// The part of its support that is not upkeep.
    pub(crate) support: SupportCosts,
    pub(crate) subsidy: f64,
    pub(crate) carried_balance: f64,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct TenantBooks {
    /// Card-hours of compute.
    pub(crate) allocated: f64,
    pub(crate) useful: f64,
    pub(crate) bill: Bill,
    /// Billed card-hours: those beyond its need, and those that it held only because its profile was too small.
    pub(crate) oversized: f64,
    pub(crate) undersized: f64,
    /// The tenant's share of each pool's cost, by what it held there or reserved and left unused.
    pub(crate) cost: f64,
    /// `cost`, by what became of the card-hours that it paid for: allocated, spare, down, stranded and idle.
    pub(crate) cost_by_bucket: [f64; 5],
}

impl Statement {
    fn sum(pools: &[Self]) -> Self {
        let mut all = Self::default();
        for pool in pools {
            all.nodes += pool.nodes;
            all.used = all.used.plus(pool.used, 1);
            all.useful += pool.useful;
            all.sold.add(&pool.sold);
            all.cost.add(&pool.cost);
            all.marginal_cost += pool.marginal_cost;
            all.support.add(&pool.support);
            all.subsidy += pool.subsidy;
            all.carried_balance += pool.carried_balance;
        }
        all
    }

    pub(crate) fn profit(&self) -> Option<f64> {
        Some(self.sold.revenue? - self.cost.total())
    }

    /// A rounding error is no loss.
    pub(crate) fn is_loss(&self) -> Option<bool> {
        Some(self.profit()? < -1e-12 * self.cost.total())
    }

    /// What tenants must pay between them, once the subsidy is spent.
    pub(crate) fn unsubsidized_cost(&self) -> f64 {
        (self.cost.total() - self.subsidy - self.carried_balance).max(0.0)
    }

    /// The part of `amount` that existing contracts leave for list prices to bring in.
    pub(crate) fn left_to_list(&self, amount: f64) -> f64 {
        (amount - self.sold.fixed).max(0.0)
    }
}

impl<'a> FinanceModel<'a> {
    pub(crate) fn new(scenario: &'a Scenario, sim_input: &'a SimInput) -> Self {
        Self::with_holdings(scenario, sim_input, scenario.holdings().into())
    }

    /// The same money, for the accounts of one of its later windows.
    fn for_window(&self, later: &'a SimInput) -> Self {
        Self::with_holdings(self.scenario, later, Arc::clone(&self.holdings))
    }

    fn with_holdings(scenario: &'a Scenario, sim_input: &'a SimInput, holdings: Arc<[Holdings]>) -> Self {
        let pools = || scenario.file.pools.values();
        let offers = sim_input.pools.iter().enumerate().map(|(pool, pool_input)| {
            pool_input
                .slice_profiles
                .iter()
                .map(|slice_profile| {
                    ProfilePrice::new(&scenario.file, pool, &slice_profile.name, cards(slice_profile.billed()))
                })
                .collect()
        });
        let offers: Vec<Vec<ProfilePrice>> = offers.collect();
        let token_prices = tokens::prices(scenario, sim_input);
        let is_unpriced = |&index: &usize| {
            let account = &sim_input.accounts[index];
            offers[account.pool][account.slice_profile].list_price_per_hour.is_none()
                && token_prices[account.tenant].is_none()
                && sim_input.tenants[account.tenant].block_term().is_none()
        };
        let contracts = scenario.tenants().map(|entry| ReservedPrice::new(scenario, entry));
        Self {
            scenario,
            sim_input,
            holdings,
            node_costs: pools().map(NodeCost::new).collect(),
            unpriced: (0..sim_input.accounts.len()).filter(is_unpriced).collect(),
            offers,
            rates: scenario.tariffs().map(|(_, tariff)| Rates::new(&tariff)).collect(),
            contracts: contracts.collect(),
            is_billed: scenario.tenants().map(|entry| *entry.shared().billed).collect(),
            token_prices,
        }
    }

    pub(crate) fn books(&self, ledger: &Ledger) -> Books {
        let mut pools = self.open(
            &ledger.pools,
            0..self.sim_input.horizon,
            ledger.months.iter().map(|month| month.customer_hours).sum(),
        );
        let mut tenants = vec![TenantBooks::default(); self.sim_input.tenants.len()];
        let mut tariffs = vec![Bill::default(); self.rates.len()];
        for (account, used) in self.sim_input.accounts.iter().zip(ledger.accounts.iter()) {
            let share = cards(self.sim_input.slice_profile(account).compute);
            let tenant = &mut tenants[account.tenant];
            tenant.allocated += used.held_h * share;
            tenant.useful += used.useful_h * share;
            let billed = cards(self.sim_input.slice_profile(account).billed());
            tenant.oversized += used.held_h * (billed - cards(account.fit.needed())).max(0.0);
            tenant.undersized += used.held_h * billed * (1.0 - cards(account.fit.speed));
            pools[account.pool].useful += used.useful_h * share;
        }
        tenants
            .iter_mut()
            .zip(ledger.tenants.iter())
            .for_each(|(books, used)| books.undersized = (books.undersized - used.windfall).max(0.0));
        let mut taken = vec![vec![0.0; tenants.len()]; pools.len()];
        let lines = ledger.months.iter().flat_map(|month| month.lines.iter());
        for charge in self.unused_accounts().chain(lines.map(|line| self.charge(&line))) {
            pools[charge.pool].sold.add(&charge.bill);
            tenants[charge.tenant].bill.add(&charge.bill);
            tariffs[charge.tariff].add(&charge.bill);
            taken[charge.pool][charge.tenant] += charge.bill.held + charge.bill.reserved - charge.bill.covered;
        }
        for (pool, taken) in pools.iter_mut().zip(taken) {
            let all = taken.iter().sum::<f64>().max(f64::MIN_POSITIVE);
            let used = &pool.used;
            let buckets = [used.compute.allocated, used.spare, used.down, used.compute.stranded, used.compute.idle];
            let mut token_cost = 0.0;
            for ((tenant, taken), prices) in tenants.iter_mut().zip(taken).zip(&self.token_prices) {
                let cost = pool.cost.total() * (taken / all);
                tenant.cost += cost;
                tenant
                    .cost_by_bucket
                    .iter_mut()
                    .zip(buckets)
                    .for_each(|(sum, bucket)| *sum += cost * bucket / used.owned.max(f64::MIN_POSITIVE));
                token_cost += if prices.is_some() { cost } else { 0.0 };
            }
            pool.leave_to_tokens(token_cost);
        }
        let months =
            ledger.months.iter().enumerate().map(|(index, month)| Statement::sum(&self.month(month, index))).collect();
        Books { fleet: Statement::sum(&pools), pools, tenants, tariffs, months }
    }

    /// By pool.
    fn month(&self, month: &MonthUse, index: usize) -> Vec<Statement> {
        let mut pools = self.open_month(month, index);
        for charge in self.unused_accounts().chain(month.lines.iter().map(|line| self.charge(&line))) {
            pools[charge.pool].sold.add(&charge.bill);
        }
        pools
    }

    /// As [`Self::open`], for one billing month.
    fn open_month(&self, month: &MonthUse, index: usize) -> Vec<Statement> {
        let SimInput { billing_month, horizon, .. } = *self.sim_input;
        let start = index as Micros * billing_month;
        self.open(&month.pools, start..(start + billing_month).min(horizon), month.customer_hours)
    }

    /// What a pool's nodes cost in a span of the scenario's own clock.
    fn capital_and_rent(&self, pool: usize, span: &Range<Micros>) -> (f64, f64) {
        self.holdings[pool].capital_and_rent(&self.scenario.file.pools[pool], span)
    }

    /// Each pool's statement for a `span` of the window, with its costs and nothing yet sold.
    fn open(&self, used: &[PoolUse], span: Range<Micros>, customer_hours: f64) -> Vec<Statement> {
        let open = |(index, &used): (usize, &PoolUse)| {
            let node_cost = &self.node_costs[index];
            let (capital, rent) = self.capital_and_rent(index, &span);
            Statement {
                nodes: self.sim_input.pools[index].most_owned(span.end).into(),
                used,
                cost: Costs { capital, rent, ..node_cost.of(&used) },
                marginal_cost: node_cost.load_energy_per_card_hour() * used.compute.allocated,
                ..Statement::default()
            }
        };
        let mut pools: Vec<Statement> = used.iter().enumerate().map(open).collect();
        // Where nothing else costs anything, cards are the only key to share by.
        let has_costs = pools.iter().any(|pool| pool.cost.total() > 0.0);
        let key = |pool: &Statement| if has_costs { pool.cost.total() } else { pool.used.owned };
        let business = &self.scenario.file.business;
        let all = pools.iter().map(key).sum::<f64>();
        let months = months(span.end - span.start);
        let equal_share = 1.0 / pools.len() as f64;
        for (pool, planned) in pools.iter_mut().zip(&self.sim_input.pools) {
            let share = if all > 0.0 { key(pool) / all } else { equal_share };
            (pool.cost.overhead, pool.subsidy) =
                (business.overhead_per_month.0 * months * share, business.subsidy_per_month.0 * months * share);
            pool.carried_balance = business.balance_per_month() * months * share;
            if let Some(support) = &self.scenario.file.support {
                pool.support = SupportCosts::of(support, planned, &pool.used, months, customer_hours, share);
                pool.cost.support += pool.support.total();
            }
        }
        pools
    }
}

/// The months that are judged: the full ones, or the one partial month of a shorter window.
pub(crate) fn judged_months(sim_input: &SimInput) -> usize {
    ((sim_input.horizon / MONTH) as usize).max(1)
}
