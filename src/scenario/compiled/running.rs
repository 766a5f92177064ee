//! The jobs that a record shows to be running as it ends.

use serde::Serialize;

use super::pool_options::Builder;
use super::{JobSource, Pattern};
use crate::error::Result;
use crate::scenario::{JobTenant, Profile};
use crate::units::{DAY, Micros, micros};

/// At `time`, the jobs that were drawn for the warm-up end, and the record's own take their place.
#[derive(Serialize)]
pub(crate) struct Handover {
    /// Just before the record's end, so that its jobs do not count as arriving in the window.
    pub(crate) time: Micros,
    pub(crate) jobs: Vec<RunningJob>,
}

#[derive(Serialize)]
pub(crate) struct RunningJob {
    pub(crate) job_class: usize,
    /// At speed 1.
    pub(crate) work_left: Micros,
    /// The place of its customer among its tenant's, if the record names one.
    pub(crate) seat: Option<usize>,
}

impl Builder<'_> {
    /// Nothing, unless the tenant forecasts from a trace, or its drift lists `running` jobs.
    pub(super) fn handover(
        &mut self,
        tenant: &JobTenant,
        source: &JobSource,
        pattern: &Pattern,
    ) -> Result<Option<Handover>> {
        let Some(drift) = pattern.drift.as_ref().filter(|_| !self.input.is_later_window) else { return Ok(None) };
        let mut jobs = Vec::new();
        match (&tenant.drift, source) {
            (None, JobSource::Trace(replay)) => {
                let end = replay.blocks.as_ref().map_or(0, |blocks| blocks.whole_span().end) - replay.offset;
                jobs.extend(replay.trace.rows.iter().filter_map(|row| {
                    Some(RunningJob {
                        work_left: row.left_at(end)?,
                        job_class: replay.job_class(row),
                        seat: replay.seat(row),
                    })
                }));
            }
            (written, _) => {
                let Some(kinds) = written.as_ref().and_then(|drift| drift.table()?.running.as_ref()) else {
                    return Ok(None);
                };
                for (index, kind) in kinds.iter().enumerate() {
                    let key = self.entry.key().and("drift").and("running").and(&index.to_string());
                    let profile = Profile::or_default(kind.profile.as_ref().or(tenant.profile.as_ref()), tenant.need);
                    let job_class =
                        self.job_class(&(profile, tenant.need), kind.count).map_err(|error| error.at(key))?;
                    let left_s =
                        |job: u32| kind.left.distribution.quantile((f64::from(job) + 0.5) / f64::from(kind.jobs));
                    jobs.extend((0..kind.jobs).map(|job| RunningJob {
                        job_class,
                        work_left: micros(left_s(job)),
                        seat: None,
                    }));
                }
            }
        }
        Ok(Some(Handover { time: drift.first_day * DAY - 1, jobs }))
    }
}
