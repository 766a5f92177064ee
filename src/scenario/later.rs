//! Variants of a scenario that stand for its later years. No file spells these.

use std::ops::Range;

use super::Scenario;
use crate::units::{Duration, Micros};

/// A span of time that is asked about on its own. The scenario's window is then not simulated.
#[derive(Clone, Debug)]
pub(crate) struct Focus {
    pub(crate) span: Range<Micros>,
    /// Whether it is sampled twice a year at least, in longer windows, since a small difference is to be measured.
    pub(crate) is_thorough: bool,
}

/// A short window that is simulated in place of a later stretch. Its fleet and its contracts hold still.
#[derive(Clone, Debug)]
pub(crate) struct WindowSample {
    /// From the opening of the scenario's own window to the opening of this one.
    pub(crate) elapsed: Micros,
    pub(crate) length: Micros,
    /// How much of each trace has gone by as it opens.
    pub(crate) trace_skipped: Micros,
    /// By tenant: the most that growth may have multiplied its demand by.
    pub(crate) max_growths: Vec<f64>,
}

impl Scenario {
    pub(crate) fn focused_on(&self, span: Range<Micros>, is_thorough: bool) -> Self {
        Self { focus: Some(Focus { span, is_thorough }), ..self.clone() }
    }

    /// The scenario of a later window, which finds its own warm-up unless it plays a record once.
    pub(crate) fn sampled(&self, sample: WindowSample, plays_a_record: bool) -> Self {
        let mut later = self.clone();
        later.file.run.horizon = Duration(sample.length);
        if !plays_a_record || sample.trace_skipped > 0 {
            later.file.run.warmup = None;
            later.file.run.extend_warmup = None;
        }
        // A round that always began with the window would weigh too much in a short one.
        later.file.pools.values_mut().flat_map(|pool| &mut pool.maintenance).for_each(|rounds| rounds.first = None);
        Self { sample: Some(sample), focus: None, ..later }
    }

    /// Zero, unless this is a later window.
    pub(crate) fn elapsed(&self) -> Micros {
        self.sample.as_ref().map_or(0, |sample| sample.elapsed)
    }
}
