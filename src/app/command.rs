//! Everything that a front can ask for, and the one path from a request to its output.

use std::path::{Path, PathBuf};

use super::destination::Destination;
use super::output::{Output, RunOutput, TokenOutput};
use crate::analysis::backtest::{Backtest, BacktestResult};
use crate::analysis::bill::{Actuals, Invoice};
use crate::analysis::buy::Purchase;
use crate::analysis::fit::serving::delivery::{self, Query};
use crate::analysis::fit::serving::{self, ServingFit};
use crate::analysis::fit::{self, FitResult, fit_table};
use crate::analysis::plan::PlanResult;
use crate::analysis::quote::{Quote, QuoteResult};
use crate::analysis::{
    Comparison, Outline, PackOptions, PackResult, Packing, PriceResult, PriceSearch, Runner, Shard, SizeResult, Study,
    StudyResult,
};
use crate::error::{Error, Result};
use crate::files::FilesRead;
use crate::import::TableKind;
use crate::report::{CardListing, JobLog, Reportable, RunReport, TokenReport};
use crate::scenario::catalog::CARDS;
use crate::scenario::{Override, Scenario};
use crate::text::suggest;

/// A question for cardhour, with its inputs read and checked.
#[expect(clippy::large_enum_variant, reason = "a process holds one command at a time")]
pub(super) enum Command {
    Run {
        scenario: Scenario,
        /// The share of the break-even that its interval may reach, in place of a number of replications.
        precision: Option<f64>,
        /// The file of a real period, to set beside the forecast.
        actual: Option<PathBuf>,
        /// Whether saving the output also lists every job of a typical run.
        lists_jobs: bool,
        /// Whether the screen goes on past the summary.
        has_details: bool,
    },
    Price(PriceSearch),
    Quote(Quote),
    Plan(Scenario),
    Size {
        scenario: Scenario,
        with_savings: bool,
    },
    Compare {
        scenarios: Vec<Scenario>,
        equal_service: bool,
    },
    Study(Study),
    Shard(Study, Shard),
    Pack {
        subject: PackSubject,
        options: PackOptions,
    },
    Tokens {
        purchase: Purchase,
        has_details: bool,
    },
    Fit {
        table: fit::FitInput,
        kind: Option<TableKind>,
    },
    FitServing(serving::Options),
    Backtest(Backtest),
    Bill(Scenario),
    Check(Scenario),
    /// One card by its name, or else all of them.
    Cards(Option<String>),
    Models(Query),
}

pub(super) enum PackSubject {
    Scenario(Box<Scenario>),
    Tables { nodes: PathBuf, tasks: PathBuf },
}

impl Command {
    /// A comparison of `scenarios`, and of named variants of the first.
    pub(super) fn compare(
        scenarios: Vec<Scenario>,
        variants: Vec<(String, Vec<Override>)>,
        equal_service: bool,
    ) -> Result<Self> {
        let mut scenarios = Scenario::told_apart(scenarios)?;
        for (name, changes) in variants {
            scenarios.push(scenarios[0].named(&name)?.with(&changes)?);
        }
        Ok(Self::Compare { scenarios, equal_service })
    }

    /// Checks, before a long run and not after it, that the output can be saved in `directory`.
    pub(super) fn prepare(&self, directory: &Path) -> Result<Destination> {
        Destination::prepare(directory, &self.output_files(), self.files_read()?)
    }

    /// The files that the output must not replace, and the traces to copy beside it.
    pub(super) fn files_read(&self) -> Result<FilesRead> {
        let none = FilesRead::default();
        Ok(match self {
            Self::Run { scenario, actual, .. } => scenario.files_read().with_files(actual),
            Self::Size { scenario, .. } | Self::Plan(scenario) | Self::Bill(scenario) | Self::Check(scenario) => {
                scenario.files_read()
            }
            Self::Quote(quote) => quote.scenario.files_read(),
            Self::Price(search) => search.scenario.files_read(),
            Self::Backtest(backtest) => backtest.scenario.files_read(),
            Self::Compare { scenarios, .. } => Scenario::files_read_by(scenarios),
            Self::Study(study) => study.files_read()?,
            Self::Shard(study, _) => study.files_read()?.without_copies(),
            Self::Pack { subject: PackSubject::Scenario(scenario), .. } => scenario.files_read().without_copies(),
            Self::Pack { subject: PackSubject::Tables { nodes, tasks }, .. } => none.with_files([nodes, tasks]),
            Self::Tokens { purchase, .. } => purchase.files_read.clone(),
            Self::Fit { table, .. } => none.with_files([&table.path]),
            Self::FitServing(options) => none.with_files(options.files.iter().chain(&options.test)),
            Self::Cards(_) | Self::Models(_) => none,
        })
    }

