//! Puts prices on the lines of a bill.

use serde::{Deserialize, Serialize};

use super::{FinanceModel, ProfilePrice};
use crate::engine::sim::{BillItem, BillLine};
use crate::scenario::tariff::Rates;
use crate::scenario::{FreeUsePayer, ReservedOffer, Scenario, TenantEntry, WHOLE};
use crate::units::cards;

/// What some use earns. Card-hours here count each slice at the larger of its compute and memory.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Bill {
    /// The card-hours held.
    pub(crate) held: f64,
    /// Card-hours of tenants that pay, card-hours that a reservation covered, and card-hours bought as spot.
    pub(crate) billed: f64,
    pub(crate) covered: f64,
    pub(crate) spot: f64,
    /// The card-hours under contract, used or not.
    pub(crate) reserved: f64,
    /// The card-hours that, at the opening list price of a whole card, would earn the part that follows that price.
    pub(crate) weighted: f64,
    /// The part of that which stands for the cards of services that are billed by the token.
    pub(crate) weighted_for_tokens: f64,
    /// Beside `weighted` and in its unit: free use that other funds pay for, and what that comes to at the list price.
    pub(crate) weighted_for_other_funds: f64,
    pub(crate) other_funds: f64,
    /// The rest, which existing contracts have fixed.
    pub(crate) fixed: f64,
    /// Like the other money, it is unknown where any of it has no list price.
    pub(crate) revenue: Option<f64>,
    /// What the same use would have paid on demand, with no discount.
    pub(crate) list_value: Option<f64>,
    /// The part of the revenue that is for reservations.
    pub(crate) commitment: Option<f64>,
    /// What an SLA gave back. All the revenue above is net of it.
    pub(crate) credits: Option<f64>,
}

impl Default for Bill {
    fn default() -> Self {
        Self {
            held: 0.0,
            billed: 0.0,
            covered: 0.0,
            spot: 0.0,
            reserved: 0.0,
            weighted: 0.0,
            weighted_for_tokens: 0.0,
            weighted_for_other_funds: 0.0,
            other_funds: 0.0,
            fixed: 0.0,
            revenue: Some(0.0),
            list_value: Some(0.0),
            commitment: Some(0.0),
            credits: Some(0.0),
        }
    }
}

impl Bill {
    pub(super) fn add(&mut self, other: &Self) {
        let sum = |a: Option<f64>, b: Option<f64>| Some(a? + b?);
        self.held += other.held;
        self.billed += other.billed;
        self.covered += other.covered;
        self.spot += other.spot;
        self.reserved += other.reserved;
        self.weighted += other.weighted;
        self.weighted_for_tokens += other.weighted_for_tokens;
        self.weighted_for_other_funds += other.weighted_for_other_funds;
        self.other_funds += other.other_funds;
        self.fixed += other.fixed;
        self.revenue = sum(self.revenue, other.revenue);
        self.list_value = sum(self.list_value, other.list_value);
        self.commitment = sum(self.commitment, other.commitment);
        self.credits = sum(self.credits, other.credits);
    }

    pub(super) fn times(self, factor: f64) -> Self {
        let money = |amount: Option<f64>| amount.map(|amount| amount * factor);
        Self {
            held: self.held * factor,
            billed: self.billed * factor,
            covered: self.covered * factor,
            spot: self.spot * factor,
            reserved: self.reserved * factor,
            weighted: self.weighted * factor,
            weighted_for_tokens: self.weighted_for_tokens * factor,
            weighted_for_other_funds: self.weighted_for_other_funds * factor,
            other_funds: self.other_funds * factor,
            fixed: self.fixed * factor,
            revenue: money(self.revenue),
            list_value: money(self.list_value),
            commitment: money(self.commitment),
            credits: money(self.credits),
        }
    }

    /// The card-hours over which a rate spreads the sum to recover.
    pub(crate) fn rate_base(&self) -> f64 {
        self.weighted + self.weighted_for_other_funds
    }

    /// Net of what was paid for unused reservations, so it may be negative.
    pub(crate) fn discounts(&self) -> Option<f64> {
        Some(self.list_value? - self.revenue? - self.credits?)
    }

    pub(crate) fn reserved_unused(&self) -> f64 {
        (self.reserved - self.covered).max(0.0)
    }

    pub(crate) fn unused_commitment(&self) -> Option<f64> {
        Some(self.commitment? * self.reserved_unused() / self.reserved.max(f64::MIN_POSITIVE))
    }
}

/// A priced line, and whose it is.
pub(crate) struct Charge {
    pub(crate) pool: usize,
    pub(crate) tenant: usize,
    pub(crate) tariff: usize,
    pub(crate) bill: Bill,
}

/// The money in one tenant's reservation.
pub(super) struct ReservedPrice {
    pub(super) tariff: usize,
    rate: f64,
    /// The price of an existing contract, if it has its own.
    own_price: Option<f64>,
    pub(super) upfront: f64,
}

