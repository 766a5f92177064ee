//! Numbers that check themselves as they are read: shares, rates and amounts.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, Visitor};

use super::time::{HOUR, unit_length};

/// A value that a file gives as a string or a number. None is negative, infinite or NaN.
pub(crate) trait Quantity: Copy {
    #[cfg_attr(not(feature = "schemas"), allow(dead_code))]
    const NAME: &str;
    /// What to write, for error messages and the schema.
    const EXPECTED: &str;
    #[cfg_attr(not(feature = "schemas"), allow(dead_code))]
    const JSON_TYPES: &[&str] = &["string", "number"];

    fn from_text(text: &str) -> Result<Self, String>;
    fn from_number(number: f64) -> Result<Self, String>;
    /// In the base unit: seconds, events an hour, or a plain number.
    fn value(self) -> f64;
}

/// Keeps sums and products of inputs far from overflow.
const MAX_NUMBER: f64 = 1e18;

fn sound(number: f64) -> Result<f64, String> {
    if number < 0.0 {
        Err(format!("{number} is negative; write zero or more, such as {}", -number))
    } else if number <= MAX_NUMBER {
        Ok(number.abs())
    } else {
        Err(format!("{number:e} cannot be used; write a finite number up to {MAX_NUMBER:e}"))
    }
}

/// Splits `"1.5 h"` into its number and the rest.
pub(super) fn split_number<Q: Quantity>(text: &str) -> Result<(f64, &str), String> {
    let text = text.trim();
    let end = text.find(|c: char| !c.is_ascii_digit() && !"+-.eE".contains(c)).unwrap_or(text.len());
    if text[end..].starts_with(',') {
        return Err(format!(
            "the comma in \"{text}\" is ambiguous; use a point for decimals, and no separator for thousands"
        ));
    }
    let number = text[..end].parse().map_err(|_| format!("\"{text}\" is not {}", Q::EXPECTED))?;
    Ok((sound(number)?, text[end..].trim()))
}

pub(super) struct QuantityVisitor<Q>(pub(super) PhantomData<Q>);

impl<Q: Quantity> Visitor<'_> for QuantityVisitor<Q> {
    type Value = Q;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Q::EXPECTED)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Q, E> {
        Q::from_text(text).map_err(E::custom)
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Q, E> {
        sound(number).and_then(Q::from_number).map_err(E::custom)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Q, E> {
        self.visit_f64(number as f64)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Q, E> {
        self.visit_f64(number as f64)
    }
}

macro_rules! read_as_quantity {
    ($($name:ty),+) => {$(
        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any($crate::units::quantity::QuantityVisitor(std::marker::PhantomData))
            }
        }

        #[cfg(feature = "schemas")]
        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                Self::NAME.into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "type": Self::JSON_TYPES, "description": Self::EXPECTED })
            }
        }
    )+};
}

macro_rules! written_as_text {
    ($($name:ty),+) => {$(
        $crate::units::quantity::read_as_quantity!($name);

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }
    )+};
}

pub(super) use {read_as_quantity, written_as_text};

/// A plain number whose unit is in its key's name.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub(crate) struct Amount(pub(crate) f64);

impl Quantity for Amount {
    const NAME: &str = "Amount";
    const EXPECTED: &str = "a number, zero or more";
    const JSON_TYPES: &[&str] = &["number"];

    fn from_text(text: &str) -> Result<Self, String> {
        match split_number::<Self>(text) {
            Ok((number, "")) => Ok(Self(number)),
            _ => {
                Err(format!("\"{text}\" is not a number; write it without quotes, units or separators, as in 2500.50"))
            }
        }
    }

    fn from_number(number: f64) -> Result<Self, String> {
        Ok(Self(number))
    }

    fn value(self) -> f64 {
        self.0
    }
}

read_as_quantity!(Amount);

/// A share, written `"13%"` or `0.13`. Only the first form can pass 100%.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Share(pub(crate) f64);

impl Quantity for Share {
    const NAME: &str = "Share";
    const EXPECTED: &str = "a share such as \"13%\" or 0.13";

    fn from_text(text: &str) -> Result<Self, String> {
        match split_number::<Self>(text)? {
            // Moving the decimal point gives the same bits as 0.13; dividing by 100 may not.
            (percent, "%") => Ok(Self(format!("{percent}e-2").parse().unwrap_or(percent / 100.0))),
            (number, "") => Self::from_number(number),
            _ => Err(format!("\"{text}\" is not {}", Self::EXPECTED)),
        }
    }

