//! Queue order, placement, quotas and preemption.

mod placement;

pub(crate) use placement::{Claims, Placer, Rule};
pub use placement::{Placement, Spot};
