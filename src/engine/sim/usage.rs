//! One payer's use in one billing month. The simulator and the billing of a trace both meter into it.

use std::collections::BTreeMap;

use super::ledger::{BillItem, BilledHours};
use crate::scenario::compiled::SimInput;
use crate::units::{MONTH, Micros, cards, hours};

/// All use stands in the first volume tier until the month closes.
#[derive(Clone, Default)]
pub(crate) struct MonthlyUsage(BTreeMap<BillItem, BilledHours>);

impl MonthlyUsage {
    /// Adds hours of `item`, at a time when list prices stood at `price_level`.
    pub(crate) fn add(&mut self, item: BillItem, held: f64, billed: f64, price_level: f64) {
        if billed > 0.0 {
            self.0.entry(item).or_default().add(BilledHours { held, billed, indexed: billed * price_level }, 1.0);
        }
    }

    /// Adds slice-hours that are paid as they are used, in the band of the week that is in force at `time`.
    pub(crate) fn add_metered(
        &mut self,
        input: &SimInput,
        account: usize,
        time: Micros,
        [held, billed]: [f64; 2],
        price_level: f64,
    ) {
        let band = input.tariffs[input.accounts[account].tariff].week.at(time).0;
        self.add(BillItem::Metered { account, band, tier: 0 }, held, billed, price_level);
    }

    /// Gives `file` each line of the bill of `tenant`'s payer, with its hours and the share of them that the line takes.
    pub(crate) fn close(
        self,
        input: &SimInput,
        tenant: usize,
        month_h: f64,
        file: &mut dyn FnMut(BillItem, BilledHours, f64),
    ) {
        // Drawn demand stands for any month, so its tiers go by what it would come to in 730 hours. A record that is
        // played once is billed as it ran.
        let to_whole_month = if input.tenants[tenant].is_played_once() { 1.0 } else { hours(MONTH) / month_h };
        let volume = |tariff: usize| {
            let card_hours = self.0.iter().map(|(item, hours)| match *item {
                BillItem::Metered { account, .. } if input.accounts[account].tariff == tariff => {
                    hours.billed * cards(input.slice_profile(&input.accounts[account]).billed())
                }
                _ => 0.0,
            });
            card_hours.sum::<f64>() * to_whole_month
        };
        for (&item, &hours) in &self.0 {
            let BillItem::Metered { account, band, .. } = item else {
                file(item, hours, 1.0);
                continue;
            };
            let tariff = input.accounts[account].tariff;
            for (tier, share) in
                input.tariffs[tariff].tier_shares(volume(tariff)).enumerate().filter(|(_, share)| *share > 0.0)
            {
                file(BillItem::Metered { account, band, tier }, hours, share);
            }
        }
    }
}
