//! Evicting work, for a higher priority or to take back guaranteed cards.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{Id, Listener, Scheduler, Ticket};
use crate::fleet::Outlook;
use crate::plan::{Plan, Route};
use crate::units::{FOREVER, Micros, Units};

/// Running work in the order that it is evicted: preemptible, then lowest, then newest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Eviction {
    is_firm: bool,
    priority: i32,
    sequence: Reverse<u64>,
    id: Id,
}

impl Eviction {
    pub(super) fn of<T>(plan: &Plan, id: Id, ticket: &Ticket<T>) -> Self {
        let tenant = &plan.tenants[plan.requests[ticket.request].tenant];
        Self { is_firm: !tenant.preemptible, priority: tenant.priority, sequence: Reverse(ticket.sequence), id }
    }
}

/// Work that has been told to go, for whichever job is first in `lane` when the time is up.
pub(super) struct Notice {
    due: Micros,
    lane: usize,
    route: usize,
    victims: Vec<Id>,
}

/// Whether `tenant` can have any card of `owner`'s at once, so that one more free makes no difference to it.
pub(super) fn always_evicts(plan: &Plan, tenant: usize, owner: usize) -> bool {
    let is_instant = plan.scheduler.preemption_notice.0 == 0 && plan.scheduler.min_run_time.0 == 0;
    is_instant && plan.tenants[tenant].outranks(&plan.tenants[owner]) && plan.tenants[owner].guaranteed == 0
}

impl<T> Scheduler<'_, T> {
    /// Carries out the notices that are due, and looks again at work that was too young to evict.
    pub(crate) fn wake(&mut self, now: Micros, listener: &mut impl Listener<T>) {
        while let Some(Notice { lane, route: route_index, victims, .. }) =
            self.notices.pop_front_if(|notice| notice.due <= now)
        {
            self.lanes[lane].notices -= 1;
            victims.iter().for_each(|&victim| self.set_notice(victim, false));
            let Some(first) = self.lanes[lane].first() else { continue };
            let request = &self.plan.requests[self.lanes[lane].request];
            let route = &request.routes[route_index];
            let mut outlook = Outlook::new(self.pool(route.pool), route.shape);
            victims.iter().for_each(|&victim| outlook.give(self.pool(route.pool), &self.tickets[victim].claims));
            if outlook.fits() && self.is_within_quota(request.tenant, route, 1) {
                self.interrupt(self.needed(victims, route, outlook), now, listener);
                self.start(first.id, route_index, false, now, listener);
            }
        }
        self.active.iter().for_each(|&lane| self.lanes[lane].no_victims = 0);
        self.is_unsettled |= !self.active.is_empty();
    }

    #[inline]
    pub(super) fn may_evict(&self, request: usize) -> bool {
        self.holdings[self.plan.requests[request].tenant].outranks_some || self.is_within_guarantee(request, 1)
    }

    /// Evicts work and starts a job in its place, and says so; or gives notice for its lane.
    pub(super) fn preempt(&mut self, id: Id, route_index: usize, now: Micros, listener: &mut impl Listener<T>) -> bool {
        let (request, lane) = (self.tickets[id].request, self.tickets[id].lane());
        let (tenant, route) = (self.plan.requests[request].tenant, &self.plan.requests[request].routes[route_index]);
        let notice = self.plan.scheduler.preemption_notice.0;
        while self.lanes[lane].notices < self.lanes[lane].len() && self.lanes[lane].no_victims >> route.pool & 1 == 0 {
            let jobs = self.lanes[lane].notices + 1;
            if !self.is_within_quota(tenant, route, jobs) || (notice > 0 && !self.tickets[id].can_wait) {
                break;
            }
            match self.victims(tenant, route, self.is_within_guarantee(request, jobs), now) {
                Ok(victims) if notice == 0 => {
                    self.interrupt(victims, now, listener);
                    self.is_unsettled = true;
                    return self.start(id, route_index, false, now, listener);
                }
                Ok(victims) if victims.is_empty() => break,
                Ok(victims) => {
                    victims.iter().for_each(|&victim| self.set_notice(victim, true));
                    self.notices.push_back(Notice { due: now + notice, lane, route: route_index, victims });
                    self.lanes[lane].notices += 1;
                    listener.wake_at(now + notice);
                }
                Err(next_chance) => {
                    self.lanes[lane].no_victims |= 1 << route.pool;
                    listener.wake_at(next_chance);
                }
            }
        }
        false
    }

    /// The work whose eviction makes room on `route`, or else when more of it will be old enough.
    fn victims(&self, claimant: usize, route: &Route, reclaims: bool, now: Micros) -> Result<Vec<Id>, Micros> {
        let (plan, site) = (self.plan, &self.sites[route.pool]);
        let mut outlook = Outlook::new(&site.pool, route.shape);
        let (mut victims, mut next_chance) = (Vec::new(), FOREVER);
        let mut taken: FxHashMap<usize, Units> = FxHashMap::default();
        for &Eviction { id, .. } in &site.evictable {
            let (ticket, size) = (&self.tickets[id], self.route(id).shape.compute);
            let index = plan.requests[ticket.request].tenant;
            let (owner, holding, taken) =
                (&plan.tenants[index], &self.holdings[index], taken.entry(index).or_default());
            let is_outranked = plan.tenants[claimant].outranks(owner);
            if outlook.fits() || !(is_outranked || reclaims) {
                break;
            }
            let borrowed = (holding.held - holding.leaving - *taken).saturating_sub(owner.guaranteed);
            // Sparing what has just started keeps two tenants from reclaiming from each other for ever.
            let is_reclaimed = reclaims && borrowed > 0 && ticket.sequence <= self.dispatch_sequence;
            if ticket.has_notice || !(is_reclaimed || (is_outranked && borrowed >= size)) {
                continue;
            }
            let old_enough = ticket.started + plan.scheduler.min_run_time.0;
            if old_enough > now {
                next_chance = next_chance.min(old_enough);
                continue;
            }
            outlook.give(&site.pool, &ticket.claims);
            *taken += size;
            victims.push(id);
        }
        if outlook.fits() { Ok(self.needed(victims, route, outlook)) } else { Err(next_chance) }
    }

    /// Spares each of `victims`, last chosen first, that the shape fits beside.
    fn needed(&self, mut victims: Vec<Id>, route: &Route, mut outlook: Outlook) -> Vec<Id> {
        victims.reverse();
        victims.retain(|&id| !outlook.try_take(self.pool(route.pool), &self.tickets[id].claims));
        victims.reverse();
        victims
    }

    fn set_notice(&mut self, id: Id, has_notice: bool) {
        let size = self.route(id).shape.compute;
        let leaving = &mut self.holdings[self.plan.requests[self.tickets[id].request].tenant].leaving;
        *leaving = if has_notice { *leaving + size } else { *leaving - size };
        self.tickets[id].has_notice = has_notice;
    }

    /// For work that leaves before its time is up.
    pub(super) fn strike_from_notice(&mut self, id: Id) {
        self.set_notice(id, false);
        self.notices.retain_mut(|notice| {
            notice.victims.retain(|&victim| victim != id);
            self.lanes[notice.lane].notices -= usize::from(notice.victims.is_empty());
            !notice.victims.is_empty()
        });
    }

    pub(super) fn pools_under_notice(&self, lane: usize) -> u64 {
        let routes = &self.plan.requests[self.lanes[lane].request].routes;
        self.notices
            .iter()
            .filter(|notice| notice.lane == lane)
            .fold(0, |pools, notice| pools | 1 << routes[notice.route].pool)
    }
}
