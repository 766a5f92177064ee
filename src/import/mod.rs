//! Recorded jobs, requests, load, outages, benchmarks, nodes and tasks, read from tables as people, spreadsheets and
//! scripts save them.
//!
//! `source` makes text of a file, `records` splits it into cells, `header` finds the column of each `role`, and `table`
//! hands out checked rows. `number`, `duration` and `date` read one cell each. `jobs`, `traffic`, `outages`,
//! `benchmarks` and `packing` build the typed rows.

mod benchmarks;
mod clock;
mod date;
mod duration;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzzing;
mod header;
mod jobs;
mod json;
mod kind;
mod names;
mod number;
mod only;
mod outages;
mod packing;
mod reading;
mod records;
mod role;
mod row;
mod sacct;
mod source;
mod table;
#[cfg(test)]
mod tests;
mod traffic;

pub(crate) use benchmarks::{BenchmarkRow, BenchmarkTable, read_benchmarks};
pub(crate) use jobs::{JobRow, JobTrace, read_jobs};
pub(crate) use kind::{TableKind, kind_of};
pub(crate) use outages::{OutageRow, OutageTrace, read_outages};
pub(crate) use packing::{NodeRow, TaskRow, read_nodes, read_tasks};
pub(crate) use reading::{DateOrder, Reading};
pub(crate) use traffic::{LoadRow, RequestRow, Traffic, TrafficTrace, read_traffic};

/// Why a cell cannot be read. The table adds the cell, its column and its line.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Fault {
    /// Continues a sentence whose subject is the cell.
    cause: &'static str,
    remedy: &'static str,
}
