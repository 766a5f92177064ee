//! The books of running work, as it starts and stops.

use super::preemption::{self, Reach};
use super::{Allocations, JobId, Listener, Scheduler, State};
use crate::scenario::compiled::{JobClass, PoolOption, PurchaseOption, SimInput};
use crate::scenario::{Discipline, Order};
use crate::units::Micros;

/// Whether [`Scheduler::track_start`] has anything to do for `request`, in a plan without reservations.
pub(super) fn is_tracked(input: &SimInput, job_class: &JobClass, reach: &Reach) -> bool {
    let mut pools = job_class.pool_options.iter().map(|option| &input.pools[option.pool]);
    input.scheduler.queue == Discipline::Backfill
        || input.scheduler.order == Order::FairShare
        || reach.is_evictable
        || input.tenants[job_class.tenant].guaranteed > 0
        || pools.any(|pool| pool.outages.is_some() || pool.hardware.recut_time > 0)
}

impl<T> Scheduler<'_, T> {
    /// Places and starts waiting work on one of its routes, if there is room. With `sparing`, that room
    /// must not be what the pool's reservation needs.
    pub(super) fn start(
        &mut self,
        id: JobId,
        option_index: usize,
        sparing: bool,
        now: Micros,
        listener: &mut impl Listener<T>,
    ) -> bool {
        let ticket = &mut self.tickets[id];
        let job_class = &self.input.job_classes[ticket.job_class];
        let option = &job_class.pool_options[option_index];
        let site = &mut self.sites[option.site];
        let shadow = site.reservation.as_mut().filter(|_| sparing).map(|reservation| &mut reservation.shadow);
        let is_placed = site.placer.place(&mut site.pool, &option.gang, shadow, &mut ticket.allocations, now.max(0));
        if is_placed {
            self.dequeue(id, now);
            self.begin(id, job_class, (option_index, option), sparing, now, listener);
        }
        is_placed
    }

    /// Starts work that has its claims.
    #[inline(always)]
    pub(super) fn begin(
        &mut self,
        id: JobId,
        job_class: &JobClass,
        (option_index, option): (usize, &PoolOption),
        sparing: bool,
        now: Micros,
        listener: &mut impl Listener<T>,
    ) {
        let ticket = &mut self.tickets[id];
        self.sequence += 1;
        (ticket.state, ticket.sequence, ticket.option, ticket.started) =
            (State::Running, self.sequence, option_index, now);
        let (setup, ticket) = match self.is_tracked[ticket.job_class] {
            true => (self.track_start(id, job_class, option, sparing, now), &mut self.tickets[id]),
            false => (0, ticket),
        };
        self.holdings[job_class.tenant].held += option.gang.compute;
        listener.started(id, ticket, job_class, option, setup, now);
    }

    /// Gives the time that the work's slices take to cut.
    #[inline(never)]
    fn track_start(
        &mut self,
        id: JobId,
        job_class: &JobClass,
        option: &PoolOption,
        sparing: bool,
        now: Micros,
    ) -> Micros {
        let input = self.input;
        let ticket = &mut self.tickets[id];
        let site = &mut self.sites[option.site];
        let setup = site.instances.as_mut().map_or(0, |instances| instances.cut_for(&site.pool, &ticket.allocations));
        ticket.is_tracked = true;
        site.lists.add(id, ticket);
        if input.scheduler.queue == Discipline::Backfill {
            // Spot work gives way whenever the head is ready.
            ticket.planned_end =
                if job_class.class == PurchaseOption::Spot { now } else { ticket.planned_end_on(option, now + setup) };
            site.note_start(ticket, sparing);
        }

        let holding = &mut self.holdings[job_class.tenant];
        if input.scheduler.order == Order::FairShare {
            holding.age(input, now);
        }
        if holding.guaranteed > 0 {
            // It may have become a borrower.
            self.active.iter().for_each(|&lane| self.lanes[lane].no_victims = 0);
        }
        if self.reserved.is_some() {
            self.note_running(id, option);
        }
        setup
    }

    /// Retires work that has run to its end on `route`.
    #[inline(always)]
    pub(crate) fn finish(&mut self, id: JobId, job_class: &JobClass, option: &PoolOption, now: Micros) {
        self.vacate(id, job_class, option, now);
        if self.reserved.is_some() {
            self.promote(self.tickets[id].customer, now);
        }
        self.tickets.remove(id);
    }

    /// Frees what running work holds. Its claims stay on the ticket.
    #[inline(always)]
    pub(super) fn vacate(&mut self, id: JobId, job_class: &JobClass, option: &PoolOption, now: Micros) {
        let ticket = &mut self.tickets[id];
        let pool = &mut self.sites[option.site].pool;
        ticket.state = State::Out;
        match &ticket.allocations {
            Allocations::One(allocation) => pool.give(allocation, now.max(0)),
            several => pool.give_all(several, now.max(0)),
        }
        if ticket.is_tracked {
            self.track_end(id, job_class, option, now);
        }
        self.holdings[job_class.tenant].held -= option.gang.compute;
        if !self.active.is_empty() {
            let input = self.input;
            self.reconsider(option.site, |waiting| !preemption::always_evicts(input, waiting, job_class));
        }
    }

    #[inline(never)]
    fn track_end(&mut self, id: JobId, job_class: &JobClass, option: &PoolOption, now: Micros) {
        if self.tickets[id].has_notice {
            self.strike_from_notice(id);
        }
        self.unlist(option.site, id);
        let input = self.input;
        let ticket = &mut self.tickets[id];
        let site = &mut self.sites[option.site];
        ticket.is_tracked = false;

        if input.scheduler.queue == Discipline::Backfill {
            site.note_end(ticket);
        }

        if input.scheduler.order == Order::FairShare {
            self.holdings[job_class.tenant].age(input, now);
        }
        if self.reserved.is_some() {
            self.note_running(id, option);
        }
    }

    /// Sends running work back to the queue, oldest first.
    pub(crate) fn interrupt(&mut self, mut victims: Vec<JobId>, now: Micros, listener: &mut impl Listener<T>) {
        victims.sort_unstable_by_key(|&id| self.tickets[id].sequence);
        victims.dedup();
        for id in victims {
            let job_class = &self.input.job_classes[self.tickets[id].job_class];
            let option = self.option(id);
            listener.interrupted(id, &mut self.tickets[id], job_class, option, now);
            self.vacate(id, job_class, option, now);
            let ticket = &mut self.tickets[id];
            ticket.allocations.clear();
            (ticket.was_interrupted, ticket.can_wait) = (true, true);
            self.classify(id);
            self.enqueue(id, now);
            self.is_unsettled = true;
        }
    }
}
