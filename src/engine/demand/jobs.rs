//! A tenant's jobs, drawn or replayed, in order of arrival.

use std::collections::BTreeMap;

use rand::{Rng, RngExt, SeedableRng};

use super::arrivals::Arrivals;
use super::rows::ReplayCursor;
use super::{DemandDraw, Random};
use crate::import::JobRow;
use crate::scenario::compiled::{Customer, JobSize, JobSource, Jobs, SimInput};
use crate::scenario::tariff::Delay;
use crate::units::{Distribution, FOREVER, Micros, micros};

/// The most jobs that one arrival brings.
const MAX_FAN_OUT: f64 = 1e7;

pub(crate) struct NewJob {
    pub(crate) job_class: usize,
    pub(crate) customer: usize,
    /// How long it was put off, for a lower bill.
    pub(crate) delay: Micros,
    /// The job's run time at speed 1.
    pub(crate) work: Micros,
    pub(crate) time_limit: Micros,
    /// For what it draws later: patience and backoff.
    pub(crate) random: Random,
}

impl NewJob {
    /// A draw from 0 to 1, for its turn among jobs that arrive at the same instant.
    pub(crate) fn head_start(&self) -> f64 {
        aside(&self.random, 4).random()
    }
}

/// Whether the new job that has this generator is among the `share` of jobs that could bear eviction.
pub(crate) fn is_interruptible(random: &Random, share: f64) -> bool {
    aside(random, 1).random::<f64>() < share
}

/// A generator for one choice, which leaves the draws of `random` as they would be without it.
fn aside(random: &Random, choice: u64) -> Random {
    Random::seed_from_u64(!random.clone().next_u64() ^ choice << 56)
}

/// The place among `customers` of the one that an arrival belongs to: the `named` one, or else one drawn by size.
#[inline]
pub(super) fn customer_of(customers: &[Customer], named: Option<usize>, random: &Random) -> usize {
    named.unwrap_or_else(|| {
        let place: f64 = aside(random, 3).random();
        customers.partition_point(|customer| customer.share_before <= place) - 1
    })
}

/// Jobs as they are submitted.
pub(crate) struct JobStream<'a> {
    input: &'a SimInput,
    due: DueJobs<'a>,
    delay: Option<&'a Delay>,
    /// Where jobs may be put off: those that are due by the next submission, by their own and then by arrival.
    chosen: BTreeMap<(Micros, u64), NewJob>,
    count: u64,
}

impl<'a> JobStream<'a> {
    pub(crate) fn new(input: &'a SimInput, tenant: usize, jobs: &'a Jobs, draw: DemandDraw) -> Self {
        let due = DueJobs::new(input, tenant, jobs, draw);
        let delay = input.tenants[tenant].terms.delay.as_ref();
        let mut stream = Self { input, due, delay, chosen: BTreeMap::new(), count: 0 };
        stream.choose_times();
        stream
    }

    #[inline]
    pub(crate) fn terms(&self) -> &'a Jobs {
        self.due.jobs
    }

    /// When the next job arrives: [`FOREVER`] if there is none.
    #[inline]
    pub(crate) fn next_time(&self) -> Micros {
        self.chosen.first_key_value().map_or(self.due.time, |((time, _), _)| *time)
    }

    #[inline(always)]
    pub(crate) fn take(&mut self) -> NewJob {
        if self.delay.is_none() {
            return self.due.take();
        }
        // Taken apart, so that neither kind of job has to pass through memory.
        let NewJob { job_class, customer, delay, work, time_limit, random } = self.take_chosen();
        NewJob { job_class, customer, delay, work, time_limit, random }
    }

    #[inline(never)]
    fn take_chosen(&mut self) -> NewJob {
        let (_, job) = self.chosen.pop_first().expect("a job is due");
        self.choose_times();
        job
    }

    fn choose_times(&mut self) {
        let Some(delay) = self.delay else { return };
        while self.due.time < self.chosen.first_key_value().map_or(FOREVER, |((time, _), _)| *time) {
            let due = self.due.time;
            let mut job = self.due.take();
            let mut random = aside(&job.random, 2);
            if random.random::<f64>() < delay.share {
                let option = self.input.job_classes[job.job_class].pool_options.first();
                let length = option.map_or(job.work, |option| option.length(job.work)).min(job.time_limit);
                job.delay = delay.best_time(due, length, delay.cost_per_hour.sample(&mut random)) - due;
            }
            self.count += 1;
            self.chosen.insert((due + job.delay, self.count), job);
        }
    }
}

