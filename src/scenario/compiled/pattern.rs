//! How a tenant's demand is expected to move with the calendar.

use std::ops::Range;

use jiff::ToSpan;
use jiff::civil::Date;

use serde::Serialize;

use super::drift::{DriftInput, log_sd};
use super::volume::hours_in;
use crate::error::Result;
use crate::scenario::forecast::Group;
use crate::scenario::{Drift, Scenario, Shape, TenantEntry};
use crate::units::{DAY, HOUR, Micros, Quantity, YEAR, hours, micros};

/// Factors on a tenant's mean demand, constant within each hour.
#[derive(Serialize)]
pub(crate) struct Pattern {
    /// From the window's opening, with mean 1.
    pub(super) week: Vec<f64>,
    /// The scenario's factor on all demand.
    pub(crate) scale: f64,
    /// What its answer to prices is expected to multiply its demand by. Plans go by this, and draws do not.
    #[serde(skip)]
    pub(crate) expected_volume: f64,
    log_growth_per_hour: f64,
    /// For a later window: the hours since the scenario's own opened, and what growth has multiplied demand by in them.
    elapsed_h: i64,
    earlier_growth: f64,
    quarter_end: Option<Rush>,
    pub(crate) swings: Option<Swings>,
    pub(crate) drift: Option<DriftInput>,
    /// By day from the window's opening, if they are known.
    known_levels: Vec<f64>,
    pub(crate) group: Option<Group>,
}

#[derive(Serialize)]
struct Rush {
    start: Date,
    factor: f64,
    hours: f64,
}

/// An Ornstein-Uhlenbeck process in the logarithm of demand.
#[derive(Serialize)]
pub(crate) struct Swings {
    pub(crate) sigma: f64,
    /// Between one hour and the next.
    pub(crate) correlation: f64,
}

impl Pattern {
    pub(super) fn new(scenario: &Scenario, entry: TenantEntry<'_>, index: usize, scale: f64) -> Result<Self> {
        let tenant = entry.shared();
        let start = scenario.start;
        let stated_group = tenant.drift.as_ref().and_then(Drift::table).and_then(|drift| {
            let correlation = drift.correlation.map_or(1.0, |share| share.0);
            Some(Group { name: format!("group {}", drift.group.as_ref()?), correlation })
        });
        let log_growth_per_hour = tenant.growth.map_or(0.0, Quantity::value);
        let earlier_growth = scenario.sample.as_ref().map_or(1.0, |sample| {
            libm::exp(log_growth_per_hour * hours(sample.elapsed)).min(sample.max_growths[index])
        });
        Ok(Self {
            elapsed_h: scenario.elapsed() / HOUR,
            earlier_growth,
            drift: DriftInput::of(scenario, entry)?,
            known_levels: if let Some(Drift::KnownLevels(levels)) = tenant.drift { levels.clone() } else { Vec::new() },
            group: stated_group.or_else(|| scenario.record_of(entry)?.group.clone()),
            week: week_of(tenant.shape, start),
            scale,
            expected_volume: 1.0,
            log_growth_per_hour,
            quarter_end: tenant.quarter_end.as_ref().map(|quarter_end| Rush {
                start,
                factor: quarter_end.factor.0,
                hours: hours(quarter_end.duration.0),
            }),
            swings: tenant.swings.as_ref().map(|swings| Swings {
                sigma: log_sd(swings.sd.0),
                correlation: libm::exp(-(HOUR as f64) / swings.memory.0 as f64),
            }),
        })
    }

    /// The factor on demand that is the same in every hour, once demand has answered prices.
    pub(crate) fn expected_scale(&self) -> f64 {
        self.scale * self.expected_volume
    }

    /// The expected factor in this hour, counted from the window's opening.
    pub(crate) fn expected(&self, hour: i64) -> f64 {
        self.expected_volume * self.as_written(hour)
    }

    /// As [`Self::expected`], before demand has answered prices.
    pub(crate) fn as_written(&self, hour: i64) -> f64 {
        let rush = self.quarter_end.as_ref().map_or(1.0, |rush| rush.factor(self.elapsed_h + hour));
        self.scale
            * self.week[hour.rem_euclid(168) as usize]
            * self.growth(hour)
            * self.level(hour.div_euclid(24))
            * rush
    }

    /// The level that drift is expected to give to demand in `day`.
    pub(crate) fn level(&self, day: i64) -> f64 {
        let day = self.elapsed_h / 24 + day;
        let known = self.known_levels.get(day.max(0) as usize).or(self.known_levels.last());
        self.drift.as_ref().map_or(known.copied().unwrap_or(1.0), |drift| drift.expected(day))
    }

