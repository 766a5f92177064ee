//! Turns measurements into the keys of a scenario.

pub(crate) mod serving;
