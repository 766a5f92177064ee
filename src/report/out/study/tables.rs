//! A study's points and swings, as CSV and on its page.

use std::io;

use maud::{Markup, html};

use super::grid::{Grid, Standing};
use super::inputs::capitalized;
use crate::analysis::StudyResult;
use crate::report::format::{figure, label};
use crate::report::out::page::{Table, Tone, name, shown};
use crate::report::out::service;
use crate::report::out::sheet::{ESTIMATE, Sheet};
use crate::scenario::typed;
use crate::text::shortened;

const MAX_ROWS: usize = 60;

pub(super) fn points(sheet: &mut Sheet<'_>, result: &StudyResult) -> io::Result<()> {
    let keys = ["point", "variant"].into_iter().chain(result.vary.keys().map(String::as_str));
    let last = ["is_adequate", "meets_requirements", "is_best", "error"];
    sheet.header(keys.chain(["figure"]).chain(ESTIMATE).chain(last))?;
    for (index, point) in result.points.iter().enumerate() {
        let value = |key: &String| point.set.iter().rfind(|it| it.key.to_string() == *key).map(|it| &it.value);
        let values: Vec<_> = result.vary.keys().map(value).collect();
        for path in &result.show {
            sheet.number((index + 1) as f64).text(point.variant.as_deref().unwrap_or_default());
            for value in &values {
                match value {
                    Some(toml::Value::Integer(whole)) => sheet.integer(*whole),
                    Some(toml::Value::Float(number)) => sheet.number(*number),
                    _ => sheet.text(&value.map(typed).unwrap_or_default()),
                };
            }
            sheet.text(path).estimate(point.figures.get(path).copied().flatten());
            sheet.flag(point.result.as_ref().map(|run| run.is_adequate())).flag(point.meets_requirements);
            sheet.flag(result.best_point == Some(index)).text(point.error.as_deref().unwrap_or_default()).end_row()?;
        }
    }
    Ok(())
}

pub(super) fn sensitivity(sheet: &mut Sheet<'_>, result: &StudyResult) -> io::Result<()> {
    let first = ["key", "end", "value", "figure", "base"];
    sheet.header(first.into_iter().chain(ESTIMATE).chain(["is_real", "is_adequate"]))?;
    for swing in &result.sensitivity {
        for (side, end) in [("low", &swing.low), ("high", &swing.high)] {
            for (path, difference) in &end.differences {
                sheet.text(&swing.key).text(side).text(&end.value).text(path);
                sheet.number(result.sensitivity_base.get(path).copied().flatten().map(|it| it.mean));
                sheet.estimate(Some(difference.estimate)).flag(difference.is_real).flag(end.is_adequate).end_row()?;
            }
        }
    }
    Ok(())
}

/// The points, or those around the best of very many.
pub(super) fn on_page(grid: &Grid<'_>) -> Markup {
    let (result, all) = (grid.result, grid.result.points.len());
    let keys = grid.dimensions.iter().map(|it| shortened(&capitalized(it.words()), 80));
    let figures = result.show.iter().map(|path| shortened(&label(path), 80));
    let mut table = Table::new(grid.dimensions.len(), keys.chain(figures).chain(["Service", ""].map(str::to_owned)));
    let first = grid.anchor().saturating_sub(MAX_ROWS / 2).min(all.saturating_sub(MAX_ROWS));
    for (index, point) in result.points.iter().enumerate().skip(first).take(MAX_ROWS) {
        let values = grid.dimensions.iter().map(|it| name(&it.labels[it.place(index)]));
        let cell = |path: &String| shown(grid.figure(index, path), |it| figure(path, grid.currency, it));
        let service = point.result.as_ref().map_or("No result", |run| service::verdict(run).0);
        let (tone, note) = match grid.standing(index) {
            Standing::Best => (Tone::Good, "Best"),
            Standing::RuledOut => (Tone::Plain, "Ruled out"),
            _ => (Tone::Plain, ""),
        };
        table.toned_row(tone, values.chain(result.show.iter().map(cell)).chain([service, note].map(str::to_owned)));
    }
    html! {
        h2 { @if all > 1 { "The points" } @else { "With nothing moved" } }
        (table)
        p.note {
            @if all > MAX_ROWS { "These are " (MAX_ROWS) " of the points. " }
            "Means over runs; points.csv has every point with its intervals."
        }
    }
}
