//! A study's points and sensitivities, as a table and as CSV.

use super::grid::Grid;
use crate::analysis::Point;
use crate::analysis::{Estimate, RunResult, Sensitivity, StudyResult};
use crate::report::compare::Significance;
use crate::report::document::{Document, Tone};
use crate::report::format::{change, figure, label, name, shown};
use crate::report::run::service_status;
use crate::report::sheet::{ESTIMATE, Sheet, estimate_columns};
use crate::report::table::Table;
use crate::scenario::typed;
use crate::text::shortened;

const MAX_ROWS: usize = 60;

/// The value that `point` gives a varied key.
fn value_at<'a>(point: &'a Point, key: &str) -> Option<&'a toml::Value> {
    point.set.iter().rfind(|change| change.key.to_string() == key).map(|change| &change.value)
}

/// Adds the points, or those around the best of very many.
pub(super) fn points(document: &mut Document, grid: &Grid<'_>) {
    let study = grid.result;
    let mut header = vec!["Variant".to_owned()];
    header.extend(study.vary.keys().cloned().chain(study.show.iter().map(|path| label(path))));
    header.extend(["Against the best", "Targets", ""].map(String::from));
    let mut table = Table::new(&header).with_words_in([0, header.len() - 2, header.len() - 1]);
    let first = grid.anchor().saturating_sub(MAX_ROWS / 2).min(study.points.len().saturating_sub(MAX_ROWS));
    for (index, point) in study.points.iter().enumerate().skip(first).take(MAX_ROWS) {
        let mut cells = vec![point.variant.as_deref().map(name).unwrap_or_default()];
        cells.extend(study.vary.keys().map(|key| shortened(&value_at(point, key).map(typed).unwrap_or_default(), 70)));
        cells.extend(study.show.iter().map(|path| with_interval(path, grid.currency, grid.figure(index, path))));
        let against_best =
            point.difference_from_best.zip(study.ranked_by.as_ref()).filter(|_| study.leading_point != Some(index));
        cells.push(
            against_best
                .map(|(difference, path)| {
                    format!(
                        "{} {:5}",
                        change(path, grid.currency, difference.estimate.mean),
                        Significance::of(&difference).word()
                    )
                })
                .unwrap_or_default(),
        );
        let (standing, tone) = match &point.error {
            Some(_) => ("not run", Tone::Plain),
            None if study.best_point.or(study.leading_point) == Some(index) => ("best", Tone::Good),
            None if point.meets_requirements => ("", Tone::Plain),
            None => ("ruled out", Tone::Plain),
        };
        cells.extend([point.result.as_ref().map_or("", |result| service_status(result).0), standing].map(String::from));
        table.toned_row(tone, cells);
    }
    document.table(table);
    document.note_more(study.points.len().saturating_sub(MAX_ROWS), "point");
    document.explanation("Means over runs, with their 95% intervals. A point is set against the best run by run, so that difference is surer than either figure.");
}

/// A lopsided interval is given by its ends, since ± would suggest a share below 0% or above 100%.
fn with_interval(path: &str, currency: &str, estimate: Option<Estimate>) -> String {
    let show = |value: f64| figure(path, currency, value);
    let Some(Estimate { mean, low, high, .. }) = estimate.filter(|estimate| estimate.low < estimate.high) else {
        return shown(estimate, show);
    };
    let longer_side = (mean - low).max(high - mean);
    let shorter_side = (mean - low).min(high - mean);
    if longer_side > 1.2 * shorter_side && show(low) != show(high) {
        format!("{} ({} to {})", show(mean), show(low), show(high))
    } else {
        format!("{} ±{}", show(mean), change(path, currency, longer_side).trim_start_matches('+'))
    }
}

pub(super) fn points_sheet(study: &StudyResult) -> Sheet {
    let mut sheet = Sheet::new();
    sheet.texts(&["point", "variant"]).texts(&study.vary.keys().collect::<Vec<_>>()).text("figure").texts(&ESTIMATE);
    sheet.texts(&["is_adequate", "meets_requirements", "is_best", "error"]);
    sheet.texts(&estimate_columns("from_best")).end_row();
    for (index, point) in study.points.iter().enumerate() {
        let values: Vec<_> = study.vary.keys().map(|key| value_at(point, key)).collect();
        for path in &study.show {
            sheet.integer(index as i64 + 1).text(point.variant.as_deref().unwrap_or_default());
            for value in &values {
                match value {
                    Some(toml::Value::Integer(whole)) => sheet.integer(*whole),
                    Some(toml::Value::Float(number)) => sheet.number(*number),
                    _ => sheet.text(&value.map(typed).unwrap_or_default()),
                };
            }
            sheet.text(path).estimate(point.figures.get(path).copied().flatten());
            sheet.flag(point.result.as_ref().map(RunResult::is_adequate)).flag(point.meets_requirements);
            sheet.flag(study.best_point == Some(index)).text(point.error.as_deref().unwrap_or_default());
            let from_best = point.difference_from_best.filter(|_| study.ranked_by.as_ref() == Some(path));
            sheet.estimate(from_best.map(|difference| difference.estimate)).end_row();
        }
    }
    sheet
}

pub(super) fn sensitivity_sheet(study: &StudyResult) -> Sheet {
    let mut sheet = Sheet::new();
    sheet
        .texts(&["key", "end", "value", "figure", "base"])
        .texts(&ESTIMATE)
        .texts(&["is_real", "is_adequate"])
        .end_row();
    for Sensitivity { key, low, high } in &study.sensitivity {
        for (side, end) in [("low", low), ("high", high)] {
            for (path, difference) in &end.differences {
                sheet.texts(&[key, side, &end.value, path]).means(&[study
                    .sensitivity_base
                    .get(path)
                    .copied()
                    .flatten()]);
                sheet.estimate(Some(difference.estimate)).flag(difference.is_real).flag(end.is_adequate).end_row();
            }
        }
    }
    sheet
}
