//! The scenarios that a backtest runs: a stretch of the record as it was, and a forecast of it from the days before.

use std::ops::Range;

use jiff::ToSpan;
use jiff::civil::Date;
use toml::{Table, Value};

use super::result::Way;
use crate::analysis::fit::{FitInput, fit_jobs, fit_load};
use crate::analysis::run::on_fresh_seeds;
use crate::error::{Error, Key, Result};
use crate::scenario::{Override, Scenario, TenantEntry, TenantKind};

/// A scenario whose recorded tenants all resample their traces, at the scale and the pace at which they were recorded.
pub(super) struct Subject {
    scenario: Scenario,
    first_day: Date,
    /// The whole days that all its records cover.
    pub(super) days: i64,
}

fn recorded(scenario: &Scenario) -> impl Iterator<Item = TenantEntry<'_>> {
    scenario.tenants().filter(|entry| entry.trace().is_some())
}

/// The table at `key` as it was written, without some of its keys.
fn table_without(scenario: &Scenario, key: &Key, left_out: &[&str]) -> Table {
    let table = key.0.iter().try_fold(scenario.document.table(), |table, part| table.get(part)?.as_table());
    let mut table = table.cloned().unwrap_or_default();
    table.retain(|name, _| !left_out.contains(&name));
    table
}

impl Subject {
    pub(super) fn of(scenario: &Scenario) -> Result<Self> {
        let resampling = |entry: TenantEntry<'_>| {
            let mut table = table_without(scenario, &entry.key(), &["scale", "pace"]);
            table.entry("resample").or_insert("weeks".into());
            Override::new(entry.key(), table)
        };
        let resampled = scenario.with_dated_traces().with(&recorded(scenario).map(resampling).collect::<Vec<_>>())?;
        let spans = recorded(&resampled).filter_map(|entry| Some(resampled.record_of(entry)?.days(&resampled)));
        let Some(days) = spans.reduce(|a, b| a.start.max(b.start)..a.end.min(b.end)) else {
            let error = Error::new("no tenant has a `trace`, so there is no record to test forecasts on");
            return Err(scenario
                .document
                .locate(error.help("give a tenant a `trace`, or give `backtest` the record itself")));
        };
        let first_day = resampled.start.saturating_add(days.start.days());
        Ok(Self { scenario: resampled, first_day, days: (days.end - days.start).max(0) })
    }

    /// By tenant: whether it has a record.
    pub(super) fn recorded_tenants(&self) -> Vec<bool> {
        self.scenario.tenants().map(|entry| entry.trace().is_some()).collect()
    }

    pub(super) fn date(&self, day: i64) -> Date {
        self.first_day.saturating_add(day.days())
    }

    /// Sets the window to some of the record's days, and leaves the warm-up to be chosen for them.
    fn window(&self, days: &Range<i64>, left_out: &[&str]) -> Override {
        let key = Key::of(&["run"]);
        let mut run = table_without(&self.scenario, &key, &[&["warmup", "demand_scale"], left_out].concat());
        run.insert("start".to_owned(), self.date(days.start).to_string().into());
        run.insert("horizon".to_owned(), format!("{}d", days.end - days.start).into());
        Override::new(key, run)
    }

    /// The record itself, played once. What is drawn, such as failures, shares no random numbers with a forecast.
    pub(super) fn as_it_was(&self, days: &Range<i64>) -> Result<Scenario> {
        let played_once = |entry: TenantEntry<'_>| {
            Override::new(entry.key(), table_without(&self.scenario, &entry.key(), &["resample", "drift"]))
        };
        let changes = recorded(&self.scenario).map(played_once).chain([self.window(days, &["forecast_error"])]);
        on_fresh_seeds(&self.scenario.with(&changes.collect::<Vec<_>>())?)
    }

    /// What a user would have run as `days` began. Nothing, if some tenant had no rows by then.
    pub(super) fn forecast(&self, days: &Range<i64>, way: Way) -> Result<Option<Scenario>> {
        let Some(earlier) = self.scenario.with_traces_until(self.date(days.start)) else { return Ok(None) };
        let mut changes = vec![self.window(days, &[])];
        if way == Way::Fit {
            for entry in recorded(&earlier) {
                changes.push(Override::new(entry.key(), fitted(&earlier, entry)?));
            }
        }
        earlier.with(&changes).map(Some)
    }
}

/// The tenant's table, with the keys of a fit in place of its trace. Its own keys stand, a `drift` among them.
fn fitted(scenario: &Scenario, entry: TenantEntry<'_>) -> Result<Table> {
    let path = scenario.document.beside(entry.trace().unwrap_or_default());
    let fit = match entry.kind {
        TenantKind::Jobs(tenant) => {
            let trace = scenario.trace_as_read(tenant).expect("a recorded tenant has a trace");
            fit_jobs(&FitInput::of(path, tenant.read.clone().unwrap_or_default()), trace)?
        }
        TenantKind::Service(service) => {
            fit_load(&FitInput::of(path, service.read.clone().unwrap_or_default()), &scenario.traffic[entry.name])?
        }
    };
    let mut own = table_without(scenario, &entry.key(), &["trace", "trace_sha256", "read", "resample"]);
    let mut table = fit.fitted;
    // A fit takes each job of a trace with no counts to need one slice, where the tenant may say otherwise.
    if let Some(Value::Array(sizes)) = table.get_mut("sizes")
        && let Some(count) = own.remove("count")
    {
        sizes.iter_mut().for_each(|size| size["count"] = count.clone());
    }
    table.extend(own);
    Ok(table)
}
