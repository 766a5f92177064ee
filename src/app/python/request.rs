//! What the package's functions ask for, and the calls of the library that answer them.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Deserialize;
use toml::Table;

use super::answer::Answer;
use crate::analysis::bill::{Invoice, Reviewed};
use crate::analysis::buy::Purchase;
use crate::analysis::fit::{Subject, fit_table};
use crate::analysis::{PackOptions, Packing, Parcel, Runner, Study, overrides_in};
use crate::error::{Error, Result};
use crate::files::FilesRead;
use crate::import::{Reading, TableKind};
use crate::report::out::{self, Destination};
use crate::report::terminal;
use crate::scenario::{Document, Override, Policy, Scenario, deserialize_keys};
use crate::units::Share;

const MAX_THREADS: usize = 1024;

/// Its keys are named as the functions' arguments are, so that an error can name the one at fault.
#[derive(Deserialize)]
pub(super) struct Request {
    threads: Option<usize>,
    out: Option<PathBuf>,
    /// Where finished points are kept.
    points: Option<PathBuf>,
    #[serde(default)]
    set: Table,
    call: Call,
    arguments: toml::Value,
    /// What the call has read, once it is prepared.
    #[serde(skip)]
    inputs: FilesRead,
    /// The directory `out`, once the call is prepared.
    #[serde(skip)]
    destination: Option<Destination>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Call {
    Run,
    Size,
    Compare,
    Study,
    Parcels,
    Parcel,
    Pack,
    Tokens,
    Fit,
    Bill,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "give the path of a file, or a dict of its keys")]
enum Source {
    File(PathBuf),
    Keys(Table),
}

#[derive(Deserialize)]
struct OfScenario {
    scenario: Source,
    precision: Option<Share>,
    #[serde(default)]
    savings: bool,
}

#[derive(Deserialize)]
struct OfComparison {
    scenarios: Vec<Source>,
    variants: IndexMap<String, Table>,
    equal_service: bool,
}

#[derive(Deserialize)]
struct OfStudy {
    source: Source,
    variants: IndexMap<String, Table>,
    vary: Table,
    sensitivity: Table,
    minimize: Option<String>,
    maximize: Option<String>,
    require: Vec<String>,
    show: Vec<String>,
    equal_service: bool,
}

#[derive(Deserialize)]
struct OfPacking {
    scenario: Option<Source>,
    nodes: Option<PathBuf>,
    tasks: Option<PathBuf>,
    load: Share,
    replications: u32,
    seed: u64,
    policy: Vec<Policy>,
}

#[derive(Deserialize)]
struct OfPurchase {
    source: Option<Source>,
}

#[derive(Deserialize)]
struct OfFit {
    file: PathBuf,
    kind: Option<FitKind>,
    name: Option<String>,
    nodes: Option<u32>,
    cards_per_node: u32,
    card: Option<String>,
    #[serde(default)]
    read: Reading,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum FitKind {
    Jobs,
    Load,
    Outages,
}

impl Call {
    /// What saving its answer may write.
    fn files(self) -> Vec<String> {
        let named = match self {
            Self::Run => &out::run_files(false),
            Self::Size => out::SIZE_FILES,
            Self::Compare => out::COMPARISON_FILES,
            Self::Study | Self::Parcels | Self::Parcel => out::STUDY_FILES,
            Self::Pack => out::PACKING_FILES,
            Self::Tokens => out::tokens::TOKENS_FILES,
            Self::Bill => out::invoice::FILES,
            Self::Fit => return out::fit::files(),
        };
        named.iter().map(|&it| it.to_owned()).collect()
    }
}

impl Source {
    fn document(self) -> Result<Document> {
        match self {
            Self::File(path) => Document::read(&path),
            Self::Keys(keys) => Ok(Document::of_table(Path::new("scenario"), keys)),
        }
    }

