//! What buying, holding, selling and borrowing for hardware cost. None of it depends on a replication.

use std::ops::Range;

use super::annuity;
use crate::scenario::{Financing, Holdings, Lot, Pool, Scenario};
use crate::units::{MONTH, Micros, hours, months, overlap};

/// A cost of capital, compounded monthly.
#[derive(Clone, Copy)]
pub(crate) struct DiscountRate {
    per_month: f64,
}

impl DiscountRate {
    fn own(pool: &Pool) -> Self {
        Self { per_month: pool.cost.cost_of_capital.0 / 12.0 }
    }

    /// That of the longest-lived hardware. It is used for all that has no rate of its own.
    pub(crate) fn of_business(scenario: &Scenario) -> Self {
        let pools = scenario.file.pools.values().rev();
        let longest = pools.max_by_key(|pool| (is_bought(pool), pool.cost.life, pool.cost.cost_of_capital.0 > 0.0));
        Self::own(longest.expect("a scenario has a pool"))
    }

    pub(crate) fn of_pool(scenario: &Scenario, pool: usize) -> Self {
        let pool = &scenario.file.pools[pool];
        if is_bought(pool) || pool.cost.cost_of_capital.0 > 0.0 { Self::own(pool) } else { Self::of_business(scenario) }
    }

    /// What a unit of money after so long is worth now.
    pub(crate) fn factor(self, time: Micros) -> f64 {
        libm::exp(-libm::log1p(self.per_month) * months(time))
    }
}

fn is_bought(pool: &Pool) -> bool {
    pool.cost.capex_per_node.0 > 0.0 || pool.purchases.iter().any(|purchase| purchase.capex_per_node.is_some())
}

/// One way in which hardware moves money.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HardwareFlow {
    Capex,
    Resale,
    /// What the nodes that are still held are worth as the period ends. It is no cash.
    ClosingValue,
}

impl Lot {
    fn annuity_per_node(&self, rate: DiscountRate) -> f64 {
        annuity(self.price.capex, self.price.residual, rate.per_month, months(self.life))
    }

    /// The months of its life that fall in `span`, while it is held.
    fn months_of_life_in(&self, span: &Range<Micros>) -> f64 {
        months(overlap(&(self.delivered..self.life_ends().min(self.leaves)), span))
    }

    /// What a node is worth at `time`: its residual, and apart from that, the annuity that it has left.
    fn value_per_node(&self, time: Micros, rate: DiscountRate) -> (f64, f64) {
        let left = (self.life_ends() - time).max(0);
        let of_annuity =
            if left > 0 { self.annuity_per_node(rate) / annuity(1.0, 0.0, rate.per_month, months(left)) } else { 0.0 };
        (self.price.residual * rate.factor(left), of_annuity)
    }

    /// What is left of a node's price at `time`, after straight-line depreciation.
    fn book_value_per_node(&self, time: Micros) -> f64 {
        let used_share = ((time - self.delivered) as f64 / self.life as f64).clamp(0.0, 1.0);
        self.price.capex - (self.price.capex - self.price.residual) * used_share
    }
}

impl Holdings {
    /// The annuities that fall in `span`, and the rent.
    pub(super) fn capital_and_rent(&self, pool: &Pool, span: &Range<Micros>) -> (f64, f64) {
        self.lots.iter().fold((0.0, 0.0), |(capital, rent), lot| {
            let nodes = f64::from(lot.nodes);
            let card_hours = nodes * f64::from(pool.cards_per_node) * hours(overlap(&lot.held(), span));
            let annuities = nodes * lot.annuity_per_node(DiscountRate::own(pool)) * lot.months_of_life_in(span);
            (capital + annuities, rent + card_hours * lot.rent_per_card_hour)
        })
    }

    /// Each sum from the opening to `end`, with its time. Money that comes in is positive. A sunk price is in none of them.
    pub(crate) fn flows(&self, rate: DiscountRate, end: Micros) -> impl Iterator<Item = (Micros, HardwareFlow, f64)> {
        self.lots.iter().filter(move |lot| lot.delivered < end && lot.leaves >= 0).flat_map(move |lot| {
            let nodes = f64::from(lot.nodes);
            let bought = (!lot.is_sunk()).then_some((lot.delivered, HardwareFlow::Capex, -lot.price.capex * nodes));
            let parted = match lot.leaves <= end {
                true => (lot.leaves, HardwareFlow::Resale, lot.resale_per_node * nodes),
                false => (end, HardwareFlow::ClosingValue, self.closing_value_per_node(lot, rate, end) * nodes),
            };
            bought.into_iter().chain([parted]).filter(|flow| flow.2 != 0.0)
        })
    }

