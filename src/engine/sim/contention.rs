//! Neighbours on time-shared cards: which cohorts are on each card, and how a change there reaches their work.

use rustc_hash::FxHashMap;
use slab::Slab;
use smallvec::SmallVec;

use super::Sim;
use super::cohort::{CardKey, Cohort, CohortKey};
use super::events::{Event, EventKind};
use super::job_progress::JobProgress;
use super::sharing::{ResourceDemand, rates};
use super::world::World;
use crate::engine::fleet::{Allocation, each_card};
use crate::engine::scheduler::JobId;
use crate::scenario::compiled::PoolOption;
use crate::units::{FOREVER, Micros};

/// One slice of each member of a cohort.
struct Resident {
    cohort: usize,
    /// An index into the cohort's cards.
    slice: usize,
}

#[derive(Default)]
pub(super) struct Contention {
    cohorts: Slab<Cohort>,
    cohort_by_job: FxHashMap<JobId, usize>,
    residents: FxHashMap<CardKey, Vec<Resident>>,
    /// The cards whose residents have changed in this instant.
    changed: Vec<CardKey>,
}

impl Contention {
    fn find_or_add(&mut self, key: CohortKey, now: Micros) -> usize {
        let mut neighbours = self.residents.get(&key.cards[0]).into_iter().flatten();
        if let Some(like) = neighbours.find(|resident| self.cohorts[resident.cohort].key == key) {
            return like.cohort;
        }
        let cohort = self.cohorts.vacant_key();
        for (slice, &card) in key.cards.iter().enumerate() {
            self.residents.entry(card).or_default().push(Resident { cohort, slice });
        }
        self.cohorts.insert(Cohort::new(key, now))
    }

    fn remove(&mut self, cohort: usize) {
        for card in self.cohorts.remove(cohort).key.cards {
            self.residents.entry(card).or_default().retain(|resident| resident.cohort != cohort);
        }
    }
}

impl World<'_> {
    /// Follows work that has just taken its `allocations`.
    pub(super) fn join_neighbours(
        &mut self,
        id: JobId,
        customer: usize,
        option: &PoolOption,
        allocations: &[Allocation],
        now: Micros,
    ) {
        let pool = &self.input.pools[option.pool];
        if pool.sharing.is_none() || pool.hardware.is_fluid {
            return;
        }
        let cards = allocations
            .iter()
            .flat_map(|allocation| each_card(allocation.cards).map(|card| (option.partition, allocation.node, card)));
        let key = CohortKey { customer, account: option.account, billed: option.gang.billed(), cards: cards.collect() };
        let index = self.contention.find_or_add(key, now);
        self.contention.cohort_by_job.insert(id, index);
        self.contention.cohorts[index].off_clock.insert(id);
        self.note_members(index, 1, now);
    }

    /// Follows work that is giving its cards back. Its progress is its own from here, at the rate that it was promised.
    pub(super) fn leave_neighbours(&mut self, id: JobId, now: Micros) {
        let Some(index) = self.contention.cohort_by_job.remove(&id) else { return };
        let cohort = &mut self.contention.cohorts[index];
        cohort.take_off_clock(id, &mut self.progress_by_job[id]);
        cohort.off_clock.remove(&id);
        self.progress_by_job[id].clock.set_rate(1.0, now);
        self.note_members(index, -1, now);
        if self.contention.cohorts[index].members() == 0 {
            self.contention.remove(index);
        }
    }

    fn note_members(&mut self, index: usize, change: i64, now: Micros) {
        if self.contention.changed.is_empty() {
            self.calendar.add(now, EventKind::Contend, 0);
        }
        let cohort = &self.contention.cohorts[index];
        cohort.meter(self.input, &mut self.meter, change, now);
        self.contention.changed.extend_from_slice(&cohort.key.cards);
    }

    /// The progress of running work on a pool option that tracks it.
    #[inline(never)]
    pub(super) fn progress_of(&self, id: JobId) -> JobProgress {
        let own = self.progress_by_job[id];
        self.contention.cohort_by_job.get(&id).map_or(own, |&index| self.contention.cohorts[index].caught_up(id, own))
    }

    /// The same, to be changed. The caller must then give the job a new event for its end.
    pub(super) fn own_progress(&mut self, id: JobId) -> &mut JobProgress {
        if let Some(&index) = self.contention.cohort_by_job.get(&id) {
            self.contention.cohorts[index].take_off_clock(id, &mut self.progress_by_job[id]);
        }
        &mut self.progress_by_job[id]
    }

    fn await_first_finish(&mut self, index: usize, now: Micros) {
        let cohort = &mut self.contention.cohorts[index];
        let time = cohort.first_finish().map_or(FOREVER, |(time, _)| time.max(now));
        cohort.awaits = self.calendar.add(time, EventKind::CohortFinish, index);
    }
}

