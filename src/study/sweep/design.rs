//! A study as its file, or the command line, lays it out.

use std::path::Path;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::json;
use toml::{Table, Value};

use super::goal::{Goal, Requirement, figure_of};
use super::values::{self, MOST_POINTS};
use crate::error::{Error, Key, Result};
use crate::plan::Plan;
use crate::scenario::{Document, Override, Scenario};
use crate::study::Run;

use crate::study::paths::{each_figure, look_up};
use crate::text::nearest;

/// A study of many variants of one scenario.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "cardhour study")]
struct StudyFile {
    /// The version of the file format: 1.
    #[serde(rename = "format")]
    _format: u32,
    /// A title for reports. Default: the scenario's.
    name: Option<String>,
    /// The scenario's file, relative to this one.
    scenario: String,
    /// Whether each point is first given the cheapest fleet that meets its targets.
    #[serde(default)]
    equal_service: bool,
    /// The figures to table and chart. Default: the goal's, or else the break-even and utilization.
    #[serde(default)]
    show: Vec<String>,
    /// Keys to change at every point.
    #[serde(default)]
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    set: Table,
    /// Named sets of keys to change.
    #[serde(default)]
    #[schemars(with = "IndexMap<String, serde_json::Map<String, serde_json::Value>>")]
    variants: IndexMap<String, Table>,
    /// For each key a list, or { from, to, step }. Every combination is run.
    #[serde(default)]
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    vary: Table,
    /// For each key a low and a high value. They are moved one at a time.
    #[serde(default)]
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    sensitivity: Table,
    goal: Option<GoalFile>,
}

/// What makes a point the best.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct GoalFile {
    /// A figure of the result, such as "cost.total".
    minimize: Option<String>,
    maximize: Option<String>,
    /// Limits on the mean, such as "tenants.research.refused_share <= 1%".
    #[serde(default)]
    require: Vec<String>,
}

/// Variants of one scenario to run, and perhaps a goal to judge them by.
///
/// Its methods take text as the flags of `cardhour study` do.
#[derive(Clone, Debug)]
pub struct Study {
    pub(super) name: String,
    scenario: Scenario,
    variants: IndexMap<String, Vec<Override>>,
    pub(super) vary: Vec<(Key, Vec<Value>)>,
    pub(super) sensitivity: Vec<(Key, [Value; 2])>,
    pub(super) equal_service: bool,
    pub(super) goal: Goal,
    show: Vec<String>,
}

impl Study {
    /// A study of one point, to add to.
    pub fn of(scenario: Scenario) -> Self {
        Self {
            name: scenario.name().to_owned(),
            scenario,
            variants: IndexMap::new(),
            vary: Vec::new(),
            sensitivity: Vec::new(),
            equal_service: false,
            goal: Goal::default(),
            show: Vec::new(),
        }
    }

    /// Reads a study file, or begins a study of a scenario file. `overrides` change the scenario.
    pub fn load(path: impl AsRef<Path>, overrides: &[Override]) -> Result<Self> {
        Self::read(Document::read(path.as_ref())?, overrides)
    }

    pub(crate) fn read(document: Document, overrides: &[Override]) -> Result<Self> {
        if !["scenario", "vary", "variants", "sensitivity", "goal"]
            .iter()
            .any(|key| document.table().contains_key(*key))
        {
            return Ok(Self::of(Scenario::resolve(document.with(overrides)?, None)?));
        }
        Self::from_file(document.deserialize()?, &document, overrides).map_err(|error| document.locate(error))
    }

    /// The JSON Schema of study files, for editors.
    pub fn json_schema() -> String {
        crate::scenario::json_schema::<StudyFile>()
    }

    /// Varies a key, written `pools.main.nodes=40,50,60` or `pools.main.nodes=40..80:4`.
    pub fn vary(self, key_and_values: &str) -> Result<Self> {
        let (key, values) = values::from_text(key_and_values)?;
        Ok(self.with_axis(key, values))
    }

    /// Adds a bar to the tornado chart, written `pools.main.cost.life=4y,6y`.
    pub fn sensitivity(self, key_and_ends: &str) -> Result<Self> {
        let (key, values) = values::from_text(key_and_ends)?;
        self.with_swing(key.clone(), values).map_err(|error| error.at(key))
    }

    /// Makes the best point that with the least of a figure, such as `cost.total`.
    pub fn minimize(mut self, figure: &str) -> Self {
        (self.goal.minimize, self.goal.maximize) = (Some(figure.trim().to_owned()), None);
        self
    }

    /// Makes the best point that with the most of a figure, such as `profit` or `profit.p05`.
    pub fn maximize(mut self, figure: &str) -> Self {
        (self.goal.minimize, self.goal.maximize) = (None, Some(figure.trim().to_owned()));
        self
    }

