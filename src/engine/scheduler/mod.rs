//! Queue order, placement, quotas and preemption.
//!
//! This file keeps the books of waiting work, and `running` those of the rest. `dispatch` decides what starts, and
//! asks `backfill` and `preemption` about the two ways of starting out of turn.

mod backfill;
mod causes;
mod dispatch;

mod holding;
mod lane;
mod lists;

mod outages;
mod placement;
mod preemption;
mod reserved;

mod running;
mod submit;
mod ticket;
mod tickets;
mod turn;

use std::collections::VecDeque;

pub(crate) use crate::engine::fleet::Allocations;
pub use placement::{Candidate, Placement};
pub(crate) use placement::{PlacementRule, Placer};
pub(crate) use submit::Admission;
pub(crate) use ticket::{Job, JobId, Listener, State, WaitCause};
pub(crate) use turn::Rank;

use crate::engine::demand::Stream;
use crate::engine::fleet::{Instances, PoolState};
use crate::scenario::Discipline;
use crate::scenario::compiled::{PoolOption, SimInput};
use crate::units::Micros;
use backfill::Reservation;

use holding::Holding;
use lane::ClassQueue;
use lists::Lists;
use preemption::{Notice, Reach};
use reserved::Reserved;

use tickets::JobTable;

/// Some sites, as bits.
type Sites = u128;

/// One pool, or its spares, with all that the scheduler tracks there.
struct Site<'a> {
    pool: PoolState<'a>,
    placer: Placer<'a>,
    instances: Option<Instances>,
    lists: Lists,
    reservation: Option<Reservation>,
}

/// The waiting and running work of one replication. `T` is what the caller keeps with each ticket.
pub(crate) struct Scheduler<'a, T> {
    input: &'a SimInput,
    pub(crate) tickets: JobTable<T>,
    sites: Vec<Site<'a>>,
    /// By tenant.
    holdings: Vec<Holding>,
    /// By request.
    reaches: Vec<Reach>,
    /// By request: whether any feature must hear of its starts and ends.
    is_tracked: Vec<bool>,
    reserved: Option<Reserved>,
    /// Two for each request: its new work, then its interrupted work.
    lanes: Vec<ClassQueue>,
    /// The lanes in which work waits.
    active: Vec<usize>,
    /// Earliest first.
    notices: VecDeque<Notice>,
    /// Counts every joining of the queue and every start.
    sequence: u64,
    /// Its value when the present dispatch began.
    dispatch_sequence: u64,
    /// Whether something has happened that might let waiting work start.
    is_unsettled: bool,
    /// Whether any placement is by chance.
    is_random: bool,
    turns: turn::Turns,
}

impl<'a, T> Scheduler<'a, T> {
    pub(crate) fn new(input: &'a SimInput, rules: &'a [PlacementRule], stream: Stream, start: Micros) -> Self {
        let sites = input.sites().map(|(index, hardware)| {
            let planned = &input.pools[index];
            let pool = PoolState::new(hardware);
            Site {
                placer: Placer::new(&rules[index], &pool, stream.named(&planned.name).at(0)),
                lists: Lists::new(if planned.outages.is_some() { pool.nodes().len() } else { 0 }),
                instances: Instances::new(&pool),
                pool,

                reservation: None,
            }
        });
        let reaches = Reach::of_requests(input);
        let reserved = Reserved::new(input);
        let is_tracked = |(job_class, reach)| reserved.is_some() || running::is_tracked(input, job_class, reach);
        let is_random = rules.iter().any(PlacementRule::is_random);
        let lane = |lane: usize| {
            let job_class = &input.job_classes[lane / 2];
            let reach = &reaches[lane / 2];
            let sole_concern =
                causes::sole_concern(input, job_class, reach).filter(|_| reserved.is_none() && !is_random);
            ClassQueue::new(lane / 2, Rank::of(input, job_class, lane % 2 == 1), sole_concern)
        };
        Self {
            input,
            lanes: (0..2 * input.job_classes.len()).map(lane).collect(),
            is_tracked: input.job_classes.iter().zip(&reaches).map(is_tracked).collect(),
            tickets: JobTable::new(),
            sites: sites.collect(),
            holdings: input.tenants.iter().map(|tenant| Holding::new(tenant, start)).collect(),
            reaches,
            reserved,
            active: Vec::new(),
            notices: VecDeque::new(),
            sequence: 0,
            dispatch_sequence: 0,
            is_unsettled: false,
            is_random,
            turns: turn::Turns::new(),
        }
    }

