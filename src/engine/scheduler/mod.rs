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
mod preemption;
mod reserved;

mod job;
mod job_table;
mod running;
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
use preemption::{Notice, Reach};
use reserved::Reserved;

use job_table::JobTable;
use timetable::Timetable;

/// Some partitions, as bits.
type PartitionSet = u128;

/// One pool, or its spares, with all that the scheduler tracks there.
struct Partition<'a> {
    pool: PoolState<'a>,
    placer: Placer<'a>,
    instances: Option<Instances>,
    lists: Lists,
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
        let (shared, own) = self.class_queues.split_at(2 * self.input.job_classes.len());
        let all = shared[2 * job_class..][..2].iter().chain(own.iter().filter(|queue| queue.job_class == job_class));
        all.map(|queue| queue.waited(now))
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

    fn enqueue(&mut self, id: JobId, now: Micros) {
        if self.fair_share.is_some() {
            self.choose_own_queue(id);
        }
        let job = &mut self.jobs[id];
        let class_queue = &mut self.class_queues[job.class_queue()];
        if class_queue.len() == 0 {
            self.active.push(job.class_queue());
        }
        self.sequence += 1;
        (job.state, job.sequence) = (State::Waiting, self.sequence);
        class_queue.push(id, job, self.order_keys.as_mut().map(|keys| keys.assign(self.input, id, job, now)), now);
        self.note_waiting(id);
    }

    fn dequeue(&mut self, id: JobId, now: Micros) {
        let job = &mut self.jobs[id];
        let class_queue = &mut self.class_queues[job.class_queue()];
        class_queue.remove(job, self.order_keys.as_ref().map(|keys| keys.of(id)), now);
        job.state = State::Out;
        if class_queue.len() == 0 {
            self.active.retain(|&active| active != job.class_queue());
        }
        job.queue_offset = 0;
        self.note_waiting(id);
    }

    /// Forgets what waiting work could not do on `partition`, now that it has changed.
    #[inline]
    fn reconsider(&mut self, partition: usize, may_help_to_evict: impl Fn(usize) -> bool) {
        for &class_queue in &self.active {
            let class_queue = &mut self.class_queues[class_queue];
            class_queue.no_room &= !(1 << partition);
            if class_queue.no_victims != 0 && may_help_to_evict(class_queue.job_class) {
                class_queue.no_victims = 0;
            }
            self.is_unsettled = true;
        }
    }
}
