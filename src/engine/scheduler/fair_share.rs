//! Fair share: the tenant that has held least of late goes first, and within a tenant, the customer that has.

use rustc_hash::FxHashMap;

use super::class_queue::ClassQueue;
use super::{JobId, Scheduler};
use crate::scenario::Order;
use crate::scenario::compiled::{PoolOption, SimInput};
use crate::units::{Micros, Units};

/// A mean of what someone has held, in which older use counts for less.
#[derive(Clone, Copy)]
struct RecentUse {
    held: Units,
    mean: f64,
    as_of: Micros,
}

impl RecentUse {
    /// Brings it up to `now`, and gives it.
    fn age(&mut self, input: &SimInput, now: Micros) -> f64 {
        if now > self.as_of {
            let kept = libm::exp2((self.as_of - now) as f64 / input.scheduler.fair_share_half_life.0 as f64);
            self.mean = self.mean * kept + self.held as f64 * (1.0 - kept);
            self.as_of = now;
        }
        self.mean
    }
}

pub(super) struct FairShare {
    tenants: Vec<RecentUse>,
    customers: Vec<RecentUse>,
    /// Each customer waits in queues of its own, so that its work can pass another's. By (home queue, customer).
    own_queues: FxHashMap<(usize, usize), usize>,
}

impl FairShare {
    /// Nothing, under any other order.
    pub(super) fn new(input: &SimInput, order: Order, start: Micros) -> Option<Self> {
        let none = RecentUse { held: 0, mean: 0.0, as_of: start };
        (order == Order::FairShare).then(|| Self {
            tenants: vec![none; input.tenants.len()],
            customers: vec![none; input.customers.len()],
            own_queues: FxHashMap::default(),
        })
    }
}

impl<T> Scheduler<'_, T> {
    /// Follows work that has just started on `option`, or left it.
    pub(super) fn note_use(&mut self, id: JobId, option: &PoolOption, has_started: bool, now: Micros) {
        let Some(fair_share) = &mut self.fair_share else { return };
        let job = &self.jobs[id];
        let tenant = self.input.job_classes[job.job_class].tenant;
        for recent in [&mut fair_share.tenants[tenant], &mut fair_share.customers[job.customer]] {
            recent.age(self.input, now);
            recent.held =
                if has_started { recent.held + option.gang.compute } else { recent.held - option.gang.compute };
        }
    }

    /// The recent use by the job's tenant, over that tenant's weight, and by its customer. Each is the bits of a
    /// positive float, which sort as it does. Under any other order they are zero.
    #[inline(always)]
    pub(super) fn recent_use(&mut self, id: JobId, now: Micros) -> [u64; 2] {
        let Some(fair_share) = &mut self.fair_share else { return [0; 2] };
        let job = &self.jobs[id];
        let tenant = self.input.job_classes[job.job_class].tenant;
        let of_tenant = fair_share.tenants[tenant].age(self.input, now) / self.input.tenants[tenant].fair_share_weight;
        [of_tenant, fair_share.customers[job.customer].age(self.input, now)].map(f64::to_bits)
    }

    /// The queue of its customer's own for a job that is about to wait. Replicas stay together, and have none.
    #[inline(never)]
    pub(super) fn own_queue(&mut self, id: JobId) -> Option<usize> {
        let job = &self.jobs[id];
        let fair_share = self.fair_share.as_mut().filter(|_| !job.is_replica())?;
        let home = job.home_queue();
        Some(*fair_share.own_queues.entry((home, job.customer)).or_insert_with(|| {
            self.class_queues.push(ClassQueue::new(job.job_class, self.class_queues[home].rank, None));
            self.wait_accounts.push(Default::default());
            self.class_queues.len() - 1
        }))
    }
}
