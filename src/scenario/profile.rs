//! What one slice is, as a file spells it.

use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::promises::Need;
use crate::units::{Amount, Share};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(untagged)]
pub(crate) enum Profile {
    Named(String),
    Fraction(Fraction),
}

/// Part of a card, in a pool with `slicing = "fraction"`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Fraction {
    /// The share of a card's compute.
    pub(crate) compute: Share,
    /// The card's memory that the fraction holds.
    pub(crate) memory_gb: Amount,
}

/// The profile that takes a whole card.
pub(crate) const WHOLE: &str = "whole";

/// Stands for the least profile that covers a need.
const SMALLEST: &str = "smallest";

impl Profile {
    /// What work asks for, given what it says.
    pub(crate) fn or_default(written: Option<&Self>, need: Option<Need>) -> Self {
        written.cloned().unwrap_or_else(|| Self::Named(if need.is_some() { SMALLEST } else { WHOLE }.to_owned()))
    }

    /// The least fraction that covers `need`.
    pub(crate) fn made_to_measure(need: Need) -> Self {
        let compute = (need.compute.0 * need.least_speed.map_or(1.0, |speed| speed.0) * 1e4 - 1e-6).ceil() / 1e4;
        Self::Fraction(Fraction { compute: Share(compute), memory_gb: need.memory_gb })
    }

    pub(crate) fn is_smallest(&self) -> bool {
        matches!(self, Self::Named(name) if name.eq_ignore_ascii_case(SMALLEST))
    }
}

/// The profile's name in price lists.
impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => f.write_str(name),
            Self::Fraction(Fraction { compute, memory_gb }) => write!(f, "{compute}/{}gb", memory_gb.0),
        }
    }
}

// By hand, because an untagged enum would replace every message with "did not match any variant".
impl<'de> Deserialize<'de> for Profile {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct NameOrTable;

        impl<'de> Visitor<'de> for NameOrTable {
            type Value = Profile;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a profile such as \"whole\", \"3g.40gb\", \"8C\" or { compute = \"25%\", memory_gb = 20 }")
            }

            fn visit_str<E: de::Error>(self, name: &str) -> Result<Profile, E> {
                Ok(Profile::Named(name.trim().to_owned()))
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Profile, A::Error> {
                Fraction::deserialize(MapAccessDeserializer::new(map)).map(Profile::Fraction)
            }
        }

        deserializer.deserialize_any(NameOrTable)
    }
}
