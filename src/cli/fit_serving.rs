//! `cardhour fit serving`.

use super::Front;
use crate::error::Result;

#[derive(clap::Args)]
pub(super) struct Args {}

impl Front {
    pub(super) fn fit_serving(&self, _args: Args) -> Result<()> {
        Ok(())
    }
}
