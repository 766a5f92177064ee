//! Results as people read them. Nothing here makes a number.

mod deal;
pub(crate) mod format;
pub(crate) mod out;
mod promises;
mod served;
pub(crate) mod terminal;
pub(crate) mod verdict;
