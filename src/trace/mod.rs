//! Recorded jobs, outages, nodes and tasks, read from tables as people, spreadsheets and scripts save them.
//!
//! `records` splits text into cells, `header` finds the columns, and `table` hands out checked rows.
//! `number`, `duration` and `date` read one cell each; `jobs`, `outages` and `packing` build the typed rows.

mod clock;
mod date;
mod duration;
mod header;
mod jobs;
mod number;
mod outages;
mod packing;
mod reading;
mod records;
mod table;
#[cfg(test)]
mod tests;
mod traffic;

pub(crate) use jobs::{JobRow, JobTrace, read_jobs};
pub(crate) use outages::{OutageRow, OutageTrace, read_outages};
pub(crate) use packing::{NodeRow, TaskRow, read_nodes, read_tasks};
pub(crate) use reading::Reading;
pub(crate) use traffic::{LoadRow, RequestRow, Traffic, TrafficTrace, read_traffic};

/// Why a cell cannot be read. The table adds the cell, its column and its line.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Fault {
    /// Continues a sentence whose subject is the cell.
    cause: &'static str,
    remedy: &'static str,
}
