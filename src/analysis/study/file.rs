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
    /// The path of the scenario, relative to this file.
    scenario: String,
    /// Whether each point first gets the cheapest fleet that meets its targets. Nodes cannot then be varied.
    #[serde(default)]
    equal_service: bool,
    /// The figures to put in tables and charts, by their paths in a result. Default: the goal's figures, the profit,
    /// the price that covers cost, and utilization or nodes.
    #[serde(default)]
    show: Vec<String>,
    /// Keys of the scenario to change at every point.
    #[serde(default)]
    #[cfg_attr(feature = "schemas", schemars(with = "serde_json::Map<String, serde_json::Value>"))]
    set: Table,
    /// Named sets of keys to change. An empty set is the scenario itself.
    #[serde(default)]
    #[cfg_attr(feature = "schemas", schemars(with = "IndexMap<String, serde_json::Map<String, serde_json::Value>>"))]
    variants: IndexMap<String, Table>,
    /// For each key, a list of values or a range `{ from, to, step }`. Every combination is run. `{ subsets_of, always
    /// }` tries every subset of a list, such as a pool's `profiles`.
    #[serde(default)]
    #[cfg_attr(feature = "schemas", schemars(with = "serde_json::Map<String, serde_json::Value>"))]
    vary: Table,
    /// For each key, a low and a high value. The keys are moved one at a time.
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
    /// The figure to make as small as possible, such as "cost.total".
    minimize: Option<String>,
    /// The figure to make as large as possible, such as "profit" or "profit.p05". Give this or `minimize`.
    maximize: Option<String>,
    /// Conditions that the best point must meet, such as "tenants.research.refused_share <= 1%" or "targets_met". They
    /// may use <=, >=, <, > and ==.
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
