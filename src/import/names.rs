//! The distinct names in a column, such as a trace's customers.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use unicode_normalization::UnicodeNormalization;

use super::role::squashed;

#[derive(Default)]
pub(super) struct Names<'a>(IndexSet<&'a str, FxBuildHasher>);

impl<'a> Names<'a> {
    /// Adds the name if it is new.
    pub(super) fn place_of(&mut self, name: &'a str) -> usize {
        self.0.insert_full(name).0
    }

    /// The names in order, and by each old place the new one.
    pub(super) fn sorted(&self) -> (Vec<String>, Vec<usize>) {
        let mut sorted = self.0.clone();
        sorted.sort_unstable();
        let places = self.0.iter().filter_map(|name| sorted.get_index_of(name)).collect();
        (sorted.iter().map(|name| name.replace("\"\"", "\"")).collect(), places)
    }

    /// The first two that differ only in case, punctuation or the encoding of their letters.
    pub(super) fn look_alikes(&self) -> Option<[&'a str; 2]> {
        let mut seen = FxHashMap::default();
        self.0.iter().find_map(|&name| Some([seen.insert(squashed(&name.nfkc().collect::<String>()), name)?, name]))
    }
}
