//! Reads the meters into the lines of each month's bills. No rate changes between two readings.

use std::collections::BTreeMap;

use super::ledger::{BillItem, BillLine, BilledHours, CustomerUse, MonthUse, PoolUse, RequestCounts, Uptime};
use super::meter::{Gauge, Meter, card_hours, in_hours};
use super::usage::MonthlyUsage;
use crate::scenario::compiled::{JobClass, PoolOption, SimInput};
use crate::scenario::serving::Prompt;
use crate::scenario::tariff::MonthPrices;
use crate::units::{Micros, Units, cards, hours};

/// By item, and the levels of an SLA that were breached.
type Lines = BTreeMap<(BillItem, usize), BilledHours>;

/// A reservation in force.
#[derive(Clone, Copy, Default)]
pub(super) struct Commitment {
    pub(super) cards: Units,
    /// The level of the list price when its term began.
    pub(super) level: f64,
    /// Whether it was signed before the run.
    pub(super) is_existing: bool,
}

#[derive(Clone, Default)]
struct UsageAccumulator {
    commitment: Commitment,
    /// The billed cards that it holds where its reservation applies, and the part that this covers.
    coverable: Units,
    covered: Gauge,
    covered_read: i128,
    read_to: Micros,
    month: MonthlyUsage,
    window: Lines,
    /// The month's, once it is over.
    breaches: usize,
    uptime: Uptime,
}

pub(super) struct Billing<'a> {
    input: &'a SimInput,
    /// By customer.
    customers: Vec<UsageAccumulator>,
    /// By the meter's slot: its last reading, and the slice-hours of rounding since.
    slots: Vec<(i128, f64)>,
    /// When all customers' meters were last read.
    read_to: Micros,
    months: Vec<MonthUse>,
    /// By pool: its ledger when the last month closed.
    closed: Vec<PoolUse>,
}

impl<'a> Billing<'a> {
    pub(super) fn new(input: &'a SimInput, meter: &Meter) -> Self {
        Self {
            input,
            customers: vec![UsageAccumulator::default(); input.customers.len()],
            slots: vec![(0, 0.0); meter.held.len()],
            read_to: 0,
            months: Vec::with_capacity(((input.horizon - 1) / input.billing_month) as usize + 1),
            closed: vec![PoolUse::default(); input.pools.len()],
        }
    }

    pub(super) fn commitment(&self, customer: usize) -> Commitment {
        self.customers[customer].commitment
    }

    /// Sets the customer's reservation. Call it only after its meters were read at this instant.
    pub(super) fn commit(&mut self, customer: usize, commitment: Commitment, now: Micros) {
        let usage = &mut self.customers[customer];
        usage.commitment = commitment;
        usage.covered.set(usage.coverable.min(commitment.cards) as i64, now);
    }

    /// Follows work that starts or stops.
    pub(super) fn hold(&mut self, customer: usize, option: &PoolOption, holds: bool, now: Micros) {
        if self.input.is_coverable(customer, option.account) {
            let usage = &mut self.customers[customer];
            let size = option.gang.billed();
            usage.coverable = if holds { usage.coverable + size } else { usage.coverable - size };
            usage.covered.set(usage.coverable.min(usage.commitment.cards) as i64, now);
        }
    }

    /// Bills the minimum or the increment for work that is about to end, having been `held` so long in all.
    pub(super) fn round_up(
        &mut self,
        slot: usize,
        customer: usize,
        job_class: &JobClass,
        option: &PoolOption,
        held: Micros,
    ) {
        let account = &self.input.accounts[option.account];
        let usage = &self.customers[customer];
        let metering = &self.input.tariffs[account.tariff];
        if metering.rounds() {
            let size = option.gang.billed();
            let above = if self.input.is_coverable(customer, option.account) {
                usage.coverable.saturating_sub(usage.commitment.cards).min(size)
            } else {
                size
            };
            self.slots[slot].1 +=
                f64::from(job_class.count) * hours(metering.rounding(held)) * above as f64 / size as f64;
        }
    }

    /// When a rate next changes, or the month ends.
    pub(super) fn next_reading(&self) -> Micros {
        let edges =
            self.input.accounts.iter().map(|account| self.input.tariffs[account.tariff].week.at(self.read_to).1);
        edges.fold((self.read_to / self.input.billing_month + 1) * self.input.billing_month, Micros::min)
    }

    /// Bills each caller's tokens since the last reading, in the pools that held the replicas. It comes before [`Self::read`].
    pub(super) fn read_tokens(
        &mut self,
        customer: usize,
        tokens: impl Iterator<Item = Prompt>,
        meter: &Meter,
        level: f64,
        now: Micros,
    ) {
        let input = self.input;
        let tenant = self.input.customers[customer].tenant;
        let pool_options = input.originals_of(tenant).flat_map(|job_class| &job_class.pool_options).map(|option| {
            let slot = meter.slot(option.account, customer);
            (option.account, option.speed * in_hours(meter.held[slot].integral(now) - self.slots[slot].0))
        });
        let held: Vec<(usize, f64)> = pool_options.filter(|&(_, part)| part > 0.0).collect();
        let all: f64 = held.iter().map(|&(_, part)| part).sum();
        for (caller, tokens) in tokens.enumerate() {
            for (kind, count) in tokens.by_kind().into_iter().enumerate().filter(|&(_, count)| count > 0.0) {
                for &(account, part) in &held {
                    let band = input.tariffs[input.accounts[account].tariff].week.at(self.read_to).0;
                    let millions = count / 1e6 * part / all;
                    self.customers[customer].month.add(
                        BillItem::Tokens { account, band, caller, kind },
                        millions,
                        millions,
                        level,
                    );
                }
            }
        }
    }

