//! The law of the gaps between a tenant's arrivals. These comments are the schema's descriptions.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::error::{Error, Key, Result};
use crate::units::{Amount, Distribution};

/// Beyond this, a run would need millions of arrivals to show its mean rate.
const MAX_CV: f64 = 10.0;

/// The law of the gaps between arrivals. Their mean comes from `arrivals`, and follows `shape`, `swings` and `growth`.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Gaps {
    /// The family of the law.
    dist: GapFamily,
    /// For "gamma" or "lognormal": the standard deviation over the mean, from 0.01 to 10. Poisson arrivals have 1, and
    /// burstier ones more.
    cv: Option<Amount>,
    /// For "weibull", from 0.25 to 100; or for "gamma" in place of `cv`, where a whole number k gives Erlang-k gaps.
    shape: Option<Amount>,
}

/// A family of laws for the gaps between arrivals.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
enum GapFamily {
    /// Poisson arrivals.
    Exponential,
    /// Evenly spaced, from a random first moment.
    Deterministic,
    /// Takes `cv` or `shape`.
    Gamma,
    /// Takes `cv`.
    Lognormal,
    /// Takes `shape`.
    Weibull,
}

/// The gaps of arrivals that are not Poisson.
#[derive(Serialize)]
pub(crate) struct GapLaw {
    /// With a mean of 1.
    pub(crate) lengths: Distribution,
    pub(crate) variance: f64,
}

impl Gaps {
    /// Nothing, for Poisson arrivals. `key` is the table's own.
    pub(super) fn law(&self, key: &Key) -> Result<Option<GapLaw>> {
        let within = |name: &str, Amount(value), least: f64, most: f64| match (least..=most).contains(&value) {
            true => Ok(value),
            false => Err(key.fault(name, format!("{value} is out of range")).help(format!("use {least} to {most}"))),
        };
        let checked_cv = |cv| within("cv", cv, 0.01, MAX_CV);
        let gamma = |shape: f64| (Distribution::Gamma { scale: 1.0 / shape, shape }, 1.0 / shape);
        let (lengths, variance) = match (self.dist, self.cv, self.shape) {
            (GapFamily::Exponential, None, None) => return Ok(None),
            (GapFamily::Deterministic, None, None) => (Distribution::Fixed(1.0), 0.0),
            (GapFamily::Gamma, Some(cv), None) => gamma(1.0 / (checked_cv(cv)? * cv.0)),
            (GapFamily::Gamma, None, Some(shape)) => gamma(within("shape", shape, 0.01, 1e4)?),
            (GapFamily::Lognormal, Some(cv), None) => (Distribution::factor(checked_cv(cv)?), cv.0 * cv.0),
            (GapFamily::Weibull, None, Some(shape)) => {
                let shape = within("shape", shape, 0.25, 100.0)?;
                let scale = 1.0 / libm::tgamma(1.0 + 1.0 / shape);
                (Distribution::Weibull { scale, shape }, scale * scale * libm::tgamma(1.0 + 2.0 / shape) - 1.0)
            }
            _ => return Err(Error::new("these keys do not suit this `dist`").at(key.clone()).help(self.usage())),
        };
        Ok(Some(GapLaw { lengths, variance }))
    }

    fn usage(&self) -> &'static str {
        match self.dist {
            GapFamily::Exponential | GapFamily::Deterministic => "give `dist` alone",
            GapFamily::Gamma => "give one of `cv` and `shape`, as in { dist = \"gamma\", cv = 2 }",
            GapFamily::Lognormal => "give `cv` and no `shape`, as in { dist = \"lognormal\", cv = 2 }",
            GapFamily::Weibull => "give `shape` and no `cv`, as in { dist = \"weibull\", shape = 0.7 }",
        }
    }
}
