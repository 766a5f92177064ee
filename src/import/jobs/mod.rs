//! Job traces: when each job arrived, how long it ran, on how many cards, and for whom.

pub(super) mod resources;
pub(super) mod roles;
mod rules;
mod unfinished;

use std::sync::Arc;

use jiff::civil::Date;

use resources::Cards;
pub(super) use roles::{COUNT, JOBS, RESOURCES, SUBMIT};
pub(super) use rules::{JobRules, NEVER_STARTED, PlainJobRules, STEP, is_step};

use super::clock::{Clock, UNIX_TIMES};
use super::names::Names;
use super::role::Role;
use super::row::{Row, is_one_of};
use super::source::Source;
use super::table::{self, ImportedTable, RowOutcome};
use super::{CellFault, Reading};
use crate::error::{Error, Result};
use crate::files::FileBytes;
use crate::text::{grouped, listed};
use crate::units::{DAY, HOUR, Micros};
use roles::{CARD_SHARE, CUSTOMER, DURATION, END, PROFILE, START, TIME_LIMIT};

const NO_LIMIT: [&str; 6] = ["unlimited", "infinite", "inf", "forever", "partition_limit", "invalid"];
/// So many show whether durations are in the unit that they are read in.
const TIMED_ROWS: usize = 200;
/// The customer of a row that names none.
const NOBODY: &str = "(none)";

/// The jobs of one file. Every data row is in `rows` or counted in `set_aside`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct JobTrace {
    /// At least one, by rising `submit`; ties keep the file's order.
    pub(crate) rows: Vec<JobRow>,
    /// Of the rows that are set aside, those with a start and no end. Each has run until the record's last moment.
    without_end: Vec<JobRow>,
    /// The day of the earliest of `rows`, if the file gives dates or Unix times.
    pub(crate) origin: Option<Date>,
    /// Of the file's bytes, in hex.
    pub(crate) sha256: String,
    /// The file's bytes, if it was a pipe and so cannot be read again.
    pub(crate) piped_bytes: Option<Arc<[u8]>>,
    /// (reason, rows). A reason completes "3 rows …".
    pub(crate) set_aside: Vec<(String, u64)>,
    /// What the user should be warned of about the rows kept, each a sentence without its full stop.
    pub(crate) notes: Vec<String>,
    /// Whether the file gives counts of cards. Without them, every count is 1.
    pub(crate) has_counts: bool,
    /// Sorted. Empty if the file has no such column.
    pub(crate) customers: Vec<String>,
    /// Sorted, and as written: `whole`, `a100` or `a100_3g.20gb`.
    pub(crate) profiles: Vec<String>,
}

/// One recorded job.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct JobRow {
    /// From the midnight of the trace's `origin`, or else the file's own number, which may be negative.
    pub(crate) submit: Micros,
    /// On the same clock.
    pub(crate) start: Option<Micros>,
    /// Zero or more.
    pub(crate) duration: Micros,
    /// At least 1.
    pub(crate) count: u32,
    /// Above zero.
    pub(crate) time_limit: Option<Micros>,
    /// An index into the trace's `customers`, or 0 if there are none.
    pub(crate) customer: u32,
    /// An index into the trace's `profiles`.
    pub(crate) profile: Option<u16>,
    /// Whether it was still running when the record ended, so that `duration` is only its time so far.
    pub(crate) is_unfinished: bool,
}

impl JobTrace {
    /// The rows from the day on which the record began. An export lists the jobs that were still there when it began,
    /// however long before they came. None of those can have ended by then.
    pub(crate) fn since_opening(&self) -> &[JobRow] {
        let first_end = self.rows.iter().map(|row| row.start.map(|start| start + row.duration)).min().flatten();
        let earlier =
            first_end.map_or(0, |end| self.rows.partition_point(|row| row.submit < end.div_euclid(DAY) * DAY));
        &self.rows[if earlier * 2 < self.rows.len() { earlier } else { 0 }..]
    }
}

/// Reads a job trace.
pub(crate) fn read_jobs(file: FileBytes, reading: &Reading) -> Result<JobTrace> {
    jobs_in(&Source::open(file)?, reading)
}

