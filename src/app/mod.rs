//! The fronts: the command line, the Python package, and the page with sliders, which is served or runs in a browser.
//!
//! The first two build a [`Command`], and show or save the `Output` that it gives.

#[cfg(feature = "cli")]
pub(crate) mod cli;
#[cfg(feature = "cli")]
mod command;
#[cfg(feature = "cli")]
mod destination;
#[cfg(feature = "cli")]
mod output;
#[cfg(feature = "page")]
mod page;
#[cfg(feature = "python")]
mod python;
#[cfg(feature = "serve")]
mod serve;
#[cfg(feature = "web")]
mod web;

#[cfg(feature = "cli")]
use command::Command;

use crate::error::{Error, ErrorKind, Result};

/// Does `work` on a pool of its own, of that many threads or else of one for each core.
fn on_threads<T: Send>(threads: Option<usize>, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).build().map_err(|cause| {
        Error::new(format!("cannot start the threads: {cause}"))
            .of_kind(ErrorKind::Io)
            .help("use fewer, with --threads")
    })?;
    pool.install(work)
}
