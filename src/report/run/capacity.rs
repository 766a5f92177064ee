//! The section on where the card-hours went: overall, by pool, against the price, and hour by hour.

use crate::analysis::RunResult;
use crate::analysis::figures::{Totals, Unit};
use crate::analysis::run::chart_data::{HourlyOccupancy, OccupancyWeek, PriceCurve};
use crate::report::chart::colour::{ALERT, BLUE, Colour, DOWN, GREEN, IDLE, INK, MUTED, SPARE, TENANTS};
use crate::report::chart::{Axis, Chart, Layout, Plot, RowFrame, RowLabel, Sign};
use crate::report::document::Document;
use crate::report::format::{cash, mean, name, number, percent, shown};
use crate::report::run::{RunReport, TypicalRun, slots_chart};
use crate::report::table::Table;

const BUCKETS: [(&str, Colour); 5] =
    [("Allocated", BLUE), ("Stranded", ALERT), ("Idle", IDLE), ("Spare", SPARE), ("Down", DOWN)];

const CURVE_STEPS: u32 = 120;

pub(super) fn section(document: &mut Document, report: &RunReport<'_>) {
    let result = report.result;
    let fleet = &result.figures.fleet;
    document.heading("Where the card-hours go");
    document.chart(utilization(document.layout, result));
    let mut table = Table::new(&[&["Card-hours"], &BUCKETS.map(|(name, _)| name)[..], &["Owned"]].concat());
    for (name, buckets) in [("By compute", compute(fleet)), ("By memory", memory(fleet))] {
        table.row([&[name.to_owned()], &buckets.map(number)[..], &[shown(fleet.capacity.owned, number)]].concat());
    }
    document.table(table);
    if result.figures.pools.len() > 1 {
        document.subheading("Each pool");
        document.long_table(pools(result), "pool");
    }
    let Some(run) = report.run else { return };
    document.chart(PriceCurve::of(run, result).and_then(|price_curve| curve(document.layout, result, &price_curve)));
    let Some(typical) = report.typical else {
        return document
            .note("There are too many hours, pools and tenants to show hour by hour. Shorten the horizon for that.");
    };
    let busiest = &typical.detail.snapshot;
    let week = typical.week(busiest.at_h);
    if !week.tenants.is_empty() {
        let note = format!(
            "Hourly means in run {} of {}, whose break-even is the median. The dashed line marks its busiest moment.",
            typical.number, result.scenario.run.replications
        );
        document.chart(week_chart(document.layout, typical, &week, busiest.at_h, &note).map(|(chart, _)| chart));
        document.chart(slots_chart(document.layout, typical, &week, busiest, "The cards at the busiest moment"));
    }
}

fn compute(totals: &Totals) -> [f64; 5] {
    let capacity = &totals.capacity;
    [capacity.allocated, capacity.stranded, capacity.idle, capacity.spare, capacity.down].map(mean)
}

fn memory(totals: &Totals) -> [f64; 5] {
    let memory = &totals.memory;
    [memory.allocated, memory.stranded, memory.idle, totals.capacity.spare, totals.capacity.down].map(mean)
}

fn utilization(layout: Layout, result: &RunResult) -> Chart {
    let fleet = &result.figures.fleet;
    let pools = &result.figures.pools;
    let row = |name: &str, share| RowLabel::new(name, format!("{} allocated", shown(share, percent)));
    let mut all = vec![
        (row("Compute", fleet.utilization), (compute(fleet), fleet)),
        (row("Memory", fleet.memory_utilization), (memory(fleet), fleet)),
    ];
    // The table lists any number of pools.
    if (2..=12).contains(&pools.len()) {
        all.extend(pools.iter().map(|(pool, figures)| {
            (
                row(&format!("Compute of {pool}"), figures.totals.utilization),
                (compute(&figures.totals), &figures.totals),
            )
        }));
    }
    let (words, bars): (Vec<_>, Vec<_>) = all.into_iter().unzip();
    let mut chart = Chart::new(layout, "utilization", "Utilization of compute and of memory", "");
    chart.legend(BUCKETS.map(|(name, colour)| (Sign::Block, colour, name)));
    let rows = RowFrame::new(&mut chart, &words, Axis::from_zero("Share of card-hours owned", Unit::Share, "", [1.0]));
    for (index, (buckets, totals)) in bars.into_iter().enumerate() {
        let shares = buckets.map(|bucket| bucket / mean(totals.capacity.owned));
        rows.stack(&mut chart, index, shares.into_iter().zip(BUCKETS.map(|(_, colour)| colour)));
    }
    chart
}

