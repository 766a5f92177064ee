//! The level at which a record ends, and how far demand may wander from there.

use std::ops::Range;

use jiff::ToSpan;
use jiff::civil::Date;

use super::FitInput;
use super::table::{self, Table};
use super::window::Window;
use crate::import::Reading;
use crate::scenario::DemandForecast;
use crate::scenario::forecast::{forecast_parts, whole_days};
use crate::units::{DAY, Micros};

/// A weekly trend is written if it, or the doubt about it, is at least this large.
const LEAST_TREND: f64 = 0.0005;

pub(super) struct FittedDrift {
    forecast: DemandForecast,
    /// The record's whole days, on the trace's clock.
    pub(super) days: Range<i64>,
    /// The day after them, if the record has dates.
    pub(super) end_date: Option<Date>,
    /// The file's name, if only some of its rows were fitted. With the correlation of those to the rest, if it is known.
    group: Option<(String, Option<f64>)>,
}

/// A share in whole percent, or to two figures if it is small.
fn percent(share: f64) -> f64 {
    format!("{:.1e}", 100.0 * share).parse().unwrap_or(0.0)
}

impl FittedDrift {
    /// From the `times` of a trace's rows, and its demand in each hour of some days. Nothing, without a whole day.
    pub(super) fn of(
        times: &[Micros],
        origin: Option<Date>,
        by_the_hour: impl Fn(&Range<i64>) -> Vec<f64>,
    ) -> Option<Self> {
        let days = whole_days(times);
        let forecast = DemandForecast::of_hours(&by_the_hour(&days))?;
        let end_date = origin.map(|origin| origin.saturating_add(days.end.days()));
        Some(Self { forecast, days, end_date, group: None })
    }

    /// Ties the tenant to others that are fitted from the same file, if `subject` keeps only some of its rows. `of_file`
    /// reads the file in some way, and gives its demand in each hour of the days before `end_date`.
    pub(super) fn within_file(
        mut self,
        subject: &FitInput,
        of_file: impl Fn(&Reading, &Self) -> Option<Vec<f64>>,
    ) -> Self {
        if !subject.reading.only.is_empty() {
            let unfiltered = Reading { only: Default::default(), ..subject.reading.clone() };
            let correlation = of_file(&subject.reading, &self).zip(of_file(&unfiltered, &self)).map(|(own, all)| {
                let rest = all.iter().zip(&own).map(|(all, own)| (all - own).max(0.0)).collect();
                forecast_parts([own, rest].into_iter()).1
            });
            self.group = Some((subject.file_name(), correlation));
        }
        self
    }

    /// The record's days, on the clock of a trace of the same file that begins on `origin`.
    pub(super) fn days_from(&self, origin: Option<Date>) -> Range<i64> {
        let end =
            self.end_date.zip(origin).map_or(self.days.end, |(end, origin)| end.duration_since(origin).as_hours() / 24);
        end - (self.days.end - self.days.start)..end
    }

    /// The level in each day of the window, over the record's mean.
    pub(super) fn daily_levels(&self, window: &Window) -> Vec<f64> {
        let days_ago = |day: usize| (self.days.end - window.shift / DAY) as f64 - day as f64 - 0.5;
        (0..window.hours().div_ceil(24)).map(|day| self.forecast.past_level(days_ago(day))).collect()
    }

    /// The level as the record ends, over its mean.
    pub(super) fn level(&self) -> f64 {
        self.forecast.level
    }

    pub(super) fn write(&self, table: &mut Table, window: &Window) {
        let forecast = &self.forecast;
        let share = |share: f64| format!("\"{}%\"", percent(share));
        let weekly = |share: f64| format!("\"{}%/w\"", percent(share));
        let levels: Vec<f64> = window.levels.iter().map(|&level| table::rounded(level)).collect();
        let comment = format!(
            "The demand to expect as the data end, over their mean, and how far it may wander from there.\n\
             To ask about the recorded days themselves, write their levels in place of these keys:\n\
             drift = {levels:?}"
        );
        table.key("drift.level", table::rounded(forecast.level), &comment);
        table.key("drift.level_error", share(forecast.level_error), "");
        table.key("drift.sd", weekly(forecast.drift_per_week), "");
        table.key("drift.sd_error", share(forecast.drift_error), "");
        if forecast.trend_per_week.abs().max(forecast.trend_error_per_week) >= LEAST_TREND {
            table.key("drift.trend", weekly((libm::expm1(forecast.trend_per_week) * 1e4).round() / 1e4 + 0.0), "");
            table.key("drift.trend_error", weekly(forecast.trend_error_per_week), "");
            table.key("drift.trend_lasts", format!("\"{}d\"", forecast.days), "");
        }
        if let Some(date) = self.end_date {
            table.key("drift.from", format!("\"{date}\""), "");
        }
        if let Some((file, correlation)) = &self.group {
            table.key("drift.group", table::quoted(file), "Tenants that are fitted from this file are busy together.");
            correlation.iter().for_each(|&correlation| table.key("drift.correlation", share(correlation), ""));
        }
    }
}
