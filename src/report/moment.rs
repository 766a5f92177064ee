//! The cards at a moment that the user chooses.

use crate::engine::sim::Snapshot;
use crate::report::Reportable;
use crate::report::document::Document;
use crate::report::run::{TypicalRun, slots_chart};

/// A report of one chart.
pub(crate) struct Moment<'a> {
    pub(crate) run: TypicalRun<'a>,
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) title: &'a str,
}

impl Reportable for Moment<'_> {
    fn describe(&self, document: &mut Document) {
        let week = self.run.week(self.snapshot.at_h);
        document.chart(slots_chart(document.layout, self.run, &week, self.snapshot, self.title));
    }
}
