//! The cheapest place to run a team's tokens, and what the others cost.

use indexmap::IndexMap;

use super::{Screen, row};
use crate::analysis::WarningKind;
use crate::analysis::buy::{Basis, Verdict};
use crate::report::out::tokens::words::{self, Words};
use crate::text::{in_words, shortened};

pub(crate) fn verdict(verdict: &Verdict, has_details: bool) -> String {
    let (mut screen, words) = (Screen::default(), Words(verdict));
    screen.line(&words.traffic());
    screen.gap();
    screen.labelled("Cheapest", &words.answer());
    screen.gap();
    screen.table("lrrrrrl", words.options());
    let findings = words.findings();
    if !findings.is_empty() {
        screen.gap();
    }
    for (label, text) in findings {
        screen.labelled(label, &text);
    }
    if let rows @ [_, _, ..] = &words.break_evens()[..] {
        screen.gap();
        screen.table("l", rows.to_vec());
    }
    screen.gap();
    if has_details {
        details(&mut screen, verdict);
    } else {
        sources(&mut screen, verdict);
    }
    // The lines above say these already.
    let is_new = |kind| ![WarningKind::ServerNeverPays, WarningKind::NotPriced].contains(&kind);
    screen.warnings(&verdict.warnings.iter().filter(|it| is_new(it.kind)).cloned().collect::<Vec<_>>());
    screen.0
}

/// The built-in prices in use, by source, and a count of the other inputs.
fn sources(screen: &mut Screen, verdict: &Verdict) {
    let words = Words(verdict);
    let mut by_source: IndexMap<String, Vec<String>> = IndexMap::new();
    for (key, input) in verdict.inputs.iter().filter(|(_, it)| it.basis == Basis::Published) {
        by_source.entry(words::origin(input)).or_default().extend(words.price(key));
    }
    by_source.retain(|_, prices| !prices.is_empty());
    for (index, (source, prices)) in by_source.into_iter().enumerate() {
        screen.labelled(if index == 0 { "Prices" } else { "" }, &format!("{} ({source})", in_words(prices)));
    }
    screen.labelled("Inputs", &format!("{} --details lists them, and --set changes any.", words.inputs()));
}

fn details(screen: &mut Screen, verdict: &Verdict) {
    let words = Words(verdict);
    for quote in verdict.options.values() {
        screen.line(&format!("{}: {}", shortened(&quote.name, 60), words.parts(quote)));
        screen.wrapped("  ", &quote.method);
    }
    screen.gap();
    let inputs = verdict.inputs.iter().map(|(key, it)| row![key, words::value(it), it.basis, words::origin(it)]);
    screen.table("l", [row!["Input", "Value", "Basis", "Source"]].into_iter().chain(inputs));
}
