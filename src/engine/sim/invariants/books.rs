//! The checker's own account of what is held, and of what became of each job.

use std::cell::RefCell;

use super::floor::{Floor, Need, Place};
use crate::engine::fleet::each_card;
use crate::engine::scheduler::{Job, WaitCause};
use crate::engine::sim::job_state::JobState;
use crate::engine::sim::observer::{JobOutcome, JobRecord, Observer};
use crate::scenario::compiled::{PoolOption, SimInput, Work};
use crate::units::{Micros, Units, cards, hours};

/// A running job or replica.
pub(super) struct Held<'a> {
    pub(super) job_class: usize,
    pub(super) tenant: usize,
    pub(super) pool: usize,
    pub(super) need: &'a Need,
    pub(super) places: Vec<Place>,
    pub(super) started: Micros,
    /// When its time limit, or else its work, will end it.
    pub(super) latest_end: Micros,
}

#[derive(Clone, Default)]
pub(super) struct TenantBook {
    pub(super) holds: Units,
    /// In card-hours.
    pub(super) allocated: f64,
    pub(super) useful: f64,
    pub(super) waiting_h: [f64; WaitCause::COUNT],
    /// By [`JobOutcome`].
    pub(super) outcomes: [u64; 4],
    pub(super) attempts: u64,
    pub(super) started: u64,
    pub(super) never_started: u64,
    pub(super) total_wait_s: f64,
}

pub(super) struct Books<'a> {
    pub(super) input: &'a SimInput,
    /// By request, then pool.
    pub(super) needs: &'a [Vec<Option<Need>>],
    pub(super) floors: Vec<Floor<'a>>,
    pub(super) held: Vec<Held<'a>>,
    pub(super) tenants: Vec<TenantBook>,
    /// By request: the full length of its jobs.
    pub(super) asked_h: Vec<f64>,
    /// The instant that is being played. Unknown in the warm-up.
    pub(super) now: Option<Micros>,
}

impl<'a> Books<'a> {
    pub(super) fn need(&self, job_class: usize, pool: usize) -> &'a Need {
        self.needs[job_class][pool].as_ref().expect("work runs only in a pool that it may use")
    }

    fn start(&mut self, held: Held<'a>) {
        self.floors[held.pool].take(held.need, &held.places);
        self.tenants[held.tenant].holds += held.need.total()[0];
        assert!(self.tenants[held.tenant].holds <= self.input.tenants[held.tenant].quota, "a quota is exceeded");
        assert!(self.now.is_none_or(|now| now == held.started));
        self.held.push(held);
    }

    /// `end` is when a job would have ended, left alone.
    fn stop(&mut self, held: &Held<'a>, ready: Micros, end: Micros) {
        let is_same = |other: &Held<'_>| {
            std::ptr::eq(other.need, held.need)
                && (&other.places, other.started, other.latest_end) == (&held.places, held.started, held.latest_end)
        };
        self.held.swap_remove(self.held.iter().position(is_same).expect("only running work stops"));
        self.floors[held.pool].give(held.need, &held.places);
        let input = self.input;
        let book = &mut self.tenants[held.tenant];
        book.holds -= held.need.total()[0];
        let Some(now) = self.now else { return };
        assert!(now <= end, "a job outran its work or its time limit");
        let owner = &input.tenants[held.tenant];
        let is_lost = matches!(owner.work, Work::Jobs(_)) && now < end.min(input.horizon);
        let since = |time: Micros| cards(held.need.total()[0]) * hours((now - time.max(0)).max(0));
        book.allocated += since(held.started);
        book.useful += if is_lost { 0.0 } else { since(ready) };
        if is_lost && input.pools[held.pool].outages.is_none() {
            let own = &input.job_classes[held.job_class];
            let mut others = input.job_classes.iter().filter(|job_class| job_class.tenant != held.tenant);
            let may_evict = others.any(|job_class| {
                input.tenants[job_class.tenant].guaranteed > 0 || (own.preemptible && job_class.priority > own.priority)
            });
            assert!(may_evict, "{} was evicted by nobody with the right", owner.name);
            let grace = input.scheduler.min_run_time.0 + input.scheduler.preemption_notice.0;
            assert!(now - held.started >= grace, "{} was evicted too soon", owner.name);
        }
    }
}

impl Observer for &RefCell<Books<'_>> {
    fn holds(&mut self, job: &Job<JobState>, option: &PoolOption, holds: bool) {
        let mut books = self.borrow_mut();
        let places = job.allocations.iter().flat_map(|allocation| {
            each_card(allocation.cards).map(|card| (allocation.node as usize, card, allocation.position))
        });
        let tenant = books.input.job_classes[job.job_class].tenant;
        let ready = job.payload.ready;
        let (length, limit) = match books.input.tenants[tenant].work {
            Work::Jobs(ref jobs) => ((job.work as f64 / option.speed).round() as Micros, jobs.time_limit),
            Work::Service(_) => (job.work, job.time_limit),
        };
        let held = Held {
            job_class: job.job_class,
            tenant,
            pool: option.pool,
            need: books.need(job.job_class, option.pool),
            places: places.collect(),
            started: job.started,
            latest_end: ready + if limit < crate::units::FOREVER { limit } else { length },
        };
        if holds { books.start(held) } else { books.stop(&held, ready, ready + length.min(limit)) }
    }

    fn job_ended(&mut self, job: &JobRecord<'_>) {
        let mut books = self.borrow_mut();
        let input = books.input;
        let is_its = |job_class: &crate::scenario::compiled::JobClass| {
            (input.tenants[job_class.tenant].name.as_str(), job_class.profile.as_str(), job_class.count)
                == (job.tenant, job.profile, job.count)
        };
        let job_class = input.job_classes.iter().position(is_its).unwrap();
        let tenant = input.job_classes[job_class].tenant;
        let Work::Jobs(terms) = &input.tenants[tenant].work else { panic!("a replica is no job") };
        books.asked_h[job_class] += (job.duration_s / 3600.0).min(hours(terms.time_limit));
        assert!((1..=terms.retries + 1).contains(&job.attempts), "{job:?}");
        match job.outcome {
            JobOutcome::GaveUp => assert!(job.start_s.is_none() && job.attempts == terms.retries + 1, "{job:?}"),
            JobOutcome::Completed | JobOutcome::TimedOut => assert!(job.start_s.is_some(), "{job:?}"),
            JobOutcome::Unfinished => assert!(job.end_s.is_none(), "{job:?}"),
        }
        let book = &mut books.tenants[tenant];
        book.outcomes[job.outcome as usize] += 1;
        book.attempts += u64::from(job.attempts);
        if let Some(wait_s) = job.start_s.map(|start_s| start_s - job.submit_s) {
            let longest_s = terms.patience_s.mean() + 1e-6;
            assert!(wait_s >= 0.0 && (job.attempts > 1 || wait_s <= longest_s), "{job:?}");
            (book.started, book.total_wait_s) = (book.started + 1, book.total_wait_s + wait_s);
        } else if job.outcome == JobOutcome::Unfinished {
            assert!(
                input.settling.is_unlimited(terms.mean_time_to_give_up()),
                "an impatient job was not followed: {job:?}"
            );
            book.never_started += 1;
            // The time to which it was followed is added once the run has ended.
            book.total_wait_s -= job.submit_s;
        }
    }
}
