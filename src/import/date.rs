//! Dates and times of day in a cell, in the orders that spreadsheets write them.

use jiff::civil::{Date, date};

use super::duration::sexagesimal_seconds;
use super::{DateOrder, Fault};
use crate::units::{DAY, HOUR, Micros, micros};

const EPOCH: Date = date(1970, 1, 1);
const MINUTE: Micros = HOUR / 60;
const MONTHS: &str = "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
const UTC_NAMES: [&str; 3] = ["z", "utc", "gmt"];

const AS_ISO: &str = "save the dates year first, as in 2027-01-04 09:30";
const NOT_A_DATE: Fault = Fault {
    cause: "is neither a number nor a date",
    remedy: "write seconds from the window's opening, or a date such as 2027-01-04 09:30",
};
const SAY_THE_ORDER: &str = "say which comes first, with `read.dates = \"day-first\"` or `\"month-first\"` in a scenario or \
    with --dates; or save the dates year first, as in 2027-01-04 09:30";
const NO_SUCH_DAY: Fault = Fault { cause: "is not a day in the calendar", remedy: AS_ISO };
const SHORT_YEAR: Fault = Fault { cause: "is ambiguous: it has no four-digit year", remedy: SAY_THE_ORDER };
const AMBIGUOUS: Fault = Fault {
    cause: "is ambiguous: the day or the month could come first, and the other rows do not settle which",
    remedy: SAY_THE_ORDER,
};
const UNKNOWN_ZONE: Fault =
    Fault { cause: "ends in an unknown time zone", remedy: "write Z, UTC or an offset such as +01:00, or no zone" };

/// A date and time as written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Stamp {
    /// The clock's reading, from the start of 1970 on the same clock.
    pub(super) wall: Micros,
    pub(super) utc_offset: Option<Micros>,
}

/// The day on which a `wall` reading falls.
pub(super) fn day_of(wall: Micros) -> Date {
    EPOCH.saturating_add(jiff::SignedDuration::from_hours(wall.div_euclid(DAY) * 24))
}

/// The order of a date such as 01/02/2027 varies by country. It is the `stated` one, or else `column_order` is asked.
pub(super) fn parse(
    cell: &str,
    stated: Option<DateOrder>,
    column_order: &dyn Fn() -> Option<DateOrder>,
) -> Result<Stamp, Fault> {
    use Part::{Month, Number, Year};
    let (day_text, clock) = split_clock(cell);
    let mut parts = iso_parts(day_text).or_else(|| date_parts(day_text)).ok_or(NOT_A_DATE)?;
    if let ([Number(_) | Month(_), _, Number(year)], Some(_)) = (parts, stated) {
        parts[2] = Year(2000 + i16::from(year));
    }
    let (year, month, day) = match parts {
        [Year(year), Number(month) | Month(month), Number(day)]
        | [Number(day), Month(month), Year(year)]
        | [Month(month), Number(day), Year(year)] => (year, month, day),
        [Number(day), Number(month), Year(year)] if stated.is_none() && day_text.contains('.') => (year, month, day),
        [Number(first), Number(second), Year(year)] => match stated.or_else(column_order) {
            Some(DateOrder::DayFirst) => (year, second, first),
            Some(DateOrder::MonthFirst) => (year, first, second),
            None if first == second => (year, first, second),
            None => return Err(AMBIGUOUS),
        },
        [Number(_) | Month(_), Number(_) | Month(_), Number(_)] => return Err(SHORT_YEAR),
        _ => return Err(NOT_A_DATE),
    };
    let midnight = Date::new(year, month, day).map_err(|_| NO_SUCH_DAY)?.duration_since(EPOCH).as_micros() as Micros;
    let (time, zone) = if clock.is_empty() { (0, "") } else { time_of_day(clock).ok_or(NOT_A_DATE)? };
    let utc_offset = if zone.is_empty() { None } else { Some(zone_offset(zone).ok_or(UNKNOWN_ZONE)?) };
    Ok(Stamp { wall: midnight + time, utc_offset })
}

/// The order under which alone `cell` is a date.
pub(super) fn implied_order(cell: &str) -> Option<DateOrder> {
    let fits = |order| parse(cell, None, &|| Some(order)).is_ok();
    match (fits(DateOrder::DayFirst), fits(DateOrder::MonthFirst)) {
        (true, false) => Some(DateOrder::DayFirst),
        (false, true) => Some(DateOrder::MonthFirst),
        _ => None,
    }
}

