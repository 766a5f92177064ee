//! Something that the reader of a result should know.

use serde::{Deserialize, Serialize};

/// A reason to doubt a result, or to read it with care.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Warning {
    /// A lasting name for its kind, such as `growing_queue`.
    pub code: String,
    /// What happened, why it matters, and what to try.
    pub message: String,
    /// For `no_effect`: the dotted key that has none.
    #[serde(skip)]
    pub(crate) key: Option<String>,
}

impl Warning {
    pub(crate) fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), key: None }
    }
}
