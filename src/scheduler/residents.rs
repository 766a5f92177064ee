//! The work on each node, for pools whose nodes go down.

use super::Id;
use crate::fleet::Claim;

pub(super) struct Residents {
    /// In no order, with an entry for each claim.
    by_node: Vec<Vec<u32>>,
    /// By ticket: where it was last put in a node's list. That saves a search unless it has several claims.
    hints: Vec<u32>,
}

impl Residents {
    pub(super) fn new(nodes: usize) -> Self {
        Self { by_node: vec![Vec::new(); nodes], hints: Vec::new() }
    }

    pub(super) fn on(&self, node: u32) -> impl Iterator<Item = Id> {
        self.by_node[node as usize].iter().map(|&id| id as Id)
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, id: Id, claims: &[Claim]) {
        if self.hints.len() <= id {
            self.hints.resize(id + 1, 0);
        }
        for claim in claims {
            let list = &mut self.by_node[claim.node as usize];
            self.hints[id] = list.len() as u32;
            list.push(id as u32);
        }
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, id: Id, claims: &[Claim]) {
        for claim in claims {
            let (list, hint) = (&mut self.by_node[claim.node as usize], self.hints[id] as usize);
            let place = match list.get(hint) {
                Some(&it) if it as Id == id => hint,
                _ => list.iter().position(|&it| it as Id == id).expect("each claim has an entry"),
            };
            self.hints[list[list.len() - 1] as usize] = place as u32;
            list.swap_remove(place);
        }
    }
}
