//! The months past the window, which repeat the mean of its last twelve at the prices that the market then has.
//!
//! Where list prices have risen above the market's by then, demand shrinks as it would in the window. It never grows,
//! since nothing has shown that the fleet could hold more.

use std::ops::Range;

use indexmap::IndexMap;

use super::{FinanceModel, judged_months};
use crate::engine::sim::{BillItem, BillLine, BilledHours, Ledger};
use crate::scenario::tariff::PriceLevel;
use crate::units::{MONTH, cards, hours};

pub(super) struct MeanMonth<'a> {
    finance: &'a FinanceModel<'a>,
    /// By month, from the window's opening.
    levels: &'a [PriceLevel],
    /// By pool.
    running_costs: Vec<f64>,
    lines: Vec<MeanLine>,
}

struct MeanLine {
    item: BillItem,
    breaches: usize,
    billed_h: f64,
    /// The mean of [`MeanMonth::demand`] in the months that the line comes from.
    demand: f64,
}

impl<'a> MeanMonth<'a> {
    pub(super) fn of(finance: &'a FinanceModel<'a>, ledger: &Ledger, levels: &'a [PriceLevel]) -> Self {
        let judged = judged_months(finance.sim_input);
        let recent: Range<usize> = judged.saturating_sub(12)..judged;
        let per_month = hours(MONTH) / ledger.months[recent.clone()].iter().map(|month| month.hours).sum::<f64>();
        let mut mean = Self { finance, levels, running_costs: vec![0.0; ledger.pools.len()], lines: Vec::new() };
        let mut billed_h = IndexMap::<(BillItem, usize), f64>::new();
        for month in &ledger.months[recent.clone()] {
            let costs = finance.running_costs(month);
            mean.running_costs.iter_mut().zip(costs).for_each(|(sum, cost)| *sum += cost * per_month);
            for line in &month.lines {
                *billed_h.entry((line.item, line.breaches)).or_default() += line.hours.billed * per_month;
            }
        }
        let line = |((item, breaches), billed_h)| {
            let demand = recent.clone().map(|month| mean.demand(item, month)).sum::<f64>() / recent.len() as f64;
            MeanLine { item, breaches, billed_h, demand }
        };
        let lines = billed_h.into_iter().map(line).collect();
        Self { lines, ..mean }
    }

    /// The running costs by pool, and the lines of the bills, in a later month.
    pub(super) fn carried_to(&self, month: usize) -> (Vec<f64>, Vec<BillLine>) {
        let sim_input = self.finance.sim_input;
        let mut running_costs = self.running_costs.clone();
        let mut carry = |line: &MeanLine| {
            let billed = line.billed_h * (self.demand(line.item, month) / line.demand).min(1.0);
            if let BillItem::Metered { account, .. } | BillItem::Covered { account } = line.item {
                let account = &sim_input.accounts[account];
                let card_hours_lost = (line.billed_h - billed) * cards(sim_input.slice_profile(account).compute);
                running_costs[account.pool] -=
                    card_hours_lost * self.finance.node_costs[account.pool].load_energy_per_card_hour();
            }
            let (item, priced_in) = match line.item {
                BillItem::Reserved { tenant, pool, .. } => {
                    let (signed, is_existing) = self.finance.signing(tenant, month);
                    (BillItem::Reserved { tenant, pool, is_existing }, signed)
                }
                item => (item, month),
            };
            let hours = BilledHours { held: billed, billed, indexed: billed * self.levels[priced_in].list };
            BillLine { item, breaches: line.breaches, hours }
        };
        let lines = self.lines.iter().map(&mut carry).collect();
        (running_costs, lines)
    }

    /// A number to which the hours of `item` in `month` are proportional.
    fn demand(&self, item: BillItem, month: usize) -> f64 {
        let sim_input = self.finance.sim_input;
        match item {
            BillItem::Reserved { tenant, .. } => match self.finance.signing(tenant, month) {
                (_, true) => 1.0,
                (signed, false) => sim_input.signed_share(tenant, self.levels[signed].price_gap()),
            },
            BillItem::Metered { account, .. } | BillItem::Covered { account } | BillItem::Tokens { account, .. } => {
                let answer = sim_input.price_answer_of(sim_input.accounts[account].tenant);
                let moving = answer.filter(|_| sim_input.market.can_leave_market());
                moving.map_or(1.0, |shopping| shopping.mean_volume(self.levels[month].price_gap()))
            }
        }
    }
}
