//! The statements of each year and month of the planning period, and the cash flows that make up the NPV.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::Serialize;

use super::rows::{Bounds, Replications};
use crate::analysis::Weights;
use crate::analysis::{Estimate, Run, Sample};
use crate::finance::{Accounts, FinanceModel, FlowKind, HardwareFlow};
use crate::units::{Micros, hours, months};

/// One year or one month of the planning period, before tax and any subsidy.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PeriodStatement {
    /// The period's first day. Months last 730 hours, so they slip against the calendar.
    pub from: String,
    /// The period's length. Only the last may be short.
    pub months: f64,
    /// Revenue after discounts and credits. An upfront payment is spread over its term.
    pub revenue: Option<Estimate>,
    /// Every cost except capital.
    pub running_cost: Option<Estimate>,
    /// Revenue less the running cost.
    pub ebitda: Option<Estimate>,
    /// Straight-line depreciation, and what is written off when nodes are sold early.
    pub depreciation: f64,
    /// The interest on loans.
    pub interest: f64,
    /// What was paid for the nodes delivered.
    pub capex: f64,
    /// What retired nodes sold for.
    pub resale: f64,
    /// The part of the capex that loans paid.
    pub borrowed: f64,
    /// Interest and repayments together.
    pub debt_service: f64,
    /// EBITDA divided by the debt service, if there is any.
    pub debt_cover: Option<Estimate>,
    /// All the money that came in, less all that went out, loans included.
    pub cash_flow: Option<Estimate>,
    /// The sum of all cash flow from the window's opening to the period's end.
    pub cash: Option<Estimate>,
    /// The nodes owned at the period's end, spares included.
    pub nodes: u64,
    /// The mean number of cards owned.
    pub cards: f64,
    /// Allocated card-hours, as a share of those owned.
    pub utilization: Option<Estimate>,
    /// The mean demand, in cards at speed 1.
    pub demand_cards: Option<Estimate>,
    /// What the owned cards could do, in cards at speed 1.
    pub capacity_cards: f64,
    /// Whether every target holds in that year, if there is any target.
    pub targets_met: Option<bool>,
}

/// The mean flows at one time, before loans. Money that goes out is negative.
#[derive(Clone, Debug, Default)]
pub(crate) struct CashFlowRow {
    pub(crate) month: f64,
    pub(crate) date: String,
    /// In the order of [`Self::COLUMNS`].
    pub(crate) amounts: [f64; 6],
    pub(crate) present_value: f64,
}

impl CashFlowRow {
    pub(crate) const COLUMNS: [&str; 6] =
        ["revenue", "prepayments", "running_cost", "capex", "resale", "closing_value"];

    fn column(kind: FlowKind) -> usize {
        match kind {
            FlowKind::Revenue => 0,
            FlowKind::Prepayment => 1,
            FlowKind::RunningCost => 2,
            FlowKind::Hardware(HardwareFlow::Capex) => 3,
            FlowKind::Hardware(HardwareFlow::Resale) => 4,
            FlowKind::Hardware(HardwareFlow::ClosingValue) => 5,
        }
    }
}

#[derive(Default)]
pub(crate) struct Statements {
    pub(crate) years: Vec<PeriodStatement>,
    pub(crate) months: Vec<PeriodStatement>,
    /// Empty, if anything that is sold has no price.
    pub(crate) cash_flows: Vec<CashFlowRow>,
}

impl Statements {
    /// Empty, if the run follows no planning period. Whether targets are met is left open.
    pub(crate) fn of(run: &Run) -> Self {
        /// Ranges and means are steady long before this many replications, and each takes memory for every month.
        const MAX_MONTHS_KEPT: usize = 1_000_000;
        let finance = FinanceModel::new(&run.scenario, &run.sim_input);
        let Some(projection) = finance.projection() else { return Self::default() };
        let mut flows = BTreeMap::<Micros, CashFlowRow>::from([(0, CashFlowRow::default())]);
        let mut is_priced = true;
        let mut by_month = Vec::new();
        let weights = Rc::new(Weights::of_lifetime(&run.sim_input, projection.span.end, &run.ledgers));
        for (replication, ledger) in run.ledgers.iter().enumerate() {
            let weight = weights.relative(replication) / run.ledgers.len() as f64;
            let trade = projection.months(ledger);
            projection.flows(&trade, &mut |flow| {
                let row = flows.entry(flow.time).or_default();
                let amount = flow.amount().unwrap_or(0.0) * weight;
                is_priced &= flow.amount().is_some();
                row.amounts[CashFlowRow::column(flow.kind)] += amount;
                row.present_value += amount * flow.discount_factor;
            });
            if by_month.len() * trade.len() < MAX_MONTHS_KEPT {
                by_month.push(projection.accounts(&trade));
            }
        }
        let by_year: Vec<_> = by_month.iter().map(|months| Accounts::by_year(months)).collect();
        let dated =
            |(time, row)| CashFlowRow { month: months(time), date: run.scenario.date_at(time).to_string(), ..row };
        Self {
            years: statements(run, &by_year, &weights),
            months: statements(run, &by_month, &weights),
            cash_flows: flows.into_iter().filter(|_| is_priced).map(dated).collect(),
        }
    }
}

/// `accounts` are by replication, and then in order of time.
fn statements(run: &Run, accounts: &[Vec<Accounts>], weights: &Rc<Weights>) -> Vec<PeriodStatement> {
    let holdings = run.scenario.holdings();
    let statement = |(index, first): (usize, &Accounts)| {
        let rows = Replications::of_each(accounts.iter().map(|all| &all[index]), &Bounds::estimate);
        let rows = rows.weighted(Rc::clone(weights));
        let length_h = hours(first.span.end - first.span.start);
        let capital = first.capital;
        PeriodStatement {
            from: run.scenario.date_at(first.span.start).to_string(),
            months: months(first.span.end - first.span.start),
            revenue: rows.if_known(Bounds::Any, |accounts| accounts.revenue),
            running_cost: rows.if_known(Bounds::Any, |accounts| Some(accounts.running_cost)),
            ebitda: rows.if_known(Bounds::Any, Accounts::ebitda),
            depreciation: capital.depreciation,
            interest: capital.interest,
            capex: capital.capex,
            resale: capital.resale,
            borrowed: capital.borrowed,
            debt_service: capital.debt_service,
            debt_cover: rows.if_known(Bounds::Any, |accounts| {
                accounts.ebitda().filter(|_| capital.debt_service > 0.0).map(|ebitda| ebitda / capital.debt_service)
            }),
            cash_flow: rows.if_known(Bounds::Any, |accounts| accounts.cash_flow),
            cash: rows.if_known(Bounds::Any, |accounts| accounts.cash),
            nodes: holdings.iter().map(|held| held.nodes_at(first.span.end - 1)).sum(),
            cards: first.owned / length_h,
            utilization: rows
                .figure(Bounds::Any, |accounts| Sample::ratio(accounts.allocated, accounts.owned))
                .map(|share| share.within(0.0, 1.0)),
            demand_cards: rows
                .if_known(Bounds::Any, |accounts| Some(accounts.work / length_h))
                .map(|cards| cards.within(0.0, f64::MAX)),
            capacity_cards: first.capacity / length_h,
            targets_met: None,
        }
    };
    accounts[0].iter().enumerate().map(statement).collect()
}
