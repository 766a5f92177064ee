//! What tenants ask for, and when. Nothing here depends on the fleet, so two variants of a
//! scenario meet the same demand.

mod arrivals;
mod callers;
mod forecast;
mod jobs;
mod load;
mod stream;

pub(crate) use forecast::{expected_route, forecast};
pub(crate) use jobs::{JobStream, NewJob};
pub(crate) use load::Wants;
pub(crate) use stream::{Random, Stream};
