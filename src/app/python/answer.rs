//! An output, as Python holds it.

use std::path::Path;

use pyo3::prelude::*;

use crate::analysis::{Runner, Severity};
use crate::app::destination::Destination;
use crate::app::output::Output;
use crate::error::Result;
use crate::files::FilesRead;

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
}

impl Answer {
    pub(super) fn new(output: Output, output_files: Vec<&'static str>, files_read: FilesRead) -> Self {
        let mut json = Vec::new();
        output.write_json(&mut json).expect("memory takes all that is written to it");
        let json = String::from_utf8(json).expect("JSON is UTF-8");
        let alarms =
            output.warnings().into_iter().filter(|warning| matches!(warning.severity(), Severity::Alarm { .. }));
        let alarms = alarms.map(|warning| warning.message).collect();
        Self { json, text: output.text(), alarms, output: Some(output), output_files, files_read }
    }

    /// An answer with no screen and no files.
    pub(super) fn bare(json: &serde_json::Value) -> Self {
        Self { json: json.to_string(), ..Self::default() }
    }

    /// Writes what `--out` does. Without `with_traces`, the traces need no longer be as they were read.
    pub(super) fn save(&self, runner: &Runner, directory: &Path, with_traces: bool) -> Result<()> {
        let files_read = if with_traces { self.files_read.clone() } else { self.files_read.clone().without_copies() };
        let mut destination = Destination::prepare(directory, &self.output_files, files_read)?;
        self.output.iter().try_for_each(|output| output.save(runner, &mut destination))
    }
}
