//! Cuts a record at many dates, forecasts from the days before each, and sets the ranges beside what followed.

mod result;
mod score;
mod variants;

use std::ops::Range;
use std::path::Path;

use indexmap::IndexMap;

pub(crate) use result::{BacktestResult, Cut, Measure, Score, Spread, Trial, Way};

use super::fit::{FitInput, scenario_replaying};
use super::run::VERSION;
use super::{Estimate, Progress, Runner, Sample, Warning, WarningKind};
use crate::error::{Error, Result};
use crate::finance::FinanceModel;
use crate::import::Reading;
use crate::scenario::{FORMAT, Override, Scenario, TomlDocument};
use crate::text::in_words;
use crate::units::{DAY, Duration};
use variants::Subject;

/// The first forecast sees this much. A naive forecast needs two changes from week to week.
const LEAST_DAYS_SEEN: i64 = 21;
const MAX_CUTS: i64 = 26;
/// With fewer forecasts that do not overlap, even a range that held only seven times in ten would often pass.
const ENOUGH_SEPARATE_TESTS: usize = 10;
/// The share of outcomes that a range from p05 to p95 should hold.
const COVERAGE: f64 = 0.9;

/// A scenario with records of demand, and how to test its forecasts.
pub(crate) struct Backtest {
    pub(crate) scenario: Scenario,
    is_fleet_assumed: bool,
    /// The length of each forecast. Default: four weeks, or less for a short record.
    ahead: Option<Duration>,
    way: Way,
}

/// What one replication gave.
struct Outcome {
    /// The card-hours of the recorded tenants, hour by hour.
    hourly: Vec<f64>,
    /// Of the whole fleet.
    cost: f64,
    allocated: f64,
}

impl Outcome {
    fn of(&self, measure: Measure) -> f64 {
        match measure {
            Measure::CardHours => self.hourly.iter().sum(),
            Measure::PeakCards => peak(&self.hourly),
            Measure::BreakEven => self.cost / self.allocated,
        }
    }
}

fn peak(hourly: &[f64]) -> f64 {
    hourly.iter().copied().fold(0.0, f64::max)
}

fn mean(hourly: &[f64]) -> f64 {
    hourly.iter().sum::<f64>() / hourly.len() as f64
}

impl Backtest {
    pub(crate) fn of(scenario: Scenario) -> Self {
        Self { scenario, is_fleet_assumed: false, ahead: None, way: Way::default() }
    }

    /// Reads a scenario, a saved result, or else a record, which is read as `reading` says.
    pub(crate) fn load(path: &Path, reading: Reading, overrides: &[Override]) -> Result<Self> {
        let is = |extension: &str| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension));
        if !(is("toml") || is("json") && TomlDocument::read(path).is_ok()) {
            let scenario = scenario_replaying(&FitInput::of(path.to_owned(), reading))?.with(overrides)?;
            return Ok(Self { is_fleet_assumed: true, ..Self::of(scenario) });
        } else if reading.stated().is_some() {
            return Err(Error::new("a scenario says for itself how its traces are read")
                .help("set the tenant's `read` key, or give the record in place of the scenario"));
        }
        Scenario::load(path, overrides).map(Self::of)
    }

    pub(crate) fn forecasting(self, ahead: Option<Duration>, way: Way) -> Self {
        Self { ahead, way, ..self }
    }

    fn ahead_days(&self, record_days: i64) -> Result<i64> {
        match self.ahead {
            Some(ahead) if ahead.0 < DAY || ahead.0 % DAY != 0 => {
                Err(Error::new(format!("a forecast cannot last {ahead}"))
                    .help("give whole days or weeks, as in 10d or 4w"))
            }
            Some(ahead) => Ok(ahead.0 / DAY),
            None => Ok([28, 14].into_iter().find(|days| record_days >= LEAST_DAYS_SEEN + 2 * days).unwrap_or(7)),
        }
    }
}

/// The days that each forecast covers. They begin whole weeks apart, and the last ends with the record.
fn windows(record_days: i64, ahead_days: i64) -> Vec<Range<i64>> {
    let last = record_days - ahead_days;
    let step = 7 * ((last - LEAST_DAYS_SEEN).max(0) / 7 / MAX_CUTS + 1);
    let mut starts: Vec<i64> = (LEAST_DAYS_SEEN..=last).rev().step_by(step as usize).collect();
    starts.reverse();
    starts.into_iter().map(|start| start..start + ahead_days).collect()
}

/// The forecast of a random walk from the last week of `past`, which is card-hours by the hour.
fn naive(measure: Measure, past: &[f64], outcome: &Outcome) -> Option<Spread> {
    let weekly = |of: fn(&[f64]) -> f64| past.rchunks_exact(168).rev().map(of).collect::<Vec<_>>();
    let hours = outcome.hourly.len() as f64;
    let weeks = hours / 168.0;
    let steps_in_mean = (weeks + 1.0) * (2.0 * weeks + 1.0) / (6.0 * weeks);
    let card_hours = Spread::naive(&weekly(mean), steps_in_mean)?.map(|cards| cards * hours);
    let of_others = (outcome.allocated - outcome.of(Measure::CardHours)).max(0.0);
    match measure {
        Measure::CardHours => Some(card_hours),
        Measure::PeakCards => Spread::naive(&weekly(peak), weeks.max(1.0)),
        Measure::BreakEven => Some(card_hours.map(|card_hours| outcome.cost / (card_hours + of_others))),
    }
}