/// Splits before the hour, which is the digits before the first colon.
fn split_clock(cell: &str) -> (&str, &str) {
    let Some(colon) = cell.find(':') else { return (cell, "") };
    let (day, clock) = cell.split_at(cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
    (day.strip_suffix(['T', 't']).unwrap_or(day), clock)
}

#[derive(Clone, Copy)]
enum Part {
    Year(i16),
    Month(i8),
    Number(i8),
}

/// The usual form, read quickly.
fn iso_parts(text: &str) -> Option<[Part; 3]> {
    let &[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1] = text.as_bytes().trim_ascii_end() else { return None };
    let pair = |tens: u8, ones: u8| {
        (tens.is_ascii_digit() && ones.is_ascii_digit()).then(|| ((tens - b'0') * 10 + (ones - b'0')) as i8)
    };
    let year = i16::from(pair(y0, y1)?) * 100 + i16::from(pair(y2, y3)?);
    Some([Part::Year(year), Part::Number(pair(m0, m1)?), Part::Number(pair(d0, d1)?)])
}

fn date_parts(text: &str) -> Option<[Part; 3]> {
    let words = text.split(|c: char| c.is_whitespace() || matches!(c, '-' | '/' | '.' | ','));
    let mut parts = words.filter(|word| !matches!(*word, "" | "at") && position_in(WEEKDAYS, word).is_none()).map(part);
    let found = [parts.next()??, parts.next()??, parts.next()??];
    parts.next().is_none().then_some(found)
}

fn part(word: &str) -> Option<Part> {
    if let Some(index) = position_in(MONTHS, word) {
        return Some(Part::Month(index as i8 + 1));
    }
    let digits = ["st", "nd", "rd", "th"].iter().find_map(|ordinal| word.strip_suffix(ordinal)).unwrap_or(word);
    match digits.len() {
        4 => digits.parse().ok().map(Part::Year),
        1 | 2 => digits.parse().ok().map(Part::Number),
        _ => None,
    }
}

/// Which of `names` starts with `word`, given three letters or more.
fn position_in(names: &str, word: &str) -> Option<usize> {
    if word.len() < 3 || word.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    names.split(' ').position(|name| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word)))
}

/// Reads `H:MM[:SS[.F]] [AM|PM]`, and returns what follows it.
fn time_of_day(clock: &str) -> Option<(Micros, &str)> {
    let end = clock.find(|c: char| !c.is_ascii_digit() && !matches!(c, ':' | '.' | ',')).unwrap_or(clock.len());
    let mut fields = clock[..end].splitn(3, ':');
    let (mut hour, minute): (u8, u8) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
    let seconds = fields.next().map_or(Some(0.0), sexagesimal_seconds)?;
    let mut rest = clock[end..].trim_start();
    for (mark, first_hour) in [("am", 0), ("a.m.", 0), ("pm", 12), ("p.m.", 12)] {
        if let Some(after) = after_word(rest, mark) {
            hour = (1..=12).contains(&hour).then_some(hour % 12 + first_hour)?;
            rest = after;
            break;
        }
    }
    let time = Micros::from(hour) * HOUR + Micros::from(minute) * MINUTE + micros(seconds);
    (minute < 60 && time <= DAY).then_some((time, rest))
}

/// Abbreviations such as CST name several zones, so only UTC's are known.
fn zone_offset(zone: &str) -> Option<Micros> {
    let offset = UTC_NAMES.iter().find_map(|name| after_word(zone, name)).unwrap_or(zone);
    // Go follows the offset with the zone's name.
    let offset = offset.trim_end_matches(|c: char| c.is_ascii_uppercase() || c == ' ');
    if offset.is_empty() {
        return UTC_NAMES.iter().any(|name| zone.eq_ignore_ascii_case(name)).then_some(0);
    }
    let (sign, digits) = (if offset.starts_with('-') { -1 } else { 1 }, offset.strip_prefix(['+', '-'])?);
    let (hours, minutes) = match digits.split_once(':') {
        Some(fields) => fields,
        None if digits.len() == 4 => digits.split_at_checked(2)?,
        None => (digits, "0"),
    };
    let (hours, minutes): (u8, u8) = (hours.parse().ok()?, minutes.parse().ok()?);
    (hours < 24 && minutes < 60).then(|| sign * (Micros::from(hours) * HOUR + Micros::from(minutes) * MINUTE))
}

fn after_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(word.len())?;
    start.eq_ignore_ascii_case(word).then(|| rest.trim_start())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_spelling_of_one_evening() {
        for cell in [
            "2027-01-04T21:30",
            "2027-01-04 21:30:00,000",
            "2027/1/4 9:30 pm",
            "04.01.2027, 21:30",
            "4-Jan-2027 21:30",
            "Monday, January 4th, 2027 at 9:30:00\u{202f}PM",
        ] {
            let Stamp { wall, utc_offset } = parse(cell, None, &|| None).unwrap();
            assert_eq!((day_of(wall), wall % DAY, utc_offset), (date(2027, 1, 4), 43 * HOUR / 2, None), "{cell}");
        }
    }

    #[test]
    fn twelve_is_the_first_hour_of_each_half_day() {
        assert_eq!(time_of_day("12:05 AM"), Some((5 * MINUTE, "")));
        assert_eq!(time_of_day("12:05 PM UTC"), Some((12 * HOUR + 5 * MINUTE, "UTC")));
    }

    #[test]
    fn reads_offsets() {
        for (zone, minutes) in [("Z", 0), ("+05:30", 330), ("-0800 PST", -480), ("UTC+1", 60)] {
            assert_eq!(zone_offset(zone), Some(minutes * MINUTE), "{zone}");
        }
    }

    #[test]
    fn refuses_what_it_would_have_to_guess() {
        for (cell, fault) in [
            ("01/02/2027", AMBIGUOUS),
            ("13/01/27", SHORT_YEAR),
            ("2027-02-29", NO_SUCH_DAY),
            ("2027-01-04 09:00 CST", UNKNOWN_ZONE),
            ("2027-01-04 25:00", NOT_A_DATE),
            ("09:00:00", NOT_A_DATE),
        ] {
            assert_eq!(parse(cell, None, &|| None), Err(fault), "{cell}");
        }
    }
}
