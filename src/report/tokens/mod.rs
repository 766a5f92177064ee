//! The report of a buyer's comparison: the cheapest place to run a team's tokens, and what the others cost.

mod charts;
mod servers;
mod sheets;
mod words;

use indexmap::IndexMap;

use crate::analysis::WarningKind;
use crate::report::Reportable;
use crate::report::document::{Document, Verdict};
use crate::report::format::name;
use crate::report::table::Table;
use crate::text::in_words;
use words::Words;

use crate::analysis::buy::{self, Basis};

/// How many of the servers that were tried a summary lists, and a full report.
const SERVERS_LISTED: [usize; 2] = [3, 15];

pub(crate) struct TokenReport<'a> {
    pub(crate) verdict: &'a buy::Verdict,
    /// Whether the summary too shows each option's method, and every input.
    pub(crate) has_details: bool,
}

impl Reportable for TokenReport<'_> {
    const FILES: &'static [&'static str] = &[
        "options.csv",
        "volumes.csv",
        "map.csv",
        "inputs.csv",
        "servers.csv",
        "servers.svg",
        "options.svg",
        "volumes.svg",
        "map.svg",
    ];

    fn describe(&self, document: &mut Document) {
        let verdict = self.verdict;
        let words = Words(verdict);
        let is_full = document.is_full();
        document.title("Token costs", &verdict.name, words.traffic());
        document.alarms(&verdict.warnings);
        document.verdict(match &verdict.cheapest {
            Some(key) => {
                let monthly = words.cash(verdict.options[key].monthly);
                Verdict::new("Cheapest", words.name(key), format!(", at {monthly} a month. {}", words.runner_up()))
            }
            None => Verdict::new("Cheapest", "none", ": every option that has a price is ruled out"),
        });
        document.chart(is_full.then(|| charts::bills(document.layout, verdict)));
        document.table(words.options());
        document.table(words.hardware());
        document.heading("Findings");
        words.findings(document);
        servers::list(document, verdict, SERVERS_LISTED[usize::from(is_full || self.has_details)]);
        document.chart(is_full.then(|| servers::chart(document.layout, verdict)).flatten());
        document.table(words.break_evens());
        if is_full {
            sheets::attach_all(document, verdict);
            document.heading("Where the answer changes");
            document.chart(charts::map(document.layout, verdict));
            document.chart(charts::curves(document.layout, verdict));
            let mut what_ifs = Table::new(&["If", "The cheapest would be", "A month"]).with_words_in(0..2);
            for what_if in &verdict.what_ifs {
                what_ifs.row([what_if.change.clone(), words.name(&what_if.cheapest), words.cash(what_if.monthly)]);
            }
            document.table(what_ifs);
        }
        if is_full || self.has_details {
            details(document, words)
        } else {
            sources(document, words)
        }
        // The findings say these already.
        let is_new = |kind| is_full || ![WarningKind::ServerNeverPays, WarningKind::NotPriced].contains(&kind);
        document.warnings(verdict.warnings.iter().filter(|warning| is_new(warning.kind)));
    }
}

/// The built-in prices in use, by source, and a count of the other inputs.
fn sources(document: &mut Document, words: Words<'_>) {
    let mut by_source: IndexMap<String, Vec<String>> = IndexMap::new();
    for (key, input) in words.0.inputs.iter().filter(|(_, input)| input.basis == Basis::Published) {
        by_source.entry(words::origin(input)).or_default().extend(words.price(key));
    }
    by_source.retain(|_, prices| !prices.is_empty());
    document.heading("Inputs");
    document
        .findings("Prices", by_source.into_iter().map(|(source, prices)| format!("{} ({source})", in_words(prices))));
    document.finding("Inputs", format!("{} --details lists them, and --set changes any.", words.inputs()));
}

fn details(document: &mut Document, words: Words<'_>) {
    document.heading("How each was costed");
    for quote in words.0.options.values() {
        document.paragraph(format!("{}: {}", name(&quote.name), words.parts(quote)));
        document.note(&quote.method);
    }
    document.heading("Inputs");
    let mut table = Table::new(&["Input", "Value", "Basis", "Source"]).with_words_in(0..4);
    for (key, input) in &words.0.inputs {
        let origin = Some(words::origin(input)).filter(|origin| !origin.is_empty());
        let about: Vec<String> = origin.into_iter().chain(input.note.clone().filter(|_| document.is_full())).collect();
        table.row([key.clone(), words::value(input), input.basis.to_string(), about.join(". ")]);
    }
    document.table(table);
    document.explanation("Published figures age quickly, so put in your own before you quote a result.");
}
