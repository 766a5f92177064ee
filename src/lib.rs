//! Simulates a sliced GPU fleet and reports what a card-hour must cost to break even.

mod catalog;
mod cli;
mod demand;
mod economics;
mod error;
mod files;
mod fleet;
mod plan;
mod report;
mod scenario;
mod scheduler;
mod sim;
mod study;
mod text;
mod trace;
mod units;

pub use cli::run_command;
pub use error::{Error, Result};
pub use scenario::{Override, Policy, Scenario};
pub use scheduler::{Placement, Spot};
pub use study::{
    Best, Comparison, CurvePoint, Difference, Estimate, IdleSplit, InputFile, Outline, PackInput, PackOptions,
    PackResult, Packing, Point, PolicyPacking, PoolOutline, Progress, RunResult, Runner, Saving, Savings, SizeResult,
    Study, StudyResult, Swing, SwingEnd, TenantOutline, Trial, Variant, Warning, figures,
};

/// Property tests draw the same cases on every run.
#[cfg(test)]
fn seeded_cases(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
