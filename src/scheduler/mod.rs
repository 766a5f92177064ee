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

pub(crate) use crate::fleet::Claims;
pub use placement::{Placement, Spot};
pub(crate) use placement::{Placer, Rule};
pub(crate) use submit::Answer;
pub(crate) use ticket::{Cause, Id, Listener, State, Ticket};
pub(crate) use turn::Rank;

use crate::demand::Stream;
use crate::fleet::{Instances, Pool};
use crate::plan::{Plan, Route};
use crate::scenario::Discipline;
use crate::units::Micros;
use backfill::Reservation;

use holding::Holding;
use lane::Lane;
use lists::Lists;
use preemption::{Notice, Reach};
use reserved::Reserved;

use tickets::Tickets;

/// Some sites, as bits.
type Sites = u128;

/// One pool, or its spares, with all that the scheduler tracks there.
struct Site<'a> {
    pool: Pool<'a>,
    placer: Placer<'a>,
    instances: Option<Instances>,
    lists: Lists,
    reservation: Option<Reservation>,
}

/// The waiting and running work of one replication. `T` is what the caller keeps with each ticket.
pub(crate) struct Scheduler<'a, T> {
    plan: &'a Plan,
    pub(crate) tickets: Tickets<T>,
    sites: Vec<Site<'a>>,
    /// By tenant.
    holdings: Vec<Holding>,
    /// By request.
    reaches: Vec<Reach>,
    /// By request: whether any feature must hear of its starts and ends.
    is_tracked: Vec<bool>,
    reserved: Option<Reserved>,
    /// Two for each request: its new work, then its interrupted work.
    lanes: Vec<Lane>,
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
    pub(crate) fn new(plan: &'a Plan, rules: &'a [Rule], stream: Stream, start: Micros) -> Self {
        let sites = plan.sites().map(|(index, hardware)| {
            let (planned, pool) = (&plan.pools[index], Pool::new(hardware));
            Site {
                placer: Placer::new(&rules[index], &pool, stream.named(&planned.name).at(0)),
                lists: Lists::new(if planned.outages.is_some() { pool.nodes().len() } else { 0 }),
                instances: Instances::new(&pool),
                pool,

                reservation: None,
            }
        });
        let (reaches, reserved) = (Reach::of_requests(plan), Reserved::new(plan));
        let is_tracked = |(request, reach)| reserved.is_some() || running::is_tracked(plan, request, reach);
        let is_random = rules.iter().any(Rule::is_random);
        let lane = |lane: usize| {
            let (request, reach) = (&plan.requests[lane / 2], &reaches[lane / 2]);
            let sole_concern = causes::sole_concern(plan, request, reach).filter(|_| reserved.is_none() && !is_random);
            Lane::new(lane / 2, Rank::of(plan, request, lane % 2 == 1), sole_concern)
        };
        Self {
            plan,
            lanes: (0..2 * plan.requests.len()).map(lane).collect(),
            is_tracked: plan.requests.iter().zip(&reaches).map(is_tracked).collect(),
            tickets: Tickets::new(),
            sites: sites.collect(),
            holdings: plan.tenants.iter().map(|tenant| Holding::new(tenant, start)).collect(),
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

    pub(crate) fn pool(&self, site: usize) -> &Pool<'a> {
        &self.sites[site].pool
    }

    /// Whether [`Self::dispatch`] has anything to look at.
    #[inline]
    pub(crate) fn is_unsettled(&self) -> bool {
        self.is_unsettled
    }

    /// By cause: how long all work of `request` has waited in the window so far.
    pub(crate) fn waited(&self, request: usize, now: Micros) -> [i128; Cause::COUNT] {
        let [new, interrupted] = [0, 1].map(|kind| self.lanes[2 * request + kind].waited(now));
        std::array::from_fn(|cause| new[cause] + interrupted[cause])
    }

    /// Takes waiting work out of the queue, and says what had kept it there.
    pub(crate) fn withdraw(&mut self, id: Id, now: Micros) -> Cause {
        let lane = &self.lanes[self.tickets[id].lane()];
        let (cause, was_first) = (lane.cause(), lane.first().is_some_and(|first| first.id == id));
        self.dequeue(id, now);
        self.promote(self.tickets[id].customer, now);
        // The next in its lane may have a reservation of its own to draw on.
        self.is_unsettled |= was_first && self.reserved.is_some();
        let held_back = self.plan.scheduler.queue != Discipline::Skip || !self.notices.is_empty();
        self.is_unsettled |= was_first && held_back && !self.active.is_empty();
        cause
    }

    /// Forgets a ticket, and frees what it holds.
    #[inline(always)]
    pub(crate) fn retire(&mut self, id: Id, now: Micros) {
        if self.tickets[id].state != State::Out {
            self.take_out(id, now);
        }
        self.tickets.remove(id);
    }

    fn take_out(&mut self, id: Id, now: Micros) {
        if self.tickets[id].state == State::Waiting {
            self.withdraw(id, now);
        } else {
            self.vacate(id, &self.plan.requests[self.tickets[id].request], self.route(id), now);
            self.promote(self.tickets[id].customer, now);
        }
    }

    fn route(&self, id: Id) -> &'a Route {
        let ticket = &self.tickets[id];
        &self.plan.requests[ticket.request].routes[ticket.route]
    }

    fn enqueue(&mut self, id: Id, now: Micros) {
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

    fn dequeue(&mut self, id: Id, now: Micros) {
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
            if lane.no_victims != 0 && may_help_to_evict(lane.request) {
                lane.no_victims = 0;
            }
            self.is_unsettled = true;
        }
    }
}
