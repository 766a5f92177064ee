//! Warnings about traces: the rows that are not played, and what is played otherwise than it was written.

use crate::analysis::{Warning, WarningKind};
use crate::import::{JobRow, JobTrace};
use crate::scenario::compiled::{Blocks, JobSource, Jobs, Overruled, Replay, Service, SimInput, Work};
use crate::scenario::{JobTenant, Scenario, TenantKind};
use crate::text::{grouped, listed};
use crate::units::{DAY, FOREVER};

/// With fewer to draw from, the replications differ much less than real months would.
const ENOUGH_DAYS: usize = 14;
const ENOUGH_WEEKS: usize = 6;
/// After a longer gap between a record and the window, drift makes up most of a range.
const FRESH_DAYS: i64 = 28;

pub(super) fn old_records(sim_input: &SimInput) -> Option<Warning> {
    let gaps =
        sim_input.tenants.iter().filter_map(|tenant| Some((&tenant.name, -tenant.pattern.drift.as_ref()?.first_day)));
    let (names, gaps): (Vec<&String>, Vec<i64>) = gaps.filter(|&(_, days)| days > FRESH_DAYS).unzip();
    let message = format!(
        "The window opens {} days after the record of {} ends. Demand drifts all that while, which widens the ranges. Use a newer record, or an earlier `run.start`.",
        grouped(gaps.into_iter().max()? as f64),
        listed(names)
    );
    Some(Warning::new(WarningKind::OldRecord, message))
}

pub(super) fn of_job_traces(scenario: &Scenario, sim_input: &SimInput, warnings: &mut Vec<Warning>) {
    for (tenant, entry) in sim_input.tenants.iter().zip(scenario.tenants()) {
        let (Work::Jobs(Jobs { source: JobSource::Trace(replay), .. }), TenantKind::Jobs(written)) =
            (&tenant.work, entry.kind)
        else {
            continue;
        };
        let path = written.trace.as_deref().unwrap_or_default();
        warnings.extend(set_aside(path, &replay.trace.set_aside).chain(Warning::of_reading(path, &replay.trace.notes)));
        match &replay.blocks {
            Some(blocks) => of_blocks(path, replay, blocks, warnings),
            None => of_span(path, replay, sim_input, warnings),
        }
        of_names(path, replay, written, warnings);
    }
}

impl Warning {
    /// What the reader found doubtful in the table at `path`.
    pub(crate) fn of_reading(path: &str, notes: &[String]) -> impl Iterator<Item = Self> {
        notes.iter().map(move |note| Self::new(WarningKind::TraceNote, format!("In {path}: {note}.")))
    }

    /// Where two tenants take the same rows of one file, as a sample of each shows.
    pub(crate) fn of_shared_rows(sim_input: &SimInput) -> Option<Self> {
        let replays = sim_input.tenants.iter().filter_map(|tenant| match &tenant.work {
            Work::Jobs(Jobs { source: JobSource::Trace(replay), .. }) => Some((&tenant.name, &*replay.trace)),
            _ => None,
        });
        let replays: Vec<_> = replays.collect();
        let shares = |a: &JobTrace, b: &JobTrace| {
            let shift = a.origin.zip(b.origin).map_or(0, |(a, b)| a.duration_since(b).as_hours() / 24 * DAY);
            let is_in_b = |row: &JobRow| {
                let later = &b.rows[b.rows.partition_point(|other| other.submit < row.submit + shift)..];
                let mut twins = later.iter().take_while(|other| other.submit == row.submit + shift);
                let job = |trace: &JobTrace, row: &JobRow| {
                    (
                        row.duration,
                        row.count,
                        row.profile.map(|at| trace.profiles[usize::from(at)].clone()),
                        trace.customers.get(row.customer as usize).cloned(),
                    )
                };
                twins.any(|twin| job(b, twin) == job(a, row))
            };
            let sample = || a.rows.iter().step_by(a.rows.len().div_ceil(100));
            a.sha256 == b.sha256 && sample().filter(|row| is_in_b(row)).count() * 2 > sample().count()
        };
        let pairs = replays.iter().flat_map(|a| replays.iter().map(move |b| (a, b)));
        let (a, b) = pairs.filter(|(a, b)| a.0 != b.0).find(|(a, b)| shares(a.1, b.1))?;
        let message = format!(
            "{} take the same rows of one file, so those jobs count twice. If that is not meant, part them with `read.only` and `read.except`.",
            listed([a.0, b.0])
        );
        Some(Self::new(WarningKind::RowsShared, message))
    }
}

pub(super) fn of_traffic(scenario: &Scenario, sim_input: &SimInput, warnings: &mut Vec<Warning>) {
    for tenant in &sim_input.tenants {
        let Work::Service(Service { record: Some(record), .. }) = &tenant.work else { continue };
        let path = scenario.file.inference[&tenant.name].trace.as_deref().unwrap_or_default();
        let trace = &scenario.traffic[&tenant.name];
        warnings.extend(set_aside(path, &trace.set_aside).chain(Warning::of_reading(path, &trace.notes)));
        warnings.extend(record.blocks.as_ref().and_then(|blocks| too_few(path, blocks)));
    }
}

pub(super) fn of_outage_traces(scenario: &Scenario) -> impl Iterator<Item = Warning> {
    let failures = scenario.file.pools.values().filter_map(|pool| pool.failures.as_ref());
    let traces = failures.filter_map(|failures| failures.trace.as_ref().zip(scenario.outage_trace(failures)));
    traces.flat_map(|(path, trace)| set_aside(path, &trace.set_aside).chain(Warning::of_reading(path, &trace.notes)))
}

