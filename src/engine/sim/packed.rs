//! A list that takes little memory, for the rows that every replication keeps of each tenant, customer and account.
//!
//! Most numbers in such a row are zero or small. So a row is kept in postcard's encoding, which makes small integers
//! short, and each run of zero bytes in that is kept as its length. Every number comes back to the bit.

use std::marker::PhantomData;
use std::ops::Range;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;

/// Finding a row steps over fewer than this many others.
const ROWS_PER_BLOCK: usize = 64;

/// The encoding of one row, which seldom needs the heap.
type RowBytes = SmallVec<[u8; 256]>;

/// What a [`Packed`] list can hold. The encoding names no fields, so no field of a row may be skipped or flattened.
pub(crate) trait PackedRow: Serialize + DeserializeOwned + Default {}

impl<T: Serialize + DeserializeOwned + Default> PackedRow for T {}

/// Rows that are written once, and unpacked each time that they are read.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Packed<T> {
    /// Each row's length in bytes, and then those bytes. A row that equals `T::default()` has none.
    bytes: Box<[u8]>,
    /// Where each block of rows begins, but for the first.
    block_starts: Box<[usize]>,
    row: PhantomData<T>,
}

impl<T: PackedRow> Packed<T> {
    pub(crate) fn get(&self, index: usize) -> Option<T> {
        self.starting_at(index).next()
    }

    /// Panics if there is no such row, as an index into a slice does.
    pub(crate) fn at(&self, index: usize) -> T {
        self.get(index).expect("the row exists")
    }

    pub(crate) fn range(&self, rows: Range<usize>) -> impl Iterator<Item = T> {
        self.starting_at(rows.start).take(rows.len())
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = T> {
        self.starting_at(0)
    }

    fn starting_at(&self, index: usize) -> impl Iterator<Item = T> {
        let start = match (index / ROWS_PER_BLOCK).checked_sub(1) {
            Some(block) => self.block_starts.get(block).copied().unwrap_or(self.bytes.len()),
            None => 0,
        };
        rows_in(&self.bytes[start..]).skip(index % ROWS_PER_BLOCK).map(|row| match row {
            [] => T::default(),
            _ => decoded(&with_zeros_restored(row)),
        })
    }
}

impl<T: PackedRow> FromIterator<T> for Packed<T> {
    fn from_iter<I: IntoIterator<Item = T>>(rows: I) -> Self {
        let default_row = encoded(&T::default());
        let mut bytes = Vec::new();
        let mut block_starts = Vec::new();
        for (index, row) in rows.into_iter().enumerate() {
            if index > 0 && index % ROWS_PER_BLOCK == 0 {
                block_starts.push(bytes.len());
            }
            let row = encoded(&row);
            let row = if row == default_row { RowBytes::new() } else { with_zeros_counted(&row) };
            bytes.extend_from_slice(&encoded(&row[..]));
        }
        // A copy leaves no gap in the heap, as shrinking in place would.
        Self { bytes: bytes[..].into(), block_starts: block_starts.into(), row: PhantomData }
    }
}

fn encoded<T: Serialize + ?Sized>(value: &T) -> RowBytes {
    postcard::to_extend(value, RowBytes::new()).expect("memory takes all that is written to it")
}

fn decoded<T: PackedRow>(bytes: &[u8]) -> T {
    match postcard::take_from_bytes(bytes) {
        Ok((row, [])) => row,
        _ => panic!("a row of {} skips a field", std::any::type_name::<T>()),
    }
}

fn rows_in(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (row, rest) = postcard::take_from_bytes(bytes).ok()?;
        bytes = rest;
        Some(row)
    })
}

/// Writes each run of zeros as one zero and the number of those that follow it.
fn with_zeros_counted(bytes: &[u8]) -> RowBytes {
    let mut counted = RowBytes::new();
    for run in bytes.chunk_by(|&a, &b| a == 0 && b == 0).flat_map(|run| run.chunks(256)) {
        counted.push(run[0]);
        if run[0] == 0 {
            counted.push((run.len() - 1) as u8);
        }
    }
    counted
}

fn with_zeros_restored(counted: &[u8]) -> RowBytes {
    let mut bytes = RowBytes::new();
    let mut counted = counted.iter();
    while let Some(&byte) = counted.next() {
        bytes.push(byte);
        if byte == 0 {
            bytes.insert_from_slice(bytes.len(), &[0; 255][..counted.next().map_or(0, |&more| more.into())]);
        }
    }
    bytes
}

impl<T: PackedRow + std::fmt::Debug> std::fmt::Debug for Packed<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_list().entries(self.iter()).finish()
    }
}

/// In a saved point it is a plain list.
impl<T: PackedRow> Serialize for Packed<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'de, T: PackedRow> Deserialize<'de> for Packed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Vec::<T>::deserialize(deserializer)?.into_iter().collect())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::engine::sim::TenantUse;

    proptest! {
        #![proptest_config(crate::seeded_cases(32))]
        /// The rows run past a block, and hold runs of more zeros than one count can.
        #[test]
        fn every_number_comes_back_to_the_bit(
            rows in prop::collection::vec((prop_oneof![Just(0.0), Just(-0.0), Just(f64::NAN), any::<f64>()], 0..80_usize), 0..200),
        ) {
            let rows: Vec<Vec<f64>> = rows.into_iter().map(|(number, count)| vec![number; count]).collect();
            let packed: Packed<Vec<f64>> = rows.iter().cloned().collect();
            let bits = |row: Vec<f64>| row.into_iter().map(f64::to_bits).collect::<Vec<_>>();
            prop_assert!(packed.iter().map(bits).eq(rows.iter().cloned().map(bits)));
            for index in 0..rows.len() + 2 * ROWS_PER_BLOCK {
                prop_assert_eq!(packed.get(index).map(bits), rows.get(index).cloned().map(bits));
            }
        }
    }

    #[test]
    fn a_tenant_takes_memory_only_for_what_happened_to_it() {
        let bytes = |used: &TenantUse| Packed::from_iter([used.clone()]).bytes.len();
        let mut used = TenantUse { customers_at_close: 1, ..TenantUse::default() };
        assert!(bytes(&used) <= 8, "{}", bytes(&used));
        (used.jobs.arrived, used.jobs.attempts, used.jobs.started, used.jobs.completed) = (9000, 9100, 8900, 8800);
        (used.total_wait_s, used.p99_wait_s, used.waiting_h[1]) = (12_345.678, 91.234, 3.429);
        assert!(bytes(&used) <= size_of::<TenantUse>() / 5, "{}", bytes(&used));
    }
}
