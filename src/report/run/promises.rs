//! The section on promises: outages, support, SLAs, and how well slices fit and perform.

use crate::analysis::figures::{SupportCost, Unit};
use crate::analysis::{Run, RunResult};
use crate::report::chart::colour::{ALERT, AMBER, BLUE, INK, SKY};
use crate::report::chart::{Axis, Chart, Layout, Plot, RowFrame, RowLabel, Sign};
use crate::report::document::Document;
use crate::report::format::{cash, if_known, mean, name, number, percent, seconds, short_name, unless_zero};
use crate::report::run::RunReport;
use crate::report::table::Table;
use crate::text::in_words;

/// The rows of a chart. The result has them all.
const MAX_ROWS: usize = 24;

pub(super) fn section(document: &mut Document, report: &RunReport<'_>) {
    let result = report.result;
    document.heading("Keeping the promises");
    let tenants = tenants_table(result);
    let has_tenants = !tenants.rows.is_empty();
    document.long_table(tenants, "tenant");
    if has_tenants {
        document.explanation(
            "Delivered is performance over what the profile promised. Oversized is the share of its card-hours that a \
             tenant did not need, and undersized the time that it lost by buying too little. The worst month is the \
             lowest availability of any one customer.",
        );
    }
    findings(document, result);
    if !document.is_full() {
        return;
    }
    let outages = &result.figures.fleet.outages;
    let mut counts = Table::of_estimates();
    for (key, count) in [
        ("incidents", outages.incidents),
        ("customers_per_incident", outages.customers_per_incident),
        ("most_customers_hit", outages.most_customers_hit),
        ("interruptions", outages.interruptions),
        ("migrations", outages.migrations),
    ] {
        counts.figure_row(&format!("outages.{key}"), "", count.filter(|count| count.mean > 0.0));
    }
    document.table(counts);
    document.chart(report.run.and_then(|run| nodes_down(document.layout, run)));
    document.chart(misfit(document.layout, result));
    document.long_table(slice_fits(result), "size");
}

pub(super) fn findings(document: &mut Document, result: &RunResult) {
    document.finding("Failures", failures(result));
    document.finding("Maintenance", maintenance(result));
    document.finding("Support", support(result));
}

