//! The answers at the top of a run's report: its prices, its service and its profit.

use crate::analysis::{HIGHEST_SCALE, PriceToPublish, RunResult};
use crate::report::document::{Document, Tone, Verdict};
use crate::report::format::{cash, in_nine_runs, mean, money, noise, percent, short_name, shown};
use crate::report::run::service_verdict;
use crate::scenario::ScenarioFile;
use crate::scenario::served::Tier;
use crate::text::in_words;

/// The pools whose prices a sentence names.
const MAX_NAMED_POOLS: usize = 4;
const PRICE_TO_PUBLISH: &str = "Price to publish";

pub(in crate::report) fn headline(document: &mut Document, result: &RunResult) {
    document.alarms(&result.warnings);
    document.verdict(asking_price(result).filter(|_| recovers_cost(result)));
    let published = result.price_to_publish.as_ref();
    document.verdict(published.map(|published| price_to_publish(result, published)));
    let published = published.filter(|published| published.reason.is_none());
    let sells_tokens = result.scenario.inference.values().any(|service| service.price.is_some());
    document.verdict((published.is_none() && !sells_tokens).then(|| break_even(result)));
    for (service, tokens) in super::tokens::services(result) {
        if published.is_none_or(|published| !published.per_million_tokens.contains_key(service)) {
            document.verdict(super::tokens::break_even(result, service, tokens));
        }
    }
    document.verdict((published.is_none() && sells_tokens).then(|| break_even(result)));
    service_and_profit(document, result, published);
}

/// As [`headline`], for a draft too. A draft keeps the place of the price to publish, so that no other figure passes for it.
#[cfg(feature = "page")]
pub(in crate::report) fn live_headline(document: &mut Document, result: &RunResult) {
    if result.price_to_publish.is_some() {
        return headline(document, result);
    }
    document.alarms(&result.warnings);
    document.verdict(asking_price(result).filter(|_| recovers_cost(result)));
    let rest = " Demand depends on the price here, so other list prices are tried once all runs are in.";
    document.verdict(Verdict::new(PRICE_TO_PUBLISH, "not yet known", rest));
    service_and_profit(document, result, None);
}

/// Whether it has a subsidy or a carried balance, as a centre does. Its rate is the price to ask, so that comes first.
fn recovers_cost(result: &RunResult) -> bool {
    !result.scenario.business.adjustments().is_empty()
}

fn service_and_profit(document: &mut Document, result: &RunResult, published: Option<&PriceToPublish>) {
    let outcome = published.and_then(|published| published.outcome.as_ref());
    let mut service = service_verdict(outcome.map_or(result, |outcome| &outcome.result));
    if let Some(outcome) = outcome.filter(|outcome| outcome.targets_met.is_some()) {
        service.rest += &format!(" at that price, with {} of cards allocated", shown(outcome.utilization, percent));
    }
    document.verdict(service);
    document.verdict(asking_price(result).filter(|_| !recovers_cost(result)));
    let mut today = profit(result);
    if outcome.is_some() && !result.is_adequate() {
        today.rest += &format!("; {}", service_verdict(result).sentence());
        today.tone = Tone::Bad;
    }
    document.verdict(today);
}

