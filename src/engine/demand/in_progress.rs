//! The jobs that are already running as a replication begins.
//!
//! These jobs are what a fleet with no limit would hold in the long run. So a tail of jobs that last for years needs no
//! warm-up of years.

use rand::{Rng, RngExt, SeedableRng};
use rand_distr::Exp1;

use super::jobs::{NewJob, customer_of, least_volume_of_copy};
use super::{DemandDraw, Random, Stream};
use crate::scenario::compiled::{Blocks, JobSize, JobSource, Jobs, Replay, SimInput};
use crate::units::{FOREVER, HOUR, Micros, SECOND, YEAR, micros};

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
    let DemandDraw { stream: tenant_stream, factor, max_volume, span: (start, _) } = demand;
    let Some(jobs) = input.tenants[tenant].jobs().filter(|_| start < 0) else { return Vec::new() };
    let draw = InProgress {
        input,
        tenant,
        jobs,
        start,
        max_volume,
        demand_factor: factor.min(input.max_factor_in_progress(tenant)),
    };
    let stream = tenant_stream.named("in progress");
    let mut running: Vec<NewJob> = match &jobs.source {
        JobSource::Poisson { per_hour, mean_fan_out, sizes, .. } => {
            let jobs_per_s = per_hour * mean_fan_out / 3600.0;
            let each = sizes.iter().zip(0..).map(|(size, index)| draw.of_size(size, jobs_per_s, stream.at(index)));
            each.flatten().collect()
        }
        JobSource::Trace(replay) => {
            replay.blocks.as_ref().map_or_else(Vec::new, |blocks| draw.of_rows(replay, blocks, tenant_stream))
        }
    };
    running.sort_by_cached_key(|job| job.random.clone().next_u64());
    running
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

impl InProgress<'_> {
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
            is_running.then(|| self.job(size.job_class, micros(left_s), None, height * self.max_volume, random))
        };
        candidates(candidates_per_s * mean_work_s.min(max_work_s) / option.speed, random).filter_map(kept).collect()
    }

    /// The rows of the blocks that fill the time before the start, as far as they still run.
    fn of_rows(&self, replay: &Replay, blocks: &Blocks, tenant_stream: Stream) -> Vec<NewJob> {
        let demand_factor = self.demand_factor * self.input.tenants[self.tenant].pattern.scale * replay.scale;
        let block_draws = tenant_stream.named("blocks");
        let row_draws = tenant_stream.named("in progress");
        let mut running = Vec::new();
        for slot in blocks.slot_at(self.start - replay.max_length().min(100 * YEAR))..=blocks.slot_at(self.start) {
            let (moved, slot_end) = super::rows::draw(blocks, block_draws, blocks.span(slot).start);
            let mut random = row_draws.at(slot);
            let rows = replay.longest_first(blocks, (slot - moved / blocks.length) as usize);
            for (row, length) in rows.take_while(|&(_, length)| slot_end + length > self.start) {
                let job_class = replay.job_class(row);
                let age = self.start - (row.submit + replay.offset + moved);
                let rounding: f64 = random.random();
                let copies = (demand_factor * self.max_volume + rounding) as u32;
                let Some(option) =
                    self.input.job_classes[job_class].pool_options.first().filter(|_| (1..length).contains(&age))
                else {
                    continue;
                };
                let work = ((length - age) as f64 * option.speed) as Micros;
                running.extend((1..=copies).map(|copy| {
                    let least_volume = least_volume_of_copy(copy, rounding, demand_factor);
                    let job = self.job(
                        job_class,
                        work,
                        replay.seat(row),
                        least_volume,
                        Random::seed_from_u64(random.next_u64()),
                    );
                    NewJob { time_limit: row.time_limit.unwrap_or(job.time_limit), ..job }
                }));
            }
        }
        running
    }

    fn job(&self, job_class: usize, work: Micros, seat: Option<usize>, least_volume: f64, random: Random) -> NewJob {
        let first_customer = self.input.tenants[self.tenant].terms.customers.start;
        let customer = first_customer + customer_of(self.input.customers_of(self.tenant), seat, &random);
        NewJob { job_class, customer, delay: 0, least_volume, work, time_limit: self.jobs.time_limit, random }
    }
}
