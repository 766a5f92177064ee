//! Something that the reader of a result should know.

use serde::{Deserialize, Serialize};

use super::{Severity, WarningKind};

/// A reason to doubt a result, or to read it with care.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "SavedWarning")]
#[non_exhaustive]
pub struct Warning {
    /// A lasting name for its kind, such as `growing_queue`.
    pub code: String,
    /// What happened, why it matters, and what to try.
    pub message: String,
    #[serde(skip)]
    pub(crate) kind: WarningKind,
    /// For [`WarningKind::NoEffect`]: the dotted key that has no effect.
    #[serde(skip)]
    pub(crate) key: Option<String>,
}

#[derive(Deserialize)]
struct SavedWarning {
    code: String,
    message: String,
}

impl From<SavedWarning> for Warning {
    fn from(SavedWarning { code, message }: SavedWarning) -> Self {
        Self { kind: WarningKind::of_code(&code), code, message, key: None }
    }
}

impl Warning {
    pub(crate) fn new(kind: WarningKind, message: impl Into<String>) -> Self {
        Self { code: kind.code().to_owned(), message: message.into(), kind, key: None }
    }

    /// How much the warning matters.
    pub fn severity(&self) -> Severity {
        self.kind.severity()
    }

    /// What the scenario leaves out, if the warning is about an omission.
    pub(crate) fn left_out(&self) -> Option<&'static str> {
        if let Severity::Omission { left_out } = self.severity() { Some(left_out) } else { None }
    }
}
