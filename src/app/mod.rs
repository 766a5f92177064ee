//! The three fronts: the command line, the page and the Python package.
//!
//! Each front builds a [`Command`], and shows or saves the [`Output`] that it gives.

pub(crate) mod cli;
mod command;
mod destination;
mod output;
#[cfg(feature = "python")]
mod python;
#[cfg(feature = "serve")]
mod serve;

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
