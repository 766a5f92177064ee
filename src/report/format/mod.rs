//! Numbers, estimates and names, as a reader sees them.

mod estimates;
mod numbers;

use crate::analysis::figures::{Metric, Unit};
use crate::analysis::{RunResult, Warning};
use crate::text::{grouped, in_words, shortened};

pub(super) use estimates::*;
pub(super) use numbers::*;

/// What stands for a value that is not a number.
pub(super) const UNDEFINED: &str = "n/a";

/// The figure at a dotted path in plain words, such as `Jobs refused (research)`.
pub(super) fn label(path: &str) -> String {
    Metric::at(path).label
}

/// A change as it is typed after a command. One that has quotes or spaces in it must reach the command whole.
pub(super) fn set_flag(change: &impl std::fmt::Display) -> String {
    let change = change.to_string();
    let is_plain = change.chars().all(|letter| letter.is_alphanumeric() || "._-=%".contains(letter));
    if is_plain { format!("--set {change}") } else { format!("--set '{}'", change.replace('\'', r"'\''")) }
}

pub(super) fn unit(path: &str) -> Unit {
    Metric::at(path).unit
}

/// A value of the figure at `path`, in that figure's unit.
pub(super) fn figure(path: &str, currency: &str, value: f64) -> String {
    in_unit(unit(path), currency, value)
}

pub(super) fn in_unit(unit: Unit, currency: &str, value: f64) -> String {
    match unit {
        Unit::Money => money(currency, value),
        Unit::Share => percent(value),
        Unit::Seconds => seconds(value),
        Unit::Flag if value == 1.0 => "yes".to_owned(),
        Unit::Flag if value == 0.0 => "no".to_owned(),
        Unit::Number | Unit::Factor | Unit::Flag => number(value),
    }
}

/// A difference in the figure at `path`, with its sign. Shares differ by points.
pub(super) fn change(path: &str, currency: &str, value: f64) -> String {
    if unit(path) == Unit::Flag {
        return if value == 0.0 { "same".to_owned() } else { figure(path, currency, value.max(0.0)) };
    }
    // A hundred-millionth of the whole is the smallest share that is shown.
    let value = if unit(path) == Unit::Share && value.abs() < 1e-8 { 0.0 } else { value };
    let size = figure(path, currency, value);
    let sign = if value > 0.0 { "+" } else { "" };
    if unit(path) == Unit::Share { format!("{sign}{}", size.replace('%', " pt")) } else { format!("{sign}{size}") }
}

/// An amount in the currency of `result`.
pub(super) fn cash(result: &RunResult, amount: f64) -> String {
    money(&result.scenario.business.currency, amount)
}

/// A user's name for something, cut to fit a sentence. The table of inputs shows it whole.
pub(super) fn name(text: &str) -> String {
    shortened(text, 48)
}

/// A user's name for something, cut to fit a table with many columns.
pub(super) fn short_name(text: &str) -> String {
    shortened(text, 24)
}

/// `1 node` or `1,024 nodes`.
pub(super) fn counted(count: f64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1.0 { "" } else { "s" })
}

pub(super) fn capitalized(mut words: String) -> String {
    words.get_mut(..1).map(str::make_ascii_uppercase);
    words
}

pub(super) fn uncapitalized(mut words: String) -> String {
    words.get_mut(..1).map(str::make_ascii_lowercase);
    words
}

/// What a scenario leaves out, in one sentence.
pub(super) fn omissions(warnings: &[Warning]) -> Option<String> {
    let omitted: Vec<String> = warnings.iter().filter_map(Warning::left_out).map(String::from).collect();
    (!omitted.is_empty())
        .then(|| format!("Left out, wholly or in part, which flatters the price: {}.", in_words(omitted)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_change_below_the_smallest_share_reads_as_none() {
        let shown = [-1e-9, 1e-9, -0.012].map(|value| super::change("utilization", "$", value));
        assert_eq!(shown, ["0 pt", "0 pt", "-1.2 pt"]);
    }
}
