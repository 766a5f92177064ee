//! A tenant's jobs, drawn or replayed, in order of arrival.

use std::collections::BTreeMap;

use rand::{Rng, RngExt, SeedableRng};

use super::arrivals::{Arrivals, Intensity};
use super::in_progress::{handed_over, work_done_in};
use super::renewals::Renewals;
use super::rows::ReplayCursor;
use super::{DemandDraw, Random};
use crate::import::JobRow;
use crate::scenario::compiled::{Customer, JobSize, JobSource, Jobs, SimInput};
use crate::units::{Distribution, FOREVER, Micros, micros};

/// The most jobs that one arrival brings.
const MAX_FAN_OUT: f64 = 1e7;

#[derive(Clone)]
pub(crate) struct NewJob {
    pub(crate) job_class: usize,
    pub(crate) customer: usize,
    /// How long it was put off, for a lower bill.
    pub(crate) delay: Micros,
    /// The least volume at which its tenant has this job.
    pub(crate) least_volume: f64,
    /// The job's run time at speed 1.
    pub(crate) work: Micros,
    pub(crate) time_limit: Micros,
    /// For what it draws later: patience and backoff.
    pub(crate) random: Random,
}

/// What is drawn for a job apart from its size and its patience.
#[derive(Clone, Copy)]
pub(super) enum Trait {
    Interruptibility = 1,
    Flexibility,
    Customer,
    Turn,
    Taste,
}

impl NewJob {
    /// A draw from 0 to 1, for its turn among jobs that arrive at the same instant.
    pub(crate) fn head_start(&self) -> f64 {
        self.draws_for(Trait::Turn).random()
    }

    pub(super) fn draws_for(&self, drawn: Trait) -> Random {
        aside(&self.random, drawn)
    }
}

/// A generator for one trait, which leaves the draws of `random` as they would be without it.
fn aside(random: &Random, drawn: Trait) -> Random {
    Random::seed_from_u64(!random.clone().next_u64() ^ (drawn as u64) << 56)
}

/// Draws a number of jobs that come together.
fn whole_count(count: &Distribution, random: &mut Random) -> u32 {
    (count.sample(random) + 0.5).clamp(1.0, MAX_FAN_OUT) as u32
}

/// The least volume at which a row has this copy, counted from 1, if it has `demand_factor` copies at a volume of 1.
pub(super) fn least_volume_of_copy(copy: u32, rounding: f64, demand_factor: f64) -> f64 {
    (f64::from(copy) - rounding) / demand_factor * (1.0 - 1e-12)
}

/// The place among `customers` of the one that an arrival belongs to: the `named` one, or else one drawn by size.
#[inline]
pub(super) fn customer_of(customers: &[Customer], named: Option<usize>, random: &Random) -> usize {
    named.unwrap_or_else(|| {
        let place: f64 = aside(random, Trait::Customer).random();
        customers.partition_point(|customer| customer.share_before <= place) - 1
    })
}

/// Jobs as they fall due, and again as they are submitted if they were put off.
pub(crate) struct JobStream<'a> {
    due: DueJobs<'a>,
    /// By the time of their submission, and then by when they fell due.
    put_off: BTreeMap<(Micros, u64), NewJob>,
    /// The first of those times, or [`FOREVER`].
    next_put_off: Micros,
    count: u64,
}

impl<'a> JobStream<'a> {
    pub(crate) fn new(input: &'a SimInput, tenant: usize, jobs: &'a Jobs, draw: DemandDraw) -> Self {
        let due = DueJobs::new(input, tenant, jobs, draw);
        let mut stream = Self { due, put_off: BTreeMap::new(), next_put_off: FOREVER, count: 0 };
        let (time, running) = handed_over(input, tenant, draw);
        running.into_iter().for_each(|job| stream.put_off(job, time));
        stream
    }

    #[inline]
    pub(crate) fn terms(&self) -> &'a Jobs {
        self.due.jobs
    }

    /// When the next job arrives: [`FOREVER`] if there is none.
    #[inline]
    pub(crate) fn next_time(&self) -> Micros {
        self.due.time.min(self.next_put_off)
    }

    #[inline(always)]
    pub(crate) fn take(&mut self) -> NewJob {
        if self.due.time < self.next_put_off {
            return self.due.take();
        }
        // Taken apart, so that neither kind of job has to pass through memory.
        let NewJob { job_class, customer, delay, least_volume, work, time_limit, random } = self.take_put_off();
        NewJob { job_class, customer, delay, least_volume, work, time_limit, random }
    }

    #[inline(never)]
    fn take_put_off(&mut self) -> NewJob {
        let (_, job) = self.put_off.pop_first().expect("a job is due");
        self.next_put_off = self.put_off.first_key_value().map_or(FOREVER, |((time, _), _)| *time);
        job
    }

    /// Takes back a job, to give it again at `time`.
    pub(crate) fn put_off(&mut self, job: NewJob, time: Micros) {
        self.count += 1;
        self.put_off.insert((time, self.count), job);
        self.next_put_off = self.next_put_off.min(time);
    }
}

/// Jobs as they fall due.
struct DueJobs<'a> {
    input: &'a SimInput,
    /// The time of the tenant's handover, or else the earliest of all times.
    handover: Micros,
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
    /// How many copies of the present row there are in all.
    copies: u32,
    max_volume: f64,
}

