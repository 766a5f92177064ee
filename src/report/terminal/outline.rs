//! Offered load against capacity.

use super::{Screen, plural, row};
use crate::analysis::Outline;
use crate::report::format::{number, percent};

pub(crate) fn outline(outline: &Outline) -> String {
    let mut screen = Screen::default();
    let run = &outline.scenario.run;
    screen.line(&format!("{}: valid", outline.scenario.name.as_deref().unwrap_or_default()));
    screen.gap();
    let (compute, memory) =
        (percent(outline.offered_cards / outline.cards), percent(outline.offered_memory_cards / outline.cards));
    screen.labelled(
        "Load",
        &format!(
            "{} cards on average against {} in service: {compute} of compute and {memory} of memory",
            number(outline.offered_cards),
            number(outline.cards)
        ),
    );
    screen.labelled(
        "Run",
        &format!(
            "{} of {}, after a warm-up of {}",
            plural(run.replications, "replication"),
            run.horizon,
            run.warmup.unwrap_or_default()
        ),
    );
    let tenants = outline.tenants.iter().map(|(name, tenant)| {
        row![
            format!("  {name}"),
            number(tenant.offered_cards),
            number(tenant.offered_memory_cards),
            tenant.jobs.map(number).unwrap_or_default()
        ]
    });
    screen.gap();
    screen
        .table("lr", [row!["Tenant", "Cards of compute", "Cards of memory", "Jobs a run"]].into_iter().chain(tenants));
    if outline.pools.len() > 1 {
        let pools = outline
            .pools
            .iter()
            .map(|(name, pool)| row![format!("  {name}"), number(pool.cards), number(pool.captive_cards)]);
        screen.gap();
        screen.table("lr", [row!["Pool", "Cards in service", "Load with no other pool"]].into_iter().chain(pools));
    }
    screen.close(&outline.inputs, &outline.warnings);
    screen.0
}
