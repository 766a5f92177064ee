//! Queue orders that give each job a key of its own: shortest job first, and a program's.

use std::sync::Arc;

use super::{Job, JobId};
use crate::scenario::compiled::{JobClass, SimInput};
use crate::units::{FOREVER, Micros, SECOND, cards};

/// An order for the queue.
///
/// The job with the least key has the first turn, and ties go to the earliest to join. Reserved work, work within a
/// guarantee and interrupted work still go before other work, and spot work after it.
pub trait QueueOrder: Send + Sync {
    /// The key of `job`, which is asked for once each time that it joins the queue. NaN goes last.
    ///
    /// To let waiting count in a job's favour, add a multiple of [`QueuedJob::joined_s`].
    fn key(&self, job: &QueuedJob<'_>) -> f64;
}

/// A job, or a service's replica, as it joins the queue.
#[derive(Clone, Copy)]
pub struct QueuedJob<'a> {
    input: &'a SimInput,
    job_class: &'a JobClass,
    work: Micros,
    time_limit: Micros,
    joined: Micros,
}

fn seconds(length: Micros) -> f64 {
    if length == FOREVER { f64::INFINITY } else { length as f64 / SECOND as f64 }
}

impl QueuedJob<'_> {
    /// The name of its tenant.
    pub fn tenant(&self) -> &str {
        &self.input.tenants[self.job_class.tenant].name
    }

    /// Its tenant's `priority`.
    pub fn priority(&self) -> i32 {
        self.job_class.priority
    }

    /// The compute of all its slices in its first pool, in cards.
    pub fn cards(&self) -> f64 {
        self.job_class.pool_options.first().map_or(0.0, |option| cards(option.gang.compute))
    }

    /// The true run time that it has left at speed 1, up to its time limit. It is infinite for a replica.
    pub fn duration_s(&self) -> f64 {
        seconds(self.work.min(self.time_limit))
    }

    /// Its time limit, which is infinite if it has none.
    pub fn time_limit_s(&self) -> f64 {
        seconds(self.time_limit)
    }

    /// When it joined, from the window's opening. It is negative in the warm-up.
    pub fn joined_s(&self) -> f64 {
        seconds(self.joined)
    }
}

pub(super) struct ShortestFirst;

impl QueueOrder for ShortestFirst {
    fn key(&self, job: &QueuedJob<'_>) -> f64 {
        job.duration_s()
    }
}

/// The keys of the jobs that wait. They are kept apart from the jobs, which other orders then need not carry.
pub(super) struct OrderKeys {
    order: Arc<dyn QueueOrder>,
    by_job: Vec<u64>,
}

impl OrderKeys {
    pub(super) fn new(order: Arc<dyn QueueOrder>) -> Self {
        Self { order, by_job: Vec::new() }
    }

    /// Finds and keeps the key of a job that joins the queue at `now`.
    #[inline(never)]
    pub(super) fn assign<T>(&mut self, input: &SimInput, id: JobId, job: &Job<T>, now: Micros) -> u64 {
        let job_class = &input.job_classes[job.job_class];
        let queued = QueuedJob { input, job_class, work: job.work, time_limit: job.time_limit, joined: now };
        self.by_job.resize(self.by_job.len().max(id + 1), 0);
        self.by_job[id] = sortable(self.order.key(&queued));
        self.by_job[id]
    }

    pub(super) fn of(&self, id: JobId) -> u64 {
        self.by_job[id]
    }
}

/// An integer that sorts as `key` does, with both zeros alike and NaN last.
fn sortable(key: f64) -> u64 {
    match key {
        _ if key.is_nan() => u64::MAX,
        _ if key < 0.0 => !key.to_bits(),
        _ => key.to_bits() | 1 << 63,
    }
}

#[cfg(test)]
mod tests {
    use super::sortable;

    #[test]
    fn keys_sort_as_their_numbers_do() {
        let rising = [f64::NEG_INFINITY, -2.0, -1e-300, 0.0, 1e-300, 2.0, f64::INFINITY, f64::NAN];
        assert!(rising.map(sortable).is_sorted_by(|a, b| a < b));
        assert_eq!(sortable(-0.0), sortable(0.0));
    }
}
