//! The section on where the card-hours went: overall, by pool, against the price, and hour by hour.

use maud::{Markup, html};

use super::Report;
use crate::analysis::closeup::{Level, Week};
use crate::analysis::figures::Totals;
use crate::report::format::{Unit, number, percent};
use crate::report::out::chart::colour::{ALERT, BLUE, Colour, DOWN, GREEN, IDLE, INK, MUTED, SPARE, TENANTS};
use crate::report::out::chart::{Axis, Chart, Plot, Row, Rows, Sign};
use crate::report::out::folder::Folder;
use crate::report::out::page::{Table, mean, name, shown};

const BUCKETS: [(&str, Colour); 5] =
    [("Allocated", BLUE), ("Stranded", ALERT), ("Idle", IDLE), ("Spare", SPARE), ("Down", DOWN)];
const CURVE_STEPS: u32 = 120;

pub(super) fn overall(report: &Report<'_>, folder: &mut Folder<'_>) -> Markup {
    let fleet = &report.result.figures.fleet;
    let mut table = Table::new(1, ["Card-hours"].into_iter().chain(BUCKETS.map(|it| it.0)).chain(["Owned"]));
    for (name, buckets) in [("By compute", compute(fleet)), ("By memory", memory(fleet))] {
        table
            .row([name.to_owned()].into_iter().chain(buckets.map(number)).chain([shown(fleet.capacity.owned, number)]));
    }
    html! {
        h2 { "Where the card-hours go" }
        (folder.figure(utilization(report)))
        (table)
        @if report.result.figures.pools.len() > 1 { h3 { "Each pool" } (pools(report)) }
        (folder.figure(curve(report)))
    }
}

fn compute(totals: &Totals) -> [f64; 5] {
    let it = &totals.capacity;
    [it.allocated, it.stranded, it.idle, it.spare, it.down].map(mean)
}

fn memory(totals: &Totals) -> [f64; 5] {
    let it = &totals.memory;
    [it.allocated, it.stranded, it.idle, totals.capacity.spare, totals.capacity.down].map(mean)
}

fn utilization(report: &Report<'_>) -> Chart {
    let (fleet, pools) = (&report.result.figures.fleet, &report.result.figures.pools);
    let row = |name: &str, share| Row::new(name, format!("{} allocated", shown(share, percent)));
    let mut all = vec![
        (row("Compute", fleet.utilization), (compute(fleet), fleet)),
        (row("Memory", fleet.memory_utilization), (memory(fleet), fleet)),
    ];
    // The table lists any number of pools.
    if (2..=12).contains(&pools.len()) {
        all.extend(pools.iter().map(|(pool, it)| {
            (row(&format!("Compute of {pool}"), it.totals.utilization), (compute(&it.totals), &it.totals))
        }));
    }
    let (words, bars): (Vec<_>, Vec<_>) = all.into_iter().unzip();
    let mut chart = Chart::new("utilization", "Utilization of compute and of memory", "");
    chart.legend(BUCKETS.map(|(name, colour)| (Sign::Block, colour, name)));
    let rows = Rows::new(&mut chart, &words, Axis::from_zero("Share of card-hours owned", Unit::Share, "", [1.0]));
    for (index, (buckets, totals)) in bars.into_iter().enumerate() {
        let shares = buckets.map(|bucket| bucket / mean(totals.capacity.owned));
        rows.stack(&mut chart, index, shares.into_iter().zip(BUCKETS.map(|it| it.1)));
    }
    chart
}

fn pools(report: &Report<'_>) -> Table {
    let header = ["Pool", "Card", "Nodes", "Compute used", "Memory used", "Cost", "Profit", "Break-even"];
    let (mut table, show) = (Table::new(2, header), |value| report.money(value));
    for ((pool, figures), written) in report.result.figures.pools.iter().zip(report.result.scenario.pools.values()) {
        let it = &figures.totals;
        table.row([
            name(pool),
            name(&written.card),
            shown(it.nodes, number),
            shown(it.utilization, percent),
            shown(it.memory_utilization, percent),
            shown(it.cost.total, show),
            it.profit.map(|profit| show(profit.mean)).unwrap_or_default(),
            shown(it.break_even.per_card_hour, show),
        ]);
    }
    table
}

