//! A replication's trade in each month of the planning period.
//!
//! A month that was simulated counts as it was. Any other is carried from the nearest windows by [`super::carry`].

use std::ops::Range;

use super::capital::{CapitalMonth, DiscountRate};
use super::carry::Carry;
use super::{Bill, Costs, FinanceModel};
use crate::engine::sim::{BillLine, Future, Ledger};
use crate::scenario::compiled::{Later, Piece, TenantWork};
use crate::units::{MONTH, Micros, hours};

/// A scenario's money over its planning period, or over the span that it is focused on.
pub(crate) struct Projection<'a> {
    pub(super) finance: &'a FinanceModel<'a>,
    pub(super) later: &'a Later,
    /// By later window.
    pub(super) windows: Vec<FinanceModel<'a>>,
    pub(crate) span: Range<Micros>,
    /// By tenant.
    pub(super) work: Vec<TenantWork<'a>>,
    /// By tenant: the level that its demand was expected to have in the scenario's own window, and then in each later one.
    pub(super) window_levels: Vec<Vec<f64>>,
    calendar: Vec<CalendarMonth>,
    /// By pool.
    pub(super) rates: Vec<DiscountRate>,
    pub(super) business_rate: DiscountRate,
    /// By month from the opening.
    pub(crate) capital: Vec<CapitalMonth>,
}

/// What is the same in a month of every replication.
struct CalendarMonth {
    span: Range<Micros>,
    /// Each with the level that each tenant's demand is expected to have. Empty for a month that was simulated.
    pieces: Vec<(Piece, Vec<f64>)>,
}

