//! A moment that a file gives as a date, or as a time from the window's opening.

use std::fmt;

use jiff::civil::Date;

use super::quantity::{Quantity, written_as_text};
use super::time::{DAY, Duration, Micros};

/// Written `"2028-01-01"` or `"6mo"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum When {
    /// The midnight with which this day begins.
    On(Date),
    After(Duration),
}

/// A date with its year first, in the years that a run can reach.
pub(crate) fn date_in(text: &str) -> Option<Date> {
    let date = Date::strptime("%Y-%m-%d", text.trim().replace('/', "-")).ok();
    date.filter(|date| (1900..=9000).contains(&date.year()))
}

impl When {
    /// On the clock of a window that opens on `start`. An earlier date is negative.
    pub(crate) fn since(self, start: Date) -> Micros {
        match self {
            Self::On(date) => date.duration_since(start).as_hours() / 24 * DAY,
            Self::After(time) => time.0,
        }
    }
}

impl Quantity for When {
    const NAME: &str = "When";
    const EXPECTED: &str =
        "a date with its year first, such as \"2028-01-01\", or a time from the opening, such as \"6mo\"";

    fn from_text(text: &str) -> Result<Self, String> {
        let when = date_in(text).map(Self::On).or_else(|| Duration::from_text(text).ok().map(Self::After));
        when.ok_or_else(|| format!("\"{text}\" is not a date or a duration; write {}", Self::EXPECTED))
    }

    fn from_number(number: f64) -> Result<Self, String> {
        Duration::from_number(number).map(Self::After)
    }

    fn value(self) -> f64 {
        if let Self::After(time) = self { time.value() } else { 0.0 }
    }
}

impl fmt::Display for When {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::On(date) => date.fmt(f),
            Self::After(time) => time.fmt(f),
        }
    }
}

written_as_text!(When);
