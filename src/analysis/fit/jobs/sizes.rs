//! The kinds of job, each with its own durations and its own number of copies in a batch.

use std::collections::BTreeMap;

use super::SampledJob;
use super::fleet::Slices;
use crate::analysis::fit::spread::{Counts, distribution, sorted};
use crate::analysis::fit::table;
use crate::import::JobTrace;
use crate::sorting::Sorting;
use crate::units::{Duration, Micros, Quantity};

/// A longer table would not be read.
const MAX_KINDS: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    slice: usize,
    count: u32,
    /// 0 for a job that comes alone, 1 for 2 to 7 copies, 2 for 8 to 63, and so on. Jobs of large sweeps tend to be short.
    sweep_class: u32,
}

#[derive(Default)]
struct Sample {
    durations_s: Vec<f64>,
    /// The jobs of each sweep.
    copies: Vec<usize>,
}

pub(super) struct Sizes(BTreeMap<Kind, Sample>);

impl Sizes {
    /// Past the limit, the kinds with least work join the nearest count of their profile, with their card-hours kept.
    pub(super) fn of<'a>(sweeps: impl Iterator<Item = &'a Vec<&'a SampledJob>>) -> Self {
        let mut kinds: BTreeMap<Kind, Sample> = BTreeMap::new();
        for sweep in sweeps {
            let sweep_class = if sweep.len() == 1 { 0 } else { 1 + sweep.len().ilog(8) };
            let sample = kinds.entry(Kind { slice: sweep[0].slice, count: sweep[0].count, sweep_class }).or_default();
            sample.durations_s.extend(sweep.iter().map(|job| Duration(job.duration).value()));
            sample.copies.push(sweep.len());
        }
        // A kind matters for its share of the jobs, which set the median, or of the work.
        let work = |(kind, sample): (&Kind, &Sample)| f64::from(kind.count) * sample.durations_s.iter().sum::<f64>();
        let all_work = kinds.iter().map(work).sum::<f64>().max(1.0);
        let all_jobs = kinds.values().map(|sample| sample.durations_s.len()).sum::<usize>() as f64;
        let mut ranked: Vec<_> = kinds.iter().collect();
        ranked.sort_descending(|&entry| work(entry) / all_work + entry.1.durations_s.len() as f64 / all_jobs);
        let mut kept: BTreeMap<Kind, Sample> = BTreeMap::new();
        for (&kind, sample) in ranked {
            let distance = |other: &Kind| libm::log(f64::from(other.count) / f64::from(kind.count)).abs();
            let others = kept
                .keys()
                .copied()
                .filter(|other| kept.len() >= MAX_KINDS && *other == Kind { count: other.count, ..kind });
            let host = others.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(kind);
            let stretch = f64::from(kind.count) / f64::from(host.count);
            let joined = kept.entry(host).or_default();
            joined.durations_s.extend(sample.durations_s.iter().map(|seconds| seconds * stretch));
            joined.copies.extend(&sample.copies);
        }
        Self(kept)
    }

    /// The mean number of jobs in a sweep, as the written figures give it.
    pub(super) fn jobs_per_sweep(&self) -> f64 {
        let jobs = |sample: &Sample| sample.durations_s.len() as f64;
        let sweeps = self.0.values().map(|sample| jobs(sample) / Counts::of(sample.copies.iter().copied()).mean());
        self.0.values().map(jobs).sum::<f64>() / sweeps.sum::<f64>()
    }

    pub(super) fn written(&self, slices: &Slices) -> String {
        let line = |(kind, sample): (&Kind, &Sample)| {
            let copies = Counts::of(sample.copies.iter().copied()).written();
            format!(
                "  {{ weight = {}, count = {},{}{} duration = {} }},\n",
                sample.durations_s.len(),
                kind.count,
                slices.profile_key(kind.slice),
                copies.map(|copies| format!(" copies = {copies},")).unwrap_or_default(),
                distribution(&sorted(sample.durations_s.iter().copied()), table::duration)
            )
        };
        format!("[\n{}]", self.0.iter().map(line).collect::<String>())
    }
}

/// The jobs that had been submitted by `end` and had not ended, as the value of `drift.running`.
pub(super) fn running_at(end: Micros, trace: &JobTrace, slices: &Slices) -> String {
    let mut left_s: BTreeMap<(usize, u32), Vec<f64>> = BTreeMap::new();
    for (row, left) in trace.rows.iter().filter_map(|row| Some((row, row.left_at(end)?))) {
        left_s.entry((slices.slice_of(row), row.count)).or_default().push(Duration(left).value());
    }
    let line = |((slice, count), left_s): ((usize, u32), Vec<f64>)| {
        let jobs = left_s.len();
        let left = distribution(&sorted(left_s), table::duration);
        format!("  {{ jobs = {jobs}, count = {count},{} left = {left} }},\n", slices.profile_key(slice))
    };
    format!("[\n{}]", left_s.into_iter().map(line).collect::<String>())
}
