//! The jobs that are already running as a replication begins.
//!
//! These jobs are what a fleet with no limit would hold in the long run. So a tail of jobs that last for years needs no
//! warm-up of years.

use rand::{Rng, RngExt, SeedableRng};
use rand_distr::Exp1;

use super::jobs::{NewJob, customer_of, least_volume_of_copy};
use super::resampling::Resampler;
use super::walk::Walk;
use super::{DemandDraw, Random};
use crate::scenario::compiled::{Blocks, JobSize, JobSource, Jobs, Replay, SimInput};
use crate::units::{DAY, FOREVER, HOUR, Micros, SECOND, YEAR, micros};

struct InProgress<'a> {
    input: &'a SimInput,
    tenant: usize,
    jobs: &'a Jobs,
    /// When the replication begins.
    start: Micros,
    demand_factor: f64,
    max_volume: f64,
}

/// In no order, each with the work that it has left at the start. A trace that is played once has none, since its
/// warm-up replays them. Nor has a run with no warm-up, which opens on an empty fleet.
pub(crate) fn jobs_in_progress(input: &SimInput, tenant: usize, demand: DemandDraw) -> Vec<NewJob> {
    let Some(draw) = InProgress::new(input, tenant, demand) else { return Vec::new() };
    let mut running: Vec<NewJob> = match &draw.jobs.source {
        JobSource::Drawn { per_hour, mean_fan_out, sizes, .. } => {
            let stream = demand.stream.named("in progress");
            let walk = Walk::new(&input.tenants[tenant].pattern, demand);
            let walked = walk.map_or(1.0, |mut walk| walk.factor(draw.start.div_euclid(DAY)));
            let jobs_per_s = per_hour * mean_fan_out * walked / 3600.0;
            let each = sizes.iter().zip(0..).map(|(size, index)| draw.of_size(size, jobs_per_s, stream.at(index)));
            each.flatten().collect()
        }
        JobSource::Trace(replay) => {
            replay.blocks.as_ref().map_or_else(Vec::new, |blocks| draw.of_rows(replay, blocks, demand))
        }
    };
    running.sort_by_cached_key(|job| job.random.clone().next_u64());
    running
}

/// The jobs that the tenant's record shows to be running as it ends, and the time at which to submit them.
pub(super) fn handed_over(input: &SimInput, tenant: usize, demand: DemandDraw) -> (Micros, Vec<NewJob>) {
    let draw = InProgress::new(input, tenant, demand);
    let Some((draw, handover)) = draw.as_ref().and_then(|draw| Some((draw, draw.jobs.handover.as_ref()?))) else {
        return (0, Vec::new());
    };
    let time = handover.time.max(draw.start);
    let scale = if let JobSource::Trace(replay) = &draw.jobs.source { replay.scale } else { 1.0 };
    let copies_each = draw.demand_factor * input.tenants[tenant].pattern.scale * scale;
    let stream = demand.stream.named("handover");
    let mut running = Vec::new();
    for (job, index) in handover.jobs.iter().zip(0..) {
        let work = job.work_left - work_done_in(input, job.job_class, time - handover.time);
        if work > 0 {
            running.extend(draw.copies(job.job_class, work, job.seat, copies_each, &mut stream.at(index)));
        }
    }
    (time, running)
}

/// The work that a job does in `length`, in its first pool.
#[inline(never)]
pub(super) fn work_done_in(input: &SimInput, job_class: usize, length: Micros) -> Micros {
    (length as f64 * input.job_classes[job_class].pool_options.first().map_or(1.0, |option| option.speed)) as Micros
}

/// A generator for each of a Poisson number of candidates, with the least share of `mean` at which it would be drawn. A
/// higher mean keeps every candidate of a lower one.
fn candidates(mean: f64, mut random: Random) -> impl Iterator<Item = (Random, f64)> {
    let mut level = 0.0;
    std::iter::from_fn(move || {
        level += random.sample::<f64, _>(Exp1);
        (level < mean).then(|| (Random::seed_from_u64(random.next_u64()), level / mean))
    })
}

impl<'a> InProgress<'a> {
    /// Nothing for a service, or for a run that opens on an empty fleet.
    fn new(input: &'a SimInput, tenant: usize, demand: DemandDraw) -> Option<Self> {
        let DemandDraw { factor, max_volume, span: (start, _), .. } = demand;
        let jobs = input.tenants[tenant].jobs().filter(|_| start < 0)?;
        Some(Self {
            input,
            tenant,
            jobs,
            start,
            max_volume,
            demand_factor: factor.min(input.max_factor_in_progress(tenant)),
        })
    }

