//! The flags that say how to read a table.

use crate::error::Result;
use crate::trace::Reading;

#[derive(clap::Args)]
pub(super) struct ReadingFlags {}

impl ReadingFlags {
    pub(super) fn reading(&self) -> Result<Reading> {
        Ok(Reading::default())
    }
}
