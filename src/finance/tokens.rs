//! What a service's tokens cost and earn.

use super::{FinanceModel, Statement, TenantBooks};
use crate::engine::sim::{BillItem, Ledger, TenantUse};
use crate::scenario::compiled::{SimInput, Work};
use crate::scenario::{Scenario, TenantKind};

/// A service's share of the fleet's cost, by what it paid for. The parts add up to that share.
#[derive(Clone, Copy)]
pub(crate) struct TokenCosts {
    pub(crate) base: f64,
    pub(crate) wasted: f64,
    pub(crate) headroom: f64,
    pub(crate) starting: f64,
    pub(crate) spare: f64,
    pub(crate) down: f64,
    pub(crate) stranded: f64,
    pub(crate) idle: f64,
}

pub(super) fn prices(scenario: &Scenario, sim_input: &SimInput) -> Vec<Option<Vec<[f64; 3]>>> {
    let tenants = scenario.tenants().zip(&sim_input.tenants).map(|(entry, tenant)| match (entry.kind, &tenant.work) {
        (TenantKind::Service(written), Work::Service(service)) => scenario
            .file
            .token_price(written)
            .map(|price| service.callers().iter().map(|caller| price.per_million(caller.tier)).collect()),
        _ => None,
    });
    tenants.collect()
}

impl Statement {
    /// Makes the list price of a card-hour that covers cost leave `token_cost` to the prices of tokens. Where only
    /// tokens are sold, it is what their cards would have to fetch instead.
    pub(super) fn leave_to_tokens(&mut self, token_cost: f64) {
        let cards = self.sold.weighted - self.sold.weighted_for_tokens;
        let cost = self.cost.total();
        if token_cost > 0.0 && cards > 1e-9 * self.sold.weighted {
            self.sold.weighted =
                cards * self.left_to_list(cost) / self.left_to_list(cost - token_cost).max(1e-12 * cost);
        }
    }
}

impl TokenCosts {
    pub(crate) fn of(used: &TenantUse, own: &TenantBooks) -> Self {
        let traffic = used.traffic.as_ref();
        let [held, spare, down, stranded, idle] = own.cost_by_bucket;
        let share = |part: f64, whole: f64| (part / whole.max(f64::MIN_POSITIVE)).min(1.0);
        let ready = held * share(own.useful, own.allocated);
        let base = traffic.map_or(0.0, |traffic| ready * share(traffic.all().work_s, traffic.ready_s));
        let wasted = traffic.map_or(0.0, |traffic| ready * share(traffic.wasted_s, traffic.ready_s)).min(ready - base);
        Self { base, wasted, headroom: ready - base - wasted, starting: held - ready, spare, down, stranded, idle }
    }
}

impl FinanceModel<'_> {
    /// What one of a service's callers paid, if it is billed by the token.
    pub(crate) fn paid_by(&self, ledger: &Ledger, tenant: usize, caller: usize) -> Option<f64> {
        self.token_prices[tenant].as_ref()?;
        let lines = ledger.customers.at(self.sim_input.tenants[tenant].terms.customers.start).lines;
        let own = lines
            .iter()
            .filter(|line| matches!(line.item, BillItem::Tokens { caller: own_caller, .. } if own_caller == caller));
        own.map(|line| self.charge(line).bill.revenue).sum()
    }
}
