//! Queue order, placement, quotas and preemption.
//!
//! This file keeps the books as work comes and goes. `dispatch` decides what starts, and asks
//! `backfill` and `preemption` about the two ways of starting out of turn.

mod backfill;
mod dispatch;
mod holding;
mod lane;
mod outages;
mod placement;
mod preemption;
mod reserved;
mod ticket;

use std::collections::{BTreeSet, VecDeque};

use slab::Slab;

pub(crate) use placement::{Claims, Placer, Rule};
pub use placement::{Placement, Spot};
pub(crate) use ticket::{Cause, Id, Listener, State, Ticket};

use crate::demand::Stream;
use crate::fleet::Pool;
use crate::plan::{Class, Plan, Route};
use crate::scenario::{Discipline, Order};
use crate::units::Micros;
use backfill::Reservation;
use holding::Holding;
use lane::Lane;
use preemption::{Eviction, Notice, Reach};
use reserved::Reserved;

/// Some sites, as bits.
type Sites = u128;

/// One pool, or its spares, with all that the scheduler tracks there.
struct Site<'a> {
    pool: Pool<'a>,
    placer: Placer<'a>,
    /// By node, where nodes go down: the work on it, once for each claim.
    residents: Vec<Vec<Id>>,
    /// Under backfill: running work, by its planned end.
    endings: BTreeSet<(Micros, Id)>,
    reservation: Option<Reservation>,
    /// Running work that someone might evict, in the order that it would go.
    evictable: BTreeSet<Eviction>,
}

/// The waiting and running work of one replication. `T` is what the caller keeps with each ticket.
pub(crate) struct Scheduler<'a, T> {
    plan: &'a Plan,
    pub(crate) tickets: Slab<Ticket<T>>,
    sites: Vec<Site<'a>>,
    /// By tenant.
    holdings: Vec<Holding>,
    /// By request.
    reaches: Vec<Reach>,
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
    turns: dispatch::Turns,
}

impl<'a, T> Scheduler<'a, T> {
    pub(crate) fn new(plan: &'a Plan, rules: &'a [Rule], stream: Stream) -> Self {
        let sites = plan.sites().map(|(index, hardware)| {
            let (planned, pool) = (&plan.pools[index], Pool::new(hardware));
            Site {
                placer: Placer::new(&rules[index], &pool, stream.named(&planned.name).at(0)),
                residents: vec![Vec::new(); if planned.outages.is_some() { pool.nodes().len() } else { 0 }],
                pool,
                endings: BTreeSet::new(),
                reservation: None,
                evictable: BTreeSet::new(),
            }
        });
        Self {
            plan,
            tickets: Slab::new(),
            sites: sites.collect(),
            holdings: plan.tenants.iter().map(|_| Holding::new(plan)).collect(),
            reaches: Reach::of_requests(plan),
            reserved: Reserved::new(plan),
            lanes: (0..2 * plan.requests.len()).map(|lane| Lane::new(lane / 2, lane % 2 == 1)).collect(),
            active: Vec::new(),
            notices: VecDeque::new(),
            sequence: 0,
            dispatch_sequence: 0,
            is_unsettled: false,
            turns: dispatch::Turns::new(),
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
        match self.tickets[id].state {
            State::Running => {
                self.vacate(id, now);
                if self.reserved.is_some() {
                    self.promote(self.tickets[id].customer, now);
                }
            }
            State::Waiting => _ = self.withdraw(id, now),
            State::Out => {}
        }
        self.tickets.remove(id);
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

    /// Places and starts work on one of its routes, if there is room. With `sparing`, that room
    /// must not be what the pool's reservation needs.
    #[inline]
    fn start(
        &mut self,
        id: Id,
        route_index: usize,
        sparing: bool,
        now: Micros,
        listener: &mut impl Listener<T>,
    ) -> bool {
        let ticket = &mut self.tickets[id];
        let request = &self.plan.requests[ticket.request];
        let route = &request.routes[route_index];
        let site = &mut self.sites[route.site];
        let outlook = site.reservation.as_mut().filter(|_| sparing).map(|reservation| &mut reservation.outlook);
        if !site.placer.place(&mut site.pool, &route.shape, outlook, &mut ticket.claims, now.max(0)) {
            return false;
        }
        if ticket.state == State::Waiting {
            self.dequeue(id, now);
        }
        let (ticket, site) = (&mut self.tickets[id], &mut self.sites[route.site]);
        let setup = site.pool.cut_for(&ticket.claims);
        self.sequence += 1;
        (ticket.state, ticket.sequence, ticket.route, ticket.started) =
            (State::Running, self.sequence, route_index, now);
        if !site.residents.is_empty() {
            ticket.claims.iter().for_each(|claim| site.residents[claim.node as usize].push(id));
        }
        if self.plan.scheduler.queue == Discipline::Backfill {
            // Spot work gives way whenever the head is ready.
            ticket.planned_end =
                if request.class == Class::Spot { now } else { ticket.planned_end_on(route, now + setup) };
            site.note_start(id, ticket, sparing);
        }
        let holding = &mut self.holdings[request.tenant];
        if self.reaches[ticket.request].is_evictable {
            site.evictable.insert(Eviction::of(self.plan, id, ticket));
        }
        if self.plan.scheduler.order == Order::FairShare {
            holding.age(self.plan, now);
        }
        holding.held += route.shape.compute;
        listener.started(id, ticket, route, setup, now);
        if self.reserved.is_some() {
            self.note_running(id, route);
        }
        if self.plan.tenants[request.tenant].guaranteed > 0 {
            // It may have become a borrower.
            self.active.iter().for_each(|&lane| self.lanes[lane].no_victims = 0);
        }
        true
    }

    #[inline]
    fn vacate(&mut self, id: Id, now: Micros) {
        if self.tickets[id].has_notice {
            self.strike_from_notice(id);
        }
        let route = self.route(id);
        let (plan, ticket, site) = (self.plan, &mut self.tickets[id], &mut self.sites[route.site]);
        for claim in &ticket.claims {
            site.pool.give(claim, now.max(0));
            if let Some(residents) = site.residents.get_mut(claim.node as usize) {
                residents.retain(|&resident| resident != id);
            }
        }
        ticket.claims.clear();
        ticket.state = State::Out;
        if plan.scheduler.queue == Discipline::Backfill {
            site.note_end(id, ticket);
        }
        let gone = ticket.request;
        let holding = &mut self.holdings[plan.requests[gone].tenant];
        if self.reaches[ticket.request].is_evictable {
            site.evictable.remove(&Eviction::of(plan, id, ticket));
        }
        if plan.scheduler.order == Order::FairShare {
            holding.age(plan, now);
        }
        holding.held -= route.shape.compute;
        if self.reserved.is_some() {
            self.note_running(id, route);
        }
        self.reconsider(route.site, |request| !preemption::always_evicts(plan, request, gone));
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

    /// Sends running work back to the queue, oldest first.
    pub(crate) fn interrupt(&mut self, mut victims: Vec<Id>, now: Micros, listener: &mut impl Listener<T>) {
        victims.sort_unstable_by_key(|&id| self.tickets[id].sequence);
        victims.dedup();
        for id in victims {
            let route = self.route(id);
            listener.interrupted(id, &mut self.tickets[id], route, now);
            self.vacate(id, now);
            (self.tickets[id].was_interrupted, self.tickets[id].can_wait) = (true, true);
            self.classify(id);
            self.enqueue(id, now);
            self.is_unsettled = true;
        }
    }
}
