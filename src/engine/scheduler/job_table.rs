//! The jobs that exist, by id. Unlike a general slab it writes a job in place, and never moves one out.

use std::iter::{Enumerate, Filter};
use std::ops::{Index, IndexMut};
use std::slice::Iter;

use super::{Job, JobId, State};

pub(crate) struct JobTable<T> {
    slots: Vec<Job<T>>,
    /// The last to be retired is the first to be used again.
    retired: Vec<JobId>,
}

impl<T> JobTable<T> {
    pub(super) fn new() -> Self {
        Self { slots: Vec::new(), retired: Vec::new() }
    }

    /// Whether as many as `limit` exist.
    #[inline(always)]
    pub(crate) fn is_at(&self, limit: usize) -> bool {
        self.retired.is_empty() && self.slots.len() >= limit
    }

    /// Adds a job. No memory is set aside for more than `limit` of them.
    #[inline(always)]
    pub(crate) fn insert(&mut self, limit: usize, new: impl FnOnce() -> Job<T>) -> JobId {
        if let Some(id) = self.retired.pop() {
            self.slots[id] = new();
            return id;
        }
        std::hint::cold_path();
        let id = self.slots.len();
        if id == self.slots.capacity() {
            self.slots.reserve_exact(id.max(64).min(limit - id));
        }
        self.slots.push(new());
        id
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, id: JobId) {
        self.slots[id].state = State::Retired;
        self.retired.push(id);
    }

    pub(crate) fn iter(&self) -> <&Self as IntoIterator>::IntoIter {
        self.into_iter()
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = (JobId, &mut Job<T>)> {
        self.slots.iter_mut().enumerate().filter(|(_, job)| job.state != State::Retired)
    }
}

impl<'a, T> IntoIterator for &'a JobTable<T> {
    type Item = (JobId, &'a Job<T>);
    type IntoIter = Filter<Enumerate<Iter<'a, Job<T>>>, fn(&Self::Item) -> bool>;

    fn into_iter(self) -> Self::IntoIter {
        self.slots.iter().enumerate().filter(|(_, job)| job.state != State::Retired)
    }
}

impl<T> Index<JobId> for JobTable<T> {
    type Output = Job<T>;

    #[inline(always)]
    fn index(&self, id: JobId) -> &Job<T> {
        &self.slots[id]
    }
}

impl<T> IndexMut<JobId> for JobTable<T> {
    #[inline(always)]
    fn index_mut(&mut self, id: JobId) -> &mut Job<T> {
        &mut self.slots[id]
    }
}
