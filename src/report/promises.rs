//! What the promises cost and whether they were kept, in the words and rows that the terminal and the page share.

use super::deal::{cash, named, unless_zero};
use super::format::{number, percent};
use crate::analysis::{Estimate, RunResult};
use crate::text::in_words;

/// Each with a short label.
pub(super) fn findings(result: &RunResult) -> Vec<(&'static str, String)> {
    let all = [("Failures", failures(result)), ("Maintenance", maintenance(result)), ("Support", support(result))];
    all.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
}

fn failures(result: &RunResult) -> Option<String> {
    let outages = &result.figures.fleet.outages;
    let incidents = outages.incidents.filter(|it| it.mean > 0.0)?.mean;
    let pools = result.figures.pools.iter().take(4).filter_map(|(name, pool)| {
        let whose = if result.figures.pools.len() > 1 { format!(" ({})", named(name)) } else { String::new() };
        Some(percent(pool.p99_down_share??.mean) + &whose)
    });
    // Runs with no failure can bring the mean of the worst below the mean.
    let [mean, worst] =
        [outages.customers_per_incident?, outages.most_customers_hit?].map(|it| (it.mean * 10.0).round() / 10.0);
    Some(format!(
        "{} a run. Customers hit by one: {} on average{}. For 99% of the time, at most {} of nodes are down.",
        number(incidents),
        number(mean),
        if worst > mean { format!(", and {} by a run's worst", number(worst)) } else { String::new() },
        in_words(pools.collect())
    ))
}

fn maintenance(result: &RunResult) -> Option<String> {
    result.scenario.pools.values().find(|pool| pool.maintenance.is_some())?;
    let outages = &result.figures.fleet.outages;
    let by_failures = outages.work_per_incident?.mean * outages.incidents?.mean;
    let interrupted = number((outages.interruptions?.mean - by_failures).max(0.0).round());
    let moved = outages
        .migrations
        .filter(|it| it.mean > 0.0)
        .map(|it| format!(" and moves {} while they run", number(it.mean.round())));
    Some(format!("Of the jobs and replicas in a run, it interrupts {interrupted}{}.", moved.unwrap_or_default()))
}

fn support(result: &RunResult) -> Option<String> {
    result.scenario.support.as_ref()?;
    let fleet = &result.figures.fleet;
    let (total, parts) = (fleet.cost.support?.mean, support_parts(result));
    let parts = parts.into_iter().map(|(name, it)| format!("{} {}", name.to_lowercase(), cash(result, it.mean)));
    let each = fleet
        .capacity
        .allocated
        .filter(|it| it.mean > 0.0)
        .map(|sold| format!(", or {} a card-hour", cash(result, total / sold.mean)));
    (total > 0.0)
        .then(|| format!("{}{}: {}.", cash(result, total), each.unwrap_or_default(), in_words(parts.collect())))
}

/// Those that cost anything.
fn support_parts(result: &RunResult) -> Vec<(&'static str, Estimate)> {
    let it = &result.figures.fleet.support;
    let parts = [
        ("Upkeep", it.upkeep),
        ("On-call", it.on_call),
        ("Monitoring", it.monitoring),
        ("Incidents", it.incidents),
        ("Tickets", it.tickets),
        ("Catalog", it.catalog),
    ];
    parts.into_iter().filter_map(|(name, it)| Some((name, it.filter(|it| it.mean > 1e-6)?))).collect()
}

pub(super) const TENANT_COLUMNS: [&str; 8] =
    ["Tenant", "Useful", "Delivered", "Oversized", "Undersized", "Worst month", "Months in breach", "Credits"];

/// None, unless some tenant has a need, a checkpoint or an SLA, or got less than it was promised.
pub(super) fn tenant_rows(result: &RunResult) -> Vec<[String; 8]> {
    let has_sla = result.scenario.tariffs.values().any(|tariff| !tariff.sla.is_empty());
    let has_checkpoints = result.fits.iter().any(|fit| fit.checkpoint_every_s.is_some());
    let is_slowed =
        result.figures.tenants.values().any(|it| it.delivery.delivered_share.is_some_and(|it| it.mean < 1.0));
    let share = |figure: Option<Estimate>, applies: bool| {
        figure.filter(|_| applies).map(|it| percent(it.mean)).unwrap_or_default()
    };
    let rows = result.figures.tenants.iter().map(|(name, it)| {
        [
            named(name),
            share(it.goodput, has_checkpoints),
            share(it.delivery.delivered_share, is_slowed),
            unless_zero(it.delivery.oversized_share, percent),
            unless_zero(it.delivery.undersized_share, percent),
            share(it.service.as_ref().and_then(|it| it.worst_month_availability), has_sla),
            share(it.service.as_ref().and_then(|it| it.breach_share), has_sla),
            unless_zero(it.deal.credits, |value| cash(result, value)),
        ]
    });
    rows.filter(|row| row[1..].iter().any(|cell| !cell.is_empty())).collect()
}
