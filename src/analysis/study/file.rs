//! A study as its file spells it. The comments on its keys are the schema's descriptions.

use std::path::Path;

use indexmap::IndexMap;
use serde::Deserialize;
use toml::Table;

use super::goal::{Goal, Requirement};
use super::{Study, values};
use crate::error::{Error, Key, Result};
use crate::scenario::{Override, Scenario, TomlDocument};

/// A study of many variants of one scenario.
#[derive(Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "schemas", schemars(title = "cardhour study"))]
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
    #[cfg_attr(feature = "schemas", schemars(with = "serde_json::Map<String, serde_json::Value>"))]
    set: Table,
    /// Named sets of keys to change.
    #[serde(default)]
    #[cfg_attr(feature = "schemas", schemars(with = "IndexMap<String, serde_json::Map<String, serde_json::Value>>"))]
    variants: IndexMap<String, Table>,
    /// For each key a list, or { from, to, step }. Every combination is run.
    #[serde(default)]
    #[cfg_attr(feature = "schemas", schemars(with = "serde_json::Map<String, serde_json::Value>"))]
    vary: Table,
    /// For each key a low and a high value. They are moved one at a time.
    #[serde(default)]
    #[cfg_attr(feature = "schemas", schemars(with = "serde_json::Map<String, serde_json::Value>"))]
    sensitivity: Table,
    goal: Option<GoalFile>,
}

/// What makes a point the best.
#[derive(Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct GoalFile {
    /// A figure of the result, such as "cost.total".
    minimize: Option<String>,
    maximize: Option<String>,
    /// Limits on the mean, such as "tenants.research.refused_share <= 1%".
    #[serde(default)]
    require: Vec<String>,
}

impl Study {
    /// Reads a study file, or begins a study of a scenario file. `overrides` change the scenario.
    pub fn load(path: impl AsRef<Path>, overrides: &[Override]) -> Result<Self> {
        Self::read(TomlDocument::read(path.as_ref())?, overrides)
    }

    pub(crate) fn read(document: TomlDocument, overrides: &[Override]) -> Result<Self> {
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
        crate::scenario::json_schema!(StudyFile, "study")
    }

    fn from_file(file: StudyFile, document: &TomlDocument, overrides: &[Override]) -> Result<Self> {
        let set = [values::overrides_in(&file.set)?, overrides.to_vec()].concat();
        let scenario = Scenario::load(document.beside(&file.scenario), &set)?;
        let mut study = Self { equal_service: file.equal_service, show: file.show, ..Self::of(scenario) };
        study.path = Some(document.path.clone());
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

    /// Adds variants, axes and sensitivities, as a file's tables give them.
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
            let ends = values::listed(&written).and_then(|ends| self.with_sensitivity(key.clone(), ends));
            self = ends.map_err(|error| error.at(place("sensitivity", &key)))?;
        }
        Ok(self)
    }
}
