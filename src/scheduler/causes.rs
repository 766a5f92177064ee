//! Why work waits.

use super::preemption::Reach;
use super::{Cause, Id, Scheduler};
use crate::plan::{Plan, Request, Route};
use crate::scenario::Order;
use crate::units::{Micros, Units};

/// The site whose whole cards alone decide why `request` waits, if there is one and it can evict nothing.
/// Slices then come and go beside it without its being looked at.
pub(super) fn sole_concern(plan: &Plan, request: &Request, reach: &Reach) -> Option<usize> {
    let [route] = &request.routes[..] else { return None };
    let is_plain = plan.pools[route.pool].hardware.pieces[route.shape.piece].cut.fills_a_card()
        && plan.tenants[request.tenant].quota == Units::MAX
        && plan.scheduler.order != Order::FairShare
        && !(reach.has_guarantee || reach.outranks_some);
    is_plain.then_some(route.site)
}

impl<T> Scheduler<'_, T> {
    /// Records why each lane waits, and says whether none has room or may evict.
    pub(super) fn note_causes(&mut self, now: Micros) -> bool {
        let mut is_stuck = true;
        for place in 0..self.active.len() {
            let lane = &mut self.lanes[self.active[place]];
            let state = lane.sole_concern.and_then(|site| self.sites[site].pool.whole_card_state());
            if state.is_some() && lane.state_seen == state {
                is_stuck &= lane.cause() != Cause::Behind;
            } else {
                lane.state_seen = state;
                is_stuck &= self.note_cause(self.active[place], now);
            }
        }
        is_stuck
    }

    #[inline(never)]
    fn note_cause(&mut self, lane: usize, now: Micros) -> bool {
        let (request, first) = (self.lanes[lane].request, self.lanes[lane].first().expect("work waits in it"));
        let cause = self.cause(first.id, request, |scheduler, route| scheduler.has_room(lane, route));
        self.lanes[lane].set_cause(cause, now);
        if self.plan.scheduler.order == Order::FairShare {
            // Its rounding depends on when it is brought up to date, so that happens even if no turn is taken.
            self.recent_use(lane, now);
        }
        cause != Cause::Behind && !self.may_evict(request)
    }

    #[inline(always)]
    pub(super) fn cause(
        &mut self,
        id: Id,
        request: usize,
        mut has_room: impl FnMut(&mut Self, &Route) -> bool,
    ) -> Cause {
        let request = &self.plan.requests[request];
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

    #[inline(always)]
    pub(super) fn has_room(&mut self, lane: usize, route: &Route) -> bool {
        let no_room = &mut self.lanes[lane].no_room;
        if *no_room >> route.site & 1 == 0 && !self.sites[route.site].pool.has_room(&route.shape) {
            *no_room |= 1 << route.site;
        }
        *no_room >> route.site & 1 == 0
    }
}