fn pools(result: &RunResult) -> Table {
    let header = ["Pool", "Card", "Nodes", "Compute used", "Memory used", "Cost", "Profit", "Break-even"];
    let mut table = Table::new(&header).with_words_in(0..2);
    let show = |value| cash(result, value);
    for ((pool, figures), written) in result.figures.pools.iter().zip(result.scenario.pools.values()) {
        let totals = &figures.totals;
        table.row([
            name(pool),
            name(&written.card),
            shown(totals.nodes, number),
            shown(totals.utilization, percent),
            shown(totals.memory_utilization, percent),
            shown(totals.cost.total, show),
            totals.profit.map(|profit| show(profit.mean)).unwrap_or_default(),
            shown(totals.break_even.per_card_hour, show),
        ]);
    }
    table
}

fn curve(layout: Layout, result: &RunResult, curve: &PriceCurve) -> Option<Chart> {
    let reached = result.figures.fleet.utilization?.mean;
    let price = curve.price_at(reached);
    let covering = curve.covering_utilization();
    let mut note =
        "The same fleet and mix of work, more or less used. This is arithmetic and not simulation: a fuller \
                    fleet makes more work wait or leave."
            .to_owned();
    note.extend(covering.map(|share| format!(" Revenue covers cost from {}.", percent(share))));
    let mut chart = Chart::new(layout, "break_even_curve", "Break-even against utilization", &note);

    // The curve climbs without end to the left, and a list price far above it would flatten it.
    let earned = curve.earned.filter(|earned| *earned <= 4.0 * price);
    let highest = (2.0 * price).max(1.1 * earned.unwrap_or(0.0));
    let y = Axis::from_zero(
        "Break-even per allocated card-hour",
        Unit::Money,
        &result.scenario.business.currency,
        [highest],
    );
    let mut legend = vec![(Sign::Target, BLUE, format!("Reached: {} at {}", cash(result, price), percent(reached)))];
    legend.extend(earned.map(|earned| (Sign::Dashes, GREEN, format!("Earned: {}", cash(result, earned)))));
    let has_ceiling = curve.ceiling < 0.9995;
    legend.extend(
        has_ceiling.then(|| (Sign::Dashes, MUTED, format!("Most that could be sold: {}", percent(curve.ceiling)))),
    );
    chart.legend(legend);

    let from = curve.utilization_at(y.high).clamp(0.0, reached);
    let x = Axis::from_zero("Utilization: share of owned card-hours allocated", Unit::Share, "", [1.0]);
    let plot = Plot::new(&mut chart, x, y, 210.0);
    // Equal ratios keep the steep end smooth.
    let first = from.max(reached / 1e3);
    let steps = (0..=CURVE_STEPS)
        .map(|step| first * libm::pow(curve.ceiling / first, f64::from(step) / f64::from(CURVE_STEPS)));
    chart.line(steps.map(|used| plot.at(used, curve.price_at(used))), BLUE, 2.2);
    if let Some(earned) = earned {
        plot.level(&mut chart, earned, GREEN);
    }
    if has_ceiling {
        plot.upright(&mut chart, curve.ceiling, MUTED);
    }
    chart.sign(plot.at(reached, price), Sign::Target, BLUE);
    Some(chart)
}

/// The name and colour of each of a week's tenants, and of the others if they held anything.
pub(super) fn tenant_colours(typical: TypicalRun<'_>, week: &OccupancyWeek) -> Vec<(String, Colour)> {
    let names = week.tenants.iter().map(|&tenant| name(&typical.run.sim_input.tenants[tenant].name));
    names.chain(week.has_others.then(|| "Other tenants".to_owned())).zip(TENANTS).collect()
}

