//! What a trace asks for, and what the simulator's own generator asks for in its place, with no fleet to hold it back.

use std::collections::BTreeMap;

use super::SampledJob;
use crate::analysis::fit::result::{Check, Curve, Figure, Point, View};
use crate::analysis::fit::spread::{mean, quantile, sorted, tails};
use crate::analysis::fit::table::unusable;
use crate::analysis::fit::window::{Levels, Window, by_rank, in_time, peak_to_mean, spread_between};
use crate::analysis::runner::parallel;
use crate::engine::demand::{DemandDraw, JobStream, Stream};
use crate::error::Result;
use crate::scenario::Scenario;
use crate::scenario::compiled::{SimInput, Work};
use crate::units::{Duration, HOUR, Micros, Quantity, cards, hours};

/// The jobs of one window, summed up.
#[derive(Default)]
pub(super) struct History {
    jobs: f64,
    card_hours: f64,
    /// In each whole hour: the card-hours that are submitted, and the cards that are held.
    submitted: Vec<f64>,
    held: Vec<f64>,
    /// This and the next are kept only for a history in full. Rising.
    durations_s: Vec<f64>,
    /// By the power of two that a job's cards round up to.
    card_hours_by_size: BTreeMap<u64, f64>,
}

impl History {
    pub(super) fn of_jobs(jobs: &[SampledJob], window: &Window) -> Self {
        Self::new(jobs.iter().map(|job| (job.submit, job.duration, job.cards)), window, true)
    }

    /// Of (submit, duration, cards).
    fn new(jobs: impl Iterator<Item = (Micros, Micros, f64)>, window: &Window, in_full: bool) -> Self {
        let mut history = Self::default();
        let mut held = Levels::new(window);
        let mut submitted = vec![0.0; window.hours()];
        for (submit, duration, cards) in jobs {
            let card_hours = cards * hours(duration);
            history.jobs += 1.0;
            submitted[(submit / HOUR) as usize] += card_hours;
            held.add((submit, submit + duration), cards);
            if in_full {
                history.durations_s.push(Duration(duration).value());
                let size = ((cards - 1e-6).ceil() as u64).next_power_of_two();
                *history.card_hours_by_size.entry(size).or_default() += card_hours;
            }
        }
        Self {
            card_hours: submitted.iter().sum(),
            submitted: window.whole_hours().map(|hour| submitted[hour]).collect(),
            held: window.rates(&held.amounts()),
            durations_s: sorted(history.durations_s),
            ..history
        }
    }

    /// So many runs of a scenario's only tenant over the window. Like the trace, each begins with nothing running.
    pub(super) fn draw(
        mut scenario: Scenario,
        window: &Window,
        (seed, runs): (u64, usize),
        in_full: bool,
    ) -> Result<Vec<Self>> {
        (scenario.file.run.horizon, scenario.file.run.warmup) = (Duration(window.to), Some(Duration(0)));
        let sim_input = SimInput::compile(&scenario).map_err(unusable)?;
        let Work::Jobs(jobs) = &sim_input.tenants[0].work else {
            unreachable!("the tenant was written as one of jobs")
        };
        let sizes: Vec<f64> = sim_input
            .job_classes
            .iter()
            .map(|job_class| job_class.pool_options.first().map_or(0.0, |option| cards(option.gang.compute)))
            .collect();
        let run = |run: usize| {
            let mut stream = JobStream::new(
                &sim_input,
                0,
                jobs,
                DemandDraw::at_forecast(&sim_input, Stream::of_replication(seed, run as u32)),
            );
            let drawn = std::iter::from_fn(|| {
                let submit = stream.next_time();
                (submit < window.to).then(|| stream.take()).map(|job| (submit, job.work, sizes[job.job_class]))
            });
            Self::new(drawn.filter(|job| job.0 >= window.from), window, in_full)
        };
        Ok(parallel::map_indices(runs, run))
    }

    /// What follows from the rate and the sizes alone.
    pub(super) fn totals(&self, runs: &[Self]) -> Vec<(Figure, Check)> {
        let of_durations = |figure: Figure, p: f64| {
            let runs = runs.iter().filter(|run| run.jobs > 0.0).map(|run| quantile(&run.durations_s, p));
            (figure, figure.check(quantile(&self.durations_s, p), runs))
        };
        vec![
            self.check(Figure::Jobs, runs, |history| history.jobs),
            self.check(Figure::CardHours, runs, |history| history.card_hours),
            of_durations(Figure::MedianDurationS, 0.5),
            of_durations(Figure::P99DurationS, 0.99),
        ]
    }

    /// What batches and swings decide, as far as the window is long enough to show it.
    pub(super) fn unevenness(&self, runs: &[Self], window: &Window) -> Vec<(Figure, Check)> {
        let spread = window
            .pieces()
            .map(|(figure, length)| self.check(figure, runs, |history| spread_between(&history.submitted, length)));
        let peak =
            (self.held.len() > 2).then(|| self.check(Figure::PeakToMean, runs, |history| peak_to_mean(&history.held)));
        spread.into_iter().chain(peak).collect()
    }

    /// The mean wait for so many `cards`, if work were a fluid. It is a quick stand-in for the simulated wait.
    pub(super) fn fluid_wait(&self, runs: &[Self], cards: f64) -> (Figure, Check) {
        let wait_s = |history: &Self| {
            let backlogs = history.held.iter().scan(0.0, |backlog: &mut f64, held| {
                *backlog = (*backlog + held - cards).max(0.0);
                Some(*backlog)
            });
            3600.0 * mean(&backlogs.collect::<Vec<_>>()) / cards
        };
        let fit = mean(&runs.iter().map(wait_s).collect::<Vec<_>>());
        (Figure::MeanWaitS, Figure::MeanWaitS.check_of(wait_s(self), fit, (fit, fit)))
    }

    fn check(&self, figure: Figure, runs: &[Self], of: impl Fn(&Self) -> f64) -> (Figure, Check) {
        (figure, figure.check(of(self), runs.iter().map(&of)))
    }

    pub(super) fn curves(&self, runs: &[Self]) -> Vec<Curve> {
        let held: Vec<&[f64]> = runs.iter().map(|run| run.held.as_slice()).collect();
        let durations_s = sorted(runs.iter().flat_map(|run| &run.durations_s).copied());
        let of_size = |(size, data): (&u64, &f64)| {
            let runs = runs.iter().map(|run| run.card_hours_by_size.get(size).copied().unwrap_or(0.0));
            Point::of_runs(*size as f64, *data, runs, true)
        };
        vec![
            Curve { view: View::CardsInTime, points: in_time(&self.held, &held) },
            Curve { view: View::CardsByRank, points: by_rank(&self.held, &held) },
            Curve { view: View::Durations, points: tails(&self.durations_s, &durations_s) },
            Curve { view: View::Sizes, points: self.card_hours_by_size.iter().map(of_size).collect() },
        ]
    }
}
