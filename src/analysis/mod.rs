//! Replications on rayon, their estimates, and the comparisons and searches built on them.

mod answers;
pub(crate) mod bill;
pub mod buy;
pub(crate) mod closeup;
mod compare;
mod discounts;
mod drafts;
mod equilibrium;
mod estimate;
pub mod figures;
pub(crate) mod fit;
mod growing_queue;
mod memory;
mod outline;
mod pack;
mod paths;
mod run;
mod runner;
mod size;
mod store;
mod study;
mod targets;
mod warnings;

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
pub(crate) use study::{Parcel, overrides_in};
pub use study::{Point, Sensitivity, SensitivityEnd, Study, StudyResult};
pub(crate) use study::{Shard, ShardResult, number_and_unit, with_unit};
pub(crate) use warnings::WarningKind;
pub use warnings::{Severity, Warning};
