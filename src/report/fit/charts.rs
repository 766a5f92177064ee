//! Each chart of a fit: the data in amber, and the fit in blue.

use crate::analysis::figures::Unit;
use crate::analysis::fit::{Curve, Point, View};
use crate::report::chart::colour::{AMBER, BLUE, PAPER, between};
use crate::report::chart::{Axis, Chart, Layout, Plot, RowFrame, RowLabel, Sign};
use crate::report::format::number;

const BAND_OPACITY: f64 = 0.18;
/// The ticks of an axis of lengths of time.
const LENGTHS: [(f64, &str); 10] = [
    (1.0, "1 s"),
    (10.0, "10 s"),
    (60.0, "1 min"),
    (600.0, "10 min"),
    (3600.0, "1 h"),
    (21_600.0, "6 h"),
    (86_400.0, "1 d"),
    (604_800.0, "7 d"),
    (2_592_000.0, "30 d"),
    (31_536_000.0, "1 y"),
];

pub(super) struct Labels {
    pub(super) file: &'static str,
    /// The names of the two axes in its CSV.
    pub(super) columns: (&'static str, &'static str),
    title: &'static str,
    note: &'static str,
    /// The title of the values' axis.
    values: &'static str,
}

pub(super) fn labels(view: View) -> Labels {
    let of = |file, columns, title, note, values| Labels { file, columns, title, note, values };
    let in_time =
        "A fit has busy spells like the data's, but at other times, so the data should leave the band now and then.";
    let by_rank = "Every hour, from the busiest to the quietest. The fit's line is its median run.";
    let tails = "Both axes are logarithmic, to show the long tail.";
    match view {
        View::CardsInTime => {
            of("in_time", ("time_s", "cards"), "Cards in use, if no job had to wait", in_time, "Cards")
        }
        View::LoadInTime => of("in_time", ("time_s", "per_s"), "Load over time", in_time, "Requests a second"),
        View::LoadByMinute => of(
            "in_time",
            ("time_s", "per_s"),
            "Load, minute by minute",
            "The fit's line is its mean.",
            "Requests a second",
        ),
        View::DownInTime => of(
            "in_time",
            ("time_s", "down_share"),
            "Nodes down over time",
            "The fit's line is its mean, and it spends nine tenths of the time in its band.",
            "Share of nodes down",
        ),
        View::CardsByRank => of("by_rank", ("time_share", "cards"), "How often each load is reached", by_rank, "Cards"),
        View::LoadByRank => {
            of("by_rank", ("time_share", "per_s"), "How often each load is reached", by_rank, "Requests a second")
        }
        View::DownByRank => of(
            "by_rank",
            ("time_share", "down_share"),
            "How often so many nodes are down",
            "The fit's line is its median run.",
            "Share of nodes down",
        ),
        View::Week => of(
            "week",
            ("hour", "weight"),
            "Arrivals by the hour",
            "The fit keeps only as much of the pattern as stands out from chance.",
            "Rate, over its mean",
        ),
        View::Durations => {
            of("durations", ("duration_s", "share"), "How long jobs run", tails, "Share of jobs that run this long")
        }
        View::Repairs => {
            of("repairs", ("repair_s", "share"), "How long repairs take", tails, "Share of repairs that take this long")
        }
        View::Sizes => of("sizes", ("most_cards", "card_hours"), "Card-hours by size of job", "", "Card-hours"),
        View::Bursts => of(
            "bursts",
            ("interval_s", "variance_ratio"),
            "How requests bunch",
            "Poisson arrivals would give 1 throughout. The fit is made to meet the data at a minute.",
            "Variance of the count, over its mean",
        ),
    }
}

