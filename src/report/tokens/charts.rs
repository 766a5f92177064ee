//! The bills as bars, cost against volume, and the map of the cheapest option.

use indexmap::IndexSet;

use super::words::Words;
use crate::analysis::buy::{Kind, Part, Quote, Verdict};
use crate::analysis::figures::Unit;
use crate::report::chart::colour::{
    ALERT, AMBER, BLUE, Colour, DOWN, GREEN, IDLE, INK, LINES, NAVY, PALE, PAPER, SKY, SPARE, TENANTS, between,
};
use crate::report::chart::{Axis, Chart, Layout, Plot, RowFrame, RowLabel, Sign};
use crate::report::format::number;
use crate::units::Count;

const VOLUME: &str = "Output tokens a month, with input in your proportion";

fn group(part: Part) -> (&'static str, Colour) {
    match part {
        Part::Input | Part::Cached | Part::Output => ("API tokens", SKY),
        Part::Rent | Part::Capital | Part::Hosting | Part::Energy => ("Servers", NAVY),
        Part::Spares => ("Spares", SPARE),
        Part::Failures | Part::ColdStarts | Part::Interruptions => ("Failures, starts and interruptions", ALERT),
        Part::Storage | Part::Transfer => ("Storage and transfer", GREEN),
        Part::Engineers => ("Engineers", AMBER),
    }
}

/// An option has one colour in every chart. APIs are shades of blue.
fn colour(verdict: &Verdict, key: &str) -> Colour {
    match verdict.options[key].kind {
        Kind::Api => {
            let mut apis = verdict.options.iter().filter(|(_, quote)| quote.kind == Kind::Api);
            let rank = apis.position(|(other, _)| other == key).unwrap_or(0);
            [SKY, BLUE, NAVY, between(PALE, SKY, 0.4)][rank % 4]
        }
        Kind::OnDemand => DOWN,
        Kind::Reserved => GREEN,
        Kind::Owned => AMBER,
        Kind::Autoscaled => LINES[3],
        Kind::Serverless => TENANTS[3],
        Kind::SpotBatch => ALERT,
        Kind::Overflow => between(GREEN, PAPER, 0.55),
        Kind::Managed => SPARE,
    }
}

/// Over logarithms, with a tick at each power of ten.
pub(super) fn powers(title: &str, low: f64, high: f64, show: impl Fn(f64) -> String) -> Axis {
    let tick = |power: i32| (f64::from(power), show(libm::pow(10.0, power.into())));
    let ticks = ((low - 1e-9).ceil() as i32..=(high + 1e-9).floor() as i32).map(tick).collect();
    Axis { title: title.to_owned(), low, high, ticks }
}

pub(super) fn bills(layout: Layout, verdict: &Verdict) -> Chart {
    let words = Words(verdict);
    let mut chart =
        Chart::new(layout, "options", "What each option costs a month", "Those that are ruled out are pale.");
    let parts: std::collections::BTreeSet<Part> =
        verdict.options.values().flat_map(|quote| quote.parts.keys().copied()).collect();
    let groups: indexmap::IndexMap<&str, Colour> = parts.into_iter().map(group).collect();
    chart.legend(groups.iter().map(|(name, colour)| (Sign::Block, *colour, name)));
    let row = |(key, quote): (&String, &Quote)| {
        let row =
            RowLabel::new(words.name(key), words.cash(quote.monthly)).bold(verdict.cheapest.as_ref() == Some(key));
        row.remark(if quote.ruled_out.is_empty() { "" } else { "ruled out" })
    };
    let axis = Axis::from_zero("", Unit::Money, &verdict.currency, verdict.options.values().map(|quote| quote.monthly));
    let rows = RowFrame::new(&mut chart, &verdict.options.iter().map(row).collect::<Vec<_>>(), axis);
    for (index, quote) in verdict.options.values().enumerate() {
        let fade = if quote.ruled_out.is_empty() { 0.0 } else { 0.65 };
        let lengths = groups.iter().map(|(name, colour)| {
            let parts = quote.parts.iter().filter(|(part, _)| group(**part).0 == *name);
            (parts.map(|(_, cost)| cost).sum(), between(*colour, PAPER, fade))
        });
        rows.stack(&mut chart, index, lengths);
    }
    chart
}

