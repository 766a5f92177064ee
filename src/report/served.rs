//! What a service's tokens come to, in the words and rows that the terminal and the page share.

use super::deal::{cash, named};
use super::format::{UNDEFINED, number, percent, seconds};
use crate::analysis::figures::{CallerFigures, TokenBreakEven, TokenFigures};
use crate::analysis::{Estimate, RunResult};

/// More would not fit a screen or a page. The JSON has them all.
const MAX_SERVICES: usize = 6;

pub(super) const CALLER_COLUMNS: [&str; 10] =
    ["Caller", "Tier", "Requests", "Served", "Attempts", "Wait", "A token", "Broken off", "Cost", "Revenue"];

/// The services that count tokens.
pub(super) fn services(result: &RunResult) -> impl Iterator<Item = (&str, &TokenFigures)> {
    let all = result.figures.tenants.iter().filter_map(|(name, it)| Some((name.as_str(), it.tokens.as_ref()?)));
    all.take(MAX_SERVICES)
}

/// In the order of the waterfall, each with its name.
pub(super) fn parts(break_even: &TokenBreakEven) -> [(&'static str, f64); 8] {
    let it = &break_even.parts;
    let all = [
        ("At full batch", it.base),
        ("Headroom", it.headroom),
        ("Late answers", it.wasted),
        ("Cold starts", it.starting),
        ("Spare nodes", it.spare),
        ("Nodes down", it.down),
        ("Stranded cards", it.stranded),
        ("Idle cards", it.idle),
    ];
    all.map(|(name, part)| (name, part.map_or(0.0, |it| it.mean)))
}

/// `2.4B` or `310k`.
pub(super) fn count(value: f64) -> String {
    let units = [(1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")];
    let (size, unit) = units.into_iter().find(|it| value >= it.0 * 0.9995).unwrap_or((1.0, ""));
    number(value / size) + unit
}

/// Milliseconds below a second.
fn brief(time_s: f64) -> String {
    match time_s {
        ..0.0005 => "<1 ms".to_owned(),
        ..0.9995 => format!("{:.0} ms", time_s * 1000.0),
        _ => seconds(time_s),
    }
}

/// The break-even in a sentence, if its requests have tokens.
pub(super) fn price(result: &RunResult, name: &str, tokens: &TokenFigures) -> Option<String> {
    let (break_even, name) = (tokens.break_even.as_ref()?, named(name));
    let Some(it) = break_even.per_million_tokens else { return Some(format!("none for {name}, which served nothing")) };
    let [mean, p05, p95] = [it.mean, it.p05, it.p95].map(|value| cash(result, value));
    let range = if p05 == p95 { String::new() } else { format!("; {p05} to {p95} in nine runs of ten") };
    Some(format!("{mean} a million for {name}, input and output together{range}"))
}

/// Each with a short label.
pub(super) fn findings(result: &RunResult, name: &str, tokens: &TokenFigures) -> Vec<(&'static str, String)> {
    let all = [
        ("Token prices", prices(result, tokens)),
        ("Volume", volume(tokens)),
        ("Replica", replica(result, name, tokens)),
    ];
    all.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
}

fn prices(result: &RunResult, tokens: &TokenFigures) -> Option<String> {
    let (break_even, cash) = (tokens.break_even.as_ref()?, |it: Option<Estimate>| Some(cash(result, it?.mean)));
    let Some(list) = &break_even.list else {
        return Some(format!(
            "With input free, output would have to fetch {} a million.",
            cash(break_even.per_million_output)?
        ));
    };
    let (scale, asking) = (list.scale?, list.asking_scale?);
    let safe =
        (percent(scale.p95) != percent(scale.mean)).then(|| format!("; {} does so in 95% of runs", percent(scale.p95)));
    let ask = (percent(asking.mean) != percent(scale.mean))
        .then(|| format!(" The price to ask is {}.", percent(asking.mean)));
    Some(format!(
        "{} input, {} cached and {} output a million cover its cost after tiers and discounts. That is {} of its list{}.{}",
        cash(list.input_per_million)?,
        cash(list.cached_per_million)?,
        cash(list.output_per_million)?,
        percent(scale.mean),
        safe.unwrap_or_default(),
        ask.unwrap_or_default()
    ))
}

fn volume(tokens: &TokenFigures) -> Option<String> {
    let (all, busy) = (&tokens.all, percent(tokens.busy_share?.mean));
    let [input, cached, output] = [all.input_tokens?, all.cached_tokens?, all.output_tokens?].map(|it| it.mean);
    let cached = if cached > 0.0 { format!(" ({} cached)", percent(cached / input)) } else { String::new() };
    let served = match input + output {
        0.0 => "Its served requests".to_owned(),
        _ => format!("{} tokens in{cached} and {} out", count(input), count(output)),
    };
    Some(format!("{served} took {busy} of what its ready replicas could do."))
}

fn replica(result: &RunResult, name: &str, tokens: &TokenFigures) -> Option<String> {
    let (written, (pool, it)) = (&result.scenario.inference[name], tokens.replicas.first()?);
    let limit = match it.batch_limit {
        "kv_cache" => "what the KV cache holds",
        "max_time_per_token" => "what the latency target allows",
        _ if written.max_batch.is_some() => "its `max_batch`",
        _ => "the default `max_batch`",
    };
    Some(format!(
        "{} at {} on {} x {} ({} timing): {} requests or {} output tokens a second at full load. A batch of {} is {limit}, at {} a token.",
        named(written.model.as_ref()?),
        it.quantization,
        written.count,
        named(&written.profile.as_ref().map_or_else(|| result.scenario.pools[pool].card.clone(), ToString::to_string)),
        it.status,
        number(it.requests_per_s),
        number(it.output_tokens_per_s),
        number(it.batch),
        brief(it.time_per_token_s)
    ))
}

pub(super) fn caller_rows(result: &RunResult, name: &str, tokens: &TokenFigures) -> Vec<[String; 10]> {
    let shown =
        |it: Option<Estimate>, show: &dyn Fn(f64) -> String| it.map_or(UNDEFINED.to_owned(), |it| show(it.mean));
    let (cash, written) = (|value: f64| cash(result, value), &result.scenario.inference[name].callers);
    let retries = written.values().any(|it| it.retries > 0);
    let row = |(caller, it): (&String, &CallerFigures)| {
        let tier = written.get(caller).map(|it| it.tier).unwrap_or_default();
        [
            named(caller),
            format!("{tier:?}").to_lowercase(),
            shown(it.requests, &count),
            shown(it.served_share, &percent),
            if retries { shown(it.attempts_per_request, &number) } else { String::new() },
            shown(it.mean_wait_s, &brief),
            it.time_per_token_s.map(|it| shown(it, &brief)).unwrap_or_default(),
            it.broken_share.map(|it| shown(it, &percent)).unwrap_or_default(),
            shown(it.cost, &cash),
            it.revenue.map(|it| shown(it, &cash)).unwrap_or_default(),
        ]
    };
    tokens.callers.iter().take(24).map(row).collect()
}
