//! The sections on services that count tokens.

use crate::analysis::buy::market_rent;
use crate::analysis::figures::{TokenFigures, TokenParts, Unit};
use crate::analysis::{Estimate, RunResult};
use crate::engine::sim::TrafficHour;
use crate::report::chart::colour::{ALERT, AMBER, BLUE, GREEN, INK, SKY};
use crate::report::chart::{Axis, Chart, Layout, Plot, Sign};
use crate::report::document::{Document, Verdict};
use crate::report::format::{
    cash, compact_count, in_nine_runs, latency, mean, money_part, name, number, percent, short_name, shown,
};
use crate::report::run::{RunReport, TypicalRun};
use crate::report::table::Table;
use crate::report::waterfall::{Step, Waterfall};
use crate::scenario::served::Tier;
use crate::text::spelling;

/// More would not fit a screen or a page. The JSON has them all.
const MAX_SERVICES: usize = 6;
const HOURS_SHOWN: i64 = 168;

/// The services that count tokens.
pub(super) fn services(result: &RunResult) -> impl Iterator<Item = (&str, &TokenFigures)> {
    let all = result.figures.tenants.iter().filter_map(|(name, tenant)| Some((name.as_str(), tenant.tokens.as_ref()?)));
    all.take(MAX_SERVICES)
}

/// Nothing, unless the service's requests have tokens.
pub(super) fn break_even(result: &RunResult, service: &str, tokens: &TokenFigures) -> Option<Verdict> {
    let service = short_name(service);
    let Some(price) = tokens.break_even.as_ref()?.per_million_tokens else {
        return Some(Verdict::new("Token cost", "none", format!(" for {service}, which served nothing")));
    };
    let range = in_nine_runs(price, &|price| cash(result, price));
    let rest = format!(" a million for {service}, input and output together{range}");
    Some(Verdict::new("Token cost", cash(result, price.mean), rest))
}

pub(super) fn waterfalls(document: &mut Document, result: &RunResult) {
    for (service, tokens) in services(result) {
        document.waterfall(waterfall(result, String::new(), service, tokens));
    }
}

pub(super) fn or_rent_out(document: &mut Document, result: &RunResult) {
    let lines = services(result).filter_map(|(service, tokens)| against_renting(result, service, tokens));
    document.findings("Or rent out", lines);
}

pub(super) fn sections(document: &mut Document, report: &RunReport<'_>) {
    let result = report.result;
    for (index, (service, tokens)) in services(result).enumerate() {
        let file = |stem: &str| if index == 0 { stem.to_owned() } else { format!("{stem}_{}", index + 1) };
        document.heading(format!("The tokens of {}", name(service)));
        document.waterfall(waterfall(result, file("tokens"), service, tokens));
        document.long_table(callers_table(result, service, tokens), "caller");
        let cost = break_even(result, service, tokens).filter(|_| result.scenario.inference[service].price.is_some());
        document.finding("Token cost", cost.map(|cost| cost.sentence()));
        document.finding("Token prices", prices(result, tokens));
        document.finding("Or rent out", against_renting(result, service, tokens));
        document.finding("Volume", volume(tokens));
        document.finding("First token", first_token(result, service, tokens));
        document.finding("Replica", replica(result, service, tokens));
        document.chart(
            report.typical.and_then(|typical| traffic_chart(document.layout, typical, &file("traffic"), service)),
        );
    }
}

/// Nothing, unless the service has a model and served some requests.
fn first_token(result: &RunResult, service: &str, tokens: &TokenFigures) -> Option<String> {
    let median = latency(tokens.p50_time_to_first_token_s??.mean);
    let tail = latency(tokens.p99_time_to_first_token_s??.mean);
    let callers = result.scenario.inference[service].callers.values();
    let batch_callers = callers.filter(|caller| caller.tier == Tier::Batch).count();
    let scope = if (1..tokens.callers.len()).contains(&batch_callers) { ", leaving out the batch tier" } else { "" };
    Some(format!("Half of the requests served have it within {median}, and 99% within {tail}{scope}."))
}

