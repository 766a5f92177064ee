//! The cheapest adequate fleet, beside the present one.

use super::origins::inputs_of;
use super::{Screen, mean, plural, row, run};
use crate::analysis::{Estimate, RunResult, Saving, SizeResult};
use crate::report::format::{UNDEFINED, money_part, number};
use crate::text::in_words;

pub(crate) fn size(result: &SizeResult) -> String {
    let mut screen = Screen::default();
    if let Some(best) = &result.best {
        screen.line(&run::title(&best.result));
        screen.gap();
        let confirmed = if best.confirmed { "confirmed" } else { "NOT confirmed" };
        screen.labelled(
            "Fleet",
            &format!(
                "{}: the cheapest of {} tried that meets every target, {confirmed} on fresh seeds",
                fleet(&best.result),
                result.tried.len()
            ),
        );
        run::headline(&mut screen, &best.result);
        screen.labelled(
            "To run it",
            &best.set.iter().map(|change| format!("--set {change}")).collect::<Vec<_>>().join(" "),
        );
        run::tenants(&mut screen, &best.result);
    } else {
        screen.labelled("Fleet", &format!("none of the {} tried meets every target", result.tried.len()));
    }
    if let Some(current) = &result.current {
        let price =
            mean("cost.total", &current.scenario.business.currency, current.figures.fleet.break_even.per_card_hour);
        screen.gap();
        screen
            .labelled("As written", &format!("{}, at {price} a card-hour; {}", fleet(current), run::service(current)));
        if let Some(idle) = result.idle {
            screen.labelled(
                "Its idleness",
                &format!(
                    "{} card-hours of headroom for the targets, and {} of surplus",
                    number(idle.headroom.mean),
                    number(idle.surplus.mean)
                ),
            );
        }
        savings(&mut screen, result, current);
    }
    let of_best = result.best.iter().flat_map(|best| best.result.warnings.clone());
    let inputs = inputs_of(result.current.iter().chain(result.best.iter().map(|best| &best.result)));
    screen.close(&inputs, &result.warnings.iter().cloned().chain(of_best).collect::<Vec<_>>());
    screen.0
}

/// Such as `62 nodes and 2 spares`.
fn fleet(result: &RunResult) -> String {
    let pools = result.scenario.pools.iter().map(|(name, pool)| {
        let spares =
            if pool.spare_nodes > 0 { format!(" and {}", plural(pool.spare_nodes, "spare")) } else { String::new() };
        let place = if result.scenario.pools.len() > 1 { format!(" in {name}") } else { String::new() };
        format!("{}{spares}{place}", plural(pool.nodes, "node"))
    });
    in_words(pools.collect())
}

fn savings(screen: &mut Screen, result: &SizeResult, current: &RunResult) {
    let Some(savings) = result.savings else { return };
    let (parts, currency) = (&current.figures.fleet.break_even.parts, &current.scenario.business.currency);
    let price = current.figures.fleet.break_even.per_card_hour.map_or(1.0, |it| it.mean);
    let line = |name: &str, part: Option<Estimate>, saving: Option<Saving>, how: &str| {
        let cash = |value: Option<f64>| value.map_or(UNDEFINED.to_owned(), |value| money_part(currency, value, price));
        let nodes = saving.map(|it| it.nodes.to_string()).unwrap_or_default();
        row![
            format!("  {name}"),
            cash(part.map(|it| it.mean)),
            // A hundredth of a percent of the price is no saving.
            cash(saving.and_then(|it| it.per_card_hour).map(|it| if it.abs() < 1e-4 * price { 0.0 } else { it })),
            nodes,
            how
        ]
    };
    let is_short = savings.idle.is_some_and(|it| it.nodes < 0);
    screen.gap();
    screen.table(
        "lrrrl",
        [
            row!["A card-hour's", "Share of cost", "Real saving", "Nodes", "Each step on top of the last"],
            line(
                "idleness",
                parts.idle,
                savings.idle,
                if is_short {
                    "buy the nodes that the targets need"
                } else {
                    "keep only the nodes that the targets need"
                },
            ),
            line("spares", parts.spare, savings.spare, "hold none back"),
            line("downtime", parts.down, savings.down, "if no node ever failed"),
            line("fragmentation", parts.stranded, savings.stranded, "if anything free could serve any request"),
        ],
    );
}
