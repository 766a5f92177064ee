//! A range of values with round ticks, which is never empty or infinite.

use crate::analysis::figures::Unit;
use crate::report::format::{symbol, time_unit};
use crate::text::{grouped, shortened};

const TICKS: f64 = 6.0;

#[derive(Clone, Debug)]
pub(crate) struct Axis {
    pub(crate) title: String,
    pub(crate) low: f64,
    pub(crate) high: f64,
    pub(crate) ticks: Vec<(f64, String)>,
}

impl Axis {
    /// From the round value below `values` to the one above them.
    pub(crate) fn over(title: &str, unit: Unit, currency: &str, values: impl IntoIterator<Item = f64>) -> Self {
        Self::between(title, unit, currency, extent(unit, &mut values.into_iter()))
    }

    fn between(title: &str, unit: Unit, currency: &str, (low, high): (f64, f64)) -> Self {
        let size = low.abs().max(high.abs());
        let (length, suffix) = match unit {
            Unit::Share => (0.01, "%".to_owned()),
            Unit::Seconds => (time_unit(size).0, format!(" {}", time_unit(size).1)),
            _ if size >= 2e9 => (1e9, "B".to_owned()),
            _ if size >= 2e6 => (1e6, "M".to_owned()),
            _ if size >= 2e4 => (1e3, "k".to_owned()),
            _ => (1.0, String::new()),
        };
        let step = round_step((high - low) / length / TICKS);
        let decimals = match (-libm::log10(step * 1.001).floor()).max(0.0) as usize {
            1 if unit == Unit::Money && length == 1.0 => 2,
            decimals => decimals,
        };
        let symbol = if unit == Unit::Money { symbol(&shortened(currency, 4)) } else { String::new() };
        let tick = |index: i64| {
            let value = index as f64 * step;
            let digits = match decimals {
                0 => grouped(value.abs()),
                1..=8 => format!("{:.decimals$}", value.abs()),
                _ => format!("{:.1e}", value.abs()),
            };
            let suffix = if index == 0 && length > 1.0 && unit != Unit::Seconds { "" } else { &suffix };
            (value * length, format!("{}{symbol}{digits}{suffix}", if index < 0 { "-" } else { "" }))
        };
        let first = (low / length / step + 1e-6).floor();
        let last = (high / length / step - 1e-6).ceil();
        let ticks: Vec<_> = (first as i64..=last as i64).map(tick).collect();
        Self { title: title.to_owned(), low: first * step * length, high: last * step * length, ticks }
    }

    /// For bars, whose lengths mean nothing unless they start at zero.
    pub(crate) fn from_zero(title: &str, unit: Unit, currency: &str, values: impl IntoIterator<Item = f64>) -> Self {
        Self::over(title, unit, currency, values.into_iter().chain([0.0]))
    }

    /// For differences, with zero in the middle. Shares differ by points.
    pub(crate) fn around_zero(title: &str, unit: Unit, currency: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let reach = values.into_iter().fold(0.0, |reach, value| value.abs().max(reach));
        let reach = if reach < 1e-12 { 1.0 } else { reach };
        let mut axis = Self::over(title, unit, currency, [-reach, reach]);
        for (value, label) in &mut axis.ticks {
            *label = match *value {
                0.0 => "0".to_owned(),
                _ => format!("{}{}", if *value > 0.0 { "+" } else { "" }, label.replace('%', " pt")),
            };
        }
        axis
    }

    /// For a count, which has no ticks between whole numbers.
    pub(crate) fn whole(mut self) -> Self {
        self.ticks.retain(|(value, _)| (value - value.round()).abs() < 1e-9);
        for (_, label) in self.ticks.iter_mut().filter(|(value, _)| value.abs() < 1e3) {
            label.truncate(label.find('.').unwrap_or(label.len()));
        }
        self
    }

    /// How far along it `value` lies, from 0 to 1.
    pub(crate) fn share(&self, value: f64) -> f64 {
        let share = (value - self.low) / (self.high - self.low);
        if share.is_nan() { 0.0 } else { share.clamp(0.0, 1.0) }
    }
}

/// The least and the greatest, moved apart if they differ only by rounding.
fn extent(unit: Unit, values: &mut dyn Iterator<Item = f64>) -> (f64, f64) {
    let values = values.filter(|value| value.abs() < 1e300).map(|value| (value, value));
    let (low, high) = values.reduce(|all, (least, most)| (all.0.min(least), all.1.max(most))).unwrap_or_default();
    let size = low.abs().max(high.abs());
    match unit {
        _ if size < 1e-12 => (0.0, 1.0),
        _ if high - low > size * 1e-8 => (low, high),
        Unit::Share if high <= 1.0 => (low - size / 10.0, (high + size / 10.0).min(1.0)),
        _ => (low - size / 10.0, high + size / 10.0),
    }
}

/// The least of 1, 2 or 5 times a power of ten that is not below `least`.
fn round_step(least: f64) -> f64 {
    let power = libm::pow(10.0, libm::log10(least).floor());
    [1.0, 2.0, 5.0].into_iter().map(|factor| factor * power).find(|step| *step >= least * 0.999).unwrap_or(10.0 * power)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_values_give_a_few_distinct_ticks_around_them() {
        let cases: [&[f64]; 8] = [
            &[],
            &[0.0],
            &[3.0, 3.0 + 1e-15],
            &[f64::NAN, f64::INFINITY, 2.0],
            &[-4e5, 1e3],
            &[0.999_98, 1.0],
            &[1e-11, 3e-11],
            &[0.0, 1e40],
        ];
        for (values, unit) in
            cases.iter().flat_map(|values| [Unit::Money, Unit::Share, Unit::Seconds].map(|u| (values, u)))
        {
            let axis = Axis::over("", unit, "$", values.iter().copied());
            assert!((2..=9).contains(&axis.ticks.len()), "{axis:?}");
            assert!(axis.ticks.windows(2).all(|pair| pair[0].1 != pair[1].1), "{axis:?}");
            let slack = (axis.high - axis.low) * 1e-5;
            let covers = |value: &f64| (axis.low - slack..=axis.high + slack).contains(value);
            assert!(values.iter().filter(|value| value.is_finite()).all(covers), "{axis:?}");
        }
    }
}
