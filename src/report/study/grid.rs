//! A study's points as a grid, with a dimension for its variants and one for each varied key.

use indexmap::IndexSet;

use super::key_names::input_name;
use crate::analysis::figures::Unit;
use crate::analysis::{Estimate, StudyResult, number_and_unit};
use crate::report::chart::colour::{ALERT, Colour};
use crate::report::chart::{Axis, Sign};
use crate::report::format::{label, name, seconds};
use crate::scenario::typed;
use crate::sorting::Sorting;
use crate::units::Duration;
use crate::units::Quantity;
use toml::Value;

/// Values that span more than this factor, in growing steps, are spaced by their ratios.
const WIDE_RANGE: f64 = 30.0;

pub(super) struct Grid<'a> {
    pub(super) result: &'a StudyResult,
    pub(super) currency: &'a str,
    /// The dimensions that have more than one value.
    pub(super) dimensions: Vec<Dimension>,
}

pub(super) struct Dimension {
    /// The varied key, or "Variant".
    pub(super) name: String,
    /// The place among the varied keys, from 1. The variants have none.
    pub(super) key: Option<usize>,
    pub(super) labels: Vec<String>,
    /// Where each value lies on an axis, if they are amounts.
    pub(super) amounts: Option<(Vec<f64>, Axis)>,
    /// How far apart its neighbours lie among the points.
    stride: usize,
}

/// What sets a point apart, the least notable first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    Plain,
    MissesTarget,
    RuledOut,
    Best,
}

impl Standing {
    pub(super) fn sign(self, colour: Colour) -> (Sign, Colour) {
        match self {
            Self::Plain => (Sign::Dot, colour),
            Self::MissesTarget => (Sign::Ring, colour),
            Self::RuledOut => (Sign::Cross, ALERT),
            Self::Best => (Sign::Target, colour),
        }
    }

    fn words(self) -> Option<&'static str> {
        match self {
            Self::Plain => None,
            Self::MissesTarget => Some("Misses a service target, or its queue grows"),
            Self::RuledOut => Some("Misses a requirement"),
            Self::Best => Some("Best"),
        }
    }
}

impl<'a> Grid<'a> {
    pub(super) fn of(result: &'a StudyResult) -> Self {
        let mut stride = result.points.len();
        let mut dimension = |name: &str, key, labels: Vec<String>, amounts| {
            stride /= labels.len().max(1);
            Dimension { name: name.to_owned(), key, labels, amounts, stride }
        };
        let variants: IndexSet<String> = result.points.iter().filter_map(|point| point.variant.clone()).collect();
        let mut dimensions = vec![dimension("Variant", None, variants.into_iter().collect(), None)];
        for ((key, values), place) in result.vary.iter().zip(1..) {
            dimensions.push(dimension(key, Some(place), values.iter().map(in_brief).collect(), amounts(key, values)));
        }
        dimensions.retain(|dimension| dimension.labels.len() > 1);
        let first = result.points.iter().find_map(|point| point.result.as_ref());
        Self { result, currency: first.map_or("", |run| &run.scenario.business.currency), dimensions }
    }

    /// The point that slices go through.
    pub(super) fn anchor(&self) -> usize {
        self.result.best_point.or(self.result.points.iter().position(|point| point.result.is_some())).unwrap_or(0)
    }

    pub(super) fn figure(&self, point: usize, path: &str) -> Option<Estimate> {
        self.result.points[point].figures.get(path).copied().flatten()
    }

    /// A figure's name, with the window if it is a sum of money and all points have the same one.
    pub(super) fn axis_title(&self, path: &str) -> String {
        let is_sum = ["cost.", "profit", "revenue"].iter().any(|start| path.starts_with(start));
        let runs = self.result.points.iter().filter_map(|point| point.result.as_ref());
        let windows: IndexSet<String> = runs.map(|run| seconds(run.scenario.run.horizon.value())).collect();
        match windows.first() {
            Some(window) if is_sum && windows.len() == 1 => format!("{} over {window}", label(path)),
            _ => label(path),
        }
    }