#[allow(clippy::large_enum_variant, reason = "there is one for each tenant, and it is read at every arrival")]
enum Feed<'a> {
    Drawn {
        arrivals: ArrivalProcess<'a>,
        fan_out: &'a Distribution,
        pick: &'a Distribution,
        sizes: &'a [JobSize],
        /// The size of the last job, and how many copies of it are still to come.
        like_jobs: (usize, u32),
    },
    ReplayCursor {
        rows: ReplayCursor<'a>,
        /// The present one.
        row: &'a JobRow,
        /// From 0 to 1. It is added to the present row's copies before they are rounded down.
        rounding: f64,
    },
}

#[allow(clippy::large_enum_variant, reason = "there is one for each tenant, and it is read at every arrival")]
enum ArrivalProcess<'a> {
    Poisson(Arrivals<'a>),
    Renewal(Box<Renewals<'a>>),
}

impl ArrivalProcess<'_> {
    #[inline(always)]
    fn next(&mut self) -> (Micros, Random) {
        match self {
            Self::Poisson(arrivals) => arrivals.next(),
            Self::Renewal(renewals) => renewals.next(),
        }
    }

    /// See [`Arrivals::height`]. Only a tenant with Poisson arrivals may answer prices.
    #[inline(always)]
    fn height(&self) -> f64 {
        if let Self::Poisson(arrivals) = self { arrivals.height() } else { 0.0 }
    }
}

impl<'a> DueJobs<'a> {
    fn new(input: &'a SimInput, tenant: usize, jobs: &'a Jobs, draw: DemandDraw) -> Self {
        let DemandDraw { stream, factor: demand_factor, max_volume, span, .. } = draw;
        let pattern = &input.tenants[tenant].pattern;
        let feed = match &jobs.source {
            JobSource::Drawn { per_hour, gaps, fan_out, pick, sizes, .. } => {
                let per_hour = per_hour * demand_factor * max_volume;
                let intensity = Intensity::new(pattern, draw);
                let arrivals = if let Some(gaps) = gaps {
                    ArrivalProcess::Renewal(Box::new(Renewals::new(per_hour, &gaps.lengths, intensity, stream, span)))
                } else {
                    let arrivals = Arrivals::new(per_hour, Some(intensity), stream, span);
                    let answers_price = input.price_answer_of(tenant).is_some();
                    ArrivalProcess::Poisson(if answers_price { arrivals.with_heights() } else { arrivals })
                };
                Feed::Drawn { arrivals, fan_out, pick, sizes, like_jobs: (0, 0) }
            }
            JobSource::Trace(replay) => Feed::ReplayCursor {
                rows: ReplayCursor::new(replay, pattern, draw),
                row: &replay.trace.rows[0],
                rounding: 0.0,
            },
        };
        let customers = input.customers_of(tenant);
        let first_customer = input.tenants[tenant].terms.customers.start;
        let mut due = Self {
            input,
            handover: jobs.handover.as_ref().map_or(Micros::MIN, |handover| handover.time),
            jobs,
            customers,
            first_customer,
            customer: first_customer,
            feed,
            time: 0,
            random: stream.at(0),
            left: 0,
            copies: 0,
            max_volume,
        };
        due.advance();
        due
    }

    #[inline(always)]
    fn take(&mut self) -> NewJob {
        let mut random = Random::seed_from_u64(self.random.next_u64());
        self.left -= 1;
        let (job_class, mut work, time_limit, least_volume) = match &mut self.feed {
            Feed::Drawn { arrivals, pick, sizes, like_jobs: (index, copies_left), .. } => {
                if *copies_left > 0 {
                    *copies_left -= 1;
                } else {
                    *index = if sizes.len() == 1 { 0 } else { pick.sample(&mut random) as usize };
                    if let Some(copies) = &sizes[*index].copies {
                        *copies_left = whole_count(copies, &mut random) - 1;
                        self.left += *copies_left;
                    }
                }
                let size = &sizes[*index];
                (size.job_class, micros(size.duration_s.sample(&mut random)), None, arrivals.height() * self.max_volume)
            }
            Feed::ReplayCursor { rows, row, rounding } => {
                let copy = self.copies - self.left;
                (
                    rows.replay.job_class(row),
                    row.duration,
                    row.time_limit,
                    least_volume_of_copy(copy, *rounding, rows.copies_each),
                )
            }
        };
        if self.time < self.handover {
            work = work.min(work_done_in(self.input, job_class, self.handover - self.time));
        }
        let customer = self.customer;
        if self.left == 0 {
            self.advance();
        }
        NewJob {
            job_class,
            customer,
            delay: 0,
            least_volume,
            work,
            time_limit: time_limit.unwrap_or(self.jobs.time_limit),
            random,
        }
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
                    _ => whole_count(fan_out, &mut self.random),
                };
            }
            Feed::ReplayCursor { rows, row, rounding } => {
                // Scale, drift and forecast error drop or repeat rows, so that each comes `copies_each` times on average.
                while let Some(next) = rows.next() {
                    (*row, self.time, self.random) = next;
                    *rounding = self.random.random::<f32>().into();
                    self.copies = (rows.copies_each * self.max_volume + *rounding) as u32;
                    self.left = self.copies;
                    if self.left > 0 {
                        return;
                    }
                }
                self.time = FOREVER;
            }
        }
    }
}
