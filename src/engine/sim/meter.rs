//! Counts what is held over the window, exactly, and turns it into card-hours.

use std::collections::BTreeMap;
use std::ops::Range;

use super::ledger::{AccountUse, Buckets, OutageStats, PoolUse};
use crate::engine::fleet::{Capacity, PoolState};
use crate::scenario::compiled::{Account, SimInput};
use crate::units::{CARD, HOUR, Micros};

/// The integral of a count over the window so far.
#[derive(Clone, Copy, Default)]
pub(super) struct Gauge {
    level: i64,
    offset: i128,
}

impl Gauge {
    #[inline]
    pub(super) fn add(&mut self, change: i64, now: Micros) {
        self.level += change;
        self.offset -= i128::from(change) * i128::from(now.max(0));
    }

    pub(super) fn set(&mut self, level: i64, now: Micros) {
        self.add(level - self.level, now);
    }

    pub(super) fn level(&self) -> i64 {
        self.level
    }

    pub(super) fn integral(&self, now: Micros) -> i128 {
        self.offset + i128::from(self.level) * i128::from(now.max(0))
    }
}

pub(super) struct Meter {
    /// Slices, by [`Self::slot`].
    pub(super) held: Vec<Gauge>,
    /// By account: its slots, one for each customer of its tenant.
    slots: Vec<Range<usize>>,
    /// By account: a slot less the number of its customer.
    slot_offsets: Vec<isize>,
    /// Slice-time by account, spent on start-up or on work that was lost.
    wasted: Vec<i128>,
    /// By request: the full length of all that asked for it in the window.
    pub(super) asked: Vec<i128>,
    /// Cards, by pool.
    pub(super) owned: Vec<Gauge>,
    pub(super) down: Vec<Gauge>,
    pub(super) spare: Vec<Gauge>,
    pub(super) nodes_down: Vec<Levels>,
    pub(super) outage_stats: Vec<OutageStats>,
    /// The billed capacity that is promised and not delivered: by pool, and by customer.
    pub(super) shortfall: Vec<Gauge>,
    pub(super) shortfall_of: Vec<Gauge>,
    /// By customer: what it makes up of a profile that is too small, by taking idle time.
    pub(super) windfall_of: Vec<Gauge>,
}

/// How long a count has stood at each value, in the window.
#[derive(Clone, Default)]
pub(super) struct Levels {
    level: i64,
    since: Micros,
    times: BTreeMap<i64, Micros>,
}

impl Levels {
    pub(super) fn add(&mut self, change: i64, now: Micros) {
        if now > self.since {
            *self.times.entry(self.level).or_default() += now - std::mem::replace(&mut self.since, now);
        }
        self.level += change;
    }

    /// (count, hours), by rising count.
    pub(super) fn close(&mut self, now: Micros) -> Vec<(u32, f64)> {
        self.add(0, now);
        let mut hours = Vec::with_capacity(self.times.len());
        hours.extend(self.times.iter().map(|(&level, &time)| (level as u32, in_hours(time.into()))));
        hours
    }
}

pub(super) fn in_hours(time: i128) -> f64 {
    time as f64 / HOUR as f64
}

pub(super) fn card_hours(unit_time: i128) -> f64 {
    in_hours(unit_time / i128::from(CARD)) + in_hours(unit_time % i128::from(CARD)) / CARD as f64
}

impl Meter {
    pub(super) fn new(input: &SimInput) -> Self {
        let mut count = 0;
        let slots = input.accounts.iter().map(|account| {
            let customers = &input.tenants[account.tenant].terms.customers;
            count += customers.len();
            (count - customers.len()..count, count as isize - customers.end as isize)
        });
        let (slots, slot_offsets) = slots.unzip();
        Self {
            slots,
            slot_offsets,
            held: vec![Gauge::default(); count],
            wasted: vec![0; input.accounts.len()],
            asked: vec![0; input.job_classes.len()],
            owned: input
                .pools
                .iter()
                .map(|pool| Gauge { level: (pool.places() * pool.cards_per_node).into(), offset: 0 })
                .collect(),
            down: vec![Gauge::default(); input.pools.len()],
            spare: input
                .pools
                .iter()
                .map(|pool| Gauge { level: (pool.spare_nodes * pool.cards_per_node).into(), offset: 0 })
                .collect(),
            nodes_down: vec![Levels::default(); input.pools.len()],
            outage_stats: vec![OutageStats::default(); input.pools.len()],
            shortfall: vec![Gauge::default(); input.pools.len()],
            shortfall_of: vec![Gauge::default(); input.customers.len()],
            windfall_of: vec![Gauge::default(); input.customers.len()],
        }
    }

