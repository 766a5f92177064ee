//! A scenario built from typed values, in place of a file.

use std::path::Path;
use std::time::Duration;

use toml::{Table, Value};

use super::{FORMAT, Override, Policy, Scenario, TomlDocument, parse_key};
use crate::error::{Key, Result};
use crate::files::Files;

/// The value of one key of a scenario: a number, a flag, text, a length of time, a list or a table.
///
/// A share is a number, such as `0.05`. Text is read as a file's would be, so `"13%"` and `"60/h"` work too.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting(pub(crate) Value);

impl Setting {
    /// A rate, such as a tenant's `arrivals`.
    pub fn per_hour(count: f64) -> Self {
        format!("{count}/h").into()
    }

    /// A rate, such as a service's `load`.
    pub fn per_second(count: f64) -> Self {
        format!("{count}/s").into()
    }

    /// A table of keys, such as a distribution.
    pub fn table<'a>(entries: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self(Value::Table(entries.into_iter().map(|(name, setting)| (name.to_owned(), setting.0)).collect()))
    }
}

macro_rules! plain_settings {
    ($($type:ty),*) => {$(
        impl From<$type> for Setting {
            fn from(value: $type) -> Self {
                Self(value.into())
            }
        }
    )*};
}
plain_settings!(bool, i32, i64, u32, f64, &str, String);

impl From<Duration> for Setting {
    fn from(length: Duration) -> Self {
        format!("{}s", length.as_secs_f64()).into()
    }
}

impl From<Policy> for Setting {
    fn from(policy: Policy) -> Self {
        policy.to_string().into()
    }
}

impl<T: Into<Self>> From<Vec<T>> for Setting {
    fn from(items: Vec<T>) -> Self {
        Self(Value::Array(items.into_iter().map(|item| item.into().0).collect()))
    }
}

/// Dotted keys with their values, in the order in which they were set.
type Settings = Vec<(String, Setting)>;

/// Builds a [`Scenario`]. The usual keys have methods, and `set` takes any key of `docs/reference/scenario.md`.
///
/// ```
/// use std::time::Duration;
/// use cardhour::{ErrorKind, JobTenantBuilder, PoolBuilder, Scenario};
///
/// let builder = Scenario::builder()
///     .horizon(Duration::from_hours(7 * 24))
///     .pool("main", PoolBuilder::new("h100-80gb", 2, 8).rent_per_card_hour(2.0))
///     .training("jobs", JobTenantBuilder::drawn(8.0, Duration::from_hours(1)).set("target.refused_share", 0.01));
/// assert!(builder.clone().build().is_ok());
///
/// let error = builder.set("pools.main.nodes", -1).build().unwrap_err();
/// assert_eq!((error.kind(), error.key().as_deref()), (ErrorKind::InvalidInput, Some("pools.main.nodes")));
/// ```
#[derive(Clone, Debug)]
pub struct ScenarioBuilder {
    settings: Settings,
    files: Files,
}

/// A group of like nodes, for [`ScenarioBuilder::pool`].
#[derive(Clone, Debug)]
pub struct PoolBuilder(Settings);

/// A tenant that submits jobs, for [`ScenarioBuilder::training`] and [`ScenarioBuilder::agents`].
#[derive(Clone, Debug)]
pub struct JobTenantBuilder(Settings);

/// A tenant that keeps replicas running, for [`ScenarioBuilder::inference`].
#[derive(Clone, Debug)]
pub struct ServiceBuilder(Settings);

impl Scenario {
    /// Begins a scenario that has no pool and no tenant yet.
    pub fn builder() -> ScenarioBuilder {
        ScenarioBuilder { settings: Vec::new(), files: Files::of_host() }.set("format", FORMAT)
    }
}

impl ScenarioBuilder {
    /// Sets a dotted key, such as `scheduler.queue`.
    pub fn set(mut self, key: &str, value: impl Into<Setting>) -> Self {
        self.settings.push((key.to_owned(), value.into()));
        self
    }

