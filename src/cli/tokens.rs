//! `cardhour tokens`.

use super::Front;
use crate::error::Result;

#[derive(clap::Args)]
pub(super) struct Args {}

impl Front {
    pub(super) fn tokens(&self, _args: Args) -> Result<()> {
        Ok(())
    }
}
