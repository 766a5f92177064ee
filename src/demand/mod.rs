//! What tenants ask for, and when. Nothing here depends on the fleet, so two variants of a
//! scenario meet the same demand.

mod arrivals;
mod callers;
mod forecast;
mod in_progress;
mod jobs;
mod load;
mod rows;
mod stream;

pub(crate) use forecast::{expected_route, forecast};
pub(crate) use in_progress::jobs_in_progress;
pub(crate) use jobs::{JobStream, NewJob, is_interruptible};
pub(crate) use load::Wants;
pub(crate) use stream::{Random, Stream};

/// A tenant's factor on demand in each hour from the window's opening.
pub(crate) fn hourly_factors(pattern: &crate::plan::Pattern, stream: Stream) -> impl Iterator<Item = f64> {
    let mut intensity = arrivals::Intensity::new(pattern, stream, 0);
    (0..).map(move |hour| intensity.in_hour(hour))
}
