//! Finds a warm-up after which a replication's queues no longer show that they began empty.
//!
//! A queue *renews* when it empties, when it comes back to the length that it had halfway through the warm-up, or when
//! a job gives up. It has settled if it goes only a short time between renewals, compared with the warm-up. If it has
//! not, the replication begins again from further back. Each hour has its own random numbers, so the window meets the
//! same demand whatever the warm-up.

use super::conditions::Conditions;
use super::events::{Event, EventKind};
use super::{Cancellation, Sim};
use crate::engine::scheduler::Policies;
use crate::error::Result;
use crate::scenario::compiled::{Jobs, PATIENCES_TO_SETTLE, SimInput, WEEKLY_BUSY_SPELL};
use crate::units::{DAY, HOUR, Micros};

/// In the second half of the warm-up, a queue must renew this many times as fast as the warm-up passes. A queue that
/// only wanders, with no level to return to, does so by chance in about one try of twenty.
const RENEWALS_IN_WARMUP: i64 = 8;
/// The window is watched too, for up to this many warm-ups, since a short warm-up can look calm by chance.
const WARMUPS_WATCHED: i64 = 16;
/// The next try is this many times the longest time that a queue went without renewing.
const STRETCHES_IN_NEXT_TRY: i64 = 10;

/// Where more is asked than the cards can do, a backlog that has stood this long is taken not to clear.
const OVERLOADED_BUSY_SPELL: Micros = 3 * DAY;

/// One tenant's jobs that have tried to start and have neither started nor given up.
#[derive(Default)]
pub(super) struct QueueWatch {
    waiting: u64,
    ever_joined: u64,
    waiting_halfway: u64,
    watched_from: Micros,
    last_empty: Micros,
    renewed: Micros,
    longest_stretch: Micros,
    has_given_up: bool,
}

impl QueueWatch {
    pub(super) fn join(&mut self, now: Micros) {
        if self.waiting == 0 {
            self.renewed = now;
            self.last_empty = now;
        }
        self.waiting += 1;
        self.ever_joined += 1;
        if self.waiting == self.waiting_halfway {
            self.renew(now);
        }
    }

    #[inline(never)]
    pub(super) fn leave(&mut self, gives_up: bool, now: Micros) {
        self.waiting -= 1;
        self.has_given_up |= gives_up;
        if gives_up || self.waiting == 0 || self.waiting == self.waiting_halfway {
            self.renew(now);
        }
    }

    fn renew(&mut self, now: Micros) {
        self.longest_stretch = self.longest_stretch.max(now - self.renewed);
        self.renewed = now;
    }

    fn begin_watching(&mut self, now: Micros) {
        *self = Self {
            waiting_halfway: self.waiting,
            watched_from: now,
            renewed: now,
            longest_stretch: 0,
            has_given_up: false,
            ..*self
        };
    }

    fn longest_stretch(&self, now: Micros) -> Micros {
        self.longest_stretch.max(if self.waiting > 0 { now - self.renewed } else { 0 })
    }

    /// Whether it has not been empty for `spell`, nor for half of the time that it has been watched.
    fn has_stood(&self, spell: Micros, now: Micros) -> bool {
        self.waiting > 0 && now - self.last_empty >= spell.max((now - self.watched_from) / 2)
    }

    /// Whether it is longer than chance would make it, by three standard deviations of a random walk.
    fn is_beyond_chance(&self, burstiness: f64) -> bool {
        self.waiting as f64 > 3.0 * ((1.0 + burstiness) * self.ever_joined as f64).sqrt()
    }
}

/// The backlog of a service's requests, in each half of the warm-up.
#[derive(Default)]
pub(super) struct BacklogWatch {
    earlier_peak_s: f64,
    peak_s: f64,
    has_cleared: bool,
}

impl BacklogWatch {
    pub(super) fn note(&mut self, backlog_s: f64) {
        self.peak_s = self.peak_s.max(backlog_s);
        self.has_cleared |= backlog_s == 0.0;
    }

    pub(super) fn begin_watching(&mut self) {
        *self = Self { earlier_peak_s: self.peak_s, ..Self::default() };
    }

    /// A backlog that grows steadily peaks twice as high in the second half.
    pub(super) fn is_rising(&self) -> bool {
        !self.has_cleared && self.peak_s > 1.1 * self.earlier_peak_s
    }
}

impl Conditions {
    /// Those of a replication, with the warm-up that it turns out to need.
    pub(super) fn settled(
        input: &SimInput,
        policies: &Policies,
        replication: u32,
        stop: &Cancellation,
    ) -> Result<Self> {
        let conditions = Self::of_replication(input, replication);
        if input.settling.extends_warmup {
            Ok(Sim::settled(input, policies, conditions, stop)?.conditions)
        } else {
            Ok(conditions)
        }
    }
}

impl<'a> Sim<'a> {
    /// The replication, run as far into its window as it takes to show that its warm-up was long enough.
    pub(super) fn settled(
        input: &'a SimInput,
        policies: &'a Policies,
        mut conditions: Conditions,
        stop: &Cancellation,
    ) -> Result<Self> {
        loop {
            let mut sim = Sim::open(input, policies, conditions.clone(), stop, None)?;
            if !input.settling.extends_warmup {
                return Ok(sim);
            }
            let warmup = conditions.warmup;
            conditions.warmup = sim.next_warmup(0, warmup / RENEWALS_IN_WARMUP);
            if conditions.warmup == warmup {
                let watched_to = input.horizon.min(WARMUPS_WATCHED * warmup);
                sim.run_to(Event::new(watched_to, EventKind::Finish, 0))?;
                conditions.warmup = sim.next_warmup(watched_to, warmup);
            }
            if conditions.warmup == warmup {
                return Ok(sim);
            }
        }
    }

