//! The records that a scenario resamples: the days that each covers, the tenants that share it, and what follows it.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::ToSpan;
use jiff::civil::Date;
use serde::Serialize;

use super::{DemandForecast, MAX_DAYS, forecast_parts};
use crate::import::{JobTrace, TrafficTrace};
use crate::scenario::{DEFAULT_START, Scenario, TenantEntry, TenantKind};
use crate::units::{DAY, HOUR, Micros, hours};

/// One tenant's resampled trace.
#[derive(Clone, Debug)]
pub(crate) struct Record {
    /// The whole days of its file, counted from `origin`, or else from the window's opening.
    days: Range<i64>,
    origin: Option<Date>,
    /// If other tenants take rows of the same file.
    pub(crate) group: Option<Group>,
    /// Nothing, if the tenant states a `drift` of its own.
    pub(crate) forecast: Option<DemandForecast>,
}

/// Tenants that are busy at the same times.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Group {
    /// Names the random numbers that they share.
    pub(crate) name: String,
    /// The share of the variance of each tenant's drift and swings that is common to them all.
    pub(crate) correlation: f64,
}

#[derive(Clone, Copy)]
enum Rows<'a> {
    Jobs(&'a JobTrace),
    Traffic(&'a TrafficTrace),
}

impl<'a> Rows<'a> {
    fn sha256_and_origin(self) -> (&'a str, Option<Date>) {
        match self {
            Self::Jobs(trace) => (&trace.sha256, trace.origin),
            Self::Traffic(trace) => (&trace.sha256, trace.origin),
        }
    }

    /// The days from the day that all dated records are counted from to the day that these rows are.
    fn first_day(self) -> i64 {
        self.sha256_and_origin().1.map_or(0, |origin| origin.duration_since(DEFAULT_START).as_hours() / 24)
    }

    fn times(self) -> impl Iterator<Item = Micros> {
        let times = match self {
            Self::Jobs(trace) => trace.since_opening().iter().map(|row| row.submit).collect(),
            Self::Traffic(trace) => trace.rows.times(),
        };
        let shift = self.first_day() * DAY;
        times.into_iter().map(move |time| time + shift)
    }

    fn by_the_hour(self, days: &Range<i64>) -> Vec<f64> {
        let days = days.start - self.first_day()..days.end - self.first_day();
        match self {
            Self::Jobs(trace) => jobs_by_the_hour(trace, &days),
            Self::Traffic(trace) => trace.rows.by_the_hour(&latest(&days)),
        }
    }
}

fn latest(days: &Range<i64>) -> Range<i64> {
    days.start.max(days.end - MAX_DAYS)..days.end
}

/// The slice-hours that were submitted in each hour of `days`, which count from the trace's origin.
pub(crate) fn jobs_by_the_hour(trace: &JobTrace, days: &Range<i64>) -> Vec<f64> {
    let days = latest(days);
    let mut submitted = vec![0.0; (days.end - days.start).max(0) as usize * 24];
    for row in trace.rows.iter().filter(|row| days.contains(&row.submit.div_euclid(DAY))) {
        submitted[((row.submit - days.start * DAY) / HOUR) as usize] += f64::from(row.count) * hours(row.duration);
    }
    submitted
}

/// A trace does not say when its recording began or ended. Its first day is whole unless its rows begin much later
/// than on any other day, and its last unless they end much earlier. `times` rise.
pub(crate) fn whole_days(times: &[Micros]) -> Range<i64> {
    let [first, .., last] = *times else { return 0..0 };
    let slack = (3 * ((last - first) / times.len() as i64)).clamp(HOUR, 6 * HOUR);
    let days = times.chunk_by(|a, b| a.div_euclid(DAY) == b.div_euclid(DAY));
    let (late, early): (Vec<Micros>, Vec<Micros>) =
        days.map(|day| (day[0].rem_euclid(DAY), DAY - day[day.len() - 1].rem_euclid(DAY))).unzip();
    let is_partial = |own: Micros, others: &[Micros]| own > others.iter().max().unwrap_or(&0) + slack;
    let start = first.div_euclid(DAY) + i64::from(is_partial(late[0], &late[1..]));
    let end = last.div_euclid(DAY) + 1 - i64::from(is_partial(early[early.len() - 1], &early[..early.len() - 1]));
    start..end.max(start)
}

impl Record {
    /// The whole days of its file, counted from the window's opening.
    pub(crate) fn days(&self, scenario: &Scenario) -> Range<i64> {
        let shift = scenario.offset_of(self.origin) / DAY;
        self.days.start + shift..self.days.end + shift
    }

    /// The day after its last, if it has dates.
    pub(crate) fn end_date(&self) -> Option<Date> {
        Some(self.origin?.saturating_add(self.days.end.days()))
    }
}

impl Scenario {
    /// Nothing, unless the tenant resamples a trace.
    pub(crate) fn record_of(&self, entry: TenantEntry<'_>) -> Option<&Record> {
        self.records.get(entry.name).filter(|_| entry.is_resampled())
    }

    fn rows_of(&self, entry: TenantEntry<'_>) -> Option<Rows<'_>> {
        match entry.kind {
            TenantKind::Jobs(tenant) => self.job_trace(tenant).map(|trace| Rows::Jobs(trace)),
            TenantKind::Service(_) => self.traffic.get(entry.name).map(|trace| Rows::Traffic(trace)),
        }
    }

    /// Call it once the traces are read.
    pub(in crate::scenario) fn resolve_records(&mut self) {
        let mut by_file: BTreeMap<_, Vec<(TenantEntry<'_>, Rows<'_>)>> = BTreeMap::new();
        for entry in self.tenants().filter(TenantEntry::is_resampled) {
            let Some(rows) = self.rows_of(entry) else { continue };
            let (sha256, origin) = rows.sha256_and_origin();
            by_file.entry((sha256, origin.is_some())).or_default().push((entry, rows));
        }
        let mut records = BTreeMap::new();
        for ((_, is_dated), tenants) in by_file {
            let mut times: Vec<Micros> = tenants.iter().flat_map(|(_, rows)| rows.times()).collect();
            times.sort_unstable();
            let days = whole_days(&times);
            let (forecasts, correlation) = forecast_parts(tenants.iter().map(|(_, rows)| rows.by_the_hour(&days)));
            let name = tenants.iter().map(|(entry, _)| entry.name).min().filter(|_| tenants.len() > 1);
            for ((entry, _), forecast) in tenants.iter().zip(forecasts) {
                let group = name.map(|name| Group { name: name.to_owned(), correlation });
                let origin = is_dated.then_some(DEFAULT_START);
                let forecast = forecast.filter(|_| entry.shared().drift.is_none());
                records.insert(entry.name.to_owned(), Record { days: days.clone(), origin, group, forecast });
            }
        }
        self.records = records;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hourly(hours: Range<i64>, keeps: impl Fn(i64) -> bool) -> Vec<Micros> {
        hours.filter(|hour| keeps(hour.rem_euclid(24))).map(|hour| hour * HOUR).collect()
    }

    #[test]
    fn days_that_were_recorded_in_part_are_left_out_and_quiet_nights_are_not() {
        assert_eq!(whole_days(&hourly(0..72, |_| true)), 0..3);
        assert_eq!(whole_days(&hourly(-10..82, |_| true)), 0..3);
        assert_eq!(whole_days(&hourly(0..72, |hour| (9..17).contains(&hour))), 0..3);
        assert!(whole_days(&hourly(3..12, |_| true)).is_empty());
    }
}
