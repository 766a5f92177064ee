//! Jobs that are submitted together.

use std::collections::BTreeMap;

use super::SampledJob;
use crate::analysis::fit::rhythm::Hourly;
use crate::analysis::fit::spread::{Counts, mean};
use crate::analysis::fit::table::{self, Table};
use crate::analysis::fit::window::Window;
use crate::units::{HOUR, Micros, SECOND};

/// Jobs this share of the mean gap apart are first taken as one batch. About as many lone jobs are joined by chance.
const CLOSE: f64 = 0.03;

pub(super) struct Batches {
    /// The longest pause within a batch. With none, each job comes alone.
    gap: Option<Micros>,
    /// The jobs in each.
    sizes: Counts,
}

impl Batches {
    /// The likeliest way to group the jobs, and then others, each with its steps from the first.
    pub(super) fn candidates(jobs: &[SampledJob], window: &Window) -> Vec<(u32, Self)> {
        let mean_gap = window.length() as f64 / jobs.len() as f64;
        let gap = ((mean_gap * CLOSE) as Micros).min(HOUR / 6) / SECOND * SECOND;
        let close = Self::new(jobs, Some(gap));
        let alone = Self::new(jobs, None);
        let (first, mut all) = match close.beat_chance(mean_gap) && close.show_by_the_hour(jobs, window) {
            true => (0, vec![(0, close), (4, alone)]),
            false => (2, vec![(0, alone)]),
        };
        let longer = [(1, 4), (2, 16), (3, 64)].map(|(steps, times)| (steps, gap.max(SECOND) * times));
        for (steps, gap) in
            [(1, gap / 5), (2, 0)].into_iter().chain(longer).filter(|&(_, gap_length)| gap_length <= 2 * HOUR)
        {
            let batches = Self::new(jobs, Some(gap / SECOND * SECOND));
            // A gap that joins most of the trace leaves too few arrivals to fit.
            if batches.sizes.sample_size() >= 20
                && batches.beat_chance(mean_gap)
                && all.iter().all(|(_, other)| other.sizes != batches.sizes)
            {
                all.push((first + steps, batches));
            }
        }
        all
    }

    fn new(jobs: &[SampledJob], gap: Option<Micros>) -> Self {
        Self { gap, sizes: Counts::of(each(jobs, gap).map(<[_]>::len)) }
    }

    /// The sweeps of each batch, where a sweep is those of its jobs that ask for the same slices.
    pub(super) fn sweeps<'a>(&self, jobs: &'a [SampledJob]) -> Vec<Vec<Vec<&'a SampledJob>>> {
        let by_size = |batch: &'a [SampledJob]| {
            let mut sweeps: BTreeMap<_, Vec<_>> = BTreeMap::new();
            batch.iter().for_each(|job| sweeps.entry((job.slice, job.count)).or_default().push(job));
            sweeps.into_values().collect()
        };
        each(jobs, self.gap).map(by_size).collect()
    }

    /// Whether they are a tenth larger than those that the same gap would make of Poisson arrivals.
    fn beat_chance(&self, mean_gap: f64) -> bool {
        self.sizes.mean() > 1.1 * libm::exp(self.gap.unwrap_or(0) as f64 / mean_gap)
    }

    /// Whether the hours differ as much as such batches would make them.
    /// They do not where a coarse clock gives a steady stream of jobs the same few times.
    fn show_by_the_hour(&self, jobs: &[SampledJob], window: &Window) -> bool {
        let rates = window.rates(&window.counts(jobs.iter().map(|job| job.submit)));
        let steps: Vec<f64> = rates.windows(2).map(|pair| (pair[1] - pair[0]).powi(2) / 2.0).collect();
        let squares: f64 = self.sizes.0.iter().map(|&(size, count)| (size as f64).powi(2) * count as f64).sum();
        let variance = squares / jobs.len() as f64 * mean(&rates);
        steps.is_empty() || mean(&steps) > variance / 4.0
    }

    pub(super) fn hourly<'a>(&self, jobs: &[SampledJob], window: &'a Window) -> Hourly<'a> {
        let counts = window.counts(each(jobs, self.gap).map(|batch| batch[0].submit));
        Hourly { window, rates: window.steady_rates(&counts), are_counts: true }
    }

    pub(super) fn write(&self, table: &mut Table, per_s: f64, sweeps_each: &Counts) {
        let Some(gap) = self.gap.filter(|_| self.sizes.mean() > 1.0) else {
            return table.key("arrivals", table::rate(per_s), "Jobs, which come one at a time.");
        };
        let joined = match gap {
            0 => "at the same instant".to_owned(),
            _ => format!("at most {} apart", table::duration((gap / SECOND) as f64).trim_matches('"')),
        };
        let comment = format!(
            "Groups of jobs, {} on average. Jobs submitted {joined} count as one.",
            table::rounded(self.sizes.mean())
        );
        table.key("arrivals", table::rate(per_s), &comment);
        if let Some(fan_out) = sweeps_each.written() {
            table.key(
                "fan_out",
                fan_out,
                "The number of different sizes in a group. Each comes in its own number of `copies`.",
            );
        }
    }
}

fn each(jobs: &[SampledJob], gap: Option<Micros>) -> impl Iterator<Item = &[SampledJob]> {
    jobs.chunk_by(move |a, b| gap.is_some_and(|gap| b.submit - a.submit <= gap))
}
