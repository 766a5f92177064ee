//! What tenants ask for, and when. Nothing here depends on the fleet, so two variants of a
//! scenario meet the same demand.

mod arrivals;
mod jobs;
mod load;
mod stream;

pub(crate) use jobs::JobStream;
pub(crate) use load::Load;
pub(crate) use stream::{Random, Stream};