/// Nothing, where no option with a cost is open to the buyer.
pub(super) fn curves(layout: Layout, verdict: &Verdict) -> Option<Chart> {
    let words = Words(verdict);
    let volumes = &verdict.curves.output_per_month;
    let (low, high) = span(&verdict.map.output_per_month);
    let open = verdict.options.iter().filter(|(_, quote)| quote.ruled_out.is_empty() && quote.monthly > 0.0);
    let line = |key: &String| -> Vec<(f64, f64)> {
        let points = volumes.iter().zip(&verdict.curves.monthly[key]);
        let points = points.map(|(output, cost)| (libm::log10(*output), libm::log10(cost / output * 1e6)));
        points.filter(|(x, _)| (low - 1e-9..=high + 1e-9).contains(x)).collect()
    };
    let lines: Vec<_> = open.map(|(key, _)| (key, line(key))).collect();
    let heights = || lines.iter().flat_map(|(_, line)| line).map(|(_, y)| *y);
    let bottom = heights().reduce(f64::min)?.floor();
    // Dearer than this, no line is in the running. The chart reaches the buyer's own cost, however high.
    let own = verdict.cheapest.as_ref().map_or(bottom, |key| libm::log10(verdict.options[key].per_million_output));
    let top = heights().fold(bottom + 1.0, f64::max).min((bottom + 3.0).max(own + 0.5)).ceil();

    let note = "Both axes are logarithmic. Each jump is one more server. The lowest line is the cheapest option.";
    let mut chart = Chart::new(layout, "volumes", "Cost against volume", note);
    let entries = lines.iter().map(|(key, _)| (Sign::Line, colour(verdict, key), words.name(key)));
    chart.legend(entries.chain([(Sign::Dashes, INK, "Your volume".to_owned())]));
    let y = powers("A million output tokens, with their input", bottom, top, |cost| words.cash(cost));
    let plot = Plot::new(&mut chart, powers(VOLUME, low, high, |volume| Count(volume).to_string()), y, 300.0);
    plot.upright(&mut chart, libm::log10(verdict.traffic.output_per_month), INK);
    for (key, line) in lines.iter().rev() {
        for stretch in line.split(|(_, y)| *y > top) {
            chart.line(stretch.iter().map(|&(x, y)| plot.at(x, y)), colour(verdict, key), 1.8);
        }
    }
    Some(chart)
}

/// The logarithms of the outer edges of the map's columns.
fn span(middles: &[f64]) -> (f64, f64) {
    let [first, second, last] = [0, 1, middles.len() - 1].map(|at| libm::log10(middles[at]));
    (first - (second - first) / 2.0, last + (second - first) / 2.0)
}

pub(super) fn map(layout: Layout, verdict: &Verdict) -> Chart {
    let words = Words(verdict);
    let map = &verdict.map;
    let note = "At your mix of tokens, among the options open to you. Upward, more of the load falls in its busiest \
                hours. Stripes come from buying whole servers.";
    let mut chart = Chart::new(layout, "map", "The cheapest option, by volume and height of peak", note);
    let fill = |key: &Option<String>| key.as_ref().map_or(IDLE, |key| colour(verdict, key));
    let by_column = (0..map.output_per_month.len()).flat_map(|column| map.cheapest.iter().map(move |row| &row[column]));
    let entries = by_column.collect::<IndexSet<_>>().into_iter().map(|key| {
        (Sign::Block, fill(key), key.as_ref().map_or("All are ruled out".to_owned(), |key| words.name(key)))
    });
    chart.legend(entries.chain([(Sign::Target, INK, "You".to_owned())]));

    let (low, high) = span(&map.output_per_month);
    let top = libm::log2(map.peak_to_mean[map.peak_to_mean.len() - 1]).max(1e-6);
    let width = (high - low) / map.output_per_month.len() as f64;
    let height = top / (map.peak_to_mean.len() - 1) as f64;
    let ticks =
        (0..=(top + 1e-9) as i32).map(|power| (f64::from(power), format!("{}x", number(libm::exp2(power.into())))));
    let y = Axis {
        title: "Peak load over mean load".to_owned(),
        low: -height / 2.0,
        high: top + height / 2.0,
        ticks: ticks.collect(),
    };
    let plot = Plot::new(&mut chart, powers(VOLUME, low, high, |volume| Count(volume).to_string()), y, 272.0);
    for (row, keys) in map.cheapest.iter().enumerate() {
        let mut left = low;
        let middle = row as f64 * height;
        for run in keys.chunk_by(PartialEq::eq) {
            let right = left + width * run.len() as f64;
            // Each block reaches under those that follow it, so that no seam shows.
            chart.block(plot.at(left, middle + height), plot.at(right + width, middle - height / 2.0), fill(&run[0]));
            left = right;
        }
    }
    let traffic = &verdict.traffic;
    chart.sign(plot.at(libm::log10(traffic.output_per_month), libm::log2(traffic.peak_to_mean)), Sign::Target, INK);
    chart
}