fn price_to_publish(result: &RunResult, published: &PriceToPublish) -> Verdict {
    let verdict = |lead: String, rest: String| Verdict::new(PRICE_TO_PUBLISH, lead, rest);
    let scale = result.figures.fleet.break_even.sustainable_scale.flatten();
    if let Some(reason) = &published.reason {
        return Verdict { tone: Tone::Bad, ..verdict("none".to_owned(), format!(": {reason}")) };
    }
    let (lead, unit) = published_prices(result, published);
    let only_price = published.per_card_hour.values().next().copied();
    let only_price =
        only_price.filter(|_| published.per_card_hour.len() == 1 && published.per_million_tokens.is_empty());
    let Some(estimate) = only_price.or(scale) else {
        return verdict(lead, format!("{unit}, at which each pool breaks even"));
    };
    if estimate.p95 == 0.0 && mean(result.figures.fleet.cost.total) > 0.0 {
        return verdict("none is needed".to_owned(), ", since existing contracts cover the cost".to_owned());
    }
    let of_today = scale.map(|scale| format!(" ({} of today's)", percent(scale.mean))).unwrap_or_default();
    let over_the_life = result.figures.lifetime.is_some() && result.scenario.has_market();
    let purpose = match (published.is_set_by_service, over_the_life) {
        (true, _) => "as a lower price would draw too much work for the targets",
        (false, true) => "to break even over the planning period",
        (false, false) => "to break even",
    };
    let show = |value| if only_price.is_some() { cash(result, value) } else { percent(value) };
    // The top of a scan's range stands for a run in which no price would do.
    let is_out_of_reach = |scale: f64| published.outcome.is_some() && scale >= HIGHEST_SCALE;
    let range = match scale {
        Some(scale) if is_out_of_reach(scale.high) => {
            "; within simulation noise, there may be no such price".to_owned()
        }
        Some(scale) if is_out_of_reach(scale.p95) => {
            format!("; in a bad run, no price would cover cost{}", noise(estimate))
        }
        _ if estimate.p05 == estimate.p95 && estimate.low == estimate.high => ", in every run".to_owned(),
        _ => in_nine_runs(estimate, &show) + &noise(estimate),
    };
    verdict(lead, format!("{unit}{of_today}, {purpose}{range}"))
}

/// The prices in words, and then the unit of the last of them.
fn published_prices(result: &RunResult, published: &PriceToPublish) -> (String, &'static str) {
    let cards = published.per_card_hour.iter().map(|(pool, price)| (pool, price.mean));
    let tokens = published.per_million_tokens.iter();
    prices_in_words(
        result,
        cards,
        tokens.map(|(service, prices)| (service, [prices.input, prices.cached, prices.output])),
    )
}

/// The scenario's own list prices, in a sentence.
fn todays_prices(result: &RunResult) -> Option<String> {
    let file = &result.scenario;
    let pools = file.pools.iter().filter(|_| !file.sells_only_tokens());
    let cards = pools.filter_map(|(name, pool)| Some((name, file.card_price(pool)?)));
    let services = file.inference.iter();
    let tokens =
        services.filter_map(|(name, service)| Some((name, file.token_price(service)?.per_million(Tier::Standard))));
    let (prices, unit) = prices_in_words(result, cards, tokens);
    (!prices.is_empty()).then(|| format!("That is at {prices}{unit}."))
}

