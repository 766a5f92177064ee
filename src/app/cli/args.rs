//! The command line. These comments are its help.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::analysis::Shard;
use crate::analysis::backtest::Way;
use crate::scenario::{Policy, STARTERS};
use crate::units::{Duration, Quantity, Share};

/// Simulates a GPU fleet to find what to charge, how much to buy, and where tokens cost least
#[derive(Parser)]
#[command(name = "cardhour", version, after_help = "To begin: cardhour init && cardhour run mixed.toml")]
#[command(help_template = super::help::template())]
pub(super) struct Cli {
    #[command(subcommand)]
    pub(super) command: Subcommands,
    /// Print the result as one JSON object
    #[arg(long, global = true, display_order = 100)]
    pub(super) json: bool,
    /// How many threads to use; no result depends on it [default: one for each core]
    #[arg(long, global = true, value_name = "N", display_order = 101, value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub(super) threads: Option<u16>,
}

#[derive(Subcommand)]
pub(super) enum Subcommands {
    /// Simulate a scenario, and find the price that covers its cost
    Run(Run),
    /// Explore a scenario with sliders, on a local web page
    #[cfg(feature = "serve")]
    Serve(Serve),
    /// Find the cheapest fleet that meets every tenant's target
    Size(Size),
    /// Find the list prices and discounts that earn most
    Price(Price),
    /// Say whether to take a contract, and the lowest price to accept
    Quote(super::years::Quote),
    /// Find when to buy and retire nodes, and how many
    Plan(super::years::Plan),
    /// Compare variants of a scenario, and say which differences are real
    Compare(Compare),
    /// Try many values of some keys, or rank the assumptions
    Study(Study),
    /// Find how full a fleet can get under each placement policy
    Pack(Pack),
    /// Compare the monthly cost of APIs with that of your own servers
    Tokens(Box<super::tokens::Args>),
    /// Turn a trace or a benchmark into the keys of a scenario
    Fit(Box<super::fit::Args>),
    /// Test how often forecasts from your trace would have been right
    Backtest(Backtest),
    /// Bill real jobs by account, and find the rate that recovers cost
    Bill(Bill),
    /// Check a scenario, and show its load and capacity
    Check {
        /// A scenario file
        scenario: PathBuf,
        #[command(flatten)]
        changes: Changes,
    },
    /// Write an example scenario to edit
    Init {
        /// The name of the file to write, without .toml. A starter's name gives that starter
        #[arg(default_value = "mixed")]
        name: String,
        /// The starter to copy [default: NAME if it is one, or else mixed]
        #[arg(long, value_name = "STARTER", value_parser = STARTERS.map(|(name, _)| name))]
        from: Option<String>,
    },
    /// List the built-in cards and their profiles
    Cards {
        /// One card, to show in full
        name: Option<String>,
    },
    /// List the built-in language models and their speeds
    Models(super::models::Args),
    /// Print the JSON Schema of a kind of file, for editors
    Schema {
        #[arg(default_value = "scenario")]
        kind: FileKind,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum FileKind {
    Scenario,
    Study,
    Tokens,
}

#[derive(Args)]
pub(super) struct Changes {
    /// Change a key of the scenario, as in pools.main.nodes=64; the value `none` removes it
    #[arg(long, value_name = "KEY=VALUE")]
    pub(super) set: Vec<String>,
    /// The number of runs; more give less simulation noise. Short for --set run.replications=N
    #[arg(long, value_name = "N")]
    pub(super) replications: Option<u32>,
    /// The seed of the random numbers. Short for --set run.seed=N
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(0..))]
    pub(super) seed: Option<i64>,
}

#[derive(Args)]
pub(super) struct Run {
    /// A scenario file, or a saved result.json to repeat
    pub(super) scenario: PathBuf,
    #[command(flatten)]
    pub(super) changes: Changes,
    /// Add runs until simulation noise in the break-even is this small, as in 1%
    #[arg(long, value_name = "SHARE", value_parser = Share::from_text, conflicts_with = "replications")]
    pub(super) precision: Option<Share>,
    /// Compare a real month with the forecast: a TOML file of card_hours, revenue and cost, or the JSON of `bill`
    #[arg(long, value_name = "FILE")]
    pub(super) actual: Option<PathBuf>,
    /// Also write JSON, CSVs, charts and report.html here
    #[arg(long, value_name = "DIR")]
    pub(super) out: Option<PathBuf>,
    /// With --out, also write every job of a typical run
    #[arg(long, requires = "out")]
    pub(super) jobs: bool,
    /// Also print more prices, the effect of discounts, the failures and the yearly figures
    #[arg(long)]
    pub(super) details: bool,
}

