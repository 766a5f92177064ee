//! Jobs that had not ended when a record did.

use std::sync::Arc;

use super::{JobRow, JobTrace};
use crate::text::grouped;
use crate::units::Micros;

pub(super) const NOT_ENDED: &str = "had not ended";
const COUNTED_SO_FAR: &str = "of the jobs had not ended, and count for the time that they had run";
/// With fewer longer jobs to go by, a job is taken to be halfway through.
const ENOUGH_LONGER_JOBS: usize = 5;

impl JobRow {
    /// When it began or, if the record does not say, when it was submitted.
    pub(crate) fn begins(&self) -> Micros {
        self.start.unwrap_or(self.submit)
    }

    /// The time that it still had to run at `time`, if it had been submitted by then and had not ended.
    pub(crate) fn left_at(&self, time: Micros) -> Option<Micros> {
        let left = self.duration.min(self.time_limit.unwrap_or(Micros::MAX)) - (time - self.begins()).max(0);
        (self.submit < time && left > 0).then_some(left)
    }
}

pub(super) fn note(rows: &[JobRow]) -> Option<String> {
    let count = rows.iter().filter(|row| row.is_unfinished).count();
    (count > 0).then(|| format!("{} {COUNTED_SO_FAR}", grouped(count as f64)))
}

impl JobTrace {
    /// The trace with each job that had not ended given the length that it can be expected to reach: the mean of the
    /// jobs that ran longer than it has so far, within its time limit.
    pub(crate) fn completed(self: &Arc<Self>) -> Arc<Self> {
        if self.without_end.is_empty() && !self.rows.iter().any(|row| row.is_unfinished) {
            return Arc::clone(self);
        }
        let mut trace = Self::clone(self);
        trace.rows.append(&mut trace.without_end);
        trace.rows.sort_by_key(|row| row.submit);
        let mut longest_first: Vec<Micros> =
            self.rows.iter().filter(|row| !row.is_unfinished).map(|row| row.duration).collect();
        longest_first.sort_unstable_by(|a, b| b.cmp(a));
        let running_sum = |sum: &mut f64, &duration: &Micros| Some(std::mem::replace(sum, *sum + duration as f64));
        let sums: Vec<f64> = longest_first.iter().chain(&[0]).scan(0.0, running_sum).collect();
        let mut count = 0;
        for row in trace.rows.iter_mut().filter(|row| row.is_unfinished) {
            let longer = longest_first.partition_point(|&duration| duration > row.duration);
            let expected =
                if longer < ENOUGH_LONGER_JOBS { 2 * row.duration } else { (sums[longer] / longer as f64) as Micros };
            row.duration = expected.min(row.time_limit.unwrap_or(Micros::MAX)).max(row.duration);
            row.is_unfinished = false;
            count += 1;
        }
        for (_, rows) in trace.set_aside.iter_mut().filter(|(reason, _)| reason == NOT_ENDED) {
            *rows -= self.without_end.len() as u64;
        }
        trace.set_aside.retain(|&(_, rows)| rows > 0);
        trace.notes.retain(|note| !note.ends_with(COUNTED_SO_FAR));
        let count = grouped(count.into());
        trace.notes.push(format!(
            "{count} of the jobs had not ended, and are taken to last as long as others that ran so far"
        ));
        Arc::new(trace)
    }

    /// The trace as an export at `end` would have shown it. Nothing, if no job came before then.
    pub(crate) fn until(&self, end: Micros) -> Option<Self> {
        let as_seen = |row: &JobRow| {
            let so_far = (end - row.begins()).max(0);
            let is_unfinished = row.is_unfinished || so_far < row.duration;
            JobRow {
                duration: row.duration.min(so_far),
                start: row.start.map(|start| start.min(end)),
                is_unfinished,
                ..*row
            }
        };
        let rows: Vec<JobRow> = self.rows.iter().take_while(|row| row.submit < end).map(as_seen).collect();
        (!rows.is_empty()).then(|| Self { rows, without_end: Vec::new(), ..self.clone() })
    }
}
