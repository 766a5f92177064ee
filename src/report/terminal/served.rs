//! The part of a run's screen on services that count tokens.

use super::{Screen, row};
use crate::analysis::RunResult;
use crate::report::deal::named;
use crate::report::format::money_part;
use crate::report::served::{self, CALLER_COLUMNS};

pub(super) fn headline(screen: &mut Screen, result: &RunResult) {
    for text in served::services(result).filter_map(|(name, tokens)| served::price(result, name, tokens)) {
        screen.labelled("Tokens", &text);
    }
}

pub(super) fn sections(screen: &mut Screen, result: &RunResult) {
    for (name, tokens) in served::services(result) {
        if let Some((break_even, total)) =
            tokens.break_even.as_ref().and_then(|it| Some((it, it.per_million_tokens?.mean)))
        {
            let parts = served::parts(break_even)
                .into_iter()
                .enumerate()
                .filter(|(index, it)| *index == 0 || it.1 > 1e-4 * total);
            let (names, parts): (Vec<_>, Vec<_>) = parts.map(|it| it.1).unzip();
            let rows = names.iter().zip(&parts).zip(super::run::bars(&parts, total)).enumerate().map(
                |(index, ((name, part), bar))| {
                    let name = if index == 0 { format!("  {name}") } else { format!("  + {}", name.to_lowercase()) };
                    row![name, money_part(&result.scenario.business.currency, *part, total), bar]
                },
            );
            screen.gap();
            screen.table("lrl", [row![format!("A million tokens of {}", named(name)), "", ""]].into_iter().chain(rows));
        }
        let rows = served::caller_rows(result, name, tokens).into_iter();
        let rows = rows.map(|cells| [row![format!("  {}", cells[0])], cells[1..].to_vec()].concat());
        let header = [
            row![format!("Callers of {}", named(name))],
            CALLER_COLUMNS[1..].iter().map(|it| (*it).to_owned()).collect(),
        ];
        screen.gap();
        screen.table("llr", [header.concat()].into_iter().chain(rows));
        screen.gap();
        for (label, text) in served::findings(result, name, tokens) {
            screen.labelled(label, &text);
        }
    }
}
