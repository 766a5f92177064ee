//! A service's traffic: one row a request, or a rate at each time.

use std::path::Path;

use jiff::civil::Date;

use super::Reading;
use crate::error::{Error, Result};
use crate::units::Micros;

/// Every data row is in `rows` or counted in `set_aside`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TrafficTrace {
    pub(crate) rows: Traffic,
    /// The day of the earliest row, if the file gives dates rather than numbers.
    pub(crate) origin: Option<Date>,
    /// Of the file's bytes, in hex.
    pub(crate) sha256: String,
    /// (reason, rows). A reason completes "3 rows …".
    pub(crate) set_aside: Vec<(String, u64)>,
}

/// By rising time, which counts from the midnight of `origin`, or else is the file's own number.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Traffic {
    /// At least one.
    Requests(Vec<RequestRow>),
    /// At least two, at different times. Each rate holds until the next; the last, for as long as the one before.
    Load(Vec<LoadRow>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RequestRow {
    pub(crate) time: Micros,
    /// Tokens. All three are zero if the file has no columns of tokens.
    pub(crate) input: u32,
    /// A part of `input`.
    pub(crate) cached: u32,
    pub(crate) output: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LoadRow {
    pub(crate) time: Micros,
    pub(crate) per_s: f64,
}

pub(crate) fn read_traffic(_path: &Path, _reading: &Reading) -> Result<TrafficTrace> {
    Err(Error::new("tables of requests cannot be read yet"))
}
