//! Reads recorded jobs into the lines of each account's monthly bills, through the simulator's own meter.

use std::collections::BTreeMap;

use super::record::BilledTrace;
use crate::engine::sim::MonthlyUsage;
use crate::engine::sim::{BillItem, BillLine, BilledHours, Ledger, MonthUse, PoolUse, TenantUse};
use crate::scenario::compiled::SimInput;
use crate::units::{cards, hours};

/// A tenant, and a customer of its trace.
pub(super) type Payer = (usize, u32);

/// What one account used in a period.
#[derive(Clone, Default)]
pub(super) struct PayerUse {
    pub(super) jobs: u64,
    pub(super) lines: Vec<BillLine>,
}

pub(super) type UseByPayer = BTreeMap<Payer, PayerUse>;

/// Each payer's use in the window, and in each billing month.
pub(super) fn read(sim_input: &SimInput, records: &[BilledTrace<'_>]) -> (UseByPayer, Vec<UseByPayer>) {
    let month_length = sim_input.billing_month;
    let month_count = (sim_input.horizon - 1) / month_length + 1;
    let prices: Vec<_> = sim_input.market.levels(0).take(month_count as usize).collect();
    let mut months: Vec<BTreeMap<Payer, (u64, MonthlyUsage)>> = vec![BTreeMap::new(); month_count as usize];
    let mut window = UseByPayer::new();
    for (tenant, record) in records.iter().enumerate() {
        for job in &record.jobs {
            let payer = (tenant, job.customer);
            window.entry(payer).or_default().jobs += 1;
            let span = job.start.max(0)..job.end.min(sim_input.horizon);
            // A job that ends as a month or a band does belongs to the one that is closing.
            let last_instant = (span.end - 1).max(span.start);
            for month in span.start / month_length..=last_instant / month_length {
                let price_level = prices[month as usize].of(sim_input.accounts[job.meter].pool).list;
                let (jobs, usage) = months[month as usize].entry(payer).or_default();
                *jobs += 1;
                let mut from = span.start.max(month * month_length);
                let to = span.end.min((month + 1) * month_length);
                while from < to {
                    let band_end = sim_input.tariffs[sim_input.accounts[job.meter].tariff].week.at(from).1;
                    let slice_hours = f64::from(job.count) * job.running_share * hours(band_end.min(to) - from);
                    usage.add_metered(sim_input, job.meter, from, [slice_hours; 2], price_level);
                    from = band_end;
                }
                if month == last_instant / month_length {
                    let rounding_h = f64::from(job.count) * hours(job.rounding);
                    usage.add_metered(sim_input, job.meter, last_instant, [0.0, rounding_h], price_level);
                }
            }
        }
    }
    let mut close = |(payer, (jobs, usage)): (Payer, (u64, MonthlyUsage))| {
        let mut lines = Vec::new();
        usage.close(sim_input, payer.0, hours(month_length), &mut |item, all_hours, share| {
            let mut hours = BilledHours::default();
            hours.add(all_hours, share);
            lines.push(BillLine { item, breaches: 0, hours });
        });
        window.entry(payer).or_default().lines.extend(&lines);
        (payer, PayerUse { jobs, lines })
    };

    let months = months.into_iter().map(|month| month.into_iter().map(&mut close).collect()).collect();
    (window, months)
}

/// As much of a ledger as the fleet's books need, for one that did this work and had no node down.
pub(super) fn ledger(sim_input: &SimInput, months: &[UseByPayer]) -> Ledger {
    let empty = |span: std::ops::Range<i64>| -> Vec<PoolUse> {
        sim_input
            .pools
            .iter()
            .map(|pool| PoolUse { owned: pool.owned_card_hours(&span), ..PoolUse::default() })
            .collect()
    };
    let mut ledger = Ledger {
        demand_factor: 1.0,
        pools: empty(0..sim_input.horizon),
        tenants: sim_input.tenants.iter().map(|_| TenantUse::default()).collect(),
        ..Ledger::default()
    };
    let length = sim_input.billing_month;
    for (index, payers) in (0..).zip(months) {
        let span = index * length..((index + 1) * length).min(sim_input.horizon);
        let length_h = hours(span.end - span.start);
        let mut pools = empty(span);
        let lines = payers.values().flat_map(|payer| &payer.lines);
        for line in lines.clone() {
            let BillItem::Metered { account: meter, .. } = line.item else { continue };
            let account = &sim_input.accounts[meter];
            let card_hours = line.hours.held * cards(sim_input.slice_profile(account).compute);
            pools[account.pool].compute.allocated += card_hours;
            ledger.pools[account.pool].compute.allocated += card_hours;
        }
        let customer_hours = sim_input.customers.len() as f64 * length_h;
        ledger.months.push(MonthUse {
            hours: length_h,
            customer_hours,
            present_shares: Vec::new(),
            pools,
            lines: lines.copied().collect(),
        });
    }
    ledger
}
