//! Replications on rayon, their estimates, and the comparisons and searches built on them.

mod estimate;
mod pack;
mod warning;

pub use estimate::Estimate;
pub use pack::{CurvePoint, InputFile, PackInput, PackOptions, PackResult, Packing, PolicyPacking};
pub use warning::Warning;
