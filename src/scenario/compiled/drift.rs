//! A tenant's drift compiled: the level that its demand is expected to have, and how far it may stray from that.

use serde::Serialize;

use crate::error::Result;
use crate::scenario::{DemandForecast, Scenario, TenantEntry};
use crate::units::{DAY, Micros, Quantity, Share, hours};

/// Neither the trend nor the walk multiplies demand by more than this.
const MAX_FACTOR: f64 = 10.0;

/// Standard deviations and trends are those of the logarithm of demand.
#[derive(Serialize)]
pub(crate) struct DriftInput {
    /// The day on which the walk begins, counted from the window's opening. It is zero or less.
    pub(crate) first_day: i64,
    level: f64,
    trend_per_day: f64,
    trend_days: f64,
    pub(crate) level_sd: f64,
    pub(crate) trend_sd_per_day: f64,
    /// Of one day's step.
    pub(crate) step_sd: f64,
    /// Of the logarithm of the factor, with mean 1, by which `step_sd` is wrong.
    pub(crate) step_error_sd: f64,
}

/// The standard deviation of the logarithm of a lognormal factor that has a mean of 1 and this standard deviation.
pub(super) fn log_sd(sd: f64) -> f64 {
    libm::log1p(sd * sd).sqrt()
}

impl DriftInput {
    /// What the tenant states, or else what its resampled trace shows.
    pub(super) fn of(scenario: &Scenario, entry: TenantEntry<'_>) -> Result<Option<Self>> {
        let Some(drift) = entry.shared().drift else {
            let record = scenario.record_of(entry);
            return Ok(
                record.and_then(|record| Some(Self::after(record.forecast.as_ref()?, record.days(scenario).end)))
            );
        };
        let Some(sd) = drift.sd() else { return Ok(None) };
        let table = drift.table();
        let error = |error: Option<Share>| log_sd(error.map_or(0.0, |share| share.0));
        Ok(Some(Self {
            first_day: (scenario.offset_of(entry.drift_start()?) / DAY).min(0),
            level: table.and_then(|table| table.level).map_or(1.0, |level| level.0),
            trend_per_day: table.and_then(|table| table.trend).map_or(0.0, |trend| 24.0 * trend.value()),
            trend_days: table.and_then(|table| table.trend_lasts).map_or(f64::MAX, |lasts| hours(lasts.0) / 24.0),
            level_sd: error(table.and_then(|table| table.level_error)),
            trend_sd_per_day: table.and_then(|table| table.trend_error).map_or(0.0, |error| 24.0 * error.value()),
            step_sd: sd.sd_in_hours(24.0),
            step_error_sd: error(table.and_then(|table| table.sd_error)),
        }))
    }

    /// For a record that ends on `end_day`. Its level is in the weights of its blocks. If the window opens later, demand
    /// drifts through the gap. If it opens earlier, it still follows the record at once.
    fn after(forecast: &DemandForecast, end_day: i64) -> Self {
        Self {
            first_day: end_day.min(0),
            level: 1.0,
            trend_per_day: forecast.trend_per_week / 7.0,
            trend_days: forecast.days as f64,
            level_sd: log_sd(forecast.level_error),
            trend_sd_per_day: forecast.trend_error_per_week / 7.0,
            step_sd: forecast.drift_per_week / 7_f64.sqrt(),
            step_error_sd: log_sd(forecast.drift_error),
        }
    }

    /// The factor with this logarithm, within the limit.
    pub(crate) fn factor(logarithm: f64) -> f64 {
        libm::exp(logarithm).min(MAX_FACTOR)
    }

    /// Whether the factor has a mean of 1 up to `day`. It has not if the step is in doubt, or if the limit is within reach.
    pub(crate) fn has_mean_of_one(&self, day: i64) -> bool {
        const OUT_OF_REACH_SDS: f64 = 5.0;
        let trend_sd = self.trend_sd_per_day * self.days_of_trend(day);
        let variance = self.step_sd.powi(2) * self.days_walked(day) + self.level_sd.powi(2) + trend_sd.powi(2);
        self.step_error_sd == 0.0 && OUT_OF_REACH_SDS * variance.sqrt() < libm::log(MAX_FACTOR)
    }

    /// The days for which the walk has gone on, by noon of `day`.
    pub(crate) fn days_walked(&self, day: i64) -> f64 {
        ((day - self.first_day) as f64 + 0.5).max(0.0)
    }

    /// The days for which the trend has gone on, by noon of `day`.
    pub(crate) fn days_of_trend(&self, day: i64) -> f64 {
        self.days_walked(day).min(self.trend_days)
    }

    /// The expected factor on demand in `day`.
    pub(crate) fn expected(&self, day: i64) -> f64 {
        self.level * Self::factor(self.trend_per_day * self.days_of_trend(day))
    }

    /// The standard deviation of the mean level over a window of this length.
    pub(crate) fn sd_over(&self, horizon: Micros) -> f64 {
        let days = hours(horizon) / 24.0;
        let walk_variance = self.step_sd.powi(2) * (days / 3.0 - self.first_day as f64);
        let trend_sd = self.trend_sd_per_day * self.days_of_trend((days / 2.0) as i64);
        (self.level_sd.powi(2) + walk_variance + trend_sd.powi(2)).sqrt()
    }
}
