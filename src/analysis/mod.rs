//! The runner and its statistics, the figures and warnings of a run, and a module for each question that users ask.

pub(crate) mod backtest;
pub(crate) mod bill;
pub mod buy;
mod compare;
mod estimate;
pub mod figures;
pub(crate) mod fit;
mod pack;
pub(crate) mod plan;
mod price;
pub(crate) mod quote;
mod response;
pub(crate) mod run;
mod runner;
mod size;
mod span;
mod study;
mod warnings;
mod weights;

pub use compare::{Comparison, Difference, Variant};
pub use estimate::Estimate;
pub(crate) use estimate::Sample;
pub use pack::{CurvePoint, InputFile, PackInput, PackOptions, PackResult, Packing, PolicyPacking};
pub(crate) use price::MUCH_OF_REVENUE;
pub use price::{ElasticityCheck, PriceResult, PriceSearch, PriceSetting, RateCardRow, SettingPoint, TariffGain};
pub(crate) use response::HIGHEST_SCALE;
pub use response::{OutcomeAtPrice, PriceToPublish, TokenListPrices};
pub(crate) use run::Run;
pub use run::outline::{Outline, PoolOutline, TenantOutline};
pub use run::range_sources::RangeSources;
pub use run::{Best, RunResult};
pub use runner::{Progress, Runner};
pub use size::{IdleSplit, Safety, Saving, Savings, SizeResult, Trial};
#[cfg(feature = "python")]
pub(crate) use study::overrides_in;
pub use study::{Point, Sensitivity, SensitivityEnd, Study, StudyResult};
pub(crate) use study::{Shard, ShardResult, number_and_unit, with_unit};
pub(crate) use warnings::WarningKind;
pub use warnings::{Severity, Warning};
pub(crate) use weights::Weights;
