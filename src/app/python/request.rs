//! From the arguments of the package's functions to a [`Command`].

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::json;
use toml::Table;

use super::answer::Answer;
use super::arguments::{
    FitKind, KeysOrPath, OfBacktest, OfCards, OfComparison, OfFit, OfModels, OfPacking, OfPurchase, OfRun, OfScenario,
    OfServingFit, OfSize, OfStudy,
};
use super::job::Caller;
use super::policies::{self, Functions};
use crate::analysis::backtest::Backtest;
use crate::analysis::buy::Purchase;
use crate::analysis::{PackOptions, Runner, Study, fit, overrides_in};
use crate::app::cli::{Offer, PriceOptions, StudyGoal};
use crate::app::command::{Command, PackSubject};
use crate::error::{Error, Key, Result};
use crate::import::TableKind;
use crate::scenario::{Override, Scenario, deserialize_keys};

const MAX_THREADS: usize = 1024;

/// One call from Python.
#[derive(Deserialize)]
pub(super) struct Request {
    threads: Option<usize>,
    out: Option<PathBuf>,
    /// Where finished points are kept.
    points: Option<PathBuf>,
    #[serde(default)]
    set: Table,
    #[serde(default)]
    functions: Functions,
    call: Call,
    arguments: toml::Value,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Call {
    Run,
    Size,
    Price,
    Quote,
    Plan,
    Compare,
    Study,
    Parcels,
    Parcel,
    Pack,
    Tokens,
    Fit,
    Backtest,
    Bill,
    FitServing,
    Check,
    Cards,
    Models,
}

impl Request {
    pub(super) fn from_json(text: &str) -> Result<Self> {
        let unreadable = |cause| {
            Error::new(format!("an argument cannot be used: {cause}")).help("use smaller numbers, and fewer levels")
        };
        deserialize_keys(&serde_json::from_str(text).map_err(unreadable)?)
    }

    pub(super) fn threads(&self) -> Result<Option<usize>> {
        match self.threads {
            Some(threads) if !(1..=MAX_THREADS).contains(&threads) => {
                Err(Error::new(format!("cannot use {threads} threads")).help("give from 1 to 1,024"))
            }
            threads => Ok(threads),
        }
    }

    pub(super) fn answer(self, runner: Runner, caller: &Caller) -> Result<Answer> {
        let mut runner =
            self.points.iter().fold(runner, Runner::save_points).with_policies(self.functions.policies(caller));
        let set = overrides_in(&self.set)?;
        let command = match self.call {
            Call::Run => {
                let OfRun { precision, actual, jobs: lists_jobs, details: has_details } = self.arguments()?;
                let precision = precision.map(|share| share.0);
                Command::Run { scenario: self.scenario(&set)?, precision, actual, lists_jobs, has_details }
            }
            Call::Size => {
                Command::Size { scenario: self.scenario(&set)?, with_savings: self.arguments::<OfSize>()?.savings }
            }
            Call::Price => Command::Price(self.arguments::<PriceOptions>()?.search(self.scenario(&set)?)?),
            Call::Quote => self.arguments::<Offer>()?.command(self.scenario(&set)?),
            Call::Plan => Command::Plan(self.scenario(&set)?),
            Call::Compare => {
                let functions = self.arguments::<OfComparison>()?.functions.into_iter();
                runner = runner.with_policies_by_variant(functions.map(|own| own.policies(caller)).collect());
                self.compare(&set)?
            }
            Call::Study => match self.arguments::<OfStudy>()?.shard {
                Some(text) => {
                    let refused = |remedy| Key::default().fault("shard", format!("{text} is not a shard")).help(remedy);
                    Command::Shard(self.study(&set)?, text.parse().map_err(refused)?)
                }
                None => Command::Study(self.study(&set)?.keeping_replications()),
            },
            Call::Pack => {
                let functions = self.arguments::<OfPacking>()?.functions.into_iter();
                let own = functions.map(|own| (own.place, own.name, policies::placement(caller, own.index)));
                runner = runner.with_policies_to_pack(own.collect());
                self.pack(&set)?
            }
            Call::Tokens => {
                let OfPurchase { source, details: has_details } = self.arguments()?;
                let purchase = match source {
                    Some(source) => Purchase::resolve(source.document()?.with(&set)?)?,
                    None => Purchase::from_flags(&set)?,
                };
                Command::Tokens { purchase, has_details }
            }
            Call::Fit => self.fit()?,
            Call::Backtest => {
                let OfBacktest { source, ahead, way, read } = self.arguments()?;
                let backtest = match source {
                    KeysOrPath::File(path) => Backtest::load(&path, read, &set)?,
                    keys => Backtest::of(keys.scenario(&set)?),
                };
                Command::Backtest(backtest.forecasting(ahead, way))
            }
            Call::Bill => Command::Bill(self.scenario(&set)?),
            Call::FitServing => Command::FitServing(self.arguments::<OfServingFit>()?.options()?),
            Call::Check => Command::Check(self.scenario(&set)?),
            Call::Cards => Command::Cards(self.arguments::<OfCards>()?.name),
            Call::Models => Command::Models(self.arguments::<OfModels>()?.query()?),
            Call::Parcels => {
                let study = self.study(&set)?;
                self.out.as_ref().map(|directory| Command::Study(study.clone()).prepare(directory)).transpose()?;
                return Ok(Answer::bare(&json!(runner.parcels(&study)?)));
            }
            Call::Parcel => {
                runner.run_parcel(self.arguments()?)?;
                return runner.unless_stopped(Answer::default());
            }
        };
        let destination = self.out.as_ref().map(|directory| command.prepare(directory)).transpose()?;
        let output_files = command.output_files();
        let files_read = command.files_read()?;
        let is_shard = matches!(command, Command::Shard(..));
        let output = command.execute(&runner)?;
        if let Some(mut destination) = destination.filter(|_| !is_shard) {
            output.save(&runner, &mut destination)?;
        }
        Ok(Answer::new(output, output_files, files_read, self.functions))
    }

