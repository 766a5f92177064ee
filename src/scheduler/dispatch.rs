//! Whose turn it is, and what a job that cannot start does to those behind it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use smallvec::SmallVec;

use super::lane::Entry;
use super::{Cause, Id, Listener, Scheduler, Sites, State};
use crate::plan::{Class, Route};
use crate::scenario::{Discipline, Order};
use crate::units::{FOREVER, Micros};

/// Least goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Turn {
    class: Reverse<Class>,
    is_beyond_guarantee: bool,
    priority: Reverse<i32>,
    is_new: bool,
    /// The bits of a positive float, which sort as it does.
    recent_use: u64,
    sequence: u64,
    id: Id,
}

pub(super) type Turns = BinaryHeap<Reverse<Turn>>;

/// Who may evict whom: least is strongest.
type Standing = (Reverse<Class>, bool, Reverse<i32>);

/// What the work that has had its turn, and still waits, denies to the rest.
#[derive(Default)]
struct Holds {
    closed: Sites,
    /// Pools where backfill keeps a reservation, and the request that it is for.
    heads: SmallVec<[(Sites, usize); 2]>,
    /// Pools that are being cleared, for work of this standing.
    noticed: SmallVec<[(Sites, Standing); 2]>,
    /// Under FIFO, the tenants that wait on their own quota.
    tenants: SmallVec<[usize; 2]>,
    /// Whether the turns of spot work have begun.
    is_for_spot: bool,
}

impl Holds {
    fn head_of(&self, pool: usize) -> Option<usize> {
        self.heads.iter().find(|(pools, _)| pools >> pool & 1 == 1).map(|&(_, request)| request)
    }
}

impl<'a, T> Scheduler<'a, T> {
    /// Starts work, or queues it. If it neither starts nor can wait, gives the cause.
    #[inline(always)]
    pub(crate) fn submit(&mut self, id: Id, now: Micros, listener: &mut impl Listener<T>) -> Option<Cause> {
        self.classify(id);
        let (request, can_wait) = (self.tickets[id].request, self.tickets[id].can_wait);
        let (tenant, routes) = (self.plan.requests[request].tenant, &self.plan.requests[request].routes);
        if self.active.is_empty() {
            for (index, route) in routes.iter().enumerate() {
                if self.is_within_quota(tenant, route, 1)
                    && self.spares_reserved(id, route)
                    && self.start(id, index, false, now, listener)
                {
                    return None;
                }
            }
            if !can_wait && !self.may_evict(request) {
                return Some(self.cause(id, |_, _| false));
            }
        }
        if routes.is_empty() { Some(Cause::Capacity) } else { self.join_queue(id, now, listener) }
    }

    #[inline(never)]
    fn join_queue(&mut self, id: Id, now: Micros, listener: &mut impl Listener<T>) -> Option<Cause> {
        let can_wait = self.tickets[id].can_wait;
        self.enqueue(id, now);
        let lane = &self.lanes[self.tickets[id].lane()];
        self.is_unsettled |= lane.len() == 1 || lane.notices > 0 || self.plan.scheduler.queue == Discipline::Backfill;
        self.dispatch(now, listener);
        (!can_wait && self.tickets[id].state == State::Waiting).then(|| self.withdraw(id, now))
    }

    /// Starts all the waiting work that may start.
    #[inline(never)]
    pub(crate) fn dispatch(&mut self, now: Micros, listener: &mut impl Listener<T>) {
        if !self.is_unsettled {
            return;
        }
        self.dispatch_sequence = self.sequence;
        while std::mem::take(&mut self.is_unsettled) {
            self.take_turns(now, listener);
        }
        for place in 0..self.active.len() {
            let lane = self.active[place];
            let Some(first) = self.lanes[lane].first() else { continue };
            let cause = self.cause(first.id, |scheduler, route| scheduler.has_room(lane, route));
            self.lanes[lane].set_cause(cause, now);
        }
    }

    /// Gives each lane its turns, until all are blocked or an eviction changes the queue.
    fn take_turns(&mut self, now: Micros, listener: &mut impl Listener<T>) {
        self.turns.clear();
        for place in 0..self.active.len() {
            self.offer_turn(self.lanes[self.active[place]].first(), now);
        }
        let mut holds = Holds::default();
        while let Some(Reverse(turn)) = self.turns.pop().filter(|_| !self.is_unsettled) {
            let entry = Entry { sequence: turn.sequence, id: turn.id };
            let (request, lane) = (self.tickets[turn.id].request, self.tickets[turn.id].lane());
            // Another lane of its tenant may have used up the guarantee.
            if turn.is_beyond_guarantee == self.is_within_guarantee(request, 1) {
                self.offer_turn(Some(entry), now);
            } else if let Some(longest) = self.take_turn(turn.id, &mut holds, now, listener) {
                self.offer_turn(self.lanes[lane].next_within(turn.sequence, longest), now);
            }
        }
    }

    fn offer_turn(&mut self, entry: Option<Entry>, now: Micros) {
        let Some(Entry { sequence, id }) = entry else { return };
        let (plan, lane) = (self.plan, &self.lanes[self.tickets[id].lane()]);
        let (index, order) = (plan.requests[lane.request].tenant, plan.scheduler.order);
        let (tenant, request) = (&plan.tenants[index], &plan.requests[lane.request]);
        self.turns.push(Reverse(Turn {
            class: Reverse(request.class),
            is_beyond_guarantee: !self.is_within_guarantee(lane.request, 1),
            priority: Reverse(if order == Order::Arrival { 0 } else { request.priority }),
            is_new: !lane.is_interrupted,
            recent_use: match order {
                Order::FairShare => (self.holdings[index].age(plan, now) / tenant.fair_share_weight).to_bits(),
                _ => 0,
            },
            sequence,
            id,
        }));
    }

