//! Running work in some order. Most work ends before anyone asks for that, so it is sorted only then.

use std::collections::BTreeSet;

use super::Id;

/// Each entry is one integer: a key of up to 96 bits, and below that the id.
#[derive(Default)]
pub(super) struct Ordered {
    sorted: BTreeSet<u128>,
    fresh: Vec<u128>,
    /// By ticket: where it last stood in `fresh`.
    places: Vec<u32>,
}

fn id_of(entry: u128) -> Id {
    entry as u32 as Id
}

impl Ordered {
    #[inline(always)]
    pub(super) fn insert(&mut self, key: u128, id: Id) {
        if self.places.len() <= id {
            self.places.resize(id + 1, 0);
        }
        self.places[id] = self.fresh.len() as u32;
        self.fresh.push(key << 32 | id as u128);
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, key: u128, id: Id) {
        let place = self.places[id] as usize;
        if self.fresh.get(place).is_some_and(|&fresh| id_of(fresh) == id) {
            self.places[id_of(self.fresh[self.fresh.len() - 1])] = place as u32;
            self.fresh.swap_remove(place);
        } else {
            self.sorted.remove(&(key << 32 | id as u128));
        }
    }

    pub(super) fn sort(&mut self) {
        self.sorted.extend(self.fresh.drain(..));
    }

    /// By key, and then by id. It follows [`Self::sort`].
    pub(super) fn ids(&self) -> impl Iterator<Item = Id> {
        debug_assert!(self.fresh.is_empty());
        self.sorted.iter().copied().map(id_of)
    }
}
