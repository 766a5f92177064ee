//! Neighbours on a time-shared card: what each gets of its compute and its memory bandwidth.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Sim;
use super::events::EventKind;
use super::world::World;
use crate::engine::fleet::{Allocation, each_card};
use crate::engine::scheduler::JobId;
use crate::scenario::Sharing;
use crate::scenario::compiled::{PoolOption, SimInput};
use crate::units::{Micros, cards};

/// Site, node and card.
type CardKey = (usize, u32, usize);

struct Resident {
    id: JobId,
    account: usize,
    /// The work's speed, over what it was promised.
    rate: f64,
}

#[derive(Default)]
pub(super) struct Contention {
    residents: FxHashMap<CardKey, Vec<Resident>>,
    /// The cards whose residents have changed in this instant.
    changed: Vec<CardKey>,
    /// By job. Work that runs as promised has no entry.
    rates: FxHashMap<JobId, f64>,
}

fn cards_of(partition: usize, allocations: &[Allocation]) -> impl Iterator<Item = CardKey> {
    allocations
        .iter()
        .flat_map(move |allocation| each_card(allocation.cards).map(move |card| (partition, allocation.node, card)))
}

/// One slice, in shares of a card.
#[derive(Clone, Copy)]
struct ResourceDemand {
    /// The part of its profile that it can use.
    bought: f64,
    compute: f64,
    bandwidth: f64,
}

/// Each one's speed, over what it was promised. It is above 1 for one that takes more than it bought.
fn rates(sharing: Sharing, demands: &[ResourceDemand]) -> impl Iterator<Item = f64> {
    let cap = match sharing {
        Sharing::Equal => equal_part(demands),
        _ => 1.0,
    };
    let taken =
        move |demand: &ResourceDemand| demand.compute.min(if sharing == Sharing::Fixed { demand.bought } else { cap });
    // Rounding must not slow a card that is exactly full.
    let fitted = |wanted: f64| if wanted > 1.0 + 1e-6 { 1.0 / wanted } else { 1.0 };
    let for_compute = fitted(demands.iter().map(taken).sum());
    let speed = move |demand: &ResourceDemand| taken(demand) * for_compute / demand.compute;
    let for_bandwidth = fitted(demands.iter().map(|demand| demand.bandwidth * speed(demand)).sum());
    demands.iter().map(move |demand| {
        let rate = speed(demand) * if demand.bandwidth > 0.0 { for_bandwidth } else { 1.0 }
            / (demand.bought / demand.compute).min(1.0);
        if (rate - 1.0).abs() < 1e-6 { 1.0 } else { rate }
    })
}

/// The most that any gets, when what the modest leave is shared equally among the rest.
fn equal_part(demands: &[ResourceDemand]) -> f64 {
    let mut wanted: SmallVec<[f64; 16]> = demands.iter().map(|demand| demand.compute).collect();
    wanted.sort_unstable_by(f64::total_cmp);
    let mut left = 1.0;
    for (served, compute) in wanted.iter().enumerate() {
        let part = left / (wanted.len() - served) as f64;
        if *compute > part + 1e-9 {
            return part;
        }
        left -= compute;
    }
    1.0
}

fn demand(input: &SimInput, account: usize) -> ResourceDemand {
    let account = &input.accounts[account];
    let compute = cards(account.fit.compute);
    let bandwidth = cards(account.fit.bandwidth);

    ResourceDemand { bought: compute * cards(account.fit.speed), compute, bandwidth }
}

impl World<'_> {
    /// Follows work that has just taken `claims`, or is giving them back.
    pub(super) fn note_neighbours(
        &mut self,
        id: JobId,
        option: &PoolOption,
        allocations: &[Allocation],
        holds: bool,
        now: Micros,
    ) {
        let pool = &self.input.pools[option.pool];
        if pool.sharing.is_none() || pool.hardware.is_fluid {
            return;
        } else if self.contention.changed.is_empty() {
            self.calendar.add(now, EventKind::Contend, 0);
        }
        for card in cards_of(option.partition, allocations) {
            let residents = self.contention.residents.entry(card).or_default();
            match holds {
                true => residents.push(Resident { id, account: option.account, rate: 1.0 }),
                false => residents.retain(|resident| resident.id != id),
            }
            self.contention.changed.push(card);
        }
    }

    /// Meters what some work falls short by from now, and says whether its rate has changed.
    pub(super) fn note_rate(
        &mut self,
        id: JobId,
        customer: usize,
        option: &PoolOption,
        rate: f64,
        now: Micros,
    ) -> bool {
        let rates = &mut self.contention.rates;
        let before = if rate == 1.0 { rates.remove(&id) } else { rates.insert(id, rate) }.unwrap_or(1.0);
        let billed = option.gang.billed() as f64;
        let speed = cards(self.input.accounts[option.account].fit.speed);
        let shortfall = |rate: f64| (billed * (1.0 - rate).max(0.0)) as i64;
        let windfall = |rate: f64| (billed * speed * (rate - 1.0).max(0.0)) as i64;
        self.meter.shortfall[option.pool].add(shortfall(rate) - shortfall(before), now);
        self.meter.shortfall_of[customer].add(shortfall(rate) - shortfall(before), now);
        self.meter.windfall_of[customer].add(windfall(rate) - windfall(before), now);
        before != rate
    }
}

impl Sim<'_> {
    /// Work on several cards runs at the pace of its slowest.
    pub(super) fn contend(&mut self) {
        let input = self.input;
        let contention = &mut self.world.contention;
        let mut ids: SmallVec<[JobId; 16]> = SmallVec::new();
        for card in contention.changed.drain(..) {
            let (Some(residents), Some(sharing)) =
                (contention.residents.get_mut(&card), input.pools[input.pool_of_partition(card.0)].sharing)
            else {
                continue;
            };
            let demands: SmallVec<[ResourceDemand; 16]> =
                residents.iter().map(|resident| demand(input, resident.account)).collect();
            for (resident, rate) in residents.iter_mut().zip(rates(sharing, &demands)) {
                resident.rate = rate;
                ids.push(resident.id);
            }
        }
        ids.sort_unstable();
        ids.dedup();
        for id in ids {
            let job = &mut self.scheduler.jobs[id];
            let option = &input.job_classes[job.job_class].pool_options[job.option];
            let residents =
                cards_of(option.partition, &job.allocations).flat_map(|card| &self.world.contention.residents[&card]);
            let rate =
                residents.filter(|resident| resident.id == id).map(|resident| resident.rate).fold(f64::MAX, f64::min);
            if self.world.note_rate(id, job.customer, option, rate, self.now) {
                self.world.set_rate(id, job, rate, self.now);
            }
        }
    }

    /// The rate of running work.
    pub(super) fn rate_of(&self, id: JobId) -> f64 {
        self.world.contention.rates.get(&id).copied().unwrap_or(1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_greedy_neighbour_hurts_only_under_best_effort() {
        let demands = [(0.25, 1.0), (0.25, 0.25), (0.5, 0.35)].map(|(bought, compute)| ResourceDemand {
            bought,
            compute,
            bandwidth: 0.0,
        });
        for (sharing, expected) in
            [(Sharing::BestEffort, [2.5, 0.625, 0.625]), (Sharing::Equal, [1.6, 1.0, 1.0]), (Sharing::Fixed, [1.0; 3])]
        {
            assert!(
                rates(sharing, &demands).zip(expected).all(|(got, wanted)| (got - wanted).abs() < 1e-9),
                "{sharing:?}"
            );
        }
    }
}
