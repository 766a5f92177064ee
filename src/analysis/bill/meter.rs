//! Reads recorded jobs into the lines of each account's monthly bills, as the simulator's meters would.

use std::collections::BTreeMap;

use super::record::{Job, Record};
use crate::engine::sim::{BillItem, BillLine, BilledHours, Ledger, MonthUse, PoolUse, TenantUse};
use crate::scenario::compiled::SimInput;
use crate::units::{Micros, cards, hours};

/// A tenant, and a customer of its trace.
pub(super) type Payer = (usize, u32);

/// What one account used in a period.
#[derive(Clone, Default)]
pub(super) struct Tab {
    pub(super) jobs: u64,
    pub(super) lines: Vec<BillLine>,
}

pub(super) type Tabs = BTreeMap<Payer, Tab>;

/// The same, before tiers: slice-hours held and billed, by meter and band.
#[derive(Default)]
struct OpenTab {
    jobs: u64,
    used: BTreeMap<(usize, usize), (f64, f64)>,
}

/// The tabs of the window, and those of each billing month.
pub(super) fn read(sim_input: &SimInput, records: &[Record<'_>]) -> (Tabs, Vec<Tabs>) {
    let length = sim_input.billing_month;
    let mut months: Vec<BTreeMap<Payer, OpenTab>> =
        (0..=(sim_input.horizon - 1) / length).map(|_| BTreeMap::new()).collect();
    let mut window = Tabs::new();
    for (tenant, record) in records.iter().enumerate() {
        for job in &record.jobs {
            let payer = (tenant, job.customer);
            window.entry(payer).or_default().jobs += 1;
            let (from, to) = (job.start.max(0), job.end.min(sim_input.horizon));
            // A job that ends as a month or a band does belongs to the one that is closing.
            let last = (to - 1).max(from);
            for month in from / length..=last / length {
                let tab = months[month as usize].entry(payer).or_default();
                tab.hold(sim_input, job, from.max(month * length), to.min((month + 1) * length));
                if month == last / length && job.rounding > 0 {
                    tab.at(sim_input, job, last).0.1 += f64::from(job.count) * hours(job.rounding);
                }
            }
        }
    }
    let close = |(month, level): (BTreeMap<Payer, OpenTab>, crate::scenario::tariff::PriceLevel)| -> Tabs {
        month.into_iter().map(|(payer, tab)| (payer, tab.close(sim_input, payer.0, level.list))).collect()
    };
    let months: Vec<Tabs> = months.into_iter().zip(sim_input.market.levels(0)).map(close).collect();
    for (payer, tab) in months.iter().flatten() {
        window.entry(*payer).or_default().lines.extend(&tab.lines);
    }
    (window, months)
}

impl OpenTab {
    /// The job's entry for the band in force at `time`, and when that band might change.
    fn at(&mut self, sim_input: &SimInput, job: &Job, time: Micros) -> (&mut (f64, f64), Micros) {
        let (band, until) = sim_input.tariffs[sim_input.accounts[job.meter].tariff].week.at(time);
        (self.used.entry((job.meter, band)).or_default(), until)
    }

    fn hold(&mut self, sim_input: &SimInput, job: &Job, mut from: Micros, to: Micros) {
        self.jobs += 1;
        while from < to {
            let ((held, billed), until) = self.at(sim_input, job, from);
            let slice_hours = f64::from(job.count) * hours(until.min(to) - from);
            (*held, *billed, from) = (*held + slice_hours, *billed + slice_hours, until);
        }
    }

    /// Puts the month's use in its tiers. List prices were at `level`.
    fn close(self, sim_input: &SimInput, tenant: usize, level: f64) -> Tab {
        let size = |meter: usize| cards(sim_input.slice_profile(&sim_input.accounts[meter]).billed());
        let volume = self.used.iter().map(|(&(meter, _), &(_, billed))| billed * size(meter)).sum();
        let tiers = sim_input.tariffs[sim_input.tenants[tenant].terms.tariff].tier_shares(volume).enumerate();
        let lines = tiers.filter(|tier| tier.1 > 0.0).flat_map(|(tier, share)| {
            self.used.iter().map(move |(&(account, band), &(held, billed))| BillLine {
                item: BillItem::Metered { account, band, tier },
                breaches: 0,
                hours: BilledHours { held: held * share, billed: billed * share, indexed: billed * share * level },
            })
        });
        Tab { jobs: self.jobs, lines: lines.collect() }
    }
}

/// As much of a ledger as the fleet's books need, for one that did this work and had no node down.
pub(super) fn ledger(sim_input: &SimInput, months: &[Tabs]) -> Ledger {
    let empty = |length_h: f64| -> Vec<PoolUse> {
        let owned = |pool: &crate::scenario::compiled::PoolInput| {
            f64::from(pool.owned_nodes()) * f64::from(pool.cards_per_node) * length_h
        };
        sim_input.pools.iter().map(|pool| PoolUse { owned: owned(pool), ..PoolUse::default() }).collect()
    };
    let mut ledger = Ledger {
        demand_factor: 1.0,
        pools: empty(hours(sim_input.horizon)),
        accounts: Vec::new(),
        tenants: vec![TenantUse::default(); sim_input.tenants.len()],
        months: Vec::new(),
        customers: Vec::new(),
        nodes_down: Vec::new(),
        market_seed: 0,
        stress_run: None,
    };
    let length = sim_input.billing_month;
    for (index, tabs) in (0..).zip(months) {
        let length_h = hours((sim_input.horizon - index * length).min(length));
        let (mut pools, lines) = (empty(length_h), tabs.values().flat_map(|tab| &tab.lines));
        for line in lines.clone() {
            let BillItem::Metered { account: meter, .. } = line.item else { continue };
            let account = &sim_input.accounts[meter];
            let card_hours = line.hours.held * cards(sim_input.slice_profile(account).compute);
            pools[account.pool].compute.allocated += card_hours;
            ledger.pools[account.pool].compute.allocated += card_hours;
        }
        let customer_hours = sim_input.customers.len() as f64 * length_h;
        ledger.months.push(MonthUse { hours: length_h, customer_hours, pools, lines: lines.copied().collect() });
    }
    ledger
}
