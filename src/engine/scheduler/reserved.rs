//! Reserved cards: their holder's work goes first, and only preemptible work may borrow them.
//!
//! A reservation is an amount of one pool, not particular cards, so fragmentation can still delay its holder.

use std::collections::BTreeMap;

use super::{JobId, Scheduler, State};
use crate::engine::fleet::Capacity;
use crate::scenario::compiled::{PoolOption, PurchaseOption, SimInput};
use crate::units::{Micros, Units};

/// One customer's reservation. Amounts are billed cards in its pool.
#[derive(Default)]
struct Entitlement {
    pool: Option<usize>,
    reserved: Units,
    held: Units,
    /// The compute and memory of the part of that which cannot be evicted.
    firm: Capacity<Units>,
    /// For work that waits with an allocation on it.
    pledged: Units,
    /// Work that waits without one, and is small enough to get one: by sequence.
    awaiting_reserved: BTreeMap<u64, JobId>,
}

impl Entitlement {
    /// What its holder's preemptible work has counts as lent, like anyone else's.
    /// Compute and memory are counted apart, so that a slice that ends frees as much of each as its holder is then owed.
    fn unused(&self) -> Capacity<Units> {
        Capacity {
            compute: self.reserved.saturating_sub(self.firm.compute),
            memory: self.reserved.saturating_sub(self.firm.memory),
        }
    }
}

pub(super) struct Reserved {
    by_customer: Vec<Entitlement>,
    /// By pool.
    unused: Vec<Capacity<Units>>,
    /// By pool: what preemptible work holds.
    lent: Vec<Capacity<Units>>,
}

impl Reserved {
    /// Nothing, if no tenant reserves.
    pub(super) fn new(input: &SimInput) -> Option<Self> {
        let by_customer = input
            .customers
            .iter()
            .map(|customer| Entitlement { pool: customer.reserved_pool, ..Entitlement::default() });
        input.tenants.iter().any(|tenant| tenant.terms.contract.is_some()).then(|| Self {
            by_customer: by_customer.collect(),
            unused: vec![Capacity::default(); input.pools.len()],
            lent: vec![Capacity::default(); input.pools.len()],
        })
    }

    fn change(&mut self, customer: usize, change: impl FnOnce(&mut Entitlement)) {
        let own = &mut self.by_customer[customer];
        let Some(pool) = own.pool else { return };
        let before = own.unused();
        change(own);
        let after = own.unused();
        let unused = &mut self.unused[pool];
        unused.compute = unused.compute - before.compute + after.compute;
        unused.memory = unused.memory - before.memory + after.memory;
    }
}