    fn closing_value_per_node(&self, lot: &Lot, rate: DiscountRate, end: Micros) -> f64 {
        let (residual, annuity_left) = lot.without_order_cost().value_per_node(end, rate);
        let by_its_cost = residual + if lot.is_sunk() { 0.0 } else { annuity_left };
        // Without the resale, a plan would sell everything just before the period ends.
        let resale =
            self.buying.as_ref().and_then(|buying| buying.resale_at(end)).filter(|_| lot.rent_per_card_hour == 0.0);
        by_its_cost.max(resale.unwrap_or(0.0))
    }

    pub(crate) fn present_value(&self, rate: DiscountRate, end: Micros) -> f64 {
        self.flows(rate, end).map(|(time, _, amount)| amount * rate.factor(time)).sum()
    }

    /// What the flows leave out: the present value of the sunk hardware that is used up before `end`.
    pub(super) fn sunk_value(&self, rate: DiscountRate, end: Micros) -> f64 {
        let of_lot = |lot: &Lot| {
            let [at_opening, at_end] =
                [0, end].map(|time| lot.value_per_node(time, rate)).map(|value| value.0 + value.1);
            let uncounted_at_end =
                if lot.leaves > end { at_end - self.closing_value_per_node(lot, rate, end) } else { 0.0 };
            (at_opening - uncounted_at_end * rate.factor(end)) * f64::from(lot.nodes)
        };
        self.lots.iter().filter(|lot| lot.is_sunk() && lot.leaves >= 0).map(of_lot).sum()
    }
}

/// What hardware and its loans add to one month's statements.
#[derive(Clone, Copy, Default)]
pub(crate) struct CapitalMonth {
    pub(crate) capex: f64,
    pub(crate) resale: f64,
    /// With what is written off, or gained, as nodes are sold.
    pub(crate) depreciation: f64,
    pub(crate) borrowed: f64,
    pub(crate) interest: f64,
    /// The interest and the repayment.
    pub(crate) debt_service: f64,
}

impl CapitalMonth {
    /// One for each month up to `end`. A purchase belongs to the month that it opens, and a sale to the one that it closes.
    pub(super) fn all(holdings: &[Holdings], financing: Option<&Financing>, end: Micros) -> Vec<Self> {
        let mut all = vec![Self::default(); months(end).ceil() as usize];
        for lot in holdings.iter().flat_map(|held| &held.lots).filter(|lot| lot.delivered < end && lot.leaves >= 0) {
            let nodes = f64::from(lot.nodes);
            let borrowed = financing.map_or(0.0, |loan| loan.debt_share.0 * lot.price.capex * nodes);
            if !lot.is_sunk() {
                let month = &mut all[(lot.delivered / MONTH) as usize];
                month.capex += lot.price.capex * nodes;
                month.borrowed += borrowed;
            }
            if lot.leaves <= end {
                let month = &mut all[((lot.leaves - 1).max(0) / MONTH) as usize];
                month.resale += lot.resale_per_node * nodes;
                month.depreciation += (lot.book_value_per_node(lot.leaves) - lot.resale_per_node) * nodes;
            }
            let last_charged = lot.life_ends().max(financing.map_or(0, |loan| lot.delivered + loan.term.0 + MONTH));
            let charged = all.iter_mut().zip(0..).skip((lot.delivered.max(0) / MONTH) as usize);
            for (month, index) in charged.take_while(|&(_, index)| index * MONTH < last_charged) {
                let span = index * MONTH..((index + 1) * MONTH).min(end);
                let depreciation = (lot.price.capex - lot.price.residual) * nodes / months(lot.life);
                month.depreciation += depreciation * lot.months_of_life_in(&span);
                let (paid, interest) = financing.map_or((0.0, 0.0), |loan| loan.paid_in(&span, lot.delivered));
                month.debt_service += borrowed * paid;
                month.interest += borrowed * interest;
            }
        }
        all
    }
}

impl Financing {
    /// For each unit that was borrowed at `drawn`: what is paid in `span`, and the part of that which is interest.
    fn paid_in(&self, span: &Range<Micros>, drawn: Micros) -> (f64, f64) {
        let rate = self.interest.0 / 12.0;
        let payment = annuity(1.0, 0.0, rate, months(self.term.0));
        let term = drawn..drawn + self.term.0;
        let owed = |time: Micros| match term.end - time.clamp(term.start, term.end) {
            0 => 0.0,
            left => payment / annuity(1.0, 0.0, rate, months(left)),
        };
        let paid = payment * months(overlap(&term, span));
        (paid, (paid - (owed(span.start) - owed(span.end))).max(0.0))
    }
}