    fn scenario(self, overrides: &[Override]) -> Result<Scenario> {
        Scenario::resolve(self.document()?.with(overrides)?, None)
    }
}

impl Request {
    pub(super) fn from_json(text: &str) -> Result<Self> {
        let unreadable = |cause| {
            Error::new(format!("an argument cannot be used: {cause}")).help("use smaller numbers, and fewer levels")
        };
        deserialize_keys(serde_json::from_str(text).map_err(unreadable)?)
    }

    pub(super) fn threads(&self) -> Result<Option<usize>> {
        match self.threads {
            Some(threads) if !(1..=MAX_THREADS).contains(&threads) => {
                Err(Error::new(format!("cannot use {threads} threads")).help("give from 1 to 1,024"))
            }
            threads => Ok(threads),
        }
    }

    pub(super) fn answer(mut self, runner: Runner) -> Result<Answer> {
        let runner = self.points.iter().fold(runner, Runner::save_points);
        let set = overrides_in(&self.set)?;
        let answer = match self.call {
            Call::Run => self.run(&runner, &set),
            Call::Size => self.size(&runner, &set),
            Call::Compare => self.compare(&runner, &set),
            Call::Study => {
                let result = runner.study(&self.study(&set)?)?;
                Ok(Answer::of(result, terminal::study, |_, destination, result| out::write_study(destination, result)))
            }
            Call::Parcels => runner.parcels(&self.study(&set)?).map(Answer::bare),
            Call::Parcel => runner.run_parcel(self.arguments::<Parcel>()?).map(Answer::bare),
            Call::Pack => self.pack(&runner, &set),
            Call::Tokens => self.tokens(&set),
            Call::Fit => self.fit(),
            Call::Bill => self.bill(&set),
        };
        let answer = runner.unless_stopped(answer?)?.writing(self.call.files(), self.inputs);
        self.destination.iter_mut().try_for_each(|destination| answer.write_to(&runner, destination)).map(|()| answer)
    }

    fn run(&mut self, runner: &Runner, set: &[Override]) -> Result<Answer> {
        let OfScenario { scenario, precision, .. } = self.arguments()?;
        let scenario = scenario.scenario(set)?;
        self.prepare(scenario.files_read())?;
        let (run, result) = runner.run_with(&scenario, precision.map(|it| it.0))?;
        Ok(Answer::of(
            result,
            |result| terminal::run(&Reviewed { result, actual: None }),
            move |runner, destination, result| {
                out::write_run(destination, runner, &run, &Reviewed { result, actual: None }, false)
            },
        ))
    }

    fn size(&mut self, runner: &Runner, set: &[Override]) -> Result<Answer> {
        let OfScenario { scenario, savings, .. } = self.arguments()?;
        let scenario = scenario.scenario(set)?;
        self.prepare(scenario.files_read())?;
        let result = if savings { runner.size_with_savings(&scenario) } else { runner.size(&scenario) }?;
        Ok(Answer::of(result, terminal::size, |_, destination, result| out::write_size(destination, result)))
    }

    fn compare(&mut self, runner: &Runner, set: &[Override]) -> Result<Answer> {
        let OfComparison { scenarios, variants, equal_service } = self.arguments()?;
        let scenarios = scenarios.into_iter().map(|it| it.scenario(set));
        let mut scenarios = Scenario::told_apart(scenarios.collect::<Result<_>>()?)?;
        for (name, changes) in &variants {
            scenarios.push(scenarios[0].named(name)?.with(&overrides_in(changes)?)?);
        }
        self.prepare(Scenario::files_read_by(&scenarios))?;
        let result =
            if equal_service { runner.compare_at_equal_service(&scenarios) } else { runner.compare(&scenarios) }?;
        Ok(Answer::of(result, terminal::comparison, |_, destination, result| {
            out::write_comparison(destination, result)
        }))
    }

