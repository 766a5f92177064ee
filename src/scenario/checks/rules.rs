//! The kinds of rule that a key can be held to.

use crate::error::{Key, Result};
use crate::text::grouped;
use crate::units::{Amount, Duration, Share};

/// Checks the keys of one table.
pub(super) struct Rules(pub(super) Key);

impl Rules {
    pub(super) fn require(&self, holds: bool, key: &str, cause: &str, remedy: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.0.fault(key, cause).help(remedy)) }
    }

    pub(super) fn between(&self, key: &str, value: impl Into<f64>, least: f64, most: f64) -> Result<()> {
        let value = value.into();
        let shown = |bound: f64| if bound.fract() == 0.0 { grouped(bound) } else { bound.to_string() };
        let remedy = format!("use {} to {}", shown(least), shown(most));
        self.require((least..=most).contains(&value), key, &format!("{value} is out of range"), &remedy)
    }

    pub(super) fn optional(&self, key: &str, value: Option<Amount>, least: f64, most: f64) -> Result<()> {
        value.map_or(Ok(()), |value| self.between(key, value.0, least, most))
    }

    pub(super) fn lasts(&self, key: &str, value: Duration, least: Duration, most: Duration) -> Result<()> {
        let remedy = format!("use \"{least}\" to \"{most}\"");
        self.require((least..=most).contains(&value), key, &format!("\"{value}\" is out of range"), &remedy)
    }

    pub(super) fn share(&self, key: &str, value: Option<Share>, most: f64) -> Result<()> {
        let Some(value) = value else { return Ok(()) };
        self.require(
            value.0 <= most,
            key,
            &format!("{value} is out of range"),
            &format!("use at most \"{}\"", Share(most)),
        )
    }

    /// Refuses each of `keys` that is present, since `other` leaves it with no effect.
    pub(super) fn exclude(&self, keys: &[(&str, bool)], other: &str) -> Result<()> {
        let cause = format!("this has no effect {other}");
        keys.iter().try_for_each(|&(key, present)| self.require(!present, key, &cause, &format!("remove `{key}`")))
    }

    pub(super) fn under(&self, key: &str) -> Self {
        Self(self.0.and(key))
    }
}
