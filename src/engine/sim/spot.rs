//! What a tenant has seen of spot.

use crate::engine::demand::SpotHistory;
use crate::units::{Micros, WEEK, hours};

/// How often one tenant's spot jobs have been evicted lately. Older experience counts for less.
#[derive(Clone, Copy)]
pub(super) struct SpotRecord {
    running: i64,
    job_hours: f64,
    evictions: f64,
    as_of: Micros,
}

impl SpotRecord {
    pub(super) fn new(now: Micros) -> Self {
        Self { running: 0, job_hours: 0.0, evictions: 0.0, as_of: now }
    }

    #[inline(never)]
    pub(super) fn note(&mut self, more_running: i64, is_eviction: bool, now: Micros) {
        let kept = libm::exp((self.as_of - now) as f64 / WEEK as f64);
        self.job_hours = self.job_hours * kept + self.running as f64 * hours(WEEK) * (1.0 - kept);
        self.evictions = self.evictions * kept + f64::from(is_eviction);
        (self.running, self.as_of) = (self.running + more_running, now);
    }

    pub(super) fn as_of(&mut self, now: Micros) -> SpotHistory {
        if self.evictions > 0.0 {
            self.note(0, false, now);
        }
        SpotHistory { evictions: self.evictions, job_hours: self.job_hours }
    }
}