    pub(super) fn mean_between(&self, from: Micros, to: Micros) -> f64 {
        hours_in(from, to).map(|(hour, share)| share * self.expected(hour)).sum::<f64>() / hours(to - from)
    }

    /// What growth and drift are expected to have multiplied demand by at `time`.
    pub(crate) fn trend_at(&self, time: Micros) -> f64 {
        self.growth(time / HOUR) * self.level(time / DAY)
    }

    /// The mean of that over `span`, with the rush at each quarter's end but without the hours of the week.
    pub(crate) fn mean_level(&self, span: &Range<Micros>) -> f64 {
        let steps = if self.quarter_end.is_some() { (span.end - span.start) / DAY + 1 } else { 4 };
        let at_step = |step: i64| {
            let time = span.start + (span.end - span.start) / (2 * steps) * (2 * step + 1);
            self.trend_at(time) * self.quarter_end.as_ref().map_or(1.0, |rush| rush.factor(time / HOUR))
        };
        (0..steps).map(at_step).sum::<f64>() / steps as f64
    }

    /// As [`Self::mean_level`], for the very hours of the week that `span` has.
    pub(crate) fn played_level(&self, span: &Range<Micros>) -> f64 {
        self.mean_between(span.start, span.end) / self.expected_scale().max(f64::MIN_POSITIVE)
    }

    /// The mean factor over whole weeks and quarters, if growth stopped at `time`.
    pub(super) fn long_run_mean(&self, time: Micros) -> f64 {
        let quarter_h = hours(YEAR) / 4.0;
        let rush = self.quarter_end.as_ref().map_or(1.0, |rush| 1.0 + (rush.factor - 1.0) * rush.hours / quarter_h);
        self.expected_scale() * self.trend_at(time) * rush
    }

    pub(super) fn is_flat_week(&self) -> bool {
        self.week.iter().all(|&factor| factor == self.week[0])
    }

    /// How long a swing or a quarter's end can keep up a backlog, with the time that it takes to clear.
    pub(super) fn longest_surge(&self) -> Micros {
        let swing_h = self.swings.as_ref().map_or(0.0, |swings| -6.0 / libm::log(swings.correlation));
        let rush_h = self.quarter_end.as_ref().map_or(0.0, |rush| 4.0 * rush.hours);
        micros(swing_h.max(rush_h) * 3600.0)
    }

    /// A bound on [`Self::as_written`] in this hour of the warm-up, and in all hours before it.
    pub(crate) fn peak_before(&self, hour: i64) -> f64 {
        let rush = self.quarter_end.as_ref().map_or(1.0, |rush| rush.factor.max(1.0));
        let first_day = self.drift.as_ref().map_or(0, |drift| drift.first_day);
        let level = self.level(hour.div_euclid(24)).max(self.level(first_day - 1 - self.elapsed_h / 24));
        self.scale * self.week.iter().copied().fold(0.0, f64::max) * self.growth(hour) * level * rush
    }

    fn growth(&self, hour: i64) -> f64 {
        if self.log_growth_per_hour == 0.0 {
            return 1.0;
        }
        // Falling demand is not carried back into the warm-up, where it would build a backlog that never was. In the
        // window, the cap keeps an absurd growth finite, so that the limit on work can refuse it.
        let max_exponent = if hour < 0 { 0.0 } else { 200.0 };
        self.earlier_growth * libm::exp((self.log_growth_per_hour * (hour as f64 + 0.5)).min(max_exponent))
    }

    /// What swings add to the variance of a long stretch's demand, for each hour of it, at a mean demand of 1.
    pub(super) fn swing_variance_h(&self) -> f64 {
        self.swings.as_ref().map_or(0.0, |swings| {
            libm::expm1(swings.sigma * swings.sigma) * (1.0 + swings.correlation) / (1.0 - swings.correlation)
        })
    }
}

impl Rush {
    fn factor(&self, hour: i64) -> f64 {
        let day = self.start.saturating_add(hour.div_euclid(24).days());
        let last_day = Date::constant(day.year(), (day.month() + 2) / 3 * 3, 1).last_of_month();
        let hours_left = i64::from(last_day.day_of_year() - day.day_of_year() + 1) * 24 - hour.rem_euclid(24);
        if hours_left as f64 <= self.hours { self.factor } else { 1.0 }
    }
}

/// Hour by hour from the window's opening, with mean 1.
pub(super) fn week_of(shape: &Shape, start: Date) -> Vec<f64> {
    let first_hour = start.weekday().to_monday_zero_offset() as usize * 24;
    let steps: Vec<f64> = (0..168).map(|hour| shape.height((first_hour + hour) % 168)).collect();
    let mean = steps.iter().sum::<f64>() / 168.0;
    steps.iter().map(|step| step / mean).collect()
}
