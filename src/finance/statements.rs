//! One replication's statements, month by month and year by year. They leave out tax and any subsidy.

use std::ops::Range;

use super::capital::CapitalMonth;
use super::projection::{Projection, TradingMonth};
use crate::units::Micros;

/// The accounts of a month, or of several.
#[derive(Clone)]
pub(crate) struct Accounts {
    pub(crate) span: Range<Micros>,
    /// Like all that follows from it, it is unknown where anything sold has no price.
    pub(crate) revenue: Option<f64>,
    pub(crate) running_cost: f64,
    pub(crate) capital: CapitalMonth,
    /// After loans, and with revenue counted when it is paid.
    pub(crate) cash_flow: Option<f64>,
    /// All the cash flow since the opening: at the end, and at its lowest.
    pub(crate) cash: Option<f64>,
    lowest_cash: Option<f64>,
    /// Card-hours.
    pub(crate) owned: f64,
    pub(crate) allocated: f64,
    /// The card-hours at speed 1 that tenants asked for, and that the owned cards could have done.
    pub(crate) work: f64,
    pub(crate) capacity: f64,
}

impl Accounts {
    pub(crate) fn ebitda(&self) -> Option<f64> {
        Some(self.revenue? - self.running_cost)
    }

    /// The years that these months make up. The last may be short.
    pub(crate) fn by_year(months: &[Self]) -> Vec<Self> {
        months.chunks(12).map(|year| year[1..].iter().fold(year[0].clone(), Self::followed_by)).collect()
    }

    fn followed_by(self, next: &Self) -> Self {
        let sum = |a: Option<f64>, b: Option<f64>| Some(a? + b?);
        let [own, more] = [self.capital, next.capital];
        Self {
            span: self.span.start..next.span.end,
            revenue: sum(self.revenue, next.revenue),
            running_cost: self.running_cost + next.running_cost,
            capital: CapitalMonth {
                capex: own.capex + more.capex,
                resale: own.resale + more.resale,
                depreciation: own.depreciation + more.depreciation,
                borrowed: own.borrowed + more.borrowed,
                interest: own.interest + more.interest,
                debt_service: own.debt_service + more.debt_service,
            },
            cash_flow: sum(self.cash_flow, next.cash_flow),
            cash: next.cash,
            lowest_cash: self.lowest_cash.zip(next.lowest_cash).map(|(a, b)| a.min(b)),
            owned: self.owned + next.owned,
            allocated: self.allocated + next.allocated,
            work: self.work + next.work,
            capacity: self.capacity + next.capacity,
        }
    }

    /// The most that the owners must have put in at any time.
    pub(crate) fn peak_funding(years: &[Self]) -> Option<f64> {
        years.iter().try_fold(0.0, |most: f64, year| Some(most.max(-year.lowest_cash?)))
    }

    /// Whether EBITDA fell below so many times the debt service in any year.
    pub(crate) fn breaks_covenant(years: &[Self], min_cover: f64) -> Option<bool> {
        let mut indebted = years.iter().filter(|year| year.capital.debt_service > 0.0);
        indebted.try_fold(false, |is_broken, year| {
            Some(is_broken || year.ebitda()? < min_cover * year.capital.debt_service)
        })
    }
}

impl Projection<'_> {
    /// By month, for trade that begins at the opening.
    pub(crate) fn accounts(&self, trade: &[TradingMonth]) -> Vec<Accounts> {
        let mut paid_ahead = vec![0.0; trade.len()];
        for paid in trade.iter().flat_map(|month| &month.prepayments) {
            paid_ahead[paid.signed_in] += paid.bill.revenue.unwrap_or(0.0);
        }
        let speeds = self.finance.sim_input.pool_speeds();
        let mut cash = Some(0.0);
        let accounts = trade.iter().zip(&self.capital).zip(paid_ahead).map(|((month, &capital), paid_ahead)| {
            let paid_earlier: f64 = month.prepayments.iter().filter_map(|paid| paid.bill.revenue).sum();
            let running_cost = month.running_cost();
            let during = paid_ahead + capital.borrowed - capital.capex;
            let at_end = month
                .revenue()
                .map(|revenue| revenue - paid_earlier - running_cost + capital.resale - capital.debt_service);
            let before_end = cash.map(|cash| cash + during);
            cash = before_end.zip(at_end).map(|(cash, more)| cash + more);
            Accounts {
                span: month.span.clone(),
                revenue: month.revenue(),
                running_cost,
                capital,
                cash_flow: at_end.map(|at_end| at_end + during),
                cash,
                lowest_cash: before_end.zip(cash).map(|(a, b)| a.min(b)),
                owned: month.pools.iter().map(|pool| pool.owned).sum(),
                allocated: month.pools.iter().map(|pool| pool.allocated).sum(),
                work: month.tenants.iter().map(|tenant| tenant.work).sum(),
                capacity: month.pools.iter().zip(&speeds).map(|(pool, speed)| pool.owned * speed).sum(),
            }
        });
        accounts.collect()
    }
}
