//! How demand moves by the hour: the shape that comes back each week, and the busy spells around it.

use statrs::distribution::{ContinuousCDF, FisherSnedecor};

use super::result::Point;
use super::spread::mean;
use super::table::{self, Table};
use super::window::Window;
use crate::analysis::{Warning, WarningKind};
use crate::units::{DAY, bisect};

/// A pattern is kept if it stands this many standard errors above chance.
const SIGNIFICANCE: f64 = 3.0;
/// The chance of standing that high with no pattern at all.
const FALSE_PATTERN_CHANCE: f64 = 0.00135;
/// Fewer hours cannot tell a busy spell from a burst.
const HOURS_FOR_SWINGS: usize = 12;
/// The scenario's limit.
const MAX_SD: f64 = 3.0;
/// Smaller swings change no answer.
const MIN_SD: f64 = 0.03;

/// Weights from Monday 00:00, with mean 1: one, 24 or 168 of them.
#[derive(Clone)]
pub(super) struct Shape(Vec<f64>);

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Swings {
    /// Of the factor's logarithm.
    pub(super) sigma: f64,
    pub(super) memory_h: f64,
}

/// Rates in each of a window's whole hours.
pub(super) struct Hourly<'a> {
    pub(super) window: &'a Window,
    pub(super) rates: Vec<f64>,
    /// Whether they are counts of arrivals, which vary by chance alone.
    pub(super) are_counts: bool,
}

/// How many times what chance explains the differences between so many groups must be, to be real. Chance is itself
/// estimated from the repeats within the groups, so with few of those it takes more (Fisher's F test).
fn least_real_ratio(groups: f64, repeats: f64) -> f64 {
    let if_chance_is_known = 1.0 + SIGNIFICANCE * (2.0 / groups).sqrt();
    let fisher = FisherSnedecor::new(groups, repeats).ok();
    let is_below = |ratio: f64| fisher.is_some_and(|fisher| fisher.sf(ratio) > FALSE_PATTERN_CHANCE);
    bisect((if_chance_is_known, 1000.0), 30, is_below).0
}

impl Shape {
    pub(super) fn at(&self, hour_of_week: usize) -> f64 {
        self.0[hour_of_week % self.0.len()]
    }

    pub(super) fn is_flat(&self) -> bool {
        self.0.len() == 1
    }

    /// The mean rate a second at which `total` is expected in the window, which may hold more busy hours than quiet ones.
    pub(super) fn rate_per_s(&self, total: f64, window: &Window) -> f64 {
        let weighted = (0..window.hours())
            .map(|hour| window.cover(hour) * window.level(hour) * self.at(window.hour_of_week(hour)));
        total / weighted.sum::<f64>() / 3600.0
    }

    fn times(&self, length: usize, factor: impl Fn(usize) -> f64) -> Self {
        let weights: Vec<f64> = (0..length).map(|hour| self.at(hour) * factor(hour)).collect();
        let mean = mean(&weights);
        Self(weights.iter().map(|weight| weight / mean).collect())
    }

    pub(super) fn write(&self, table: &mut Table) {
        let days =
            self.0.chunks(24).map(|day| day.iter().map(|height| format!("{height:.2}")).collect::<Vec<_>>().join(", "));
        let days: Vec<String> = days.map(|day| format!("  {day},\n")).collect();
        let comment = match self.0.len() {
            1 => return table.key("shape", "\"flat\"", "The data show no daily or weekly pattern beyond chance."),
            24 => "A weight for each hour of the day. The data show no weekly pattern beyond chance.",
            _ => "A weight for each hour of the week, a day to a line from Monday.",
        };
        table.key("shape", format!("[\n{}]", days.concat()), comment);
    }
}

impl Swings {
    pub(super) fn new(sigma: f64, memory_h: f64) -> Option<Self> {
        let most = libm::log1p(MAX_SD * MAX_SD).sqrt();
        (sigma >= MIN_SD).then_some(Self { sigma: sigma.min(most), memory_h })
    }

    /// A trace must hold several spells to show their size, and a longer memory would leave each run's total to chance.
    pub(super) fn longest_h(hours: usize) -> f64 {
        hours as f64 / 12.0
    }

    pub(super) fn write(self, table: &mut Table) {
        let sd = table::share((libm::expm1(self.sigma * self.sigma).sqrt() * 100.0).round() / 100.0);
        let value = format!("{{ sd = {sd}, memory = {} }}", table::duration(self.memory_h * 3600.0));
        table.key("swings", value, "Busy and quiet spells around the shape.");
    }
}

