//! How demand moves through a week, as a file spells it.

use std::fmt;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::units::Amount;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(untagged)]
pub(crate) enum Shape {
    Named(ShapeName),
    Steps(Vec<Amount>),
}

/// A built-in weekly shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ShapeName {
    /// One level at all hours.
    Flat,
    /// A smooth curve that peaks at 15:00, at 2.5 times its lowest level.
    Daily,
    /// Three times as high from 09:00 to 18:00, Monday to Friday.
    OfficeHours,
    /// Twice as high from 20:00 to 08:00.
    Nights,
    /// Twice as high on Saturday and Sunday.
    Weekends,
    /// Twice as high from 20:00 to 08:00, and all of Saturday and Sunday.
    NightsAndWeekends,
}

impl Shape {
    /// The shape's height in this hour of a week that begins on Monday.
    pub(crate) fn height(&self, hour_of_week: usize) -> f64 {
        let hour = hour_of_week % 24;
        let weekend = hour_of_week >= 120;
        let night = !(8..20).contains(&hour);
        let times = |factor: f64, applies: bool| if applies { factor } else { 1.0 };
        match self {
            Self::Steps(steps) => steps[hour_of_week % steps.len()].0,
            Self::Named(ShapeName::Flat) => 1.0,
            Self::Named(ShapeName::Daily) => {
                1.75 + 0.75 * libm::cos((hour as f64 - 15.0) / 24.0 * std::f64::consts::TAU)
            }
            Self::Named(ShapeName::OfficeHours) => times(3.0, !weekend && (9..18).contains(&hour)),
            Self::Named(ShapeName::Nights) => times(2.0, night),
            Self::Named(ShapeName::Weekends) => times(2.0, weekend),
            Self::Named(ShapeName::NightsAndWeekends) => times(2.0, night || weekend),
        }
    }
}

impl Default for Shape {
    fn default() -> Self {
        Self::Named(ShapeName::Flat)
    }
}

impl<'de> Deserialize<'de> for Shape {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct NameOrList;

        impl<'de> Visitor<'de> for NameOrList {
            type Value = Shape;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a name such as \"daily\", or a list of 24 or 168 numbers")
            }

            fn visit_str<E: de::Error>(self, name: &str) -> Result<Shape, E> {
                ShapeName::deserialize(de::value::StrDeserializer::new(name)).map(Shape::Named)
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Shape, A::Error> {
                let steps = Vec::<Amount>::deserialize(SeqAccessDeserializer::new(list))?;
                if ![24, 168].contains(&steps.len()) {
                    return Err(de::Error::custom(format!(
                        "{} steps; give 24 for a day or 168 for a week",
                        steps.len()
                    )));
                } else if steps.iter().all(|step| step.0 == 0.0) {
                    return Err(de::Error::custom("every step is zero; at least one must be above it"));
                }
                Ok(Shape::Steps(steps))
            }
        }

        deserializer.deserialize_any(NameOrList)
    }
}
