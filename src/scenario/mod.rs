//! Scenario files and their overrides, checked and resolved.

mod blocks;
mod builder;
mod card_type;
pub(crate) mod catalog;
mod checks;
mod commerce;
pub(crate) mod compiled;
mod cut;
mod deserialize;
mod document;
mod drift;
mod file;
pub(crate) mod forecast;
mod funding;
mod gaps;
mod horizon;
pub(crate) mod later;
mod lots;
mod migrate;
mod origins;
mod overrides;
mod pool;
mod profile;
mod promises;
#[cfg(feature = "page")]
mod rewrite;
mod schema;
pub(crate) mod served;
pub(crate) mod serving;
mod shape;
mod starters;
pub(crate) mod tariff;
mod tenant;
mod terms;
mod traces;
mod years;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use jiff::civil::Date;

pub(crate) use blocks::{Block, CONTRACTS};
pub use builder::{JobTenantBuilder, PoolBuilder, ScenarioBuilder, ServiceBuilder, Setting};
pub(crate) use card_type::CardType;
pub(crate) use checks::MAX_REPLICATIONS;
pub(crate) use commerce::ReservedOffer;
pub(crate) use deserialize::{deserialize_built_in, deserialize_keys};
pub(crate) use document::{FORMAT, TomlDocument};
pub(crate) use drift::Drift;
pub use file::Policy;
pub(crate) use file::{Discipline, Order, ScenarioFile, Scheduler};
pub use forecast::DemandForecast;
pub(crate) use funding::FreeUsePayer;
pub(crate) use lots::{Holdings, Lot};
pub use origins::{Input, Origin, TraceUse};
pub use overrides::Override;
pub(crate) use overrides::{parse_key, parse_value, typed};
pub(crate) use pool::{Pool, Recut, Slicing};
pub(crate) use profile::{Profile, WHOLE};
pub(crate) use promises::{Checkpoint, Failures, Need, Sharing, Support};
pub(crate) use shape::{Shape, ShapeName};
pub(crate) use starters::{STARTERS, starter, starter_at, starter_path};
pub(crate) use tenant::{JobTenant, Resample, ServiceTarget, ServiceTenant, Shared};
pub(crate) use years::{Buying, Financing, Purchase, Retirement};

pub(crate) use terms::{LIST, Tariff, Window};
pub(crate) use traces::check_hash;

use crate::error::{Error, Key, Result};
use crate::files::Files;
use crate::scenario::catalog::{CARDS, Card, adopt};
pub(crate) use schema::json_schema;

use crate::import::{JobTrace, OutageTrace, TrafficTrace};

/// The window opens on this Monday unless the scenario says otherwise.
const DEFAULT_START: Date = Date::constant(2027, 1, 4);

/// A fleet, its costs and the demand that it meets, read from a scenario file.
#[derive(Clone, Debug)]
pub struct Scenario {
    pub(crate) document: TomlDocument,
    /// With defaults, the cards in use and the traces' hashes filled in.
    pub(crate) file: ScenarioFile,
    pub(crate) start: Date,
    /// By the path as written. Variants share them, so that a study reads each file once.
    pub(crate) traces: BTreeMap<String, Arc<JobTrace>>,
    /// As `traces`, for the tenants that forecast from theirs, with a length for each job that had not ended.
    completed_traces: BTreeMap<String, Arc<JobTrace>>,
    pub(crate) outage_traces: BTreeMap<String, Arc<OutageTrace>>,
    /// By the service's name.
    pub(crate) traffic: BTreeMap<String, Arc<TrafficTrace>>,
    /// By the name of each tenant that resamples a trace.
    records: BTreeMap<String, forecast::Record>,
    /// What stands for each of the file's `contracts`.
    block_services: Vec<ServiceTenant>,
    pub(crate) focus: Option<later::Focus>,
    pub(crate) sample: Option<later::WindowSample>,
}

/// A tenant of either kind.
#[derive(Clone, Copy)]
pub(crate) enum TenantKind<'a> {
    Jobs(&'a JobTenant),
    Service(&'a ServiceTenant),
}

/// A tenant with its place in the file.
#[derive(Clone, Copy)]
pub(crate) struct TenantEntry<'a> {
    /// `training`, `agents`, `inference` or `contracts`.
    pub(crate) table: &'static str,
    pub(crate) name: &'a str,
    pub(crate) kind: TenantKind<'a>,
}

