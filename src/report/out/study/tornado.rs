//! Which assumptions move a figure most, one at a time.

use super::grid::Grid;
use super::inputs::{capitalized, input_name};
use crate::analysis::{Sensitivity, SensitivityEnd};
use crate::report::format::{figure, label, unit};
use crate::report::out::chart::colour::{ALERT, AMBER, BLUE, INK};
use crate::report::out::chart::{Axis, Chart, Row, Rows, Sign};
use crate::report::out::page::shown;
use crate::report::verdict::{change, in_a_sentence};
use crate::text::{grouped, shortened};

const MAX_BARS: usize = 30;

/// Nothing, if no key moves the figure.
pub(super) fn chart(grid: &Grid<'_>, path: &str, file: String) -> Option<Chart> {
    let mut swings: Vec<&Sensitivity> = grid.result.sensitivity.iter().collect();
    swings.sort_by(|a, b| b.width(path).total_cmp(&a.width(path)));
    swings.first().filter(|widest| widest.width(path) > 0.0)?;
    let base = shown(grid.result.sensitivity_base.get(path).copied().flatten(), |it| figure(path, grid.currency, it));
    let mut note = format!(
        "The change from {base} when one input moves and the rest stay, with its 95% interval. A bar's length depends \
         on the two values chosen for it."
    );
    if swings.len() > MAX_BARS {
        note += &format!(" These are the widest {MAX_BARS} of {}.", swings.len());
        swings.truncate(MAX_BARS);
    }
    let mut chart = Chart::new(file, &format!("What moves {} most", in_a_sentence(label(path))), &note);
    let ends = || swings.iter().flat_map(|it| [&it.low, &it.high]);
    let missed = ends().any(|end| !end.is_adequate).then_some((Sign::Cross, ALERT, "Misses a service target"));
    let bars = [(Sign::Block, BLUE, "At the first value"), (Sign::Block, AMBER, "At the second")];
    chart.legend(bars.into_iter().chain(missed));

    let shift = |end: &SensitivityEnd| end.differences.get(path).map(|it| it.estimate);
    let value =
        |end: &SensitivityEnd| end.value.parse::<i32>().map_or(shortened(&end.value, 14), |it| grouped(it.into()));
    let row = |it: &&Sensitivity| {
        let [low, high] = [&it.low, &it.high].map(|end| shown(shift(end), |by| change(path, grid.currency, by)));
        let values = format!("{} or {}", value(&it.low), value(&it.high));
        Row::new(capitalized(input_name(&it.key)), format!("{low} / {high}")).under(values)
    };
    // The crosses need room beyond the bars.
    let reach = ends().filter_map(shift).flat_map(|it| [it.low, it.high]).map(|end| end * 1.1);
    let axis = Axis::around_zero(&format!("Change from {base}"), unit(path), grid.currency, reach);
    let rows = Rows::new(&mut chart, &swings.iter().map(row).collect::<Vec<_>>(), axis);
    for (index, swing) in swings.iter().enumerate() {
        // Each end has half of the row, since both may lie on one side.
        for (end, offset, colour) in [(&swing.low, -6.0, BLUE), (&swing.high, 6.0, AMBER)] {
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
