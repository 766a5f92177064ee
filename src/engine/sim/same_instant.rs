//! Work that asks at the same instant takes turns, so that the order of tenants in a file decides nothing.

use std::cmp::Reverse;

use rand::RngExt;

use super::Sim;
use super::events::{Event, EventKind};
use crate::engine::demand::{NewJob, jobs_in_progress};
use crate::engine::scheduler::Rank;
use crate::error::Result;
use crate::units::{Units, cards};

/// What one tenant, or one customer of a service, asks for at one instant.
struct Ask {
    rank: Rank,
    /// How many it asks for, and how many of those could ever be placed.
    count: usize,
    max_turns: usize,
    /// From 0 to 1, at random. It decides who goes first where the counts do not.
    head_start: f64,
}

/// The index of an ask for each turn. A better rank goes wholly first. Asks of one rank are spread evenly among each
/// other, so that whatever is free is shared in proportion to what each asked for.
fn turns(asks: &[Ask]) -> Vec<usize> {
    let turns_of = |(index, ask): (usize, &Ask)| {
        let Ask { rank, count, max_turns, head_start } = *ask;
        (0..count.min(max_turns)).map(move |turn| (rank, (turn as f64 + head_start) / count as f64, index))
    };
    let mut turns: Vec<(Rank, f64, usize)> = asks.iter().enumerate().flat_map(turns_of).collect();
    turns.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    turns.into_iter().map(|(_, _, index)| index).collect()
}

impl Sim<'_> {
    /// Gives replicas to `first`, and to every other customer of a service that asks at this instant.
    pub(super) fn grow_services(&mut self, first: usize) -> Result<()> {
        let mut customers = vec![first];
        while let next = self.world.calendar.next()
            && next.is(EventKind::Grow)
            && next.time() == self.now
        {
            customers.push(next.subject());
            self.world.calendar.pop();
        }
        customers.sort_unstable();
        customers.dedup();
        if customers.len() > 1 {
            let asks: Vec<Ask> = customers.iter().map(|&customer| self.ask_of(customer)).collect();
            if self.has_room_for_all(&customers, &asks) {
                customers = self.tenant_by_tenant(&customers, &asks);
            } else {
                for index in turns(&asks) {
                    self.add_missing_replica(customers[index])?;
                }
            }
        }
        // Even after their turns, replicas that landed in a slow pool call for more than were counted on.
        for customer in customers {
            while self.add_missing_replica(customer)? {}
        }
        Ok(())
    }

    fn ask_of(&mut self, customer: usize) -> Ask {
        let service = self.world.service(customer);
        let (count, max_turns) = service.missing_replicas();
        let rank = self.scheduler.rank_of_new(service.job_class());
        Ask { rank, count, max_turns, head_start: service.turn_random.random() }
    }

    /// Whether all the replicas would fit in their first pools, each taking its share of an empty node.
    fn has_room_for_all(&mut self, customers: &[usize], asks: &[Ask]) -> bool {
        let mut needed_cards = vec![0.0; self.input.partitions().count()];
        for (&customer, ask) in customers.iter().zip(asks) {
            let job_class = &self.input.job_classes[self.world.service(customer).job_class()];
            if self.input.tenants[job_class.tenant].quota < Units::MAX {
                return false;
            }
            let option = &job_class.pool_options[0];
            needed_cards[option.partition] +=
                ask.count as f64 * self.input.pools[option.pool].hardware.footprint_cards(&option.gang);
        }
        needed_cards.iter().enumerate().all(|(partition, &needed)| {
            let free = self.scheduler.pool(partition).free();
            needed <= cards(free.compute.min(free.memory)) + 1e-6
        })
    }

    /// With nothing to share, each customer's replicas stay together. Tenants of one rank go in random order.
    fn tenant_by_tenant(&self, customers: &[usize], asks: &[Ask]) -> Vec<usize> {
        let asking: Vec<(usize, &Ask)> = customers.iter().copied().zip(asks).collect();
        let tenant_of = |customer: usize| self.input.customers[customer].tenant;
        let mut tenants: Vec<&[(usize, &Ask)]> = asking.chunk_by(|a, b| tenant_of(a.0) == tenant_of(b.0)).collect();
        tenants.sort_by(|a, b| a[0].1.rank.cmp(&b[0].1.rank).then(a[0].1.head_start.total_cmp(&b[0].1.head_start)));
        tenants.into_iter().flatten().map(|&(customer, _)| customer).collect()
    }

    /// Whether a tenant other than the next to arrive has a job that arrives now.
    #[inline(always)]
    pub(super) fn is_arrival_shared(&self) -> bool {
        // The second of a binary heap is one of the first's two children.
        self.arrivals.as_slice().iter().skip(1).take(2).any(|arrival| arrival.0.time() == self.now)
    }

    #[cold]
    pub(super) fn arrive_together(&mut self) -> Result<()> {
        let mut by_tenant = Vec::new();
        while self.next_arrival().time() == self.now {
            let tenant = self.arrivals.pop().expect("an arrival is due").0.subject();
            let stream = self.streams[tenant].as_mut().expect("only job tenants have arrivals");
            let due = std::iter::from_fn(|| (stream.next_time() == self.now).then(|| stream.take()));
            by_tenant.push(due.collect());
            self.arrivals.push(Reverse(Event::new(stream.next_time(), EventKind::Arrive, tenant)));
        }
        self.offer_in_turns(by_tenant, Self::offer_new_job)
    }

    /// Starts the jobs that would be running already as the replication begins.
    pub(super) fn resume_jobs_in_progress(&mut self) -> Result<()> {
        let in_progress = |tenant| jobs_in_progress(self.input, tenant, self.conditions.demand_of(self.input, tenant));
        let by_tenant = (0..self.input.tenants.len()).map(in_progress).collect();
        self.offer_in_turns(by_tenant, Self::offer_job_in_progress)
    }

    fn offer_in_turns(
        &mut self,
        mut by_tenant: Vec<Vec<NewJob>>,
        offer: fn(&mut Self, NewJob) -> Result<()>,
    ) -> Result<()> {
        by_tenant.retain(|jobs| !jobs.is_empty());
        let ask = |jobs: &Vec<NewJob>| Ask {
            rank: self.scheduler.rank_of_new(jobs[0].job_class),
            count: jobs.len(),
            max_turns: jobs.len(),
            head_start: jobs[0].head_start(),
        };
        let turns = turns(&by_tenant.iter().map(ask).collect::<Vec<_>>());
        let mut by_tenant: Vec<_> = by_tenant.into_iter().map(Vec::into_iter).collect();
        for index in turns {
            offer(self, by_tenant[index].next().expect("each job has one turn"))?;
            self.scheduler.dispatch(self.now, &mut self.world);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_first_few_turns_are_shared_in_proportion_to_what_was_asked() {
        let ask = |count, head_start| Ask { rank: Rank::default(), count, max_turns: count, head_start };
        let turns = turns(&[ask(90, 0.3), ask(30, 0.8)]);
        for taken in 0..=turns.len() {
            let smaller = turns[..taken].iter().filter(|&&index| index == 1).count();
            assert!((smaller as f64 - taken as f64 / 4.0).abs() <= 1.0, "{smaller} of {taken}");
        }
    }
}
