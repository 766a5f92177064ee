//! The values that tariffs are written in: days, times of day, shares in a unit of time, and "best".

use std::fmt;

use super::quantity::{Amount, Quantity, Rate, read_as_quantity, written_as_text};
use super::time::{HOUR, Micros};

const DAY_NAMES: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// Days of the week, written `"mon-fri"` or `"sat,sun"`. Monday is the lowest bit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Days(u8);

impl Days {
    /// From Monday as 0.
    pub(crate) fn each(self) -> impl Iterator<Item = usize> {
        (0..7).filter(move |day| self.0 >> day & 1 == 1)
    }

    /// Such as `daily`, `mon-fri` or `sat,sun`.
    pub(crate) fn in_short(self) -> String {
        let days: Vec<usize> = self.each().collect();
        match days[..] {
            _ if days.len() == 7 => "daily".to_owned(),
            [first, _, .., last] if last - first + 1 == days.len() => {
                format!("{}-{}", &DAY_NAMES[first][..3], &DAY_NAMES[last][..3])
            }
            _ => self.to_string(),
        }
    }
}

impl Default for Days {
    fn default() -> Self {
        Self(0x7f)
    }
}

impl Quantity for Days {
    const NAME: &str = "Days";
    const EXPECTED: &str = "days such as \"mon-fri\" or \"sat,sun\"";
    const JSON_TYPES: &[&str] = &["string"];

    fn from_text(text: &str) -> Result<Self, String> {
        let day = |name: &str| {
            let found = DAY_NAMES.iter().position(|full| name.trim().len() >= 2 && full.starts_with(name.trim()));
            found.ok_or_else(|| format!("`{}` is not a day; write {}", name.trim(), Self::EXPECTED))
        };
        text.to_lowercase().split(',').try_fold(Self(0), |days, part| {
            let (first, last) = match part.trim() {
                "all" | "daily" => (0, 6),
                "weekdays" => (0, 4),
                "weekends" => (5, 6),
                _ => part
                    .split_once(['-', '–'])
                    .map_or_else(|| day(part).map(|single| (single, single)), |(a, b)| Ok((day(a)?, day(b)?)))?,
            };
            Ok(Self((first..=first + (last + 7 - first) % 7).fold(days.0, |bits, day| bits | 1 << (day % 7))))
        })
    }

    fn from_number(number: f64) -> Result<Self, String> {
        Err(format!("{number} is not a day; write {}", Self::EXPECTED))
    }

    fn value(self) -> f64 {
        self.0.count_ones().into()
    }
}

impl fmt::Display for Days {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.each().map(|day| &DAY_NAMES[day][..3]).collect::<Vec<_>>().join(","))
    }
}

/// From midnight, written `"22:00"`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TimeOfDay(pub(crate) Micros);

const MINUTE: Micros = HOUR / 60;

impl Quantity for TimeOfDay {
    const NAME: &str = "TimeOfDay";
    const EXPECTED: &str = "a time from \"00:00\" to \"24:00\"";
    const JSON_TYPES: &[&str] = &["string"];

    fn from_text(text: &str) -> Result<Self, String> {
        let parts: Result<Vec<_>, _> = text.trim().split(':').map(str::parse::<u8>).collect();
        match parts.as_deref() {
            Ok(&([hour, minute] | [hour, minute, 0])) if minute < 60 && (hour, minute) <= (24, 0) => {
                Ok(Self(Micros::from(hour) * HOUR + Micros::from(minute) * MINUTE))
            }
            _ => Err(format!("\"{text}\" is not a time of day; write {}", Self::EXPECTED)),
        }
    }

    fn from_number(number: f64) -> Result<Self, String> {
        Err(format!("{number} is not a time of day; write {}", Self::EXPECTED))
    }

    fn value(self) -> f64 {
        super::Duration(self.0).value()
    }
}

impl fmt::Display for TimeOfDay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:02}:{:02}", self.0 / HOUR, self.0 % HOUR / MINUTE)
    }
}

/// A share in a unit of time, written `"1%/h"`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ShareRate(Rate);

