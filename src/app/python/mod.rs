//! `cardhour._core`, on which the Python package is built. Requests come as JSON, and work runs on other threads, so
//! that the interpreter stays free to show progress and to answer Ctrl-C.

mod answer;
mod request;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use crate::analysis::{Progress, Runner};
use crate::app::on_threads;
use crate::engine::sim::Cancellation;
use crate::error::Result;
use crate::files::disk::write_cache_entry;
use crate::scenario::{STARTERS, starter};
use crate::text::suggest;
use answer::Answer;

pyo3::create_exception!(
    cardhour,
    Error,
    PyValueError,
    "An input was refused. It gives the cause, the place and the remedy."
);

impl From<crate::Error> for PyErr {
    fn from(error: crate::Error) -> Self {
        Error::new_err(error.to_string())
    }
}

/// Work that has begun.
#[pyclass(frozen, module = "cardhour._core")]
struct Job {
    outcome: Mutex<Receiver<Result<Answer>>>,
    /// Replications finished, and planned.
    counts: Arc<[AtomicU64; 2]>,
    stop: Cancellation,
}

impl Job {
    fn spawn(threads: Option<usize>, work: impl FnOnce(Runner) -> Result<Answer> + Send + 'static) -> PyResult<Self> {
        let (sender, outcome) = mpsc::channel();
        let job = Self { outcome: Mutex::new(outcome), counts: Arc::default(), stop: Cancellation::default() };
        let counts = Arc::clone(&job.counts);
        let runner = Runner::new().until(&job.stop).on_progress(move |progress| match progress {
            Progress::Finished(runs) => _ = counts[0].fetch_add(runs, Relaxed),
            Progress::Planned(runs) => _ = counts[1].fetch_add(runs, Relaxed),
            Progress::ReadBack(_) => {}
        });
        std::thread::Builder::new().spawn(move || _ = sender.send(on_threads(threads, || work(runner))))?;
        Ok(job)
    }
}

#[pymethods]
impl Job {
    /// Nothing, if it is still at work after this long.
    fn wait(&self, py: Python<'_>, seconds: f64) -> PyResult<Option<Answer>> {
        let receive = || {
            self.outcome.lock().expect("nothing panics under this lock").recv_timeout(Duration::from_secs_f64(seconds))
        };
        match py.detach(receive) {
            Ok(outcome) => Ok(Some(outcome?)),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(PyRuntimeError::new_err("cardhour failed; this is a bug in it")),
        }
    }

    fn progress(&self) -> (u64, u64) {
        (self.counts[0].load(Relaxed), self.counts[1].load(Relaxed))
    }

    fn stop(&self) {
        self.stop.request();
    }
}

#[pyfunction]
fn start(request: &str) -> PyResult<Job> {
    let request = request::Request::from_json(request)?;
    Job::spawn(request.threads()?, move |runner| request.answer(runner))
}

#[pyfunction]
fn save(answer: &Answer, directory: PathBuf, with_traces: bool) -> PyResult<Job> {
    let answer = answer.clone();
    Job::spawn(Some(1), move |runner| answer.save(&runner, &directory, with_traces).map(|()| answer))
}

#[pyfunction]
fn save_point(path: PathBuf, content: &[u8]) -> PyResult<()> {
    Ok(write_cache_entry(&path, |out| out.write_all(content))?)
}

#[pyfunction]
fn starter_json(name: &str) -> PyResult<String> {
    let unknown = || {
        crate::Error::new(format!("unknown starter `{name}`")).help(suggest(name, STARTERS.map(|(starter, _)| starter)))
    };
    let keys: toml::Table = starter(name).ok_or_else(unknown)?.1.parse().expect("a starter is TOML");
    Ok(serde_json::json!(keys).to_string())
}

#[pyfunction]
fn command(py: Python<'_>, words: Vec<OsString>) -> u8 {
    py.detach(|| crate::app::cli::exit_code(words))
}

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("STARTERS", STARTERS.map(|(starter, _)| starter))?;
    module.add("Error", module.py().get_type::<Error>())?;
    module.add_class::<Answer>()?;
    module.add_class::<Job>()?;
    module.add_function(wrap_pyfunction!(start, module)?)?;
    module.add_function(wrap_pyfunction!(save, module)?)?;
    module.add_function(wrap_pyfunction!(save_point, module)?)?;
    module.add_function(wrap_pyfunction!(starter_json, module)?)?;
    module.add_function(wrap_pyfunction!(command, module)?)
}
