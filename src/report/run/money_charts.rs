//! The charts of costs by kind, of the spread of profit, and of profit month by month.

use indexmap::IndexMap;

use crate::analysis::figures::Unit;
use crate::analysis::run::chart_data::Histogram;
use crate::analysis::{Estimate, RunResult, Sample};
use crate::report::chart::colour::{ALERT, BLUE, INK, MUTED, PAPER, SKY};
use crate::report::chart::{Axis, Chart, Layout, Plot, RowFrame, RowLabel, Sign};
use crate::report::format::{cash, counted, mean, percent};
use crate::report::run::horizon;
use crate::sorting::Sorting;

/// Nothing, unless there are two kinds to compare.
pub(super) fn costs_chart(layout: Layout, result: &RunResult) -> Option<Chart> {
    let cost = &result.figures.fleet.cost;
    let mut kinds: Vec<_> = cost.lines().map(|line| (line.name, mean(*line.amount))).collect();
    kinds.retain(|(_, amount)| *amount > 0.0);
    kinds.sort_descending(|kind| kind.1);
    let &[(largest, largest_amount), _, ..] = &kinds[..] else { return None };
    let share = |amount: f64| percent(amount / mean(cost.total));
    let title = format!("Cost by kind: {} is {} of it", largest.to_lowercase(), share(largest_amount));
    let mut chart = Chart::new(layout, "costs", &title, "");
    let row =
        |&(name, amount): &(&str, f64)| RowLabel::new(name, format!("{} ({})", cash(result, amount), share(amount)));
    let currency = &result.scenario.business.currency;
    let axis = Axis::from_zero(&format!("Cost over {}", horizon(result)), Unit::Money, currency, [largest_amount]);
    let rows = RowFrame::new(&mut chart, &kinds.iter().map(row).collect::<Vec<_>>(), axis);
    for (index, (_, amount)) in kinds.iter().enumerate() {
        rows.bar(&mut chart, index, 0.0, *amount, BLUE);
    }
    Some(chart)
}

/// Of profit, or of the break-even where there is no list price. Nothing, if all runs gave the same.
pub(super) fn histogram(layout: Layout, result: &RunResult, samples: &IndexMap<String, Vec<Sample>>) -> Option<Chart> {
    let fleet = &result.figures.fleet;
    let (path, what, figure, across) = match fleet.profit {
        Some(profit) => ("profit", "profit", profit, format!("Profit over {}", horizon(result))),
        None => {
            let across = "Break-even per allocated card-hour".to_owned();
            ("break_even.per_card_hour", "the break-even", fleet.break_even.per_card_hour?, across)
        }
    };
    let values: Vec<f64> = samples.get(path)?.iter().filter_map(|sample| sample.value()).collect();
    let Histogram { from, step, counts } = Histogram::of(&values)?;
    let title = format!("The range of {what} over {}", counted(values.len() as f64, "run"));
    let mut chart = Chart::new(layout, "spread", &title, "");
    let losses = (from < 0.0).then(|| (Sign::Block, ALERT, "Runs with a loss".to_owned()));
    let marks = [
        (Sign::Line, INK, format!("Mean, {}", cash(result, figure.mean))),
        (Sign::Dashes, INK, format!("p05 and p95, {} and {}", cash(result, figure.p05), cash(result, figure.p95))),
    ];
    chart.legend(marks.into_iter().chain(losses));
    let x = Axis::over(
        &across,
        Unit::Money,
        &result.scenario.business.currency,
        [from, from + step * counts.len() as f64, figure.mean],
    );
    let y = Axis::from_zero("Runs", Unit::Number, "", counts.iter().map(|&count| f64::from(count))).whole();
    let top = y.high;
    let plot = Plot::new(&mut chart, x, y, 160.0);
    for (index, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
        let left = from + step * index as f64;
        let corner = plot.at(left, count.into());
        let foot = plot.at(left + step, 0.0);
        chart.block(corner, foot, if left + step / 2.0 < 0.0 { ALERT } else { SKY });
        chart.line([corner, (corner.0, foot.1)], PAPER, 1.0);
    }
    plot.upright(&mut chart, figure.p05, INK);
    plot.upright(&mut chart, figure.p95, INK);
    let summit = plot.at(figure.mean, top);
    chart.line([plot.at(figure.mean, 0.0), (summit.0, summit.1 - 6.0)], INK, 2.0);
    Some(chart)
}

/// Nothing, unless there are three full months.
pub(super) fn months_chart(layout: Layout, result: &RunResult) -> Option<Chart> {
    let all = &result.months;
    let full =
        all.iter().filter(|month| month.hours >= all[0].hours).map(|month| Some((month.month as f64, month.profit?)));
    let full: Vec<(f64, Estimate)> = full.collect::<Option<_>>()?;
    full.get(2)?;
    let mut chart = Chart::new(layout, "months", "Profit month by month", "");
    chart.legend([(Sign::Line, INK, "Mean"), (Sign::Block, SKY, "Nine runs in ten")]);
    let x = Axis::over("Billing month", Unit::Number, "", full.iter().map(|&(month, _)| month)).whole();
    let y = Axis::from_zero(
        "Profit",
        Unit::Money,
        &result.scenario.business.currency,
        full.iter().flat_map(|&(_, profit)| [profit.p05, profit.p95, profit.mean]),
    );
    let plot = Plot::new(&mut chart, x, y, 180.0);
    let edge =
        |of: fn(Estimate) -> f64| full.iter().map(|&(month, profit)| plot.at(month, of(profit))).collect::<Vec<_>>();
    chart.area(
        edge(|estimate| estimate.p05).into_iter().chain(edge(|estimate| estimate.p95).into_iter().rev()),
        SKY,
        0.6,
    );
    plot.level(&mut chart, 0.0, MUTED);
    chart.line(edge(|estimate| estimate.mean), INK, 2.0);
    Some(chart)
}