    /// Adds a requirement, such as `tenants.research.refused_share <= 1%` or `targets_met`.
    pub fn require(mut self, requirement: &str) -> Result<Self> {
        self.goal.require.push(Requirement::parse(requirement)?);
        Ok(self)
    }

    /// Adds a figure to the table and the charts.
    pub fn show(mut self, figure: &str) -> Self {
        self.show.push(figure.trim().to_owned());
        self
    }

    /// Gives each point the cheapest fleet that meets its targets.
    pub fn at_equal_service(self) -> Self {
        Self { equal_service: true, ..self }
    }

    fn from_file(file: StudyFile, document: &Document, overrides: &[Override]) -> Result<Self> {
        let set = [values::overrides_in(&file.set)?, overrides.to_vec()].concat();
        let scenario = Scenario::load(document.beside(&file.scenario), &set)?;
        let mut study = Self { equal_service: file.equal_service, show: file.show, ..Self::of(scenario) };
        study.name = file.name.unwrap_or(study.name);
        let study = study.with_tables(&file.variants, &file.vary, &file.sensitivity)?;
        let Some(GoalFile { minimize, maximize, require }) = file.goal else { return Ok(study) };
        let key = Key::of(&["goal"]);
        if minimize.is_some() == maximize.is_some() {
            return Err(Error::new("a goal needs one figure to judge by")
                .at(key)
                .help("give either `minimize` or `maximize`"));
        }
        let require = require.iter().enumerate().map(|(index, text)| {
            Requirement::parse(text).map_err(|error| error.at(key.and("require").and(&index.to_string())))
        });
        Ok(Self { goal: Goal { minimize, maximize, require: require.collect::<Result<_>>()? }, ..study })
    }

    /// Adds variants, axes and swings, as a file's tables give them.
    pub(crate) fn with_tables(
        mut self,
        variants: &IndexMap<String, Table>,
        vary: &Table,
        sensitivity: &Table,
    ) -> Result<Self> {
        for (name, table) in variants {
            self.variants.insert(name.clone(), values::overrides_in(table)?);
        }
        let place = |table: &str, key: &Key| Key::of(&[table, &key.to_string()]);
        for (key, written) in values::by_key(vary)? {
            let values = values::listed(&written).map_err(|error| error.at(place("vary", &key)))?;
            self = self.with_axis(key, values);
        }
        for (key, written) in values::by_key(sensitivity)? {
            let ends = values::listed(&written).and_then(|ends| self.with_swing(key.clone(), ends));
            self = ends.map_err(|error| error.at(place("sensitivity", &key)))?;
        }
        Ok(self)
    }

    fn with_axis(mut self, key: Key, values: Vec<Value>) -> Self {
        self.vary.retain(|(other, _)| *other != key);
        self.vary.push((key, values));
        self
    }

    fn with_swing(mut self, key: Key, ends: Vec<Value>) -> Result<Self> {
        let ends = ends
            .try_into()
            .map_err(|_| Error::new("a sensitivity takes two values").help("give a low one and a high one"))?;
        self.sensitivity.retain(|(other, _)| *other != key);
        self.sensitivity.push((key, ends));
        Ok(self)
    }

    pub(super) fn variant(&self, set: &[Override]) -> Result<Scenario> {
        self.scenario.with(set)
    }

    /// The scenario of each of its `points`, once the figures that it names are known to exist.
    pub(super) fn scenarios(&self, points: &[(Option<String>, Vec<Override>)]) -> Result<Vec<Scenario>> {
        // Collecting twice reports the first error, on any number of threads.
        let scenarios: Vec<Result<Scenario>> = points.par_iter().map(|(_, set)| self.variant(set)).collect();
        let scenarios = scenarios.into_iter().collect::<Result<Vec<_>>>()?;
        self.check_figures(&scenarios).map(|()| scenarios)
    }

    /// The base, and then the low and the high end of each sensitivity. Nothing, if there is none.
    pub(super) fn swung(&self) -> Result<Vec<Scenario>> {
        let ends = self.sensitivity.iter().flat_map(|(key, ends)| ends.iter().map(move |end| (key, end)));
        let sets = ends.map(|(key, end)| vec![Override::new(key.clone(), end.clone())]);
        self.sensitivity.first().map(|_| Vec::new()).into_iter().chain(sets).map(|set| self.variant(&set)).collect()
    }

