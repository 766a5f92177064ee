//! Simulates one replication: a compiled scenario gives a ledger. It knows nothing of money or of threads.

pub(crate) mod demand;
pub(crate) mod fleet;
pub(crate) mod scheduler;
pub(crate) mod sim;
