//! The servers that were searched: the best one in words, and all of them as a table and a chart.

use super::charts::powers;
use super::words::Words;
use crate::analysis::buy::{Basis, Candidate, Kind, Latency, Verdict};
use crate::report::chart::colour::{AMBER, BLUE, INK};
use crate::report::chart::{Axis, Chart, Layout, Pen, Plot, Sign};
use crate::report::document::Document;
use crate::report::format::{counted, latency, name, number, percent};
use crate::report::sheet::Sheet;
use crate::report::table::Table;
use crate::scenario::serving::first_token::MAX_CHECKED_LOAD;
use crate::text::{grouped, spelling};
use crate::units::Count;

/// The chart leaves out servers that cost more than this many times the cheapest.
const DEAREST_SHOWN: f64 = 10.0;

/// What the best server makes, and how much of it the buyer needs.
pub(super) fn capacity(verdict: &Verdict) -> Option<String> {
    let capacity = verdict.server.as_ref()?;
    let traffic = &verdict.traffic;
    let cards = capacity
        .card
        .as_ref()
        .map_or(counted(capacity.cards, "card"), |card| format!("{} x {}", capacity.cards, name(card)));
    let model = capacity.model.as_ref().map(|model| format!("{} on ", name(model))).unwrap_or_default();
    let precisions = capacity.quantization.as_ref().zip(capacity.kv_cache.as_ref());
    let precisions =
        precisions.map(|(weights, cache)| format!(" at {weights}, with an {cache} cache")).unwrap_or_default();
    let [input, output] =
        [traffic.input_per_month, traffic.output_per_month].map(|tokens| number(tokens / traffic.requests_per_month));
    let basis = match (capacity.basis, capacity.output_tokens_per_s_range) {
        (Basis::Stated, _) => "as stated".to_owned(),
        (_, None) => format!("with requests of {input} in and {output} out, by a fit to measurements"),
        (_, Some(range)) => {
            let [low, high] = range.map(|end| Count(end / capacity.output_tokens_per_s * capacity.capacity_per_month));
            format!("with requests of {input} in and {output} out, by estimate (likely {low} to {high})")
        }
    };
    Some(format!(
        "{model}{cards}{precisions}: {} output tokens a month {basis}. Your load fills {} servers on average, and {} at the peak.",
        Count(capacity.capacity_per_month),
        number(capacity.mean_load),
        number(capacity.peak_load)
    ))
}

/// How the cheapest option on servers answers.
pub(super) fn at_the_peak(verdict: &Verdict) -> Option<String> {
    let quote = verdict.options.values().find(|quote| quote.ruled_out.is_empty() && quote.latency.is_some())?;
    let found = quote.latency?;
    let first = match found.p50_time_to_first_token_s.zip(found.p99_time_to_first_token_s) {
        Some((p50_s, p99_s)) => {
            format!(
                "the first token takes {} at the median and {} at the 99th percentile",
                latency(p50_s),
                latency(p99_s)
            )
        }
        None if quote.kind == Kind::Overflow => "the requests that find it full go to the API".to_owned(),
        None => "requests queue without limit for their first token".to_owned(),
    };
    let caution = match found.peak_utilization > MAX_CHECKED_LOAD && found.p99_time_to_first_token_s.is_some() {
        true => " On a server so full, waits can be several times as long: --time-to-first-token leaves room.",
        false => "",
    };
    Some(format!(
        "{}: at the peak a server is {} busy, {first}, and each further token takes {}.{caution}",
        name(&quote.name),
        percent(found.peak_utilization),
        latency(found.time_per_token_s)
    ))
}

/// Adds the `most` cheapest, unless there was nothing to choose between.
pub(super) fn list(document: &mut Document, verdict: &Verdict, most: usize) {
    let listed = &verdict.servers[..if verdict.servers.len() > 1 { most.min(verdict.servers.len()) } else { 0 }];
    let title = format!("Cheapest of {} servers tried", verdict.servers.len());
    let header = [&title, "Best as", "A month", "Servers", "Tokens/s", "A token", "First token", "At p99"];
    let mut table = Table::new(&header).with_words_in(0..2);
    for server in listed {
        let Latency { time_per_token_s, p50_time_to_first_token_s, p99_time_to_first_token_s, .. } = server.latency;
        table.row([
            name(&server.name),
            if server.is_ruled_out { "ruled out" } else { server.kind.name() }.to_owned(),
            Words(verdict).cash(server.monthly),
            number(server.servers),
            grouped(server.output_tokens_per_s),
            latency(time_per_token_s),
            p50_time_to_first_token_s.map_or("runs full".to_owned(), latency),
            p99_time_to_first_token_s.map(latency).unwrap_or_default(),
        ]);
    }
    document.table(table);
    if listed.iter().any(|server| server.latency.p50_time_to_first_token_s.is_none()) {
        document.note(
            "A server that runs full has no steady time to its first token. --time-to-first-token leaves it room.",
        );
    }
}

