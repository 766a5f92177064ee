//! Users' words: showing them safely, and guessing what was meant.

/// Replaces control characters, so that a name cannot drive a terminal.
pub(crate) fn printable(text: &str) -> String {
    let reorders = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().map(|c| if c.is_control() || reorders(c) { '\u{fffd}' } else { c }).collect()
}

/// Cuts `text` to `most` characters, with an ellipsis.
pub(crate) fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// A remedy for an unknown word: the nearest known one, or else all of them.
pub(crate) fn suggest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let word = shortened(word, 100).to_lowercase();
    let likeness = |other: &str| strsim::jaro_winkler(&word, &other.to_lowercase());
    match known.iter().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) if likeness(nearest) > 0.85 => format!("did you mean `{nearest}`?"),
        Some(_) => format!("use one of: {}", known.join(", ")),
        None => "there are none to choose from".to_owned(),
    }
}

/// The one of `known` that takes fewest edits to make of `word`.
pub(crate) fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = shortened(word, 200);
    known.into_iter().min_by_key(|other| (!other.starts_with(&word), strsim::damerau_levenshtein(&word, other)))
}

/// A whole number with thousands separators.
pub(crate) fn grouped(value: f64) -> String {
    if value.abs() >= 1e15 {
        return format!("{value:.1e}");
    }
    let sign = if value.round() < 0.0 { "-" } else { "" };
    format!("{sign}{}", thousands::Separable::separate_with_commas(&(value.abs().round() as u64)))
}

/// Names in backticks, as a list in a sentence. Past four, the rest are counted.
pub(crate) fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut items: Vec<String> = names.into_iter().map(|name| format!("`{}`", shortened(name.as_ref(), 60))).collect();
    if items.len() > 4 {
        let more = items.split_off(3).len();
        items.push(format!("{more} more"));
    }
    in_words(items)
}

/// Joins items with commas and a last "and".
pub(crate) fn in_words(mut items: Vec<String>) -> String {
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

/// The name that a variant of an enum has in files, such as `fair-share`.
pub(crate) fn spelling(variant: &impl serde::Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().to_owned()
}
