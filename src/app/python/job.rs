//! Work that runs on other threads, so that the interpreter stays free to show progress and to answer Ctrl-C.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use super::answer::Answer;
use super::policies::Argument;
use crate::analysis::{Progress, Runner};
use crate::app::on_threads;
use crate::engine::sim::Cancellation;
use crate::error::Result;

/// What a job gives.
#[derive(IntoPyObject)]
pub(super) enum Product {
    Answer(Answer),
    /// The name and the content of each.
    Files(Vec<(String, Vec<u8>)>),
}

enum Message {
    Call { function: usize, argument: Argument, reply: SyncSender<f64> },
    Done(Box<Result<Product>>),
}

/// The Python thread that waits for a job. It runs the user's functions, so that their exceptions, their printing,
/// a debugger and Ctrl-C all behave as in any other Python code.
#[derive(Clone)]
pub(super) struct Caller(Sender<Message>);

impl Caller {
    /// What the function with this index returns. Once the job is stopped it is 0, and the job's result is thrown away.
    pub(super) fn call(&self, function: usize, argument: Argument) -> f64 {
        let (reply, returned) = mpsc::sync_channel(1);
        _ = self.0.send(Message::Call { function, argument, reply });
        returned.recv().unwrap_or(0.0)
    }
}

/// Work that has begun.
#[pyclass(frozen, module = "cardhour._core")]
pub(super) struct Job {
    /// Nothing once it is stopped, which frees every thread that waits for a reply.
    messages: Mutex<Option<Receiver<Message>>>,
    /// Replications finished, and planned.
    counts: Arc<[AtomicU64; 2]>,
    stop: Cancellation,
}

impl Job {
    pub(super) fn spawn(
        threads: Option<usize>,
        work: impl FnOnce(Runner, &Caller) -> Result<Product> + Send + 'static,
    ) -> PyResult<Self> {
        let (sender, messages) = mpsc::channel();
        let job = Self { messages: Mutex::new(Some(messages)), counts: Arc::default(), stop: Cancellation::default() };
        let counts = Arc::clone(&job.counts);
        let runner = Runner::new().until(&job.stop).on_progress(move |progress| match progress {
            Progress::Finished(runs) => _ = counts[0].fetch_add(runs, Relaxed),
            Progress::Planned(runs) => _ = counts[1].fetch_add(runs, Relaxed),
            Progress::ReadBack(_) => {}
        });
        std::thread::Builder::new().spawn(move || {
            let caller = Caller(sender);
            let product = on_threads(threads, || work(runner, &caller));
            _ = caller.0.send(Message::Done(Box::new(product)));
        })?;
        Ok(job)
    }

    fn messages(&self) -> MutexGuard<'_, Option<Receiver<Message>>> {
        self.messages.lock().expect("nothing panics under this lock")
    }

    fn receive(&self, deadline: Instant) -> std::result::Result<Message, RecvTimeoutError> {
        let left = deadline.checked_duration_since(Instant::now()).ok_or(RecvTimeoutError::Timeout)?;
        self.messages().as_ref().ok_or(RecvTimeoutError::Disconnected)?.recv_timeout(left)
    }
}

#[pymethods]
impl Job {
    /// Calls `functions` as the work asks. Gives nothing, if it is still at work after this long.
    fn wait(&self, py: Python<'_>, seconds: f64, functions: Vec<Bound<'_, PyAny>>) -> PyResult<Option<Product>> {
        let deadline = Instant::now() + Duration::from_secs_f64(seconds);
        loop {
            match py.detach(|| self.receive(deadline)) {
                Ok(Message::Call { function, argument, reply }) => {
                    let returned = functions[function].call1((argument,)).and_then(|value| value.extract());
                    // The stop comes before the reply is dropped, so that no result rests on a made-up value.
                    _ = reply.send(returned.inspect_err(|_| self.stop())?);
                }
                Ok(Message::Done(product)) => return Ok(Some((*product)?)),
                Err(RecvTimeoutError::Timeout) => return Ok(None),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(PyRuntimeError::new_err("cardhour failed; this is a bug in it"));
                }
            }
        }
    }

    fn progress(&self) -> (u64, u64) {
        (self.counts[0].load(Relaxed), self.counts[1].load(Relaxed))
    }

    fn stop(&self) {
        self.stop.request();
        self.messages().take();
    }
}
