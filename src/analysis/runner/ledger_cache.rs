//! The replications of the `SimInput`s that were run last, so that a change of money, or a change back, costs no simulation.

use std::sync::{Arc, Mutex, MutexGuard};

use indexmap::IndexMap;

use crate::engine::sim::Ledger;

/// Enough for a scan of prices and a baseline.
const MAX_INPUTS: usize = 64;
/// The newest `SimInput` is kept, however many it has.
const MAX_LEDGERS: usize = 5_000;

/// By fingerprint, the least recently used first. Replications are numbered, so a longer run begins with a shorter one.
type Recent = IndexMap<[u8; 32], Arc<[Ledger]>>;

/// A cache of recent ledgers, which its clones share.
#[derive(Clone, Default)]
pub(in crate::analysis) struct LedgerCache(Arc<Mutex<Recent>>);

impl LedgerCache {
    pub(in crate::analysis) fn recall(&self, fingerprint: &[u8; 32]) -> Arc<[Ledger]> {
        self.recent().get(fingerprint).cloned().unwrap_or_default()
    }

    pub(in crate::analysis) fn keep(&self, fingerprint: &[u8; 32], ledgers: Arc<[Ledger]>) {
        let mut recent = self.recent();
        let longer = recent.shift_remove(fingerprint).filter(|known| known.len() > ledgers.len());
        recent.insert(*fingerprint, longer.unwrap_or(ledgers));
        let is_full = |cache: &Recent| {
            cache.len() > MAX_INPUTS || cache.values().map(|kept| kept.len()).sum::<usize>() > MAX_LEDGERS
        };
        while recent.len() > 1 && is_full(&recent) {
            recent.shift_remove_index(0);
        }
    }

    fn recent(&self) -> MutexGuard<'_, Recent> {
        self.0.lock().expect("nothing panics under this lock")
    }
}
