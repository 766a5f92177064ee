//! The one error type: what is wrong, where, and what to do about it.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::text::{printable, shortened};

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// Why an input was refused. `Display` gives the cause, the file and line, and the remedy.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

/// What sort of thing went wrong, for a program that must act on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A scenario, study, trace or argument is malformed, out of range or contradicts itself.
    InvalidInput,
    /// A file was saved by a later release.
    NewerFormat,
    /// The input is sound, but is past a limit on size, work or memory.
    LimitExceeded,
    /// A file, directory, port or thread could not be read, written or opened.
    Io,
}

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    help: Option<String>,
    key: Option<Key>,
    place: Option<Place>,
}

#[derive(Clone, Debug)]
enum Place {
    Named(String),
    Quoted { file: String, line: usize, text: String, span: Range<usize> },
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind: ErrorKind::InvalidInput,
            message: message.into(),
            help: None,
            key: None,
            place: None,
        }))
    }

    /// Sets the kind, which is otherwise [`ErrorKind::InvalidInput`].
    pub(crate) fn of_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Adds the remedy.
    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Adds the remedy for input that is past a limit.
    pub(crate) fn over_limit(self, help: impl Into<String>) -> Self {
        self.of_kind(ErrorKind::LimitExceeded).help(help)
    }

    /// Puts what failed before the cause.
    pub(crate) fn prefixed(mut self, what: &str) -> Self {
        self.0.message = format!("{what}: {}", self.0.message);
        self
    }

    /// Names the key at fault, so that whoever holds the file can find its line.
    pub(crate) fn at(mut self, key: Key) -> Self {
        self.0.key.get_or_insert(key);
        self
    }

    /// Names the place in words, such as `jobs.csv, line 3`. The innermost place wins.
    pub(crate) fn within(mut self, place: impl Into<String>) -> Self {
        self.0.place.get_or_insert(Place::Named(place.into()));
        self
    }

    /// Quotes the line of `source` on which `span` starts.
    pub(crate) fn quoting(mut self, file: &str, source: &str, span: Range<usize>) -> Self {
        let at = source.floor_char_boundary(span.start);
        let start = source[..at].rfind('\n').map_or(0, |i| i + 1);
        let end = source[at..].find(['\r', '\n']).map_or(source.len(), |i| at + i);
        let span = at - start..source.floor_char_boundary(span.end).clamp(at, end) - start;
        let line = source[..start].matches('\n').count() + 1;
        let text = source[start..end].to_owned();
        self.0.place.get_or_insert(Place::Quoted { file: file.to_owned(), line, text, span });
        self
    }

    pub(crate) fn key_path(&self) -> Option<&Key> {
        self.0.key.as_ref()
    }

    /// The file or other place, with the line that is quoted from it, if one is.
    pub(crate) fn place(&self) -> Option<(&str, Option<usize>)> {
        self.0.place.as_ref().map(|place| match place {
            Place::Named(place) => (place.as_str(), None),
            Place::Quoted { file, line, .. } => (file.as_str(), Some(*line)),
        })
    }

    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The dotted key at fault, such as `pools.main.nodes`, if one is.
    pub fn key(&self) -> Option<String> {
        self.key_path().filter(|key| !key.0.is_empty()).map(Key::to_string)
    }

    /// What to do about it, if that is known.
    pub fn remedy(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The cause alone, without its place or remedy.
    pub fn message(&self) -> &str {
        &self.0.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { message, help, key, place, .. } = &*self.0;
        let clean = |text: &str| printable(&shortened(text, 600));
        let title = match key {
            Some(key) if !key.0.is_empty() => clean(&format!("{key}: {message}")),
            _ => clean(message),
        };
        match place {
            Some(Place::Quoted { file, line, text, span }) => {
                let snippet = Snippet::source(text)
                    .line_start(*line)
                    .path(clean(file))
                    .annotation(AnnotationKind::Primary.span(span.clone()));
                let report = [Level::ERROR.no_name().primary_title(title).element(snippet)];
                f.write_str(&Renderer::plain().render(&report))?;
            }
            Some(Place::Named(place)) => write!(f, "{title}\n --> {}", clean(place))?,
            None => f.write_str(&title)?,
        }
        match help {
            Some(help) => write!(f, "\nhelp: {}", clean(help)),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}

/// The path to a value in a file, such as `pools.main.nodes`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Key(pub(crate) Vec<String>);

impl Key {
    pub(crate) fn of(parts: &[&str]) -> Self {
        Self(parts.iter().map(|&part| part.to_owned()).collect())
    }

    pub(crate) fn and(&self, part: &str) -> Self {
        let mut key = self.clone();
        key.0.push(part.to_owned());
        key
    }

    /// An error about the key `part` under this one.
    pub(crate) fn fault(&self, part: &str, message: impl Into<String>) -> Error {
        Error::new(message).at(self.and(part))
    }
}

/// TOML's dotted form, which `--set` reads back.
impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (i, part) in self.0.iter().enumerate() {
            let bare = !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
            f.write_str(if i > 0 { "." } else { "" })?;
            if bare { f.write_str(part)? } else { write!(f, "{}", serde_json::Value::from(part.as_str()))? }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_the_line_with_its_number() {
        let error = Error::new("too many").at(Key::of(&["pools", "a b", "nodes"])).help("use fewer");
        let shown = error.quoting("x.toml", "a = 1\r\nnodes = 99\r\n", 15..17).to_string();
        assert!(shown.starts_with("pools.\"a b\".nodes: too many"), "{shown}");
        assert!(shown.contains("x.toml:2:9") && shown.contains("nodes = 99"), "{shown}");
        assert!(shown.ends_with("help: use fewer"), "{shown}");
    }

    #[test]
    fn passes_no_terminal_escape_through() {
        let shown = Error::new("bad \x1b[31m").quoting("\x1b.toml", "\x1b[2J = 1", 0..4).to_string();
        assert!(!shown.contains('\x1b'), "{shown:?}");
    }
}