    /// What a job that `arrived` then keeps of its `work`, since the record's own jobs take over from it. Nothing, if they
    /// have done so already.
    fn work_kept(&self, job_class: usize, arrived: Micros, work: Micros) -> Option<Micros> {
        let Some(handover) = self.jobs.handover.as_ref().filter(|handover| arrived < handover.time) else {
            return Some(work);
        };
        (handover.time > self.start).then(|| work.min(work_done_in(self.input, job_class, handover.time - self.start)))
    }

    /// Candidates come at the tenant's peak rate, and each is kept in proportion to the rate when it arrived.
    fn of_size(&self, size: &JobSize, jobs_per_s: f64, random: Random) -> Vec<NewJob> {
        let Some(option) = self.input.job_classes[size.job_class].pool_options.first() else { return Vec::new() };
        let pattern = &self.input.tenants[self.tenant].pattern;
        let peak = pattern.peak_before(self.start.div_euclid(HOUR));
        let limit_s =
            if self.jobs.time_limit < FOREVER { self.jobs.time_limit as f64 / SECOND as f64 } else { f64::INFINITY };
        let max_work_s = limit_s * option.speed;
        let mean_work_s = size.duration_s.mean();
        let candidates_per_s = self.demand_factor * self.max_volume * jobs_per_s * size.probability * peak;
        let kept = |(mut random, height): (Random, f64)| {
            // Both ways give the same law. The one with fewer candidates is taken.
            let (work_s, done_s) = if mean_work_s <= max_work_s {
                let work_s = size.duration_s.sample_by_length(&mut random).min(f64::MAX);
                (work_s, work_s * random.random::<f64>())
            } else {
                (size.duration_s.sample(&mut random), max_work_s * random.random::<f64>())
            };
            let left_s = work_s.min(max_work_s) - done_s;
            let arrived = self.start - micros(done_s / option.speed).min(100 * YEAR);
            let is_running =
                left_s > 0.0 && random.random::<f64>() * peak < pattern.as_written(arrived.div_euclid(HOUR));
            let work = self.work_kept(size.job_class, arrived, micros(left_s)).filter(|_| is_running)?;
            Some(self.job(size.job_class, work, None, height * self.max_volume, random))
        };
        candidates(candidates_per_s * mean_work_s.min(max_work_s) / option.speed, random).filter_map(kept).collect()
    }

    /// The rows of the blocks that fill the time before the start, as far as they still run.
    fn of_rows(&self, replay: &Replay, blocks: &Blocks, demand: DemandDraw) -> Vec<NewJob> {
        let pattern = &self.input.tenants[self.tenant].pattern;
        let mut resampler = Resampler::new(blocks, pattern, demand);
        let row_draws = demand.stream.named("in progress");
        let mut running = Vec::new();
        for slot in blocks.slot_at(self.start - replay.max_length().min(100 * YEAR))..=blocks.slot_at(self.start) {
            let first_day = resampler.day_at(blocks.span(slot).start);
            let copies_each = self.demand_factor * pattern.scale * replay.scale * first_day.factor;
            let mut random = row_draws.at(slot);
            let rows = replay.longest_first(blocks, (slot - first_day.moved / blocks.length) as usize);
            for (row, length) in rows.take_while(|&(_, length)| blocks.span(slot).end + length > self.start) {
                let job_class = replay.job_class(row);
                let arrived = row.submit + replay.offset + first_day.moved;
                let age = self.start - arrived;
                let option =
                    self.input.job_classes[job_class].pool_options.first().filter(|_| (1..length).contains(&age));
                let work = option.map(|option| ((length - age) as f64 * option.speed) as Micros);
                let Some(work) = work.and_then(|work| self.work_kept(job_class, arrived, work)) else { continue };
                let copies = self.copies(job_class, work, replay.seat(row), copies_each, &mut random);
                running
                    .extend(copies.map(|job| NewJob { time_limit: row.time_limit.unwrap_or(job.time_limit), ..job }));
            }
        }
        running
    }

    /// The jobs that one recorded job stands for, which are `copies_each` on average at a volume of 1.
    fn copies(
        &self,
        job_class: usize,
        work: Micros,
        seat: Option<usize>,
        copies_each: f64,
        random: &mut Random,
    ) -> impl Iterator<Item = NewJob> {
        let rounding: f64 = random.random();
        (1..=(copies_each * self.max_volume + rounding) as u32).map(move |copy| {
            let least_volume = least_volume_of_copy(copy, rounding, copies_each);
            self.job(job_class, work, seat, least_volume, Random::seed_from_u64(random.next_u64()))
        })
    }

    fn job(&self, job_class: usize, work: Micros, seat: Option<usize>, least_volume: f64, random: Random) -> NewJob {
        let first_customer = self.input.tenants[self.tenant].terms.customers.start;
        let customer = first_customer + customer_of(self.input.customers_of(self.tenant), seat, &random);
        NewJob { job_class, customer, delay: 0, least_volume, work, time_limit: self.jobs.time_limit, random }
    }
}
