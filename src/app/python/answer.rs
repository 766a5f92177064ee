//! An output, as Python holds it, and the further things that can be had from it.

use std::path::PathBuf;

use pyo3::prelude::*;

use super::job::{Job, Product};
use super::policies::Functions;
use crate::analysis::{Run, Runner, Severity, StudyResult};
use crate::app::destination::Destination;
use crate::app::output::{Output, RunOutput};
use crate::error::{Error, Result};
use crate::files::FilesRead;
use crate::report::{JobLog, Moment, Report, TypicalRun};
use crate::text::grouped;

#[pyclass(frozen, module = "cardhour._core")]
#[derive(Clone, Default)]
pub(super) struct Answer {
    /// What `--json` prints.
    #[pyo3(get)]
    json: String,
    /// What the terminal shows.
    #[pyo3(get)]
    text: String,
    /// The messages of the warnings that a report sets above its answer.
    #[pyo3(get)]
    alarms: Vec<String>,
    output: Option<Output>,
    output_files: Vec<&'static str>,
    files_read: FilesRead,
    /// Those that a replication needs in order to run again.
    functions: Functions,
}

impl Answer {
    pub(super) fn new(
        output: Output,
        output_files: Vec<&'static str>,
        files_read: FilesRead,
        functions: Functions,
    ) -> Self {
        let mut json = Vec::new();
        output.write_json(&mut json).expect("memory takes all that is written to it");
        let json = String::from_utf8(json).expect("JSON is UTF-8");
        let alarms =
            output.warnings().into_iter().filter(|warning| matches!(warning.severity(), Severity::Alarm { .. }));
        let alarms = alarms.map(|warning| warning.message).collect();
        Self { json, text: output.text(), alarms, output: Some(output), output_files, files_read, functions }
    }

    /// An answer with no screen and no files.
    pub(super) fn bare(json: &serde_json::Value) -> Self {
        Self { json: json.to_string(), ..Self::default() }
    }

    fn spawn(&self, work: impl FnOnce(&Output, &Runner) -> Result<Product> + Send + 'static) -> PyResult<Job> {
        let output = self.output.clone().expect("the package makes no result of a bare answer");
        let functions = self.functions;
        Job::spawn(Some(1), move |runner, caller| work(&output, &runner.with_policies(functions.policies(caller))))
    }
}

#[pymethods]
impl Answer {
    /// Writes what `--out` does.
    fn save(&self, directory: PathBuf) -> PyResult<Job> {
        let output_files = self.output_files.clone();
        let files_read = self.files_read.clone();
        self.spawn(move |output, runner| {
            check_typical_repeats(output, runner)?;
            output.save(runner, &mut Destination::prepare(&directory, &output_files, files_read)?)?;
            Ok(Product::Files(Vec::new()))
        })
    }

    /// The tables, the charts and the page.
    fn files(&self) -> PyResult<Job> {
        self.spawn(|output, runner| {
            check_typical_repeats(output, runner)?;
            output.files(runner).map(Product::Files)
        })
    }

    /// The log of the jobs in the replication with this number, from 1, or else in the typical one.
    fn jobs(&self, number: Option<i64>) -> PyResult<Job> {
        self.spawn(move |output, runner| {
            let run = detailed_run(output)?;
            let last = run.ledgers.len() as i64;
            let number = number.unwrap_or_else(|| i64::from(run.typical_replication()) + 1);
            if !(1..=last).contains(&number) {
                return Err(Error::new(format!("there is no replication {number}")).help(format!("use 1 to {last}")));
            }
            let replication = number as u32 - 1;
            check_repeats(run, replication, runner)?;
            let mut text = Vec::new();
            let mut log = JobLog::new(&mut text, replication + 1);
            runner.detail(run, replication, &mut |job| log.add(job))?;
            log.finish().expect("memory takes all that is written to it");
            Ok(Product::Files(vec![(JobLog::FILE.to_owned(), text)]))
        })
    }

    /// The chart of the first replication's cards, this many hours into the window.
    fn snapshot(&self, hour: i64, title: String) -> PyResult<Job> {
        self.spawn(move |output, runner| {
            let run = detailed_run(output)?;
            let last = run.sim_input.window_hours();
            if !(1..=last).contains(&hour) {
                let remedy = format!("use 1 to {}", grouped(last as f64));
                return Err(Error::new(format!("hour {hour} is outside the window")).help(remedy));
            }
            check_repeats(run, 0, runner)?;
            let detail = runner.detail_with_snapshots(&run.sim_input, hour - 1..hour)?;
            let run = TypicalRun { run, number: 1, detail: &detail };
            Ok(Product::Files(Report::of(Moment { run, snapshot: &detail.frames[0], title: &title }).files()))
        })
    }

    /// For each point of a study: each of `figures` that it has kept, with its value in each replication.
    fn replications(&self, figures: Vec<String>) -> Vec<Vec<(String, Vec<Option<f64>>)>> {
        let study = self.output.as_ref().and_then(Output::result::<StudyResult>);
        let points = study.into_iter().flat_map(|study| &study.points);
        let kept = points.map(|point| {
            figures.iter().filter_map(|path| Some((path.clone(), point.replications.get(path)?.clone()))).collect()
        });
        kept.collect()
    }
}

fn detailed_run(output: &Output) -> Result<&Run> {
    let run = &output.result::<RunOutput>().expect("the package asks this only of a run").run;
    match run.can_keep_hours() {
        true => Ok(run),
        false => Err(Error::new("this run has too many hours, pools and tenants to be looked at closely")
            .over_limit("shorten `run.horizon`")),
    }
}

fn check_typical_repeats(output: &Output, runner: &Runner) -> Result<()> {
    let run = output.result::<RunOutput>().map(|output| &output.run);
    run.map_or(Ok(()), |run| check_repeats(run, run.typical_replication(), runner))
}

/// A Python function may draw on chance, or read a variable that has since changed. The replication that is run again
/// would then not be the one in the result.
fn check_repeats(run: &Run, replication: u32, runner: &Runner) -> Result<()> {
    if !runner.has_custom_policies()
        || runner.replicate(&run.sim_input, [replication])?[0] == run.ledgers[replication as usize]
    {
        return Ok(());
    }
    Err(Error::new("your function no longer gives the answers that made this result, so its run cannot be shown")
        .help("let the function depend on its argument alone, and run the scenario again"))
}