    pub(crate) fn pool(&self, site: usize) -> &PoolState<'a> {
        &self.sites[site].pool
    }

    /// Whether [`Self::dispatch`] has anything to look at.
    #[inline]
    pub(crate) fn is_unsettled(&self) -> bool {
        self.is_unsettled
    }

    /// By cause: how long all work of `request` has waited in the window so far.
    pub(crate) fn waited(&self, job_class: usize, now: Micros) -> [i128; WaitCause::COUNT] {
        let [new, interrupted] = [0, 1].map(|kind| self.lanes[2 * job_class + kind].waited(now));
        std::array::from_fn(|cause| new[cause] + interrupted[cause])
    }

    /// Takes waiting work out of the queue, and says what had kept it there.
    pub(crate) fn withdraw(&mut self, id: JobId, now: Micros) -> WaitCause {
        let lane = &self.lanes[self.tickets[id].lane()];
        let cause = lane.cause();
        let was_first = lane.first().is_some_and(|first| first.id == id);
        self.dequeue(id, now);
        self.promote(self.tickets[id].customer, now);
        // The next in its lane may have a reservation of its own to draw on.
        self.is_unsettled |= was_first && self.reserved.is_some();
        let held_back = self.input.scheduler.queue != Discipline::Skip || !self.notices.is_empty();
        self.is_unsettled |= was_first && held_back && !self.active.is_empty();
        cause
    }

    /// Forgets a ticket, and frees what it holds.
    #[inline(always)]
    pub(crate) fn retire(&mut self, id: JobId, now: Micros) {
        if self.tickets[id].state != State::Out {
            self.take_out(id, now);
        }
        self.tickets.remove(id);
    }

    fn take_out(&mut self, id: JobId, now: Micros) {
        if self.tickets[id].state == State::Waiting {
            self.withdraw(id, now);
        } else {
            self.vacate(id, &self.input.job_classes[self.tickets[id].job_class], self.option(id), now);
            self.promote(self.tickets[id].customer, now);
        }
    }

    fn option(&self, id: JobId) -> &'a PoolOption {
        let ticket = &self.tickets[id];
        &self.input.job_classes[ticket.job_class].pool_options[ticket.option]
    }

    fn enqueue(&mut self, id: JobId, now: Micros) {
        let ticket = &mut self.tickets[id];
        let lane = &mut self.lanes[ticket.lane()];
        if lane.len() == 0 {
            self.active.push(ticket.lane());
        }
        self.sequence += 1;
        (ticket.state, ticket.sequence) = (State::Waiting, self.sequence);
        lane.push(id, ticket, now);
        self.note_waiting(id);
    }

    fn dequeue(&mut self, id: JobId, now: Micros) {
        let ticket = &mut self.tickets[id];
        let lane = &mut self.lanes[ticket.lane()];
        lane.remove(ticket, now);
        ticket.state = State::Out;
        if lane.len() == 0 {
            self.active.retain(|&active| active != ticket.lane());
        }
        self.note_waiting(id);
    }

    /// Forgets what waiting work could not do on `site`, now that it has changed.
    #[inline]
    fn reconsider(&mut self, site: usize, may_help_to_evict: impl Fn(usize) -> bool) {
        for &lane in &self.active {
            let lane = &mut self.lanes[lane];
            lane.no_room &= !(1 << site);
            if lane.no_victims != 0 && may_help_to_evict(lane.job_class) {
                lane.no_victims = 0;
            }
            self.is_unsettled = true;
        }
    }
}