impl Hourly<'_> {
    /// (hour of the week, rate).
    fn hours(&self) -> Vec<(usize, f64)> {
        self.window.whole_hours().map(|hour| self.window.hour_of_week(hour)).zip(self.rates.iter().copied()).collect()
    }

    /// The hours of the day, then the days of the week, then what is left in each hour of the week. Where weekends run
    /// otherwise than working days, each keeps only the daily pattern that it shows itself.
    pub(super) fn shape(&self) -> Shape {
        let hours = self.hours();
        let flat = Shape(vec![1.0]);
        // Each hour is set against its own day's level, so that a busy spell is no part of the pattern.
        let within_days = |shape: &Shape, length: usize, is_counted: &dyn Fn(usize) -> bool| {
            let mut groups = vec![Vec::new(); length];
            let is_whole = |day: &&[(usize, f64)]| day.len() == 24;
            let days: Vec<_> = match hours.len() < 2 * 168 {
                true => hours.chunks_exact(24).collect(),
                false => hours.chunk_by(|a, b| a.0 / 24 == b.0 / 24).filter(is_whole).collect(),
            };
            for day in days.into_iter().filter(|day| is_counted(day[0].0)) {
                let level = day.iter().map(|&(_, rate)| rate).sum::<f64>()
                    / day.iter().map(|&(hour, _)| shape.at(hour)).sum::<f64>();
                day.iter().for_each(|&(hour, rate)| groups[hour % length].push((rate, level * shape.at(hour))));
            }
            self.factors(&groups)
        };
        let mut shape =
            within_days(&flat, 24, &|_| true).map_or(flat.clone(), |factors| flat.times(24, |hour| factors[hour]));
        if hours.len() < 168 {
            return shape;
        }
        let has_weeks = hours.len() >= 2 * 168;
        let is_weekend = |hour: usize| hour >= 120;
        if has_weeks && within_days(&shape, 24, &is_weekend).is_some() {
            let daily = [false, true].map(|weekend| within_days(&flat, 24, &|hour| is_weekend(hour) == weekend));
            shape =
                flat.times(168, |hour| daily[usize::from(is_weekend(hour))].as_ref().map_or(1.0, |day| day[hour % 24]));
        }
        let between_days = |shape: &Shape, kinds: usize, kind_of: &dyn Fn(usize) -> usize| {
            let mut groups = vec![Vec::new(); kinds];
            let level = mean(&self.rates);
            for day in hours.chunk_by(|a, b| a.0 / 24 == b.0 / 24) {
                let sums =
                    day.iter().fold((0.0, 0.0), |sum, &(hour, rate)| (sum.0 + rate, sum.1 + level * shape.at(hour)));
                groups[kind_of(day[0].0)].push(sums);
            }
            self.factors(&groups).map_or(shape.clone(), |factors| shape.times(168, |hour| factors[kind_of(hour)]))
        };
        shape = between_days(&shape, 2, &|hour| usize::from(is_weekend(hour)));
        if !has_weeks {
            return shape;
        }
        shape = between_days(&shape, 7, &|hour| hour / 24);
        within_days(&shape, 168, &|_| true).map_or(shape.clone(), |factors| shape.times(168, |hour| factors[hour]))
    }

    /// Each group's ratio of (seen, expected), drawn towards 1 by as much as chance explains of their differences.
    fn factors(&self, groups: &[Vec<(f64, f64)>]) -> Option<Vec<f64>> {
        let mut ratios = Vec::new();
        let mut between = 0.0;
        let mut chance = 0.0;
        let mut freedom = 0.0_f64;
        let mut repeats_beyond_first = 0.0;
        for group in groups {
            let (seen, expected) = group
                .iter()
                .fold((0.0, 0.0), |sum, &(day_seen, day_expected)| (sum.0 + day_seen, sum.1 + day_expected));
            let ratio = if expected > 0.0 { seen / expected } else { 1.0 };
            ratios.push(ratio);
            if expected > 0.0 {
                let squares: f64 =
                    group.iter().map(|&(day_seen, day_expected)| (day_seen - ratio * day_expected).powi(2)).sum();
                let repeats = group.iter().filter(|&&(_, day_expected)| day_expected > 0.0).count() as f64;
                let scatter = if repeats > 1.0 { squares * repeats / (repeats - 1.0) } else { 0.0 };
                between += (ratio - 1.0).powi(2) * expected;
                chance += scatter.max(if self.are_counts { expected } else { 0.0 }) / expected;
                freedom += 1.0;
                repeats_beyond_first += repeats - 1.0;
            }
        }
        let is_real = freedom > 1.0 && between > chance * least_real_ratio(freedom, repeats_beyond_first);
        let kept = 1.0 - chance / between;
        let matters = ratios.iter().any(|ratio| (ratio - 1.0).abs() > 0.005);
        (is_real && matters).then(|| ratios.iter().map(|ratio| 1.0 + kept * (ratio - 1.0)).collect())
    }

    /// From how one hour's excess over the shape goes with later ones', to which Poisson noise adds nothing.
    pub(super) fn swings(&self, shape: &Shape) -> Option<Swings> {
        let weights: Vec<f64> = self.hours().iter().map(|&(hour, _)| shape.at(hour)).collect();
        let level = mean(&self.rates) / mean(&weights);
        if self.rates.len() < HOURS_FOR_SWINGS || level <= 0.0 {
            return None;
        }
        let excess: Vec<f64> = self.rates.iter().zip(&weights).map(|(rate, weight)| rate / level - weight).collect();
        let products = |of: &[f64], lag: usize| of.iter().zip(&of[lag..]).map(|(a, b)| a * b).sum::<f64>();
        // What the first lags would add up to by chance, if the hours were independent.
        let noise = products(&excess, 0) / (excess.len() as f64).sqrt();
        if !(1..=6).any(|last| {
            (1..=last).map(|lag| products(&excess, lag)).sum::<f64>() > SIGNIFICANCE * noise * (last as f64).sqrt()
        }) {
            return None;
        }
        let lags = std::iter::successors(Some(1_usize), |lag| Some(lag + lag.div_ceil(3)));
        let covariance = |lag: usize| {
            (lag as f64, libm::log1p((products(&excess, lag) / products(&weights, lag).max(1e-9)).max(-0.5)))
        };
        let seen: Vec<(f64, f64)> = lags.take_while(|lag| *lag <= excess.len() / 4).map(covariance).collect();
        let memories = (0..)
            .map(|step| libm::exp2(f64::from(step) / 4.0))
            .take_while(|memory_h| *memory_h <= Swings::longest_h(excess.len()));
        let fits = memories.map(|memory_h| {
            let decay = |lag: f64| libm::exp(-lag / memory_h);
            let along: f64 = seen.iter().map(|(lag, covariance)| covariance * decay(*lag)).sum::<f64>().max(0.0);
            let variance = along / seen.iter().map(|(lag, _)| decay(*lag).powi(2)).sum::<f64>();
            (along * variance, variance, memory_h)
        });
        let (_, variance, memory_h) = fits.max_by(|a, b| a.0.total_cmp(&b.0))?;
        Swings::new(variance.sqrt(), memory_h)
    }

    /// The mean of each hour of the week, or of the day, over the mean of all.
    pub(super) fn week(&self, shape: &Shape) -> Vec<Point> {
        let length = if self.rates.len() >= 168 { 168 } else { 24 };
        let mut rates = vec![Vec::new(); length];
        let level = mean(&self.rates);
        self.hours().into_iter().for_each(|(hour, rate)| rates[hour % length].push(rate));
        let point = |(hour, rates): (usize, &Vec<f64>)| Point::exact(hour as f64, mean(rates) / level, shape.at(hour));
        rates.iter().enumerate().filter(|_| self.rates.len() >= 24 && level > 0.0).map(point).collect()
    }

    /// What the trace was too short to show, or shows and a fit leaves out.
    pub(super) fn warnings(&self, shape: &Shape) -> Vec<Warning> {
        let unfitted = match self.rates.len() {
            ..HOURS_FOR_SWINGS => {
                "half a day, so neither `shape` nor `swings` could be fitted, and the rate is that of these hours only"
            }
            HOURS_FOR_SWINGS..24 => "a day, so `shape` could not be fitted, and the rate is that of these hours only",
            24..48 => "two days, so `shape` is that of one day, busy spells and all, and `swings` are understated",
            48..168 => "a week, so `shape` treats all days alike, and slow `swings` are missed",
            168..336 => "two weeks, so `shape` tells only weekends from working days, and slow `swings` are missed",
            _ => "",
        };
        let mut warnings = Vec::new();
        if !unfitted.is_empty() {
            warnings.push(Warning::new(WarningKind::ShortTrace, format!("The trace covers less than {unfitted}.")));
        }
        if !self.window.is_dated && !shape.is_flat() {
            let message = "The times are bare numbers, so 0 was taken as midnight before a Monday. \
                           If it was not, the hours and days of `shape` are shifted.";
            warnings.push(Warning::new(WarningKind::UndatedTrace, message));
        }
        if !self.window.is_dated && self.window.shift > 0 {
            let message = format!(
                "The first row comes on day {} of the file's clock. The rate is that from there on, so set the fit beside \
                 that stretch of the trace, and not the empty days before it.",
                self.window.shift / DAY + 1
            );
            warnings.push(Warning::new(WarningKind::LateStart, message));
        }
        warnings
    }
}