#[cfg(feature = "serve")]
#[derive(Args)]
pub(super) struct Serve {
    /// A scenario file, or a saved result.json [default: the starter `mixed`]
    pub(super) scenario: Option<PathBuf>,
    /// The port on 127.0.0.1; 0 takes any that is free
    #[arg(long, value_name = "N", default_value_t = 8642)]
    pub(super) port: u16,
    #[command(flatten)]
    pub(super) changes: Changes,
}

#[derive(Args)]
pub(super) struct Size {
    /// A scenario file whose tenants have targets
    pub(super) scenario: PathBuf,
    #[command(flatten)]
    pub(super) changes: Changes,
    /// Meet the targets in this share of runs, as in 90%, and not only on average. Short for --set run.futures=SHARE
    #[arg(long, value_name = "SHARE", value_parser = Share::from_text)]
    pub(super) futures: Option<Share>,
    /// Finish sooner, by not working out what removing each cause of waste would save
    #[arg(long)]
    pub(super) no_savings: bool,
    /// Also write JSON, CSV, charts and report.html here. If interrupted, the same command resumes from there
    #[arg(long, value_name = "DIR")]
    pub(super) out: Option<PathBuf>,
}

#[derive(Args)]
pub(super) struct Price {
    /// A scenario file whose demand responds to prices
    pub(super) scenario: PathBuf,
    #[command(flatten)]
    pub(super) options: PriceOptions,
    #[command(flatten)]
    pub(super) changes: Changes,
    /// Also write JSON, CSVs, charts and report.html here
    #[arg(long, value_name = "DIR")]
    pub(super) out: Option<PathBuf>,
}

// Python's `price` takes arguments of the same names.
#[derive(Args, serde::Deserialize)]
pub(in crate::app) struct PriceOptions {
    /// Keep a price or a discount within a range, as in tariffs.spot.discount=40%..70%; one value holds it there
    #[arg(long, value_name = "KEY=LOW..HIGH")]
    pub(super) limit: Vec<String>,
    /// A further condition on the result, as in "utilization <= 85%"
    #[arg(long, value_name = "LIMIT")]
    pub(super) require: Vec<String>,
    /// Also search the price of each slice that is in use
    #[arg(long)]
    pub(super) slices: bool,
    /// Also choose the number of nodes for each rate card, which takes several times as long
    #[arg(long)]
    pub(super) size: bool,
}

#[derive(Args)]
pub(super) struct Compare {
    /// Scenario files; the first is the base
    #[arg(required = true)]
    pub(super) scenarios: Vec<PathBuf>,
    /// A variant of the base: an optional name, then changes joined by `;`, as in "lean: pools.main.nodes=56; scheduler.queue=skip"
    #[arg(long, value_name = "OVERRIDES")]
    pub(super) variant: Vec<String>,
    /// First give each variant the cheapest fleet that meets its targets
    #[arg(long)]
    pub(super) equal_service: bool,
    #[command(flatten)]
    pub(super) changes: Changes,
    /// Also write JSON, CSV, charts and report.html here. If interrupted, the same command resumes from there
    #[arg(long, value_name = "DIR")]
    pub(super) out: Option<PathBuf>,
}

#[derive(Args)]
pub(super) struct Study {
    /// A study file, or a scenario file
    pub(super) file: PathBuf,
    /// Vary a key, as in pools.main.nodes=40,50,60 or pools.main.nodes=40..80:4; several make a grid
    #[arg(long, value_name = "KEY=VALUES")]
    pub(super) vary: Vec<String>,
    /// Try a low and a high value of a key, as in pools.main.cost.life=4y,6y; several are ranked by their effect
    #[arg(long, value_name = "KEY=LOW,HIGH")]
    pub(super) sensitivity: Vec<String>,
    #[command(flatten)]
    pub(super) goal: StudyGoal,
    /// Run one part of the study, as in 3/16, and save it in --out. The same command without --shard gathers the parts
    #[arg(long, value_name = "I/N", requires = "out")]
    pub(super) shard: Option<Shard>,
    #[command(flatten)]
    pub(super) changes: Changes,
    /// Also write JSON, CSV, charts and report.html here. If interrupted, the same command resumes from there
    #[arg(long, value_name = "DIR")]
    pub(super) out: Option<PathBuf>,
}

