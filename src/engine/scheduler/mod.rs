//! Queue order, placement, quotas and preemption.
//!
//! This file keeps the books of waiting work, and `running` those of the rest. `dispatch` decides what starts, and
//! asks `backfill` and `preemption` about the two ways of starting out of turn.

mod backfill;
mod causes;
mod dispatch;
mod fair_share;
mod timetable;

mod class_queue;
mod holding;
mod keyed_jobs;
mod lists;

mod order;
mod outages;
mod placement;
mod policies;
mod preemptible;
mod preemption;
mod reserved;

mod job;
mod job_table;
mod running;
mod shared_queues;
mod submit;
mod turn;

use std::collections::VecDeque;

pub(crate) use crate::engine::fleet::Allocations;
pub(crate) use job::{Job, JobId, Listener, State, WaitCause};
pub use order::{QueueOrder, QueuedJob};
pub use placement::{Candidate, Placement};
pub(crate) use placement::{PlacementRule, Placer};
pub(crate) use policies::{CustomPolicies, Policies};
pub(crate) use submit::Admission;
pub(crate) use turn::Rank;

use crate::engine::demand::Stream;
use crate::engine::fleet::{Instances, PoolState};
use crate::scenario::Discipline;
use crate::scenario::compiled::{PoolOption, SimInput};
use crate::units::Micros;
use backfill::Reservation;

use class_queue::ClassQueue;
use fair_share::FairShare;
use holding::Holding;
use lists::Lists;
use order::OrderKeys;
use preemptible::Preemptible;
use preemption::{Notice, Reach};
use reserved::Reserved;

#[cfg(test)]
use job::Deaf;
use job_table::JobTable;
use shared_queues::WaitAccount;
use timetable::Timetable;

/// Some partitions, as bits.
type PartitionSet = u128;

/// One pool, or its spares, with all that the scheduler tracks there.
struct Partition<'a> {
    pool: PoolState<'a>,
    placer: Placer<'a>,
    instances: Option<Instances>,
    lists: Lists,
    preemptible: Preemptible,
    reservation: Option<Reservation>,
    /// Where backfill protects several jobs. It lasts for one round of turns.
    timetable: Option<Timetable>,
}

/// The waiting and running work of one replication. `T` is what the caller keeps with each job.
pub(crate) struct Scheduler<'a, T> {
    input: &'a SimInput,
    pub(crate) jobs: JobTable<T>,
    partitions: Vec<Partition<'a>>,
    /// By tenant.
    holdings: Vec<Holding>,
    /// By request.
    reaches: Vec<Reach>,
    /// By request: whether any feature must hear of its starts and ends.
    is_tracked: Vec<bool>,
    reserved: Option<Reserved>,
    fair_share: Option<FairShare>,
    /// Under an order that gives each job a key.
    order_keys: Option<OrderKeys>,
    /// Two for each request: its new work, then its interrupted work. After those, the customers' own under fair share.
    class_queues: Vec<ClassQueue>,
    /// By job class: the class in whose two queues its work waits.
    first_like_classes: Vec<usize>,
    /// By class queue. Work in a queue that job classes share is counted under its home queue.
    wait_accounts: Vec<WaitAccount>,
    /// The class queues in which work waits.
    active: Vec<usize>,
    /// Earliest first.
    notices: VecDeque<Notice>,
    /// Counts every joining of the queue and every start.
    sequence: u64,
    /// The value of `sequence` when the present dispatch began.
    dispatch_sequence: u64,
    /// Whether something has happened that might let waiting work start.
    is_unsettled: bool,
    /// Whether any placement is by chance.
    is_random: bool,
    /// Whether any tenant has guaranteed cards.
    has_guarantees: bool,
    turns: turn::Turns,
}

impl<'a, T> Scheduler<'a, T> {
    pub(crate) fn new(input: &'a SimInput, policies: &'a Policies, stream: Stream, start: Micros) -> Self {
        let rules = &policies.placement;
        let order_keys = policies.order_keys();
        let partitions = input.partitions().map(|(index, hardware)| {
            let pool_input = &input.pools[index];
            let pool = PoolState::new(hardware);
            Partition {
                placer: Placer::new(&rules[index], &pool, stream.named(&pool_input.name).at(0)),
                lists: Lists::new(if pool_input.has_roster() { pool.nodes().len() } else { 0 }),
                preemptible: Preemptible::new(&pool),
                instances: Instances::new(&pool),
                pool,

                reservation: None,
                timetable: None,
            }
        });
        let reaches = Reach::of_requests(input);
        let reserved = Reserved::new(input);
        let is_tracked = |(job_class, reach)| reserved.is_some() || running::is_tracked(input, job_class, reach);
        let is_random = rules.iter().any(PlacementRule::is_random);
        let class_queue = |class_queue: usize| {
            let job_class = &input.job_classes[class_queue / 2];
            let reach = &reaches[class_queue / 2];
            let sole_concern =
                causes::sole_concern(input, job_class, reach).filter(|_| reserved.is_none() && !is_random);
            let rank = Rank::of(policies.order, job_class, class_queue % 2 == 1);
            ClassQueue::new(class_queue / 2, rank, sole_concern)
        };
        Self {
            input,
            class_queues: (0..2 * input.job_classes.len()).map(class_queue).collect(),
            first_like_classes: shared_queues::first_like_classes(input, &reaches, is_random),
            wait_accounts: vec![WaitAccount::default(); 2 * input.job_classes.len()],
            is_tracked: input.job_classes.iter().zip(&reaches).map(is_tracked).collect(),
            jobs: JobTable::new(),
            partitions: partitions.collect(),
            holdings: input.tenants.iter().map(Holding::new).collect(),
            reaches,
            reserved,
            fair_share: FairShare::new(input, policies.order, start),
            order_keys,
            active: Vec::new(),
            notices: VecDeque::new(),
            sequence: 0,
            dispatch_sequence: 0,
            is_unsettled: false,
            is_random,
            has_guarantees: input.tenants.iter().any(|tenant| tenant.guaranteed > 0),
            turns: turn::Turns::new(),
        }
    }