    /// The names of the files that saving the output may write, beside the result and the page.
    pub(super) fn output_files(&self) -> Vec<&'static str> {
        let files = match self {
            Self::Run { lists_jobs: true, .. } => return [RunReport::FILES, &[JobLog::FILE]].concat(),
            Self::Run { .. } => RunReport::FILES,
            Self::Size { .. } => SizeResult::FILES,
            Self::Price(_) => PriceResult::FILES,
            Self::Quote(_) => QuoteResult::FILES,
            Self::Plan(_) => PlanResult::FILES,
            Self::Compare { .. } => Comparison::FILES,
            Self::Study(_) | Self::Shard(..) => StudyResult::FILES,
            Self::Pack { .. } => PackResult::FILES,
            Self::Tokens { .. } => TokenReport::FILES,
            Self::Fit { .. } => FitResult::FILES,
            Self::FitServing(_) => ServingFit::FILES,
            Self::Backtest(_) => BacktestResult::FILES,
            Self::Bill(_) => Invoice::FILES,
            Self::Check(_) | Self::Cards(_) | Self::Models(_) => &[],
        };
        files.to_vec()
    }

    pub(super) fn execute(self, runner: &Runner) -> Result<Output> {
        let output = match self {
            Self::Run { scenario, precision, actual, lists_jobs, has_details } => {
                let actuals = actual.map(Actuals::load).transpose()?;
                actuals.as_ref().map(|actuals| actuals.basis(&scenario)).transpose()?;
                let (run, mut result) = runner.run_with(&scenario, precision)?;
                let actual = actuals.map(|actuals| actuals.against(&run, &mut result.warnings)).transpose()?;
                Output::new(RunOutput { result, actual, run, lists_jobs, has_details })
            }
            Self::Size { scenario, with_savings: true } => Output::new(runner.size_with_savings(&scenario)?),
            Self::Size { scenario, .. } => Output::new(runner.size(&scenario)?),
            Self::Compare { scenarios, equal_service: true } => {
                Output::new(runner.compare_at_equal_service(&scenarios)?)
            }
            Self::Compare { scenarios, .. } => Output::new(runner.compare(&scenarios)?),
            Self::Price(search) => Output::new(runner.price(&search)?),
            Self::Quote(quote) => Output::new(runner.quote(&quote)?),
            Self::Plan(scenario) => Output::new(runner.plan(&scenario)?),
            Self::Study(study) => Output::new(runner.study(&study)?),
            Self::Shard(study, shard) => Output::new(runner.study_shard(&study, shard)?),
            Self::Pack { subject, options } => {
                let packing = match subject {
                    PackSubject::Scenario(scenario) => Packing::from_scenario(&scenario)?,
                    PackSubject::Tables { nodes, tasks } => Packing::from_tables(nodes, tasks)?,
                };
                Output::new(packing.run_on(runner, &options)?)
            }
            Self::Tokens { purchase, has_details } => {
                Output::new(TokenOutput { verdict: purchase.compare(), has_details })
            }
            Self::Fit { table, kind } => Output::new(fit_table(&table, kind)?),
            Self::FitServing(options) => Output::new(serving::fit(&options)?),
            Self::Backtest(backtest) => Output::new(runner.backtest(&backtest)?),
            Self::Bill(scenario) => Output::new(Invoice::of(&scenario)?),
            Self::Check(scenario) => Output::new(Outline::of(&scenario)?),
            Self::Cards(name) => Output::new(cards(name.as_deref())?),
            Self::Models(query) => Output::new(delivery::list(&query)?),
        };
        runner.unless_stopped(output)
    }
}

fn cards(wanted: Option<&str>) -> Result<CardListing> {
    let mut cards = CARDS.clone();
    cards.retain(|name, _| wanted.is_none_or(|wanted| wanted.eq_ignore_ascii_case(name)));
    match wanted {
        Some(name) if cards.is_empty() => {
            Err(Error::new(format!("unknown card `{name}`")).help(suggest(name, CARDS.keys().map(String::as_str))))
        }
        _ => Ok(CardListing { cards }),
    }
}
