//! The three fronts: the command line, the page and the Python package.

pub(crate) mod cli;
pub(crate) mod destination;
#[cfg(feature = "python")]
mod python;
mod serve;
