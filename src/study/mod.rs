//! Replications on rayon, their estimates, and the comparisons and searches built on them.

mod answers;
mod cautions;
pub(crate) mod closeup;
mod compare;
mod discounts;
mod drafts;
mod equilibrium;
mod estimate;
pub mod figures;
mod growing_queue;
mod memory;
mod outline;
mod pack;
mod paths;
mod run;
mod runner;
mod size;
mod store;
mod sweep;
mod targets;
mod warning;

pub(crate) use cautions::{ASSUMED_BEHAVIOUR, GROWING_QUEUE, OMISSIONS};
pub use compare::{Comparison, Difference, Variant};
pub(crate) use drafts::Draft;
pub use estimate::Estimate;
pub(crate) use estimate::Sample;
pub use outline::{Outline, PoolOutline, TenantOutline};
pub use pack::{CurvePoint, InputFile, PackInput, PackOptions, PackResult, Packing, PolicyPacking};
pub(crate) use run::Run;
pub use run::{Best, RunResult};
pub(crate) use runner::on_threads;
pub use runner::{Progress, Runner};
pub use size::{IdleSplit, Saving, Savings, SizeResult, Trial};
#[cfg(feature = "python")]
pub(crate) use sweep::{Parcel, overrides_in};
pub use sweep::{Point, Study, StudyResult, Swing, SwingEnd};
pub(crate) use sweep::{Shard, ShardResult, number_and_unit, with_unit};
pub use warning::Warning;
