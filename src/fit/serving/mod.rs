//! Fits a replica's timing to a benchmark.