    /// Each point's variant and overrides.
    pub(super) fn points(&self) -> Result<Vec<(Option<String>, Vec<Override>)>> {
        if self.vary.is_empty() && self.variants.is_empty() && self.sensitivity.is_empty() {
            return Err(Error::new("the study varies nothing")
                .help("add a [vary] table, or a flag such as --vary pools.main.nodes=40..80:4"));
        } else if self
            .vary
            .iter()
            .fold(self.variants.len().max(1), |count, (_, values)| count.saturating_mul(values.len()))
            > MOST_POINTS
        {
            return Err(Error::new("the study is past the limit of 10,000 points")
                .at(Key::of(&["vary"]))
                .help("vary fewer keys, or take larger steps"));
        }
        let is_sized =
            |key: &&Key| matches!(&key.0[..], [pools, _, last] if pools == "pools" && last.ends_with("nodes"));
        if let Some(key) = self
            .vary
            .iter()
            .map(|(key, _)| key)
            .chain(self.sensitivity.iter().map(|(key, _)| key))
            .find(is_sized)
            .filter(|_| self.equal_service)
        {
            return Err(Error::new("equal service chooses this key, so it cannot be varied")
                .at(key.clone())
                .help("drop one of the two"));
        }
        let mut points: Vec<_> = self.variants.iter().map(|(name, set)| (Some(name.clone()), set.clone())).collect();
        points.extend(points.is_empty().then_some((None, Vec::new())));
        for (key, values) in &self.vary {
            let branch = |(variant, set): (Option<String>, Vec<Override>)| {
                values.iter().map(move |value| {
                    (variant.clone(), [set.clone(), vec![Override::new(key.clone(), value.clone())]].concat())
                })
            };
            points = points.into_iter().flat_map(branch).collect();
        }
        Ok(points)
    }

    /// Those asked for, then the goal's. Never empty.
    pub(super) fn shown(&self) -> Vec<String> {
        let estimates = self
            .goal
            .paths()
            .map(|path| figure_of(path))
            .filter(|path| !path.ends_with("met") && !path.starts_with("scenario."));
        let mut shown: IndexSet<&str> = self.show.iter().map(|path| figure_of(path)).chain(estimates).collect();
        if self.show.is_empty() {
            let price = if self.scenario.file.has_terms() {
                "break_even.list_per_card_hour"
            } else {
                "break_even.per_card_hour"
            };
            shown.extend([price, if self.equal_service { "nodes" } else { "utilization" }]);
        }
        let services = self.scenario.file.inference.iter().filter(|_| self.show.is_empty());
        let of_tokens = services.filter(|(_, it)| it.model.is_some() || it.price.is_some());
        let of_tokens = of_tokens.flat_map(|(name, _)| {
            ["tokens.break_even.per_million_tokens", "served_share"].map(|key| format!("tenants.{name}.{key}"))
        });
        shown.into_iter().map(String::from).chain(of_tokens).collect::<IndexSet<_>>().into_iter().collect()
    }

    pub(super) fn needs_price_response(&self) -> bool {
        self.show.iter().chain(self.goal.paths()).any(|path| path.starts_with("break_even.equilibrium_scale"))
    }

    /// Whether its goal chooses among values of this key of a pool.
    pub(super) fn searches(&self, pool_key: &str) -> bool {
        let mut keys = self.vary.iter().map(|(key, _)| key).chain(self.variants.values().flatten().map(|it| &it.key));
        let is_it = |key: &Key| matches!(&key.0[..], [pools, _, last, ..] if pools == "pools" && last == pool_key);
        self.goal.objective().is_some() && keys.any(is_it)
    }

    pub(super) fn is_above_market(&self, point: &Scenario) -> bool {
        self.searches("price_per_card_hour") && point.market_scale().is_some_and(|scale| scale < 1.0 - 1e-9)
    }

    /// Refuses, before anything is run, a figure that no variant's result would have.
    fn check_figures(&self, scenarios: &[Scenario]) -> Result<()> {
        let outline = |scenario: &Scenario| {
            let plan = Arc::new(Plan::compile(scenario).ok()?);
            let mut result = Run { scenario: scenario.clone(), plan, ledgers: Arc::new([]) }.result();
            result.figures.fleet.break_even.equilibrium_scale = scenario.answers_price().then_some(None);
            Some(json!(result))
        };
        let variants = scenarios.chunks(scenarios.len() / self.variants.len().max(1));
        let outlines: Vec<_> = variants.filter_map(|points| points.iter().find_map(outline)).collect();
        let has =
            |path: &str| outlines.iter().any(|outline| look_up(outline, path).is_some_and(|value| !value.is_object()));
        let (Some(unknown), Some(first)) =
            (self.show.iter().chain(self.goal.paths()).find(|path| !has(path)), outlines.first())
        else {
            return Ok(());
        };
        let mut known = Vec::new();
        each_figure(first, &serde_json::Value::is_null, &mut |path, _| known.push(path.join(".")));
        let error = Error::new(format!("results have no figure `{unknown}`"));
        Err(error.help(format!(
            "the nearest is `{}`; `cardhour run --json` shows them all",
            nearest(unknown, known.iter().map(String::as_str)).unwrap_or_default()
        )))
    }
}
