//! Replications on rayon, their estimates, and the comparisons and searches built on them.

mod estimate;

pub use estimate::Estimate;
