//! Money, shares, times and counts, each with the digits that matter.

use super::UNDEFINED;
use crate::text::{grouped, printable};

/// `$1,234`, `-$3.44` or `$0.421`.
pub(crate) fn money(currency: &str, value: f64) -> String {
    if !value.is_finite() {
        return UNDEFINED.to_owned();
    }
    let digits = match value.abs() {
        size if size >= 999.995 => grouped(size),
        size if size >= 0.9995 || size == 0.0 => format!("{size:.2}"),
        size => significant(size, 3),
    };
    format!("{}{}{digits}", if value < 0.0 { "-" } else { "" }, symbol(currency))
}

/// A part of `whole`, with the same decimals, so that a column of parts adds up at a glance.
pub(crate) fn money_part(currency: &str, value: f64, whole: f64) -> String {
    let places = money("", whole).split_once('.').map_or(0, |(_, decimals)| decimals.len());
    let digits = format!("{:.places$}", value.abs());
    match places == 0 || value < 0.0 || !digits.contains(|digit| ('1'..='9').contains(&digit)) && value != 0.0 {
        true => money(currency, value),
        false => format!("{}{digits}", symbol(currency)),
    }
}

/// What goes before an amount.
pub(crate) fn symbol(currency: &str) -> String {
    let gap = if currency.chars().count() > 1 && currency.ends_with(char::is_alphabetic) { " " } else { "" };
    format!("{}{gap}", printable(currency))
}

/// `68.2%`, `0.034%` or `99.987%`. Only none reads as 0%, and only all as 100%.
pub(crate) fn percent(share: f64) -> String {
    if !share.is_finite() {
        return UNDEFINED.to_owned();
    }
    let size = share.abs() * 100.0;
    let gap = size.min((100.0 - size).abs());
    let digits = match gap {
        // Closer than this, it is the rounding of a sum.
        ..1e-10 => format!("{size:.0}"),
        ..1e-6 if size < 1.0 => return format!("{}0.000001%", if share < 0.0 { ">-" } else { "<" }),
        ..1e-6 if size < 100.0 => return format!("{}99.999999%", if share < 0.0 { "<-" } else { ">" }),
        _ if size >= 999.5 => grouped(size),
        _ if size > 100.0 => trimmed(format!("{size:.*}", decimals(gap, 1).clamp(1, 6))),
        _ => trimmed(format!("{size:.*}", decimals(gap, 2).max(1))),
    };
    format!("{}{digits}%", if share < 0.0 && digits != "0" { "-" } else { "" })
}

/// `45 s`, `12 min`, `3.2 h` or `2.1 d`.
pub(crate) fn seconds(seconds: f64) -> String {
    if !seconds.is_finite() {
        return UNDEFINED.to_owned();
    }
    let (length, unit) = time_unit(seconds);
    let digits = match seconds.abs() / length {
        0.0 => "0".to_owned(),
        size if size >= 9.95 => grouped(size),
        size => trimmed(significant(size, 2)),
    };
    format!("{}{digits} {unit}", if seconds < 0.0 { "-" } else { "" })
}

/// The unit that suits a time of this many seconds, with its length.
pub(crate) fn time_unit(seconds: f64) -> (f64, &'static str) {
    match seconds.abs() {
        ..59.5 => (1.0, "s"),
        ..3570.0 => (60.0, "min"),
        ..172_800.0 => (3600.0, "h"),
        _ => (86_400.0, "d"),
    }
}

/// `12,345`, `45.6` or `0.0123`.
pub(crate) fn number(value: f64) -> String {
    match value.abs() {
        size if !size.is_finite() => UNDEFINED.to_owned(),
        size if size >= 99.95 || size == 0.0 => grouped(value),
        size => format!("{}{}", if value < 0.0 { "-" } else { "" }, trimmed(significant(size, 3))),
    }
}

/// Milliseconds below a second.
pub(crate) fn latency(time_s: f64) -> String {
    match time_s {
        ..0.0005 => "<1 ms".to_owned(),
        ..0.9995 => format!("{:.0} ms", time_s * 1000.0),
        _ => seconds(time_s),
    }
}

/// `2.4B` or `310k`.
pub(crate) fn compact_count(count: f64) -> String {
    let units = [(1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")];
    let (size, suffix) = units.into_iter().find(|(size, _)| count >= size * 0.9995).unwrap_or((1.0, ""));
    number(count / size) + suffix
}

/// How many decimals show this many significant figures of `size`, which is above zero.
fn decimals(size: f64, figures: i32) -> usize {
    (figures - 1 - libm::log10(size).floor() as i32).max(0) as usize
}

fn significant(size: f64, figures: i32) -> String {
    if size < 1e-7 { format!("{size:.1e}") } else { format!("{size:.*}", decimals(size, figures)) }
}

/// Without the zeros that end its decimals.
fn trimmed(digits: String) -> String {
    match digits.contains('.') && !digits.contains('e') {
        true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => digits,
    }
}

/// A large sum to three digits, such as `$12.4M`, for a table of years.
pub(crate) fn compact_money(currency: &str, value: f64) -> String {
    if value.abs() < 1e5 {
        return money(currency, value);
    }
    format!("{}{}{}", if value < 0.0 { "-" } else { "" }, symbol(currency), compact_count(value.abs()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn money_keeps_the_digits_that_matter() {
        let shown = [1_234_567.8, 999.999, -3.444, 0.42126, 0.001_234, -0.0].map(|value| money("$", value));
        assert_eq!(shown, ["$1,234,568", "$1,000", "-$3.44", "$0.421", "$0.00123", "$0.00"]);
        assert_eq!(money("CHF", 2.0), "CHF 2.00");
        assert_eq!([0.0427, 0.0, 0.001].map(|part| money_part("$", part, 3.11)), ["$0.04", "$0.00", "$0.00100"]);
    }

    #[test]
    fn only_none_is_zero_percent_and_only_all_a_hundred() {
        let shown = [0.0, 1e-11, 0.000_34, 0.07, 0.6823, 0.999, 0.999_87, 1.0 - 1e-10, 1.0, 1.5, -0.021].map(percent);
        let expected =
            ["0%", "<0.000001%", "0.034%", "7%", "68.2%", "99.9%", "99.987%", ">99.999999%", "100%", "150%", "-2.1%"];
        assert_eq!(shown, expected);
    }

    #[test]
    fn times_take_the_unit_that_suits_them() {
        let shown = [0.0, 0.034, 45.0, 59.9, 720.0, 11_520.0, 181_440.0, -90.0].map(seconds);
        assert_eq!(shown, ["0 s", "0.034 s", "45 s", "1 min", "12 min", "3.2 h", "2.1 d", "-1.5 min"]);
    }
}
