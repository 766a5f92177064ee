//! Job traces: when each job arrived, how long it ran, and on how many cards.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::civil::Date;
use sha2::{Digest, Sha256};

use super::clock::Clock;
use super::header::{Kind, Role};
use super::table::{self, Row, is_one_of};
use crate::error::{Error, Result};
use crate::units::Micros;

const SUBMIT: Role = Role {
    name: "submit",
    aliases: &[
        "submission",
        "submissiontime",
        "submittime",
        "submitdate",
        "submitted",
        "submittedat",
        "submittedtime",
        "arrival",
        "arrivaltime",
        "arrived",
        "arrivedat",
    ],
    kind: Kind::Time,
    required: true,
};
const DURATION: Role = Role {
    name: "duration",
    aliases: &["elapsed", "elapsedtime", "elapsedraw", "runtime", "jobduration"],
    kind: Kind::Time,
    required: true,
};
const COUNT: Role = Role {
    name: "count",
    aliases: &[
        "gpu",
        "gpus",
        "numgpu",
        "numgpus",
        "ngpu",
        "ngpus",
        "gpunum",
        "gpucount",
        "numberofgpus",
        "reqgpus",
        "allocgpus",
        "gpusrequested",
        "requestedgpus",
        "cards",
        "numcards",
        "cardcount",
    ],
    kind: Kind::Whole,
    required: false,
};
const TIME_LIMIT: Role =
    Role { name: "time_limit", aliases: &["walltimelimit", "requestedtime"], kind: Kind::Time, required: false };

const NO_LIMIT: [&str; 5] = ["unlimited", "infinite", "inf", "forever", "partition_limit"];

/// The jobs of one file. Every data row is in `rows` or counted in `set_aside`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct JobTrace {
    /// At least one, by rising `submit`; ties keep the file's order.
    pub(crate) rows: Vec<JobRow>,
    /// The day of the earliest of `rows`, if the file gives dates rather than numbers.
    pub(crate) origin: Option<Date>,
    /// Of the file's bytes, in hex.
    pub(crate) sha256: String,
    /// (reason, rows). A reason completes "3 rows …".
    pub(crate) set_aside: Vec<(String, u64)>,
    /// Whether the file has a count column. Without one, every count is 1.
    pub(crate) has_counts: bool,
}

/// One recorded job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct JobRow {
    /// From the midnight of the trace's `origin`, or else the file's own number, which may be negative.
    pub(crate) submit: Micros,
    /// Zero or more.
    pub(crate) duration: Micros,
    /// At least 1.
    pub(crate) count: u32,
    /// Above zero.
    pub(crate) time_limit: Option<Micros>,
}

/// Reads a job trace.
pub(crate) fn read_jobs(path: &Path) -> Result<JobTrace> {
    table::open(path, &[&SUBMIT, &DURATION, &COUNT, &TIME_LIMIT], |table, bytes| {
        let has_counts = table.has(&COUNT);
        let (mut rows, mut set_aside, mut clock) = (Vec::new(), BTreeMap::new(), Clock::default());
        table.each_row(|row| {
            if [&SUBMIT, &DURATION, &COUNT].iter().all(|role| row.cell(role).is_empty()) {
                *set_aside.entry("held no job").or_insert(0) += 1;
                return Ok(());
            }
            let (submit, utc_offset) = clock.read(row, &SUBMIT)?;
            let duration = row.value(&DURATION).map(|_| row.duration(&DURATION)).transpose()?;
            let count = row.value(&COUNT).map(|_| row.whole(&COUNT, u32::MAX)).transpose()?;
            let time_limit = time_limit(row)?;
            let reason = match (duration, if has_counts { count } else { Some(1) }) {
                (_, Some(0)) => "asked for no card",
                (_, None) => "had no count",
                (None, _) => "had no duration",
                (Some(duration), Some(count)) => {
                    clock.keep(submit, utc_offset);
                    rows.push(JobRow { submit, duration, count, time_limit });
                    return Ok(());
                }
            };
            *set_aside.entry(reason).or_insert(0) += 1;
            Ok(())
        })?;
        let set_aside: Vec<(String, u64)> = set_aside.into_iter().map(|(why, rows)| (why.to_owned(), rows)).collect();
        if rows.is_empty() {
            let reasons: Vec<String> = set_aside.iter().map(|(why, rows)| format!("{rows} {why}")).collect();
            return Err(Error::new(format!("no row can be replayed: {}", reasons.join(", ")))
                .help("a job needs a duration and a count of at least 1"));
        }
        rows.sort_by_key(|row| row.submit);
        clock.refuse_serial_dates(table, &SUBMIT, rows.iter().map(|row| row.submit))?;
        let (origin, midnight) = clock.origin().unzip();
        rows.iter_mut().for_each(|row| row.submit -= midnight.unwrap_or(0));
        Ok(JobTrace { rows, origin, sha256: hex::encode(Sha256::digest(bytes)), set_aside, has_counts })
    })
}

/// As in Slurm, a limit of zero is no limit.
fn time_limit(row: &Row) -> Result<Option<Micros>> {
    match row.value(&TIME_LIMIT) {
        Some(cell) if !is_one_of(cell, &NO_LIMIT) => Ok(Some(row.duration(&TIME_LIMIT)?).filter(|&limit| limit > 0)),
        _ => Ok(None),
    }
}
