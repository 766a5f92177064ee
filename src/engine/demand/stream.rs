//! Named sources of chance.

use rand::{Rng, SeedableRng};
use sha2::{Digest, Sha256};

/// A generator whose whole state is one word, so that every job and node can carry its own.
pub(crate) type Random = rand_xoshiro::SplitMix64;

/// A family of generators, which depends on its name and on nothing else in the scenario.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stream(u64);

impl Stream {
    pub(crate) fn of_replication(seed: u64, replication: u32) -> Self {
        Self(seed).named(&replication.to_string())
    }

    pub(crate) fn named(self, name: &str) -> Self {
        let digest = Sha256::new().chain_update(self.0.to_le_bytes()).chain_update(name).finalize();
        Self(u64::from_le_bytes(std::array::from_fn(|i| digest[i])))
    }

    /// The generator for one hour, node or row.
    #[inline]
    pub(crate) fn at(self, index: i64) -> Random {
        const GOLDEN_GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;
        let seed = Random::seed_from_u64(self.0.wrapping_add((index as u64).wrapping_mul(GOLDEN_GAMMA))).next_u64();
        Random::seed_from_u64(seed)
    }
}
