//! The section on what each tenant got, and why its work waited or was refused.

use crate::analysis::RunResult;
use crate::analysis::figures::{Causes, JobFigures, Metric, ServiceFigures, TenantFigures, Unit};
use crate::report::chart::colour::{ALERT, AMBER, Colour, NAVY, SKY};
use crate::report::chart::{Axis, Chart, Layout, RowFrame, RowLabel, Sign};
use crate::report::document::{Document, Tone};
use crate::report::format::{capitalized, in_unit, latency, mean, number, percent, seconds, short_name, shown};
use crate::report::run::targets_table;
use crate::report::table::Table;
use crate::sorting::Sorting;

/// The tenants in a chart. The table lists them all.
const MAX_TENANTS_IN_CHART: usize = 12;
const CAUSE_COLOURS: [Colour; 4] = [AMBER, NAVY, ALERT, SKY];

pub(super) fn section(document: &mut Document, result: &RunResult) {
    document.heading("What each tenant got");
    document.long_table(tenants_table(result, document.is_full()), "tenant");
    if let Some(table) = percentiles_table(result) {
        document.long_table(table, "tenant");
    }
    if !document.is_full() {
        return;
    }
    document.note(
        "Means over runs. Waits count only the jobs that started. Availability counts only the shortfall that the \
         operator caused; the share served also counts a service's own lag in scaling.",
    );
    document.long_table(targets_table(result), "target");

    let refusals = by_cause(result, |tenant| Some(&tenant.jobs.as_ref()?.refused_share_by_cause));
    if let Some(worst) = refusals.first() {
        let axis = Axis::from_zero("Share of the tenant's jobs", Unit::Share, "", [worst.total]);
        document.chart(chart(
            document.layout,
            "refusals",
            "What held up the jobs that were refused",
            &refusals,
            axis,
            percent,
            |_| 1.0,
        ));
    }
    let waits = by_cause(result, |tenant| Some(&tenant.waiting_hours));
    if !waits.is_empty() {
        let axis = Axis::from_zero("Share of the tenant's time in the queue", Unit::Share, "", [1.0]);
        let hours = |total| format!("{} h in all", number(total));
        document.chart(chart(
            document.layout,
            "waiting",
            "What held up the work that waited",
            &waits,
            axis,
            hours,
            |split| split.total,
        ));
    }
}

/// The mean wait is shown for a tenant that has a target on it, or for all if `has_all_waits`.
pub(in crate::report) fn tenants_table(result: &RunResult, has_all_waits: bool) -> Table {
    let header = [
        "Tenant",
        "Card-hours",
        "Jobs",
        "Refused",
        "Mean wait",
        "p99 wait",
        "Available",
        "Served",
        "p99 first token",
        "Held up by",
        "Target",
    ];
    let mut table = Table::new(&header).with_words_in([0, 9, 10]);
    for (name, tenant) in &result.figures.tenants {
        let of_jobs = |cell: &dyn Fn(&JobFigures) -> String| tenant.jobs.as_ref().map(cell).unwrap_or_default();
        let of_service = |cell: fn(&ServiceFigures) -> String| tenant.service.as_ref().map(cell).unwrap_or_default();
        let has_mean_wait = has_all_waits || tenant.targets.contains_key("mean_wait_s");
        let (target, tone) = match tenant.targets.iter().find(|(_, target)| !target.met) {
            Some((_, target)) if target.is_missed_by_growth => ("MISSED: queue grows".to_owned(), Tone::Bad),
            Some((key, target)) => {
                let unit = Metric::among(TenantFigures::FIELDS, key).unit;
                (format!("MISSED {}", in_unit(unit, "", target.limit)), Tone::Bad)
            }
            None if tenant.targets.is_empty() => ("none".to_owned(), Tone::Plain),
            None => ("met".to_owned(), Tone::Good),
        };
        let first_token = tenant.tokens.as_ref().and_then(|tokens| tokens.p99_time_to_first_token_s);
        let cells = [
            short_name(name),
            shown(tenant.allocated, number),
            of_jobs(&|jobs| shown(jobs.arrived, number)),
            of_jobs(&|jobs| shown(jobs.refused_share, percent)),
            of_jobs(&|jobs| if has_mean_wait { shown(jobs.mean_wait_s, seconds) } else { String::new() }),
            of_jobs(&|jobs| shown(jobs.p99_wait_s, seconds)),
            of_service(|service| shown(service.availability, percent)),
            of_service(|service| shown(service.served_share, percent)),
            first_token.map(|time_s| shown(time_s, latency)).unwrap_or_default(),
            main_cause(tenant).unwrap_or_default(),
            target,
        ];
        table.toned_row(tone, cells);
    }
    table
}

