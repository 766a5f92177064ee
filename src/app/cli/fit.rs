//! `cardhour fit`.

use std::path::PathBuf;

use super::reading::JobReadingFlags;
use crate::analysis::fit::FitInput;
use crate::app::Command;
use crate::error::Result;
use crate::import::TableKind;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true, subcommand_value_name = "KIND")]
#[command(
    subcommand_help_heading = "Kinds of table (needed only if the columns do not show which it is)",
    disable_help_subcommand = true
)]
pub(super) struct Args {
    #[command(subcommand)]
    kind: Option<KindArgs>,
    #[command(flatten)]
    table: TableArgs,
}

#[derive(clap::Subcommand)]
enum KindArgs {
    /// Fit a tenant's arrivals, weekly shape, job sizes and durations to a trace of jobs
    Jobs(TableArgs),
    /// Fit a service's load, shape, swings, tokens and bursts to a table of requests or rates
    Load(TableArgs),
    /// Fit a pool's failures and repairs to a trace of outages
    Outages(TableArgs),
    /// Fit a served model's timing to a benchmark
    Serving(super::fit_serving::Args),
}

#[derive(clap::Args)]
struct TableArgs {
    /// A trace of jobs, requests, load or outages, or - for standard input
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
    /// The kind of card [default: those that the trace names, or else h100-80gb]
    #[arg(long, value_name = "NAME")]
    card: Option<String>,
    /// Also write the table, a whole scenario, JSON, CSVs, charts and report.html here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    reading: JobReadingFlags,
}

impl Args {
    pub(super) fn out(&self) -> Option<PathBuf> {
        match &self.kind {
            Some(KindArgs::Serving(args)) => args.out.clone(),
            Some(KindArgs::Jobs(table) | KindArgs::Load(table) | KindArgs::Outages(table)) => table.out.clone(),
            None => self.table.out.clone(),
        }
    }

    pub(super) fn command(self) -> Result<Command> {
        let (kind, table) = match self.kind {
            Some(KindArgs::Serving(args)) => return args.command(),
            Some(KindArgs::Jobs(table)) => (Some(TableKind::Jobs), table),
            Some(KindArgs::Load(table)) => (Some(TableKind::Traffic), table),
            Some(KindArgs::Outages(table)) => (Some(TableKind::Outages), table),
            None => (None, self.table),
        };
        let TableArgs { file, name, nodes, cards_per_node, card, reading, .. } = table;
        let table = FitInput {
            name,
            nodes,
            cards_per_node,
            card,
            ..FitInput::of(file.unwrap_or_default(), reading.reading()?)
        };
        Ok(Command::Fit { table, kind })
    }
}
