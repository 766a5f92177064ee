//! Backfill that protects more than the first waiting job, as Slurm's does. Each of the first `backfill_depth` jobs is
//! booked, in its turn, for the earliest time at which there is room for it, and later work may not take that room.
//!
//! The timetable counts compute, memory and wholly free nodes. Only the first job is protected card by card.

use std::cmp::Reverse;
use std::collections::VecDeque;

use super::class_queue::QueueEntry;
use super::turn::{Turn, Turns};
use super::{JobId, Scheduler, State};
use crate::scenario::compiled::{PoolOption, PurchaseOption};
use crate::units::{CARD, FOREVER, Micros};

/// Compute, memory and whole nodes.
type Amounts = [i64; 3];

pub(super) struct Timetable {
    /// By rising time: what is free from then until the next. The first is now.
    steps: Vec<(Micros, Amounts)>,
    /// By node: when its last job is to end. A node that is down has no such time.
    node_ends: Vec<Micros>,
    /// The protected jobs that are yet to be booked, in their turns.
    unbooked: VecDeque<Turn>,
    /// When the first of them can start, until it is booked.
    first_start: Option<Micros>,
}

impl Timetable {
    /// The index of the step that begins at `time`, which is made if there is none.
    fn step_at(&mut self, time: Micros) -> usize {
        let after = self.steps.partition_point(|&(from, _)| from <= time).max(1);
        if self.steps[after - 1].0 >= time {
            return after - 1;
        }
        self.steps.insert(after, (time, self.steps[after - 1].1));
        after
    }

    /// Takes `amounts` from `from` until `to`, and says whether they were all free.
    fn take(&mut self, from: Micros, to: Micros, amounts: Amounts) -> bool {
        let first = self.step_at(from);
        let last = self.step_at(to.max(from));
        self.steps[first..last].iter_mut().fold(true, |were_free, (_, free)| {
            let are_free = covers(free, amounts);
            *free = std::array::from_fn(|kind| free[kind] - amounts[kind]);
            were_free && are_free
        })
    }

    /// The earliest time after now from which `amounts` are free for `length`.
    fn earliest(&self, amounts: Amounts, length: Micros) -> Option<Micros> {
        let mut start = None;
        for &(from, free) in &self.steps[1..] {
            if start.is_some_and(|start| from - start >= length) {
                break;
            }
            start = start.or(Some(from)).filter(|_| covers(&free, amounts));
        }
        start.filter(|&start| start < FOREVER)
    }
}

/// Work that needs none of something does not mind that it is overbooked.
fn covers(free: &Amounts, amounts: Amounts) -> bool {
    free.iter().zip(amounts).all(|(&free, amount)| amount <= 0 || free >= amount)
}