impl<T> Scheduler<'_, T> {
    /// Begins, changes or ends a customer's reservation.
    pub(crate) fn set_reserved(&mut self, customer: usize, cards: Units, now: Micros) {
        let Some(reserved) = &mut self.reserved else { return };
        reserved.change(customer, |own| own.reserved = cards);
        self.promote(customer, now);
        (0..self.input.pools.len()).for_each(|pool| self.reconsider(pool));
    }

    /// Whether what is left of a customer's reservation would cover one more of `job_class`.
    pub(crate) fn would_cover(&self, customer: usize, job_class: usize) -> bool {
        let Some(reserved) = &self.reserved else { return false };
        let own = &reserved.by_customer[customer];
        self.allocation_of(customer, job_class).is_some_and(|(_, need)| own.held + own.pledged + need <= own.reserved)
    }

    fn is_covered(&self, id: JobId) -> bool {
        self.would_cover(self.jobs[id].customer, self.jobs[id].job_class)
    }

    fn allocation(&self, id: JobId) -> Option<(usize, Units)> {
        self.allocation_of(self.jobs[id].customer, self.jobs[id].job_class)
    }

    /// The job class that this work would be under its customer's reservation, and how much of that it would take.
    fn allocation_of(&self, customer: usize, job_class: usize) -> Option<(usize, Units)> {
        let job_classes = &self.input.job_classes;
        let job_class = Some(&job_classes[job_class]).filter(|job_class| job_class.class != PurchaseOption::Spot)?;
        let pool = self.input.customers[customer].reserved_pool?;
        let &(_, twin) = job_classes[job_class.original].reserved.iter().find(|twin| twin.0 == pool)?;
        Some((twin, job_classes[twin].pool_options.first()?.gang.billed()))
    }

    /// Files work that is out of the queue as reserved or on demand, whichever it now is.
    #[inline(always)]
    pub(super) fn classify(&mut self, id: JobId) {
        if self.reserved.is_some() {
            self.refile(id);
        }
    }

    fn refile(&mut self, id: JobId) {
        let Some((twin, _)) = self.allocation(id) else { return };
        let job_class = if self.is_covered(id) { twin } else { self.input.job_classes[twin].original };
        let pool = self.option(id).pool;
        self.jobs[id].option =
            self.input.job_classes[job_class].pool_options.iter().position(|option| option.pool == pool).unwrap_or(0);
        self.jobs[id].job_class = job_class;
    }

    /// Gives a customer's oldest waiting work the part of its reservation that has come free.
    pub(super) fn promote(&mut self, customer: usize, now: Micros) {
        let oldest =
            |this: &Self| Some(*this.reserved.as_ref()?.by_customer[customer].awaiting_reserved.first_key_value()?.1);
        while let Some(id) = oldest(self).filter(|&id| self.is_covered(id)) {
            self.dequeue(id, now);
            self.classify(id);
            self.enqueue(id, now);
            self.is_unsettled = true;
        }
    }

    /// Follows work that has just joined the queue, or left it.
    #[inline]
    pub(super) fn note_waiting(&mut self, id: JobId) {
        let Some((twin, need)) = self.reserved.as_ref().and_then(|_| self.allocation(id)) else { return };
        let job = &self.jobs[id];
        let Some(reserved) = &mut self.reserved else { return };
        let own = &mut reserved.by_customer[job.customer];
        match (job.state == State::Waiting, job.job_class == twin) {
            (true, true) => own.pledged += need,
            (false, true) => own.pledged -= need,
            (true, false) if need <= own.reserved => _ = own.awaiting_reserved.insert(job.sequence, id),
            (_, false) => _ = own.awaiting_reserved.remove(&job.sequence),
        }
    }

    /// Follows work that has just started on `option`, or left it.
    #[inline(never)]
    pub(super) fn note_running(&mut self, id: JobId, option: &PoolOption) {
        let Some(reserved) = self.reserved.as_mut().filter(|_| option.partition == option.pool) else { return };
        let job = &self.jobs[id];
        let gang = &option.gang;
        let job_class = &self.input.job_classes[job.job_class];
        let step =
            |sum: &mut Units, size: Units| *sum = if job.state == State::Running { *sum + size } else { *sum - size };
        if job_class.class != PurchaseOption::Spot && reserved.by_customer[job.customer].pool == Some(option.pool) {
            reserved.change(job.customer, |own| {
                step(&mut own.held, gang.billed());
                if !job_class.preemptible {
                    step(&mut own.firm.compute, gang.compute);
                    step(&mut own.firm.memory, gang.memory);
                }
            });
        }
        if job_class.preemptible {
            step(&mut reserved.lent[option.pool].compute, gang.compute);
            step(&mut reserved.lent[option.pool].memory, gang.memory);
        }
    }

    /// Whether every unused reservation could still be honoured if this work took `option`.
    #[inline]
    pub(super) fn spares_reserved(&self, id: JobId, option: &PoolOption) -> bool {
        let Some(reserved) = &self.reserved else { return true };
        let owed = reserved.unused[option.pool];
        let lent = reserved.lent[option.pool];
        let free = self.pool(option.partition).free();
        let has_room_for_all = owed.compute + option.gang.compute <= free.compute + lent.compute
            && owed.memory + option.gang.memory <= free.memory + lent.memory;
        has_room_for_all || self.encroachment(id, option) == 0
    }

    /// How much of others' unused reservations this work would take for good on `option`.
    pub(super) fn encroachment(&self, id: JobId, option: &PoolOption) -> Units {
        let Some(reserved) = &self.reserved else { return 0 };
        let job = &self.jobs[id];
        let job_class = &self.input.job_classes[job.job_class];
        let own = &reserved.by_customer[job.customer];
        let own = if own.pool == Some(option.pool) { own.unused() } else { Capacity::default() };
        let gang = &option.gang;
        // Its customer's other work may have used up the reservation while this waited.
        let is_within_own = gang.compute <= own.compute && gang.memory <= own.memory;
        if job_class.preemptible || (job_class.class == PurchaseOption::Reserved && is_within_own) {
            return 0;
        }
        let unused = reserved.unused[option.pool];
        let lent = reserved.lent[option.pool];
        let free = self.pool(option.partition).free();
        let short = |need: Units, own: Units, unused: Units, available: Units| {
            let owed = unused - own.min(need);
            (owed + need).saturating_sub(available).min(owed)
        };
        let compute = short(gang.compute, own.compute, unused.compute, free.compute + lent.compute);
        compute.max(short(gang.memory, own.memory, unused.memory, free.memory + lent.memory))
    }
}