    fn scenario(&self, set: &[Override]) -> Result<Scenario> {
        self.arguments::<OfScenario>()?.scenario.scenario(set)
    }

    fn compare(&self, set: &[Override]) -> Result<Command> {
        let OfComparison { scenarios, variants, equal_service, .. } = self.arguments()?;
        let scenarios = scenarios.into_iter().map(|source| source.scenario(set)).collect::<Result<_>>()?;
        let variants = variants.into_iter().map(|(name, changes)| Ok((name, overrides_in(&changes)?)));
        Command::compare(scenarios, variants.collect::<Result<_>>()?, equal_service)
    }

    fn study(&self, set: &[Override]) -> Result<Study> {
        let OfStudy { source, variants, vary, sensitivity, .. } = self.arguments()?;
        let goal: StudyGoal = self.arguments()?;
        if goal.minimize.is_some() && goal.maximize.is_some() {
            return Err(Error::new("a goal needs one figure to judge by").help("give either `minimize` or `maximize`"));
        }
        let study = Study::read(source.document()?, set)?.with_tables(&variants, &vary, &sensitivity)?;
        for (name, function) in [("placement", self.functions.placement), ("order", self.functions.order)] {
            if function.is_some() && study.moves(&Key::of(&["scheduler", name])) {
                return Err(Error::new(format!("your function would stand for every value of `scheduler.{name}`"))
                    .help("to set it beside other policies, give it in the `variants` of `compare`"));
            }
        }
        goal.apply_to(study)
    }

    fn pack(&self, set: &[Override]) -> Result<Command> {
        let OfPacking { scenario, nodes, tasks, load, replications, seed, policy: policies, .. } = self.arguments()?;
        let subject = match (scenario, nodes, tasks) {
            (Some(scenario), None, None) => PackSubject::Scenario(Box::new(scenario.scenario(set)?)),
            (None, Some(nodes), Some(tasks)) if set.is_empty() => PackSubject::Tables { nodes, tasks },
            _ => {
                return Err(Error::new("there is not one thing to pack")
                    .help("give either a scenario, perhaps with `set`, or both `nodes` and `tasks`"));
            }
        };
        Ok(Command::Pack { subject, options: PackOptions { load: load.0, replications, seed, policies } })
    }

    fn fit(&self) -> Result<Command> {
        let OfFit { file, kind, name, nodes, cards_per_node, card, read } = self.arguments()?;
        if nodes.is_some_and(|nodes| !(1..=1 << 22).contains(&nodes)) || !(1..=128).contains(&cards_per_node) {
            return Err(Error::new("the fleet is out of range")
                .help("give 1 to 4,194,304 `nodes`, and 1 to 128 `cards_per_node`"));
        }
        let kind = kind.map(|kind| match kind {
            FitKind::Jobs => TableKind::Jobs,
            FitKind::Load => TableKind::Traffic,
            FitKind::Outages => TableKind::Outages,
        });
        Ok(Command::Fit {
            table: fit::FitInput { name, nodes, cards_per_node, card, ..fit::FitInput::of(file, read) },
            kind,
        })
    }

    fn arguments<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        deserialize_keys(&self.arguments)
    }
}