impl<T> Scheduler<'_, T> {
    /// Books the protected jobs that are ahead of `id` in the partition. The first can start at `first_start`.
    pub(super) fn book_those_ahead(&mut self, id: JobId, partition: usize, first_start: Micros, now: Micros) {
        let mut timetable =
            self.partitions[partition].timetable.take().unwrap_or_else(|| self.timetable(partition, first_start, now));
        let job = &self.jobs[id];
        let own_turn = self.turn(job.class_queue(), QueueEntry { sequence: job.sequence, id }, now);
        while let Some(turn) = timetable.unbooked.pop_front_if(|turn| *turn < own_turn) {
            let job = &self.jobs[turn.id];
            let option = self.option_in(turn.id, partition).filter(|_| job.state == State::Waiting);
            let Some(option) = option else { continue };
            let length = job.planned_end_on(option, 0);
            let gang = &option.gang;
            let cards_per_node = u64::from(self.input.pools[option.pool].cards_per_node);
            let whole_nodes =
                if gang.billed() >= u64::from(gang.repeats) * cards_per_node * CARD { gang.repeats } else { 0 };
            let amounts = [gang.compute as i64, gang.memory as i64, whole_nodes.into()];
            if let Some(start) = timetable.first_start.take().or_else(|| timetable.earliest(amounts, length)) {
                timetable.take(start, (start + length).min(FOREVER), amounts);
            }
        }
        self.partitions[partition].timetable = Some(timetable);
    }

    /// Enters work that has just been placed and is to end at `end`, unless it would delay a job that is booked.
    pub(super) fn try_to_enter(&mut self, id: JobId, option: &PoolOption, end: Micros, now: Micros) -> bool {
        let Some(timetable) = &mut self.partitions[option.partition].timetable else { return true };
        let mut nodes: Vec<usize> =
            self.jobs[id].allocations.iter().map(|allocation| allocation.node as usize).collect();
        nodes.sort_unstable();
        nodes.dedup();
        let mut claims = vec![(now, [option.gang.compute as i64, option.gang.memory as i64, 0])];
        claims.extend(nodes.iter().map(|&node| (timetable.node_ends[node].max(now), [0, 0, 1])));
        let delays_nobody = claims.iter().fold(true, |all, &(from, amounts)| timetable.take(from, end, amounts) && all);
        if delays_nobody {
            nodes.iter().for_each(|&node| timetable.node_ends[node] = timetable.node_ends[node].max(end));
        } else {
            claims.iter().for_each(|&(from, amounts)| _ = timetable.take(from, end, amounts.map(|amount| -amount)));
        }
        delays_nobody
    }

    fn option_in(&self, id: JobId, partition: usize) -> Option<&PoolOption> {
        let job_class = &self.input.job_classes[self.jobs[id].job_class];
        let is_protected = self.jobs[id].can_wait && job_class.class != PurchaseOption::Spot;
        let mut options =
            job_class.pool_options.iter().filter(|option| self.is_within_quota(job_class.tenant, option, 1));
        options.find(|option| is_protected && option.partition == partition)
    }

    /// From the work that runs now, with nothing booked.
    fn timetable(&mut self, partition: usize, first_start: Micros, now: Micros) -> Timetable {
        self.list_fresh(partition);
        let pool = &self.partitions[partition].pool;
        let mut node_ends = vec![FOREVER; pool.nodes().len()];
        let mut changes = Vec::new();
        for id in self.partitions[partition].lists.endings.ids() {
            let job = &self.jobs[id];
            let gang = &self.option(id).gang;
            changes.push((job.planned_end.max(now), [gang.compute as i64, gang.memory as i64, 0]));
            // The jobs come by rising end, so the last on each node stands.
            job.allocations
                .iter()
                .for_each(|allocation| node_ends[allocation.node as usize] = job.planned_end.max(now));
        }
        for (end, node) in node_ends.iter_mut().zip(pool.nodes()) {
            let is_empty = node.empty_cards as usize == pool.cards_of(node).len();
            *end = if !node.is_up {
                FOREVER
            } else if is_empty {
                now
            } else {
                *end
            };
            changes.push((*end, [0, 0, 1]));
        }
        changes.sort_unstable_by_key(|&(time, _)| time);
        let mut steps = vec![(now, [pool.free().compute as i64, pool.free().memory as i64, 0])];
        for (time, freed) in changes {
            let (from, free) = steps[steps.len() - 1];
            steps.pop_if(|_| from == time);
            steps.push((time, std::array::from_fn(|kind| free[kind] + freed[kind])));
        }
        Timetable { steps, node_ends, unbooked: self.first_waiting(partition, now), first_start: Some(first_start) }
    }

    /// The first `backfill_depth` jobs that wait for the partition, in their turns.
    fn first_waiting(&mut self, partition: usize, now: Micros) -> VecDeque<Turn> {
        let mut turns = Turns::new();
        for place in 0..self.active.len() {
            let class_queue = self.active[place];
            let first =
                self.class_queues[class_queue].first().filter(|first| self.option_in(first.id, partition).is_some());
            turns.extend(first.map(|first| Reverse(self.turn(class_queue, first, now))));
        }
        let mut first = VecDeque::new();
        while let Some(Reverse(turn)) =
            turns.pop().filter(|_| first.len() < self.input.scheduler.backfill_depth as usize)
        {
            first.push_back(turn);
            let class_queue = self.jobs[turn.id].class_queue();
            let next = self.next_within(class_queue, &turn, FOREVER);
            turns.extend(next.map(|next| Reverse(self.turn(class_queue, next, now))));
        }
        first
    }
}