    pub(crate) fn pool(&self, partition: usize) -> &PoolState<'a> {
        &self.partitions[partition].pool
    }

    /// Whether [`Self::dispatch`] has anything to look at.
    #[inline]
    pub(crate) fn is_unsettled(&self) -> bool {
        self.is_unsettled
    }

    /// By cause: how long all work of `request` has waited in the window so far.
    pub(crate) fn waited(&self, job_class: usize, now: Micros) -> [i128; WaitCause::COUNT] {
        let of_home = [2 * job_class, 2 * job_class + 1].map(|home| (home, self.shared_queue(home)));
        let own_queues = 2 * self.input.job_classes.len()..self.class_queues.len();
        let of_customers =
            own_queues.filter(|&own| self.class_queues[own].job_class == job_class).map(|own| (own, own));
        of_home
            .into_iter()
            .chain(of_customers)
            .map(|(account, queue)| self.wait_accounts[account].waited(self.class_queues[queue].held_up(now)))
            .fold([0; WaitCause::COUNT], |sum, own| std::array::from_fn(|cause| sum[cause] + own[cause]))
    }

    /// Takes waiting work out of the queue, and says what had kept it there.
    pub(crate) fn withdraw(&mut self, id: JobId, now: Micros) -> WaitCause {
        let class_queue = &self.class_queues[self.jobs[id].class_queue()];
        let cause = class_queue.cause();
        let was_first = class_queue.first().is_some_and(|first| first.id == id);
        self.dequeue(id, now);
        self.promote(self.jobs[id].customer, now);
        // The next in its class queue may have a reservation of its own to draw on.
        self.is_unsettled |= was_first && self.reserved.is_some();
        let held_back = self.input.scheduler.queue != Discipline::Skip || !self.notices.is_empty();
        self.is_unsettled |= was_first && held_back && !self.active.is_empty();
        cause
    }

    /// Forgets a job, and frees what it holds.
    #[inline(always)]
    pub(crate) fn retire(&mut self, id: JobId, now: Micros) {
        if self.jobs[id].state != State::Out {
            self.take_out(id, now);
        }
        self.jobs.remove(id);
    }

    fn take_out(&mut self, id: JobId, now: Micros) {
        if self.jobs[id].state == State::Waiting {
            self.withdraw(id, now);
        } else {
            self.vacate(id, &self.input.job_classes[self.jobs[id].job_class], self.option(id), now);
            self.promote(self.jobs[id].customer, now);
        }
    }

    fn option(&self, id: JobId) -> &'a PoolOption {
        let job = &self.jobs[id];
        &self.input.job_classes[job.job_class].pool_options[job.option]
    }

    fn shared_queue(&self, home_queue: usize) -> usize {
        2 * self.first_like_classes[home_queue / 2] + home_queue % 2
    }

    #[inline]
    fn count_waiting(&mut self, id: JobId, change: i64, now: Micros) {
        let job = &self.jobs[id];
        // A queue that job classes share comes before their home queues, and a customer's own comes after.
        let account = job.home_queue().max(job.class_queue());
        self.wait_accounts[account].add(change, self.class_queues[job.class_queue()].held_up(now));
    }

    fn enqueue(&mut self, id: JobId, now: Micros) {
        let own_queue = if self.fair_share.is_some() { self.own_queue(id) } else { None };
        let queue = own_queue.unwrap_or_else(|| self.shared_queue(self.jobs[id].home_queue()));
        self.jobs[id].queue = queue as u32;
        self.count_waiting(id, 1, now);
        let job = &mut self.jobs[id];
        let class_queue = &mut self.class_queues[job.class_queue()];
        if class_queue.len() == 0 {
            self.active.push(job.class_queue());
        }
        self.sequence += 1;
        (job.state, job.sequence) = (State::Waiting, self.sequence);
        class_queue.push(id, job, self.order_keys.as_mut().map(|keys| keys.assign(self.input, id, job, now)));
        self.note_waiting(id);
    }

    fn dequeue(&mut self, id: JobId, now: Micros) {
        self.count_waiting(id, -1, now);
        let job = &mut self.jobs[id];
        let class_queue = &mut self.class_queues[job.class_queue()];
        class_queue.remove(job, self.order_keys.as_ref().map(|keys| keys.of(id)));
        job.state = State::Out;
        if class_queue.len() == 0 {
            self.active.retain(|&active| active != job.class_queue());
        }
        self.note_waiting(id);
    }

    /// Forgets what waiting work could not do on `partition`, now that it has changed.
    fn reconsider(&mut self, partition: usize) {
        for &class_queue in &self.active {
            let class_queue = &mut self.class_queues[class_queue];
            class_queue.no_room &= !(1 << partition);
            class_queue.no_victims = 0;
            self.is_unsettled = true;
        }
    }

    /// The same, where the change is that a job has left. That seldom helps other work to evict.
    #[inline]
    fn reconsider_without(&mut self, id: JobId, partition: usize) {
        for place in 0..self.active.len() {
            let class_queue = self.active[place];
            self.class_queues[class_queue].no_room &= !(1 << partition);
            if self.class_queues[class_queue].no_victims != 0 && self.may_help_to_evict(id, partition, class_queue) {
                self.class_queues[class_queue].no_victims = 0;
            }
        }
        self.is_unsettled = true;
    }
}
