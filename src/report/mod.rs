//! Results as people read them. Nothing here makes a number.

pub(crate) mod format;
pub(crate) mod out;
pub(crate) mod terminal;
pub(crate) mod verdict;