fn failures(result: &RunResult) -> Option<String> {
    let outages = &result.figures.fleet.outages;
    let incidents = outages.incidents.filter(|estimate| estimate.mean > 0.0)?.mean;
    let pools = result.figures.pools.iter().take(4).filter_map(|(name, pool)| {
        let whose = if result.figures.pools.len() > 1 { format!(" ({})", short_name(name)) } else { String::new() };
        Some(percent(pool.p99_down_share??.mean) + &whose)
    });
    // Runs with no failure can bring the mean of the worst below the mean.
    let [mean, worst] = [outages.customers_per_incident?, outages.most_customers_hit?]
        .map(|estimate| (estimate.mean * 10.0).round() / 10.0);
    Some(format!(
        "{} in each run. A failure hits {} customers on average{}. For 99% of the time, at most {} of nodes are down.",
        number(incidents),
        number(mean),
        if worst > mean { format!(", and a run's worst hits {}", number(worst)) } else { String::new() },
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
        .filter(|estimate| estimate.mean > 0.0)
        .map(|estimate| format!(" and moves {} while they run", number(estimate.mean.round())));
    Some(format!("Of the jobs and replicas in a run, it interrupts {interrupted}{}.", moved.unwrap_or_default()))
}

fn support(result: &RunResult) -> Option<String> {
    result.scenario.support.as_ref()?;
    let fleet = &result.figures.fleet;
    let total = fleet.cost.support.filter(|cost| cost.mean > 0.0)?.mean;
    let SupportCost { upkeep, on_call, monitoring, incidents, tickets, catalog } = fleet.support;
    let parts = SupportCost::FIELDS.iter().zip([upkeep, on_call, monitoring, incidents, tickets, catalog].map(mean));
    let parts = parts.filter(|(_, cost)| *cost > 1e-6);
    let parts = parts.map(|((key, _), cost)| format!("{} {}", key.replace('_', "-"), cash(result, cost)));
    let per_card_hour =
        unless_zero(fleet.capacity.allocated, |sold| format!(", or {} a card-hour", cash(result, total / sold)));
    Some(format!("{}{per_card_hour}: {}.", cash(result, total), in_words(parts.collect())))
}

/// A row for each tenant that has a need, a checkpoint or an SLA, or got less than it was promised.
fn tenants_table(result: &RunResult) -> Table {
    let tenants = &result.figures.tenants;
    let has_sla = result.scenario.tariffs.values().any(|tariff| !tariff.sla.is_empty());
    let has_checkpoints = result.fits.iter().any(|fit| fit.checkpoint_every_s.is_some());
    let is_slowed =
        tenants.values().any(|tenant| tenant.delivery.delivered_share.is_some_and(|share| share.mean < 1.0));
    let header =
        ["Tenant", "Useful", "Delivered", "Oversized", "Undersized", "Worst month", "Months in breach", "Credits"];
    let mut table = Table::new(&header);
    for (name, tenant) in tenants {
        let service = tenant.service.as_ref().filter(|_| has_sla);
        let cells = [
            short_name(name),
            if_known(tenant.goodput.filter(|_| has_checkpoints), percent),
            if_known(tenant.delivery.delivered_share.filter(|_| is_slowed), percent),
            unless_zero(tenant.delivery.oversized_share, percent),
            unless_zero(tenant.delivery.undersized_share, percent),
            if_known(service.and_then(|service| service.worst_month_availability), percent),
            if_known(service.and_then(|service| service.breach_share), percent),
            unless_zero(tenant.deal.credits, |credits| cash(result, credits)),
        ];
        if cells[1..].iter().any(|cell| !cell.is_empty()) {
            table.row(cells);
        }
    }
    table
}

/// For the largest pool that has had a node down.
fn nodes_down(layout: Layout, run: &Run) -> Option<Chart> {
    let pools = run.sim_input.pools.iter().enumerate().map(|(index, pool)| (pool, run.time_with_more_down(index)));
    let (pool, steps) = pools.filter(|(_, steps)| steps.len() > 1).max_by_key(|(pool, _)| pool.places())?;
    let whose = if run.sim_input.pools.len() > 1 { format!(" of {}", name(&pool.name)) } else { String::new() };
    let mut chart = Chart::new(
        layout,
        "nodes_down",
        &format!("How often more nodes{whose} are down than a number of spares would cover"),
        "",
    );
    chart.legend([
        (Sign::Line, BLUE, "Over all runs".to_owned()),
        (Sign::Dashes, INK, format!("Its spares: {}", pool.spare_nodes)),
    ]);
    let x = Axis::from_zero(
        "Spare nodes",
        Unit::Number,
        "",
        steps.iter().map(|&(nodes, _)| nodes).chain([pool.spare_nodes.into()]),
    )
    .whole();
    let y = Axis::from_zero("Share of the time", Unit::Share, "", steps.iter().map(|&(_, share)| share));
    let plot = Plot::new(&mut chart, x, y, 150.0);
    plot.upright(&mut chart, pool.spare_nodes.into(), INK);
    chart.line(steps.iter().map(|&(nodes, share)| plot.at(nodes, share)), BLUE, 2.0);
    steps
        .iter()
        .filter(|_| steps.len() <= 40)
        .for_each(|&(nodes, share)| chart.sign(plot.at(nodes, share), Sign::Dot, BLUE));
    Some(chart)
}

fn misfit(layout: Layout, result: &RunResult) -> Option<Chart> {
    let kinds = [("Oversized", SKY), ("Undersized", AMBER), ("Not delivered", ALERT)];
    let tenants = result.figures.tenants.iter().map(|(tenant, figures)| {
        let short = figures.delivery.delivered_share.map_or(0.0, |estimate| 1.0 - estimate.mean);
        (tenant, [mean(figures.delivery.oversized_share), mean(figures.delivery.undersized_share), short])
    });
    let tenants: Vec<_> = tenants.filter(|&(_, parts)| parts.iter().any(|part| *part > 1e-9)).take(MAX_ROWS).collect();
    tenants.first()?;
    let mut chart = Chart::new(layout, "misfit", "What tenants paid for and could not use", "");
    chart.legend(kinds.map(|(name, colour)| (Sign::Block, colour, name)));
    let axis = Axis::from_zero(
        "Share of the tenant's card-hours",
        Unit::Share,
        "",
        tenants.iter().flat_map(|&(_, parts)| parts),
    );
    let words: Vec<RowLabel> =
        tenants.iter().map(|&(tenant, parts)| RowLabel::new(tenant, parts.map(percent).join(" / "))).collect();
    let rows = RowFrame::new(&mut chart, &words, axis);
    for (index, (_, parts)) in tenants.iter().enumerate() {
        for (kind, part) in parts.iter().enumerate() {
            let top = 7.0 * kind as f64 - 10.5;
            rows.strip(&mut chart, index, (0.0, *part), (top, top + 6.5), kinds[kind].1);
        }
    }
    Some(chart)
}

fn slice_fits(result: &RunResult) -> Table {
    let header = ["Tenant", "Pool", "Gets", "Needs, of a card", "Pays for", "Speed", "Checkpoint every"];
    let mut table = Table::new(&header).with_words_in(0..3);
    for fit in &result.fits {
        table.row([
            name(&fit.tenant),
            if result.scenario.pools.len() > 1 { name(&fit.pool) } else { String::new() },
            format!("{} × {}", fit.count, name(&fit.profile)),
            percent(fit.needed_share),
            percent(fit.billed_share),
            percent(fit.speed),
            fit.checkpoint_every_s.map(seconds).unwrap_or_default(),
        ]);
    }
    table
}
