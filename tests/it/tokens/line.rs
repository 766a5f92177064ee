//! One queue and its callers, attempt by attempt, to hold the flow's timeouts, retries and conversations against.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rand::{RngExt, SeedableRng};
use rand_distr::Exp1;
use rand_xoshiro::SplitMix64;

/// Times are in seconds.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub(super) capacity_per_s: f64,
    pub(super) queue_timeout: f64,
    /// Of conversations. A request that stands alone is one of one step.
    pub(super) arrivals_per_s: f64,
    pub(super) steps: f64,
    pub(super) tool_time: f64,
    pub(super) timeout: f64,
    pub(super) retries: u32,
    pub(super) backoff: f64,
    pub(super) outage: (f64, f64),
    pub(super) window: (f64, f64),
}

#[derive(Debug, Default)]
pub(super) struct Counts {
    pub(super) served: f64,
    pub(super) failed: f64,
    pub(super) attempts: f64,
    pub(super) waited: f64,
}

impl Line {
    pub(super) fn run(self) -> Counts {
        let mut random = SplitMix64::seed_from_u64(1);
        let mut counts = Counts::default();
        let at = |time: f64, attempt: Option<u32>| Reverse(((time * 1e6) as u64, attempt));
        // An event with no attempt is a new conversation.
        let mut events = BinaryHeap::from([at(0.0, None)]);
        let mut free = 0.0_f64;
        while let Some(Reverse((time, attempt))) = events.pop().filter(|event| (event.0.0 as f64) < self.window.1 * 1e6)
        {
            let now = time as f64 / 1e6;
            if attempt.is_none() {
                events.push(at(now + random.sample::<f64, _>(Exp1) / self.arrivals_per_s, None));
            }
            let attempt = attempt.unwrap_or(0);
            let counted = f64::from(now >= self.window.0);
            let start = Some(free.max(now)).filter(|time| !(self.outage.0..self.outage.1).contains(time));
            let wait = start.unwrap_or(self.outage.1) - now;
            if wait <= self.queue_timeout {
                free = now + wait + 1.0 / self.capacity_per_s;
            }
            let patience = self.timeout.min(self.queue_timeout);
            counts.attempts += counted;
            counts.waited += counted * wait.min(patience);
            if wait <= patience {
                counts.served += counted;
                if random.random::<f64>() >= 1.0 / self.steps {
                    events.push(at(now + wait + self.tool_time * random.sample::<f64, _>(Exp1), Some(0)));
                }
            } else if attempt < self.retries {
                let pause = self.backoff * f64::from(1 << attempt) * random.random_range(0.75..1.0);
                events.push(at(now + patience + pause, Some(attempt + 1)));
            } else {
                counts.failed += counted;
            }
        }
        counts
    }
}
