//! The flags that say how to read a table.

use crate::error::Result;
use crate::import::{DateOrder, Reading};

#[derive(clap::Args)]
pub(super) struct ReadingFlags {
    /// Name the column that plays a role, and its unit, as in duration=Laufzeit:min
    #[arg(long, value_name = "ROLE=NAME[:UNIT]", help_heading = "Reading the table")]
    column: Vec<String>,
    /// Keep only the rows with this value, as in partition=gpu; repeat it for other values or columns
    #[arg(long, value_name = "COLUMN=VALUE", help_heading = "Reading the table")]
    only: Vec<String>,
    /// How to read a date such as 01/02/2027
    #[arg(long, value_name = "ORDER", help_heading = "Reading the table")]
    dates: Option<DateOrder>,
}

impl ReadingFlags {
    pub(super) fn reading(&self) -> Result<Reading> {
        Reading::from_flags(&self.column, &self.only, self.dates)
    }
}
