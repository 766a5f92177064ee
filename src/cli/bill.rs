//! `cardhour bill`.

use super::Front;
use crate::error::Result;

#[derive(clap::Args)]
pub(super) struct Args {}

impl Front {
    pub(super) fn bill(&self, _args: Args) -> Result<()> {
        Ok(())
    }
}
