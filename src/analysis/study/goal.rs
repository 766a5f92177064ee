//! What makes one point better than another, and what every acceptable point must do.

use serde::Serialize;
use serde_json::Value;

use crate::analysis::RunResult;
use crate::analysis::figures::{Metric, Unit};
use crate::analysis::run::paths::{estimate_at, look_up};
use crate::analysis::{Estimate, Sample};
use crate::error::{Error, Result};
use crate::units::{Duration, Quantity, Share};

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Goal {
    /// The figure that was minimized, if any.
    pub(crate) minimize: Option<String>,
    /// The figure that was maximized, if any.
    pub(crate) maximize: Option<String>,
    /// The conditions that the best point must meet.
    pub(crate) require: Vec<Requirement>,
}

/// A limit on a figure, such as `tenants.chat.availability >= 99.9%`. True counts as 1.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Requirement {
    /// The figure's path.
    pub(crate) figure: String,
    /// How the figure is compared with the limit, such as `<=`.
    pub(crate) comparison: &'static str,
    /// The limit, in the figure's unit.
    pub(crate) limit: f64,
}

impl Requirement {
    pub(in crate::analysis) fn parse(text: &str) -> Result<Self> {
        let fault = |cause: String| {
            Error::new(format!("cannot read the requirement `{text}`: {cause}"))
                .help("write it as in \"tenants.research.p99_wait_s <= 4h\", or \"targets_met\"")
        };
        let spelled = text.replace('≤', "<=").replace('≥', ">=");
        let found =
            ["<=", ">=", "==", "<", ">", "="].into_iter().find_map(|sign| Some((sign, spelled.rsplit_once(sign)?)));
        let (comparison, (figure, limit)) = found.unwrap_or(("==", (&spelled, "true")));
        let figure = figure.trim();
        let limit = limit.trim().trim_start_matches('$');
        let unit = Metric::at(figure).unit;
        let limit = match (limit, limit.replace('_', "").parse::<f64>()) {
            ("true" | "false", _) if unit == Unit::Flag => Ok(f64::from(limit == "true")),
            ("true", _) => Err("it has no <= or >=".to_owned()),
            _ if unit == Unit::Share => Share::from_text(limit).map(Share::value),
            (_, Ok(number)) if number.is_finite() => Ok(number),
            _ if unit == Unit::Seconds => Duration::from_text(limit).map(Duration::value),
            _ if limit.ends_with('%') && unit == Unit::Factor => Share::from_text(limit).map(Share::value),
            _ => Err(format!("`{limit}` is not a plain number")),
        };
        Ok(Self {
            figure: figure.to_owned(),
            comparison: if comparison == "=" { "==" } else { comparison },
            limit: limit.map_err(fault)?,
        })
    }

    /// A figure that is undefined meets no requirement.
    pub(in crate::analysis) fn is_met(&self, result: &Value) -> bool {
        number_at(result, &self.figure).is_some_and(|value| self.holds(value))
    }

    /// How far the figure is beyond its limit, as a share of the larger of the two. It is negative within the limit.
    pub(in crate::analysis) fn shortfall(&self, result: &Value) -> f64 {
        let Some(value) = number_at(result, &self.figure) else { return 1.0 };
        let excess = (value - self.limit) / value.abs().max(self.limit.abs()).max(f64::MIN_POSITIVE);
        match self.comparison {
            "<=" | "<" => excess,
            ">=" | ">" => -excess,
            _ if self.holds(value) => f64::MIN,
            _ => excess.abs(),
        }
    }

    fn holds(&self, value: f64) -> bool {
        // Rounding must not decide a figure that lies exactly on its limit.
        let is_equal = (value - self.limit).abs() <= 1e-12 * self.limit.abs();
        match self.comparison {
            "<=" => value < self.limit || is_equal,
            ">=" => value > self.limit || is_equal,
            "<" => value < self.limit && !is_equal,
            ">" => value > self.limit && !is_equal,
            _ => is_equal,
        }
    }
}

/// The number at `path` of a result. An estimate gives its mean.
pub(super) fn number_at(result: &Value, path: &str) -> Option<f64> {
    let value = look_up(result, path)?;
    value.get("mean").unwrap_or(value).as_f64().or(value.as_bool().map(f64::from))
}

/// The estimate at `path` of a result. A plain number, or true or false, gives one with no range.
pub(super) fn shown_at(result: &Value, path: &str) -> Option<Estimate> {
    estimate_at(result, path).or_else(|| Estimate::of(&[Sample::plain(number_at(result, path)?)]))
}

impl Goal {
    pub(crate) fn objective(&self) -> Option<&String> {
        self.minimize.as_ref().or(self.maximize.as_ref())
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &String> {
        self.objective().into_iter().chain(self.require.iter().map(|requirement| &requirement.figure))
    }

    /// `json` is `result` again. A goal over the planning period that requires `targets_met` requires it of every year.
    pub(super) fn is_met(&self, result: &RunResult, json: &Value) -> bool {
        let fails_later = self.objective().is_some_and(|figure| fails_within_reach_of(figure, result));
        self.require
            .iter()
            .all(|requirement| requirement.is_met(json) && !(fails_later && requirement.figure == "targets_met"))
    }

    /// Least is best.
    pub(super) fn score(&self, result: &Value) -> Option<f64> {
        number_at(result, self.objective()?).map(|value| if self.minimize.is_some() { value } else { -value })
    }
}

/// Whether `figure` counts a later year in which a target is missed.
pub(super) fn fails_within_reach_of(figure: &str, result: &RunResult) -> bool {
    figure.starts_with("lifetime.") && result.misses_targets_later()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_are_read_in_their_figures_units() {
        for (text, limit) in [
            ("tenants.a.refused_share <= 1%", 0.01),
            ("tenants.a.refused_share_by_cause.quota <= 2%", 0.02),
            ("tenants.a.waiting_hours.fragmentation <= 40", 40.0),
            ("tenants.a.p99_wait_s<4h", 14_400.0),
            ("profit.p05 >= -500", -500.0),
            ("targets_met", 1.0),
        ] {
            assert_eq!(Requirement::parse(text).unwrap().limit, limit, "{text}");
        }
        for (text, cause) in
            [("tenants.a.refused_share <= 5", "\"5%\""), ("cost.total <= 4h", "plain number"), ("cost.total", "no <=")]
        {
            assert!(Requirement::parse(text).unwrap_err().message().contains(cause), "{text}");
        }
    }
}