    /// Where one customer's use of one account is metered.
    #[inline]
    pub(super) fn slot(&self, account: usize, customer: usize) -> usize {
        customer.wrapping_add_signed(self.slot_offsets[account])
    }

    /// All customers' use of an account.
    pub(super) fn account(&self, account: usize) -> Gauge {
        let add =
            |sum: Gauge, gauge: &Gauge| Gauge { level: sum.level + gauge.level, offset: sum.offset + gauge.offset };
        self.held[self.slots[account].clone()].iter().fold(Gauge::default(), add)
    }

    /// The billed card-hours that a customer has held, and those of them that were not delivered.
    pub(super) fn delivery(&self, input: &SimInput, customer: usize, now: Micros) -> (f64, f64) {
        let accounts = input.tenants[input.customers[customer].tenant].terms.accounts.clone();
        let held = accounts.map(|account| {
            self.held[self.slot(account, customer)].integral(now)
                * i128::from(input.slice_profile(&input.accounts[account]).billed())
        });
        (card_hours(held.sum()), card_hours(self.shortfall_of[customer].integral(now)))
    }

    #[inline]
    pub(super) fn waste(&mut self, account: usize, slices: u32, from: Micros, to: Micros) {
        if to > from.max(0) {
            self.wasted[account] += i128::from(slices) * i128::from(to - from.max(0));
        }
    }

    pub(super) fn accounts(&self, now: Micros) -> Vec<AccountUse> {
        let used = |(account, wasted): (usize, &i128)| {
            let held = self.account(account).integral(now);
            AccountUse { held_h: in_hours(held), useful_h: in_hours(held - wasted) }
        };
        self.wasted.iter().enumerate().map(used).collect()
    }

    /// By node request: its part of all that asked for this pool. Stranding is averaged with these.
    pub(super) fn weights(&self, input: &SimInput, pool: usize) -> Vec<f64> {
        let mut weights = vec![0.0; input.pools[pool].hardware.node_requests.len()];
        for (job_class, &asked) in input.job_classes.iter().zip(&self.asked) {
            for option in job_class.regular_pool_options().filter(|option| option.pool == pool) {
                weights[option.gang.node_request] += asked as f64 * option.gang.compute as f64;
            }
        }
        let total: f64 = weights.iter().sum();
        weights.iter().map(|weight| if total > 0.0 { weight / total } else { 0.0 }).collect()
    }

    /// One pool's ledger, from the window's opening to `now`.
    pub(super) fn pool(
        &self,
        input: &SimInput,
        index: usize,
        pool: &PoolState<'_>,
        weights: &[f64],
        now: Micros,
    ) -> PoolUse {
        let pool_input = &input.pools[index];
        let owned = i128::from(CARD) * self.owned[index].integral(now);
        let held = |counts: fn(&Account) -> bool| {
            let accounts =
                input.accounts.iter().enumerate().filter(|(_, account)| account.pool == index && counts(account));
            accounts.fold(Capacity::default(), |sum, (number, account)| {
                let slice_profile = &pool_input.slice_profiles[account.slice_profile];
                sum.plus(
                    Capacity { compute: slice_profile.compute.into(), memory: slice_profile.memory.into() },
                    self.account(number).integral(now),
                )
            })
        };
        let allocated = held(|_| true);
        let on_spares = held(|account| account.is_on_spares);
        let down = i128::from(CARD) * self.down[index].integral(now);
        let spare = i128::from(CARD) * self.spare[index].integral(now) - on_spares.compute.max(on_spares.memory);
        let weighted = weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0);
        let unusable: Vec<_> =
            weighted.map(|(node_request, weight)| (weight, pool.unusable_time(node_request, now))).collect();
        let buckets = |of: fn(Capacity<i128>) -> i128| {
            let free = owned - down - spare - of(allocated);
            let share = |part: &dyn Fn(i128) -> i128| {
                unusable.iter().map(|&(weight, capacity)| weight * card_hours(part(of(capacity)))).sum::<f64>()
            };
            Buckets {
                allocated: card_hours(of(allocated)),
                stranded: share(&|unusable| unusable) + 0.0,
                idle: if unusable.is_empty() { card_hours(free) } else { share(&|unusable| free - unusable) },
            }
        };
        PoolUse {
            owned: card_hours(owned),
            down: card_hours(down),
            spare: card_hours(spare),
            compute: buckets(|capacity| capacity.compute),
            memory: buckets(|capacity| capacity.memory),
            shortfall: card_hours(self.shortfall[index].integral(now)),
            outage_stats: self.outage_stats[index],
        }
    }
}