fn waterfall(result: &RunResult, file: String, service: &str, tokens: &TokenFigures) -> Option<Waterfall> {
    let break_even = tokens.break_even.as_ref()?;
    let total = break_even.per_million_tokens.filter(|price| price.mean > 0.0)?.mean;
    let TokenParts { base, spare, down, stranded, idle, starting, headroom, wasted } = break_even.parts;
    let of_replicas = [
        Step::new("At full batch", base, BLUE),
        Step::new("headroom", headroom, SKY),
        Step::new("late answers", wasted, AMBER),
        Step::new("cold starts", starting, GREEN),
    ];
    let currency = result.scenario.business.currency.clone();
    let work = money_part(&currency, mean(base), total);
    Some(Waterfall {
        file,
        title: format!(
            "A million tokens of {} cost {}, of which {work} is the work itself",
            name(service),
            cash(result, total)
        ),
        note: "Input and output tokens are counted together.".to_owned(),
        unit: format!("A million tokens of {}", short_name(service)),
        currency,
        steps: of_replicas.into_iter().chain(Step::of_unsold([spare, down, stranded, idle])).collect(),
        total,
    })
}

fn callers_table(result: &RunResult, service: &str, tokens: &TokenFigures) -> Table {
    let cash = |amount| cash(result, amount);
    let written = &result.scenario.inference[service].callers;
    let has_retries = written.values().any(|caller| caller.retries > 0);
    let callers = format!("Callers of {}", short_name(service));
    let header =
        [&callers, "Tier", "Requests", "Served", "Attempts", "Wait", "A token", "Broken off", "Cost", "Revenue"];
    let mut table = Table::new(&header).with_words_in(0..2);
    for (name, caller) in &tokens.callers {
        table.row([
            short_name(name),
            spelling(&written.get(name).map(|caller| caller.tier).unwrap_or_default()),
            shown(caller.requests, compact_count),
            shown(caller.served_share, percent),
            if has_retries { shown(caller.attempts_per_request, number) } else { String::new() },
            shown(caller.mean_wait_s, latency),
            caller.time_per_token_s.map(|time_s| shown(time_s, latency)).unwrap_or_default(),
            caller.broken_share.map(|share| shown(share, percent)).unwrap_or_default(),
            shown(caller.cost, cash),
            caller.revenue.map(|revenue| shown(revenue, cash)).unwrap_or_default(),
        ]);
    }
    table
}

fn prices(result: &RunResult, tokens: &TokenFigures) -> Option<String> {
    let break_even = tokens.break_even.as_ref()?;
    let cash = |estimate: Option<Estimate>| Some(cash(result, estimate?.mean));
    let Some(list) = &break_even.list else {
        return Some(format!(
            "With input free, output would have to fetch {} a million.",
            cash(break_even.per_million_output)?
        ));
    };
    let scale = list.scale?;
    let asking = list.asking_scale?;
    let safe =
        (percent(scale.p95) != percent(scale.mean)).then(|| format!("; {} does so in 95% of runs", percent(scale.p95)));
    let ask = (percent(asking.mean) != percent(scale.mean))
        .then(|| format!(" The price to ask is {}.", percent(asking.mean)));
    Some(format!(
        "{} input, {} cached and {} output a million cover its share of the window's cost after tiers and discounts, if demand stays as it is. That is {} of its list{}.{}",
        cash(list.input_per_million)?,
        cash(list.cached_per_million)?,
        cash(list.output_per_million)?,
        percent(scale.mean),
        safe.unwrap_or_default(),
        ask.unwrap_or_default()
    ))
}

/// How busy replicas must be for their tokens to earn what their cards would if they were let by the hour.
fn against_renting(result: &RunResult, service: &str, tokens: &TokenFigures) -> Option<String> {
    let file = &result.scenario;
    let pool = &file.pools[tokens.replicas.first()?.0];
    let per_card_hour = tokens.all.revenue??.mean / result.figures.tenants[service].allocated?.mean;
    let busy = tokens.busy_share?.mean;
    let market = market_rent(&pool.card).filter(|_| file.business.currency == "$");
    let (rent, whose) =
        file.card_price(pool).map(|rent| (rent, "its list price")).or(market.map(|rent| (rent, "a usual rent")))?;
    let needed = busy * rent / per_card_hour;
    let when = if needed <= 1.0 {
        format!("once replicas are over {} busy", percent(needed))
    } else {
        format!("only at {} times these token prices, even with replicas full", number(needed))
    };
    per_card_hour.is_normal().then(|| {
        format!(
            "The tokens of {} earn {} a card-hour with replicas {} busy. Renting the cards out would earn {} ({whose}), so tokens earn more {when}.",
            short_name(service),
            cash(result, per_card_hour),
            percent(busy),
            cash(result, rent)
        )
    })
}

