//! The library and the command as their users meet them, with a file for each behaviour.

mod bad_input;
mod billing;
mod command;
mod compare;
mod costs;
mod customers;
mod failures;
mod intervals;
mod lifetime;
mod output;
mod preemption;
mod pricing;
mod queueing;
mod queues;
mod real_data;
mod reservations;
mod resume;
mod services;
mod size;
mod slicing;
mod support;
mod warnings;
mod workloads;
