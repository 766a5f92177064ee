//! `cardhour fit`.

use super::Front;
use crate::error::Result;

#[derive(clap::Args)]
pub(super) struct Args {}

impl Front {
    pub(super) fn fit(&self, _args: Args) -> Result<()> {
        Ok(())
    }
}