pub(super) fn jobs_in(source: &Source, reading: &Reading) -> Result<JobTrace> {
    table::open(source, &JOBS, reading, |table| {
        let mut jobs = JobReader::default();
        let mut rules = table.format.job_rules();
        let set_aside = table.each_row(rules.what_a_job_needs(), |row| jobs.add(row, rules.as_mut()))?;
        if jobs.implausibly_short_rows * 10 > jobs.timed_rows * 9 {
            let duration = table.heading(&DURATION);
            let start = table.heading(&START);
            let end = table.heading(&END);
            return Err(Error::new(format!("`{duration}` is far shorter than the time from `{start}` to `{end}`"))
                .help("bare numbers are seconds; give their unit, as in `duration (h)` or in `read.columns`, or remove the column"));
        }
        let notes = jobs.notes(table, rules.as_ref());
        let JobReader { mut rows, mut without_end, clock, customers, profiles, .. } = jobs;
        let last_moment =
            rows.iter().map(|row| row.begins() + row.duration).chain(without_end.iter().map(JobRow::begins)).max();
        without_end.iter_mut().for_each(|row| row.duration = last_moment.unwrap_or(0) - row.begins());
        rows.sort_by_key(|row| row.submit);
        clock.refuse_serial_dates(table, arrival_in(table), rows.iter().map(|row| row.submit))?;
        let (origin, midnight) = clock.origin().unzip();
        let ((customers, customer_places), (profiles, profile_places)) = (customers.sorted(), profiles.sorted());
        for row in rows.iter_mut().chain(&mut without_end) {
            row.submit -= midnight.unwrap_or(0);
            row.start = row.start.map(|start| start - midnight.unwrap_or(0));
            row.customer = customer_places.get(row.customer as usize).map_or(0, |&place| place as u32);
            row.profile = row.profile.map(|profile| profile_places[usize::from(profile)] as u16);
        }
        let sha256 = source.sha256.clone();
        let has_counts = table.has(&COUNT) || table.has(&RESOURCES);
        let piped_bytes = source.piped_bytes.clone();
        Ok(JobTrace {
            rows,
            without_end,
            origin,
            sha256,
            piped_bytes,
            set_aside,
            notes,
            has_counts,
            customers,
            profiles,
        })
    })
}

fn arrival_in(table: &ImportedTable) -> &'static Role {
    if table.has(&SUBMIT) { &SUBMIT } else { &START }
}

#[derive(Default)]
struct JobReader {
    rows: Vec<JobRow>,
    without_end: Vec<JobRow>,
    clock: Clock,
    customers: Names,
    profiles: Names,
    unreadable_starts: usize,
    partial_cards: usize,
    /// The first rows that have a start, an end and a duration.
    timed_rows: usize,
    /// The timed rows whose duration is far shorter than the time from their start to their end.
    implausibly_short_rows: usize,
}

