//! The files that a new user begins from. They are built in, so that they are found anywhere.

use std::path::Path;

use crate::error::{Error, Result};
use crate::text::suggest;

/// The first is the default.
pub(crate) const STARTERS: [(&str, &str); 10] = [
    ("mixed", include_str!("../../workloads/mixed.toml")),
    ("classroom", include_str!("../../workloads/classroom.toml")),
    ("cloud", include_str!("../../workloads/cloud.toml")),
    ("refresh", include_str!("../../workloads/refresh.toml")),
    ("vgpu", include_str!("../../workloads/vgpu.toml")),
    ("mig", include_str!("../../workloads/mig.toml")),
    ("fractions", include_str!("../../workloads/fractions.toml")),
    ("university", include_str!("../../workloads/university.toml")),
    ("serving", include_str!("../../workloads/serving.toml")),
    ("tokens", include_str!("../../workloads/tokens.toml")),
];

/// The name and the text of one, in any case.
pub(crate) fn starter(name: &str) -> Option<(&'static str, &'static str)> {
    STARTERS.into_iter().find(|(starter, _)| starter.eq_ignore_ascii_case(name))
}

/// Before a starter's name, this stands for its file, as in `cardhour run starter:mixed`.
const PREFIX: &str = "starter:";

pub(crate) fn starter_path(name: &str) -> String {
    format!("{PREFIX}{name}")
}

/// The name and the text of the starter that `path` stands for, if it stands for one.
pub(crate) fn starter_at(path: &Path) -> Result<Option<(&'static str, &'static str)>> {
    let Some(name) = path.to_str().and_then(|path| path.strip_prefix(PREFIX)) else { return Ok(None) };
    let unknown =
        || Error::new(format!("there is no starter `{name}`")).help(suggest(name, STARTERS.map(|(name, _)| name)));
    starter(name).map(Some).ok_or_else(unknown)
}
