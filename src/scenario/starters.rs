//! The files that a new user begins from. They are built in, so that they are found anywhere.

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