impl ShareRate {
    /// The standard deviation of a random walk after so many hours, if it has this one after its own unit of time.
    pub(crate) fn sd_in_hours(self, hours: f64) -> f64 {
        self.value() * (self.0.unit_h() * hours).sqrt()
    }
}

impl Quantity for ShareRate {
    const NAME: &str = "ShareRate";
    const EXPECTED: &str = "a percentage in a unit of time, such as \"1%/h\" or \"2%/mo\"";
    const JSON_TYPES: &[&str] = &["string"];

    fn from_text(text: &str) -> Result<Self, String> {
        match text.split_once('%').filter(|(_, unit)| !unit.trim().is_empty()) {
            Some((number, unit)) => Rate::from_text(&format!("{number}{unit}")).map(Self),
            None => Err(format!("\"{text}\" cannot be used here; write {}", Self::EXPECTED)),
        }
    }

    fn from_number(number: f64) -> Result<Self, String> {
        if number == 0.0 {
            Self::from_text("0%/h")
        } else {
            Err(format!("{number} has no unit; write {}", Self::EXPECTED))
        }
    }

    /// The share an hour.
    fn value(self) -> f64 {
        self.0.per_hour() / 100.0
    }
}

impl fmt::Display for ShareRate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.to_string().replace('/', "%/"))
    }
}

written_as_text!(Days, TimeOfDay, ShareRate);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ReservedCards {
    /// What minimises each customer's bill on its forecast.
    Best,
    Fixed(f64),
}

impl Quantity for ReservedCards {
    const NAME: &str = "ReservedCards";
    const EXPECTED: &str = "a number of cards, or \"best\"";

    fn from_text(text: &str) -> Result<Self, String> {
        match Amount::from_text(text) {
            Ok(cards) => Ok(Self::Fixed(cards.0)),
            Err(_) if text.trim().eq_ignore_ascii_case("best") => Ok(Self::Best),
            Err(_) => Err(format!("\"{text}\" cannot be used here; write {}", Self::EXPECTED)),
        }
    }

    fn from_number(number: f64) -> Result<Self, String> {
        Ok(Self::Fixed(number))
    }

    fn value(self) -> f64 {
        if let Self::Fixed(cards) = self { cards } else { 0.0 }
    }
}

read_as_quantity!(ReservedCards);

impl serde::Serialize for ReservedCards {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if *self == Self::Best { serializer.serialize_str("best") } else { serializer.serialize_f64(self.value()) }
    }
}

/// The time between checkpoints.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Interval {
    Best,
    Fixed(super::Duration),
}

impl Quantity for Interval {
    const NAME: &str = "Interval";
    const EXPECTED: &str = "a duration such as \"30min\", or \"best\"";
    const JSON_TYPES: &[&str] = &["string"];

    fn from_text(text: &str) -> Result<Self, String> {
        match text.trim().eq_ignore_ascii_case("best") {
            true => Ok(Self::Best),
            false => super::Duration::from_text(text).map(Self::Fixed).map_err(|cause| format!("{cause}, or \"best\"")),
        }
    }

    fn from_number(number: f64) -> Result<Self, String> {
        super::Duration::from_number(number).map(Self::Fixed)
    }

    fn value(self) -> f64 {
        if let Self::Fixed(time) = self { time.value() } else { 0.0 }
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::Fixed(time) = self { time.fmt(f) } else { f.write_str("best") }
    }
}

written_as_text!(Interval);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_days_and_times_as_people_write_them() {
        for (text, days) in [("Mon-Wed", "mon,tue,wed"), ("sat–mon", "mon,sat,sun"), ("weekends, Tues", "tue,sat,sun")]
        {
            assert_eq!(Days::from_text(text).unwrap().to_string(), days);
        }
        for (text, time) in [("6:30", "06:30"), ("24:00", "24:00"), ("22:00:00", "22:00")] {
            assert_eq!(TimeOfDay::from_text(text).unwrap().to_string(), time);
        }
        assert!(
            Days::from_text("t").is_err()
                && TimeOfDay::from_text("24:30").is_err()
                && TimeOfDay::from_text("10pm").is_err()
        );
        assert_eq!(ShareRate::from_text("73%/mo").unwrap().value(), 0.001);
    }
}
