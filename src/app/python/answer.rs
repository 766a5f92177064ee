//! A result, in each form that Python may ask for.

use std::path::Path;
use std::sync::Arc;

use pyo3::prelude::*;
use serde::Serialize;

use crate::analysis::Runner;
use crate::error::Result;
use crate::files::FilesRead;
use crate::report::out::Destination;

type Write = dyn Fn(&Runner, &mut Destination) -> Result<()> + Send + Sync;

#[pyclass(frozen, module = "cardhour._core")]
#[derive(Clone)]
pub(super) struct Answer {
    /// What `--json` prints.
    #[pyo3(get)]
    json: String,
    /// What the terminal shows.
    #[pyo3(get)]
    text: String,
    write: Arc<Write>,
    /// Those that `write` may make.
    files: Vec<String>,
    inputs: FilesRead,
}

impl Answer {
    pub(super) fn of<T: Serialize + Send + Sync + 'static>(
        result: T,
        as_text: impl FnOnce(&T) -> String,
        write: impl Fn(&Runner, &mut Destination, &T) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        let (json, text) = (serde_json::json!(result).to_string(), as_text(&result));
        Self {
            json,
            text,
            files: Vec::new(),
            inputs: FilesRead::default(),
            write: Arc::new(move |runner, destination| write(runner, destination, &result)),
        }
    }

    /// One with no screen and no files.
    pub(super) fn bare(value: impl Serialize + Send + Sync + 'static) -> Self {
        Self::of(value, |_| String::new(), |_, _, _| Ok(()))
    }

    pub(super) fn writing(self, files: Vec<String>, inputs: FilesRead) -> Self {
        Self { files, inputs, ..self }
    }

    /// Writes what `--out` does. Without `with_traces`, the traces need no longer be as they were read.
    pub(super) fn save(&self, runner: &Runner, directory: &Path, with_traces: bool) -> Result<()> {
        let inputs = if with_traces { self.inputs.clone() } else { self.inputs.clone().without_copies() };
        self.write_to(runner, &mut Destination::prepare(directory, &self.files, inputs)?)
    }

    pub(super) fn write_to(&self, runner: &Runner, destination: &mut Destination) -> Result<()> {
        (self.write)(runner, destination)
    }
}
