//! How requests bunch within minutes.

use crate::analysis::fit::result::{Curve, Point, View};
use crate::analysis::fit::table::{self, Table};
use crate::analysis::fit::window::Window;
use crate::import::RequestRow;
use crate::units::{HOUR, Micros, SECOND, bisect};

pub(super) const MINUTE: Micros = 60 * SECOND;
pub(super) const SHORTEST: Micros = 10 * MINUTE;
/// Of a longer trace, this many evenly spaced hours are looked at.
const MAX_HOURS: usize = 1000;
/// The lengths, in seconds, over which requests are counted.
const SCALES_S: [usize; 11] = [1, 2, 3, 5, 10, 15, 20, 30, 60, 120, 300];
const LONGEST_MEMORY_S: f64 = 900.0;
/// About as long as requests will wait.
const QUEUE_S: usize = 15;

pub(super) struct Bursts {
    /// (seconds, the variance of the count in that long over its mean).
    seen: Vec<(f64, f64)>,
    of_a_minute: f64,
    minutes: usize,
    memory_s: f64,
}

/// The requests in each step of a stretch of time, less their mean.
struct Stretch {
    excess: Vec<f64>,
    mean: f64,
}

impl Bursts {
    /// With `by_the_hour`, each hour is set against its own mean, since the shape and the swings account for those.
    pub(super) fn of(requests: &[RequestRow], window: &Window, by_the_hour: bool) -> Option<Self> {
        let first = requests.first()?.time;
        let is_tick =
            |seconds: &usize| requests.iter().all(|row| (row.time - first) % (*seconds as Micros * SECOND) == 0);
        let step_s = [60, 30, 15, 10, 5].into_iter().find(is_tick).unwrap_or(1);
        if window.length() < SHORTEST || step_s == 60 {
            return None;
        }
        let spans: Vec<(Micros, Micros)> = match by_the_hour || window.hours() > MAX_HOURS {
            true => {
                let hours = window.whole_hours().step_by(window.hours().div_ceil(MAX_HOURS) | 1);
                hours
                    .map(|hour| hour as Micros * HOUR)
                    .map(|start| (start.max(window.from), (start + HOUR).min(window.to)))
                    .collect()
            }
            false => vec![(window.from, window.to)],
        };
        let stretches: Vec<Stretch> = spans
            .iter()
            .map(|(from, to)| Stretch::of(requests, (from + window.shift, to + window.shift), step_s))
            .collect();
        let ratio = |seconds: usize| variance_ratio(&stretches, seconds / step_s);
        let scales = SCALES_S
            .into_iter()
            .filter(|scale_s| scale_s % step_s == 0 && *scale_s as Micros * 10 * SECOND <= window.length());
        let queue_s = QUEUE_S.next_multiple_of(step_s);
        Some(Self {
            seen: scales.map(|seconds| (seconds as f64, ratio(seconds))).collect(),
            of_a_minute: ratio(60),
            minutes: stretches.iter().map(|stretch| stretch.excess.len() * step_s / 60).sum(),
            memory_s: memory_s(queue_s as f64, ratio(queue_s), ratio(60)),
        })
    }

    /// Whether the ratio is three standard errors above that of Poisson arrivals.
    pub(super) fn are_real(&self) -> bool {
        self.of_a_minute > (1.0 + 3.0 * (2.0 / self.minutes as f64).sqrt()).max(1.1)
    }

    /// Of the count in this many seconds, for a rate whose correlation falls exponentially.
    pub(super) fn variance_ratio(&self, seconds: f64) -> f64 {
        let built_up = |seconds: f64| built_up(seconds, self.memory_s);
        if self.are_real() { 1.0 + (self.of_a_minute - 1.0) * built_up(seconds) / built_up(60.0) } else { 1.0 }
    }

    pub(super) fn write(&self, table: &mut Table) {
        if self.are_real() {
            let ratio = table::rounded(self.of_a_minute);
            let memory = table::duration(self.memory_s);
            let comment = "The variance of a minute's requests over their mean, and how long a burst is remembered.";
            table.key("bursts", format!("{{ variance_ratio = {ratio}, memory = {memory} }}"), comment);
        }
    }

    pub(super) fn curve(&self) -> Curve {
        let point = |&(seconds, ratio): &(f64, f64)| Point::exact(seconds, ratio, self.variance_ratio(seconds));
        Curve { view: View::Bursts, points: self.seen.iter().map(point).collect() }
    }
}

impl Stretch {
    fn of(requests: &[RequestRow], (from, to): (Micros, Micros), step_s: usize) -> Self {
        let step = step_s as Micros * SECOND;
        let mut counts = vec![0.0; ((to - from) / step) as usize];
        for row in &requests[requests.partition_point(|row| row.time < from)..] {
            let Some(count) = counts.get_mut(((row.time - from) / step) as usize) else { break };
            *count += 1.0;
        }
        let mean = crate::analysis::fit::spread::mean(&counts);
        Self { excess: counts.iter().map(|count| count - mean).collect(), mean }
    }
}

fn variance_ratio(stretches: &[Stretch], steps: usize) -> f64 {
    let mut squares = 0.0;
    let mut expected = 0.0;
    for stretch in stretches {
        squares += stretch.excess.chunks_exact(steps).map(|part| part.iter().sum::<f64>().powi(2)).sum::<f64>();
        expected += stretch.mean * (steps * (stretch.excess.len() / steps).saturating_sub(1)) as f64;
    }
    if expected > 0.0 { squares / expected } else { 1.0 }
}

/// The share of its long-run excess that the variance ratio has reached after `seconds`.
fn built_up(seconds: f64, memory_s: f64) -> f64 {
    1.0 + libm::expm1(-seconds / memory_s) * memory_s / seconds
}

/// Real traffic has many memories. A queue feels those near its own timeout, so this one is chosen to give the variance
/// ratio over such a time as well as over a minute.
fn memory_s(seconds: f64, ratio: f64, of_a_minute: f64) -> f64 {
    let reached = (ratio - 1.0) / (of_a_minute - 1.0);
    bisect((0.5, LONGEST_MEMORY_S), 30, |memory_s| built_up(seconds, memory_s) / built_up(60.0, memory_s) > reached).0
}