impl ReservedPrice {
    pub(super) fn new(scenario: &Scenario, entry: TenantEntry<'_>) -> Option<Self> {
        let reserve = entry.shared().reserve.as_ref()?;
        let ReservedOffer { tariff, terms, .. } = entry.reserved_offer(scenario)?;
        Some(Self {
            tariff,
            rate: Rates::new(&terms).by_band[0],
            own_price: reserve.price_per_card_hour.map(|price| price.0),
            upfront: terms.upfront.unwrap_or_default().0,
        })
    }
}

impl FinanceModel<'_> {
    pub(crate) fn charge(&self, line: &BillLine) -> Charge {
        let mut charge = self.before_credits(line);
        let credit = self.rates[self.sim_input.tenants[charge.tenant].terms.sla].credit_by_breaches[line.breaches];
        let bill = &mut charge.bill;
        bill.credits = bill.revenue.map(|revenue| revenue * credit);
        let known = [&mut bill.revenue, &mut bill.commitment].into_iter().flatten();
        known
            .chain([&mut bill.weighted, &mut bill.weighted_for_tokens, &mut bill.fixed])
            .for_each(|money| *money *= 1.0 - credit);
        charge
    }

    fn before_credits(&self, &BillLine { item, hours, .. }: &BillLine) -> Charge {
        let contract =
            |tenant: usize| self.contracts[tenant].as_ref().expect("only its holder has a reservation's lines");
        let (index, rate) = match item {
            BillItem::Metered { account, band, tier } => {
                let rates = &self.rates[self.sim_input.accounts[account].tariff];
                (account, Some(rates.by_band[band] * rates.by_tier[tier]))
            }
            BillItem::Covered { account } => (account, None),
            BillItem::Tokens { account, band, caller, kind } => {
                let account = &self.sim_input.accounts[account];
                let value = self.token_prices[account.tenant]
                    .as_ref()
                    .map_or(0.0, |prices| prices[caller][kind] * hours.indexed);
                let revenue = Some(value * self.rates[account.tariff].by_band[band]);
                let bill = Bill { revenue, list_value: Some(value), ..Bill::default() };
                return Charge { pool: account.pool, tenant: account.tenant, tariff: account.tariff, bill };
            }
            BillItem::Reserved { tenant, pool, is_existing } => {
                let whole = ProfilePrice::new(&self.scenario.file, pool, WHOLE, 1.0);
                let reserved = contract(tenant);
                let fixed = reserved.own_price.filter(|_| is_existing).map(|price| price * hours.billed);
                let paying = if fixed.is_some() { 0.0 } else { hours.indexed * reserved.rate };
                let revenue = fixed.or(whole.list_price_per_hour.map(|price| price * paying));
                let bill = Bill {
                    reserved: hours.held,
                    weighted: paying * whole.weight,
                    fixed: fixed.unwrap_or(0.0),
                    revenue,
                    commitment: revenue,
                    ..Bill::default()
                };
                return Charge { pool, tenant, tariff: reserved.tariff, bill };
            }
        };
        let account = &self.sim_input.accounts[index];
        let offer = &self.offers[account.pool][account.slice_profile];
        let held = hours.held * cards(self.sim_input.slice_profile(account).billed());
        let mut bill = Bill { held, spot: if account.is_spot { held } else { 0.0 }, ..Bill::default() };
        if self.token_prices[account.tenant].is_some() {
            let weighted = hours.indexed * offer.weight;
            (bill.billed, bill.weighted, bill.weighted_for_tokens) = (held, weighted, weighted);
        } else if self.is_billed[account.tenant] {
            let paying = hours.indexed * rate.unwrap_or(0.0);
            bill.billed = held;
            bill.covered = if rate.is_none() { held } else { 0.0 };
            bill.weighted = paying * offer.weight;
            let is_block = self.sim_input.tenants[account.tenant].block_term().is_some();
            bill.revenue = offer.list_price_per_hour.map(|price| price * paying).or(is_block.then_some(0.0));
            bill.list_value = offer.list_price_per_hour.map(|price| price * hours.indexed);
        } else if self.scenario.free_use_payer() == FreeUsePayer::OtherFunds {
            bill.weighted_for_other_funds = hours.indexed * offer.weight;
            bill.other_funds = offer.list_price_per_hour.unwrap_or(0.0) * hours.indexed;
        }
        let tariff = if rate.is_some() { account.tariff } else { contract(account.tenant).tariff };
        Charge { pool: account.pool, tenant: account.tenant, tariff, bill }
    }

    pub(crate) fn bill(&self, lines: &[BillLine]) -> Bill {
        let mut all = Bill::default();

        lines.iter().for_each(|line| all.add(&self.charge(line).bill));
        all
    }

    /// A charge of nothing on each account. Money is unknown wherever it could be, so in every run alike.
    pub(super) fn unused_accounts(&self) -> impl Iterator<Item = Charge> {
        let line = |account| BillLine {
            item: BillItem::Metered { account, band: 0, tier: 0 },
            breaches: 0,
            hours: Default::default(),
        };
        self.unpriced.iter().map(move |&account| self.charge(&line(account)))
    }
}