impl<'a> TenantEntry<'a> {
    pub(crate) fn key(&self) -> Key {
        Key::of(&[self.table, self.name])
    }

    /// The tariff whose credits apply to it: its own, or else that of its reservation.
    pub(crate) fn sla_tariff(&self, scenario: &Scenario) -> usize {
        let reserved = self.reserved_offer(scenario).map(|offer| (offer.tariff, offer.terms));
        [scenario.tariff(self.shared().tariff.as_deref())]
            .into_iter()
            .chain(reserved)
            .find(|(_, tariff)| !tariff.sla.is_empty())
            .map_or(0, |(index, _)| index)
    }

    pub(crate) fn elasticity(&self) -> f64 {
        self.shared().response.as_ref().and_then(|response| response.elasticity).map_or(0.0, |elasticity| elasticity.0)
    }

    /// The path of its trace, as written.
    pub(crate) fn trace(&self) -> Option<&'a str> {
        match self.kind {
            TenantKind::Jobs(tenant) => tenant.trace.as_deref(),
            TenantKind::Service(tenant) => tenant.trace.as_deref(),
        }
    }

    pub(crate) fn is_resampled(&self) -> bool {
        match self.kind {
            TenantKind::Jobs(tenant) => tenant.resample.is_some(),
            TenantKind::Service(tenant) => tenant.resample.is_some(),
        }
    }

    pub(crate) fn has_target(&self) -> bool {
        match self.kind {
            TenantKind::Jobs(tenant) => tenant.target.as_ref().is_some_and(|target| {
                target.refused_share.or(target.delivered_share).is_some()
                    || target.mean_wait.or(target.p99_wait).is_some()
            }),
            TenantKind::Service(tenant) => tenant.target.as_ref().is_some_and(|target| {
                target.availability.or(target.served_share).or(target.delivered_share).is_some()
                    || target.p50_time_to_first_token.or(target.p99_time_to_first_token).is_some()
            }),
        }
    }

    pub(crate) fn shared(&self) -> Shared<'a> {
        match self.kind {
            TenantKind::Jobs(tenant) => tenant.shared(),
            TenantKind::Service(tenant) => tenant.shared(),
        }
    }
}

impl Scenario {
    /// Reads a scenario file, or the scenario inside a saved JSON result, with `overrides` applied.
    pub fn load(path: impl AsRef<Path>, overrides: &[Override]) -> Result<Self> {
        Self::resolve(TomlDocument::read(path.as_ref())?.with(overrides)?, None)
    }

    /// Reads a scenario from its text. Paths in it are relative to the working directory.
    pub fn from_toml(text: &str) -> Result<Self> {
        Self::resolve(TomlDocument::parse(Path::new("scenario"), text)?, None)
    }

    /// Reads a scenario from its text, and its traces from `files`.
    pub fn from_toml_with(text: &str, files: Files) -> Result<Self> {
        let mut document = TomlDocument::parse(Path::new("scenario"), text)?;
        document.files = files;
        Self::resolve(document, None)
    }

    /// A variant of this scenario.
    pub fn with(&self, overrides: &[Override]) -> Result<Self> {
        Self::resolve(self.document.clone().with(overrides)?, Some(self))
    }

    /// The scenario's `name`, or else that of its file.
    pub fn name(&self) -> &str {
        self.file.name.as_deref().unwrap_or_default()
    }

    /// The JSON Schema of scenario files, for editors.
    pub fn json_schema() -> String {
        json_schema!(ScenarioFile, "scenario")
    }

    /// This scenario under another name.
    pub(crate) fn named(&self, name: &str) -> Result<Self> {
        self.with(&[Override::new(Key::of(&["name"]), name)])
    }

    /// A copy of a file keeps its name, and then the paths tell the two apart, or else their numbers.
    pub(crate) fn told_apart(all: Vec<Self>) -> Result<Vec<Self>> {
        if all.iter().map(Self::name).collect::<BTreeSet<_>>().len() == all.len() {
            return Ok(all);
        }
        let has_one_path = |path: &Path| all.iter().filter(|scenario| scenario.document.path == path).count() == 1;
        let rename = |(scenario, number): (&Self, u32)| match scenario.document.path.as_path() {
            path if has_one_path(path) => scenario.named(&path.to_string_lossy()),
            _ => scenario.named(&format!("{} {number}", scenario.name())),
        };
        all.iter().zip(1..).map(rename).collect()
    }

