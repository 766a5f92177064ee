//! Simulates a sliced GPU fleet and reports what a card-hour, or a million tokens, must cost to break even.
//!
//! A [`Scenario`] describes the fleet, its costs and its tenants. A [`Runner`] simulates it many times and
//! gives a [`RunResult`], in which each figure is an [`Estimate`] with its 95% interval.
//!
//! ```
//! use cardhour::{Runner, Scenario};
//!
//! let scenario = Scenario::from_toml(
//!     r#"
//!     format = 1
//!     run = { horizon = "28d", replications = 20 }
//!     pools.main = { card = "h100-80gb", nodes = 2, cards_per_node = 8, cost.rent_per_card_hour = 2 }
//!     training.jobs = { arrivals = "8/h", duration = "1h" }
//!     "#,
//! )?;
//! let result = Runner::new().run(&scenario)?;
//!
//! // Half of the cards are busy, so each must earn twice its rent.
//! let price = result.figure("break_even.per_card_hour").expect("some work ran");
//! assert!((price.mean - 4.0).abs() < 0.05);
//! # Ok::<(), cardhour::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | build a scenario from typed values | [`Scenario::builder`] |
//! | show a result as text, HTML or CSV | [`Report`] |
//! | tell errors apart | [`Error::kind`] |
//! | change a key | [`Scenario::with`] and [`Override`] |
//! | find the cheapest fleet that meets the targets | [`Runner::size`] |
//! | find the best list prices and discounts | [`PriceSearch`] and [`Runner::price`] |
//! | tell real differences from noise | [`Runner::compare`] |
//! | run a grid, or find its best point | [`Study`] and [`Runner::study`] |
//! | find how full a fleet can get | [`Packing`] |
//! | bill a trace as it ran, or set a real month beside a forecast | [`Invoice`] and [`Runner::run_against`] |
//! | find where a team's tokens cost least | [`buyer::Purchase`] |
//! | place work by your own policy | [`Placement`] and [`Runner::placement`] |
//! | order the queue by your own rule | [`QueueOrder`] and [`Runner::queue_order`] |
//!
//! A result depends on the scenario and its seed, and never on the number of threads. `docs/reference/scenario.md`
//! lists the keys, and `docs/model/` defines the figures.

// Parts of the library serve only the fronts.
#![cfg_attr(not(feature = "serve"), allow(dead_code, unused_imports))]

mod analysis;
#[cfg(any(feature = "cli", feature = "page"))]
mod app;
mod engine;
mod error;
mod files;
mod finance;
mod fingerprint;
mod import;
mod report;
mod scenario;
mod sorting;
mod text;
mod units;

pub use analysis::bill::{
    AccountBill, Actuals, Basis, BilledPeriod, Forecast, Invoice, Miss, Outturn, RecoveringRate, Variance,
};
pub use analysis::buy as buyer;
pub use analysis::{
    Best, Comparison, CurvePoint, Difference, ElasticityCheck, Estimate, IdleSplit, InputFile, OutcomeAtPrice, Outline,
    PackInput, PackOptions, PackResult, Packing, Point, PolicyPacking, PoolOutline, PriceResult, PriceSearch,
    PriceSetting, PriceToPublish, Progress, RangeSources, RateCardRow, RunResult, Runner, Safety, Saving, Savings,
    Sensitivity, SensitivityEnd, SettingPoint, Severity, SizeResult, Study, StudyResult, TariffGain, TenantOutline,
    TokenListPrices, Trial, Variant, Warning, figures,
};
#[cfg(feature = "cli")]
pub use app::cli::run_command;
pub use engine::scheduler::{Candidate, Placement, QueueOrder, QueuedJob};
pub use error::{Error, ErrorKind, Result};
pub use files::Files;
pub use report::Report;
pub use scenario::{
    DemandForecast, Input, JobTenantBuilder, Origin, Override, Policy, PoolBuilder, Scenario, ScenarioBuilder,
    ServiceBuilder, Setting, TraceUse,
};

/// Tests the examples in the manual.
#[cfg(doctest)]
#[doc = include_str!("../docs/how-to/rust.md")]
struct Manual;

/// Property tests draw the same cases on every run.
#[cfg(test)]
fn seeded_cases(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}

#[cfg(fuzzing)]
pub mod fuzzing;
