//! Each variant against the base, with the real differences in words.

use super::origins::inputs_of;
use super::{Screen, mean, plural, row, run};
use crate::analysis::{Comparison, WarningKind};
use crate::report::format::label;
use crate::report::verdict::{change, verdict};

pub(crate) fn comparison(comparison: &Comparison) -> String {
    let mut screen = Screen::default();
    let base = &comparison.variants[0];
    if let Some(before) = &base.result {
        let (currency, runs) =
            (&before.scenario.business.currency, plural(before.scenario.run.replications, "paired run"));
        let footing = if comparison.equal_service { ", each sized for its targets" } else { "" };
        screen.labelled("Base", &format!("{} ({runs}{footing}); {}", base.name, run::service(before)));
        for variant in &comparison.variants[1..] {
            let Some(after) = &variant.result else { continue };
            screen.gap();
            screen.labelled("Variant", &format!("{}; {}", variant.name, run::service(after)));
            screen.labelled("Verdict", &verdict(comparison, variant));
            let rows = comparison.show.iter().filter_map(|path| {
                let difference = variant.differences.get(path)?;
                let step = |value: f64| change(path, currency, value);
                let estimate = difference.estimate;
                let interval = if estimate.low == estimate.high {
                    String::new()
                } else {
                    format!("{} to {}", step(estimate.low), step(estimate.high))
                };
                let reading = match difference.is_real {
                    true => "real",
                    false if interval.is_empty() => "same",
                    false => "noise",
                };
                let [before, after] = [before, after].map(|result| mean(path, currency, result.figure(path)));
                Some(row![format!("  {}", label(path)), before, after, step(estimate.mean), interval, reading])
            });
            screen.table("lrrrrl", [row!["", "Base", "Variant", "Change", "95% interval", ""]].into_iter().chain(rows));
        }
    }
    let of_base = base.result.iter().flat_map(|result| result.warnings.clone());
    let of_base = of_base
        .filter(|warning| warning.kind != WarningKind::AssumedBehaviour && !comparison.warnings.contains(warning));
    let inputs = inputs_of(comparison.variants.iter().flat_map(|variant| &variant.result));
    screen.close(&inputs, &comparison.warnings.iter().cloned().chain(of_base).collect::<Vec<_>>());
    screen.0
}
