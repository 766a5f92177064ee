//! Reads the tables that a scenario names, and puts them on its clock.

use std::sync::Arc;

use jiff::civil::Date;

use super::{DEFAULT_START, Failures, Scenario};
use crate::error::{Key, Result};
use crate::trace::{read_jobs, read_outages, read_traffic};
use crate::units::{DAY, Micros};

impl Scenario {
    pub(super) fn read_traces(&mut self, known: Option<&Self>) -> Result<()> {
        for (table, tenants) in [("training", &mut self.file.training), ("agents", &mut self.file.agents)] {
            for (name, tenant) in tenants {
                let (key, Some(path)) = (Key::of(&[table, name]), &tenant.trace) else { continue };
                let read = self.traces.get(path).or(known.and_then(|it| it.traces.get(path))).cloned();
                let trace = read.map_or_else(|| read_jobs(&self.document.beside(path)).map(Arc::new), Ok);
                let trace = trace.map_err(|error| error.at(key.and("trace")))?;
                check_hash(&key, path, &mut tenant.trace_sha256, &trace.sha256)?;
                self.traces.insert(path.clone(), trace);
            }
        }
        for (name, service) in &mut self.file.inference {
            let (key, Some(path)) = (Key::of(&["inference", name]), &service.trace) else { continue };
            let reading = service.read.clone().unwrap_or_default();
            let trace =
                read_traffic(&self.document.beside(path), &reading).map_err(|error| error.at(key.and("trace")))?;
            check_hash(&key, path, &mut service.trace_sha256, &trace.sha256)?;
            self.traffic.insert(name.clone(), Arc::new(trace));
        }
        for (name, pool) in &mut self.file.pools {
            let Some(Failures { trace: Some(path), trace_sha256, .. }) = &mut pool.failures else { continue };
            let key = Key::of(&["pools", name, "failures"]);
            let read = self.outage_traces.get(path).or(known.and_then(|it| it.outage_traces.get(path))).cloned();
            let trace = read.map_or_else(|| read_outages(&self.document.beside(path)).map(Arc::new), Ok);
            let trace = trace.map_err(|error| error.at(key.and("trace")))?;
            check_hash(&key, path, trace_sha256, &trace.sha256)?;
            self.outage_traces.insert(path.clone(), trace);
        }
        Ok(())
    }

    /// What is added to the times of a trace that begins on this day, to put them on the run's clock.
    pub(crate) fn offset_of(&self, origin: Option<Date>) -> Micros {
        origin.map_or(0, |origin| origin.duration_since(self.start).as_hours() / 24) * DAY
    }

    pub(super) fn resolve_start(&mut self) -> Result<()> {
        self.start = match &self.file.run.start {
            Some(text) => Date::strptime("%Y-%m-%d", text.trim().replace('/', "-"))
                .ok()
                .filter(|date| (1900..=9000).contains(&date.year()))
                .ok_or_else(|| {
                    let error =
                        Key::of(&["run"]).fault("start", format!("\"{text}\" is not a date with its year first"));
                    error.help("write it as \"2027-01-04\"; the window opens at that midnight")
                })?,
            None => {
                let of_jobs = self.traces.values().filter_map(|trace| trace.origin);
                let of_jobs = of_jobs.chain(self.traffic.values().filter_map(|trace| trace.origin)).min();
                of_jobs.or(self.outage_traces.values().filter_map(|trace| trace.origin).min()).unwrap_or(DEFAULT_START)
            }
        };
        self.file.run.start = Some(self.start.to_string());
        Ok(())
    }
}

/// Fills in a trace's hash, or holds it to the one that is written.
fn check_hash(table: &Key, path: &str, written: &mut Option<String>, found: &str) -> Result<()> {
    if written.get_or_insert_with(|| found.to_owned()).eq_ignore_ascii_case(found) {
        return Ok(());
    }
    let error = table.fault("trace_sha256", format!("{path} is not the file that was hashed"));
    Err(error.help(format!("restore it, or use it as it is with --set {table}.trace_sha256=none")))
}