/// Jobs as they fall due.
struct DueJobs<'a> {
    jobs: &'a Jobs,
    customers: &'a [Customer],
    first_customer: usize,
    /// The customer of the present arrival.
    customer: usize,
    feed: Feed<'a>,
    /// The present arrival: when it comes, its generator, and the jobs left in it.
    time: Micros,
    random: Random,
    left: u32,
}

enum Feed<'a> {
    Drawn {
        arrivals: Arrivals<'a>,
        fan_out: &'a Distribution,
        pick: &'a Distribution,
        sizes: &'a [JobSize],
    },
    ReplayCursor {
        rows: ReplayCursor<'a>,
        /// The present one.
        row: &'a JobRow,
        demand_factor: f64,
    },
}

impl<'a> DueJobs<'a> {
    fn new(input: &'a SimInput, tenant: usize, jobs: &'a Jobs, draw: DemandDraw) -> Self {
        let DemandDraw { stream, factor: demand_factor, span } = draw;
        let pattern = &input.tenants[tenant].pattern;
        let feed = match &jobs.source {
            JobSource::Poisson { per_hour, fan_out, pick, sizes, .. } => {
                let arrivals = Arrivals::new(per_hour * demand_factor, Some(pattern), stream, span);
                Feed::Drawn { arrivals, fan_out, pick, sizes }
            }
            JobSource::Trace(replay) => {
                let demand_factor = demand_factor * pattern.volume * replay.scale;
                Feed::ReplayCursor {
                    rows: ReplayCursor::new(replay, stream, span),
                    row: &replay.trace.rows[0],
                    demand_factor,
                }
            }
        };
        let customers = input.customers_of(tenant);
        let first_customer = input.tenants[tenant].terms.customers.start;
        let mut due = Self {
            jobs,
            customers,
            first_customer,
            customer: first_customer,
            feed,
            time: 0,
            random: stream.at(0),
            left: 0,
        };
        due.advance();
        due
    }

    #[inline(always)]
    fn take(&mut self) -> NewJob {
        let mut random = Random::seed_from_u64(self.random.next_u64());
        self.left -= 1;
        let (job_class, work, time_limit) = match &self.feed {
            Feed::Drawn { pick, sizes, .. } => {
                let size = if let [only] = sizes { only } else { &sizes[pick.sample(&mut random) as usize] };
                (size.job_class, micros(size.duration_s.sample(&mut random)), None)
            }
            Feed::ReplayCursor { rows, row, .. } => (rows.replay.job_class(row), row.duration, row.time_limit),
        };
        let customer = self.customer;
        if self.left == 0 {
            self.advance();
        }
        NewJob { job_class, customer, delay: 0, work, time_limit: time_limit.unwrap_or(self.jobs.time_limit), random }
    }

    #[inline(always)]
    fn advance(&mut self) {
        self.draw_arrival();
        if self.customers.len() > 1 {
            let named = match &self.feed {
                Feed::ReplayCursor { rows, row, .. } => rows.replay.seat(row),
                Feed::Drawn { .. } => None,
            };
            self.customer = self.first_customer + customer_of(self.customers, named, &self.random);
        }
    }

    #[inline(always)]
    fn draw_arrival(&mut self) {
        match &mut self.feed {
            Feed::Drawn { arrivals, fan_out, .. } => {
                (self.time, self.random) = arrivals.next();
                self.left = match fan_out {
                    Distribution::Fixed(1.0) => 1,
                    _ => (fan_out.sample(&mut self.random) + 0.5).clamp(1.0, MAX_FAN_OUT) as u32,
                };
            }
            Feed::ReplayCursor { rows, row, demand_factor } => {
                // Scale and forecast error drop or repeat rows, so that each comes `demand_factor` times on average.
                while let Some(next) = rows.next() {
                    (*row, self.time, self.random) = next;
                    self.left = (*demand_factor + self.random.random::<f32>() as f64) as u32;
                    if self.left > 0 {
                        return;
                    }
                }
                self.time = FOREVER;
            }
        }
    }
}
