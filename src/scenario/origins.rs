//! Where a scenario's inputs came from.

use std::fmt;
use std::ops::Range;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{DemandForecast, Failures, JobTenant, Resample, Scenario, ServiceTenant, TenantEntry, TenantKind};
use crate::error::Key;
use crate::units::{Amount, Micros};

/// Where the values of a table came from. It is reported, and changes no figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Origin {
    /// Read from records: a trace, a meter or an invoice.
    Measured,
    /// Estimated from records, as by `cardhour fit`.
    Fitted,
    /// A guess or a plan.
    Assumed,
}

/// The word that files use.
impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One table of a scenario, and what its values rest on.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Input {
    /// The input's dotted key, such as `pools.main.cost`.
    pub key: String,
    /// `measured`, `fitted` or `assumed`, as its `origin` key says. By default a trace is measured, a model timed on
    /// this hardware is fitted, and the rest is assumed.
    pub origin: Origin,
    /// The trace that it reads, if any.
    pub trace: Option<TraceUse>,
}

/// What became of a trace's rows. Each is used, or set aside under one reason.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TraceUse {
    /// The trace's path, as you wrote it.
    pub path: String,
    /// The rows that were replayed, billed or resampled.
    pub rows_used: u64,
    /// The number of other rows, by the reason for which they were set aside.
    pub rows_set_aside: IndexMap<String, u64>,
    /// What its demand was multiplied by, if not 1.
    pub scale: Option<f64>,
    /// How many times as fast it was played, if not 1.
    pub pace: Option<f64>,
    /// `days` or `weeks`, if it was resampled.
    pub resample: Option<String>,
    /// What a resampled trace says about the demand that follows it.
    pub forecast: Option<DemandForecast>,
}

impl Input {
    fn new(key: &Key, written: Option<Origin>, trace: Option<TraceUse>) -> Self {
        let origin = written.unwrap_or(if trace.is_some() { Origin::Measured } else { Origin::Assumed });
        Self { key: key.to_string(), origin, trace }
    }

    /// A table that is not part of a scenario.
    pub(crate) fn of_table(name: &str, rows: Option<TraceUse>) -> Self {
        Self::new(&Key::of(&[name]), Some(Origin::Measured), rows)
    }
}

impl TraceUse {
    pub(crate) fn new(path: &str, rows: usize, set_aside: &[(String, u64)]) -> Self {
        let path = path.to_owned();
        let rows_set_aside = set_aside.iter().cloned().collect();
        Self { path, rows_used: rows as u64, rows_set_aside, scale: None, pace: None, resample: None, forecast: None }
    }

    /// With so many of the rows that could be read set aside after all.
    pub(crate) fn less(mut self, rows: usize, reason: &str) -> Self {
        if rows > 0 {
            self.rows_used -= rows as u64;
            *self.rows_set_aside.entry(reason.to_owned()).or_default() += rows as u64;
        }
        self
    }

    fn played(self, scale: Option<Amount>, pace: Option<Amount>, resample: Option<Resample>) -> Self {
        let [scale, pace] = [scale, pace].map(|factor| factor.map(|factor| factor.0).filter(|&factor| factor != 1.0));
        let resample = resample.map(|pieces| match pieces {
            Resample::Days => "days".to_owned(),
            Resample::Weeks => "weeks".to_owned(),
        });
        Self { scale, pace, resample, ..self }
    }
}

impl Scenario {
    /// What a run rests on beside its demand. `run` is its span on its own clock, with the warm-up.
    pub(crate) fn other_inputs(&self, run: &Range<Micros>) -> Vec<Input> {
        let mut inputs = Vec::new();
        for (name, pool) in &self.file.pools {
            let key = Key::of(&["pools", name]);
            if let Some(failures) = &pool.failures {
                let key = key.and("failures");
                let trace = self.outage_rows(failures, run);
                // A trace tells only of whole nodes.
                let beside = [("card", failures.card.is_some()), ("rack", failures.rack.is_some())];
                let beside = beside.into_iter().filter(|&(_, is_given)| is_given && failures.trace.is_some());
                inputs.push(Input::new(&key, failures.origin, trace));
                inputs.extend(beside.map(|(part, _)| Input::new(&key.and(part), None, None)));
            }
            inputs.extend(pool.maintenance.as_ref().map(|_| Input::new(&key.and("maintenance"), None, None)));
        }
        for entry in self.tenants() {
            let tables = [("response", entry.shared().response.is_some()), ("churn", entry.shared().churn.is_some())];
            inputs.extend(
                tables
                    .into_iter()
                    .filter(|&(_, is_given)| is_given)
                    .map(|(key, _)| Input::new(&entry.key().and(key), None, None)),
            );
        }
        inputs.extend(self.money_inputs());
        inputs
    }

    /// An input for each tenant, with every row that could be read counted as used.
    pub(crate) fn demand_inputs(&self) -> Vec<Input> {
        let rows = |entry: TenantEntry<'_>| match entry.kind {
            TenantKind::Jobs(tenant) => self.job_rows(tenant),
            TenantKind::Service(service) => self.traffic_rows(entry.name, service),
        };
        let input = |entry: TenantEntry<'_>| {
            let forecast = self.record_of(entry).and_then(|record| record.forecast.clone());
            entry.input(rows(entry).map(|rows| TraceUse { forecast, ..rows }))
        };
        self.tenants().map(input).collect()
    }

    /// The costs, and the path of prices.
    pub(crate) fn money_inputs(&self) -> Vec<Input> {
        let file = &self.file;
        let business = &self.file.business;
        let costs = file
            .pools
            .iter()
            .map(|(name, pool)| Input::new(&Key::of(&["pools", name, "cost"]), pool.cost.origin, None));
        let has_sums = business.overhead_per_month.0 > 0.0 || !business.adjustments().is_empty();
        let others = [
            ("business", has_sums, business.origin),
            ("support", file.support.is_some(), None),
            ("market", file.has_market(), None),
            ("financing", file.financing.is_some(), None),
        ];
        costs
            .chain(
                others
                    .into_iter()
                    .filter(|&(_, is_given, _)| is_given)
                    .map(|(key, _, origin)| Input::new(&Key::of(&[key]), origin, None)),
            )
            .collect()
    }

    fn job_rows(&self, tenant: &JobTenant) -> Option<TraceUse> {
        let path = tenant.trace.as_ref()?;
        let trace = self.job_trace(tenant)?;
        Some(TraceUse::new(path, trace.rows.len(), &trace.set_aside).played(tenant.scale, None, tenant.resample))
    }

    fn traffic_rows(&self, name: &str, service: &ServiceTenant) -> Option<TraceUse> {
        let path = service.trace.as_ref()?;
        let trace = self.traffic.get(name)?;
        Some(TraceUse::new(path, trace.rows.rows_used(), &trace.set_aside).played(
            service.scale,
            service.pace,
            service.resample,
        ))
    }

    fn outage_rows(&self, failures: &Failures, run: &Range<Micros>) -> Option<TraceUse> {
        let path = failures.trace.as_ref()?;
        let trace = self.outage_trace(failures)?;
        let offset = self.offset_of(trace.origin);
        let outside = trace.rows.iter().filter(|row| row.down + offset >= run.end || row.up + offset < run.start);
        Some(TraceUse::new(path, trace.rows.len(), &trace.set_aside).less(outside.count(), "fell outside the run"))
    }
}

impl TenantEntry<'_> {
    /// The tenant's demand as an input. `trace` says which of its rows were used.
    pub(crate) fn input(&self, trace: Option<TraceUse>) -> Input {
        Input::new(&self.key(), *self.shared().origin, trace)
    }
}
