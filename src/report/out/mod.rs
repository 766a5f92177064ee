//! The files that `--out` writes: the result as JSON, its tables as CSV, its charts, and a page that holds them.

mod assumptions;
mod chart;
mod folder;
mod page;
mod run;
mod service;
mod sheet;
#[cfg(test)]
mod tests;
mod waterfall;

pub(crate) use run::write_run;