    /// Tries to start one job. Gives the planned length up to which later jobs in its lane might start.
    fn take_turn(&mut self, id: Id, holds: &mut Holds, now: Micros, listener: &mut impl Listener<T>) -> Option<Micros> {
        let (plan, request, lane) = (self.plan, self.tickets[id].request, self.tickets[id].lane());
        let (tenant, (class, priority)) = (plan.requests[request].tenant, plan.requests[request].rank());
        if class == Class::Spot && !std::mem::replace(&mut holds.is_for_spot, true) {
            // It can be evicted, so it delays none of the work that waits before it.
            holds.closed = 0;
            holds.heads.clear();
        }
        if holds.tenants.contains(&tenant) {
            return None;
        }
        let standing = (Reverse(class), !self.is_within_guarantee(request, 1), Reverse(priority));
        let closed =
            holds.noticed.iter().filter(|(_, other)| *other < standing).fold(holds.closed, |all, it| all | it.0);
        let (mut usable, mut longest) = (0 as Sites, None);
        for (index, route) in plan.requests[request].routes.iter().enumerate() {
            if !self.is_within_quota(tenant, route, 1) {
                continue;
            }
            usable |= 1 << route.site;
            if (closed | self.lanes[lane].no_room) >> route.site & 1 == 1 || !self.spares_reserved(id, route) {
                continue;
            }
            match holds.head_of(route.site) {
                None if self.start(id, index, false, now, listener) => return Some(FOREVER),
                None => self.lanes[lane].no_room |= 1 << route.site,
                Some(head) => match self.backfill(id, index, head, now, listener) {
                    Ok(()) => return Some(FOREVER),
                    Err(window) => longest = longest.max(window),
                },
            }
        }
        let is_first = self.lanes[lane].first().is_some_and(|first| first.id == id);
        if is_first && self.may_evict(request) {
            for (index, route) in plan.requests[request].routes.iter().enumerate() {
                let is_open = (usable & !closed) >> route.site & 1 == 1
                    && (self.spares_reserved(id, route) || self.is_within_guarantee(request, 1))
                    && holds.head_of(route.site).is_none_or(|head| self.ends_in_time(id, route, head, now));
                if is_open && self.preempt(id, index, now, listener) {
                    return None;
                }
            }
        }
        if is_first && self.tickets[id].can_wait {
            self.hold(lane, usable, standing, holds);
        }
        longest
    }

    /// Records what a blocked lane, which could use the `usable` pools, denies to later ones.
    fn hold(&self, lane: usize, usable: Sites, standing: Standing, holds: &mut Holds) {
        let waiting = &self.lanes[lane];
        if waiting.notices > 0 {
            holds.noticed.push((self.pools_under_notice(lane), standing));
        }
        match self.plan.scheduler.queue {
            _ if waiting.notices >= waiting.len() => {}
            Discipline::Fifo if usable == 0 => holds.tenants.push(self.plan.requests[waiting.request].tenant),
            Discipline::Fifo => holds.closed |= usable,
            Discipline::Backfill if !holds.is_for_spot => holds.heads.push((usable, waiting.request)),
            Discipline::Backfill | Discipline::Skip => {}
        }
    }

    #[inline]
    fn cause(&mut self, id: Id, mut has_room: impl FnMut(&mut Self, &Route) -> bool) -> Cause {
        let request = &self.plan.requests[self.tickets[id].request];
        let mut cause = if request.routes.is_empty() { Cause::Capacity } else { Cause::Quota };
        for route in &request.routes {
            if !self.is_within_quota(request.tenant, route, 1) {
                continue;
            } else if !self.sites[route.site].pool.has_capacity(&route.shape) || !self.spares_reserved(id, route) {
                cause = if cause == Cause::Quota { Cause::Capacity } else { cause };
            } else if has_room(self, route) {
                return Cause::Behind;
            } else {
                cause = Cause::Fragmentation;
            }
        }
        cause
    }

    pub(super) fn has_room(&mut self, lane: usize, route: &Route) -> bool {
        let no_room = &mut self.lanes[lane].no_room;
        if *no_room >> route.site & 1 == 0 && !self.sites[route.site].pool.has_room(&route.shape) {
            *no_room |= 1 << route.site;
        }
        *no_room >> route.site & 1 == 0
    }

    #[inline]
    pub(super) fn is_within_quota(&self, tenant: usize, route: &Route, jobs: usize) -> bool {
        self.holdings[tenant].held + route.shape.compute * jobs as u64 <= self.plan.tenants[tenant].quota
    }

    #[inline]
    pub(super) fn is_within_guarantee(&self, request: usize, jobs: usize) -> bool {
        let request = &self.plan.requests[request];
        let (held, guaranteed) = (self.holdings[request.tenant].held, self.plan.tenants[request.tenant].guaranteed);
        held < guaranteed
            && request.class != Class::Spot
            && request.routes.first().is_some_and(|route| held + route.shape.compute * jobs as u64 <= guaranteed)
    }
}
