//! New work, which starts at once if it is first in turn and has room, and else joins the queue.

use super::{Cause, Id, Listener, Scheduler, State};
use crate::scenario::Discipline;
use crate::units::Micros;

/// What became of work that was submitted.
pub(crate) enum Answer {
    Started,
    /// It joined the queue, and may have started from there.
    Queued,
    /// It could neither start nor wait.
    Refused(Cause),
}

impl<T> Scheduler<'_, T> {
    #[inline(always)]
    pub(crate) fn submit(&mut self, id: Id, now: Micros, listener: &mut impl Listener<T>) -> Answer {
        self.classify(id);
        let request = &self.plan.requests[self.tickets[id].request];
        if self.active.is_empty() || self.goes_first(id) {
            for (index, route) in request.routes.iter().enumerate() {
                if !self.is_within_quota(request.tenant, route, 1) || !self.spares_reserved(id, route) {
                    continue;
                }
                let (site, claims) = (&mut self.sites[route.site], &mut self.tickets[id].claims);
                if site.placer.place(&mut site.pool, &route.shape, None, claims, now.max(0)) {
                    self.begin(id, request, (index, route), false, now, listener);
                    if !self.active.is_empty() {
                        self.dispatch_behind_newest(now, listener);
                    }
                    return Answer::Started;
                }
            }
        }
        self.join_queue(id, now, listener)
    }

    /// Whether new work would have the first turn, so that it need not join the queue to take it.
    #[inline(never)]
    fn goes_first(&self, id: Id) -> bool {
        let rank = self.rank(self.tickets[id].lane());
        !self.is_random && self.active.iter().all(|&lane| rank < self.rank(lane))
    }

    #[inline(never)]
    fn join_queue(&mut self, id: Id, now: Micros, listener: &mut impl Listener<T>) -> Answer {
        let (request, can_wait) = (self.tickets[id].request, self.tickets[id].can_wait);
        if self.plan.requests[request].routes.is_empty() {
            return Answer::Refused(Cause::Capacity);
        } else if self.active.is_empty() && !can_wait && !self.may_evict(request) {
            return Answer::Refused(self.cause(id, request, |_, _| false));
        }
        self.enqueue(id, now);
        let lane = &self.lanes[self.tickets[id].lane()];
        self.is_unsettled |= lane.len() == 1 || lane.notices > 0 || self.plan.scheduler.queue == Discipline::Backfill;
        self.dispatch(now, listener);
        if !can_wait && self.tickets[id].state == State::Waiting {
            Answer::Refused(self.withdraw(id, now))
        } else {
            Answer::Queued
        }
    }
}