    /// Runs from the start to the window's opening. Halfway there the queues begin to be watched, and at the `SimInput`'s own
    /// warm-up the faults that all variants share begin. Either may come first.
    pub(super) fn warm_up(&mut self) -> Result<()> {
        let start = self.now;
        let halfway = start / 2;
        let shared_from = -self.input.warmup;
        // Services take their first replicas before the jobs that are in progress are placed.
        self.run_until(Event::new(start, EventKind::Retry, 0))?;
        self.resume_jobs_in_progress()?;
        if halfway < shared_from {
            self.watch_queues_from(halfway)?;
        }
        if start < shared_from {
            self.run_to(Event::new(shared_from, EventKind::Resume, 0))?;
            self.now = shared_from;
            self.begin_shared_faults();
        }
        if halfway >= shared_from {
            self.watch_queues_from(halfway)?;
        }
        self.run_to(Event::new(0, EventKind::Finish, 0))
    }

    fn watch_queues_from(&mut self, halfway: Micros) -> Result<()> {
        self.run_to(Event::new(halfway, EventKind::Finish, 0))?;
        self.world.tallies.iter_mut().for_each(|tally| tally.queue.begin_watching(halfway));
        self.world.services.iter_mut().flatten().for_each(|service| service.begin_watching_backlog(halfway));
        Ok(())
    }

    /// The warm-up to try next: the present one if every queue has settled, or may not be waited for any longer.
    fn next_warmup(&mut self, now: Micros, max_stretch: Micros) -> Micros {
        let input = self.input;
        let warmup = self.conditions.warmup;
        // Where some jobs found no room at the start, those that did are not the mix that the long run would hold.
        let mut next = if self.was_full_at_start { warmup.max(input.settling.tail_warmup) } else { warmup };
        for (index, tenant) in input.tenants.iter().enumerate().filter(|(_, tenant)| !tenant.is_played_once()) {
            let patience = tenant.jobs().map_or(0, |jobs| jobs.mean_time_to_give_up());
            let needed = match tenant.jobs() {
                Some(_) => self.warmup_for_jobs(index, patience, now, max_stretch),
                // A backlog of requests is judged only as the window opens.
                None if now == 0 && self.world.service(tenant.terms.customers.start).has_rising_backlog(now) => {
                    4 * warmup
                }
                None => 0,
            };
            let max_warmup = input.settling.max_warmup(patience);
            if needed > warmup {
                // A queue from which jobs give up has reached its bound.
                let tally = &mut self.world.tallies[index];
                tally.used.has_growing_queue |= warmup >= max_warmup && !tally.queue.has_given_up;
                next = next.max((needed.max(2 * warmup) / HOUR * HOUR).min(max_warmup));
            }
        }
        next
    }

    /// The warm-up that one tenant's queue calls for, or zero if it calls for none.
    fn warmup_for_jobs(&self, tenant: usize, patience: Micros, now: Micros, max_stretch: Micros) -> Micros {
        let queue = &self.world.tallies[tenant].queue;
        let stretch = queue.longest_stretch(now);
        let for_stretch = if stretch > max_stretch { STRETCHES_IN_NEXT_TRY * stretch } else { 0 };
        match self.input.settling.is_unlimited(patience) {
            true if self.is_overloaded(tenant) || self.grows_without_end(tenant, now) => 0,
            false if queue.has_given_up => for_stretch.max(PATIENCES_TO_SETTLE * patience),
            _ => for_stretch,
        }
    }

    fn is_overloaded(&self, tenant: usize) -> bool {
        self.input.settling.is_overloaded(tenant, self.conditions.tenant_factors[tenant] * self.conditions.drift_factor)
    }

    /// Whether a tenant's queue has stood for longer than any busy spell explains, with no job giving up. A queue that
    /// is merely longer than it was says nothing, since the window may close at a busier hour than it opened.
    pub(super) fn grows_without_end(&self, tenant: usize, now: Micros) -> bool {
        let settling = &self.input.settling;
        let queue = &self.world.tallies[tenant].queue;
        let busy_spell = settling.longest_busy_spell.max(settling.queue_warmup(self.conditions.demand_factor) / 2);
        let is_beyond_chance = queue.is_beyond_chance(self.input.tenants[tenant].jobs().map_or(1.0, Jobs::burstiness));
        let has_stood = match (self.is_overloaded(tenant), settling.extends_warmup) {
            (true, _) => queue.has_stood(settling.longest_busy_spell.min(OVERLOADED_BUSY_SPELL), now),
            (false, true) => is_beyond_chance && queue.has_stood(busy_spell, now),
            // A warm-up of the user's own may be too short to show a longer spell.
            (false, false) => is_beyond_chance && queue.has_stood(busy_spell.min(WEEKLY_BUSY_SPELL), now),
        };
        has_stood && !queue.has_given_up
    }
}
