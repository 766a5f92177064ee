//! The distinct names in a column, such as a trace's customers.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use unicode_normalization::UnicodeNormalization;

use super::role::squashed;

#[derive(Default)]
pub(super) struct Names(IndexSet<String, FxBuildHasher>);

impl Names {
    /// Adds the name if it is new.
    pub(super) fn place_of(&mut self, name: &str) -> usize {
        self.0.get_index_of(name).unwrap_or_else(|| self.0.insert_full(name.to_owned()).0)
    }

    /// The names in the order in which they first came.
    pub(super) fn as_found(&self) -> Vec<String> {
        self.0.iter().cloned().collect()
    }

    /// The names in alphabetical order, and by each old place the new one.
    pub(super) fn sorted(&self) -> (Vec<String>, Vec<usize>) {
        let mut sorted = self.0.clone();
        sorted.sort_unstable();
        let places = self.0.iter().filter_map(|name| sorted.get_index_of(name)).collect();
        (sorted.into_iter().collect(), places)
    }

    /// The first two that differ only in case, punctuation or the encoding of their letters.
    pub(super) fn look_alikes(&self) -> Option<[&String; 2]> {
        let mut seen = FxHashMap::default();
        self.0.iter().find_map(|name| Some([seen.insert(squashed(&name.nfkc().collect::<String>()), name)?, name]))
    }
}