    fn study(&mut self, set: &[Override]) -> Result<Study> {
        let it: OfStudy = self.arguments()?;
        if it.minimize.is_some() && it.maximize.is_some() {
            return Err(Error::new("a goal needs one figure to judge by").help("give either `minimize` or `maximize`"));
        }
        let mut study =
            Study::read(it.source.document()?, set)?.with_tables(&it.variants, &it.vary, &it.sensitivity)?;
        study = it.require.iter().try_fold(study, |study, text| study.require(text))?;
        study = it.show.iter().fold(study, |study, figure| study.show(figure));
        study = it.minimize.iter().fold(study, |study, figure| study.minimize(figure));
        study = it.maximize.iter().fold(study, |study, figure| study.maximize(figure));
        self.prepare(study.files_read()?)?;
        Ok(if it.equal_service { study.at_equal_service() } else { study })
    }

    fn pack(&mut self, runner: &Runner, set: &[Override]) -> Result<Answer> {
        let OfPacking { scenario, nodes, tasks, load, replications, seed, policy: policies } = self.arguments()?;
        let (packing, inputs) = match (scenario, nodes, tasks) {
            (Some(scenario), None, None) => {
                let scenario = scenario.scenario(set)?;
                Ok((Packing::from_scenario(&scenario)?, scenario.files_read().without_copies()))
            }
            (None, Some(nodes), Some(tasks)) if set.is_empty() => {
                Ok((Packing::from_tables(&nodes, &tasks)?, FilesRead::default().with_files([nodes, tasks])))
            }
            _ => Err(Error::new("there is not one thing to pack")
                .help("give either a scenario, perhaps with `set`, or both `nodes` and `tasks`")),
        }?;
        self.prepare(inputs)?;
        let result = packing.run_on(runner, &PackOptions { load: load.0, replications, seed, policies })?;
        Ok(Answer::of(result, terminal::packing, |_, destination, result| out::write_packing(destination, result)))
    }

    fn tokens(&mut self, set: &[Override]) -> Result<Answer> {
        let purchase = match self.arguments::<OfPurchase>()?.source {
            Some(source) => Purchase::resolve(source.document()?.with(set)?),
            None => Purchase::from_flags(set),
        }?;
        self.prepare(purchase.files_read.clone())?;
        let as_text = |it: &_| terminal::tokens::verdict(it, false);
        Ok(Answer::of(purchase.compare(), as_text, |_, destination, result| {
            out::tokens::write_tokens(destination, result)
        }))
    }

    fn fit(&mut self) -> Result<Answer> {
        let OfFit { file, kind, name, nodes, cards_per_node, card, read } = self.arguments()?;
        if nodes.is_some_and(|it| !(1..=1 << 22).contains(&it)) || !(1..=128).contains(&cards_per_node) {
            return Err(Error::new("the fleet is out of range")
                .help("give 1 to 4,194,304 `nodes`, and 1 to 128 `cards_per_node`"));
        }
        let kind = kind.map(|kind| match kind {
            FitKind::Jobs => TableKind::Jobs,
            FitKind::Load => TableKind::Traffic,
            FitKind::Outages => TableKind::Outages,
        });
        self.prepare(FilesRead::default().with_files([&file]))?;
        let result = fit_table(&Subject { path: &file, reading: read, name, nodes, cards_per_node, card }, kind)?;
        Ok(Answer::of(result, terminal::fit::fit, |_, destination, result| out::fit::write_fit(destination, result)))
    }

    fn bill(&mut self, set: &[Override]) -> Result<Answer> {
        let scenario = self.arguments::<OfScenario>()?.scenario.scenario(set)?;
        self.prepare(scenario.files_read())?;
        let as_text = terminal::invoice::invoice;
        Ok(Answer::of(Invoice::of(&scenario)?, as_text, |_, destination, result| {
            out::invoice::write(destination, result)
        }))
    }

    fn arguments<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        deserialize_keys(self.arguments.clone())
    }

    /// Call it once the inputs are read, and before anything is simulated.
    fn prepare(&mut self, inputs: FilesRead) -> Result<()> {
        if let Some(directory) = &self.out {
            self.destination = Some(Destination::prepare(directory, &self.call.files(), inputs.clone())?);
        }
        self.inputs = inputs;
        Ok(())
    }
}
