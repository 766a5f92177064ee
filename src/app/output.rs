//! The output of any command, in each form that a front may want: JSON, a screen, a page, or a directory of files.

use std::io::{self, Write};
use std::sync::Arc;

use serde::Serialize;

use super::destination::Destination;
use crate::analysis::bill::Variance;
use crate::analysis::{Run, RunResult, Runner, Warning, buy};
use crate::engine::sim::ReplicationDetail;
use crate::error::{Error, Result};
use crate::report::{JobLog, Report, Reportable, RunReport, TokenReport, TypicalRun};

#[derive(Clone)]
pub(super) struct Output(Arc<dyn AnyResult>);

/// A result of any type.
pub(super) trait AnyResult: std::any::Any + Send + Sync {
    fn write_json(&self, out: &mut dyn Write) -> io::Result<()>;

    fn report(&self) -> Report<'_>;

    /// The answer as a run, whose full report needs one replication to be simulated again.
    fn as_run(&self) -> Option<&RunOutput> {
        None
    }
}

impl Output {
    pub(super) fn new(answer: impl AnyResult) -> Self {
        Self(Arc::new(answer))
    }

    /// What `--json` prints.
    pub(super) fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        self.0.write_json(out)
    }

    /// What the terminal shows.
    pub(super) fn text(&self) -> String {
        let report = self.0.report();
        if self.0.as_run().is_some_and(|run| run.has_details) { report.detailed_text() } else { report.text() }
    }

    pub(super) fn warnings(&self) -> Vec<Warning> {
        self.0.report().warnings()
    }

    /// Puts the result, its tables, its charts and its page in the place of the directory's earlier result.
    pub(super) fn save(&self, runner: &Runner, destination: &mut Destination) -> Result<()> {
        destination.add_result(&|out| self.write_json(out))?;
        let files = match self.0.as_run() {
            Some(output) => {
                let typical = output.simulate_typical(runner, output.lists_jobs.then_some(destination))?;
                output.report_with(typical.as_ref()).files_beside(destination.names())
            }
            None => self.0.report().files_beside(destination.names()),
        };
        for (name, content) in files {
            destination.add(&name, |out| out.write_all(&content))?;
        }
        destination.commit()
    }

    /// The tables, the charts and the page, in memory.
    #[cfg(feature = "python")]
    pub(super) fn files(&self, runner: &Runner) -> Result<Vec<(String, Vec<u8>)>> {
        let Some(output) = self.0.as_run() else { return Ok(self.0.report().files()) };
        Ok(output.report_with(output.simulate_typical(runner, None)?.as_ref()).files())
    }

    /// The result, if it is a `T`.
    #[cfg(feature = "python")]
    pub(super) fn result<T: AnyResult>(&self) -> Option<&T> {
        (&*self.0 as &dyn std::any::Any).downcast_ref()
    }
}

impl<T: Serialize + Reportable + Send + Sync + 'static> AnyResult for T {
    fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        write_json(out, self)
    }

    fn report(&self) -> Report<'_> {
        Report::of(self)
    }
}

pub(super) fn write_json(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    out.write_all(b"\n")
}

#[derive(Serialize)]
pub(super) struct RunOutput {
    #[serde(flatten)]
    pub(super) result: RunResult,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) actual: Option<Variance>,
    #[serde(skip)]
    pub(super) run: Run,
    #[serde(skip)]
    pub(super) lists_jobs: bool,
    #[serde(skip)]
    pub(super) has_details: bool,
}

/// The number of a replication, from 1, and its hours.
type Typical = (u32, ReplicationDetail);

impl RunOutput {
    /// Simulates the typical replication again, unless it has too many hours to keep. Its jobs are listed in `job_log`.
    fn simulate_typical(&self, runner: &Runner, job_log: Option<&mut Destination>) -> Result<Option<Typical>> {
        if !self.run.can_keep_hours() {
            let too_long = Error::new("this run has too many hours, pools and tenants to list its jobs")
                .over_limit("shorten `run.horizon`, or do without the jobs");
            return job_log.map_or(Ok(None), |_| Err(too_long));
        }
        let replication = self.run.typical_replication();
        let number = replication + 1;
        let Some(destination) = job_log else {
            return Ok(Some((number, runner.detail(&self.run, replication, &mut |_| ())?)));
        };
        let mut detail = None;
        destination.add(JobLog::FILE, |out| {
            let mut log = JobLog::new(out, number);
            detail = Some(runner.detail(&self.run, replication, &mut |job| log.add(job)));
            log.finish()
        })?;
        Ok(detail.transpose()?.map(|detail| (number, detail)))
    }

    fn report_with<'a>(&'a self, typical: Option<&'a Typical>) -> Report<'a> {
        let typical = typical.map(|(number, detail)| TypicalRun { run: &self.run, number: *number, detail });
        Report::of(RunReport { result: &self.result, actual: self.actual.as_ref(), run: Some(&self.run), typical })
    }
}

impl AnyResult for RunOutput {
    fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        write_json(out, self)
    }

    fn report(&self) -> Report<'_> {
        self.report_with(None)
    }

    fn as_run(&self) -> Option<&RunOutput> {
        Some(self)
    }
}

pub(super) struct TokenOutput {
    pub(super) verdict: buy::Verdict,
    pub(super) has_details: bool,
}

impl AnyResult for TokenOutput {
    fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        write_json(out, &self.verdict)
    }

    fn report(&self) -> Report<'_> {
        Report::of(TokenReport { verdict: &self.verdict, has_details: self.has_details })
    }
}