    /// Sets the length of the measured window.
    pub fn horizon(self, length: Duration) -> Self {
        self.set("run.horizon", length)
    }

    /// Sets how many times the window is simulated.
    pub fn replications(self, count: u32) -> Self {
        self.set("run.replications", count)
    }

    /// Reads traces from `files`, and not from the disk.
    pub fn files(self, files: Files) -> Self {
        Self { files, ..self }
    }

    /// Adds a pool. Work tries pools in the order in which they were added.
    pub fn pool(self, name: &str, pool: PoolBuilder) -> Self {
        self.add("pools", name, pool.0)
    }

    /// Adds a tenant whose jobs are patient.
    pub fn training(self, name: &str, tenant: JobTenantBuilder) -> Self {
        self.add("training", name, tenant.0)
    }

    /// Adds a tenant whose jobs are short and impatient, and come in bursts.
    pub fn agents(self, name: &str, tenant: JobTenantBuilder) -> Self {
        self.add("agents", name, tenant.0)
    }

    /// Adds a service.
    pub fn inference(self, name: &str, service: ServiceBuilder) -> Self {
        self.add("inference", name, service.0)
    }

    /// Checks the scenario as it would a file, and reads its traces.
    pub fn build(self) -> Result<Scenario> {
        let mut keys = Table::new();
        for (key, value) in self.settings {
            Override::new(parse_key(&key)?, value.0).apply(&mut keys)?;
        }
        let mut document = TomlDocument::of_table(Path::new("scenario"), keys);
        document.files = self.files;
        Scenario::resolve(document, None)
    }

    fn add(self, table: &str, name: &str, settings: Settings) -> Self {
        let owner = Key::of(&[table, name]);
        settings.into_iter().fold(self, |builder, (key, value)| builder.set(&format!("{owner}.{key}"), value))
    }
}

macro_rules! set_any_key {
    ($($builder:ty),*) => {$(
        impl $builder {
            /// Sets a key of this table, which may be dotted.
            pub fn set(mut self, key: &str, value: impl Into<Setting>) -> Self {
                self.0.push((key.to_owned(), value.into()));
                self
            }
        }
    )*};
}
set_any_key!(PoolBuilder, JobTenantBuilder, ServiceBuilder);

impl PoolBuilder {
    /// `card` is a name from `cardhour cards`.
    pub fn new(card: &str, nodes: u32, cards_per_node: u32) -> Self {
        Self(Vec::new()).set("card", card).set("nodes", nodes).set("cards_per_node", cards_per_node)
    }

    /// Rents the cards at this price.
    pub fn rent_per_card_hour(self, rent: f64) -> Self {
        self.set("cost.rent_per_card_hour", rent)
    }

    /// Buys each node at this price, and writes it off over `life`.
    pub fn capex_per_node(self, price: f64, life: Duration) -> Self {
        self.set("cost.capex_per_node", price).set("cost.life", life)
    }

    /// Sets the list price of a whole card.
    pub fn price_per_card_hour(self, price: f64) -> Self {
        self.set("price_per_card_hour", price)
    }
}

impl JobTenantBuilder {
    /// Jobs that arrive at random, and each run for `duration`.
    pub fn drawn(arrivals_per_hour: f64, duration: Duration) -> Self {
        Self(Vec::new()).set("arrivals", Setting::per_hour(arrivals_per_hour)).set("duration", duration)
    }

    /// The jobs of a table.
    pub fn replaying(trace_path: &str) -> Self {
        Self(Vec::new()).set("trace", trace_path)
    }
}

impl ServiceBuilder {
    /// A service with this mean load, of which one replica can serve `replica_requests_per_s`.
    pub fn new(requests_per_s: f64, replica_requests_per_s: f64) -> Self {
        Self(Vec::new())
            .set("load", Setting::per_second(requests_per_s))
            .set("replica_capacity", Setting::per_second(replica_requests_per_s))
    }
}
