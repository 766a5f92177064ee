//! The section on promises: outages, SLAs, and how well slices fit and perform.

use maud::{Markup, html};

use super::Report;
use super::deal::table;
use crate::report::format::{Unit, label, number, percent, seconds};
use crate::report::out::chart::colour::{ALERT, AMBER, BLUE, INK, SKY};
use crate::report::out::chart::{Axis, Chart, Plot, Row, Rows, Sign};
use crate::report::out::folder::Folder;
use crate::report::out::page::{Table, interval, mean, name, shown, spread};
use crate::report::promises::{TENANT_COLUMNS, tenant_rows};

/// In a chart or a table of the page. The result has them all.
const MAX_ROWS: usize = 24;

pub(super) fn section(report: &Report<'_>, folder: &mut Folder<'_>) -> Markup {
    let (outages, tenants) = (&report.result.figures.fleet.outages, tenant_rows(report.result));
    let counts = [
        ("incidents", outages.incidents),
        ("customers_per_incident", outages.customers_per_incident),
        ("most_customers_hit", outages.most_customers_hit),
        ("interruptions", outages.interruptions),
        ("migrations", outages.migrations),
    ];
    let counts = counts.into_iter().filter(|it| mean(it.1) > 0.0);
    let counts: Vec<_> = counts
        .map(|(key, it)| {
            [label(&format!("outages.{key}")), shown(it, number), interval(it, number), spread(it, number)]
        })
        .collect();
    let mut by_tenant = Table::new(1, TENANT_COLUMNS);
    tenants.iter().for_each(|row| by_tenant.row(row.clone()));
    html! {
        @if !counts.is_empty() || !tenants.is_empty() || !report.result.fits.is_empty() { h2 { "Keeping the promises" } }
        (table(counts))
        (folder.figure(nodes_down(report)))
        (by_tenant)
        @if !tenants.is_empty() {
            p.note {
                "Delivered is performance over what the profile promised. Oversized is the share of its card-hours that a "
                "tenant did not need, and undersized the time that it lost by buying too little. The worst month is the "
                "lowest availability of any one customer."
            }
        }
        (folder.figure(misfit(report)))
        (fits(report))
    }
}

/// For the largest pool that has had a node down.
fn nodes_down(report: &Report<'_>) -> Option<Chart> {
    let pools = report
        .run
        .sim_input
        .pools
        .iter()
        .enumerate()
        .map(|(index, pool)| (pool, report.run.time_with_more_down(index)));
    let (pool, steps) = pools.filter(|(_, steps)| steps.len() > 1).max_by_key(|(pool, _)| pool.owned_nodes())?;
    let whose = if report.run.sim_input.pools.len() > 1 { format!(" of {}", name(&pool.name)) } else { String::new() };
    let mut chart = Chart::new(
        "nodes_down",
        &format!("How often more nodes{whose} are down than a number of spares would cover"),
        "",
    );
    chart.legend([
        (Sign::Line, BLUE, "Over all runs".to_owned()),
        (Sign::Dashes, INK, format!("Its spares: {}", pool.spare_nodes)),
    ]);
    let x =
        Axis::from_zero("Spare nodes", Unit::Number, "", steps.iter().map(|it| it.0).chain([pool.spare_nodes.into()]))
            .whole();
    let y = Axis::from_zero("Share of the time", Unit::Share, "", steps.iter().map(|it| it.1));
    let plot = Plot::new(&mut chart, x, y, 150.0);
    plot.upright(&mut chart, pool.spare_nodes.into(), INK);
    chart.line(steps.iter().map(|it| plot.at(it.0, it.1)), BLUE, 2.0);
    steps.iter().filter(|_| steps.len() <= 40).for_each(|it| chart.sign(plot.at(it.0, it.1), Sign::Dot, BLUE));
    Some(chart)
}

fn misfit(report: &Report<'_>) -> Option<Chart> {
    let kinds = [("Oversized", SKY), ("Undersized", AMBER), ("Not delivered", ALERT)];
    let tenants = report.result.figures.tenants.iter().map(|(tenant, it)| {
        let short = it.delivery.delivered_share.map_or(0.0, |it| 1.0 - it.mean);
        (tenant, [mean(it.delivery.oversized_share), mean(it.delivery.undersized_share), short])
    });
    let tenants: Vec<_> = tenants.filter(|it| it.1.iter().any(|part| *part > 1e-9)).take(MAX_ROWS).collect();
    tenants.first()?;
    let mut chart = Chart::new("misfit", "What tenants paid for and could not use", "");
    chart.legend(kinds.map(|(name, colour)| (Sign::Block, colour, name)));
    let axis = Axis::from_zero("Share of the tenant's card-hours", Unit::Share, "", tenants.iter().flat_map(|it| it.1));
    let words: Vec<Row> = tenants.iter().map(|it| Row::new(it.0, it.1.map(percent).join(" / "))).collect();
    let rows = Rows::new(&mut chart, &words, axis);
    for (index, (_, parts)) in tenants.iter().enumerate() {
        for (kind, part) in parts.iter().enumerate() {
            let top = 7.0 * kind as f64 - 10.5;
            rows.strip(&mut chart, index, (0.0, *part), (top, top + 6.5), kinds[kind].1);
        }
    }
    Some(chart)
}

fn fits(report: &Report<'_>) -> Table {
    let mut table =
        Table::new(3, ["Tenant", "Pool", "Gets", "Needs, of a card", "Pays for", "Speed", "Checkpoint every"]);
    for it in report.result.fits.iter().take(MAX_ROWS) {
        table.row([
            name(&it.tenant),
            if report.run.sim_input.pools.len() > 1 { name(&it.pool) } else { String::new() },
            format!("{} × {}", it.count, name(&it.profile)),
            percent(it.needed_share),
            percent(it.billed_share),
            percent(it.speed),
            it.checkpoint_every_s.map(seconds).unwrap_or_default(),
        ]);
    }
    table
}
