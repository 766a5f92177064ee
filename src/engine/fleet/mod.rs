//! Nodes and cards, what is free on them, and what still fits there.

mod allocations;
mod capacity;
mod card;
mod classes;
mod empties;
mod index;
mod instances;
mod node;
mod pool;
mod room;
mod shadow;

pub(crate) use allocations::{Allocation, Allocations};
pub(crate) use capacity::Capacity;
pub(crate) use card::CardState;
pub(crate) use classes::{CardClass, Classes, Live};
pub(crate) use empties::{Counts, Empties};
pub(crate) use index::Index;
pub(crate) use instances::Instances;
pub(crate) use node::{CardSet, Node, NodeStatus, each_card};
pub(crate) use pool::PoolState;
pub(crate) use shadow::ShadowPool;