impl JobReader {
    fn add(&mut self, row: &Row<'_>, rules: &mut dyn JobRules) -> Result<RowOutcome> {
        let table = row.table;
        let arrival = arrival_in(row.table);
        if [arrival, &DURATION, &COUNT, &END].iter().all(|role| row.cell(role).is_empty()) {
            return Ok(RowOutcome::SetAside("held no job"));
        } else if let Some(reason) = rules.reason_to_skip(row) {
            return Ok(RowOutcome::SetAside(reason));
        }
        let relies_on_start = rules.trusts_start() || !table.has(&DURATION) || !table.has(&SUBMIT);
        if relies_on_start && table.has(&START) && row.value(&START).is_none() {
            return Ok(RowOutcome::SetAside(NEVER_STARTED));
        }
        let (submit, utc_offset) = self.clock.read(row, arrival)?;
        // Databases write a time that never came as zero.
        let is_real = |time: &Micros| *time != 0 || !UNIX_TIMES.contains(&submit);
        let mut instant = |role| {
            Ok(row.optional(role, |row, role| self.clock.read(row, role))?.map(|(time, _)| time).filter(is_real))
        };
        // An hour allows for the clocks going back.
        let is_too_early = |start: Micros| start < submit - HOUR && !rules.trusts_start();
        let too_early = CellFault { cause: "is before the job was submitted", remedy: "give both columns in one unit" };
        let start = instant(&START).and_then(|start| match start {
            Some(start) if is_too_early(start) => Err(row.refuse(&START, too_early)),
            start => Ok(start),
        });
        let (start, is_start_unreadable) = match start {
            Err(_) if !relies_on_start => (None, true),
            start => (start?, false),
        };
        let duration = match start {
            _ if rules.gives_duration(row) => row.optional(&DURATION, Row::duration)?,
            Some(start) => instant(&END)?.map(|end| end - start),
            None => return Ok(RowOutcome::SetAside(NEVER_STARTED)),
        };
        if let Some((start, duration)) =
            start.zip(duration).filter(|_| table.has(&DURATION) && self.timed_rows < TIMED_ROWS)
        {
            // The end plays no other part, so one that cannot be read is passed over.
            let span = instant(&END).ok().flatten().map(|end| end - start).filter(|&span| span > HOUR / 60);
            self.timed_rows += usize::from(span.is_some());
            self.implausibly_short_rows += usize::from(span.is_some_and(|span| duration < span / 50));
        }
        let (count, card_type) = match resources::cards(row.value(&RESOURCES).unwrap_or("")) {
            _ if table.has(&COUNT) => (row.optional(&COUNT, |row, role| row.whole(role, u32::MAX))?, None),
            _ if !table.has(&RESOURCES) => (Some(1), None),
            Ok(Cards::Alike(count, card_type)) => (Some(count), card_type),
            Ok(Cards::Mixed) => return Ok(RowOutcome::SetAside("held slices of several sizes")),
            Err(fault) => return Err(row.refuse(&RESOURCES, fault)),
        };
        let time_limit = time_limit(row)?;
        let (duration, count) = match (duration, count) {
            (_, Some(0)) => return Ok(RowOutcome::SetAside("asked for no card")),
            (_, None) => return Ok(RowOutcome::SetAside("had no count")),
            (None, _) if table.has(&DURATION) => return Ok(RowOutcome::SetAside("had no duration")),
            (Some(..0), _) => return Ok(RowOutcome::SetAside("ended before they started")),
            (duration, Some(count)) => (duration, count),
        };
        let begins = start.unwrap_or(submit);
        if duration.is_some_and(|duration| rules.merge_if_repeated(row, begins, duration, &mut self.rows)) {
            return Ok(RowOutcome::SetAside("repeated an earlier row"));
        }
        let name =
            table.has(&CUSTOMER).then(|| row.cell(&CUSTOMER)).map(|name| if name.is_empty() { NOBODY } else { name });
        let customer = name.map_or(0, |name| self.customers.place_of(name) as u32);
        let profile = row.value(&PROFILE).or(card_type).map(|name| u16::try_from(self.profiles.place_of(name)));
        let too_many = CellFault {
            cause: "is past the limit of 65,536 different profiles",
            remedy: "check that the column holds profiles",
        };
        let profile = profile.transpose().map_err(|_| row.refuse(&PROFILE, too_many))?;
        let is_unfinished = duration.is_none() || rules.is_unfinished(row);
        let job = JobRow {
            submit,
            start,
            duration: duration.unwrap_or(0),
            count,
            time_limit,
            customer,
            profile,
            is_unfinished,
        };
        if duration.is_none() {
            self.without_end.push(job);
            return Ok(RowOutcome::SetAside(unfinished::NOT_ENDED));
        }
        self.unreadable_starts += usize::from(is_start_unreadable);
        self.partial_cards += usize::from(row.value(&CARD_SHARE).is_some_and(|milli| !milli.starts_with("1000")));
        self.clock.keep(submit, utc_offset);
        self.rows.push(job);
        Ok(RowOutcome::Used)
    }

    fn notes(&self, table: &ImportedTable, rules: &dyn JobRules) -> Vec<String> {
        let mut notes = table.notes();
        if !table.has(&SUBMIT) {
            notes.push("there is no `submit` column, so each job arrives when it started".to_owned());
        }
        notes.extend(rules.notes(table).into_iter().chain(unfinished::note(&self.rows)));
        notes.extend(
            self.customers.look_alikes().map(|names| format!("{} count as different customers", listed(names))),
        );
        for (jobs, what) in [
            (self.unreadable_starts, "have a start time that cannot be read on the clock of `submit`"),
            (self.partial_cards, "asked for part of a card, and count as asking for all of it"),
        ] {
            notes.extend((jobs > 0).then(|| format!("{} of the jobs {what}", grouped(jobs as f64))));
        }
        notes
    }
}

/// As in Slurm, a limit of zero is no limit.
fn time_limit(row: &Row) -> Result<Option<Micros>> {
    match row.value(&TIME_LIMIT) {
        Some(cell) if !is_one_of(cell, &NO_LIMIT) => Ok(Some(row.duration(&TIME_LIMIT)?).filter(|&limit| limit > 0)),
        _ => Ok(None),
    }
}
