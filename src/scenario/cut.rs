//! A scenario whose records are cut short, as they would have been at an earlier date.

use std::sync::Arc;

use jiff::civil::Date;

use super::Scenario;
use crate::import::TrafficTrace;

impl Scenario {
    /// Gives each trace of demand that has only bare numbers the date on which the window opens, so that `run.start`
    /// can move along it. Variants that are made of the result share its traces.
    pub(crate) fn with_dated_traces(&self) -> Self {
        let mut dated = self.clone();
        for trace in dated.traces.values_mut().filter(|trace| trace.origin.is_none()) {
            Arc::make_mut(trace).origin = Some(self.start);
        }
        for trace in dated.traffic.values_mut().filter(|trace| trace.origin.is_none()) {
            Arc::make_mut(trace).origin = Some(self.start);
        }
        dated
    }

    /// A scenario whose variants see only the rows before `cut`. Nothing, if some trace has too few of those.
    pub(crate) fn with_traces_until(&self, cut: Date) -> Option<Self> {
        let mut earlier = self.clone();
        let end = |origin| self.offset_of(Some(cut)) - self.offset_of(origin);
        for trace in earlier.traces.values_mut() {
            *trace = Arc::new(trace.until(end(trace.origin))?);
        }
        for trace in earlier.traffic.values_mut() {
            *trace =
                Arc::new(TrafficTrace { rows: trace.rows.until(end(trace.origin))?, ..TrafficTrace::clone(trace) });
        }
        Some(earlier)
    }
}
