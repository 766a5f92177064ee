//! The files that `--out` writes: the result as JSON, its tables as CSV, its charts, and a page that holds them.

mod assumptions;
mod chart;
mod comparison;
pub(crate) mod fit;
pub(crate) mod fit_serving;
mod folder;
pub(crate) mod invoice;
mod packing;
mod page;
mod run;
mod service;
mod sheet;
mod size;
pub(crate) mod tokens;

mod study;
mod waterfall;

pub(crate) use crate::app::destination::Destination;
pub(crate) use comparison::{COMPARISON_FILES, write_comparison};
pub(crate) use packing::{PACKING_FILES, write_packing};
pub(crate) use page::STYLE;
pub(crate) use run::{live, run_files, run_page, write_run};
pub(crate) use size::{SIZE_FILES, write_size};
pub(crate) use study::{STUDY_FILES, write_study};
