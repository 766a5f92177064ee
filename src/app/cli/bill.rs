//! `cardhour bill`.

use std::path::PathBuf;

use super::{Front, parsed, prepare, save};
use crate::analysis::bill::Invoice;
use crate::error::Result;
use crate::report::{out, terminal};
use crate::scenario::Scenario;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A scenario file whose tenants have traces with start times
    scenario: PathBuf,
    /// Change a key of the scenario, as in run.start=2027-02-01; the value `none` removes it
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Also write JSON, CSVs, charts and report.html here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Front {
    pub(super) fn bill(&self, args: Args) -> Result<()> {
        let scenario = Scenario::load(&args.scenario, &parsed(&args.set)?)?;
        let destination = prepare(args.out.as_deref(), out::invoice::FILES, scenario.files_read())?;
        let invoice = Invoice::of(&scenario)?;
        self.show(&invoice, terminal::invoice::invoice)?;
        save(destination, |destination| out::invoice::write(destination, &invoice))
    }
}
