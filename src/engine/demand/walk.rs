//! One replication's path of a tenant's drift.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::{DemandDraw, Stream};
use crate::scenario::compiled::{DriftInput, Pattern};
use crate::units::{DAY, MONTH, Micros};

/// Standard normal draws, which the tenants of one group have partly in common.
#[derive(Clone, Copy)]
pub(super) struct Shocks {
    own: Stream,
    /// The group's stream, and the share of the variance that comes from it.
    common: Option<(Stream, f64)>,
}

impl Shocks {
    pub(super) fn new(pattern: &Pattern, draw: DemandDraw, name: &str) -> Self {
        let common =
            pattern.group.as_ref().map(|group| (draw.group_stream.named("common").named(name), group.correlation));
        Self { own: draw.stream.named(name), common }
    }

    pub(super) fn at(&self, index: i64) -> f64 {
        let normal = |stream: Stream| stream.at(index).sample::<f64, _>(StandardNormal);
        let own = normal(self.own);
        self.common.map_or(own, |(common, share)| share.sqrt() * normal(common) + (1.0 - share).sqrt() * own)
    }
}

/// The shocks that a replication draws once. Each day of the window has its own, from 0.
#[derive(Clone, Copy)]
enum Once {
    StepError = -4,
    Level,
    Trend,
    /// All the steps before the window opens, so that no warm-up changes the window.
    Gap,
}

/// A factor on demand that holds still within a day. Its mean is 1, or a little more where the step is in doubt.
pub(super) struct Walk<'a> {
    drift: &'a DriftInput,
    shocks: Shocks,
    /// In this replication.
    step_sd: f64,
    level_sd: f64,
    /// The sum of the window's shocks up to noon of `day`.
    walked: f64,
    day: i64,
    /// The last day that was asked for, and its factor.
    known: (i64, f64),
}

impl<'a> Walk<'a> {
    /// Nothing, if the tenant's demand keeps to its expected level.
    pub(super) fn new(pattern: &'a Pattern, draw: DemandDraw) -> Option<Self> {
        let drift = pattern.drift.as_ref().filter(|_| draw.drifts)?;
        let shocks = Shocks::new(pattern, draw, "drift");
        let error_sd = drift.step_error_sd;
        let step_error = libm::exp(error_sd * (shocks.at(Once::StepError as i64) - error_sd / 2.0));
        // Where demand wanders more than was thought, its present level is less well known too.
        let relative_variance = step_error * step_error / libm::exp(error_sd * error_sd);
        Some(Self {
            drift,
            shocks,
            step_sd: drift.step_sd * step_error,
            level_sd: drift.level_sd * 1_f64.midpoint(relative_variance).sqrt(),
            walked: shocks.at(0) * 0.5_f64.sqrt(),
            day: 0,
            known: (i64::MIN, 1.0),
        })
    }

    /// Days of the window must be asked for in order.
    pub(super) fn factor(&mut self, day: i64) -> f64 {
        if self.known.0 != day {
            let (strayed, variance) = self.strayed(day);
            self.known = (day, DriftInput::factor(strayed - variance / 2.0));
        }
        self.known.1
    }

    /// How far the logarithm has strayed by noon of `day`, and the variance that this is expected to have.
    fn strayed(&mut self, day: i64) -> (f64, f64) {
        while self.day < day {
            self.day += 1;
            self.walked += self.shocks.at(self.day);
        }
        let gap_days = -self.drift.first_day as f64;
        let before_window = gap_days.sqrt() * self.shocks.at(Once::Gap as i64);
        let days = self.drift.days_walked(day);
        let walked = if day < 0 { before_window * days / gap_days.max(1.0) } else { before_window + self.walked };
        let trend_sd = self.drift.trend_sd_per_day * self.drift.days_of_trend(day);
        let strayed = self.step_sd * walked
            + self.level_sd * self.shocks.at(Once::Level as i64)
            + trend_sd * self.shocks.at(Once::Trend as i64);
        // A walk that is wilder than was thought is no more likely to fall, so this goes by the stated step.
        let variance = self.drift.step_sd.powi(2) * days + self.level_sd.powi(2) + trend_sd.powi(2);
        (strayed, variance)
    }
}

/// What drift multiplies a tenant's expected demand by, on average over the window.
pub(crate) fn mean_drift(pattern: &Pattern, draw: DemandDraw, horizon: Micros) -> f64 {
    let days = (horizon - 1) / DAY + 1;
    Walk::new(pattern, draw).map_or(1.0, |mut walk| (0..days).map(|day| walk.factor(day)).sum::<f64>() / days as f64)
}

/// The same in each month from the opening, without end.
pub(crate) fn monthly_drift(pattern: &Pattern, draw: DemandDraw) -> impl Iterator<Item = f64> {
    let mut walk = Walk::new(pattern, draw);
    (0..).map(move |month| {
        let days = month * MONTH / DAY..(month + 1) * MONTH / DAY;
        let count = (days.end - days.start) as f64;
        walk.as_mut().map_or(1.0, |walk| days.map(|day| walk.factor(day)).sum::<f64>() / count)
    })
}

/// How far drift has taken a tenant's demand by the middle of a month.
#[derive(Clone, Copy)]
pub(crate) struct Stray {
    /// Its mean is exactly zero.
    pub(crate) logarithm: f64,
    /// Its mean is exactly 1, since it has no limit. Where the step is in doubt that would not hold, so it is just 1.
    pub(crate) factor: f64,
}

/// One for each month from the opening, without end.
pub(crate) fn monthly_strays(pattern: &Pattern, draw: DemandDraw) -> impl Iterator<Item = Stray> {
    let mut walk = Walk::new(pattern, draw);
    (0..).map(move |month: i64| {
        let Some(walk) = &mut walk else { return Stray { logarithm: 0.0, factor: 1.0 } };
        let (logarithm, variance) = walk.strayed((month * MONTH + MONTH / 2) / DAY);
        let factor = if walk.drift.step_error_sd > 0.0 { 1.0 } else { libm::exp(logarithm - variance / 2.0) };
        Stray { logarithm, factor }
    })
}