    /// Call it once every customer's meters have been read at this instant.
    pub(super) fn note_all_read(&mut self, now: Micros) {
        self.read_to = now;
    }

    /// Bills all of a customer's use since its last reading, at these prices.
    pub(super) fn read(&mut self, customer: usize, meter: &Meter, prices: &MonthPrices, now: Micros) {
        let input = self.input;
        let usage = &mut self.customers[customer];
        let from = std::mem::replace(&mut usage.read_to, now);
        let tenant = input.customers[customer].tenant;
        let accounts = input.tenants[tenant].terms.accounts.clone();
        let unread = |slots: &[(i128, f64)], account: usize| {
            let slot = meter.slot(account, customer);
            meter.held[slot].integral(now) - slots[slot].0
        };
        // A reservation covers the same share of every profile.
        let coverable = accounts.clone().filter(|&account| input.is_coverable(customer, account));
        let coverable: i128 = coverable
            .map(|account| {
                unread(&self.slots, account) * i128::from(input.slice_profile(&input.accounts[account]).billed())
            })
            .sum();
        let covered =
            usage.covered.integral(now) - std::mem::replace(&mut usage.covered_read, usage.covered.integral(now));
        let covered_share = if covered == 0 { 0.0 } else { card_hours(covered) / card_hours(coverable) };
        for account in accounts {
            let used = unread(&self.slots, account);
            let slot = &mut self.slots[meter.slot(account, customer)];
            slot.0 += used;
            let covered_h = if input.is_coverable(customer, account) { in_hours(used) * covered_share } else { 0.0 };
            let metered_h = in_hours(used) - covered_h;
            let level = prices.of(input.accounts[account].pool).list;
            usage.month.add(BillItem::Covered { account }, covered_h, covered_h, level);
            usage.month.add_metered(input, account, from, [metered_h, metered_h + std::mem::take(&mut slot.1)], level);
        }
        let Commitment { cards: reserved, level, is_existing } = usage.commitment;
        let reserved_h = cards(reserved) * hours(now - from);
        if let Some(pool) = input.customers[customer].reserved_pool {
            usage.month.add(BillItem::Reserved { tenant, pool, is_existing }, reserved_h, reserved_h, level);
        }
    }

    /// Holds a customer's month of requests against its SLA, and gives its availability, if it had any.
    pub(super) fn judge(&mut self, customer: usize, month: RequestCounts) -> Option<f64> {
        let input = self.input;
        let usage = &mut self.customers[customer];
        let denied_share = (month.due() > 0.0).then(|| month.denied / month.due())?;
        usage.breaches =
            input.tariffs[input.tenants[input.customers[customer].tenant].terms.sla].breaches(1.0 - denied_share);
        usage.uptime = Uptime {
            due: usage.uptime.due + month.due(),
            denied: usage.uptime.denied + month.denied,
            months: usage.uptime.months + 1,
            breached_months: usage.uptime.breached_months + u32::from(usage.breaches > 0),
            worst_denied_share: usage.uptime.worst_denied_share.max(denied_share),
        };
        Some(1.0 - denied_share)
    }

    /// Puts each customer's use in its tiers, and files the month. `pools` is the ledger so far, and
    /// `present_h` is by tenant.
    pub(super) fn close_month(&mut self, pools: Vec<PoolUse>, customer_hours: f64, present_h: Vec<f64>) {
        let input = self.input;
        let mut all = Lines::new();
        let month_h = hours(self.read_to - self.months.len() as Micros * input.billing_month);
        for (usage, customer) in self.customers.iter_mut().zip(&input.customers) {
            let breaches = std::mem::take(&mut usage.breaches);
            std::mem::take(&mut usage.month).close(input, customer.tenant, month_h, &mut |item, hours, share| {
                for lines in [&mut all, &mut usage.window] {
                    lines.entry((item, breaches)).or_default().add(hours, share);
                }
            });
        }
        self.months.push(MonthUse {
            customer_hours,
            present_shares: present_h.into_iter().map(|hours| hours / month_h).collect(),
            hours: month_h,
            pools: pools.iter().zip(&self.closed).map(|(now, before)| now.plus(*before, -1)).collect(),
            lines: listed(all),
        });
        self.closed = pools;
    }

    /// The months, and each customer's lines.
    pub(super) fn finish(&mut self) -> (Vec<MonthUse>, Vec<CustomerUse>) {
        let used = |usage: &mut UsageAccumulator| CustomerUse {
            lines: listed(std::mem::take(&mut usage.window)),
            uptime: usage.uptime,
            ..CustomerUse::default()
        };
        (std::mem::take(&mut self.months), self.customers.iter_mut().map(used).collect())
    }
}

fn listed<List: FromIterator<BillLine>>(lines: Lines) -> List {
    lines.into_iter().map(|((item, breaches), hours)| BillLine { item, breaches, hours }).collect()
}
