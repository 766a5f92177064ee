//! The files of one run.

mod capacity;
mod deal;
mod findings;
pub(crate) mod live;
mod money;
mod promises;
mod served;
mod slots;
mod tables;
mod tenants;

use jiff::SignedDuration;
use jiff::civil::DateTime;
use maud::{Markup, html};

use super::chart::colour::TENANTS;
use super::folder::Folder;
use super::page::{self, Heading, counted, name};
use super::{assumptions, invoice, service};
use crate::analysis::bill::Reviewed;
use crate::analysis::closeup::{PriceCurve, Week};
use crate::analysis::{Run, RunResult, Runner};
use crate::app::destination::Destination;
use crate::engine::sim::ReplicationDetail;
use crate::error::{Error, Result};
use crate::report::format::{money, seconds};
use crate::units::Quantity;

/// What it may write, beside the result and the page.
const FILES: [&str; 23] = [
    "traffic.csv",
    "actual.svg",
    "miss.svg",
    "availability.csv",
    "nodes_down.svg",
    "misfit.svg",
    "profit_and_loss.csv",
    "customers.csv",
    "tariffs.svg",
    "price_response.svg",
    "months.svg",
    "replications.csv",
    "price_list.csv",
    "hours.csv",
    "waterfall.svg",
    "costs.svg",
    "spread.svg",
    "utilization.svg",
    "break_even_curve.svg",
    "week.svg",
    "slots.svg",
    "refusals.svg",
    "waiting.svg",
];
const JOBS_FILE: &str = "jobs.csv";

/// A run, with what the parts of its page share.
struct Report<'a> {
    run: &'a Run,
    result: &'a RunResult,
    currency: &'a str,
    curve: Option<PriceCurve>,
    /// The replication that is shown closely, counted from 1.
    typical: u32,
}

/// What [`write_run`] may write.
pub(crate) fn run_files(with_jobs: bool) -> Vec<&'static str> {
    let jobs: &[&str] = if with_jobs { &[JOBS_FILE] } else { &[] };
    [&FILES[..], served::CHARTS.as_flattened(), jobs].concat()
}

/// Writes the result, its tables, its charts and its page, and with `with_jobs` a row for each job of one replication.
pub(crate) fn write_run(
    destination: &mut Destination,
    runner: &Runner,
    run: &Run,
    reviewed: &Reviewed<'_>,
    with_jobs: bool,
) -> Result<()> {
    let result = reviewed.result;
    if with_jobs && !run.can_keep_hours() {
        return Err(Error::new("this run has too many hours, pools and tenants to list its jobs")
            .help("shorten `run.horizon`, or do without the jobs"));
    }
    let mut folder = Folder::open(destination, reviewed)?;
    let body = fill(&mut folder, runner, run, reviewed, with_jobs)?;
    folder.finish(&heading(run, result), &body)
}

/// The page that [`write_run`] writes, with no files beside it.
pub(crate) fn run_page(runner: &Runner, run: &Run, result: &RunResult) -> Result<String> {
    let body = fill(&mut Folder::default(), runner, run, &Reviewed { result, actual: None }, false)?;
    Ok(page::whole(&heading(run, result), &body, &[]).into_string())
}

fn heading<'a>(run: &'a Run, result: &RunResult) -> Heading<'a> {
    Heading { kind: "Break-even report", title: run.scenario.name(), about: about(result) }
}

