//! Turns a document into text for a terminal, or into HTML.

pub(super) mod html;
pub(super) mod text;
