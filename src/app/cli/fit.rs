//! `cardhour fit`.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use super::reading::ReadingFlags;
use super::{Front, prepare, save};
use crate::analysis::fit::{Subject, fit_table};
use crate::error::Result;
use crate::files::FilesRead;
use crate::import::TableKind;
use crate::report::{out, terminal};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true, subcommand_value_name = "KIND")]
#[command(subcommand_help_heading = "Kinds, where the columns do not tell", disable_help_subcommand = true)]
pub(super) struct Args {
    #[command(subcommand)]
    kind: Option<Kind>,
    #[command(flatten)]
    table: Table,
}

#[derive(clap::Subcommand)]
enum Kind {
    /// Fit a tenant's arrivals, shape, swings, batches and sizes to a trace of jobs
    Jobs(Table),
    /// Fit a service's load, shape, swings, tokens and bursts to a table of requests or rates
    Load(Table),
    /// Fit a pool's failures and repairs to a record of outages
    Outages(Table),
    /// Fit a served model's timing to a benchmark
    Serving(super::fit_serving::Args),
}

#[derive(clap::Args)]
struct Table {
    /// A table of jobs, requests, load or outages
    #[arg(required = true)]
    file: Option<PathBuf>,
    /// The name of the tenant, or of the pool that fails [default: after the file, or main]
    #[arg(long)]
    name: Option<String>,
    /// The nodes of the fleet that was recorded. Outages need it; jobs' waits are compared on it
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1 << 22))]
    nodes: Option<u32>,
    /// The cards on each node
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u32).range(1..=128))]
    cards_per_node: u32,
    /// Their kind [default: h100-80gb, or else the first that offers the trace's profiles]
    #[arg(long, value_name = "NAME")]
    card: Option<String>,
    /// Also write the table, a whole scenario, JSON, CSVs, charts and report.html here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadingFlags,
}

impl Front {
    pub(super) fn fit(&self, args: Args) -> Result<()> {
        let (kind, table) = match args.kind {
            Some(Kind::Serving(args)) => return self.fit_serving(args),
            Some(Kind::Jobs(table)) => (Some(TableKind::Jobs), table),
            Some(Kind::Load(table)) => (Some(TableKind::Traffic), table),
            Some(Kind::Outages(table)) => (Some(TableKind::Outages), table),
            None => (None, args.table),
        };
        let Table { file, name, nodes, cards_per_node, card, out, reading } = table;
        let path = file.unwrap_or_default();
        let subject = Subject { path: &path, reading: reading.reading()?, name, nodes, cards_per_node, card };
        let destination = prepare(out.as_deref(), &out::fit::files(), FilesRead::default().with_files([&path]))?;
        let result = fit_table(&subject, kind)?;
        self.show(&result, terminal::fit::fit)?;
        // A table that goes straight into a file takes its comments with it, unread.
        if !self.json && !std::io::stdout().is_terminal() {
            _ = write!(std::io::stderr(), "{}", terminal::fit::warnings(&result));
        }
        save(destination, |destination| out::fit::write_fit(destination, &result))
    }
}