    fn from_number(number: f64) -> Result<Self, String> {
        if number > 1.0 {
            return Err(format!("{number} would be over 100%; for a percentage, write \"{number}%\""));
        }
        Ok(Self(number))
    }

    fn value(self) -> f64 {
        self.0
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", format!("{}e2", self.0).parse().unwrap_or(self.0 * 100.0))
    }
}

/// Events in a unit of time, written `"60/h"`. It keeps the unit that it was written in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rate {
    count: f64,
    per: super::Duration,
}

impl Rate {
    pub(crate) fn per_hour(self) -> f64 {
        self.count * (HOUR as f64 / self.per.0 as f64)
    }

    /// The hours in the unit of time that it was written in.
    pub(super) fn unit_h(self) -> f64 {
        super::hours(self.per.0)
    }

    pub(crate) fn per_second(self) -> f64 {
        self.count / self.per.value()
    }
}

impl Quantity for Rate {
    const NAME: &str = "Rate";
    const EXPECTED: &str = "a rate such as \"120/s\", \"60/h\" or \"2/d\"";
    const JSON_TYPES: &[&str] = &["string"];

    fn from_text(text: &str) -> Result<Self, String> {
        let (count, rest) = split_number::<Self>(text)?;
        match rest.strip_prefix('/').or_else(|| rest.strip_prefix("per ")).map(str::trim) {
            Some("ms") => Err(format!("write \"{text}\" per second")),
            Some(unit) => Ok(Self { count, per: super::Duration(unit_length(unit)?) }),
            None if rest.is_empty() => Self::from_number(count),
            None => Err(format!("\"{text}\" is not {}", Self::EXPECTED)),
        }
    }

    fn from_number(number: f64) -> Result<Self, String> {
        Err(format!("{number} has no unit; write \"{number}/h\" or \"{number}/s\""))
    }

    fn value(self) -> f64 {
        self.per_hour()
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit = if self.per.0 == super::WEEK { "1w".to_owned() } else { self.per.to_string() };
        write!(f, "{}/{}", self.count, &unit[1..])
    }
}

/// Compound growth or decline, written `"5%/mo"` or `"-20%/y"`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Growth {
    percent: Rate,
    falls: bool,
}

impl Quantity for Growth {
    const NAME: &str = "Growth";
    const EXPECTED: &str = "a change in a unit of time, such as \"5%/mo\" or \"-20%/y\"";
    const JSON_TYPES: &[&str] = &["string"];

    fn from_text(text: &str) -> Result<Self, String> {
        let unreadable = || format!("\"{text}\" is not {}", Self::EXPECTED);
        let (number, unit) = text.trim().split_once('%').ok_or_else(unreadable)?;
        let size = number.strip_prefix('-');
        let percent = Rate::from_text(&format!("{}{unit}", size.unwrap_or(number))).map_err(|_| unreadable())?;
        if size.is_some() && percent.count >= 100.0 {
            return Err("nothing can fall by 100% or more; write a smaller fall, such as \"-20%/y\"".to_owned());
        }
        Ok(Self { percent, falls: size.is_some() })
    }

    fn from_number(number: f64) -> Result<Self, String> {
        Err(format!("{number} has no unit; write {}", Self::EXPECTED))
    }

    /// The logarithm of one hour's factor.
    fn value(self) -> f64 {
        let change = if self.falls { -self.percent.count } else { self.percent.count } / 100.0;
        libm::log1p(change) / super::hours(self.percent.per.0)
    }
}

impl fmt::Display for Growth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.falls { "-" } else { "" }, self.percent.to_string().replace('/', "%/"))
    }
}

written_as_text!(Share, Rate, Growth);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentage_and_its_fraction_are_the_same_number() {
        assert_eq!(Share::from_text("99.9 %"), Share::from_number(0.999));
        assert_eq!(Share(0.07).to_string(), "7%");
        assert!(Share::from_number(13.0).unwrap_err().contains("\"13%\""));
    }

    #[test]
    fn rates_convert_and_keep_their_unit() {
        for (text, per_hour) in [("2/s", 7200.0), ("3/min", 180.0), ("48/d", 2.0), ("168/w", 1.0), ("730/mo", 1.0)] {
            let rate = Rate::from_text(text).unwrap();
            assert!((rate.per_hour() - per_hour).abs() < 1e-12, "{text}");
            assert_eq!(rate.to_string(), text);
        }
        assert!(Rate::from_text("60").unwrap_err().contains("\"60/h\""));
    }
}
