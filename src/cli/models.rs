//! `cardhour models`.

use super::Front;
use crate::error::Result;

#[derive(clap::Args)]
pub(super) struct Args {}

impl Front {
    pub(super) fn models(&self, _args: Args) -> Result<()> {
        Ok(())
    }
}
