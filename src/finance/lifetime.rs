//! The cash flows of the planning period, and what they return.

use super::Bill;
use super::capital::HardwareFlow;
use super::projection::{Projection, TradingMonth};
use crate::units::{MONTH, Micros, bisect, months};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FlowKind {
    Revenue,
    /// Revenue that was paid ahead comes in at its term's start, and is taken off the month that earns it.
    Prepayment,
    RunningCost,
    Hardware(HardwareFlow),
}

/// Money that comes in, or if negative goes out, before any loan.
#[derive(Clone, Copy)]
pub(crate) struct Flow {
    pub(crate) time: Micros,
    pub(crate) kind: FlowKind,
    /// What a unit of it is worth as the window opens.
    pub(crate) discount_factor: f64,
    /// The part that does not follow list prices.
    fixed: f64,
    /// The rest, if it has a price, and the card-hours that it stands for.
    at_list: Option<f64>,
    weighted: f64,
}

impl Flow {
    pub(crate) fn amount(&self) -> Option<f64> {
        Some(self.fixed + self.at_list?)
    }
}

/// What one replication returns over the planning period.
#[derive(Clone, Copy)]
pub(crate) struct Returns {
    /// Present values, each pool's at its own cost of capital. The outlay is all that does not follow list prices.
    pub(crate) net_outlay: f64,
    pub(crate) list_revenue: Option<f64>,
    /// What existing contracts bring in. It is netted off the outlay.
    pub(crate) fixed_revenue: f64,
    /// The hardware with an age that the period uses up. A price must cover it, but it is no part of the NPV.
    pub(crate) sunk: f64,
    pub(crate) weighted: f64,
    /// The mean list price in the first year, over that at the opening.
    pub(crate) first_year_level: f64,
    /// A nominal yearly rate: twelve times the monthly one, as the cost of capital is.
    pub(crate) irr: Option<f64>,
    /// From when the undiscounted cash stays above zero, if it ever does.
    pub(crate) payback_months: Option<f64>,
}

impl Returns {
    pub(crate) fn npv(&self) -> Option<f64> {
        Some(self.list_revenue? - self.net_outlay)
    }

    /// What list prices must bring in for the business to break even.
    pub(crate) fn left_to_list(&self) -> f64 {
        (self.net_outlay + self.sunk).max(0.0)
    }
}

impl Projection<'_> {
    /// Calls `visit` with each flow of trade in these months.
    fn trading_flows(&self, trade: &[TradingMonth], visit: &mut dyn FnMut(Flow)) {
        let cost = |time, discount_factor, amount: f64| Flow {
            time,
            kind: FlowKind::RunningCost,
            discount_factor,
            fixed: -amount,
            at_list: Some(0.0),
            weighted: 0.0,
        };
        let earning = |kind, pool: usize, time, bill: &Bill| Flow {
            time,
            kind,
            discount_factor: self.rates[pool].factor(time),
            fixed: bill.fixed,
            at_list: bill.revenue.map(|all| all - bill.fixed),
            weighted: bill.weighted,
        };
        for month in trade {
            let end = month.end();
            visit(cost(end, self.business_rate.factor(end), month.overhead));
            for (index, pool) in month.pools.iter().enumerate() {
                let revenue = earning(FlowKind::Revenue, index, end, &pool.sold);
                visit(revenue);
                visit(cost(end, revenue.discount_factor, pool.running.total()));
            }
            for paid in &month.prepayments {
                visit(earning(FlowKind::Prepayment, paid.pool, paid.signed_in as Micros * MONTH, &paid.bill));
                visit(earning(FlowKind::Prepayment, paid.pool, end, &paid.bill.times(-1.0)));
            }
        }
    }

    /// Calls `visit` with every flow that the NPV counts.
    pub(crate) fn flows(&self, trade: &[TradingMonth], visit: &mut dyn FnMut(Flow)) {
        self.trading_flows(trade, visit);
        for (held, &rate) in self.finance.holdings.iter().zip(&self.rates) {
            for (time, kind, fixed) in held.flows(rate, self.span.end) {
                let kind = FlowKind::Hardware(kind);
                visit(Flow {
                    time,
                    kind,
                    discount_factor: rate.factor(time),
                    fixed,
                    at_list: Some(0.0),
                    weighted: 0.0,
                });
            }
        }
    }

    /// The present value of revenue less running costs, if all that is sold has a price.
    pub(crate) fn trading_value(&self, trade: &[TradingMonth]) -> Option<f64> {
        let mut value = Some(0.0);
        self.trading_flows(trade, &mut |flow| {
            value = value.zip(flow.amount()).map(|(sum, more)| sum + more * flow.discount_factor)
        });
        value
    }

    pub(crate) fn returns(&self, trade: &[TradingMonth]) -> Returns {
        let first_year = &trade[..trade.len().min(12)];
        let sunk =
            self.finance.holdings.iter().zip(&self.rates).map(|(held, &rate)| held.sunk_value(rate, self.span.end));
        let mut returns = Returns {
            net_outlay: 0.0,
            list_revenue: Some(0.0),
            fixed_revenue: 0.0,
            sunk: sunk.sum(),
            weighted: 0.0,
            first_year_level: first_year.iter().map(|month| month.list_level).sum::<f64>() / first_year.len() as f64,
            irr: None,
            payback_months: None,
        };
        // By month's end, where 0 is the opening. A flow within a month is shared between its two ends.
        let mut cash = vec![0.0; self.capital.len() + 1];
        let mut closing_value = 0.0;
        self.flows(trade, &mut |flow| {
            returns.net_outlay -= flow.fixed * flow.discount_factor;
            returns.weighted += flow.weighted * flow.discount_factor;
            returns.list_revenue =
                returns.list_revenue.zip(flow.at_list).map(|(sum, more)| sum + more * flow.discount_factor);
            if matches!(flow.kind, FlowKind::Revenue | FlowKind::Prepayment) {
                returns.fixed_revenue += flow.fixed * flow.discount_factor;
            }
            let amount = flow.amount().unwrap_or(0.0);
            let time = months(flow.time);
            if flow.kind == FlowKind::Hardware(HardwareFlow::ClosingValue) {
                closing_value += amount;
            } else {
                cash[time.floor() as usize] += amount * (1.0 - time.fract());
                cash[time.ceil() as usize] += amount * time.fract();
            }
        });
        if returns.list_revenue.is_some() {
            returns.payback_months = payback(&cash);
            cash[self.capital.len()] += closing_value;
            returns.irr = monthly_irr(&cash).map(|rate| 12.0 * rate);
        }
        returns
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
