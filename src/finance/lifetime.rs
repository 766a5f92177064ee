//! Cash over the hardware's life, from its purchase as the window opens.

use super::mean_month::MeanMonth;
use super::{Bill, FinanceModel};
use crate::engine::sim::{Ledger, MonthUse};
use crate::scenario::tariff::PriceLevel;
use crate::units::{MONTH, bisect, hours};

/// What one replication returns on the hardware.
#[derive(Clone, Copy)]
pub(crate) struct Returns {
    /// Present values, each pool's at its own cost of capital. The outlay is all that does not follow list prices.
    pub(crate) net_outlay: f64,
    pub(crate) list_revenue: Option<f64>,
    /// What existing contracts bring in. It is netted off the outlay.
    pub(crate) fixed_revenue: f64,
    pub(crate) weighted: f64,
    /// The mean list price in the first year, over that at the opening.
    pub(crate) first_year_level: f64,
    /// A nominal yearly rate: twelve times the monthly one, as the cost of capital is.
    pub(crate) irr: Option<f64>,
    /// From when the undiscounted cash stays above zero, if it ever does.
    pub(crate) payback_months: Option<f64>,
}

/// One pool's life in months, and its cost of capital a month.
#[derive(Clone, Copy)]
struct Span {
    months: f64,
    rate: f64,
}

/// Flows as they are entered.
struct CashBook {
    /// By pool and month's end, where 0 is the purchase.
    discount: Vec<Vec<f64>>,
    /// By month's end.
    cash: Vec<f64>,
    net_outlay: f64,
    fixed_revenue: f64,
    list_revenue: Option<f64>,
    weighted: f64,
}

impl CashBook {
    fn pay(&mut self, pool: usize, time: usize, amount: f64) {
        self.cash[time] -= amount;
        self.net_outlay += amount * self.discount[pool][time];
    }

    fn earn(&mut self, pool: usize, time: usize, bill: &Bill, times: f64) {
        let following = bill.revenue.map(|all| (all - bill.fixed) * times);
        let discount = self.discount[pool][time];
        self.pay(pool, time, -bill.fixed * times);
        self.fixed_revenue += bill.fixed * times * discount;
        self.cash[time] += following.unwrap_or(0.0);
        self.list_revenue = self.list_revenue.zip(following).map(|(sum, more)| sum + more * discount);
        self.weighted += bill.weighted * times * discount;
    }
}

impl FinanceModel<'_> {
    pub(crate) fn has_capex(&self) -> bool {
        self.scenario.file.pools.values().any(|pool| pool.cost.capex_per_node.0 > 0.0)
    }

    /// A pool that was not bought runs as long as the longest-lived, at that one's cost of capital.
    fn spans(&self) -> Vec<Span> {
        let own = self.scenario.file.pools.values().map(|pool| {
            let life = pool.cost.life.filter(|_| pool.cost.capex_per_node.0 > 0.0)?;
            Some(Span { months: life.0 as f64 / MONTH as f64, rate: pool.cost.cost_of_capital.0 / 12.0 })
        });
        let longest = own.clone().flatten().max_by(|a, b| a.months.total_cmp(&b.months));
        own.filter_map(|span| span.or(longest)).collect()
    }

    /// For a scenario that [has capex](Self::has_capex).
    pub(crate) fn returns(&self, ledger: &Ledger) -> Returns {
        let spans = self.spans();
        let last = spans.iter().map(|span| span.months.ceil() as usize).max().unwrap_or(0);
        let discount = |span: &Span| {
            std::iter::successors(Some(1.0), |factor| Some(factor / (1.0 + span.rate))).take(last + 1).collect()
        };
        let mut book = CashBook {
            discount: spans.iter().map(discount).collect(),
            cash: vec![0.0; last + 1],
            net_outlay: 0.0,
            fixed_revenue: 0.0,
            list_revenue: self.unused_accounts().map(|charge| charge.bill.revenue).sum(),
            weighted: 0.0,
        };
        for (index, (pool, pool_input)) in self.scenario.file.pools.values().zip(&self.sim_input.pools).enumerate() {
            let nodes = f64::from(pool_input.owned_nodes()) * pool.self_funded_share();
            book.pay(index, 0, pool.cost.capex_per_node.0 * nodes);
            book.pay(index, spans[index].months.ceil() as usize, -pool.cost.residual_per_node.0 * nodes);
        }
        let levels: Vec<PriceLevel> =
            self.sim_input.market.levels(ledger.market_seed).take(last.max(ledger.months.len())).collect();
        let mean_month = MeanMonth::of(self, ledger, &levels);
        for month in 0..last {
            let share = |pool: usize| (spans[pool].months - month as f64).clamp(0.0, 1.0);
            let (costs, lines) = match ledger.months.get(month).filter(|month| month.hours == hours(MONTH)) {
                Some(simulated) => (self.running_costs(simulated), simulated.lines.clone()),
                None => mean_month.carried_to(month),
            };
            costs.iter().enumerate().for_each(|(pool, cost)| book.pay(pool, month + 1, cost * share(pool)));
            for line in &lines {
                let charge = self.charge(line);
                let contract = self.contracts[charge.tenant].as_ref().filter(|_| charge.bill.reserved > 0.0);
                let ahead = contract.map_or(0.0, |price| price.upfront);
                let share = share(charge.pool);
                book.earn(charge.pool, month + 1, &charge.bill, share * (1.0 - ahead));
                if ahead > 0.0 {
                    book.earn(charge.pool, self.signing(charge.tenant, month).0, &charge.bill, share * ahead);
                }
            }
        }
        let first_year = &levels[..last.min(12)];
        Returns {
            net_outlay: book.net_outlay,
            fixed_revenue: book.fixed_revenue,
            list_revenue: book.list_revenue,
            weighted: book.weighted,
            first_year_level: first_year.iter().map(|level| level.list).sum::<f64>() / first_year.len() as f64,
            irr: book.list_revenue.and_then(|_| monthly_irr(&book.cash)).map(|rate| 12.0 * rate),
            payback_months: book.list_revenue.and_then(|_| payback(&book.cash)),
        }
    }

    /// By pool: all that a month cost, but for capital.
    pub(super) fn running_costs(&self, month: &MonthUse) -> Vec<f64> {
        let statements = self.open(&month.pools, month.hours, month.customer_hours);
        statements.iter().map(|statement| statement.cost.total() - statement.cost.capital).collect()
    }

    /// The month in which a tenant's reservation for `month` was signed, and whether that was before the run.
    pub(super) fn signing(&self, tenant: usize, month: usize) -> (usize, bool) {
        let Some(contract) = &self.sim_input.tenants[tenant].terms.contract else { return (month, false) };
        let middle = month as i64 * MONTH + MONTH / 2;
        let first = contract.remaining.unwrap_or(0);
        match middle < first {
            true => (0, true),
            false => (((middle - (middle - first) % contract.term.max(1)) / MONTH) as usize, false),
        }
    }
}

