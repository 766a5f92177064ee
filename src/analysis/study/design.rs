//! The points of a study, and its goal.

use std::path::PathBuf;

use indexmap::IndexMap;
use toml::Value;

use super::goal::{Goal, Requirement};
use super::values::{self, MAX_POINTS};
use crate::analysis::runner::parallel;
use crate::error::{Error, Key, Result};
use crate::scenario::{Override, Scenario};
use crate::scenario::{Setting, parse_key};

/// Variants of one scenario to run, and perhaps a goal to judge them by.
///
/// The methods take typed values, or text as the flags of `cardhour study` do.
#[derive(Clone, Debug)]
pub struct Study {
    pub(super) name: String,
    /// The study's own file, if it has one beside the scenario's.
    pub(super) path: Option<PathBuf>,
    pub(super) scenario: Scenario,
    pub(super) variants: IndexMap<String, Vec<Override>>,
    pub(super) vary: Vec<(Key, Vec<Value>)>,
    pub(super) sensitivity: Vec<(Key, [Value; 2])>,
    pub(super) equal_service: bool,
    pub(super) goal: Goal,
    pub(super) show: Vec<String>,
    pub(super) keeps_replications: bool,
}

impl Study {
    /// A study of one point, to add to.
    pub fn of(scenario: Scenario) -> Self {
        Self {
            name: scenario.name().to_owned(),
            path: None,
            scenario,
            variants: IndexMap::new(),
            vary: Vec::new(),
            sensitivity: Vec::new(),
            equal_service: false,
            goal: Goal::default(),
            show: Vec::new(),
            keeps_replications: false,
        }
    }

    /// Whether any variant, axis or sensitivity gives `key` a value.
    #[cfg(feature = "python")]
    pub(crate) fn moves(&self, key: &Key) -> bool {
        let of_variants = self.variants.values().flatten().map(|change| &change.key);
        let of_axes = self.vary.iter().map(|axis| &axis.0).chain(self.sensitivity.iter().map(|ends| &ends.0));
        of_variants.chain(of_axes).any(|moved| key.0.starts_with(&moved.0))
    }

    /// Varies a key, written `pools.main.nodes=40,50,60` or `pools.main.nodes=40..80:4`.
    pub fn vary(self, key_and_values: &str) -> Result<Self> {
        let (key, values) = values::from_text(key_and_values)?;
        Ok(self.with_axis(key, values))
    }

    /// Varies a dotted key over typed values.
    pub fn vary_over(self, key: &str, values: impl IntoIterator<Item = impl Into<Setting>>) -> Result<Self> {
        let key = parse_key(key)?;
        let list = Value::Array(values.into_iter().map(|value| value.into().0).collect());
        let values = values::listed(&list).map_err(|error| error.at(key.clone()))?;
        Ok(self.with_axis(key, values))
    }

    /// Adds a named variant. Every combination of the varied keys is run for each variant.
    pub fn variant(mut self, name: &str, changes: impl IntoIterator<Item = Override>) -> Self {
        self.variants.insert(name.to_owned(), changes.into_iter().collect());
        self
    }

    /// Adds a bar to the tornado chart, between two typed values of a dotted key.
    pub fn sensitivity_between(self, key: &str, low: impl Into<Setting>, high: impl Into<Setting>) -> Result<Self> {
        self.with_sensitivity(parse_key(key)?, vec![low.into().0, high.into().0])
    }

    /// Requires a figure to be at most `limit`, in that figure's unit: a share, seconds or money.
    pub fn require_at_most(self, figure: &str, limit: f64) -> Self {
        self.with_requirement(figure, "<=", limit)
    }

    /// Requires a figure to be at least `limit`, in that figure's unit.
    pub fn require_at_least(self, figure: &str, limit: f64) -> Self {
        self.with_requirement(figure, ">=", limit)
    }

    fn with_requirement(mut self, figure: &str, comparison: &'static str, limit: f64) -> Self {
        self.goal.require.push(Requirement { figure: figure.trim().to_owned(), comparison, limit });
        self
    }

    /// Adds a bar to the tornado chart, written `pools.main.cost.life=4y,6y`.
    pub fn sensitivity(self, key_and_ends: &str) -> Result<Self> {
        let (key, values) = values::from_text(key_and_ends)?;
        self.with_sensitivity(key.clone(), values).map_err(|error| error.at(key))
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

    pub(super) fn with_axis(mut self, key: Key, values: Vec<Value>) -> Self {
        self.vary.retain(|(other, _)| *other != key);
        self.vary.push((key, values));
        self
    }

    pub(super) fn with_sensitivity(mut self, key: Key, ends: Vec<Value>) -> Result<Self> {
        let ends = ends
            .try_into()
            .map_err(|_| Error::new("a sensitivity takes two values").help("give a low one and a high one"))?;
        self.sensitivity.retain(|(other, _)| *other != key);
        self.sensitivity.push((key, ends));
        Ok(self)
    }

    pub(super) fn scenario_with(&self, set: &[Override]) -> Result<Scenario> {
        self.scenario.with(set)
    }

    /// The scenario of each of its `points`, once the figures that it names are known to exist.
    pub(super) fn scenarios(&self, points: &[(Option<String>, Vec<Override>)]) -> Result<Vec<Scenario>> {
        // Collecting twice reports the first error, on any number of threads.
        let scenarios: Vec<Result<Scenario>> = parallel::map(points, |(_, set)| self.scenario_with(set));
        let scenarios = scenarios.into_iter().collect::<Result<Vec<_>>>()?;
        self.check_figures(&scenarios).map(|()| scenarios)
    }

    /// The base, and then the low and the high end of each sensitivity. Nothing, if there is none.
    pub(super) fn sensitivity_scenarios(&self) -> Result<Vec<Scenario>> {
        let ends = self.sensitivity.iter().flat_map(|(key, ends)| ends.iter().map(move |end| (key, end)));
        let sets = ends.map(|(key, end)| vec![Override::new(key.clone(), end.clone())]);
        self.sensitivity
            .first()
            .map(|_| Vec::new())
            .into_iter()
            .chain(sets)
            .map(|set| self.scenario_with(&set))
            .collect()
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
            > MAX_POINTS
        {
            return Err(Error::new("the study is past the limit of 10,000 points")
                .at(Key::of(&["vary"]))
                .over_limit("vary fewer keys, or take larger steps"));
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

    /// Whether its goal chooses among values of this key of a pool.
    pub(super) fn searches(&self, pool_key: &str) -> bool {
        let mut keys =
            self.vary.iter().map(|(key, _)| key).chain(self.variants.values().flatten().map(|change| &change.key));
        let is_it = |key: &Key| matches!(&key.0[..], [pools, _, last, ..] if pools == "pools" && last == pool_key);
        self.goal.objective().is_some() && keys.any(is_it)
    }
}
