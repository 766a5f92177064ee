//! What a user can say about how to read a table.

use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::advice::GivenBy;
use super::duration::unit_micros;
use crate::error::{Error, Result};

/// How to read a trace, where its header does not say enough.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Reading {
    /// Which column holds what, such as `{ duration = "Laufzeit" }` or `{ duration = { name = "Laufzeit", unit = "min"
    /// } }`. The name "" leaves a column out.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) columns: IndexMap<String, Mapping>,
    /// Keeps only the rows with a given value, or one of a list, such as `{ partition = "gpu" }`. Letter case is
    /// ignored.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) only: IndexMap<String, Wanted>,
    /// Leaves out the rows with a given value. It is written like `only`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) except: IndexMap<String, Wanted>,
    /// Whether the day or the month comes first in a date such as 01/02/2027. Default: what the other rows show.
    pub(crate) dates: Option<DateOrder>,
    /// The encoding of a text file with no byte-order mark, such as "windows-1252". Default: "utf-8".
    pub(crate) encoding: Option<String>,
    /// The sheet of a workbook to read. Default: the only one that holds such a table.
    pub(crate) sheet: Option<String>,
    /// How many of Slurm's `gres/shard`, or of Kubernetes' `nvidia.com/gpu.shared`, make one card.
    pub(crate) shards_per_card: Option<u32>,
    /// What your site's own names for types of card mean, such as `{ small = "1g.10gb", half = "50%", big = "whole" }`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) profiles: IndexMap<String, String>,
    #[serde(skip)]
    pub(crate) given_by: GivenBy,
}

/// A column's heading, with or without its unit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(
    untagged,
    expecting = "expected a heading in quotes, or a table such as { name = \"Laufzeit\", unit = \"min\" }"
)]
pub(crate) enum Mapping {
    /// The heading. An empty one leaves the role unplayed.
    Name(String),
    Full(NameAndUnit),
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct NameAndUnit {
    /// The column's heading. Default: one of the usual names.
    name: Option<String>,
    /// The unit of the column's plain numbers: `ms`, `s`, `min`, `h` or `d`; for a rate, `/s`, `/min` and so on.
    unit: Option<String>,
}

impl Mapping {
    pub(super) fn name(&self) -> Option<&str> {
        match self {
            Self::Name(name) => Some(name),
            Self::Full(full) => full.name.as_deref(),
        }
    }

    pub(super) fn unit(&self) -> Option<&str> {
        match self {
            Self::Name(_) => None,
            Self::Full(full) => full.unit.as_deref(),
        }
    }
}

/// A value, or a list of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "expected a value such as \"gpu\", or a list of values")]
pub(crate) enum Wanted {
    One(Value),
    AnyOf(Vec<Value>),
}

impl Wanted {
    pub(super) fn values(&self) -> &[Value] {
        match self {
            Self::One(value) => std::slice::from_ref(value),
            Self::AnyOf(values) => values,
        }
    }
}

/// What a cell may hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(untagged)]
pub(crate) enum Value {
    Text(String),
    Number(serde_json::Number),
    Flag(bool),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Flag(flag) => flag.fmt(f),
        }
    }
}

/// Which comes first in a date such as 01/02/2027.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum DateOrder {
    DayFirst,
    MonthFirst,
}

impl Reading {
    pub(crate) fn given_by(given_by: GivenBy) -> Self {
        Self { given_by, ..Self::default() }
    }

    /// Nothing, if the user has said nothing.
    pub(crate) fn stated(&self) -> Option<&Self> {
        (*self != Self::given_by(self.given_by)).then_some(self)
    }

    /// From the texts of `--column ROLE=NAME[:UNIT]`, `--only COLUMN=VALUE` and `--profile NAME=PROFILE`.
    pub(crate) fn from_flags(columns: &[String], only: &[String], profiles: &[String]) -> Result<Self> {
        let mut reading = Self::given_by(GivenBy::Flags);
        for text in profiles {
            let (name, profile) = sides(text, "--profile small=1g.10gb")?;
            reading.profiles.insert(name.to_owned(), profile.to_owned());
        }
        for text in columns {
            let (role, name) = sides(text, "--column duration=Laufzeit:min")?;
            let mapping = match name.rsplit_once(':') {
                Some((name, unit)) if unit_micros(unit.trim_start_matches('/')).is_some() => {
                    let name = (!name.is_empty()).then(|| name.to_owned());
                    Mapping::Full(NameAndUnit { name, unit: Some(unit.to_owned()) })
                }
                _ => Mapping::Name(name.to_owned()),
            };
            if reading.columns.insert(role.to_owned(), mapping).is_some() {
                return Err(Error::new(format!("--column names `{role}` twice")).help("give each role one column"));
            }
        }
        for text in only {
            let (column, value) = sides(text, "--only partition=gpu")?;
            let value = Value::Text(value.to_owned());
            let wanted = match reading.only.get(column) {
                Some(earlier) => Wanted::AnyOf([earlier.values(), &[value]].concat()),
                None => Wanted::One(value),
            };
            reading.only.insert(column.to_owned(), wanted);
        }
        Ok(reading)
    }
}

fn sides<'a>(text: &'a str, example: &str) -> Result<(&'a str, &'a str)> {
    let sides = text.split_once('=').map(|(left, right)| (left.trim(), right.trim()));
    sides.ok_or_else(|| Error::new(format!("\"{text}\" has no `=`")).help(format!("write it as in {example}")))
}
