//! A tenant's `drift`, as a file spells it. These comments are the schema's descriptions.

use std::fmt;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_with::skip_serializing_none;

use super::profile::Profile;
use super::tenant::one;
use crate::units::{Amount, Duration, Growth, Quantity, Share, ShareRate, Varying};

/// A random walk in the logarithm of demand, which leaves its mean as it is.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(untagged)]
pub(crate) enum Drift {
    Off(NoDrift),
    /// The standard deviation of the change in a unit of time, such as "10%/mo".
    Sd(ShareRate),
    Table(Box<DriftTable>),
    /// The factor on demand in each day from the window's opening, in place of a walk. The last holds from then on.
    KnownLevels(Vec<f64>),
}

#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum NoDrift {
    /// Demand keeps the level that is written, or the mean level of its trace.
    None,
}

/// A drift in full, as `cardhour fit` writes it. Each error is a standard deviation, and each run draws its own.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct DriftTable {
    /// The standard deviation of the change in demand over a unit of time, such as "10%/mo".
    pub(crate) sd: ShareRate,
    /// How far `sd` may be wrong, as a share of it.
    pub(crate) sd_error: Option<Share>,
    /// The date on which the drift begins, no later than the window's opening. Default: the window's opening.
    pub(crate) from: Option<String>,
    /// What the written demand is multiplied by on that date. Default: 1.
    pub(crate) level: Option<Amount>,
    /// How far `level` may be wrong, as a share of it.
    pub(crate) level_error: Option<Share>,
    /// Compound growth from that date, such as "2%/w".
    pub(crate) trend: Option<Growth>,
    /// How far `trend` may be wrong, such as "1%/w".
    pub(crate) trend_error: Option<ShareRate>,
    /// How long the trend goes on. Default: for ever.
    pub(crate) trend_lasts: Option<Duration>,
    /// A name. Tenants in one group drift and swing together.
    pub(crate) group: Option<String>,
    /// The share of the variance of drift and swings that the group has in common. Default: "100%".
    pub(crate) correlation: Option<Share>,
    /// The jobs that are running on that date. They replace the ones that the warm-up would draw.
    pub(crate) running: Option<Vec<RunningJobs>>,
}

/// Jobs of one size that are running as a record ends.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct RunningJobs {
    /// How many such jobs are running.
    pub(crate) jobs: u32,
    /// The number of slices that each holds.
    #[serde(default = "one")]
    pub(crate) count: u32,
    /// The size of each slice. Default: the tenant's.
    pub(crate) profile: Option<Profile>,
    /// The time that each job still has to run, at speed 1.
    pub(crate) left: Varying<Duration>,
}

impl Drift {
    pub(crate) fn sd(&self) -> Option<ShareRate> {
        if let Self::Sd(sd) = self { Some(*sd) } else { Some(self.table()?.sd) }
    }

    pub(crate) fn table(&self) -> Option<&DriftTable> {
        if let Self::Table(table) = self { Some(table) } else { None }
    }
}

// By hand, because an untagged enum would replace every message with "did not match any variant".
impl<'de> Deserialize<'de> for Drift {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct TextOrTable;

        impl<'de> Visitor<'de> for TextOrTable {
            type Value = Drift;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a change in a unit of time such as \"10%/mo\", \"none\", a table with `sd`, or a list of daily factors")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Drift, E> {
                match text.trim().eq_ignore_ascii_case("none") {
                    true => Ok(Drift::Off(NoDrift::None)),
                    false => ShareRate::from_text(text).map(Drift::Sd).map_err(E::custom),
                }
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Drift, A::Error> {
                let levels = Vec::<Amount>::deserialize(SeqAccessDeserializer::new(list))?;
                match levels.iter().any(|level| level.0 > 0.0) {
                    true => Ok(Drift::KnownLevels(levels.into_iter().map(|level| level.0).collect())),
                    false => Err(de::Error::custom("a list of daily factors needs one above zero, as in [1.2, 0.8]")),
                }
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Drift, A::Error> {
                DriftTable::deserialize(MapAccessDeserializer::new(map)).map(|table| Drift::Table(Box::new(table)))
            }
        }

        deserializer.deserialize_any(TextOrTable)
    }
}