/// The chart, and the frame that places a time on it.
pub(in crate::report) fn week_chart(
    layout: Layout,
    typical: TypicalRun<'_>,
    week: &OccupancyWeek,
    marked_h: f64,
    note: &str,
) -> Option<(Chart, Plot)> {
    let from_h = week.hours.first()?.from_h;
    let to_h = week.hours.last()?.to_h;
    let tenants = tenant_colours(typical, week);
    let stack = |hour: &HourlyOccupancy| {
        [&hour.held[..tenants.len()], &[hour.stranded, hour.idle, hour.spare, hour.down]].concat()
    };
    let stacks: Vec<Vec<f64>> = week.hours.iter().map(stack).collect();
    let mut layers = tenants.clone();
    layers.extend(BUCKETS[1..].iter().map(|&(name, colour)| (name.to_owned(), colour)));
    let is_seen = |layer: &usize| stacks.iter().any(|stack| stack[*layer] > 1e-9);
    let seen: Vec<usize> = (0..layers.len()).filter(is_seen).collect();

    let is_all = to_h - from_h >= crate::units::hours(typical.run.sim_input.horizon);
    let title = format!("Who held the cards, {}", if is_all { "over the window" } else { "over a week" });
    let mut chart = Chart::new(layout, "week", &title, note);
    let outage_ends_h = typical.detail.outage_hours().into_iter().map(|hour| hour as f64 + 1.0);
    let outages_h: Vec<f64> = outage_ends_h.filter(|&at_h| from_h < at_h && at_h <= to_h).collect();
    let outage_sign = (!outages_h.is_empty()).then_some((Sign::Pointer, DOWN, "An outage begins"));
    chart.legend(seen.iter().map(|&layer| (Sign::Block, layers[layer].1, layers[layer].0.as_str())).chain(outage_sign));
    let owned: f64 = stacks[0].iter().sum();
    let mut y = Axis::from_zero("Cards", Unit::Number, "", [owned]);
    y.ticks.retain(|(value, _)| *value <= owned * 1.001);
    y.high = owned;
    let plot = Plot::new(&mut chart, clock(typical, from_h, to_h), y, 230.0);
    // Each layer is filled down to the axis, the highest first, so that no seam shows between them.
    for &layer in seen.iter().rev() {
        let top =
            week.hours.iter().zip(&stacks).flat_map(|(hour, stack)| {
                [hour.from_h, hour.to_h].map(|time| plot.at(time, stack[..=layer].iter().sum()))
            });
        chart.area(top.chain([plot.at(to_h, 0.0), plot.at(from_h, 0.0)]), layers[layer].1, 1.0);
    }
    for at_h in outages_h {
        let (x, top) = plot.at(at_h, owned);
        chart.sign((x, top - 8.0), Sign::Pointer, DOWN);
    }
    plot.upright(&mut chart, marked_h, INK);
    Some((chart, plot))
}

/// Midnights, or the hours of a short window.
fn clock(typical: TypicalRun<'_>, from_h: f64, to_h: f64) -> Axis {
    let (every, pattern) = match to_h - from_h {
        ..2.0 => {
            let mut axis = Axis::from_zero("Time since the window opened", Unit::Seconds, "", [to_h * 3600.0]);
            axis.ticks.iter_mut().for_each(|(time, _)| *time /= 3600.0);
            return Axis { high: axis.high / 3600.0, ..axis };
        }
        ..12.0 => (1, "%H:%M"),
        ..60.0 => (6, "%a %H:%M"),
        _ => (24, "%a %-d %b"),
    };
    let hours = (from_h as i64..=to_h as i64).filter(|hour| hour % every == 0).map(|hour| hour as f64);
    let ticks = hours.map(|hour| (hour, typical.time(hour).strftime(pattern).to_string())).collect();
    Axis { title: String::new(), low: from_h, high: to_h, ticks }
}