fn set_aside(path: &str, reasons: &[(String, u64)]) -> impl Iterator<Item = Warning> {
    reasons.iter().map(move |(reason, count)| {
        Warning::new(WarningKind::RowsSetAside, format!("Not replayed from {path}: {}.", rows_that(*count, reason)))
    })
}

fn rows_that(count: u64, reason: &str) -> String {
    match count {
        1 => format!("1 row {}", reason.replace("were steps", "was a step")),
        _ => format!("{} rows {reason}", grouped(count as f64)),
    }
}

fn of_span(path: &str, replay: &Replay, sim_input: &SimInput, warnings: &mut Vec<Warning>) {
    let all = replay.trace.rows.len();
    let outside = all - replay.rows(-sim_input.warmup..sim_input.horizon).len();
    if replay.rows(0..sim_input.horizon).is_empty() && replay.trace.rows[0].submit + replay.offset < 0 {
        let message = format!(
            "No job in {path} arrives in the window. Check `run.start`, or set `resample` to draw the window from them."
        );
        warnings.push(Warning::new(WarningKind::RowsOutsideRun, message));
    } else if outside > 0 {
        let outside = grouped(outside as f64);
        let all = grouped(all as f64);
        let message = format!(
            "{outside} of the {all} jobs in {path} fall outside the run. Check `run.start` and `run.horizon`; plain numbers are seconds from the window's opening."
        );
        warnings.push(Warning::new(WarningKind::RowsOutsideRun, message));
    }
    let end = replay.rows(0..sim_input.horizon).iter().map(|row| row.submit + replay.offset + row.duration).max();
    if let Some(end) = end.filter(|&end| outside == 0 && end < sim_input.horizon / 10 * 9) {
        let message = format!(
            "The jobs in {path} cover only {:.0}% of the window, and the idle rest raises the price. Shorten `run.horizon`, or set `resample`.",
            end as f64 / sim_input.horizon as f64 * 100.0
        );
        warnings.push(Warning::new(WarningKind::TraceEndsEarly, message));
    }
}

/// Such as `3 whole days`.
fn counted(blocks: &Blocks) -> String {
    let noun = if blocks.length == DAY { "day" } else { "week" };
    format!("{} whole {noun}{}", grouped(blocks.count as f64), if blocks.count == 1 { "" } else { "s" })
}

fn too_few(path: &str, blocks: &Blocks) -> Option<Warning> {
    let count = counted(blocks);
    let enough = if blocks.length == DAY { ENOUGH_DAYS } else { ENOUGH_WEEKS };
    let mixed = if blocks.mixes_days { " Weekdays and weekends stand in for each other." } else { "" };
    let effect = match blocks.are_forecast() {
        true => "its drift is mostly assumed, and the ranges are wide",
        false => "the range between runs understates the risk",
    };
    let message = format!("With only {count} of {path} to draw from, {effect}.{mixed} Use {enough} or more.");
    (blocks.count < enough).then(|| Warning::new(WarningKind::FewBlocks, message))
}

fn of_blocks(path: &str, replay: &Replay, blocks: &Blocks, warnings: &mut Vec<Warning>) {
    let count = counted(blocks);
    let outside = replay.rows(-FOREVER..FOREVER).len() - replay.rows(blocks.whole_span()).len();
    if outside > 0 {
        let reason = format!("fell outside its last {count}");
        warnings.extend(set_aside(path, &[(reason, outside as u64)]));
    }
    warnings.extend(too_few(path, blocks));
    let empty = (0..blocks.count as i64).filter(|&block| replay.rows(blocks.span(block)).is_empty()).count();
    if empty * 2 > blocks.count {
        let message = format!(
            "Of the {count} of {path}, {} have no job, and are drawn as often as any. Check for a stray date or a gap in the record.",
            grouped(empty as f64)
        );
        warnings.push(Warning::new(WarningKind::EmptyBlocks, message));
    }
}

fn of_names(path: &str, replay: &Replay, written: &JobTenant, warnings: &mut Vec<Warning>) {
    if let Some(overruled) = replay.overruled {
        let effect = match overruled {
            Overruled::Tenant => "gets the tenant's own. Remove its `profile` or `need` to use them",
            Overruled::Slicing => "takes whole cards, since no pool that it may use is sliced. Set a pool's `slicing`",
            Overruled::Menu => {
                "takes whole cards, since its pools do not sell all of those. Check their `slicing` and `profiles`"
            }
        };
        let message = format!("The rows of {path} name {}, but each job {effect}.", listed(&replay.trace.profiles));
        warnings.push(Warning::new(WarningKind::TraceProfilesUnused, message));
    }
    let named = grouped(replay.trace.customers.len() as f64);
    match &replay.clientele {
        Some(clientele) if clientele.merged > 0 => {
            let merged = grouped(clientele.merged as f64);
            let message = format!("The smallest {merged} of the {named} customers in {path} are billed as one.");
            warnings.push(Warning::new(WarningKind::CustomersMerged, message));
        }
        None if !replay.trace.customers.is_empty() => {
            let message = format!(
                "The rows of {path} name {named} customers, but are dealt at random among {}. Remove `customers` to use the names.",
                written.customers
            );
            warnings.push(Warning::new(WarningKind::TraceCustomersUnused, message));
        }
        _ => {}
    }
}
