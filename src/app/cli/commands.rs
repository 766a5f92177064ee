//! From the arguments of each subcommand that takes a scenario to its [`Command`].

use std::path::Path;

use super::args::{self, Changes};
use crate::analysis::backtest::Backtest;
use crate::analysis::{PackOptions, PriceSearch, Study};
use crate::app::command::{Command, PackSubject};
use crate::error::{Key, Result};
use crate::scenario::{Override, Scenario};

impl args::Run {
    pub(super) fn command(self) -> Result<Command> {
        Ok(Command::Run {
            scenario: self.changes.load(&self.scenario)?,
            precision: self.precision.map(|share| share.0),
            actual: self.actual,
            lists_jobs: self.jobs,
            has_details: self.details,
        })
    }
}

impl args::Size {
    pub(super) fn command(self) -> Result<Command> {
        let mut overrides = self.changes.overrides()?;
        overrides.extend(self.futures.map(|share| Override::new(Key::of(&["run", "futures"]), share.to_string())));
        Ok(Command::Size { scenario: Scenario::load(&self.scenario, &overrides)?, with_savings: !self.no_savings })
    }
}

impl args::Backtest {
    pub(super) fn command(self) -> Result<Command> {
        let backtest = Backtest::load(&self.file, self.reading.reading()?, &self.changes.overrides()?)?;
        Ok(Command::Backtest(backtest.forecasting(self.ahead, self.way)))
    }
}

impl args::Price {
    pub(super) fn command(self) -> Result<Command> {
        self.options.search(self.changes.load(&self.scenario)?).map(Command::Price)
    }
}

impl args::PriceOptions {
    pub(in crate::app) fn search(&self, scenario: Scenario) -> Result<PriceSearch> {
        let mut search = self.limit.iter().try_fold(PriceSearch::of(scenario), |search, text| search.limit(text))?;
        search = self.require.iter().try_fold(search, |search, text| search.require(text))?;
        if self.slices {
            search = search.with_slice_prices();
        }
        Ok(if self.size { search.with_sizing() } else { search })
    }
}

impl args::Compare {
    pub(super) fn command(self) -> Result<Command> {
        let scenarios = self.scenarios.iter().map(|path| self.changes.load(path)).collect::<Result<_>>()?;
        let variants = self.variant.iter().map(|text| {
            let (name, changes) = text.split_once(':').filter(|(name, _)| !name.contains('=')).unwrap_or((text, text));
            let changes = changes.split(';').filter(|change| !change.trim().is_empty()).map(str::parse);
            Ok((name.trim().to_owned(), changes.collect::<Result<_>>()?))
        });
        Command::compare(scenarios, variants.collect::<Result<_>>()?, self.equal_service)
    }
}

impl args::Study {
    pub(super) fn command(self) -> Result<Command> {
        let mut study = Study::load(&self.file, &self.changes.overrides()?)?;
        study = self.vary.iter().try_fold(study, |study, text| study.vary(text))?;
        study = self.sensitivity.iter().try_fold(study, |study, text| study.sensitivity(text))?;
        let study = self.goal.apply_to(study)?;
        Ok(match self.shard {
            Some(shard) => Command::Shard(study, shard),
            None => Command::Study(study),
        })
    }
}

impl args::StudyGoal {
    pub(in crate::app) fn apply_to(&self, mut study: Study) -> Result<Study> {
        study = self.require.iter().try_fold(study, |study, text| study.require(text))?;
        study = self.show.iter().fold(study, |study, figure| study.show(figure));
        study = self.minimize.iter().fold(study, |study, figure| study.minimize(figure));
        study = self.maximize.iter().fold(study, |study, figure| study.maximize(figure));
        Ok(if self.equal_service { study.at_equal_service() } else { study })
    }
}

impl args::Pack {
    pub(super) fn command(self) -> Result<Command> {
        let subject = match self.scenario {
            Some(path) => PackSubject::Scenario(Box::new(Scenario::load(path, &parse_overrides(&self.set)?)?)),
            None => {
                PackSubject::Tables { nodes: self.nodes.unwrap_or_default(), tasks: self.tasks.unwrap_or_default() }
            }
        };
        let options =
            PackOptions { load: self.load.0, replications: self.replications, seed: self.seed, policies: self.policy };
        Ok(Command::Pack { subject, options })
    }
}

impl args::Bill {
    pub(super) fn command(self) -> Result<Command> {
        Scenario::load(&self.scenario, &parse_overrides(&self.set)?).map(Command::Bill)
    }
}

impl Changes {
    pub(super) fn load(&self, scenario: &Path) -> Result<Scenario> {
        Scenario::load(scenario, &self.overrides()?)
    }

    pub(super) fn overrides(&self) -> Result<Vec<Override>> {
        let short = [("replications", self.replications.map(i64::from)), ("seed", self.seed)];
        let short = short.into_iter().filter_map(|(key, value)| Some(Override::new(Key::of(&["run", key]), value?)));
        Ok(parse_overrides(&self.set)?.into_iter().chain(short).collect())
    }
}

pub(super) fn parse_overrides(texts: &[String]) -> Result<Vec<Override>> {
    texts.iter().map(|text| text.parse()).collect()
}
