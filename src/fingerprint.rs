//! A hash of a value's content, by which equal inputs share their results.

use serde::Serialize;
use sha2::{Digest, Sha256};

pub(crate) type Fingerprint = [u8; 32];

/// MessagePack keeps every bit of a float and every field's name, so different values give different bytes.
pub(crate) fn fingerprint(value: &impl Serialize) -> Fingerprint {
    Sha256::digest(rmp_serde::to_vec_named(value).expect("memory takes all that is written to it")).into()
}