pub(super) fn chart(layout: Layout, curve: &Curve) -> Chart {
    let Labels { file, title, note, values, .. } = labels(curve.view);
    let mut chart = Chart::new(layout, file, title, note);
    if curve.view == View::Sizes {
        sizes(&mut chart, &curve.points, values);
        return chart;
    }
    let band = if curve.view == View::DownInTime { "Its usual range" } else { "9 of its runs in 10" };
    let band = curve.points[0].band.map(|_| (Sign::Block, between(PAPER, BLUE, BAND_OPACITY), band));
    chart.legend([(Sign::Line, AMBER, "Data"), (Sign::Line, BLUE, "Fit")].into_iter().chain(band));
    let is_tail = matches!(curve.view, View::Durations | View::Repairs);
    let scaled = |is_logarithmic: bool, value: f64| if is_logarithmic { libm::log10(value) } else { value };
    let is_of_lengths = is_tail || curve.view == View::Bursts;
    let plot = Plot::new(&mut chart, across(curve), upright(curve, values), 210.0);
    let line = |of: fn(&Point) -> Option<f64>| {
        let drawn =
            curve.points.iter().filter_map(|point| Some((point.x, of(point).filter(|y| !is_tail || *y > 0.0)?)));
        drawn.map(|(x, y)| plot.at(scaled(is_of_lengths, x), scaled(is_tail, y))).collect::<Vec<_>>()
    };
    if band.is_some() {
        let low = line(|point| Some(point.band?.0));
        let high = line(|point| Some(point.band?.1));
        chart.area(low.into_iter().chain(high.into_iter().rev()), BLUE, BAND_OPACITY);
    }
    chart.line(line(|point| Some(point.data)), AMBER, if curve.points.len() > 100 { 1.5 } else { 3.0 });
    chart.line(line(|point| Some(point.fit)), BLUE, 1.6);
    chart
}

fn across(curve: &Curve) -> Axis {
    let first = curve.points[0].x;
    let last = curve.points[curve.points.len() - 1].x;
    let axis = |title: &str, (low, high), ticks| Axis { title: title.to_owned(), low, high, ticks };
    match curve.view {
        View::Week if last > 24.0 => {
            let days = (0..).zip(["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]);
            let ticks = days.map(|(day, name)| (f64::from(day * 24), name.to_owned()));
            axis("Each tick is that day's first hour", (0.0, last), ticks.collect())
        }
        View::Week => {
            axis("", (0.0, last), (0..8).map(|tick| (f64::from(tick * 3), format!("{:02}:00", tick * 3))).collect())
        }
        View::Durations | View::Repairs | View::Bursts => {
            let low = LENGTHS.iter().map(|&(length, _)| length).rfind(|length| *length <= first).unwrap_or(first);
            let ticks = LENGTHS.iter().filter(|&&(length, _)| (low..=last).contains(&length));
            let title = if curve.view == View::Bursts { "The interval in which requests are counted" } else { "" };
            axis(
                title,
                (libm::log10(low), libm::log10(last)),
                ticks.map(|&(length, name)| (libm::log10(length), name.to_owned())).collect(),
            )
        }
        View::CardsByRank | View::LoadByRank | View::DownByRank => {
            Axis::from_zero("Share of the time", Unit::Share, "", [last])
        }
        _ => Axis::from_zero("Time from the first row", Unit::Seconds, "", [last]),
    }
}

fn upright(curve: &Curve, title: &str) -> Axis {
    let values = curve.points.iter().flat_map(|point| [point.data, point.fit, point.band.map_or(0.0, |band| band.1)]);
    match curve.view {
        View::Durations | View::Repairs => {
            let least = curve.points.iter().map(|point| point.data).filter(|share| *share > 0.0).fold(0.1, f64::min);
            let low = libm::log10(least).floor();
            let tick = |power: i32| (f64::from(power), format!("{}%", number(10_f64.powi(power + 2))));
            Axis { title: title.to_owned(), low, high: 0.0, ticks: (low as i32..=0).map(tick).collect() }
        }
        View::DownInTime | View::DownByRank => Axis::from_zero(title, Unit::Share, "", values),
        _ => Axis::from_zero(title, Unit::Number, "", values),
    }
}

fn sizes(chart: &mut Chart, points: &[Point], title: &str) {
    chart.legend([(Sign::Block, AMBER, "Data"), (Sign::Block, BLUE, "Fit")]);
    let row = |point: &Point| {
        let name = match point.x {
            ..2.0 => "1 card or less".to_owned(),
            2.0..4.0 => "2 cards".to_owned(),
            most => format!("{} to {} cards", number(most / 2.0 + 1.0), number(most)),
        };
        RowLabel::new(name, number(point.data)).remark(format!("fit: {}", number(point.fit)))
    };
    let axis = Axis::from_zero(title, Unit::Number, "", points.iter().flat_map(|point| [point.data, point.fit]));
    let rows = RowFrame::new(chart, &points.iter().map(row).collect::<Vec<_>>(), axis);
    for (index, point) in points.iter().enumerate() {
        rows.strip(chart, index, (0.0, point.data), (-10.0, -0.5), AMBER);
        rows.strip(chart, index, (0.0, point.fit), (0.5, 10.0), BLUE);
    }
}
