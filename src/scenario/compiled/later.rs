//! The later windows of a scenario, and which of them stand for each part of the planning period.
//!
//! A *stretch* is a time in which no node comes or goes, and no contract for a block begins or ends.

use std::ops::Range;

use serde::Serialize;

use super::SimInput;
use crate::units::{FOREVER, MONTH, Micros};

/// What follows a scenario's own window.
#[derive(Serialize)]
pub(crate) struct Later {
    /// Whether the scenario's own window is left out, since only a later span is asked about.
    pub(crate) skips_own_window: bool,
    /// The stretch for which the end of that window stands, if any.
    #[serde(skip)]
    pub(super) own: Option<OwnWindow>,
    /// By tenant: the growth past which no more could be sold.
    #[serde(skip)]
    pub(crate) max_growths: Vec<f64>,
    /// By time.
    #[serde(skip)]
    pub(super) anchors: Vec<Anchor>,
    /// By their openings.
    pub(crate) windows: Vec<SimInput>,
}

#[derive(Clone)]
pub(super) struct OwnWindow {
    pub(super) stretch_starts: Micros,
    /// The billing months that stand for later ones.
    pub(super) months: Range<usize>,
    pub(super) span: Range<Micros>,
}

/// Where a window stands in the planning period.
pub(super) struct Anchor {
    pub(super) source: Source,
    pub(super) stretch_starts: Micros,
    pub(super) middle: Micros,
    /// The work that is expected then.
    pub(super) work: f64,
}

/// A window that was simulated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Own,
    Later(usize),
}

/// Part of one stretch, with the windows that stand for it and their weights.
pub(crate) struct Piece {
    pub(crate) span: Range<Micros>,
    pub(crate) sources: Vec<(Source, f64)>,
}

impl Later {
    /// Whether it adds nothing to the replications, which can then be shared with a scenario that has no later years.
    pub(super) fn adds_nothing(later: &Option<Self>) -> bool {
        later.as_ref().is_none_or(|later| later.windows.is_empty())
    }

    /// The billing months of the scenario's own window that stand for later ones, and their time.
    pub(crate) fn own_months(&self) -> Option<(Range<usize>, Range<Micros>)> {
        self.own.as_ref().map(|own| (own.months.clone(), own.span.clone()))
    }

    /// `span`, cut at each change of stretch. A piece between two windows is a blend of them.
    pub(crate) fn pieces(&self, span: &Range<Micros>) -> Vec<Piece> {
        let stretches: Vec<&[Anchor]> = self.anchors.chunk_by(|a, b| a.stretch_starts == b.stretch_starts).collect();
        let ends = stretches.iter().skip(1).map(|next| next[0].stretch_starts).chain([FOREVER]);
        let piece = |(anchors, end): (&&[Anchor], Micros)| {
            let span =
                Some(span.start.max(anchors[0].stretch_starts)..span.end.min(end)).filter(|span| !span.is_empty())?;
            let middle = span.start.midpoint(span.end);
            let next = anchors.partition_point(|anchor| anchor.middle <= middle);
            let sources = match (anchors[..next].last(), anchors.get(next)) {
                (Some(before), Some(after)) => {
                    let weight = before.weight_of_next(after, middle);
                    vec![(before.source, 1.0 - weight), (after.source, weight)]
                }
                (before, after) => vec![(before.or(after)?.source, 1.0)],
            };
            Some(Piece { span, sources })
        };
        stretches.iter().zip(ends).filter_map(piece).collect()
    }
}

impl Anchor {
    /// The weight at which a blend with `next` has the demand that steady growth gives at `time`. A full fleet then
    /// earns the same in the blend, and a roomy one earns in proportion.
    fn weight_of_next(&self, next: &Self, time: Micros) -> f64 {
        let by_time = (time - self.middle) as f64 / (next.middle - self.middle) as f64;
        let log_growth = libm::log(next.work / self.work);
        if log_growth.is_normal() { libm::expm1(log_growth * by_time) / libm::expm1(log_growth) } else { by_time }
    }
}

impl SimInput {
    /// The window's time, on the clock of the scenario's own.
    pub(crate) fn span(&self) -> Range<Micros> {
        self.elapsed..self.elapsed + self.horizon
    }

    /// The time from the opening whose months are all simulated in the scenario's own window.
    pub(crate) fn simulated_months_end(&self) -> Micros {
        let is_skipped = self.later.as_ref().is_some_and(|later| later.skips_own_window);
        if is_skipped || self.billing_month != MONTH { 0 } else { self.horizon / MONTH * MONTH }
    }
}
