//! What became of one tenant's jobs.

use hdrhistogram::Histogram;

use super::ledger::TenantUse;
use super::settling::QueueWatch;
use crate::units::{Micros, Percentile, SECOND};

const MILLISECOND: Micros = 1000;

/// One tenant's counts, and the distribution of its waits.
pub(super) struct Tally {
    pub(super) used: TenantUse,
    pub(super) queue: QueueWatch,
    /// The window's jobs that waited as it closed, and have since neither started nor given up.
    pub(super) followed_jobs: u64,
    total_wait: i128,
    longest_wait: Micros,
    /// Without the jobs that did not wait, which are usually most.
    waits_ms: Histogram<u64>,
}

impl Tally {
    pub(super) fn new() -> Self {
        let waits_ms = Histogram::new(3).expect("three significant figures are allowed");
        Self {
            used: TenantUse::default(),
            queue: QueueWatch::default(),
            followed_jobs: 0,
            total_wait: 0,
            longest_wait: 0,
            waits_ms,
        }
    }

    /// For a job that waited at all.
    #[inline(never)]
    pub(super) fn note_wait(&mut self, wait: Micros) {
        self.total_wait += i128::from(wait);
        self.longest_wait = self.longest_wait.max(wait);
        self.waits_ms += ((wait + MILLISECOND / 2) / MILLISECOND) as u64;
    }

    /// Writes into `used` what became of the window's jobs, and how long they waited.
    pub(super) fn add_outcomes_to(&self, used: &mut TenantUse, percentiles: &[Percentile]) {
        used.jobs = self.used.jobs;
        used.total_wait_s = self.total_wait as f64 / SECOND as f64;
        used.p99_wait_s = self.wait_s_at(Percentile::P99);
        used.percentile_waits_s = percentiles.iter().map(|&percentile| self.wait_s_at(percentile)).collect();
    }

    fn wait_s_at(&self, percentile: Percentile) -> f64 {
        // Counted from the longest, the percentile is the wait after this many.
        let longer = percentile.count_above(self.used.jobs.with_a_wait());
        let waited = self.waits_ms.len();
        let wait_ms = match waited.saturating_sub(longer) {
            0 => 0,
            rank => {
                self.waits_ms.median_equivalent(self.waits_ms.value_at_quantile((rank as f64 - 0.5) / waited as f64))
            }
        };
        (wait_ms as Micros * MILLISECOND).min(self.longest_wait) as f64 / SECOND as f64
    }
}
