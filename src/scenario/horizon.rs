//! The default window of a scenario whose demand is all recorded.

use super::{JobTenant, Scenario, ServiceTenant, TenantKind};
use crate::trace::{JobRow, Traffic};
use crate::units::{DAY, Duration, Micros, SECOND, YEAR};

impl Scenario {
    /// Where `run.horizon` is not set and every tenant plays a trace once, the window is as long as the record. A longer
    /// one would count idle time that never was, and a shorter one would leave out work.
    pub(super) fn resolve_horizon(&mut self) {
        if self.document.table().get("run").and_then(|run| run.get("horizon")).is_some() {
            return;
        }
        let ends = self.tenants().map(|entry| match entry.kind {
            TenantKind::Jobs(tenant) => self.end_of_jobs(tenant),
            TenantKind::Service(service) => self.end_of_traffic(entry.name, service),
        });
        let end = ends.collect::<Option<Vec<Micros>>>().and_then(|ends| ends.into_iter().max());
        if let Some(end) = end.filter(|&end| end > 0) {
            self.file.run.horizon = Duration(end.min(100 * YEAR));
        }
    }

    /// The midnight after the last job begins. Later days count too while the jobs still hold half their mean load.
    fn end_of_jobs(&self, tenant: &JobTenant) -> Option<Micros> {
        let trace = self.job_trace(tenant).filter(|_| tenant.resample.is_none())?;
        let offset = self.offset_of(trace.origin);
        let begins = |row: &JobRow| row.start.unwrap_or(row.submit) + offset;
        let held_between = |from_day: i64, to_day: i64| -> f64 {
            let inside = |time: Micros| time.clamp(from_day * DAY, to_day * DAY) as f64;
            trace
                .rows
                .iter()
                .map(|row| f64::from(row.count) * (inside(begins(row) + row.duration) - inside(begins(row))))
                .sum()
        };
        let days = (trace.rows.iter().map(begins).max()?.div_euclid(DAY) + 1).max(0);
        let half_the_mean = held_between(0, days) / days as f64 / 2.0;
        // No job begins in the later days, so their load only falls, and the first quiet one can be found by halving.
        let (mut first, mut last) = (days, (100 * YEAR / DAY).max(days));
        while first < last {
            let middle = first.midpoint(last);
            if held_between(middle, middle + 1) > half_the_mean { first = middle + 1 } else { last = middle }
        }
        Some(first * DAY)
    }

    /// The end of the minute of the last request, or of the last step of load.
    fn end_of_traffic(&self, name: &str, service: &ServiceTenant) -> Option<Micros> {
        const MINUTE: Micros = 60 * SECOND;
        let trace = self.traffic.get(name).filter(|_| service.resample.is_none())?;
        let (first, end) = match &trace.rows {
            Traffic::Requests(rows) => (rows.first()?.time, rows.last()?.time + 1),
            Traffic::Load(rows) => (rows.first()?.time, Traffic::end_of_load(rows)),
        };
        let played = ((end - first) as f64 / service.pace.map_or(1.0, |pace| pace.0)).ceil().min(1e17) as Micros;
        Some((first + self.offset_of(trace.origin) + played + MINUTE - 1).div_euclid(MINUTE) * MINUTE)
    }
}
