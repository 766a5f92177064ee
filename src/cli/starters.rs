//! The scenarios that `cardhour init` writes. They are built in, so that it works anywhere.

use std::path::PathBuf;

use crate::error::Result;
use crate::files::write_new;

/// The first is the default.
pub(super) const STARTERS: [(&str, &str); 9] = [
    ("mixed", include_str!("../../workloads/mixed.toml")),
    ("classroom", include_str!("../../workloads/classroom.toml")),
    ("cloud", include_str!("../../workloads/cloud.toml")),
    ("vgpu", include_str!("../../workloads/vgpu.toml")),
    ("mig", include_str!("../../workloads/mig.toml")),
    ("fractions", include_str!("../../workloads/fractions.toml")),
    ("university", include_str!("../../workloads/university.toml")),
    ("serving", include_str!("../../workloads/serving.toml")),
    ("tokens", include_str!("../../workloads/tokens.toml")),
];

/// Gives the file that it wrote, and the starter that it copied.
pub(super) fn write(name: &str, from: Option<&str>) -> Result<(PathBuf, &'static str)> {
    let name = name.strip_suffix(".toml").unwrap_or(name);
    let (starter, text) = STARTERS
        .into_iter()
        .find(|(starter, _)| starter.eq_ignore_ascii_case(from.unwrap_or(name)))
        .unwrap_or(STARTERS[0]);
    let path = PathBuf::from(format!("{name}.toml"));
    write_new(&path, text).map(|()| (path, starter))
}