impl Sim<'_> {
    /// Shares out the time of each card whose residents have changed.
    pub(super) fn contend(&mut self) {
        let input = self.input;
        let Contention { cohorts, residents, changed, .. } = &mut self.world.contention;
        changed.sort_unstable();
        changed.dedup();
        let mut affected: SmallVec<[usize; 16]> = SmallVec::new();
        for card in changed.drain(..) {
            let Some(sharing) = input.pools[input.pool_of_partition(card.0)].sharing else { continue };
            let demand = |resident: &Resident| {
                let cohort = &cohorts[resident.cohort];
                ResourceDemand::of(&input.accounts[cohort.key.account], cohort.members())
            };
            let demands: SmallVec<[ResourceDemand; 16]> = residents[&card].iter().map(demand).collect();
            for (resident, rate) in residents[&card].iter().zip(rates(sharing, &demands)) {
                cohorts[resident.cohort].rates[resident.slice] = rate;
                affected.push(resident.cohort);
            }
        }
        affected.sort_unstable();
        affected.dedup();
        affected.into_iter().for_each(|cohort| self.apply_rates(cohort));
    }

    /// Work on several cards runs at the pace of its slowest.
    fn apply_rates(&mut self, index: usize) {
        let now = self.now;
        let World { contention, meter, calendar, services, progress_by_job, .. } = &mut self.world;
        let cohort = &mut contention.cohorts[index];
        let rate = cohort.rates.iter().copied().fold(f64::MAX, f64::min);
        if rate == 1.0 && cohort.clock.rate() == 1.0 {
            return;
        }
        let members = cohort.members() as i64;
        cohort.meter(self.input, meter, -members, now);
        cohort.clock.set_rate(rate, now);
        cohort.meter(self.input, meter, members, now);
        let mut off_clock = std::mem::take(&mut cohort.off_clock);
        off_clock.retain(|&id| {
            let job = &mut self.scheduler.jobs[id];
            let progress = &mut progress_by_job[id];
            let is_new_rate = progress.clock.rate() != rate;
            progress.clock.set_rate(rate, now);
            match &mut services[job.customer] {
                None if progress.is_under_way(now) => {
                    cohort.put_on_clock(id, progress);
                    job.payload.awaits = calendar.add(progress.deadline, EventKind::Finish, id);
                    return false;
                }
                _ if !is_new_rate => {}
                None => job.payload.awaits = calendar.add(progress.end(), EventKind::Finish, id),
                Some(service) => {
                    let speed = self.input.job_classes[job.job_class].pool_options[job.option].speed;
                    service.set_speed(id, speed * rate, now);
                }
            }
            true
        });
        cohort.off_clock = off_clock;
        self.world.await_first_finish(index, now);
    }

    /// Ends the jobs that have finished on a cohort's clock. There may be none, if the first was interrupted or paused.
    pub(super) fn finish_in_cohort(&mut self, event: Event) {
        let index = event.subject();
        let Some(cohort) = self.world.contention.cohorts.get_mut(index).filter(|cohort| cohort.awaits == event) else {
            return;
        };
        let mut finished: SmallVec<[JobId; 4]> = SmallVec::new();
        while let Some((_, id)) = cohort.first_finish().filter(|&(time, _)| time <= self.now) {
            cohort.take_off_clock(id, &mut self.world.progress_by_job[id]);
            finished.push(id);
        }
        self.world.await_first_finish(index, self.now);
        finished.into_iter().for_each(|id| self.finish(id));
    }
}

#[cfg(test)]
mod tests {
    use super::super::conditions::Conditions;
    use super::*;
    use crate::engine::scheduler::Policies;
    use crate::scenario::Scenario;
    use crate::scenario::compiled::SimInput;

    /// A thousand jobs would fill the card, and twice that are asked for. So it soon does the work of a thousand an hour.
    const SCENARIO: &str = "format = 1
        run = { warmup = '4h', horizon = '4h' }
        pools.main = { card = 'h100-80gb', nodes = 1, cards_per_node = 1, slicing = 'fraction', oversubscription = 10 }
        [training.jobs]
        arrivals = '2000/h'
        duration = { dist = 'exponential', mean = '1h' }
        profile = { compute = '0.1%', memory_gb = 0.02 }
        patience = '0s'";

    #[test]
    fn a_job_costs_a_few_events_however_many_neighbours_it_has() {
        let input = SimInput::compile(&Scenario::from_toml(SCENARIO).unwrap()).unwrap();
        let policies = Policies::new(&input, &Default::default());
        let conditions = Conditions::of_replication(&input, 0);
        let mut sim = Sim::open(&input, &policies, conditions, &Default::default(), None).unwrap();
        let events_before = sim.world.calendar.events_added();
        let ledger = sim.close().unwrap();
        let used = ledger.tenants.at(0);
        let events = sim.world.calendar.events_added() - events_before;
        assert!(sim.scheduler.jobs.iter().count() > 3900);
        assert!(events < 8 * used.jobs.started, "{events} events for {} jobs", used.jobs.started);
        // The card stays full, so a job starts for each that ends. Their number has a standard deviation of 63.
        assert!(used.jobs.started.abs_diff(4000) < 200, "{}", used.jobs.started);
        let delivered_card_hours = ledger.accounts.at(0).held_h * 0.001 - used.shortfall;
        assert!((delivered_card_hours / 4.0 - 1.0).abs() < 0.01, "{delivered_card_hours}");
    }
}