fn volume(tokens: &TokenFigures) -> Option<String> {
    let all = &tokens.all;
    let busy = percent(tokens.busy_share?.mean);
    let [input, cached, output] =
        [all.input_tokens?, all.cached_tokens?, all.output_tokens?].map(|estimate| estimate.mean);
    let cached = if cached > 0.0 { format!(" ({} cached)", percent(cached / input)) } else { String::new() };
    let served = match input + output {
        0.0 => "Its served requests".to_owned(),
        _ => format!("{} tokens in{cached} and {} out", compact_count(input), compact_count(output)),
    };
    Some(format!("{served} took {busy} of what its ready replicas could do."))
}

fn replica(result: &RunResult, name: &str, tokens: &TokenFigures) -> Option<String> {
    let written = &result.scenario.inference[name];
    let (pool, fit) = tokens.replicas.first()?;
    let limit = match fit.batch_limit {
        "kv_cache" => "what the KV cache holds",
        "max_time_per_token" => "what the latency target allows",
        _ => "its `max_batch`",
    };
    Some(format!(
        "{} at {}, with an {} cache, on {} x {} ({} timing): {} requests or {} output tokens a second at full load. A batch of {} is {limit}, at {} a token.",
        short_name(written.model.as_ref()?),
        fit.quantization,
        fit.kv_cache,
        written.count,
        short_name(
            &written.profile.as_ref().map_or_else(|| result.scenario.pools[pool].card.clone(), ToString::to_string)
        ),
        fit.status,
        number(fit.requests_per_s),
        number(fit.output_tokens_per_s),
        number(fit.batch),
        latency(fit.time_per_token_s)
    ))
}

/// The week that holds its worst hour.
fn traffic_chart(layout: Layout, typical: TypicalRun<'_>, file: &str, service: &str) -> Option<Chart> {
    let own = || {
        typical.detail.traffic.iter().filter(|traffic| typical.run.sim_input.tenants[traffic.tenant].name == service)
    };
    let first = own().rev().max_by(|a, b| a.used.failed.total_cmp(&b.used.failed))?.hour / HOURS_SHOWN * HOURS_SHOWN;
    let hours: Vec<&TrafficHour> =
        own().filter(|traffic| (first..first + HOURS_SHOWN).contains(&traffic.hour)).collect();
    let note =
        format!("Hourly means in run {}, in the week with its worst hour. Attempts include retries.", typical.number);
    let mut chart =
        Chart::new(layout, file, &format!("What {} was asked for, and what it served", name(service)), &note);
    type Count = fn(&TrafficHour) -> f64;
    let series: [(&str, _, f64, Count); 3] = [
        ("Attempts", ALERT, 1.5, |traffic| traffic.used.attempts()),
        ("Requests", INK, 3.0, |traffic| traffic.used.requests()),
        ("Served", SKY, 1.5, |traffic| traffic.used.served),
    ];
    chart.legend(series.map(|(name, colour, _, _)| (Sign::Line, colour, name)));
    let length_s = |hour: i64| (crate::units::hours(typical.run.sim_input.horizon) - hour as f64).min(1.0) * 3600.0;
    let length_h = (hours.last()?.hour + 1 - first) as f64;
    let (unit, unit_h) = if length_h > 48.0 { ("Days", 24.0) } else { ("Hours", 1.0) };
    let x = Axis::from_zero(
        &format!("{unit} from {}", typical.time(first as f64).date()),
        Unit::Number,
        "",
        [length_h / unit_h],
    );
    let rates = hours.iter().flat_map(|&hour| series.map(|(_, _, _, count)| count(hour) / length_s(hour.hour)));
    let plot = Plot::new(&mut chart, x, Axis::from_zero("A second", Unit::Number, "", rates), 180.0);
    for (_, colour, width, of) in series {
        let level = |traffic: &TrafficHour| {
            [0, 1].map(|edge| {
                plot.at((traffic.hour + edge - first) as f64 / unit_h, of(traffic) / length_s(traffic.hour))
            })
        };
        chart.line(hours.iter().flat_map(|traffic| level(traffic)), colour, width);
    }
    Some(chart)
}
