//! How full each policy gets the fleet.

use super::{Screen, plural, row};
use crate::analysis::PackResult;
use crate::report::format::percent;

pub(crate) fn packing(result: &PackResult) -> String {
    let mut screen = Screen::default();
    let (nodes, cards) = (plural(result.nodes as f64, "node"), plural(result.cards as f64, "card"));
    screen.line(&format!(
        "{nodes} with {cards}, offered {} of their capacity, in {}",
        percent(result.load),
        plural(result.replications, "run")
    ));
    let rows = result.policies.iter().map(|(name, policy)| {
        let (allocation, points) = (policy.allocation, |share: f64| share * 100.0);
        let difference =
            policy.difference.map(|it| format!("{:+.2} ±{:.2} pt", points(it.mean), points(it.half_width())));
        let interval = format!("{:.2}% to {:.2}%", points(allocation.low), points(allocation.high));
        row![
            name,
            format!("{:.2}%", points(allocation.mean)),
            interval,
            difference.unwrap_or_default(),
            percent(policy.unplaced_share.mean)
        ]
    });
    screen.gap();
    screen.table(
        "lr",
        [row!["Policy", "Allocated", "95% interval", format!("Against {}", result.policy), "Tasks left out"]]
            .into_iter()
            .chain(rows),
    );
    screen.close(&result.inputs, &result.warnings);
    screen.0
}
