//! What a reader should know before trusting a result.

use serde::{Deserialize, Serialize};

/// Something about the input or the run that bears on the result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Warning {
    /// A lasting name for this kind of warning, for programs to match on.
    pub code: String,
    /// What happened, why it matters and what to try.
    pub message: String,
}

impl Warning {
    pub(crate) fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into() }
    }
}