pub(super) fn sheet(verdict: &Verdict) -> Sheet {
    let mut sheet = Sheet::new();
    sheet.texts(&[
        "server",
        "option",
        "ruled_out",
        "basis",
        "monthly",
        "servers",
        "output_tokens_per_s",
        "peak_utilization",
    ]);
    sheet.texts(&["time_per_token_s", "p50_time_to_first_token_s", "p99_time_to_first_token_s"]).end_row();
    for server in &verdict.servers {
        let found = server.latency;
        sheet
            .text(&server.name)
            .text(&spelling(&server.kind))
            .flag(server.is_ruled_out)
            .text(&server.basis.to_string());
        sheet.numbers([
            server.monthly,
            server.servers,
            server.output_tokens_per_s,
            found.peak_utilization,
            found.time_per_token_s,
        ]);
        sheet.numbers([found.p50_time_to_first_token_s, found.p99_time_to_first_token_s]).end_row();
    }
    sheet
}

/// A logarithmic axis around `values`, with ticks at 1, 2 and 5 times each power of ten.
fn around(title: &str, values: impl Iterator<Item = f64> + Clone, show: impl Fn(f64) -> String) -> Axis {
    let low = libm::log10(values.clone().fold(f64::INFINITY, f64::min)) - 0.15;
    let high = (libm::log10(values.fold(0.0, f64::max)) + 0.1).max(low + 0.8);
    let round = (low.floor() as i32..=high.ceil() as i32)
        .flat_map(|power| [1.0, 2.0, 5.0].map(|step| step * libm::pow(10.0, power.into())));
    let ticks = round.map(|value| (libm::log10(value), show(value))).filter(|(at, _)| (low..=high).contains(at));
    Axis { ticks: ticks.collect(), ..powers(title, low, high, &show) }
}

/// Nothing, unless two servers or more are open to the buyer.
pub(super) fn chart(layout: Layout, verdict: &Verdict) -> Option<Chart> {
    let words = Words(verdict);
    let best = verdict.servers.first().filter(|best| best.monthly > 0.0)?;
    let is_shown = |server: &&Candidate| !server.is_ruled_out && server.monthly <= DEAREST_SHOWN * best.monthly;
    let shown: Vec<&Candidate> = verdict.servers.iter().filter(is_shown).collect();
    shown.get(1)?;
    // They come from the cheapest up, so each that is faster than all before it is the cheapest at its speed.
    let mut front = vec![best];
    for &server in &shown {
        if server.latency.time_per_token_s < front[front.len() - 1].latency.time_per_token_s {
            front.push(server);
        }
    }
    let note = "Each dot is a card, a count and a precision, paid for in its cheapest way. Both axes are logarithmic.";
    let mut chart = Chart::new(layout, "servers", "Cost against latency", note);
    chart.legend([
        (Sign::Target, AMBER, format!("Cheapest: {}", name(&best.name))),
        (Sign::Dot, BLUE, "Nothing cheaper is as fast".to_owned()),
        (Sign::Ring, BLUE, "Others".to_owned()),
    ]);
    let x = around("Time per token at your peak", shown.iter().map(|server| server.latency.time_per_token_s), latency);
    // The room on the left is for the labels.
    let x = around(
        &x.title,
        [x.low - 0.25 * (x.high - x.low), x.high - 0.1].map(|at| libm::pow(10.0, at)).into_iter(),
        latency,
    );
    let y = around("A month", shown.iter().map(|server| server.monthly), |cost| words.cash(cost));
    let plot = Plot::new(&mut chart, x, y, 320.0);
    let at = |server: &Candidate| plot.at(libm::log10(server.latency.time_per_token_s), libm::log10(server.monthly));
    chart.line(front.iter().map(|server| at(server)), BLUE, 1.0);
    for server in shown.iter().skip(1) {
        chart.sign(at(server), if front.contains(server) { Sign::Dot } else { Sign::Ring }, BLUE);
    }
    chart.sign(at(best), Sign::Target, AMBER);
    let mut last_y = f64::INFINITY;
    for server in front {
        let (x, y) = at(server);
        // A label that would overlap the one below it is left out.
        if last_y - y >= 14.0 {
            chart.text((x - 10.0, y + 9.0), name(&server.name), Pen::NOTE.ending().coloured(INK).bold(server == best));
            last_y = y;
        }
    }
    Some(chart)
}