fn curve(report: &Report<'_>) -> Option<Chart> {
    let (curve, reached) = (report.curve.as_ref()?, report.result.figures.fleet.utilization?.mean);
    let (price, covering) = (curve.price_at(reached), curve.covering_utilization());
    let mut note =
        "The same fleet and mix of work, more or less used. This is arithmetic and not simulation: a fuller \
                    fleet makes more work wait or leave."
            .to_owned();
    note.extend(covering.map(|share| format!(" Revenue covers cost from {}.", percent(share))));
    let mut chart = Chart::new("break_even_curve", "Break-even against utilization", &note);

    // The curve climbs without end to the left, and a list price far above it would flatten it.
    let earned = curve.earned.filter(|earned| *earned <= 4.0 * price);
    let highest = (2.0 * price).max(1.1 * earned.unwrap_or(0.0));
    let y = Axis::from_zero("Break-even per allocated card-hour", Unit::Money, report.currency, [highest]);
    let mut legend = vec![(Sign::Target, BLUE, format!("Reached: {} at {}", report.money(price), percent(reached)))];
    legend.extend(earned.map(|it| (Sign::Dashes, GREEN, format!("Earned: {}", report.money(it)))));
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
pub(super) fn tenant_colours(report: &Report<'_>, week: &Week) -> Vec<(String, Colour)> {
    let names = week.tenants.iter().map(|&tenant| name(&report.run.sim_input.tenants[tenant].name));
    names.chain(week.has_others.then(|| "Other tenants".to_owned())).zip(TENANTS).collect()
}

pub(super) fn week(report: &Report<'_>, week: &Week, marked_h: f64, note: &str) -> Option<Chart> {
    let (from_h, to_h) = (week.hours.first()?.from_h, week.hours.last()?.to_h);
    let tenants = tenant_colours(report, week);
    let stack = |it: &Level| [&it.held[..tenants.len()], &[it.stranded, it.idle, it.spare, it.down]].concat();
    let stacks: Vec<Vec<f64>> = week.hours.iter().map(stack).collect();
    let mut layers = tenants.clone();
    layers.extend(BUCKETS[1..].iter().map(|&(name, colour)| (name.to_owned(), colour)));
    let is_seen = |layer: &usize| stacks.iter().any(|stack| stack[*layer] > 1e-9);
    let seen: Vec<usize> = (0..layers.len()).filter(is_seen).collect();

    let is_all = to_h - from_h >= crate::units::hours(report.run.sim_input.horizon);
    let title = format!("Who held the cards, {}", if is_all { "over the window" } else { "over a week" });
    let mut chart = Chart::new("week", &title, note);
    chart.legend(seen.iter().map(|&layer| (Sign::Block, layers[layer].1, &layers[layer].0)));
    let owned: f64 = stacks[0].iter().sum();
    let mut y = Axis::from_zero("Cards", Unit::Number, "", [owned]);
    y.ticks.retain(|(value, _)| *value <= owned * 1.001);
    y.high = owned;
    let plot = Plot::new(&mut chart, clock(report, from_h, to_h), y, 230.0);
    // Each layer is filled down to the axis, the highest first, so that no seam shows between them.
    for &layer in seen.iter().rev() {
        let top =
            week.hours.iter().zip(&stacks).flat_map(|(hour, stack)| {
                [hour.from_h, hour.to_h].map(|time| plot.at(time, stack[..=layer].iter().sum()))
            });
        chart.area(top.chain([plot.at(to_h, 0.0), plot.at(from_h, 0.0)]), layers[layer].1, 1.0);
    }
    plot.upright(&mut chart, marked_h, INK);
    Some(chart)
}

/// Midnights, or the hours of a short window.
fn clock(report: &Report<'_>, from_h: f64, to_h: f64) -> Axis {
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
    let ticks = hours.map(|hour| (hour, report.time(hour).strftime(pattern).to_string())).collect();
    Axis { title: String::new(), low: from_h, high: to_h, ticks }
}
