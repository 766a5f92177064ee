//! Running work by its planned end, for backfill. Most work ends before anyone asks, so it is sorted only then.

use std::collections::BTreeSet;

use super::Id;
use crate::units::Micros;

#[derive(Default)]
pub(super) struct Endings {
    sorted: BTreeSet<(Micros, Id)>,
    fresh: Vec<(Micros, Id)>,
    /// By ticket: where it last stood in `fresh`.
    places: Vec<u32>,
}

impl Endings {
    #[inline]
    pub(super) fn insert(&mut self, end: Micros, id: Id) {
        if self.places.len() <= id {
            self.places.resize(id + 1, 0);
        }
        self.places[id] = self.fresh.len() as u32;
        self.fresh.push((end, id));
    }

    #[inline]
    pub(super) fn remove(&mut self, end: Micros, id: Id) {
        let place = self.places[id] as usize;
        if self.fresh.get(place).is_some_and(|fresh| fresh.1 == id) {
            self.places[self.fresh[self.fresh.len() - 1].1] = place as u32;
            self.fresh.swap_remove(place);
        } else {
            self.sorted.remove(&(end, id));
        }
    }

    pub(super) fn in_order(&mut self) -> impl Iterator<Item = (Micros, Id)> {
        self.sorted.extend(self.fresh.drain(..));
        self.sorted.iter().copied()
    }
}
