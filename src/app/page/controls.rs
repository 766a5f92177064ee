//! Sliders and menus, and the means to make them from a file's keys.

use toml::Value;

use crate::analysis::number_and_unit;
use crate::error::Key;

/// The most pools, tenants, tariffs and the like that get controls of their own.
pub(super) const MAX_OF_A_KIND: usize = 12;

pub(super) struct Control {
    pub(super) group: &'static str,
    pub(super) label: String,
    /// The control's name in requests and links.
    pub(super) id: Key,
    /// Whether `id` is the key that it sets. The others are lent by the page, and each sets several.
    pub(super) is_key: bool,
    pub(super) input: Widget,
}

pub(super) enum Widget {
    Slider(Slider),
    Menu { start: String, options: Vec<String> },
}

/// A typed number may lie beyond its ends.
pub(super) struct Slider {
    pub(super) start: f64,
    pub(super) least: f64,
    pub(super) most: f64,
    pub(super) step: f64,
    /// Empty, unless it is an amount of money.
    pub(super) currency: String,
    /// As a file writes it after the number.
    pub(super) unit: String,
    pub(super) is_whole: bool,
}

/// Where a slider ends.
#[derive(Clone, Copy)]
pub(super) enum SliderRange {
    /// From one step to twice the start.
    AboveZero,
    /// From zero to twice the start, or to this if it is more.
    AtLeast(f64),
    /// As `AtLeast`, for an amount of money.
    Money(f64),
    /// From zero to this.
    UpTo(f64),
    /// This far on each side of zero.
    EitherWay(f64),
}

pub(super) struct Controls {
    /// The file, with its defaults.
    keys: Value,
    currency: String,
    /// The heading over the controls that are added next.
    pub(super) group: &'static str,
    pub(super) all: Vec<Control>,
}

impl Controls {
    pub(super) fn of(keys: toml::Table, currency: &str) -> Self {
        Self { keys: Value::Table(keys), currency: currency.to_owned(), group: "", all: Vec::new() }
    }

    /// Adds one for `key`, if the file has that.
    pub(super) fn slider(&mut self, label: impl Into<String>, key: Key, range: SliderRange) {
        if let Some(value) = self.value(&key).cloned() {
            self.add_slider(label.into(), key, true, &value, range);
        }
    }

    /// Adds one for `key`, which starts at `default` where the file leaves the key out.
    pub(super) fn slider_or(
        &mut self,
        label: impl Into<String>,
        key: Key,
        default: impl Into<Value>,
        range: SliderRange,
    ) {
        let value = self.value(&key).cloned().unwrap_or(default.into());
        self.add_slider(label.into(), key, true, &value, range);
    }

    /// Adds one that is no key of a file. `lent::overrides` says what it sets.
    pub(super) fn lent_slider(&mut self, label: &str, id: Key, start: impl Into<Value>, range: SliderRange) {
        self.add_slider(label.to_owned(), id, false, &start.into(), range);
    }

    /// Adds a menu for `key`. It starts at the first option where the file leaves the key out.
    pub(super) fn menu(&mut self, label: &str, key: Key, options: impl IntoIterator<Item = impl ToString>) {
        let mut options: Vec<String> = options.into_iter().map(|option| option.to_string()).collect();
        let written = self.value(&key).map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        let start = written.unwrap_or_else(|| options[0].clone());
        options.extend((!options.contains(&start)).then(|| start.clone()));
        let input = Widget::Menu { start, options };
        self.all.push(Control { group: self.group, label: label.to_owned(), id: key, is_key: true, input });
    }

    pub(super) fn value(&self, key: &Key) -> Option<&Value> {
        let mut parts = key.0.iter();
        parts.try_fold(&self.keys, |value, part| value.get(part).or_else(|| value.get(part.parse::<usize>().ok()?)))
    }

    pub(super) fn number(&self, key: &Key) -> Option<f64> {
        Some(number_and_unit(self.value(key)?)?.0)
    }

    fn add_slider(&mut self, label: String, id: Key, is_key: bool, value: &Value, range: SliderRange) {
        let Some((start, unit)) = number_and_unit(value) else { return };
        let is_money = matches!(range, SliderRange::Money(_));
        let mut slider = Slider::new(start, unit, value.is_integer() && !is_money, range);
        slider.currency.extend(is_money.then_some(self.currency.as_str()));
        self.all.push(Control { group: self.group, label, id, is_key, input: Widget::Slider(slider) });
    }
}

impl Slider {
    fn new(start: f64, unit: &str, is_whole: bool, range: SliderRange) -> Self {
        let most = match range {
            SliderRange::AboveZero => 2.0 * start,
            SliderRange::AtLeast(most) | SliderRange::Money(most) => most.max(2.0 * start),
            SliderRange::UpTo(most) | SliderRange::EitherWay(most) => most.max(start.abs().ceil()),
        };
        // At least 25 steps, and finer ones if the start then lies on one.
        let coarse = libm::pow(10.0, libm::log10(most / 25.0).floor()).max(if is_whole { 1.0 } else { 1e-6 });
        let holds_start = |step: &f64| ((start / step).round() - start / step).abs() < 1e-6;
        let step =
            [coarse, coarse / 2.0, coarse / 10.0].into_iter().find(holds_start).filter(|_| !is_whole).unwrap_or(coarse);
        let least = match range {
            SliderRange::AboveZero => step,
            SliderRange::EitherWay(_) => -most,
            _ => 0.0,
        };
        Self { start, least, most, step, currency: String::new(), unit: unit.to_owned(), is_whole }
    }
}