/// Gives `folder` the tables and charts, and returns the page's body.
fn fill(
    folder: &mut Folder<'_>,
    runner: &Runner,
    run: &Run,
    reviewed: &Reviewed<'_>,
    with_jobs: bool,
) -> Result<Markup> {
    let (result, replication) = (reviewed.result, run.typical_replication());
    let report = Report::of(run, result, replication);
    let samples = run.samples();
    folder.csv("replications.csv", |sheet| tables::replications(sheet, &samples, run.ledgers.len()))?;
    folder.csv("price_list.csv", |sheet| tables::price_list(sheet, result))?;
    folder.csv("profit_and_loss.csv", |sheet| tables::months(sheet, result))?;
    if !result.customers.is_empty() {
        folder.csv("customers.csv", |sheet| tables::customers(sheet, result))?;
    }
    folder.label_assumptions([result])?;
    let detail = match (run.can_keep_hours(), with_jobs) {
        (false, _) => None,
        (true, false) => Some(runner.detail(run, replication, |_| ())?),
        (true, true) => Some(write_jobs(folder, runner, run, replication)?),
    };
    if let Some(detail) = &detail {
        folder.csv("hours.csv", |sheet| tables::hours(sheet, &report, &detail.hours))?;
        if !detail.traffic.is_empty() {
            folder.csv("traffic.csv", |sheet| served::hours(sheet, &report, &detail.traffic))?;
        }
        if !detail.months.is_empty() {
            folder.csv("availability.csv", |sheet| tables::availability(sheet, &report, &detail.months))?;
        }
    }
    Ok(html! {
        (service::headline(result))
        (served::tiles(&report))
        (page::findings(&findings::all(&report)))
        @if let Some(variance) = reviewed.actual { (invoice::actual::section(variance, report.currency, folder)) }
        (money::price(&report, folder))
        (served::sections(&report, detail.as_ref(), folder))
        (money::cost_and_profit(&report, &samples, folder))
        (deal::over_time(&report, folder))
        (deal::tariffs(&report, folder))
        (capacity::overall(&report, folder))
        @if let Some(detail) = &detail {
            @let week = Week::of(&run.sim_input, detail, detail.snapshot.at_h, TENANTS.len() - 1);
            @if !week.tenants.is_empty() {
                @let note = format!(
                    "Hourly means in run {} of {}, whose break-even is the median. The dashed line marks its busiest moment.",
                    report.typical,
                    report.runs()
                );
                (folder.figure(capacity::week(&report, &week, detail.snapshot.at_h, &note)))
                (folder.figure(slots::chart(&report, &week, &detail.snapshot, "The cards at the busiest moment")))
            }
        } @else {
            p.note { "There are too many hours, pools and tenants to show hour by hour. Shorten the horizon for that." }
        }
        (tenants::section(result, folder))
        (promises::section(&report, folder))
        (page::warnings(&result.warnings))
        (assumptions::origins(&result.inputs))
        (assumptions::of_scenario(&result.scenario, "the whole scenario"))
    })
}

/// The fleet and the window, in a line.
fn about(result: &RunResult) -> String {
    let pools = &result.scenario.pools;
    let nodes = pools.values().map(|pool| f64::from(pool.nodes + pool.spare_nodes));
    let cards = nodes.clone().zip(pools.values()).map(|(nodes, pool)| nodes * f64::from(pool.cards_per_node));
    let kind = match pools.first() {
        Some((_, pool)) if pools.len() == 1 => format!(" ({})", name(&pool.card)),
        _ => format!(" in {} pools", pools.len()),
    };
    format!("{}{kind} on {}, in {}.", counted(cards.sum(), "card"), counted(nodes.sum(), "node"), window(result))
}

/// Such as `60 simulated runs of 28 d from 2027-01-04`.
pub(super) fn window(result: &RunResult) -> String {
    let run = &result.scenario.run;
    let (runs, start) = (counted(run.replications.into(), "simulated run"), run.start.as_deref().unwrap_or_default());
    format!("{runs} of {} from {start}", seconds(run.horizon.value()))
}

fn write_jobs(folder: &mut Folder<'_>, runner: &Runner, run: &Run, replication: u32) -> Result<ReplicationDetail> {
    let mut detail = None;
    let written = folder.csv(JOBS_FILE, |sheet| {
        let mut written = sheet.header(tables::JOB_COLUMNS);
        let simulated = runner.detail(run, replication, |job| {
            if written.is_ok() {
                written = tables::job(sheet, replication + 1, job);
            }
        });
        match detail.insert(simulated) {
            Ok(_) => written,
            Err(_) => Err(std::io::ErrorKind::Other.into()),
        }
    });
    // The simulation's own error says more than that of the file which it left unfinished.
    let detail = detail.transpose()?;
    written.map(|()| detail.expect("the file is written only by simulating"))
}

impl<'a> Report<'a> {
    fn of(run: &'a Run, result: &'a RunResult, replication: u32) -> Self {
        let currency = &result.scenario.business.currency;
        Self { run, result, currency, curve: PriceCurve::of(run, result), typical: replication + 1 }
    }
    fn money(&self, value: f64) -> String {
        money(self.currency, value)
    }

    fn runs(&self) -> u32 {
        self.result.scenario.run.replications
    }

    /// The window's length.
    fn horizon(&self) -> String {
        seconds(self.result.scenario.run.horizon.value())
    }

    /// The clock, this many hours into the window.
    fn time(&self, hours: f64) -> DateTime {
        DateTime::from(self.run.scenario.start)
            .saturating_add(SignedDuration::from_secs((hours * 3600.0).round() as i64))
    }
}
