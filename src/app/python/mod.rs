//! `cardhour._core`, on which the Python package is built. Requests come as JSON, and each becomes a [`Job`].

mod answer;
mod arguments;
mod job;
mod policies;
mod request;

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::analysis::Study;
use crate::analysis::buy::Purchase;
use crate::files::disk::{write_cache_entry, write_new};
use crate::files::in_memory::InMemoryTable;
use crate::scenario::{STARTERS, Scenario, starter};
use crate::text::suggest;
use crate::units::{Duration, Quantity};
use answer::Answer;
use job::{Job, Product};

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

/// `tables` has the name and the content of each table that `request` names in place of a file.
#[pyfunction]
fn start(request: &str, tables: Vec<(String, Vec<u8>)>) -> PyResult<Job> {
    let request = request::Request::from_json(request)?;
    Job::spawn(request.threads()?, move |runner, caller| {
        let _tables: Vec<_> = tables.into_iter().map(|(name, bytes)| InMemoryTable::register(name, bytes)).collect();
        request.answer(runner, caller).map(Product::Answer)
    })
}

#[pyfunction]
fn save_point(path: PathBuf, content: &[u8]) -> PyResult<()> {
    Ok(write_cache_entry(&path, |out| out.write_all(content))?)
}

fn starter_text(name: &str) -> crate::Result<&'static str> {
    let unknown = || {
        crate::Error::new(format!("unknown starter `{name}`")).help(suggest(name, STARTERS.map(|(starter, _)| starter)))
    };
    Ok(starter(name).ok_or_else(unknown)?.1)
}

#[pyfunction]
fn starter_json(name: &str) -> PyResult<String> {
    let keys: toml::Table = starter_text(name)?.parse().expect("a starter is TOML");
    Ok(serde_json::json!(keys).to_string())
}

#[pyfunction]
fn write_starter(name: &str, path: PathBuf) -> PyResult<()> {
    Ok(write_new(&path, starter_text(name)?)?)
}

#[pyfunction]
fn schema_json(kind: &str) -> PyResult<String> {
    match kind {
        "scenario" => Ok(Scenario::json_schema()),
        "study" => Ok(Study::json_schema()),
        "tokens" => Ok(Purchase::json_schema()),
        _ => Err(crate::Error::new(format!("unknown kind of file `{kind}`")).help("use scenario, study or tokens"))?,
    }
}

/// Nothing, if `unit` is not a unit of time.
#[pyfunction]
fn seconds_in(unit: &str) -> Option<f64> {
    Duration::from_text(&format!("1 {unit}")).ok().map(Quantity::value)
}

/// The count in a month at a rate such as `10M/day`, which the argument `name` gave.
#[pyfunction]
fn per_month(name: &str, rate: &str) -> PyResult<Option<f64>> {
    let refused = |cause| crate::Error::new(format!("{name}: {cause}")).help("write a rate such as \"10M/day\"");
    Ok(crate::app::cli::monthly(rate).map_err(refused)?.as_float())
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
    module.add_function(wrap_pyfunction!(write_starter, module)?)?;
    module.add_function(wrap_pyfunction!(schema_json, module)?)?;
    module.add_function(wrap_pyfunction!(seconds_in, module)?)?;
    module.add_function(wrap_pyfunction!(per_month, module)?)?;
    module.add_function(wrap_pyfunction!(save_point, module)?)?;
    module.add_function(wrap_pyfunction!(starter_json, module)?)?;
    module.add_function(wrap_pyfunction!(command, module)?)
}
