//! The files that `--out` writes: the result as JSON, its tables as CSV, its charts, and a page that holds them.

mod assumptions;
mod chart;
mod comparison;
mod folder;
mod packing;
mod page;
mod run;
mod service;
mod sheet;
mod size;
mod study;
#[cfg(test)]
mod tests;
mod waterfall;

pub(crate) use comparison::write_comparison;
pub(crate) use packing::write_packing;
pub(crate) use run::write_run;
pub(crate) use size::write_size;
pub(crate) use study::write_study;
