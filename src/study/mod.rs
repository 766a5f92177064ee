//! Replications on rayon, their estimates, and the comparisons and searches built on them.

mod cautions;
pub(crate) mod closeup;
mod estimate;
pub mod figures;
mod pack;
mod paths;
mod run;
mod runner;
mod store;
mod targets;
mod warning;

pub(crate) use cautions::{GROWING_QUEUE, OMISSIONS};
pub use estimate::Estimate;
pub(crate) use estimate::Sample;
pub use pack::{CurvePoint, InputFile, PackInput, PackOptions, PackResult, Packing, PolicyPacking};
pub(crate) use run::Run;
pub use run::RunResult;
pub use runner::{Progress, Runner};
pub use warning::Warning;
