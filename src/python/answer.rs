//! A result, in each form that Python may ask for.

use std::path::Path;
use std::sync::Arc;

use pyo3::prelude::*;
use serde::Serialize;

use crate::error::Result;
use crate::report::out;
use crate::study::Runner;

type Write = dyn Fn(&Runner, &Path) -> Result<()> + Send + Sync;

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
}

impl Answer {
    pub(super) fn of<T: Serialize + Send + Sync + 'static>(
        result: T,
        as_text: impl FnOnce(&T) -> String,
        write: impl Fn(&Runner, &Path, &T) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        let (json, text) = (serde_json::json!(result).to_string(), as_text(&result));
        Self {
            json,
            text,
            files: Vec::new(),
            write: Arc::new(move |runner, directory| write(runner, directory, &result)),
        }
    }

    /// One with no screen and no files.
    pub(super) fn bare(value: impl Serialize + Send + Sync + 'static) -> Self {
        Self::of(value, |_| String::new(), |_, _, _| Ok(()))
    }

    pub(super) fn writing(self, files: Vec<String>) -> Self {
        Self { files, ..self }
    }

    /// Writes what `--out` does.
    pub(super) fn save(&self, runner: &Runner, directory: &Path) -> Result<()> {
        out::prepare(directory, &self.files)?;
        (self.write)(runner, directory)
    }
}
