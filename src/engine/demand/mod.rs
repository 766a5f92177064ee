//! What tenants ask for, and when. Nothing here depends on the fleet, so two variants of a
//! scenario meet the same demand.

mod arrivals;
mod callers;
mod choice;
mod forecast;
mod in_progress;
mod jobs;
mod load;
mod renewals;
mod resampling;
mod rows;
mod stream;
mod walk;
mod wants;

pub(crate) use choice::{Choice, Outlook, SpotHistory, choose};
pub(crate) use forecast::{Basis, forecast};
pub(crate) use in_progress::jobs_in_progress;
pub(crate) use jobs::{JobStream, NewJob};
pub(crate) use stream::{Random, Stream};
pub(crate) use walk::{mean_drift, monthly_drift, monthly_strays};
pub(crate) use wants::{Playback, Wants};

use crate::scenario::compiled::{Pattern, SimInput};
use crate::units::Micros;

/// What one tenant's demand is drawn with in one replication.
#[derive(Clone, Copy)]
pub(crate) struct DemandDraw {
    pub(crate) stream: Stream,
    /// The stream that it shares with the rest of its group. Without a group, it is `stream`.
    pub(crate) group_stream: Stream,
    /// Whether its drift is drawn. If not, demand keeps to its expected level.
    pub(crate) drifts: bool,
    /// On all of its demand.
    pub(crate) factor: f64,
    /// The volume at which jobs are drawn. Each then decides whether it is bought at its own price.
    pub(crate) max_volume: f64,
    /// From the start of the warm-up to the last moment that is needed.
    pub(crate) span: (Micros, Micros),
}

impl DemandDraw {
    /// For the `SimInput`'s own warm-up and window, with no forecast error and no drift.
    pub(crate) fn at_forecast(input: &SimInput, stream: Stream) -> Self {
        Self {
            stream,
            group_stream: stream,
            drifts: false,
            factor: 1.0,
            max_volume: 1.0,
            span: (-input.warmup, input.horizon),
        }
    }
}

/// A tenant's factor on demand in each hour from the window's opening.
pub(crate) fn hourly_factors(pattern: &Pattern, draw: DemandDraw) -> impl Iterator<Item = f64> {
    let mut intensity = arrivals::Intensity::new(pattern, draw);
    (0..).map(move |hour| intensity.in_hour(hour))
}
