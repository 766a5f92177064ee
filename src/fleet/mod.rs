//! Nodes and cards, what is free on them, and what still fits there.

mod capacity;
mod card;
mod claims;
mod classes;
mod empties;
mod index;
mod instances;
mod node;
mod outlook;
mod pool;
mod room;

pub(crate) use capacity::Capacity;
pub(crate) use card::Card;
pub(crate) use claims::{Claim, Claims};
pub(crate) use classes::{Class, Classes, Live};
pub(crate) use empties::{Counts, Empties};
pub(crate) use index::Index;
pub(crate) use instances::Instances;
pub(crate) use node::{CardSet, Node, Status, each_card};
pub(crate) use outlook::Outlook;
pub(crate) use pool::Pool;
