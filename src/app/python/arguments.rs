//! The arguments of the package's functions. The fields are named as those are, so that an error can name the one at
//! fault.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Deserialize;
use toml::Table;

use super::policies::Functions;
use crate::analysis::backtest::Way;
use crate::analysis::fit::serving::delivery::Query;
use crate::analysis::fit::serving::{MeasuredSetup, Options};
use crate::error::{Error, Key, Result};
use crate::import::Reading;
use crate::scenario::catalog::Quantization;
use crate::scenario::serving::{Caps, Prompt};
use crate::scenario::{Override, Policy, Scenario, TomlDocument};
use crate::text::grouped;
use crate::units::{Amount, Duration, Quantity, Share};

const MAX_CARDS_IN_REPLICA: u32 = 1024;

#[derive(Deserialize)]
#[serde(untagged, expecting = "give the path of a file, or a dict of its keys")]
pub(super) enum KeysOrPath {
    File(PathBuf),
    Keys(Table),
}

#[derive(Deserialize)]
pub(super) struct OfScenario {
    pub(super) scenario: KeysOrPath,
}

#[derive(Deserialize)]
pub(super) struct OfRun {
    pub(super) precision: Option<Share>,
    pub(super) actual: Option<PathBuf>,
    pub(super) jobs: bool,
    pub(super) details: bool,
}

#[derive(Deserialize)]
pub(super) struct OfSize {
    pub(super) savings: bool,
}

#[derive(Deserialize)]
pub(super) struct OfComparison {
    pub(super) scenarios: Vec<KeysOrPath>,
    pub(super) variants: IndexMap<String, Table>,
    pub(super) equal_service: bool,
    /// For each scenario and then each variant, or empty if none has any.
    pub(super) functions: Vec<Functions>,
}

#[derive(Deserialize)]
pub(super) struct OfStudy {
    pub(super) source: KeysOrPath,
    pub(super) variants: IndexMap<String, Table>,
    pub(super) vary: Table,
    pub(super) sensitivity: Table,
    pub(super) shard: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct OfPacking {
    pub(super) scenario: Option<KeysOrPath>,
    pub(super) nodes: Option<PathBuf>,
    pub(super) tasks: Option<PathBuf>,
    pub(super) load: Share,
    pub(super) replications: u32,
    pub(super) seed: u64,
    pub(super) policy: Vec<Policy>,
    pub(super) functions: Vec<NamedFunction>,
}

#[derive(Deserialize)]
pub(super) struct NamedFunction {
    /// Among all the policies.
    pub(super) place: usize,
    pub(super) name: String,
    /// Among the call's functions.
    pub(super) index: usize,
}

#[derive(Deserialize)]
pub(super) struct OfPurchase {
    pub(super) source: Option<KeysOrPath>,
    pub(super) details: bool,
}

#[derive(Deserialize)]
pub(super) struct OfCards {
    pub(super) name: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct OfModels {
    name: Option<String>,
    input: u32,
    cached: u32,
    output: u32,
    time_per_token: Option<Duration>,
    max_batch: Option<u32>,
    card: Option<String>,
    cards: Option<u32>,
    quantization: Option<Quantization>,
    kv_cache: Option<Quantization>,
}

#[derive(Deserialize)]
pub(super) struct OfServingFit {
    files: Vec<PathBuf>,
    fit_on: Vec<String>,
    test: Vec<PathBuf>,
    kv_tokens: Option<u32>,
    model: Option<String>,
    billion_parameters: Option<Amount>,
    kv_values_per_token: Option<u32>,
    card: Option<String>,
    cards: Option<u32>,
    quantization: Option<Quantization>,
    kv_cache: Option<Quantization>,
    date: Option<String>,
    source: Option<String>,
    #[serde(default)]
    read: Reading,
}

#[derive(Deserialize)]
pub(super) struct OfFit {
    pub(super) file: PathBuf,
    pub(super) kind: Option<FitKind>,
    pub(super) name: Option<String>,
    pub(super) nodes: Option<u32>,
    pub(super) cards_per_node: u32,
    pub(super) card: Option<String>,
    #[serde(default)]
    pub(super) read: Reading,
}

#[derive(Deserialize)]
pub(super) struct OfBacktest {
    pub(super) source: KeysOrPath,
    pub(super) ahead: Option<Duration>,
    pub(super) way: Way,
    #[serde(default)]
    pub(super) read: Reading,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum FitKind {
    Jobs,
    Load,
    Outages,
}

impl KeysOrPath {
    pub(super) fn document(self) -> Result<TomlDocument> {
        match self {
            Self::File(path) => TomlDocument::read(&path),
            Self::Keys(keys) => Ok(TomlDocument::of_table(Path::new("scenario"), keys)),
        }
    }

    pub(super) fn scenario(self, overrides: &[Override]) -> Result<Scenario> {
        Scenario::resolve(self.document()?.with(overrides)?, None)
    }
}

impl OfModels {
    pub(super) fn query(self) -> Result<Query> {
        check_count("output", Some(self.output), u32::MAX)?;
        check_count("max_batch", self.max_batch, u32::MAX)?;
        check_count("cards", self.cards, MAX_CARDS_IN_REPLICA)?;
        Ok(Query {
            model: self.name,
            prompt: Prompt { input: self.input.into(), cached: self.cached.into(), output: self.output.into() },
            caps: Caps { max_batch: self.max_batch, time_per_token_s: self.time_per_token.map(Quantity::value) },
            card: self.card,
            cards: self.cards,
            quantization: self.quantization,
            kv_cache: self.kv_cache,
        })
    }
}

impl OfServingFit {
    pub(super) fn options(self) -> Result<Options> {
        if self.files.is_empty() {
            return Err(Error::new("there is no benchmark to fit").help("give a file or a DataFrame"));
        }
        let selection = |text: &String| {
            text.parse()
                .map_err(|remedy: &str| Key::default().fault("fit_on", format!("cannot read {text}")).help(remedy))
        };
        check_count("kv_tokens", self.kv_tokens, u32::MAX)?;
        check_count("kv_values_per_token", self.kv_values_per_token, u32::MAX)?;
        check_count("cards", self.cards, MAX_CARDS_IN_REPLICA)?;
        Ok(Options {
            fit_on: self.fit_on.iter().map(selection).collect::<Result<_>>()?,
            files: self.files,
            reading: self.read,
            test: self.test,
            kv_tokens: self.kv_tokens.map(f64::from),
            subject: MeasuredSetup {
                model: self.model,
                billion_parameters: self.billion_parameters.map(Quantity::value),
                kv_values_per_token: self.kv_values_per_token.map(f64::from),
                card: self.card,
                cards: self.cards,
                quantization: self.quantization,
                kv_cache: self.kv_cache,
                from_config: None,
            },
            date: self.date.unwrap_or_else(|| crate::files::disk::today().to_string()),
            source: self.source,
        })
    }
}

fn check_count(name: &str, count: Option<u32>, most: u32) -> Result<()> {
    let Some(count) = count.filter(|count| !(1..=most).contains(count)) else { return Ok(()) };
    Err(Key::default()
        .fault(name, format!("{count} is out of range"))
        .help(format!("use 1 to {}", grouped(most.into()))))
}
