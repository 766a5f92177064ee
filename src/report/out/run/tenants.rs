//! The section on what each tenant got, and why its work waited or was refused.

use maud::{Markup, html};

use crate::analysis::RunResult;
use crate::analysis::figures::{Causes, TenantFigures};
use crate::report::format::{Unit, money, number, percent, seconds};
use crate::report::out::chart::colour::{ALERT, AMBER, Colour, NAVY, SKY};
use crate::report::out::chart::{Axis, Chart, Row, Rows, Sign};
use crate::report::out::folder::Folder;
use crate::report::out::page::{Table, mean, name, shown};
use crate::report::out::service;

const CAUSES: [(&str, Colour); 4] =
    [("Too little free", NAVY), ("Free in the wrong shape", ALERT), ("Behind another job", SKY), ("Over quota", AMBER)];
/// In a chart. The tables list all.
const MAX_TENANTS: usize = 12;

pub(super) fn section(result: &RunResult, folder: &mut Folder<'_>) -> Markup {
    let (jobs, services) = tables(result);
    let refusals = by_cause(result, |it| Some(&it.jobs.as_ref()?.refused_share_by_cause));
    let waiting = by_cause(result, |it| Some(&it.waiting_hours));
    html! {
        h2 { "What each tenant got" }
        (service::targets(result))
        (jobs)
        (services)
        p.note {
            "Means over runs. Waits count only the jobs that started. Availability counts only the shortfall that the "
            "operator caused; the share served also counts a service's own lag in scaling."
        }
        (folder.figure(refusals_chart(&refusals)))
        (folder.figure(waiting_chart(&waiting)))
    }
}

fn tables(result: &RunResult) -> (Table, Table) {
    let last = ["Card-hours", "Useful", "Bill"];
    let mut of_jobs = Table::new(1, ["Jobs of", "Arrived", "Refused", "Mean wait", "p99 wait"].into_iter().chain(last));
    let mut of_services = Table::new(1, ["Service", "Requests", "Served", "Availability"].into_iter().chain(last));
    for (tenant, it) in &result.figures.tenants {
        let bill = it.revenue.map(|bill| money(&result.scenario.business.currency, bill.mean));
        let last = [shown(it.allocated, number), shown(it.goodput, percent), bill.unwrap_or_default()];
        if let Some(jobs) = &it.jobs {
            let counts = [name(tenant), shown(jobs.arrived, number), shown(jobs.refused_share, percent)];
            let waits = [jobs.mean_wait_s, jobs.p99_wait_s].map(|wait| shown(wait, seconds));
            of_jobs.row(counts.into_iter().chain(waits).chain(last));
        } else if let Some(service) = &it.service {
            let shares = [service.served_share, service.availability].map(|share| shown(share, percent));
            of_services.row([name(tenant), shown(service.requests, number)].into_iter().chain(shares).chain(last));
        }
    }
    (of_jobs, of_services)
}

/// One tenant's figure, in the order of [`CAUSES`].
struct Split<'a> {
    tenant: &'a str,
    parts: [f64; 4],
    total: f64,
}

/// The tenants that have any, the worst first.
fn by_cause(result: &RunResult, of: fn(&TenantFigures) -> Option<&Causes>) -> Vec<Split<'_>> {
    let splits = result.figures.tenants.iter().filter_map(|(tenant, figures)| {
        let parts = of(figures).map(|it| [it.capacity, it.fragmentation, it.behind, it.quota].map(mean))?;
        Some(Split { tenant, parts, total: parts.iter().sum() }).filter(|it| it.total > 0.0)
    });
    let mut splits: Vec<_> = splits.collect();
    splits.sort_by(|a, b| b.total.total_cmp(&a.total));
    splits
}

fn refusals_chart(splits: &[Split<'_>]) -> Option<Chart> {
    let axis = Axis::from_zero("Share of the tenant's jobs", Unit::Share, "", [splits.first()?.total]);
    Some(chart("refusals", "Why jobs were refused", splits, axis, percent, |_| 1.0))
}

fn waiting_chart(splits: &[Split<'_>]) -> Option<Chart> {
    splits.first()?;
    let axis = Axis::from_zero("Share of the tenant's time in the queue", Unit::Share, "", [1.0]);
    let hours = |total| format!("{} h in all", number(total));
    Some(chart("waiting", "Why work waited", splits, axis, hours, |it| it.total))
}

/// Each bar is a tenant's parts, divided by its `whole`.
fn chart(
    file: &str,
    title: &str,
    splits: &[Split<'_>],
    axis: Axis,
    show: fn(f64) -> String,
    whole: fn(&Split<'_>) -> f64,
) -> Chart {
    let worst = &splits[..splits.len().min(MAX_TENANTS)];
    let note = (worst.len() < splits.len()).then(|| format!("The worst {MAX_TENANTS} of {} tenants.", splits.len()));
    let mut chart = Chart::new(file, title, &note.unwrap_or_default());
    let seen = CAUSES.iter().enumerate().filter(|(cause, _)| worst.iter().any(|it| it.parts[*cause] > 0.0));
    chart.legend(seen.map(|(_, &(name, colour))| (Sign::Block, colour, name)));
    let words: Vec<Row> = worst.iter().map(|it| Row::new(it.tenant, show(it.total))).collect();
    let rows = Rows::new(&mut chart, &words, axis);
    for (index, it) in worst.iter().enumerate() {
        rows.stack(&mut chart, index, it.parts.map(|part| part / whole(it)).into_iter().zip(CAUSES.map(|it| it.1)));
    }
    chart
}
