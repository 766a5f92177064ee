//! The label and the unit of each figure, found by its dotted path.
//!
//! A figure is declared once, as a field of a struct inside [`figures!`]. The field's name is its part of the path, and
//! the declaration after `=` gives its unit and label. A field without a declaration does not compile.

use super::{Causes, DiscountEffect, Figures, PriceResponse};

/// What a figure is measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    Money,
    Share,
    Seconds,
    Number,
    /// A multiplier, which is shown as a number and may be typed as a percentage.
    Factor,
    /// 1 for true, and 0 for false.
    Flag,
}

/// What one field of a struct of figures holds.
#[derive(Clone, Copy)]
pub(crate) enum Field {
    /// One figure, with its label.
    Figure(Unit, &'static str),
    /// Further figures, under this field's name.
    Group(Fields),
    /// Further figures, whose keys stand beside this field's siblings.
    Flattened(Fields),
    /// A group for each of the user's pools, tenants, callers and so on.
    ByName(Fields),
    /// One figure, split into [`Causes`].
    ByCause(Unit, &'static str),
    /// Text or a list, which has no unit.
    NotAFigure,
}

/// The fields of a struct of figures, each with its name.
pub(crate) type Fields = &'static [(&'static str, Field)];

/// Declares structs of figures, and gives each a constant `FIELDS`.
macro_rules! figures {
    ($(
        $(#[$attribute:meta])*
        pub struct $name:ident $(<$value:ident>)? {
            $($(#[$field_attribute:meta])* $visibility:vis $field:ident: $type:ty = $declaration:expr,)*
        }
    )*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Debug, serde::Serialize)]
        #[non_exhaustive]
        pub struct $name $(<$value = Option<$crate::analysis::Estimate>>)? {
            $($(#[$field_attribute])* $visibility $field: $type,)*
        }

        impl $name {
            pub(crate) const FIELDS: $crate::analysis::figures::metric::Fields = {
                use $crate::analysis::figures::metric::{Field::*, Unit::*};
                &[$((stringify!($field), $declaration)),*]
            };
        }
    )*};
}
pub(super) use figures;

/// The parts of a run's result that hold figures.
const RESULT: Fields = &[
    ("figures", Field::Flattened(Figures::FIELDS)),
    ("targets_met", Field::Figure(Unit::Flag, "Targets met")),
    ("price_response", Field::Group(PriceResponse::FIELDS)),
    ("discount_effect", Field::Group(DiscountEffect::FIELDS)),
];

/// The endings of a path that pick one number from an estimate, each with the words for a label.
const STATISTICS: [(&str, &str); 5] = [
    (".mean", ""),
    (".low", "low end of its interval"),
    (".high", "high end of its interval"),
    (".p05", "5th percentile of runs"),
    (".p95", "95th percentile of runs"),
];

/// How to name and show one figure.
pub(crate) struct Metric {
    /// Such as `Jobs refused (research)`.
    pub(crate) label: String,
    pub(crate) unit: Unit,
}

impl Metric {
    /// The metric at a dotted path of a run's result. Any other path, such as a key of the scenario, is its own label.
    pub(crate) fn at(path: &str) -> Self {
        let estimate = without_statistic(path);
        let statistic = STATISTICS.iter().find(|(ending, _)| *ending == &path[estimate.len()..]);
        let mut notes = Vec::new();
        let Some(metric) = find(RESULT, estimate, &mut notes) else {
            return Self { label: path.to_owned(), unit: Unit::Number };
        };
        notes.extend(statistic.map(|(_, words)| words));
        notes.retain(|note| !note.is_empty());
        if notes.is_empty() {
            metric
        } else {
            Self { label: format!("{} ({})", metric.label, notes.join(", ")), ..metric }
        }
    }

    /// The metric that `fields` declare under `key`.
    pub(crate) fn among(fields: Fields, key: &str) -> Self {
        find(fields, key, &mut Vec::new()).expect("the key is that of a declared figure")
    }
}

/// `profit` for `profit.p05`.
pub(crate) fn without_statistic(path: &str) -> &str {
    STATISTICS.iter().find_map(|(ending, _)| path.strip_suffix(ending)).unwrap_or(path)
}

/// Also lists in `owners` the users' names that the path goes through.
fn find<'a>(fields: Fields, path: &'a str, owners: &mut Vec<&'a str>) -> Option<Metric> {
    fields.iter().find_map(|&(key, field)| {
        let rest = || path.strip_prefix(key)?.strip_prefix('.');
        match field {
            Field::Figure(unit, label) => (path == key).then(|| Metric { label: label.to_owned(), unit }),
            Field::Group(inner) => find(inner, rest()?, owners),
            Field::Flattened(inner) => find(inner, path, owners),
            Field::ByCause(unit, label) => {
                let cause = find(Causes::FIELDS, rest()?, owners)?.label;
                Some(Metric { label: format!("{label}, held up by {cause}"), unit })
            }
            Field::ByName(inner) => {
                // A user's name may itself hold dots, so each dot is tried as its end.
                let rest = rest()?;
                rest.match_indices('.').find_map(|(dot, _)| {
                    let metric = find(inner, &rest[dot + 1..], owners)?;
                    owners.insert(0, &rest[..dot]);
                    Some(metric)
                })
            }
            Field::NotAFigure => None,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::Runner;
    use crate::scenario::{STARTERS, Scenario};

    #[test]
    fn a_path_gives_its_unit_and_label_whatever_its_owner_is_called() {
        for (path, label, unit) in [
            ("tenants.cost.total.refused_share", "Jobs refused (cost.total)", Unit::Share),
            ("tenants.a.waiting_hours.quota", "Hours waiting, held up by quota (a)", Unit::Number),
            ("profit.p05", "Profit (5th percentile of runs)", Unit::Money),
            ("tenants.v1.2.p99_wait_s", "99th-percentile wait (v1.2)", Unit::Seconds),
            ("pools.a.price_list.1g.10gb.asking_per_hour", "Price to ask per hour (a, 1g.10gb)", Unit::Money),
            ("pools.main.slicing", "pools.main.slicing", Unit::Number),
        ] {
            let metric = Metric::at(path);
            assert_eq!((metric.label.as_str(), metric.unit), (label, unit));
        }
    }

    #[test]
    fn every_figure_in_the_json_of_a_starter_is_found_by_its_path() {
        for (_, text) in STARTERS.iter().filter(|(name, _)| *name != "tokens") {
            let run = Runner::new().unstarted(&Scenario::from_toml(text).unwrap()).unwrap();
            for path in run.samples().keys() {
                assert_ne!(Metric::at(path).label, *path);
            }
        }
    }
}