#[derive(Args)]
pub(super) struct Pack {
    /// A scenario file, in place of --nodes and --tasks
    #[arg(required_unless_present = "nodes", conflicts_with_all = ["nodes", "tasks"])]
    pub(super) scenario: Option<PathBuf>,
    /// A table of nodes
    #[arg(long, value_name = "FILE", requires = "tasks")]
    pub(super) nodes: Option<PathBuf>,
    /// A table of tasks
    #[arg(long, value_name = "FILE", requires = "nodes")]
    pub(super) tasks: Option<PathBuf>,
    /// Demand to offer, as a share of capacity
    #[arg(long, value_name = "SHARE", default_value = "130%", value_parser = Share::from_text)]
    pub(super) load: Share,
    /// The number of runs, each with the tasks in another order
    #[arg(long, value_name = "N", default_value_t = 10)]
    pub(super) replications: u32,
    /// The seed of the random numbers
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub(super) seed: u64,
    /// Placement policies, to compare with the first [default: the scenario's, or least-waste]
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    pub(super) policy: Vec<Policy>,
    /// Change a key of the scenario
    #[arg(long, value_name = "KEY=VALUE", conflicts_with = "nodes")]
    pub(super) set: Vec<String>,
    /// Also write JSON, CSV, the chart and report.html here
    #[arg(long, value_name = "DIR")]
    pub(super) out: Option<PathBuf>,
}

// Python's `study` takes arguments of the same names.
#[derive(Args, serde::Deserialize)]
pub(in crate::app) struct StudyGoal {
    /// The best point has the least of this figure, such as cost.total
    #[arg(long, value_name = "FIGURE", conflicts_with = "maximize")]
    pub(in crate::app) minimize: Option<String>,
    /// The best point has the most of this figure, such as profit
    #[arg(long, value_name = "FIGURE")]
    pub(in crate::app) maximize: Option<String>,
    /// The best point must meet this, as in "tenants.research.refused_share <= 1%" or targets_met
    #[arg(long, value_name = "LIMIT")]
    pub(in crate::app) require: Vec<String>,
    /// A figure to show in tables and charts, such as utilization
    #[arg(long, value_name = "FIGURE")]
    pub(in crate::app) show: Vec<String>,
    /// First give each point the cheapest fleet that meets its targets
    #[arg(long)]
    pub(in crate::app) equal_service: bool,
}

#[derive(Args)]
pub(super) struct Backtest {
    /// A trace of jobs, requests or load, or a scenario whose tenants have such traces
    pub(super) file: PathBuf,
    /// The length of each forecast, as in 4w [default: 4w, or less for a short trace]
    #[arg(long, value_name = "TIME", value_parser = Duration::from_text)]
    pub(super) ahead: Option<Duration>,
    /// How to make each forecast from the days before it
    #[arg(long, default_value = "resample", ignore_case = true)]
    pub(super) way: Way,
    #[command(flatten)]
    pub(super) changes: Changes,
    /// Also write JSON, CSV, charts and report.html here
    #[arg(long, value_name = "DIR")]
    pub(super) out: Option<PathBuf>,
    #[command(flatten)]
    pub(super) reading: super::reading::JobReadingFlags,
}

#[derive(Args)]
pub(super) struct Bill {
    /// A scenario file whose tenants have traces with start times
    pub(super) scenario: PathBuf,
    /// Change a key of the scenario, as in run.start=2027-02-01; the value `none` removes it
    #[arg(long, value_name = "KEY=VALUE")]
    pub(super) set: Vec<String>,
    /// Also write JSON, CSVs, charts and report.html here
    #[arg(long, value_name = "DIR")]
    pub(super) out: Option<PathBuf>,
}
