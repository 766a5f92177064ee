//! The kinds of job, each with its own durations.

use std::collections::BTreeMap;

use super::SampledJob;
use super::fleet::Slices;
use crate::analysis::fit::spread::{distribution, sorted};
use crate::analysis::fit::table;
use crate::scenario::WHOLE;
use crate::sorting::Sorting;
use crate::units::{Duration, Quantity};

/// A longer table would not be read.
const MAX_KINDS: usize = 24;

/// Durations in seconds, by (slice, count).
pub(super) struct Sizes(BTreeMap<(usize, u32), Vec<f64>>);

impl Sizes {
    /// Past the limit, the kinds with least work join the nearest count of their profile, with their card-hours kept.
    pub(super) fn of(jobs: &[SampledJob]) -> Self {
        let mut kinds: BTreeMap<_, Vec<f64>> = BTreeMap::new();
        jobs.iter()
            .for_each(|job| kinds.entry((job.slice, job.count)).or_default().push(Duration(job.duration).value()));
        // A kind matters for its share of the jobs, which set the median, or of the work.
        let work = |kind: &(usize, u32), seconds: &[f64]| f64::from(kind.1) * seconds.iter().sum::<f64>();
        let all_work = kinds.iter().map(|(kind, seconds)| work(kind, seconds)).sum::<f64>().max(1.0);
        let weight = |(kind, seconds): (&_, &Vec<f64>)| {
            (work(kind, seconds) / all_work + seconds.len() as f64 / jobs.len() as f64, *kind)
        };
        let mut ranked: Vec<_> = kinds.iter().map(weight).collect();
        ranked.sort_descending(|entry| entry.0);
        let mut kept: BTreeMap<(usize, u32), Vec<f64>> = BTreeMap::new();
        for (_, (slice, count)) in ranked {
            let distance = |other: &u32| libm::log(f64::from(*other) / f64::from(count)).abs();
            let others = kept
                .keys()
                .filter(|&&(kept_slice, _)| kept_slice == slice && kept.len() >= MAX_KINDS)
                .map(|&(_, kept_count)| kept_count);
            let host = others.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(count);
            let stretched = kinds[&(slice, count)].iter().map(|seconds| seconds * f64::from(count) / f64::from(host));
            kept.entry((slice, host)).or_default().extend(stretched);
        }
        Self(kept.into_iter().map(|(kind, seconds)| (kind, sorted(seconds))).collect())
    }

    pub(super) fn written(&self, slices: &Slices) -> String {
        let line = |(&(slice, count), seconds): (&(usize, u32), &Vec<f64>)| {
            let profile = match slices.profile(slice) {
                WHOLE => String::new(),
                profile => format!(" profile = {},", table::quoted(profile)),
            };
            let weight = seconds.len();
            let duration = distribution(seconds, table::duration);
            format!("  {{ weight = {weight}, count = {count},{profile} duration = {duration} }},\n")
        };
        format!("[\n{}]", self.0.iter().map(line).collect::<String>())
    }
}
