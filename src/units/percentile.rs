//! A percentile, held exactly.

use std::fmt;

use super::Share;

const MILLION: u64 = 1_000_000;

/// A percentile, as the millionths of values that lie above it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub(crate) struct Percentile(u64);

impl Percentile {
    pub(crate) const P99: Self = Self(MILLION / 100);

    /// Nothing, unless `below` is a whole number of millionths above 0 and below 1.
    pub(crate) fn new(below: Share) -> Option<Self> {
        let millionths = below.0 * MILLION as f64;
        let whole = millionths.round() as u64;
        ((1..MILLION).contains(&whole) && (millionths - whole as f64).abs() < 1e-6).then(|| Self(MILLION - whole))
    }

    /// How many of `count` values lie above it.
    pub(crate) fn count_above(self, count: u64) -> u64 {
        count * self.0 / MILLION
    }

    /// The number of values of which one lies above it: 100 for the 99th.
    pub(crate) fn one_in(self) -> f64 {
        MILLION as f64 / self.0 as f64
    }
}

/// As in `p50` or `p99.9`.
impl fmt::Display for Percentile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "p{}", (MILLION - self.0) as f64 / 1e4)
    }
}
