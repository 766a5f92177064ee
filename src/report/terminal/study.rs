//! A study's points as a table, its best point, and its tornado.

use super::origins::inputs_of;
use super::{Screen, mean, plural, row, run};
use crate::analysis::{Estimate, Point, SensitivityEnd, ShardResult, StudyResult};
use crate::report::format::{figure, label};
use crate::report::verdict::change;
use crate::scenario::typed;

const MAX_ROWS: usize = 60;
const HALF_BAR_WIDTH: usize = 12;

pub(crate) fn study(result: &StudyResult) -> String {
    let mut screen = Screen::default();
    let first = result.points.iter().find_map(|point| point.result.as_ref());
    let currency = first.map_or("", |first| &first.scenario.business.currency);
    let runs =
        first.map(|first| format!(", {} each", plural(first.scenario.run.replications, "run"))).unwrap_or_default();
    let footing = if result.equal_service { ", sized for the targets" } else { "" };
    let count = result.points.len() + 2 * result.sensitivity.len();
    screen.line(&format!("{}: {}{runs}{footing}", result.name, plural(count as f64, "point")));
    if let (Some(best), Some(index), Some(goal)) = (&result.best, result.best_point, result.goal.objective()) {
        let settings = result.points[index].variant.iter().cloned().chain(best.set.iter().map(ToString::to_string));
        let sense = if result.goal.minimize.is_some() { "least" } else { "most" };
        screen.gap();
        screen.labelled(
            "Best",
            &format!("{}, for the {sense} of: {}", settings.collect::<Vec<_>>().join(", "), label(goal)),
        );
        let outcome = if best.confirmed { "meets the requirements again" } else { "MISSES a requirement" };
        screen.labelled("Fresh seeds", &format!("it {outcome}, and gives these figures"));
        run::headline(&mut screen, &best.result);
    } else if result.goal.objective().is_some() {
        screen.gap();
        screen.labelled("Best", "none: no point meets the requirements");
    }
    points(&mut screen, result, currency);
    tornado(&mut screen, result, currency);
    screen.close(&inputs_of(result.points.iter().flat_map(|point| &point.result)), &result.warnings);
    screen.0
}

/// A lopsided interval is given by its ends, since ± would suggest a share below 0% or above 100%.
fn with_interval(path: &str, currency: &str, estimate: Estimate) -> String {
    let show = |value: f64| figure(path, currency, value);
    let (below, above) = (estimate.mean - estimate.low, estimate.high - estimate.mean);
    let longer_side = below.max(above);
    if longer_side > 2.0 * below.min(above) && show(estimate.low) != show(estimate.high) {
        format!("{} ({} to {})", show(estimate.mean), show(estimate.low), show(estimate.high))
    } else {
        format!("{} ±{}", show(estimate.mean), change(path, currency, longer_side).trim_start_matches('+'))
    }
}

fn points(screen: &mut Screen, result: &StudyResult, currency: &str) {
    let line = |(index, point): (usize, &Point)| {
        let value = |key: &String| {
            point.set.iter().rfind(|it| it.key.to_string() == *key).map(|it| typed(&it.value)).unwrap_or_default()
        };
        let figure = |path: &String| match point.figures.get(path).copied().flatten() {
            Some(it) if it.low < it.high => with_interval(path, currency, it),
            estimate => mean(path, currency, estimate),
        };
        let service = match &point.result {
            Some(result) if !result.is_adequate() => "missed",
            Some(result) => result.targets_met.map_or("", |_| "met"),
            None => "",
        };
        let note = match &point.error {
            Some(_) => "not run",
            None if result.best_point == Some(index) => "best",
            None => {
                if point.meets_requirements {
                    ""
                } else {
                    "ruled out"
                }
            }
        };
        let cells = result.vary.keys().map(value).chain(result.show.iter().map(figure));
        [row![point.variant.as_deref().unwrap_or_default()], cells.collect(), row![service, note]].concat()
    };
    let header = [
        row!["Variant"],
        result.vary.keys().cloned().chain(result.show.iter().map(|path| label(path))).collect(),
        row!["Targets", ""],
    ];
    let first = result
        .best_point
        .map_or(0, |best| best.saturating_sub(MAX_ROWS / 2))
        .min(result.points.len().saturating_sub(MAX_ROWS));
    let rows = result.points.iter().enumerate().skip(first).take(MAX_ROWS).map(line);
    screen.gap();
    screen.table(&format!("l{}l", "r".repeat(header[1].len())), [header.concat()].into_iter().chain(rows));
    if result.points.len() > MAX_ROWS {
        screen.line(&format!("These are {MAX_ROWS} of the points. --out and --json give them all."));
    }
}

fn tornado(screen: &mut Screen, result: &StudyResult, currency: &str) {
    let path = &result.show[0];
    let shift = |end: &SensitivityEnd| end.differences.get(path).map(|it| it.estimate.mean);
    let shifts = || result.sensitivity.iter().flat_map(|swing| [&swing.low, &swing.high]).filter_map(shift);
    let Some(widest) = shifts().map(f64::abs).reduce(f64::max) else { return };
    let rows = result.sensitivity.iter().map(|swing| {
        let reach = |sign: f64| {
            let furthest =
                [&swing.low, &swing.high].into_iter().filter_map(shift).fold(0.0, |most, it| f64::max(most, it * sign));
            "█".repeat((furthest / widest * HALF_BAR_WIDTH as f64).round() as usize)
        };
        let [low, high] =
            [&swing.low, &swing.high].map(|end| shift(end).map(|it| change(path, currency, it)).unwrap_or_default());
        let [from, to] = [&swing.low, &swing.high].map(|end| crate::text::shortened(&end.value, 12));
        row![swing.key, from, low, format!("{:>HALF_BAR_WIDTH$}│{}", reach(-1.0), reach(1.0)), to, high]
    });
    screen.gap();
    screen.table(
        "lrrlrr",
        [row![format!("What moves: {}", label(path)), "At", "", "", "At", ""]].into_iter().chain(rows),
    );
}

pub(crate) fn shard(result: &ShardResult) -> String {
    let ShardResult { shard, pieces, pieces_saved, .. } = result;
    format!(
        "Shard {} of {} saved {pieces_saved} of the study's {pieces} pieces.\n\
         When all have finished, run the same command without --shard to gather them.\n",
        shard.number, shard.of
    )
}
