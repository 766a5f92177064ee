//! Differences in words.

use super::format::{Unit, figure, label, unit};
use crate::analysis::{Comparison, Variant};
use crate::text::in_words;

/// A difference in the figure at `path`, with its sign. Shares differ by points.
pub(crate) fn change(path: &str, currency: &str, value: f64) -> String {
    if unit(path) == Unit::Flag {
        return if value == 0.0 { "same".to_owned() } else { figure(path, currency, value.max(0.0)) };
    }
    let size = figure(path, currency, value);
    let sign = if value > 0.0 { "+" } else { "" };
    if unit(path) == Unit::Share { format!("{sign}{}", size.replace('%', " pt")) } else { format!("{sign}{size}") }
}

/// Which of the shown differences between `variant` and the base are real.
pub(crate) fn verdict(comparison: &Comparison, variant: &Variant) -> String {
    let currency = variant.result.as_ref().map_or("", |result| &result.scenario.business.currency);
    let shown: Vec<_> =
        comparison.show.iter().filter_map(|path| Some((path, variant.differences.get(path)?))).collect();
    if shown.is_empty() {
        return "There is nothing to compare.".to_owned();
    } else if shown.iter().all(|(_, it)| it.estimate.low == 0.0 && it.estimate.high == 0.0) {
        return "Nothing changes.".to_owned();
    }
    let (price, others): (Vec<_>, Vec<_>) = shown.into_iter().partition(|(path, _)| path.starts_with("break_even."));
    let mut sentences: Vec<String> = price
        .into_iter()
        .map(|(path, it)| match it.is_real {
            true => format!(
                "{} really {} by {}.",
                label(path),
                if it.estimate.mean > 0.0 { "rises" } else { "falls" },
                figure(path, currency, it.estimate.mean.abs())
            ),
            false if it.estimate.low == it.estimate.high => format!("{} stays the same.", label(path)),
            false => format!("{} moves by no more than simulation noise.", label(path)),
        })
        .collect();
    for (word, sign) in [("higher", 1.0), ("lower", -1.0)] {
        let real = others.iter().filter(|(_, it)| it.is_real && it.estimate.mean * sign > 0.0);
        let names: Vec<String> = real.map(|(path, _)| in_a_sentence(label(path))).collect();
        sentences.extend((!names.is_empty()).then(|| format!("Really {word}: {}.", in_words(names))));
    }
    sentences.join(" ")
}

pub(crate) fn in_a_sentence(mut label: String) -> String {
    label.get_mut(..1).map(str::make_ascii_lowercase);
    label
}