/// One month of one replication, or the part of it that lies in the period.
pub(crate) struct TradingMonth {
    /// Counted from 0.
    pub(crate) index: usize,
    pub(crate) span: Range<Micros>,
    pub(crate) pools: Vec<PoolMonth>,
    pub(crate) tenants: Vec<TenantMonth>,
    pub(crate) overhead: f64,
    /// The parts of the pools' revenue that were paid at the start of a term.
    pub(super) prepayments: Vec<Prepayment>,
    /// The list price of a card, over that at the opening. For several pools it is their plain mean.
    pub(super) list_level: f64,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct PoolMonth {
    pub(crate) sold: Bill,
    /// All but capital and overhead.
    pub(crate) running: Costs,
    /// Card-hours.
    pub(crate) owned: f64,
    pub(crate) allocated: f64,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct TenantMonth {
    pub(crate) bill: Bill,
    /// The card-hours at speed 1 that it asked for.
    pub(crate) work: f64,
    /// The share of its demand whose customers were there.
    pub(crate) present: f64,
}

pub(super) struct Prepayment {
    pub(super) pool: usize,
    pub(super) signed_in: usize,
    pub(super) bill: Bill,
}

impl TradingMonth {
    /// When its cash falls.
    pub(crate) fn end(&self) -> Micros {
        (self.index as Micros + 1) * MONTH
    }

    pub(crate) fn revenue(&self) -> Option<f64> {
        self.pools.iter().map(|pool| pool.sold.revenue).sum()
    }

    pub(crate) fn running_cost(&self) -> f64 {
        self.overhead + self.pools.iter().map(|pool| pool.running.total()).sum::<f64>()
    }
}

impl<'a> FinanceModel<'a> {
    /// Nothing, unless the run follows a planning period.
    pub(crate) fn projection(&'a self) -> Option<Projection<'a>> {
        let input = self.sim_input;
        let later = input.later.as_ref()?;
        let scenario = self.scenario;
        let span =
            scenario.focus.as_ref().map(|focus| focus.span.clone()).or(scenario.planning_period().map(|end| 0..end))?;
        let own_span = later.own_months().map_or(0..input.horizon, |(_, span)| span);
        let windows = later.windows.iter().map(|window| (window, 0..window.horizon));
        let window_levels = [(input, own_span)]
            .into_iter()
            .chain(windows)
            .map(|(input, span)| input.tenants.iter().map(|tenant| tenant.pattern.played_level(&span)).collect());
        let month = |index: Micros| {
            let span = (index * MONTH).max(span.start)..((index + 1) * MONTH).min(span.end);
            let pieces = later.pieces(&span).into_iter().filter(|_| span.start >= input.simulated_months_end());
            let with_levels = pieces.map(|piece| {
                let levels = input.tenants.iter().map(|tenant| tenant.pattern.mean_level(&piece.span)).collect();
                (piece, levels)
            });
            CalendarMonth { pieces: with_levels.collect(), span }
        };
        Some(Projection {
            finance: self,
            later,
            windows: later.windows.iter().map(|window| self.for_window(window)).collect(),
            work: input.work(),
            window_levels: window_levels.collect(),
            calendar: (span.start / MONTH..=(span.end - 1) / MONTH).map(month).collect(),
            rates: (0..input.pools.len()).map(|pool| DiscountRate::of_pool(scenario, pool)).collect(),
            business_rate: DiscountRate::of_business(scenario),
            capital: CapitalMonth::all(&self.holdings, scenario.file.financing.as_ref(), span.end),
            span,
        })
    }
}

impl Projection<'_> {
    pub(crate) fn months(&self, ledger: &Ledger) -> Vec<TradingMonth> {
        let input = self.finance.sim_input;
        let mut future = Future::new(input, ledger);
        future.extend_to(self.capital.len().max(ledger.months.len()), ledger);
        let carry = Carry::new(self, ledger, &future);
        let month = |calendar: &CalendarMonth| {
            let index = (calendar.span.start / MONTH) as usize;
            let state = &future.months[index];
            let share = (calendar.span.end - calendar.span.start) as f64 / MONTH as f64;
            let list_levels = (0..input.pools.len()).map(|pool| state.prices.of(pool).list);
            let mut month = TradingMonth {
                index,
                span: calendar.span.clone(),
                pools: vec![PoolMonth::default(); input.pools.len()],
                tenants: state
                    .tenants
                    .iter()
                    .map(|own| TenantMonth { present: own.present, ..Default::default() })
                    .collect(),
                overhead: self.finance.scenario.file.business.overhead_per_month.0 * share,
                prepayments: Vec::new(),
                list_level: list_levels.sum::<f64>() / input.pools.len() as f64,
            };
            self.finance.unused_accounts().for_each(|charge| month.pools[charge.pool].sold.add(&charge.bill));
            if calendar.pieces.is_empty() {
                self.add_simulated(&mut month, ledger, &carry, share);
            }
            calendar.pieces.iter().for_each(|(piece, levels)| carry.add(&mut month, piece, levels));
            for (index, pool) in month.pools.iter_mut().enumerate() {
                pool.running.rent = self.finance.capital_and_rent(index, &calendar.span).1;
            }
            month
        };
        self.calendar.iter().map(month).collect()
    }

    fn add_simulated(&self, month: &mut TradingMonth, ledger: &Ledger, carry: &Carry<'_>, share: f64) {
        let input = self.finance.sim_input;
        let simulated = &ledger.months[month.index];
        for (pool, statement) in month.pools.iter_mut().zip(self.finance.open_month(simulated, month.index)) {
            pool.running = statement.cost.running().times(share);
            pool.owned = statement.used.owned * share;
            pool.allocated = statement.used.compute.allocated * share;
        }
        simulated.lines.iter().for_each(|line| self.add_line(month, self.finance, &line, share));
        for (index, (tenant, own)) in month.tenants.iter_mut().zip(&input.tenants).enumerate() {
            let demand = carry.demand(input, index, own.pattern.mean_level(&month.span), &month.span);
            tenant.work = demand.work * hours(month.span.end - month.span.start);
        }
    }

    /// Bills so many `times` a line of the window that `finance` is for.
    pub(super) fn add_line(&self, month: &mut TradingMonth, finance: &FinanceModel<'_>, line: &BillLine, times: f64) {
        let charge = finance.charge(line);
        let bill = charge.bill.times(times);
        month.pools[charge.pool].sold.add(&bill);
        month.tenants[charge.tenant].bill.add(&bill);
        let upfront = finance.contracts[charge.tenant].as_ref().map_or(0.0, |price| price.upfront);
        if upfront > 0.0 && bill.reserved > 0.0 {
            let signed_in = self.finance.sim_input.signing(charge.tenant, month.index).0;
            month.prepayments.push(Prepayment { pool: charge.pool, signed_in, bill: bill.times(upfront) });
        }
    }
}
