//! Reserved cards: their holder's work goes first, and only preemptible work may borrow them.
//!
//! A reservation is an amount of one pool, not particular cards, so fragmentation can still delay its holder.

use std::collections::BTreeMap;

use super::{Id, Scheduler, State};
use crate::fleet::Capacity;
use crate::plan::{Class, Plan, Route};
use crate::units::{Micros, Units};

/// One customer's reservation. Amounts are billed cards in its pool.
#[derive(Default)]
struct Entitlement {
    pool: Option<usize>,
    reserved: Units,
    held: Units,
    /// The part of that which cannot be evicted.
    firm: Units,
    /// For work that waits with a claim on it.
    pledged: Units,
    /// Work that waits without one, and is small enough to get one: by sequence.
    hopeful: BTreeMap<u64, Id>,
}

impl Entitlement {
    /// What its holder's preemptible work has counts as lent, like anyone else's.
    fn unused(&self) -> Units {
        self.reserved.saturating_sub(self.firm)
    }
}

pub(super) struct Reserved {
    by_customer: Vec<Entitlement>,
    /// By pool.
    unused: Vec<Units>,
    /// By pool: what preemptible work holds.
    lent: Vec<Capacity<Units>>,
}

impl Reserved {
    /// Nothing, if no tenant reserves.
    pub(super) fn new(plan: &Plan) -> Option<Self> {
        let pool = |tenant: usize| plan.tenants[tenant].custom.contract.map(|contract| contract.pool);
        let by_customer =
            plan.customers.iter().map(|it| Entitlement { pool: pool(it.tenant), ..Entitlement::default() });
        plan.tenants.iter().any(|tenant| tenant.custom.contract.is_some()).then(|| Self {
            by_customer: by_customer.collect(),
            unused: vec![0; plan.pools.len()],
            lent: vec![Capacity::default(); plan.pools.len()],
        })
    }

    fn change(&mut self, customer: usize, change: impl FnOnce(&mut Entitlement)) {
        let own = &mut self.by_customer[customer];
        let Some(pool) = own.pool else { return };
        self.unused[pool] -= own.unused();
        change(own);
        self.unused[pool] += own.unused();
    }
}

impl<T> Scheduler<'_, T> {
    /// Begins, changes or ends a customer's reservation.
    pub(crate) fn set_reserved(&mut self, customer: usize, cards: Units, now: Micros) {
        let Some(reserved) = &mut self.reserved else { return };
        reserved.change(customer, |own| own.reserved = cards);
        self.promote(customer, now);
        (0..self.plan.pools.len()).for_each(|pool| self.reconsider(pool, |_| true));
    }

    /// Whether what is left of its customer's reservation covers this work.
    pub(crate) fn is_covered(&self, id: Id) -> bool {
        let (ticket, Some(reserved)) = (&self.tickets[id], &self.reserved) else { return false };
        let own = &reserved.by_customer[ticket.customer];
        self.claim(id).is_some_and(|(_, need)| own.held + own.pledged + need <= own.reserved)
    }

    /// The request that it would be under a reservation, and how much of one it would take.
    fn claim(&self, id: Id) -> Option<(usize, Units)> {
        let requests = &self.plan.requests;
        let request = Some(&requests[self.tickets[id].request]).filter(|request| request.class != Class::Spot)?;
        let twin = requests[request.original].reserved?;
        Some((twin, requests[twin].routes.first()?.shape.billed()))
    }

    /// Files work that is out of the queue as reserved or on demand, whichever it now is.
    #[inline(always)]
    pub(super) fn classify(&mut self, id: Id) {
        if self.reserved.is_some() {
            self.refile(id);
        }
    }

    fn refile(&mut self, id: Id) {
        let Some((twin, _)) = self.claim(id) else { return };
        let request = if self.is_covered(id) { twin } else { self.plan.requests[twin].original };
        let pool = self.route(id).pool;
        self.tickets[id].route = self.plan.requests[request].routes.iter().position(|it| it.pool == pool).unwrap_or(0);
        self.tickets[id].request = request;
    }

    /// Gives a customer's oldest waiting work the part of its reservation that has come free.
    pub(super) fn promote(&mut self, customer: usize, now: Micros) {
        let oldest = |this: &Self| Some(*this.reserved.as_ref()?.by_customer[customer].hopeful.first_key_value()?.1);
        while let Some(id) = oldest(self).filter(|&id| self.is_covered(id)) {
            self.dequeue(id, now);
            self.classify(id);
            self.enqueue(id, now);
            self.is_unsettled = true;
        }
    }

    /// Follows work that has just joined the queue, or left it.
    #[inline]
    pub(super) fn note_waiting(&mut self, id: Id) {
        let Some((twin, need)) = self.reserved.as_ref().and_then(|_| self.claim(id)) else { return };
        let (ticket, Some(reserved)) = (&self.tickets[id], &mut self.reserved) else { return };
        let own = &mut reserved.by_customer[ticket.customer];
        match (ticket.state == State::Waiting, ticket.request == twin) {
            (true, true) => own.pledged += need,
            (false, true) => own.pledged -= need,
            (true, false) if need <= own.reserved => _ = own.hopeful.insert(ticket.sequence, id),
            (_, false) => _ = own.hopeful.remove(&ticket.sequence),
        }
    }

    /// Follows work that has just started on `route`, or left it.
    #[inline(never)]
    pub(super) fn note_running(&mut self, id: Id, route: &Route) {
        let Some(reserved) = self.reserved.as_mut().filter(|_| route.site == route.pool) else { return };
        let (ticket, shape) = (&self.tickets[id], &route.shape);
        let request = &self.plan.requests[ticket.request];
        let step = |sum: &mut Units, size: Units| {
            *sum = if ticket.state == State::Running { *sum + size } else { *sum - size }
        };
        if request.class != Class::Spot && reserved.by_customer[ticket.customer].pool == Some(route.pool) {
            reserved.change(ticket.customer, |own| {
                step(&mut own.held, shape.billed());
                step(&mut own.firm, if request.preemptible { 0 } else { shape.billed() });
            });
        }
        if request.preemptible {
            step(&mut reserved.lent[route.pool].compute, shape.compute);
            step(&mut reserved.lent[route.pool].memory, shape.memory);
        }
    }

    /// Whether every unused reservation could still be honoured if this work took `route`.
    #[inline]
    pub(super) fn spares_reserved(&self, id: Id, route: &Route) -> bool {
        self.reserved.is_none() || self.encroachment(id, route) == 0
    }

    /// How much of others' unused reservations this work would take for good on `route`.
    pub(super) fn encroachment(&self, id: Id, route: &Route) -> Units {
        let Some(reserved) = &self.reserved else { return 0 };
        let ticket = &self.tickets[id];
        let (request, own) = (&self.plan.requests[ticket.request], &reserved.by_customer[ticket.customer]);
        let from_own = if own.pool == Some(route.pool) { own.unused().min(route.shape.billed()) } else { 0 };
        // Its customer's other work may have used up the reservation while this waited.
        if request.preemptible || (request.class == Class::Reserved && from_own == route.shape.billed()) {
            return 0;
        }
        let (owed, lent) = (reserved.unused[route.pool] - from_own, reserved.lent[route.pool]);
        let free = self.pool(route.site).free();
        let short = |need: Units, available: Units| (owed + need).saturating_sub(available).min(owed);
        short(route.shape.compute, free.compute + lent.compute)
            .max(short(route.shape.memory, free.memory + lent.memory))
    }
}
