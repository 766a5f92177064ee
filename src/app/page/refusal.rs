//! An error as the page shows it: in words, at the control or the line that caused it.

use std::path::Path;

use serde::Serialize;

use crate::error::{Error, Key};
use crate::report::live::sentences;
use crate::scenario::TomlDocument;

pub(in crate::app) type Reply<T> = Result<T, Refusal>;

#[derive(Debug, Default, Serialize)]
pub(in crate::app) struct Refusal {
    /// The cause and the remedy, as HTML.
    html: String,
    /// The id of the control at fault.
    control: Option<String>,
    /// The line of the text at fault, from 1.
    line: Option<usize>,
    /// Whether the fault is the baseline's, and not that of the scenario on show.
    is_baseline: bool,
}

impl Refusal {
    /// For a fault in the text of the file at `path`, or in a file that it names. Text that is not TOML has no `document`.
    pub(super) fn of_text(error: &Error, path: &Path, document: Option<&TomlDocument>) -> Self {
        let (quoted_line, other_place) = match error.place() {
            Some((file, line)) if Path::new(file) == path => (line, None),
            Some((file, Some(line))) => (None, Some(format!("{file}, line {line}"))),
            place => (None, place.map(|(place, _)| place.to_owned())),
        };
        let line = quoted_line.or_else(|| document?.line_of(error.key_path()?));
        let is_named = |key: &&Key| key.0.last().is_none_or(|name| error.message().contains(&format!("`{name}`")));
        let place = other_place.or(error.key_path().filter(|key| !is_named(key)).map(|key| format!("`{key}`")));
        let cause = place.map_or(error.message().to_owned(), |place| format!("{place}: {}", error.message()));
        Self { html: sentences([cause.as_str()].into_iter().chain(error.remedy())), line, ..Self::default() }
    }

    /// The error's own key and place are left out, since they are those of an override that the user never wrote.
    pub(super) fn of_control(error: &Error, control: Option<String>) -> Self {
        Self { html: sentences([error.message()].into_iter().chain(error.remedy())), control, ..Self::default() }
    }

    pub(super) fn of_baseline(self) -> Self {
        Self { html: self.html, is_baseline: true, ..Self::default() }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::of_control(&error, None)
    }
}