/// Nothing, unless the scenario has `run.wait_percentiles` and a tenant of jobs.
fn percentiles_table(result: &RunResult) -> Option<Table> {
    let tenants = result.figures.tenants.iter();
    let of_jobs = tenants.filter_map(|(name, tenant)| Some((name, &tenant.jobs.as_ref()?.wait_percentiles)));
    let mut of_jobs = of_jobs.filter(|(_, waits)| !waits.is_empty()).peekable();
    let headings = of_jobs.peek()?.1.keys().map(|percentile| format!("{percentile} wait"));
    let mut table = Table::new(&["Tenant".to_owned()].into_iter().chain(headings).collect::<Vec<_>>());
    for (name, waits) in of_jobs {
        let cells = waits.values().map(|wait| shown(wait.wait_s, seconds));
        table.row([short_name(name)].into_iter().chain(cells).collect::<Vec<_>>());
    }
    Some(table)
}

/// In the order of the fields of [`Causes`].
fn cause_means(&Causes { quota, capacity, fragmentation, behind }: &Causes) -> [f64; 4] {
    [quota, capacity, fragmentation, behind].map(mean)
}

fn cause_name(cause: usize) -> String {
    Metric::among(Causes::FIELDS, Causes::FIELDS[cause].0).label
}

/// The commonest cause of a tenant's waiting or, if it never waits, of its refusals.
fn main_cause(tenant: &TenantFigures) -> Option<String> {
    let largest = |causes: &Causes| {
        let present = cause_means(causes).into_iter().enumerate().filter(|(_, mean)| *mean > 0.0);
        present.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(cause, _)| cause_name(cause))
    };
    largest(&tenant.waiting_hours).or_else(|| largest(&tenant.jobs.as_ref()?.refused_share_by_cause))
}

/// One tenant's figure, split by cause.
struct Split<'a> {
    tenant: &'a str,
    parts: [f64; 4],
    total: f64,
}

/// The tenants for which the figure is above zero, the worst first.
fn by_cause(result: &RunResult, causes_of: fn(&TenantFigures) -> Option<&Causes>) -> Vec<Split<'_>> {
    let splits = result.figures.tenants.iter().filter_map(|(tenant, figures)| {
        let parts = cause_means(causes_of(figures)?);
        Some(Split { tenant, parts, total: parts.iter().sum() })
    });
    let mut splits: Vec<_> = splits.filter(|split| split.total > 0.0).collect();
    splits.sort_descending(|split| split.total);
    splits
}

/// Each bar is a tenant's parts, divided by its `whole`.
fn chart(
    layout: Layout,
    file: &str,
    title: &str,
    splits: &[Split<'_>],
    axis: Axis,
    show: fn(f64) -> String,
    whole: fn(&Split<'_>) -> f64,
) -> Chart {
    let worst = &splits[..splits.len().min(MAX_TENANTS_IN_CHART)];
    let note = (worst.len() < splits.len()).then(|| format!("The worst {} of {} tenants.", worst.len(), splits.len()));
    let mut chart = Chart::new(layout, file, title, &note.unwrap_or_default());
    let causes = (0..CAUSE_COLOURS.len()).filter(|&cause| worst.iter().any(|split| split.parts[cause] > 0.0));
    chart.legend(causes.map(|cause| (Sign::Block, CAUSE_COLOURS[cause], capitalized(cause_name(cause)))));
    let labels: Vec<RowLabel> = worst.iter().map(|split| RowLabel::new(split.tenant, show(split.total))).collect();
    let rows = RowFrame::new(&mut chart, &labels, axis);
    for (index, split) in worst.iter().enumerate() {
        rows.stack(&mut chart, index, split.parts.map(|part| part / whole(split)).into_iter().zip(CAUSE_COLOURS));
    }
    chart
}