    pub(crate) fn pool_name(&self, pool: usize) -> &str {
        self.file.pools.get_index(pool).expect("pools are numbered as the file lists them").0
    }

    pub(crate) fn card(&self, pool: &Pool) -> &Card {
        &self.file.cards[&pool.card]
    }

    /// A tariff and its index among a `SimInput`'s tariffs, where the list price comes first.
    pub(crate) fn tariff(&self, name: Option<&str>) -> (usize, Tariff) {
        let found = name.and_then(|name| self.file.tariffs.get_full(name));
        found.map_or_else(|| (0, Tariff::default()), |(index, _, tariff)| (index + 1, tariff.clone()))
    }

    /// The list price, and then every tariff.
    pub(crate) fn tariffs(&self) -> impl Iterator<Item = (&str, Tariff)> {
        [LIST]
            .into_iter()
            .chain(self.file.tariffs.keys().map(String::as_str))
            .map(|name| (name, self.tariff(Some(name)).1))
    }

    pub(crate) fn has_targets(&self) -> bool {
        self.tenants().any(|entry| entry.has_target())
    }

    /// Every tenant, in the order that results use.
    pub(crate) fn tenants(&self) -> impl Iterator<Item = TenantEntry<'_>> {
        let ScenarioFile { training, agents, inference, .. } = &self.file;
        let jobs = [("training", training), ("agents", agents)].into_iter().flat_map(|(table, tenants)| {
            tenants.iter().map(move |(name, tenant)| TenantEntry { table, name, kind: TenantKind::Jobs(tenant) })
        });
        let services = inference.iter().map(|(name, tenant)| TenantEntry {
            table: "inference",
            name,
            kind: TenantKind::Service(tenant),
        });
        let blocks = self.file.contracts.keys().zip(&self.block_services).map(|(name, service)| TenantEntry {
            table: CONTRACTS,
            name,
            kind: TenantKind::Service(service),
        });
        jobs.chain(services).chain(blocks)
    }

    /// `known` may have read the same traces already.
    pub(crate) fn resolve(document: TomlDocument, known: Option<&Self>) -> Result<Self> {
        if document.table().get("scenario").is_some_and(toml::Value::is_str) {
            let error = Error::new("this is a study, not a scenario").help("give it to `cardhour study`");
            return Err(document.locate(error));
        } else if document.is_a_buyers() {
            let error =
                Error::new("this is a buyer's file, not a fleet's scenario").help("give it to `cardhour tokens`");
            return Err(document.locate(error));
        }
        let mut scenario = Self {
            file: document.deserialize()?,
            document,
            start: DEFAULT_START,
            traces: BTreeMap::new(),
            outage_traces: BTreeMap::new(),
            traffic: BTreeMap::new(),
            completed_traces: BTreeMap::new(),
            records: BTreeMap::new(),
            block_services: Vec::new(),
            focus: None,
            sample: None,
        };
        let resolved: Result<()> = (|| {
            scenario.resolve_cards()?;
            scenario.resolve_models()?;
            checks::check(&scenario)?;
            scenario.check_funding()?;
            scenario.read_traces(known)?;
            scenario.resolve_records();
            scenario.resolve_start()?;
            scenario.resolve_blocks();
            scenario.resolve_horizon();
            checks::check_calendar(&scenario)
        })();
        resolved.map_err(|error| scenario.document.locate(error))?;
        let stem = scenario.document.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        scenario.file.name.get_or_insert(stem);
        Ok(scenario)
    }

    /// Copies the cards in use from the catalog, so that a saved result does not depend on it.
    fn resolve_cards(&mut self) -> Result<()> {
        let ScenarioFile { pools, cards, .. } = &mut self.file;
        for (name, pool) in pools {
            pool.card = adopt(&Key::of(&["pools", name]), "card", &pool.card, cards, &CARDS)?;
        }
        Ok(())
    }
}