impl Runner {
    pub(crate) fn backtest(&self, backtest: &Backtest) -> Result<BacktestResult> {
        let subject = Subject::of(&backtest.scenario)?;
        let ahead_days = backtest.ahead_days(subject.days)?;
        let windows = windows(subject.days, ahead_days);
        let replications = backtest.scenario.file.run.replications;
        let outcomes = |scenario: &Scenario, count: u32| self.outcomes(scenario, count, &subject.recorded_tenants());
        let mut record = Vec::new();
        if !windows.is_empty() {
            self.tell(Progress::Planned(1 + windows.len() as u64 * (1 + u64::from(replications))));
            record = outcomes(&subject.as_it_was(&(0..subject.days))?, 1)?.remove(0).hourly;
        }
        let mut cuts = Vec::new();
        for days in windows {
            let Some(forecast) = subject.forecast(&days, backtest.way)? else { continue };
            let runs = outcomes(&forecast, replications)?;
            let outcome = outcomes(&subject.as_it_was(&days)?, 1)?.remove(0);
            let trial = |measure: Measure| {
                let forecast = Spread::of(runs.iter().map(|run| run.of(measure)))?;
                let naive = naive(measure, &record[..days.start as usize * 24], &outcome)?;
                let outcome = Some(outcome.of(measure)).filter(|value| value.is_finite())?;
                Some((measure, Trial { forecast, naive, outcome, is_inside: forecast.holds(outcome) }))
            };
            let on_day = |day: usize| Spread::of(runs.iter().map(|run| mean(&run.hourly[day * 24..][..24])));
            cuts.push(Cut {
                date: subject.date(days.start),
                days_seen: days.start,
                figures: Measure::ALL.into_iter().filter_map(trial).collect(),
                fan: (0..ahead_days as usize).filter_map(on_day).collect(),
            });
        }
        let score = |measure: Measure| {
            let trials: Vec<Trial> = cuts.iter().filter_map(|cut| cut.figures.get(&measure).copied()).collect();
            Some((measure, Score::of(&trials)?))
        };
        let scores: IndexMap<Measure, Score> = Measure::ALL.into_iter().filter_map(score).collect();
        let days_spanned = cuts.first().zip(cuts.last()).map_or(0, |(first, last)| last.days_seen - first.days_seen);
        let mut result = BacktestResult {
            format: FORMAT,
            version: VERSION,
            way: backtest.way,
            record_days: subject.days,
            ahead_days,
            separate_tests: cuts.len().min(1 + (days_spanned / ahead_days) as usize),
            holds: None,
            scores,
            cuts,
            is_fleet_assumed: backtest.is_fleet_assumed,
            warnings: Vec::new(),
            scenario: backtest.scenario.file.clone(),
            daily_cards: record.chunks(24).map(mean).collect(),
        };
        result.judge();
        Ok(result)
    }

    fn outcomes(&self, scenario: &Scenario, count: u32, is_recorded: &[bool]) -> Result<Vec<Outcome>> {
        let sim_input = self.window_input(scenario)?;
        let finance = FinanceModel::new(scenario, &sim_input);
        let outcomes = self.by_the_hour(&sim_input, count, is_recorded)?.into_iter().map(|(ledger, hourly)| {
            let fleet = finance.books(&ledger).fleet;
            Outcome { hourly, cost: fleet.cost.total(), allocated: fleet.used.compute.allocated }
        });
        Ok(outcomes.collect())
    }
}

impl BacktestResult {
    /// A figure's ranges miss if nine in ten lies above the 95% interval of the share that they held.
    pub(crate) fn missed(&self) -> impl Iterator<Item = Measure> {
        let misses = |score: &Score| {
            let share = Estimate::of(&[Sample::ratio(score.inside as f64, score.forecasts as f64)]);
            share.is_some_and(|share| share.as_probability(self.separate_tests).high < COVERAGE)
        };
        self.scores.iter().filter(move |(_, score)| misses(score)).map(|(&measure, _)| measure)
    }

    fn judge(&mut self) {
        let missed: Vec<String> = self.missed().map(|measure| measure.name().to_owned()).collect();
        let days_needed = LEAST_DAYS_SEEN + ENOUGH_SEPARATE_TESTS as i64 * self.ahead_days;
        let remedy = format!("A verdict on forecasts of {} days takes a trace of {days_needed} days.", self.ahead_days);
        let (holds, warning) = match self.scores.first() {
            Some(_) if !missed.is_empty() => {
                let message = format!(
                    "The ranges of the {} missed more often than chance explains. Widen them with `run.forecast_error`, and remove any `drift` of your own.",
                    in_words(missed)
                );
                (Some(false), Some(Warning::new(WarningKind::RangesMiss, message)))
            }
            Some(_) if self.separate_tests >= ENOUGH_SEPARATE_TESTS => (Some(true), None),
            Some(_) => {
                let message = format!(
                    "Only {} of its forecasts can be laid end to end, without overlap, so a good or a bad score may be luck. {remedy}",
                    self.separate_tests
                );
                (None, Some(Warning::new(WarningKind::TooShortToTell, message)))
            }
            None => {
                let one_test = LEAST_DAYS_SEEN + self.ahead_days;
                let message = format!(
                    "It has {} whole days, and one test takes {one_test} days with work in them. {remedy}",
                    self.record_days
                );
                (None, Some(Warning::new(WarningKind::TooShortToTell, message)))
            }
        };
        self.holds = holds;
        self.warnings.extend(warning);
    }
}
