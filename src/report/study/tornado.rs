//! Which assumptions move a figure most, one at a time.

use super::grid::Grid;
use super::key_names::input_name;
use crate::analysis::{Sensitivity, SensitivityEnd};
use crate::report::chart::colour::{ALERT, AMBER, BLUE, INK};
use crate::report::chart::{Axis, Chart, Layout, RowFrame, RowLabel, Sign};
use crate::report::format::{capitalized, change, figure, label, shown, uncapitalized, unit};
use crate::report::table::Table;
use crate::sorting::Sorting;
use crate::text::{grouped, shortened};

const MAX_BARS: usize = 30;

/// Nothing, if no key moves the figure.
pub(super) fn chart(layout: Layout, grid: &Grid<'_>, path: &str, file: String) -> Option<Chart> {
    let mut sensitivities: Vec<&Sensitivity> = grid.result.sensitivity.iter().collect();
    sensitivities.sort_descending(|sensitivity| sensitivity.width(path));
    sensitivities.first().filter(|widest| widest.width(path) > 0.0)?;
    let base =
        shown(grid.result.sensitivity_base.get(path).copied().flatten(), |value| figure(path, grid.currency, value));
    let mut note = format!(
        "The change from {base} when one input moves and the rest stay, with its 95% interval. A bar's length depends \
         on the two values chosen for it."
    );
    if sensitivities.len() > MAX_BARS {
        note += &format!(" These are the widest {MAX_BARS} of {}.", sensitivities.len());
        sensitivities.truncate(MAX_BARS);
    }
    let mut chart = Chart::new(layout, file, &format!("What moves {} most", uncapitalized(label(path))), &note);
    let ends = || sensitivities.iter().flat_map(|sensitivity| [&sensitivity.low, &sensitivity.high]);
    let missed = ends().any(|end| !end.is_adequate).then_some((Sign::Cross, ALERT, "Misses a service target"));
    let bars = [(Sign::Block, BLUE, "At the first value"), (Sign::Block, AMBER, "At the second")];
    chart.legend(bars.into_iter().chain(missed));

    let shift = |end: &SensitivityEnd| end.differences.get(path).map(|difference| difference.estimate);
    let value = |end: &SensitivityEnd| {
        end.value.parse::<i32>().map_or(shortened(&end.value, 14), |whole| grouped(whole.into()))
    };
    let row = |sensitivity: &&Sensitivity| {
        let [low, high] =
            [&sensitivity.low, &sensitivity.high].map(|end| shown(shift(end), |by| change(path, grid.currency, by)));
        let values = format!("{} or {}", value(&sensitivity.low), value(&sensitivity.high));
        RowLabel::new(capitalized(input_name(&sensitivity.key)), format!("{low} / {high}")).under(values)
    };
    // The crosses need room beyond the bars.
    let reach = ends().filter_map(shift).flat_map(|estimate| [estimate.low, estimate.high]).map(|end| end * 1.1);
    let axis = Axis::around_zero(&format!("Change from {base}"), unit(path), grid.currency, reach);
    let rows = RowFrame::new(&mut chart, &sensitivities.iter().map(row).collect::<Vec<_>>(), axis);
    for (index, sensitivity) in sensitivities.iter().enumerate() {
        // Each end has half of the row, since both may lie on one side.
        for (end, offset, colour) in [(&sensitivity.low, -6.0, BLUE), (&sensitivity.high, 6.0, AMBER)] {
            let Some(by) = shift(end) else { continue };
            rows.strip(&mut chart, index, (0.0, by.mean), (offset - 5.5, offset + 5.5), colour);
            let [from, to] = [by.low, by.high].map(|value| rows.at(index, value)).map(|(x, y)| (x, y + offset));
            chart.line([from, to], INK, 1.0);
            if !end.is_adequate {
                chart.sign((if by.mean < 0.0 { from.0 - 8.0 } else { to.0 + 8.0 }, from.1), Sign::Cross, ALERT);
            }
        }
    }
    rows.upright(&mut chart, 0.0, INK);
    Some(chart)
}

/// The tornado of the first shown figure, with bars made of text.
pub(super) fn table(grid: &Grid<'_>) -> Table {
    const HALF_BAR_WIDTH: usize = 12;
    let path = &grid.result.show[0];
    let mut table =
        Table::new(&[&format!("What moves: {}", label(path)), "At", "", "", "At", ""]).with_words_in([0, 3]);
    let shift = |end: &SensitivityEnd| end.differences.get(path).map(|difference| difference.estimate.mean);
    let ends = grid.result.sensitivity.iter().flat_map(|sensitivity| [&sensitivity.low, &sensitivity.high]);
    let Some(widest) = ends.filter_map(shift).map(f64::abs).reduce(f64::max) else { return table };
    for Sensitivity { key, low, high } in &grid.result.sensitivity {
        let bar = |sign: f64| {
            let reach =
                [low, high].into_iter().filter_map(shift).fold(0.0, |reach, shift| f64::max(reach, shift * sign));
            "█".repeat((reach / widest * HALF_BAR_WIDTH as f64).round() as usize)
        };
        let step = |end| shift(end).map(|shift| change(path, grid.currency, shift)).unwrap_or_default();
        let bars = format!("{:>HALF_BAR_WIDTH$}│{}", bar(-1.0), bar(1.0));
        table.row([key.clone(), shortened(&low.value, 12), step(low), bars, shortened(&high.value, 12), step(high)]);
    }
    table
}
