//! The clock's unit, and durations as users write them.

use std::fmt;

use super::quantity::{Quantity, split_number, written_as_text};

/// Microseconds. As an instant, counted from the window's opening; the warm-up is negative.
pub(crate) type Micros = i64;

pub(crate) const SECOND: Micros = 1_000_000;
pub(crate) const HOUR: Micros = 3600 * SECOND;
pub(crate) const DAY: Micros = 24 * HOUR;
pub(crate) const WEEK: Micros = 7 * DAY;
pub(crate) const MONTH: Micros = 730 * HOUR;
pub(crate) const YEAR: Micros = 8760 * HOUR;
/// Longer than any run, yet small enough that adding a few of them cannot overflow.
pub(crate) const FOREVER: Micros = 10_000 * YEAR;

/// Seconds as clock ticks, at most [`FOREVER`].
#[inline]
pub(crate) fn micros(seconds: f64) -> Micros {
    ((seconds * SECOND as f64 + 0.5) as Micros).min(FOREVER)
}

pub(crate) fn months(time: Micros) -> f64 {
    time as f64 / MONTH as f64
}

/// The start of `span`, and each `step` after it within the span. `step_by` would cut the step to a browser's 32 bits.
pub(crate) fn times_in(span: std::ops::Range<Micros>, step: Micros) -> impl Iterator<Item = Micros> + Clone {
    std::iter::successors(Some(span.start), move |time| time.checked_add(step)).take_while(move |time| *time < span.end)
}

/// The time that two spans have in common.
pub(crate) fn overlap(a: &std::ops::Range<Micros>, b: &std::ops::Range<Micros>) -> Micros {
    (a.end.min(b.end) - a.start.max(b.start)).max(0)
}

pub(crate) fn hours(time: Micros) -> f64 {
    time as f64 / HOUR as f64
}

/// The length of a unit of time, under any of its usual names.
pub(super) fn unit_length(name: &str) -> Result<Micros, String> {
    Ok(match name.to_lowercase().as_str() {
        "ms" => SECOND / 1000,
        "s" | "sec" | "secs" | "second" | "seconds" => SECOND,
        "min" | "mins" | "minute" | "minutes" => 60 * SECOND,
        "h" | "hr" | "hrs" | "hour" | "hours" => HOUR,
        "d" | "day" | "days" => DAY,
        "w" | "wk" | "week" | "weeks" => WEEK,
        "mo" | "month" | "months" => MONTH,
        "y" | "yr" | "year" | "years" => YEAR,
        "m" => return Err("`m` could be minutes or months; write `min` or `mo`".to_owned()),
        _ => return Err(format!("`{name}` is not a unit of time; use one of s, min, h, d, w, mo or y")),
    })
}

/// A length of time, written `"90s"`, `"1.5h"` or `"5y"`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Duration(pub(crate) Micros);

impl Quantity for Duration {
    const NAME: &str = "Duration";
    const EXPECTED: &str = "a duration such as \"90s\", \"10min\", \"1.5h\", \"7d\", \"2w\", \"1mo\" or \"5y\"";
    const JSON_TYPES: &[&str] = &["string"];

    fn from_text(text: &str) -> Result<Self, String> {
        let (number, unit) = split_number::<Self>(text)?;
        if unit.is_empty() {
            return Self::from_number(number);
        }
        let length = number * unit_length(unit)? as f64;
        if length > (1000 * YEAR) as f64 {
            return Err(format!("\"{text}\" is over the limit of 1,000 years"));
        }
        Ok(Self(length.round() as Micros))
    }

    fn from_number(number: f64) -> Result<Self, String> {
        if number == 0.0 {
            return Ok(Self(0));
        }
        Err(format!("{number} has no unit; write \"{number}s\", \"{number}h\", \"{number}d\" or \"{number}y\""))
    }

    fn value(self) -> f64 {
        self.0 as f64 / SECOND as f64
    }
}

/// In the largest unit that loses nothing.
impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [(YEAR, "y"), (DAY, "d"), (MONTH, "mo"), (HOUR, "h"), (60 * SECOND, "min")];
        match units.iter().find(|(length, _)| self.0 != 0 && self.0 % length == 0) {
            Some((length, unit)) => write!(f, "{}{unit}", self.0 / length),
            None => write!(f, "{}s", self.value()),
        }
    }
}

/// A duration, or `"forever"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Patience(pub(crate) Micros);

impl Quantity for Patience {
    const NAME: &str = "Patience";
    const EXPECTED: &str = "a duration such as \"30s\" or \"24h\", or \"forever\"";
    const JSON_TYPES: &[&str] = &["string"];

    fn from_text(text: &str) -> Result<Self, String> {
        if text.trim().eq_ignore_ascii_case("forever") {
            return Ok(Self(FOREVER));
        }
        split_number::<Self>(text)?;
        Duration::from_text(text).map(|duration| Self(duration.0))
    }

    fn from_number(number: f64) -> Result<Self, String> {
        Duration::from_number(number).map(|duration| Self(duration.0))
    }

    fn value(self) -> f64 {
        Duration(self.0).value()
    }
}

impl fmt::Display for Patience {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == FOREVER { f.write_str("forever") } else { Duration(self.0).fmt(f) }
    }
}

written_as_text!(Duration, Patience);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_durations_as_people_type_them() {
        for (text, expected_hours) in
            [("90min", 1.5), ("1.5 H", 1.5), ("2 Weeks", 336.0), ("1mo", 730.0), ("5y", 43_800.0)]
        {
            assert_eq!(hours(Duration::from_text(text).unwrap().0), expected_hours, "{text}");
        }
    }

    #[test]
    fn refuses_what_it_would_have_to_guess() {
        for (text, remedy) in
            [("5m", "`min` or `mo`"), ("5", "\"5h\""), ("-1h", "negative"), ("1e9y", "limit"), ("1,5h", "point")]
        {
            let message = Duration::from_text(text).unwrap_err();
            assert!(message.contains(remedy), "{text}: {message}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded_cases(256))]
        #[test]
        fn what_is_written_reads_back(count in 0..1000_i64, unit in proptest::sample::select(vec![1, 1000, SECOND, HOUR, DAY, MONTH])) {
            let duration = Duration(count * unit);
            proptest::prop_assert_eq!(Duration::from_text(&duration.to_string()), Ok(duration));
        }
    }
}