    pub(super) fn standing(&self, index: usize) -> Standing {
        let point = &self.result.points[index];
        match &point.result {
            Some(_) if self.result.best_point == Some(index) => Standing::Best,
            Some(_) if !point.meets_requirements => Standing::RuledOut,
            Some(run) if !run.is_adequate() => Standing::MissesTarget,
            _ => Standing::Plain,
        }
    }

    /// The signs that these points have, for a legend.
    pub(super) fn signs(&self, points: impl Iterator<Item = usize>, colour: Colour) -> Vec<(Sign, Colour, String)> {
        let seen: std::collections::BTreeSet<Standing> = points.map(|point| self.standing(point)).collect();
        let entry =
            |standing: Standing| Some((standing.sign(colour).0, standing.sign(colour).1, standing.words()?.to_owned()));
        seen.into_iter().rev().filter_map(entry).collect()
    }

    /// Where `point` lies in every dimension but the `free` ones.
    pub(super) fn settings(&self, point: usize, free: &[&Dimension]) -> Vec<String> {
        let fixed = self.dimensions.iter().filter(|dimension| free.iter().all(|free| free.key != dimension.key));
        fixed.map(|dimension| dimension.setting(dimension.place(point))).collect()
    }
}

impl Dimension {
    pub(super) fn place(&self, point: usize) -> usize {
        point / self.stride % self.labels.len()
    }

    /// The points that differ from `point` only in this, in the order of its values.
    pub(super) fn through(&self, point: usize) -> impl Iterator<Item = usize> + use<> {
        let first = point - self.place(point) * self.stride;
        let stride = self.stride;
        (0..self.labels.len()).map(move |place| first + place * stride)
    }

    pub(super) fn words(&self) -> String {
        if self.key.is_some() { input_name(&self.name) } else { "variant".to_owned() }
    }

    pub(super) fn setting(&self, place: usize) -> String {
        let label = name(&self.labels[place]);
        if self.key.is_some() { format!("{} = {label}", self.words()) } else { label }
    }
}

fn amounts(key: &str, values: &[toml::Value]) -> Option<(Vec<f64>, Axis)> {
    let read: Vec<(f64, &str)> = values.iter().map(number_and_unit).collect::<Option<_>>()?;
    let suffix = read.first()?.1;
    let (numbers, unit, suffix): (Vec<f64>, _, _) = if read.iter().all(|&(_, own_suffix)| own_suffix == suffix) {
        (read.iter().map(|&(number, _)| number).collect(), Unit::Number, suffix)
    } else {
        let time = |value: &toml::Value| Some(Duration::from_text(value.as_str()?).ok()?.value());
        (values.iter().map(time).collect::<Option<_>>()?, Unit::Seconds, "")
    };
    let mut sorted = numbers.clone();
    sorted.sort_unstable_by(f64::total_cmp);
    let least = sorted[0];
    let most = sorted[sorted.len() - 1];
    if least > 0.0 && most > WIDE_RANGE * least && sorted.len() > 2 && sorted[(sorted.len() - 1) / 2] < most / 5.0 {
        let places: Vec<f64> = numbers.into_iter().map(libm::log10).collect();
        let mut ticks: Vec<_> = places.iter().copied().zip(values.iter().map(typed)).collect();
        ticks.sort_ascending(|tick| tick.0);
        let low = libm::log10(least);
        let high = libm::log10(most);
        let title = format!("{key} (log scale)");
        let room = (high - low) / 30.0;
        return Some((places, Axis { title, low: low - room, high: high + room, ticks }));
    }
    let mut axis = Axis::over(key, unit, "", sorted);
    if values.iter().all(toml::Value::is_integer) {
        axis = axis.whole();
    }
    axis.ticks.iter_mut().for_each(|(_, label)| label.push_str(suffix));
    Some((numbers, axis))
}

/// A list of names, such as a menu, goes without its brackets and quotes.
fn in_brief(value: &Value) -> String {
    let names = value.as_array().and_then(|items| items.iter().map(Value::as_str).collect::<Option<Vec<_>>>());
    names.map_or_else(|| typed(value), |names| names.join(" "))
}
