//! The flags that say how to read a table.

use crate::error::Result;
use crate::import::{DateOrder, Reading};

const HEADING: &str = "Reading the table";

#[derive(clap::Args)]
pub(super) struct ReadingFlags {
    /// Say which column holds what, and in which unit, as in duration=Laufzeit:min
    #[arg(long, value_name = "ROLE=NAME[:UNIT]", help_heading = HEADING)]
    column: Vec<String>,
    /// Keep only the rows with this value, as in partition=gpu; repeat it for other values or columns
    #[arg(long, value_name = "COLUMN=VALUE", help_heading = HEADING)]
    only: Vec<String>,
    /// How to read a date such as 01/02/2027
    #[arg(long, value_name = "ORDER", help_heading = HEADING)]
    dates: Option<DateOrder>,
    /// The encoding of the text, as in windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    encoding: Option<String>,
    /// The sheet of a workbook [default: the only one with such a table]
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    sheet: Option<String>,
}

/// For commands whose table may hold jobs.
#[derive(clap::Args)]
pub(super) struct JobReadingFlags {
    #[command(flatten)]
    common: ReadingFlags,
    /// Say what a site's name for a type of card means, as in small=1g.10gb, half=50% or big=whole
    #[arg(long, value_name = "NAME=PROFILE", help_heading = HEADING)]
    profile: Vec<String>,
    /// How many shards make one card
    #[arg(long, value_name = "N", help_heading = HEADING)]
    shards_per_card: Option<u32>,
}

impl ReadingFlags {
    pub(super) fn reading(&self) -> Result<Reading> {
        self.with_profiles(&[])
    }

    fn with_profiles(&self, profiles: &[String]) -> Result<Reading> {
        let reading = Reading::from_flags(&self.column, &self.only, profiles)?;
        Ok(Reading { dates: self.dates, encoding: self.encoding.clone(), sheet: self.sheet.clone(), ..reading })
    }
}

impl JobReadingFlags {
    pub(super) fn reading(&self) -> Result<Reading> {
        Ok(Reading { shards_per_card: self.shards_per_card, ..self.common.with_profiles(&self.profile)? })
    }
}
