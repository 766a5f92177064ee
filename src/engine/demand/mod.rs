//! What tenants ask for, and when. Nothing here depends on the fleet, so two variants of a
//! scenario meet the same demand.

mod arrivals;
mod callers;
mod choice;
mod forecast;
mod in_progress;
mod jobs;
mod load;
mod rows;
mod stream;
mod wants;

pub(crate) use choice::{Choice, Outlook, SpotHistory, choose};
pub(crate) use forecast::{Basis, forecast};
pub(crate) use in_progress::jobs_in_progress;
pub(crate) use jobs::{JobStream, NewJob};
pub(crate) use stream::{Random, Stream};
pub(crate) use wants::Wants;

use crate::scenario::compiled::{Pattern, SimInput};
use crate::units::Micros;

/// What one tenant's demand is drawn with in one replication.
#[derive(Clone, Copy)]
pub(crate) struct DemandDraw {
    pub(crate) stream: Stream,
    /// On all of its demand.
    pub(crate) factor: f64,
    /// The volume at which jobs are drawn. Each then decides whether it is bought at its own price.
    pub(crate) max_volume: f64,
    /// From the start of the warm-up to the last moment that is needed.
    pub(crate) span: (Micros, Micros),
}

impl DemandDraw {
    /// For the `SimInput`'s own warm-up and window, with no forecast error.
    pub(crate) fn at_forecast(input: &SimInput, stream: Stream) -> Self {
        Self { stream, factor: 1.0, max_volume: 1.0, span: (-input.warmup, input.horizon) }
    }
}

/// A tenant's factor on demand in each hour from the window's opening.
pub(crate) fn hourly_factors(pattern: &Pattern, stream: Stream) -> impl Iterator<Item = f64> {
    let mut intensity = arrivals::Intensity::new(pattern, stream, 0);
    (0..).map(move |hour| intensity.in_hour(hour))
}
