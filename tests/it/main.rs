//! The library and the command as their users meet them, with a file for each behaviour.

mod bad_input;
mod command;
mod compare;
mod costs;
mod failures;
mod intervals;
mod output;
mod preemption;
mod queueing;
mod queues;
mod real_data;
mod resume;
mod services;
mod size;
mod slicing;
mod support;
mod warnings;
mod workloads;