/// The highest monthly rate at which the flows are worth nothing. There is none if they gain at any rate, as when
/// upfront payments cover the purchase, or if they lose at any rate, as when no month brings cash in.
fn monthly_irr(cash: &[f64]) -> Option<f64> {
    const HIGHEST: f64 = 100.0;
    let gains = |rate: f64| cash.iter().rev().fold(0.0, |later, flow| flow + later / (1.0 + rate)) > 0.0;
    // Flows that end in losses, as they do under falling prices, gain only within a band of rates.
    let falling_rates =
        std::iter::successors(Some(1.5), |factor| Some(factor * 0.99)).take_while(|&factor| factor > 1e-3);
    let gaining = std::iter::once(0.0).chain(falling_rates.map(|factor| factor - 1.0)).find(|&rate| gains(rate))?;
    (!gains(HIGHEST)).then(|| bisect((gaining, HIGHEST), 45, gains).0)
}

fn payback(cash: &[f64]) -> Option<f64> {
    let mut total = 0.0;
    let mut since = 0.0;
    for (time, flow) in cash.iter().enumerate() {
        if total < 0.0 {
            since = time as f64 - 1.0 - total / flow.max(-total);
        }
        total += flow;
    }
    (total >= 0.0).then_some(since)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bond_returns_its_coupon() {
        assert!((monthly_irr(&[-100.0, 2.0, 2.0, 102.0]).unwrap() - 0.02).abs() < 1e-9);
    }

    #[test]
    fn a_deep_loss_has_its_true_rate_and_flows_of_one_sign_have_none() {
        assert!((monthly_irr(&[-100.0, 0.0, 25.0]).unwrap() + 0.5).abs() < 1e-9);
        assert_eq!(monthly_irr(&[-100.0, -1.0]), None);
        assert_eq!(monthly_irr(&[5.0, 1.0]), None);
    }

    #[test]
    fn of_two_rates_the_higher_is_given() {
        assert!((monthly_irr(&[-100.0, 230.0, -132.0]).unwrap() - 0.2).abs() < 1e-9);
    }

    #[test]
    fn payback_is_the_last_time_that_cash_climbs_past_zero() {
        assert_eq!(payback(&[-100.0, 40.0, 40.0, 40.0, 40.0]), Some(2.5));
        assert_eq!(payback(&[-10.0, 20.0, -20.0, 20.0]), Some(2.5));
        assert_eq!(payback(&[-100.0, 40.0, 40.0]), None);
    }
}