/// Prices by pool and by service, with the tokens' first. A service has prices for input, cached input and output.
fn prices_in_words<'a>(
    result: &RunResult,
    cards: impl Iterator<Item = (&'a String, f64)>,
    tokens: impl Iterator<Item = (&'a String, [f64; 3])>,
) -> (String, &'static str) {
    let cash = |price| cash(result, price);
    let owner = |name: &str, all: usize| if all > 1 { format!(" ({})", short_name(name)) } else { String::new() };
    let cards =
        cards.take(MAX_NAMED_POOLS).map(|(pool, price)| cash(price) + &owner(pool, result.scenario.pools.len()));
    let cards = in_words(cards.collect());
    let services: Vec<_> = tokens.collect();
    let tokens = services.iter().take(MAX_NAMED_POOLS).map(|(service, prices)| {
        let [input, cached, output] = prices.map(cash);
        format!("{input} input, {cached} cached and {output} output{}", owner(service, services.len()))
    });
    let tokens = tokens.collect::<Vec<_>>().join("; ");
    match (cards.is_empty(), tokens.is_empty()) {
        (_, true) => (cards, " a card-hour"),
        (true, false) => (tokens, " a million tokens"),
        (false, false) => (format!("{tokens} a million tokens, and {cards}"), " a card-hour"),
    }
}

/// What a share of the list prices comes to, such as `$2.71 (h100) and $1.35 (a100)`.
pub(in crate::report) fn scaled_prices(scenario: &ScenarioFile, scale: f64) -> String {
    let prices = scenario.pools.iter().filter_map(|(name, pool)| {
        let price = money(&scenario.business.currency, scenario.card_price(pool)? * scale);
        Some(format!("{price} ({})", short_name(name)))
    });
    in_words(prices.take(MAX_NAMED_POOLS).collect())
}

fn break_even(result: &RunResult) -> Verdict {
    let Some(price) = result.figures.fleet.break_even.per_card_hour else {
        return Verdict::new("Break-even", "none", ", since nothing was sold");
    };
    let rest = match price.p05 == price.p95 && price.low == price.high {
        true => ", in every run".to_owned(),
        false => in_nine_runs(price, &|value| cash(result, value)) + &noise(price),
    };
    Verdict::new("Break-even", cash(result, price.mean), format!(" for each card-hour allocated{rest}"))
}

/// Nothing, unless a subsidy, a carried balance or a margin sets it apart from the break-even.
fn asking_price(result: &RunResult) -> Option<Verdict> {
    let business = &result.scenario.business;
    let price = result.figures.fleet.break_even.asking_per_card_hour?;
    let adjustments = business.adjustments();
    let subsidized = shown(result.figures.fleet.break_even.after_subsidy_per_card_hour, |price| cash(result, price));
    let margin = business.target_margin;
    let reason = match (adjustments.is_empty(), margin.0 > 0.0) {
        (true, false) => return None,
        (true, true) => format!("with a margin of {margin}"),
        (false, false) => format!("after {}", in_words(adjustments)),
        (false, true) => format!("with a margin of {margin} on {subsidized} after {}", in_words(adjustments)),
    };
    let basis = if !result.scenario.tariffs.is_empty() { ", as paid on average after discounts" } else { "" };
    Some(Verdict::new("Price to ask", cash(result, price.mean), format!(" {reason}{basis}{}", noise(price))))
}

/// The profit, or only the cost where there is no list price.
fn profit(result: &RunResult) -> Verdict {
    let fleet = &result.figures.fleet;
    let cost = shown(fleet.cost.total, |cost| cash(result, cost));
    let (Some(profit), Some(loss_probability)) = (fleet.profit, fleet.loss_probability) else {
        return Verdict::new("Cost", cost, " in the window");
    };
    let runs = f64::from(result.scenario.run.replications);
    let risk = match loss_probability.mean {
        // With no loss in n runs, the chance of one is below 3/n with 95% confidence.
        0.0 if runs > 3.0 => format!("chance of a loss below {}", percent(3.0 / runs)),
        0.0 => "no run made a loss".to_owned(),
        share => format!("a loss in {} of runs", percent(share)),
    };
    let outside = [(mean(fleet.subsidy), "the subsidy"), (mean(fleet.other_funds), "the funds for free use")];
    let sources = in_words(outside.iter().filter(|(sum, _)| *sum > 0.0).map(|(_, name)| (*name).to_owned()).collect());
    let rest = match outside.iter().map(|(sum, _)| sum).sum::<f64>() {
        0.0 => format!(" on a cost of {cost}; {risk}"),
        sum => {
            let outcome = surplus_or_deficit(&result.scenario.business.currency, profit.mean + sum);
            format!(" before {sources} on a cost of {cost}; {risk}. With {sources}, that is {outcome}")
        }
    };
    let lead = format!("{} of {}", if profit.mean < 0.0 { "loss" } else { "profit" }, cash(result, profit.mean.abs()));
    let mut verdict = Verdict::new("Today's prices", lead, rest);
    verdict.details.extend(todays_prices(result));
    if profit.low < 0.0 && profit.high > 0.0 {
        verdict.details.push("This is within simulation noise of zero.".to_owned());
    }
    verdict
}

/// Such as `a deficit of $1,200`.
pub(in crate::report) fn surplus_or_deficit(currency: &str, amount: f64) -> String {
    format!("a {} of {}", if amount < 0.0 { "deficit" } else { "surplus" }, money(currency, amount.abs()))
}
