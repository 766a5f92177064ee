//! Nodes and cards, what is free on them, and what still fits there.

mod card;
mod classes;
mod node;
mod outlook;
mod pool;

pub(crate) use card::Card;
pub(crate) use classes::{Class, Classes};
pub(crate) use node::{CardSet, Claim, Node, Status, each_card};
pub(crate) use outlook::Outlook;
pub(crate) use pool::{Capacity, Pool};
