//! Evicting work, for a higher priority or to take back guaranteed cards.

use rustc_hash::FxHashMap;

use super::{Id, Listener, Scheduler, Sites, Ticket};
use crate::fleet::Outlook;
use crate::plan::{Class, Plan, Request, Route};
use crate::units::{FOREVER, Micros, Units};

/// Running work is evicted by rising key: preemptible, then lowest, then newest.
pub(super) fn eviction_key<T>(request: &Request, ticket: &Ticket<T>) -> u128 {
    let firmness = u128::from(!request.preemptible) << 2 | request.class as u128;
    firmness << 93 | u128::from(request.priority.abs_diff(i32::MIN)) << 61 | u128::from((1 << 61) - 1 - ticket.sequence)
}

/// What part one request could ever have in an eviction.
pub(super) struct Reach {
    pub(super) is_evictable: bool,
    pub(super) outranks_some: bool,
    /// Whether a guarantee could cover it.
    pub(super) has_guarantee: bool,
}

impl Reach {
    pub(super) fn of_requests(plan: &Plan) -> Vec<Self> {
        let highest = plan.requests.iter().max_by_key(|request| request.rank());
        let lowest = plan.requests.iter().filter(|request| request.preemptible).min_by_key(|request| request.rank());
        let guaranteed: Vec<usize> = (0..plan.tenants.len()).filter(|&it| plan.tenants[it].guaranteed > 0).collect();
        let reach = |request: &Request| {
            let may_be_reclaimed =
                request.class != Class::Reserved && guaranteed.iter().any(|&it| it != request.tenant);
            Self {
                is_evictable: may_be_reclaimed || highest.is_some_and(|highest| highest.outranks(request)),
                has_guarantee: plan.tenants[request.tenant].guaranteed > 0 && request.class != Class::Spot,
                outranks_some: lowest.is_some_and(|lowest| request.outranks(lowest)),
            }
        };
        plan.requests.iter().map(reach).collect()
    }
}

/// Work that has been told to go, for whichever job is first in `lane` when the time is up.
pub(super) struct Notice {
    due: Micros,
    lane: usize,
    route: usize,
    victims: Vec<Id>,
}

/// Whether work of `request` can have any card of `other`'s at once, so that one more free makes no difference to it.
pub(super) fn always_evicts(plan: &Plan, request: usize, other: &Request) -> bool {
    let is_instant = plan.scheduler.preemption_notice.0 == 0 && plan.scheduler.min_run_time.0 == 0;

    is_instant && plan.requests[request].outranks(other) && plan.tenants[other.tenant].guaranteed == 0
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
            let mut outlook = Outlook::new(self.pool(route.site), route.shape);
            victims.iter().for_each(|&victim| outlook.give(self.pool(route.site), &self.tickets[victim].claims));
            let owed = self.encroachment(first.id, route);
            let is_enough =
                outlook.fits() && victims.iter().map(|&victim| self.firm_size(victim)).sum::<Units>() >= owed;
            if is_enough && self.is_within_quota(request.tenant, route, 1) {
                self.interrupt(self.needed(victims, route, outlook, owed), now, listener);
                self.start(first.id, route_index, false, now, listener);
            }
        }
        self.active.iter().for_each(|&lane| self.lanes[lane].no_victims = 0);
        self.is_unsettled |= !self.active.is_empty();
    }

    #[inline]
    pub(super) fn may_evict(&self, request: usize) -> bool {
        self.reaches[request].outranks_some || self.is_within_guarantee(request, 1)
    }

    /// Evicts work and starts a job in its place, and says so; or gives notice for its lane.
    pub(super) fn preempt(&mut self, id: Id, route_index: usize, now: Micros, listener: &mut impl Listener<T>) -> bool {
        let (request, lane) = (self.tickets[id].request, self.tickets[id].lane());
        let (tenant, route) = (self.plan.requests[request].tenant, &self.plan.requests[request].routes[route_index]);
        let notice = self.plan.scheduler.preemption_notice.0;
        while self.lanes[lane].notices < self.lanes[lane].len() && self.lanes[lane].no_victims >> route.site & 1 == 0 {
            let jobs = self.lanes[lane].notices + 1;
            if !self.is_within_quota(tenant, route, jobs) || (notice > 0 && !self.tickets[id].can_wait) {
                break;
            }
            self.list_fresh(route.site);
            match self.victims(id, route, self.is_within_guarantee(request, jobs), now) {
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
                    self.lanes[lane].no_victims |= 1 << route.site;
                    listener.wake_at(next_chance);
                }
            }
        }
        false
    }

    /// The work whose eviction makes room on `route`, or else when more of it will be old enough.
    fn victims(&self, claimant: Id, route: &Route, reclaims: bool, now: Micros) -> Result<Vec<Id>, Micros> {
        let (plan, site) = (self.plan, &self.sites[route.site]);
        let mut outlook = Outlook::new(&site.pool, route.shape);
        let (mut victims, mut next_chance) = (Vec::new(), FOREVER);
        // Where its room is someone's unused reservation, as much firm work must go.
        let (owed, mut firm) = (self.encroachment(claimant, route), 0);
        let claimant = &plan.requests[self.tickets[claimant].request];
        let mut taken: FxHashMap<usize, Units> = FxHashMap::default();
        for id in site.lists.evictable.ids() {
            let (ticket, size) = (&self.tickets[id], self.route(id).shape.compute);
            let victim = &plan.requests[ticket.request];
            let index = victim.tenant;
            let (owner, holding, taken) =
                (&plan.tenants[index], &self.holdings[index], taken.entry(index).or_default());
            let is_outranked = claimant.outranks(victim);
            if (outlook.fits() && firm >= owed) || !(is_outranked || reclaims) {
                break;
            }
            // A guarantee shelters neither spot work nor work on someone's reserved cards.
            let is_sheltered = !is_outranked || (victim.class != Class::Spot && claimant.class != Class::Reserved);
            let borrowed = (holding.held - holding.leaving - *taken).saturating_sub(if is_sheltered {
                owner.guaranteed
            } else {
                0
            });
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
            (*taken, firm) = (*taken + size, firm + self.firm_size(id));
            victims.push(id);
        }
        if outlook.fits() && firm >= owed { Ok(self.needed(victims, route, outlook, owed)) } else { Err(next_chance) }
    }

    fn firm_size(&self, id: Id) -> Units {
        if self.plan.requests[self.tickets[id].request].preemptible { 0 } else { self.route(id).shape.billed() }
    }

    /// Spares each of `victims`, last chosen first, that the shape fits beside.
    fn needed(&self, mut victims: Vec<Id>, route: &Route, mut outlook: Outlook, owed: Units) -> Vec<Id> {
        victims.reverse();
        victims.retain(|&id| {
            (owed > 0 && self.firm_size(id) > 0) || !outlook.try_take(self.pool(route.site), &self.tickets[id].claims)
        });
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

    pub(super) fn pools_under_notice(&self, lane: usize) -> Sites {
        let routes = &self.plan.requests[self.lanes[lane].request].routes;
        self.notices
            .iter()
            .filter(|notice| notice.lane == lane)
            .fold(0, |pools, notice| pools | 1 << routes[notice.route].site)
    }
}
